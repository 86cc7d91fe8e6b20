//! `search`: a census of random soups, or the sum of several; and `soup`, which gives back any one of them.

use std::path::{Path, PathBuf};

use glidefield_analysis::with_name;
use glidefield_format as format;
use glidefield_search::{
    self as search, Census, FirstRelease, Merged, Results, ResultsFolder, Search, Searcher, Shard, Symmetry,
};

use super::progress::ProgressLine;
use super::terminal::printable;
use super::{EngineArgs, Failure, interrupt, notice, output, print_line, values};

/// The most kinds of object that the text report lists, and the most shards (parts of a search) that an error names.
const LISTED: usize = 20;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A rule of two states and 3 × 3 cells, without B0
    #[arg(long, value_name = "R", default_value = "conway")]
    rule: String,
    /// Any text; a soup is the SHA-256 of this followed by its number, as on Catagolue
    #[arg(long, value_name = "S", default_value = "glidefield", allow_hyphen_values = true)]
    seed: String,
    /// Catagolue's name for how a soup is laid out, such as C2_4, D8_1 or 8x32
    #[arg(long, value_name = "NAME", default_value = "C1")]
    symmetry: Symmetry,
    /// The soups to run, in all shards together
    #[arg(long, value_name = "N", default_value = "10000", value_parser = values::count)]
    soups: u64,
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
    /// Save the soup of each find as RLE in this folder
    #[arg(long, value_name = "DIR")]
    finds: Option<PathBuf>,
    /// Print the whole census as JSON
    #[arg(long)]
    json: bool,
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
    /// The symmetry of the search
    #[arg(long, value_name = "NAME", default_value = "C1")]
    symmetry: Symmetry,
    /// Where to save it
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

/// The `soup` command: rebuilds one soup (random starting pattern) of a search from its seed and number, and saves it.
pub(super) fn soup(args: SoupArgs) -> Result<(), Failure> {
    output::save(&search::symmetric_soup(&args.text, search::parse_rule(&args.rule)?, args.symmetry), &args.output)
}

/// The `search` command: runs random soups, or with `--merge` adds up earlier results, and prints the census (the count
/// of each kind of object). A partial census is printed too, before the failure is returned.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    if let Some(folder) = &args.finds {
        check_folder(folder)?;
    }
    let (sum, outcome) = if args.merge.is_empty() { run_shard(&args)? } else { merge(&args.merge)? };
    if let Some(FirstRelease { soups, explosive, unsettled }) = sum.census.counted_otherwise() {
        notice(&format!(
            "{soups} of these soups were counted by glidefield 0.1, which knew no growing objects; its {explosive} \
             explosive and {unsettled} unsettled soups may hold some, and are listed apart, in the JSON as \
             first_release"
        ));
    }
    let saved = args.finds.as_deref().map_or(Ok(()), |folder| save_finds(&sum.search, &sum.census, folder));
    let printed =
        print_line(if args.json { sum.json().to_string() } else { for_people(&sum.search, &sum.census).join("\n") });
    // If the search failed, only that failure is returned. So if saving the notable soups (random starting patterns)
    // failed too, print that second failure here.
    if let (Err(_), Err(Failure::Failed(reason))) = (&outcome, &saved) {
        notice(reason);
    }
    outcome.and(saved).and(printed.map_err(Failure::from))
}

