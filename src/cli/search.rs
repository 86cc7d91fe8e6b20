//! `search`: a census of random soups, or the sum of several; and `soup`, which gives back any one of them.

use std::path::{Path, PathBuf};

use glidefield_format as format;
use glidefield_model::Rule;
use glidefield_search::{
    self as search, FirstRelease, Merged, Results, ResultsFolder, Search, Searcher, Shard, Symmetry,
};

use super::batch::Failures;
use super::board::files_with;
use super::census::{LISTED, ReportArgs};
use super::progress::ProgressLine;
use super::{EngineArgs, Failure, interrupt, notice, output, values};

/// The soups of a search that is given no `--soups`, and the further soups of one that is resumed with none.
const DEFAULT_SOUPS: u64 = 10_000;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A rule of any family under which empty space stays empty. Give several to get a line for each
    #[arg(long, value_name = "R", default_value = "conway")]
    rule: Vec<String>,
    /// Also look for .rule files in this folder
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
    /// Any text; a soup is the SHA-256 of this followed by its number, as on Catagolue
    #[arg(long, value_name = "S", default_value = "glidefield", allow_hyphen_values = true)]
    seed: String,
    /// Catagolue's name for how a soup is laid out, such as C2_4, D8_1 or 8x32
    #[arg(long, value_name = "NAME", default_value = "C1")]
    symmetry: Symmetry,
    /// The soups to run, in all shards together [default: 10000]
    #[arg(long, value_name = "N", value_parser = values::count)]
    soups: Option<u64>,
    /// Run only part I of M: the soups whose number leaves I − 1 when divided by M
    #[arg(long, value_name = "I/M")]
    shard: Option<Shard>,
    /// Keep the results in this folder as they come, and resume from any that are there
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    /// Run nothing, and sum the results in these folders
    #[arg(long, value_name = "DIR", num_args = 1..)]
    #[arg(conflicts_with_all = ["rule", "seed", "symmetry", "soups", "shard", "results"])]
    merge: Vec<PathBuf>,
    /// With --merge, also add up searches that have different seeds
    #[arg(long, requires = "merge")]
    any_seed: bool,
    /// Go on with the search whose results are in this folder or file, under its own rule, seed and symmetry
    #[arg(long, value_name = "DIR", conflicts_with_all = ["rule", "seed", "symmetry", "shard", "results", "merge"])]
    resume: Option<PathBuf>,
    /// Run nothing, and list the searches in the subfolders of this folder [default: those that the window has kept]
    #[arg(long, value_name = "DIR")]
    #[arg(conflicts_with_all = ["rule", "seed", "symmetry", "soups", "shard", "results", "merge", "resume", "finds"])]
    #[arg(conflicts_with_all = ["kind", "period", "speed", "sort", "csv"])]
    kept: Option<Option<PathBuf>>,
    /// Save the soup of each find as RLE in this folder
    #[arg(long, value_name = "DIR")]
    finds: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

