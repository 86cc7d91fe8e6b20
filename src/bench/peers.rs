//! Other programs on the same workloads. Each reports its own stepping time, so loading is not held against it.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use glidefield_engine::Cancel;
use glidefield_format as format;
use glidefield_model::{Body, Grid, Join, Paint, Pattern, RuleKind, Topology, TwoStateRule};
use num_bigint::BigUint;

use super::{RunnerOutcome, Workload};

/// Another simulator, which is timed beside our engines in a process of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// `bgolly -a QuickLife`.
    QuickLife,
    /// `bgolly -a HashLife`; or for other kinds of rule, Golly's `Generations` or `RuleLoader`, which are HashLife too.
    HashLife,
    /// `bgolly -a "Larger than Life"`.
    Range,
    /// The Python package `python-lifelib`.
    Lifelib,
    /// The same package's StreamLife.
    StreamLife,
}

/// The search for Golly's best step tries steps that are shorter by this factor each time.
const STEP_FACTOR: u8 = 16;

/// The rules for which Golly has the algorithm `JvN`.
const JVN_RULES: [&str; 3] = ["JvN29", "Nobili32", "Hutton32"];

/// The time that another simulator is allowed for loading the pattern, on top of the limit for stepping.
const LOADING: Duration = Duration::from_secs(5);
/// The time that lifelib is allowed on top of the limit for stepping. The allowance is long, since lifelib compiles
/// itself on first use.
const COMPILING: Duration = Duration::from_secs(300);

/// A Python script that times lifelib, and prints in the form of `bgolly -b`. Its arguments are the file, the
/// generations, the megabytes, and the layers: 1 for HashLife, and -1 for StreamLife.
const LIFELIB: &str = "
import sys, time, lifelib
pattern = lifelib.load_rules('b3s23').lifetree(n_layers=int(sys.argv[4]), memory=int(sys.argv[3])).load(sys.argv[1])
print(time.perf_counter(), 'pop', pattern.population, flush=True)
pattern = pattern[int(sys.argv[2])]
print(time.perf_counter(), sys.argv[2])
print(time.perf_counter(), 'pop', pattern.population)
";

