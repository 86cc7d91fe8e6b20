//! What a search has found. Adding two censuses gives the same sum in either order.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{LONG_LIFE, MAX_POPULATION};
use crate::analysis::{Ash, with_name};
use crate::model::Rule;

/// How many long-lived soups are kept, and how many rare objects are reported.
const KEPT: usize = 10;
/// An object is rare if it turns up once in this many soups or less often, or only once.
const RARE: u64 = 1000;

/// How often something was seen, and the first soup that showed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sightings {
    pub count: u64,
    /// It means nothing while the count is 0.
    pub soup: u64,
}

/// The sum of some soups.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Census {
    /// The soups that were run, those that did not settle included.
    pub soups: u64,
    /// By apgcode.
    pub objects: BTreeMap<String, Sightings>,
    /// Soups that passed [`MAX_POPULATION`]. Their objects are not counted.
    pub explosive: Sightings,
    /// Soups that had not settled by [`super::MAX_GENERATIONS`]. Nor are theirs.
    pub unsettled: Sightings,
    /// The lifespans and numbers of the longest-lived soups, the longest first.
    pub long_lived: Vec<(u64, u64)>,
}

/// Something worth a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Find<'a> {
    Rare { apgcode: &'a str, count: u64 },
    LongLived { lifespan: u64 },
    Explosive,
    Unsettled,
}

impl<'a> Find<'a> {
    /// The find that a file of this name shows. The name does not say how often an object was seen, so that is 0.
    pub fn of_file(name: &'a str) -> Option<Self> {
        Some(match name.split_once("-soup-")?.0 {
            "explosive" => Self::Explosive,
            "unsettled" => Self::Unsettled,
            what if let Some(lifespan) = what.strip_prefix("lifespan-") => {
                Self::LongLived { lifespan: lifespan.parse().ok()? }
            }
            apgcode => Self::Rare { apgcode, count: 0 },
        })
    }

    /// The name of the file for soup `number`, which shows it, without an extension.
    pub fn file_stem(self, number: u64) -> String {
        let what = match self {
            // Some apgcodes are too long for a file's name.
            Self::Rare { apgcode, .. } => apgcode.chars().take(100).collect(),
            Self::LongLived { lifespan } => format!("lifespan-{lifespan}"),
            Self::Explosive => "explosive".into(),
            Self::Unsettled => "unsettled".into(),
        };
        format!("{what}-soup-{number}")
    }

    /// What it is, in a few words.
    pub fn describe(self, rule: &Rule) -> String {
        match self {
            Self::Rare { apgcode, count: 0 } => with_name(apgcode, rule),
            Self::Rare { apgcode, count } => format!("{}, {count} seen", with_name(apgcode, rule)),
            Self::LongLived { lifespan } => format!("lives for {lifespan} generations"),
            Self::Explosive => "explodes".into(),
            Self::Unsettled => "does not settle".into(),
        }
    }
}

impl Sightings {
    fn add(&mut self, other: Self) {
        if other.count > 0 {
            self.soup = if self.count == 0 { other.soup } else { self.soup.min(other.soup) };
            self.count = self.count.saturating_add(other.count);
        }
    }

    pub(super) fn note(&mut self, soup: u64) {
        self.add(Self { count: 1, soup });
    }
}

impl Census {
    /// Counts the objects of a soup that settled, and returns whether it did.
    pub(super) fn note_ash(&mut self, soup: u64, ash: &Ash) -> bool {
        // A later check might have found it too large, and the verdict must not depend on when it was seen to settle.
        if ash.peak_population() > MAX_POPULATION {
            self.explosive.note(soup);
            return false;
        }
        for apgcode in ash.objects() {
            match self.objects.get_mut(&**apgcode) {
                Some(sightings) => sightings.note(soup),
                None => self.objects.entry(apgcode.to_string()).or_default().note(soup),
            }
        }
        true
    }

    /// The least lifespan that could still join the long-lived.
    pub(super) fn bar(&self) -> u64 {
        self.long_lived.get(KEPT - 1).map_or(LONG_LIFE + 1, |&(lifespan, _)| lifespan)
    }

    pub(super) fn note_lifespan(&mut self, soup: u64, lifespan: u64) {
        if lifespan >= self.bar() {
            self.long_lived.push((lifespan, soup));
            self.long_lived.sort_unstable_by_key(|&(lifespan, soup)| (Reverse(lifespan), soup));
            self.long_lived.truncate(KEPT);
        }
    }

    /// Adds a census of other soups.
    pub fn add(&mut self, other: Self) {
        self.soups = self.soups.saturating_add(other.soups);
        other.objects.into_iter().for_each(|(apgcode, seen)| self.objects.entry(apgcode).or_default().add(seen));
        self.explosive.add(other.explosive);
        self.unsettled.add(other.unsettled);
        other.long_lived.into_iter().for_each(|(lifespan, soup)| self.note_lifespan(soup, lifespan));
    }

    /// The objects, the commonest first.
    pub fn ranked(&self) -> Vec<(&str, Sightings)> {
        let mut ranked: Vec<_> = self.objects.iter().map(|(apgcode, &seen)| (apgcode.as_str(), seen)).collect();
        ranked.sort_by_key(|(_, seen)| Reverse(seen.count));
        ranked
    }

    /// What is worth a look, each with the number of a soup that shows it.
    pub fn finds(&self) -> Vec<(Find<'_>, u64)> {
        let mut rare = self.ranked();
        rare.retain(|(_, seen)| seen.count <= (self.soups / RARE).max(1));
        // Among the equally rare, what moves or blinks comes before what is still, and the large before the small.
        rare.sort_by_key(|&(apgcode, seen)| (seen.count, apgcode.starts_with("xs"), Reverse(apgcode.len())));
        let rare =
            rare.into_iter().take(KEPT).map(|(apgcode, seen)| (Find::Rare { apgcode, count: seen.count }, seen.soup));
        let long_lived = self.long_lived.iter().map(|&(lifespan, soup)| (Find::LongLived { lifespan }, soup));
        let wild = [(Find::Explosive, self.explosive), (Find::Unsettled, self.unsettled)];
        rare.chain(long_lived)
            .chain(wild.into_iter().filter(|(_, seen)| seen.count > 0).map(|(find, seen)| (find, seen.soup)))
            .collect()
    }
}
