//! A script's layers, and what each request does with them.
//!
//! A session owns its boards, and there is always at least one. A request is chosen by its name, and acts on the
//! current layer unless it gives an index.

use std::path::{Path, PathBuf};

use glidefield_engine::{Edit, Options};
use glidefield_format::{self as format, Destination, Files, Format, Loaded, Placement};
use glidefield_model::rule::RuleSpec;
use glidefield_model::{BigPoint, Bounds, Cells, Pattern, Point, Rect, Soup};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::{ScriptError, ScriptLayer, ScriptReply, ScriptRequest, cell_list};

/// The side, in cells, of the square that a `tile` request returns, so that a script can read single cells without a
/// request for each.
const TILE: i64 = 32;

/// The boards of one running script, from which its requests are answered.
pub struct Session {
    /// The script's boards, which Golly calls layers. There is always at least one.
    pub layers: Vec<ScriptLayer>,
    /// The index in `layers` of the layer that requests act on.
    pub current: usize,
    files: Files,
    options: Options,
}

/// The x, y, width and height of `area` in decimal, separated by spaces. An empty string if `area` is `None`.
fn rect_list(area: Option<&Bounds>) -> String {
    area.map(|Bounds { x, y, width, height }| format!("{x} {y} {width} {height}")).unwrap_or_default()
}

impl Session {
    /// Makes a session of `layers` (a script's boards), in which requests act on the layer at index `current`. That
    /// index must be valid. Layers that the script adds get the engine `options`.
    pub fn new(layers: Vec<ScriptLayer>, current: usize, files: Files, options: Options) -> Self {
        Self { layers, current, files, options }
    }

    /// Makes a session with a single layer (board) that holds `pattern`. `path` is the pattern's file, if any, which
    /// also names the layer.
    pub fn on(pattern: Pattern, path: Option<PathBuf>, files: Files, options: Options) -> Self {
        let mut layer = ScriptLayer::new(path.as_deref().map_or("untitled".into(), name_of), &options, || Ok(pattern));
        layer.path = path;
        Self::new(vec![layer], 0, files, options)
    }

    /// The current layer (one of the script's boards), on which the script's requests act.
    pub fn layer(&mut self) -> &mut ScriptLayer {
        &mut self.layers[self.current]
    }

    /// Carries out one request from the script, chosen by its name, and returns the reply. A long run fails with
    /// `Interrupted` once `keep_going` returns `false`. The request's arguments are its `numbers` and its `text`.
    pub fn serve(
        &mut self,
        request: &ScriptRequest<'_>,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Result<ScriptReply, ScriptError> {
        let &ScriptRequest { numbers, text, .. } = request;
        // A `layer` is one of the script's boards, and a layer's `outlook` is its view and step size.
        let layer = &mut self.layers[self.current];
        match request.name {
            // These script requests do nothing to the script's boards. Only the window acts on "idle", "update",
            // "cursor" and "option".
            "sync" | ScriptRequest::RESUME | "idle" | "update" | "cursor" | "option" => {}
            "putcells" => layer.put_cells(numbers, text)?,
            "run" => layer.run(text.parse()?, keep_going)?,
            "setrule" => layer.set_rule(self.files.find_rule(text)?)?,
            "new" => {
                let blank = layer.blank()?;
                layer.begin(blank)?;
                layer.path = None;
                layer.selection = None;
                layer.colours = Vec::new();
                if !text.is_empty() {
                    layer.name = text.into();
                }
            }
            "reset" => layer.reset()?,
            "setgen" => layer.set_generation(text.parse()?)?,
            "clear" => layer.edit(&Edit::Clear(request.rect()?.into()))?,
            "crop" => layer.crop(&request.rect()?)?,
            "randfill" => {
                let [.., percent, seed] = request.exactly::<6>()?;
                let soup = Soup { area: request.rect()?, density: percent as f64 / 100.0, seed: seed as u64 };
                layer.fill(soup)?;
            }
            "select" if numbers.is_empty() => layer.selection = None,
            "select" => layer.selection = Some(request.rect()?.into()),
            "setoutlook" => {
                let numbers = text.split(' ').map(str::parse).collect::<Result<Vec<BigInt>, _>>()?;
                let [x, y, zoom, step] = numbers.try_into().map_err(|_| ScriptError::new("expected four numbers"))?;
                layer.outlook.centre = BigPoint { x, y };
                layer.outlook.step = step.magnitude().clone();
                layer.outlook.zoom = zoom.to_i64().unwrap_or_default();
            }
            "setcolors" => {
                let colour =
                    |&[state, red, green, blue]: &[i64; 4]| (state as u8, [red as u8, green as u8, blue as u8]);
                layer.colours = numbers.as_chunks().0.iter().map(colour).collect();
                layer.is_changed = true;
            }
            // Look for rule files in the folder that `text` names. The method `beside` takes a file and uses that
            // file's folder, so pass a made-up file name in the folder.
            "rulesin" => self.files = self.files.clone().beside(&Path::new(text).join("any.rule")),
            "open" | "save" | "store" | "load" | "read" | "readtext" | "writetext" => return self.serve_files(request),
            "addlayer" | "duplicate" | "dellayer" | "movelayer" | "setlayer" | "setname" | "getname" | "layers" => {
                return self.serve_layers(request);
            }
            _ => return self.serve_query(request, keep_going),
        }
        Ok(ScriptReply::default())
    }

