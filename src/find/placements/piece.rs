//! What is placed, and its *forms*: its distinct shapes in each orientation that the rule allows, and in each phase.

use std::sync::Arc;

use glidefield_analysis::{Catalogue, Cycle, code_of, forms_under, name_of, normalise};
use glidefield_engine::Budget;
use glidefield_format::apgcode;
use glidefield_model::{Cells, Pattern, Point, TwoStateRule};
use rustc_hash::FxHashSet;

use super::run::{self, Run};
use crate::FindError;
use crate::drawing::{Drawing, check_reach};
use crate::reporter::Reporter;

/// The most live cells of a piece.
const MOST_CELLS: u64 = 4096;
/// The longest period of a piece that is tried in all its phases, or of an object that is a goal.
pub(super) const LONGEST_PERIOD: u64 = 1024;

/// The still lifes that most often serve as catalysts in Conway's rule.
const CATALYSTS: [&str; 10] =
    ["block", "eater", "beehive", "loaf", "tub", "boat", "ship", "snake", "tub with tail", "eater 2"];

/// What is added to a board.
#[derive(Clone, Debug)]
pub enum Piece {
    /// These cells. If they repeat, each of their phases is tried.
    Cells(Cells),
    /// Each of ten common catalysts that is a still life under the rule.
    Catalysts,
    /// One glider, and then two. Each reaction is given once.
    Gliders,
}

/// The cells of the object that has `text` as its apgcode or its common name.
pub(super) fn object_named(text: &str) -> Option<Cells> {
    // Without its prefix, almost any word would be an apgcode.
    let has_prefix = |code: &&str| code.starts_with('x') && code.contains('_');
    apgcode::cells(code_of(text).or(Some(text).filter(has_prefix))?)
}

/// One period of `cells` under `rule`, or `None` if they are not seen to repeat.
pub(super) fn cycle_of(cells: &Cells, rule: &TwoStateRule) -> Option<Cycle> {
    let mut cells = cells.sorted();
    normalise(&mut cells);
    Cycle::of(&cells, rule, LONGEST_PERIOD)
}

impl Piece {
    /// The piece that `text` names: `catalysts`, `gliders`, an apgcode, or a common name such as `eater`.
    pub fn named(text: &str) -> Option<Self> {
        match text.to_ascii_lowercase().as_str() {
            "catalysts" | "catalyst" => Some(Self::Catalysts),
            "gliders" => Some(Self::Gliders),
            text => object_named(text).map(Self::Cells),
        }
    }

    /// The live cells of `pattern`, whatever its own rule and place.
    pub fn of(pattern: &Pattern) -> Result<Self, FindError> {
        if pattern.body.count() > (16 * MOST_CELLS).into() {
            return Err(too_large());
        }
        let rule = &pattern.setting.rule;
        Ok(Self::Cells(pattern.body.cells()?.restated(|state| rule.is_live(state).into())))
    }

    /// Whether the piece is a spaceship under `rule`.
    pub fn moves(&self, rule: &TwoStateRule) -> bool {
        let moves = |cells: &Cells| cycle_of(cells, rule).is_some_and(|cycle| cycle.shift != Point::default());
        self.shapes(rule).is_ok_and(|shapes| shapes.iter().all(moves))
    }

    /// The cells of each thing that the piece stands for under `rule`. Fails if there is none.
    fn shapes(&self, rule: &TwoStateRule) -> Result<Vec<Cells>, FindError> {
        match self {
            Self::Cells(cells) if cells.is_empty() => Err(FindError::refused("the piece has no live cells")),
            Self::Cells(cells) if cells.count() > MOST_CELLS => Err(too_large()),
            Self::Cells(cells) => check_reach(cells.bounds()).map(|_| vec![cells.clone()]),
            Self::Catalysts => {
                let is_still = |cycle: Cycle| cycle.phases.len() == 1 && cycle.shift == Point::default();
                let mut catalysts: Vec<Cells> = CATALYSTS.into_iter().filter_map(object_named).collect();
                catalysts.retain(|cells| cycle_of(cells, rule).is_some_and(is_still));
                if catalysts.is_empty() {
                    return Err(FindError::refused("no common catalyst is a still life under this rule; give a piece"));
                }
                Ok(catalysts)
            }
            Self::Gliders => {
                let flies = |cells: &Cells| cycle_of(cells, rule).is_some_and(|cycle| cycle.shift != Point::default());
                let glider = object_named("glider").filter(flies);
                Ok(vec![
                    glider
                        .ok_or_else(|| FindError::refused("the glider does not fly under this rule; give a piece"))?,
                ])
            }
        }
    }
}

