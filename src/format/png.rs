//! PNG, a pixel for each cell: black for live on white, as Golly imports pictures.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use glidefield_model::Pattern;
use png::{BitDepth, ColorType, Decoder, DecodingError, Encoder, Info, Limits, Reader, Transformations};

use super::error::{Cause, ReadError, WriteError};
use super::extras::{self, Extras};
use super::file_format::Format;
use super::label::labelled_rule;
use super::limits;
use super::loaded::Loaded;
use super::outline::Outline;
use super::pattern_builder::PatternBuilder;
use super::pen::Pen;
use super::rules::Rules;
use super::written_text::{written_comments, written_name};

/// The most bytes that the PNG decoder may hold, for one row or for all of an interlaced picture.
const DECODER_MEMORY: usize = 256 << 20;
/// The keyword of the PNG text chunk that holds glidefield's metadata ([`Extras`]), such as the rule and board.
const EXTRAS: &str = "glidefield";
/// The keywords of all the text chunks that are read.
const KEYWORDS: [&str; 5] = [EXTRAS, "Title", "Comment", "Description", "Author"];

/// A pixel is a live cell if its darkness times its opacity, on a scale to 255, is at least this.
const LIVE_INK: u32 = 128;
/// Eight white pixels, which are dead cells, in a PNG of one bit per pixel.
const ALL_WHITE: u8 = 0xff;

/// Gives a reader a `Seek` that always fails. The PNG decoder requires the trait, but only ever reads forwards.
struct ForwardOnly<R>(R);

