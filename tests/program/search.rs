//! Soup search: its census, and that no engine, thread count or cut into shards changes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use glidefield_model::TwoStateRule;
use glidefield_search::symmetric_soup;
use glidefield_testing::process::{eventually, finish};
use glidefield_testing::shim::Shim;
use serde_json::Value;

use crate::program::{RunOnShim, command, run};

fn search(options: &str) -> Value {
    run(&format!("search --json {options}"), &[], "").json().remove(0)
}

/// The sum of an incomplete search, and the message that comes with it.
pub(crate) fn partial_sum(folders: &[&PathBuf]) -> (Value, String) {
    let ran = run("search --json --merge", folders, "");
    assert!(ran.status == Some(1) && ran.err.contains("the sum is incomplete"), "{ran:?}");
    (serde_json::from_str(&ran.out).unwrap(), ran.err)
}

#[test]
fn a_hexagonal_domino_is_one_object() {
    let objects = search("--rule B2/S34H --soups 300")["objects"].clone();
    assert!(objects["xp2_3"].as_u64() > Some(900) && objects["xp2_12"].is_null(), "{objects}");
}

#[test]
fn soups_are_catagolues() {
    assert!(run("soup k_pzG6NuYMwAv54020", &[], "").ok().contains("\nob2ob2o2b4o2bo$"));
    // The SHA-256 of "abc" starts ba78 16bf.
    assert!(run("soup abc", &[], "").ok().contains("\n3b4o2bob3obo$6obob2obo$"));
    assert!(run("soup abc --symmetry C1_mirrored", &[], "").ok().contains("\nob3obo2b4o$3bob2obob6o$"));
}

#[test]
fn conway_census_matches_the_public_one() {
    let census = search("--soups 20000 --seed census");
    let total: f64 = census["objects"].as_object().unwrap().values().map(|count| count.as_f64().unwrap()).sum();
    assert!((total / 20_000.0 - 21.9).abs() < 0.4, "{total}");
    for (apgcode, share) in [("xs4_33", 30.9), ("xp2_7", 28.7), ("xs6_696", 16.4), ("xq4_153", 8.8)] {
        let found = 100.0 * census["objects"][apgcode].as_f64().unwrap() / total;
        assert!((found - share).abs() < 0.5, "{apgcode}: {found}");
    }
}

#[test]
fn threads_and_cpu_engines_change_nothing() {
    for (options, others) in [
        ("--soups 600", &["--threads 3", "--engine simd --threads 2"][..]),
        ("--soups 60 --rule B38/S23", &["--engine hashlife"]),
        ("--soups 6 --rule B36/S125", &["--engine reference"]),
    ] {
        let expected = search(&format!("{options} --threads 1"));
        others.iter().for_each(|other| assert_eq!(search(&format!("{options} {other}")), expected, "{other}"));
    }
}

type Soup = BTreeSet<(i64, i64)>;

fn soup(text: &str, symmetry: &str) -> Soup {
    let pattern = symmetric_soup(text, TwoStateRule::CONWAY, symmetry.parse().unwrap());
    pattern.body.cells().unwrap().iter().map(|cell| (cell.x, cell.y)).collect()
}

