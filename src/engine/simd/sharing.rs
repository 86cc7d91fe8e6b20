//! Whether a pass is shared among threads.
//!
//! For a few hundred tiles that depends on how far apart the cores' caches are, which differs between machines and,
//! on virtual ones, between moments. So both ways are timed now and then, and the faster is used.

use std::time::Instant;

/// With fewer tiles awake than this, sharing never pays.
pub(crate) const MIN_SHARED_TILES: usize = 32;
/// With more tiles awake than this, sharing always pays.
const MAX_UNSHARED_TILES: usize = 1024;

/// Passes in a round. It starts with a trial of the other way.
const ROUND: u32 = 128;

/// Passes of a trial. The first half only lets the caches settle.
const TRIAL: u32 = 6;

/// When a pass began, and how many tiles it stepped.
struct TimedPass {
    began: Instant,
    tiles: usize,
}

#[derive(Default)]
pub(crate) struct Sharing {
    /// Whether the usual way, outside trials, is to step on one thread.
    alone: bool,
    passes: u32,
    last: Option<TimedPass>,
    /// The least seconds a tile in this round: on trial, and then the usual way.
    best: [Option<f64>; 2],
}

impl Sharing {
    /// Whether threads should share a pass of so many `awake` tiles. Call it as each pass begins, since it also times
    /// them.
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
        self.alone == (self.passes < TRIAL)
    }
}
