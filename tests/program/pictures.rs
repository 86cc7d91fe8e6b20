//! The render pass, judged by the pixels that `glidefield render` writes.

use std::path::PathBuf;

use glidefield_model::{Cells, TwoStateRule};
use glidefield_render::{Palette, Theme};
use glidefield_testing::boards::evolved;
use glidefield_testing::files::{GLIDER, pattern};
use glidefield_testing::pictures::{cells_in, colour, dark, frames};
use image::RgbImage;
use tempfile::TempDir;

use crate::program;

fn rendered(options: &str, input: &str, name: &str) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join(name);
    program::run(&format!("render - --no-grid {options} --output"), &[&file], input).ok();
    (folder, file)
}

fn png(options: &str, input: &str) -> RgbImage {
    image::open(&rendered(options, input, "out.png").1).unwrap().into_rgb8()
}

#[test(Gpu)]
fn every_engine_draws_the_same_cells_at_any_distance() {
    let expected = png("--engine reference --theme light --generations 1", GLIDER);
    let live = Palette::new(Theme::Light, &TwoStateRule::CONWAY.into()).live;
    assert_eq!(cells_in(&expected, live), evolved(&pattern(GLIDER), 1).translated(2, 1));
    let far = format!("#CXRLE Pos=4611686018427387001,-4611686018427387003\n{GLIDER}");
    for (options, input) in [
        ("gpu -g 1", GLIDER),
        ("gpu -g 1", &far),
        ("simd -g 1", &far),
        ("hashlife -g 4000000000000000000000001", GLIDER),
    ] {
        assert!(png(&format!("--theme light --engine {options}"), input) == expected, "{options}");
    }
}

#[test(Gpu)]
fn a_triangle_is_drawn_equilateral_and_the_way_up_that_its_rule_takes() {
    // On this grid the top left cell has an odd x + y, so (0, 0) points up.
    for (grid, x, points_down) in [("", 0, true), ("", -1, false), (":T10,8", 0, false)] {
        let input = format!("#CXRLE Pos={x},0\nx = 1, y = 1, rule = B456/S34L{grid}\no!");
        let image = png("--area -2,-1:2,1", &input);
        let live_pixels =
            |row: &mut dyn Iterator<Item = &image::Rgb<u8>>| row.filter(|pixel| pixel.0 == dark().live).count();
        let widths: Vec<_> = image.rows().map(|mut row| live_pixels(&mut row)).filter(|&width| width > 0).collect();
        let ends = [widths[0], widths[widths.len() - 1]];
        assert_eq!(ends[0] > ends[1], points_down, "{input}");
        let side = ends[0].max(ends[1]) as f64;
        assert!(side > 28.0 && (widths.len() as f64 - side * 0.866).abs() < 2.0, "{widths:?}");
    }
}

#[test(Gpu)]
fn a_lone_glider_shows_on_a_huge_board() {
    for engine in ["gpu", "simd"] {
        let image = png(&format!("--engine {engine} --board torus:1000000x1000000 --size 300x300"), GLIDER);
        let brightest =
            (140..160).flat_map(|y| (140..160).map(move |x| (x, y))).map(|(x, y)| image.get_pixel(x, y)[1]).max();
        assert!(brightest.unwrap() > dark().dead[1] + 70, "{engine}: {brightest:?}");
    }
}

#[test(Gpu)]
fn states_have_their_colours_and_icons_and_blend_far_off() {
    let rule = "@RULE Still\n@TABLE\nn_states:3\nneighborhood:Moore\nsymmetries:none\n@COLORS\n0 0 0 0\n1 200 0 0\n2 0 0 200\n@ICONS\ncircles";
    let stripes = format!("x = 256, y = 256, rule = Still\n{}!\n{rule}", "256A$256B$".repeat(128));
    let checks = format!("x = 256, y = 256, rule = Still\n{}!\n{rule}", ("AB".repeat(128) + "$").repeat(256));
    for engine in ["reference", "simd", "hashlife", "gpu"] {
        let near = |options: &str| png(&format!("--engine {engine} --area 0,-1:1,1 {options}"), &stripes);
        let (icons, plain) = (near(""), near("--no-icons"));
        assert_eq!([0, 1, 2].map(|y| colour(&icons, 1, y)), [[0, 0, 0], [200, 0, 0], [0, 0, 200]], "{engine}");
        assert_eq!([&icons, &plain].map(|image| image.get_pixel(2, 34).0), [[0, 0, 0], [200, 0, 0]], "{engine}");
        for side in [128, 32, 4] {
            let [red, green, blue] =
                png(&format!("--engine {engine} --size {side}x{side}"), &checks).get_pixel(side / 2, side / 2).0;
            assert!(
                red.abs_diff(100) < 12 && green == 0 && blue.abs_diff(100) < 12,
                "{engine} at {side}: {red} {green} {blue}"
            );
        }
    }
}

#[test(Gpu)]
fn a_gif_has_every_generation() {
    let (_folder, file) = rendered("--generations 5 --area 0,0:5,5", GLIDER, "out.gif");
    let shown: Vec<Cells> = frames(&file).iter().map(|frame| cells_in(frame, dark().live)).collect();
    assert_eq!(shown, (0..=5).map(|generation| evolved(&pattern(GLIDER), generation)).collect::<Vec<_>>());
}

