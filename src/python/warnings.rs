//! Notices, which reach Python as warnings.

use std::ffi::CString;
use std::sync::{Arc, Mutex, PoisonError};

use glidefield_process::notices::Notices;
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;

/// Messages from engines and file readers that have not yet been issued as Python warnings. The messages arise on any
/// thread and without Python's global interpreter lock, so they wait here until the call returns to Python. Clones
/// share the same list.
#[derive(Clone, Default)]
pub(super) struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    /// Returns a callback for engines and file readers, which adds each of their messages for the user to this list of
    /// pending Python warnings.
    pub(crate) fn sink(&self) -> Notices {
        let waiting = Arc::clone(&self.0);
        Notices::to(move |notice| waiting.lock().unwrap_or_else(PoisonError::into_inner).push(notice.to_owned()))
    }

    /// Issues each pending message from an engine or file reader as a Python `UserWarning`. Fails if the Python program
    /// has turned warnings into errors.
    pub(crate) fn issue(&self, py: Python<'_>) -> PyResult<()> {
        let notices = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        for notice in notices {
            // The 2 is Python's `stacklevel`: it attributes the warning to the caller of the package's Python wrapper.
            PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(notice.replace('\0', " "))?, 2)?;
        }
        Ok(())
    }

    /// Runs `work` with Python's global interpreter lock released. Then, whether `work` failed or not, issues the
    /// pending messages from engines and file readers as Python warnings.
    pub(crate) fn detach<T: Send>(&self, py: Python<'_>, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
        let outcome = py.detach(work);
        self.issue(py)?;
        outcome
    }
}
