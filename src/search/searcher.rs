//! Running soups on every core and on a GPU, in rounds of about a second.
//!
//! Each round begins the next soups of a shard, as a *batch*. Soups are named here by their *turn*, which is their
//! index within the shard. The CPU threads and the GPU claim turns from one atomic counter, while the calling thread
//! feeds the GPU. Soups that the GPU cannot finish go to the [`Backlog`], which the CPU threads serve first.
//!
//! So soups end out of order, and some outlast their round. Batches join the results only whole and in order, which
//! keeps the results a census of the shard's first soups: a count is all that a later run needs to resume. If the GPU
//! fails, the unfinished batches are dropped, and the CPU runs them again.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use glidefield_device::{DeviceError, is_driver_inherited};
use glidefield_engine::{Cancel, EngineError, EngineKind, Options};

use super::backlog::{Backlog, PendingSoup};
use super::gpu::{GpuSearch, PendingGpuSearch, SoupOutcome};
use super::tally::{LateSoup, Tally};
use super::worker::{SoupWorker, for_each, share_out};
use super::{Census, Results, Search, SearchError, Shard, batch};

/// About how long a round lasts: one stretch of searching, after which the results are updated. This is long enough
/// that the wait for the round's last soup is small beside it.
const ROUND: Duration = Duration::from_secs(1);
/// About how long the search runs between updates of its results, when someone is watching them.
const INTERACTIVE_ROUND: Duration = Duration::from_millis(250);
/// The `auto` engine opens a GPU if the CPU alone would need more than this many further rounds (of about a second
/// each) to finish the search.
const ROUNDS_WORTH_A_GPU: u64 = 3;

/// The first, and the lowest, limit on the soups that the GPU may begin in one round (about a second). The GPU may hand
/// them all back to the CPU, and each may take a core seconds.
const LEAST_QUOTA: u64 = 16;
/// The factor by which the limit on soups that the GPU may begin in a round (about a second) rises, when the limit was
/// reached and the CPU has kept up with the soups that the GPU could not finish.
const QUOTA_GROWTH: u64 = 4;
/// How long the thread that feeds an idle GPU sleeps before it checks again whether the CPU has caught up.
const IDLE: Duration = Duration::from_millis(1);

/// The soups that were begun in one round (about a second of searching), and the counts of those that have ended.
struct SoupBatch {
    /// The indices of the batch's soups within the shard (this process's part of the search).
    turns: Range<u64>,
    tally: Tally,
}

/// An atomic counter that hands out the soups that are not yet begun, by their indices within the shard (this process's
/// part of the search). Any thread may claim some.
struct TurnCounter {
    next: AtomicU64,
    end: u64,
}

impl TurnCounter {
    /// Atomically claims up to `most` soups that no thread has begun, and returns their indices. The range is empty if
    /// none is left.
    fn claim(&self, most: u64) -> Range<u64> {
        let after = |first: u64| self.end.min(first.saturating_add(most));
        let (Ok(first) | Err(first)) =
            self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |first| Some(after(first)));
        first..after(first)
    }

    fn is_exhausted(&self) -> bool {
        self.next.load(Ordering::Relaxed) == self.end
    }
}

/// What the CPU threads and the thread that feeds the GPU share during one round (about a second of searching).
struct Round<'a> {
    began: Instant,
    length: Duration,
    cancel: &'a Cancel,
    shard: Shard,
    turns: TurnCounter,
    backlog: &'a Backlog,
    /// Whether the CPU is behind the GPU: as this round (about a second of searching) began, a soup that the GPU could
    /// not finish had been waiting for a CPU thread since before the previous round.
    was_behind: bool,
    /// For each unfinished batch of soups, oldest first, the index within the shard that follows its last soup.
    batch_ends: Vec<u64>,
}

impl Round<'_> {
    fn is_running(&self) -> bool {
        self.began.elapsed() < self.length && !self.cancel.is_cancelled()
    }

    /// The position, among the unfinished batches, of the batch that holds the soup whose index within the shard is
    /// `turn`.
    fn batch_of(&self, turn: u64) -> usize {
        self.batch_ends.partition_point(|&end| end <= turn)
    }

    /// The next soup for a CPU thread: one that the GPU could not finish, or else a new one if the thread `may_begin`
    /// any. Failing both, this waits for the GPU to hand one back. `None` if none comes, if the round's time is up, or
    /// if the search is cancelled.
    fn next_for_cpu(&self, may_begin: bool) -> Option<PendingSoup> {
        if !self.is_running() {
            return None;
        }
        if let Some(soup) = self.backlog.take(Duration::ZERO) {
            return Some(soup);
        }
        if may_begin && let Some(turn) = self.turns.claim(1).next() {
            return Some(PendingSoup { turn, progress: None });
        }
        self.backlog.take(self.length.saturating_sub(self.began.elapsed()))
    }
}

