//! The notation of boards: Golly's suffixes on a rule (`:T30,20`), and our own names (`torus:30x20`).

use std::fmt;
use std::str::FromStr;

use super::{Rule, RuleError, is_name};
use crate::{Axis, Border, Grid, Join, Setting, Topology};

/// A rule as Golly writes it, with the bounded grid that an optional suffix names, as in `B3/S23:T30,20`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuleSpec {
    /// The rule.
    pub rule: Rule,
    /// The board named by the rule's suffix, or `None` if there is no suffix. A suffix that sets no bound, such as
    /// `:T0,0`, gives the unbounded plane.
    pub grid: Option<Topology>,
}

impl RuleSpec {
    /// Pairs a rule with the grid that its suffix names, if any. Under a range rule (one wider than 3 × 3), a side that
    /// is too short is lengthened, as in Golly. An infinite side is an error under such a rule, since Golly would
    /// silently make it the shortest side allowed.
    pub fn new(rule: Rule, grid: Option<Topology>) -> Result<Self, RuleError> {
        let (Some(range), Some(grid @ Topology::Grid(_))) = (rule.range(), grid) else {
            return Ok(Self { rule, grid });
        };
        if !grid.is_finite() {
            let mistake = "under a range rule, no side can be infinite (0); give both a length";
            return Err(RuleError::malformed("grid", &grid.to_string(), mistake));
        }
        Ok(Self { grid: Some(range.fit(grid)), rule })
    }

    /// The rule of `setting`, paired with its board if that is one of Golly's grids, which are written as a suffix.
    pub fn of(setting: &Setting) -> Self {
        Self {
            rule: setting.rule.clone(),
            grid: Some(setting.topology).filter(|board| matches!(board, Topology::Grid(_))),
        }
    }
}

/// Splits `text` into a rule and its grid suffix, which is empty or starts with a colon. A rule's name may itself hold
/// a colon, as `9:43 at Knight` does.
pub fn split_grid(text: &str) -> (&str, &str) {
    let mut colons = text.match_indices(':').map(|(at, _)| at);
    let Some(first) = colons.next() else { return (text, "") };
    let second = colons.next().unwrap_or(text.len());
    text.split_at(if is_name(&text[..second]) { second } else { first })
}

impl FromStr for RuleSpec {
    type Err = RuleError;

    fn from_str(text: &str) -> Result<Self, RuleError> {
        let (rule, suffix) = split_grid(text);
        Self::new(rule.parse()?, (!suffix.is_empty()).then(|| suffix.parse()).transpose()?)
    }
}

impl fmt::Display for RuleSpec {
    /// Writes the rule, followed by a suffix such as `:T30,20` if its board is one of Golly's bounded grids. The
    /// alternate form, `{:#}`, writes the rule as files hold it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.grid {
            Some(grid @ Topology::Grid(_)) if f.alternate() => write!(f, "{:#}{grid}", self.rule),
            Some(grid @ Topology::Grid(_)) => write!(f, "{}{grid}", self.rule),
            _ => self.rule.fmt(f),
        }
    }
}

impl FromStr for Topology {
    type Err = RuleError;

    /// Reads `plane`, `wrap64`, `WxH`, `torus:WxH`, or one of Golly's suffixes with its colon.
    fn from_str(text: &str) -> Result<Self, RuleError> {
        let tight = text.split_whitespace().collect::<String>().to_ascii_lowercase();
        match tight.strip_prefix(':') {
            Some(suffix) => parse_suffix(suffix).map_err(|mistake| RuleError::malformed("grid", text, mistake)),
            None => parse_board(&tight).map_err(|mistake| RuleError::malformed("board", text, mistake)),
        }
    }
}

