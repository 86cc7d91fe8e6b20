//! One suite for every engine and every path through it: all cells compared with the reference.

use fastrand::Rng;
use glidefield_device::Gpu;
use glidefield_model::*;
use glidefield_testing::boards::{picture, soup};

use crate as engine;
use crate::gpu::{KernelShape, Variant};
use crate::{Budget, Edit, Engine, EngineKind, GateSet, InstructionSet, Options, RuleKernel, Tuning, advance_by};

/// Widths and heights on each side of a word, a block and a tile.
pub(crate) const SIDES: [u32; 14] = [1, 2, 3, 15, 31, 33, 63, 64, 65, 127, 128, 129, 256, 257];

pub(crate) fn cells_of(engine: &mut dyn Engine) -> Cells {
    engine.snapshot().unwrap().cells().unwrap().into_owned()
}

pub(crate) const GLIDER: &str = ".o./..o/ooo";

/// An asymmetric table, with entries 0 and 511 taken from the two low bits of `ends`.
fn table(rng: &mut Rng, ends: usize) -> TwoStateRule {
    TwoStateRule::from_fn(|index| match index {
        0 => ends & 1 == 1,
        511 => ends & 2 == 2,
        _ => rng.bool(),
    })
}

/// One of few rules, so that an engine which compiles them does so seldom.
fn rule(case: usize) -> TwoStateRule {
    match case % 8 {
        0 | 4 => TwoStateRule::CONWAY,
        2 => TwoStateRule::GREEN_RED,
        6 => TwoStateRule::totalistic(0b0_0110_1011, 0b0_1001_0110),
        odd => table(&mut Rng::with_seed(odd as u64), odd / 2),
    }
}

/// Several engines that are given the same work as the reference.
pub(crate) struct Twins {
    pub(crate) reference: Box<dyn Engine>,
    others: Vec<(Options, Box<dyn Engine>)>,
}

impl Twins {
    pub(crate) fn new(paths: &[Options], rule: impl Into<Rule>, topology: Topology, cells: Cells) -> Self {
        let pattern = Pattern::new(
            Setting { rule: rule.into(), topology, ..Setting::default() },
            cells.cropped(&topology.extent()),
        );
        let others = paths.iter().map(|options| (options.clone(), engine::open(&pattern, options).unwrap())).collect();
        let mut twins =
            Self { reference: engine::open(&pattern, &Options::on(EngineKind::Reference)).unwrap(), others };
        twins.each(|_| {});
        twins
    }

    pub(crate) fn each(&mut self, work: impl Fn(&mut dyn Engine)) {
        work(&mut *self.reference);
        let wanted = cells_of(&mut *self.reference);
        for (options, engine) in &mut self.others {
            work(&mut **engine);
            let context = format!("{:?} {:?} on {:?}", options.kind, options.tuning, self.reference.setting());
            let found = cells_of(&mut **engine);
            let wrong = || {
                found
                    .iter()
                    .chain(wanted.iter())
                    .filter(|&cell| found.state(cell) != wanted.state(cell))
                    .collect::<Cells>()
            };
            assert!(found == wanted, "wrong in {:?}\n{context}", wrong());
            assert_eq!(engine.odd().unwrap(), self.reference.odd().unwrap(), "{context}");
            assert_eq!(engine.setting(), self.reference.setting(), "{context}");
            assert_eq!(engine.differing().unwrap(), wanted.count().into(), "{context}");
            assert_eq!(engine.bounds().unwrap(), wanted.bounds().map(Bounds::from), "{context}");
            assert_eq!(engine.tracked().unwrap(), self.reference.tracked().unwrap(), "{context}");
        }
    }

    pub(crate) fn run(&mut self, legs: &[u32]) {
        legs.iter().for_each(|&leg| self.each(|engine| advance_by(engine, leg).unwrap()));
    }

    pub(crate) fn edit(&mut self, edit: Edit) {
        self.each(|engine| engine.edit(&edit).unwrap());
    }
}