#[derive(clap::Args)]
pub(super) struct SoupArgs {
    /// A search's seed followed by the soup's number, as the search prints it
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// The rule to give it
    #[arg(long, value_name = "R", default_value = "conway")]
    rule: String,
    /// Also look for .rule files in this folder
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
    /// The symmetry of the search
    #[arg(long, value_name = "NAME", default_value = "C1")]
    symmetry: Symmetry,
    /// Where to save it
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

/// The `soup` command: rebuilds one soup (random starting pattern) of a search from its seed and number, and saves it.
pub(super) fn soup(args: SoupArgs) -> Result<(), Failure> {
    output::save(&search::symmetric_soup(&args.text, find_rule(&args.rule, &args.rules)?, args.symmetry), &args.output)
}

/// The rule that `text` gives, perhaps from a `.rule` file in one of `folders`. It must have no grid.
fn find_rule(text: &str, folders: &[PathBuf]) -> Result<Rule, Failure> {
    let spec = files_with(folders)?.find_rule(text)?;
    if spec.grid.is_some() {
        return Err(Failure::message(format!("{text:?} has a grid, and soups run on the plane; leave the grid out")));
    }
    Ok(spec.rule)
}

/// The `search` command: runs random soups, or with `--merge` adds up earlier results, and prints the census (the count
/// of each kind of object).
pub(super) fn run(mut args: Args) -> Result<(), Failure> {
    if let Some(folder) = &args.kept {
        return args.report.list_kept(folder.clone());
    }
    if let Some(folder) = &args.finds {
        check_folder(folder)?;
    }
    if !args.merge.is_empty() {
        let (sum, outcome) = merge(&args.merge, args.any_seed)?;
        return report(&mut args, &sum, outcome);
    }
    if let Some(place) = &args.resume {
        let stored = search::stored_in(place)?;
        let more = if stored.remaining() == 0 && stored.shard == Shard::WHOLE { DEFAULT_SOUPS } else { 0 };
        let search = Search { soups: args.soups.unwrap_or(stored.search.soups.saturating_add(more)), ..stored.search };
        let folder = place.parent().filter(|_| place.is_file()).map_or(place.clone(), |own| Path::new(".").join(own));
        let (sum, outcome) = run_shard(Results::new(search, stored.shard), Some(&folder), &args.engine)?;
        return report(&mut args, &sum, outcome);
    }
    let rules = args.rule.clone();
    if let [rule] = &rules[..] {
        return search_rule(&mut args, rule);
    }
    let mut failures = Failures::default();
    for rule in rules {
        failures.note(search_rule(&mut args, &rule), &[rule])?;
    }
    failures.outcome()
}

/// Runs the search that `args` describe under `rule`, and prints its census. With several rules, each keeps its results
/// in a folder of its own, inside the one that was given.
fn search_rule(args: &mut Args, rule: &str) -> Result<(), Failure> {
    let search = Search {
        rule: search::rule_for_search(&find_rule(rule, &args.rules)?),
        seed: args.seed.clone(),
        symmetry: args.symmetry,
        soups: args.soups.unwrap_or(DEFAULT_SOUPS),
    };
    let is_one_of_many = args.rule.len() > 1;
    let folder = args.results.as_ref().map(|all| if is_one_of_many { search.folder_in(all) } else { all.clone() });
    let results = Results::new(search, args.shard.unwrap_or(Shard::WHOLE));
    let (sum, outcome) = run_shard(results, folder.as_deref(), &args.engine)?;
    report(args, &sum, outcome)
}

/// Prints the census `sum`, and saves its finds. A partial census is printed too, before the failure in `outcome` is
/// returned.
fn report(args: &mut Args, sum: &Merged, outcome: Result<(), Failure>) -> Result<(), Failure> {
    if let Some(FirstRelease { soups, explosive, unsettled }) = sum.census.counted_otherwise() {
        notice(&format!(
            "{soups} of these soups were counted by glidefield 0.1, which knew no growing objects; its {explosive} \
             explosive and {unsettled} unsettled soups may hold some, and are listed apart, in the JSON as \
             first_release"
        ));
    }
    let saved = args.finds.as_deref().map_or(Ok(()), |folder| save_finds(sum, folder));
    let printed = args.report.print(sum, args.rule.len() > 1);
    // If the search failed, only that failure is returned. So if saving the notable soups (random starting patterns)
    // failed too, print that second failure here.
    if let (Err(_), Err(Failure::Failed(reason))) = (&outcome, &saved) {
        notice(reason);
    }
    outcome.and(saved).and(printed)
}

/// Adds up the search results saved in the folders `places`. The inner result is an error if some shards (parts of the
/// search) are missing or unfinished; the incomplete sum is still returned beside it.
fn merge(places: &[PathBuf], any_seed: bool) -> Result<(Merged, Result<(), Failure>), Failure> {
    let sum = if any_seed { search::merge_seeds(places)? } else { search::merge(places)? };
    let mut gaps = Vec::new();
    for (shards, state) in [(&sum.missing, "missing"), (&sum.unfinished, "unfinished")] {
        if !shards.is_empty() {
            let names: Vec<String> = shards.iter().take(LISTED).map(Shard::to_string).collect();
            let more =
                if shards.len() > LISTED { format!(" and {} more", shards.len() - LISTED) } else { String::new() };
            gaps.push(format!("{state} shards: {}{more}", names.join(", ")));
        }
    }
    if gaps.is_empty() {
        return Ok((sum, Ok(())));
    }
    Ok((sum, Err(Failure::message(format!("the sum is incomplete; {}", gaps.join("; "))))))
}

/// Creates `folder` if need be, and fails now, before the search, if notable soups (random starting patterns) could not
/// be saved in it.
fn check_folder(folder: &Path) -> Result<(), Failure> {
    std::fs::create_dir_all(folder).map_err(|error| Failure::message(format!("{}: {error}", folder.display())))?;
    Ok(format::check_writable(&folder.join("find.rle"))?)
}

/// Runs the shard (share of a search's soups) of the empty `results`, resuming from and saving to any folder at `path`.
///
/// Returns the census (the count of each kind of object), and beside it any failure that cut the search short or kept
/// it from being saved, so that the census can still be printed. The outer result is an error only if no census would
/// be lost.
fn run_shard(
    mut results: Results,
    path: Option<&Path>,
    engine: &EngineArgs,
) -> Result<(Merged, Result<(), Failure>), Failure> {
    results.search.check()?;
    let symmetry = results.search.symmetry;
    let mut folder = path.map(|path| ResultsFolder::resume(path, &mut results)).transpose()?;
    if results.search.symmetry != symmetry {
        notice(&format!(
            "this search was begun on the mirror images of Catagolue's soups, and keeps to them: its symmetry is {}",
            results.search.symmetry
        ));
    }
    let mut searcher = Searcher::new(&results.search, &engine.options())?;
    let cancel = interrupt();
    let mut progress = ProgressLine::new();
    let share = results.shard.share(results.search.soups);
    let mut outcome = Ok(());
    while results.remaining() > 0 && !cancel.is_cancelled() && outcome.is_ok() {
        outcome = searcher.round(&mut results, &cancel).map_err(Failure::from);
        if let (Some(folder), Ok(())) = (&mut folder, &outcome) {
            outcome = folder.save_if_due(&results).map_err(Failure::from);
        }
        progress.show(&results.census.soups.into(), &share.into(), "soups");
    }
    drop(progress);
    log::info!("the GPU took the census of {} soups", searcher.on_gpu());
    let stored = folder.as_mut().map_or(Ok(()), |folder| folder.save(&results));
    let is_kept = path.is_some() && stored.is_ok();
    let is_whole = results.remaining() == 0;
    outcome = outcome.and(stored.map_err(Failure::from));
    let was_refused = outcome.is_err() && results.census.soups == 0;
    if !is_whole && !was_refused {
        let next = if is_kept { "the same command resumes" } else { "with --results DIR a search can be resumed" };
        notice(&format!("stopped after {} of {share} soups; {next}", results.census.soups));
        outcome = outcome.and(Err(Failure::Interrupted));
    }
    match outcome {
        Err(failure) if !is_whole && (is_kept || results.census.soups == 0) => Err(failure),
        _ => {
            let shard = results.shard;
            let mut sum = Merged::from(results);
            if !is_whole {
                sum.unfinished.push(shard);
            }
            Ok((sum, outcome))
        }
    }
}

/// Saves as RLE in `folder` the soup (random starting pattern) of each find (notable result) in `sum`. No different
/// pattern is overwritten.
fn save_finds(sum: &Merged, folder: &Path) -> Result<(), Failure> {
    for (find, number) in sum.census.finds() {
        let soup = sum.soup(number);
        // A file of this name may hold a soup (random starting pattern) from another seed or rule. So reuse the name
        // only if the file holds the same soup.
        let is_free = |path: &PathBuf| {
            let is_same = |found: format::Loaded| {
                found.pattern.setting.rule.family() == soup.setting.rule.family()
                    && found.pattern.body.cells() == soup.body.cells()
            };
            !path.is_file() || format::Rules::default().read_path(path, None).is_ok_and(is_same)
        };
        output::save(&soup, &format::free_name(folder, &find.file_stem(number), "rle", is_free))?;
    }
    Ok(())
}
