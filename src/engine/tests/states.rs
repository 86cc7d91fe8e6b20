//! Rules of many states: every engine against the reference, and against Golly.

use std::path::Path;

use fastrand::Rng;
use glidefield_format::{Rules, read_path, save};
use glidefield_model::*;
use glidefield_testing::boards::{mixed, soup};
use glidefield_testing::files::{data, read_pasted};
use glidefield_testing::golly::{bgolly, installed};
use glidefield_testing::rules::{GRIDS, named, random_grid, random_rule};
use rayon::prelude::*;

use super::conformance::{SIDES, Twins, grid, simd_paths, threaded};
use super::golly::stepped;
use crate as engine;
use crate::{Edit, EngineKind, Options, advance_by};

/// Each neighbourhood, with its number of neighbours and its symmetries.
const NEIGHBOURHOODS: [(&str, usize, &str); 4] = [
    ("vonNeumann", 4, "none rotate4 rotate4reflect reflect_horizontal permute"),
    ("Moore", 8, "none rotate4 rotate8 rotate4reflect rotate8reflect reflect_horizontal permute"),
    ("hexagonal", 6, "none rotate2 rotate3 rotate6 rotate6reflect permute"),
    ("oneDimensional", 2, "none reflect permute"),
];

const SYMMETRIES: usize = 21;

/// A table under symmetry number `case`, with variables that are free and bound, in which most cells match a line.
fn random_table(case: usize, rng: &mut Rng) -> String {
    let all = NEIGHBOURHOODS
        .iter()
        .flat_map(|&(name, ring, symmetries)| symmetries.split(' ').map(move |symmetry| (name, ring, symmetry)));
    let (name, ring, symmetry) = all.cycle().nth(case).unwrap();
    let states = rng.usize(3..7);
    let mut text =
        format!("@RULE Random{case}\n@TABLE\nn_states:{states}\nneighborhood:{name}\nsymmetries:{symmetry}\n");
    // Golly lists every permutation, so few sets may differ.
    let names = if symmetry == "permute" && ring == 8 { &["b", "a"][..] } else { &["b", "Z", "a2", "a10"] };
    for name in names {
        let mut values: Vec<String> = (0..states).map(|state| state.to_string()).collect();
        rng.shuffle(&mut values);
        text += &format!("var {name}={{{}}}\n", values[..rng.usize(2..=states)].join(","));
    }
    (0..=ring).for_each(|at| {
        text +=
            &format!("var any{at}={{{}}}\n", (0..states).map(|state| state.to_string()).collect::<Vec<_>>().join(","))
    });
    text += &format!("0{}\n", ",0".repeat(ring + 1));
    for _ in 0..if symmetry == "permute" && ring == 8 { 2 } else { 8 } {
        let mut word = |at: usize| match rng.usize(..2 * ring + 1) {
            0 | 1 => rng.usize(..states).to_string(),
            2..=4 => names[rng.usize(..names.len())].into(),
            _ => format!("any{at}"),
        };
        let mut words: Vec<String> = (0..=ring).map(&mut word).collect();
        words.push(if rng.bool() { rng.usize(..states).to_string() } else { words[rng.usize(..=ring)].clone() });
        text += &(words.join(",") + "\n");
    }
    text
}

/// A tree of four neighbours, with `width` random nodes a level.
fn random_tree(states: usize, width: usize, rng: &mut Rng) -> String {
    let mut text =
        format!("@RULE Tree{states}\n@TREE\nnum_states={states}\nnum_neighbors=4\nnum_nodes={}\n", 4 * width + 1);
    for node in 0..=4 * width {
        let level = node / width;
        let mut entry = |state: usize| {
            let choice =
                if state == 0 && node % width == 0 { 0 } else { rng.usize(..if level == 0 { states } else { width }) };
            level.saturating_sub(1) * width + choice
        };
        text += &format!(
            "{} {}\n",
            level + 1,
            (0..states).map(|state| entry(state).to_string()).collect::<Vec<_>>().join(" ")
        );
    }
    text
}

/// A rule that is too large for gates.
pub(crate) fn dense_table(states: usize, seed: u64) -> Rule {
    read_pasted(&random_tree(states, 40, &mut Rng::with_seed(seed))).unwrap().pattern.setting.rule
}

