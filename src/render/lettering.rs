//! The widths and outlines of text, in the window's own fonts. Letters follow one another from left to right.

use std::sync::LazyLock;

use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, GlyphId, MetadataProvider};
use tiny_skia::PathBuilder;

/// The fonts, in the order in which they are searched for a letter.
static FONTS: LazyLock<[FontRef<'static>; 2]> = LazyLock::new(|| {
    [epaint_default_fonts::UBUNTU_LIGHT, epaint_default_fonts::HACK_REGULAR]
        .map(|bytes| FontRef::new(bytes).expect("a built-in font can be read"))
});

struct Glyph {
    font: &'static FontRef<'static>,
    id: GlyphId,
}

impl Glyph {
    /// The glyph for `letter`, or a box if no font has one.
    fn of(letter: char) -> Self {
        let found = |letter| FONTS.iter().find_map(|font| Some(Self { font, id: font.charmap().map(letter)? }));
        found(letter).or_else(|| found('◻')).unwrap_or(Self { font: &FONTS[0], id: GlyphId::NOTDEF })
    }

    fn advance(&self, size: f32) -> f32 {
        self.font.glyph_metrics(Size::new(size), LocationRef::default()).advance_width(self.id).unwrap_or(0.0)
    }
}

/// The width of a `line` of text that is `size` high.
pub(super) fn width(line: &str, size: f32) -> f32 {
    line.chars().map(|letter| Glyph::of(letter).advance(size)).sum()
}

/// Adds to `path` the outlines of a `line` of text that is `size` high, whose baseline starts at `start`.
pub(super) fn outline(line: &str, size: f32, start: [f32; 2], path: &mut PathBuilder) {
    let mut pen = Pen { path, x: start[0], y: start[1] };
    for glyph in line.chars().map(Glyph::of) {
        if let Some(outline) = glyph.font.outline_glyphs().get(glyph.id) {
            outline.draw(Size::new(size), &mut pen).expect("a built-in font's glyph can be drawn");
        }
        pen.x += glyph.advance(size);
    }
}

/// Draws a glyph, whose y grows upwards, with its origin at (`x`, `y`) in a path whose y grows downwards.
struct Pen<'a> {
    path: &'a mut PathBuilder,
    x: f32,
    y: f32,
}

impl OutlinePen for Pen<'_> {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.x + x, self.y - y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.x + x, self.y - y);
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        self.path.quad_to(self.x + control_x, self.y - control_y, self.x + x, self.y - y);
    }

    fn curve_to(&mut self, first_x: f32, first_y: f32, second_x: f32, second_y: f32, x: f32, y: f32) {
        let Self { x: left, y: base, .. } = *self;
        self.path.cubic_to(left + first_x, base - first_y, left + second_x, base - second_y, left + x, base - y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
