//! Rules that have a `.rule` file, and where they are looked for.
//!
//! A name is looked for in the pattern itself, in its zip archive, in the folder beside it and the user's folders,
//! among our own rules, and last in Golly's folders. The first file that is found counts.

mod appearance;
mod compile;
mod file;
mod table;
mod tree;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glidefield_assets::{RULE_TABLES, RuleTable};
use glidefield_model::rule::{self, RuleError, RuleFile, RuleSpec};
use glidefield_model::{Family, Rule};
use glidefield_process::replace::folder_of;

pub(super) use self::file::{RuleSource, is_called, is_run_together, starts_rule};
use self::file::{STEPPING, is_valid_name};
use super::error::{Cause, ReadError};
use super::limits;
use super::strings::quoted;

/// Golly has these in its program, and has no file for them.
const BUILT_INTO_GOLLY: [&str; 3] = ["JvN29", "Nobili32", "Hutton32"];

/// Where to look for a rule that a pattern names. By default: in the pattern, in its zip, beside it, and among our own.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// The folders that are searched before our own rules.
    early: Vec<PathBuf>,
    /// The folders that are searched after our own rules.
    late: Vec<PathBuf>,
    /// The rule that the user wants in place of the pattern's own.
    pub(super) chosen: Option<String>,
    /// The rules in the pattern.
    pub(super) embedded: Vec<RuleSource>,
    /// The rules in each zip archive around the pattern.
    pub(super) zipped: Vec<Arc<[ZippedRule]>>,
    /// The pattern's path through those archives.
    pub(super) zipped_pattern: String,
}

/// A `.rule` file in a zip archive.
#[derive(Debug)]
pub(super) struct ZippedRule {
    pub path: String,
    /// Its contents, or why they could not be had.
    pub bytes: Result<Vec<u8>, String>,
}

/// A rule, and what the user should know about how its file was read.
pub(crate) type Found = (Rule, Vec<String>);

/// The folder for the user's own rules.
pub fn user_rules() -> Option<PathBuf> {
    Some(directories::ProjectDirs::from("", "", "glidefield")?.data_dir().join("rules"))
}

/// Where Golly keeps the user's rules, and then its own.
pub fn golly_rules() -> Vec<PathBuf> {
    let user = directories::BaseDirs::new().map(|base| {
        if cfg!(target_os = "linux") { base.home_dir().join(".golly") } else { base.data_dir().join("Golly") }
    });
    let installed = std::env::var_os("GOLLY_HOME").map_or_else(
        || vec!["/usr/share/golly".into(), "/usr/local/share/golly".into()],
        |home| vec![PathBuf::from(home)],
    );
    user.into_iter().chain(installed).map(|folder| folder.join("Rules")).filter(|folder| folder.is_dir()).collect()
}

fn file_name_for(name: &str) -> String {
    name.replace(['/', '\\'], "_") + ".rule"
}

fn find_in_folders(folders: &[PathBuf], file: &str) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(file)).find(|path| path.is_file())
}

fn read_source(bytes: &[u8], file: &str) -> Result<RuleSource, ReadError> {
    RuleSource::read(bytes)
        .map(|source| RuleSource { file: file.into(), ..source })
        .map_err(|error| error.in_file(file))
}

fn open_source(path: &Path) -> Result<RuleSource, ReadError> {
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limits::RULE + 1).read_to_end(&mut bytes));
    read.map_err(|error| ReadError::from(error).in_file(&name))?;
    Ok(RuleSource { path: std::path::absolute(path).ok(), ..read_source(&bytes, &name)? })
}

impl Rules {
    /// Also looks in `folders`, in the user's own folder, and last in an installed Golly's.
    pub fn installed(folders: &[PathBuf]) -> Self {
        Self { early: folders.iter().cloned().chain(user_rules()).collect(), late: golly_rules(), ..Self::default() }
    }

    /// Also finds the rule of this `text` wherever a pattern's own might be, for [`super::Loaded::chosen`].
    pub fn choosing(self, text: Option<&str>) -> Self {
        Self { chosen: text.map(String::from), ..self }
    }

    /// Looks first in the folder that holds `file`.
    pub fn beside(mut self, file: &Path) -> Self {
        let folder = folder_of(file);
        self.early.insert(0, folder.to_owned());
        self
    }

    /// The rule of a notation, a name or the path of a file, with any grid suffix; and any notices.
    pub fn find(&self, text: &str) -> Result<(RuleSpec, Vec<String>), ReadError> {
        let is_path = |text: &str| text.to_ascii_lowercase().ends_with(".rule");
        let cut =
            if is_path(text) { None } else { text.rfind(':').filter(|&at| is_path(&text[..at])).or(text.find(':')) };
        let (name, suffix) = text.split_at(cut.unwrap_or(text.len()));
        let grid = (!suffix.is_empty()).then(|| suffix.parse()).transpose()?;
        let (rule, notices) = match Path::new(name) {
            path if is_path(name) && (path.exists() || path.components().count() > 1) => self.open(path)?,
            _ if is_path(name) => self.named(&name[..name.len() - ".rule".len()])?,
            _ => self.named(name.trim())?,
        };
        Ok((RuleSpec::new(rule, grid)?, notices))
    }

