//! A shortcut for long streams of gliders, which are the tapes of self-constructing machines such as Gemini.
//!
//! A tape does not repeat, so plain HashLife must step every stretch of it at every offset. Where two tapes pass each
//! other, it must step every *pair* of stretches, and the work grows with the square of their length. Adam P. Goucher's
//! StreamLife avoids that by holding the two directions in separate layers. This module does so too, and does not step
//! a stream at all: it moves it.
//!
//! ```text
//!  ↘ ↖            ↘                ↖
//!   ↘ ↖     =      ↘       +        ↖
//!      ↖ ▒▒           ▒▒             ↖
//!   board       main layer     northbound layer
//! ```
//!
//! The board is the union of the two layers, so it is right whichever layer a cell is in. A square takes the shortcut
//! only if it is proved to hold nothing but lanes of traffic that cannot meet. The proof steps the real rule, and
//! assumes nothing of what travels in a lane, except that it moves one cell diagonally in four generations.
//!
//! [`lanes`] finds the lanes in 64 × 64 cells, [`traffic`] extends that to any square, and [`layers`] steps the two
//! layers. Layers slow down a board with no streams, so [`Streams`] surveys the board now and then to decide.

mod lanes;
mod layers;
mod traffic;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

pub(super) use self::lanes::{Diagonal, PERIOD, Window};
pub(super) use self::layers::Layers;
use self::traffic::Traffic;
use super::leaf::Leaf;
use super::shaping::Root;
use super::store::{BLANK, Id, Stop, Store};

/// The lowest level at which the board is held in layers. In the 128 generations of such a square's result, a stream
/// moves by 32 cells, which is a whole leaf.
pub(super) const LOWEST_LEVEL: u32 = 9;

/// The fewest distinct squares of [`LOWEST_LEVEL`] that a board of tapes has. With fewer, the streams are short or
/// periodic, and memoising them is as good.
const LEAST_STREAM_SQUARES: usize = 96;
/// If the board's squares occur more often than this on average, it is regular enough for plain HashLife to be faster.
const MOST_COPIES: f64 = 8.0;
/// Streams whose squares have fewer cells than this on average are lone gliders, which plain HashLife memoises well.
const LEAST_CELLS_A_SQUARE: usize = 10;
/// A tape is unbroken, so it crosses about two squares for each square of twice the side. With fewer than this, the
/// streams are scattered flotillas, which plain HashLife memoises well.
const LEAST_SQUARES_A_PARENT: f64 = 1.5;
/// A survey looks at no more than about this many squares.
const SURVEY_SAMPLE: usize = 128;
/// The fewest results that are computed before a survey, and between two: some milliseconds of work.
const LEAST_RESULTS_BETWEEN_SURVEYS: usize = 1 << 15;
/// A board that has run for long is still surveyed after about this many results.
const MOST_RESULTS_BETWEEN_SURVEYS: usize = 1 << 22;

/// Whether the board is stepped in layers, and the layers that its last step left.
pub(super) struct Streams {
    /// The diagonal along which the board's streams run, if it has enough of them.
    pub(super) diagonal: Option<Diagonal>,
    /// The two layers whose union is the board, unless the board has since been changed by other means.
    pub(super) layers: Option<Layers<Root>>,
    /// The count of computed results at which the board is next surveyed.
    next_survey: usize,
    /// Whether any stream at all is worth layers, as tests ask.
    is_eager: bool,
}

impl Streams {
    pub(super) fn new(is_eager: bool) -> Self {
        Self {
            diagonal: None,
            layers: None,
            next_survey: if is_eager { 0 } else { LEAST_RESULTS_BETWEEN_SURVEYS },
            is_eager,
        }
    }

    /// The squares that a garbage collection must keep.
    pub(super) fn roots(&self) -> Vec<Id> {
        self.layers.map_or(Vec::new(), |layers| vec![layers.main.id, layers.northbound.id])
    }

    /// Stops using layers for good, which frees the memory that they take.
    pub(super) fn give_up(&mut self) {
        *self = Self { next_survey: usize::MAX, ..Self::new(false) };
    }

