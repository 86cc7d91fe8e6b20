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
    /// The search that versions 1 and 2 ran when they were asked for this one. Where the rule cannot tell left from
    /// right, a soup and its mirror image leave the same objects, so it is the same search.
    pub(super) fn before_version_3(&self) -> Self {
        let symmetry = if Isometry::LEFT_RIGHT.keeps(&self.rule) { self.symmetry } else { self.symmetry.mirrored() };
        Self { symmetry, ..self.clone() }
    }
}

impl Results {
    /// Brings results that were stored as `version` up to date.
    pub(super) fn migrate(&mut self, version: u64) {
        if version <= 2 {
            self.search = self.search.before_version_3();
            let is_hexagonal = self.search.rule.lattice() == Lattice::Hexagonal;
            let mut catalogue = Catalogue::new(self.search.rule);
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

/// The objects that the cells of `code` now count as. `None` if it spells out no object, as for what grows.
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