    /// The rule in a file. Patterns are saved with it, since its name alone may not find it again.
    pub fn open(&self, path: &Path) -> Result<Found, ReadError> {
        let source = open_source(path)?;
        let (rule, notices) = self.clone().beside(path).compile(&source, &source.name)?;
        Ok((rule.embedded(true), notices))
    }

    /// The rule that is now in a file, under the `name` that it has had.
    pub(crate) fn reopen(&self, path: &Path, name: &str) -> Result<Found, ReadError> {
        self.clone().beside(path).compile(&RuleSource { name: name.into(), ..open_source(path)? }, name)
    }

    /// The rule of a notation or a name.
    pub(super) fn named(&self, name: &str) -> Result<Found, ReadError> {
        if let Some(source) = self.embedded.iter().find(|source| is_called(&source.name, name)) {
            return self.compile(source, name).map(|(rule, notices)| (rule.embedded(true), notices));
        }
        let known = match name.parse::<Rule>() {
            Ok(rule) if rule.states() == 2 && !rule::is_name(name) => return Ok((rule, Vec::new())),
            Ok(rule) => rule,
            Err(error) => {
                return self.build_from_file(name, true, |source| self.compile(source, name))?.ok_or_else(
                    || match error {
                        RuleError::UnknownName(name) => self.missing(name).into(),
                        error => error.into(),
                    },
                );
            }
        };
        let found = if rule::is_name(name) {
            // Its file could be another rule, so one that cannot be read is not passed over.
            Ok(self.build_from_file(name, false, |source| self.compile(source, name))?)
        } else {
            self.build_from_file(&known.to_string(), false, |source| {
                Ok(self.with_appearance(known.clone(), source, false))
            })
        };
        Ok(match found {
            Ok(Some((rule, mut notices))) if rule.family() != known.family() => {
                notices.push(format!("{name}.rule was found first, and is not the usual {name}, {known}"));
                (rule.embedded(true), notices)
            }
            Ok(found) => found.unwrap_or((known, Vec::new())),
            Err(error) => {
                (known.clone(), vec![format!("the rule is {known}, and its file of colours was not used: {error}")])
            }
        })
    }

    /// Calls `make` on the first file for `name`. A rule from a zip is marked to be saved within patterns.
    fn build_from_file(
        &self,
        name: &str,
        everywhere: bool,
        make: impl FnOnce(&RuleSource) -> Result<Found, ReadError>,
    ) -> Result<Option<Found>, ReadError> {
        let Some(mut source) = self.source(name, everywhere)? else { return Ok(None) };
        // A copy of a rule often keeps its first line, but it is the file's name that finds it again.
        if !is_called(&source.name, name) && is_valid_name(name) {
            source.name = name.into();
        }
        let (rule, notices) = make(&source)?;
        let is_lost_by_name = !is_called(&source.name, name) || (source.path.is_none() && !source.file.is_empty());
        Ok(Some((rule.embedded(is_lost_by_name), notices)))
    }

    fn missing(&self, name: String) -> Cause {
        let mut places: Vec<String> = Vec::new();
        if !self.embedded.is_empty() {
            places.push("the pattern".into());
        }
        if !self.zipped.is_empty() {
            places.push("its zip".into());
        }
        places.extend(self.early.iter().map(|folder| folder.display().to_string()));
        places.push("glidefield's own rules".into());
        places.extend(self.late.iter().map(|folder| folder.display().to_string()));
        let what = if BUILT_INTO_GOLLY.contains(&name.as_str()) {
            "is built into Golly, and here needs a .rule file"
        } else {
            "is not a known rule or notation"
        };
        Cause::NoRule(format!("{name:?} {what}; {name}.rule was looked for in: {}", places.join(", ")))
    }

    /// The first file for `name`. Our own and Golly's count only for a name that we have no notation for.
    fn source(&self, name: &str, everywhere: bool) -> Result<Option<RuleSource>, ReadError> {
        let file = file_name_for(name);
        if let Some(ZippedRule { path, bytes }) = self.zipped_rule(&file)? {
            let bytes = bytes.as_ref().map_err(|cause| ReadError::malformed(cause).in_file(path))?;
            return read_source(bytes, path).map(Some);
        }
        match find_in_folders(&self.early, &file) {
            None if everywhere => self.stock(name),
            path => path.as_deref().map(open_source).transpose(),
        }
    }

