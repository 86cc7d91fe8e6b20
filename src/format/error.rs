//! Why a pattern cannot be read or saved.

use std::{fmt, io};

use glidefield_model::TooLarge;
use glidefield_model::rule::RuleError;

use super::file_format::Format;

/// Why a pattern cannot be read, and where. It prints as `file:line:column: cause`.
#[derive(Debug)]
pub struct ReadError {
    /// The name of the file.
    pub file: String,
    /// The line, from 1, if one is at fault.
    pub line: Option<u64>,
    /// The character within it, from 1.
    pub column: Option<u64>,
    /// What is wrong.
    pub cause: Cause,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The system cannot read it, or its compression is damaged.
    #[error("{}", without_error_number(.0))]
    Io(#[from] io::Error),
    /// It holds nothing but blanks.
    #[error("the file is empty")]
    Empty,
    /// It is in no known format.
    #[error(
        "this is not a pattern in any known format (RLE, .cells, Life 1.05 or 1.06, macrocell, MCell, \
         apgcode, points, PNG)"
    )]
    Unrecognised,
    /// Its rule or grid is wrong, or not supported.
    #[error(transparent)]
    Rule(#[from] RuleError),
    /// Its rule has no file, in the places that this names.
    #[error("{0}")]
    NoRule(String),
    /// It breaks its format.
    #[error("{0}")]
    Malformed(String),
    /// It is past one of the [`super::limits`].
    #[error("{0}")]
    Limit(String),
    /// It is an archive of several patterns, with these names.
    #[error(
        "the archive holds {} patterns; add one's name to the path, as in ARCHIVE/{}",
        .0.len(), .0.first().map_or("NAME", String::as_str)
    )]
    Several(Vec<String>),
}

impl From<TooLarge> for Cause {
    fn from(error: TooLarge) -> Self {
        Self::Limit(error.to_string())
    }
}

/// The system's message, without its error number.
fn without_error_number(error: &io::Error) -> String {
    let message = error.to_string();
    message.split(" (os error").next().unwrap_or_default().to_owned()
}

impl ReadError {
    /// The patterns to choose from, if the file is an archive of several. Each opens as `archive.join(name)`.
    pub fn members(&self) -> Option<&[String]> {
        match &self.cause {
            Cause::Several(names) => Some(names),
            _ => None,
        }
    }

    pub(super) fn malformed(mistake: impl Into<String>) -> Self {
        Cause::Malformed(mistake.into()).into()
    }

    /// Puts the error on line `number`, unless the number is 0, or the error already has a line or a file.
    pub(super) fn on_line(self, number: u64) -> Self {
        if self.line.is_some() || number == 0 || !self.file.is_empty() {
            return self;
        }
        Self { line: Some(number), ..self }
    }

    /// Puts the error in `file`, unless it already has a file.
    pub(super) fn in_file(self, file: &str) -> Self {
        if self.file.is_empty() { Self { file: file.to_owned(), ..self } } else { self }
    }
}

impl<T: Into<Cause>> From<T> for ReadError {
    fn from(cause: T) -> Self {
        Self { file: String::new(), line: None, column: None, cause: cause.into() }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        for number in [self.line, self.column].into_iter().flatten() {
            write!(f, ":{number}")?;
        }
        write!(f, "{}{}", if self.file.is_empty() && self.line.is_none() { "" } else { ": " }, self.cause)
    }
}

impl std::error::Error for ReadError {}

/// Why a pattern cannot be saved. Any file that was there is still whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The name does not say which format to write.
    #[error("{0}: the name must end in .rle, .mc, .cells, .lif, .points or .png, with .gz after it to compress")]
    Extension(String),
    /// The format holds only two states.
    #[error("{0} holds only live and dead cells, and the pattern has more states; save it as .rle or .mc")]
    States(Format),
    /// The format has no room for a table, and the rule's name would not find it from there.
    #[error("{format} cannot hold the table of {rule}, and no {rule}.rule there is the same; save it as .rle or .mc")]
    Table {
        /// The format that was asked for.
        format: Format,
        /// The rule's name.
        rule: String,
    },
    /// This process has read the file, which holds more than would replace it.
    #[error("{file} is an input, and saving over it would lose {lost}; give the output another name")]
    WouldLose {
        /// The name of the file.
        file: String,
        /// What it holds, in words.
        lost: String,
    },
    /// The format is only read.
    #[error("{0} files are read, but not written")]
    ReadOnly(Format),
    /// The pattern can only be saved as a tree.
    #[error(transparent)]
    Tree(#[from] TooLarge),
    /// The pattern is past one of the format's [`super::limits`].
    #[error("the pattern is too large for {format}, which is limited to {limit}; save it as .mc")]
    Limit {
        /// The format that was asked for.
        format: Format,
        /// What it can hold.
        limit: &'static str,
    },
    /// No file could give the pattern back, for this reason.
    #[error("the pattern cannot be saved: {0}")]
    Unreadable(String),
    /// The system cannot write a stream.
    #[error("{}", without_error_number(.0))]
    Io(#[from] io::Error),
    /// The system cannot write a file.
    #[error("cannot save {file}: {}", without_error_number(.error))]
    File {
        /// The name of the file.
        file: String,
        /// What the system said.
        error: io::Error,
    },
}
