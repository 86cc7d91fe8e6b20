//! Telling apart the objects of a cluster, under a rule of any family.
//!
//! This follows the plan of the two-state `separation.rs`. Cells within the rule's range of one another, in a phase or
//! from one phase to the next, form an *island*, which is never split. Islands are bound into groups until each group
//! lasts alone, and then every way to cut a group in two is tried. Here, whether a group lasts alone is told by
//! stepping it.

use glidefield_model::{Lattice, Point};

use super::field::StateField;
use crate::cell::{Cell, StateCell};
use crate::connected::{Groups, join_on};
use crate::object::Cycle;
use crate::separation::split;

/// The cells of one island in each phase of a period, and then in the first phase of the next period.
type Island = Vec<Vec<StateCell>>;

/// The first place at which some islands, stepped alone, part from what they do among the others.
struct Deviation {
    /// The phase whose step goes otherwise.
    phase: usize,
    cell: Point,
}

/// Splits `cycle`, whose first phase is of generation `start`, into objects that each evolve alone just as they do
/// together. Returns the sorted cells of each in the first phase. `field` is used for stepping.
pub(super) fn separate(
    cycle: &Cycle,
    start: u64,
    lattice: Lattice,
    range: i64,
    field: &mut StateField,
) -> Vec<Vec<StateCell>> {
    let islands = islands(cycle, lattice, range);
    if islands.len() == 1 {
        return vec![cycle.phase(0)];
    }
    let mut unchecked: Vec<Vec<usize>> = (0..islands.len()).map(|island| vec![island]).collect();
    let mut lasting: Vec<Vec<usize>> = Vec::new();
    while let Some(mut group) = unchecked.pop() {
        let Some(Deviation { phase, cell }) = deviation(&islands, &group, start, field) else {
            lasting.push(group);
            continue;
        };
        // Only a missing neighbour can have made the difference, so take in every group that has one.
        let is_near =
            |other: &StateCell| (other.point().x - cell.x).abs().max((other.point().y - cell.y).abs()) <= range;
        let is_needed = |other: &mut Vec<usize>| other.iter().any(|&island| islands[island][phase].iter().any(is_near));
        let before = group.len();
        group.extend(unchecked.extract_if(.., is_needed).chain(lasting.extract_if(.., is_needed)).flatten());
        if group.len() == before {
            return vec![cycle.phase(0)];
        }
        group.sort_unstable();
        unchecked.push(group);
    }
    let mut lasts = |group: &[usize]| deviation(&islands, group, start, field).is_none();
    let parts = lasting.into_iter().flat_map(|group| split(group, &mut lasts));
    parts.map(|group| cells_of(&islands, &group, 0)).collect()
}

/// The sorted cells that the islands in `group` have in `phase`.
fn cells_of(islands: &[Island], group: &[usize], phase: usize) -> Vec<StateCell> {
    let mut cells: Vec<StateCell> = group.iter().flat_map(|&island| &islands[island][phase]).copied().collect();
    cells.sort();
    cells
}

/// Steps the islands in `group` alone for a period, from generation `start`. `None` if they last.
fn deviation(islands: &[Island], group: &[usize], start: u64, field: &mut StateField) -> Option<Deviation> {
    field.load(&cells_of(islands, group, 0), start);
    for phase in 0..islands[0].len() - 1 {
        field.advance(1);
        let alone = field.sorted();
        let together = cells_of(islands, group, phase + 1);
        let agreed = alone.iter().zip(&together).take_while(|(a, b)| a == b).count();
        if let Some(cell) = alone.get(agreed).into_iter().chain(together.get(agreed)).min() {
            return Some(Deviation { phase, cell: cell.point() });
        }
    }
    None
}

/// The islands of `cycle`, in the order of their first cells.
fn islands(cycle: &Cycle, lattice: Lattice, range: i64) -> Vec<Island> {
    let mut phases: Vec<Vec<StateCell>> = (0..cycle.phases.len()).map(|at| cycle.phase(at)).collect();
    let Point { x, y } = cycle.shift;
    phases.push(phases[0].iter().map(|cell| cell.moved_to(cell.point().offset(x, y))).collect());
    // The cells of all phases are numbered in order.
    let mut starts = vec![0];
    for phase in &phases {
        starts.push(starts[starts.len() - 1] + phase.len());
    }
    let mut groups = Groups::new(starts[phases.len()]);
    for cell in 0..phases[0].len() {
        groups.join(cell, starts[cycle.phases.len()] + cell);
    }
    for (at, pair) in phases.windows(2).enumerate() {
        let mut numbered: Vec<(Point, usize)> =
            pair.iter().flatten().map(|cell| cell.point()).zip(starts[at]..).collect();
        numbered.sort();
        let places: Vec<Point> = numbered.iter().map(|&(place, _)| place).collect();
        let mut near = join_on(lattice, &places, range);
        for (index, &(_, number)) in numbered.iter().enumerate() {
            groups.join(number, numbered[near.of(index)].1);
        }
    }
    // Every cell has a parent within range, so each island has a cell in the first phase, and that cell leads its set.
    let leaders: Vec<usize> = (0..phases[0].len()).filter(|&cell| groups.of(cell) == cell).collect();
    let mut islands = vec![vec![Vec::new(); phases.len()]; leaders.len()];
    for (at, phase) in phases.iter().enumerate() {
        for (number, &cell) in (starts[at]..).zip(phase) {
            let leader = groups.of(number);
            islands[leaders.partition_point(|&other| other < leader)][at].push(cell);
        }
    }
    islands
}
