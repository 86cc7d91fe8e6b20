//! The window. It holds no simulation logic: it sends commands to a document, and shows that document's status.
//!
//! `App` is all that is inside the window, and runs under any egui context. `shell` gives it a real one.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod action;
mod background;
pub mod benchmark;
mod canvas;
mod compositor;
mod dialogs;
mod explorer;
mod graphics;
mod icons;
mod library;
mod look;
mod menus;
mod numbers;
mod panels;
mod scope;
mod screen;
mod script;
mod settings;
mod sheet;
mod shell;
mod tab;
#[cfg(test)]
mod tests;
mod thumbnails;
mod toasts;
mod vsync;
mod wall;
mod workspace;

use std::path::PathBuf;

use action::Action;
use compositor::Compositor;
use glidefield_device::DeviceError;
use glidefield_engine::Options;
use glidefield_format::Rules;
use glidefield_render::SpriteError;
use glidefield_tasks::BoardOptions;
use scope::{Request, Scope};
use settings::Folders;
pub use shell::run;
use workspace::{App, WindowHost};

/// What the command line asks the window to open.
#[derive(Clone, Default)]
pub struct Launch {
    /// The pattern for the first tab.
    pub file: Option<PathBuf>,
    /// Each of these gets a tab too.
    pub more_files: Vec<PathBuf>,
    /// The rule, board and soup that were asked for.
    pub board: BoardOptions,
    /// Where `.rule` files are looked for.
    pub rules: Rules,
    /// How each board is stepped.
    pub engine: Options,
    /// A picture for live cells.
    pub sprite: Option<PathBuf>,
}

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
