//! What the `golly` module talks to, where no program has started it.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use glidefield_engine::Options;
use glidefield_model::Pattern;
use glidefield_script::wire::Answerer;
use glidefield_script::{Console, KeepGoing, ScriptError, Session, Terminal};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::warnings::Warnings;
use super::{files_with, is_undisturbed};

/// Python's own streams, which a notebook replaces, by way of two functions in `golly/_terminal.py`.
struct PythonConsole {
    tell: Py<PyAny>,
    read_line: Py<PyAny>,
}

impl Console for PythonConsole {
    fn tell(&mut self, text: &str) {
        Python::attach(|py| {
            if let Err(error) = self.tell.call1(py, (text,)) {
                error.write_unraisable(py, None);
            }
        });
    }

    fn read_line(&mut self, prompt: &str, _keep_going: KeepGoing<'_>) -> Result<String, ScriptError> {
        Python::attach(|py| match self.read_line.call1(py, (prompt,)) {
            Ok(line) => Ok(line.bind(py).to_string()),
            Err(error) if error.is_instance_of::<PyKeyboardInterrupt>(py) => Err(ScriptError::Interrupted),
            Err(error) => Err(error.into()),
        })
    }
}

/// Answers the requests of the `golly` module.
#[pyclass(name = "Host", module = "glidefield._native")]
pub(super) struct ScriptHost {
    script: Mutex<ScriptState>,
    warnings: Warnings,
}

struct ScriptState {
    session: Session,
    terminal: Terminal<PythonConsole>,
    answerer: Answerer,
}

#[pymethods]
impl ScriptHost {
    // Makes a host with one empty board. The engines' messages for the user become Python warnings.
    #[new]
    fn new(tell: Py<PyAny>, read_line: Py<PyAny>) -> Self {
        let warnings = Warnings::default();
        let options = Options { notices: warnings.sink(), ..Options::default() };
        let session = Session::on(Pattern::default(), None, Path::new(""), files_with(&[], &warnings), options);
        let terminal = Terminal::new(PythonConsole { tell, read_line });
        Self { script: Mutex::new(ScriptState { session, terminal, answerer: Answerer::default() }), warnings }
    }

    /// Carries out some requests, and returns any reply.
    // `requests` are a Golly script's calls, encoded as bytes, and the result is the encoded reply. Python's global
    // interpreter lock is released meanwhile. If a signal handler raises an exception, as on Ctrl-C, a long run stops
    // and that exception is returned.
    fn exchange<'py>(&mut self, py: Python<'py>, mut requests: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        let ScriptState { session, terminal, answerer } = self.script.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut raised = None;
        let mut reply = Vec::new();
        self.warnings.detach(py, || {
            let keep_going = &mut || raised.is_none() && is_undisturbed(&mut raised);
            while answerer.answer(&mut requests, &mut reply, |request| session.serve(request, terminal, keep_going))? {}
            Ok(())
        })?;
        raised.map_or_else(|| Ok(PyBytes::new(py, &reply)), Err)
    }
}
