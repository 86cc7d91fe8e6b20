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
/// The most pattern names that an error lists when a zip archive holds several patterns.
const LISTED: usize = 20;

/// Why a command did not finish. Any error converts to a `Failure`.
#[derive(Debug)]
pub(crate) enum Failure {
    /// Bad input, or a failure to do the work, with the message to print.
    Failed(String),
    /// Options that make no sense together.
    Usage(String),
    /// A script, or one of several boards, has failed, and its error has already been printed.
    Reported,
    /// Ctrl-C, or a signal like it.
    Interrupted,
    /// The program that reads our standard output has closed the pipe. This exits with success.
    Closed,
    /// An archive holds several patterns, and the user must choose one. The fields are the error message and the
    /// patterns' names.
    Choice(String, Vec<String>),
}

impl Failure {
    pub(crate) fn message(sentence: impl Into<String>) -> Self {
        Self::Failed(sentence.into())
    }

    /// Prints the failure's message, if it has one, to standard error, and returns the exit status for the process.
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
    /// Classifies any error by its type: a broken pipe, conflicting options, an archive of several patterns, or else an
    /// ordinary failure with the error's message.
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
