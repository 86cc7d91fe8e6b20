//! Other programs on the same workloads. Each reports its own stepping time, so loading is not held against it.

use std::error::Error;
use std::fs::File;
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
}

/// The time that another simulator is allowed for loading the pattern, on top of the limit for stepping.
const LOADING: Duration = Duration::from_secs(5);
/// The time that lifelib is allowed on top of the limit for stepping. The allowance is long, since lifelib compiles
/// itself on first use.
const COMPILING: Duration = Duration::from_secs(300);

/// A Python script that times lifelib, and prints in the form of `bgolly -b`. Its arguments are the file, the
/// generations and the megabytes.
const LIFELIB: &str = "
import sys, time, lifelib
pattern = lifelib.load_rules('b3s23').lifetree(n_layers=1, memory=int(sys.argv[3])).load(sys.argv[1])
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
        }
    }

    /// Times this other simulator on `workload`, with `memory` bytes and the time `limit`. Any error becomes
    /// `Unavailable`.
    pub(super) fn run(self, workload: &Workload, memory: u64, limit: Duration, cancel: &Cancel) -> RunnerOutcome {
        self.try_run(workload, memory, limit, cancel)
            .unwrap_or_else(|error| RunnerOutcome::Unavailable(error.to_string()))
    }

    /// Writes the pattern of `workload` to a temporary folder, runs this other simulator on it with `memory` bytes, and
    /// reads the stepping time from its output. The process is killed on `cancel`, or after `limit` plus an allowance
    /// for starting up. An error means that the simulator is missing, failed, or cannot run this board.
    fn try_run(
        self,
        workload: &Workload,
        memory: u64,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<RunnerOutcome, Box<dyn Error>> {
        let pattern = in_gollys_terms(workload)?;
        if self == Self::Lifelib
            && (pattern.setting.rule != TwoStateRule::CONWAY || pattern.setting.topology != Topology::Plane)
        {
            return Err("only Conway's rule on the plane is tried".into());
        }
        let folder = tempfile::tempdir()?;
        let is_tree = matches!(self, Self::HashLife | Self::Lifelib) && matches!(pattern.body, Body::Tree(_));
        let input = folder.path().join(if is_tree { "start.mc" } else { "start.rle" });
        let output = folder.path().join("output");
        if let Some(file) = pattern.setting.rule.file() {
            std::fs::write(folder.path().join(format!("{}.rule", file.name.replace(['/', '\\'], "_"))), &*file.text)?;
        }
        format::Destination::named(&input)?.save(&pattern)?;

        let mut command = self.command(&input, workload, memory >> 20);
        let program = command.get_program().display().to_string();
        let spawned = command.stdin(Stdio::null()).stdout(File::create(&output)?).stderr(Stdio::null()).spawn();
        let mut child = spawned.map_err(|_| format!("{program} is not installed"))?;
        let deadline = Instant::now() + limit + if self == Self::Lifelib { COMPILING } else { LOADING };
        while child.try_wait()?.is_none() {
            if Instant::now() > deadline || cancel.is_cancelled() {
                child.kill()?;
                child.wait()?;
                return Ok(RunnerOutcome::TimedOut);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        let failure =
            if self == Self::Lifelib { "python-lifelib is not installed, or failed" } else { "bgolly failed" };
        Ok(read_times(&std::fs::read_to_string(output)?)
            .filter(|_| child.wait().is_ok_and(|status| status.success()))
            .ok_or(failure)?)
    }

    /// The command line that makes this other simulator step the pattern file `input` for the generations of
    /// `workload`, within `megabytes` of memory.
    fn command(self, input: &Path, workload: &Workload, megabytes: u64) -> Command {
        let generations = workload.generations.to_string();
        let megabytes = megabytes.to_string();
        if self == Self::Lifelib {
            let mut command = Command::new("python3");
            command.args(["-c", LIFELIB]).arg(input).args([generations, megabytes]);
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
        // `-i` makes the whole run one step, so that bgolly counts the cells only at the start and the end. On a
        // bounded grid bgolly ignores that option.
        command.args(["-b", "-a", algorithm, "-M", &megabytes, "-m", &generations, "-i", &generations]).arg(input);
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

/// Extracts the stepping time and the final population from `output`, which has lines of `SECONDS GENERATION` and
/// `SECONDS pop COUNT`. The time runs from the first `pop` line to the last generation line, and so leaves out the
/// first and last counting of cells. `None` if either kind of line is missing.
fn read_times(output: &str) -> Option<RunnerOutcome> {
    let mut start = None;
    let mut end = None;
    let mut differing = None;
    for line in output.lines() {
        let Some((first, rest)) = line.split_once(' ') else { continue };
        let Ok(seconds) = first.parse::<f64>() else { continue };
        if let Some(count) = rest.strip_prefix("pop ") {
            start = start.or(Some(seconds));
            differing = count.replace(',', "").trim().parse().ok();
        } else {
            end = Some(seconds);
        }
    }
    Some(RunnerOutcome::Finished { time: Duration::try_from_secs_f64(end? - start?).ok()?, differing: differing? })
}
