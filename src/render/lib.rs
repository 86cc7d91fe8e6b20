//! Turns samples of a board into pixels: the camera, the colours, the labels, and the one render pass that the window
//! and the exporters share.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod camera;
pub mod export;
mod layout;
mod lettering;
mod marks;
mod palette;
mod pass;
mod picture;
mod raster;
mod scene;
mod software;
mod sprite;
mod states;
mod trails;

pub use camera::Camera;
pub use layout::CellLayout;
pub use marks::{Figure, Mark, MarkedView, Text};
pub use palette::{Colouring, Palette, Style, Theme};
pub use pass::{Drawing, Renderer};
pub use picture::{OverlayTexture, Picture};
pub use raster::Raster;
pub use scene::Scene;
pub use sprite::{Sprite, SpriteError};
pub use states::icon_pixels;
pub use trails::Trails;
