//! The main screens look as they did, in both themes: in a wide window, and at 800 × 600 on a display of scale 2.
//! `GLIDEFIELD_UPDATE_SCREENS=1` stores them anew.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use glidefield_testing::files::{copy, scratch, stored};
use image::RgbImage;

use super::desktop::Desktop;

struct Screen {
    name: &'static str,
    /// The keys that lead to it from the screen before.
    keys: &'static str,
}

struct Tour {
    /// The window's size in points.
    size: [u32; 2],
    scale: u32,
    screens: &'static [Screen],
}

const WIDE: Tour =
    Tour { size: [1280, 720], scale: 1, screens: &[Screen { name: "wide", keys: "space space a F2 r" }] };

const SMALL: Tour = Tour {
    size: [800, 600],
    scale: 2,
    screens: &[
        Screen { name: "board", keys: "f" },
        Screen { name: "rule", keys: "r" },
        Screen { name: "library", keys: "Escape ctrl+p" },
        Screen { name: "look", keys: "Escape F6" },
        Screen { name: "find", keys: "F7" },
        Screen { name: "search", keys: "F8" },
        Screen { name: "keys", keys: "F8 ctrl+comma" },
        Screen { name: "export", keys: "Escape ctrl+shift+e" },
        Screen { name: "graph", keys: "Escape p" },
        Screen { name: "question", keys: "space space ctrl+s" },
        // J turns off the live future, whose words depend on what it can work out within its time limit.
        Screen { name: "paste", keys: "Escape j h ctrl+p e a t e r shift+Return" },
    ],
};

/// Keys for the commands that have none of their own, since typing their names would be slow.
const KEYS: &str = r#"{"changed": {"ChooseColours": ["F6"], "Find": ["F7"], "Search": ["F8"]}}"#;

/// A pixel differs if a channel is off by more than this.
const CHANNEL_TOLERANCE: u8 = 24;
/// A screen differs if more pixels than this do, which is less than a word's worth.
const PIXEL_TOLERANCE: usize = 120;

fn differing(seen: &RgbImage, stored: &RgbImage) -> usize {
    assert_eq!(seen.dimensions(), stored.dimensions());
    let differs =
        |(a, b): &(&image::Rgb<u8>, &image::Rgb<u8>)| (0..3).any(|at| a[at].abs_diff(b[at]) > CHANNEL_TOLERANCE);
    seen.pixels().zip(stored.pixels()).filter(differs).count()
}

/// Saves the screen to `file` at half size, where the edges of letters matter less.
fn look(desktop: &Desktop, file: &Path) -> RgbImage {
    let mut import = desktop.on_it(Command::new("import"));
    import.args(["-silent", "-window", "root", "-filter", "box", "-resize", "50%", "-depth", "8", "-strip"]).arg(file);
    assert!(import.status().unwrap().success());
    image::open(file).unwrap().into_rgb8()
}

/// Saves the screen to `file` once it has left the screen `before` and has stopped changing. The window gives no sign
/// of that, so look at the pictures before committing them.
fn store_when_still(desktop: &Desktop, file: &Path, before: Option<&RgbImage>) {
    let mut earlier = look(desktop, file);
    loop {
        std::thread::sleep(Duration::from_secs(5));
        let now = look(desktop, file);
        if differing(&now, &earlier) == 0 && before.is_none_or(|before| differing(&now, before) > PIXEL_TOLERANCE) {
            return;
        }
        earlier = now;
    }
}

fn check(tour: &Tour, theme: &str) {
    let desktop = Desktop::of_size(tour.size, tour.scale);
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = desktop.home.path().join(".config/glidefield");
    let settings = format!(r#"{{"version": 1, "theme": "{theme}", "window": {:?}, "keys": {KEYS}}}"#, tour.size);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("settings.json"), settings).unwrap();
    std::fs::copy(root.join("assets/patterns/gosper-glider-gun.rle"), desktop.home.path().join("board.rle")).unwrap();
    // The search's panel opens on the latest kept search, in place of a random seed.
    let search = desktop.home.path().join(".local/share/glidefield/searches/stored");
    copy(&stored("0.2.0/results"), &search);
    let _program = desktop.launch();
    let mut before = None;
    for Screen { name, keys } in tour.screens {
        desktop.keys(keys);
        let name = format!("{name}-{theme}.png");
        let stored = root.join("tests/screens").join(&name);
        let seen = scratch().join(&name);
        if std::env::var_os("GLIDEFIELD_UPDATE_SCREENS").is_some() {
            store_when_still(&desktop, &stored, before.as_ref());
        }
        let expected = image::open(&stored).unwrap().into_rgb8();
        let began = Instant::now();
        while differing(&look(&desktop, &seen), &expected) > PIXEL_TOLERANCE {
            assert!(began.elapsed() < Duration::from_secs(60), "{} is not like {}", seen.display(), stored.display());
        }
        before = Some(expected);
    }
}

#[test(Gpu, Program("Xvfb"), Program("xdotool"), Program("import"))]
fn the_dark_screens_are_unchanged() {
    check(&WIDE, "dark");
    check(&SMALL, "dark");
}

#[test(Gpu, Program("Xvfb"), Program("xdotool"), Program("import"))]
fn the_light_screens_are_unchanged() {
    check(&WIDE, "light");
    check(&SMALL, "light");
}