fn planes(paths: &[Options]) {
    for case in 0..8 {
        let mut twins = Twins::new(paths, rule(case), Topology::Plane, soup(-21, -13, 37, 29, case as u64).cells());
        twins.run(&[1, 2, 16, 35]);
    }
    // These cells never differ from one generation to the next, but their background does. An engine that is not read
    // between steps learns that late, and must not take it for a period of 1.
    let mut twins =
        Twins::new(paths, "B01245/S0125".parse::<TwoStateRule>().unwrap(), Topology::Plane, picture("oo/oo"));
    twins.each(|engine| (0..151).for_each(|_| advance_by(engine, 1u8).unwrap()));
    twins.each(|engine| (0..51).for_each(|_| advance_by(engine, 3u8).unwrap()));
}

fn seams_of_the_largest_torus(paths: &[Options]) {
    for case in [0, 1, 3] {
        let cells = soup(0, 0, 20, 20, 5).cells().translated(i64::MAX - 9, i64::MAX - 12);
        Twins::new(paths, rule(case), Topology::Wrap64, cells).run(&[1, 20]);
    }
    let mut twins = Twins::new(
        paths,
        TwoStateRule::CONWAY,
        Topology::Wrap64,
        picture(GLIDER).translated(i64::MAX - 30, i64::MAX - 30),
    );
    twins.run(&[120, 1, 1, 1, 1, 1, 195]);
    assert_eq!(cells_of(&mut *twins.reference), picture(GLIDER).translated(i64::MIN + 49, i64::MIN + 49));
}

fn finite(paths: &[Options], cases: usize, topology: impl Fn(&mut Rng, u32, u32) -> Topology) {
    let mut rng = Rng::with_seed(cases as u64);
    for case in 0..cases {
        // Each size comes up along each axis, against a short one, which keeps the reference quick.
        let (long, short) = (SIDES[case / 2 % SIDES.len()], SIDES[rng.usize(..7)]);
        let topology = if case % 2 == 0 { topology(&mut rng, long, short) } else { topology(&mut rng, short, long) };
        let area = topology.extent().intersection(&soup(-150, -150, 450, 450, 0).area).unwrap();
        let mut twins = Twins::new(paths, rule(rng.usize(..8)), topology, Cells::new());
        twins.edit(Edit::Soup(Soup { area, density: 0.4, seed: rng.u64(..) }));
        let tracked = Point::new(rng.i64(area.min.x..=area.max.x), rng.i64(area.min.y..=area.max.y));
        twins.each(|engine| engine.track(Some(tracked)).unwrap());
        twins.run(&[1, 18]);
    }
}

fn borders(paths: &[Options]) {
    let borders = [Border::Dead, Border::Live, Border::Follow { live: false }];
    finite(paths, 30, |rng, width, height| Topology::Bounded { width, height, border: borders[rng.usize(..3)] });
}

fn tori(paths: &[Options]) {
    finite(paths, 28, |_, width, height| Topology::Torus { width, height });
    for (width, height) in [(128, 256), (256, 256)] {
        Twins::new(
            paths,
            rule(width as usize / 128),
            Topology::Torus { width, height },
            soup(0, 0, 300, 300, 1).cells(),
        )
        .run(&[17]);
    }
}

pub(crate) fn grid(rng: &mut Rng, width: u32, height: u32) -> Topology {
    let twist = [Axis::X, Axis::Y][rng.usize(..2)];
    let even = if twist == Axis::X { width } else { height } % 2 == 0;
    let (width, height, join) = match rng.usize(..8) {
        0 => (width, height, Join::Plane),
        1 => (width, height, Join::Torus { shift_x: rng.i32(..) % width as i32, shift_y: 0 }),
        2 => (width, height, Join::Torus { shift_x: 0, shift_y: rng.i32(..) % height as i32 }),
        3 => (width, height, Join::Klein { twist, shift: even && rng.bool() }),
        4 => (width, height, Join::CrossSurface),
        5 => (width.min(130), width.min(130), Join::Sphere),
        6 => (0, height.min(33), Join::Torus { shift_x: 0, shift_y: 0 }),
        _ => (width.min(33), 0, Join::Plane),
    };
    Topology::Grid(Grid { width, height, join })
}

