//! Agreement with Golly: its own collection, random boards stepped by both, and our files read by it.

use glidefield_format::{read_path, save};
use glidefield_model::rule::RuleSpec;
use glidefield_model::{Cells, Pattern, Point, Rect, Setting, Topology};
use glidefield_testing::files::{data, treacherous_comments};
use glidefield_testing::golly::{bgolly, installed};
use glidefield_testing::rules::{FAMILIES, GRIDS, random_grid, random_rule};
use rayon::prelude::*;

use crate as engine;
use crate::{EngineKind, Options, advance_by};

pub(crate) fn stepped(pattern: &Pattern, kind: EngineKind, generations: u64) -> Cells {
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

#[test(Program("bgolly"))]
fn cpu_engines_match_golly_on_every_family_and_grid() {
    match_golly(&[EngineKind::Reference, EngineKind::Simd], 4);
}

#[test(Program("bgolly"), Gpu)]
fn gpu_matches_golly_on_every_family_and_grid() {
    match_golly(&[EngineKind::Gpu], 1);
}

#[test(Program("bgolly"))]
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
        let setting = Setting {
            rule: "B2-a/S12".parse().unwrap(),
            topology,
            generation: 1234u32.into(),
            background: false,
            ..Setting::default()
        };
        let comments = treacherous_comments();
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
        save(&Pattern { comments: treacherous_comments(), ..dots.clone() }, &file).unwrap();
        assert_eq!(bgolly(&file, 0, &[]).2, *dots.body.cells().unwrap(), "{name}");
    }
}

#[test(Program("bgolly"))]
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

#[test(Program("bgolly"))]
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

#[test(Program("bgolly"), Data)]
fn collection_gives_gollys_counts() {
    match_collection(|row| Some(if row[0].contains("metapixel") { EngineKind::HashLife } else { EngineKind::Auto }));
}

/// A software adapter takes minutes over the largest patterns, and over the longest circuits.
#[test(Program("bgolly"), Data, Gpu, Long)]
fn collection_gives_gollys_counts_on_the_gpu() {
    let real = !glidefield_device::Gpu::shared().unwrap().is_software();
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

#[test(Program("bgolly"))]
fn mcell_lengthens_a_short_torus_as_golly_does() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("small.mcl");
    let text =
        "#MCell 4.20\n#GAME Larger than Life\n#RULE R5,C0,M1,S3..30,B7..9,NM\n#BOARD 8x8\n#WRAP 1\n#L 3A$A.2A$4A\n";
    std::fs::write(&file, text).unwrap();
    let pattern = read_path(&file).unwrap().pattern;
    for generation in [0, 1] {
        let (_, rule, cells) = bgolly(&file, generation, &["-a", "Larger than Life"]);
        assert_eq!(RuleSpec::of(&pattern.setting).to_string(), rule);
        assert_eq!(stepped(&pattern, EngineKind::Simd, generation), cells);
    }
}
