//! Reads the commands of a script, in the script's own coordinates, and notes where each part of them is written.
//!
//! A command such as `LABELSIZE` sets the style of all later labels; arrows and polygons each have a style of their own.
//! `T`, `PAUSE` and `POI` start further views, of which only the first, or one marked `INITIAL`, is used.

use glidefield_model::rule::Rgb;

use super::annotation::{Alignment, Annotation, AnnotationKind, AnnotationStyle, Interval};
use super::quoting::unquoted;
use super::words::{CLOSE, Number, OPEN, Span, Words};
use super::{Opening, Script};

/// The commands that would change cells.
const CELL_COMMANDS: [&str; 4] = ["PASTE", "KILLGLIDERS", "RANDOMIZE", "RANDOMIZE2"];
/// The commands whose first argument is a name, which might be spelt like a command.
const NAMING_COMMANDS: [&str; 6] = ["PASTEMODE", "LINEAR", "BEZIER", "RLE", "RECIPE", "RANDSEED"];
/// The frames that LifeViewer draws in a second. It reaches a higher rate by longer steps.
const FRAME_RATE: u32 = 60;
/// The greatest speed of a view or an annotation, in cells a generation.
const FASTEST: f64 = 8.0;
/// The greatest generation that a command may name.
pub(super) const LATEST: f64 = i32::MAX as f64;

/// The word with which the style commands for a kind of annotation start. Lines and polygons share theirs.
pub(super) fn prefix(kind: AnnotationKind) -> &'static str {
    match kind {
        AnnotationKind::Label => "LABEL",
        AnnotationKind::Arrow => "ARROW",
        AnnotationKind::Polyline | AnnotationKind::Polygon => "POLY",
    }
}

/// One kind of annotation for each style that a script keeps.
const STYLED: [AnnotationKind; 3] = [AnnotationKind::Label, AnnotationKind::Arrow, AnnotationKind::Polyline];

/// An annotation, and where its command is written.
pub(super) struct WrittenAnnotation {
    pub annotation: Annotation,
    /// The command with its arguments.
    pub span: Span,
    /// The x and y of each point, by turns.
    pub coordinates: Vec<Number>,
    /// The end of the word that gives the zoom.
    pub zoom_end: usize,
    /// The commands for its style that stand directly before it.
    pub restyling: Restyling,
}

/// An unbroken run of commands that set one style.
#[derive(Clone)]
pub(super) struct Restyling {
    pub start: usize,
    /// The style before those commands.
    pub earlier: AnnotationStyle,
}

/// A command such as `LABELT`, and where its three numbers are written.
pub(super) struct WrittenInterval {
    pub interval: Interval,
    pub span: Span,
}

/// All that was found in a script.
#[derive(Default)]
pub(super) struct Parsed {
    pub annotations: Vec<WrittenAnnotation>,
    pub opening: Opening,
    /// The commands that give the first view's centre, zoom and speed.
    pub opening_spans: Vec<Span>,
    /// The numbers of every `X` command, and those of every `Y` command.
    pub views: [Vec<Number>; 2],
    pub intervals: Vec<WrittenInterval>,
    /// The cells by which `XOFFSET` and `YOFFSET` move the pattern.
    pub offset: [f64; 2],
    /// The styles at the end of the script, in the order of [`STYLED`].
    styles: Vec<AnnotationStyle>,
    /// Whether the script has further views that follow in time. LifeViewer then ignores `TRACK`.
    pub has_waypoints: bool,
    /// The words that would close whatever is still open at the end.
    pub ending: &'static str,
    /// The commands that would change cells, each once.
    pub not_run: Vec<String>,
    /// The commands whose arguments are missing or out of range, each once.
    pub unread: Vec<String>,
}

impl Parsed {
    /// The style that an annotation of this `kind` would have at the end of the script.
    pub(super) fn style(&self, kind: AnnotationKind) -> AnnotationStyle {
        self.styles[style_index(kind)]
    }
}

fn style_index(kind: AnnotationKind) -> usize {
    STYLED.iter().position(|&styled| prefix(styled) == prefix(kind)).unwrap_or(0)
}

/// Which view the commands that are being read belong to.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    First,
    Waypoint,
    PointOfInterest,
    InitialPointOfInterest,
}

