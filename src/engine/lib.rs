//! Engines: interchangeable ways to hold a board and step it. All give the same cells as [`EngineKind::Reference`].
//!
//! An engine holds the cells that differ from the background. Edits, snapshots and samples all speak of those.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod auto;
mod board;
mod budget;
mod cycle;
mod edit;
mod error;
pub mod gpu;
mod hashlife;
mod journal;
mod long_run;
mod memory;
mod options;
mod reference;
mod simd;
#[cfg(test)]
mod tests;
mod tiled;
mod tracked;
mod view;
mod worker_pool;

pub use board::Board;
pub use budget::{Budget, Cancel};
pub use cycle::CycleSearch;
pub use edit::Edit;
pub use error::EngineError;
pub use glidefield_circuit::GateSet;
use glidefield_device::{DeviceError, is_driver_inherited};
use glidefield_model::{Block, Body, Border, Bounds, Cells, Pattern, Point, Rule, Setting, Soup, Topology, Tree};
pub use glidefield_vector::InstructionSet;
pub use hashlife::suits as suits_hashlife;
pub use long_run::{LongRun, advance_by, advance_while};
pub use memory::MemoryShare;
use num_bigint::BigUint;
pub use options::{EngineKind, Options, Tuning};
pub use tracked::TrackedEngine;
pub use view::{Sample, View};

pub use self::auto::gpu_setup::find as find_hardware_gpu;
pub use self::memory::{Allowance, check_gpu_budget};

/// A board that can be stepped. After any call, failed or cancelled, it holds one whole generation.
pub trait Engine: Send {
    /// The engine that holds the board now. Never [`EngineKind::Auto`].
    fn kind(&self) -> EngineKind;

    /// The rule, topology, generation and background.
    fn setting(&self) -> &Setting;

    /// Steps by up to `generations`, until `budget` runs out, and returns how many were done.
    ///
    /// That may be 0 on a large board: the work is then kept, and a later call goes on with it. The tiled engines
    /// are fastest on multiples of 16.
    fn advance(&mut self, generations: &BigUint, budget: &Budget) -> Result<BigUint, EngineError>;

    /// Adds to the generation and to the tracked cell's count without stepping, for a board known to repeat.
    fn skip(&mut self, generations: &BigUint, tracked: &BigUint);

    /// Changes the rule, and keeps the cells and the background. It must [keep the cells](Rule::keeps_cells_of).
    fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError>;

    /// Changes cells. Whatever falls off a finite board is ignored, and [`glidefield_model::Topology::Wrap64`] wraps.
    fn edit(&mut self, edit: &Edit) -> Result<(), EngineError>;

    /// The number of cells that differ from the background.
    fn differing(&mut self) -> Result<BigUint, EngineError>;

    /// The number of cells whose state is odd.
    fn odd(&mut self) -> Result<BigUint, EngineError>;

    /// The number of cells that differ from the background, leaving out those that are only marks (even states, under a
    /// rule that has marks).
    fn counted(&mut self) -> Result<BigUint, EngineError> {
        if self.setting().rule.has_marks() { self.odd() } else { self.differing() }
    }

    /// The number of live cells, or `None` if there are infinitely many.
    fn population(&mut self) -> Result<Option<BigUint>, EngineError> {
        self.counted().map(|counted| self.setting().population(&counted))
    }

    /// The smallest rectangle that holds the cells that differ.
    fn bounds(&mut self) -> Result<Option<Bounds>, EngineError>;

    /// A copy of all the cells that differ from the background.
    fn snapshot(&mut self) -> Result<Body, EngineError>;

    /// A copy of the differing cells inside `area`, relative to its top left cell. The area's sides are at most 2^63.
    fn read(&mut self, area: &Bounds) -> Result<Cells, EngineError>;

    /// A picture of part of the board.
    fn sample(&mut self, view: &View) -> Result<Sample, EngineError>;

    /// Starts to count the generations, this one included, in which `cell` is truly live. `None` stops.
    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError>;

    /// The number of generations in which the tracked cell has been live, if a cell is tracked.
    fn tracked(&mut self) -> Result<Option<BigUint>, EngineError>;

    /// The bytes in which the board is held.
    fn memory(&self) -> u64;

    /// Roughly how many squares of 64 × 64 cells hold any: the measure of a board's size by which `auto` chooses.
    fn footprint(&self) -> u64 {
        self.memory() / 1024
    }

    /// Waits until all the work so far is known to have been done. A GPU runs behind the calls that give it work, and
    /// is otherwise waited for only when a result is asked for.
    fn finish(&mut self) -> Result<(), EngineError> {
        Ok(())
    }

    /// Whether it is worth comparing the board with earlier ones. An engine for which that is costly keeps watch
    /// itself.
    fn may_repeat(&self) -> bool {
        true
    }

    /// Whether the engine is waiting for a faster kernel, so that its times so far say nothing of its speed.
    fn is_compiling(&self) -> bool {
        false
    }

