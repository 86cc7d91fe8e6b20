//! What becomes of a piece that is put on a board.
//!
//! The board, the piece and the two together are each run. Whatever the third holds that the others do not was made by
//! their meeting, and whatever it lacks was lost in it. So the answer is about the piece, whatever else the board does.

use glidefield_engine::{self as engine, Budget, Cancel, Engine, EngineError, EngineKind, LongRun, Options};
use glidefield_model::{Cells, Paint, Pattern, Setting, Topology};
use num_bigint::BigUint;

use super::connected::groups_around;
use super::{Identity, examine};

/// The generations, after the one at which an outcome is judged, at which the runs with and without the placed pattern
/// are compared. An eater (a still life that destroys what hits it) is damaged for a few generations after each hit, so
/// the comparison with the fewest new cells counts.
const COMPARISON_OFFSETS: [u64; 4] = [0, 7, 13, 22];
/// The cells that a collision made are run for this many generations, to see whether they have settled.
const WATCHED_GENERATIONS: u64 = 256;
/// The cells that a collision made or destroyed are not identified if there are more than this many.
const MAX_WATCHED_CELLS: u64 = 4000;

/// A *piece* (a pattern about to be pasted) and the board that it would be pasted on, for forecasting what the paste
/// would do.
pub struct PlacementTrial {
    /// The rule, topology, generation and background from which the board, the pasted pattern and the two together are
    /// each run.
    pub setting: Setting,
    /// The board's cells, without the pattern that is to be pasted.
    pub board: Cells,
    /// The pattern that is to be pasted, alone, at its position on the board.
    pub piece: Cells,
    /// The board's cells after the paste. A paste can erase cells, so this need not be the union of the board and the
    /// pasted pattern.
    pub together: Cells,
}

/// How a run of the board with a pasted pattern (the piece) differs from runs of each alone.
struct Difference {
    /// The objects that exist only when the board and the pasted pattern run together.
    made: Cells,
    /// The objects that the board has alone, but not with the pasted pattern.
    lost_by_board: Cells,
    /// The objects that the pasted pattern has alone, but not on the board.
    lost_by_piece: Cells,
    /// The population of the pasted pattern when it is run alone.
    piece: u64,
}

/// Some objects in a few words, and whether they all move.
struct Named {
    words: String,
    are_ships: bool,
}

/// Steps `engine` to `at` generations after the generation of `start`, and returns its cells. `None` if the `budget`
/// ends first.
fn cells_at(engine: &mut dyn Engine, start: &Setting, at: u64, budget: &Budget) -> Result<Option<Cells>, EngineError> {
    let left: BigUint = &start.generation + at - &engine.setting().generation;
    if !LongRun::new(left).proceed(engine, budget)? {
        return Ok(None);
    }
    Ok(Some(engine.snapshot()?.into_cells()?))
}

/// The positions of those `cells` that none of the `others` has in the same state. The result has them all in state 1.
pub(super) fn cells_not_in(cells: &Cells, others: &[&Cells]) -> Cells {
    let mut rest = cells.restated(|_| 1);
    for other in others {
        let mut same = other.restated(|_| 1);
        // Remove from `same` the cells whose states differ in the two patterns. Each layer is the set of cells that
        // have one particular bit of `state ^ 1` set, so a cell that both patterns have is in the same state if no
        // layer differs there.
        let none = Cells::new();
        for layer in 1..cells.with_layers().count().max(other.with_layers().count()) {
            let mut differing = cells.with_layers().nth(layer).unwrap_or(&none).clone();
            differing.paint(other.with_layers().nth(layer).unwrap_or(&none), Paint::Flip);
            same.paint(&differing, Paint::Unset);
        }
        rest.paint(&same, Paint::Unset);
    }
    rest
}

impl PlacementTrial {
    /// How many generations [`Self::outcome`] may step beyond a generation at which it is asked to judge.
    pub const OVERRUN: u64 = COMPARISON_OFFSETS[3];

    /// A single-threaded CPU engine that holds `cells`, under the trial's rule and topology.
    fn open(&self, cells: &Cells) -> Result<Box<dyn Engine>, EngineError> {
        let options = Options { threads: Some(1), ..Options::on(EngineKind::Simd) };
        engine::open(&Pattern::new(self.setting.clone(), cells.clone()), &options)
    }

    /// `cells` reduced to live and dead if the rule has marks (annotating states, as in LifeHistory), where odd states
    /// are live. Under other rules, `cells` unchanged.
    fn live(&self, cells: Cells) -> Cells {
        if self.setting.rule.has_marks() { cells.restated(|state| state % 2) } else { cells }
    }

