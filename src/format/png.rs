//! PNG, a pixel for each cell: black for live on white, as Golly imports pictures.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use glidefield_model::Pattern;
use png::{BitDepth, ColorType, Decoder, DecodingError, Encoder, Info, Limits, Transformations};

use super::error::{Cause, ReadError, WriteError};
use super::extras::{self, Extras};
use super::label::labelled_rule;
use super::outline::{Outline, written_comments, written_name};
use super::pattern_builder::PatternBuilder;
use super::runs::Pen;
use super::{Format, Loaded, Rules, limits};

/// The bytes that decoding may hold: a row, or all of an interlaced picture.
const MEMORY: usize = 256 << 20;
/// The keyword of the text chunk that holds our [`Extras`].
const EXTRAS: &str = "glidefield";
/// Those of all the texts that are read.
const KEYWORDS: [&str; 5] = [EXTRAS, "Title", "Comment", "Description", "Author"];

/// The decoder asks for a stream that can seek, but only ever reads on.
struct Forward<R>(R);

impl<R: Read> Read for Forward<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<R> Seek for Forward<R> {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

fn damaged(error: DecodingError) -> ReadError {
    malformed!("the PNG cannot be read: {error}")
}

pub(super) fn read(stream: impl Read, rules: Rules) -> Result<Loaded, ReadError> {
    let mut decoder = Decoder::new_with_limits(BufReader::new(Forward(stream)), Limits { bytes: MEMORY });
    decoder.set_transformations(Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    if u128::from(width) * u128::from(height) > limits::PIXELS {
        return Err(past_limit!("the picture is {width} × {height}, and the limit is 2^30 pixels"));
    }
    let mut reader = decoder.read_info().map_err(damaged)?;
    let channels = reader.output_color_type().0.samples();
    let (mut pen, mut shaded, mut coloured) = (Pen::default(), false, false);
    let mut draw = |row: &[u8]| {
        for pixel in row.chunks_exact(channels) {
            let (colour, alpha) =
                if channels % 2 == 0 { (&pixel[..channels - 1], pixel[channels - 1]) } else { (pixel, 255) };
            let ink = u32::from(255 - colour.iter().min().unwrap_or(&255)) * u32::from(alpha) / 255;
            shaded |= ink % 255 != 0;
            coloured |= colour.iter().any(|&part| part != colour[0]) || alpha != 255;
            pen.run(1, ink >= 128)?;
        }
        pen.rows(1)
    };
    if reader.info().interlaced {
        let size = reader.output_buffer_size().filter(|&size| size <= MEMORY);
        let mut whole =
            vec![0; size.ok_or_else(|| Cause::Limit("an interlaced picture may take 256 MiB at most".into()))?];
        let frame = reader.next_frame(&mut whole).map_err(damaged)?;
        whole[..frame.buffer_size()].chunks(frame.line_size.max(1)).try_for_each(draw)?;
    } else {
        while let Some(row) = reader.next_row().map_err(damaged)? {
            draw(row.data())?;
        }
    }
    reader.finish().map_err(damaged)?;

    let mut builder = PatternBuilder::new(Format::Png, rules);
    read_texts(reader.info(), &mut builder)?;
    (builder.has_data, builder.partial) = (true, coloured);
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        builder.left_out("the picture is animated, and only its first frame was read".into());
    }
    if shaded {
        builder.left_out(
            "the picture has shades; pixels that are nearer to white, or transparent, were read as dead".into(),
        );
    }
    builder.finish_shape(pen.finish()?)
}

fn read_texts(info: &Info<'_>, builder: &mut PatternBuilder) -> Result<(), ReadError> {
    let latin = info.uncompressed_latin1_text.iter().map(|chunk| (&chunk.keyword, Ok(chunk.text.clone())));
    // A program that shrinks pictures compresses their texts, the rule among them.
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
            (EXTRAS, Some(version)) => builder.read_extras(version, fields, 0)?,
            ("Title", _) if builder.name(&text) => {}
            (keyword, _) if KEYWORDS.contains(&keyword) => {
                for comment in text.split('\n') {
                    if let Some(rule) = labelled_rule(comment) {
                        builder.label_rule(rule, 0);
                    }
                    builder.remarks.add(comment)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn write(pattern: &Pattern, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let outline = Outline::for_file(&pattern.body, Format::Png)?;
    let (width, height) = outline.size();
    let (width, height) = (width.max(1) as usize, height.max(1) as usize);

    let extras = Extras { position: outline.position(&pattern.setting.topology), ..Extras::of(pattern) };
    let comments = Some(written_comments(pattern)).filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n"));
    let mut encoder = Encoder::new(out, width as u32, height as u32);
    encoder.set_color(ColorType::Grayscale);
    encoder.set_depth(BitDepth::One);
    for (keyword, text) in [("Title", written_name(pattern)), ("Comment", comments), (EXTRAS, extras.comment())] {
        text.map_or(Ok(()), |text| encoder.add_itxt_chunk(keyword.into(), text)).map_err(io::Error::from)?;
    }
    let mut writer = encoder.write_header().map_err(io::Error::from)?;
    let mut rows = writer.stream_writer_with_size(1 << 16).map_err(io::Error::from)?;
    let (mut row, mut written) = (vec![0xff; width.div_ceil(8)], 0);
    let mut write_until = |row: &mut [u8], end: u64| {
        while written < end {
            rows.write_all(row)?;
            row.fill(0xff);
            written += 1;
        }
        io::Result::Ok(())
    };
    outline.each_run(|x, y, length| {
        write_until(&mut row, y)?;
        (x as usize..(x + length) as usize).for_each(|x| row[x / 8] &= !(128 >> (x % 8)));
        Ok(())
    })?;
    write_until(&mut row, height as u64)?;
    rows.finish().and_then(|()| writer.finish()).map_err(io::Error::from)?;
    Ok(extras.notices(false))
}
