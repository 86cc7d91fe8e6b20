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
    /// The number of the line at fault, counted from 1, or `None` if no single line is.
    pub line: Option<u64>,
    /// The position in the line of the character at fault, counted from 1, if it is known.
    pub column: Option<u64>,
    /// What is wrong.
    pub cause: Cause,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The system cannot read the file, or the file's compression is damaged.
    #[error("{}", without_error_number(.0))]
    Io(#[from] io::Error),
    /// The file holds nothing but white space.
    #[error("the file is empty")]
    Empty,
    #[error(
        "this is not a pattern in any known format (RLE, .cells, Life 1.05 or 1.06, macrocell, MCell, \
         apgcode, points, PNG)"
    )]
    /// The file is in no known format.
    Unrecognised,
    /// The file's rule or grid is wrong, or not supported.
    #[error(transparent)]
    Rule(#[from] RuleError),
    /// No `.rule` file was found for the pattern's rule. The message lists the places that were searched.
    #[error("{0}")]
    NoRule(String),
    /// The file breaks the syntax of its format, as the message explains.
    #[error("{0}")]
    Malformed(String),
    /// The file exceeds one of the [`super::limits`], which the message names.
    #[error("{0}")]
    Limit(String),
    #[error(
        "the archive holds {} patterns; add one's name to the path, as in ARCHIVE/{}",
        .0.len(), .0.first().map_or("NAME", String::as_str)
    )]
    /// The file is a zip archive of several patterns, and none was chosen. These are their paths within it.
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

    /// Attaches the line `number` to the error, unless the error already has a line or a file. 0 means no line.
    pub(super) fn on_line(self, number: u64) -> Self {
        if self.line.is_some() || number == 0 || !self.file.is_empty() {
            return self;
        }
        Self { line: Some(number), ..self }
    }

    /// Attaches the name `file` to the error, unless the error already names a file.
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
    /// Writes `file:line:column: cause`, leaving out the parts that are not known.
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
    /// The output file's name, given here, has no extension that says which format to write.
    #[error("{0}: the name must end in .rle, .mc, .cells, .lif, .points or .png, with .gz after it to compress")]
    Extension(String),
    /// The pattern has more than two states, and this format holds only two.
    #[error("{0} holds only live and dead cells, and the pattern has more states; save it as .rle or .mc")]
    States(Format),
    /// The format cannot embed the rule's table, and a reader of the saved file would not find the same rule by name.
    #[error("{format} cannot hold the table of {rule}, and no {rule}.rule there is the same; save it as .rle or .mc")]
    Table {
        /// The format that was asked for.
        format: Format,
        /// The rule's name.
        rule: String,
    },
    /// This process has read the file, and saving over it would lose something that the new pattern does not hold.
    #[error("{file} is an input, and saving over it would lose {lost}; give the output another name")]
    WouldLose {
        /// The name of the file.
        file: String,
        /// A description of what saving over the file would lose.
        lost: String,
    },
    /// The format can be read, but not written.
    #[error("{0} files are read, but not written")]
    ReadOnly(Format),
    /// The pattern is too large to expand from its quadtree into separate cells.
    #[error(transparent)]
    Tree(#[from] TooLarge),
    /// The pattern is past one of the format's [`super::limits`].
    #[error("the pattern is too large for {format}, which is limited to {limit}; save it as .mc")]
    Limit {
        /// The format that was asked for.
        format: Format,
        /// A description of the most that the format can hold.
        limit: &'static str,
    },
    /// The saved file could not be read back as the same pattern. The string says why.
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