impl<R: Read> Read for ForwardOnly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<R> Seek for ForwardOnly<R> {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

fn damaged(error: DecodingError) -> ReadError {
    malformed!("the PNG cannot be read: {error}")
}

/// Reads a PNG as a pattern, with dark pixels as live cells, and the name, comments and rule from its text chunks.
/// `rules` says where to look for that rule. Warns the user if shades or animation frames are lost.
pub(super) fn read(stream: impl Read, rules: Rules) -> Result<Loaded, ReadError> {
    // `builder.notices.partial` records that the file holds more than was read, as it does if it has colours.
    let mut decoder = Decoder::new_with_limits(BufReader::new(ForwardOnly(stream)), Limits { bytes: DECODER_MEMORY });
    decoder.set_transformations(Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    if u128::from(width) * u128::from(height) > limits::PIXELS {
        return Err(past_limit!("the picture is {width} × {height}, and the limit is 2^30 pixels"));
    }
    let mut reader = decoder.read_info().map_err(damaged)?;
    let Pixels { pen, shaded, coloured } = read_pixels(&mut reader)?;
    reader.finish().map_err(damaged)?;

    let mut builder = PatternBuilder::new(Format::Png, rules);
    read_texts(reader.info(), &mut builder)?;
    builder.has_data = true;
    builder.notices.partial = coloured;
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        builder.notices.left_out("the picture is animated, and only its first frame was read".into());
    }
    if shaded {
        builder.notices.left_out(
            "the picture has shades; pixels that are nearer to white, or transparent, were read as dead".into(),
        );
    }
    builder.finish_shape(pen.finish()?)
}

/// A picture as cells, and what was lost in making it black and white.
struct Pixels {
    pen: Pen,
    /// Whether any pixel is partly dark, so had to be rounded to live or dead.
    shaded: bool,
    /// Whether any pixel has a hue or is not opaque.
    coloured: bool,
}

/// Decodes a PNG's first frame to cells, live where a pixel is dark and opaque enough, and notes whether it had any
/// shades or colours.
fn read_pixels(reader: &mut Reader<impl BufRead + Seek>) -> Result<Pixels, ReadError> {
    // `ink` is a pixel's darkness times its opacity, from 0 to 255, and `pen` draws the cells row by row.
    let channels = reader.output_color_type().0.samples();
    let mut pen = Pen::default();
    let mut shaded = false;
    let mut coloured = false;
    let mut draw = |row: &[u8]| {
        for pixel in row.chunks_exact(channels) {
            let (colour, alpha) =
                if channels.is_multiple_of(2) { (&pixel[..channels - 1], pixel[channels - 1]) } else { (pixel, 255) };
            let ink = u32::from(255 - colour.iter().min().unwrap_or(&255)) * u32::from(alpha) / 255;
            shaded |= ink % 255 != 0;
            coloured |= colour.iter().any(|&part| part != colour[0]) || alpha != 255;
            pen.run(1, ink >= LIVE_INK)?;
        }
        pen.rows(1)
    };
    if reader.info().interlaced {
        let size = reader.output_buffer_size().filter(|&size| size <= DECODER_MEMORY);
        let mut whole =
            vec![0; size.ok_or_else(|| Cause::Limit("an interlaced picture may take 256 MiB at most".into()))?];
        let frame = reader.next_frame(&mut whole).map_err(damaged)?;
        for row in whole[..frame.buffer_size()].chunks(frame.line_size.max(1)) {
            draw(row)?;
        }
    } else {
        while let Some(row) = reader.next_row().map_err(damaged)? {
            draw(row.data())?;
        }
    }
    Ok(Pixels { pen, shaded, coloured })
}

/// Passes a PNG's text chunks to `builder`: the title as the pattern's name, glidefield's metadata, and comments. The
/// metadata, such as the rule and board, are in the chunk whose keyword is `EXTRAS`. A comment such as `Rule: B3/S23`
/// is also noted as a possible rule.
fn read_texts(info: &Info<'_>, builder: &mut PatternBuilder) -> Result<(), ReadError> {
    let latin = info.uncompressed_latin1_text.iter().map(|chunk| (&chunk.keyword, Ok(chunk.text.clone())));
    // PNG optimisers compress text chunks, including the one with the rule, so read compressed chunks too.
    let packed = info.compressed_latin1_text.iter().filter(|chunk| KEYWORDS.contains(&&*chunk.keyword)).map(|chunk| {
        let mut copy = chunk.clone();
        (&chunk.keyword, copy.decompress_text_with_limit(limits::COMMENTS).and_then(|()| copy.get_text()))
    });
    let unicode = info.utf8_text.iter().filter(|chunk| KEYWORDS.contains(&&*chunk.keyword)).map(|chunk| {
        let mut copy = chunk.clone();
        (&chunk.keyword, copy.decompress_text_with_limit(limits::COMMENTS).and_then(|()| copy.get_text()))
    });
    for (keyword, text) in latin.chain(packed).chain(unicode) {
        let text = text.map_err(damaged)?;
        let (tag, fields) = text.split_once(' ').unwrap_or_default();
        match (keyword.as_str(), extras::version_in(tag)) {
            // A PNG has no lines, so the line number here and below is 0, which errors leave out.
            (EXTRAS, Some(version)) => builder.read_extras(version, fields, 0)?,
            ("Title", _) if builder.name(&text) => {}
            (keyword, _) if KEYWORDS.contains(&keyword) => {
                for comment in text.split('\n') {
                    if let Some(rule) = labelled_rule(comment) {
                        builder.resolver.label_rule(rule, 0);
                    }
                    builder.remarks.add(comment)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Writes `pattern` as a one-bit PNG, black for live, with its name, comments and metadata in text chunks. Returns a
/// warning for the user if the rule, the board, its border or its background is saved only in a text chunk that other
/// programs ignore.
pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    // `extras` holds the metadata, and `outline` gives the cells as horizontal runs within their bounding box.
    let outline = Outline::for_file(&pattern.body, Format::Png)?;
    let (width, height) = outline.size();
    let width = width.max(1) as usize;
    let height = height.max(1) as usize;

    let extras = Extras { position: outline.position(&pattern.setting), ..Extras::of(pattern) };
    let comments = Some(written_comments(pattern)).filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n"));
    let mut encoder = Encoder::new(out, width as u32, height as u32);
    encoder.set_color(ColorType::Grayscale);
    encoder.set_depth(BitDepth::One);
    for (keyword, text) in [("Title", written_name(pattern)), ("Comment", comments), (EXTRAS, extras.comment())] {
        if let Some(text) = text {
            encoder.add_itxt_chunk(keyword.into(), text).map_err(io::Error::from)?;
        }
    }
    let mut writer = encoder.write_header().map_err(io::Error::from)?;
    let mut rows = writer.stream_writer_with_size(1 << 16).map_err(io::Error::from)?;
    let mut row = vec![ALL_WHITE; width.div_ceil(8)];
    let mut written = 0;
    let mut write_until = |row: &mut [u8], end: u64| {
        while written < end {
            rows.write_all(row)?;
            row.fill(ALL_WHITE);
            written += 1;
        }
        io::Result::Ok(())
    };
    outline.each_run(|x, y, length| {
        write_until(&mut row, y)?;
        for x in x as usize..(x + length) as usize {
            row[x / 8] &= !(0x80 >> (x % 8));
        }
        Ok(())
    })?;
    write_until(&mut row, height as u64)?;
    rows.finish().and_then(|()| writer.finish()).map_err(io::Error::from)?;
    // Warn of settings that other programs will not see. `false` says that a finite board is among them, since it was
    // not written as a suffix on the rule.
    Ok(extras.notices(false))
}
