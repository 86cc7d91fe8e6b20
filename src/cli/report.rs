//! The counts of one generation, for people, as JSON and as CSV.

use std::{fmt, io};

use glidefield_engine::{Engine, EngineError, EngineKind};
use glidefield_model::{Body, Bounds, Setting, StateCounts};
use num_bigint::BigUint;
use serde_json::{Value, json};

use super::batch::BoardLabel;
use super::terminal::printable;

/// What is reported about a board at one generation.
pub(super) struct BoardReport {
    setting: Setting,
    counts: CellCounts,
    bounds: Option<Bounds>,
    engine: EngineKind,
    /// The number of generations in which the cell chosen by `--track` was live, if a cell was chosen.
    tracked: Option<BigUint>,
    /// The bytes in which the engine holds the board.
    memory: u64,
}

/// Converts an integer of any size to a JSON number, by way of its decimal digits.
pub(super) fn integer(value: &impl fmt::Display) -> Value {
    value.to_string().parse().map_or(Value::Null, Value::Number)
}

/// A bounding box as the JSON array `[x, y, width, height]`, or `null` if there is none.
pub(super) fn bounds_json(bounds: Option<&Bounds>) -> Value {
    json!(bounds.map(|Bounds { x, y, width, height }| [integer(x), integer(y), integer(width), integer(height)]))
}

/// The counts of a board's cells at one generation.
pub(super) struct CellCounts {
    /// The number of cells whose state differs from the background (the state of empty space).
    pub differing: BigUint,
    /// The number of live cells, or `None` if a live background makes that infinite.
    population: Option<BigUint>,
    /// Whether empty space is live.
    background: bool,
    /// The number of cells in each state. `None` under a rule of two states.
    states: Option<StateCounts>,
}

impl CellCounts {
    /// Counts the cells of `body`, a pattern's cells, under the rule and background in `setting`. The population counts
    /// only the states that the rule takes to be live.
    pub(super) fn of(setting: &Setting, body: &Body) -> Self {
        // `differing` counts every cell that is unlike the background (empty space).
        let differing = body.count();
        let states = (setting.rule.states() > 2).then(|| body.state_counts());
        let live = states.as_ref().map_or_else(
            || differing.clone(),
            |states| states.iter().filter(|(state, _)| setting.rule.is_live(**state)).map(|(_, count)| count).sum(),
        );
        Self { population: setting.population(&live), background: setting.background, differing, states }
    }

    /// Counts the cells of the board that `engine` holds. With more than two states, that takes a copy of the board.
    pub(super) fn on(engine: &mut dyn Engine) -> Result<Self, EngineError> {
        let setting = engine.setting().clone();
        if setting.rule.states() > 2 {
            return Ok(Self::of(&setting, &engine.snapshot()?));
        }
        // `differing` counts the cells that are unlike the background (empty space).
        let differing = engine.differing()?;
        Ok(Self { population: setting.population(&differing), background: setting.background, differing, states: None })
    }

    /// The count of each state as text, such as "5 in state 1, 2 in state 2". `None` for two states or an empty board.
    pub(super) fn by_state(&self) -> Option<String> {
        let states = self.states.as_ref().filter(|states| !states.is_empty())?;
        Some(states.iter().map(|(state, count)| format!("{count} in state {state}")).collect::<Vec<_>>().join(", "))
    }

    /// Sets three keys of the JSON object `fields`: `population` (null if infinite), `differing` (the cells unlike the
    /// background), and with more than two states, `states` (the count of each).
    pub(super) fn fill_in(&self, fields: &mut Value) {
        fields["population"] = self.population.as_ref().map_or(Value::Null, integer);
        fields["differing"] = integer(&self.differing);
        if let Some(states) = &self.states {
            fields["states"] = states.iter().map(|(state, count)| (state.to_string(), integer(count))).collect();
        }
    }
}

impl fmt::Display for CellCounts {
    /// Writes the population, or "infinite". It adds the number of cells that differ from a live background, or else
    /// the number of marks (cells that are neither live nor empty), if there are any.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { differing, population, .. } = self;
        f.write_str(&population.as_ref().map_or("infinite".into(), BigUint::to_string))?;
        if self.background {
            return write!(f, " (the background is live, and {differing} differ from it)");
        }
        match population {
            Some(live) if live != differing => write!(f, " (and {} marks)", differing - live),
            _ => Ok(()),
        }
    }
}

