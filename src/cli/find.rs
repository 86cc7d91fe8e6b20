//! `find`: parents, still lifes, oscillators, spaceships and placements. Each solution is printed or saved as it comes.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use glidefield_engine::Budget;
use glidefield_find::{
    Goal, Limits, Listing, News, Outcome, Parent, Periodic, Piece, Placements, Problem, Search, Solution, StillLife,
    Summary, Symmetry, Traffic, keeping_marks, unstable_cells,
};
use glidefield_format::{Files, Loaded, golly_background};
use glidefield_model::{Pattern, Point, Topology};
use glidefield_tasks::BoardOptions;
use serde_json::json;

use super::progress::ProgressLine;
use super::{Failure, board, interrupt, notice, output, print_line, values};

/// How often a search is asked for its progress, and told of Ctrl-C.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    wanted: Wanted,
}

#[derive(clap::Subcommand)]
enum Wanted {
    /// A pattern that turns into FILE, with nothing else on the plane; those with few cells first
    Parent {
        /// The pattern to find a parent of
        file: PathBuf,
        /// How many generations back
        #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
        generations: u32,
        /// How far the parent may reach beyond FILE's bounding box
        #[arg(long, value_name = "M", default_value_t = Parent::MARGIN)]
        margin: u32,
        #[command(flatten)]
        search: SearchArgs,
    },
    /// A still life that keeps FILE's live cells; the smallest found first
    StillLife {
        /// The cells to keep. In a History file, only the cells in state 2 are free
        file: PathBuf,
        /// How far added cells may be beyond FILE's bounding box, unless it is a History file
        #[arg(long, value_name = "M", default_value_t = StillLife::MARGIN)]
        margin: u32,
        #[command(flatten)]
        search: SearchArgs,
    },
    /// An oscillator or spaceship of exactly one period, whose phases fit in a box
    Periodic(PeriodicArgs),
    /// The places, orientations and phases in which a piece reacts with FILE and meets a goal
    Placements(PlacementArgs),
    /// The direction, lane and timing of the spaceships that go into FILE's reaction, and of those that come out
    Ships {
        /// A spaceship, or a reaction
        file: PathBuf,
        /// How long to run the reaction
        #[arg(long, short, value_name = "N", default_value_t = Traffic::GENERATIONS, value_parser = values::count)]
        generations: u64,
        #[command(flatten)]
        common: CommonArgs,
    },
    /// The cells of FILE that are born or die in the next generation
    Unstable {
        /// A drawing that is meant to be a still life
        file: PathBuf,
        #[command(flatten)]
        common: CommonArgs,
    },
}

#[derive(clap::Args)]
struct PeriodicArgs {
    /// Cells of the first phase to keep. In a History file, only the cells in state 2 are free
    file: Option<PathBuf>,
    /// The box
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: (u32, u32),
    /// The box's top left cell [default: every place that holds FILE; for a History file, 0,0 if it then fits, else its
    /// own corner]
    #[arg(long, value_name = "X,Y", value_parser = values::point, allow_hyphen_values = true)]
    at: Option<Point>,
    /// The generations after which it first comes back
    #[arg(long, value_name = "P", value_parser = clap::value_parser!(u32).range(1..))]
    period: u32,
    /// How far it moves in one period, rightwards and downwards
    #[arg(long, value_name = "DX,DY", default_value = "0,0", value_parser = values::point, allow_hyphen_values = true)]
    displacement: Point,
    /// C1, C2, C4, D2|, D2-, D2\, D2/, D4+, D4X or D8; or Catagolue's name, such as D2_+1
    #[arg(long, value_name = "S", default_value = "C1")]
    symmetry: Symmetry,
    #[command(flatten)]
    search: SearchArgs,
}

#[derive(clap::Args)]
struct PlacementArgs {
    /// What is there already
    file: PathBuf,
    /// A file, an apgcode, or a name such as eater; catalysts, for ten common ones; or gliders, for one and then two.
    /// If given more than once, each is tried alone
    #[arg(long, value_name = "PIECE", required = true)]
    piece: Vec<PathBuf>,
    /// survives, recovers (whole for 30 generations running), clears, spaceship, reacts, or the apgcode or name of the
    /// one object to be left
    #[arg(long, value_name = "G")]
    goal: Goal,
    /// The generation at which the goal is judged
    #[arg(long, short, value_name = "N", default_value_t = Placements::GENERATIONS, value_parser = values::count)]
    generations: u64,
    /// The last generation in which a reaction may begin
    #[arg(long, value_name = "N", value_parser = values::count)]
    contact_by: Option<u64>,
    /// Give each reaction once, and not again at another time, turned or mirrored
    #[arg(long)]
    distinct: bool,
    /// Also say what each placement leaves in the end, and which spaceships come out
    #[arg(long)]
    outcomes: bool,
    #[command(flatten)]
    search: SearchArgs,
}

