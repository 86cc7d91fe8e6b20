//! Saving a pattern. [`Destination::save`] is the one function that does it, and it keeps two promises: what it writes
//! reopens under the same rule and evolves the same, and it replaces no input with less than the input held.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use glidefield_model::rule::RuleSpec;
use glidefield_model::{Bounds, Pattern, Rule};
use glidefield_process::replace::{self, FileAccess, buffered, replace, resolved};
use num_bigint::BigUint;

use super::error::WriteError;
use super::file_format::Format;
use super::outline::Outline;
use super::rules::Rules;
use super::stream::Gzip;
use super::written_text::written_comments;
use super::{inputs, life, limits, macrocell, plaintext, png, points, rle};

/// Where and how a pattern is to be saved.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    /// The file to write, or `-` for standard output.
    pub(super) path: &'a Path,
    format: Format,
    gzip: bool,
    /// Whether the user has been asked about replacing this very file, and has agreed.
    is_confirmed: bool,
    /// The permissions to give the saved file.
    access: FileAccess<'a>,
}

impl<'a> Destination<'a> {
    /// A destination at `path`, in the format that its extension names. Fails if that is no format that can be saved.
    pub fn named(path: &'a Path) -> Result<Self, WriteError> {
        let (format, gzip) =
            Format::for_saving(path).ok_or_else(|| WriteError::Extension(path.display().to_string()))?;
        Ok(Self::in_format(path, format, gzip))
    }

    /// A destination in `format`, compressed or not, whatever the name.
    pub fn in_format(path: &'a Path, format: Format, gzip: bool) -> Self {
        Self { path, format, gzip, is_confirmed: false, access: FileAccess::Usual }
    }

    /// Records that the user has agreed to lose whatever is in the file.
    pub fn confirmed(self) -> Self {
        Self { is_confirmed: true, ..self }
    }

    fn is_standard_output(&self) -> bool {
        self.path == Path::new("-")
    }

    /// Finds out now whether a pattern under `rule` could be saved here, so that a long run does not end in a refusal.
    pub fn check(&self, rule: &Rule) -> Result<(), WriteError> {
        self.rule_to_write(rule)?;
        if self.is_standard_output() { Ok(()) } else { check_writable(self.path) }
    }

    /// `rule` in the form in which this destination's format must record it. Fails if the format cannot, or if saving
    /// would lose part of a file that was read from this path and the user has not agreed to that.
    fn rule_to_write(&self, rule: &Rule) -> Result<Rule, WriteError> {
        if self.is_standard_output() {
            return rule_for(self.format, rule, None);
        }
        let rule = rule_for(self.format, rule, Some(self.path))?;
        if !self.is_confirmed {
            inputs::check_replacement(self.path, &rule)?;
        }
        Ok(rule)
    }

    /// Writes `pattern` to standard output, or replaces the file atomically, and returns warnings for the user about
    /// what the format drops or other programs will not see. A front end calls this through [`super::Files::save`],
    /// which reports the warnings.
    pub fn save(&self, pattern: &Pattern) -> Result<Vec<String>, WriteError> {
        let mut notices = Vec::new();
        let rule = self.rule_to_write(&pattern.setting.rule)?;
        let pattern = restated(pattern, rule, self.format, &mut notices)?;
        let fill = |out: &mut dyn Write| {
            if self.gzip {
                write_gzipped(&pattern, self.format, out)
            } else {
                write_as_it_is(&pattern, self.format, out)
            }
        };
        if self.is_standard_output() {
            notices.extend(buffered(io::stdout().lock(), fill)?);
        } else {
            notices.extend(replace(self.path, self.access, fill).map_err(|error| name_file(error, self.path))?);
            inputs::note_saved(self.path, &pattern);
        }
        Ok(notices)
    }
}

/// Finds out now whether a file could be saved at `path`.
pub fn check_writable(path: &Path) -> Result<(), WriteError> {
    replace::check_writable(path).map_err(|error| WriteError::File { file: path.display().to_string(), error })
}

/// Writes `pattern` to `out` in `format`, so that it can be read with no `.rule` file beside it. Returns warnings for
/// the user about what the format drops or other programs will not see.
pub(crate) fn write(pattern: &Pattern, format: Format, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let mut notices = Vec::new();
    let pattern = restated(pattern, rule_for(format, &pattern.setting.rule, None)?, format, &mut notices)?;
    notices.extend(write_as_it_is(&pattern, format, out)?);
    Ok(notices)
}

/// Whether `format` has only live and dead cells, and no room for a rule's table.
fn is_plain(format: Format) -> bool {
    Format::WRITTEN.contains(&format) && !matches!(format, Format::Rle | Format::Macrocell)
}

