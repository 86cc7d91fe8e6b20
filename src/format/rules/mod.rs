//! Rules that have a `.rule` file, and where they are looked for.
//!
//! A name is looked for in the pattern itself, in its zip archive, in the folder beside it and the user's folders,
//! among our own rules, and last in Golly's folders. The first file that is found counts. If there is none, an old
//! `.table` and then an old `.tree` are looked for in the same places.

mod appearance;
mod blocks;
mod compile;
mod file;
mod old;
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
pub(super) use self::old::is_old_rule;
use super::error::{Cause, ReadError};
use super::limits;
use super::strings::quoted;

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

/// A rule file, or a `.colors` file, in a zip archive.
#[derive(Debug)]
pub(super) struct ZippedRule {
    pub path: String,
    /// The rule file's contents, or a message that says why it could not be unpacked.
    pub bytes: Result<Vec<u8>, String>,
}

impl ZippedRule {
    fn contents(&self) -> Result<&[u8], ReadError> {
        self.bytes.as_deref().map_err(|cause| ReadError::malformed(cause).in_file(&self.path))
    }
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

fn file_name_for(name: &str, extension: &str) -> String {
    format!("{}.{extension}", name.replace(['/', '\\'], "_"))
}

/// Whether the file called `file` defines a rule, by its extension.
pub(super) fn is_rule_file(file: &str) -> bool {
    file.to_ascii_lowercase().ends_with(".rule") || is_old_rule(file)
}

fn find_in_folders(folders: &[PathBuf], file: &str) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(file)).find(|path| path.is_file())
}

/// Reads the text of a rule file from `bytes`. `file` is its path, which is empty for a bundled rule.
fn read_source(bytes: &[u8], file: &str) -> Result<RuleSource, ReadError> {
    let source = if is_old_rule(file) { old::read(bytes, file) } else { RuleSource::read(bytes) };
    source.map(|source| RuleSource { file: file.into(), ..source }).map_err(|error| error.in_file(file))
}

/// The contents of the file at `path`, cut off just past the most that a rule may have.
fn contents(path: &Path) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limits::RULE + 1).read_to_end(&mut bytes));
    read.map_err(|error| ReadError::from(error).in_file(&path.display().to_string()))?;
    Ok(bytes)
}

