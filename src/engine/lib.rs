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
pub use options::{EngineKind, Options, RuleKernel, Tuning};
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

    /// Adds `generations` to the generation number, and `tracked` to the tracked cell's count of live generations,
    /// without stepping. It is for skipping whole periods of a board that is known to repeat.
    fn skip(&mut self, generations: &BigUint, tracked: &BigUint);

    /// Changes the rule, and keeps the cells and the background. Fails unless the new rule [can use the stored cells
    /// unchanged](Rule::keeps_cells_of).
    fn set_rule(&mut self, rule: Rule) -> Result<(), EngineError>;

    /// Changes cells. Whatever falls off a finite board is ignored, and [`glidefield_model::Topology::Wrap64`] wraps.
    fn edit(&mut self, edit: &Edit) -> Result<(), EngineError>;

    /// The number of cells that differ from the background.
    fn differing(&mut self) -> Result<BigUint, EngineError>;

    /// The number of cells whose state is odd.
    fn odd(&mut self) -> Result<BigUint, EngineError>;

    /// The number of cells that differ from the background. Under a rule whose even states only mark dead cells
    /// (History and Super), just the cells in odd states are counted.
    fn counted(&mut self) -> Result<BigUint, EngineError> {
        if self.setting().rule.has_marks() { self.odd() } else { self.differing() }
    }

    /// The number of live cells, or `None` if there are infinitely many.
    fn population(&mut self) -> Result<Option<BigUint>, EngineError> {
        self.counted().map(|counted| self.setting().population(&counted))
    }

    /// The smallest rectangle that holds every cell that differs from the background, or `None` if no cell does.
    fn bounds(&mut self) -> Result<Option<Bounds>, EngineError>;

    /// A copy of all the cells that differ from the background.
    fn snapshot(&mut self) -> Result<Body, EngineError>;

    /// A copy of the cells inside `area` that differ from the background, with positions relative to the area's top
    /// left cell. The area's sides must be at most 2^63.
    fn read(&mut self, area: &Bounds) -> Result<Cells, EngineError>;

    /// A picture of part of the board.
    fn sample(&mut self, view: &View) -> Result<Sample, EngineError>;

    /// Starts to count the generations, this one included, in which `cell` is live (not merely different from the
    /// background). `None` stops the counting.
    fn track(&mut self, cell: Option<Point>) -> Result<(), EngineError>;

    /// The number of generations in which the tracked cell has been live, if a cell is tracked.
    fn tracked(&mut self) -> Result<Option<BigUint>, EngineError>;

    /// The bytes of memory that the engine uses to hold the board.
    fn memory(&self) -> u64;

    /// Roughly how many blocks of 64 × 64 cells hold at least one stored cell. The `auto` engine uses this measure of a
    /// board's size to choose an engine.
    fn footprint(&self) -> u64 {
        self.memory() / 1024
    }

    /// Waits until all the work so far is known to have been done. A GPU runs behind the calls that give it work, and
    /// is otherwise waited for only when a result is asked for.
    fn finish(&mut self) -> Result<(), EngineError> {
        Ok(())
    }

    /// Whether it is worth comparing the board with earlier generations to find a cycle. An engine for which that is
    /// costly returns false until it has itself seen a sign of a cycle.
    fn may_repeat(&self) -> bool {
        true
    }

    /// Whether the engine has yet to compile its fastest kernel, so that its times say nothing of its speed.
    fn is_compiling(&self) -> bool {
        false
    }

    /// Tells the engine that the board is being watched at `_rate` generations a second. `None` asks for full speed.
    fn set_pace(&mut self, _rate: Option<u32>) {}
}

