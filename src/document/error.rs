//! Why a command was not carried out.

use glidefield_device::DeviceError;
use glidefield_engine::EngineError;
use glidefield_format::{ReadError, WriteError};
use glidefield_model::TooLarge;
use glidefield_render::export::ExportError;
use glidefield_tasks::BoardError;

/// Why a command to a document was not carried out. The board is left unchanged.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    /// An engine could not hold, step or edit the board, or the GPU has failed or is missing.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// A pattern or a rule could not be read.
    #[error(transparent)]
    Read(Box<ReadError>),
    /// The cells could not be saved, or turned into text for the clipboard.
    #[error(transparent)]
    Write(#[from] WriteError),
    /// The cells and the options do not make a board, as when the pattern does not fit.
    #[error(transparent)]
    Board(#[from] BoardError),
    /// A [`Transform`](super::Transform) has refused the cells.
    #[error(transparent)]
    Transform(Box<dyn std::error::Error + Send + Sync>),
    /// A picture or an animation was not written.
    #[error(transparent)]
    Export(#[from] ExportError),
    /// The command needs the pattern expanded into individual cells, and they are too many for memory.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    /// The system could not read or write an autosave, or write the graph's CSV.
    #[error("{}: {cause}", file.display())]
    File {
        /// The file or folder that was being used.
        file: std::path::PathBuf,
        /// The system's own error.
        cause: std::io::Error,
    },
    /// The command makes no sense for the board as it is, or exceeds a limit. The text tells the user why.
    #[error("{0}")]
    Refused(&'static str),
    /// The command panicked, which is a bug in the program.
    #[error("an internal error stopped the last action")]
    Panicked,
}

impl From<ReadError> for DocumentError {
    fn from(error: ReadError) -> Self {
        Self::Read(error.into())
    }
}

impl DocumentError {
    pub(super) const NO_GPU: Self = Self::Engine(EngineError::Device(DeviceError::NoAdapter));

    /// The fault of the GPU that caused this error, or `None` if the error had another cause.
    pub(super) fn of_device(&self) -> Option<&DeviceError> {
        match self {
            Self::Engine(EngineError::Device(error))
            | Self::Export(ExportError::Engine(EngineError::Device(error))) => Some(error),
            _ => None,
        }
    }
}
