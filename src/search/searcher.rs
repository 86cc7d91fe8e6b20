//! Running soups on every core and on a GPU, in rounds. Each round begins the next soups of a shard, as a batch.
//! Batches join the results whole and in order, so that a count is all that a later run needs to resume.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use glidefield_device::{DeviceError, is_driver_inherited};
use glidefield_engine::{Cancel, EngineError, EngineKind, Options};

use super::backlog::{Backlog, PendingSoup};
use super::gpu::{GpuSearch, PendingGpuSearch, SoupOutcome};
use super::tally::Tally;
use super::worker::{SoupWorker, for_each, share_out};
use super::{Census, Results, Search, SearchError, batch};

/// About how long a round lasts: long enough that the wait for its last soup is small beside it. The second is for a
/// search that someone is watching.
const ROUND: [Duration; 2] = [Duration::from_secs(1), Duration::from_millis(250)];
/// `auto` opens a GPU if the cores would need more than so many further rounds.
const ROUNDS_WORTH_A_GPU: u64 = 3;

/// The soups that a GPU may begin at first. They may all come back, and each take a core seconds.
const LEAST_QUOTA: u64 = 16;
/// How often a GPU that has no work looks whether the cores have caught up.
const IDLE: Duration = Duration::from_millis(1);

/// The soups that were begun in a round, by their turns in the shard.
struct SoupBatch {
    turns: Range<u64>,
    tally: Tally,
}

/// The threads and the GPU of one search, which remember the objects that they have met.
pub struct Searcher {
    options: Options,
    workers: Vec<SoupWorker>,
    gpu_search: Option<GpuSearch>,
    opening: Option<PendingGpuSearch>,
    /// The batches that are not yet in the results.
    batches: VecDeque<SoupBatch>,
    backlog: Backlog,
    on_gpu: u64,
    /// The most soups that the GPU may begin in a round. A batch is not whole until the cores have run those that it
    /// hands back, so this grows only while they keep up; and while they are behind, the GPU begins none.
    quota: u64,
}

impl Searcher {
    /// Makes a worker for each thread, unless the search cannot be run. It opens no GPU yet.
    pub fn new(search: &Search, options: &Options) -> Result<Self, SearchError> {
        search.check()?;
        let workers = (0..glidefield_process::machine::threads(options.threads))
            .map(|_| SoupWorker::new(search, options))
            .collect();
        let (gpu_search, opening, batches, backlog, on_gpu) = Default::default();
        Ok(Self {
            options: options.clone(),
            workers,
            gpu_search,
            opening,
            batches,
            backlog,
            on_gpu,
            quota: LEAST_QUOTA,
        })
    }

    /// The soups whose census a GPU has taken.
    pub fn on_gpu(&self) -> u64 {
        self.on_gpu
    }

    /// The most soups that the GPU runs at once, if there is one.
    pub fn soups_in_flight(&self) -> Option<u32> {
        self.gpu_search.as_ref().map(GpuSearch::slots)
    }