/// Adds up the search results saved in the folders `places`. The inner result is an error if some shards (parts of the
/// search) are missing or unfinished; the incomplete sum is still returned beside it.
fn merge(places: &[PathBuf]) -> Result<(Merged, Result<(), Failure>), Failure> {
    let sum = search::merge(places)?;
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

/// Runs this process's shard (share) of the search's random soups, resuming from and saving to any `--results` folder.
///
/// Returns the census (the count of each kind of object), and beside it any failure that cut the search short or kept
/// it from being saved, so that the census can still be printed. The outer result is an error only if no census would
/// be lost.
fn run_shard(args: &Args) -> Result<(Merged, Result<(), Failure>), Failure> {
    let search = Search {
        rule: search::parse_rule(&args.rule)?,
        seed: args.seed.clone(),
        symmetry: args.symmetry,
        soups: args.soups,
    };
    let mut results = Results::new(search, args.shard.unwrap_or(Shard::WHOLE));
    results.search.check()?;
    let mut folder = args.results.as_deref().map(|path| ResultsFolder::resume(path, &mut results)).transpose()?;
    if results.search.symmetry != args.symmetry {
        notice(&format!(
            "this search was begun on the mirror images of Catagolue's soups, and keeps to them: its symmetry is {}",
            results.search.symmetry
        ));
    }
    let mut searcher = Searcher::new(&results.search, &args.engine.options())?;
    let cancel = interrupt();
    let mut progress = ProgressLine::new();
    let share = results.shard.share(args.soups);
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
    let is_kept = args.results.is_some() && stored.is_ok();
    let is_whole = results.remaining() == 0;
    outcome = outcome.and(stored.map_err(Failure::from));
    let was_refused = outcome.is_err() && results.census.soups == 0;
    if !is_whole && !was_refused {
        let next = if is_kept { "the same command resumes" } else { "with --results DIR a search can be resumed" };
        notice(&format!("stopped after {} of {share} soups; {next}", results.census.soups));
        outcome = outcome.and(Err(Failure::Interrupted));
    }
    let Results { search, shard, census } = results;
    match outcome {
        Err(failure) if !is_whole && (is_kept || census.soups == 0) => Err(failure),
        _ => {
            let unfinished = if is_whole { Vec::new() } else { vec![shard] };
            Ok((Merged { search, census, missing: Vec::new(), unfinished }, outcome))
        }
    }
}

/// Saves as RLE in `folder` the soup (random starting pattern) of each find (notable result) in `census`. No different
/// pattern is overwritten.
fn save_finds(search: &Search, census: &Census, folder: &Path) -> Result<(), Failure> {
    for (find, number) in census.finds() {
        let soup = search.soup(number);
        // A file of this name may hold a soup (random starting pattern) from another seed or rule. So reuse the name
        // only if the file holds the same soup.
        let is_free = |path: &PathBuf| {
            let is_same = |found: format::Loaded| {
                found.pattern.setting == soup.setting && found.pattern.body.cells() == soup.body.cells()
            };
            !path.is_file() || format::Rules::default().read_path(path, None).is_ok_and(is_same)
        };
        output::save(&soup, &format::free_name(folder, &find.file_stem(number), "rle", is_free))?;
    }
    Ok(())
}

/// The results of a soup search as lines of text: the totals, the commonest objects, and the notable soups. A soup is a
/// random starting pattern, and `census` counts what the soups left. At most `LISTED` kinds of object are listed.
fn for_people(search: &Search, census: &Census) -> Vec<String> {
    // An `apgcode` is the standard code for an object's shape.
    let named = |apgcode: &str| with_name(apgcode, &search.rule);
    let ranked = census.ranked();
    let total: f64 = ranked.iter().map(|(_, seen)| seen.count as f64).sum::<f64>().abs();
    let symmetry = Some(search.symmetry).filter(|&symmetry| symmetry != Symmetry::default());
    let mut lines = vec![format!(
        "{} {}soups under {}:  {total} objects of {} kinds, {:.1} a soup; {} explosive, {} unsettled",
        census.soups,
        symmetry.map(|name| format!("{name} ")).unwrap_or_default(),
        search.rule,
        ranked.len(),
        total / census.soups.max(1) as f64,
        census.explosive.count,
        census.unsettled.count
    )];
    if let Some(FirstRelease { soups, explosive, unsettled }) = census.counted_otherwise() {
        lines.push(format!("Of those, glidefield 0.1 counted {soups}: {explosive} explosive, {unsettled} unsettled"));
    }
    for (apgcode, seen) in ranked.iter().take(LISTED) {
        lines.push(format!("{:>12} {:>6.2}%  {}", seen.count, 100.0 * seen.count as f64 / total, named(apgcode)));
    }
    let finds = census.finds();
    if !finds.is_empty() {
        let option = symmetry.map(|name| format!(" --symmetry {name}")).unwrap_or_default();
        lines.push(format!(
            "\nFinds; open one with: glidefield soup SOUP --rule {}{option} | glidefield -",
            search.rule
        ));
    }
    for (find, number) in finds {
        lines.push(format!("  {:24}  {}", printable(&search.soup_text(number)), find.describe(&search.rule)));
    }
    lines
}
