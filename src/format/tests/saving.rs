//! Whatever is saved comes back whole, and a save that fails harms nothing.

use std::{fs, io};

use glidefield_format::{Format, read_bytes, read_path, save};
use glidefield_model::{Border, Cells, Pattern, Point, Rect, Setting, Topology};
use glidefield_process::replace::write_atomically;
use glidefield_testing::files::{treacherous_comments, write};
use glidefield_testing::rules::{FAMILIES, GRIDS, random_grid, random_rule};
use num_bigint::BigUint;

fn through(pattern: &Pattern, format: Format) -> Pattern {
    let mut saved = Vec::new();
    write(pattern, format, &mut saved).unwrap();
    let loaded =
        read_bytes(&saved, "saved").unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(&saved)));
    assert_eq!((loaded.format, loaded.partial), (format, false));
    assert!(loaded.notices.iter().all(|notice| notice.contains("named only in a comment")), "{:?}", loaded.notices);
    loaded.pattern
}

fn assert_survives(pattern: &Pattern, format: Format) {
    let facts = |of: &Pattern| {
        (
            of.setting.clone(),
            of.body.bounds(),
            of.body.cells().ok().map(|cells| cells.sorted()),
            of.name.clone(),
            of.comments.clone(),
        )
    };
    assert_eq!(facts(&through(pattern, format)), facts(pattern), "{format}");
}

fn random_pattern(rng: &mut fastrand::Rng) -> Pattern {
    let (width, height) = (rng.u32(1..150), rng.u32(1..80));
    let borders = [Border::Dead, Border::Live, Border::Follow { live: false }, Border::Follow { live: true }];
    let topology = match rng.usize(..5) {
        0 => Topology::Plane,
        1 => Topology::Wrap64,
        2 => Topology::Torus { width, height },
        3 => Topology::Bounded { width, height, border: borders[rng.usize(..4)] },
        _ => random_grid(rng.usize(..GRIDS), width, height, rng).parse().unwrap(),
    };
    let setting = Setting {
        rule: random_rule(rng.usize(..FAMILIES), rng).parse().unwrap(),
        topology,
        generation: BigUint::from(rng.u64(..3)) + (BigUint::from(rng.u8(..2)) << 200),
        background: topology.has_background() && rng.bool(),
        ..Setting::default()
    };
    let far = [-70, 0, 1 << 40, i64::MIN, i64::MAX - 150].map(|at| Point::new(at, at));
    let area = Rect::sized(far[rng.usize(..5)], width.into(), height.into()).unwrap();
    let area = area.intersection(&topology.extent()).unwrap_or(Rect::spanning(Point::default(), Point::default()));
    let density = [0.0, 0.01, 0.5, 0.99][rng.usize(..4)];
    let mut pattern = Pattern::new(setting, area.points().filter(|_| rng.f64() < density).collect::<Cells>());
    if rng.bool() {
        (pattern.name, pattern.comments) =
            (Some("Päth name=1".into()), vec!["  indented".into(), String::new(), "末".into()]);
    }
    pattern
}

#[test]
fn random_patterns_survive_every_format() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..300 {
        let pattern = random_pattern(&mut rng);
        Format::WRITTEN.iter().for_each(|&format| assert_survives(&pattern, format));
    }
}

#[test]
fn far_apart_points_keep_their_coordinates() {
    let corners = [i64::MIN, -1, i64::MAX].into_iter().flat_map(|x| [i64::MIN, 7, i64::MAX].map(|y| Point::new(x, y)));
    for topology in [Topology::Plane, Topology::Wrap64] {
        let pattern = Pattern::new(Setting { topology, ..Setting::default() }, corners.clone().collect::<Cells>());
        for format in [Format::Rle, Format::Macrocell, Format::Life106, Format::Points] {
            assert_survives(&pattern, format);
        }
        assert!(write(&pattern, Format::Png, &mut io::sink()).is_err());
        assert!(write(&pattern, Format::Plaintext, &mut io::sink()).is_err());
    }
}

#[test]
fn position_past_64_bits_survives() {
    let text =
        "#CXRLE Pos=-1267650600228229401496703205399,9223372036854775807\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n";
    let mut pattern = read_bytes(text.as_bytes(), "far").unwrap().pattern;
    for format in [Format::Macrocell, Format::Plaintext, Format::Png, Format::Rle] {
        pattern = through(&pattern, format);
    }
    let mut saved = Vec::new();
    assert!(write(&pattern, Format::Rle, &mut saved).unwrap()[0].contains("Golly cannot"));
    assert_eq!(String::from_utf8(saved).unwrap(), text);
}

#[test]
fn comments_stay_comments() {
    let mut pattern = Pattern::new(Setting::default(), Cells::from_iter([Point::new(1, 2)]));
    (pattern.name, pattern.comments) = (Some("one\n5o!".into()), treacherous_comments());
    let ink = |comments: &[String]| comments.concat().replace(|c: char| c.is_whitespace() || c.is_control(), "");
    for &format in Format::WRITTEN {
        let again = through(&pattern, format);
        assert_eq!((&again.setting, again.body.bounds()), (&pattern.setting, pattern.body.bounds()), "{format}");
        assert_eq!(
            (again.name.as_deref(), ink(&again.comments)),
            (Some("one 5o!"), ink(&pattern.comments)),
            "{format}"
        );
    }
}

