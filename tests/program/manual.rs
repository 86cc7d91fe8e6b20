//! The manual's commands work. Each block is run by a shell, and a `console` block must print what it shows.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use glidefield_testing::files::copy;
use glidefield_testing::process::finish;

/// What takes minutes, and the smaller job of the same form that is run in its place.
const SHORTER: [(&str, &str); 12] = [
    ("32768x32768", "512x512"),
    ("16384x16384", "512x512"),
    ("--soups 20000", "--soups 200"),
    ("--soups 100000", "--soups 200"),
    ("--soups 400000", "--soups 200"),
    ("--soups 1e10", "--soups 200"),
    ("--generations 200 --output", "--generations 2 --output"),
    ("bench conway acorn", "bench acorn"),
    ("bench --file", "bench --only simd --file"),
    ("glidefield bench  ", "glidefield bench acorn --only simd "),
    ("doctor --full >", "doctor --full --only frame >"),
    ("bench --tune", "bench --tune --limit 1"),
];

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

#[test(Gpu, Program("bash"), Program("parallel"), Program("bgolly"), Program("ffmpeg"), Python)]
fn the_commands_of_the_manual_work() {
    let (root, home) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let program = Path::new(env!("CARGO_BIN_EXE_glidefield")).parent().unwrap();
    let pages = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut ran = 0;
    for page in pages.filter(|page| page.is_file()).chain([root.join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        // A block that builds or tests the project is what this test runs under.
        for (language, block) in blocks(&text).filter(|(language, block)| {
            matches!(*language, "sh" | "console") && !block.lines().any(|line| line.starts_with("cargo "))
        }) {
            let (script, shown) = match language {
                "console" => {
                    block.strip_prefix("$ ").unwrap().split_once('\n').map(|(a, b)| (a.into(), Some(b))).unwrap()
                }
                _ => (SHORTER.iter().fold(block.to_owned(), |script, (long, short)| script.replace(long, short)), None),
            };
            let folder = home.path().join(ran.to_string());
            fs::create_dir(&folder).unwrap();
            copy(&root.join("assets"), &folder.join("assets"));
            fs::create_dir(folder.join("python")).unwrap();
            copy(&root.join("python/examples"), &folder.join("python/examples"));
            let mut shell = Command::new("bash");
            shell.args(["-e", "-o", "pipefail", "-c", &script]).current_dir(&folder).env("HOME", &folder);
            shell.env("PATH", format!("{}:{}", program.display(), std::env::var("PATH").unwrap()));
            shell.envs([("SLURM_CPUS_PER_TASK", "1"), ("SLURM_ARRAY_TASK_ID", "7")]);
            for variable in ["DISPLAY", "WAYLAND_DISPLAY", "XDG_DATA_HOME", "XDG_CONFIG_HOME"] {
                shell.env_remove(variable);
            }
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let ended = finish(shell, "");
            assert_eq!(ended.status, Some(0), "{}: {script}\n{}", page.display(), ended.err);
            let lines = |text: &str| text.lines().map(|line| line.trim_end().to_owned()).collect::<Vec<_>>();
            shown.iter().for_each(|shown| assert_eq!(lines(&ended.out), lines(shown), "{script}"));
            ran += 1;
        }
    }
    assert!(ran >= 15, "only {ran} blocks were found");
}
