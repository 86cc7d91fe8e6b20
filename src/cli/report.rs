//! The counts of one generation, for people, as JSON and as CSV.

use std::{fmt, io};

use glidefield_engine::{Engine, EngineError, EngineKind};
use glidefield_model::{Body, Bounds, Setting, StateCounts};
use num_bigint::BigUint;
use serde_json::{Value, json};

use super::batch::BoardLabel;
use super::terminal::printable;

pub(super) struct BoardReport {
    setting: Setting,
    counts: CellCounts,
    bounds: Option<Bounds>,
    engine: EngineKind,
    tracked: Option<BigUint>,
    memory: u64,
}

/// An integer of any size as a JSON number.
pub(super) fn integer(value: &impl fmt::Display) -> Value {
    value.to_string().parse().map_or(Value::Null, Value::Number)
}

pub(super) fn bounds_json(bounds: Option<&Bounds>) -> Value {
    json!(bounds.map(|Bounds { x, y, width, height }| [integer(x), integer(y), integer(width), integer(height)]))
}

/// How many cells there are.
pub(super) struct CellCounts {
    pub differing: BigUint,
    /// `None` if it is infinite.
    population: Option<BigUint>,
    background: bool,
    /// Only with more than two states.
    states: Option<StateCounts>,
}

impl CellCounts {
    pub(super) fn of(setting: &Setting, body: &Body) -> Self {
        let differing = body.count();
        let states = (setting.rule.states() > 2).then(|| body.state_counts());
        let live = states.as_ref().map_or_else(
            || differing.clone(),
            |states| states.iter().filter(|(state, _)| setting.rule.is_live(**state)).map(|(_, count)| count).sum(),
        );
        Self { population: setting.population(&live), background: setting.background, differing, states }
    }

    pub(super) fn on(engine: &mut dyn Engine) -> Result<Self, EngineError> {
        let setting = engine.setting().clone();
        if setting.rule.states() > 2 {
            return Ok(Self::of(&setting, &engine.snapshot()?));
        }
        let differing = engine.differing()?;
        Ok(Self { population: setting.population(&differing), background: setting.background, differing, states: None })
    }

    /// The cells in each state, for people.
    pub(super) fn by_state(&self) -> Option<String> {
        let states = self.states.as_ref().filter(|states| !states.is_empty())?;
        Some(states.iter().map(|(state, count)| format!("{count} in state {state}")).collect::<Vec<_>>().join(", "))
    }

    pub(super) fn fill_in(&self, fields: &mut Value) {
        fields["population"] = self.population.as_ref().map_or(Value::Null, integer);
        fields["differing"] = integer(&self.differing);
        if let Some(states) = &self.states {
            fields["states"] = states.iter().map(|(state, count)| (state.to_string(), integer(count))).collect();
        }
    }
}

impl fmt::Display for CellCounts {
    /// The population in words, which says so when it is infinite.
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

    /// The report as one JSON object, with the bytes that hold the board if `memory` is wanted.
    pub(super) fn json(&self, memory: bool) -> Value {
        let mut report = json!({
            "generation": integer(&self.setting.generation),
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

    /// The names of the columns of [`Self::csv`].
    pub(super) fn csv_header(tracked: bool, memory: bool) -> String {
        let tracked = if tracked { ",tracked" } else { "" };
        let memory = if memory { ",memory" } else { "" };
        format!("generation,population,background,differing,x,y,width,height,engine{tracked}{memory},file,rule")
    }

    /// The report as a row. What is `null` in JSON is empty.
    pub(super) fn csv(&self, label: &BoardLabel, memory: bool) -> io::Result<String> {
        let Self { setting, counts, bounds, .. } = self;
        let mut row = vec![
            setting.generation.to_string(),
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

/// `text`, after a `prefix` if a spreadsheet would take it for a formula.
fn escape_formula(text: &str, prefix: &str) -> String {
    let is_formula = text.len() > 1 && text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{}", if is_formula { prefix } else { "" }, printable(text))
}

impl fmt::Display for BoardReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "generation {}: population {}", self.setting.generation, self.counts)?;
        if let Some(Bounds { x, y, width, height }) = &self.bounds {
            write!(f, ", in {width} × {height} from {x},{y}")?;
        }
        if let Some(tracked) = &self.tracked {
            write!(f, ", tracked {tracked}")?;
        }
        write!(f, " ({})", self.engine)
    }
}
