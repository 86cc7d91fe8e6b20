//! Notices, which reach Python as warnings.

use std::ffi::CString;
use std::sync::{Arc, Mutex, PoisonError};

use glidefield_process::notices::Notices;
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;

/// The notices that have not been issued yet. They arise on any thread and without the GIL, so they wait here until the
/// call returns to Python. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    pub(crate) fn sink(&self) -> Notices {
        let waiting = Arc::clone(&self.0);
        Notices::to(move |notice| waiting.lock().unwrap_or_else(PoisonError::into_inner).push(notice.to_owned()))
    }

    /// Issues each waiting notice as a `UserWarning`. That fails if the program has turned warnings into errors.
    pub(crate) fn issue(&self, py: Python<'_>) -> PyResult<()> {
        let notices = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        for notice in notices {
            PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(notice.replace('\0', " "))?, 2)?;
        }
        Ok(())
    }

    /// Does `work` without the GIL, and then issues the notices, whether it failed or not.
    pub(crate) fn detach<T: Send>(&self, py: Python<'_>, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
        let outcome = py.detach(work);
        self.issue(py)?;
        outcome
    }
}