/// A table whose decision tree would be far too large, so that it is kept as its transitions. It may fill empty space.
fn long_table(symmetry: &str, fills_space: bool) -> Rule {
    const STATES: usize = 24;
    let mut rng = Rng::with_seed(1);
    let mut text = format!("@RULE Long\n@TABLE\nn_states:{STATES}\nneighborhood:Moore\nsymmetries:{symmetry}\n");
    let list = |states: &[usize]| states.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
    let mut states: Vec<usize> = (0..STATES).collect();
    for number in 0..9 {
        rng.shuffle(&mut states);
        text += &format!("var any{number}={{{}}}\nvar some{number}={{{}}}\n", list(&states), list(&states[..6]));
    }
    text += &format!("0,0,0,0,0,0,0,0,0,{}\n", u8::from(fills_space));
    for _ in 0..30 {
        let mut words: Vec<String> = (0..9).map(|at| format!("any{at}")).collect();
        for at in [rng.usize(..9), rng.usize(..9)] {
            words[at] = format!("some{at}");
        }
        words[rng.usize(1..9)] = rng.usize(1..STATES).to_string();
        text += &format!("{},{}\n", words.join(","), rng.usize(..STATES));
    }
    let rule = read_pasted(&text).unwrap().pattern.setting.rule;
    assert!(matches!(rule.family(), Family::Transitions(_)), "{:?}", rule.family());
    rule
}

/// One of each kind: gates on two to eight planes, and tables that are looked up flat and as a tree.
fn rules() -> Vec<Rule> {
    let small = read_pasted(&random_table(14, &mut Rng::with_seed(1))).unwrap().pattern.setting.rule;
    let named = ["345/2/4", "LifeHistory", "WireWorld", "B2/S34HSuper", "12-a/2ei3/256", "Turning-Ant"].map(named);
    named.into_iter().chain([small, dense_table(9, 1), dense_table(70, 2), function()]).collect()
}

/// Rules whose kernels take a software adapter long to compile.
fn heavy_rules() -> Vec<Rule> {
    vec![named("LifeInvestigator"), long_table("rotate4reflect", false), long_table("permute", false)]
}

/// A rule that is given as a plain function. It is lopsided, so that cells in a wrong order would show.
fn function() -> Rule {
    let signature = rule::Signature {
        name: "Function".into(),
        states: 5,
        neighbours: rule::HEXAGONAL,
        seen_as: |_, _, state| state.min(2),
    };
    let next = |&[nw, n, _, w, own, e, _, s, se]: &[u8; 9]| {
        let ones = [nw, n, w, e, s].iter().filter(|&&state| state == 1).count() as u8;
        if ones == 0 { own / 2 } else { (own + ones + u8::from(se >= 2)) % 5 }
    };
    Rule::new(Family::Function(rule::FunctionRule::new(signature, next).unwrap().into())).unwrap()
}

#[test]
fn a_pattern_evolves_the_same_under_just_those_symmetries_that_its_rule_claims() {
    let texts = [
        "B3/S23",
        "B2/S34H",
        "W30",
        "345/2/4",
        "B2/S34HSuper",
        "R2,C3,S2-4,B3,NN",
        "R2,C0,S3-6,B4-5,NH",
        "R1,C0,S2-4,B3,NL",
    ];
    for (rule, count) in texts.map(named).into_iter().zip([8, 12, 1, 8, 12, 8, 12, 2]) {
        let image = |cells: &Cells, isometry: Isometry| {
            let mut image = Cells::new();
            cells.iter().for_each(|cell| image.set_states(isometry.apply(cell), 1, cells.state(cell)));
            image
        };
        let next = |cells: &Cells| {
            let pattern = Pattern::new(Setting { rule: rule.clone(), ..Setting::default() }, cells.clone());
            let mut engine = engine::open(&pattern, &Options::on(EngineKind::Reference)).unwrap();
            advance_by(&mut *engine, 1u8).unwrap();
            engine.snapshot().unwrap().into_cells().unwrap()
        };
        let cells = mixed(soup(-9, -9, 20, 20, 1), &rule);
        let mut kept = rule.lattice().isometries();
        kept.retain(|&isometry| next(&image(&cells, isometry)) == image(&next(&cells), isometry));
        assert_eq!((kept.len(), kept), (count, rule.symmetries()), "{rule}");
    }
}

