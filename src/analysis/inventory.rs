//! Where the objects of a settled pattern are, in any generation, and which of them make constellations.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glidefield_format::apgcode;
use glidefield_model::{BigPoint, Point, Rect, Rule, TwoStateRule};
use rustc_hash::FxHashMap;

use super::any_arena::AnyArena;
use super::names::{CONSTELLATIONS, counted, name_under};
use super::object::Placed;
use super::{Ash, shape};

/// One kind of object, or of constellation: a familiar group of objects, such as a traffic light.
pub struct Sort {
    /// The object's standard name, as on Catagolue. `None` for a constellation (a familiar group of objects).
    pub apgcode: Option<String>,
    /// The common name, such as `block` or `traffic light`, if there is one.
    pub name: Option<&'static str>,
    /// For each occurrence of this kind of object or group, the indices in `Inventory::objects` of the objects that
    /// make up the occurrence.
    members: Vec<Vec<usize>>,
}

/// The objects of a settled pattern. Generations count from the pattern as it was given.
pub struct Inventory {
    /// The board's cell that is (0, 0) in the coordinates of this inventory's objects.
    pub origin: BigPoint,
    /// The first generation in which the pattern consists only of the listed objects.
    pub since: u64,
    /// Each kind of object, the commonest first, and then each kind of constellation (familiar group of objects) that
    /// occurs.
    pub sorts: Vec<Sort>,
    objects: Vec<Placed>,
}

impl Sort {
    /// How many times this kind of object or group occurs.
    pub fn count(&self) -> usize {
        self.members.len()
    }
}

impl std::fmt::Debug for Inventory {
    /// Writes the list of objects in a few words, such as `a traffic light and 2 gliders`.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.summary())
    }
}

impl Inventory {
    /// The last generation for which the objects' positions may be asked: coordinates are still far from overflowing
    /// then.
    pub const LAST: u64 = 1 << 48;

    /// Lists the objects of a settled pattern, `ash`, by kind. `arena` splits each cluster of several objects.
    /// `origin` is the board's cell at the ash's (0, 0), and `since` is the generation at which the pattern settled.
    /// `None` if a part of a cluster does not repeat alone.
    pub(super) fn new(ash: &Ash, arena: &mut impl AnyArena, rule: &Rule, origin: BigPoint, since: u64) -> Option<Self> {
        let mut objects = Vec::new();
        for placed in ash.bodies() {
            if placed.body.objects.len() == 1 {
                objects.push(placed.clone());
            } else {
                objects.extend(arena.objects_in(placed)?);
            }
        }
        let mut by_code: BTreeMap<&str, Vec<Vec<usize>>> = BTreeMap::new();
        for (at, placed) in objects.iter().enumerate() {
            for code in placed.body.apgcodes() {
                by_code.entry(code).or_default().push(vec![at]);
            }
        }
        let sort =
            |(code, members): (&str, _)| Sort { apgcode: Some(code.into()), name: name_under(code, rule), members };
        let mut sorts: Vec<Sort> = by_code.into_iter().map(sort).collect();
        sorts.sort_by_key(|sort| Reverse(sort.count()));
        let mut inventory = Self { origin, since, sorts, objects };
        if let Some(rule) = rule.two_states() {
            inventory.find_constellations(&rule);
        }
        Some(inventory)
    }

