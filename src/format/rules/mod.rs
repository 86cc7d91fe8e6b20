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

/// Rules that are compiled into Golly, which ships no `.rule` file for them.
const BUILT_INTO_GOLLY: [&str; 3] = ["JvN29", "Nobili32", "Hutton32"];

/// Where to look for a rule that a pattern names. By default: in the pattern, in its zip, beside it, and among our own.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// The folders that are searched for `.rule` files before glidefield's bundled rules.
    early: Vec<PathBuf>,
    /// The folders that are searched for `.rule` files after glidefield's bundled rules.
    late: Vec<PathBuf>,
    /// The rule that the user wants in place of the pattern's own.
    pub(super) chosen: Option<String>,
    /// The `.rule` files that are embedded in the pattern's own file.
    pub(super) embedded: Vec<RuleSource>,
    /// The `.rule` files of each zip archive that contains the pattern.
    pub(super) zipped: Vec<Arc<[ZippedRule]>>,
    /// The pattern's full path, through the zip archives that contain it.
    pub(super) zipped_pattern: String,
}

/// A `.rule` file in a zip archive.
#[derive(Debug)]
pub(super) struct ZippedRule {
    pub path: String,
    /// The rule file's contents, or a message that says why it could not be unpacked.
    pub bytes: Result<Vec<u8>, String>,
}

/// A rule, and what the user should know about how its file was read.
pub(crate) type Found = (Rule, Vec<String>);

/// The folder for the user's own rules.
pub fn user_rules() -> Option<PathBuf> {
    Some(directories::ProjectDirs::from("", "", "glidefield")?.data_dir().join("rules"))
}

/// Golly's rule folders that exist: first the user's, and then those installed with Golly.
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

/// Reads the text of a `.rule` file from `bytes`. Errors call it `file`, which is empty for a bundled rule.
fn read_source(bytes: &[u8], file: &str) -> Result<RuleSource, ReadError> {
    RuleSource::read(bytes)
        .map(|source| RuleSource { file: file.into(), ..source })
        .map_err(|error| error.in_file(file))
}

/// Reads the text of the `.rule` file at `path`, and records its absolute path. Fails if it exceeds the size limit.
fn open_source(path: &Path) -> Result<RuleSource, ReadError> {
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limits::RULE + 1).read_to_end(&mut bytes));
    read.map_err(|error| ReadError::from(error).in_file(&name))?;
    Ok(RuleSource { path: std::path::absolute(path).ok(), ..read_source(&bytes, &name)? })
}

impl Rules {
    /// A search for `.rule` files that covers `folders`, the user's rule folder, the bundled rules, and last Golly's.
    pub fn installed(folders: &[PathBuf]) -> Self {
        Self { early: folders.iter().cloned().chain(user_rules()).collect(), late: golly_rules(), ..Self::default() }
    }

    /// Sets `text` as the rule that the user wants in place of a pattern's own. Reading a pattern then looks it up in
    /// the same places as the pattern's rule, and returns it as [`super::Loaded::chosen`].
    pub fn choosing(self, text: Option<&str>) -> Self {
        Self { chosen: text.map(String::from), ..self }
    }

    /// Makes the folder that holds `file` the first folder searched for `.rule` files.
    pub fn beside(mut self, file: &Path) -> Self {
        let folder = folder_of(file);
        self.early.insert(0, folder.to_owned());
        self
    }

    /// Finds the rule that `text` gives as a notation, a name or the path of a `.rule` file, with any grid suffix such
    /// as `:T64,64`. Also returns warnings for the user about harmless mistakes in the rule's file.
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

    /// Compiles the `.rule` file at `path`, and returns the rule with any warnings about harmless mistakes in the file.
    /// The rule is marked to be embedded in saved patterns, since its name alone may not find it again.
    pub fn open(&self, path: &Path) -> Result<Found, ReadError> {
        let source = open_source(path)?;
        let (rule, notices) = self.clone().beside(path).compile(&source, &source.name)?;
        Ok((rule.embedded(true), notices))
    }

    /// Compiles the `.rule` file at `path` again, keeping the rule's old `name` whatever the file now calls it.
    pub(crate) fn reopen(&self, path: &Path, name: &str) -> Result<Found, ReadError> {
        self.clone().beside(path).compile(&RuleSource { name: name.into(), ..open_source(path)? }, name)
    }

