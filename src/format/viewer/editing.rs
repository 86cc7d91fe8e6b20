//! Changes to the script in a pattern's comments. Each leaves every other annotation, command and comment as it was.
//!
//! Annotations are given as [`super::Script::read`] gives them, and are numbered as it lists them.

use glidefield_model::Setting;

use super::annotation::{Alignment, Annotation, AnnotationKind, AnnotationStyle};
use super::frame::{Frame, generations_between};
use super::parser::{Parsed, parse, prefix};
use super::quoting::quoted;
use super::words::{CLOSE, Changes, OPEN, Words, decimal, exact};
use super::{Opening, Script};

/// The commands, each followed by a space, that change the style for a `kind` of annotation from `old` to `new`.
fn restyling(kind: AnnotationKind, old: &AnnotationStyle, new: &AnnotationStyle) -> String {
    let prefix = prefix(kind);
    let commands = |style: &AnnotationStyle| {
        let [red, green, blue] = style.colour;
        let after_size = match kind {
            AnnotationKind::Label if style.keeps_size => " FIXED".into(),
            AnnotationKind::Arrow => format!(" {}", style.head),
            _ => String::new(),
        };
        let interval = style.interval.map_or("ALL".into(), |it| format!("{} {} {}", it.first, it.last, it.fade));
        let zooms = style.zooms.map_or("OFF".into(), |zooms| zooms.map(exact).join(" "));
        let alignment = match style.alignment {
            Alignment::Left => "LEFT",
            Alignment::Centre => "CENTER",
            Alignment::Right => "RIGHT",
        };
        [
            format!("COLOR {prefix} {red} {green} {blue} "),
            format!("{prefix}ALPHA {} ", style.opacity),
            format!("{prefix}SIZE {}{after_size} ", style.size),
            format!("{prefix}ANGLE {} ", style.angle),
            format!("{prefix}TRACK {} ", style.speed.map(exact).join(" ")),
            format!("{prefix}T {interval} "),
            format!("{prefix}ZOOMRANGE {zooms} "),
            format!("{prefix}VIEWDIST {} ", style.view_distance.map_or("OFF".into(), decimal)),
            format!("{prefix}SHADOW {}", if style.has_shadow { "" } else { "OFF " }),
            format!("{prefix}ALIGN {alignment} "),
        ]
    };
    commands(new).into_iter().zip(commands(old)).filter(|(new, old)| new != old).map(|(new, _)| new).collect()
}

fn zoom_word(zoom: f64) -> String {
    decimal(zoom.clamp(Script::LEAST_ZOOM, Script::GREATEST_ZOOM))
}

/// The command that draws `annotation`.
fn command(annotation: &Annotation) -> String {
    let name = match annotation.kind {
        AnnotationKind::Label => "LABEL",
        AnnotationKind::Arrow => "ARROW",
        AnnotationKind::Polyline => "POLYLINE",
        AnnotationKind::Polygon => "POLYFILL",
    };
    let mut words = vec![name.to_owned()];
    words.extend(annotation.points.as_flattened().iter().map(|&coordinate| decimal(coordinate)));
    words.push(zoom_word(annotation.zoom));
    if annotation.is_fixed {
        words.push("FIXED".into());
    }
    if annotation.kind == AnnotationKind::Label {
        words.push(quoted(&annotation.text));
    }
    words.join(" ")
}

/// A script that is being changed.
struct Draft {
    frame: Frame,
    /// The comments without the frame's note, joined by line ends.
    source: String,
    parsed: Parsed,
    changes: Changes,
}

impl Draft {
    fn of(comments: &mut Vec<String>) -> Self {
        let frame = Frame::take_from(comments);
        let source = comments.join("\n");
        Self { frame, parsed: parse(&source), source, changes: Changes::default() }
    }

    fn in_script(&self, annotation: &Annotation) -> Annotation {
        annotation.clone().moved(self.frame.origin.map(|along| -along))
    }

    /// Makes the next annotation after the one at `index` that shares its style keep that style, when the annotation at
    /// `index` comes to leave the style `left` behind it.
    fn protect_next(&mut self, index: usize, left: &AnnotationStyle) {
        let (edited, later) = self.parsed.annotations.split_at(index + 1);
        let kind = edited[index].annotation.kind;
        if edited[index].annotation.style == *left {
            return;
        }
        let Some(next) = later.iter().find(|next| prefix(next.annotation.kind) == prefix(kind)) else { return };
        // Other commands for the style may stand between the two, so find out what those make of `left`.
        let plain = restyling(kind, &AnnotationStyle::plain(kind), left);
        let between = &self.source[edited[index].span.end..next.restyling.start];
        let inherited = parse(&format!("{OPEN} {plain}{between}")).style(kind);
        self.changes
            .replace(next.restyling.start..next.span.start, restyling(kind, &inherited, &next.annotation.style));
    }