/// Whether a reader of `file` would find this same `rule` from its name alone, so that its table need not be embedded.
/// A `file` of `None` means text that is in no folder, such as the clipboard's. Always true for a rule that no `.rule`
/// file defines.
fn is_found_by_name(rule: &Rule, file: Option<&Path>) -> bool {
    if !rule.file().is_some_and(|own| own.defines_rule) {
        return true;
    }
    let is_found_by =
        |rules: Rules| rules.find(&rule.to_string()).is_ok_and(|(it, _)| it.rule.family() == rule.family());
    let Some(file) = file else { return is_found_by(Rules::installed(&[])) };
    // A file that is saved through a symbolic link may later be opened by the link's name or by the target's, so the
    // rule must be found beside both.
    let target = resolved(file).ok().filter(|target| target != file);
    target.as_deref().into_iter().chain([file]).all(|name| is_found_by(Rules::installed(&[]).beside(name)))
}

/// `rule` in a form that reads back the same from a `file` of this `format`; `None` means text in no folder. RLE and
/// macrocell embed the rule's table if need be. Other formats use its name or its two-state base, or fail.
fn rule_for(format: Format, rule: &Rule, file: Option<&Path>) -> Result<Rule, WriteError> {
    // `is_plain` means a format other than RLE and macrocell. `has_marks` means a History or Super rule, whose extra
    // states annotate the cells of its two-state base.
    if !is_plain(format) {
        return Ok(rule.clone().embedded(rule.text_to_embed().is_some() || !is_found_by_name(rule, file)));
    }
    if !rule.has_marks() && is_found_by_name(rule, file) {
        return Ok(rule.clone().embedded(false));
    }
    // Fall back on the two-state rule if there is one: every two-state rule can be written as a notation, which needs
    // no table.
    match rule.base().filter(|_| rule.has_marks() || rule.states() == 2) {
        Some(base) => Ok(base.into()),
        None if rule.states() == 2
            && let Ok(plain) = Rule::new(rule.family().clone()) =>
        {
            Ok(plain)
        }
        None => Err(WriteError::Table { format, rule: rule.to_string() }),
    }
}

/// Converts `pattern` to `rule`, the form of its rule that `format` can record. Marks (annotating states, as in
/// LifeHistory) are dropped with a notice if `rule` has none. Fails if a two-state format would lose any other state,
/// including a boundary mark, which changes how the cells evolve.
fn restated<'a>(
    pattern: &'a Pattern,
    rule: Rule,
    format: Format,
    notices: &mut Vec<String>,
) -> Result<Cow<'a, Pattern>, WriteError> {
    let own = &pattern.setting.rule;
    let are_mere_marks = || own.has_marks() && !pattern.body.state_counts().contains_key(&Rule::BOUNDARY);
    if is_plain(format) && pattern.body.has_states() && !are_mere_marks() {
        return Err(WriteError::States(format));
    }
    if own.has_marks() && !rule.has_marks() {
        notices.push(format!("{format} has no marks, so the live cells were saved, under {rule}"));
    }
    Ok(if rule == *own { Cow::Borrowed(pattern) } else { Cow::Owned(pattern.clone().under(rule)?) })
}

/// Fails if `pattern` is too large for `format`, or could not be read back. Runs before anything is expanded or
/// written.
fn check(pattern: &Pattern, format: Format) -> Result<(), WriteError> {
    // Skip finding the pattern's bounding box when no size limit needs it: a large quadtree takes longer to measure
    // than to write.
    let has_no_size_limit =
        matches!(format, Format::Macrocell | Format::Rle) && pattern.setting.topology.size() == (None, None);
    let bounds = if has_no_size_limit { None } else { pattern.body.bounds() };
    if let Some(reason) = why_unreadable(pattern, bounds.as_ref()) {
        return Err(WriteError::Unreadable(reason));
    }
    let fits_box = |most: u128| {
        bounds
            .as_ref()
            .is_none_or(|Bounds { width, height, .. }| width * height <= most.into() && *width <= limits::LINE.into())
    };
    let is_past_64_bits = bounds.as_ref().is_some_and(|bounds| bounds.to_rect().is_none());
    let limit = match format {
        Format::Plaintext if !fits_box(limits::PICTURE) => "a box of 2^32 cells, 2^24 wide",
        Format::Png if !fits_box(limits::PIXELS) => "a box of 2^30 cells, 2^24 wide",
        Format::Life106 | Format::Points if is_past_64_bits || pattern.body.count() > limits::LISTED.into() => {
            "2^28 cells with 64-bit coordinates"
        }
        _ => return Ok(()),
    };
    Err(WriteError::Limit { format, limit })
}

