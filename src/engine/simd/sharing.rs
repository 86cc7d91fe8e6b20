//! Whether a pass is shared among threads.
//!
//! For a few hundred tiles that depends on how far apart the cores' caches are, which differs between machines and,
//! on virtual ones, between moments. So both ways are timed now and then, and the faster is used.

use std::time::Instant;

/// With fewer tiles awake, sharing never pays. With more than the second, it always does.
pub(crate) const DOUBTFUL: (usize, usize) = (32, 1024);

/// Passes in a round. It starts with a trial of the other way.
const ROUND: u32 = 128;

/// Passes of a trial. The first half only lets the caches settle.
const TRIAL: u32 = 6;

#[derive(Default)]
pub(crate) struct Sharing {
    alone: bool,
    passes: u32,
    /// When the last pass began, and its tiles.
    last: Option<(Instant, usize)>,
    /// The least seconds a tile in this round: on trial, and then the usual way.
    best: [Option<f64>; 2],
}

impl Sharing {
    /// Call as each pass begins.
    pub(super) fn decide(&mut self, awake: usize) -> bool {
        if !(DOUBTFUL.0..=DOUBTFUL.1).contains(&awake) {
            self.last = None;
            return awake > DOUBTFUL.1;
        }
        let now = Instant::now();
        if let Some((began, tiles)) = self.last.replace((now, awake))
            && self.passes < 2 * TRIAL
            && self.passes % TRIAL >= TRIAL / 2
        {
            let (best, cost) =
                (&mut self.best[(self.passes / TRIAL) as usize], (now - began).as_secs_f64() / tiles as f64);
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
