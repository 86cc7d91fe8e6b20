//! `doctor --full`: its report, and that no step can spoil another's.

use glidefield_testing::process::{Ran, finish};
use glidefield_testing::shim::Shim;
use serde_json::Value;
use tempfile::TempDir;

use crate::program::{command, run};

/// Runs the steps that `only` names, from an empty folder.
fn examine(faults: &str, only: &[&str], seconds: u32) -> Ran {
    let folder = TempDir::new().unwrap();
    let mut program = command(&["doctor", "--full", "--json", "--seconds", &seconds.to_string()]);
    program.args(only.iter().flat_map(|name| ["--only", name])).current_dir(folder.path());
    // A verdict on a sabotaged kernel must not reach the other tests.
    let shim = if faults.is_empty() { Shim::new("") } else { Shim::new(faults).with_cache(&folder) };
    finish(shim.around(program), "")
}

/// The lines after those of the system, the adapter and its opening.
fn steps(ran: &Ran) -> Vec<Value> {
    ran.out.lines().skip(3).map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each step's name and how it ended.
fn summary(ran: &Ran) -> Vec<String> {
    let summarise = |line: &Value| {
        let name = line["check"].as_str().or(line["measure"].as_str()).unwrap();
        match line["ok"].as_bool() {
            Some(true) => format!("{name} ok"),
            Some(false) => format!("{name} failed"),
            None => format!("{name} skipped={}", line["skipped"]),
        }
    };
    steps(ran).iter().map(summarise).collect()
}

#[test]
fn the_help_asks_for_the_report_and_wrong_options_are_refused() {
    assert!(run("doctor --help", &[], "").ok().contains("attach"));
    run("doctor --seconds 5", &[], "").refused(2, "--full");
    run("doctor --full --seconds 0", &[], "").refused(2, "--seconds");
}

#[test(Shim, Long)]
fn every_kind_of_measurement_agrees_with_the_cpu() {
    let boards = ["conway-", "hensel", "table-uniform", "brians-brain", "wireworld", "range-"];
    let others = ["search", "frame", "submission (64)", "in-flight (256)", "shape (96 lanes"];
    let ran = examine("", &[&boards[..], &others].concat(), 300);
    assert_eq!(ran.status, Some(0), "{ran:?}");
    let lines = steps(&ran);
    assert_eq!(lines.len(), 17, "{ran:?}");
    for line in lines.iter().filter(|line| line["check"].is_null()) {
        let is_search = line["measure"] == "search" || line["measure"] == "soups-in-flight";
        let unit = if is_search { "soups_per_second" } else { "cells_per_second" };
        let speeds = [&line[unit], &line[format!("cpu_{unit}")]];
        assert!(line["ok"] == true && line["software"] == true && line["adapter"].is_string(), "{line}");
        assert!(speeds.iter().all(|speed| speed.as_f64().is_some_and(|speed| speed > 0.0)), "{line}");
    }
    let unknown = examine("", &["rnage"], 60);
    assert!(unknown.status == Some(1) && unknown.out.contains("no step has"), "{unknown:?}");
}

#[test(Shim)]
fn a_wrong_kernel_fails_its_own_lines() {
    let ran = examine("sabotage=slide", &["range rules", "range-5", "frame"], 300);
    assert_eq!(summary(&ran), ["the kernel for range rules failed", "range-5 failed", "frame ok"], "{ran:?}");
    assert_eq!(ran.status, Some(1));
    let ran = examine("sabotage=pass_over", &["soup search"], 300);
    assert_eq!(summary(&ran), ["the kernels for a soup search failed"], "{ran:?}");
    // No kernel's own test draws a picture, so only the comparison with the CPU can see this.
    let ran = examine("sabotage=shade", &["frame"], 300);
    assert!(summary(&ran) == ["frame failed"] && ran.out.contains("differs from the CPU's"), "{ran:?}");
}

#[test(Shim)]
fn a_crash_costs_one_line() {
    let ran = examine("crash=seed", &["soup search", "frame"], 300);
    assert_eq!(summary(&ran), ["the kernels for a soup search failed", "frame ok"], "{ran:?}");
    assert!(ran.status == Some(1) && ran.out.contains("crashed"), "{ran:?}");
}

#[test(Shim, Long)]
fn a_hang_costs_one_line() {
    let ran = examine("hang=seed", &["soup search", "frame"], 70);
    assert_eq!(summary(&ran), ["the kernels for a soup search failed", "frame ok"], "{ran:?}");
    assert!(ran.status == Some(1) && ran.out.contains("hung"), "{ran:?}");
}

#[test(Shim)]
fn what_time_does_not_allow_is_listed_as_skipped() {
    let ran = examine("hang=main", &[], 8);
    let lines = steps(&ran);
    assert!(lines.len() > 40 && lines.iter().all(|line| line["skipped"] == true && line["ok"].is_null()), "{ran:?}");
    assert!(lines[0]["stopped_after"].is_u64() && lines[1]["stopped_after"].is_null(), "{ran:?}");
    assert!(ran.status == Some(0) && ran.err.contains("--seconds gives more"), "{ran:?}");
}
