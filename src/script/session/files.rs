//! Starting a pattern, and opening and saving files.
//!
//! A script runs only when another names that very file in `open`. No pattern or archive ever starts one.

use std::path::Path;

use glidefield_format::viewer::is_frame_note;
use glidefield_format::{Destination, Format};
use glidefield_model::{Pattern, Point, Setting, Tiling, Topology};

use super::{Call, name_of};
use crate::universe::{algorithm_for_file, as_in_golly};
use crate::{Child, Ending, Language, ScriptError, View, cell_list, comments};

/// How many scripts may be running below the first, each in its own process. Each also takes room on this thread's
/// stack.
const MOST_NESTED_SCRIPTS: usize = 8;

/// Where a script saves. Bytes that are not UTF-8 arrive as the replacement character, so such a name is refused: it
/// would be that of another file.
fn destination(file: &Path, format: Format, gzip: bool) -> Result<Destination<'_>, ScriptError> {
    if name_of(file).contains(char::REPLACEMENT_CHARACTER) {
        return Err(ScriptError::new(format!("the name {} is not UTF-8", name_of(file))));
    }
    Ok(Destination::in_format(file, format, gzip))
}

impl Call<'_> {
    /// Names the current layer and its clones.
    fn name_clones(&mut self, name: &str) {
        for layer in self.layers().clones() {
            layer.name = name.into();
        }
    }

    /// Golly's `new`. An empty title keeps the name.
    pub(super) fn start_anew(&mut self, title: &str) -> Result<(), ScriptError> {
        let blank = self.universe().blank()?;
        self.universe().begin(blank, None)?;
        if !title.is_empty() {
            self.name_clones(title);
        }
        *self.view() = View { viewport: self.view().viewport, ..View::default() };
        self.layers().layer().cursor = "Draw";
        Ok(())
    }

    /// Opens a pattern, changes to the rule of a `.rule` file, points to a text, or runs a script. A binding runs a
    /// script in its own language by itself.
    pub(super) fn open(&mut self, file: &Path) -> Result<(), ScriptError> {
        let name = name_of(file).to_lowercase();
        if Language::of(file).is_some() {
            return self.run_script(file);
        }
        if name.ends_with(".rule") {
            return self.set_rule(&file.to_string_lossy());
        }
        if name.contains("readme") || [".htm", ".html", ".doc"].iter().any(|end| name.ends_with(end)) {
            return self.point_to(file);
        }
        let loaded = self.session.files.read_path(file, None)?;
        let bounds = loaded.pattern.body.bounds();
        let universe = self.universe();
        let algorithm =
            algorithm_for_file(universe.algorithm, &loaded.pattern.setting.rule, loaded.format == Format::Macrocell);
        universe.begin(loaded.pattern, Some(file.into()))?;
        universe.set_algorithm(algorithm);
        universe.spelling = None;
        self.name_clones(&name_of(file));
        self.view().fit(bounds.as_ref());
        self.layers().layer().cursor = "Zoom In";
        Ok(())
    }

    /// Tells the user where to find a text that Golly would show in a window of its own.
    pub(super) fn point_to(&mut self, file: &Path) -> Result<(), ScriptError> {
        if !file.exists() {
            return Err(ScriptError::new(format!("there is no file {}", file.display())));
        }
        self.front_end.show(&format!("See {}", file.display()), false);
        Ok(())
    }

    fn run_script(&mut self, script: &Path) -> Result<(), ScriptError> {
        let Some(launch) = self.session.launch else {
            return Err(ScriptError::new("the Python package has no Lua; run this with `glidefield script`"));
        };
        if self.session.nested_scripts == MOST_NESTED_SCRIPTS {
            return Err(ScriptError::new(format!("scripts may open one another at most {MOST_NESTED_SCRIPTS} deep")));
        }
        let child = Child::start(script, launch)?;
        self.session.nested_scripts += 1;
        let ending = child.serve(self.session, self.front_end, self.keep_going);
        self.session.nested_scripts -= 1;
        match ending? {
            Ending::Finished => Ok(()),
            Ending::Stopped(report) => {
                if let Some(report) = report {
                    self.front_end.show(&report, true);
                }
                Err(ScriptError::Interrupted)
            }
            Ending::Raised(None) => Err(ScriptError::new(format!("{} failed", script.display()))),
            Ending::Raised(Some(why)) | Ending::Crashed(why) => Err(ScriptError::Failed(why)),
        }
    }

    /// With the option `savexrle` off, RLE leaves out the position and the generation, unless the cells' future depends
    /// on them.
    fn for_rle(&mut self, mut pattern: Pattern) -> Result<Pattern, ScriptError> {
        let Setting { rule, topology, background, .. } = &pattern.setting;
        let needs_them =
            *topology != Topology::Plane || *background || rule.tiling() != Tiling::Uniform || rule.heeds_generation();
        if self.option("savexrle")? == 0 && !needs_them {
            pattern.setting.set_generation(&0.into());
            if let Some(corner) = pattern.body.bounds().and_then(|bounds| bounds.origin().to_point()) {
                pattern.body = pattern.body.moved(corner.opposite())?;
            }
        }
        Ok(pattern)
    }

    pub(super) fn save(&mut self, file: &Path, format: &str) -> Result<(), ScriptError> {
        let format = Format::for_saving(Path::new(&format!("any.{}", format.to_lowercase())));
        let (format, gzip) = format.ok_or_else(|| ScriptError::new("the formats are rle, rle.gz, mc and mc.gz"))?;
        let mut pattern = self.universe().pattern()?;
        if format == Format::Rle {
            pattern = self.for_rle(pattern)?;
        }
        self.session.files.save(&pattern, &destination(file, format, gzip)?)?;
        self.name_clones(&name_of(file));
        self.universe().path = Some(file.into());
        Ok(())
    }

    /// Saves a cell list as RLE, with the layer's rule and generation.
    pub(super) fn store(&mut self, list: &[i64], file: &Path) -> Result<(), ScriptError> {
        let setting = as_in_golly(self.universe().setting()?.clone());
        let pattern = Pattern::new(setting, self.cells_of(list)?);
        let pattern = self.for_rle(pattern)?;
        self.session.files.save(&pattern, &destination(file, Format::Rle, false)?)?;
        Ok(())
    }

    /// The cell list of a file, with the corner of its bounding box at (0, 0).
    pub(super) fn load(&mut self, file: &Path) -> Result<Vec<i64>, ScriptError> {
        let Pattern { setting, body, .. } = self.session.files.read_path(file, None)?.pattern;
        let cells = body.into_cells()?;
        let shift = cells.bounds().map_or(Point::default(), |area| area.min.opposite());
        cell_list::of(&cells, shift, setting.rule.states() > 2)
    }

    /// The comment lines of the layer's file. A pattern with no file of its own, as from an archive, gives the comments
    /// that it holds.
    pub(super) fn comments(&mut self) -> Result<String, ScriptError> {
        let is_own_file = |path: &&Path| path.is_file() && !name_of(path).to_lowercase().ends_with(".zip");
        if let Some(path) = self.universe().path.as_deref().filter(is_own_file) {
            return Ok(comments::read(path)?);
        }
        let lines = self.universe().board()?.comments.iter().filter(|line| !is_frame_note(line));
        Ok(lines.map(|line| format!("#C {line}\n")).collect())
    }

    pub(super) fn set_folder(&mut self, name: &str, folder: &Path) -> Result<(), ScriptError> {
        self.session.folders.set(name, folder)?;
        if name == "rules" {
            // `beside` takes a file, and searches that file's folder.
            self.session.files = self.session.files.clone().beside(&folder.join("any.rule"));
        }
        Ok(())
    }
}