struct Parser<'a> {
    words: Words<'a>,
    parsed: Parsed,
    section: Section,
    /// For each style, the commands for it that have just been read.
    restylings: [Option<Restyling>; 3],
}

/// Reads every script in `source`, which is all of a pattern's comments.
pub(super) fn parse(source: &str) -> Parsed {
    let parsed = Parsed { styles: STYLED.map(AnnotationStyle::plain).into(), ..Parsed::default() };
    let mut parser =
        Parser { words: Words::of(source), parsed, section: Section::First, restylings: [const { None }; 3] };
    while parser.words.any(|word| word == OPEN) {
        parser.read_block();
    }
    if parser.parsed.has_waypoints {
        parser.parsed.opening.track = None;
    }
    parser.parsed
}

fn note_once(names: &mut Vec<String>, name: &str) {
    if !names.iter().any(|known| known == name) {
        names.push(name.into());
    }
}

/// The zoom that a script's number means, where −4 stands for 1/4. `None` unless it is from `least` to `greatest`.
fn zoom_within(number: f64, least: f64, greatest: f64) -> Option<f64> {
    Some(if number <= -1.0 { -1.0 / number } else { number }).filter(|zoom| (least..=greatest).contains(zoom))
}

fn zoom_of(number: &Number) -> Option<f64> {
    zoom_within(number.value, Script::LEAST_ZOOM, Script::GREATEST_ZOOM)
}

/// The colour that `word` names as CSS does, by a name or by six hexadecimal digits.
fn named_colour(word: &str) -> Option<Rgb> {
    let colour = color::parse_color(&word.to_ascii_lowercase()).ok()?.to_alpha_color::<color::Srgb>().to_rgba8();
    Some([colour.r, colour.g, colour.b])
}

impl<'a> Parser<'a> {
    /// Reads commands up to the next `]]`.
    fn read_block(&mut self) {
        self.parsed.ending = CLOSE;
        while let Some(command) = self.words.next() {
            let restylings = std::mem::take(&mut self.restylings);
            if command == CLOSE {
                self.parsed.ending = "";
                return;
            }
            if !self.read_command(command, restylings) {
                note_once(&mut self.parsed.unread, command);
            }
        }
    }

    /// Reads the arguments of `command`, and says whether they were good. `restylings` are the style commands just
    /// before it. A word that is no command that we heed is skipped.
    fn read_command(&mut self, command: &'a str, restylings: [Option<Restyling>; 3]) -> bool {
        let start = self.words.last.start;
        let restyling = |kind: AnnotationKind, parsed: &Parsed| {
            restylings[style_index(kind)].clone().unwrap_or(Restyling { start, earlier: parsed.style(kind) })
        };
        let drawn = match command {
            "LABEL" => Some(AnnotationKind::Label),
            "ARROW" => Some(AnnotationKind::Arrow),
            "POLYLINE" => Some(AnnotationKind::Polyline),
            "POLYFILL" => Some(AnnotationKind::Polygon),
            _ => None,
        };
        if let Some(kind) = drawn {
            let Some(written) = self.annotation(kind, restyling(kind, &self.parsed)) else { return false };
            self.parsed.annotations.push(written);
            return true;
        }
        // `COLOR LABEL Red` is read as if it were `LABELCOLOR Red`.
        let coloured = if matches!(command, "COLOR" | "COLOUR") { self.argument() } else { None };
        for kind in STYLED {
            let setting =
                if coloured == Some(prefix(kind)) { Some("COLOR") } else { command.strip_prefix(prefix(kind)) };
            let Some(setting) = setting else { continue };
            self.restylings[style_index(kind)] = Some(restyling(kind, &self.parsed));
            let Some(style) = self.restyled(kind, setting) else { return false };
            self.parsed.styles[style_index(kind)] = style;
            return true;
        }
        if command.starts_with('"') {
            self.string(command);
        } else if CELL_COMMANDS.contains(&command) {
            note_once(&mut self.parsed.not_run, command);
        } else if NAMING_COMMANDS.contains(&command) {
            self.argument();
        } else if let Some(opening) = self.opening_after(command) {
            self.heed(opening, command, start);
        } else {
            return self.words.take_keyword("INITIAL") || self.words.take_keyword("OFF");
        }
        true
    }

