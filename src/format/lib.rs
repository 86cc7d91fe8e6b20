//! Pattern files. A file passes through `container` (gzip, zip), `text` (decoding, line ends), `wrapping` (what
//! forums and email add) and `detect`. Then the format's reader fills in a `PatternBuilder`, which alone decides what
//! rule, grid and position mean together.
//!
//! Readers stream, and refuse what passes a limit in [`limits`] before they spend the memory. Writers put what their
//! format has no field for into one comment (`extras`), so that all of it comes back.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

/// The [`ReadError`] for a file that breaks its format.
macro_rules! malformed {
    ($($sentence:tt)*) => { $crate::error::ReadError::malformed(format!($($sentence)*)) };
}

/// The [`ReadError`] for a file that is past one of the [`limits`].
macro_rules! past_limit {
    ($($sentence:tt)*) => { $crate::error::ReadError::from($crate::error::Cause::Limit(format!($($sentence)*))) };
}

pub mod apgcode;
mod api;
mod archive;
mod container;
mod detect;
mod enhancement;
mod error;
mod extras;
mod file_format;
mod files;
mod green_red;
mod header;
mod inputs;
mod label;
mod life;
pub mod limits;
mod loaded;
mod macrocell;
mod mcell;
mod mcell_games;
mod notices;
mod outline;
mod pattern_builder;
mod pen;
mod placing;
mod plaintext;
mod png;
mod point_syntax;
mod points;
mod prose;
mod remarks;
mod rle;
mod rule_resolver;
mod rules;
mod runs;
mod save;
mod states;
mod stream;
mod strings;
mod text;
pub mod values;
pub mod viewer;
mod wrapping;
mod written_text;
mod xlife;

pub use api::{read_bytes, read_path, read_path_with_rules, read_rule, save, to_bytes};
pub use error::{Cause, ReadError, WriteError};
pub use extras::golly_background;
pub use file_format::{Format, READ_EXTENSIONS};
pub use files::{Files, input_name};
#[doc(inline)]
pub use glidefield_model::{
    Axis, BigPoint, Body, Border, Bounds, Cells, Grid, Join, Pattern, Point, Rect, Rule, Setting, TooLarge, Topology,
    TwoStateRule,
};
#[doc(inline)]
pub use glidefield_process::notices::set_notice_handler;
pub use inputs::{is_same_file, note_dropped};
pub use loaded::{Fold, Loaded, Placement, Puzzle};
pub use placing::{align, golly_corner, is_drawn_from_anchor};
pub use point_syntax::parse_points;
pub use rules::{Rules, golly_rules, user_rules};
pub use save::{Destination, check_writable, free_name, rescue, to_rle};
