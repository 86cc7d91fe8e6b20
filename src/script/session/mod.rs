//! What each request means. This file sends it to a method of [`Call`], and the files beside it hold those by topic.
//!
//! Results, defaults and the cases that fail are those of Golly 5. `docs/scripts.md` lists the exceptions.

mod analysis;
mod appearance;
mod cells;
mod clipboard;
mod files;
mod running;
mod selection;
mod user;

use std::path::Path;
use std::time::Instant;

use glidefield_engine::Options;
use glidefield_format::Files;
use glidefield_model::rule::Rgb;
use glidefield_model::{Bounds, Pattern};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use crate::algorithm::Algorithm;
use crate::folders::{self, Folders, with_separator};
use crate::{
    Adjustment, Effect, FrontEnd, KeepGoing, Launch, Layers, QuestionKind, Reply, Request, ScriptError, Universe, View,
};

/// All that one running script has changed or can ask about.
pub struct Session {
    /// The script's boards.
    pub layers: Layers,
    /// How another script is started. `None` under the Python package, which cannot start one.
    pub(crate) launch: Option<Launch>,
    /// How many scripts that others have opened are running in processes of their own.
    nested_scripts: usize,
    files: Files,
    engine_options: Options,
    folders: Folders,
    /// The options that have been set, by Golly's names.
    options: FxHashMap<&'static str, i64>,
    /// The colours of Golly's window that have been set.
    colours: FxHashMap<&'static str, Rgb>,
    /// Whether every change is followed by an update of the display.
    updates_itself: bool,
    began: Instant,
    /// When the script last asked for an event and got none, unless it has changed something since.
    idle_since: Option<Instant>,
}

impl Session {
    /// Makes a session of `layers`, of which there must be one at least, for the script whose full path is `script`.
    pub fn new(layers: Layers, script: &Path, files: Files, engine_options: Options) -> Self {
        Self {
            layers,
            launch: None,
            nested_scripts: 0,
            files,
            engine_options,
            folders: Folders::new(script.parent().unwrap_or(script).into()),
            options: FxHashMap::default(),
            colours: FxHashMap::default(),
            updates_itself: false,
            began: Instant::now(),
            idle_since: None,
        }
    }

    /// Makes a session with a single layer that holds `pattern`. `path` is the pattern's file, if any, which also names
    /// the layer.
    pub fn on(pattern: Pattern, path: Option<&Path>, script: &Path, files: Files, engine_options: Options) -> Self {
        let mut view = View::default();
        if let Some(bounds) = pattern.body.bounds() {
            view.fit(Some(&bounds));
        }
        let rule = pattern.setting.rule.clone();
        let universe = Universe::new(&rule, path.map(Path::to_owned), &engine_options, || Ok(pattern));
        let mut layers = Layers::default();
        layers.push(None, path.map_or("untitled".into(), name_of), view, universe);
        Self::new(layers, script, files, engine_options)
    }

    /// Tells the session that the option which has this `name` in Golly is on or off in the window.
    pub fn inherit_option(&mut self, name: &'static str, is_on: bool) {
        self.options.insert(name, is_on.into());
    }

    /// Carries out one request. Long work fails with `Interrupted` once `keep_going` returns `false`.
    pub fn serve(
        &mut self,
        request: Request<'_>,
        front_end: &mut dyn FrontEnd,
        keep_going: KeepGoing<'_>,
    ) -> Result<Reply, ScriptError> {
        let changes = request.effect() > Effect::Nothing;
        let reply = Call { session: self, front_end, keep_going }.serve(request)?;
        if changes {
            self.idle_since = None;
            if self.updates_itself {
                front_end.update(&mut self.layers)?;
            }
        }
        Ok(reply)
    }
}

/// What one request can reach.
struct Call<'a> {
    session: &'a mut Session,
    front_end: &'a mut dyn FrontEnd,
    keep_going: KeepGoing<'a>,
}

