//! Shift, tile, invert and flood fill give what their definitions do, cell by cell.

use glidefield_model::{BigPoint, Bounds, Cells, Lattice, Pattern, Point, Rect, Setting, Topology};
use glidefield_testing::boards::cells_of;
use glidefield_testing::files::pattern;

use super::pattern_of;
use crate::{Command, Document, Event, Footing, Selected, Setup};

const RULES: [&str; 5] = ["B3/S23", "//5", "//256", "B2/S34H", "B456/S34L"];

/// Carries out `commands` on `start`. Returns the cells, having checked that one undo brings `start` back, or else the
/// refusal, having checked that nothing has changed.
fn edited(start: &Pattern, commands: Vec<Command>) -> Result<Cells, String> {
    let document = Document::new(Setup::default());
    document.send(Command::Open(start.clone().into()));
    document.settle();
    for command in commands {
        document.send(command);
    }
    let mut outcome = Ok(cells_of(&pattern_of(&document)));
    for event in document.events() {
        if let Event::Failed(error) = event {
            outcome = Err(error.to_string());
        }
    }
    if outcome.is_ok() {
        document.send(Command::Undo);
    }
    assert_eq!(cells_of(&pattern_of(&document)), cells_of(start));
    outcome
}

fn on_selection(start: &Pattern, area: impl Into<Bounds>, action: Selected) -> Result<Cells, String> {
    edited(start, vec![Command::Select(Some(area.into())), Command::Selection(action)])
}

fn random_rect(random: &mut fastrand::Rng, longest: u64) -> Rect {
    let corner = Point::new(random.i64(-70..0), random.i64(-70..0));
    Rect::sized(corner, random.u64(1..longest), random.u64(1..longest)).unwrap()
}

/// A board under `rule` on which about `share` of the cells of `area` are in state 1 or the highest state.
fn random_board(random: &mut fastrand::Rng, rule: &str, area: Rect, share: f64) -> Pattern {
    let setting = Setting { rule: rule.parse().unwrap(), ..Setting::default() };
    let mut cells = Cells::new();
    cells.insert(area.min);
    for cell in area.points() {
        if random.f64() < share {
            cells.set_state(cell, if random.u8(..8) == 0 { (setting.rule.states() - 1) as u8 } else { 1 });
        }
    }
    Pattern::new(setting, cells)
}

#[test]
fn inverting_reverses_the_states() {
    let mut random = fastrand::Rng::with_seed(1);
    for rule in RULES {
        let [filled, area] = [0; 2].map(|_| random_rect(&mut random, 150));
        let start = random_board(&mut random, rule, filled, 0.4);
        let mut expected = cells_of(&start);
        for cell in area.points() {
            expected.set_state(cell, (start.setting.rule.states() - 1) as u8 - expected.state(cell));
        }
        assert_eq!(on_selection(&start, area, Selected::Invert), Ok(expected), "{rule}");
    }
}

#[test]
fn tiles_repeat_from_where_the_pattern_is() {
    let mut random = fastrand::Rng::with_seed(2);
    for rule in RULES.repeat(2) {
        let filled = random_rect(&mut random, 12);
        let start = random_board(&mut random, rule, filled, 0.5);
        let tile = cells_of(&start);
        let bounds = tile.bounds().unwrap();
        let area = bounds.union(&random_rect(&mut random, 150));
        let gap = [random.u32(..4), random.u32(..4)];
        let unit = if start.setting.rule.is_triangular() { 2 } else { 1 };
        let pitch = |side: u128, gap: u32| (side as u32 + gap).next_multiple_of(unit) as i64;
        let mut expected = Cells::new();
        for cell in area.points() {
            let x = (cell.x - bounds.min.x).rem_euclid(pitch(bounds.width(), gap[0]));
            let y = (cell.y - bounds.min.y).rem_euclid(pitch(bounds.height(), gap[1]));
            expected.set_state(cell, tile.state(bounds.min.offset(x, y)));
        }
        assert_eq!(on_selection(&start, area, Selected::Tile { gap }), Ok(expected), "{rule}");
    }
}

/// The cells that share a side with `cell`.
fn sides(setting: &Setting, cell: Point) -> Vec<Point> {
    let mut sides = vec![cell.offset(-1, 0), cell.offset(1, 0)];
    match setting.rule.lattice() {
        Lattice::Triangular if Footing::at(setting, cell).points_down() => sides.push(cell.offset(0, -1)),
        Lattice::Triangular => sides.push(cell.offset(0, 1)),
        Lattice::Square => sides.extend([cell.offset(0, -1), cell.offset(0, 1)]),
        Lattice::Hexagonal => {
            sides.extend([cell.offset(0, -1), cell.offset(0, 1), cell.offset(-1, -1), cell.offset(1, 1)])
        }
    }
    sides
}

