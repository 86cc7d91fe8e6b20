//! The native module of the Python package. `python/glidefield` gives it its face, and has its type stubs.

mod board;
mod errors;
mod integer;
mod picture;
mod planes;
mod warnings;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use errors::{Raise, options};
use glidefield_engine::{Cancel, Options};
use glidefield_format::{Files, Rules};
use glidefield_model::{Pattern, TwoStateRule};
use glidefield_script::{Answerer, Session};
use glidefield_search::{Merged, Results, Search, Searcher, Shard};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use warnings::Warnings;

/// Whether no signal has raised an exception, which is otherwise left in `raised`.
fn is_undisturbed(raised: &mut Option<PyErr>) -> bool {
    *raised = Python::attach(|py| py.check_signals()).err();
    raised.is_none()
}

/// Does `work` without the GIL, and cancels it on Ctrl-C.
fn interruptibly<T: Send>(
    py: Python<'_>,
    warnings: &Warnings,
    work: impl FnOnce(&Cancel) -> PyResult<T> + Send,
) -> PyResult<T> {
    let (cancel, mut raised) = (&Cancel::default(), None);
    let outcome = warnings.detach(py, || {
        std::thread::scope(|scope| {
            let (alive, ended) = std::sync::mpsc::channel::<()>();
            let worker = scope.spawn(move || (work(cancel), drop(alive)).0);
            while ended
                .recv_timeout(Duration::from_millis(50))
                .is_err_and(|why| why == std::sync::mpsc::RecvTimeoutError::Timeout)
            {
                if !cancel.is_cancelled() && !is_undisturbed(&mut raised) {
                    cancel.cancel();
                }
            }
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    });
    raised.map_or(outcome, Err)
}

/// What the `golly` module talks to, where no program has started it.
#[pyclass(name = "Host", module = "glidefield._native")]
struct ScriptHost {
    script: Mutex<(Session, Answerer)>,
    warnings: Warnings,
}

#[pymethods]
impl ScriptHost {
    #[new]
    fn new() -> Self {
        let warnings = Warnings::default();
        let options = Options { notices: warnings.sink(), ..Options::default() };
        let session = Session::on(Pattern::default(), None, files_with(&[], &warnings), options);
        Self { script: Mutex::new((session, Answerer::default())), warnings }
    }

    /// Carries out some requests, and returns any reply.
    fn exchange<'py>(&mut self, py: Python<'py>, mut requests: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        let ((session, answerer), mut raised) = (self.script.get_mut().unwrap_or_else(PoisonError::into_inner), None);
        let mut reply = Vec::new();
        self.warnings.detach(py, || {
            let goes_on = &mut || is_undisturbed(&mut raised);
            while answerer.answer(&mut requests, &mut reply, |request| session.serve(request, goes_on))? {}
            Ok(())
        })?;
        raised.map_or_else(|| Ok(PyBytes::new(py, &reply)), Err)
    }
}

/// The census of a search, as JSON.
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
    let rule: TwoStateRule = rule.parse().raise()?;
    let options = options(engine, None, threads, &warnings)?;
    let search = Search { rule, seed, symmetry: symmetry.parse().map_err(PyValueError::new_err)?, soups };
    interruptibly(py, &warnings, |cancel| {
        let (mut searcher, mut results) =
            (Searcher::new(&search, &options).raise()?, Results::new(search, Shard::WHOLE));
        while results.remaining() > 0 && !cancel.is_cancelled() {
            searcher.round(&mut results, cancel).raise()?;
        }
        Ok(Merged::from(results).json().to_string())
    })
}

/// One of a search's soups, as RLE.
#[pyfunction]
fn soup(text: &str, symmetry: &str) -> PyResult<String> {
    let symmetry = symmetry.parse().map_err(PyValueError::new_err)?;
    glidefield_format::to_rle(&glidefield_search::symmetric_soup(text, TwoStateRule::CONWAY, symmetry)).raise()
}

/// The way to read and save, which also looks for rules in `folders`.
fn files_with(folders: &[PathBuf], warnings: &Warnings) -> Files {
    // The usual places are found once, since that takes longer than making a small board.
    static USUAL: std::sync::LazyLock<Rules> = std::sync::LazyLock::new(|| Rules::installed(&[]));
    Files::new(if folders.is_empty() { USUAL.clone() } else { Rules::installed(folders) }, warnings.sink())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<ScriptHost>()?;
    module.add_class::<board::PyBoard>()?;
    module.add_function(wrap_pyfunction!(search, module)?)?;
    module.add_function(wrap_pyfunction!(soup, module)?)
}
