//! Golly as an oracle.

use std::path::{Path, PathBuf};
use std::process::Command;

use glidefield_format::read_bytes;
use glidefield_model::Cells;

/// Where Golly's package keeps its patterns and rules.
pub fn installed(folder: &str) -> PathBuf {
    std::env::var_os("GOLLY_HOME").map_or("/usr/share/golly".into(), PathBuf::from).join(folder)
}

/// What bgolly holds at `generation` of `file`: the generation, the rule as it prints it, and the cells.
pub fn bgolly(file: &Path, generation: u64, options: &[&str]) -> (String, String, Cells) {
    let run = |more: &[&str]| {
        let output = Command::new("bgolly").args(options).args(more).arg(file).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success() && !text.contains("Warning"), "{text}");
        text
    };
    let [shape, script] = ["out.rle", "script"].map(|extension| file.with_extension(extension));
    let counts = run(&["-m", &generation.to_string(), "-o", shape.to_str().unwrap()]);
    let reached = counts.lines().last().unwrap().split(':').next().unwrap().replace(',', "");
    // Its RLE has no position, so the corner of the cells is asked for apart.
    let start: u64 = counts.lines().nth(2).unwrap().split(':').next().unwrap().replace(',', "").parse().unwrap();
    std::fs::write(&script, format!("{}edges\n", "step 1\n".repeat(generation.saturating_sub(start) as usize)))
        .unwrap();
    let edges = run(&["--exec", script.to_str().unwrap()]).replace(',', "");
    let corner: Vec<i64> =
        edges.split("Bounding box").nth(1).unwrap().split_whitespace().take(2).flat_map(str::parse).collect();
    let text = std::fs::read_to_string(&shape).unwrap();
    let (header, data) = text.split_once('\n').unwrap();
    let cells = read_bytes(format!("x=0,y=0,rule=//256\n{data}").as_bytes(), "bgolly")
        .unwrap()
        .pattern
        .body
        .cells()
        .unwrap()
        .into_owned();
    (reached, header.split("rule = ").nth(1).unwrap().into(), cells.translated(corner[0], corner[1]))
}
