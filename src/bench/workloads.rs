//! The boards that are timed, and who runs each.

use std::path::{Path, PathBuf};

use glidefield_engine::EngineKind;
use glidefield_engine::gpu::asymmetric_table;
use glidefield_format::{self as format, ReadError, Rules};
use glidefield_model::{BLOCK, Cells, Paint, Pattern, Point, Rect, Rule, Setting, Soup, Topology, TwoStateRule};
use num_bigint::BigUint;

use super::{Peer, WorkloadRunner};

/// One benchmark: a board, the generations for which it is timed, and the engines and programs that run it.
pub struct Workload {
    /// The benchmark's short name, which heads its results.
    pub name: String,
    /// A description of the benchmark in a few words, for the report.
    pub about: String,
    /// The board at the start, with its rule and topology.
    pub pattern: Pattern,
    /// A rectangle of random cells that is laid over the pattern.
    pub soup: Option<Soup>,
    /// Generations before the clock starts.
    pub warm_up: u32,
    /// The generations that are timed, which follow the warm-up.
    pub generations: BigUint,
    /// The cells that one generation is taken to update, for a speed in cells a second. `None` where that makes no
    /// sense.
    pub area: Option<u64>,
    /// The engines and the other programs that are worth timing on this benchmark.
    pub runners: Vec<WorkloadRunner>,
}

const AUTO: WorkloadRunner = WorkloadRunner::Engine(EngineKind::Auto);
const GPU: WorkloadRunner = WorkloadRunner::Engine(EngineKind::Gpu);
const SIMD: WorkloadRunner = WorkloadRunner::Engine(EngineKind::Simd);
const HASHLIFE: WorkloadRunner = WorkloadRunner::Engine(EngineKind::HashLife);
const HASHLIFE_ONE_THREAD: WorkloadRunner = WorkloadRunner::HashLifeAlone;
const GOLLY_QUICKLIFE: WorkloadRunner = WorkloadRunner::Peer(Peer::QuickLife);
const GOLLY_HASHLIFE: WorkloadRunner = WorkloadRunner::Peer(Peer::HashLife);
const GOLLY_RANGE: WorkloadRunner = WorkloadRunner::Peer(Peer::Range);
const LIFELIB: WorkloadRunner = WorkloadRunner::Peer(Peer::Lifelib);

/// The engines and programs that are worth timing on a board full of random cells.
const DENSE: &[WorkloadRunner] = &[AUTO, GPU, SIMD, GOLLY_QUICKLIFE];

const ACORN: &str = "bo$3bo$2o2b3o!";
const GOSPER_GUN: &str =
    "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o!";

impl Workload {
    /// A benchmark that steps `pattern`, with any random `soup` laid over it, for `generations`, on every engine and
    /// program that suits its rule. A `range` rule, which has a wide neighbourhood, gets no HashLife.
    pub fn of(name: &str, pattern: Pattern, soup: Option<Soup>, generations: BigUint) -> Self {
        let area = soup.and_then(|soup| u64::try_from(soup.area.width() * soup.area.height()).ok());
        let runners = if pattern.setting.rule.is_wide() {
            vec![AUTO, GPU, SIMD, GOLLY_RANGE]
        } else {
            vec![AUTO, GPU, SIMD, HASHLIFE, GOLLY_QUICKLIFE, GOLLY_HASHLIFE, LIFELIB]
        };
        // `about` is a description for the report, and `area` is the cells that one generation is taken to update.
        let about = format!("{generations} generations");
        Self { name: name.into(), about, pattern, soup, warm_up: 0, generations, area, runners }
    }

    /// A benchmark on `side` × `side` random cells, half of them live. They fill a torus if `torus`, and otherwise lie
    /// on the infinite plane.
    pub fn soup(side: u32, torus: bool, rule: impl Into<Rule>, generations: u32) -> Self {
        let topology = if torus { Topology::Torus { width: side, height: side } } else { Topology::Plane };
        let pattern = Pattern::new(Setting { rule: rule.into(), topology, ..Setting::default() }, Cells::new());
        Self::of("soup", pattern, Some(square_soup(0, side)), generations.into())
    }

    /// Replaces the workload's soup of states 0 and 1 by one in which all the rule's states are equally likely.
    pub fn in_all_states(mut self) -> Self {
        let states = self.pattern.setting.rule.states();
        if let Some(soup) = self.soup.take() {
            self.pattern.body = Soup { density: 1.0 - 1.0 / states as f64, ..soup }.in_states(states).into();
        }
        self
    }

