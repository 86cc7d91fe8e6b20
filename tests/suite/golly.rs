//! Agreement with Golly: its own collection, random boards stepped by both, and our files read by it.

use std::path::{Path, PathBuf};
use std::process::Command;

use glidefield::engine::{self, EngineKind, Options, advance_by};
use glidefield::format::{read_bytes, read_path, save};
use glidefield::model::rule::RuleSpec;
use glidefield::model::{Cells, Pattern, Point, Rect, Setting, Topology};
use rayon::prelude::*;

use crate::harness::{Need, data};
use crate::rules::{FAMILIES, random_rule};

tests!([Need::Program("bgolly")]:
    cpu_engines_match_golly_on_every_family_and_grid,
    golly_reads_what_we_save,
    golly_reads_the_rules_that_we_print,
    named_two_state_tables_match_gollys,
);
tests!([Need::Program("bgolly"), Need::Gpu]: gpu_matches_golly_on_every_family_and_grid);
tests!([Need::Program("bgolly"), Need::Data]: collection_gives_gollys_counts);
tests!([Need::Program("bgolly"), Need::Data, Need::Gpu]: collection_gives_gollys_counts_on_the_gpu);

/// Where Golly's package keeps its patterns and rules.
pub fn installed(folder: &str) -> PathBuf {
    std::env::var_os("GOLLY_HOME").map_or("/usr/share/golly".into(), PathBuf::from).join(folder)
}

pub const GRIDS: usize = 14;