fn golly_grids(paths: &[Options]) {
    finite(paths, 42, grid);
}

/// Most of such a board has no tiles, so they must be made on the far side of each join in time.
fn gliders_cross_the_joins_of_vast_grids(paths: &[Options]) {
    let joins = [
        Join::Plane,
        Join::Torus { shift_x: 0, shift_y: 0 },
        Join::Torus { shift_x: 70_001, shift_y: 0 },
        Join::Klein { twist: Axis::X, shift: false },
        Join::CrossSurface,
        Join::Sphere,
    ];
    for (join, side) in joins.into_iter().zip([1_000_001, 1 << 20, 999_937, 1_000_002].into_iter().cycle()) {
        let topology = Topology::Grid(Grid { width: side, height: side, join });
        let last = topology.extent().max;
        let mut cells = Cells::new();
        for (x, y) in [(last.x - 12, last.y - 15), (last.x - 12, 4000), (-9000, last.y - 12)] {
            cells.paint(&picture(GLIDER).translated(x, y), Paint::Set);
        }
        Twins::new(paths, TwoStateRule::CONWAY, topology, cells).run(&[90]);
    }
}

fn sleepers_wake(paths: &[Options]) {
    // Blocks and blinkers over tile corners, asleep long before a glider, an edit or a new rule reaches them.
    let mut cells = picture(GLIDER).translated(-70, -70);
    for (x, y) in [(-1, -1), (127, 255), (63, 64), (-129, 0), (400, 400)] {
        cells.paint(&picture("oo/oo").translated(x, y), Paint::Set);
        cells.paint(&picture("ooo").translated(x - 1, y + 9), Paint::Set);
    }
    let mut twins = Twins::new(paths, TwoStateRule::CONWAY, Topology::Plane, cells);
    twins.run(&[128, 320, 1, 1, 1, 1, 16, 3, 16, 3, 16, 3, 64]);
    twins.edit(Edit::cell(Point::new(129, 255), Paint::Flip));
    twins.run(&[96]);
    twins.each(|engine| engine.set_rule(TwoStateRule::totalistic(0b1000, 0b1_1110).into()).unwrap());
    twins.run(&[48]);
    twins.each(|engine| engine.set_rule(TwoStateRule::CONWAY.into()).unwrap());
    twins.run(&[1000]);
}

/// The same cells come back tile after tile, and then cells that have the same outline and count but another future.
fn lookalikes_are_told_apart(paths: &[Options]) {
    let mut cells = Cells::new();
    for (tile, shape) in (0..12).zip([GLIDER, GLIDER, GLIDER, "ooo/o../.o.", ".oo/oo./.o."].into_iter().cycle()) {
        cells.paint(&picture(shape).translated(128 * tile + 30, 30), Paint::Set);
        for corner in [2, 60] {
            cells.paint(&picture("oo/oo").translated(128 * tile + corner, corner), Paint::Set);
        }
    }
    let mut twins = Twins::new(paths, TwoStateRule::CONWAY, Topology::Plane, cells.clone());
    for (case, generations) in [(0, 16), (0, 7), (2, 7)] {
        twins.edit(Edit::Clear(soup(-100, -100, 2000, 300, 0).area.into()));
        twins.edit(Edit::Paint { origin: Point::default().into(), cells: cells.clone(), paint: Paint::Set });
        twins.each(|engine| engine.set_rule(rule(case).into()).unwrap());
        twins.run(&[generations]);
    }
}