    /// The same benchmark, to be timed on only these engines and programs.
    fn run_by(self, runners: &[WorkloadRunner]) -> Self {
        Self { runners: runners.to_vec(), ..self }
    }
}

/// `side` × `side` random cells, half of them live, whose top left cell has both x and y equal to `corner`.
fn square_soup(corner: i64, side: u32) -> Soup {
    let min = Point::new(corner, corner);
    Soup { area: Rect { min, max: min.offset(i64::from(side) - 1, i64::from(side) - 1) }, density: 0.5, seed: 0 }
}

/// A benchmark in which little changes: a large torus with a block (a still life) and a blinker (an oscillator) in
/// every 32 × 32 cells, and random cells on 1% of its area.
fn mostly_asleep() -> Workload {
    let mut workload = Workload {
        warm_up: 64,
        soup: Some(square_soup(7000, 1638)),
        ..Workload::soup(16_384, true, TwoStateRule::CONWAY, 256)
    };
    // Multiplying by this copies a row of 32 cells into both halves of a word.
    const BOTH_HALVES: u64 = 0x1_0000_0001;
    let ash: [u64; BLOCK] = std::array::from_fn(|y| {
        let row = match y % 32 {
            4 | 5 => 0b11 << 4,
            20 => 0b111 << 19,
            _ => 0,
        };
        row * BOTH_HALVES
    });
    let mut cells = Cells::new();
    for block in (Rect { min: Point::default(), max: Point::new(255, 255) }).points() {
        cells.paint_block(Point::new(block.x * 64, block.y * 64), &ash, Paint::Set);
    }
    workload.pattern.body = cells.into();
    workload
}

/// An unnamed benchmark that steps the pattern in the RLE `text` for `generations`.
fn rle(text: &str, generations: u64) -> Result<Workload, ReadError> {
    Ok(Workload::of("", format::Rules::default().read_pasted(text)?.pattern, None, generations.into()))
}

/// An unnamed benchmark that steps the pattern in the file at `path` for 2^`exponent` generations.
fn file(path: &Path, exponent: u32) -> Result<Workload, ReadError> {
    Ok(Workload::of("", Rules::installed(&[]).read_path(path, None)?.pattern, None, BigUint::from(1u8) << exponent))
}

/// A benchmark of 1024 × 1024 random cells on the plane, for 256 generations. The cells are in states 0 and 1, or if
/// `mixed`, in all the rule's states with equal chance.
fn soup_of_states(rule: Rule, mixed: bool) -> Workload {
    let workload = Workload::soup(1024, false, rule, 256).run_by(&[AUTO, GPU, SIMD, GOLLY_HASHLIFE]);
    if mixed { workload.in_all_states() } else { workload }
}

/// A benchmark of random cells on the plane, under the rule with this name or rule string. `mixed` uses all the rule's
/// states, and not only 0 and 1.
fn named_soup(rule: &str, mixed: bool) -> Result<Workload, ReadError> {
    Ok(soup_of_states(Rules::default().find(rule)?.0.rule, mixed))
}

/// A benchmark of random cells on a torus for 256 generations, under a `rule` in Hensel notation, such as B2-a/S12.
fn hensel_soup(rule: &str) -> Result<Workload, ReadError> {
    Ok(torus_soup(rule, 256)?.run_by(DENSE))
}

/// A benchmark of random cells that fill a 2048 × 2048 torus. `rule` should keep the whole board changing.
fn torus_soup(rule: &str, generations: u32) -> Result<Workload, ReadError> {
    Ok(Workload::soup(2048, true, Rules::default().find(rule)?.0.rule, generations))
}

/// A benchmark under a rule of 29 states and four neighbours, whose 20 million entries are all random, except that
/// empty space stays empty. The rule is written out as a Golly `@TREE`, and then parsed.
fn dense_table() -> Result<Workload, ReadError> {
    const STATES: usize = 29;
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::new();
    let mut nodes = 0;
    for level in 1..=5 {
        let count = STATES.pow(5 - level);
        // The number of the first node on the level below this one, in the rule's decision tree.
        let below = nodes - if level == 1 { 0 } else { STATES.pow(6 - level) };
        for node in 0..count {
            text += &level.to_string();
            for at in node * STATES..(node + 1) * STATES {
                text += &format!(" {}", if level == 1 && at > 0 { random.usize(..STATES) } else { below + at });
            }
            text.push('\n');
        }
        nodes += count;
    }
    let file = format!("@RULE Dense-29\n@TREE\nnum_states={STATES}\nnum_neighbors=4\nnum_nodes={nodes}\n{text}");
    let rule = format::Rules::default().read_pasted(&file)?.pattern.setting.rule;
    Ok(Workload { generations: 32u8.into(), ..soup_of_states(rule, true) })
}