#[derive(clap::Args)]
struct CommonArgs {
    /// A rule of two states and 3 × 3 cells [default: the file's, else conway]
    #[arg(long, value_name = "R")]
    rule: Option<String>,
    /// Also look for .rule files in this folder
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
    /// plane, to take the cells of a finite board as if they were on the plane
    #[arg(long, value_name = "B")]
    board: Option<Topology>,
    /// Print each answer as a line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct SearchArgs {
    /// Stop after this many solutions; 0 for all
    #[arg(long, value_name = "N", default_value = "1", value_parser = values::count)]
    limit: u64,
    /// Stop after this long, with what has been found
    #[arg(long, value_name = "S", value_parser = seconds)]
    seconds: Option<Duration>,
    /// Save the first solution here, and any others beside it as NAME-2, NAME-3 and so on
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The most threads [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    common: CommonArgs,
}

fn seconds(text: &str) -> Result<Duration, String> {
    text.parse().ok().and_then(Limits::seconds).ok_or_else(|| "expected a number of seconds, such as 10 or 0.5".into())
}

impl CommonArgs {
    fn files(&self) -> Result<Files, Failure> {
        board::files_with(&self.rules)
    }

    /// The pattern in `file`, or an empty one, under the chosen rule. A History file keeps its marks under any rule of
    /// two states, since they say which cells are free.
    fn pattern(&self, file: Option<&Path>) -> Result<Pattern, Failure> {
        let files = self.files()?;
        let mut loaded =
            file.map(|file| files.clone().choosing(self.rule.as_deref()).read_path(file, None)).transpose()?;
        if let Some(Loaded { pattern, chosen: Some(chosen), .. }) = &mut loaded {
            chosen.rule = keeping_marks(&pattern.setting.rule, chosen.rule.clone());
        }
        let rule = self.rule.as_ref().filter(|_| file.is_none()).map(|text| files.find_rule(text)).transpose()?;
        let options = BoardOptions { rule, board: self.board, ..BoardOptions::default() };
        let mut pattern = options.start(loaded, files.notices())?.pattern;
        if file.is_none() {
            pattern.setting.background = golly_background(&pattern.setting);
        }
        Ok(pattern)
    }

    /// The piece that `text` gives: the file of that name, or else what the name stands for.
    fn piece(&self, text: &Path) -> Result<Piece, Failure> {
        if let Some(piece) = text.to_str().filter(|_| !text.is_file()).and_then(Piece::named) {
            return Ok(piece);
        }
        if text != Path::new("-") && text.try_exists().is_ok_and(|exists| !exists) {
            let text = text.display();
            return Err(Failure::Failed(format!("{text}: no such file, and not a known name or apgcode either")));
        }
        Ok(Piece::of(&self.files()?.read_path(text, None)?.pattern)?)
    }
}

pub(super) fn run(args: Args) -> Result<(), Failure> {
    match args.wanted {
        Wanted::Parent { file, generations, margin, search } => {
            let child = search.common.pattern(Some(&file))?;
            search.run(Problem::Parent(Parent { child, generations, margin }), false)
        }
        Wanted::StillLife { file, margin, search } => {
            let drawing = search.common.pattern(Some(&file))?;
            search.run(Problem::StillLife(StillLife { drawing, margin }), false)
        }
        Wanted::Periodic(PeriodicArgs { file, size: (width, height), at, period, displacement, symmetry, search }) => {
            let known = search.common.pattern(file.as_deref())?;
            let problem = Periodic { known, corner: at, width, height, period, displacement, symmetry };
            search.run(Problem::Periodic(problem), false)
        }
        Wanted::Placements(PlacementArgs {
            file,
            piece,
            goal,
            generations,
            contact_by,
            distinct,
            outcomes,
            search,
        }) => {
            let board = search.common.pattern(Some(&file))?;
            let pieces = piece.iter().map(|text| search.common.piece(text)).collect::<Result<_, _>>()?;
            let listing = if distinct { Listing::EachShape } else { Listing::Every };
            let problem = Placements { board, pieces, goal, generations, contact_by, listing };
            search.run(Problem::Placements(problem), outcomes)
        }
        Wanted::Ships { file, generations, common } => {
            let traffic = Traffic::of(&common.pattern(Some(&file))?, generations, &Budget::default())?;
            if traffic.ships.is_empty() {
                notice(&format!("there is no spaceship at first, and none has come out by generation {generations}"));
            }
            for ship in &traffic.ships {
                print_line(if common.json { ship.json().to_string() } else { ship.to_string() })?;
            }
            Ok(())
        }
        Wanted::Unstable { file, common } => {
            let cells = unstable_cells(&common.pattern(Some(&file))?)?.sorted();
            if common.json {
                let cells: Vec<[i64; 2]> = cells.iter().map(|cell| [cell.x, cell.y]).collect();
                return Ok(print_line(json!({ "unstable": cells }))?);
            }
            for cell in cells {
                print_line(format!("{},{}", cell.x, cell.y))?;
            }
            Ok(())
        }
    }
}

/// The files in which solutions are saved.
struct Outputs<'a> {
    first: &'a Path,
    /// The number in the latest file's name. The first file has none, and counts as 1.
    number: u64,
}