    /// Says how many generations a second someone wants to watch, or with `None`, that they want all there can be.
    fn set_pace(&mut self, _rate: Option<u32>) {}
}

/// Puts `pattern` on the engine that `options` names. A named engine is never swapped for another, except that a
/// forked process, which cannot use its parent's GPU, gets `simd` for `gpu`, with a notice.
pub fn open(pattern: &Pattern, options: &Options) -> Result<Box<dyn Engine>, EngineError> {
    check_board(&pattern.setting.topology, &pattern.setting.rule)?;
    if pattern.setting.topology.size() != (None, None)
        && pattern.body.bounds().is_some_and(|bounds| !pattern.setting.topology.holds(&bounds))
    {
        return Err(EngineError::OffBoard);
    }
    let Setting { rule, topology, background, .. } = &pattern.setting;
    if rule.states() > 2
        && (*background || matches!(topology, Topology::Bounded { border: Border::Follow { live: true }, .. }))
    {
        return Err(EngineError::Board("a live background, which only a rule of two states allows"));
    }
    check_state(pattern.body.highest_state(), rule)?;
    if let Body::Tree(_) = pattern.body {
        check_room(pattern, options)?;
    }
    Ok(match options.kind {
        EngineKind::Reference => Box::new(reference::Reference::new(pattern)?),
        EngineKind::Gpu if is_driver_inherited() => {
            options.notify(&format!("stepping on the CPU, as {}", DeviceError::Forked));
            Box::new(simd::open(pattern, &options.without_gpu())?)
        }
        EngineKind::Gpu => journal::open_gpu(pattern, options, journal::AfterFault::Stop)?,
        EngineKind::Auto => Box::new(auto::Auto::open(pattern, options)?),
        EngineKind::HashLife => hashlife::open(pattern, options)?,
        EngineKind::Simd => Box::new(simd::open(pattern, options)?),
    })
}

/// Like [`open`], with any `soup` laid over the pattern. The engine makes its cells, since they may be billions.
pub fn open_with(pattern: &Pattern, soup: Option<Soup>, options: &Options) -> Result<Box<dyn Engine>, EngineError> {
    let mut engine = open(pattern, options)?;
    if let Some(soup) = soup {
        engine.edit(&Edit::Soup(soup))?;
    }
    Ok(engine)
}

/// Refuses a body that would pass the memory cap once it is spelt out, unless the engine can keep it as a tree.
pub fn check_room(pattern: &Pattern, options: &Options) -> Result<(), EngineError> {
    let (allowance, bytes_a_block) = match options.kind {
        EngineKind::Auto | EngineKind::HashLife => return Ok(()),
        EngineKind::Gpu => (Allowance::on_gpu(options, true), 2 * size_of::<Block>() as u64),
        EngineKind::Simd => (Allowance::new(options.kind, options), simd::BYTES_A_TILE),
        EngineKind::Reference => (Allowance::new(options.kind, options), Cells::BYTES_A_BLOCK),
    };
    // Past this many, it is refused whatever the cap.
    let blocks = pattern.body.block_count().min(Tree::MAX_BLOCKS) * pattern.setting.rule.planes() as u64;
    allowance.check(u128::from(blocks) * u128::from(bytes_a_block))
}

/// What the engines that keep 64-bit coordinates cannot do on an unbounded board.
const PAST_64_BITS: &str = "follow cells past the 64-bit coordinates; use the hashlife engine, or the wrap64 board";

fn check_board(board: &Topology, rule: &Rule) -> Result<(), EngineError> {
    if let Some(flaw) = board.flaw().or_else(|| rule.flaw(board)) {
        return Err(EngineError::Board(flaw));
    }
    Ok(())
}

pub(crate) fn check_state(state: u8, rule: &Rule) -> Result<(), EngineError> {
    if usize::from(state) < rule.states() { Ok(()) } else { Err(EngineError::State(state, rule.states())) }
}

fn check_edit(edit: &Edit, rule: &Rule) -> Result<(), EngineError> {
    match edit {
        Edit::Paint { cells, .. } if cells.has_states() => {
            check_state(cells.state_counts().into_keys().max().unwrap_or(0), rule)
        }
        _ => Ok(()),
    }
}

fn check_rule(engine: &dyn Engine, rule: &Rule) -> Result<(), EngineError> {
    check_board(&engine.setting().topology, rule)?;
    let refusal =
        EngineError::Unsupported { engine: engine.kind(), what: "change its cells' states along with its rule" };
    if !rule.keeps_cells_of(&engine.setting().rule) {
        return Err(refusal);
    }
    Ok(())
}

fn check_tracked(cell: Option<Point>, topology: &Topology) -> Result<(), EngineError> {
    if let Some(cell) = cell
        && !topology.extent().contains(cell)
    {
        return Err(EngineError::TrackedOffBoard(cell));
    }
    Ok(())
}