#[test]
fn a_flood_fills_the_cells_that_are_joined_by_their_sides() {
    let mut random = fastrand::Rng::with_seed(3);
    for rule in RULES.repeat(4) {
        // The area is wider than the flood first looks, and the densities lie on both sides of percolation.
        let area = Rect::sized(Point::new(random.i64(-99..0), random.i64(-9..0)), 400, 25).unwrap();
        let share = 0.1 + 0.8 * random.f64();
        let start = random_board(&mut random, rule, area, share);
        let seed = area.min.offset(random.i64(0..400), random.i64(0..25));
        let mut expected = cells_of(&start);
        let state = expected.state(seed);
        let pen = if start.setting.rule.states() > 2 { 3 } else { 1 };
        let mut pending = vec![seed];
        while let Some(cell) = pending.pop() {
            if area.contains(cell) && expected.state(cell) == state {
                expected.set_state(cell, if state == pen { 0 } else { pen });
                pending.extend(sides(&start.setting, cell));
            }
        }
        let commands = vec![Command::SetPen(pen), Command::Select(Some(area.into())), Command::FloodFill(seed.into())];
        assert_eq!(edited(&start, commands), Ok(expected), "{rule}");
    }
}

#[test]
fn a_flood_crosses_the_seams_of_a_board() {
    let mut random = fastrand::Rng::with_seed(4);
    for board in ["torus:300x10", ":T70+3,12", ":K66*,10", ":C20,10", ":S20", "70x10"] {
        for rule in ["B3/S23", "B2/S34H"] {
            let topology: Topology = board.parse().unwrap();
            let area = topology.extent();
            let share = 0.2 + 0.3 * random.f64();
            let mut start = random_board(&mut random, rule, area, share);
            start.setting.topology = topology;
            let seed = area.min.offset(random.i64(0..2), 0);
            let mut expected = cells_of(&start);
            let state = expected.state(seed);
            let mut pending = vec![seed];
            while let Some(cell) = pending.pop() {
                if let Some(cell) = topology.resolve(cell).filter(|&cell| expected.state(cell) == state) {
                    expected.set_state(cell, 1 - state);
                    pending.extend(sides(&start.setting, cell));
                }
            }
            assert_eq!(edited(&start, vec![Command::FloodFill(seed.into())]), Ok(expected), "{rule} on {board}");
        }
    }
}

#[test]
fn a_flood_needs_a_wall_or_an_edge() {
    let flood = |text: &str, x, y| edited(&pattern(text), vec![Command::FloodFill(Point::new(x, y).into())]);
    assert_eq!(flood("bo$obo$bo!", 1, 1).unwrap().count(), 5);
    assert_eq!(flood("x = 1, y = 1, rule = B3/S23:T300,20\no!", 5, 5).unwrap().count(), 6000);
    for (text, at) in [("bo$obo!", 1), ("bo$obo$bo!", 1 << 40), ("x = 0, y = 0\n!", 0)] {
        assert!(flood(text, at, 1).unwrap_err().contains("nothing encloses"), "{text}");
    }
}

#[test]
fn a_huge_selection_is_shifted_and_never_filled() {
    let start = pattern("bo$2bo$3o!");
    for far in [Point::new(1 << 40, 1 << 40), Point::new(1 << 30, 2)] {
        let area = Rect::spanning(Point::default(), far);
        for action in [Selected::Invert, Selected::Tile { gap: [0; 2] }] {
            assert!(on_selection(&start, area, action).unwrap_err().contains("2^30"));
        }
        let shifted = on_selection(&start, area, Selected::Shift(Point::new(-7, 1 << 50).into()));
        assert_eq!(shifted, Ok(cells_of(&start).translated(-7, 1 << 50)));
    }
}

#[test]
fn a_shift_is_exact_or_refused() {
    let start = pattern("x = 2, y = 1, rule = B456/S34L\n2o!");
    let area = cells_of(&start).bounds().unwrap();
    let shift = |x, y| on_selection(&start, area, Selected::Shift(BigPoint::from(Point::new(x, y))));
    assert_eq!(shift(3, 1), Ok(cells_of(&start).translated(3, 1)));
    assert!(shift(3, 0).unwrap_err().contains("even amounts"));
}
