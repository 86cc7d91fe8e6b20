//! Results of earlier versions, as today's version keeps them. No soup and no object is dropped on the way.
//!
//! | Up to version | What was different |
//! | --- | --- |
//! | 1 | No growth was known, and no object was too large for a code |
//! | 2 | Soups were the mirror images of Catagolue's. Hexagons were told apart and named as if they were squares |

use std::sync::Arc;

use glidefield_analysis::{Catalogue, normalise};
use glidefield_format::apgcode;
use glidefield_model::{Isometry, Lattice};

use super::{Census, FirstRelease, MAX_GENERATIONS, Results, Search};

impl Search {
    /// The search that the program really ran when it was asked for the search `self` and wrote results of version 1 or
    /// 2: its soups were then mirror images. If the rule cannot tell left from right, a soup and its mirror image leave
    /// the same objects, so the search is returned unchanged.
    pub(super) fn before_version_3(&self) -> Self {
        let was_mirrored = self.rule.two_states().is_some_and(|rule| !Isometry::LEFT_RIGHT.keeps(&rule));
        let symmetry = if was_mirrored { self.symmetry.mirrored() } else { self.symmetry };
        Self { symmetry, ..self.clone() }
    }
}

impl Results {
    /// Brings results that were read from a file of format `version` up to date. For versions 1 and 2, it records that
    /// the soups were mirror images, and renames hexagonal and oversized objects. For version 1, it also records that
    /// the first release made the counts.
    pub(super) fn migrate(&mut self, version: u64) {
        if let Some(rule) = self.search.rule.two_states().filter(|_| version <= 2) {
            self.search = self.search.before_version_3();
            let is_hexagonal = rule.lattice() == Lattice::Hexagonal;
            let mut catalogue = Catalogue::new(rule);
            for (code, seen) in std::mem::take(&mut self.census.objects) {
                let codes = if is_hexagonal { objects_in(&code, &mut catalogue) } else { None };
                for code in codes.unwrap_or_else(|| vec![code.into()]) {
                    self.census.note(&code, seen);
                }
            }
        }
        if version == 1 {
            let Census { soups, explosive, unsettled, .. } = self.census;
            self.census.first_release = FirstRelease { soups, explosive: explosive.count, unsettled: unsettled.count };
        }
    }
}

/// Decodes the apgcode `code` of an older results file, and returns the apgcodes of the objects that its cells count as
/// now. `None` if the code spells no repeating cells, as the code of a growing pattern does not.
fn objects_in(code: &str, catalogue: &mut Catalogue) -> Option<Vec<Arc<str>>> {
    let period: u64 = match code.split_once('_')?.0.split_at_checked(2)? {
        ("xs", _) => 1,
        ("xp" | "xq", period) => period.parse().ok()?,
        _ => return None,
    };
    let mut cells = apgcode::cells(code)?.sorted();
    normalise(&mut cells);
    Some(catalogue.study(&cells, period.min(MAX_GENERATIONS))?.apgcodes().cloned().collect())
}
