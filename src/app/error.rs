//! The errors that keep the window from opening, or from going on.

use glidefield_device::DeviceError;
use glidefield_render::SpriteError;

/// Why the window could not open, or had to close.
#[derive(Debug, thiserror::Error)]
pub enum AppError {
    /// There is no display on which to open a window.
    #[error("there is no display: {0}")]
    NoDisplay(String),
    /// There is a display, but it refused a window.
    #[error("the window would not open: {0}")]
    Window(String),
    /// No graphics adapter can draw in the window. The text gives the reason for each adapter.
    #[error("{0}; `glidefield doctor` tests each adapter")]
    NoScreen(String),
    /// The GPU failed.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The picture for live cells cannot be used.
    #[error(transparent)]
    Sprite(#[from] SpriteError),
}
