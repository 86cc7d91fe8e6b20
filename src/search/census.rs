//! What a search has found. Adding two censuses gives the same sum in either order.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glidefield_analysis::with_name;
use glidefield_format::apgcode;
use glidefield_model::TwoStateRule;
use serde::{Deserialize, Serialize};

use super::LONG_LIFE;

/// How many long-lived soups are kept, and how many rare objects are reported.
const KEPT: usize = 10;
/// An object is rare if it turns up once in this many soups or less often, or only once.
const RARE: u64 = 1000;

/// Catagolue gives no code to an object whose box, with a cell around it, has more cells than this.
const MAX_CODED_AREA: u128 = 40_000;
/// Catagolue gives no code that would have more characters than this after its `_`.
const MAX_CODE_CHARS: usize = 1280;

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
    /// Soups that passed [`super::MAX_POPULATION`]. Their objects are not counted.
    pub explosive: Sightings,
    /// Soups that had not settled by [`super::MAX_GENERATIONS`]. Their objects are not counted.
    pub unsettled: Sightings,
    /// The lifespans and numbers of the longest-lived soups, the longest first.
    pub(crate) long_lived: Vec<(u64, u64)>,
    /// The part of these sums that was read from the first release's files. It is all 0 if none was.
    #[serde(default)]
    pub first_release: FirstRelease,
}

/// The part of a census that the first release took. It knew no growth: a soup with a switch engine was explosive or
/// unsettled, and none of its objects was counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FirstRelease {
    /// The soups that it ran, those that did not settle included.
    pub soups: u64,
    /// Those of them that it took for explosive.
    pub explosive: u64,
    /// Those of them that it gave up as unsettled.
    pub unsettled: u64,
}

/// Something worth a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Find<'a> {
    /// An object that is seldom seen, or one that grows.
    Rare {
        /// The object's code, as in [`Census::objects`].
        apgcode: &'a str,
        /// How often it was seen, or 0 if that is not known.
        count: u64,
    },
    /// One of the soups that took longest to settle.
    LongLived {
        /// The generations that it took.
        lifespan: u64,
    },
    /// A soup whose population passed the search's limit.
    Explosive,
    /// A soup that had not settled by [`super::MAX_GENERATIONS`].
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
    pub fn describe(self, rule: &TwoStateRule) -> String {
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
    pub(super) fn add(&mut self, other: Self) {
        if other.count > 0 {
            self.soup = if self.count == 0 { other.soup } else { self.soup.min(other.soup) };
            self.count = self.count.saturating_add(other.count);
        }
    }
}

impl Census {
    /// Counts an object, under an `ov_` code if it is too large for its own.
    pub(super) fn note(&mut self, code: &str, seen: Sightings) {
        let is_large = |strips: &str| {
            // So few characters cannot span such a box.
            let area = || Some(apgcode::cells(code)?.bounds()?).map(|all| (all.width() + 2) * (all.height() + 2));
            strips.len() > MAX_CODE_CHARS || (strips.len() > 40 && area().is_some_and(|area| area > MAX_CODED_AREA))
        };
        let parts = code.strip_prefix('x').and_then(|rest| rest.split_once('_')).filter(|(_, strips)| is_large(strips));
        self.objects.entry(parts.map_or(code.into(), |(kind, _)| format!("ov_{kind}"))).or_default().add(seen);
    }

    /// The first release's part, if it has soups that would now be counted otherwise.
    pub fn counted_otherwise(&self) -> Option<FirstRelease> {
        Some(self.first_release).filter(|part| part.explosive > 0 || part.unsettled > 0)
    }

    /// The least lifespan that could still join the long-lived.
    pub(super) fn lifespan_to_qualify(&self) -> u64 {
        self.long_lived.get(KEPT - 1).map_or(LONG_LIFE + 1, |&(lifespan, _)| lifespan)
    }

    pub(super) fn note_lifespan(&mut self, soup: u64, lifespan: u64) {
        if lifespan >= self.lifespan_to_qualify() {
            self.long_lived.push((lifespan, soup));
            self.long_lived.sort_unstable_by_key(|&(lifespan, soup)| (Reverse(lifespan), soup));
            self.long_lived.truncate(KEPT);
        }
    }

    /// Adds a census of other soups.
    pub fn add(&mut self, other: Self) {
        self.soups = self.soups.saturating_add(other.soups);
        for (apgcode, seen) in other.objects {
            self.objects.entry(apgcode).or_default().add(seen);
        }
        self.explosive.add(other.explosive);
        self.unsettled.add(other.unsettled);
        let part = &mut self.first_release;
        part.soups = part.soups.saturating_add(other.first_release.soups);
        part.explosive = part.explosive.saturating_add(other.first_release.explosive);
        part.unsettled = part.unsettled.saturating_add(other.first_release.unsettled);
        for (lifespan, soup) in other.long_lived {
            self.note_lifespan(soup, lifespan);
        }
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
        let grows = |apgcode: &str| apgcode.starts_with(['y', 'z']);
        rare.retain(|(apgcode, seen)| grows(apgcode) || seen.count <= (self.soups / RARE).max(1));
        // What grows comes first. Among the equally rare, what moves or blinks comes before what is still, and the
        // large before the small.
        rare.sort_by_key(|&(apgcode, seen)| {
            (!grows(apgcode), seen.count, apgcode.starts_with("xs"), Reverse(apgcode.len()))
        });
        let mut finds = Vec::new();
        for (apgcode, seen) in rare.into_iter().take(KEPT) {
            finds.push((Find::Rare { apgcode, count: seen.count }, seen.soup));
        }
        for &(lifespan, soup) in &self.long_lived {
            finds.push((Find::LongLived { lifespan }, soup));
        }
        for (find, seen) in [(Find::Explosive, self.explosive), (Find::Unsettled, self.unsettled)] {
            if seen.count > 0 {
                finds.push((find, seen.soup));
            }
        }
        finds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_that_is_too_large_has_an_ov_code() {
        let (long, longest) = (format!("xs9_{}", "1".repeat(1281)), format!("xs9_{}", "1".repeat(1280)));
        let [wide, less_wide] = [5, 4].map(|gaps| format!("xp2_1{}1{}1", "yz".repeat(gaps), "z".repeat(41)));
        let mut census = Census::default();
        [&long, &longest, &wide, &less_wide].iter().for_each(|code| census.note(code, Sightings { count: 1, soup: 0 }));
        assert!(census.objects.keys().eq(["ov_p2", "ov_s9", &less_wide, &longest]));
    }
}
