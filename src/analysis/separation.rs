//! Telling apart the objects of a cluster, which apgsearch calls separating pseudo-objects.
//!
//! Two blocks side by side are two objects, because each lasts alone. The four arms of a pulsar are one object, because
//! no arm does. A census must count the first as two and the second as one.
//!
//! Cells that touch on the rule's lattice, in a phase or from one phase to the next, form an *island*, which is never
//! split. Islands can affect one another only at a [`Contact`], a place that has neighbours in more than one of them.
//! So whether a group of islands lasts alone can be told from the contacts, with no stepping.
//!
//! The aim is the finest grouping of islands in which each group evolves alone just as it does among the rest. [`bind`]
//! first merges islands, by union-find, until every group lasts alone. That may merge too much, so [`split`] then tries
//! every way to cut each group in two. Every group lasts alone after each of those cuts.

use std::collections::BTreeMap;

use glidefield_model::{Lattice, Point, TwoStateRule};
use rustc_hash::FxHashMap;

use super::connected::Groups;
use super::object::Cycle;
use super::shape::influence;

/// The most islands (sets of touching cells) in a group for which every way to cut the group in two is tried. A larger
/// group stays whole.
const MAX_SPLIT_ISLANDS: usize = 12;

/// A live cell in the 3 × 3 neighbourhood of some position.
struct Neighbour {
    /// The number of the cell's island (set of touching cells). Until the islands are known this is the cell's own
    /// number, and in [`bind`] it is the number of the island's group.
    island: usize,
    /// The bit that this cell sets in the 9-bit index by which the rule looks up the neighbourhood.
    weight: usize,
}

/// A group of islands (sets of touching cells) that evolves the same without the rest of the pattern, and the positions
/// at which those islands border on others.
#[derive(Default)]
struct BoundGroup<'a> {
    islands: Vec<usize>,
    contacts: Vec<&'a Contact>,
}

/// A position whose 3 × 3 neighbourhood, in some phase, has live cells of more than one island (set of touching cells).
struct Contact {
    /// The live cells in this position's 3 × 3 neighbourhood.
    neighbours: Vec<Neighbour>,
    /// The island (set of touching cells) to which this position belongs in the next generation. `None` if the cell is
    /// dead then.
    next: Option<usize>,
}

impl Contact {
    /// Whether the islands (sets of touching cells) that `kept` accepts would behave the same at this position if all
    /// other islands were removed: the cell must be live next just when it belongs to a kept island.
    fn is_unchanged(&self, rule: &TwoStateRule, kept: impl Fn(usize) -> bool) -> bool {
        let index = self.neighbours.iter().filter(|cell| kept(cell.island)).map(|cell| cell.weight).sum();
        rule.next(index) == self.next.is_some_and(kept)
    }
}

/// Splits the repeating cluster `cycle` into objects that each evolve alone just as they do together. Returns the cells
/// of each object in the first phase.
pub(super) fn separate(cycle: &Cycle, rule: &TwoStateRule) -> Vec<Vec<Point>> {
    let (mut islands, contacts) = islands(cycle, rule.lattice());
    let first = &cycle.phases[0];
    let owners: Vec<usize> = (0..first.len()).map(|cell| islands.of(cell)).collect();
    bind(&mut islands, &contacts, rule);

    let mut bound: BTreeMap<usize, BoundGroup<'_>> = BTreeMap::new();
    // An island (set of touching cells) has the number of its first cell, and every island has a cell in the first
    // phase.
    for island in (0..first.len()).filter(|&cell| owners[cell] == cell) {
        bound.entry(islands.of(island)).or_default().islands.push(island);
    }
    for contact in &contacts {
        for neighbour in &contact.neighbours {
            bound.entry(islands.of(neighbour.island)).or_default().contacts.push(contact);
        }
    }
    let mut part_of = vec![0; first.len()];
    for group in bound.into_values() {
        let lasts = |part: &[usize]| group.contacts.iter().all(|at| at.is_unchanged(rule, |it| part.contains(&it)));
        for part in split(group.islands, &mut { lasts }) {
            for &island in &part {
                part_of[island] = part[0];
            }
        }
    }
    let mut parts: BTreeMap<usize, Vec<Point>> = BTreeMap::new();
    for (&cell, island) in first.iter().zip(owners) {
        parts.entry(part_of[island]).or_default().push(cell);
    }
    parts.into_values().collect()
}

