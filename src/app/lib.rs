//! The window. It holds no simulation logic: it sends commands to a document, and shows that document's status.
//!
//! `workspace::App` is all that is inside the window, and runs under any egui context. `shell` gives it a real one.
//!
//! The modules form layers, and none imports from a layer above its own. From the top:
//!
//! 1. `shell` and `benchmark` drive an `App`, frame by frame.
//! 2. `workspace` owns the tabs, lays the window out, and carries out requests.
//! 3. `dialogs`, `panels`, `menus`, `wall`, `tab`, `canvas` and `finder` are the parts of the window.
//! 4. `scope` is what those parts read, and where they leave their requests.
//! 5. The rest are shared types, widgets and helpers, which know nothing of a `Scope`.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;

/// Runs the tests. Like the program, their executable is also the interpreter of the Lua scripts that it starts.
#[cfg(test)]
fn main() -> std::process::ExitCode {
    glidefield_lua::interpret_if_asked().unwrap_or_else(glidefield_testing::main)
}

mod action;
mod background;
pub mod benchmark;
mod canvas;
mod chord;
mod colour_picker;
mod colours;
mod compositor;
mod dialogs;
mod error;
mod explorer;
mod file_browser;
mod file_purpose;
mod finder;
mod graphics;
mod icons;
mod json_file;
mod kept_tabs;
mod keymap;
mod launch;
mod library;
mod look;
mod manual;
mod marks;
mod menus;
mod numbers;
mod page;
mod panels;
mod rule_name;
mod scope;
mod screen;
mod script;
mod script_list;
mod settings;
mod sheet;
mod shell;
mod tab;
mod tab_id;
#[cfg(test)]
mod tests;
mod thumbnails;
mod toasts;
mod tool;
mod vsync;
mod wall;
mod workspace;

pub use error::AppError;
pub use launch::Launch;
pub use manual::ManualPage;
pub use shell::run;
