//! What the GPU's report says of each soup that has ended.

use std::sync::Arc;

use bytemuck::{cast_slice, from_bytes};
use glidefield_analysis::{LONGEST_SHIP, PeriodicCluster, Stamp};
use glidefield_model::{Point, ones};
use rustc_hash::FxHashMap;

use super::layout::{FALLBACK_REASONS, LAST_INTACT, LOOKS, ORIGIN, PASSES, SearchReport, ShapeRecord, SoupEnding};
use super::{GpuSearch, Stage};
use crate::tally::Tally;
use crate::worker::UnfinishedSoup;

/// How the GPU's work on one soup ended.
pub(crate) enum SoupOutcome<'a> {
    /// The soup has settled, and its census is complete.
    Counted(Count<'a>),
    /// The CPU must finish the soup: from the cells that the GPU reached if those are given, or else from its start.
    HandedBack(Option<UnfinishedSoup>),
}

/// The objects of one soup that settled on the GPU.
pub(crate) struct Count<'a> {
    ending: &'a SoupEnding,
    /// The apgcodes of the common objects, in the order of `ending.counts`.
    common: &'a [Arc<str>],
    /// The soup's clusters that the GPU did not count itself, and that the CPU has identified.
    others: &'a [Arc<PeriodicCluster>],
}

impl Count<'_> {
    /// Adds these objects to `tally`, and counts soup number `soup` as done.
    pub(crate) fn add_to(&self, tally: &mut Tally, soup: u64) {
        tally.note_listed(soup, self.common, &self.ending.counts);
        tally.note_objects(soup, self.others.iter().flat_map(|body| body.apgcodes()));
        tally.note_soup(soup, self.ending.generation.into());
    }
}

/// What the CPU has made of the bitmaps that the GPU sent back for one soup.
#[derive(Default)]
struct ShapeFindings {
    /// The soup's clusters that the CPU found to repeat.
    bodies: Vec<Arc<PeriodicCluster>>,
    /// Whether one of the soup's clusters does not soon repeat, so that the soup cannot be counted as settled.
    has_unsettled_cluster: bool,
    /// The soup's cells, if the GPU sent them for the CPU to go on from.
    cells: Vec<Point>,
}

/// The live cells of a bitmap that the GPU sent, sorted, and relative to the bitmap's top left corner.
fn cells_of(shape: &ShapeRecord) -> impl Iterator<Item = Point> {
    (0..).zip(&shape.rows).flat_map(|(y, &row)| ones(row.into()).map(move |x| Point::new(x as i64, y)))
}

impl GpuSearch {
    /// Parses `bytes`, the GPU's report on the submission numbered `serial`, and calls `note` with the index within the
    /// shard and the outcome of each soup that ended. `None` if the report is for another submission, is inconsistent,
    /// or shows that the GPU skipped some work.
    pub(super) fn read(
        &mut self,
        bytes: &[u8],
        serial: u32,
        note: &mut impl FnMut(u64, SoupOutcome<'_>),
    ) -> Option<()> {
        let (report, rest) = bytes.split_at(size_of::<SearchReport>());
        let (endings, shapes) = rest.split_at(self.capacity.slots as usize * size_of::<SoupEnding>());
        let report: &SearchReport = from_bytes(report);
        let endings: &[SoupEnding] = cast_slice(endings);
        let shapes: &[ShapeRecord] = cast_slice(shapes);
        // The number of shader dispatches that must have run in one submission. The soups are checked `LOOKS` times,
        // and each time the `Step` shader runs `PASSES` times and the `Look` shader once. Every other shader runs once.
        let dispatches = Stage::ALL.len() as u32 - 2 + LOOKS * (PASSES + 1);
        let is_whole = report.dispatches == dispatches && report.begun >= report.order.count;
        if report.order.serial != serial || !is_whole {
            return None;
        }
        let mut findings: FxHashMap<u32, ShapeFindings> = FxHashMap::default();
        for shape in shapes.iter().take(report.shapes as usize) {
            self.read_shape(shape, findings.entry(shape.turn).or_default());
        }
        let has_all_pieces = report.shapes as usize <= shapes.len();
        if !has_all_pieces {
            log::debug!("the GPU had {} shapes to send, so what it hands back is run from its start", report.shapes);
        }
        for ending in endings.get(..report.endings as usize)? {
            // The GPU keeps only the low 32 bits of a soup's index, so the full index is recovered by counting back
            // from the index of the next soup to be sent to the GPU.
            let turn = self.next_turn.checked_sub((self.next_turn as u32).wrapping_sub(ending.turn).into())?;
            let ShapeFindings { bodies, has_unsettled_cluster, cells } =
                findings.remove(&ending.turn).unwrap_or_default();
            let fallback_reason = (ending.fallback_reason as usize).min(FALLBACK_REASONS.len() - 1);
            self.capacity.fallback_reasons[fallback_reason] += 1;
            // Reason 0 means that the GPU finished the soup, and did not hand it back to the CPU.
            if fallback_reason == 0 && !has_unsettled_cluster {
                note(turn, SoupOutcome::Counted(Count { ending, common: self.forms.common(), others: &bodies }));
            } else {
                log::trace!("soup {} is handed back: {}", self.shard.number(turn), FALLBACK_REASONS[fallback_reason]);
                let is_intact = (1..=LAST_INTACT).contains(&ending.fallback_reason) && has_all_pieces;
                let progress = UnfinishedSoup { cells, generation: ending.generation.into() };
                note(turn, SoupOutcome::HandedBack(is_intact.then_some(progress)));
            }
        }
        self.running = self.running.checked_sub(report.endings)?;
        self.free_tiles = report.free_tiles;
        Some(())
    }

    /// Adds a bitmap that the GPU sent, `shape`, to the `findings` for its soup. If the bitmap is a piece of a soup
    /// that the CPU must finish, its cells are collected. Otherwise it is a cluster that the GPU could not count, which
    /// is identified, and taught to the GPU if it is small enough and of use there.
    fn read_shape(&mut self, shape: &ShapeRecord, findings: &mut ShapeFindings) {
        if shape.is_piece != 0 {
            let [x, y] = shape.corner.map(|at| i64::from(at) - ORIGIN);
            return findings.cells.extend(cells_of(shape).map(|cell| cell.offset(x, y)));
        }
        let body = match Stamp::of_rows(&shape.rows) {
            Some(stamp) => (self.catalogue.study_stamp(stamp, LONGEST_SHIP))
                .inspect(|body| self.forms.add(stamp, body, &self.catalogue)),
            None => self.catalogue.study(&cells_of(shape).collect::<Vec<_>>(), LONGEST_SHIP),
        };
        findings.has_unsettled_cluster |= body.is_none();
        findings.bodies.extend(body);
    }
}