fn edits(paths: &[Options], topologies: &[Topology]) {
    let mut rng = Rng::with_seed(7);
    for &topology in topologies {
        let mut twins = Twins::new(paths, TwoStateRule::CONWAY, topology, Cells::new());
        for turn in 0..15 {
            let fresh = soup(rng.i64(-80..140), rng.i64(-80..260), rng.u64(1..90), rng.u64(1..70), rng.u64(..));
            let paint = [Paint::Set, Paint::Unset, Paint::Flip][turn % 3];
            twins.edit(match turn % 5 {
                0 | 1 => Edit::Soup(Soup { density: [0.5, 0.137, 1.0, 0.0][turn % 4], ..fresh }),
                2 => Edit::Clear(fresh.area.into()),
                _ => Edit::Paint { origin: Point::new(-7, 11).into(), cells: fresh.cells(), paint },
            });
            let area = soup(rng.i64(-80..100), rng.i64(-80..100), 150, 200, 0).area.into();
            let wanted = twins.reference.read(&area).unwrap();
            twins.each(|engine| assert_eq!(engine.read(&area).unwrap(), wanted));
            twins.each(|engine| engine.set_rule(rule([0, 2, 0, 3][turn % 4]).into()).unwrap());
            twins.run(&[rng.u32(1..4)]);
        }
    }
}

fn tracking_on_a_flashing_plane(paths: &[Options]) {
    for (case, cell) in [(0, Point::new(3, 2)), (3, Point::new(-20, 9)), (3, Point::new(5000, 5000))] {
        let mut twins = Twins::new(paths, rule(case), Topology::Plane, soup(0, 0, 9, 9, 2).cells());
        twins.each(|engine| engine.track(Some(cell)).unwrap());
        twins.run(&[33, 2]);
    }
}

fn a_spent_budget_leaves_a_whole_generation(paths: &[Options]) {
    let mut twins = Twins::new(paths, TwoStateRule::CONWAY, Topology::Plane, soup(0, 0, 60, 60, 3).cells());
    twins.each(|engine| step_in_pauses(engine, 150));
}

pub(crate) fn step_in_pauses(engine: &mut dyn Engine, mut left: u32) {
    while left > 0 {
        left -= u32::try_from(engine.advance(&left.into(), &Budget::lasting(Default::default())).unwrap()).unwrap();
    }
}

fn unbounded_boards(paths: &[Options]) {
    planes(paths);
    seams_of_the_largest_torus(paths);
    sleepers_wake(paths);
    lookalikes_are_told_apart(paths);
    edits(paths, &[Topology::Plane, Topology::Wrap64]);
    tracking_on_a_flashing_plane(paths);
    a_spent_budget_leaves_a_whole_generation(paths);
}

fn finite_boards(paths: &[Options]) {
    borders(paths);
    tori(paths);
    golly_grids(paths);
    gliders_cross_the_joins_of_vast_grids(paths);
    let grid = Grid { width: 150, height: 101, join: Join::Torus { shift_x: 0, shift_y: 0 } };
    edits(paths, &[Topology::Grid(grid), Topology::Bounded { width: 130, height: 90, border: Border::Dead }]);
}

pub(crate) fn simd_paths() -> Vec<Options> {
    let on = |set| Options {
        tuning: Tuning { instructions: Some(set), ..Tuning::default() },
        ..Options::on(EngineKind::Simd)
    };
    InstructionSet::available().into_iter().map(on).collect()
}

/// The other tests run every set that the CPU has. This one and the next are listed as ignored where a set drops out.
#[test(Hardware("AVX-512", has_avx512))]
fn simd_matches_with_avx512() {
    matches_with_only("AVX-512");
}

#[test(Avx2)]
fn simd_matches_with_avx2() {
    matches_with_only("AVX2");
}

fn has_avx512() -> bool {
    InstructionSet::named("AVX-512").is_some()
}

fn matches_with_only(set: &str) {
    let mut paths = simd_paths();
    paths.retain(|options| options.tuning.instructions.is_some_and(|instructions| instructions.name() == set));
    assert_eq!(paths.len(), 1, "the suite leaves out {set}");
    planes(&paths);
}

#[test]
fn simd_matches_on_unbounded_boards() {
    unbounded_boards(&simd_paths());
}

/// The CPU skips the part of a table's polynomial that belongs to neighbours which the rule ignores.
#[test]
fn simd_matches_when_neighbours_are_ignored() {
    let mut rng = Rng::with_seed(3);
    for case in 0..24 {
        let (full, heeded) = (table(&mut rng, case), rng.usize(..512) | rng.usize(..512));
        let rule = TwoStateRule::from_fn(|index| full.next(index & heeded));
        Twins::new(&simd_paths(), rule, Topology::Plane, soup(-9, -9, 30, 30, 1).cells()).run(&[3]);
    }
}

