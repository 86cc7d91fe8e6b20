//! `identify` and `find`, which Golly lacks. Both read the current layer, leave it as it is, and give the JSON of the
//! command of the same name.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use glidefield_analysis::{MAX_GENERATIONS, Measures, budget_for, examine};
use glidefield_engine::Cancel;
use glidefield_find::{
    Limits, Listing, News, Parent, Periodic, Piece, Placements, Problem, Search, Solution, StillLife,
};
use glidefield_model::{Pattern, Point};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Call;
use crate::{ScriptError, cell_list};

/// How often work on other threads is checked for a stop of the script.
const POLL_INTERVAL: Duration = Duration::from_millis(30);

/// The options of `find` that have not been used yet.
struct FindOptions(Map<String, Value>);

impl FindOptions {
    fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, ScriptError> {
        let value = self.0.remove(name).unwrap_or_default();
        T::deserialize(&value).map(Some).or_else(|_| match value {
            Value::Null => Ok(None),
            _ => Err(ScriptError::new(format!("the option {name} cannot be {value}"))),
        })
    }

    fn require<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, ScriptError> {
        self.take(name)?.ok_or_else(|| ScriptError::new(format!("the option {name} is needed")))
    }

    fn point(&mut self, name: &str) -> Result<Option<Point>, ScriptError> {
        Ok(self.take(name)?.map(|[x, y]: [i64; 2]| Point::new(x, y)))
    }
}

impl Call<'_> {
    pub(super) fn identify(&mut self, generations: Option<i64>) -> Result<Value, ScriptError> {
        let pattern = self.universe().pattern()?;
        let generations = match generations {
            None => budget_for(&pattern),
            Some(count) if (1..=MAX_GENERATIONS as i64).contains(&count) => count as u64,
            Some(_) => return Err(ScriptError::new(format!("the generations are from 1 to {MAX_GENERATIONS}"))),
        };
        let options = &self.session.engine_options;
        let cancel = &Cancel::default();
        let identify = || -> Result<Value, ScriptError> {
            let (identity, inventory) = examine(&pattern, generations, options, cancel)?;
            let measures = Measures::of(&pattern, &identity, options, cancel)?;
            Ok(identity.json(inventory.as_ref(), measures.as_ref()))
        };
        std::thread::scope(|scope| {
            let (sender, outcome) = mpsc::channel();
            scope.spawn(move || drop(sender.send(identify())));
            while (self.keep_going)() {
                match outcome.recv_timeout(POLL_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) => {}
                    outcome => return outcome?,
                }
            }
            cancel.cancel();
            Err(ScriptError::Interrupted)
        })
    }

    /// The piece of a search for placements: a name such as `eater`, or a cell list.
    fn piece(&mut self, options: &mut FindOptions) -> Result<Piece, ScriptError> {
        if let Some(Value::String(name)) = options.0.get("piece").cloned() {
            options.0.remove("piece");
            return Piece::named(&name).ok_or_else(|| ScriptError::new(format!("{name:?} names no piece")));
        }
        let list: Vec<i64> = options.require("piece")?;
        let setting = self.universe().blank()?.setting;
        Ok(Piece::of(&Pattern::new(setting, self.cells_of(&list)?))?)
    }

    /// The defaults are those of the command line.
    fn problem(&mut self, kind: &str, options: &mut FindOptions) -> Result<Problem, ScriptError> {
        let pattern = self.universe().pattern()?;
        Ok(match kind {
            "parent" => Problem::Parent(Parent {
                child: pattern,
                generations: options.take("generations")?.unwrap_or(1),
                margin: options.take("margin")?.unwrap_or(2),
            }),
            "still-life" => {
                Problem::StillLife(StillLife { drawing: pattern, margin: options.take("margin")?.unwrap_or(4) })
            }
            "periodic" => {
                let [width, height] = options.require("size")?;
                let symmetry: Option<String> = options.take("symmetry")?;
                Problem::Periodic(Periodic {
                    known: pattern,
                    corner: options.point("at")?,
                    width,
                    height,
                    period: options.require("period")?,
                    displacement: options.point("displacement")?.unwrap_or_default(),
                    symmetry: symmetry.as_deref().unwrap_or("C1").parse().map_err(ScriptError::new)?,
                })
            }
            "placements" => Problem::Placements(Placements {
                board: pattern,
                pieces: vec![self.piece(options)?],
                goal: options.require::<String>("goal")?.parse().map_err(ScriptError::new)?,
                generations: options.take("generations")?.unwrap_or(256),
                contact_by: options.take("contact_by")?,
                listing: if options.take("distinct")? == Some(true) { Listing::EachShape } else { Listing::Every },
            }),
            _ => return Err(ScriptError::new(format!("{kind:?} is not parent, still-life, periodic or placements"))),
        })
    }

    /// Runs a search to its end, and returns its summary with the `solutions`, each of which has its `cells` as a list.
    pub(super) fn find(&mut self, kind: &str, options: Value) -> Result<Value, ScriptError> {
        let mut options = FindOptions(match options {
            Value::Object(named) => named,
            Value::Null => Map::new(),
            Value::Array(list) if list.is_empty() => Map::new(),
            _ => return Err(ScriptError::new("the options must have names")),
        });
        let problem = self.problem(kind, &mut options)?;
        let time = |seconds| Limits::seconds(seconds).ok_or_else(|| ScriptError::new("seconds are at least 0"));
        let limits = Limits {
            solutions: options.take("limit")?.unwrap_or(1),
            time: options.take("seconds")?.map(time).transpose()?,
            threads: self.session.engine_options.threads,
        };
        if let Some(name) = options.0.keys().next() {
            return Err(ScriptError::new(format!("{kind} has no option {name}")));
        }
        let search = Search::start(problem, limits);
        let mut solutions = Vec::new();
        while (self.keep_going)() {
            match search.news(POLL_INTERVAL) {
                None => {}
                Some(News::Found(solution)) => solutions.push(solution_json(&solution)?),
                Some(News::Ended(summary)) => {
                    let mut summary = summary?.json();
                    summary["solutions"] = solutions.into();
                    return Ok(summary);
                }
            }
        }
        Err(ScriptError::Interrupted)
    }
}

fn solution_json(solution: &Solution) -> Result<Value, ScriptError> {
    let Pattern { setting, body, .. } = &solution.pattern;
    let mut json = solution.json(None)?;
    json["cells"] = cell_list::of(&*body.cells()?, Point::default(), setting.rule.states() > 2)?.into();
    Ok(json)
}