    /// The cells of the board, with the pattern pasted on it, after `generations`. `None` if the `budget` ends first.
    pub fn future(&self, generations: u64, budget: &Budget) -> Result<Option<Cells>, EngineError> {
        Ok(cells_at(&mut *self.open(&self.together)?, &self.setting, generations, budget)?
            .map(|cells| self.live(cells)))
    }

    /// The whole objects that were made or lost because a pattern was pasted. The argument has one generation of three
    /// runs: the board alone, the pasted pattern (`piece`) alone, and both together. `None` if too many cells differ.
    fn difference(&self, [board, piece, together]: &[Cells; 3]) -> Option<Difference> {
        let reach = 2 * i64::from(self.setting.rule.reach()[0]).min(2);
        let objects = |cells: &Cells, others: &[&Cells]| groups_around(cells, &cells_not_in(cells, others), reach);
        Some(Difference {
            made: objects(together, &[board, piece])?,
            lost_by_board: objects(board, &[together])?,
            lost_by_piece: objects(piece, &[together])?,
            piece: piece.count(),
        })
    }

    /// What the paste does, in a few words, such as `Leaves a blinker`. `horizons` are rising numbers of generations,
    /// and the result is judged at the first by which the reaction has settled. If it has settled by none of those
    /// reached, the words say that it is still reacting. `None` if the `budget` ends before the first is judged.
    pub fn outcome(&self, horizons: &[u64], budget: &Budget) -> Result<Option<String>, EngineError> {
        // Run the board alone, the pasted pattern (`self.piece`) alone, and both `together`, to compare the three.
        let mut engines = [self.open(&self.board)?, self.open(&self.piece)?, self.open(&self.together)?];
        let mut reached = None;
        for &horizon in horizons {
            let mut differences = Vec::new();
            for generation in COMPARISON_OFFSETS.map(|more| horizon + more) {
                let mut boards: [Cells; 3] = Default::default();
                for (engine, cells) in engines.iter_mut().zip(&mut boards) {
                    let Some(now) = cells_at(&mut **engine, &self.setting, generation, budget)? else {
                        return Ok(reached);
                    };
                    *cells = self.live(now);
                }
                let Some(difference) = self.difference(&boards) else { break };
                let is_clean = difference.made.is_empty();
                differences.push((difference, engines[2].setting().clone()));
                if is_clean {
                    break;
                }
            }
            reached = Some(format!("Still reacting after {horizon} generations"));
            let Some((difference, setting)) = differences.into_iter().min_by_key(|(it, _)| it.made.count()) else {
                break;
            };
            if let Some(words) = self.words(&difference, &setting, horizon)? {
                return Ok(Some(words));
            }
        }
        Ok(reached)
    }

    /// Says in words what a pasted pattern (the piece) made and destroyed, from the `difference` that it had caused
    /// after `horizon` generations. `setting` is the board's at that time. `None` if the cells
    /// that were made have not settled.
    fn words(&self, difference: &Difference, setting: &Setting, horizon: u64) -> Result<Option<String>, EngineError> {
        let Difference { made, lost_by_board, lost_by_piece, piece } = difference;
        let mut left = None;
        if !made.is_empty() {
            let Some(named) = self.name(made, setting)? else { return Ok(None) };
            left = Some(named);
        }
        let is_gone = lost_by_piece.count() == *piece;
        let piece_loss = self.name_loss(lost_by_piece, setting)?;
        let board_loss = self.name_loss(lost_by_board, setting)?;
        if let Some(left) = left {
            let mut words = format!("Leaves {}", left.words);
            // Mention what the pasted pattern lost only if that is not all spaceships, since a collision is expected to
            // use spaceships up.
            if piece_loss.is_some_and(|loss| !loss.are_ships) {
                words += if is_gone { ", and is destroyed" } else { ", and is damaged" };
            }
            if let Some(loss) = board_loss.filter(|loss| !loss.are_ships) {
                words += &format!("; the board loses {}", loss.words);
            }
            return Ok(Some(words));
        }
        Ok(Some(match (piece_loss, board_loss) {
            (None, None) if is_gone => "Dies out".into(),
            (None, None) => format!("Disturbs nothing in {horizon} generations"),
            (None, Some(taken)) if !is_gone => format!("Survives, and takes {} in {horizon} generations", taken.words),
            (Some(_), None) if is_gone => "Is absorbed".into(),
            (Some(lost), None) => format!("Loses {} in {horizon} generations, and harms nothing", lost.words),
            (Some(lost), Some(taken)) if !is_gone => format!("Loses {}, and takes {}", lost.words, taken.words),
            (_, Some(taken)) => format!("Is destroyed, along with {}", taken.words),
        }))
    }