/// Reads the text of the rule file at `path`, and records its absolute path. Fails if it exceeds the size limit.
fn open_source(path: &Path) -> Result<RuleSource, ReadError> {
    let name = path.display().to_string();
    let mut source = RuleSource { path: std::path::absolute(path).ok(), ..read_source(&contents(path)?, &name)? };
    let colours = old::colours_beside(&name);
    if source.is_old && Path::new(&colours).is_file() {
        old::add_colours(&mut source, &contents(Path::new(&colours))?).map_err(|error| error.in_file(&colours))?;
    }
    Ok(source)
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
        let (name, suffix) = match text.rfind(':') {
            _ if is_rule_file(text) => (text, ""),
            Some(colon) if is_rule_file(&text[..colon]) => text.split_at(colon),
            _ => rule::split_grid(text),
        };
        let grid = (!suffix.is_empty()).then(|| suffix.parse()).transpose()?;
        let (rule, notices) = match Path::new(name) {
            path if is_rule_file(name) && (path.exists() || path.components().count() > 1) => self.open(path)?,
            _ if let Some((stem, _)) = name.rsplit_once('.').filter(|_| is_rule_file(name)) => self.named(stem)?,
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

    /// Compiles `bytes`, the contents of the old `.table` or `.tree` at the path `file`, which is not on the disk.
    pub(super) fn read_old(&self, bytes: &[u8], file: &str) -> Result<Found, ReadError> {
        let source = self.read_zipped(bytes, file)?;
        let (rule, notices) = self.compile(&source, &source.name)?;
        Ok((rule.embedded(true), notices))
    }

    /// Reads the text of the rule file at the path `file` in an archive. An old one takes the colours beside it.
    fn read_zipped(&self, bytes: &[u8], file: &str) -> Result<RuleSource, ReadError> {
        let mut source = read_source(bytes, file)?;
        let wanted = old::colours_beside(file);
        let mut all = self.zipped.iter().flat_map(|rules| rules.iter());
        if let Some(colours) = all.find(|other| source.is_old && other.path.eq_ignore_ascii_case(&wanted)) {
            old::add_colours(&mut source, colours.contents()?).map_err(|error| error.in_file(&colours.path))?;
        }
        Ok(source)
    }

    /// Compiles the `.rule` file at `path` again, keeping the rule's old `name` whatever the file now calls it.
    pub(crate) fn reopen(&self, path: &Path, name: &str) -> Result<Found, ReadError> {
        self.clone().beside(path).compile(&RuleSource { name: name.into(), ..open_source(path)? }, name)
    }

    /// Finds the rule that `name` gives as a notation or a name, with any warnings about the rule's file. A rule
    /// embedded in the pattern comes first. A `.rule` file may override a built-in name, but only adds colours and
    /// icons to Golly's own notations of many states. If the file gives a reserved name another meaning, the user is warned, and the
    /// rule is marked to be embedded in saved patterns.
    pub(super) fn named(&self, name: &str) -> Result<Found, ReadError> {
        if let Some(source) = self.embedded.iter().find(|source| is_called(&source.name, name)) {
            return self.compile(source, name).map(|(rule, notices)| (rule.embedded(true), notices));
        }
        let known = match name.parse::<Rule>() {
            Ok(rule) if rule::gives_way_to_file(name, &rule) => {
                let found = self.build_from_file(name, true, |source| self.compile(source, name))?;
                return Ok(found.unwrap_or((rule, Vec::new())));
            }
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
        // An old file is embedded too, since Golly 5 no longer reads one.
        Ok(Some((rule.embedded(is_lost_by_name || source.is_old), notices)))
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
        let places = places.join(", ");
        Cause::NoRule(format!("{name:?} is not a known rule or notation; {name}.rule was looked for in: {places}"))
    }

    /// The text of the first rule file for `name`, in the pattern's archive or the user's folders, or `None`. With
    /// `everywhere`, which is for names that are not reserved, the bundled rules, Golly's and old files count too.
    fn source(&self, name: &str, everywhere: bool) -> Result<Option<RuleSource>, ReadError> {
        let old: &[&str] = if everywhere { &old::EXTENSIONS } else { &[] };
        for extension in ["rule"].iter().chain(old) {
            let file = file_name_for(name, extension);
            if let Some(zipped) = self.zipped_rule(&file)? {
                return self.read_zipped(zipped.contents()?, &zipped.path).map(Some);
            }
            if let Some(path) = find_in_folders(&self.early, &file) {
                return open_source(&path).map(Some);
            }
            if everywhere && let Some(source) = self.stock(&file)? {
                return Ok(Some(source));
            }
        }
        Ok(None)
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

    /// The text of the rule file called `file` among the bundled rules or Golly's, or else of a file in any rule folder
    /// whose name differs only in case. `None` if there is none.
    fn stock(&self, file: &str) -> Result<Option<RuleSource>, ReadError> {
        // `RULE_TABLES` are the bundled rules, `self.late` are Golly's folders, and `self.early` are the user's and the
        // pattern's.
        let is_meant = |own: &&RuleTable| file_name_for(own.name, "rule").eq_ignore_ascii_case(file);
        if let Some(RuleTable { text, .. }) = RULE_TABLES.iter().find(is_meant) {
            return read_source(text.as_bytes(), "").map(Some);
        }
        // File names on Windows and macOS ignore case, so people are careless of case in a rule's name. Fall back on a
        // rule file whose name differs only in case.
        let all =
            self.early.iter().chain(&self.late).filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        let mut alike = all.filter(|entry| entry.file_name().eq_ignore_ascii_case(file)).map(|entry| entry.path());
        find_in_folders(&self.late, file)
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
    let section = source.section(&STEPPING);
    // A file that only colours a rule is named by the rule's notation, which may hold commas.
    if source.name.is_empty() || (section.is_some() && !is_valid_name(&source.name)) {
        return Err(ReadError::malformed("after @RULE comes the rule's name, with none of : , = ! $ in it"));
    }
    let Some((which, start, lines)) = section else { return Ok(None) };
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
        if let Some(stock) = self.stock(&file_name_for(written, "rule"))?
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
        let name = if defines_rule { source.name.clone() } else { format!("{rule:#}").replace('/', "_") };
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