/// Parses `plane`, `wrap64`, `WxH` or `torus:WxH`, in lower case with no whitespace. The error says what is wrong.
fn parse_board(text: &str) -> Result<Topology, String> {
    let size = |text: &str| {
        let sides = text.split_once(['x', '×']).filter(|(width, height)| !width.is_empty() && !height.is_empty());
        let (width, height) = sides.ok_or("expected plane, wrap64, WxH or torus:WxH")?;
        match (parse_length(width)?, parse_length(height)?) {
            (0, _) | (_, 0) => Err("a side has at least 1 cell".to_owned()),
            size => Ok(size),
        }
    };
    match (text, text.strip_prefix("torus:")) {
        ("plane", _) => Ok(Topology::Plane),
        ("wrap64", _) => Ok(Topology::Wrap64),
        (_, Some(rest)) => size(rest).map(|(width, height)| Topology::Torus { width, height }),
        _ => size(text).map(|(width, height)| Topology::Bounded { width, height, border: Border::Dead }),
    }
}

/// Parses the length of a board's side, in cells. An empty string is 0, as in Golly. The error says what is wrong.
fn parse_length(digits: &str) -> Result<u32, String> {
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(format!("expected a number of cells, found {digits:?}"));
    }
    let length = if digits.is_empty() { Some(0) } else { digits.parse().ok() };
    length.filter(|&length| length <= Topology::MAX_SIDE).ok_or_else(|| "a side has at most 2,000,000,000 cells".into())
}

/// The width or the height in one of Golly's grid suffixes, such as `30*+1`: a length, a twist mark and a shift.
#[derive(Clone, Copy)]
struct GridDimension {
    length: u32,
    /// Whether the size has a `*`, which means that the edges of this length are joined with a reversal.
    twisted: bool,
    /// The offset, in cells, with which the edges are joined. Already reduced modulo the length, unless that is 0.
    shift: i32,
}

/// Parses one size of a grid suffix: a length, an optional `*` for a twist, and an optional shift such as `+1`.
fn parse_side(text: &str) -> Result<GridDimension, String> {
    let (length, shift) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let twisted = length.ends_with('*');
    let length = parse_length(length.strip_suffix('*').unwrap_or(length))?;
    let shift: i32 = match shift {
        "" => 0,
        _ => shift.parse().map_err(|_| format!("expected a shift such as +1, found {shift:?}"))?,
    };
    Ok(GridDimension { length, twisted, shift: shift.checked_rem(length as i32).unwrap_or(shift) })
}

/// Parses one of Golly's grid suffixes, in lower case and without its colon, such as `t30,20`. One size gives a square
/// grid. An empty suffix, or sizes that are both 0, give the unbounded plane. The error says what is wrong.
fn parse_suffix(text: &str) -> Result<Topology, String> {
    let Some(kind) = text.chars().next() else { return Ok(Topology::Plane) };
    if !"ptkcs".contains(kind) {
        return Err("it starts with P (plane), T (torus), K (Klein bottle), C (cross-surface) or S (sphere)".into());
    }
    let (first, second) = text[1..].split_once(',').unwrap_or((&text[1..], ""));
    let x = parse_side(first)?;
    let y = if second.is_empty() { GridDimension { twisted: false, shift: 0, ..x } } else { parse_side(second)? };
    let join = parse_join(kind, x, y, second.is_empty())?;
    let width = x.length;
    let height = y.length;
    Ok(if (width, height) == (0, 0) { Topology::Plane } else { Topology::Grid(Grid { width, height, join }) })
}