pub(crate) fn unbounded(paths: &[Options], rule: &Rule, rng: &mut Rng) {
    let mut twins =
        Twins::new(paths, rule.clone(), Topology::Plane, mixed(soup(-21, -13, 37, 29, rng.u64(..99)), rule));
    twins.run(&[1, 2, 19]);
    for paint in [Paint::Set, Paint::Unset, Paint::Flip] {
        twins.edit(Edit::Paint {
            origin: Point::new(-7, 11).into(),
            cells: mixed(soup(-30, -30, 40, 25, rng.u64(..99)), rule),
            paint,
        });
    }
    twins.edit(Edit::Soup(soup(5, -20, 20, 20, 1)));
    twins.edit(Edit::Clear(soup(-9, -9, 12, 70, 0).area.into()));
    let area = soup(-13, -17, 50, 30, 0).area.into();
    let wanted = twins.reference.read(&area).unwrap();
    twins.each(|engine| assert_eq!(engine.read(&area).unwrap(), wanted));
    twins.each(|engine| engine.track(Some(Point::new(6, -2))).unwrap());
    twins.run(&[9]);
    let cells = mixed(soup(0, 0, 14, 14, 5), rule).translated(i64::MAX - 6, i64::MAX - 9);
    Twins::new(paths, rule.clone(), Topology::Wrap64, cells).run(&[1, 9]);
}

fn finite(paths: &[Options], rule: &Rule, rng: &mut Rng) {
    for case in 0..7 {
        let (long, short) = (SIDES[rng.usize(..SIDES.len())], SIDES[rng.usize(..5)]);
        let (width, height) = if rng.bool() { (long, short) } else { (short, long) };
        let topology = match case {
            0 => Topology::Bounded { width, height, border: Border::Dead },
            1 => Topology::Bounded { width, height, border: Border::Live },
            2 => Topology::Torus { width, height },
            _ => grid(rng, width.min(65), height.min(65)),
        };
        let area = topology.extent().intersection(&soup(-60, -60, 330, 330, 0).area).unwrap();
        Twins::new(paths, rule.clone(), topology, mixed(Soup { area, density: 0.4, seed: case }, rule)).run(&[1, 18]);
    }
}

/// An electron reaches wire that has long been asleep, and a wave of decay outlasts all that is live.
fn sleepers_wake(paths: &[Options]) {
    for (text, legs) in [
        ("x=0,y=0,rule=WireWorld\nBA400C$399.C$399.C!", [200, 190, 30]),
        ("x=0,y=0,rule=//200\nA$62.2A!", [64, 130, 9]),
    ] {
        let Pattern { setting, body, .. } = read_pasted(text).unwrap().pattern;
        Twins::new(paths, setting.rule, Topology::Plane, body.cells().unwrap().translated(-70, 63)).run(&legs);
    }
}

fn conform(paths: &[Options], rules: &[Rule], has_edges: bool) {
    sleepers_wake(paths);
    rules.par_iter().enumerate().for_each(|(seed, rule)| {
        let rng = &mut Rng::with_seed(seed as u64);
        unbounded(paths, rule, rng);
        if has_edges {
            finite(paths, rule, rng);
        }
    });
}

/// Under each of these rules, cells are born far from any other.
fn space_fills(paths: &[Options]) {
    let named = ["23/03/3", "R2,C3,S3-9,B0,7-8", "M1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,0"].map(named);
    named.into_par_iter().chain([long_table("rotate4", true)]).for_each(|rule| {
        for board in ["torus:140x10", ":P10,270"] {
            let mut twins = Twins::new(paths, rule.clone(), board.parse().unwrap(), mixed(soup(0, 0, 5, 5, 1), &rule));
            twins.run(&[1, 10]);
            twins.edit(Edit::Clear(soup(-200, -200, 400, 400, 0).area.into()));
            twins.run(&[1]);
            assert_ne!(twins.reference.differing().unwrap(), 0u8.into(), "{rule}");
        }
    });
}

