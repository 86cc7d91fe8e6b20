//! Which of Python's exceptions each error becomes.

use std::any::Any;
use std::io;

use glidefield_engine::{EngineError, Options};
use glidefield_find::FindError;
use glidefield_format::{Cause, ReadError, WriteError};
use glidefield_model::TooLarge;
use glidefield_search::SearchError;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use super::warnings::Warnings;

/// Turns the error of a Rust result into the fitting Python exception.
pub(super) trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

/// Makes the Python exception for `error`, with the message `text`: an `OSError` for a failed read or write, a
/// `MemoryError` for a lack of memory, a `RuntimeError` for a fault of the GPU, and otherwise a `ValueError`.
fn exception(error: &dyn Any, text: String) -> PyErr {
    let read_failure = error.downcast_ref::<ReadError>().and_then(|error| match &error.cause {
        Cause::Io(cause) => Some(cause),
        _ => None,
    });
    let write_failure = error.downcast_ref().and_then(|error| match error {
        WriteError::Io(cause) | WriteError::File { error: cause, .. } => Some(cause),
        _ => None,
    });
    if let Some(cause) = read_failure.or(write_failure) {
        return io::Error::new(cause.kind(), text).into();
    }
    if let Some(SearchError::Engine(error)) = error.downcast_ref() {
        return exception(error, text);
    }
    match error.downcast_ref() {
        Some(FindError::Engine(error)) => return exception(error, text),
        Some(FindError::Disproved | FindError::Panicked) => return PyRuntimeError::new_err(text),
        _ => {}
    }
    if error.is::<TooLarge>() {
        return PyMemoryError::new_err(text);
    }
    match error.downcast_ref() {
        Some(EngineError::Memory { .. } | EngineError::TooLarge(_)) => PyMemoryError::new_err(text),
        Some(EngineError::Device(_)) => PyRuntimeError::new_err(text),
        _ => PyValueError::new_err(text),
    }
}

impl<T, E: std::error::Error + 'static> Raise<T> for Result<T, E> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| exception(&error, error.to_string()))
    }
}

/// Builds an engine's options from Python's arguments: the `engine`'s name, a `memory` limit in bytes, and a number of
/// `threads`. `None` means the default. The engine's messages for the user go to `warnings`. An unknown name or a 0 is
/// a `ValueError`.
pub(super) fn options(
    engine: &str,
    memory: Option<u64>,
    threads: Option<usize>,
    warnings: &Warnings,
) -> PyResult<Options> {
    if threads == Some(0) || memory == Some(0) {
        return Err(PyValueError::new_err("threads and memory are at least 1"));
    }
    Ok(Options {
        memory,
        threads,
        notices: warnings.sink(),
        ..Options::on(engine.parse().map_err(PyValueError::new_err)?)
    })
}