#[test]
fn simd_matches_on_finite_boards() {
    finite_boards(&simd_paths());
}

/// The same paths with each rule compiled at once, which otherwise only long runs are.
fn compiled(paths: Vec<Options>) -> Vec<Options> {
    let compiled = |options: Options| Options {
        tuning: Tuning { rule_kernel: RuleKernel::Compiled, ..options.tuning },
        ..options
    };
    paths.into_iter().map(compiled).collect()
}

/// On exactly 1, 2 and 7 threads, whatever the cores, which share even the least work.
pub(crate) fn threaded(kind: EngineKind) -> Vec<Options> {
    let on = |threads| Options { tuning: Tuning { threads: Some(threads), ..Tuning::default() }, ..Options::on(kind) };
    [1, 2, 7].map(on).into()
}

#[test(Avx2)]
fn simd_matches_with_compiled_rules() {
    let paths = compiled(simd_paths());
    for options in &paths {
        let set = options.tuning.instructions.unwrap().name();
        for rule in [rule(2), rule(6)] {
            let setting = Setting { rule: rule.into(), ..Setting::default() };
            let is_compiled = crate::simd::Simd::new(&setting, options).unwrap().is_compiled();
            assert_eq!(is_compiled, set != "SSE2", "{rule} on {set}");
        }
    }
    unbounded_boards(&paths);
    finite_boards(&paths);
}

#[test]
fn simd_matches_on_any_number_of_threads() {
    unbounded_boards(&threaded(EngineKind::Simd));
    finite_boards(&threaded(EngineKind::Simd));
}

/// Small patches that grow at the speed of light, at every distance from the corner of a tile.
#[test]
fn simd_matches_where_small_patches_reach_other_tiles() {
    let paths = [simd_paths(), compiled(simd_paths())].concat();
    let mut rng = Rng::with_seed(9);
    let mut cells = Cells::new();
    for along in 0..64 {
        let corner = Point::new(193 * along, rng.i64(0..64));
        cells.paint(&soup(corner.x, corner.y, rng.u64(15..50), rng.u64(15..50), along as u64).cells(), Paint::Set);
    }
    let mut twins = Twins::new(&paths, "B1/S12".parse::<TwoStateRule>().unwrap(), Topology::Plane, cells);
    twins.run(&[16, 5]);
}

/// Where most of 4 × 4 tiles are busy, they are stepped as one.
#[test]
fn simd_matches_on_dense_boards() {
    // With no word on compiling, it happens in mid-run.
    let paths = [compiled(simd_paths()), simd_paths(), threaded(EngineKind::Simd)].concat();
    let [hensel, flashing] = ["B3/S2-i34q", "B01c24-a/S1e23"].map(|text| text.parse::<TwoStateRule>().unwrap());
    for (rule, topology, area) in [
        (TwoStateRule::CONWAY, Topology::Torus { width: 256, height: 256 }, soup(0, 0, 256, 256, 1)),
        (hensel, Topology::Torus { width: 576, height: 320 }, soup(0, 0, 576, 320, 2)),
        (
            TwoStateRule::GREEN_RED,
            Topology::Bounded { width: 390, height: 350, border: Border::Live },
            soup(0, 0, 390, 350, 3),
        ),
        (TwoStateRule::CONWAY, Topology::Plane, soup(-256, -256, 470, 200, 4)),
        (flashing, Topology::Plane, soup(-256, 0, 256, 256, 5)),
    ] {
        let mut twins = Twins::new(&paths, rule, topology, area.cells());
        twins.run(&[5, 67]);
        // Some tiles fall asleep among busy ones, and passes are paused.
        twins.edit(Edit::Clear(Rect::sized(area.area.min.offset(40, 40), 216, 110).unwrap().into()));
        twins.each(|engine| step_in_pauses(engine, 64));
    }
}