#[test]
fn what_other_programs_would_miss_is_named() {
    let topology = Topology::Bounded { width: 4, height: 4, border: Border::Live };
    let pattern =
        Pattern::new(Setting { rule: "HighLife".parse().unwrap(), topology, ..Setting::default() }, Cells::new());
    let notices = |format| write(&pattern, format, &mut io::sink()).unwrap().concat();
    assert!(notices(Format::Rle).ends_with(": the border colour"));
    assert!(notices(Format::Plaintext).ends_with(": the rule, the board, the border colour"));
}

#[test]
fn failed_save_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.cells.gz");
    let dot = |x| Pattern::new(Setting::default(), Cells::from_iter([Point::default(), Point::new(x, x)]));
    save(&dot(1), &path).unwrap();
    let old = fs::read(&path).unwrap();
    assert!(old.starts_with(b"\x1f\x8b"));

    assert!(save(&dot(1 << 40), &path).is_err());
    let broken =
        write_atomically(&path, |out| out.write_all(&[0; 1 << 20]).and(Err(io::ErrorKind::StorageFull.into())));
    assert_eq!(broken.unwrap_err().kind(), io::ErrorKind::StorageFull);
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(folder.path()).unwrap().count()), (old, 1));

    #[cfg(unix)]
    let path = {
        let link = folder.path().join("link.cells.gz");
        std::os::unix::fs::symlink(&path, &link).unwrap();
        link
    };
    save(&dot(2), &path).unwrap();
    #[cfg(unix)]
    {
        let link = folder.path().join("dangling.rle");
        std::os::unix::fs::symlink("made.rle", &link).unwrap();
        save(&dot(3), &link).unwrap();
        assert!(link.is_symlink() && folder.path().join("made.rle").is_file());
    }
    assert_eq!(read_path(&folder.path().join("old.cells.gz")).unwrap().pattern.body.bounds(), dot(2).body.bounds());
}

/// Each pattern is small to hold, and strains a limit of some reader when it is spelt out.
#[test(Long)]
fn whatever_is_saved_near_a_limit_is_read_back() {
    let read = |text: &str| read_bytes(text.as_bytes(), "test").unwrap().pattern;
    let with_comments = |comments: Vec<String>| Pattern { comments, ..read("3o!") };
    let row = |level: u32| {
        let branches: String = (4..=level).map(|level| format!("{level} {0} {0} 0 0\n", level - 3)).collect();
        read(&format!("[M2]\n********$\n{branches}"))
    };
    let mut aged = read("3o!");
    aged.setting.generation = BigUint::from(10u8).pow(2000) - 1u8;
    let mut older = aged.clone();
    older.setting.generation += 1u8;
    let all = Format::WRITTEN;
    let cases = [
        (with_comments(vec!["A line of a long story, with no end in sight.".into(); 40_000]), all, all.len()),
        (with_comments(vec!["x".repeat(3976); 4194]), all, all.len()),
        (with_comments(vec!["x".repeat(3976); 4195]), all, 0),
        (with_comments(vec![String::new(); 690_000]), all, all.len()),
        (aged, all, all.len()),
        (older, all, 0),
        (read("o16777214bo!"), all, all.len()),
        (read("o16777215bo!"), all, all.len() - 2),
        (row(26), &[Format::Rle, Format::Macrocell, Format::Plaintext, Format::Png], 2),
        (row(40), all, 1),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (case, (pattern, formats, expected)) in cases.into_iter().enumerate() {
        let facts = |of: &Pattern| (of.setting.clone(), of.body.bounds(), of.body.count(), of.comments.clone());
        let survives = |&(at, format): &(usize, &Format)| {
            let gzip = if (case + at) % 2 == 0 { ".gz" } else { "" };
            let path = folder.path().join(format!("{case}.{}{gzip}", format.extension()));
            let saved = save(&pattern, &path).is_ok();
            assert!(
                saved == path.exists() && (!saved || facts(&read_path(&path).unwrap().pattern) == facts(&pattern)),
                "{path:?}"
            );
            saved
        };
        assert_eq!(formats.iter().enumerate().filter(survives).count(), expected, "case {case}");
    }
}

/// A pattern of long runs is held as a tree, and is moved as one.
#[test]
fn large_trees_are_placed_as_cells_are() {
    let mut rng = fastrand::Rng::with_seed(12);
    for _ in 0..6 {
        let (left, top, gap, long) =
            (rng.i64(-999..999), rng.i64(-999..999), rng.i64(1..200), rng.i64(1 << 25..1 << 26));
        let rows = format!("{long}o{gap}$7b{long}o!");
        for grid in ["", ":P200000000,9000"] {
            let text = format!("#CXRLE Pos={left},{top}\nx = 1, y = 1, rule = B3/S23{grid}\n{rows}");
            let body = read_bytes(text.as_bytes(), "test").unwrap().pattern.body;
            let expected = Rect::spanning(Point::new(left, top), Point::new(left + long + 6, top + gap));
            assert_eq!((body.bounds(), body.count()), (Some(expected.into()), (2 * long as u64).into()), "{text}");
        }
    }
}
