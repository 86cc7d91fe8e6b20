//! Gosper's recursion on squares in two layers.
//!
//! A *layered square* is a record in the pool of branches, `[main, northbound, NO_SQUARE, BLANK]`, and its memoised
//! result is a layered square too. So batches, claims and garbage collection treat it as any other branch.
//!
//! If its layers are streams that keep apart, each is moved. Otherwise it is cut into nine, down to [`LOWEST_LEVEL`].
//! There the layers are merged, and either sorted afresh by their lanes, or stepped as a plain square.

use std::sync::atomic::Ordering;

use glidefield_model::Paint;

use super::LOWEST_LEVEL;
use super::lanes::{Diagonal, Lane, are_apart};
use super::traffic::Traffic;
use crate::hashlife::leaf::Leaf;
use crate::hashlife::node_builder::NodeBuilder;
use crate::hashlife::stepping::{Form, Jump};
use crate::hashlife::store::{BLANK, Branch, Id, NO_SQUARE, Stop};

/// The same square or board in each of the two layers.
#[derive(Clone, Copy)]
pub(crate) struct Layers<T> {
    /// Southbound streams, and all that is not a stream.
    pub(crate) main: T,
    pub(crate) northbound: T,
}

impl Layers<Id> {
    /// The record of a layered square.
    pub(crate) fn record(self) -> Branch {
        if self.main == BLANK && self.northbound == BLANK {
            return [BLANK; 4];
        }
        [self.main, self.northbound, NO_SQUARE, BLANK]
    }

    pub(crate) fn of_record([main, northbound, ..]: Branch) -> Self {
        Self { main, northbound }
    }
}

impl<'store, L: Leaf> Jump<'store, L> {
    fn layers(&self, id: Id) -> Layers<Id> {
        Layers::of_record(self.builder.squares().children(id))
    }

    /// Computes and memoises the result of each layered square of `batch`, whose streams run along `diagonal`.
    pub(crate) fn step_layered(&mut self, batch: &[Id], level: u32, diagonal: Diagonal) -> Result<(), Stop> {
        if level == LOWEST_LEVEL {
            return self.step_lowest(batch, diagonal);
        }
        let is_whole_step = self.task.exponent >= level - 2;
        let mut others = Vec::new();
        for &id in batch {
            if is_whole_step && self.are_streams(self.layers(id), level, diagonal)? {
                self.file_moved(id, self.layers(id), level, diagonal)?;
            } else {
                others.push(id);
            }
        }
        self.compose(&others, level, Form::Layered(diagonal))
    }

    /// Computes and memoises the result of each layered square of `batch`, which are of the lowest level.
    fn step_lowest(&mut self, batch: &[Id], diagonal: Diagonal) -> Result<(), Stop> {
        let first = self.keep.len();
        let mut others = Vec::new();
        for &id in batch {
            let layers = self.layers(id);
            if self.are_streams(layers, LOWEST_LEVEL, diagonal)? {
                self.file_moved(id, layers, LOWEST_LEVEL, diagonal)?;
                continue;
            }
            let merged = self.builder.paint(layers.main, layers.northbound, LOWEST_LEVEL, Paint::Set)?;
            if let Some(lanes) = self.lanes(merged, LOWEST_LEVEL, diagonal)? {
                let (south, north): (Vec<Lane>, Vec<Lane>) = lanes.iter().partition(|lane| lane.may_go_south);
                let main = on_lanes(&mut self.builder, merged, LOWEST_LEVEL, 0, &south, diagonal)?;
                let northbound = on_lanes(&mut self.builder, merged, LOWEST_LEVEL, 0, &north, diagonal)?;
                self.file_moved(id, Layers { main, northbound }, LOWEST_LEVEL, diagonal)?;
            } else {
                others.push(id);
                self.keep.push(merged);
            }
        }
        self.solve(first, LOWEST_LEVEL, Form::Plain)?;
        for (&id, at) in others.iter().zip(first..) {
            let main = self.builder.squares().memoised_result(self.keep[at]).get().0;
            let result = self.builder.join(Layers { main, northbound: BLANK }.record())?;
            self.file(id, LOWEST_LEVEL, result);
        }
        self.keep.truncate(first);
        Ok(())
    }

    fn lanes(&mut self, id: Id, level: u32, diagonal: Diagonal) -> Result<Option<Vec<Lane>>, Stop> {
        let task = self.task;
        let must_pause = &|| task.is_over.load(Ordering::Relaxed) || task.budget.is_spent();
        let builder = &mut self.builder;
        Traffic { builder, program: task.program, epoch: task.epoch, diagonal, must_pause }.lanes(id, level)
    }

    /// Whether one layer holds only southbound streams, the other only northbound ones, and the two cannot meet.
    fn are_streams(&mut self, layers: Layers<Id>, level: u32, diagonal: Diagonal) -> Result<bool, Stop> {
        let Some(south) = self.lanes(layers.main, level, diagonal)? else { return Ok(false) };
        if !south.iter().all(|lane| lane.may_go_south) {
            return Ok(false);
        }
        let Some(north) = self.lanes(layers.northbound, level, diagonal)? else { return Ok(false) };
        Ok(north.iter().all(|lane| lane.may_go_north) && are_apart(&south, &north))
    }

