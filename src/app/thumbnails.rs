//! Small pictures of patterns. They are made on another thread, and only for the rows that are in view.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};

use egui::{
    Button, Color32, ColorImage, Context, Rect, Response, Sense, TextureHandle, TextureOptions, Ui, Vec2, pos2, vec2,
};
use glidefield_document::{Footing, PatternSource};
use glidefield_engine::{self as engine, EngineKind, Options, Sample};
use glidefield_format::{self as format, Rules};
use glidefield_model::{Body, Pattern, Point, Rule, Setting};
use glidefield_render::{Camera, Palette, Raster, Theme};
use glidefield_search::Find;
use rustc_hash::FxHashMap;

use crate::look;

/// The largest file, in bytes, that gets a thumbnail, since the file must be read whole to make one.
const LARGEST_PICTURED: u64 = 4 << 20;
/// The longest side of a thumbnail, in texels.
const THUMBNAIL: usize = 44;
/// The most thumbnails that are cached. Past this number, all thumbnails are dropped, and made again as they come into
/// view.
const MOST_THUMBNAILS: usize = 1024;

/// Where a pattern can be read from: text in memory, or a file. It is also the key of the pattern's thumbnail.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum PatternLocation {
    Text(Cow<'static, str>),
    File(PathBuf),
}

impl PatternLocation {
    /// Holds `pattern` as RLE text, from which its thumbnail can be made.
    pub(crate) fn of_pattern(pattern: &Pattern) -> Self {
        // If the pattern cannot be written as RLE, log the error and use empty text, which gives no thumbnail.
        let rle = format::to_rle(pattern).inspect_err(|error| log::debug!("no thumbnail: {error}"));
        Self::Text(rle.unwrap_or_default().into())
    }

    /// The pattern to picture for something that a soup search found: the object itself if its apgcode encodes its
    /// cells, and otherwise the whole starting pattern, which `soup` supplies.
    pub(crate) fn of_find(find: Find<'_>, rule: &Rule, soup: impl FnOnce() -> Self) -> Self {
        let Find::Rare { apgcode, .. } = find else { return soup() };
        glidefield_search::object(apgcode, rule).map_or_else(soup, |object| Self::of_pattern(&object))
    }

    /// Converts `self`, the location of a pattern, to the `PatternSource` from which a document can open the pattern.
    pub(crate) fn source(&self) -> PatternSource {
        match self {
            Self::Text(text) => PatternSource::Text(text.to_string()),
            Self::File(file) => PatternSource::File(file.clone(), Default::default()),
        }
    }

    /// Reads the pattern, or gives the reason why it cannot be opened. Returns `None` for an archive of several
    /// patterns, and for a file that is missing or has over `largest` bytes.
    pub(crate) fn read(&self, rules: &Rules, largest: u64) -> Option<Result<Pattern, String>> {
        let read = match self {
            Self::Text(text) => rules.read_pasted(text),
            Self::File(file) if fs::metadata(file).ok()?.len() > largest => return None,
            Self::File(file) => rules.read_path(file, None),
        };
        match read {
            Err(error) if error.members().is_some() => None,
            read => Some(read.map(|loaded| loaded.pattern).map_err(crate::numbers::sentence)),
        }
    }
}

impl Thumbnail {
    fn of(pattern: Pattern, context: &Context) -> Self {
        let rule = pattern.setting.rule.clone();
        let Some(raster) = thumbnail(pattern) else { return Self::Blank };
        let texture = texture_of(&raster, context);
        let has_colours = !raster.colours.is_empty();
        let changes = has_colours && Theme::Light.lightens(&rule);
        let on_light = changes.then(|| texture_of(&raster.in_theme(Theme::Light, &rule), context));
        Self::Picture { texture, has_colours, on_light }
    }
}

/// Makes an egui texture of `raster`, with each pixel's shade as its opacity. A raster with no colours of its own comes
/// out white, to be tinted when it is drawn.
pub(super) fn texture_of(raster: &Raster, context: &Context) -> TextureHandle {
    let pixel = |(at, &shade): (usize, &u8)| {
        if shade == 0 {
            return Color32::TRANSPARENT;
        }
        let [red, green, blue] = raster.colours.get(at).copied().unwrap_or([255; 3]);
        Color32::from_rgba_unmultiplied(red, green, blue, shade)
    };
    let pixels = raster.shades.iter().enumerate().map(pixel).collect();
    let options = TextureOptions { magnification: egui::TextureFilter::Nearest, ..TextureOptions::LINEAR };
    context.load_texture("cells", ColorImage::new([raster.width, raster.height], pixels), options)
}

enum Thumbnail {
    /// The thumbnail is still being made, or the pattern can have none.
    Blank,
    /// A picture with no colours of its own is white, and is tinted when it is drawn.
    /// `on_light` takes its place in the light theme, if that changes its colours.
    Picture { texture: TextureHandle, has_colours: bool, on_light: Option<TextureHandle> },
    /// Why the pattern cannot be opened.
    Refusal(String),
}

pub(super) struct Thumbnails {
    known: FxHashMap<PatternLocation, Thumbnail>,
    requests: Sender<PatternLocation>,
    made: Receiver<(PatternLocation, Thumbnail)>,
}

impl Thumbnails {
    /// The height, in points, of a list row that [`Thumbnails::line`] shows.
    pub(crate) const LINE: f32 = 46.0;