    /// Answers a request that reads the current layer (board) and changes nothing. Fails if the request's name is
    /// unknown. `keep_going` can interrupt an `evolve` request by returning `false`.
    fn serve_query(
        &mut self,
        request: &ScriptRequest<'_>,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Result<ScriptReply, ScriptError> {
        let layer = self.layer();
        Ok(match request.name {
            "counts" => {
                let engine = layer.engine()?;
                let population = engine.differing()?;
                let bounds = engine.bounds()?;
                format!("{population} {} {}", engine.setting().signed_generation(), rect_list(bounds.as_ref())).into()
            }
            "grid" => {
                let setting = layer.setting()?;
                let Rect { min, max } = setting.topology.extent();
                let (width, height) = setting.topology.size();
                // As in Golly, a side of 0 means that the board is unbounded along that axis.
                let [width, height] = [width, height].map(|side| side.map_or(0, i64::from));
                vec![setting.rule.states() as i64, min.x, min.y, max.x, max.y, width, height].into()
            }
            "getrule" => RuleSpec::of(layer.setting()?).to_string().into(),
            "getcells" => {
                let area = request.rect()?;
                let states = layer.setting()?.rule.states();
                cell_list::of(&layer.read(&area)?, area.min, states > 2)?.into()
            }
            "tile" => tile_reply(&layer.read(&request.rect()?)?),
            "hash" => {
                let cells = layer.read(&request.rect()?)?;
                let with_states = layer.setting()?.rule.states() > 2;
                vec![i64::from(cell_list::hash(&cells, with_states)?)].into()
            }
            "shrink" => {
                let area = request.rect()?;
                rect_list(layer.read(&area)?.bounds().map(|tight| Bounds::placed(tight, &area.min.into())).as_ref())
                    .into()
            }
            "evolve" => layer.evolve(request.numbers, request.text.parse()?, keep_going)?.into(),
            "selection" => rect_list(layer.selection.as_ref()).into(),
            "outlook" => {
                let super::Outlook { centre: BigPoint { x, y }, zoom, viewport: [width, height], step } =
                    &layer.outlook;
                format!("{x} {y} {zoom} {step} {width} {height}").into()
            }
            "getcolors" => {
                let mut colours = layer.setting()?.rule.colours();
                for &(state, colour) in &layer.colours {
                    if let Some(slot) = colours.get_mut(usize::from(state)) {
                        *slot = colour;
                    }
                }
                colours.as_flattened().iter().map(|&channel| i64::from(channel)).collect::<Vec<_>>().into()
            }
            "getinfo" => {
                let board = layer.board()?;
                let name = board.name.iter().map(|name| format!("#N {name}\n"));
                name.chain(board.comments.iter().map(|line| format!("#C {line}\n"))).collect::<String>().into()
            }
            "getpath" => layer.path.as_ref().map(|path| path.display().to_string()).unwrap_or_default().into(),
            "rulesdir" => format::user_rules().map(|folder| folder.display().to_string()).unwrap_or_default().into(),
            name => return Err(ScriptError::new(format!("the request {name:?} is not known here"))),
        })
    }