#[test]
fn symmetries_are_catagolues() {
    let map = |soup: &Soup, to: &dyn Fn(i64, i64) -> (i64, i64)| soup.iter().map(|&(x, y)| to(x, y)).collect::<Soup>();
    let transposed = |soup: &Soup| map(soup, &|x, y| (y, x));
    // Each soup is built with the high bit on the left, and Catagolue's is its mirror image.
    let square = soup("abc", "C1_mirrored");
    let from_corner = |soup: &Soup| {
        let left = soup.iter().map(|cell| cell.0).min().unwrap();
        map(soup, &|x, y| (x - left, y))
    };
    let [upper, lower] = [1, -1].map(|side| {
        let half: Soup = square.iter().copied().filter(|(x, y)| side * (x - y) >= 0).collect();
        &half | &transposed(&half)
    });
    let mut expected = vec![("D2_x".to_owned(), upper.clone())];
    for width in [32, 64, 128, 256] {
        expected.push((
            format!("{}x{width}", 256 / width),
            map(&square, &|x, y| ((16 * y + x) % width, (16 * y + x) / width)),
        ));
    }
    for (end, a, b) in [(1, 0, 0), (2, -1, 0), (4, -1, -1)] {
        let turned = |soup: &Soup| soup | &map(soup, &|x, y| (a - x, b - y));
        let mirrored = |soup: &Soup| &map(soup, &|x, y| (a - x, y)) | &map(soup, &|x, y| (x, b - y));
        let mut add = |group: &str, soup: Soup| expected.push((format!("{group}{end}"), soup));
        add("C2_", turned(&if end == 2 { transposed(&square) } else { square.clone() }));
        add("D4_+", &turned(&square) | &mirrored(&square));
        if end != 4 {
            add("D2_+", &square | &map(&square, &|x, y| (x, a - y)));
        }
        if end != 2 {
            add("C4_", &turned(&square) | &mirrored(&transposed(&square)));
            add("D4_x", &turned(&upper) | &mirrored(&lower));
            add("D8_", &turned(&upper) | &mirrored(&upper));
        }
    }
    assert_eq!(expected.len(), 19);
    for (name, cells) in expected {
        let doubled = cells.iter().flat_map(|&(x, y)| (0..4).map(move |at| (2 * x + at % 2, 2 * y + at / 2)));
        for (name, cells) in [(format!("i{name}"), doubled.collect()), (name, cells.clone())] {
            assert_eq!(soup("abc", &format!("{name}_mirrored")), cells, "{name}");
            assert_eq!(from_corner(&soup("abc", &name)), from_corner(&map(&cells, &|x, y| (-x, y))), "{name}");
        }
    }
    assert!(soup("l_abc", "C2_2_mirrored").is_superset(&soup("l_abc", "C1_mirrored")));
    run("soup abc --symmetry D8_2", &[], "").refused(2, "D8_1");
}

#[test]
fn a_symmetry_is_kept_with_its_results() {
    let folder = tempfile::tempdir().unwrap();
    let results = folder.path().to_owned();
    let census = run("search --json --soups 1 --seed s --symmetry c4_4 --results", &[&results], "").json().remove(0);
    assert_eq!(census["symmetry"], "C4_4");
    let identity = run("identify - --json", &[], run("soup s0 --symmetry C4_4", &[], "").ok()).json().remove(0);
    assert_eq!(census["objects"], identity["objects"]);
    assert_eq!(run("search --json --merge", &[&results], "").json(), [census]);
    run("search --soups 1 --seed s --results", &[&results], "").refused(1, "symmetry C4_4");
}

/// The options that run one soup alone.
fn only(number: u64) -> String {
    format!("--soups {0} --shard {0}/{0}", number + 1)
}

#[test]
fn what_grows_is_named_and_its_ash_counted() {
    let (options, code) = (only(41258), "yl144_1_16_afb5f3db909e60548f086e22ee3353ac");
    let census = search(&options);
    assert!(census["objects"][code] == 1 && census["objects"]["xs4_33"].as_u64() > Some(0), "{census}");
    assert!(census["explosive"] == 0 && census["unsettled"] == 0 && census["finds"][0]["apgcode"] == code);
    assert_eq!(search(&format!("{options} --engine hashlife")), census);
    for (options, code) in [
        (format!("--seed census {}", only(34707)), "yl384_1_59_7aeb1999980c43b4945fb7fcdb023326"),
        (format!("--seed same --rule B36/S23 --symmetry D2_x {}", only(99)), "zz_REPLICATOR"),
    ] {
        let census = run(&format!("search --json {options}"), &[], "").json().remove(0);
        assert!(census["objects"][code] == 1 && census["explosive"] == 0 && census["unsettled"] == 0, "{census}");
    }
}