    /// Makes an empty cache of thumbnails, and starts the thread that draws them. The thread ends when the cache is
    /// dropped.
    pub(crate) fn new(context: &Context, rules: Rules) -> Self {
        let (results, made) = mpsc::channel();
        let (requests, wanted) = mpsc::channel::<PatternLocation>();
        let context = context.clone();
        std::thread::spawn(move || {
            // Thumbnails that are yet to be made. The latest request is served first, because the list rows that asked
            // earlier may have scrolled out of view.
            let mut pending = Vec::new();
            while let Some(origin) = pending.pop().or_else(|| wanted.recv().ok()) {
                let made = match origin.read(&rules, LARGEST_PICTURED) {
                    Some(Ok(pattern)) => Thumbnail::of(pattern, &context),
                    Some(Err(cause)) => Thumbnail::Refusal(cause),
                    _ => Thumbnail::Blank,
                };
                let Ok(()) = results.send((origin, made)) else { return };
                context.request_repaint();
                pending.extend(wanted.try_iter());
            }
        });
        Self { known: FxHashMap::default(), requests, made }
    }

    /// Shows a row of a list: the thumbnail of the pattern at `origin`, and a button with `text` at its left and
    /// `beside` at its right. `is_chosen` highlights the row. The response covers both picture and button.
    pub(crate) fn line(
        &mut self,
        ui: &mut Ui,
        origin: &PatternLocation,
        [text, beside]: [&str; 2],
        is_chosen: bool,
        theme: Theme,
    ) -> Response {
        let line = ui.horizontal(|ui| {
            let (frame, picture) = ui.allocate_exact_size(Vec2::splat(Self::LINE), Sense::CLICK);
            self.paint(ui, origin, frame.shrink(2.0), theme);
            let button = Button::selectable(is_chosen, text).shortcut_text(beside).truncate();
            ui.add(button.min_size(vec2(ui.available_width() - 10.0, Self::LINE - 4.0))).union(picture)
        });
        line.inner
    }

    /// Draws the thumbnail of the pattern at `origin` in `frame`. The first call asks another thread for it, and the
    /// frame is blank until it is ready. Returns the reason why the pattern cannot be opened, if it is known to be
    /// unreadable.
    pub(crate) fn paint(&mut self, ui: &Ui, origin: &PatternLocation, frame: Rect, theme: Theme) -> Option<String> {
        if self.known.len() > MOST_THUMBNAILS {
            self.known.clear();
        }
        self.known.extend(self.made.try_iter());
        let thumbnail = self.known.entry(origin.clone()).or_insert_with(|| {
            drop(self.requests.send(origin.clone()));
            Thumbnail::Blank
        });
        let coloured = matches!(thumbnail, Thumbnail::Picture { has_colours: true, .. });
        let is_lightened = theme == Theme::Light && matches!(thumbnail, Thumbnail::Picture { on_light: Some(_), .. });
        let palette = Palette::new(if coloured && !is_lightened { Theme::Dark } else { theme }, &Default::default());
        ui.painter().rect_filled(frame, 5.0, look::colour(palette.dead));
        let texture = match thumbnail {
            Thumbnail::Picture { on_light: Some(texture), .. } if is_lightened => texture,
            Thumbnail::Picture { texture, .. } => texture,
            Thumbnail::Refusal(cause) => return Some(cause.clone()),
            Thumbnail::Blank => return None,
        };
        let density = ui.pixels_per_point();
        // How many screen pixels wide each texel of the thumbnail is drawn. When magnifying, a whole number keeps all
        // cells the same size.
        let pixels = ((frame.width() - 6.0) / texture.resolution_vec2().max_elem()).min(7.0) * density;
        let size =
            (texture.resolution_vec2() * if pixels > 1.0 { pixels.floor() } else { pixels }).max(Vec2::splat(1.0));
        let corner = (frame.center() * density - size / 2.0).round() / density;
        let tint = if coloured { Color32::WHITE } else { look::colour(palette.live) };
        let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
        ui.painter().image(texture.id(), Rect::from_min_size(corner, size / density), whole, tint);
        None
    }
}

/// Draws a pattern's thumbnail, or returns `None` if the pattern is empty or cannot be sampled. A pattern that is
/// stored as a quadtree is sampled through HashLife, so its cells are never listed one by one.
fn thumbnail(Pattern { setting, body, .. }: Pattern) -> Option<Raster> {
    let rule = setting.rule.clone();
    let shaped = |raster: Raster, corner: Point| {
        if setting.rule.is_triangular() {
            raster.in_triangles(Footing::at(&setting, corner).points_down(), 2 * THUMBNAIL)
        } else {
            raster
        }
    };
    if let Body::Flat(cells) = &body {
        let bounds = cells.bounds()?;
        return Some(shaped(Raster::new(cells, &bounds, THUMBNAIL, &rule), bounds.min));
    }
    let mut camera = Camera::default();
    let viewport = [THUMBNAIL as f64 * 0.7; 2];
    camera.fit(&body.bounds()?, viewport, 4.0);
    let view = camera.view(viewport, 0.0);
    let inks = rule.colours();
    let mut engine =
        engine::open(&Pattern::new(Setting { rule, ..Setting::default() }, body), &Options::on(EngineKind::HashLife))
            .ok()?;
    // At one cell a pixel (`shift` 0), the red byte holds the cell's state and not a colour.
    let colour = |[share, red, green, blue]: [u8; 4]| {
        (share, if view.shift == 0 { inks[usize::from(red)] } else { [red, green, blue] })
    };
    let (shares, colours) = match engine.sample(&view).ok()? {
        Sample::Bytes(shares) => (shares, Vec::new()),
        Sample::Colours(bytes) => bytes.as_chunks().0.iter().copied().map(colour).unzip(),
        Sample::Texture(_) => return None,
    };
    let shades =
        shares.into_iter().map(|share| if share == 0 { 0 } else { share.saturating_add(Raster::FAINTEST) }).collect();
    let [width, height] = [view.width, view.height].map(|side| side as usize);
    Some(shaped(Raster { shift: view.shift, width, height, shades, colours, triangles: None }, view.origin.wrapped()))
}