/// A slab holds an empty tile, and cells lie just beyond that, when distant gliders cause a sweep.
#[test]
fn simd_matches_when_a_slab_has_an_idle_tile() {
    let arms = [0, 5, 7, 12].into_iter().flat_map(|a| [2, 3, 4, 8, 9, 10].map(|b| [(a, b), (b, a)])).flatten();
    let pulsar: Cells = arms.map(|(x, y)| Point::new(x, y)).collect();
    let mut cells = Vec::new();
    let mut place = |shape: &Cells, (x, y): (i64, i64)| cells.extend(shape.iter().map(|cell| cell.offset(x, y)));
    (4..16).for_each(|at| [10, 36].into_iter().for_each(|x| place(&pulsar, (at % 4 * 64 + x, at / 4 * 64 + 30))));
    [20, 162, 216].into_iter().for_each(|x| place(&pulsar, (x, 24)));
    place(&picture(".oo./o..o/.oo."), (127, -2));
    (0..40).for_each(|at| place(&picture(GLIDER), (1048 + 256 * at, 1048)));
    Twins::new(&simd_paths(), TwoStateRule::CONWAY, Topology::Plane, cells.into_iter().collect()).run(&[240]);
}

/// Enough work for threads to meet, while pools grow and are collected.
#[test]
fn hashlife_matches_on_any_number_of_threads() {
    let mut paths = threaded(EngineKind::HashLife);
    unbounded_boards(&paths);
    paths.extend([Options { memory: Some(6 << 20), ..paths[1].clone() }, Options::on(EngineKind::HashLife)]);
    for (rule, generations) in [("B3/S23", 1500u32), ("345/2/4", 100)] {
        let setting = Setting { rule: rule.parse().unwrap(), ..Setting::default() };
        let pattern = Pattern::new(setting, soup(0, 0, 500, 500, 1).cells());
        let stepped = |options: &Options| {
            let mut engine = engine::open(&pattern, options).unwrap();
            advance_by(&mut *engine, generations).unwrap();
            cells_of(&mut *engine)
        };
        // The reference would take minutes, and `simd` is held to it elsewhere.
        let wanted = stepped(&Options::on(EngineKind::Simd));
        paths.iter().for_each(|options| assert!(stepped(options) == wanted, "{rule} with {:?}", options.tuning));
    }
}

#[test]
fn hashlife_matches() {
    let on_hashlife = |options| Options { kind: EngineKind::HashLife, ..options };
    let mut paths: Vec<Options> = simd_paths().into_iter().map(on_hashlife).collect();
    paths.extend(compiled(paths.clone()));
    // So little that it is collected many times over.
    paths.push(Options { memory: Some(128 << 10), ..Options::on(EngineKind::HashLife) });
    unbounded_boards(&paths);
}

/// A board that comes back is skipped ahead by whole periods, but not across an edit or a change of rule.
#[test]
fn hashlife_matches_on_boards_that_come_back() {
    let paths = [Options::on(EngineKind::HashLife)];
    for topology in [Topology::Plane, Topology::Wrap64] {
        // The period is 15, so generation 256 is the same as 16, and a run of 496 ends with a skip of 240. The engine
        // then still knows the boards that it has seen.
        let pentadecathlon = picture("oooooooooo");
        let just_skipped = || {
            let mut twins = Twins::new(&paths, TwoStateRule::CONWAY, topology, pentadecathlon.clone());
            twins.run(&[496]);
            twins
        };
        just_skipped().run(&[1500, 1, 777]);

        // Each of these leads back to one of those boards, after generations that are not whole periods.
        let mut edited = just_skipped();
        edited.edit(Edit::Clear(soup(-20, -20, 50, 50, 0).area.into()));
        edited.edit(Edit::Paint { origin: Point::default().into(), cells: pentadecathlon.clone(), paint: Paint::Set });
        edited.run(&[700]);

        let mut frozen = just_skipped();
        frozen.each(|engine| engine.set_rule("B/S012345678".parse().unwrap()).unwrap());
        frozen.run(&[16 + 256]);
        frozen.each(|engine| engine.set_rule(TwoStateRule::CONWAY.into()).unwrap());
        frozen.run(&[1000]);
    }
    // These cells stay as they are in most generations, under a flashing background and under two rules by turns.
    for rule in ["B01245/S0125", "B3/S23|B36/S23"] {
        Twins::new(&paths, rule.parse::<Rule>().unwrap(), Topology::Plane, picture("oo/oo")).run(&[301, 301, 64]);
    }
}

