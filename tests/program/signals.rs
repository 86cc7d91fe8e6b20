//! Ctrl-C, and the signals of schedulers and terminals: the first keeps the work, and a second abandons it.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use glidefield_testing::process::eventually;

use crate::program::{command, run};

const SIGNALS: [&str; 5] = ["-INT", "-TERM", "-HUP", "-XCPU", "-USR1"];

const ENDLESS: [&str; 10] = ["run", "--random", "99x99", "--rule", "W30", "--engine", "simd", "-g", "1,1e30", "-o"];

fn send(signal: &str, child: &Child) {
    assert!(Command::new("kill").args([signal, &child.id().to_string()]).status().unwrap().success());
}

fn names(folder: &Path) -> Vec<String> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Waits until `child` has written some of a file in `folder` that is not finished.
fn await_saving(child: &mut Child, folder: &Path) {
    let is_begun =
        |name: &String| name.starts_with('.') && fs::metadata(folder.join(name)).is_ok_and(|it| it.len() > 0);
    eventually("the save to begin", || {
        assert!(child.try_wait().unwrap().is_none());
        names(folder).iter().any(is_begun)
    });
}

#[test(Program("kill"))]
fn an_interrupted_run_saves_its_last_generation() {
    for signal in SIGNALS {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("last.rle");
        let mut child = command(&ENDLESS).arg(&file).spawn().unwrap();
        let mut out = BufReader::new(child.stdout.take().unwrap());
        out.read_line(&mut String::new()).unwrap();
        send(signal, &child);
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), names(folder.path())), (Some(130), vec!["last.rle".into()]), "{signal}");
        let generation = run("info --json", &[&file], "").field("generation");
        assert!(String::from_utf8_lossy(&ended.stderr).contains(&format!("whole generation, {generation},")));
    }
}

/// The save goes to a pipe, so it lasts until the test has read it.
#[test(Program("kill"))]
fn a_save_outlasts_one_signal() {
    for (signal, line) in SIGNALS.into_iter().flat_map(|signal| [(signal, "convert -"), (signal, "run -g 1 -o -")]) {
        let line = format!("{line} --random 1500x1500");
        let mut child = command(&line.split(' ').collect::<Vec<_>>()).spawn().unwrap();
        let (mut out, mut saved) = (child.stdout.take().unwrap(), vec![0]);
        out.read_exact(&mut saved).unwrap();
        send(signal, &child);
        let mut notices = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(notices.any(|notice| notice.unwrap().contains("finishing the save")));
        out.read_to_end(&mut saved).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(saved == run(&line, &[], "").ok().as_bytes(), "{signal} {line}");
    }
}

#[test(Program("kill"))]
fn a_second_signal_abandons_the_save() {
    let folder = tempfile::tempdir().unwrap();
    let (input, file) = (folder.path().join("far.rle"), folder.path().join("old.cells.gz"));
    // Four thousand million dots, which take far longer to write than the test waits.
    fs::write(&input, format!("x = 1, y = 1\n{}!", "o999998bo$".repeat(4000))).unwrap();
    fs::write(&file, "old").unwrap();
    let mut child = command(&["convert"]).args([&input, &file]).spawn().unwrap();
    await_saving(&mut child, folder.path());
    eventually("the end", || {
        send("-INT", &child);
        std::thread::sleep(Duration::from_millis(50));
        child.try_wait().unwrap().is_some()
    });
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.code() == Some(130) && String::from_utf8_lossy(&ended.stderr).contains("abandoned"));
    assert_eq!((fs::read_to_string(&file).unwrap().as_str(), names(folder.path()).len()), ("old", 2));
}

#[test(Program("kill"), Program("nohup"))]
fn a_run_under_nohup_outlives_its_terminal() {
    let mut nohup = Command::new("nohup");
    nohup.arg(env!("CARGO_BIN_EXE_glidefield")).args(["convert", "--random", "1500x1500", "-"]);
    let mut child = nohup.stdin(std::process::Stdio::null()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    send("-HUP", &child);
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(0));
}

#[test(Program("kill"), Gpu)]
fn an_interrupted_animation_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["render", "--random", "512x512", "--board", "torus:512x512", "-g", "19000", "-o"];
    let mut child = command(&arguments).arg(folder.path().join("film.gif")).spawn().unwrap();
    await_saving(&mut child, folder.path());
    send("-TERM", &child);
    assert_eq!((child.wait().unwrap().code(), names(folder.path())), (Some(130), vec![]));
}

#[test(Program("kill"))]
fn an_interrupted_search_prints_what_no_folder_keeps() {
    // A signal may come before the first soups have been counted, so each try waits longer.
    let census = (0..8).find_map(|attempt| {
        let child = command(&["search", "--json", "--soups", "1e9", "--threads", "1"]).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(500 << attempt));
        send("-INT", &child);
        let ended = child.wait_with_output().unwrap();
        serde_json::from_slice::<serde_json::Value>(&ended.stdout).ok().map(|census| (ended.status.code(), census))
    });
    let (status, census) = census.unwrap();
    let again = run(&format!("search --json --soups {}", census["soups"]), &[], "").json().remove(0);
    assert_eq!(
        (status, &census["objects"], census["unfinished"][0].as_str()),
        (Some(130), &again["objects"], Some("1/1"))
    );
}
