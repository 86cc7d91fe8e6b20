//! Printing a search's census: as a report for people, as a line among those of other rules, as JSON or as CSV.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use glidefield_search::{
    self as search, Filter, FirstRelease, Lister, Merged, ObjectKind, Order, Row, SpeedFilter, Symmetry,
};
use serde_json::json;

use super::batch::Failures;
use super::terminal::printable;
use super::{Failure, print_line, values};

/// The most kinds of object that the text report lists, and the most shards (parts of a search) that an error names.
pub(super) const LISTED: usize = 20;
/// The most speeds that the line of one rule among several names.
const SPEEDS_IN_A_LINE: usize = 5;

#[derive(clap::Args)]
#[command(next_help_heading = "Census")]
pub(super) struct ReportArgs {
    /// List only the objects of this kind
    #[arg(long, value_name = "K", ignore_case = true, value_parser = one_of(ObjectKind::ALL, ObjectKind::name))]
    kind: Option<ObjectKind>,
    /// List only the objects of this period
    #[arg(long, value_name = "P", value_parser = values::count)]
    period: Option<u64>,
    /// List only the spaceships of this speed, such as c/2, "c/4 diagonal" or oblique
    #[arg(long, value_name = "V")]
    speed: Option<SpeedFilter>,
    /// The order of the objects. The longest period, the fastest ship or the most cells come first
    #[arg(long, value_name = "BY", default_value = "commonest", ignore_case = true)]
    #[arg(value_parser = one_of(Order::ALL, Order::name))]
    sort: Order,
    /// Print the whole census as JSON
    #[arg(long)]
    json: bool,
    /// Print the whole census as CSV, with a row for each kind of object
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Whether an earlier census has printed the CSV's headings.
    #[arg(skip)]
    has_printed: bool,
}

/// A parser of the `name` of any of `all`.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find =
        move |text: String| all.into_iter().find(|&it| name(it).eq_ignore_ascii_case(&text)).ok_or("no such name");
    PossibleValuesParser::new(all.map(name)).try_map(find)
}

impl ReportArgs {
    /// Prints the census `sum` as these options ask. As text, one of several takes a single line.
    pub(super) fn print(&mut self, sum: &Merged, is_one_of_many: bool) -> Result<(), Failure> {
        let filter = Filter { kind: self.kind, period: self.period, speed: self.speed };
        let rows = Lister::new(&sum.search.rule).rows(&sum.census, &filter, self.sort);
        let text = if self.json {
            sum.json_of(&rows).to_string()
        } else if self.csv {
            let mut bytes = Vec::new();
            search::write_csv(sum, &rows, !self.has_printed, &mut bytes)?;
            String::from_utf8_lossy(&bytes).trim_end_matches('\n').to_owned()
        } else if is_one_of_many {
            format!("{}; {}", totals(sum), ships_in_brief(&rows))
        } else {
            // Whoever asks for some objects wants them all.
            for_people(sum, &rows, if filter == Filter::default() { LISTED } else { usize::MAX }).join("\n")
        };
        self.has_printed = true;
        if text.is_empty() { Ok(()) } else { Ok(print_line(text)?) }
    }

    /// Prints a line for each search in a subfolder of `folder`, or else of the folder in which the window keeps them.
    pub(super) fn list_kept(&self, folder: Option<PathBuf>) -> Result<(), Failure> {
        if let Some(folder) = folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Failure::message(format!("{}: there is no such folder", folder.display())));
        }
        let Some(folder) = folder.or_else(search::kept_folder) else {
            return Err(Failure::message("there is no home folder, so name the folder of searches"));
        };
        let mut failures = Failures::default();
        for kept in search::kept_with_folders(&folder) {
            let printed = kept.map_err(Failure::from).and_then(|(place, results)| {
                let search = &results.search;
                let soups = results.census.soups;
                let line = if self.json {
                    let rule = search.rule.to_string();
                    let folder = place.display().to_string();
                    json!({ "folder": folder, "rule": rule, "seed": search.seed, "symmetry": search.symmetry, "soups": soups })
                        .to_string()
                } else {
                    let about = format!("{soups} {} soups under {}, seed {:?}", search.symmetry, search.rule, search.seed);
                    printable(&format!("{}: {about}", place.display())).to_string()
                };
                Ok(print_line(line)?)
            });
            failures.note(printed, &[])?;
        }
        failures.outcome()
    }
}

