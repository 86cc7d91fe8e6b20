//! A fast, exact simulator for cellular automata.
//!
//! Read a [`Pattern`], put it on a [`Board`], step it, and count or save it:
//!
//! ```
//! use glidefield::{BigUint, Board, EngineKind};
//!
//! let acorn = glidefield::read_bytes(b"x = 7, y = 3\nbo$3bo$2o2b3o!", "acorn.rle")?.pattern;
//! let mut board = Board::new(&acorn, EngineKind::Auto)?;
//! board.advance(5206u32)?;
//! assert_eq!(board.population()?, Some(633u32.into()));
//!
//! // Only the gliders move now, and `Auto` sees that HashLife can take them any distance.
//! board.advance(BigUint::from(1u8) << 100)?;
//! assert_eq!(board.engine(), EngineKind::HashLife);
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("far.mc");
//! glidefield::save(&board.pattern()?, &path)?;
//! assert_eq!(glidefield::read_path(&path)?.pattern.body.count(), 633u32.into());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! They take a [`Rule`] of any family: Generations, History, a `.rule` table or Larger than Life. A notice, such as
//! that of an unknown field in a file, goes to standard error unless you call [`set_notice_handler`].
//!
//! With `default-features = false` only the library is built, with no window and no command line.
//! A program that only reads and writes patterns can depend on `glidefield-format` instead, and compile no GPU code.
//!
//! What is documented here keeps working in later releases. What is hidden is there for the program's other crates, and
//! may change at any time.

/// The example in the manual runs as a test.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

#[doc(inline)]
pub use glidefield_engine::{Board, EngineError, EngineKind};
#[doc(inline)]
pub use glidefield_format::{
    Format, Loaded, ReadError, WriteError, read_bytes, read_path, read_path_with_rules, read_rule, save, to_bytes,
    viewer::is_frame_note,
};
#[doc(inline)]
pub use glidefield_model::{
    Axis, BigPoint, Body, Border, Bounds, Cells, Grid, Join, Pattern, Point, Rect, Rule, Setting, TooLarge, Topology,
    TwoStateRule,
};
#[doc(inline)]
pub use glidefield_process::notices::set_notice_handler;
pub use num_bigint::{BigInt, BigUint};
