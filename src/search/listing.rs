//! A census as rows to work with: each object with its kind, period and speed, filtered and sorted.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::str::FromStr;

use glidefield_analysis::{Direction, GeneralArena, Speed, StateCell, listed, name_under};
use glidefield_format::apgcode::Layers;
use glidefield_model::Rule;
use glidefield_vector::InstructionSet;
use rustc_hash::FxHashMap;

use super::{Census, MAX_GENERATIONS, Merged, Sightings};

/// The kinds of thing that a census counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    /// An object that never changes.
    StillLife,
    /// An object that comes back in the same place.
    Oscillator,
    /// An object that comes back in another place.
    Spaceship,
    /// Something that grows for ever, such as a gun or a puffer.
    Growing,
}

impl ObjectKind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::StillLife, Self::Oscillator, Self::Spaceship, Self::Growing];

    /// The kind's name in options and in CSV, which is the one that `identify` gives.
    pub fn name(self) -> &'static str {
        match self {
            Self::StillLife => "still-life",
            Self::Oscillator => "oscillator",
            Self::Spaceship => "spaceship",
            Self::Growing => "grows",
        }
    }
}

/// The orders in which a census can be listed. Objects that tie come commonest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// The most often seen first.
    #[default]
    Commonest,
    /// The least often seen first.
    Rarest,
    /// The longest period first.
    Period,
    /// The fastest spaceship first.
    Speed,
    /// The most cells first.
    Size,
}

impl Order {
    /// Every order.
    pub const ALL: [Self; 5] = [Self::Commonest, Self::Rarest, Self::Period, Self::Speed, Self::Size];

    /// The order's name in options.
    pub fn name(self) -> &'static str {
        match self {
            Self::Commonest => "commonest",
            Self::Rarest => "rarest",
            Self::Period => "period",
            Self::Speed => "speed",
            Self::Size => "size",
        }
    }
}

/// One kind of object in a census.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The object's code, as in [`Census::objects`].
    pub code: String,
    /// The object's common name, if it has one.
    pub name: Option<&'static str>,
    /// What the code's prefix says that the object is.
    pub kind: ObjectKind,
    /// The object's period, or that of its growth. `None` for growth that has none.
    pub period: Option<u64>,
    /// A spaceship's speed. `None` for anything else, and for a spaceship that is too large for a code.
    pub speed: Option<Speed>,
    /// The cells in the phase that the code spells, if it spells one.
    pub population: Option<u64>,
    /// How often the object was seen. For an escaping ship, this is the number of soups.
    pub count: u64,
    /// The number of the first soup that had the object.
    pub soup: u64,
    /// Whether this is a spaceship from [`Census::escaping`], which was seen to leave soups that did not settle.
    pub is_escaping: bool,
}

/// The speeds that are wanted: a fraction of c, a direction, or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpeedFilter {
    /// Unless its `near` is over 0, this says nothing of the direction.
    fraction: Option<Speed>,
    direction: Option<Direction>,
}

impl SpeedFilter {
    fn accepts(self, speed: Speed) -> bool {
        let lesser = |speed: Speed| Speed { far: speed.near, ..speed };
        let is_as_fast = |wanted: Speed| {
            wanted.compare(speed).is_eq() && (wanted.near == 0 || lesser(wanted).compare(lesser(speed)).is_eq())
        };
        self.fraction.is_none_or(is_as_fast) && self.direction.is_none_or(|wanted| wanted == speed.direction())
    }
}

/// Parses a fraction of c in lower case and with no spaces, such as `c`, `2c/5` or `(2,1)c/6`.
fn parse_fraction(text: &str) -> Option<Speed> {
    let (cells, generations) = text.split_once('c')?;
    let period = if generations.is_empty() { 1 } else { generations.strip_prefix('/')?.parse().ok()? };
    let [across, down]: [u64; 2] = match cells.strip_prefix('(') {
        Some(pair) => {
            let (across, down) = pair.strip_suffix(')')?.split_once(',')?;
            [across.parse().ok()?, down.parse().ok()?]
        }
        None if cells.is_empty() => [1, 0],
        None => [cells.parse().ok()?, 0],
    };
    let speed = Speed { far: across.max(down), near: across.min(down), period };
    (speed.far > 0 && period > 0).then_some(speed)
}

