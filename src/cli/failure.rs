//! How a command ends early: the sentence that it prints, and its exit status.

use std::any::Any;
use std::error::Error;
use std::io;
use std::process::ExitCode;

use glidefield_format::{ReadError, WriteError};
use glidefield_tasks::BoardError;

use super::notice;
use super::signals::INTERRUPTED;

/// The exit status for options that make no sense together.
const WRONG_USAGE: u8 = 2;
/// The most names of an archive's patterns that an error lists.
const LISTED: usize = 20;

/// Why a command did not finish. Any error converts to one.
#[derive(Debug)]
pub(crate) enum Failure {
    /// Bad input, or a failure to do the work.
    Failed(String),
    /// Options that make no sense together.
    Usage(String),
    /// A script, or part of a batch, has failed and has said why.
    Reported,
    /// Ctrl-C, or a signal like it.
    Interrupted,
    /// The reader of our output has gone, which is no fault.
    Closed,
    /// An archive holds several patterns: the sentence, and their names.
    Choice(String, Vec<String>),
}

impl Failure {
    pub(crate) fn message(sentence: impl Into<String>) -> Self {
        Self::Failed(sentence.into())
    }

    /// Says what happened, and gives the exit status.
    pub(super) fn report(self) -> ExitCode {
        match self {
            Self::Failed(sentence) => notice(&sentence),
            Self::Choice(sentence, names) => {
                notice(&sentence);
                for name in names.iter().take(LISTED) {
                    notice(&format!("  {name}"));
                }
                if names.len() > LISTED {
                    notice("  and more, which `glidefield info` lists");
                }
            }
            Self::Usage(sentence) => {
                notice(&sentence);
                return ExitCode::from(WRONG_USAGE);
            }
            Self::Reported => {}
            Self::Interrupted => return ExitCode::from(INTERRUPTED),
            Self::Closed => return ExitCode::SUCCESS,
        }
        ExitCode::FAILURE
    }
}

impl<E: Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let any: &dyn Any = &error;
        let stream = match any.downcast_ref() {
            Some(WriteError::Io(error)) => Some(error),
            _ => any.downcast_ref::<io::Error>(),
        };
        if stream.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            Self::Closed
        } else if let Some(BoardError::Conflict(sentence)) = any.downcast_ref() {
            Self::Usage((*sentence).to_owned())
        } else if let Some(names) = any.downcast_ref().and_then(ReadError::members) {
            Self::Choice(error.to_string(), names.to_vec())
        } else {
            Self::Failed(error.to_string())
        }
    }
}