#[test]
fn simd_matches() {
    conform(&simd_paths(), &[rules(), heavy_rules()].concat(), true);
    space_fills(&simd_paths());
}

#[test(Gpu, Long)]
fn gpu_matches_under_heavy_rules_and_fills_space() {
    conform(&[Options::on(EngineKind::Gpu)], &heavy_rules(), true);
    space_fills(&[Options::on(EngineKind::Gpu)]);
}

#[test]
fn hashlife_matches() {
    let mut paths: Vec<Options> =
        simd_paths().into_iter().map(|options| Options { kind: EngineKind::HashLife, ..options }).collect();
    paths.push(Options { memory: Some(256 << 10), ..Options::on(EngineKind::HashLife) });
    conform(&paths, &[rules(), heavy_rules()].concat(), false);
}

#[test]
fn hashlife_looks_cells_up_on_any_number_of_threads() {
    let rule = dense_table(9, 1);
    assert!(glidefield_circuit::Method::is_lookup(&rule));
    unbounded(&threaded(EngineKind::HashLife), &rule, &mut Rng::with_seed(1));
}

#[test]
fn auto_matches() {
    sleepers_wake(&[Options::default()]);
    unbounded(&[Options::default()], &named("345/2/4"), &mut Rng::with_seed(1));
}

#[test(Gpu)]
fn gpu_matches() {
    conform(&[Options::on(EngineKind::Gpu)], &rules(), true);
}

/// Golly 3 has no Super.
#[test]
fn super_labels_are_inherited_as_stated() {
    let cases = [
        ([9, 9, 9], 9),
        ([3, 15, 15], 15),
        ([7, 11, 7], 11),
        ([7, 13, 25], 13),
        ([7, 7, 7], 13),
        ([3, 9, 9], 1),
        ([1, 13, 13], 1),
        ([9, 11, 9], 1),
    ];
    for (parents, child) in cases {
        let mut cells = Cells::new();
        (0..).zip(parents).for_each(|(x, state)| cells.set_states(Point::new(x, 0), 1, state));
        let pattern = Pattern::new(Setting { rule: named("LifeSuper"), ..Setting::default() }, cells);
        for kind in [EngineKind::Reference, EngineKind::Simd] {
            assert_eq!(stepped(&pattern, kind, 1).state(Point::new(1, 1)), child, "{parents:?}");
        }
    }
}

#[test]
fn a_state_that_the_rule_lacks_is_refused() {
    for kind in [EngineKind::Reference, EngineKind::Simd, EngineKind::HashLife, EngineKind::Auto] {
        let mut board =
            crate::Board::new(&Pattern::new(glidefield_format::read_rule("/2/3", &[]).unwrap(), Cells::new()), kind)
                .unwrap();
        assert!(board.set_state(Point::default(), 3).unwrap_err().to_string().contains("0 to 2"));
        assert_eq!(board.bounds().unwrap(), None);
    }
}

/// Saves a soup under `rule` in both formats, and steps it with Golly's `algorithm` and with each of `engines`.
pub(crate) fn match_golly(
    rule: &Rule,
    suffix: &str,
    algorithm: &str,
    folder: &Path,
    engines: &[EngineKind],
    rng: &mut Rng,
) {
    let topology: Topology = suffix.parse().unwrap();
    let cells = mixed(soup(-9, -7, 19, 15, rng.u64(..99)), rule).cropped(&topology.extent());
    let pattern = Pattern::new(Setting { rule: rule.clone(), topology, ..Setting::default() }, cells);
    // Golly has no macrocell under a range rule.
    let formats = if rule.range().is_some() { 1 } else { 2 };
    let (file, steps) = (folder.join(["soup.rle", "soup.mc"][rng.usize(..formats)]), rng.u64(1..12));
    save(&pattern, &file).unwrap();
    let search = if rule.has_marks() { installed("Rules").join("") } else { folder.join("") };
    let expected = bgolly(&file, steps, &["-a", algorithm, "-s", search.to_str().unwrap()]).2;
    let pattern = read_path(&file).unwrap().pattern;
    for &kind in engines.iter().filter(|&&kind| kind != EngineKind::HashLife || topology == Topology::Plane) {
        assert_eq!(
            stepped(&pattern, kind, steps),
            expected,
            "{kind} after {steps} under {rule}{suffix}\n{:?}",
            rule.file().map(|file| &file.text)
        );
    }
}

