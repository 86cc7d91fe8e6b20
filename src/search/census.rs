//! What a search has found. Adding two censuses gives the same sum in either order.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glidefield_analysis::with_name;
use glidefield_format::apgcode;
use glidefield_model::Rule;
use serde::{Deserialize, Serialize};

use super::LONG_LIFE;

/// How many long-lived soups are kept, and how many rare objects are reported.
const KEPT: usize = 10;
/// An object is rare if it turns up at most once in this many soups, or only once in the whole search.
const RARE: u64 = 1000;

/// Catagolue, the online census, gives no apgcode to an object whose bounding box, with a margin of one cell, has a
/// larger area than this.
const MAX_CODED_AREA: u128 = 40_000;
/// Catagolue, the online census, gives no apgcode that would have more characters than this after its `_`.
const MAX_CODE_CHARS: usize = 1280;

/// How often something was seen, and the first soup that showed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sightings {
    pub count: u64,
    /// The lowest number of a soup in which the thing was seen. It means nothing while `count` is 0.
    pub soup: u64,
}

/// What a set of soups turned into: the count of each object, and the soups that were unusual.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Census {
    /// How many soups were run, including those that did not settle.
    pub soups: u64,
    /// For each object, by apgcode (standard name), how often it was seen and the first soup that had it.
    pub objects: BTreeMap<String, Sightings>,
    /// The soups whose population passed [`super::MAX_POPULATION`]. Their objects are not counted.
    pub explosive: Sightings,
    /// Soups that had not settled by [`super::MAX_GENERATIONS`]. Their objects are not counted.
    pub unsettled: Sightings,
    /// The spaceships that were seen to leave explosive and unsettled soups, each with the number of soups in which it
    /// was. Only a search's first [`super::WATCHED_SOUPS`] soups are looked at.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub escaping: BTreeMap<String, Sightings>,
    /// The lifespans and numbers of the longest-lived soups, the longest first.
    pub(crate) long_lived: Vec<(u64, u64)>,
    /// How much of this census was read from files that the program's first release wrote. All its counts are 0 if none
    /// was.
    #[serde(default)]
    pub first_release: FirstRelease,
}

/// The part of a census that was counted by the program's first release. That release did not recognise endless growth:
/// a soup with a switch engine was explosive or unsettled, and none of its objects was counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FirstRelease {
    /// How many soups the program's first release ran, including those that did not settle.
    pub soups: u64,
    /// How many soups the program's first release counted as explosive.
    pub explosive: u64,
    /// How many soups the program's first release gave up as unsettled.
    pub unsettled: u64,
}

/// A notable result of a search, to be shown to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Find<'a> {
    /// An object that is seldom seen, or one that grows.
    Rare {
        /// The object's code, as in [`Census::objects`].
        apgcode: &'a str,
        /// How often the object was seen, or 0 if that is not known.
        count: u64,
    },
    /// One of the soups that took longest to settle.
    LongLived {
        /// The generations that the soup took to settle.
        lifespan: u64,
    },
    /// A soup whose population passed the search's limit.
    Explosive,
    /// A soup that had not settled by [`super::MAX_GENERATIONS`].
    Unsettled,
}

impl<'a> Find<'a> {
    /// Parses a file `name` such as `lifespan-5000-soup-7` into the notable result that the file's soup shows. `None`
    /// if the name has another form. A name does not say how often an object was seen, so that count is 0.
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

    /// The file name, without an extension, under which soup `number` is saved as the example of this result.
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

    /// This result in a few words, with the object's common name under `rule` if it has one.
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
    /// Adds the count of `other` to the count of `self`, and keeps the lower of the two first soup numbers.
    pub(super) fn add(&mut self, other: Self) {
        if other.count > 0 {
            self.soup = if self.count == 0 { other.soup } else { self.soup.min(other.soup) };
            self.count = self.count.saturating_add(other.count);
        }
    }
}