impl FromStr for SpeedFilter {
    type Err = String;

    /// Parses a speed such as `c/2`, `2c/5 orthogonal`, `c/4d`, `(2,1)c/6` or `diagonal`.
    fn from_str(text: &str) -> Result<Self, String> {
        let mistake = || "expected a speed such as c/2, 2c/5 orthogonal, (2,1)c/6 or diagonal".to_owned();
        let text: String = text.to_lowercase().split_whitespace().collect();
        let (fraction, word) = text.split_at(text.find(['o', 'd']).unwrap_or(text.len()));
        let direction = match word {
            "" => None,
            _ => Some(Direction::ALL.into_iter().find(|it| it.name().starts_with(word)).ok_or_else(mistake)?),
        };
        if fraction.is_empty() && direction.is_some() {
            return Ok(Self { fraction: None, direction });
        }
        let speed = parse_fraction(fraction).ok_or_else(mistake)?;
        // A pair of distances gives the direction too.
        let implied = fraction.starts_with('(').then(|| speed.direction());
        Ok(Self { fraction: Some(speed), direction: direction.or(implied) })
    }
}

/// Which objects of a census are wanted. The default takes them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// Only objects of this kind.
    pub kind: Option<ObjectKind>,
    /// Only objects of this period.
    pub period: Option<u64>,
    /// Only spaceships of this speed.
    pub speed: Option<SpeedFilter>,
}

impl Filter {
    /// Whether `row` is wanted.
    pub fn accepts(&self, row: &Row) -> bool {
        self.kind.is_none_or(|kind| kind == row.kind)
            && self.period.is_none_or(|period| Some(period) == row.period)
            && self.speed.is_none_or(|wanted| row.speed.is_some_and(|speed| wanted.accepts(speed)))
    }
}

impl Order {
    /// Puts `rows` in this order. The escaping ships, whose counts are of another sort, come last among equals.
    pub fn sort(self, rows: &mut [Row]) {
        rows.sort_by(|a, b| (a.is_escaping, b.count, &a.code).cmp(&(b.is_escaping, a.count, &b.code)));
        match self {
            Self::Commonest => {}
            Self::Rarest => rows.sort_by_key(|row| (row.is_escaping, row.count)),
            Self::Period => rows.sort_by_key(|row| Reverse(row.period)),
            Self::Size => rows.sort_by_key(|row| Reverse(row.population)),
            Self::Speed => rows.sort_by(|a, b| match (a.speed, b.speed) {
                (Some(a), Some(b)) => b.compare(a),
                (a, b) => b.is_some().cmp(&a.is_some()),
            }),
        }
    }
}

/// Makes the rows of censuses under one rule. A spaceship's speed is not in its code, so each is run once, and what is
/// learnt of each code is kept.
pub struct Lister {
    rule: Rule,
    /// Made when the first spaceship is met.
    arena: Option<GeneralArena>,
    known: FxHashMap<String, Row>,
}

impl Lister {
    /// A lister for censuses under `rule`.
    pub fn new(rule: &Rule) -> Self {
        Self { rule: rule.clone(), arena: None, known: FxHashMap::default() }
    }

    /// The objects and escaping ships of `census` that `filter` accepts, in `order`.
    pub fn rows(&mut self, census: &Census, filter: &Filter, order: Order) -> Vec<Row> {
        let mut rows = Vec::new();
        for (objects, is_escaping) in [(&census.objects, false), (&census.escaping, true)] {
            for (code, &Sightings { count, soup }) in objects {
                rows.push(Row { count, soup, is_escaping, ..self.describe(code) });
            }
        }
        rows.retain(|row| filter.accepts(row));
        order.sort(&mut rows);
        rows
    }

