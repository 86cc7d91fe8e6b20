//! Getting a GPU ready for a search, on another thread. It is trusted only once it has matched the CPU on some soups.

use std::collections::VecDeque;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use glidefield_analysis::Catalogue;
use glidefield_device::{DeviceError, Gpu};
use glidefield_engine::{self as engine, Cancel, EngineError, EngineKind, Options, gpu};

use super::{Forms, GpuSearch, SearchCapacity, SoupOutcome, Stage, seeds};
use crate::tally::Tally;
use crate::worker::SoupWorker;
use crate::{Census, Results};

/// The most soups on which a newly opened GPU's results are compared with the CPU's.
const SELF_TEST_SOUPS: u64 = 256;
/// The time after which the CPU begins no more of the soups against which a newly opened GPU is tested.
const SELF_TEST_TIME: Duration = Duration::from_millis(250);

type OpenResult = Result<Option<GpuSearch>, EngineError>;

/// A thread that is opening and testing a GPU for a search. The handle is `None` once the thread has been joined.
pub(crate) struct PendingGpuSearch(Option<JoinHandle<OpenResult>>);

impl PendingGpuSearch {
    /// Starts a thread that opens a GPU for the search in `results`, compiles its shaders, and tests it against the
    /// CPU.
    pub(crate) fn start(results: &Results, options: &Options, cancel: &Cancel) -> Result<Self, DeviceError> {
        let (results, options, cancel) = (results.clone(), options.clone(), cancel.clone());
        gpu::spawn_compiler(move || open(&results, &options, &cancel)).map(|thread| Self(Some(thread)))
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.0.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Waits for the thread that is opening the GPU, and returns the ready GPU. `None` if the opening was cancelled, if
    /// the `auto` engine found no GPU of use, or if the result was already taken.
    pub(crate) fn wait(&mut self) -> OpenResult {
        self.0.take().map_or(Ok(None), |thread| thread.join().unwrap_or_else(|_| Err(gpu::compiler_crash().into())))
    }
}

impl Drop for PendingGpuSearch {
    /// Waits for the thread, since a process that ends while a driver compiles may crash in the driver.
    fn drop(&mut self) {
        drop(self.wait());
    }
}

/// The GPU to search on. If there is none, that is an error for the `gpu` engine, and `None` for `auto`, which takes
/// only a hardware GPU.
fn find_gpu(options: &Options) -> Result<Option<Gpu>, DeviceError> {
    if options.kind == EngineKind::Gpu {
        return options.gpu.clone().map_or_else(Gpu::shared, Ok).map(Some);
    }
    match engine::find_hardware_gpu(options) {
        Err(DeviceError::NoAdapter) => Ok(None),
        found => found,
    }
}

/// Sets a GPU up for the search in `results`, and checks that it counts the first soups just as the CPU does. A
/// mismatch is an error. `None` if cancelled, or if the `auto` engine finds no GPU or has soups too wide for the GPU's
/// boards.
fn open(results: &Results, options: &Options, cancel: &Cancel) -> OpenResult {
    let Results { search, shard, .. } = results;
    let Some(rule) = search.rule.two_states() else { return Ok(None) };
    // `strokes` map the bits of a soup's hash to cells.
    let Some(strokes) = seeds::strokes(search) else {
        let refusal = EngineError::Unsupported { engine: EngineKind::Gpu, what: "search soups that are so wide" };
        return if options.kind == EngineKind::Gpu { Err(refusal) } else { Ok(None) };
    };
    let Some(gpu) = find_gpu(options)? else { return Ok(None) };
    let pipelines = Stage::ALL.iter().map(|stage| stage.pipeline(&gpu, &rule)).collect::<Result<_, _>>()?;
    let capacity = SearchCapacity::new(&gpu, results.remaining(), &search.seed, &strokes, options)?;

    // Run the search's first soups (random starting patterns) on the CPU. The CPU's object counts are the expected
    // answers for testing the GPU, and also show which objects are common.
    let mut worker = SoupWorker::new(search, options);
    let mut expected = Vec::new();
    let mut total = Tally::default();
    let began = Instant::now();
    let turns = SELF_TEST_SOUPS.min(shard.share(search.soups));
    for turn in (0..turns).take_while(|&turn| turn == 0 || began.elapsed() < SELF_TEST_TIME) {
        let mut tally = Tally::default();
        worker.follow(shard.number(turn), &mut tally, cancel);
        expected.push(tally.census());
        total.add(tally);
    }
    // `forms` are the shapes (small repeating clusters of cells) that the GPU recognises.
    let mut gpu_search = GpuSearch {
        gpu,
        pipelines,
        free_tiles: capacity.tiles - 1,
        capacity,
        forms: Forms::new(total.census().ranked().into_iter().map(|(apgcode, _)| apgcode.into())),
        catalogue: Catalogue::new(rule),
        shard: *shard,
        queued: VecDeque::new(),
        spare: Vec::new(),
        serial: 0,
        running: 0,
        next_turn: 0,
    };
    if let Some(catalogue) = worker.catalogue() {
        gpu_search.learn(catalogue);
    }

    let wrong_soup = self_test(&mut gpu_search, &mut worker, &expected, cancel)?;
    if cancel.is_cancelled() {
        return Ok(None);
    }
    if let Some(number) = wrong_soup {
        let soup = search.soup_text(number);
        return Err(DeviceError::Untrusted(format!("its census of soup {soup:?} is not the CPU's")).into());
    }
    Ok(Some(gpu_search))
}

/// Runs the shard's first soups on the GPU, and compares each one's census with the CPU's in `expected`. `worker`
/// finishes the soups that the GPU hands back with their cells. Returns the number of a soup that differs, or `None` if
/// none does.
fn self_test(
    gpu_search: &mut GpuSearch,
    worker: &mut SoupWorker,
    expected: &[Census],
    cancel: &Cancel,
) -> Result<Option<u64>, DeviceError> {
    let shard = gpu_search.shard;
    let mut next = 0;
    let mut wrong_soup = None;
    let mut take = |most: u64| {
        let turns = next..(next + most).min(expected.len() as u64);
        next = turns.end;
        turns
    };
    let mut check = |turn: u64, outcome: SoupOutcome<'_>| {
        let number = shard.number(turn);
        let mut tally = Tally::default();
        match outcome {
            SoupOutcome::Counted(count) => count.add_to(&mut tally, number),
            SoupOutcome::HandedBack(None) => return,
            SoupOutcome::HandedBack(progress) => worker.resume(number, progress.as_ref(), &mut tally, cancel),
        }
        if expected.get(turn as usize) != Some(&tally.census()) {
            wrong_soup = Some(number);
        }
    };
    while !cancel.is_cancelled() && gpu_search.advance(&mut take, &mut check)? {}
    Ok(wrong_soup)
}
