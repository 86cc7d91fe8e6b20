//! Where the objects of a settled pattern are, in any generation, and which of them make constellations.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glidefield_format::apgcode;
use glidefield_model::{BigPoint, Point, Rect, TwoStateRule};
use rustc_hash::FxHashMap;

use super::catalogue::Catalogue;
use super::names::{CONSTELLATIONS, counted, name_of};
use super::object::Placed;
use super::separation::separate;
use super::{Ash, shape};

/// One sort of object or of constellation.
pub struct Sort {
    /// A constellation has none.
    pub apgcode: Option<String>,
    pub name: Option<&'static str>,
    /// The objects that make each one of this sort.
    members: Vec<Vec<usize>>,
}

/// The objects of a settled pattern. Generations count from the pattern as it was given.
pub struct Inventory {
    /// The cell from which places count.
    pub origin: BigPoint,
    /// The first generation that holds only these objects.
    pub since: u64,
    /// The objects, the commonest first, and then the constellations that some of them make.
    pub sorts: Vec<Sort>,
    objects: Vec<Placed>,
}

impl Sort {
    pub fn count(&self) -> usize {
        self.members.len()
    }
}

impl std::fmt::Debug for Inventory {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.summary())
    }
}

impl Inventory {
    /// The last generation in which places are known: coordinates are far from overflowing then.
    pub const LAST: u64 = 1 << 48;

    pub(super) fn new(ash: &Ash, rule: TwoStateRule, origin: BigPoint, since: u64) -> Option<Self> {
        let (mut catalogue, mut objects) = (Catalogue::new(rule), Vec::new());
        for placed in ash.bodies() {
            if placed.body.objects.len() == 1 {
                objects.push(placed.clone());
                continue;
            }
            for mut part in separate(&placed.body.cycle, &rule) {
                let Point { x, y } = shape::normalise(&mut part);
                let body = catalogue.study(&part, placed.period() as u64)?;
                objects.push(Placed { body, corner: placed.corner.offset(x, y), since: placed.since });
            }
        }
        let mut by_code: BTreeMap<&str, Vec<Vec<usize>>> = BTreeMap::new();
        for (at, placed) in objects.iter().enumerate() {
            placed.body.objects.iter().for_each(|(code, _)| by_code.entry(code).or_default().push(vec![at]));
        }
        let sort =
            |(code, members): (&str, _)| Sort { apgcode: Some(code.into()), name: name_of(code, &rule), members };
        let mut sorts: Vec<Sort> = by_code.into_iter().map(sort).collect();
        sorts.sort_by_key(|sort| Reverse(sort.count()));
        let mut inventory = Self { origin, since, sorts, objects };
        inventory.find_constellations(&rule);
        Some(inventory)
    }

    fn find_constellations(&mut self, rule: &TwoStateRule) {
        let mut is_taken = vec![false; self.objects.len()];
        for (whole, part, name) in CONSTELLATIONS {
            let is_part = |sort: &&Sort| sort.apgcode.as_deref() == Some(part) && sort.name.is_some();
            let (Some(parts), Some(whole)) = (self.sorts.iter().find(is_part), apgcode::cells(whole)) else { continue };
            let cells_of = |at: usize| self.objects[at].cells(self.since);
            let owners: FxHashMap<Point, usize> =
                parts.members.iter().flat_map(|one| cells_of(one[0]).map(|cell| (cell, one[0]))).collect();
            let forms = shape::forms(&[whole.sorted(), shape::step(&whole.sorted(), rule)]);
            let mut members = Vec::new();
            for first in parts.members.iter().filter_map(|one| cells_of(one[0]).next()) {
                let group = forms.iter().find_map(|form| {
                    let owner = |cell: &Point| owners.get(&first.offset(cell.x - form[0].x, cell.y - form[0].y));
                    let free_owner = |cell| owner(cell).copied().filter(|&at| !is_taken[at]);
                    let mut group: Vec<usize> = form.iter().map(free_owner).collect::<Option<_>>()?;
                    group.sort_unstable();
                    group.dedup();
                    Some(group)
                });
                group.iter().flatten().for_each(|&at| is_taken[at] = true);
                members.extend(group);
            }
            self.sorts.extend((!members.is_empty()).then_some(Sort { apgcode: None, name: Some(name), members }));
        }
    }

    /// The box of each one of a `sort` in `generation`.
    pub fn places(&self, sort: usize, generation: u64) -> impl Iterator<Item = Rect> {
        let reach = move |&at: &usize| self.objects[at].reach(generation, generation);
        self.sorts[sort].members.iter().filter_map(move |group| group.iter().map(reach).reduce(|a, b| a.union(&b)))
    }

    /// The cells of one of them.
    pub fn cells(&self, sort: usize, member: usize, generation: u64) -> impl Iterator<Item = Point> {
        self.sorts[sort].members[member].iter().flat_map(move |&at| self.objects[at].cells(generation))
    }

    /// The constellations in words, if there are any.
    pub fn constellations(&self) -> Option<String> {
        let groups = self.sorts.iter().filter(|sort| sort.apgcode.is_none());
        let words: Vec<_> = groups.map(|sort| counted(sort.count(), sort.name.unwrap_or_default())).collect();
        (!words.is_empty()).then(|| listed(&words))
    }

    /// All of it in a few words, such as `a traffic light and 2 gliders`.
    pub fn summary(&self) -> String {
        /// The most sorts that are named, and the longest apgcode that stands for a name.
        const MOST: (usize, usize) = (3, 20);
        let (mut is_told, mut told) = (vec![false; self.objects.len()], Vec::new());
        let (objects, groups): (Vec<_>, Vec<_>) = self.sorts.iter().partition(|sort| sort.apgcode.is_some());
        for sort in groups.into_iter().chain(objects) {
            let count = sort.members.iter().filter(|group| !is_told[group[0]]).count();
            sort.members.iter().flatten().for_each(|&at| is_told[at] = true);
            let code = sort.apgcode.as_deref().unwrap_or_default();
            let kind = match code.get(..2) {
                _ if code.len() <= MOST.1 => code,
                Some("xs") => "still life",
                Some("xp") => "oscillator",
                _ => "spaceship",
            };
            told.extend((count > 0).then_some((count, sort.name.unwrap_or(kind))));
        }
        let rest: usize = told.iter().skip(MOST.0).map(|(count, _)| count).sum();
        let named = told.iter().take(MOST.0).map(|&(count, name)| counted(count, name));
        listed(&named.chain((rest > 0).then(|| format!("{rest} more"))).collect::<Vec<_>>())
    }
}

fn listed(words: &[String]) -> String {
    match words {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => words.concat(),
    }
}