/// How a grid's edges are joined, from its suffix. `kind` is `p` (plane), `t` (torus), `k` (Klein bottle), `c`
/// (cross-surface) or `s` (sphere). `x` and `y` are the width and the height, and `has_one_size` says that the suffix
/// gave only one size. The error says what is wrong.
fn parse_join(kind: char, x: GridDimension, y: GridDimension, has_one_size: bool) -> Result<Join, &'static str> {
    let shifted = x.shift != 0 || y.shift != 0;
    let unbounded = x.length == 0 || y.length == 0;
    if unbounded && matches!(kind, 'k' | 'c' | 's') {
        return Err("only a plane or a torus may have an infinite side (0)");
    }
    if kind == 'k' {
        return klein_join(x, y);
    }
    if x.twisted || y.twisted {
        return Err("only a Klein bottle (:K) takes a twist (*)");
    }
    if shifted && kind != 't' {
        return Err("only a torus or a Klein bottle takes a shift");
    }
    match kind {
        't' if x.shift != 0 && y.shift != 0 => Err("only one side of a torus may be shifted"),
        't' if shifted && unbounded => Err("a torus with an infinite side cannot be shifted"),
        't' => Ok(Join::Torus { shift_x: x.shift, shift_y: y.shift }),
        'p' => Ok(Join::Plane),
        'c' => Ok(Join::CrossSurface),
        _ if has_one_size => Ok(Join::Sphere),
        _ => Err("a sphere has one size, as in :S30"),
    }
}

/// How the edges of a Klein bottle of width `x` and height `y` are joined. If neither size is marked as twisted, `y` is
/// taken to be. Two twists, or a shift on the untwisted side, are an error.
fn klein_join(x: GridDimension, y: GridDimension) -> Result<Join, &'static str> {
    if x.twisted && y.twisted {
        return Err("a Klein bottle has one twist; with two it is a cross-surface, :C");
    }
    let (twist, twisted, plain) = if x.twisted { (Axis::X, x, y) } else { (Axis::Y, y, x) };
    if plain.shift != 0 {
        return Err("a Klein bottle's shift goes on its twisted side");
    }
    // Any shift of a mirrored edge equals a shift of 0 or 1, measured from another column. A shift is kept, as 1, only
    // on a side of even length.
    Ok(Join::Klein { twist, shift: twisted.shift != 0 && twisted.length.is_multiple_of(2) })
}

impl fmt::Display for Topology {
    /// Writes the board in the notation that [`Topology::from_str`] reads. That omits whether a border is dead or live.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Grid { width, height, join } = match *self {
            Self::Plane => return f.write_str("plane"),
            Self::Wrap64 => return f.write_str("wrap64"),
            Self::Bounded { width, height, .. } => return write!(f, "{width}x{height}"),
            Self::Torus { width, height } => return write!(f, "torus:{width}x{height}"),
            Self::Grid(grid) => grid,
        };
        let signed = |shift: i32| if shift == 0 { String::new() } else { format!("{shift:+}") };
        match join {
            Join::Plane => write!(f, ":P{width},{height}"),
            Join::Torus { shift_x, shift_y } => write!(f, ":T{width}{},{height}{}", signed(shift_x), signed(shift_y)),
            Join::Klein { twist: Axis::X, shift } => write!(f, ":K{width}*{},{height}", signed(shift.into())),
            Join::Klein { twist: Axis::Y, shift } => write!(f, ":K{width},{height}*{}", signed(shift.into())),
            Join::CrossSurface => write!(f, ":C{width},{height}"),
            Join::Sphere => write!(f, ":S{width}"),
        }
    }
}

impl FromStr for Border {
    type Err = RuleError;

    /// Parses what the cells outside a bounded board are, in any case: `dead`, `live`, or `follow`, which means that
    /// they start dead and evolve under the rule.
    fn from_str(text: &str) -> Result<Self, RuleError> {
        match text.trim().to_ascii_lowercase().as_str() {
            "dead" => Ok(Self::Dead),
            "live" => Ok(Self::Live),
            "follow" => Ok(Self::Follow { live: false }),
            _ => Err(RuleError::malformed("border", text, "expected dead, live or follow")),
        }
    }
}

impl fmt::Display for Border {
    /// Writes what the cells outside a bounded board are. `follow` means that they evolve under the rule.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Dead => "dead",
            Self::Live => "live",
            Self::Follow { .. } => "follow",
        })
    }
}