/// The cases count through the tables, a tree, History, and Generations on each kind of base.
fn match_golly_in(cases: Vec<usize>, engines: &[EngineKind]) {
    cases.into_par_iter().for_each(|case| {
        let (folder, rng) = (tempfile::tempdir().unwrap(), &mut Rng::with_seed(case as u64));
        let kind = if case / 30 % 2 == 0 { 0 } else { case % GRIDS };
        let suffix = random_grid(kind, rng.u32(8..24), rng.u32(8..24), rng);
        let (rule, algorithm) = match case % 30 {
            22 => (named("LifeHistory"), "RuleLoader"),
            family @ 23.. => {
                let mut bases = std::iter::repeat_with(|| {
                    random_rule([0, 1, 2, 3, 5, 6, 7][family - 23], rng).parse::<TwoStateRule>().unwrap()
                });
                let base = bases.find(|base| !base.next(0)).unwrap();
                (Rule::new(Family::Generations(base, [3, 4, 7, 30, 256][rng.usize(..5)])).unwrap(), "Generations")
            }
            table => {
                let text =
                    if table < SYMMETRIES { random_table(table, rng) } else { random_tree(rng.usize(3..40), 9, rng) };
                let rule = read_pasted(&text).unwrap().pattern.setting.rule;
                std::fs::write(folder.path().join(format!("{rule}.rule")), text).unwrap();
                (rule, "RuleLoader")
            }
        };
        match_golly(&rule, &suffix, algorithm, folder.path(), engines, rng);
    });
}

#[test(Program("bgolly"))]
fn cpu_engines_match_golly() {
    match_golly_in((0..120).collect(), &[EngineKind::Reference, EngineKind::Simd, EngineKind::HashLife]);
}

/// Each rule takes a software adapter seconds to compile.
#[test(Program("bgolly"), Gpu, Long)]
fn gpu_matches_golly() {
    match_golly_in(vec![1, 8, 17, 19, 22, 24, 29, 34], &[EngineKind::Gpu]);
}

/// Checks the rows of Golly's counts for some `algorithms`, as far as each goes and for at most so many `legs`.
pub(crate) fn match_gollys_counts(algorithms: &[&str], least_rows: usize, kind: EngineKind, legs: usize) {
    let table = std::fs::read_to_string(data().join("golly-states.tsv")).unwrap();
    let rows = table.lines().map(|row| row.trim_end().split('\t').collect::<Vec<_>>());
    let rows: Vec<_> = rows.filter(|row| algorithms.contains(&row[1])).collect();
    assert!(rows.len() >= least_rows, "{}", rows.len());
    rows.par_iter().for_each(|row| {
        let file = installed("Patterns").join(row[0]);
        let pattern =
            Rules::default().beside(&installed("Rules").join("pattern.rle")).read_path(&file, None).unwrap().pattern;
        let mut engine = engine::open(&pattern, &Options::on(kind)).unwrap();
        for (generations, count) in [0u32, 100, 900].into_iter().zip(&row[2..]).take(legs) {
            advance_by(&mut *engine, generations).unwrap();
            assert_eq!(engine.differing().unwrap().to_string(), *count, "{} on {kind}", row[0]);
        }
    });
}

#[test(Program("bgolly"), Data, Long)]
fn collection_gives_gollys_counts() {
    match_gollys_counts(&["Generations", "RuleLoader"], 101, EngineKind::Auto, 3);
}

/// A software adapter takes minutes to compile the kernels of all the `.rule` tables.
#[test(Program("bgolly"), Data, Gpu, Long)]
fn collection_gives_gollys_counts_on_the_gpu() {
    match_gollys_counts(&["Generations"], 17, EngineKind::Gpu, 2);
    if !glidefield_device::Gpu::shared().unwrap().is_software() {
        match_gollys_counts(&["RuleLoader"], 84, EngineKind::Gpu, 3);
    }
}
