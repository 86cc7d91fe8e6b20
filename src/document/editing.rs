//! Turns strokes, pastes and what is done with the selection into changes of the board.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::board::UndoableBoard;
use super::change::{Change, Checkpoint};
use super::{Clip, DocumentError, PasteMode, Stroke, Turn};
use crate::engine::{self, Edit, EngineKind, Options};
use crate::model::{
    AnyRule, BigPoint, Border, Bounds, Cells, Family, Paint, Pattern, Point, Rect, Setting, Soup, Topology,
};

/// The longest straight piece of a stroke, in cells: the width of a screen at 256 cells a pixel.
const LONGEST_LINE: i64 = 1 << 20;
/// The most cells of a random fill that takes every state.
const MOST_MIXED: u128 = 1 << 24;
/// The side of a random board along an axis that has no edge.
const SOUP_SIDE: i64 = 256;

/// The cells under a round brush that moves from (0, 0) to (`dx`, `dy`), leaving no gap.
fn line(dx: i64, dy: i64, brush: u32) -> Cells {
    let brush = i64::from(brush.clamp(1, 64));
    let inside = |x: i64, y: i64| (2 * x + 1 - brush).pow(2) + (2 * y + 1 - brush).pow(2) <= brush * brush;
    let mut tip = [0; 64];
    for (y, row) in (0..brush).zip(&mut tip) {
        *row = (0..brush).map(|x| u64::from(inside(x, y)) << x).sum();
    }
    let steps = dx.abs().max(dy.abs()).max(1);
    let along = |length: i64, step: i64| (2 * length * step + steps).div_euclid(2 * steps) - (brush - 1) / 2;
    let mut cells = Cells::new();
    for step in 0..=steps {
        cells.paint_block(Point::new(along(dx, step), along(dy, step)), &tip, Paint::Set);
    }
    cells
}

/// The cells of `soup` in all the states of a table, in which state 1 is nothing special; unless they are too many.
fn mixed(soup: &Soup, rule: &AnyRule) -> Option<Cells> {
    (matches!(rule.family(), Family::Table(_)) && soup.area.width().saturating_mul(soup.area.height()) <= MOST_MIXED)
        .then(|| soup.in_states(rule.states()))
}

fn paint(origin: BigPoint, cells: Cells, paint: Paint) -> Edit {
    Edit::Paint { origin, cells, paint }
}

impl UndoableBoard {
    fn edit(&mut self, label: &'static str, edits: Vec<Edit>) -> Result<(), DocumentError> {
        self.change(label, Change::Edits(edits))
    }

    /// The part of `area` that is on the board.
    pub fn on_board(&self, area: Bounds) -> Option<Bounds> {
        let topology = self.setting().topology;
        if topology.size() == (None, None) { Some(area) } else { area.clipped(&topology.extent()).map(Bounds::from) }
    }

    /// The state in which `cell` is listed.
    pub fn state(&mut self, cell: &BigPoint) -> Result<u8, DocumentError> {
        Ok(self.engine.read(&Bounds::spanning(cell, cell))?.state(Point::default()))
    }

    pub fn stroke(&mut self, Stroke { from, to, brush, paint: ink }: Stroke) -> Result<(), DocumentError> {
        if self.on_board(Bounds::spanning(&from, &to).grown(brush / 2)).is_none() {
            return Ok(());
        }
        let length = |to: &BigInt, from: &BigInt| (to - from).to_i64().filter(|length| length.abs() <= LONGEST_LINE);
        let too_long = DocumentError::Refused("that line is over a million cells long; zoom in to draw");
        let (dx, dy) = length(&to.x, &from.x).zip(length(&to.y, &from.y)).ok_or(too_long)?;
        let (cells, pen) = (line(dx, dy, brush), self.pen());
        let cells = if pen > 1 { cells.restated(|_| pen) } else { cells };
        self.edit(if ink == Paint::Unset { "Erase" } else { "Draw" }, vec![paint(from, cells, ink)])
    }

    pub fn paste(&mut self, clip: &Clip, at: BigPoint, mode: PasteMode) -> Result<(), DocumentError> {
        let (area, mut cells) = (clip.at(&at), clip.cells_under(&self.setting().rule));
        if self.on_board(area.clone()).is_none() {
            return Err(DocumentError::Refused("that is off the board"));
        }
        if mode == PasteMode::And {
            let mut uncovered = cells.clone();
            uncovered.paint(&self.engine.read(&area)?, Paint::Unset);
            cells.paint(&uncovered, Paint::Unset);
        }
        let edits = match mode {
            PasteMode::Or => vec![paint(at, cells, Paint::Set)],
            PasteMode::Xor => vec![paint(at, cells, Paint::Flip)],
            PasteMode::Copy | PasteMode::And => vec![Edit::Clear(area), paint(at, cells, Paint::Set)],
        };
        self.edit("Paste", edits)
    }

    pub fn selected(&self) -> Result<Bounds, DocumentError> {
        self.selection.clone().ok_or(DocumentError::Refused("nothing is selected"))
    }

    /// A copy of the selection.
    pub fn lift(&mut self) -> Result<Clip, DocumentError> {
        let selected = self.selected()?;
        Ok(Clip {
            area: Clip::rect(&selected)?,
            cells: self.engine.read(&selected)?,
            rule: Some(self.setting().rule.clone()),
        })
    }