/// A benchmark of reading 4096 × 4096 random cells in all the states of `rule`.
fn dense_file(rule: &str) -> Result<Workload, ReadError> {
    let rule = Rules::default().find(rule)?.0.rule;
    Ok(Workload {
        area: None,
        ..Workload::soup(4096, false, rule, 0).in_all_states().run_by(&[WorkloadRunner::Reader])
    })
}

/// Where the patterns are that glidefield does not ship.
pub struct Folders {
    /// Golly's pattern collection.
    pub golly: PathBuf,
    /// The files of the large machines: Gemini, a Demonoid and the pi calculator.
    pub giants: PathBuf,
}

/// A benchmark's name, its description, and a function that makes the benchmark.
pub(crate) type WorkloadEntry = (&'static str, &'static str, fn(&Folders) -> Result<Workload, ReadError>);

/// Each standard workload's name, its description, and a function that makes it.
pub fn named_workloads() -> Vec<WorkloadEntry> {
    [two_state_soups(), long_runs(), many_states_and_ranges(), giants_and_files()].concat()
}

/// The benchmarks on random cells of two states, for a few hundred generations.
fn two_state_soups() -> Vec<WorkloadEntry> {
    const CONWAY: &[WorkloadRunner] =
        &[AUTO, GPU, WorkloadRunner::GpuUniform, SIMD, WorkloadRunner::SimdAlone, GOLLY_QUICKLIFE];
    const TABLE: &[WorkloadRunner] = &[AUTO, GPU, WorkloadRunner::GpuUniform, SIMD, GOLLY_QUICKLIFE];
    // In this list, the `true` given to `Workload::soup` means a torus, and `false` the infinite plane.
    fn torus(rule: TwoStateRule, runners: &[WorkloadRunner]) -> Result<Workload, ReadError> {
        Ok(Workload::soup(4096, true, rule, 256).run_by(runners))
    }
    vec![
        ("conway", "4096² soup on a torus, 256 generations", |_| torus(TwoStateRule::CONWAY, CONWAY)),
        ("green-red", "the same under B36/S236", |_| torus(TwoStateRule::GREEN_RED, DENSE)),
        ("day-night", "the same under B3678/S34678", |_| torus(TwoStateRule::totalistic(0x1c8, 0x1d8), DENSE)),
        ("table", "the same under a random 512-entry table", |_| torus(asymmetric_table(), TABLE)),
        ("tlife", "2048² soup on a torus under B3/S2-i34q, 256 generations", |_| hensel_soup("B3/S2-i34q")),
        ("just-friends", "the same under B2-a/S12", |_| hensel_soup("B2-a/S12")),
        ("leaplife", "the same under B2n3/S23-q", |_| hensel_soup("B2n3/S23-q")),
        ("salad", "the same under B2i34c/S2-i3", |_| hensel_soup("B2i34c/S2-i3")),
        ("snowflakes", "the same under B2ci3ai4c8/S02ae3eijkq4iz5ar6i7e", |_| {
            hensel_soup("B2ci3ai4c8/S02ae3eijkq4iz5ar6i7e")
        }),
        ("plane", "4096² soup on the plane, 256 generations", |_| {
            Ok(Workload::soup(4096, false, TwoStateRule::CONWAY, 256).run_by(&[
                AUTO,
                GPU,
                SIMD,
                HASHLIFE,
                GOLLY_QUICKLIFE,
            ]))
        }),
        ("plane-day-night", "the same under B3678/S34678", |_| {
            Ok(Workload::soup(4096, false, TwoStateRule::totalistic(0x1c8, 0x1d8), 256).run_by(DENSE))
        }),
        ("large", "16,384² soup on a torus, generations 64 to 320", |_| {
            Ok(Workload { warm_up: 64, ..Workload::soup(16_384, true, TwoStateRule::CONWAY, 256) }
                .run_by(&[AUTO, GPU, SIMD]))
        }),
        ("asleep", "the same, but 1% soup among blocks and blinkers", |_| {
            Ok(mostly_asleep().run_by(&[AUTO, GPU, SIMD]))
        }),
    ]
}