impl Outputs<'_> {
    /// Where to save the next solution. Only the first file, which the user named, may be one that exists.
    fn next_path(&mut self) -> PathBuf {
        let name = self.first.file_name().unwrap_or_default().to_string_lossy();
        let dot = name.strip_suffix(".gz").unwrap_or(&name).rfind('.').unwrap_or(name.len());
        loop {
            self.number += 1;
            if self.number == 1 {
                return self.first.to_owned();
            }
            let path = self.first.with_file_name(format!("{}-{}{}", &name[..dot], self.number, &name[dot..]));
            if !path.exists() {
                return path;
            }
        }
    }
}

impl SearchArgs {
    /// Searches, and prints or saves each solution. `outcomes` adds what each placement leads to, until the search is
    /// stopped.
    fn run(&self, problem: Problem, outcomes: bool) -> Result<(), Failure> {
        let file = self.output.as_deref().filter(|&path| path != Path::new("-"));
        if self.common.json && self.output.is_some() && file.is_none() {
            return Err(Failure::Usage("--json and --output - would both write to standard output".into()));
        }
        if let Some(file) = file {
            output::check(&Pattern::default(), file)?;
        }
        let mut outputs = file.map(|first| Outputs { first, number: 0 });
        let cancel = interrupt();
        let limits = Limits { solutions: self.limit, time: self.seconds, threads: self.threads.map(usize::from) };
        let budget = limits.budget();
        let search = Search::start(problem, limits);
        let mut line = ProgressLine::new();
        let mut found = 0;
        loop {
            if cancel.is_cancelled() {
                search.stop();
            }
            match search.news(POLL_INTERVAL) {
                Some(News::Found(solution)) => {
                    found += 1;
                    let outcome = if outcomes { solution.outcome(budget.remaining(), &cancel)? } else { None };
                    line.hide_during(|| self.report(&solution, outcome.as_ref(), outputs.as_mut()))?;
                }
                Some(News::Ended(summary)) => {
                    drop(line);
                    return self.conclude(summary?);
                }
                None => {}
            }
            let progress = search.progress();
            line.show_share(progress.share, &format!("{} tried, {found} found", progress.tried));
        }
    }

    fn report(
        &self,
        solution: &Solution,
        outcome: Option<&Outcome>,
        outputs: Option<&mut Outputs<'_>>,
    ) -> Result<(), Failure> {
        let mut comments = Vec::new();
        if let Some(placement) = &solution.placement {
            comments.push(format!("Placed: {}, which reacts at generation {}", placement.name, placement.contact));
        }
        if let Some(outcome) = outcome {
            comments.push(outcome.words.clone());
            comments.extend(outcome.traffic.ships.iter().map(ToString::to_string));
        }
        let is_saved = outputs.is_some();
        if let Some(outputs) = outputs {
            let pattern = Pattern { comments: comments.clone(), ..solution.pattern.clone() };
            let path = outputs.next_path();
            output::save_or_rescue(&pattern, &path)?;
            notice(&format!("saved {}", path.display()));
        }
        if self.common.json {
            print_line(solution.json(outcome)?)?;
        } else if !is_saved {
            let rle = solution.rle()?;
            let mut lines: Vec<String> = rle.lines().map(str::to_owned).collect();
            // The position stays on the first line, where Golly looks for it.
            lines.splice(1..1, comments.iter().map(|comment| format!("#C {comment}")));
            print_line(lines.join("\n"))?;
        }
        Ok(())
    }

    fn conclude(&self, summary: Summary) -> Result<(), Failure> {
        if self.common.json {
            return Ok(print_line(summary.json())?);
        }
        notice(&summary.to_string());
        Ok(())
    }
}
