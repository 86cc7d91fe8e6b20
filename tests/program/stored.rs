//! What earlier releases stored opens whole. `tests/stored` has a folder of files for each, as that release wrote them.

use glidefield_format::read_path;
use glidefield_model::Point;
use glidefield_testing::files::{copy, stored};

use crate::program::run;
use crate::search::partial_sum;

#[test]
fn patterns_open_whole() {
    let glider = [(20, 15), (21, 16), (22, 16), (20, 17), (21, 17)].map(|(x, y)| Point::new(x, y));
    for extension in ["rle", "mc", "cells", "lif", "points", "png", "rle.gz"] {
        let file = stored(&format!("0.1.0/board.{extension}"));
        let loaded = read_path(&file).unwrap();
        assert!(loaded.notices.is_empty() && !loaded.partial, "{extension}");
        assert_eq!(loaded.pattern.comments, ["A glider on its way.", "", "Süd-Ost"], "{extension}");
        assert!(glider.iter().all(|&cell| loaded.pattern.body.cells().unwrap().contains(cell)), "{extension}");
        let info = run("info --json", &[&file], "");
        let facts = ["name", "rule", "board", "border", "generation", "population"].map(|name| info.field(name));
        assert_eq!(facts.join(" "), r#""Flyer" "B36/S23" "40x30" "follow" 7 5"#, "{extension}");
    }
}

#[test]
fn shards_resume_and_merge() {
    let folder = tempfile::tempdir().unwrap();
    let results = folder.path().to_owned();
    copy(&stored("0.1.0/results"), &results);
    assert_eq!(partial_sum(&[&results]).0["soups"], 60);
    for shard in ["1/2", "2/2"] {
        run(&format!("search --seed stored --soups 200 --shard {shard} --results"), &[&results], "").ok();
    }
    let afresh = run("search --json --seed stored --soups 200", &[], "");
    assert_eq!(run("search --json --merge", &[&results], "").json(), afresh.json());
}

/// The last soup of the stored shard holds a switch engine.
#[test]
fn soups_that_the_first_release_gave_up_are_kept_apart() {
    let folder = tempfile::tempdir().unwrap();
    let results = folder.path().to_owned();
    copy(&stored("0.1.0/growing"), &results);
    let resumed = run("search --json --soups 50000 --shard 259/1000 --results", &[&results], "");
    assert!(resumed.err.contains("42 of these soups were counted by glidefield 0.1"), "{resumed:?}");
    for census in [resumed.json().remove(0), partial_sum(&[&results]).0] {
        assert_eq!(census["first_release"].to_string(), r#"{"soups":42,"explosive":0,"unsettled":1}"#);
        assert!(census["soups"] == 50 && census["unsettled"] == 1 && !census["objects"].to_string().contains("yl"));
    }
}

#[test]
fn shards_of_versions_2_and_3_resume() {
    for (name, options) in [("0.2.0/results", "--symmetry D2_x"), ("0.3.0/results", "--rule B2/S34H")] {
        let folder = tempfile::tempdir().unwrap();
        let results = folder.path().to_owned();
        copy(&stored(name), &results);
        let search = format!("search --json --seed stored --soups 100 {options}");
        assert_eq!(run(&format!("{search} --results"), &[&results], "").json(), run(&search, &[], "").json(), "{name}");
    }
}

const HEXAGONAL: &str = "search --json --rule B2/S34H --seed stored";

#[test]
fn hexagonal_shards_keep_their_soups_and_take_new_codes() {
    let second = std::fs::read_to_string(stored("0.2.0/hexagonal/shard-1-of-2.json")).unwrap();
    assert!(second.contains(r#""xp2_12""#));
    let first = second.replacen(r#""version":2"#, r#""version":1"#, 1).replacen(r#""symmetry":"C1","#, "", 1);
    for text in [first, second] {
        let folder = tempfile::tempdir().unwrap();
        let [results, finds] = ["results", "finds"].map(|name| folder.path().join(name));
        std::fs::create_dir(&results).unwrap();
        std::fs::write(results.join("shard-1-of-2.json"), text).unwrap();

        let kept = partial_sum(&[&results]).0;
        let afresh = run(&format!("{HEXAGONAL} --soups 300 --shard 1/2 --symmetry C1_mirrored"), &[], "").json();
        assert!(kept["symmetry"] == "C1_mirrored" && kept["objects"] == afresh[0]["objects"], "{kept}");

        // The same commands go on with the same soups, even in a shard that had not begun.
        for shard in ["2/2", "1/2"] {
            let resumed = run(&format!("{HEXAGONAL} --soups 300 --shard {shard} --results"), &[&results], "");
            assert!(resumed.err.contains("C1_mirrored") && resumed.status == Some(0), "{resumed:?}");
        }
        let whole = run(&format!("search --json --finds {} --merge", finds.display()), &[&results], "").json();
        assert_eq!(whole, run(&format!("{HEXAGONAL} --soups 300 --symmetry C1_mirrored"), &[], "").json());
        assert!(finds.read_dir().unwrap().count() > 0);
        for file in finds.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let code = file.file_name().unwrap().to_str().unwrap().split_once("-soup-").unwrap().0;
            assert!(run("identify --json", &[&file], "").json()[0]["objects"][code].is_u64(), "{}", file.display());
        }
    }
}

#[test]
fn mirrored_soups_are_not_summed_with_catagolues() {
    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().to_owned();
    run(&format!("{HEXAGONAL} --soups 300 --shard 2/2 --results"), &[&other], "").ok();
    run("search --merge", &[&stored("0.2.0/hexagonal"), &other], "").refused(1, "symmetry C1_mirrored");
}
