//! Animated GIFs, written a frame at a time.
//!
//! Each frame holds only the pixels that differ from the frame before, and is transparent elsewhere. It has a palette of
//! its own, which is exact unless those pixels have over 255 colours.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::animation::FrameSink;

/// The least delay between frames, in hundredths of a second. Viewers slow down a GIF that asks for less.
const MIN_DELAY: u16 = 2;
/// The most colours in a palette, besides the transparent one.
const PALETTE_SIZE: usize = 255;
/// Once a frame has this many colours, further ones are rounded to five bits a channel. That bounds the work of choosing
/// a palette, and keeps their number within 16 bits.
const MOST_EXACT_COLOURS: usize = 4096;
/// The number of an unchanged pixel, among a frame's colours and in its palette.
const TRANSPARENT: u8 = 0;

type Pixel = [u8; 4];

/// A colour of a frame, and how many pixels have it.
struct Swatch {
    colour: Pixel,
    pixels: u32,
}

pub(super) struct GifWriter<'a> {
    encoder: gif::Encoder<&'a mut dyn Write>,
    size: [u16; 2],
    /// The time for which each frame shows, in hundredths of a second.
    delay: u16,
    /// The latest pixels that were given for each place.
    shown: Vec<Pixel>,
    /// The frame so far, as an index into `swatches` for each pixel.
    frame: Vec<u16>,
    /// The colours of the frame so far, after one for the transparent pixels.
    swatches: Vec<Swatch>,
    indices: FxHashMap<Pixel, u16>,
}

impl<'a> GifWriter<'a> {
    /// The most memory that each pixel takes: four bytes in `shown`, two in `frame`, and one each as a palette index
    /// before and after compression.
    pub(super) const BYTES_A_PIXEL: u64 = 8;

    /// Starts a GIF of `size` pixels that loops, at `rate` frames a second.
    pub(super) fn new(out: &'a mut dyn Write, size: [u32; 2], rate: u16) -> io::Result<Self> {
        let pixels = size[0] as usize * size[1] as usize;
        let size = size.map(|side| side as u16);
        let mut encoder = gif::Encoder::new(out, size[0], size[1], &[]).map_err(io::Error::other)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
        Ok(Self {
            encoder,
            size,
            delay: (100 + rate / 2).checked_div(rate).unwrap_or(100).max(MIN_DELAY),
            shown: vec![[0; 4]; pixels],
            frame: Vec::with_capacity(pixels),
            swatches: vec![Swatch { colour: [0; 4], pixels: 0 }],
            indices: FxHashMap::default(),
        })
    }

    pub(super) fn finish(self) -> io::Result<()> {
        self.encoder.into_inner().map(drop).map_err(io::Error::other)
    }

    /// The index of `colour` among the frame's, to which it is added if it is new.
    fn index_of(&mut self, mut colour: Pixel) -> u16 {
        if self.swatches.len() > MOST_EXACT_COLOURS && !self.indices.contains_key(&colour) {
            colour = colour.map(|channel| channel & !7 | 4);
        }
        *self.indices.entry(colour).or_insert_with(|| {
            self.swatches.push(Swatch { colour, pixels: 0 });
            self.swatches.len() as u16 - 1
        })
    }
}

impl FrameSink for GifWriter<'_> {
    fn add_rows(&mut self, rows: &[u8]) -> io::Result<()> {
        let start = self.frame.len();
        let pixels: &[Pixel] = rows.as_chunks().0;
        self.frame.resize(start + pixels.len(), TRANSPARENT.into());
        // Most changed pixels have the colour of the last one, which saves looking it up.
        let mut last_colour = [0; 4];
        let mut last_index = 0;
        for (at, &colour) in (start..).zip(pixels) {
            if colour == self.shown[at] {
                continue;
            }
            if colour != last_colour {
                last_colour = colour;
                last_index = self.index_of(colour);
            }
            self.shown[at] = colour;
            self.frame[at] = last_index;
            self.swatches[usize::from(last_index)].pixels += 1;
        }
        Ok(())
    }

    fn end_frame(&mut self) -> io::Result<()> {
        let Quantised { palette, nearest } = quantised(&self.swatches[1..]);
        let frame = gif::Frame {
            width: self.size[0],
            height: self.size[1],
            delay: self.delay,
            dispose: gif::DisposalMethod::Keep,
            transparent: Some(TRANSPARENT),
            palette: Some(palette),
            buffer: self.frame.drain(..).map(|index| nearest[usize::from(index)]).collect(),
            ..gif::Frame::default()
        };
        self.swatches.truncate(1);
        self.indices.clear();
        self.encoder.write_frame(&frame).map_err(io::Error::other)
    }
}

/// A palette for some colours. Both lists start with an entry for the transparent pixels.
struct Quantised {
    /// Red, green and blue of each entry.
    palette: Vec<u8>,
    /// The entry that stands for each colour.
    nearest: Vec<u8>,
}

/// Chooses a palette for `swatches`, one entry at a time: always the colour whose pixels are served worst so far.
fn quantised(swatches: &[Swatch]) -> Quantised {
    let squared_distance = |a: Pixel, b: Pixel| (0..3).map(|at| u64::from(a[at].abs_diff(b[at])).pow(2)).sum::<u64>();
    let mut palette = vec![0; 3];
    let mut nearest = vec![TRANSPARENT; swatches.len() + 1];
    let mut errors = vec![u64::from(u32::MAX); swatches.len()];
    for entry in 1..=PALETTE_SIZE.min(swatches.len()) {
        let worst = (0..swatches.len()).max_by_key(|&at| errors[at] * u64::from(swatches[at].pixels)).unwrap_or(0);
        let chosen = swatches[worst].colour;
        palette.extend(&chosen[..3]);
        for (at, swatch) in swatches.iter().enumerate() {
            let error = squared_distance(swatch.colour, chosen);
            if error < errors[at] {
                errors[at] = error;
                nearest[at + 1] = entry as u8;
            }
        }
    }
    Quantised { palette, nearest }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_exact_with_few_colours_and_close_with_many() {
        for (colours, greatest_error) in [(255, 0), (256 * 256, 32)] {
            let pixel = |at: u32| [(at % colours) as u8, (at % colours / 256) as u8, 77, 255];
            let pixels: Vec<u8> = (0..256 * 256).flat_map(pixel).collect();
            let mut file = Vec::new();
            let mut writer = GifWriter::new(&mut file, [256, 256], 15).unwrap();
            // The second frame changes nothing.
            for _ in 0..2 {
                writer.add_rows(&pixels).unwrap();
                writer.end_frame().unwrap();
            }
            writer.finish().unwrap();
            let mut options = gif::DecodeOptions::new();
            options.set_color_output(gif::ColorOutput::RGBA);
            let mut decoder = options.read_info(&file[..]).unwrap();
            let first = decoder.read_next_frame().unwrap().unwrap().buffer.to_vec();
            let error = first.iter().zip(&pixels).map(|(read, given)| read.abs_diff(*given)).max().unwrap();
            assert!(error <= greatest_error, "{colours}: {error}");
            assert!(decoder.read_next_frame().unwrap().unwrap().buffer.chunks(4).all(|pixel| pixel[3] == 0));
        }
    }
}
