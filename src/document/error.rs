//! Why a command was not carried out.

use glidefield_device::DeviceError;
use glidefield_engine::EngineError;
use glidefield_format::{ReadError, WriteError};
use glidefield_model::TooLarge;
use glidefield_render::export::ExportError;
use glidefield_tasks::BoardError;

/// Why a command was not carried out. The board is as it was.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Read(Box<ReadError>),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Board(#[from] BoardError),
    /// A [`Transform`](super::Transform) has refused the cells.
    #[error(transparent)]
    Transform(Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Export(#[from] ExportError),
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    #[error("{}: {cause}", file.display())]
    File { file: std::path::PathBuf, cause: std::io::Error },
    /// The command makes no sense for the board as it is, or passes a limit.
    #[error("{0}")]
    Refused(&'static str),
    /// A fault in the program.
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

    /// The fault of the GPU that caused it, if one did.
    pub(super) fn of_device(&self) -> Option<&DeviceError> {
        match self {
            Self::Engine(EngineError::Device(error))
            | Self::Export(ExportError::Engine(EngineError::Device(error))) => Some(error),
            _ => None,
        }
    }
}