#[test]
fn a_spaceship_of_a_long_period_is_not_growth() {
    for (rule, soup, code) in [
        ("MAPAT5SfyYAOxhCyBYO7IA8AHZIGflgAOAzKIHgEIBkiBA+8Xf4wRCkgCiCuEFEAgJAKYAKBOAgQKiAAAEgBOAABA", 108, "xq47_"),
        ("MAPAT5SfyQAOxhCyBYMzIC4EHZIGLlgAOCSKIHgEIBkiAA+4Hf44QC0gAiCqEEAAgJAKYCKBIAAAKiAAAAABGgAAA", 0, "xq65_"),
    ] {
        let objects = search(&format!("--rule {rule} --symmetry C1_mirrored {}", only(soup)))["objects"].to_string();
        assert!(objects.contains(code) && !objects.contains("zz_"), "{objects}");
    }
}

#[test]
fn awkward_rhythms_and_phases_have_settled() {
    let census = search(&format!("--rule B2-a/S12 {}", only(1843)));
    assert_eq!(census["objects"], serde_json::json!({"xp14_10d": 1, "xp26_0s0v0k0kz1601": 1, "xp6_105": 1}));
    // In every sixteenth generation this spaceship has sparks that stand apart.
    let census = search(&format!("--rule B3-ry4t5kq/S2-ei34qz5q --symmetry 8x32 --seed f {}", only(112)));
    assert_eq!(census["objects"], serde_json::json!({"xq16_25d8d52": 1}));
}

/// The census on `gpu`, and the soups that the GPU counted itself.
fn on_gpu(options: &str) -> (Value, u64) {
    let ran = run(&format!("-v search --json --engine gpu {options}"), &[], "");
    (ran.json().remove(0), counted_on_gpu(&ran.err))
}

fn counted_on_gpu(log: &str) -> u64 {
    log.split_once("the GPU took the census of ").expect(log).1.split(' ').next().unwrap().parse().unwrap()
}

#[test(Gpu)]
fn gpu_gives_the_same_census() {
    for (options, least) in [
        ("--soups 700", 680),
        ("--soups 100 --symmetry D8_1", 60),
        ("--soups 100 --symmetry 1x256", 90),
        ("--soups 100 --rule B3/S2-i34q --symmetry iC2_4", 10),
        ("--soups 100 --rule B36/S23", 90),
        // This rule tells a soup from its mirror image.
        ("--soups 100 --rule B2/S34H", 20),
        ("--soups 100 --rule B2/S34H --symmetry C2_2_mirrored", 10),
        ("--soups 4 --rule B2/S", 0),
        (&only(41258), 0),
    ] {
        let (census, counted) = on_gpu(options);
        assert_eq!(census, search(options), "{options}");
        assert!(counted >= least, "{options}: {counted}");
    }
}

#[test(Gpu)]
fn gpu_hashes_seeds_of_any_length() {
    // The number, of up to eight digits, ends on either side of where SHA-256 needs another block.
    for length in [49, 58, 64, 190] {
        let options = format!("--seed é{} --soups 12e6 --shard 9/999983", "s".repeat(length - 2));
        let (census, counted) = on_gpu(&options);
        assert!(census == search(&options) && counted > 10, "{length}: {counted}");
    }
}