    /// Carries out a request that reads or writes a file, or that parses a pattern from text ("read"). The request's
    /// text is the path, or for "read" the pattern. "save" and "writetext" hold two strings in it, separated by a zero
    /// byte.
    fn serve_files(&mut self, request: &ScriptRequest<'_>) -> Result<ScriptReply, ScriptError> {
        let path = Path::new(request.text);
        let layer = &mut self.layers[self.current];
        match request.name {
            "save" => {
                let (format, path) = request.text.split_once('\0').unwrap_or_default();
                let format = Format::for_saving(Path::new(&format!("any.{format}")));
                let (format, gzip) =
                    format.ok_or_else(|| ScriptError::new("the formats are rle, rle.gz, mc and mc.gz"))?;
                self.files.save(&layer.pattern()?, &Destination::in_format(Path::new(path), format, gzip))?;
                layer.name = name_of(Path::new(path));
                layer.path = Some(path.into());
            }
            "store" => {
                let setting = layer.blank()?.setting;
                let cells = cell_list::to_cells(request.numbers, setting.rule.states())?;
                // `false` means no gzip compression.
                self.files.save(&Pattern::new(setting, cells), &Destination::in_format(path, Format::Rle, false))?;
            }
            "open" => {
                layer.begin(self.files.read_path(path, None)?.pattern)?;
                layer.name = name_of(path);
                layer.path = Some(path.into());
                layer.selection = None;
                layer.colours = Vec::new();
            }
            // Reply with the file's cells. `false` trims the pattern to its live cells, ignoring the size in the file's
            // header.
            "load" => return cells_reply(self.files.read_path(path, None)?, false),
            "readtext" => return Ok(encoding_rs::UTF_8.decode(&std::fs::read(path)?).0.into_owned().into()),
            "writetext" => {
                let (path, text) = request.text.split_once('\0').unwrap_or_default();
                glidefield_process::replace::write_atomically(Path::new(path), |out| out.write_all(text.as_bytes()))
                    .map_err(|error| format::WriteError::File { file: path.into(), error })?;
            }
            // This is the "read" request. `true` keeps the empty margins that the size in the text's header implies.
            _ => return cells_reply(self.files.read_pasted(request.text)?, true),
        }
        Ok(ScriptReply::default())
    }

    /// Carries out a request that adds, removes, moves, names or chooses a layer (one of the script's boards). The
    /// reply is the current layer's index and the number of layers, except that "getname" replies with the name.
    fn serve_layers(&mut self, request: &ScriptRequest<'_>) -> Result<ScriptReply, ScriptError> {
        let index = |at: usize| {
            let index = request.numbers.get(at).and_then(|&index| usize::try_from(index).ok());
            index
                .filter(|&index| index < self.layers.len())
                .ok_or_else(|| ScriptError::new("there is no layer of that index"))
        };
        let first = index(0);
        let second = index(1);
        match request.name {
            "setlayer" => self.current = first?,
            "setname" => self.layers[first?].name = request.text.into(),
            "getname" => return Ok(self.layers[first?].name.clone().into()),
            "movelayer" => {
                self.current = second?;
                let layer = self.layers.remove(first?);
                self.layers.insert(self.current, layer);
            }
            "dellayer" if self.layers.len() == 1 => return Err(ScriptError::new("there is only one layer")),
            "dellayer" => {
                self.layers.remove(self.current);
                self.current = self.current.saturating_sub(1);
            }
            "addlayer" | "duplicate" => {
                let old = &mut self.layers[self.current];
                let is_copy = request.name == "duplicate";
                let pattern = if is_copy { old.pattern()? } else { old.blank()? };
                let name = if is_copy { old.name.clone() } else { "untitled".into() };
                let mut layer = ScriptLayer::new(name, &self.options, || Ok(Pattern::default()));
                layer.begin(pattern)?;
                layer.outlook = old.outlook.clone();
                layer.colours = old.colours.clone();
                layer.selection = old.selection.clone().filter(|_| is_copy);
                self.current += 1;
                self.layers.insert(self.current, layer);
            }
            _ => {}
        }
        Ok(vec![self.current as i64, self.layers.len() as i64].into())
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A reply that holds the width and height of the `loaded` pattern, and then its Golly cell list, relative to its top
/// left corner. With `framed`, the rectangle also covers the size given in the file's header, so that empty margins are
/// kept.
fn cells_reply(loaded: Loaded, framed: bool) -> Result<ScriptReply, ScriptError> {
    let cells = loaded.pattern.body.cells()?;
    let frame = match loaded.placement {
        Placement::Loose { corner, size: Some((width, height)), .. } if framed => {
            Rect::sized(corner, width.into(), height.into())
        }
        _ => None,
    };
    let area = frame.into_iter().chain(cells.bounds()).reduce(|a, b| a.union(&b));
    let size = area.map_or([0; 2], |area| [area.width(), area.height()].map(|side| side as i64));
    let list = cell_list::of(
        &cells,
        area.map_or(Point::default(), |area| area.min.opposite()),
        loaded.pattern.setting.rule.states() > 2,
    )?;
    Ok([&size[..], &list].concat().into())
}

/// A reply with one byte for the state of each cell in the `TILE` × `TILE` square at (0, 0), row by row.
fn tile_reply(cells: &Cells) -> ScriptReply {
    let mut bytes = vec![0; (TILE * TILE) as usize];
    for cell in cells.iter() {
        if cell.x < TILE && cell.y < TILE {
            bytes[(cell.y * TILE + cell.x) as usize] = cells.state(cell);
        }
    }
    ScriptReply { numbers: Vec::new(), bytes }
}