/// Puts `pattern` on the engine that `options` names. A named engine is never swapped for another, except that a forked
/// process, which cannot use its parent's GPU, gets `simd` for `gpu`, with a notice. Fails if the topology or the
/// cells' states do not suit the rule, if cells lie off the board, or if the engine cannot hold the pattern.
pub fn open(pattern: &Pattern, options: &Options) -> Result<Box<dyn Engine>, EngineError> {
    check_board(&pattern.setting.topology, &pattern.setting.rule)?;
    if pattern.setting.topology.size() != (None, None)
        && pattern.body.bounds().is_some_and(|bounds| !pattern.setting.topology.holds(&bounds))
    {
        return Err(EngineError::OffBoard);
    }
    let Setting { rule, topology, background, .. } = &pattern.setting;
    if !rule.has_background()
        && (*background || matches!(topology, Topology::Bounded { border: Border::Follow { live: true }, .. }))
    {
        return Err(EngineError::Board("a live background, which only a plain rule of two states allows"));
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

/// Like [`open`], but if a `soup` is given, its random cells replace a rectangle of the pattern. The engine generates
/// those cells itself, since there may be billions.
pub fn open_with(pattern: &Pattern, soup: Option<Soup>, options: &Options) -> Result<Box<dyn Engine>, EngineError> {
    let mut engine = open(pattern, options)?;
    if let Some(soup) = soup {
        engine.edit(&Edit::Soup(soup))?;
    }
    Ok(engine)
}

/// Fails if `pattern` would exceed the memory cap once it is expanded into blocks of 64 × 64 cells. The `auto` and
/// `hashlife` engines can keep it as a quadtree, so for them this always succeeds.
pub fn check_room(pattern: &Pattern, options: &Options) -> Result<(), EngineError> {
    let (allowance, bytes_a_block) = match options.kind {
        EngineKind::Auto | EngineKind::HashLife => return Ok(()),
        // For the memory cap, `true` assumes a discrete GPU, whose cap is larger than an integrated GPU's.
        EngineKind::Gpu => (Allowance::on_gpu(options, true), 2 * size_of::<Block>() as u64),
        EngineKind::Simd => (Allowance::new(options.kind, options), simd::BYTES_A_TILE),
        EngineKind::Reference => (Allowance::new(options.kind, options), Cells::BYTES_A_BLOCK),
    };
    // Count the pattern's 64 × 64 blocks only up to `Tree::MAX_BLOCKS`: a larger pattern is refused elsewhere, whatever
    // the memory cap.
    let blocks = pattern.body.block_count().min(Tree::MAX_BLOCKS) * pattern.setting.rule.planes() as u64;
    allowance.check(u128::from(blocks) * u128::from(bytes_a_block))
}

/// The end of the message "the engine cannot …", for when cells on an unbounded board reach the end of an engine's
/// 64-bit coordinates.
const PAST_64_BITS: &str = "follow cells past the 64-bit coordinates; use the hashlife engine, or the wrap64 board";

/// Fails if the topology `board` is invalid in itself, or if `rule` cannot run on it.
fn check_board(board: &Topology, rule: &Rule) -> Result<(), EngineError> {
    if let Some(flaw) = board.flaw().or_else(|| rule.flaw(board)) {
        return Err(EngineError::Board(flaw));
    }
    Ok(())
}

pub(crate) fn check_state(state: u8, rule: &Rule) -> Result<(), EngineError> {
    if usize::from(state) < rule.states() { Ok(()) } else { Err(EngineError::State(state, rule.states())) }
}

/// Fails if `edit` paints a cell in a state that `rule` does not have.
fn check_edit(edit: &Edit, rule: &Rule) -> Result<(), EngineError> {
    match edit {
        Edit::Paint { cells, .. } if cells.has_states() => {
            check_state(cells.state_counts().into_keys().max().unwrap_or(0), rule)
        }
        _ => Ok(()),
    }
}

/// Fails unless `engine` can switch to `rule` in place: the rule must suit the board's topology, and must need no
/// conversion of the stored cells.
fn check_rule(engine: &dyn Engine, rule: &Rule) -> Result<(), EngineError> {
    check_board(&engine.setting().topology, rule)?;
    let refusal =
        EngineError::Unsupported { engine: engine.kind(), what: "change its cells' states along with its rule" };
    if !rule.keeps_cells_of(&engine.setting().rule) {
        return Err(refusal);
    }
    Ok(())
}

/// Fails if the `cell` that is to be tracked lies outside the board. `None`, for no tracking, always passes.
fn check_tracked(cell: Option<Point>, topology: &Topology) -> Result<(), EngineError> {
    if let Some(cell) = cell
        && !topology.extent().contains(cell)
    {
        return Err(EngineError::TrackedOffBoard(cell));
    }
    Ok(())
}