#[test(Gpu)]
fn trails_show_age_activity_and_envelope() {
    let envelope = png("--colour envelope --generations 70 --area 0,0:23,23 --engine gpu", GLIDER);
    let now = evolved(&pattern(GLIDER), 70);
    let past = (0..70)
        .flat_map(|generation| evolved(&pattern(GLIDER), generation).sorted())
        .filter(|&cell| !now.contains(cell));
    assert_eq!((cells_in(&envelope, dark().envelope), cells_in(&envelope, dark().live)), (past.collect(), now));

    // This cell leaps twelve columns a generation, and the trail must keep up.
    let leaper = format!("x = 1, y = 1, rule = R12,C0,S,B1,NW{}1{}\no!", "0".repeat(300), "0".repeat(324));
    let leaps = png("--colour envelope --generations 12 --area 130,0:146,1", &leaper);
    assert_eq!([colour(&leaps, 2, 0), colour(&leaps, 14, 0)], [dark().envelope, dark().live]);

    let block_and_blinker = "2o$2o4b3o!";
    let age = png("--colour age --generations 200 --area 0,0:9,3", block_and_blinker);
    assert_eq!([colour(&age, 0, 0), colour(&age, 7, 1), colour(&age, 6, 1)], [0, 0, 2].map(|heat| dark().ramp[heat]));
    let activity = png("--colour activity --generations 200 --area 0,0:9,3", block_and_blinker);
    assert_eq!([colour(&activity, 0, 0), colour(&activity, 4, 0)], [dark().ramp[0], dark().dead]);
    assert!(colour(&activity, 6, 1)[0] > 240 && colour(&activity, 7, 0) != dark().dead);
}

#[test(Gpu)]
fn a_flashing_board_is_steady_unless_true_colours_are_asked_for() {
    let image = format!("#{}\n\n#\n", ".".repeat(511));
    for (options, expected) in
        [("", dark().dead), ("--board torus:20x20", dark().dead), ("--true-colours", dark().live)]
    {
        assert_eq!(
            colour(&png(&format!("--generations 1 --area 3,3:5,5 {options}"), &image), 0, 0),
            expected,
            "{options}"
        );
    }
}

#[test(Gpu)]
fn the_edge_shows_whether_it_wraps() {
    for (board, dashed) in [("5x5", false), ("torus:5x5", true)] {
        let image = png(&format!("--board {board}"), GLIDER);
        let drawn = (64..224).filter(|&x| image.get_pixel(x, 63).0 == dark().edge).count();
        assert!(if dashed { (60..110).contains(&drawn) } else { drawn == 160 }, "{board}: {drawn}");
    }
}

#[test(Gpu)]
fn a_hexagonal_rule_is_drawn_in_hexagons() {
    let image = png("--rule B2/S34H --size 400x400", "o!");
    let live: Vec<(u32, u32)> =
        image.enumerate_pixels().filter(|(.., pixel)| pixel.0 == dark().live).map(|(x, y, _)| (x, y)).collect();
    let extent = |along: fn(&(u32, u32)) -> u32| {
        f64::from(live.iter().map(along).max().unwrap() - live.iter().map(along).min().unwrap() + 1)
    };
    let (width, height) = (extent(|pixel| pixel.0), extent(|pixel| pixel.1));
    assert!(
        (height / width - 1.155).abs() < 0.06 && (live.len() as f64 / width / height - 0.75).abs() < 0.04,
        "{width} × {height}"
    );
}

#[test(Gpu)]
fn a_sprite_shows_close_up_and_fades_far_off() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("sprite.jpg");
    RgbImage::from_fn(64, 64, |x, _| image::Rgb(if x < 32 { [255, 0, 0] } else { [0, 0, 255] })).save(&file).unwrap();
    let near = png(&format!("--area 0,0:0,0 --sprite {}", file.display()), "o!");
    assert!(near.get_pixel(6, 16)[0] > 240 && near.get_pixel(26, 16)[2] > 240 && near.get_pixel(26, 16)[0] < 20);
    assert!(png("--size 20x20 --sprite flower", GLIDER) == png("--size 20x20", GLIDER));
}

#[test(Gpu)]
fn a_lone_cell_is_bright_from_far_away() {
    let far = png("--size 200x200", "x = 0, y = 0\no100000bo!");
    assert!(far.pixels().any(|pixel| pixel.0 == dark().live));
}

#[test]
fn bad_render_options_are_refused() {
    let folder = TempDir::new().unwrap();
    for (options, name, status, words) in [
        ("", "out.bmp", 2, ".png or .gif"),
        ("--step 0", "out.gif", 2, "at least 1"),
        ("--size 9000x10", "out.png", 1, "8192"),
        ("--generations 1e9", "out.gif", 1, "20000 frames"),
        ("--sprite Cargo.toml", "out.png", 1, "Cargo.toml"),
    ] {
        program::run(&format!("render - {options} --output"), &[&folder.path().join(name)], GLIDER)
            .refused(status, words);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