#[test]
fn auto_matches() {
    let paths = [Options::default()];
    unbounded_boards(&paths);
    finite_boards(&paths);
}

fn gpu_path(rule_kernel: RuleKernel, variant: Option<Variant>) -> Options {
    Options { tuning: Tuning { rule_kernel, variant, ..Tuning::default() }, ..Options::on(EngineKind::Gpu) }
}

fn gpu_matches(rule_kernel: RuleKernel) {
    let paths = [gpu_path(rule_kernel, None)];
    unbounded_boards(&paths);
    finite_boards(&paths);
}

#[test(Gpu)]
fn gpu_uniform_matches() {
    gpu_matches(RuleKernel::General);
}

#[test(Gpu)]
fn gpu_compiled_matches() {
    gpu_matches(RuleKernel::Compiled);
}

#[test(Gpu, Long)]
fn gpu_matches_when_kernels_are_swapped_in_mid_run() {
    gpu_matches(RuleKernel::Alternating);
}

/// Every variant that some adapter takes as its usual one. With subgroups, as few rows an invocation as they allow.
pub(crate) fn variants(subgroup_lanes: Option<u32>) -> Vec<Variant> {
    let subgroup = subgroup_lanes.map(|lanes| KernelShape { lanes, tiles: 2, subgroup: true });
    let shapes = [KernelShape::PORTABLE, KernelShape::MIDDLING, KernelShape::COMPACT].into_iter().chain(subgroup);
    let plain = shapes.map(|shape| Variant { shape, gates: GateSet::Plain });
    plain.chain([Variant { gates: GateSet::Ternary, ..Variant::PORTABLE }]).collect()
}

#[test(Gpu, Long)]
fn gpu_variants_match() {
    variants_match(variants(None));
}

#[test(Gpu, Hardware("an adapter with subgroups", has_subgroups), Long)]
fn gpu_subgroup_variant_matches() {
    variants_match(vec![Variant { shape: subgroup_shape().unwrap(), gates: GateSet::Plain }]);
}

/// The shape with the widest subgroups that the adapter is sure to have.
fn subgroup_shape() -> Option<KernelShape> {
    let gpu = Gpu::shared().ok()?;
    let shapes = [32, 16, 8].map(|lanes| KernelShape { lanes, tiles: 2, subgroup: true });
    shapes.into_iter().find(|shape| shape.suits(&gpu) && shape.lanes <= gpu.adapter.get_info().subgroup_min_size)
}

pub(super) fn has_subgroups() -> bool {
    subgroup_shape().is_some()
}

/// Each variant in all three roles, by turns: on inner tiles, at walls and seams, and with a tracked cell.
fn variants_match(variants: Vec<Variant>) {
    let paths: Vec<Options> =
        variants.into_iter().map(|variant| gpu_path(RuleKernel::Alternating, Some(variant))).collect();
    // Neither totalistic nor symmetric, with a flashing background, and yet short enough to compile in every shape.
    let lopsided = TwoStateRule::from_fn(|index| (index & 0o400 == 0) != (index & 0o012 == 0o012));
    let walled = Topology::Bounded { width: 290, height: 530, border: Border::Live };
    for (rule, topology) in [(TwoStateRule::CONWAY, Topology::Torus { width: 290, height: 530 }), (lopsided, walled)] {
        let mut twins = Twins::new(&paths, rule, topology, soup(100, 0, 40, 530, 1).cells());
        twins.edit(Edit::Soup(soup(0, 240, 290, 30, 2)));
        twins.each(|engine| engine.track(Some(Point::new(120, 255))).unwrap());
        twins.run(&[2, 3, 16]);
    }
}
