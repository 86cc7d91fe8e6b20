//! The native module of the Python package. `python/glidefield` wraps it in the public API, and has its type stubs.
//!
//! Slow work is done without the global interpreter lock (GIL), so that other Python threads can run meanwhile.

mod board;
mod errors;
mod find;
mod integer;
mod picture;
mod planes;
mod script;
mod warnings;

use std::path::PathBuf;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use errors::{Raise, options};
use glidefield_engine::Cancel;
use glidefield_format::{Files, Rules};
use glidefield_model::TwoStateRule;
use glidefield_search::{Merged, Results, Search, Searcher, Shard};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warnings::Warnings;

/// How often work that runs on another thread is checked for Ctrl-C.
const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs Python's signal handlers, and returns `false` if one raised an exception, which is then left in `raised`.
fn is_undisturbed(raised: &mut Option<PyErr>) -> bool {
    *raised = Python::attach(|py| py.check_signals()).err();
    raised.is_none()
}

/// Runs `work` on another thread with Python's global interpreter lock released, while this thread checks for signals.
/// If a signal handler raises an exception, as on Ctrl-C, `work` is cancelled and that exception is returned.
fn interruptibly<T: Send>(
    py: Python<'_>,
    warnings: &Warnings,
    work: impl FnOnce(&Cancel) -> PyResult<T> + Send,
) -> PyResult<T> {
    let cancel = &Cancel::default();
    let mut raised = None;
    let outcome = warnings.detach(py, || {
        std::thread::scope(|scope| {
            // Nothing is sent on this channel. The worker thread drops `alive` when it finishes, and the waiting thread
            // sees `ended` disconnect.
            let (alive, ended) = std::sync::mpsc::channel::<()>();
            let worker = scope.spawn(move || {
                let outcome = work(cancel);
                drop(alive);
                outcome
            });
            while ended.recv_timeout(SIGNAL_POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if !cancel.is_cancelled() && !is_undisturbed(&mut raised) {
                    cancel.cancel();
                }
            }
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    });
    raised.map_or(outcome, Err)
}

/// The census of a search, as JSON.
// Runs `soups` random starting patterns under `rule` until they settle, and counts the objects that they leave (the
// census). Each soup is made from the hash of `seed` followed by its number. `symmetry` is a name such as "C1". Each
// `round` is about a second of searching, and Ctrl-C cancels the search.
#[pyfunction]
fn search(
    py: Python<'_>,
    rule: &str,
    seed: String,
    symmetry: &str,
    soups: u64,
    engine: &str,
    threads: Option<usize>,
) -> PyResult<String> {
    let warnings = Warnings::default();
    let spec = files_with(&[], &warnings).find_rule(rule).raise()?;
    if spec.grid.is_some() {
        return Err(PyValueError::new_err(format!("{rule:?} has a grid, and soups run on the plane")));
    }
    let rule = glidefield_search::rule_for_search(&spec.rule);
    let options = options(engine, None, threads, &warnings)?;
    let search = Search { rule, seed, symmetry: symmetry.parse().map_err(PyValueError::new_err)?, soups };
    interruptibly(py, &warnings, |cancel| {
        let mut searcher = Searcher::new(&search, &options).raise()?;
        let mut results = Results::new(search, Shard::WHOLE);
        while results.remaining() > 0 && !cancel.is_cancelled() {
            searcher.round(&mut results, cancel).raise()?;
        }
        Ok(Merged::from(results).json().to_string())
    })
}

/// One of a search's soups, as RLE.
// A soup is a random starting pattern, made from the hash of `text`, which is a search's seed followed by the soup's
// number. `symmetry` is a name such as "C1", and an unknown name is a `ValueError`. The RLE text always names Conway's
// rule, since the cells do not depend on the rule.
#[pyfunction]
fn soup(text: &str, symmetry: &str) -> PyResult<String> {
    let symmetry = symmetry.parse().map_err(PyValueError::new_err)?;
    glidefield_format::to_rle(&glidefield_search::symmetric_soup(text, TwoStateRule::CONWAY, symmetry)).raise()
}

/// Makes the reader and writer of pattern files. It looks for rule files in `folders` as well as in the usual places.
/// Its messages for the user about those files go to `warnings`.
fn files_with(folders: &[PathBuf], warnings: &Warnings) -> Files {
    // The usual rule folders are looked up only once, since that takes longer than making a small board.
    static USUAL: std::sync::LazyLock<Rules> = std::sync::LazyLock::new(|| Rules::installed(&[]));
    Files::new(if folders.is_empty() { USUAL.clone() } else { Rules::installed(folders) }, warnings.sink())
}

// Fills in the Python module `glidefield._native` on import, with its version, classes and functions.
#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<script::ScriptHost>()?;
    module.add_class::<board::PyBoard>()?;
    module.add_class::<find::PySearch>()?;
    module.add_function(wrap_pyfunction!(find::names_piece, module)?)?;
    module.add_function(wrap_pyfunction!(find::ships, module)?)?;
    module.add_function(wrap_pyfunction!(find::unstable_cells, module)?)?;
    module.add_function(wrap_pyfunction!(search, module)?)?;
    module.add_function(wrap_pyfunction!(soup, module)?)
}
