//! The counts of one generation, for people and as JSON.

use std::fmt;

use num_bigint::BigUint;
use serde_json::{Value, json};

use crate::engine::{Engine, EngineError, EngineKind};
use crate::model::{Bounds, Setting};

pub(super) struct Report {
    setting: Setting,
    differing: BigUint,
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

/// The population in words, which says so when it is infinite.
pub(super) fn population(setting: &Setting, differing: &BigUint) -> String {
    match setting.population(differing) {
        Some(live) if !setting.background => live.to_string(),
        Some(live) => format!("{live} (the background is live, and {differing} differ from it)"),
        None => format!("infinite (the background is live, and {differing} differ from it)"),
    }
}

impl Report {
    pub fn of(engine: &mut dyn Engine) -> Result<Self, EngineError> {
        Ok(Self {
            differing: engine.differing()?,
            bounds: engine.bounds()?,
            tracked: engine.tracked()?,
            setting: engine.setting().clone(),
            engine: engine.kind(),
            memory: engine.memory(),
        })
    }

    /// The report as one JSON object, with the bytes that hold the board if `memory` is wanted.
    pub fn json(&self, memory: bool) -> Value {
        let mut report = json!({
            "generation": integer(&self.setting.generation),
            "population": self.setting.population(&self.differing).map(|live| integer(&live)),
            "background": u8::from(self.setting.background),
            "differing": integer(&self.differing),
            "bounds": bounds_json(self.bounds.as_ref()),
            "engine": self.engine.name(),
        });
        if let Some(tracked) = &self.tracked {
            report["tracked"] = integer(tracked);
        }
        if memory {
            report["memory"] = self.memory.into();
        }
        report
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "generation {}: population {}", self.setting.generation, population(&self.setting, &self.differing))?;
        if let Some(Bounds { x, y, width, height }) = &self.bounds {
            write!(f, ", in {width} × {height} from {x},{y}")?;
        }
        if let Some(tracked) = &self.tracked {
            write!(f, ", tracked {tracked}")?;
        }
        write!(f, " ({})", self.engine)
    }
}
