//! The rule explorer: a small soup under many rules at once, sorted by what becomes of it.

mod behaviour;
mod breeding;
mod scouts;
mod wall;

pub(crate) use behaviour::{Behaviour, classify};
pub(crate) use breeding::Brood;
use glidefield_engine::{self as engine, Engine, EngineError, EngineKind, Options};
use glidefield_model::{Cells, Pattern, Point, Rect, Rule, Setting, Soup, Topology};
pub(crate) use scouts::{Scouts, promise};
pub(crate) use wall::Wall;

/// The side, in cells, of the square of random cells on which `rule` is tried. It grows with the radius of the rule's
/// neighbourhood.
fn soup_side(rule: &Rule) -> u32 {
    (10 * rule.reach()[1]).max(32)
}

/// The square of random cells from `seed` that the wall shows under `rule`, as a pattern on the plane.
pub(crate) fn soup(rule: &Rule, seed: u64) -> Result<Pattern, EngineError> {
    let mut engine = start(rule, Topology::Torus { width: torus_side(rule), height: torus_side(rule) }, seed)?;
    // The cells move by an even distance, so that blocks and triangles lie as they did.
    let back = -i64::from(torus_side(rule) / 2);
    let cells = engine.snapshot()?.into_cells()?.translated(back, back);
    Ok(Pattern::new(Setting { rule: rule.clone(), ..Setting::default() }, cells))
}

/// The side, in cells, of the torus on which the wall shows `rule`. It is a power of two.
fn torus_side(rule: &Rule) -> u32 {
    (5 * soup_side(rule) / 2).next_power_of_two().max(Wall::SIDE)
}

/// Makes a CPU engine for `rule` on a board of this `topology`, with a square of random cells from `seed` in the
/// middle.
fn start(rule: &Rule, topology: Topology, seed: u64) -> Result<Box<dyn Engine>, EngineError> {
    // Get the fewest live neighbours that cause a birth, and the largest possible count. Under a rule with a wide
    // neighbourhood, random cells do nothing unless their density is near the ratio of these two.
    let birth = rule.range().and_then(|rule| Some((rule.birth.intervals().first()?[0], rule.most_count())));
    let density = birth.map_or(0.4, |(first, most)| (f64::from(first) / f64::from(most.max(1)) + 0.15).min(0.7));
    let side = i64::from(soup_side(rule));
    let corner = (i64::from(topology.size().0.unwrap_or(0)) - side) / 2;
    let min = Point::new(corner, corner);
    let soup = Soup { area: Rect { min, max: min.offset(side - 1, side - 1) }, density, seed };
    let empty = Pattern::new(Setting { rule: rule.clone(), topology, ..Setting::default() }, Cells::new());
    engine::open_with(&empty, Some(soup), &Options::on(EngineKind::Simd))
}