    /// Memoises the result of the layered square `id`, whose cells are the streams in `layers`. In a whole step they
    /// move by a sixteenth of the square's side, and the result starts four sixteenths in.
    fn file_moved(&mut self, id: Id, layers: Layers<Id>, level: u32, diagonal: Diagonal) -> Result<(), Stop> {
        let mut moved = |square: Id, southward: i32| {
            let children = self.builder.squares().children(square);
            let x = 4 - southward * diagonal.eastward();
            let y = 4 - southward;
            cut(&mut self.builder, children, 8, x as usize, y as usize)
        };
        let result = Layers { main: moved(layers.main, 1)?, northbound: moved(layers.northbound, -1)? };
        let result = self.builder.join(result.record())?;
        self.file(id, level, result);
        Ok(())
    }

    /// For each layered square of `batch`, pushes onto `keep` the nine layered squares with which its step starts.
    pub(crate) fn push_layered_nine(&mut self, batch: &[Id], level: u32) -> Result<(), Stop> {
        let mut plain: Vec<Id> = batch.iter().map(|&id| self.layers(id).main).collect();
        plain.extend(batch.iter().map(|&id| self.layers(id).northbound));
        let first = self.keep.len();
        self.push_nine(&plain, level)?;
        self.pair_up(first)
    }

    /// Pushes onto `keep` the layered square that each four layered squares in `pending` make.
    pub(crate) fn join_layered(&mut self) -> Result<(), Stop> {
        let mut plain: Vec<Branch> = self.pending.iter().map(|four| four.map(|id| self.layers(id).main)).collect();
        plain.extend(self.pending.iter().map(|four| four.map(|id| self.layers(id).northbound)));
        let first = self.keep.len();
        self.builder.join_all(&plain, &mut self.keep)?;
        self.pair_up(first)
    }

    /// Replaces `keep[first..]`, which has some main layers and then their northbound layers, by the layered squares.
    fn pair_up(&mut self, first: usize) -> Result<(), Stop> {
        let (main, northbound) = self.keep[first..].split_at((self.keep.len() - first) / 2);
        self.pending.clear();
        self.pending
            .extend(main.iter().zip(northbound).map(|(&main, &northbound)| Layers { main, northbound }.record()));
        self.keep.truncate(first);
        self.builder.join_all(&self.pending, &mut self.keep)
    }
}

/// The square that starts at `x` and `y` within the `four` squares, and is as large as one of them. All three lengths,
/// with that `side`, are in units that are a power of two, and no smaller than a leaf.
fn cut<L: Leaf>(builder: &mut NodeBuilder<'_, L>, four: Branch, side: usize, x: usize, y: usize) -> Result<Id, Stop> {
    if four == [BLANK; 4] || (x == 0 && y == 0) {
        return Ok(four[0]);
    }
    let half = side / 2;
    let parts = builder.squares().nine_parts(four);
    let mut quarters = [BLANK; 4];
    for (at, quarter) in quarters.iter_mut().enumerate() {
        let part = parts[3 * (y / half + at / 2) + x / half + at % 2];
        *quarter = cut(builder, part, half, x % half, y % half)?;
    }
    builder.join(quarters)
}

/// Those cells of the square `id` that lie on `lanes`. In the lanes' numbering, its first diagonal is `offset`.
fn on_lanes<L: Leaf>(
    builder: &mut NodeBuilder<'_, L>,
    id: Id,
    level: u32,
    offset: u32,
    lanes: &[Lane],
    diagonal: Diagonal,
) -> Result<Id, Stop> {
    let side = 1 << level;
    let crosses = |lane: &&Lane| lane.last >= offset && lane.first < offset + 2 * side - 1;
    if id == BLANK || !lanes.iter().any(|lane| crosses(&lane)) {
        return Ok(BLANK);
    }
    if level == L::LEVEL {
        // A bit for each of the leaf's diagonals.
        let mut wanted = 0;
        for lane in lanes.iter().filter(crosses) {
            wanted |=
                u64::MAX << lane.first.saturating_sub(offset) & u64::MAX >> (offset + 63).saturating_sub(lane.last);
        }
        let cells = builder.squares().cells(id);
        let kept = L::of_rows(|y| cells.row(y) & (wanted >> diagonal.first_of(side, 1, 0, y as u32)) as u32);
        return builder.leaf(&kept, kept.hash());
    }
    let half = side / 2;
    let mut children = builder.squares().children(id);
    for (at, child) in (0..).zip(&mut children) {
        let inset = diagonal.first_of(side, half, at % 2 * half, at / 2 * half);
        *child = on_lanes(builder, *child, level - 1, offset + inset, lanes, diagonal)?;
    }
    builder.join(children)
}
