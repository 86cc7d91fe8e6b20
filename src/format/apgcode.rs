//! Catagolue's names for objects, such as `xq4_153`: a kind, a number, and the cells in extended Wechsler format.
//!
//! That format cuts the cells into strips five rows high. `0`-`v` is a column of a strip, with its lowest bit on top.
//! `w`, `x` and `y` with a digit are 2, 3 and 4 or more empty columns. `z` starts the next strip.

use glidefield_model::{Cells, Point};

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

/// A live cell, as one bit of a column of a strip (a band five rows high). Sorting by the struct's fields gives the
/// order in which an apgcode lists columns.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct StripCell {
    strip: i64,
    x: i64,
    bit: u8,
}

/// The live cells of an apgcode, such as `xq4_153`. `None` if the code is malformed or too large.
pub fn cells(code: &str) -> Option<Cells> {
    decode(code).ok()
}

/// Decodes the part of an apgcode after `_` to live cells. Fails on a character that is not allowed, or if a still
/// life's prefix, such as `xs4`, gives another number of cells.
///
/// An apgcode is Catagolue's name for an object, and lists its cells in strips five rows high. `0` to `v` is one
/// column, with its lowest bit on top. `w`, `x` and `y` skip empty columns, and `z` starts the next strip.
fn decode(code: &str) -> Result<Cells, ReadError> {
    let (prefix, strips) = code.split_once('_').unwrap_or((code, ""));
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
    let claimed = prefix.to_ascii_lowercase().strip_prefix("xs").and_then(|number| number.parse::<u64>().ok());
    match claimed.filter(|&claimed| claimed != cells.count()) {
        Some(claimed) => Err(malformed!("{} has {} cells, not {claimed}", quoted(code), cells.count())),
        None => Ok(cells),
    }
}

/// Reads a text that holds one apgcode, with an optional rule. Other lines become comments; a second code is an error.
/// An apgcode is Catagolue's name for an object, such as `xq4_153`, and encodes its cells. `builder` collects the
/// pattern's name, rule and comments.
pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    let mut cells = None;
    text.each(|line| match find_apgcode(line.trimmed()) {
        Some(_) if cells.is_some() => Err(malformed!("a file holds one apgcode, and this is a second")),
        Some((code, rule)) => {
            cells = Some(decode(code)?);
            builder.name(&code.to_ascii_lowercase());
            // A rule that was copied from a web address may have its slash escaped as `%2F`, so undo that.
            builder.resolver.state_rule(&rule.replace("%2F", "/").replace("%2f", "/"), line.number);
            Ok(())
        }
        None if line.trimmed().starts_with(['#', '!']) => builder.marked_comment(line.trimmed(), line),
        None => builder.prose(line.trimmed(), line),
    })?;
    builder.finish_shape(UnplacedCells { body: cells.unwrap_or_default().into(), ..UnplacedCells::default() })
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