    /// Names the objects in `cells`, which a collision destroyed, or only counts the cells if they had not settled.
    /// `setting` is the board's when it held them. `None` if `cells` is empty.
    fn name_loss(&self, cells: &Cells, setting: &Setting) -> Result<Option<Named>, EngineError> {
        if cells.is_empty() {
            return Ok(None);
        }
        let unnamed = || Named { words: format!("{} cells", cells.count()), are_ships: false };
        Ok(Some(self.name(cells, setting)?.unwrap_or_else(unnamed)))
    }

    /// Names the objects in `cells` in a few words, by running them alone on the plane. `setting` is the board's
    /// when it held them. `None` if the cells have not settled, or are too many.
    fn name(&self, cells: &Cells, setting: &Setting) -> Result<Option<Named>, EngineError> {
        if cells.count() > MAX_WATCHED_CELLS {
            return Ok(None);
        }
        let plane = Setting { topology: Topology::Plane, ..setting.clone() };
        let options = Options { threads: Some(1), ..Options::default() };
        // Each triangle must point the same way on the plane as on the board.
        let cells = cells.translated(setting.anchor().x - plane.anchor().x, 0);
        Ok(match examine(&Pattern::new(plane, cells), WATCHED_GENERATIONS, &options, &Cancel::default())? {
            (_, Some(inventory)) if inventory.since == 0 => {
                // An apgcode (standard name) that starts with `xq` is a spaceship's.
                let are_ships =
                    inventory.sorts.iter().all(|sort| sort.apgcode.as_ref().is_some_and(|code| code.starts_with("xq")));
                Some(Named { words: inventory.summary(), are_ships })
            }
            (identity @ Identity::Repeats { period, .. }, _) => {
                let words = match identity.speed() {
                    Some(speed) => format!("a {speed} spaceship"),
                    None if period == 1 => "a still life".into(),
                    None => format!("an oscillator of period {period}"),
                };
                Some(Named { words, are_ships: identity.speed().is_some() })
            }
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use glidefield_testing::files::pattern;

    use super::*;

    const GLIDER: &str = "bo$2bo$3o!";

    fn outcome(board: &str, piece: &str, (x, y): (i64, i64)) -> String {
        let (board, piece) = (pattern(board), pattern(piece));
        let (setting, piece) = (board.setting, piece.body.into_cells().unwrap().translated(x, y));
        let (board, mut together) = (board.body.into_cells().unwrap(), piece.clone());
        together.paint(&board, Paint::Set);
        PlacementTrial { setting, board, piece, together }.outcome(&[300, 2000], &Budget::default()).unwrap().unwrap()
    }

    #[test]
    fn the_words_are_about_the_piece() {
        let eater = "2o$obo$2bo$2b2o!";
        assert_eq!(outcome(GLIDER, eater, (40, 0)), "Disturbs nothing in 300 generations");
        assert_eq!(outcome(GLIDER, eater, (10, 10)), "Survives, and takes a glider in 300 generations");
        assert_eq!(outcome(eater, GLIDER, (-10, -10)), "Is absorbed");
        assert_eq!(outcome(GLIDER, "2o!", (40, 0)), "Dies out");
        assert_eq!(outcome("x=0,y=0\n2o20b2o$22b2o!", "o!", (2, 0)), "Leaves a blinker");
        let light = "Leaves a traffic light; the board loses a blinker";
        assert_eq!([outcome("3o!", "o!", (1, 1)), outcome("x=0,y=0,rule=LifeHistory\n3C!", "o!", (1, 1))], [light; 2]);
        let ash =
            "Leaves 8 blocks, 6 gliders, 4 blinkers, 4 beehives, a boat, a ship and a loaf; the board loses a beehive";
        assert_eq!(outcome("b2o$2o!", "o!", (1, 2)), ash);
        let gun = glidefield_assets::CLASSICS.iter().find(|text| text.contains("#N Gosper glider gun")).unwrap();
        assert_eq!(outcome(eater, gun, (-32, -18)), "Loses 9 gliders in 300 generations, and harms nothing");
        assert_eq!(outcome(gun, eater, (33, 18)), "Leaves a block, and is destroyed");
        assert_eq!(outcome("x=0,y=0,rule=B2/S\n2o!", "2o$o!", (0, 4)), "Still reacting after 300 generations");
    }

    #[test]
    fn cells_in_another_state_count_as_different() {
        let read = |cells: &str| pattern(&format!("x=0,y=0,rule=//5\n{cells}!")).body.into_cells().unwrap();
        assert_eq!(cells_not_in(&read("ABCDA"), &[&read("AAC.B"), &read("3.D")]), read(".A2.A"));
    }
}