#[test(Shim)]
fn auto_uses_a_gpu_and_the_cores_together() {
    let (folder, shim) = (tempfile::tempdir().unwrap(), Shim::new("discrete"));
    let (results, log) = (folder.path().join("results"), folder.path().join("log"));
    let mut endless = shim.around(command(&["-vv", "search", "--soups", "1e12", "--memory", "4", "--results"]));
    let mut child = endless.arg(&results).stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap();
    let (file, mut shared) = (results.join("shard-1-of-1.json"), None);
    // The results are to take in a round in which both have begun soups.
    eventually("the GPU's soups", || {
        let log = std::fs::read_to_string(&log).unwrap();
        let end = |line: &str| line.split_once("began the soups up to turn ")?.1.split(';').next()?.parse::<u64>().ok();
        shared = log.lines().filter(|line| !line.contains(" 0 on")).find_map(end);
        shared.is_some_and(|end| done(&file) >= end)
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    let mut merged = partial_sum(&[&results]).0;
    merged.as_object_mut().unwrap().shift_remove("unfinished");
    assert_eq!(merged, search(&format!("--soups {} --engine simd", done(&file))));
}

#[test(Shim)]
fn a_faulty_gpu_changes_no_census() {
    let right = search("--soups 300");
    for fault in ["drop=3", "lose=5", "lose-later=40"] {
        let shim = Shim::new(fault);
        let ran = shim.run("search --json --soups 300 --engine gpu");
        assert!(shim.count("fault") > 0 && ran.err.contains("GPU"), "{fault}: {ran:?}");
        assert!(if ran.status == Some(0) { ran.json() == [right.clone()] } else { ran.out.is_empty() }, "{fault}");
    }
}

#[test]
fn finds_are_reproduced_by_their_soups() {
    let folder = tempfile::tempdir().unwrap();
    let census = run("search --json --soups 300 --finds", &[&folder.path().to_owned()], "").json().remove(0);
    let finds = census["finds"].as_array().unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), finds.len());
    for kind in ["rare", "long-lived"] {
        let find = finds.iter().find(|find| find["kind"] == kind).unwrap();
        let soup = run(&format!("soup {}", find["soup"].as_str().unwrap()), &[], "");
        let identity = run("identify - --json", &[], soup.ok()).json().remove(0);
        match find["apgcode"].as_str() {
            Some(apgcode) => assert_eq!(identity["objects"][apgcode], 1),
            None => assert_eq!(identity["lifespan"], find["lifespan"]),
        }
    }
}

#[test]
fn explosive_soups_are_counted_and_b0_is_refused() {
    let census = search("--soups 20 --rule Seeds");
    assert_eq!(
        (&census["soups"], &census["explosive"], census["objects"].to_string()),
        (&20.into(), &20.into(), "{}".into())
    );
    assert_eq!(search("--soups 1 --rule B1357/S1357")["explosive"], 1);
    run("search --rule B03/S23", &[], "").refused(1, "has B0");
    run("search --shard 0/4", &[], "").refused(2, "I from 1 to M");
}

#[test]
fn merge_counts_once_names_gaps_and_refuses_mixtures() {
    let folder = tempfile::tempdir().unwrap();
    let [a, b, other] = ["a", "b", "other"].map(|name| folder.path().join(name));
    let shard = |options: &str, folder| run(&format!("search --json {options} --results"), &[folder], "");
    shard("--soups 50 --shard 1/3", &a).ok();
    shard("--soups 100 --shard 1/3", &a).ok();
    shard("--soups 50 --shard 1/3", &a).refused(1, "already counts 34 soups");
    shard("--soups 100 --shard 1/3", &b).ok();
    shard("--soups 100 --shard 3/3", &b).ok();
    let (partial, message) = partial_sum(&[&a, &b]);
    assert!(partial["soups"] == 67 && partial["missing"] == serde_json::json!(["2/3"]), "{partial}");
    assert!(message.contains("missing shards: 2/3"));

    shard("--soups 100 --shard 2/3", &a).ok();
    assert_eq!(run("search --json --merge", &[&a, &b, &a], "").json(), [search("--soups 100")]);
    for mixed in ["--seed x", "--rule HighLife"] {
        shard(&format!("--soups 100 --shard 2/3 {mixed}"), &a).refused(1, "another search");
    }
    shard("--soups 100 --shard 1/2", &other).ok();
    run("search --merge", &[&a, &other], "").refused(1, "another search");

    let file = a.join("shard-1-of-3.json");
    let whole = std::fs::read_to_string(&file).unwrap();
    for (text, words) in
        [(&whole[..99], "not a whole results file"), (&whole.replacen(":3,", ":4,", 1), "version is 4")]
    {
        std::fs::write(&file, text).unwrap();
        run("search --merge", &[&a], "").refused(1, words);
    }
}

