//! Soup search: its census, and that no engine, thread count or cut into shards changes it.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::harness::Need;
use crate::program::{command, finish, run};

tests!([]:
    soups_are_catagolues,
    conway_census_matches_the_public_one,
    threads_and_cpu_engines_change_nothing,
    finds_are_reproduced_by_their_soups,
    explosive_soups_are_counted_and_b0_is_refused,
    merge_counts_once_names_gaps_and_refuses_mixtures,
);
tests!([Need::Gpu]: gpu_gives_the_same_census);
tests!([]: a_shard_has_one_writer, a_fault_in_saving_finds_costs_no_census, finds_of_other_searches_are_kept);
tests!([Need::Program("parallel")]: killed_shard_resumes_under_gnu_parallel);

fn search(options: &str) -> Value {
    run(&format!("search --json {options}"), &[], "").json().remove(0)
}

fn soups_are_catagolues() {
    // The SHA-256 of "abc" starts ba78 16bf.
    assert!(run("soup abc", &[], "").ok().contains("\nob3obo2b4o$3bob2obob6o$"));
}

fn conway_census_matches_the_public_one() {
    let census = search("--soups 20000 --seed census");
    let total: f64 = census["objects"].as_object().unwrap().values().map(|count| count.as_f64().unwrap()).sum();
    assert!((total / 20_000.0 - 21.9).abs() < 0.4, "{total}");
    for (apgcode, share) in [("xs4_33", 30.9), ("xp2_7", 28.7), ("xs6_696", 16.4), ("xq4_153", 8.8)] {
        let found = 100.0 * census["objects"][apgcode].as_f64().unwrap() / total;
        assert!((found - share).abs() < 0.5, "{apgcode}: {found}");
    }
}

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

fn gpu_gives_the_same_census() {
    for options in ["--soups 40", "--soups 10 --rule B3/S2-i34q", "--soups 2 --rule B2/S"] {
        assert_eq!(search(&format!("{options} --engine gpu")), search(options), "{options}");
    }
}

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

fn explosive_soups_are_counted_and_b0_is_refused() {
    let census = search("--soups 20 --rule Seeds");
    assert_eq!(
        (&census["soups"], &census["explosive"], census["objects"].to_string()),
        (&20.into(), &20.into(), "{}".into())
    );
    run("search --rule B03/S23", &[], "").refused(1, "has B0");
    run("search --shard 0/4", &[], "").refused(2, "I from 1 to M");
}

fn merge_counts_once_names_gaps_and_refuses_mixtures() {
    let folder = tempfile::tempdir().unwrap();
    let [a, b, other] = ["a", "b", "other"].map(|name| folder.path().join(name));
    let shard = |options: &str, folder| run(&format!("search --json {options} --results"), &[folder], "");
    shard("--soups 50 --shard 1/3", &a).ok();
    shard("--soups 100 --shard 1/3", &a).ok();
    shard("--soups 100 --shard 1/3", &b).ok();
    shard("--soups 100 --shard 3/3", &b).ok();
    let partial = run("search --json --merge", &[&a, &b], "");
    assert_eq!((partial.field("soups").as_str(), partial.field("missing").as_str()), ("67", "[\"2/3\"]"));
    assert!(partial.err.contains("missing shards: 2/3"));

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
        [(&whole[..99], "not a whole results file"), (&whole.replacen(":1,", ":2,", 1), "version is 2")]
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
    assert!(run("search --merge", &[&results], "").err.contains("unfinished shards: 2/4"));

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

fn a_shard_has_one_writer() {
    let folder = tempfile::tempdir().unwrap();
    let results = folder.path().to_owned();
    let endless = ["search", "--seed", "one", "--soups", "1e9", "--shard", "1/2", "--threads", "1", "--results"];
    let mut first = command(&endless).arg(&results).spawn().unwrap();
    crate::program::eventually("the first search", || results.join("shard-1-of-2.json").exists());
    let rivals =
        ["one", "two"].map(|seed| run(&format!("search --seed {seed} --shard 1/2 --results"), &[&results], ""));
    let neighbour = run("search --seed one --soups 10 --shard 2/2 --results", &[&results], "");
    first.kill().and_then(|()| first.wait()).unwrap();
    rivals.iter().for_each(|rival| rival.refused(1, "another search is writing"));
    neighbour.ok();
    assert!(!results.join(".shard-2-of-2.lock").exists());
}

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

fn finds_of_other_searches_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    let counts = ["a", "b", "a"].map(|seed| {
        run(&format!("search --rule B2/S --soups 1 --seed {seed} --finds"), &[&folder.path().to_owned()], "").ok();
        folder.path().read_dir().unwrap().count()
    });
    assert_eq!(counts, [1, 2, 2]);
}
