//! Which of Python's exceptions each error becomes.

use std::any::Any;
use std::io;

use glidefield_engine::{EngineError, Options};
use glidefield_format::{Cause, ReadError, WriteError};
use glidefield_model::TooLarge;
use glidefield_search::SearchError;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use super::warnings::Warnings;

pub(super) trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

fn exception(error: &dyn Any, text: String) -> PyErr {
    let of_file = error.downcast_ref::<ReadError>().and_then(|error| match &error.cause {
        Cause::Io(cause) => Some(cause),
        _ => None,
    });
    let of_saving = error.downcast_ref().and_then(|error| match error {
        WriteError::Io(cause) | WriteError::File { error: cause, .. } => Some(cause),
        _ => None,
    });
    if let Some(cause) = of_file.or(of_saving) {
        return io::Error::new(cause.kind(), text).into();
    }
    match (error.downcast_ref(), error.downcast_ref()) {
        (_, Some(SearchError::Engine(error))) => exception(error, text),
        (Some(EngineError::Memory { .. } | EngineError::TooLarge(_)), _) => PyMemoryError::new_err(text),
        (Some(EngineError::Device(_)), _) => PyRuntimeError::new_err(text),
        _ if error.is::<TooLarge>() => PyMemoryError::new_err(text),
        _ => PyValueError::new_err(text),
    }
}

impl<T, E: std::error::Error + 'static> Raise<T> for Result<T, E> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| exception(&error, error.to_string()))
    }
}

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