/// Keeps the GPU supplied with soups during one round (about a second of searching), and adds the GPU's results to
/// their batches.
struct GpuFeeder<'a> {
    batches: &'a mut VecDeque<SoupBatch>,
    /// The most soups that the GPU may begin in this round (about a second of searching).
    quota: &'a mut u64,
    /// How many soups the GPU has begun in this round (about a second of searching).
    sent: u64,
    /// How many soups the GPU has finished, or handed back to the CPU, in this round (about a second of searching).
    ended: u64,
    /// How many soups the GPU has finished and counted by itself in this round (about a second of searching).
    counted: u64,
}

impl GpuFeeder<'_> {
    /// Sends new soups to `gpu` and collects its results, until the `round` (about a second of searching) is over and
    /// `is_cpu_busy` returns false, or no work is left. Finished soups are counted in their batches, and the others are
    /// queued for the CPU. No soups are begun while the CPU is behind with that queue. An error means that the GPU has
    /// failed.
    fn feed(
        &mut self,
        gpu: &mut GpuSearch,
        round: &Round<'_>,
        is_cpu_busy: &dyn Fn() -> bool,
    ) -> Result<(), DeviceError> {
        // Even after this round's time (about a second) is up, keep sending soups to the GPU while a CPU thread is
        // still on its last soup, since that soup may take long.
        while round.is_running() || (is_cpu_busy() && !round.cancel.is_cancelled()) {
            let mut handed_back = Vec::new();
            // A `turn` is a soup's index within this process's part of the search.
            let mut note = |turn: u64, outcome: SoupOutcome<'_>| {
                self.ended += 1;
                match outcome {
                    SoupOutcome::Counted(count) => {
                        count.add_to(&mut self.batches[round.batch_of(turn)].tally, round.shard.number(turn));
                        self.counted += 1;
                    }
                    SoupOutcome::HandedBack(progress) => handed_back.push(PendingSoup { turn, progress }),
                }
            };
            let mut take = |most: u64| {
                let must_wait = round.was_behind || round.backlog.is_full();
                // `self.quota` is the most soups that the GPU may begin in this round (about a second of searching).
                // The limit is raised if it alone keeps the GPU idle.
                let turns = round.turns.claim(if must_wait { 0 } else { most.min(*self.quota - self.sent) });
                self.sent += turns.end - turns.start;
                turns
            };
            if gpu.advance(&mut take, &mut note)? {
                round.backlog.add(handed_back);
            } else if round.was_behind || round.turns.is_exhausted() {
                break;
            } else if self.sent == *self.quota && round.backlog.is_empty() {
                *self.quota *= QUOTA_GROWTH;
            } else {
                std::thread::sleep(IDLE);
            }
        }
        Ok(())
    }
}

/// Runs one soup search on CPU threads and perhaps a GPU, each of which caches the objects that it has met.
pub struct Searcher {
    options: Options,
    workers: Vec<SoupWorker>,
    gpu_search: Option<GpuSearch>,
    /// A GPU that another thread is getting ready.
    opening: Option<PendingGpuSearch>,
    /// The batches of soups that were begun and are not yet in the results, oldest first.
    batches: VecDeque<SoupBatch>,
    backlog: Backlog,
    on_gpu: u64,
    /// The most soups that the GPU may begin in a round (about a second of searching). A batch is not complete until
    /// the CPU has run the soups that the GPU hands back, so this limit grows only while the CPU keeps up. While the
    /// CPU is behind, the GPU begins no soups.
    quota: u64,
}

impl Searcher {
    /// Prepares `search`, with a worker for each CPU thread, and opens no GPU yet. It is an error if the rule has B0.
    pub fn new(search: &Search, options: &Options) -> Result<Self, SearchError> {
        search.check()?;
        let workers = (0..glidefield_process::machine::threads(options.threads))
            .map(|_| SoupWorker::new(search, options))
            .collect();
        Ok(Self {
            options: options.clone(),
            workers,
            gpu_search: None,
            opening: None,
            batches: VecDeque::new(),
            backlog: Backlog::default(),
            on_gpu: 0,
            quota: LEAST_QUOTA,
        })
    }

    /// How many soups the GPU has finished and counted by itself so far.
    pub fn on_gpu(&self) -> u64 {
        self.on_gpu
    }

    /// The most soups that the GPU runs at once, or `None` if no GPU is in use.
    pub fn soups_in_flight(&self) -> Option<u32> {
        self.gpu_search.as_ref().map(GpuSearch::slots)
    }