impl Peer {
    /// The name of this other simulator in `bench --only` and in the results. "ltl" is Golly's Larger than Life.
    pub fn name(self) -> &'static str {
        match self {
            Self::QuickLife => "golly-quicklife",
            Self::HashLife => "golly-hashlife",
            Self::Range => "golly-ltl",
            Self::Lifelib => "lifelib",
            Self::StreamLife => "lifelib-streams",
        }
    }

    fn is_lifelib(self) -> bool {
        matches!(self, Self::Lifelib | Self::StreamLife)
    }

    /// Times this other simulator on `workload`, with `memory` bytes and the time `limit`. Any error becomes
    /// `Unavailable`.
    pub(super) fn run(self, workload: &Workload, memory: u64, limit: Duration, cancel: &Cancel) -> RunnerOutcome {
        self.try_run(workload, memory, limit, cancel)
            .unwrap_or_else(|error| RunnerOutcome::Unavailable(error.to_string()))
    }

    /// Writes the pattern of `workload` to a temporary folder, runs this other simulator on it with `memory` bytes, and
    /// reads the stepping time from its output. Golly is tried with shorter and shorter steps for as long as they are
    /// faster. An error means that the simulator is missing, failed, or cannot run this board.
    fn try_run(
        self,
        workload: &Workload,
        memory: u64,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<RunnerOutcome, Box<dyn Error>> {
        let pattern = in_gollys_terms(workload)?;
        if self.is_lifelib()
            && (pattern.setting.rule != TwoStateRule::CONWAY || pattern.setting.topology != Topology::Plane)
        {
            return Err("only Conway's rule on the plane is tried".into());
        }
        let folder = tempfile::tempdir()?;
        let is_tree = (self == Self::HashLife || self.is_lifelib()) && matches!(pattern.body, Body::Tree(_));
        let input = folder.path().join(if is_tree { "start.mc" } else { "start.rle" });
        if let Some(file) = pattern.setting.rule.file() {
            std::fs::write(folder.path().join(format!("{}.rule", file.name.replace(['/', '\\'], "_"))), &*file.text)?;
        }
        format::Destination::named(&input)?.save(&pattern)?;

        let mut step = workload.generations.clone();
        let Some(printed) = self.output(self.command(&input, workload, &step, memory >> 20), limit, cancel)? else {
            return Ok(RunnerOutcome::TimedOut);
        };
        let (Some(mut time), Some(differing)) = (stepping_time(&printed), last_count(&printed)) else {
            return Err(self.failure().into());
        };
        // On a bounded grid, bgolly steps one generation at a time whatever it is told.
        let heeds_step = !self.is_lifelib() && pattern.setting.topology == Topology::Plane;
        while heeds_step && step != BigUint::ZERO && &step % STEP_FACTOR == BigUint::ZERO {
            step /= STEP_FACTOR;
            let printed = self.output(self.command(&input, workload, &step, memory >> 20), time, cancel)?;
            match printed.as_deref().and_then(stepping_time) {
                Some(shorter) if shorter < time => time = shorter,
                _ => break,
            }
        }
        Ok(RunnerOutcome::Finished { time, differing })
    }

    fn failure(self) -> &'static str {
        if self.is_lifelib() { "python-lifelib is not installed, or failed" } else { "bgolly failed" }
    }

    /// Runs `command`, and returns what it printed. `None` if it was killed: on `cancel`, or after `limit` plus an
    /// allowance for starting up.
    fn output(self, mut command: Command, limit: Duration, cancel: &Cancel) -> Result<Option<String>, Box<dyn Error>> {
        let output = tempfile::NamedTempFile::new()?;
        let program = command.get_program().display().to_string();
        let spawned = command.stdin(Stdio::null()).stdout(output.reopen()?).stderr(Stdio::null()).spawn();
        let mut child = spawned.map_err(|_| format!("{program} is not installed"))?;
        let deadline = Instant::now() + limit + if self.is_lifelib() { COMPILING } else { LOADING };
        while child.try_wait()?.is_none() {
            if Instant::now() > deadline || cancel.is_cancelled() {
                child.kill()?;
                child.wait()?;
                return Ok(None);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        if !child.wait()?.success() {
            return Err(self.failure().into());
        }
        Ok(Some(std::fs::read_to_string(output)?))
    }

    /// The command line that makes this other simulator run the pattern file `input` for the generations of `workload`,
    /// within `megabytes` of memory. Golly goes `step` generations at a time.
    fn command(self, input: &Path, workload: &Workload, step: &BigUint, megabytes: u64) -> Command {
        let generations = workload.generations.to_string();
        let megabytes = megabytes.to_string();
        if self.is_lifelib() {
            let layers = if self == Self::StreamLife { "-1" } else { "1" };
            let mut command = Command::new("python3");
            command.args(["-c", LIFELIB]).arg(input).args([&generations, &megabytes, layers]);
            return command;
        }
        let rule = &workload.pattern.setting.rule;
        let algorithm = if self == Self::QuickLife {
            "QuickLife"
        } else {
            match rule.kind() {
                RuleKind::Range => "Larger than Life",
                RuleKind::TwoStates(_) if rule.file().is_none() => "HashLife",
                RuleKind::General if rule.decays() => "Generations",
                RuleKind::General if JVN_RULES.contains(&rule.to_string().as_str()) => "JvN",
                RuleKind::TwoStates(_) | RuleKind::General => "RuleLoader",
            }
        };
        let mut command = Command::new("bgolly");
        // Tell bgolly where to find `.rule` files: beside the input if the rule has a file, and otherwise in Golly's
        // own folder, since Golly 3 has LifeHistory only as a file there.
        let own_folder = input.parent().filter(|_| rule.file().is_some()).map(Path::to_owned);
        if let Some(rules_folder) = own_folder.or_else(|| format::golly_rules().pop()) {
            command.arg("-s").arg(rules_folder.join(""));
        }
        // bgolly counts the cells after every step unless it is quiet, so only a run of one step is left to count them.
        if *step != workload.generations {
            command.arg("-q");
        }
        command.args(["-b", "-a", algorithm, "-M", &megabytes, "-m", &generations, "-i", &step.to_string()]).arg(input);
        command
    }
}

/// The starting board of `workload` as one pattern that Golly can load: the random cells are filled in, and a torus
/// becomes Golly's torus grid. It fails if the board is too large, needs a warm-up, or has a topology that Golly lacks.
fn in_gollys_terms(workload: &Workload) -> Result<Pattern, Box<dyn Error>> {
    /// The most cells in a random rectangle. A larger one takes other simulators minutes to load.
    const MAX_SOUP: u64 = 1 << 28;
    let mut pattern = Pattern::new(workload.pattern.setting.clone(), workload.pattern.body.clone());
    pattern.setting.generation = BigUint::ZERO;
    pattern.setting.rule = pattern.setting.rule.embedded(false);
    if workload.warm_up > 0 || workload.area > Some(MAX_SOUP) {
        return Err("the board is too large".into());
    }
    if let Some(soup) = workload.soup {
        let mut cells = pattern.body.cells()?.into_owned();
        cells.paint(&soup.cells(), Paint::Set);
        pattern.body = cells.into();
    }
    let (width, height, join) = match pattern.setting.topology {
        Topology::Torus { width, height } => (width, height, Join::Torus { shift_x: 0, shift_y: 0 }),
        Topology::Plane | Topology::Grid(_) => return Ok(pattern),
        _ => return Err("it has no such board".into()),
    };
    pattern.setting.topology = Topology::Grid(Grid { width, height, join });
    let corner = pattern.setting.topology.extent().min;
    pattern.body = pattern.body.cells()?.translated(corner.x, corner.y).into();
    Ok(pattern)
}

/// The stepping time in `output`, which has lines of `SECONDS GENERATION`, each perhaps followed by one of `SECONDS pop
/// COUNT`. It leaves out the first and the last counting of cells.
fn stepping_time(output: &str) -> Option<Duration> {
    let seconds = |line: &str| line.split_once(' ')?.0.parse::<f64>().ok();
    let is_count = |line: &&str| line.contains(" pop ");
    let start = output.lines().filter(is_count).find_map(seconds).or_else(|| output.lines().find_map(seconds))?;
    let end = output.lines().rev().filter(|line| !is_count(line)).find_map(seconds)?;
    Duration::try_from_secs_f64(end - start).ok()
}

/// The population on the last line of `output` that has the form `SECONDS pop COUNT`.
fn last_count(output: &str) -> Option<BigUint> {
    let (_, count) = output.lines().rev().find_map(|line| line.split_once(" pop "))?;
    count.replace(',', "").trim().parse().ok()
}
