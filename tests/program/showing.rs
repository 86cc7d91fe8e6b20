//! What `glidefield render` adds to the cells: labels, a moving camera, videos and SVG.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use glidefield_model::Rule;
use glidefield_model::rule::Rgb;
use glidefield_render::Theme;
use glidefield_testing::files::GLIDER;
use glidefield_testing::pictures::{colour, dark, frames};
use glidefield_testing::process::{Ran, finish};
use image::RgbImage;
use tempfile::TempDir;

use crate::program;

const RED: Rgb = [255, 0, 0];

fn render(folder: &TempDir, options: &str, input: &str, name: &str) -> PathBuf {
    let file = folder.path().join(name);
    program::run(&format!("render - {options} --output"), &[&file], input).ok();
    file
}

fn png(options: &str, input: &str) -> RgbImage {
    image::open(render(&TempDir::new().unwrap(), options, input, "out.png")).unwrap().into_rgb8()
}

fn gif(options: &str, input: &str) -> Vec<RgbImage> {
    frames(&render(&TempDir::new().unwrap(), options, input, "out.gif"))
}

/// The left, top, right and bottom of the pixels that have `colour`.
#[track_caller]
fn reach(image: &RgbImage, colour: Rgb) -> [u32; 4] {
    let pixels = image.enumerate_pixels().filter(|(.., pixel)| pixel.0 == colour).map(|(x, y, _)| [x, y, x, y]);
    pixels.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]).expect("some pixel has it")
}

#[test]
fn a_label_is_drawn_on_its_cell_unless_it_is_left_out() {
    let labelled = format!("#C [[ COLOR LABEL Red LABELSIZE 60 LABEL 6 -3 32 \"o\" ]]\n{GLIDER}");
    let [left, top, right, bottom] = reach(&png("--area 0,-5:9,4", &labelled), RED);
    assert_eq!([left + right, top + bottom].map(|twice| twice / 2 / 32), [6, 2]);
    assert!(png("--no-labels", &labelled) == png("", GLIDER));
    // With no area given, the picture grows to hold the label, though its zoom is far from the picture's.
    let far = png("", &format!("#C [[ COLOR LABEL Red LABEL 14 -3 2 \"far away\" ]]\n{GLIDER}"));
    let [_, top, right, _] = reach(&far, RED);
    assert!(top > 0 && right + 1 < far.width());
}

#[test]
fn the_camera_keeps_pace_with_a_ship_and_takes_its_label_along() {
    let label = "#C [[ COLOR LABEL Red LABELSIZE 40 LABEL 1 -2 16 \"ship\" ]]";
    let beside_block = format!("{label}\nx = 42, y = 3\nbo38b2o$2bo37b2o$3o!");
    for (options, input) in [("", format!("{label}\n{GLIDER}")), ("--area -4,-4:6,6", beside_block)] {
        let shown = gif(&format!("--follow {options} --generations 60 --size 300x240 --no-grid"), &input);
        for colour in [dark().live, RED] {
            let first = reach(&shown[0], colour);
            for frame in shown.iter().step_by(4) {
                assert!(
                    reach(frame, colour).iter().zip(first).all(|(now, first)| now.abs_diff(first) <= 2),
                    "{options}"
                );
            }
        }
    }
    let gone = gif("--follow --generations 4e30 --step 2e30 --size 300x240 --no-grid", GLIDER);
    assert_eq!(reach(&gone[2], dark().live), reach(&gone[0], dark().live));
}

#[test]
fn the_camera_draws_back_from_a_growing_pattern() {
    let shown = gif("--follow --generations 60 --size 400x400 --no-grid --rule B12345678/S012345678", "o!");
    let sides: Vec<u32> = shown.iter().map(|frame| reach(frame, dark().live)).map(|it| it[2] - it[0]).collect();
    assert!(sides.iter().all(|&side| side < 340) && sides[60] > 280, "{sides:?}");
    assert!(sides.windows(2).all(|pair| pair[0].abs_diff(pair[1]) < 30), "{sides:?}");
}

#[test]
fn the_camera_zooms_from_one_view_to_another() {
    let options = "--size 200x200 --no-grid";
    let shown = gif(&format!("--area -20,-20:60,60 --zoom-to -2,-2:3,3 --generations 20 {options}"), "2o$2o!");
    assert!(shown[0] == png(&format!("--area -20,-20:60,60 {options}"), "2o$2o!"));
    assert!(shown[20] == png(&format!("--area -2,-2:3,3 {options}"), "2o$2o!"));
    let sides: Vec<u32> = shown.iter().map(|frame| reach(frame, dark().live)).map(|it| it[2] - it[0]).collect();
    assert!(sides.windows(2).all(|pair| pair[1] + 1 >= pair[0] && pair[1] < pair[0] + 9), "{sides:?}");
}

#[test]
fn a_script_gives_the_view_and_the_speed_if_asked() {
    let input = format!("#C [[ X 5 Y 0 ZOOM 10 STEP 4 TRACK 1/4 1/4 ]]\n{GLIDER}");
    let shown = gif("--as-scripted --generations 12 --size 200x200 --no-grid", &input);
    assert_eq!(shown.iter().map(|frame| reach(frame, dark().live)).collect::<Vec<_>>(), [[40, 90, 69, 119]; 4]);
}

