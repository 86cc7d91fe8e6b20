//! The main screens look as they did, in both themes. `GLIDEFIELD_UPDATE_SCREENS=1` stores them anew.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use glidefield_testing::files::scratch;
use image::RgbImage;

use super::desktop::Desktop;

/// Each screen, and the keys that lead to it from the one before.
const SCREENS: [(&str, &str); 4] =
    [("board", "space space"), ("rule", "r"), ("library", "Escape ctrl+p"), ("question", "Escape ctrl+s")];

/// A pixel differs if a channel is off by more than this, and a screen if so many pixels do: less than a word's worth.
const TOLERANCE: (u8, usize) = (24, 120);

fn differing(seen: &RgbImage, stored: &RgbImage) -> usize {
    assert_eq!(seen.dimensions(), stored.dimensions());
    let differs = |(a, b): &(&image::Rgb<u8>, &image::Rgb<u8>)| (0..3).any(|at| a[at].abs_diff(b[at]) > TOLERANCE.0);
    seen.pixels().zip(stored.pixels()).filter(differs).count()
}

fn check(theme: &str) {
    let desktop = Desktop::new();
    let (settings, root) = (desktop.home.path().join(".config/glidefield"), Path::new(env!("CARGO_MANIFEST_DIR")));
    std::fs::create_dir_all(&settings).unwrap();
    std::fs::write(settings.join("settings.json"), format!(r#"{{"version": 1, "theme": "{theme}"}}"#)).unwrap();
    std::fs::copy(root.join("assets/patterns/gosper-glider-gun.rle"), desktop.home.path().join("board.rle")).unwrap();
    let _program = desktop.launch();
    for (screen, keys) in SCREENS {
        desktop.keys(keys);
        let name = format!("{screen}-{theme}.png");
        let (stored, seen) = (root.join("tests/screens").join(&name), scratch().join(&name));
        // At half size, where the edges of letters matter less.
        let look = |file: &Path| {
            let mut import = desktop.on_it(Command::new("import"));
            assert!(
                import
                    .args(["-window", "root", "-resize", "50%", "-depth", "8", "-strip"])
                    .arg(file)
                    .status()
                    .unwrap()
                    .success()
            );
            image::open(file).unwrap().into_rgb8()
        };
        if std::env::var_os("GLIDEFIELD_UPDATE_SCREENS").is_some() {
            std::thread::sleep(Duration::from_secs(5));
            look(&stored);
        }
        let (expected, began) = (image::open(&stored).unwrap().into_rgb8(), Instant::now());
        while differing(&look(&seen), &expected) > TOLERANCE.1 {
            assert!(began.elapsed() < Duration::from_secs(60), "{} is not like {}", seen.display(), stored.display());
        }
    }
}

#[test(Gpu, Program("Xvfb"), Program("xdotool"), Program("import"))]
fn the_dark_screens_are_unchanged() {
    check("dark");
}

#[test(Gpu, Program("Xvfb"), Program("xdotool"), Program("import"))]
fn the_light_screens_are_unchanged() {
    check("light");
}