    /// Runs the next soups of the search in `results`, usually for about a second, and adds each complete batch of
    /// soups to `results`, in order. If cancelled, it adds nothing and drops all unfinished work. If the GPU fails
    /// while it runs, the CPU reruns the unfinished soups in later calls.
    pub fn round(&mut self, results: &mut Results, cancel: &Cancel) -> Result<(), SearchError> {
        self.seek_gpu(results, cancel)?;
        let first = self.batches.back().map_or(results.census.soups, |batch| batch.turns.end);
        // `turns` are soups' indices within the shard (this process's part of the search).
        let mut turns = first..results.shard.share(results.search.soups);
        if results.search.rule.two_states().is_none() {
            // Under other rules one soup can take minutes, and holds its whole batch back. So a batch is no larger than
            // all before it, and a search that is stopped early still has most of what it finished.
            turns.end = turns.end.min(first.saturating_add(first.max(self.workers.len() as u64)));
        }
        let has_own_kernels = match self.options.kind {
            EngineKind::HashLife | EngineKind::Reference => false,
            EngineKind::Gpu => results.search.rule.two_states().is_some(),
            _ => true,
        };
        if !has_own_kernels {
            let turns = first..turns.end.min(first.saturating_add(batch::SOUPS));
            let numbers: Vec<u64> = turns.clone().map(|turn| results.shard.number(turn)).collect();
            let tally = batch::run(&mut self.workers, &numbers, &results.search.rule, &self.options, cancel)?;
            self.batches.push_back(SoupBatch { turns, tally });
        } else if let Err(error) = self.run(turns, results, cancel) {
            self.give_up_gpu(&error);
            self.forget_batches();
        }
        let mut done = Tally::default();
        while let Some(batch) =
            self.batches.pop_front_if(|batch| batch.tally.soups == batch.turns.end - batch.turns.start)
        {
            done.add(batch.tally);
        }
        let census = self.with_lifespans(done, &results.census, cancel);
        if cancel.is_cancelled() {
            self.forget_batches();
        } else {
            results.census.add(census);
        }
        Ok(())
    }

    /// Drops all soups that are not yet in the results, and closes the GPU, which holds some of them.
    fn forget_batches(&mut self) {
        self.gpu_search = None;
        self.batches = VecDeque::new();
        self.backlog = Backlog::default();
    }

    /// Tells the user the `cause` of a GPU failure, and changes the options so that the search uses only the CPU.
    fn give_up_gpu(&mut self, cause: &dyn std::fmt::Display) {
        self.options.notify(&format!("{cause}; the search goes on with the CPU"));
        self.options = self.options.without_gpu();
    }

    /// Takes a GPU into use, if one is due. With the `gpu` engine, this opens the GPU and waits for it. With `auto`, it
    /// adopts a GPU that another thread has finished preparing, which is begun once the search has proved long. `round`
    /// calls this itself, so only a caller that times `round` needs to.
    pub fn seek_gpu(&mut self, results: &Results, cancel: &Cancel) -> Result<(), EngineError> {
        if self.options.kind == EngineKind::Gpu && is_driver_inherited() {
            self.give_up_gpu(&DeviceError::Forked);
        }
        let is_named = self.options.kind == EngineKind::Gpu && results.search.rule.two_states().is_some();
        if is_named && self.gpu_search.is_none() {
            self.gpu_search = PendingGpuSearch::start(results, &self.options, cancel)?.wait()?;
        } else if let Some(opened) = self.opening.take_if(|opening| opening.has_ended()).map(|mut it| it.wait()) {
            self.gpu_search = opened.inspect_err(|error| self.give_up_gpu(error)).unwrap_or_default();
            self.options.gpu_barred |= self.gpu_search.is_none();
        }
        Ok(())
    }

