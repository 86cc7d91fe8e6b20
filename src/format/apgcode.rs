//! Catagolue's names for objects, such as `xq4_153`: a kind, a number, and the cells in strips five rows high.
//!
//! `0`-`v` is a column, lowest bit on top; `w`, `x` and `y` with a digit are 2, 3 and 4 or more empty ones; `z` starts
//! the next strip.

use glidefield_model::{Cells, Point};

use super::error::ReadError;
use super::pattern_builder::PatternBuilder;
use super::placing::UnplacedCells;
use super::text::{Text, after, is_blank, quoted};
use super::{Loaded, limits};

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// The code that `line` is, and the rule if it is the address of the object's page: `…/object/xq4_153/b3s23`, or
/// `…/object?apgcode=xq4_153&rule=b3s23`.
pub(super) fn find(line: &str) -> Option<(&str, &str)> {
    let (code, rule) = match line.split_once("/object") {
        Some((_, page)) => {
            let page = page.split('#').next().unwrap_or_default();
            let (path, query) = page.split_once('?').unwrap_or((page, ""));
            let parameter = |key: &str| query.split('&').find_map(|pair| after(pair.trim_start_matches("amp;"), key));
            let path = path.trim_start_matches('/');
            let (code, rule) = path.split_once('/').unwrap_or((path, ""));
            (parameter("apgcode=").unwrap_or(code), parameter("rule=").unwrap_or(rule))
        }
        None => line.split_once('/').unwrap_or((line, "")),
    };
    let (prefix, _) = code.split_once('_')?;
    let number = prefix.strip_prefix(['x', 'X'])?.strip_prefix(['s', 'p', 'q', 'S', 'P', 'Q'])?;
    (number.parse::<u64>().is_ok() && !code.contains(is_blank)).then_some((code, rule.trim_end_matches('/')))
}

/// The cells of a code that is known to be one.
pub fn cells(code: &str) -> Option<Cells> {
    decode(code).ok()
}

fn decode(code: &str) -> Result<Cells, ReadError> {
    let (prefix, strips) = code.split_once('_').unwrap_or((code, ""));
    let digit = |character: Option<char>| {
        let mistake =
            || malformed!("{} is not an apgcode: after _ come 0-9 and a-z, and y takes a digit", quoted(code));
        character.and_then(|character| character.to_digit(36)).map(i64::from).ok_or_else(mistake)
    };
    let (mut cells, mut at) = (Cells::new(), Point::default());
    let mut characters = strips.chars();
    while let Some(character) = characters.next() {
        match digit(Some(character))? {
            32 => at.x += 2,
            33 => at.x += 3,
            34 => at.x += 4 + digit(characters.next())?,
            35 => at = Point::new(0, at.y + 5),
            column => {
                (0..5).filter(|row| column >> row & 1 == 1).for_each(|row| cells.insert(at.offset(0, row)));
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

pub(super) fn read(text: &mut Text<'_>, mut builder: PatternBuilder) -> Result<Loaded, ReadError> {
    let mut cells = None;
    text.each(|line| match find(line.trimmed()) {
        Some(_) if cells.is_some() => Err(malformed!("a file holds one apgcode, and this is a second")),
        Some((code, rule)) => {
            cells = Some(decode(code)?);
            builder.name(&code.to_ascii_lowercase());
            // A browser escapes the slash of a rule in a query.
            builder.state_rule(&rule.replace("%2F", "/").replace("%2f", "/"), line.number);
            Ok(())
        }
        None if line.trimmed().starts_with(['#', '!']) => builder.marked_comment(line.trimmed(), line),
        None => builder.prose(line.trimmed(), line),
    })?;
    builder.finish_shape(UnplacedCells { body: cells.unwrap_or_default().into(), ..UnplacedCells::default() })
}

/// The part of a code after its `_`, for `cells` in this one orientation. None of them has a negative coordinate.
pub fn encode(cells: &[Point]) -> String {
    let mut columns: Vec<(i64, i64, u8)> = cells.iter().map(|cell| (cell.y / 5, cell.x, 1 << (cell.y % 5))).collect();
    columns.sort_unstable();
    let mut code = String::new();
    let (mut strip, mut x) = (0, 0);
    for column in columns.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        while strip < column[0].0 {
            code.push('z');
            (strip, x) = (strip + 1, 0);
        }
        while x < column[0].1 {
            let gap = (column[0].1 - x).min(39);
            match gap {
                1..=3 => code.push(['0', 'w', 'x'][gap as usize - 1]),
                _ => code.extend(['y', DIGITS[gap as usize - 4].into()]),
            }
            x += gap;
        }
        code.push(DIGITS[column.iter().fold(0, |bits, cell| bits | usize::from(cell.2))].into());
        x += 1;
    }
    code
}