impl Call<'_> {
    fn layers(&mut self) -> &mut Layers {
        &mut self.session.layers
    }

    fn universe(&mut self) -> &mut Universe {
        self.layers().universe()
    }

    fn view(&mut self) -> &mut View {
        &mut self.layers().layer().view
    }

    #[expect(clippy::unit_arg, reason = "`()` converts to an empty reply, which keeps each arm to a line")]
    fn serve(&mut self, request: Request<'_>) -> Result<Reply, ScriptError> {
        use Request::*;
        Ok(match request {
            Open { file } => self.open(file)?.into(),
            Save { file, format } => self.save(file, format)?.into(),
            Load { file } => Reply::List(self.load(file)?),
            Store { cells, file } => self.store(cells, file)?.into(),
            OpenDialog { title, types: "dir", folder, .. } => {
                self.choose(QuestionKind::Folder, title, folder, "")?.into()
            }
            OpenDialog { title, folder, name, .. } => self.choose(QuestionKind::Open, title, folder, name)?.into(),
            SaveDialog { title, folder, name, .. } => self.choose(QuestionKind::Save, title, folder, name)?.into(),
            SetDir { name, folder } => self.set_folder(name, folder)?.into(),
            GetDir { name } => with_separator(&self.session.folders.get(name)?).into(),
            GetFiles { folder } => Reply::Json(folders::list(folder)?.into()),
            GetPath => self.universe().path.as_deref().unwrap_or(Path::new("")).display().to_string().into(),
            GetInfo => self.comments()?.into(),
            GetUrl => return Err(ScriptError::new("glidefield downloads nothing; fetch the file yourself")),

            Parse { .. } | Transform { .. } | Join { .. } => {
                return request.answer_alone().unwrap_or(Ok(Reply::Nothing));
            }
            Evolve { cells, generations } => Reply::List(self.evolve(cells, generations)?),

            New { title } => self.start_anew(title)?.into(),
            SetCell { x, y, state } => self.set_cell(x, y, state)?.into(),
            GetCell { x, y } => self.cell(x, y)?.into(),
            PutCells { cells, affine, mode } => self.put_list(cells, affine, mode)?.into(),
            GetCells { rect } => Reply::List(self.list(rect)?),
            Hash { rect } => self.hash(rect)?.into(),
            GetRect => rect_reply(self.universe().board()?.bounds()?.as_ref())?,
            Select { rect } => self.select(rect)?.into(),
            GetSelRect => rect_reply(self.universe().selection.as_ref())?,
            Shrink { remove_if_empty } => self.shrink(remove_if_empty)?.into(),
            Clear { outside } => self.clear(outside != 0)?.into(),
            RandFill { percentage } => self.fill(percentage)?.into(),
            Flip { top_to_bottom } => self.flip(top_to_bottom != 0)?.into(),
            Rotate { anticlockwise } => self.rotate(anticlockwise != 0)?.into(),
            Advance { outside, generations } => self.advance(outside != 0, generations)?.into(),
            Cut => self.copy().and_then(|()| self.clear(false))?.into(),
            Copy => self.copy()?.into(),
            Paste { x, y, mode } => self.paste(x, y, mode)?.into(),
            GetClip => Reply::List(self.clip_list()?),
            SetCursor { name } => self.set_cursor(name)?.into(),
            GetCursor => self.layers().layer().cursor.to_owned().into(),

            Run { generations } => self.run(generations.to_biguint().unwrap_or_default())?.into(),
            Step => self.universe().step.generations().and_then(|step| self.run(step))?.into(),
            SetStep { exponent } => self.change_step(|step| step.with_exponent(exponent)).into(),
            GetStep => i64::from(self.universe().step.exponent).into(),
            SetBase { base } => self.change_step(|step| step.with_base(base)).into(),
            GetBase => i64::from(self.universe().step.base).into(),
            Reset => self.reset()?.into(),
            SetGen { generation } => self.set_generation(generation)?.into(),
            GetGen { separator } => grouped(&self.universe().setting()?.signed_generation(), separator).into(),
            GetPop { separator } => grouped(&self.universe().engine()?.differing()?.into(), separator).into(),
            Empty => Reply::Flag(self.universe().is_empty()?),
            SetAlgo { name } => self.set_algorithm_named(name)?.into(),
            GetAlgo { index } => self.algorithm(index)?.name().to_owned().into(),
            NumAlgos => Algorithm::ALL.len().into(),
            SetRule { rule } => self.set_rule(rule)?.into(),
            GetRule => self.rule()?.into(),
            NumStates => self.universe().states()?.into(),
            // As in Golly, a side of 0 means that the board is unbounded along that axis.
            GetWidth => self.universe().setting()?.topology.size().0.map_or(0, i64::from).into(),
            GetHeight => self.universe().setting()?.topology.size().1.map_or(0, i64::from).into(),
            GetGridType => self.grid_type()?.to_owned().into(),

            SetPos { x, y } => self.set_centre(x, y)?.into(),
            GetPos { separator } => {
                let centre = &self.view().centre;
                Reply::Texts(vec![grouped(&centre.x, separator), grouped(&centre.y, separator)])
            }
            SetMag { zoom } => self.view().set_zoom(zoom).into(),
            GetMag => self.view().zoom.into(),
            GetScale => Reply::Json(1.0.into()),
            Fit => self.fit()?.into(),
            FitSel => self.selection().map(|area| self.view().fit(Some(&area)))?.into(),
            VisRect { rect } => Reply::Flag(self.rect(rect).map(|area| self.view().shows(&area.into()))?),
            SetView { width, height } => self.set_viewport([width, height]).into(),
            GetView { layer } => Reply::Integers(self.layers().index(layer).map(|_| self.view().viewport.into())?),
            Update => self.front_end.update(&mut self.session.layers)?.into(),
            AutoUpdate { is_on } => {
                self.session.updates_itself = is_on;
                Reply::Nothing
            }
            // Scripts delete the overlay as they tidy up, whether or not they made one.
            Overlay { command: "delete" } => Reply::Nothing,
            Overlay { .. } | OvTable => {
                return Err(ScriptError::new("this script draws on Golly's overlay, which glidefield does not have"));
            }

            AddLayer => self.add_blank_layer()?.into(),
            Clone => self.layers().add(None)?.into(),
            Duplicate => self.universe().duplicate().and_then(|copy| self.layers().add(Some(copy)))?.into(),
            DelLayer => self.layers().delete()?.into(),
            MoveLayer { from, to } => self.layers().reorder(from, to)?.into(),
            SetLayer { layer } => {
                self.layers().current = self.layers().index(Some(layer))?;
                Reply::Nothing
            }
            GetLayer => self.layers().current.into(),
            NumLayers => self.layers().all.len().into(),
            MaxLayers => self.layers().most().into(),
            SetName { name, layer } => self.set_name(name, layer)?.into(),
            GetName { layer } => self.layers().index(layer).map(|index| self.layers().all[index].name.clone())?.into(),

            SetColors { colours } => self.set_colours(colours)?.into(),
            GetColors { state } => Reply::List(self.colour_list(state)?),
            SetColor { name, red, green, blue } => colour_reply(self.set_colour(name, [red, green, blue])?),
            GetColor { name } => colour_reply(self.colour(name)?),
            SetOption { name, value } => self.set_option(name, value)?.into(),
            GetOption { name } => self.option(name)?.into(),

            Show { text } => self.front_end.show(text, false).into(),
            Error { text } => self.front_end.show(text, true).into(),
            Note { text, can_cancel } => self.note("", text, can_cancel)?.into(),
            Warn { text, can_cancel } => self.note("Warning", text, can_cancel)?.into(),
            GetString { prompt, initial, title } => self.ask_text(title, prompt, initial)?.into(),
            Query { title, text, yes, no, cancel } => self.query(title, text, [yes, no, cancel])?.into(),
            SaveChanges { title, text } => self.query(title, text, ["Yes", "No", "Cancel"])?.to_lowercase().into(),
            Help { file } => self.point_to(file)?.into(),
            SetTitle { title } => self.front_end.adjust(Adjustment::Title(title.into())).into(),
            GetEvent { is_wanted } => self.next_event(is_wanted)?.unwrap_or_default().into(),
            DoEvent { event } => self.do_event(event)?.into(),
            GetKey => self.next_key()?.into(),
            DoKey { key } => self.do_key(key)?.into(),
            GetXy => self.front_end.pointer().map(|cell| format!("{} {}", cell.x, cell.y)).unwrap_or_default().into(),
            SetClipStr { text } => self.front_end.set_clipboard(text)?.into(),
            GetClipStr => self.front_end.clipboard()?.into(),
            // Events never reach the boards while a script runs, so there is nothing to hold off.
            Check { .. } => Reply::Nothing,
            // This is the answer of a Golly that was built without sound.
            Sound => 0i64.into(),
            Os => user::SYSTEM.to_owned().into(),
            Millisecs => Reply::Json((self.session.began.elapsed().as_secs_f64() * 1e3).into()),
            Sleep { milliseconds } => self.sleep(milliseconds)?.into(),

            Identify { generations } => Reply::Json(self.identify(generations)?),
            Find { kind, options } => Reply::Json(self.find(kind, options)?),

            Counts => self.counts()?.into(),
            Grid => {
                let extent = self.universe().extent()?;
                let states = self.universe().states()? as i64;
                Reply::Integers(vec![states, extent.min.x, extent.min.y, extent.max.x, extent.max.y])
            }
            Tile { x, y, side } => Reply::States(self.tile(x, y, side)?),
            SetRows { rows } => self.set_rows(rows)?.into(),
            StepBits => (self.universe().step.bits() as i64).into(),
            GollyHome => self.session.folders.golly().as_deref().map(with_separator).unwrap_or_default().into(),
            Sync | Resume | Failed { .. } => Reply::Nothing,
            Leave => {
                self.session.folders.temporary = None;
                Reply::Nothing
            }
        })
    }

    fn add_blank_layer(&mut self) -> Result<usize, ScriptError> {
        let universe = self.universe().blank_like()?;
        let index = self.layers().add(Some(universe))?;
        self.layers().layer().name = "untitled".into();
        Ok(index)
    }

    /// As in Golly, an empty name changes nothing.
    fn set_name(&mut self, name: &str, layer: Option<i64>) -> Result<(), ScriptError> {
        let index = self.layers().index(layer)?;
        if !name.is_empty() {
            self.layers().all[index].name = name.into();
        }
        Ok(())
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A list of the x, y, width and height of `area`, in integers of any size. It is empty if there is no area.
fn rect_reply(area: Option<&Bounds>) -> Result<Reply, ScriptError> {
    let Some(Bounds { x, y, width, height }) = area else { return Ok(Reply::List(Vec::new())) };
    Ok(Reply::Json(format!("[{x},{y},{width},{height}]").parse()?))
}

fn colour_reply(colour: Rgb) -> Reply {
    Reply::Integers(colour.map(i64::from).into())
}

/// `number` in decimal, with the first character of `separator`, if any, between its thousands.
fn grouped(number: &BigInt, separator: &str) -> String {
    let Some(separator) = separator.chars().next() else { return number.to_string() };
    let digits = number.magnitude().to_string();
    let mut text = String::from(if *number < BigInt::ZERO { "-" } else { "" });
    for (place, digit) in digits.chars().enumerate() {
        if place > 0 && (digits.len() - place).is_multiple_of(3) {
            text.push(separator);
        }
        text.push(digit);
    }
    text
}

/// A number that a script gives as a string. As in Golly, punctuation is skipped, and no digits at all are 0.
fn ungrouped(text: &str) -> Result<BigInt, ScriptError> {
    if text.contains(char::is_alphabetic) {
        return Err(ScriptError::new(format!("{text:?} is not a number")));
    }
    let digits: String = "0".chars().chain(text.chars().filter(char::is_ascii_digit)).collect();
    let magnitude: BigInt = digits.parse()?;
    Ok(if text.trim_start().starts_with('-') { -magnitude } else { magnitude })
}