    /// Finds the rule that `name` gives as a notation or a name, with any warnings about the rule's file. A rule
    /// embedded in the pattern comes first. A `.rule` file may override a built-in name, but only adds colours and
    /// icons to a multi-state notation. If the file defines a different rule from the built-in one, the user is warned,
    /// and the rule is marked to be embedded in saved patterns.
    pub(super) fn named(&self, name: &str) -> Result<Found, ReadError> {
        if let Some(source) = self.embedded.iter().find(|source| is_called(&source.name, name)) {
            return self.compile(source, name).map(|(rule, notices)| (rule.embedded(true), notices));
        }
        let known = match name.parse::<Rule>() {
            Ok(rule) if rule.states() == 2 && !rule::is_name(name) => return Ok((rule, Vec::new())),
            Ok(rule) => rule,
            Err(error) => {
                // `true`: the name is not built in, so search the bundled rules and Golly's folders too.
                return self.build_from_file(name, true, |source| self.compile(source, name))?.ok_or_else(
                    || match error {
                        RuleError::UnknownName(name) => self.missing(name).into(),
                        error => error.into(),
                    },
                );
            }
        };
        let found = if rule::is_name(name) {
            // A `.rule` file with a built-in rule's name could define another rule, so failing to read that file is an
            // error. `false` leaves the bundled rule files and Golly's folders out of the search.
            Ok(self.build_from_file(name, false, |source| self.compile(source, name))?)
        } else {
            // The two `false`s: search only the archive and the user's folders, and take only colours and icons from
            // the file.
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

    /// Finds the first `.rule` file for `name`, and calls `make` to build the rule from it. `None` if there is no file.
    /// `everywhere` extends the search to the bundled rules and Golly's. A rule that its name would not find again,
    /// such as one from a zip, is marked to be embedded in saved patterns.
    fn build_from_file(
        &self,
        name: &str,
        everywhere: bool,
        make: impl FnOnce(&RuleSource) -> Result<Found, ReadError>,
    ) -> Result<Option<Found>, ReadError> {
        let Some(mut source) = self.source(name, everywhere)? else { return Ok(None) };
        // A copied rule file often keeps its old `@RULE` name. Call the rule by the file's name instead, since that
        // name finds the file again.
        if !is_called(&source.name, name) && is_valid_name(name) {
            source.name = name.into();
        }
        let (rule, notices) = make(&source)?;
        let is_lost_by_name = !is_called(&source.name, name) || (source.path.is_none() && !source.file.is_empty());
        Ok(Some((rule.embedded(is_lost_by_name), notices)))
    }

    /// The error for a rule `name` that has no file, which lists every place that was searched.
    fn missing(&self, name: String) -> Cause {
        // `self.early` and `self.late` are the folders searched before and after the bundled rules.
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

    /// The text of the first `.rule` file for `name`, in the pattern's archive or the user's folders, or `None`. With
    /// `everywhere`, which is for names that are not built in, the bundled rules and Golly's are searched too.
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

    /// The rule file called `file` in the archives around the pattern, preferring the pattern's own folder. Fails if
    /// there are differing copies and none is in that folder.
    fn zipped_rule(&self, file: &str) -> Result<Option<&ZippedRule>, ReadError> {
        // `self.zipped` lists the `.rule` files of each zip archive, and `self.zipped_pattern` is the pattern's path
        // through those archives.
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

    /// The text of the `.rule` file for `name` among the bundled rules or Golly's, or else of a file in any rule folder
    /// whose name differs only in case. `None` if there is none.
    fn stock(&self, name: &str) -> Result<Option<RuleSource>, ReadError> {
        // `RULE_TABLES` are the bundled rules, `self.late` are Golly's folders, and `self.early` are the user's and the
        // pattern's.
        if let Some(RuleTable { text, .. }) = RULE_TABLES.iter().find(|own| own.name.eq_ignore_ascii_case(name)) {
            return read_source(text.as_bytes(), "").map(Some);
        }
        let file = file_name_for(name);
        // File names on Windows and macOS ignore case, so people are careless of case in a rule's name. Fall back on a
        // rule file whose name differs only in case.
        let all =
            self.early.iter().chain(&self.late).filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        let mut alike = all.filter(|entry| entry.file_name().eq_ignore_ascii_case(&file)).map(|entry| entry.path());
        find_in_folders(&self.late, &file)
            .or_else(|| alike.find(|path| path.is_file()))
            .as_deref()
            .map(open_source)
            .transpose()
    }

    /// The file `Prefix-shared.rule`, from which a rule whose `name` is `Prefix-Something` takes any colours, state
    /// names and icons that its own file lacks. `None` if there is no such file.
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

/// The rule that the `@TABLE` or `@TREE` of `source` defines, if it has either. Those two sections of a `.rule` file,
/// listed in `STEPPING`, give a table of transitions and a decision tree. Fails if the section or the rule's name is
/// invalid.
fn defined_rule(source: &RuleSource) -> Result<Option<Rule>, ReadError> {
    if !is_valid_name(&source.name) {
        return Err(ReadError::malformed("after @RULE comes the rule's name, with none of : , = ! $ in it"));
    }
    let Some((which, start, lines)) = source.section(&STEPPING) else { return Ok(None) };
    let family = if which == 0 { table::read(lines) } else { tree::read(lines).map(|tree| Family::Table(tree.into())) };
    let rule = family.and_then(|family| Rule::new(family).map_err(ReadError::malformed));
    rule.map(Some).map_err(|error| error.on_line(start))
}

impl Rules {
    /// Compiles a rule file, `source`, to a rule and any warnings about harmless mistakes in the file. A file with no
    /// `@TABLE` or `@TREE` gives only colours and icons; the rule is then found from `written`, as a notation or the
    /// name of a bundled or Golly rule.
    pub(crate) fn compile(&self, source: &RuleSource, written: &str) -> Result<Found, ReadError> {
        // `stock` finds the file of a bundled or Golly rule, and `STEPPING` lists the tags `@TABLE` and `@TREE`.
        let rule_in = |source: &RuleSource| {
            defined_rule(source).map_err(|error| error.on_line(source.first_line).in_file(&source.file))
        };
        if let Some(rule) = rule_in(source)? {
            // `true`: the file defines the rule's transitions, and not only its colours and icons.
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

    /// Attaches to `rule` the colours, state names and icons of the rule file `source`, and the text to embed in saved
    /// patterns. `defines_rule` says that the file also gave the transitions, so its name and table are kept. Sections
    /// that the file lacks come from a file `Prefix-shared.rule`, if the rule is called `Prefix-Something`. Also
    /// returns warnings for the user.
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