    /// Goes on with the search of `results`, and adds the soups that are done. If it is cancelled, it adds none.
    pub fn round(&mut self, results: &mut Results, cancel: &Cancel) -> Result<(), SearchError> {
        self.seek_gpu(results, cancel)?;
        let first = self.batches.back().map_or(results.census.soups, |batch| batch.turns.end);
        let turns = first..results.shard.share(results.search.soups);
        if matches!(self.options.kind, EngineKind::HashLife | EngineKind::Reference) {
            let turns = first..turns.end.min(first.saturating_add(batch::SOUPS));
            let numbers: Vec<u64> = turns.clone().map(|turn| results.shard.number(turn)).collect();
            let tally = batch::run(&mut self.workers, &numbers, results.search.rule, &self.options, cancel)?;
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

    fn forget_batches(&mut self) {
        (self.gpu_search, self.batches, self.backlog) = Default::default();
    }

    fn give_up_gpu(&mut self, cause: &dyn std::fmt::Display) {
        self.options.notify(&format!("{cause}; the search goes on with the CPU"));
        self.options = self.options.without_gpu();
    }

    /// The `gpu` engine waits for its GPU. `auto` has one made ready while the cores work, once the search has proved
    /// long. Each round does this, so only a caller that times the rounds needs to.
    pub fn seek_gpu(&mut self, results: &Results, cancel: &Cancel) -> Result<(), EngineError> {
        if self.options.kind == EngineKind::Gpu && is_driver_inherited() {
            self.give_up_gpu(&DeviceError::Forked);
        }
        let is_named = self.options.kind == EngineKind::Gpu;
        if is_named && self.gpu_search.is_none() {
            self.gpu_search = PendingGpuSearch::start(results, &self.options, cancel)?.wait()?;
        } else if let Some(opened) = self.opening.take_if(|opening| opening.has_ended()).map(|mut it| it.wait()) {
            self.gpu_search = opened.inspect_err(|error| self.give_up_gpu(error)).unwrap_or_default();
            self.options.gpu_barred |= self.gpu_search.is_none();
        }
        Ok(())
    }

    /// Begins some of `turns`, and goes on with the earlier batches.
    fn run(&mut self, turns: Range<u64>, results: &Results, cancel: &Cancel) -> Result<(), DeviceError> {
        let (shard, began, round) = (results.shard, Instant::now(), ROUND[usize::from(self.options.interactive)]);
        let lasts = || began.elapsed() < round && !cancel.is_cancelled();
        let (next, backlog, was_behind) = (AtomicU64::new(turns.start), &self.backlog, self.backlog.is_behind());
        backlog.open();
        let take = |most: u64| {
            let more = |first: u64| turns.end.min(first.saturating_add(most));
            let (Ok(first) | Err(first)) = next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |it| Some(more(it)));
            first..more(first)
        };
        let job = || {
            lasts().then_some(())?;
            let fresh = || (self.options.kind != EngineKind::Gpu).then(|| take(1).next())?.map(|turn| (turn, None));
            backlog.take(Duration::ZERO).or_else(fresh).or_else(|| backlog.take(round.saturating_sub(began.elapsed())))
        };
        // This batch's end is not known until the round's.
        self.batches.push_back(SoupBatch { turns: turns.clone(), tally: Tally::default() });
        let ends: Vec<u64> = self.batches.iter().map(|batch| batch.turns.end).collect();
        let batch_of = |turn: u64| ends.partition_point(|&end| end <= turn);
        let follow = |worker: &mut SoupWorker, (turn, remains): PendingSoup, tallies: &mut Vec<Tally>| {
            tallies.resize_with(ends.len(), Tally::default);
            worker.resume(shard.number(turn), remains.as_ref(), &mut tallies[batch_of(turn)], cancel);
        };
        if let Some(gpu_search) = &mut self.gpu_search {
            self.workers.iter().for_each(|worker| gpu_search.learn(worker.arena.catalogue()));
        }
        let (mut sent, mut ended) = (0, 0);
        let mut feed = |cores_work: &dyn Fn() -> bool| {
            let Some(gpu_search) = &mut self.gpu_search else { return Ok(()) };
            // A core's last soup may take long, and the GPU does not stand idle meanwhile.
            while lasts() || (cores_work() && !cancel.is_cancelled()) {
                let mut returned = Vec::new();
                let mut note = |turn: u64, outcome: SoupOutcome<'_>| {
                    ended += 1;
                    match outcome {
                        SoupOutcome::Counted(count) => {
                            count.add_to(&mut self.batches[batch_of(turn)].tally, shard.number(turn));
                            self.on_gpu += 1;
                        }
                        SoupOutcome::HandedBack(remains) => returned.push((turn, remains)),
                    }
                };
                let mut take = |most: u64| {
                    let turns = take(if was_behind || backlog.is_full() { 0 } else { most.min(self.quota - sent) });
                    sent += turns.end - turns.start;
                    turns
                };
                if gpu_search.advance(&mut take, &mut note)? {
                    backlog.add(returned);
                } else if was_behind || next.load(Ordering::Relaxed) == turns.end {
                    break;
                } else if sent == self.quota && backlog.is_empty() {
                    self.quota *= 4;
                } else {
                    std::thread::sleep(IDLE);
                }
            }
            Ok(())
        };
        let (tallies, fed) = share_out(&mut self.workers, job, follow, |cores_work| {
            let fed = feed(cores_work);
            backlog.close();
            fed
        });
        for tallies in tallies {
            self.batches.iter_mut().zip(tallies).for_each(|(batch, tally)| batch.tally.add(tally));
        }
        if backlog.is_behind() {
            self.quota = (self.quota / 2).max(LEAST_QUOTA);
        } else if sent == self.quota && 2 * ended >= sent && backlog.is_empty() {
            self.quota *= 4;
        }
        let end = next.into_inner();
        log::debug!("began the soups up to turn {end}; {sent} on the card, {} on the cores", end - turns.start - sent);
        self.batches.back_mut().into_iter().for_each(|batch| batch.turns.end = end);
        let is_long = (turns.end - end) / ROUNDS_WORTH_A_GPU > end - turns.start && !cancel.is_cancelled();
        let may_open = self.options.kind == EngineKind::Auto && !self.options.gpu_barred;
        if is_long && may_open && self.gpu_search.is_none() && self.opening.is_none() {
            self.opening = Some(PendingGpuSearch::start(results, &self.options, cancel)?);
        }
        fed
    }

    /// An exact lifespan takes a second run, so it is found only for the soups that might join those of `before`.
    fn with_lifespans(&mut self, mut tally: Tally, before: &Census, cancel: &Cancel) -> Census {
        let mut all = Census { long_lived: before.long_lived.clone(), ..Census::default() };
        let mut census = tally.census();
        tally.old.retain(|&(by, _)| by >= all.bar());
        tally.old.sort_unstable_by_key(|&soup| Reverse(soup));
        for soups in tally.old.chunks(self.workers.len()) {
            let soups: Vec<_> = soups.iter().copied().filter(|&(by, _)| by >= all.bar()).collect();
            if soups.is_empty() {
                break;
            }
            let find = |worker: &mut SoupWorker, &(by, number): &(u64, u64), found: &mut Vec<_>| {
                found.extend(worker.lifespan(number, by, cancel).map(|lifespan| (number, lifespan)));
            };
            for (number, lifespan) in for_each(&mut self.workers, &soups, find).concat() {
                [&mut all, &mut census].into_iter().for_each(|it| it.note_lifespan(number, lifespan));
            }
        }
        census
    }
}
