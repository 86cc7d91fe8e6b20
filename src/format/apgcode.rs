//! Catagolue's names for objects, such as `xq4_153`: a kind, a number, and the cells in extended Wechsler format.
//!
//! That format cuts the cells into strips five rows high. `0`-`v` is a column of a strip, with its lowest bit on top.
//! `w`, `x` and `y` with a digit are 2, 3 and 4 or more empty columns. `z` starts the next strip.
//!
//! With more than two states, a code has such a part for each *layer* of bits, with `_` between them. [`Layers`] says
//! which states are in which layers.

use glidefield_model::{Cells, Paint, Point, Rule};

use super::error::ReadError;
use super::limits;
use super::loaded::Loaded;
use super::pattern_builder::PatternBuilder;
use super::placing::UnplacedCells;
use super::prose::find_apgcode;
use super::strings::quoted;
use super::text::Text;

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";
const STRIP_HEIGHT: i64 = 5;
/// The most empty columns that the letter `y` and the digit after it can stand for in an apgcode.
const LONGEST_GAP: i64 = 39;
/// The most layers of an apgcode: those of a Generations rule of 256 states.
const MOST_LAYERS: usize = 10;

/// A live cell, as one bit of a column of a strip (a band five rows high). Sorting by the struct's fields gives the
/// order in which an apgcode lists columns.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct StripCell {
    strip: i64,
    x: i64,
    bit: u8,
}

/// How a rule's states are spread over the layers of an apgcode, as on Catagolue.
#[derive(Clone, Copy, Debug)]
pub struct Layers {
    states: u32,
    decays: bool,
}

impl Layers {
    /// The layers of the codes of objects under `rule`.
    pub fn of(rule: &Rule) -> Self {
        Self { states: rule.states() as u32, decays: rule.decays() }
    }

    /// A bit for each layer that holds a cell in `state`. Under a rule with decay, layer 0 has the live cells, layer 1
    /// the dying ones, and the later layers count the generations that each has left. Otherwise, they are the state's
    /// own bits.
    fn holding(self, state: u8) -> u32 {
        let state = u32::from(state);
        if self.decays && state > 1 { 2 | self.states.saturating_sub(state + 1) << 2 } else { state }
    }

    /// The state of a cell that is in the layers whose bits are set in `layers`, if the rule has such a state.
    fn state_in(self, layers: u32) -> Option<u8> {
        (1..self.states).map(|state| state as u8).find(|&state| self.holding(state) == layers)
    }

    /// Encodes `cells`, each with its state, as the part of an apgcode after the first `_`, without trying other
    /// orientations. No cell may have a negative coordinate.
    pub fn encode(self, cells: impl Iterator<Item = (Point, u8)> + Clone) -> String {
        let used = cells.clone().fold(1, |used, (_, state)| used | self.holding(state));
        let mut parts = Vec::new();
        for layer in 0..=used.ilog2() {
            let held = cells.clone().filter(|&(_, state)| self.holding(state) >> layer & 1 == 1);
            let part = encode(&held.map(|(cell, _)| cell).collect::<Vec<_>>());
            parts.push(if part.is_empty() { "0".into() } else { part });
        }
        parts.join("_")
    }

    /// The cells of `code`, each in its state. `None` if the code is malformed or too large, or spells a state that
    /// the rule lacks.
    pub fn cells(self, code: &str) -> Option<Cells> {
        self.combine(code, decode(code).ok()?).ok()
    }

    /// Gives each cell of `code`, whose `layers` have been decoded, its state.
    fn combine(self, code: &str, mut layers: Vec<Cells>) -> Result<Cells, ReadError> {
        if layers.len() == 1 {
            return Ok(layers.remove(0));
        }
        let mut cells = Cells::new();
        for cell in union(&layers).iter() {
            let held = (0..).zip(&layers).map(|(at, layer)| u32::from(layer.contains(cell)) << at).sum();
            let Some(state) = self.state_in(held) else {
                return Err(malformed!("{} has a state that a rule of {} states lacks", quoted(code), self.states));
            };
            cells.set_state(cell, state);
        }
        Ok(cells)
    }
}

/// The cells of an apgcode such as `xq4_153`, all in state 1. `None` if the code is malformed or too large.
pub fn cells(code: &str) -> Option<Cells> {
    Some(union(&decode(code).ok()?))
}

/// Whether `text` is just an apgcode of several layers, whose states cannot be told without a rule.
pub fn needs_rule(text: &str) -> bool {
    find_apgcode(text).is_some_and(|(code, _)| code == text && code.matches('_').count() > 1)
}

fn union(layers: &[Cells]) -> Cells {
    let mut all = Cells::new();
    for layer in layers {
        all.paint(layer, Paint::Set);
    }
    all
}

