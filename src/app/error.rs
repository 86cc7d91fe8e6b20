//! The errors that keep the window from opening, or from going on.

use glidefield_device::DeviceError;
use glidefield_render::SpriteError;

/// Why there is no window.
#[derive(Debug, thiserror::Error)]
pub enum AppError {
    /// There is no display to open one on.
    #[error("there is no display: {0}")]
    NoDisplay(String),
    /// There is a display, but it refused a window.
    #[error("the window would not open: {0}")]
    Window(String),
    /// No adapter can draw on it, each for the reason given.
    #[error("{0}; `glidefield doctor` tests each adapter")]
    NoScreen(String),
    /// The GPU failed.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The picture for live cells cannot be used.
    #[error(transparent)]
    Sprite(#[from] SpriteError),
}