/// The soups that the shard's file says are done.
fn done(file: &Path) -> u64 {
    let stored =
        std::fs::read(file).map(|bytes| serde_json::from_slice::<Value>(&bytes).expect("the file is always whole"));
    stored.map_or(0, |stored| stored["census"]["soups"].as_u64().unwrap())
}

#[test(Program("parallel"))]
fn killed_shard_resumes_under_gnu_parallel() {
    let folder = tempfile::tempdir().unwrap();
    let (results, file) = (folder.path().join("results"), folder.path().join("results/shard-2-of-4.json"));
    // The shard is killed on its way to a count that it cannot reach. The search is then cut to a little past where
    // it got, so that the test takes as long on a fast machine as on a slow one.
    let endless = ["search", "--soups", "1000000000", "--shard", "2/4", "--threads", "1", "--results"];
    let mut child = command(&endless).arg(&results).spawn().unwrap();
    while done(&file) == 0 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(partial_sum(&[&results]).1.contains("unfinished shards: 2/4"));

    let soups = (4 * done(&file) + 403).to_string();
    let mut parallel = Command::new("parallel");
    parallel.args([
        "--will-cite",
        "--quote",
        env!("CARGO_BIN_EXE_glidefield"),
        "search",
        "--threads",
        "1",
        "--soups",
        &soups,
    ]);
    parallel
        .args(["--shard", "{}/4", "--results"])
        .arg(&results)
        .args([":::", "1", "2", "3", "4"])
        .env("HOME", folder.path());
    parallel.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::null());
    finish(parallel, "").ok();
    assert_eq!(run("search --json --merge", &[&results], "").json(), [search(&format!("--soups {soups}"))]);
}

#[test]
fn a_shard_has_one_writer() {
    let folder = tempfile::tempdir().unwrap();
    let results = folder.path().to_owned();
    let endless = ["search", "--seed", "one", "--soups", "1e9", "--shard", "1/2", "--threads", "1", "--results"];
    let mut first = command(&endless).arg(&results).spawn().unwrap();
    eventually("the first search", || results.join("shard-1-of-2.json").exists());
    let rivals =
        ["one", "two"].map(|seed| run(&format!("search --seed {seed} --shard 1/2 --results"), &[&results], ""));
    let neighbour = run("search --seed one --soups 10 --shard 2/2 --results", &[&results], "");
    first.kill().and_then(|()| first.wait()).unwrap();
    rivals.iter().for_each(|rival| rival.refused(1, "another search is writing"));
    neighbour.ok();
    assert!(!results.join(".shard-2-of-2.lock").exists());
}

#[test]
fn a_fault_in_saving_finds_costs_no_census() {
    let folder = tempfile::tempdir().unwrap();
    let (finds, file) = (folder.path().join("finds"), folder.path().join("file"));
    std::fs::write(&file, "").unwrap();
    run("search --soups 1e12 --finds", &[&file], "").refused(1, "file");
    let whole = run("search --soups 30 --json --finds", &[&finds], "");
    let find = finds.read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::remove_file(&find).and_then(|()| std::fs::create_dir(&find)).unwrap();
    let ran = run("search --soups 30 --json --finds", &[&finds], "");
    assert_eq!((ran.status, ran.out.as_str()), (Some(1), whole.ok()));
}

#[test]
fn finds_of_other_searches_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    let counts = ["a", "b", "a"].map(|seed| {
        run(&format!("search --rule B2/S --soups 1 --seed {seed} --finds"), &[&folder.path().to_owned()], "").ok();
        folder.path().read_dir().unwrap().count()
    });
    assert_eq!(counts, [1, 2, 2]);
}