    /// Stores the changed script in `comments`, less any line that now holds nothing but `[[ ]]`.
    fn finish(self, comments: &mut Vec<String>) {
        *comments = self.changes.applied_to(&self.source);
        comments.retain(|comment| !Words::of(comment).eq([OPEN, CLOSE]));
        self.frame.note_in(comments);
    }
}

/// Adds `annotation` after all the others, on a line of its own.
pub fn add(comments: &mut Vec<String>, annotation: &Annotation) {
    let mut draft = Draft::of(comments);
    let mut lines = String::new();
    if !draft.parsed.ending.is_empty() {
        lines = format!(" {}", draft.parsed.ending);
    }
    if !draft.source.is_empty() {
        lines.push('\n');
    }
    let style = restyling(annotation.kind, &draft.parsed.style(annotation.kind), &annotation.style);
    lines += &format!("{OPEN} {style}{} {CLOSE}", command(&draft.in_script(annotation)));
    draft.changes.insert(draft.source.len(), lines);
    draft.finish(comments);
}

/// Puts `annotation` in place of the one at `index`, which is of the same kind. Does nothing if there is no such one.
pub fn replace(comments: &mut Vec<String>, index: usize, annotation: &Annotation) {
    let mut draft = Draft::of(comments);
    let new = draft.in_script(annotation);
    if let Some(written) = draft.parsed.annotations.get(index) {
        let old = &written.annotation;
        if old.style != new.style {
            let style = restyling(new.kind, &written.restyling.earlier, &new.style);
            draft.changes.replace(written.restyling.start..written.span.start, style);
        }
        if (&old.text, old.zoom, old.is_fixed, old.points.len())
            == (&new.text, new.zoom, new.is_fixed, new.points.len())
        {
            for (number, coordinate) in written.coordinates.iter().zip(new.points.as_flattened()) {
                draft.changes.add_to(number, coordinate - number.value);
            }
        } else {
            draft.changes.replace(written.span.clone(), command(&new));
        }
        draft.protect_next(index, &new.style);
    }
    draft.finish(comments);
}

/// Removes the annotation at `index`, if there is one.
pub fn remove(comments: &mut Vec<String>, index: usize) {
    let mut draft = Draft::of(comments);
    if let Some(written) = draft.parsed.annotations.get(index) {
        let left = written.restyling.earlier;
        draft.changes.remove(written.restyling.start..written.span.end, &draft.source);
        draft.protect_next(index, &left);
    }
    draft.finish(comments);
}

/// Makes the pattern open with the centre, zoom, following, rate and step of `opening`, whose centre is that of the
/// generation in `setting`. Its track is taken only by a script that has none, and whose view does not already move.
pub fn set_opening(comments: &mut Vec<String>, opening: &Opening, setting: &Setting) {
    let mut draft = Draft::of(comments);
    for span in &draft.parsed.opening_spans {
        draft.changes.remove(span.clone(), &draft.source);
    }
    let mut commands = Vec::new();
    let mut track = draft.parsed.opening.track;
    if let Some(speed) = opening.track.filter(|_| track.is_none() && !draft.parsed.has_waypoints) {
        track = Some(speed);
        commands.push(format!("TRACK {}", speed.map(exact).join(" ")));
        for written in draft.parsed.annotations.iter().filter(|written| !written.annotation.is_fixed) {
            draft.changes.insert(written.zoom_end, " FIXED");
        }
    }
    if let [Some(x), Some(y)] = opening.centre {
        let elapsed = generations_between(&draft.frame.generation, &setting.signed_generation());
        let [dx, dy] = track.unwrap_or_default().map(|speed| speed * elapsed);
        draft.frame.centre.get_or_insert_default();
        let [x, y] = draft.frame.view_in_script([x - dx, y - dy], setting).map(decimal);
        commands.push(format!("X {x} Y {y}"));
    }
    commands.extend(opening.zoom.map(|zoom| format!("ZOOM {}", zoom_word(zoom))));
    commands.extend(opening.rate.map(|rate| format!("GPS {rate}")));
    commands.extend(opening.step.map(|step| format!("STEP {step}")));
    if opening.follows_pattern {
        commands.push("AUTOFIT".into());
    }
    // The new commands go before all others, where they cannot fall to a later view.
    let line = format!("{OPEN} {} {CLOSE}", commands.join(" "));
    let mut words = Words::of(&draft.source);
    if words.any(|word| word == OPEN) {
        let line_start = draft.source[..words.last.start].rfind('\n').map_or(0, |end| end + 1);
        draft.changes.insert(line_start, line + "\n");
    } else {
        let separator = if draft.source.is_empty() { "" } else { "\n" };
        draft.changes.insert(draft.source.len(), format!("{separator}{line}"));
    }
    draft.finish(comments);
}
