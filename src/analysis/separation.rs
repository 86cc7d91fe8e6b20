//! Telling apart the objects of a cluster. Two blocks side by side are two objects, because each lasts alone; the four
//! arms of a pulsar are one, because none does.
//!
//! Cells that touch on the rule's lattice, in a phase or from one phase to the next, form an island, which is never split.
//! What is sought is the finest grouping of islands in which each group evolves alone as it does among the rest.

use std::collections::BTreeMap;

use glidefield_model::{Lattice, Point, TwoStateRule};
use rustc_hash::FxHashMap;

use super::connected::Groups;
use super::object::Cycle;
use super::shape::influence;

/// The most islands whose subsets are all tried. A larger group that is bound together stays whole.
const SEARCHED: usize = 12;

/// A place, in some phase, that sees more than one island.
struct Contact {
    /// Each live neighbour's island, and its weight.
    neighbours: Vec<(usize, usize)>,
    /// The island that has this place in the next phase.
    next: Option<usize>,
}

impl Contact {
    /// Whether the islands that are `kept` would, alone, do here what they do now.
    fn is_unchanged(&self, rule: &TwoStateRule, kept: impl Fn(usize) -> bool) -> bool {
        let index = self.neighbours.iter().filter(|&&(island, _)| kept(island)).map(|&(_, weight)| weight).sum();
        rule.next(index) == self.next.is_some_and(kept)
    }
}

/// The first phase of each object in `cycle`.
pub(super) fn separate(cycle: &Cycle, rule: &TwoStateRule) -> Vec<Vec<Point>> {
    let (mut islands, contacts) = islands(cycle, rule.lattice());
    let first = &cycle.phases[0];
    let owners: Vec<usize> = (0..first.len()).map(|cell| islands.of(cell)).collect();
    bind(&mut islands, &contacts, rule);

    let mut bound: BTreeMap<usize, (Vec<usize>, Vec<&Contact>)> = BTreeMap::new();
    // An island is numbered by its first cell, and every island has one in the first phase.
    for island in (0..first.len()).filter(|&cell| owners[cell] == cell) {
        bound.entry(islands.of(island)).or_default().0.push(island);
    }
    for contact in &contacts {
        for &(island, _) in &contact.neighbours {
            bound.entry(islands.of(island)).or_default().1.push(contact);
        }
    }
    let mut part_of = vec![0; first.len()];
    for part in bound.into_values().flat_map(|(members, contacts)| split(members, &contacts, rule)) {
        part.iter().for_each(|&island| part_of[island] = part[0]);
    }
    let mut parts: BTreeMap<usize, Vec<Point>> = BTreeMap::new();
    first.iter().zip(owners).for_each(|(&cell, island)| parts.entry(part_of[island]).or_default().push(cell));
    parts.into_values().collect()
}

/// The islands, as groups of the cells of all phases numbered in order, and where they are in contact.
fn islands(cycle: &Cycle, lattice: Lattice) -> (Groups, Vec<Contact>) {
    let mut starts = vec![0];
    cycle.phases.iter().for_each(|phase| starts.push(starts[starts.len() - 1] + phase.len()));
    let number = |phase: usize, cell: Point| {
        let wraps = phase == cycle.phases.len();
        let (phase, cell) = if wraps { (0, cell.offset(-cycle.shift.x, -cycle.shift.y)) } else { (phase, cell) };
        cycle.phases[phase].binary_search(&cell).ok().map(|at| starts[phase] + at)
    };
    let mut groups = Groups::new(starts[cycle.phases.len()]);
    let mut contacts = Vec::new();
    for (phase, cells) in cycle.phases.iter().enumerate() {
        let mut seen: FxHashMap<Point, Vec<(usize, usize)>> = FxHashMap::default();
        for (own, &cell) in (starts[phase]..).zip(cells) {
            for (near, weight) in influence(cell).filter(|(near, _)| lattice.touches(near.counted_from(cell))) {
                seen.entry(near).or_default().push((own, weight));
                [phase, phase + 1]
                    .into_iter()
                    .filter_map(|when| number(when, near))
                    .for_each(|other| groups.join(own, other));
            }
        }
        contacts
            .extend(seen.into_iter().map(|(place, neighbours)| Contact { neighbours, next: number(phase + 1, place) }));
    }
    contacts.retain_mut(|contact| {
        contact.next = contact.next.map(|cell| groups.of(cell));
        contact.neighbours.iter_mut().for_each(|(cell, _)| *cell = groups.of(*cell));
        contact.neighbours.iter().any(|&(island, _)| island != contact.neighbours[0].0)
    });
    (groups, contacts)
}

/// Joins the islands at every contact that one of its groups depends on, until each group lasts alone. That may join
/// more than it must, where three meet.
fn bind(groups: &mut Groups, contacts: &[Contact], rule: &TwoStateRule) {
    loop {
        let mut needed = Vec::new();
        for contact in contacts {
            let grouped = Contact {
                neighbours: contact.neighbours.iter().map(|&(island, weight)| (groups.of(island), weight)).collect(),
                next: contact.next.map(|island| groups.of(island)),
            };
            if grouped.neighbours.iter().any(|&(group, _)| !grouped.is_unchanged(rule, |other| other == group)) {
                needed.push(contact);
            }
        }
        if needed.is_empty() {
            return;
        }
        for Contact { neighbours, .. } in needed {
            neighbours.iter().for_each(|&(island, _)| groups.join(island, neighbours[0].0));
        }
    }
}

/// Splits a group that lasts alone into two that do, for as long as that is possible.
fn split(members: Vec<usize>, contacts: &[&Contact], rule: &TwoStateRule) -> Vec<Vec<usize>> {
    let lasts = |part: &Vec<usize>| contacts.iter().all(|at| at.is_unchanged(rule, |island| part.contains(&island)));
    let choices = if members.len() <= SEARCHED { 1 << (members.len() - 1) } else { 0 };
    let halves = (1..choices).map(|choice: usize| {
        [0, 1].map(|side| (0..members.len()).filter(|at| choice >> at & 1 == side).map(|at| members[at]).collect())
    });
    match halves.into_iter().find(|halves| halves.iter().all(lasts)) {
        Some(halves) => halves.into_iter().flat_map(|half| split(half, contacts, rule)).collect(),
        None => vec![members],
    }
}