fn object_count(sum: &Merged) -> f64 {
    sum.census.objects.values().fold(0.0, |total, seen| total + seen.count as f64)
}

/// The first line of a report: what was run, and how much came of it.
fn totals(sum: &Merged) -> String {
    let Merged { search, census, .. } = sum;
    let total = object_count(sum);
    let symmetry = if search.symmetry == Symmetry::default() { String::new() } else { format!("{} ", search.symmetry) };
    format!(
        "{} {symmetry}soups under {}:  {total} objects of {} kinds, {:.1} a soup; {} explosive, {} unsettled",
        census.soups,
        printable(&search.rule.to_string()),
        census.objects.len(),
        total / census.soups.max(1) as f64,
        census.explosive.count,
        census.unsettled.count
    )
}

/// The first few speeds among `rows`, such as `ships at c/4 diagonal, c/2 orthogonal`.
fn ships_in_brief(rows: &[Row]) -> String {
    let mut speeds: Vec<String> = Vec::new();
    for speed in rows.iter().filter_map(|row| row.speed).map(|speed| speed.to_string()) {
        if !speeds.contains(&speed) {
            speeds.push(speed);
        }
    }
    let more = speeds.split_off(speeds.len().min(SPEEDS_IN_A_LINE)).len();
    match more {
        _ if speeds.is_empty() => "no ships".into(),
        0 => format!("ships at {}", speeds.join(", ")),
        _ => format!("ships at {} and {more} more speeds", speeds.join(", ")),
    }
}

/// An object's code, with its name and its speed if it has them.
fn label(row: &Row) -> String {
    let name = row.name.map(|name| format!(" ({name})")).unwrap_or_default();
    let speed = row.speed.map(|speed| format!(", {speed}")).unwrap_or_default();
    format!("{}{name}{speed}", row.code)
}

/// The census `sum` as lines of text: the totals, the first `most` objects of `rows`, the spaceships that those leave
/// out, and the notable soups.
fn for_people(sum: &Merged, rows: &[Row], most: usize) -> Vec<String> {
    let Merged { search, census, .. } = sum;
    let total = object_count(sum);
    let mut lines = vec![totals(sum)];
    if let Some(FirstRelease { soups, explosive, unsettled }) = census.counted_otherwise() {
        lines.push(format!("Of those, glidefield 0.1 counted {soups}: {explosive} explosive, {unsettled} unsettled"));
    }
    let counted = || rows.iter().filter(|row| !row.is_escaping);
    let line = |row: &Row| format!("{:>12} {:>6.2}%  {}", row.count, 100.0 * row.count as f64 / total, label(row));
    lines.extend(counted().take(most).map(line));
    let rarer: Vec<String> = counted().skip(most).filter(|row| row.speed.is_some()).take(most).map(line).collect();
    if !rarer.is_empty() {
        lines.push("\nOther spaceships:".into());
        lines.extend(rarer);
    }
    let mut escaping = rows.iter().filter(|row| row.is_escaping).take(most).peekable();
    if escaping.peek().is_some() {
        lines.push(
            "\nSpaceships that leave explosive or unsettled soups, with the soups in which each was seen:".into(),
        );
        lines.extend(escaping.map(|row| format!("{:>12}  {}", row.count, label(row))));
    }
    let finds = census.finds();
    if !finds.is_empty() {
        let is_plain = search.symmetry == Symmetry::default();
        let option = if is_plain { String::new() } else { format!(" --symmetry {}", search.symmetry) };
        let rule = printable(&search.rule.to_string()).to_string();
        let is_one_word = rule.chars().all(|letter| letter.is_ascii_alphanumeric() || "/,.-+_@".contains(letter));
        let rule = if is_one_word { rule } else { format!("'{}'", rule.replace('\'', r"'\''")) };
        lines.push(format!("\nFinds; open one with: glidefield soup SOUP --rule {rule}{option} | glidefield -"));
    }
    for (find, number) in finds {
        lines.push(format!("  {:24}  {}", printable(&sum.soup_text(number)), find.describe(&search.rule)));
    }
    lines
}
