//! A census in the form that is quickest to add a soup to.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Census, LONG_LIFE, Sightings};

/// A spaceship that was seen to leave a soup.
#[derive(Debug)]
pub(super) struct EscapingShip {
    pub apgcode: Arc<str>,
    /// The number of the soup.
    pub soup: u64,
}

/// What became of a soup that left no objects to count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wild {
    Explosive,
    Unsettled,
}

/// A soup that was proved to have settled only after generation [`LONG_LIFE`], and so may be long-lived. The derived
/// order is by `settled_by`, and then by the soup's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LateSoup {
    /// A generation by which the soup had settled, which is an upper bound on its lifespan.
    pub settled_by: u64,
    pub number: u64,
}

/// Running counts of soups and of their objects, in the form that is quickest to add to.
#[derive(Debug, Default)]
pub(super) struct Tally {
    pub soups: u64,
    objects: FxHashMap<Arc<str>, Sightings>,
    /// The counts of the common objects, which the GPU reports by their indices in a fixed list. They occur too often
    /// to be looked up by name.
    listed: Vec<(Arc<str>, Sightings)>,
    /// The explosive soups, and then the soups that did not settle, indexed by `Wild`.
    wild: [Sightings; 2],
    /// Each spaceship that was seen to leave an explosive or unsettled soup.
    pub escaping: Vec<EscapingShip>,
    /// The soups that may be long-lived.
    pub late_soups: Vec<LateSoup>,
}

impl Tally {
    /// Adds the sightings `seen` to the object named `apgcode`.
    fn note(&mut self, apgcode: &Arc<str>, seen: Sightings) {
        match self.objects.get_mut(&**apgcode) {
            Some(sightings) => sightings.add(seen),
            None => drop(self.objects.insert(Arc::clone(apgcode), seen)),
        }
    }

    /// Counts one occurrence, in soup number `soup`, of each object in `apgcodes`.
    pub(crate) fn note_objects<'a>(&mut self, soup: u64, apgcodes: impl Iterator<Item = &'a Arc<str>>) {
        for apgcode in apgcodes {
            self.note(apgcode, Sightings { count: 1, soup });
        }
    }

    /// Adds the common objects of soup number `soup`: `counts[i]` occurrences of the object whose apgcode is `list[i]`.
    /// `list` must be the same in every call.
    pub(crate) fn note_listed(&mut self, soup: u64, list: &[Arc<str>], counts: &[u16]) {
        if self.listed.is_empty() {
            self.listed
                .extend(list.iter().map(|apgcode| (Arc::clone(apgcode), Sightings { count: 0, soup: u64::MAX })));
        }
        for ((_, seen), &count) in self.listed.iter_mut().zip(counts) {
            seen.count += u64::from(count);
            seen.soup = seen.soup.min(std::hint::select_unpredictable(count > 0, soup, u64::MAX));
        }
    }

    /// The apgcode and sightings of every object counted, by name or by index. An object that was counted both ways
    /// comes twice.
    fn sightings(&self) -> impl Iterator<Item = (&Arc<str>, Sightings)> {
        let listed = self.listed.iter().filter(|(_, seen)| seen.count > 0).map(|(apgcode, seen)| (apgcode, seen));
        self.objects.iter().chain(listed).map(|(apgcode, &seen)| (apgcode, seen))
    }

    /// Counts soup number `soup` as done, and remembers it if it may be long-lived. `settled_by` is a generation by
    /// which it had settled, or 0 for a soup that grows for ever.
    pub(crate) fn note_soup(&mut self, soup: u64, settled_by: u64) {
        self.soups += 1;
        if settled_by > LONG_LIFE {
            self.late_soups.push(LateSoup { settled_by, number: soup });
        }
    }

    /// Counts soup number `soup` as done, and as explosive or unsettled, as `wild` says.
    pub(crate) fn note_wild(&mut self, soup: u64, wild: Wild) {
        self.soups += 1;
        self.wild[wild as usize].add(Sightings { count: 1, soup });
    }

    /// Adds all the counts of `other`, which covers different soups, to `self`.
    pub(crate) fn add(&mut self, other: Self) {
        self.soups += other.soups;
        for (apgcode, seen) in other.sightings() {
            self.note(apgcode, seen);
        }
        // `wild` counts the soups (random starting patterns) that exploded or never settled.
        for (own, seen) in self.wild.iter_mut().zip(other.wild) {
            own.add(seen);
        }
        // `late_soups` lists the soups that may be long-lived.
        self.late_soups.extend(other.late_soups);
        self.escaping.extend(other.escaping);
    }

    /// These counts as a `Census`, without the list of long-lived soups, whose lifespans take a second run to find.
    pub(crate) fn census(&self) -> Census {
        let [explosive, unsettled] = self.wild;
        let mut census = Census { soups: self.soups, explosive, unsettled, ..Census::default() };
        for (apgcode, seen) in self.sightings() {
            census.note(apgcode, seen);
        }
        for EscapingShip { apgcode, soup } in &self.escaping {
            census.escaping.entry(apgcode.to_string()).or_default().add(Sightings { count: 1, soup: *soup });
        }
        census
    }
}