    /// The `file` in the pattern's archive: the one in its own folder, or else the only one.
    fn zipped_rule(&self, file: &str) -> Result<Option<&ZippedRule>, ReadError> {
        fn split(path: &str) -> (&str, &str) {
            path.rsplit_once('/').unwrap_or(("", path))
        }
        let all = self.zipped.iter().flat_map(|rules| rules.iter());
        let found: Vec<&ZippedRule> = all.filter(|rule| split(&rule.path).1.eq_ignore_ascii_case(file)).collect();
        if let Some(beside) = found.iter().find(|rule| split(&rule.path).0 == split(&self.zipped_pattern).0) {
            return Ok(Some(beside));
        }
        match found.iter().find(|rule| rule.bytes != found[0].bytes) {
            Some(other) => {
                Err(malformed!("{} and {} differ, and neither is beside the pattern", found[0].path, other.path))
            }
            None => Ok(found.first().copied()),
        }
    }

    /// The file for `name` among our own and Golly's.
    fn stock(&self, name: &str) -> Result<Option<RuleSource>, ReadError> {
        if let Some(RuleTable { text, .. }) = RULE_TABLES.iter().find(|own| own.name.eq_ignore_ascii_case(name)) {
            return read_source(text.as_bytes(), "").map(Some);
        }
        let file = file_name_for(name);
        // On Windows and macOS a name finds its file in any case, so people do not mind theirs.
        let all =
            self.early.iter().chain(&self.late).filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        let mut alike = all.filter(|entry| entry.file_name().eq_ignore_ascii_case(&file)).map(|entry| entry.path());
        find_in_folders(&self.late, &file)
            .or_else(|| alike.find(|path| path.is_file()))
            .as_deref()
            .map(open_source)
            .transpose()
    }

    /// The file from which a rule called `name` takes whatever appearance its own lacks.
    fn shared(&self, name: &str) -> Result<Option<RuleSource>, ReadError> {
        let Some(shared) =
            name.rsplit_once('-').map(|(prefix, _)| format!("{prefix}-shared")).filter(|shared| shared != name)
        else {
            return Ok(None);
        };
        let own = self.embedded.iter().find(|source| source.name == shared).cloned();
        own.map_or_else(|| self.source(&shared, true), |own| Ok(Some(own)))
    }
}

/// The rule that the `@TABLE` or `@TREE` of `source` defines, if it has either.
fn defined_rule(source: &RuleSource) -> Result<Option<Rule>, ReadError> {
    if !is_valid_name(&source.name) {
        return Err(ReadError::malformed("after @RULE comes the rule's name, with none of : , = ! $ in it"));
    }
    let Some((which, start, lines)) = source.section(&STEPPING) else { return Ok(None) };
    let decisions = if which == 0 { table::read(lines) } else { tree::read(lines) };
    let rule = decisions.and_then(|decisions| Rule::new(Family::Table(decisions.into())).map_err(ReadError::malformed));
    rule.map(Some).map_err(|error| error.on_line(start))
}

impl Rules {
    /// The rule that `source` defines. If it gives only an appearance, that is for the notation or the stock rule
    /// `written`.
    pub(crate) fn compile(&self, source: &RuleSource, written: &str) -> Result<Found, ReadError> {
        let rule_in = |source: &RuleSource| {
            defined_rule(source).map_err(|error| error.on_line(source.first_line).in_file(&source.file))
        };
        if let Some(rule) = rule_in(source)? {
            return Ok(self.with_appearance(rule, source, true));
        }
        if let Ok(rule) = written.parse() {
            return Ok(self.with_appearance(rule, source, false));
        }
        if let Some(stock) = self.stock(written)?
            && let Some(rule) = rule_in(&stock)?
        {
            return Ok(self.with_appearance(rule, &source.clone().completed(&stock, &STEPPING), true));
        }
        let lacking = format!("the rule {} has no line @TABLE or @TREE", quoted(&source.name));
        Err(ReadError::malformed(lacking).on_line(source.first_line).in_file(&source.file))
    }

    /// `rule` with the appearance that `source` gives it.
    pub(super) fn with_appearance(&self, rule: Rule, source: &RuleSource, defines_rule: bool) -> Found {
        let mut notices = Vec::new();
        let shared = self.shared(&source.name).unwrap_or_else(|error| {
            notices.push(format!("some of the rule's colours and icons were not read: {error}"));
            None
        });
        let appearance = appearance::read(source, shared.as_ref(), rule.states(), &mut notices);
        let name = if defines_rule { source.name.clone() } else { rule.to_string().replace('/', "_") };
        let mut whole = source.clone();
        if let Some(shared) = &shared {
            for (tag, _) in appearance::SECTIONS {
                whole = whole.completed(shared, &[tag]);
            }
        }
        let text = whole.carried(&name, defines_rule).into();
        (rule.with_file(RuleFile { name, text, path: source.path.clone(), defines_rule, appearance }), notices)
    }
}
