//! Notices, which reach Python as warnings.

use std::ffi::CString;
use std::sync::{Arc, Mutex, PoisonError};

use glidefield_process::notices::Notices;
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;

/// Notices for the user that have not yet been issued as Python warnings. They arise on any thread and without Python's
/// global interpreter lock, so they wait here until the call returns to Python. Clones share the same list.
#[derive(Clone, Default)]
pub(super) struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    /// A receiver of notices for engines and file readers, which adds each notice to this list of waiting warnings.
    pub(crate) fn sink(&self) -> Notices {
        let waiting = Arc::clone(&self.0);
        Notices::to(move |notice| waiting.lock().unwrap_or_else(PoisonError::into_inner).push(notice.to_owned()))
    }

    /// Issues each waiting notice as a `UserWarning`. That fails if the program has turned warnings into errors.
    pub(crate) fn issue(&self, py: Python<'_>) -> PyResult<()> {
        let notices = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        for notice in notices {
            // The 2 is Python's `stacklevel`: it attributes the warning to the caller of the package's Python wrapper.
            PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(notice.replace('\0', " "))?, 2)?;
        }
        Ok(())
    }

    /// Runs `work` with Python's global interpreter lock released, and then issues the waiting notices as Python
    /// warnings, whether `work` failed or not.
    pub(crate) fn detach<T: Send>(&self, py: Python<'_>, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
        let outcome = py.detach(work);
        self.issue(py)?;
        outcome
    }
}