/// The benchmarks on patterns of two states, for thousands of generations or more. The `false` given to
/// `Workload::soup` means the infinite plane, and not a torus.
fn long_runs() -> Vec<WorkloadEntry> {
    const SPARSE: &[WorkloadRunner] = &[AUTO, GPU, SIMD, HASHLIFE, GOLLY_QUICKLIFE, GOLLY_HASHLIFE];
    const FAR: &[WorkloadRunner] = &[AUTO, HASHLIFE, HASHLIFE_ONE_THREAD, GOLLY_HASHLIFE, LIFELIB];
    vec![
        ("small-soup", "512² soup on the plane, 2^14 generations", |_| {
            Ok(Workload { area: None, ..Workload::soup(512, false, TwoStateRule::CONWAY, 1 << 14) }.run_by(SPARSE))
        }),
        ("large-soup", "2048² soup on the plane, 2^12 generations", |_| {
            Ok(Workload { area: None, ..Workload::soup(2048, false, TwoStateRule::CONWAY, 1 << 12) }.run_by(&[
                AUTO,
                SIMD,
                HASHLIFE,
                HASHLIFE_ONE_THREAD,
                GOLLY_QUICKLIFE,
            ]))
        }),
        ("long-chaos", "8192² soup on the plane, 2^13 generations", |_| {
            Ok(Workload { area: None, ..Workload::soup(8192, false, TwoStateRule::CONWAY, 1 << 13) }
                .run_by(&[AUTO, SIMD]))
        }),
        ("acorn", "acorn, 30,000 generations", |_| Ok(rle(ACORN, 30_000)?.run_by(SPARSE))),
        ("gun", "Gosper's glider gun, 50,000 generations", |_| {
            Ok(rle(GOSPER_GUN, 50_000)?.run_by(&[AUTO, SIMD, HASHLIFE, GOLLY_QUICKLIFE, GOLLY_HASHLIFE]))
        }),
        ("novelty", "Golly's Unlimited Novelty, 2^18 generations", |folders| {
            Ok(file(&folders.golly.join("HashLife/unlimited-novelty.mc"), 18)?.run_by(FAR))
        }),
        ("metapixels", "Golly's metapixel galaxy, 2^18 generations", |folders| {
            Ok(file(&folders.golly.join("HashLife/metapixel-galaxy.mc.gz"), 18)?.run_by(FAR))
        }),
    ]
}

/// The benchmarks under rules with more than two states, or with a wide neighbourhood. The `true` given to `named_soup`
/// starts from all the rule's states, and `false` from only 0 and 1.
fn many_states_and_ranges() -> Vec<WorkloadEntry> {
    const FAR_IN_STATES: &[WorkloadRunner] = &[AUTO, HASHLIFE, HASHLIFE_ONE_THREAD, GOLLY_HASHLIFE];
    vec![
        ("star-wars", "1024² soup on the plane under 345/2/4, 256 generations", |_| named_soup("345/2/4", false)),
        ("history", "the same under LifeHistory", |_| named_soup("LifeHistory", false)),
        ("wireworld", "the same under WireWorld, of all four states", |_| named_soup("WireWorld", true)),
        ("dense-table", "the same under a random table of 29 states, 32 generations", |_| dense_table()),
        ("critters", "4096² soup on a torus under the Margolus rule Critters, 256 generations", |_| {
            let rule = Rules::default().find("M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0")?.0.rule;
            Ok(Workload::soup(4096, true, rule, 256).run_by(&[AUTO, GPU, SIMD]))
        }),
        ("range-5", "2048² soup on a torus under Bosco's rule, 64 generations", |_| torus_soup("Bosco", 64)),
        ("range-50", "the same under a rule of range 50", |_| torus_soup("R50,C0,M1,S2000..5100,B2000..5050,NM", 64)),
        ("circular", "the same under a circular rule of range 10", |_| {
            torus_soup("R10,C0,M1,S98..168,B98..134,NC", 64)
        }),
        ("primes", "Golly's WireWorld computer, 2^23 generations", |folders| {
            Ok(file(&folders.golly.join("WireWorld/primes.mc"), 23)?.run_by(FAR_IN_STATES))
        }),
        ("devore", "Golly's Devore replicator, 2^23 generations", |folders| {
            Ok(file(&folders.golly.join("Self-Rep/Devore/Devore-rep.rle"), 23)?.run_by(FAR_IN_STATES))
        }),
        ("hutton", "Golly's Hutton replicator, 2^16 generations", |folders| {
            Ok(file(&folders.golly.join("Self-Rep/JvN/Hutton-replicator.rle"), 16)?.run_by(FAR_IN_STATES))
        }),
        ("banks", "Golly's Banks-IV constructor, 2^5 generations", |folders| {
            Ok(file(&folders.golly.join("Self-Rep/Banks/Banks-IV-constructor.rle.gz"), 5)?.run_by(FAR_IN_STATES))
        }),
        ("evoloop", "Golly's Evoloop, 2^13 generations", |folders| {
            Ok(file(&folders.golly.join("Loops/Evoloop.rle"), 13)?.run_by(FAR_IN_STATES))
        }),
    ]
}