/// Decodes each layer of `code`. Fails on a character that is not allowed, or if a still life's prefix, such as `xs4`,
/// gives another number of cells.
fn decode(code: &str) -> Result<Vec<Cells>, ReadError> {
    let (prefix, parts) = code.split_once('_').unwrap_or((code, ""));
    if parts.split('_').count() > MOST_LAYERS || (parts.contains('_') && parts.split('_').any(str::is_empty)) {
        return Err(malformed!("{} is not an apgcode: it has 1 to {MOST_LAYERS} parts, each after a _", quoted(code)));
    }
    let layers = parts.split('_').map(|strips| decode_layer(code, strips)).collect::<Result<Vec<_>, _>>()?;
    let Some(claimed) = prefix.to_ascii_lowercase().strip_prefix("xs").and_then(|number| number.parse::<u64>().ok())
    else {
        return Ok(layers);
    };
    let count = union(&layers).count();
    if claimed != count {
        return Err(malformed!("{} has {count} cells, not {claimed}", quoted(code)));
    }
    Ok(layers)
}

/// Decodes `strips`, one layer of `code`.
fn decode_layer(code: &str, strips: &str) -> Result<Cells, ReadError> {
    let digit = |character: Option<char>| {
        let mistake =
            || malformed!("{} is not an apgcode: after _ come 0-9 and a-z, and y takes a digit", quoted(code));
        character.and_then(|character| character.to_digit(36)).map(i64::from).ok_or_else(mistake)
    };
    let mut cells = Cells::new();
    let mut at = Point::default();
    let mut characters = strips.chars();
    while let Some(character) = characters.next() {
        match character.to_ascii_lowercase() {
            'w' => at.x += 2,
            'x' => at.x += 3,
            'y' => at.x += 4 + digit(characters.next())?,
            'z' => at = Point::new(0, at.y + STRIP_HEIGHT),
            _ => {
                let column = digit(Some(character))?;
                for row in 0..STRIP_HEIGHT {
                    if column >> row & 1 == 1 {
                        cells.insert(at.offset(0, row));
                    }
                }
                limits::check_blocks(&cells, 0)?;
                at.x += 1;
            }
        }
    }
    Ok(cells)
}

/// Reads a text that holds one apgcode, with an optional rule. Other lines become comments; a second code is an error.
/// An apgcode is Catagolue's name for an object, such as `xq4_153`, and encodes its cells. `builder` collects the
/// pattern's name, rule and comments.
pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    let mut found = None;
    text.each(|line| match find_apgcode(line.trimmed()) {
        Some(_) if found.is_some() => Err(malformed!("a file holds one apgcode, and this is a second")),
        Some((code, rule)) => {
            found = Some((code.to_owned(), decode(code)?));
            builder.name(&code.to_ascii_lowercase());
            // A rule that was copied from a web address may have its slash escaped as `%2F`, so undo that.
            builder.resolver.state_rule(&rule.replace("%2F", "/").replace("%2f", "/"), line.number);
            Ok(())
        }
        None if line.trimmed().starts_with(['#', '!']) => builder.marked_comment(line.trimmed(), line),
        None => builder.prose(line.trimmed(), line),
    })?;
    let cells = match found {
        Some((code, layers)) if layers.len() > 1 => {
            let Some(rule) = builder.resolver.rule_at_hand()? else {
                return Err(malformed!(
                    "{} has several states, so it needs its rule, as in CODE/g4b2s345",
                    quoted(&code)
                ));
            };
            Layers::of(&rule).combine(&code, layers)?
        }
        Some((_, layers)) => union(&layers),
        None => Cells::new(),
    };
    builder.finish_shape(UnplacedCells { body: cells.into(), ..UnplacedCells::default() })
}

/// Encodes `cells` as the part of an apgcode after `_`, without trying other orientations. No cell may have a negative
/// coordinate. An apgcode is Catagolue's name for an object, and lists its cells in strips five rows high, a character
/// for each column. `0`, `w`, `x` and `y` skip empty columns, and `z` starts the next strip.
pub fn encode(cells: &[Point]) -> String {
    let in_strip =
        |cell: &Point| StripCell { strip: cell.y / STRIP_HEIGHT, x: cell.x, bit: 1 << (cell.y % STRIP_HEIGHT) };
    let mut columns: Vec<StripCell> = cells.iter().map(in_strip).collect();
    columns.sort_unstable();
    let mut code = String::new();
    let mut strip = 0;
    let mut x = 0;
    for column in columns.chunk_by(|a, b| a.strip == b.strip && a.x == b.x) {
        while strip < column[0].strip {
            code.push('z');
            strip += 1;
            x = 0;
        }
        while x < column[0].x {
            let gap = (column[0].x - x).min(LONGEST_GAP);
            match gap {
                1..=3 => code.push(['0', 'w', 'x'][gap as usize - 1]),
                _ => code.extend(['y', DIGITS[gap as usize - 4].into()]),
            }
            x += gap;
        }
        code.push(DIGITS[column.iter().fold(0, |bits, cell| bits | usize::from(cell.bit))].into());
        x += 1;
    }
    code
}