/// The suffix of a grid of kind number `kind`, of which there are [`GRIDS`].
pub fn random_grid(kind: usize, w: u32, h: u32, rng: &mut fastrand::Rng) -> String {
    let shift = rng.i32(-40..40);
    let suffixes: [String; GRIDS] = [
        ":".into(),
        format!(":P{w},{h}"),
        format!(":P{w},0"),
        format!(":T{w},{h}"),
        format!(":T0,{h}"),
        format!(":T{w},0"),
        format!(":T{w}{shift:+},{h}"),
        format!(":T{w},{h}{shift:+}"),
        format!(":K{w}*,{h}"),
        format!(":K{w},{h}*"),
        format!(":K{w}*{shift:+},{h}"),
        format!(":K{w},{h}*{shift:+}"),
        format!(":C{w},{h}"),
        format!(":S{w}"),
    ];
    suffixes[kind].clone()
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

pub fn stepped(pattern: &Pattern, kind: EngineKind, generations: u64) -> Cells {
    let mut engine = engine::open(pattern, &Options::on(kind)).unwrap();
    advance_by(&mut *engine, generations).unwrap();
    engine.snapshot().unwrap().cells().unwrap().into_owned()
}

/// Steps `rounds` random soups for each family of rules and each kind of grid, by bgolly and by each of `engines`.
fn match_golly(engines: &[EngineKind], rounds: usize) {
    let folder = tempfile::tempdir().unwrap();
    (0..rounds * FAMILIES * GRIDS).into_par_iter().for_each(|case| {
        let rng = &mut fastrand::Rng::with_seed((case + 10_000 * rounds) as u64);
        let mut side = || [rng.u32(1..5), rng.u32(5..24), rng.u32(60..72)][rng.usize(..5) / 2];
        let (width, height) = (side(), side());
        let grid = random_grid(case / FAMILIES % GRIDS, width, height, rng);
        let height = if grid.contains('S') { width } else { height };
        let row = |_| (0..width).map(|_| if rng.bool() { 'o' } else { 'b' }).collect::<String>();
        let rows = (0..height).map(row).collect::<Vec<_>>().join("$\n");
        let rule = random_rule(case % FAMILIES, rng);
        let (start, steps) = (rng.u64(..2), rng.u64(1..20));
        let text = format!("#CXRLE Gen={start}\nx = {width}, y = {height}, rule = {rule}{grid}\n{rows}!\n");
        let file = folder.path().join(format!("{case}.rle"));
        std::fs::write(&file, &text).unwrap();

        let (_, _, expected) = bgolly(&file, start + steps, &[]);
        let pattern = read_path(&file).unwrap().pattern;
        for &kind in engines {
            assert_eq!(stepped(&pattern, kind, steps), expected, "{steps} generations on {kind} of\n{text}");
        }
    });
}

fn cpu_engines_match_golly_on_every_family_and_grid() {
    match_golly(&[EngineKind::Reference, EngineKind::Simd], 4);
}

fn gpu_matches_golly_on_every_family_and_grid() {
    match_golly(&[EngineKind::Gpu], 1);
}

fn golly_reads_what_we_save() {
    let folder = tempfile::tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(2);
    for (board, left, top, seen) in [
        ("plane", -1_000_003, 77, Point::new(0, 0)),
        ("wrap64", 5, -900, Point::new(0, 0)),
        (":K200*+1,90", -100, -45, Point::new(0, 0)),
        ("torus:131x70", 1, 0, Point::new(-65, -35)),
        ("130x71", 0, 1, Point::new(-65, -35)),
    ] {
        let cells: Cells =
            Rect::sized(Point::new(left, top), 130, 70).unwrap().points().filter(|_| rng.bool()).collect();
        let topology: Topology = board.parse().unwrap();
        let setting =
            Setting { rule: "B2-a/S12".parse().unwrap(), topology, generation: 1234u32.into(), background: false };
        let comments = crate::saving::treacherous_comments();
        let pattern = Pattern { comments, name: Some("name".into()), ..Pattern::new(setting, cells) };
        let expected = stepped(&pattern, EngineKind::Reference, 3).translated(seen.x, seen.y);
        for (name, options) in [("a.rle", &[][..]), ("b.rle.gz", &[]), ("c.mc", &["-h"]), ("d.mc.gz", &["-h"])] {
            let file = folder.path().join(name);
            save(&pattern, &file).unwrap();
            let (generation, spec, cells) = bgolly(&file, 1237, options);
            assert_eq!(
                (generation.as_str(), spec.parse::<RuleSpec>().unwrap().rule, &cells),
                ("1237", pattern.setting.rule.clone(), &expected),
                "{board} {name}"
            );
        }
    }
    let dots = Pattern::new(Setting::default(), Cells::from_iter([Point::new(0, 0), Point::new(2, 3)]));
    for name in ["e.lif", "f.cells"] {
        let file = folder.path().join(name);
        save(&Pattern { comments: crate::saving::treacherous_comments(), ..dots.clone() }, &file).unwrap();
        assert_eq!(bgolly(&file, 0, &[]).2, *dots.body.cells().unwrap(), "{name}");
    }
}

fn golly_reads_the_rules_that_we_print() {
    let folder = tempfile::tempdir().unwrap();
    let (file, mut rng) = (folder.path().join("rule.rle"), fastrand::Rng::with_seed(3));
    for case in 0..FAMILIES * GRIDS {
        let grid = random_grid(case / FAMILIES, rng.u32(1..9), rng.u32(1..9), &mut rng);
        let spec: RuleSpec = format!("{}{grid}", random_rule(case % FAMILIES, &mut rng)).parse().unwrap();
        std::fs::write(&file, format!("x = 1, y = 1, rule = {spec}\no!\n")).unwrap();
        bgolly(&file, 0, &[]);
        let written = std::fs::read_to_string(file.with_extension("out.rle")).unwrap();
        assert_eq!(written.lines().next(), Some(format!("x = 1, y = 1, rule = {spec}").as_str()));
    }
}

fn named_two_state_tables_match_gollys() {
    let folder = tempfile::tempdir().unwrap();
    let (file, mut rng) = (folder.path().join("soup.rle"), fastrand::Rng::with_seed(5));
    let search = format!("{}/", installed("Rules").display());
    for name in ["Banks-I", "Banks-III"] {
        let rows: String = (1..=10_000)
            .map(|at| format!("{}{}", ["b", "o"][rng.usize(..2)], if at % 100 == 0 { "$\n" } else { "" }))
            .collect();
        std::fs::write(&file, format!("x = 100, y = 100, rule = {name}\n{rows}!\n")).unwrap();
        let ours = stepped(&read_path(&file).unwrap().pattern, EngineKind::Reference, 1);
        assert_eq!(ours, bgolly(&file, 1, &["-a", "RuleLoader", "-s", &search]).2, "{name}");
    }
}

fn collection_gives_gollys_counts() {
    match_collection(|row| Some(if row[0].contains("metapixel") { EngineKind::HashLife } else { EngineKind::Auto }));
}

/// A software adapter takes minutes over the largest patterns, and over the longest circuits.
fn collection_gives_gollys_counts_on_the_gpu() {
    let real = !glidefield::device::Gpu::shared().unwrap().is_software();
    match_collection(|row| (real || (row[3].len() < 5 && row[0].starts_with("Life/"))).then_some(EngineKind::Gpu));
}

fn match_collection(engine_for: impl Fn(&[&str]) -> Option<EngineKind> + Sync) {
    let table = std::fs::read_to_string(data().join("golly-corpus.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    let chosen: Vec<_> = rows.iter().filter_map(|row| Some((row, engine_for(row)?))).collect();
    assert!(rows.len() > 190 && chosen.len() > 100, "{}", chosen.len());
    chosen.par_iter().for_each(|&(row, kind)| {
        let pattern = read_path(&installed("Patterns").join(row[0])).unwrap().pattern;
        let mut engine = engine::open(&pattern, &Options { threads: Some(1), ..Options::on(kind) }).unwrap();
        let counts = [0u32, 100, 900].map(|generations| {
            advance_by(&mut *engine, generations).unwrap();
            engine.differing().unwrap().to_string()
        });
        assert_eq!(counts, row[3..], "{}", row[0]);
    });
}
