//! The library's front door. Its types for two states are a view of those for any rule.

mod any;
mod board;
mod pattern;

pub use any::{AnyBoard, AnyPattern};
pub use board::Board;
pub use pattern::{Loaded, Pattern, Setting, read_bytes, read_path, save};