fn too_large() -> FindError {
    FindError::TooLarge(format!("the piece has over {MOST_CELLS} cells"))
}

/// A piece in one orientation and phase.
pub(super) struct PieceForm {
    pub name: &'static str,
    /// The piece in this orientation, run alone from its first phase.
    run: Arc<Run>,
    phase: u64,
    pub is_still: bool,
    pub moves: bool,
}

impl PieceForm {
    /// The distinct forms of `pieces` under the rule of `drawing`, each of which can be followed to generation `last`.
    /// `None` if the search was stopped.
    pub(super) fn all(
        pieces: &[Piece],
        drawing: &Drawing,
        last: u64,
        reporter: &Reporter,
    ) -> Result<Option<Vec<Self>>, FindError> {
        let rule = &drawing.table;
        let mut shapes = Vec::new();
        for piece in pieces {
            shapes.extend(piece.shapes(rule)?);
        }
        if shapes.is_empty() {
            return Err(FindError::refused("there is no piece to place"));
        }
        let symmetries = drawing.rule.symmetries();
        let mut forms = Vec::new();
        let mut seen = FxHashSet::default();
        let mut size = 0;
        for shape in shapes {
            let cycle = cycle_of(&shape, rule);
            let period = cycle.as_ref().map_or(1, |cycle| cycle.phases.len() as u64);
            let moves = cycle.as_ref().is_some_and(|cycle| cycle.shift != Point::default());
            let is_still = cycle.is_some() && period == 1 && !moves;
            let name = cycle.and_then(|cycle| common_name(&cycle, rule)).unwrap_or("piece");
            for turned in forms_under(&symmetries, &[shape.sorted()]) {
                let Some(run) = Run::new(turned, rule, last + period - 1, reporter)? else { return Ok(None) };
                size += run.size();
                if size > run::MOST_CELLS {
                    return Err(run::too_many_cells());
                }
                let run = Arc::new(run);
                for phase in 0..period {
                    let mut cells = run.cells(phase).to_vec();
                    normalise(&mut cells);
                    if seen.insert(cells) {
                        forms.push(Self { name, run: Arc::clone(&run), phase, is_still, moves });
                    }
                }
            }
        }
        Ok(Some(forms))
    }

    pub(super) fn is_first_phase(&self) -> bool {
        self.phase == 0
    }

    /// Fails unless the reference engine gives the same cells up to generation `last`.
    pub(super) fn confirm_to(&self, last: u64, drawing: &Drawing, budget: &Budget) -> Result<(), FindError> {
        // All generations of a still life are the same, so one step shows them all to be right.
        self.run.confirm_to(if self.is_still { 1 } else { self.phase + last }, drawing, budget)
    }

    /// The sorted cells of the form, alone, after `generation` generations.
    pub(super) fn cells(&self, generation: u64) -> &[Point] {
        self.run.cells(self.phase + generation)
    }
}

/// The common name of the object that goes through `cycle`, if it is one object and has a name.
fn common_name(cycle: &Cycle, rule: &TwoStateRule) -> Option<&'static str> {
    /// No object that has a name has more cells, and larger ones are slow to split into objects.
    const MOST_NAMED_CELLS: usize = 100;
    let first = cycle.phases.first().filter(|first| first.len() <= MOST_NAMED_CELLS)?;
    let cluster = Catalogue::new(*rule).study(first, LONGEST_PERIOD)?;
    let [(code, _)] = &*cluster.objects else { return None };
    name_of(code, rule)
}

/// A form in a place on the board.
#[derive(Clone, Copy)]
pub(super) struct Located<'a> {
    pub form: &'a PieceForm,
    pub offset: Point,
    /// The first generation that its reaction changes.
    pub contact: u64,
}

impl Located<'_> {
    /// The cells that it would have alone in `generation`, in order.
    pub(super) fn cells(&self, generation: u64) -> impl Iterator<Item = Point> + Clone {
        self.form.cells(generation).iter().map(|cell| cell.offset(self.offset.x, self.offset.y))
    }
}
