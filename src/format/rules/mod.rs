//! Rules that have a `.rule` file, and where they are looked for.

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
use glidefield_model::Rule;
use glidefield_model::rule::{self, RuleError, RuleSpec};
use glidefield_process::replace::folder_of;

use self::file::is_valid_name;
pub(super) use self::file::{RuleSource, is_called, is_run_together, starts_rule};
use super::error::{Cause, ReadError};
use super::limits;

/// Golly has these in its program, and has no file for them.
const BUILT_INTO_GOLLY: [&str; 3] = ["JvN29", "Nobili32", "Hutton32"];

/// Where to look for a rule that a pattern names. By default: in the pattern, in its zip, beside it, and among our own.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Folders that come before our own rules, and those that come after.
    early: Vec<PathBuf>,
    late: Vec<PathBuf>,
    /// The rule that the user wants in place of the pattern's own.
    pub(super) chosen: Option<String>,
    /// The rules in the pattern.
    pub(super) embedded: Vec<RuleSource>,
    /// Those in each zip archive around it, and its own path through them.
    pub(super) zipped: Vec<Arc<[ZippedRule]>>,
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

fn file_for(name: &str) -> String {
    name.replace(['/', '\\'], "_") + ".rule"
}

fn exactly(folders: &[PathBuf], file: &str) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(file)).find(|path| path.is_file())
}

fn read_source(bytes: &[u8], file: &str) -> Result<RuleSource, ReadError> {
    RuleSource::read(bytes)
        .map(|source| RuleSource { file: file.into(), ..source })
        .map_err(|error| error.in_file(file))
}

fn open_source(path: &Path) -> Result<RuleSource, ReadError> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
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
                return self.filed(name, true, |source| self.compile(source, name))?.ok_or_else(|| match error {
                    RuleError::UnknownName(name) => self.missing(name).into(),
                    error => error.into(),
                });
            }
        };
        let found = if rule::is_name(name) {
            // Its file could be another rule, so one that cannot be read is not passed over.
            Ok(self.filed(name, false, |source| self.compile(source, name))?)
        } else {
            self.filed(&known.to_string(), false, |source| Ok(self.dress(known.clone(), source, false)))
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

    /// What `make` makes of the first file for `name`. One from a zip is saved within patterns.
    fn filed(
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
        let folders =
            |folders: &[PathBuf]| folders.iter().map(|folder| folder.display().to_string()).collect::<Vec<_>>();
        let near = [(!self.embedded.is_empty(), "the pattern"), (!self.zipped.is_empty(), "its zip")];
        let near = near.into_iter().filter(|place| place.0).map(|place| place.1.to_owned());
        let places: Vec<String> = near
            .chain(folders(&self.early))
            .chain(["glidefield's own rules".into()])
            .chain(folders(&self.late))
            .collect();
        let what = if BUILT_INTO_GOLLY.contains(&name.as_str()) {
            "is built into Golly, and here needs a .rule file"
        } else {
            "is not a known rule or notation"
        };
        Cause::NoRule(format!("{name:?} {what}; {name}.rule was looked for in: {}", places.join(", ")))
    }

    /// The first file for `name`. Our own and Golly's count only for a name that we have no notation for.
    fn source(&self, name: &str, everywhere: bool) -> Result<Option<RuleSource>, ReadError> {
        let file = file_for(name);
        if let Some(ZippedRule { path, bytes }) = self.zipped_rule(&file)? {
            let bytes = bytes.as_ref().map_err(|cause| ReadError::malformed(cause).in_file(path))?;
            return read_source(bytes, path).map(Some);
        }
        match exactly(&self.early, &file) {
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
        let file = file_for(name);
        // On Windows and macOS a name finds its file in any case, so people do not mind theirs.
        let all =
            self.early.iter().chain(&self.late).filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        let mut alike = all.filter(|entry| entry.file_name().eq_ignore_ascii_case(&file)).map(|entry| entry.path());
        exactly(&self.late, &file).or_else(|| alike.find(|path| path.is_file())).as_deref().map(open_source).transpose()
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