    /// Adds to `self.sorts` an entry for each constellation (familiar group of objects, such as a traffic light) that
    /// occurs. An object belongs to at most one constellation, and the largest constellations are tried first.
    fn find_constellations(&mut self, rule: &TwoStateRule) {
        let mut is_taken = vec![false; self.objects.len()];
        for (whole, part, name) in CONSTELLATIONS {
            let is_part = |sort: &&Sort| sort.apgcode.as_deref() == Some(part) && sort.name.is_some();
            let (Some(parts), Some(whole)) = (self.sorts.iter().find(is_part), apgcode::cells(whole)) else { continue };
            let cells_of = |at: usize| self.objects[at].cells(self.since);
            // For each cell of an object of the constellation's kind, the index of that object.
            let owners: FxHashMap<Point, usize> =
                parts.members.iter().flat_map(|one| cells_of(one[0]).map(|cell| (cell, one[0]))).collect();
            let forms = shape::forms(&[whole.sorted(), shape::step(&whole.sorted(), rule)]);
            let mut members = Vec::new();
            // Lay each orientation and phase of the constellation with its first cell on an object's first cell. The
            // constellation is there if all its cells fall on objects that are not yet taken.
            for first in parts.members.iter().filter_map(|one| cells_of(one[0]).next()) {
                let group = forms.iter().find_map(|form| {
                    let owner = |cell: &Point| owners.get(&first.offset(cell.x - form[0].x, cell.y - form[0].y));
                    let free_owner = |cell| owner(cell).copied().filter(|&at| !is_taken[at]);
                    let mut group: Vec<usize> = form.iter().map(free_owner).collect::<Option<_>>()?;
                    group.sort_unstable();
                    group.dedup();
                    Some(group)
                });
                let Some(group) = group else { continue };
                for &at in &group {
                    is_taken[at] = true;
                }
                members.push(group);
            }
            if !members.is_empty() {
                self.sorts.push(Sort { apgcode: None, name: Some(name), members });
            }
        }
    }

    /// The bounding box, in `generation`, of each occurrence of the kind of object or group at index `sort` of
    /// `self.sorts`.
    pub fn places(&self, sort: usize, generation: u64) -> impl Iterator<Item = Rect> {
        let reach = move |&at: &usize| self.objects[at].reach(generation, generation);
        self.sorts[sort].members.iter().filter_map(move |group| group.iter().map(reach).reduce(|a, b| a.union(&b)))
    }

    /// The cells, in `generation`, of occurrence number `member` of the kind of object or group at index `sort` of
    /// `self.sorts`.
    pub fn cells(&self, sort: usize, member: usize, generation: u64) -> impl Iterator<Item = Point> {
        self.sorts[sort].members[member].iter().flat_map(move |&at| self.objects[at].cells(generation))
    }

    /// The constellations (familiar groups of objects) in words, such as `2 honey farms and a traffic light`. `None` if
    /// there are none.
    pub fn constellations(&self) -> Option<String> {
        let groups = self.sorts.iter().filter(|sort| sort.apgcode.is_none());
        let words: Vec<_> = groups.map(|sort| counted(sort.count(), sort.name.unwrap_or_default())).collect();
        (!words.is_empty()).then(|| listed(&words))
    }

    /// The whole inventory in a few words, such as `a traffic light and 2 gliders`. Every object is counted once.
    pub fn summary(&self) -> String {
        let mut is_counted = vec![false; self.objects.len()];
        let mut counts: Vec<(usize, &str)> = Vec::new();
        // A `sort` is one kind of object, or if it has no apgcode (standard name), one kind of familiar group of
        // objects.
        let (objects, groups): (Vec<_>, Vec<_>) = self.sorts.iter().partition(|sort| sort.apgcode.is_some());
        // Constellations (familiar groups of objects) are counted first, so that their objects are not also counted
        // singly.
        for sort in groups.into_iter().chain(objects) {
            let count = sort.members.iter().filter(|group| !is_counted[group[0]]).count();
            for &at in sort.members.iter().flatten() {
                is_counted[at] = true;
            }
            if count > 0 {
                let code = sort.apgcode.as_deref().unwrap_or_default();
                let name = sort.name.unwrap_or(stand_in_name(code));
                match counts.iter_mut().find(|(_, other)| *other == name) {
                    Some((total, _)) => *total += count,
                    None => counts.push((count, name)),
                }
            }
        }
        let words: Vec<_> = counts.iter().map(|&(count, name)| counted(count, name)).collect();
        listed(&words)
    }
}

/// What to call an object that has no common name: its apgcode `code` if that is short, or else the kind that the
/// code's prefix gives.
fn stand_in_name(code: &str) -> &str {
    const MAX_SHOWN_CODE: usize = 20;
    if code.len() <= MAX_SHOWN_CODE {
        return code;
    }
    match code.get(..2) {
        Some("xs") => "still life",
        Some("xp") => "oscillator",
        _ => "spaceship",
    }
}

/// Joins `words` as in `a, b and c`.
fn listed(words: &[String]) -> String {
    match words {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => words.concat(),
    }
}