    /// Reads the next word, unless it closes the script or opens a string.
    fn argument(&mut self) -> Option<&'a str> {
        self.words.take_as(|word| Some(word).filter(|&word| word != CLOSE && !word.starts_with('"')))
    }

    /// Reads the rest of the string whose `first` word has been read. `None` if it never ends.
    fn string(&mut self, first: &'a str) -> Option<String> {
        let mut words = vec![first];
        while !words.last().is_some_and(|word| word.ends_with('"')) {
            let Some(word) = self.words.next() else {
                self.parsed.ending = "\" ]]";
                return None;
            };
            words.push(word);
        }
        Some(unquoted(&words))
    }

    /// Reads an annotation's points, its zoom, any `FIXED`, and a label's text.
    fn annotation(&mut self, kind: AnnotationKind, restyling: Restyling) -> Option<WrittenAnnotation> {
        let start = self.words.last.start;
        let mut coordinates: Vec<Number> = std::iter::from_fn(|| self.words.number()).collect();
        let zoom = coordinates.pop()?;
        let is_complete = match kind {
            AnnotationKind::Label => coordinates.len() == 2,
            AnnotationKind::Arrow => coordinates.len() == 4,
            AnnotationKind::Polyline | AnnotationKind::Polygon => {
                coordinates.len() >= 4 && coordinates.len().is_multiple_of(2)
            }
        };
        if !is_complete || coordinates.iter().any(|number| number.value.abs() > Script::FARTHEST) {
            return None;
        }
        let points = coordinates.chunks(2).map(|pair| [pair[0].value, pair[1].value]).collect();
        let mut annotation = Annotation::new(kind, points, zoom_of(&zoom)?);
        annotation.style = self.parsed.style(kind);
        annotation.is_fixed = self.words.take_keyword("FIXED");
        if kind == AnnotationKind::Label {
            let first = self.words.take_as(|word| Some(word).filter(|word| word.starts_with('"')))?;
            annotation.text = self.string(first)?;
        }
        let span = start..self.words.last.end;
        Some(WrittenAnnotation { annotation, span, coordinates, zoom_end: zoom.span.end, restyling })
    }

    /// Reads the arguments of the command that changes one `setting` for a `kind` of annotation, and gives the new style.
    fn restyled(&mut self, kind: AnnotationKind, setting: &str) -> Option<AnnotationStyle> {
        let mut style = self.parsed.style(kind);
        let words = &mut self.words;
        match setting {
            "COLOR" => style.colour = self.colour()?,
            "ALPHA" => style.opacity = words.within(0.0, 1.0)?,
            "SIZE" if kind == AnnotationKind::Label => {
                style.size = words.within(4.0, 128.0)?;
                style.keeps_size = words.take_keyword("FIXED");
            }
            "SIZE" => {
                style.size = words.within(1.0, 64.0)?;
                if kind == AnnotationKind::Arrow {
                    style.head = words.within(0.0, 1.0)?;
                }
            }
            "ANGLE" => {
                style.angle = words.within(0.0, 360.0)?;
                words.take_keyword("FIXED");
            }
            "TRACK" if words.take_keyword("FIXED") => style.speed = [0.0; 2],
            "TRACK" => style.speed = self.speed()?,
            "T" if words.take_keyword("ALL") => style.interval = None,
            "T" => style.interval = Some(self.interval()?),
            "ZOOMRANGE" if words.take_keyword("OFF") => style.zooms = None,
            "ZOOMRANGE" => {
                let least = zoom_within(words.number()?.value, 1.0 / 2048.0, 2048.0)?;
                style.zooms = Some([least, zoom_within(words.number()?.value, least, 2048.0)?]);
            }
            "VIEWDIST" if words.take_keyword("OFF") => style.view_distance = None,
            "VIEWDIST" => style.view_distance = Some(words.within(0.0, Script::FARTHEST)?),
            "SHADOW" => style.has_shadow = !words.take_keyword("OFF"),
            "ALIGN" => {
                style.alignment = words.take_as(|word| match word {
                    "LEFT" => Some(Alignment::Left),
                    "CENTER" => Some(Alignment::Centre),
                    "RIGHT" => Some(Alignment::Right),
                    _ => None,
                })?;
            }
            _ => {}
        }
        Some(style)
    }

    /// Reads a colour: a name, six hexadecimal digits after `#`, or three numbers.
    fn colour(&mut self) -> Option<Rgb> {
        if let Some(colour) = self.words.take_as(named_colour) {
            return Some(colour);
        }
        let mut channel = || self.words.within(0.0, 255.0).map(|value| value as u8);
        Some([channel()?, channel()?, channel()?])
    }

    fn speed(&mut self) -> Option<[f64; 2]> {
        Some([self.words.within(-FASTEST, FASTEST)?, self.words.within(-FASTEST, FASTEST)?])
    }

    fn interval(&mut self) -> Option<Interval> {
        let first = self.words.within(0.0, LATEST)?.trunc();
        let start = self.words.last.start;
        let last = self.words.within(first, LATEST)?.trunc();
        let interval = Interval { first, last, fade: self.words.within(0.0, (last - first) / 2.0)?.trunc() };
        self.parsed.intervals.push(WrittenInterval { interval, span: start..self.words.last.end });
        Some(interval)
    }

    /// Reads a whole number of at least 1.
    fn count(&mut self) -> Option<u32> {
        self.words.within(1.0, LATEST).map(|count| count as u32)
    }

    /// Reads the arguments of `command`, and gives the opening as it would be if the command belonged to the first view.
    fn opening_after(&mut self, command: &str) -> Option<Opening> {
        let mut opening = self.parsed.opening.clone();
        match command {
            "X" | "Y" => {
                let axis = usize::from(command == "Y");
                let number = self.words.number().filter(|number| number.value.abs() <= Script::FARTHEST)?;
                opening.centre[axis] = Some(number.value);
                self.parsed.views[axis].push(number);
            }
            "XOFFSET" | "YOFFSET" => {
                self.parsed.offset[usize::from(command == "YOFFSET")] = self.words.within(-LATEST, LATEST)?.trunc();
            }
            "ZOOM" | "Z" => opening.zoom = Some(zoom_of(&self.words.number()?)?),
            "AUTOFIT" => opening.follows_pattern = !self.words.take_keyword("OFF"),
            "AUTOSTART" => opening.plays = !self.words.take_keyword("OFF"),
            "GPS" => {
                let rate = self.count()?;
                opening.rate = Some(rate.min(FRAME_RATE));
                if rate >= 2 * FRAME_RATE {
                    opening.step = Some(rate / FRAME_RATE);
                }
            }
            "STEP" => {
                opening.step = Some(self.count()?);
                opening.rate.get_or_insert(FRAME_RATE);
            }
            "STOP" => opening.stop = Some(self.count()?),
            "TRACK" => opening.track = Some(self.speed()?),
            "TRACKLOOP" => {
                self.count()?;
                opening.track = Some(self.speed()?);
            }
            "TRACKBOX" => {
                let [east, south] = self.speed()?;
                let [west, north] = self.speed()?;
                opening.track = Some([(east + west) / 2.0, (south + north) / 2.0]);
            }
            "T" | "PAUSE" => {
                self.parsed.has_waypoints = true;
                if self.words.number()?.value > 0.0 || command == "PAUSE" {
                    self.section = Section::Waypoint;
                }
            }
            "POI" if self.words.take_keyword("INITIAL") && !self.parsed.has_waypoints => {
                self.section = Section::InitialPointOfInterest;
            }
            "POI" => self.section = Section::PointOfInterest,
            _ => {}
        }
        Some(opening)
    }

    /// Takes the `opening` that `command` gives, unless the command is for a later view. It is written from `start` on.
    fn heed(&mut self, opening: Opening, command: &str, start: usize) {
        let is_of_one_view = matches!(command, "X" | "Y" | "ZOOM" | "Z" | "AUTOFIT" | "GPS" | "STEP");
        let is_heeded = match self.section {
            Section::First | Section::InitialPointOfInterest => true,
            Section::Waypoint => !is_of_one_view,
            Section::PointOfInterest => !is_of_one_view && command != "STOP",
        };
        if !is_heeded {
            return;
        }
        self.parsed.opening = opening;
        if is_of_one_view {
            self.parsed.opening_spans.push(start..self.words.last.end);
        }
    }
}
