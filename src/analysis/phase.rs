//! A loose pattern some generations later, or earlier. A past is given only if stepping it leads back to the pattern.

use glidefield_engine::{self as engine, Cancel, EngineError, EngineKind, Options, advance_by};
use glidefield_model::{Cells, Paint, Pattern, Rule, Setting};

use super::connected;
use super::{Identity, identify};

/// The longest period that is looked for in a pattern that is to be rewound.
const MAX_REWOUND_PERIOD: u64 = 1024;
/// A pattern with more cells than this is not rewound.
const MAX_REWOUND_CELLS: u64 = 1 << 14;

/// `cells` after `generations` under `setting`, or that many generations earlier if the number is negative. `None`
/// if no earlier generation is found. Unless the rule is reversible, one is found only for a pattern that repeats, or
/// for several things that each repeat, such as gliders on their way to a collision. Marks (the annotating states of
/// rules such as LifeHistory) stay where they are.
pub fn in_phase(cells: &Cells, setting: &Setting, generations: i64) -> Result<Option<Cells>, EngineError> {
    let rule = &setting.rule;
    let under = |rule: Rule| Setting { rule, ..setting.clone() };
    if let Some(base) = rule.base().filter(|_| rule.has_marks()) {
        let live = in_phase(&cells.restated(|state| state % 2), &under(base.into()), generations)?;
        return Ok(live.map(|live| marked(&live, cells)));
    }
    let alone = |cells: &Cells| Pattern::new(setting.clone(), cells.clone());
    let steps = generations.unsigned_abs();
    if generations >= 0 {
        return later(&alone(cells), steps).map(Some);
    }
    if let Some(reversed) = rule.reversed() {
        return later(&Pattern::new(under(reversed), cells.clone()), steps).map(Some);
    }
    if cells.count() > MAX_REWOUND_CELLS {
        return Ok(None);
    }
    let mut then = setting.clone();
    then.set_generation(&(setting.signed_generation() + generations));
    // Cells up to two apart share a neighbour, and so belong to one group.
    let parts = connected::groups(&cells.sorted(), 2).iter().map(|group| connected::picked(cells, group)).collect();
    // First rewind each group of nearby cells alone. If stepping the result forwards does not lead back to `cells`,
    // rewind the pattern as a whole.
    for parts in [parts, vec![cells.clone()]] {
        let mut past = Cells::new();
        for part in &parts {
            let Some(part) = earlier(&alone(part), steps)? else { break };
            past.paint(&part, Paint::Set);
        }
        if later(&Pattern::new(then.clone(), past.clone()), steps)? == *cells {
            return Ok(Some(past));
        }
    }
    Ok(None)
}

/// The cells of `pattern` after `generations` steps.
fn later(pattern: &Pattern, generations: u64) -> Result<Cells, EngineError> {
    let mut engine = engine::open(pattern, &Options::on(EngineKind::Simd))?;
    advance_by(&mut *engine, generations)?;
    Ok(engine.snapshot()?.into_cells()?)
}

/// The cells of a still life, oscillator or spaceship as they were `generations` ago. The pattern is stepped forwards
/// to the same phase, and then moved back. `None` if the pattern is not seen to repeat.
fn earlier(pattern: &Pattern, generations: u64) -> Result<Option<Cells>, EngineError> {
    let identity = identify(pattern, MAX_REWOUND_PERIOD, &Options::default(), &Cancel::default())?;
    let Identity::Repeats { period, displacement, .. } = identity else { return Ok(None) };
    let laps = generations.div_ceil(period);
    let cells = later(pattern, laps * period - generations)?;
    Ok(Some(cells.translated(-displacement.x * laps as i64, -displacement.y * laps as i64)))
}

/// The two-state cells `live`, combined with the marks (the annotating states of rules such as LifeHistory) that the
/// cells `old` have. Each mark stays in its place, whether its cell is now live or dead.
fn marked(live: &Cells, old: &Cells) -> Cells {
    // Odd states are live. States 3 and 5 are live cells with a mark, and 4 is a marked dead cell.
    let mut cells = old.restated(|state| match state {
        3 | 5 => 4,
        live if live % 2 == 1 => 0,
        dead => dead,
    });
    for cell in live.iter() {
        let state = match old.state(cell) {
            4 => 3,
            state if state % 2 == 1 => state,
            _ => 1,
        };
        cells.set_states(cell, 1, state);
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Cells, Setting) {
        let pattern = glidefield_testing::files::pattern(text);
        (pattern.body.into_cells().unwrap(), pattern.setting)
    }

    #[test]
    fn what_repeats_is_rewound_even_on_its_way_to_a_collision() {
        for text in ["bo$2bo$3o!", "bo$2bo$3o3$7b3o$7bo$8bo!", "2bo4bo$2ob4ob2o$2bo4bo!", "x=0,y=0,rule=/2/3\n2A$2B!"] {
            let (cells, setting) = read(text);
            let past = in_phase(&cells, &setting, -7).unwrap().expect(text);
            assert!(past != cells && in_phase(&past, &setting, 7).unwrap() == Some(cells), "{text}");
        }
        let (cells, setting) = read("b2o$2o$bo!");
        assert_eq!(in_phase(&cells, &setting, -1).unwrap(), None);
    }

    #[test]
    fn marks_stay_and_no_trail_is_left() {
        let (cells, setting) = read("x=0,y=0,rule=LifeHistory\n.D$CAA!");
        assert_eq!(in_phase(&cells, &setting, 1).unwrap(), Some(read("x=0,y=0,rule=LifeHistory\n.C$DA$.A!").0));
    }
}