    /// The row of the object that has `code`, with no sightings.
    pub(super) fn describe(&mut self, code: &str) -> Row {
        if let Some(row) = self.known.get(code) {
            return row.clone();
        }
        let prefix = code.strip_prefix("ov_").or(code.get(1..)).and_then(|rest| rest.split('_').next());
        let (letter, number) = prefix.and_then(|prefix| prefix.split_at_checked(1)).unwrap_or_default();
        let number: Option<u64> = number.parse().ok();
        let kind = match letter {
            "s" => ObjectKind::StillLife,
            "p" => ObjectKind::Oscillator,
            "q" => ObjectKind::Spaceship,
            _ => ObjectKind::Growing,
        };
        let mut row = Row {
            code: code.into(),
            name: name_under(code, &self.rule),
            kind,
            period: number,
            speed: None,
            population: None,
            count: 0,
            soup: 0,
            is_escaping: false,
        };
        if kind == ObjectKind::StillLife {
            row.period = Some(1);
            row.population = number;
        } else if let Some(cells) = code.starts_with('x').then(|| Layers::of(&self.rule).cells(code)).flatten() {
            row.population = Some(cells.count());
            if let (ObjectKind::Spaceship, Some(period)) = (kind, number) {
                row.speed = self.speed_of(listed(&cells), period);
            }
        }
        self.known.insert(code.into(), row.clone());
        row
    }

    /// The speed of the spaceship that has these `cells` and this `period`.
    fn speed_of(&mut self, mut cells: Vec<StateCell>, period: u64) -> Option<Speed> {
        cells.sort_unstable();
        let arena = self.arena.get_or_insert_with(|| GeneralArena::new(&self.rule, false, InstructionSet::best()));
        // Under a rule that steps odd generations differently, the ship may have to come round twice.
        let cycle = &arena.study_for(&cells, 2 * period.min(MAX_GENERATIONS))?.cycle;
        let laps = (cycle.phases.len() as u64).checked_div(period)?.max(1);
        let speed = Speed::of(period, cycle.shift)?;
        Some(Speed { far: speed.far / laps, near: speed.near / laps, period })
    }
}

/// Writes `rows` of the census `sum` as CSV, with a line of headings if `has_headings`.
pub fn write_csv(sum: &Merged, rows: &[Row], has_headings: bool, out: impl Write) -> io::Result<()> {
    const HEADINGS: [&str; 12] = [
        "apgcode",
        "name",
        "kind",
        "period",
        "speed",
        "direction",
        "cells",
        "count",
        "escaping",
        "soup",
        "rule",
        "symmetry",
    ];
    // A spreadsheet takes a field that starts with one of these signs for a formula, and an apostrophe keeps it text.
    let as_text = |text: String| {
        let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
        let shown =
            |letter: char| if letter.is_control() { letter.escape_default().collect() } else { letter.to_string() };
        format!("{}{}", if is_formula { "'" } else { "" }, text.chars().map(shown).collect::<String>())
    };
    let number = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
    let mut writer = csv::Writer::from_writer(out);
    if has_headings {
        writer.write_record(HEADINGS)?;
    }
    for row in rows {
        writer.write_record([
            row.code.clone(),
            row.name.unwrap_or_default().into(),
            row.kind.name().into(),
            number(row.period),
            row.speed.map(Speed::fraction).unwrap_or_default(),
            row.speed.map_or("", |speed| speed.direction().name()).into(),
            number(row.population),
            row.count.to_string(),
            row.is_escaping.to_string(),
            as_text(sum.soup_text(row.soup)),
            as_text(sum.search.rule.to_string()),
            sum.search.symmetry.to_string(),
        ])?;
    }
    writer.flush()
}