impl Census {
    /// Adds the sightings `seen` to the object with the apgcode `code`. An object that is too large for Catagolue to
    /// name is counted under an "oversized" code such as `ov_p2`.
    pub(super) fn note(&mut self, code: &str, seen: Sightings) {
        let is_large = |strips: &str| {
            // Compute the area of the object's bounding box only if its apgcode has over 40 characters. A shorter code
            // cannot describe a box over the limit on area.
            let area = || Some(apgcode::cells(code)?.bounds()?).map(|all| (all.width() + 2) * (all.height() + 2));
            strips.len() > MAX_CODE_CHARS || (strips.len() > 40 && area().is_some_and(|area| area > MAX_CODED_AREA))
        };
        let parts = code.strip_prefix('x').and_then(|rest| rest.split_once('_')).filter(|(_, strips)| is_large(strips));
        self.objects.entry(parts.map_or(code.into(), |(kind, _)| format!("ov_{kind}"))).or_default().add(seen);
    }

    /// The counts that came from the program's first release, if they include explosive or unsettled soups, which this
    /// release might classify differently. Otherwise `None`.
    pub fn counted_otherwise(&self) -> Option<FirstRelease> {
        Some(self.first_release).filter(|part| part.explosive > 0 || part.unsettled > 0)
    }

    /// The least lifespan, in generations, with which a soup could still join the list of the longest-lived soups.
    pub(super) fn lifespan_to_qualify(&self) -> u64 {
        self.long_lived.get(KEPT - 1).map_or(LONG_LIFE + 1, |&(lifespan, _)| lifespan)
    }

    /// Adds soup number `soup` to the list of the longest-lived soups, if its `lifespan` in generations is among the
    /// longest.
    pub(super) fn note_lifespan(&mut self, soup: u64, lifespan: u64) {
        if lifespan >= self.lifespan_to_qualify() {
            self.long_lived.push((lifespan, soup));
            self.long_lived.sort_unstable_by_key(|&(lifespan, soup)| (Reverse(lifespan), soup));
            self.long_lived.truncate(KEPT);
        }
    }

    /// Adds `other`, the counts from a different set of soups (random starting patterns), to `self`.
    pub fn add(&mut self, other: Self) {
        self.soups = self.soups.saturating_add(other.soups);
        for (apgcode, seen) in other.objects {
            self.objects.entry(apgcode).or_default().add(seen);
        }
        for (apgcode, seen) in other.escaping {
            self.escaping.entry(apgcode).or_default().add(seen);
        }
        self.explosive.add(other.explosive);
        self.unsettled.add(other.unsettled);
        // `first_release` is the part of the counts that the program's first release made.
        let part = &mut self.first_release;
        part.soups = part.soups.saturating_add(other.first_release.soups);
        part.explosive = part.explosive.saturating_add(other.first_release.explosive);
        part.unsettled = part.unsettled.saturating_add(other.first_release.unsettled);
        // `long_lived` lists the soups (random starting patterns) that took longest to settle.
        for (lifespan, soup) in other.long_lived {
            self.note_lifespan(soup, lifespan);
        }
    }

    /// Adds `offset` to the number of every soup that this census names.
    pub(super) fn renumber(&mut self, offset: u64) {
        let wild = [&mut self.explosive, &mut self.unsettled];
        let seen = self.objects.values_mut().chain(self.escaping.values_mut()).chain(wild).map(|seen| &mut seen.soup);
        for number in seen.chain(self.long_lived.iter_mut().map(|(_, soup)| soup)) {
            *number = number.saturating_add(offset);
        }
    }

    /// Each object's apgcode and sightings, the commonest object first.
    pub fn ranked(&self) -> Vec<(&str, Sightings)> {
        let mut ranked: Vec<_> = self.objects.iter().map(|(apgcode, &seen)| (apgcode.as_str(), seen)).collect();
        ranked.sort_by_key(|(_, seen)| Reverse(seen.count));
        ranked
    }

    /// The notable results: the rarest or growing objects, the longest-lived soups, and the first explosive and first
    /// unsettled soup. Each comes with the number of a soup that shows it. An object is rare if it was seen at most
    /// once, or once in `RARE` soups, and at most `KEPT` objects are listed.
    pub fn finds(&self) -> Vec<(Find<'_>, u64)> {
        let mut rare = self.ranked();
        // The code of a growing object starts with `y` or `z`.
        let grows = |apgcode: &str| apgcode.starts_with(['y', 'z']);
        rare.retain(|(apgcode, seen)| grows(apgcode) || seen.count <= (self.soups / RARE).max(1));
        // Growing objects come first, and then the rarest. Among the equally rare, spaceships and oscillators come
        // before still lifes (`xs`), and longer codes before shorter.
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