    /// Decides again whether the board `root` has enough streams, if that is due now that `results` have been computed.
    /// The program and the epoch are those of the board's rule.
    pub(super) fn survey<L: Leaf>(
        &mut self,
        store: &mut Store<L>,
        root: Root,
        program: &L::Program,
        epoch: u32,
        results: usize,
    ) {
        if results < self.next_survey {
            return;
        }
        let parents = copies_of_squares(store, root, LOWEST_LEVEL + 1);
        let copies = children_of(store, &parents);
        let gap = LEAST_RESULTS_BETWEEN_SURVEYS + (results / 2).min(MOST_RESULTS_BETWEEN_SURVEYS) + 16 * copies.len();
        self.next_survey = if self.is_eager { 0 } else { results + gap };
        let squares: Vec<Id> = copies.keys().copied().collect();
        let sample: Vec<Id> = squares.iter().copied().step_by(squares.len() / SURVEY_SAMPLE + 1).collect();
        if !self.is_eager && !may_be_tapes(store, &copies, &parents, &sample) {
            self.diagonal = None;
            return;
        }
        // A change of mind wastes the larger memoised results, so a board keeps its layers on a smaller share.
        let eighths = if self.diagonal.is_some() { 5 } else { 7 };
        let mut most = if self.is_eager { 1 } else { sample.len() * eighths / 8 };
        let mut chosen = None;
        for diagonal in [Diagonal::Falling, Diagonal::Rising] {
            let builder = &mut store.builder();
            let traffic = Traffic { builder, program, epoch, diagonal, must_pause: &|| false };
            // If the store is full, the choice stands until the next survey. The step that follows makes room.
            let Ok(count) = count_streams(traffic, &sample) else { return };
            if count >= most {
                most = count;
                chosen = Some(diagonal);
            }
        }
        log::debug!("{} distinct squares, with streams along {chosen:?}", squares.len());
        self.diagonal = chosen;
    }
}

/// How often each distinct square of one level occurs in a board. Blank squares are left out.
type Copies = FxHashMap<Id, f64>;

/// Whether a board is as varied and as full as one of tapes. `copies` has its squares, `parents` those of twice the
/// side, and `sample` some of the squares.
fn may_be_tapes<L: Leaf>(store: &Store<L>, copies: &Copies, parents: &Copies, sample: &[Id]) -> bool {
    let squares: f64 = copies.values().sum();
    let is_varied = copies.len() >= LEAST_STREAM_SQUARES && squares <= MOST_COPIES * copies.len() as f64;
    if !is_varied || squares < LEAST_SQUARES_A_PARENT * parents.values().sum::<f64>() {
        return false;
    }
    let cells: BigUint = sample.iter().map(|&id| store.count(Root { id, level: LOWEST_LEVEL }, false)).sum();
    cells >= (LEAST_CELLS_A_SQUARE * sample.len()).into()
}

/// The squares of this `level` in `root`.
fn copies_of_squares<L: Leaf>(store: &Store<L>, root: Root, level: u32) -> Copies {
    if root.level < level {
        return Copies::default();
    }
    let mut squares = Copies::from_iter([(root.id, 1.0)]);
    for _ in level..root.level {
        squares = children_of(store, &squares);
    }
    squares
}

fn children_of<L: Leaf>(store: &Store<L>, parents: &Copies) -> Copies {
    let mut children = Copies::default();
    for (&id, copies) in parents {
        for child in store.children(id) {
            *children.entry(child).or_default() += copies;
        }
    }
    children.remove(&BLANK);
    children
}

/// How many of the `squares` hold only streams.
fn count_streams<L: Leaf>(mut traffic: Traffic<'_, '_, L>, squares: &[Id]) -> Result<usize, Stop> {
    let mut count = 0;
    for &id in squares {
        count += usize::from(traffic.lanes(id, LOWEST_LEVEL)?.is_some());
    }
    Ok(count)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use glidefield_model::{Cells, Paint, Pattern, Setting};
    use glidefield_testing::boards::soup;

    use super::*;
    use crate::hashlife::HashLife;
    use crate::hashlife::two_states::Rows;
    use crate::tests::streams::tape;
    use crate::{Options, advance_by};

    fn streams_after_a_run(cells: Cells) -> Streams {
        let pattern = Pattern::new(Setting::default(), cells);
        let mut engine = HashLife::<Rows>::open(&pattern, &Options::default()).unwrap();
        advance_by(&mut engine, 1024u32).unwrap();
        engine.streams
    }

    #[test]
    fn opposing_tapes_are_parted_into_layers_and_neither_a_soup_nor_flotillas_are() {
        let mut rng = Rng::with_seed(1);
        let mut tapes = tape(0, false, 4000, &mut rng);
        tapes.paint(&tape(40, true, 4000, &mut rng), Paint::Set);
        let streams = streams_after_a_run(tapes);
        assert_eq!(streams.diagonal, Some(Diagonal::Falling));
        assert!(streams.layers.is_some_and(|layers| layers.main.id != BLANK && layers.northbound.id != BLANK));

        let mut flotillas = Cells::new();
        for along in (0..1500).map(|flotilla| flotilla * 4099) {
            flotillas.paint(&tape(0, false, 4, &mut rng).translated(along, along), Paint::Set);
        }
        for cells in [soup(0, 0, 60_000, 8, 1).cells(), flotillas] {
            let streams = streams_after_a_run(cells);
            assert!(streams.next_survey > LEAST_RESULTS_BETWEEN_SURVEYS && streams.diagonal.is_none());
        }
    }
}