/// The benchmarks on the largest machines, and on reading.
fn giants_and_files() -> Vec<WorkloadEntry> {
    const GIANT: &[WorkloadRunner] = &[AUTO, HASHLIFE_ONE_THREAD, GOLLY_HASHLIFE];
    vec![
        ("demonoid", "the Demonoid of period 438,852, 2^20 generations", |folders| {
            let runners = [AUTO, HASHLIFE_ONE_THREAD, WorkloadRunner::Peer(Peer::StreamLife)];
            Ok(file(&folders.giants.join("0hd-demonoid-p438852.mc.gz"), 20)?.run_by(&runners))
        }),
        ("gemini", "Gemini, 2^19 generations", |folders| {
            Ok(file(&folders.giants.join("gemini.mc.gz"), 19)?.run_by(GIANT))
        }),
        ("pi", "the pi calculator, 2^33 generations", |folders| {
            Ok(file(&folders.giants.join("pi.mc.gz"), 33)?.run_by(GIANT))
        }),
        ("read-two-states", "reading the RLE of a 4096² soup, of 12.8 MB", |_| dense_file("B3/S23")),
        ("read-four-states", "the same in four states, of 16.0 MB", |_| dense_file("345/2/4")),
    ]
}

/// The two-state patterns of Golly's `HashLife` folder, each with an exponent n, to be run for 2^n generations. That
/// takes Golly about a second, except for the last pattern, which is quick at any generation.
const HASHLIFE_FOLDER: &[(&str, u32)] = &[
    ("broken-lines.mc", 20),
    ("catacryst.mc", 22),
    ("demonoid-c512-hashlife-friendly.mc.gz", 14),
    ("gotts-dots.mc", 22),
    ("hashlife-oddity1.mc", 13),
    ("hashlife-oddity2.mc", 13),
    ("hexadecimal.mc.gz", 13),
    ("jagged.mc", 20),
    ("jagged2.mc", 18),
    ("linear-propagator-p237228340.mc.gz", 21),
    ("loafer-gun-p8388608-linear.mc.gz", 16),
    ("logarithmic-width.mc", 25),
    ("metacatacryst.mc", 26),
    ("metapixel-galaxy.mc.gz", 16),
    ("metapixel-p216-gun.mc.gz", 16),
    ("metapixel-parity64.mc.gz", 16),
    ("mosquito5.mc", 14),
    ("nick-gotts-1.mc", 17),
    ("nick-gotts-2.mc", 22),
    ("puzzle.mc", 13),
    ("ruler.mc", 41),
    ("totalperiodic.mc", 20),
    ("triple-Snark-wick-extruder.rle.gz", 13),
    ("unlimited-novelty.mc", 15),
    ("wedge-grow.mc", 26),
    ("wolfram22.mc", 62),
];

/// A workload for each two-state pattern of Golly's `HashLife` folder. Each is loaded as the iterator reaches it.
pub fn golly_hashlife_folder(golly: &Path) -> impl Iterator<Item = Result<Workload, ReadError>> {
    let folder: PathBuf = golly.join("HashLife");
    HASHLIFE_FOLDER.iter().map(move |&(name, exponent)| {
        let workload = file(&folder.join(name), exponent)?.run_by(&[HASHLIFE, HASHLIFE_ONE_THREAD, GOLLY_HASHLIFE]);
        Ok(Workload { name: name.into(), about: format!("2^{exponent} generations"), ..workload })
    })
}
