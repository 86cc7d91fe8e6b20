//! The copy of the board, or of the selection, that a search starts from.

use glidefield_document::{CallAccess, Clip, DocumentError, DocumentStatus};
use glidefield_model::{Bounds, Cells, Paint, Pattern, Rect};

use super::form::FindForm;

/// The longest side of a selection that is searched.
const LONGEST_SIDE: u32 = 8192;
/// The cells around a selection are kept to this distance, which no find may reach beyond.
pub(crate) const MOST_MARGIN: u32 = 64;
/// The most cells of a board that is copied whole.
const MOST_CELLS: u32 = 1 << 20;

pub(crate) struct Source {
    /// The selected cells, or else the whole board, in the board's coordinates.
    pub pattern: Pattern,
    pub selection: Option<Rect>,
    /// The cells that lie near the selection, but outside it.
    pub around: Cells,
    /// The id of the board's latest edit.
    era: u64,
}

impl Source {
    /// Copies the selection if `form` wants it, or else the whole board. `status` tells whether that is small enough.
    pub(super) fn read(
        board: &mut CallAccess<'_>,
        status: &DocumentStatus,
        form: &FindForm,
    ) -> Result<Self, DocumentError> {
        if let Some(area) = board.selection().cloned() {
            let source = Self::read_selection(board, &area)?;
            if form.wants_selection(&source) {
                return Ok(source);
            }
        }
        if status.census.differing > MOST_CELLS.into() {
            return Err(DocumentError::Refused("the board is too large to search whole; select a part of it"));
        }
        Ok(Self { pattern: board.pattern()?, selection: None, around: Cells::new(), era: board.era() })
    }

    fn read_selection(board: &mut CallAccess<'_>, area: &Bounds) -> Result<Self, DocumentError> {
        let era = board.era();
        let is_small = |area: &Bounds| area.width <= LONGEST_SIDE.into() && area.height <= LONGEST_SIDE.into();
        let near = area.grown(MOST_MARGIN);
        let (Some(selection), Some(corner), true) = (area.to_rect(), near.to_rect(), is_small(area)) else {
            return Err(DocumentError::Refused("the selection is too large or too far out to search"));
        };
        let mut around = board.read(&near)?.into_translated(corner.min);
        let pattern = Pattern::new(board.setting().clone(), around.cropped(&selection));
        around.paint_rect(&selection, Paint::Unset);
        Ok(Self { pattern, selection: Some(selection), around, era })
    }

    /// Whether copying the selection would give `clip`.
    pub(super) fn is_origin_of(&self, clip: &Clip) -> bool {
        let Some(selection) = self.selection else { return false };
        clip.area.moved(selection.min) == selection
            && self
                .pattern
                .body
                .cells()
                .is_ok_and(|cells| *cells == clip.cells.translated(selection.min.x, selection.min.y))
    }

    /// Whether the board is still as it was copied.
    pub(crate) fn is_current(&self, status: &DocumentStatus) -> bool {
        self.era == status.era && self.pattern.setting.generation == status.setting.generation
    }
}
