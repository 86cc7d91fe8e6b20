//! Pictures for live cells.

use std::path::Path;
use std::sync::Arc;

use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, RgbaImage};

/// Why an image file cannot be used to draw live cells.
#[derive(Debug, thiserror::Error)]
#[error("{file}: not usable as a PNG or JPEG picture: {cause}")]
pub struct SpriteError {
    file: String,
    cause: ImageError,
}

/// A square picture and its mip levels, in RGBA with the colours multiplied by alpha.
#[derive(Clone, Debug)]
pub struct Sprite(Arc<[u8]>);

impl Sprite {
    /// The side of the largest mip level, in pixels: as large as a cell is ever drawn.
    pub(super) const SIDE: u32 = 256;
    pub(super) const LEVELS: u32 = Self::SIDE.ilog2() + 1;

    /// Loads the picture for live cells from the PNG or JPEG file at `path`. If there is no such file and `path` is the
    /// name of a built-in picture, loads that instead.
    pub fn open(path: &Path) -> Result<Self, SpriteError> {
        let built_in = glidefield_assets::SPRITES.iter().find(|(name, _)| path == Path::new(name) && !path.is_file());
        let image = match built_in {
            Some((_, bytes)) => image::load_from_memory(bytes),
            None => decode(path),
        };
        image.map(Self::new).map_err(|cause| SpriteError { file: path.display().to_string(), cause })
    }

    /// Makes a sprite of `image`: multiplies its colours by alpha, scales it to fit a transparent square of `SIDE`
    /// pixels, centres it there, and computes every mip level.
    fn new(image: DynamicImage) -> Self {
        let mut image = image.into_rgba8();
        for pixel in image.pixels_mut() {
            let alpha = u16::from(pixel[3]);
            for channel in &mut pixel.0[..3] {
                *channel = (u16::from(*channel) * alpha / 255) as u8;
            }
        }
        // Scale a small image, taken for pixel art, by nearest neighbour so that it stays crisp, and filter a larger
        // one. Both keep their proportions.
        let small = image.width().max(image.height()) <= Self::SIDE / 4;
        let filter = if small { FilterType::Nearest } else { FilterType::Triangle };
        let fitted = DynamicImage::from(image).resize(Self::SIDE, Self::SIDE, filter).into_rgba8();
        let mut square = RgbaImage::new(Self::SIDE, Self::SIDE);
        let [x, y] = [fitted.width(), fitted.height()].map(|side| i64::from(Self::SIDE - side) / 2);
        imageops::replace(&mut square, &fitted, x, y);
        let level =
            |level: u32| imageops::resize(&square, Self::SIDE >> level, Self::SIDE >> level, FilterType::Triangle);
        Self((0..Self::LEVELS).flat_map(|at| level(at).into_raw()).collect())
    }

    /// The RGBA bytes of all the mip levels, one after another, the largest first.
    pub(super) fn levels(&self) -> &[u8] {
        &self.0
    }
}

/// Decodes a file, whose format is told by its content, and applies its Exif orientation.
fn decode(path: &Path) -> Result<DynamicImage, ImageError> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}
