//! Whether a pass is shared among threads.
//!
//! For a few hundred tiles that depends on how far apart the cores' caches are, which differs between machines and,
//! on virtual ones, between moments. So both ways are timed now and then, and the faster is used.

use std::time::Instant;

/// With fewer tiles to step than this, using several threads never pays.
pub(crate) const MIN_SHARED_TILES: usize = 32;
/// With more tiles to step than this, using several threads always pays.
const MAX_UNSHARED_TILES: usize = 1024;

/// The sweeps over the board from one comparison of single-threaded and multi-threaded stepping to the next. Each such
/// round starts by trying the mode that is not in use.
const ROUND: u32 = 128;

/// The sweeps over the board for which each mode, one thread or several, is tried. The first half only lets the CPU's
/// caches settle, and is not timed.
const TRIAL: u32 = 6;

/// When a sweep over the board began, and how many tiles it stepped.
struct TimedPass {
    began: Instant,
    tiles: usize,
}

/// Chooses between stepping on one thread and on several, by timing both now and then.
#[derive(Default)]
pub(crate) struct Sharing {
    /// Whether stepping on one thread is the current choice, except while the other mode is being tried.
    alone: bool,
    /// The number of sweeps over the board since the last comparison of the two modes began.
    passes: u32,
    last: Option<TimedPass>,
    /// The best seconds per tile in the current comparison: first for the mode being tried, then for the mode in use.
    best: [Option<f64>; 2],
}

impl Sharing {
    /// Whether to use several threads for a sweep that steps `awake` tiles. Call this as each sweep begins, since the
    /// time between calls is how it measures which mode is faster.
    pub(super) fn decide(&mut self, awake: usize) -> bool {
        if !(MIN_SHARED_TILES..=MAX_UNSHARED_TILES).contains(&awake) {
            self.last = None;
            return awake > MAX_UNSHARED_TILES;
        }
        let now = Instant::now();
        if let Some(TimedPass { began, tiles }) = self.last.replace(TimedPass { began: now, tiles: awake })
            && self.passes < 2 * TRIAL
            && self.passes % TRIAL >= TRIAL / 2
        {
            let best = &mut self.best[(self.passes / TRIAL) as usize];
            let cost = (now - began).as_secs_f64() / tiles as f64;
            *best = Some(best.map_or(cost, |best| best.min(cost)));
        }
        self.passes = (self.passes + 1) % ROUND;
        if self.passes == 2 * TRIAL
            && let [Some(other), Some(usual)] = std::mem::take(&mut self.best)
        {
            self.alone ^= other < usual;
        }
        // Whether to use several threads for this sweep of the board. The first `TRIAL` sweeps in every `ROUND` do the
        // opposite of the current choice, so that both ways are timed.
        self.alone == (self.passes < TRIAL)
    }
}