impl BoardReport {
    /// Gathers the counts, bounding box and memory use of the board that `engine` now holds.
    pub(super) fn of(engine: &mut dyn Engine) -> Result<Self, EngineError> {
        Ok(Self {
            counts: CellCounts::on(engine)?,
            bounds: engine.bounds()?,
            tracked: engine.tracked()?,
            setting: engine.setting().clone(),
            engine: engine.kind(),
            memory: engine.memory(),
        })
    }

    /// The report as one JSON object, with the bytes that hold the board if `memory` is wanted. The key `differing` is
    /// the number of cells that are unlike the background (empty space), and `tracked` is the number of generations in
    /// which the `--track` cell was live.
    pub(super) fn json(&self, memory: bool) -> Value {
        let mut report = json!({
            "generation": integer(&self.setting.signed_generation()),
            "population": null,
            "background": u8::from(self.setting.background),
            "differing": null, "bounds": bounds_json(self.bounds.as_ref()),
            "engine": self.engine.name(),
        });
        self.counts.fill_in(&mut report);
        if let Some(tracked) = &self.tracked {
            report["tracked"] = integer(tracked);
        }
        if memory {
            report["memory"] = self.memory.into();
        }
        report
    }

    /// The header line for the rows of [`Self::csv`]. `tracked` adds a column for the generations in which the
    /// `--track` cell was live, and `memory` one for the bytes that hold the board.
    pub(super) fn csv_header(tracked: bool, memory: bool) -> String {
        let tracked = if tracked { ",tracked" } else { "" };
        let memory = if memory { ",memory" } else { "" };
        format!("generation,population,background,differing,x,y,width,height,engine{tracked}{memory},file,rule")
    }

    /// The report as a line of CSV, which ends with the file and rule in `label`. `memory` adds the bytes that hold the
    /// board. An infinite population, and the bounds of an empty board, are empty fields.
    pub(super) fn csv(&self, label: &BoardLabel, memory: bool) -> io::Result<String> {
        let Self { setting, counts, bounds, .. } = self;
        let mut row = vec![
            setting.signed_generation().to_string(),
            counts.population.as_ref().map(BigUint::to_string).unwrap_or_default(),
            u8::from(setting.background).to_string(),
            counts.differing.to_string(),
        ];
        row.extend(bounds.as_ref().map_or_else(<[String; 4]>::default, |Bounds { x, y, width, height }| {
            [x.to_string(), y.to_string(), width.to_string(), height.to_string()]
        }));
        row.push(self.engine.to_string());
        if let Some(tracked) = &self.tracked {
            row.push(tracked.to_string());
        }
        if memory {
            row.push(self.memory.to_string());
        }
        row.extend([escape_formula(label.file.as_deref().unwrap_or_default(), "./"), escape_formula(&label.rule, "'")]);
        let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
        writer.write_record(row)?;
        let line = writer.into_inner().map_err(csv::IntoInnerError::into_error)?;
        Ok(String::from_utf8_lossy(&line).trim_end_matches('\n').to_owned())
    }
}

/// Makes `text` safe for a CSV field: makes it printable, and puts `prefix` in front if a spreadsheet would take it for
/// a formula.
fn escape_formula(text: &str, prefix: &str) -> String {
    let is_formula = text.len() > 1 && text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{}", if is_formula { prefix } else { "" }, printable(text))
}

impl fmt::Display for BoardReport {
    /// Writes the report as one line for people: the generation, the population, the bounding box, the number of
    /// generations in which any `--track` cell was live, and the engine's name.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "generation {}: population {}", self.setting.signed_generation(), self.counts)?;
        if let Some(Bounds { x, y, width, height }) = &self.bounds {
            write!(f, ", in {width} × {height} from {x},{y}")?;
        }
        if let Some(tracked) = &self.tracked {
            write!(f, ", tracked {tracked}")?;
        }
        write!(f, " ({})", self.engine)
    }
}