    /// Runs soups on the CPU threads and any GPU for one round (about a second). It goes on with earlier unfinished
    /// soups, and begins as many of `turns` (indices within the shard) as there is time for, as a new batch. An error
    /// means that the GPU has failed.
    fn run(&mut self, turns: Range<u64>, results: &Results, cancel: &Cancel) -> Result<(), DeviceError> {
        let began = Instant::now();
        let was_behind = self.backlog.is_behind();
        self.backlog.open();
        // The number of soups that this batch will run is not known until its time is up, so for now the batch covers
        // all the soups that remain.
        self.batches.push_back(SoupBatch { turns: turns.clone(), tally: Tally::default() });
        let round = Round {
            began,
            length: if self.options.interactive { INTERACTIVE_ROUND } else { ROUND },
            cancel,
            shard: results.shard,
            turns: TurnCounter { next: AtomicU64::new(turns.start), end: turns.end },
            backlog: &self.backlog,
            was_behind,
            batch_ends: self.batches.iter().map(|batch| batch.turns.end).collect(),
        };
        if let Some(gpu_search) = &mut self.gpu_search {
            for catalogue in self.workers.iter().filter_map(SoupWorker::catalogue) {
                gpu_search.learn(catalogue);
            }
        }
        let cpu_may_begin = self.options.kind != EngineKind::Gpu;
        let next_soup = || round.next_for_cpu(cpu_may_begin);
        let follow = |worker: &mut SoupWorker, PendingSoup { turn, progress }, tallies: &mut Vec<Tally>| {
            tallies.resize_with(round.batch_ends.len(), Tally::default);
            worker.resume(round.shard.number(turn), progress.as_ref(), &mut tallies[round.batch_of(turn)], cancel);
        };
        let mut feeder =
            GpuFeeder { batches: &mut self.batches, quota: &mut self.quota, sent: 0, ended: 0, counted: 0 };
        let (tallies, gpu_result) = share_out(&mut self.workers, next_soup, follow, |is_cpu_busy| {
            let result = match &mut self.gpu_search {
                Some(gpu_search) => feeder.feed(gpu_search, &round, is_cpu_busy),
                None => Ok(()),
            };
            round.backlog.close();
            result
        });
        let GpuFeeder { sent, ended, counted, .. } = feeder;
        let end = round.turns.next.into_inner();
        self.on_gpu += counted;
        self.close_batch(tallies, end);
        self.adjust_quota(sent, ended);
        log::debug!("began the soups up to turn {end}; {sent} on the GPU, {} on the cores", end - turns.start - sent);
        if (turns.end - end) / ROUNDS_WORTH_A_GPU > end - turns.start && !cancel.is_cancelled() {
            self.start_opening_gpu(results, cancel)?;
        }
        gpu_result
    }

    /// Adds the CPU threads' counts to the unfinished batches of soups: `tallies` has a list for each thread, with an
    /// entry for each batch. Then cuts the newest batch short at `end`, the index of the first soup that was not begun.
    fn close_batch(&mut self, tallies: Vec<Vec<Tally>>, end: u64) {
        for thread_tallies in tallies {
            for (batch, tally) in self.batches.iter_mut().zip(thread_tallies) {
                batch.tally.add(tally);
            }
        }
        if let Some(batch) = self.batches.back_mut() {
            batch.turns.end = end;
        }
    }

    /// Sets the quota: the most soups that the GPU may begin in the next round (about a second of searching). It is
    /// halved if the CPU is behind with the soups that the GPU handed back, and raised if it was used up and both kept
    /// pace. `sent` and `ended` count the soups that the GPU began and ended in this round.
    fn adjust_quota(&mut self, sent: u64, ended: u64) {
        if self.backlog.is_behind() {
            self.quota = (self.quota / 2).max(LEAST_QUOTA);
        } else if sent == self.quota && 2 * ended >= sent && self.backlog.is_empty() {
            self.quota *= QUOTA_GROWTH;
        }
    }

    /// Starts a thread that gets a GPU ready, if the engine is `auto`, a GPU is allowed, the rule has two states
    /// and 3 × 3 cells, and no GPU is open or being opened.
    fn start_opening_gpu(&mut self, results: &Results, cancel: &Cancel) -> Result<(), DeviceError> {
        let may_open = self.options.kind == EngineKind::Auto && !self.options.gpu_barred;
        if may_open && results.search.rule.two_states().is_some() && self.gpu_search.is_none() && self.opening.is_none()
        {
            self.opening = Some(PendingGpuSearch::start(results, &self.options, cancel)?);
        }
        Ok(())
    }

    /// Turns the counts `tally` into a census that lists its long-lived soups. An exact lifespan takes a second run, so
    /// it is found only for the soups that might join the longest-lived of the earlier census `before`.
    fn with_lifespans(&mut self, mut tally: Tally, before: &Census, cancel: &Cancel) -> Census {
        let mut records = Census { long_lived: before.long_lived.clone(), ..Census::default() };
        let mut census = tally.census();
        tally.late_soups.retain(|soup| soup.settled_by >= records.lifespan_to_qualify());
        tally.late_soups.sort_unstable_by_key(|&soup| Reverse(soup));
        for soups in tally.late_soups.chunks(self.workers.len()) {
            let soups: Vec<_> =
                soups.iter().copied().filter(|soup| soup.settled_by >= records.lifespan_to_qualify()).collect();
            if soups.is_empty() {
                break;
            }
            let find = |worker: &mut SoupWorker, soup: &LateSoup, found: &mut Vec<_>| {
                if let Some(lifespan) = worker.lifespan(soup.number, soup.settled_by, cancel) {
                    found.push((soup.number, lifespan));
                }
            };
            for (number, lifespan) in for_each(&mut self.workers, &soups, find).concat() {
                records.note_lifespan(number, lifespan);
                census.note_lifespan(number, lifespan);
            }
        }
        census
    }
}