#[test]
fn the_counter_changes_where_the_cells_do_not() {
    let shown = gif("--counter --generations 1 --size 300x200", "2o$2o!");
    let changed = shown[0].enumerate_pixels().filter(|&(x, y, pixel)| shown[1].get_pixel(x, y) != pixel);
    assert!(changed.map(|(x, y, _)| x < 150 && y > 160).reduce(|a, b| a && b) == Some(true));
}

#[test]
fn the_light_theme_reaches_history_near_and_far() {
    let colours = Theme::Light.state_colours(&"LifeHistory".parse::<Rule>().unwrap());
    let near = png("--theme light --area 0,0:2,0", "x = 3, y = 1, rule = LifeHistory\n.AB!");
    assert_eq!([0, 1, 2].map(|x| colour(&near, x, 0)), colours[..3]);
    let full = format!("x = 256, y = 256, rule = LifeHistory\n{}!", "256B$".repeat(256));
    let far = png("--theme light --size 32x32", &full);
    assert!(far.get_pixel(16, 16).0.iter().zip(colours[2]).all(|(drawn, own)| drawn.abs_diff(own) < 3));
}

#[test]
fn an_svg_has_a_shape_for_each_run_and_its_labels_are_only_text() {
    let folder = TempDir::new().unwrap();
    let input = format!("#C [[ LABEL 0 0 32 \"</text><script>&\u{1}\" ARROW 0 0 2 2 32 ]]\n{GLIDER}");
    let svg = fs::read_to_string(render(&folder, "--area 0,0:2,2", &input, "out.svg")).unwrap();
    assert!(svg.contains(">&lt;/text&gt;&lt;script&gt;&amp; </text>") && !svg.contains("<script"), "{svg}");
    assert!(svg.contains("d=\"M2 1h1v1h-1z\nM3 2h1v1h-1z\nM1 3h3v1h-3z\n\""), "{svg}");
    let bare = fs::read_to_string(render(&folder, "--no-labels", &input, "out.svg")).unwrap();
    assert!(!bare.contains("<text"));
    let crowded = folder.path().join("crowded.svg");
    program::run("render --random 4000x4000 --output", &[&crowded], "").refused(1, "2^22 cells");
    assert!(!crowded.exists());
}

#[test(Program("ffmpeg"))]
fn a_video_has_every_frame_in_its_colours() {
    let folder = TempDir::new().unwrap();
    for name in ["out.mp4", "-odd name.WEBM"] {
        let video = render(&folder, "--generations 9 --size 161x121 --area 0,0:4,4", "2o$2o!", name);
        let mut decode = Command::new("ffmpeg");
        let pixels =
            decode.arg("-i").arg(video).args(["-f", "rawvideo", "-pix_fmt", "rgb24", "-"]).output().unwrap().stdout;
        assert_eq!(pixels.len(), 10 * 162 * 122 * 3, "{name}");
        let live = &pixels[3 * (9 * 162 * 122 + 15 * 162 + 37)..][..3];
        assert!(live.iter().zip(dark().live).all(|(shown, own)| shown.abs_diff(own) < 8), "{name}: {live:?}");
    }
}

/// Asks for a video in `folder`, which is also the only place where programs are looked for and temporary files go.
fn video_with_programs_in(folder: &Path, generations: &str) -> Ran {
    let mut command = program::command(&["render", "-", "--generations", generations, "--size", "400x400", "--output"]);
    command.arg(folder.join("out.mp4")).env("PATH", folder).env("TMPDIR", folder);
    finish(command, GLIDER)
}

#[test(Unix)]
fn a_missing_or_failing_ffmpeg_leaves_the_old_file() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("out.mp4"), "old").unwrap();
    // So many frames would be refused too, but only once the pattern has been read.
    video_with_programs_in(folder.path(), "1e9").refused(1, "ffmpeg, which is not on the PATH");
    let half_way =
        r#"for last; do :; done; /bin/cat > "$last"; case "$*" in *400x400*) echo disk full >&2; exit 1; esac"#;
    for (body, generations, words) in [
        ("echo Unknown encoder >&2; exit 1", "1e9", "ffmpeg failed: Unknown encoder"),
        ("/bin/cat > /dev/null", "1e9", "wrote no video"),
        (half_way, "3", "ffmpeg failed: disk full"),
    ] {
        // A shell writes the script, since a file that this process has had open may be too busy to run.
        let mut write = Command::new("sh");
        write.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$0" > ffmpeg && chmod +x ffmpeg"#, body]);
        assert!(write.current_dir(&folder).status().unwrap().success());
        video_with_programs_in(folder.path(), generations).refused(1, words);
        assert_eq!(fs::read_to_string(folder.path().join("out.mp4")).unwrap(), "old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}

#[test]
fn options_that_cannot_be_honoured_are_refused() {
    let folder = TempDir::new().unwrap();
    for (options, name, status, words) in [
        ("--fps 60", "out.gif", 2, "at most 50"),
        ("--zoom-to 0,0:1,1", "out.png", 2, "needs an animation"),
        ("--colour age", "out.svg", 2, "plain cells"),
        ("--label here text", "out.png", 2, "--label here"),
        ("--follow --area 0,2:2,2", "out.gif", 1, "no spaceship"),
    ] {
        program::run(&format!("render - {options} --output"), &[&folder.path().join(name)], GLIDER)
            .refused(status, words);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn triangles_are_shown_as_triangles_on_the_terminal() {
    let ran = program::run("run - --generations 0 --show", &[], "x = 3, y = 2, rule = B4/S34L\n3o$bo!");
    assert!(ran.ok().contains("▼▲▼\n ▼\n"), "{}", ran.out);
}
