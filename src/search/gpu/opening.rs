//! Getting a GPU ready for a search, on another thread. It is trusted only once it has matched the CPU on some soups.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use glidefield_analysis::Catalogue;
use glidefield_device::{DeviceError, Gpu};
use glidefield_engine::{self as engine, Cancel, EngineError, EngineKind, Options, gpu};

use super::{Forms, GpuSearch, SearchCapacity, SoupOutcome, Stage, seeds};
use crate::Results;
use crate::tally::Tally;
use crate::worker::SoupWorker;

/// The most soups of that test, and the time after which the CPU begins no more of them.
const TEST: (u64, Duration) = (256, Duration::from_millis(250));

type OpenResult = Result<Option<GpuSearch>, EngineError>;

pub(crate) struct PendingGpuSearch(Option<JoinHandle<OpenResult>>);

impl PendingGpuSearch {
    pub(crate) fn start(results: &Results, options: &Options, cancel: &Cancel) -> Result<Self, DeviceError> {
        let (results, options, cancel) = (results.clone(), options.clone(), cancel.clone());
        gpu::spawn_compiler(move || open(&results, &options, &cancel)).map(|thread| Self(Some(thread)))
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.0.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// The GPU, unless it was cancelled, or `auto` found none that is of use.
    pub(crate) fn wait(&mut self) -> OpenResult {
        self.0.take().map_or(Ok(None), |thread| thread.join().unwrap_or_else(|_| Err(gpu::compiler_crash().into())))
    }
}

impl Drop for PendingGpuSearch {
    /// A process that ends while a driver compiles may crash in it.
    fn drop(&mut self) {
        drop(self.wait());
    }
}

fn open(results: &Results, options: &Options, cancel: &Cancel) -> OpenResult {
    let (Results { search, shard, .. }, is_named) = (results, options.kind == EngineKind::Gpu);
    let Some(strokes) = seeds::strokes(search) else {
        let refusal = EngineError::Unsupported { engine: EngineKind::Gpu, what: "search soups that are so wide" };
        return if is_named { Err(refusal) } else { Ok(None) };
    };
    let found = match is_named {
        true => Some(options.gpu.clone().map_or_else(Gpu::shared, Ok)?),
        false => engine::find_hardware_gpu(options)
            .or_else(|error| if error == DeviceError::NoAdapter { Ok(None) } else { Err(error) })?,
    };
    let Some(gpu) = found else { return Ok(None) };
    let pipelines = Stage::ALL.iter().map(|stage| stage.pipeline(&gpu, &search.rule)).collect::<Result<_, _>>()?;
    let capacity = SearchCapacity::new(&gpu, results.remaining(), &search.seed, &strokes, options)?;

    let (mut worker, mut expected, mut all) = (SoupWorker::new(search, options), Vec::new(), Tally::default());
    let (began, turns) = (Instant::now(), TEST.0.min(shard.share(search.soups)));
    for turn in (0..turns).take_while(|&turn| turn == 0 || began.elapsed() < TEST.1) {
        let mut tally = Tally::default();
        worker.follow(shard.number(turn), &mut tally, cancel);
        expected.push(tally.census());
        all.add(tally);
    }
    let forms = Forms::new(all.census().ranked().into_iter().map(|(apgcode, _)| apgcode.into()));
    let (catalogue, free_tiles, shard) = (Catalogue::new(search.rule), capacity.tiles - 1, *shard);
    let (queued, spare, serial, running, next_turn) = Default::default();
    let mut gpu_search = GpuSearch {
        gpu,
        pipelines,
        capacity,
        forms,
        catalogue,
        shard,
        queued,
        spare,
        serial,
        running,
        next_turn,
        free_tiles,
    };
    gpu_search.learn(worker.arena.catalogue());

    let (mut next, mut wrong) = (0, None);
    let mut take = |most: u64| {
        let turns = next..(next + most).min(expected.len() as u64);
        next = turns.end;
        turns
    };
    let mut check = |turn: u64, outcome: SoupOutcome<'_>| {
        let mut tally = Tally::default();
        match outcome {
            SoupOutcome::Counted(count) => count.add_to(&mut tally, shard.number(turn)),
            SoupOutcome::HandedBack(None) => return,
            SoupOutcome::HandedBack(remains) => worker.resume(shard.number(turn), remains.as_ref(), &mut tally, cancel),
        }
        if expected.get(turn as usize) != Some(&tally.census()) {
            wrong = Some(search.soup_text(shard.number(turn)));
        }
    };
    while !cancel.is_cancelled() && gpu_search.advance(&mut take, &mut check)? {}
    match wrong {
        _ if cancel.is_cancelled() => Ok(None),
        Some(soup) => Err(DeviceError::Untrusted(format!("its census of soup {soup:?} is not the CPU's")).into()),
        None => Ok(Some(gpu_search)),
    }
}