/// The reason, if there is one, that `pattern` could not be read back from any format. `bounds` is the box around its
/// cells, which may be `None` if it is empty or its board is unbounded.
fn why_unreadable(pattern: &Pattern, bounds: Option<&Bounds>) -> Option<String> {
    let board = pattern.setting.topology;
    if let Some(flaw) = board.flaw().or_else(|| pattern.setting.rule.flaw(&board)) {
        return Some(format!("its board has {flaw}"));
    }
    if board.size() != (None, None) && bounds.is_some_and(|bounds| !board.holds(bounds)) {
        return Some("it does not fit on its board".into());
    }
    if usize::from(pattern.body.highest_state()) >= pattern.setting.rule.states() {
        return Some("a cell is in a state that its rule lacks".into());
    }
    let comments: usize = written_comments(pattern).iter().map(|line| line.len() + limits::COMMENT_OVERHEAD).sum();
    if comments > limits::COMMENTS {
        return Some("its comments are longer than 16 MiB".into());
    }
    if *pattern.setting.signed_generation().magnitude() >= BigUint::from(10u8).pow(limits::DIGITS as u32) {
        return Some("its generation has more than 2,000 digits".into());
    }
    None
}

/// Checks the limits of `format` and calls its writer, without first adapting the pattern's rule. Returns warnings for
/// the user about what other programs will not see or cannot read.
fn write_as_it_is(pattern: &Pattern, format: Format, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    check(pattern, format)?;
    let mut notices = match format {
        Format::Rle => rle::write(pattern, out),
        Format::Plaintext => plaintext::write(pattern, out),
        Format::Life106 => life::write(pattern, out),
        Format::Macrocell => macrocell::write(pattern, out),
        Format::Points => points::write(pattern, out),
        Format::Png => png::write(pattern, out),
        _ => Err(WriteError::ReadOnly(format)),
    }?;
    if format == Format::Macrocell && pattern.setting.rule.range().is_some() {
        notices.push("Golly opens a pattern under a range rule only as RLE".into());
    }
    Ok(notices)
}

/// The cells and the rule as RLE, with no position and no comments: what goes on the clipboard.
pub fn to_rle(pattern: &Pattern) -> Result<String, WriteError> {
    let mut text = Vec::new();
    let spec = RuleSpec { rule: rule_for(Format::Rle, &pattern.setting.rule, None)?, ..RuleSpec::of(&pattern.setting) };
    let outline = Outline::of(&pattern.body)?;
    rle::write_cells(&outline, outline.margin(&pattern.setting), &spec, &mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Saves a `pattern` that could not be saved as `path`, in a new file beside it or else in the system's temporary
/// folder: as a macrocell, which holds any size, or failing that as RLE, which takes less memory. Returns the new path.
/// The new file is no more widely readable than the one at `path`. Warnings from saving are dropped, as they would only
/// be about what Golly can read.
pub fn rescue(pattern: &Pattern, path: &Path) -> Result<PathBuf, WriteError> {
    let name = path.file_name().map(|name| name.to_string_lossy()).filter(|name| name != "-").unwrap_or("board".into());
    let stem = Path::new(name.strip_suffix(".gz").unwrap_or(&name)).with_extension("");
    let attempt = |folder: &Path, access: FileAccess<'_>, format: Format| {
        let is_free = |other: &PathBuf| other != path && other.symlink_metadata().is_err();
        let kept = free_name(folder, &stem.to_string_lossy(), format.extension(), is_free);
        Destination { access, ..Destination::in_format(&kept, format, false) }.save(pattern)?;
        Ok::<_, WriteError>(kept)
    };
    let within = |folder: &Path, access: FileAccess<'_>| {
        attempt(folder, access, Format::Macrocell).or_else(|error| attempt(folder, access, Format::Rle).or(Err(error)))
    };
    // In the system's temporary folder, only the owner may read the saved pattern: the intended file's folder may be
    // all that kept the pattern private.
    within(path.parent().unwrap_or(Path::new("")), FileAccess::Like(path))
        .or_else(|error| within(&std::env::temp_dir(), FileAccess::OwnerOnly).or(Err(error)))
}

/// The first of `stem`, `stem-2`, `stem-3` and so on, with `extension` and in `folder`, that `is_free`.
pub fn free_name(folder: &Path, stem: &str, extension: &str, is_free: impl Fn(&PathBuf) -> bool) -> PathBuf {
    let suffixes = std::iter::once(String::new()).chain((2..).map(|copy| format!("-{copy}")));
    suffixes.map(|suffix| folder.join(format!("{stem}{suffix}.{extension}"))).find(is_free).unwrap_or_default()
}

/// Adds `path` to an I/O error, so that its message names the file. Other errors are unchanged.
fn name_file(error: WriteError, path: &Path) -> WriteError {
    match error {
        WriteError::Io(error) => WriteError::File { file: path.display().to_string(), error },
        other => other,
    }
}

/// Writes `pattern` in `format` to `out`, compressed with gzip. Returns warnings for the user about what other programs
/// will not see or cannot read.
fn write_gzipped(pattern: &Pattern, format: Format, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let mut gzip = Gzip::new(out);
    let notices = buffered(&mut gzip, |out| write_as_it_is(pattern, format, out))?;
    gzip.finish()?;
    Ok(notices)
}