    /// Where [`Self::isolated`] puts the selection's corner: at the origin, unless that would turn triangles over.
    fn isolated_corner(&self) -> Result<Point, DocumentError> {
        let Point { x, y } = self.selected()?.origin().wrapped();

        Ok(Point::new((x ^ y) & i64::from(self.setting().rule.is_triangular()), 0))
    }

    /// The selection alone on the plane.
    pub fn isolated(&mut self) -> Result<Pattern, DocumentError> {
        let setting =
            Setting { rule: self.setting().rule.clone(), background: self.setting().background, ..Setting::default() };
        let (cells, corner) = (self.lift()?.cells, self.isolated_corner()?);
        Ok(Pattern::new(setting, if corner == Point::default() { cells } else { cells.translated(corner.x, corner.y) }))
    }

    pub fn clear_selection(&mut self, label: &'static str) -> Result<(), DocumentError> {
        self.edit(label, vec![Edit::Clear(self.selected()?)])
    }

    pub fn fill_selection(&mut self, density: f64, seed: u64) -> Result<(), DocumentError> {
        let area = self.selected()?.to_rect().filter(|area| area.width().saturating_mul(area.height()) <= 1 << 36);
        let area = area
            .ok_or(DocumentError::Refused("a random fill covers at most 2^36 cells, within the 64-bit coordinates"))?;
        let soup = Soup { area, density, seed };
        let mixed = mixed(&soup, &self.setting().rule).map(|cells| paint(BigPoint::default(), cells, Paint::Set));
        self.edit("Random Fill", [Edit::Soup(soup)].into_iter().chain(mixed).collect())
    }

    /// Replaces the selection by `cells` in `area`, which is then selected.
    fn replace_selection(&mut self, label: &'static str, cells: Cells, area: Bounds) -> Result<(), DocumentError> {
        let landed = cells.bounds().map(|rect| Bounds::placed(rect, &area.origin()));
        if landed.is_some_and(|landed| self.on_board(landed.clone()) != Some(landed)) {
            return Err(DocumentError::Refused("some of the selected cells would fall off the board"));
        }
        self.edit(label, vec![Edit::Clear(self.selected()?), paint(area.origin(), cells, Paint::Set)])?;
        self.selection = self.on_board(area);
        self.history.entry_mut().selection = self.selection.clone();
        Ok(())
    }

    pub fn turn_selection(&mut self, turn: Turn) -> Result<(), DocumentError> {
        let label = if matches!(turn, Turn::Clockwise | Turn::Anticlockwise) { "Rotate" } else { "Flip" };
        let cells = self.lift()?.turned(turn).cells;
        self.replace_selection(label, cells, turn.area(&self.selected()?))
    }

    pub fn move_selection(&mut self, to: &BigPoint) -> Result<(), DocumentError> {
        let clip = self.lift()?;
        let area = clip.at(to);
        self.replace_selection("Move", clip.cells, area)
    }

    pub fn advance_selection(&mut self) -> Result<(), DocumentError> {
        let (pattern, area) = (self.isolated()?, self.selected()?);
        let mut alone = engine::open(&pattern, &Options::on(EngineKind::Simd))?;
        engine::advance_by(&mut *alone, 1u8)?;
        let inside = Clip::rect(&area)?;
        let mut cells = alone.read(&Bounds::placed(inside, &self.isolated_corner()?.into()))?;
        if alone.setting().background != pattern.setting.background {
            if inside.width().saturating_mul(inside.height()) > 1 << 30 {
                return Err(DocumentError::Refused(
                    "under this rule the selection would fill, and it is over 2^30 cells",
                ));
            }
            cells.paint_rect(&inside, Paint::Flip);
        }
        self.replace_selection("Advance Selection", cells, area)
    }

    pub fn shrink_selection(&mut self) -> Result<(), DocumentError> {
        let area = self.selected()?;
        let tight = self.lift()?.cells.bounds().ok_or(DocumentError::Refused("the selection is empty"))?;
        self.selection = Some(Bounds::placed(tight, &area.origin()));
        Ok(())
    }

    /// A board of this shape and rule at generation 0, with random cells of a density and seed or with none.
    pub fn refilled(&self, random: Option<(f64, u64)>) -> Checkpoint {
        let Setting { rule, mut topology, .. } = self.setting().clone();
        if let Topology::Bounded { border: Border::Follow { live }, .. } = &mut topology {
            *live = false;
        }
        let (Rect { min, max }, (width, height)) = (topology.extent(), topology.size());
        let corner =
            |edge: Point, open: i64| Point::new(width.map_or(open, |_| edge.x), height.map_or(open, |_| edge.y));
        let area = Rect { min: corner(min, 0), max: corner(max, SOUP_SIDE - 1) };
        let soup = random.map(|(density, seed)| Soup { area, density, seed });
        let cells = soup.and_then(|soup| mixed(&soup, &rule));
        Checkpoint {
            soup: soup.filter(|_| cells.is_none()),
            pattern: Pattern::new(Setting { rule, topology, ..Setting::default() }, cells.unwrap_or_default()),
            tracking: None,
            marked: self.engine.cell(),
        }
    }
}