/// Finds the islands of `cycle`: the sets of cells that touch, within a phase or from one phase to the next. Returns a
/// union-find over the cells of all phases, numbered in order, and the positions that have neighbours in more than one
/// island.
fn islands(cycle: &Cycle, lattice: Lattice) -> (Groups, Vec<Contact>) {
    let mut starts = vec![0];
    for phase in &cycle.phases {
        starts.push(starts[starts.len() - 1] + phase.len());
    }
    // Gives the index of a cell among the live cells of all phases, or `None` if the cell is dead. The phase after the
    // last is the first again, moved by one period's displacement.
    let number = |phase: usize, cell: Point| {
        let wraps = phase == cycle.phases.len();
        let (phase, cell) = if wraps { (0, cell.offset(-cycle.shift.x, -cycle.shift.y)) } else { (phase, cell) };
        cycle.phases[phase].binary_search(&cell).ok().map(|at| starts[phase] + at)
    };
    let mut groups = Groups::new(starts[cycle.phases.len()]);
    let mut contacts = Vec::new();
    for (phase, cells) in cycle.phases.iter().enumerate() {
        let mut seen: FxHashMap<Point, Vec<Neighbour>> = FxHashMap::default();
        for (own, &cell) in (starts[phase]..).zip(cells) {
            for (near, weight) in influence(cell).filter(|(near, _)| lattice.touches(near.counted_from(cell))) {
                seen.entry(near).or_default().push(Neighbour { island: own, weight });
                for when in [phase, phase + 1] {
                    if let Some(other) = number(when, near) {
                        groups.join(own, other);
                    }
                }
            }
        }
        contacts
            .extend(seen.into_iter().map(|(place, neighbours)| Contact { neighbours, next: number(phase + 1, place) }));
    }
    // In each position's list of live neighbours, replace the cells' numbers by the numbers of their islands (sets of
    // touching cells). Keep only the positions that have neighbours in several islands.
    contacts.retain_mut(|contact| {
        contact.next = contact.next.map(|cell| groups.of(cell));
        for neighbour in &mut contact.neighbours {
            neighbour.island = groups.of(neighbour.island);
        }
        contact.neighbours.iter().any(|neighbour| neighbour.island != contact.neighbours[0].island)
    });
    (groups, contacts)
}

/// Merges `groups` of islands (sets of touching cells) until each group evolves the same without the others. `contacts`
/// are the positions that border on several islands. Where a group alone would behave differently at one, all the
/// islands there are merged, which may be more than is needed where three meet.
fn bind(groups: &mut Groups, contacts: &[Contact], rule: &TwoStateRule) {
    loop {
        let mut needed = Vec::new();
        for contact in contacts {
            let in_group = |cell: &Neighbour| Neighbour { island: groups.of(cell.island), weight: cell.weight };
            let neighbours = contact.neighbours.iter().map(in_group).collect();
            let grouped = Contact { neighbours, next: contact.next.map(|island| groups.of(island)) };
            if grouped.neighbours.iter().any(|cell| !grouped.is_unchanged(rule, |group| group == cell.island)) {
                needed.push(contact);
            }
        }
        if needed.is_empty() {
            return;
        }
        for Contact { neighbours, .. } in needed {
            for neighbour in neighbours {
                groups.join(neighbour.island, neighbours[0].island);
            }
        }
    }
}

/// Cuts the group of islands (sets of touching cells) `members` into two halves that each evolve the same alone, and
/// cuts those again for as long as possible. `lasts` says whether some islands evolve the same alone. Returns the
/// final groups. A group too large to try every cut stays whole.
pub(super) fn split(members: Vec<usize>, lasts: &mut dyn FnMut(&[usize]) -> bool) -> Vec<Vec<usize>> {
    if members.len() > MAX_SPLIT_ISLANDS {
        return vec![members];
    }
    // Try each way to cut the group of islands (sets of touching cells) in two. Each bit of `choice` puts one island in
    // half 0 or half 1. The last island stays in half 0, so no cut is tried twice.
    for choice in 1..1usize << (members.len() - 1) {
        let halves: [Vec<usize>; 2] =
            [0, 1].map(|side| (0..members.len()).filter(|at| choice >> at & 1 == side).map(|at| members[at]).collect());
        if halves.iter().all(|half| lasts(half)) {
            return halves.into_iter().flat_map(|half| split(half, lasts)).collect();
        }
    }
    vec![members]
}
