//! The window. It holds no simulation logic: it sends commands to a document, and shows that document's status.
//!
//! [`App`] is all that is inside the window, and runs under any egui context. `shell` gives it a real one.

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
pub mod explorer;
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

pub use action::Action;
use compositor::Compositor;
use glidefield_device::DeviceError;
use glidefield_engine::Options;
use glidefield_format::Rules;
use glidefield_render::SpriteError;
use glidefield_tasks::BoardOptions;
use scope::{Request, Scope};
pub use settings::Folders;
pub use shell::run;
pub use workspace::{App, Host};

/// What the command line asks the window to open.
#[derive(Clone, Default)]
pub struct Launch {
    pub file: Option<PathBuf>,
    /// Each of these gets a tab too.
    pub more_files: Vec<PathBuf>,
    pub board: BoardOptions,
    pub rules: Rules,
    pub engine: Options,
    pub sprite: Option<PathBuf>,
}

/// Why there is no window.
#[derive(Debug, thiserror::Error)]
pub enum AppError {
    /// There is no display to open one on.
    #[error("there is no display: {0}")]
    NoDisplay(String),
    #[error("the window would not open: {0}")]
    Window(String),
    /// No adapter can draw on it, each for the reason given.
    #[error("{0}; `glidefield doctor` tests each adapter")]
    NoScreen(String),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Sprite(#[from] SpriteError),
}
