//! `@COLORS`, `@NAMES` and `@ICONS`. A mistake in one of them is only a notice, since the cells are still right.

use glidefield_model::rule::{Appearance, Rgb, StateIcon};
use rustc_hash::FxHashMap;

use super::file::{Lines, RuleSource, words};
use crate::strings::{after, is_blank};

/// The most characters of a state's name that are kept.
const LONGEST_NAME: usize = 80;
/// The greatest width, in pixels, of an icon that is read.
const WIDEST: usize = 64;

/// The first mistake in a rule file's `@COLORS` or `@ICONS` section: its line number, and what was expected there.
pub(crate) struct SectionMistake {
    line: u64,
    expected: &'static str,
}

type SectionResult = Result<(), SectionMistake>;

/// One XPM (X PixMap) picture, which holds the icons of one size, one below another.
struct XpmPicture<'a> {
    /// The number of the line `XPM` that starts the picture.
    start: u64,
    /// The line number and the quoted text of each line of the picture.
    lines: Vec<(u64, &'a str)>,
}

type SectionReader = fn(Lines<'_>, &mut Appearance, usize) -> SectionResult;
pub(crate) const SECTIONS: [(&str, SectionReader); 3] = [("@COLORS", colours), ("@NAMES", names), ("@ICONS", icons)];

/// Reads the colours, state names and icons of the rule file `own`, for a rule of `states` states. A section that it
/// lacks comes from the `shared` file. A mistake in those sections is not an error: a warning for the user is added to
/// `notices`.
pub(super) fn read(
    own: &RuleSource,
    shared: Option<&RuleSource>,
    states: usize,
    notices: &mut Vec<String>,
) -> Appearance {
    let mut appearance = Appearance::default();
    for (tag, reader) in SECTIONS {
        let found = [own].into_iter().chain(shared).find_map(|source| Some((source, source.section(&[tag])?.2)));
        if let Some((source, lines)) = found
            && let Err(SectionMistake { line, expected }) = reader(lines, &mut appearance, states)
        {
            notices
                .push(format!("in the rule {}, line {line} of {tag} was not used: expected {expected}", source.name));
        }
    }
    appearance
}

/// Reads a `@COLORS` section into `appearance`. A line is `state r g b`, or six numbers for the two ends of a gradient,
/// which replaces the earlier colours of all states but 0. Bad lines are skipped, and the first is returned.
fn colours(lines: Lines<'_>, appearance: &mut Appearance, _: usize) -> SectionResult {
    let mut outcome = Ok(());
    for (number, line) in lines.filter(|(_, line)| line.starts_with(|c: char| c.is_ascii_digit())) {
        match words(line, &[',']).map_while(|word| word.parse::<u8>().ok()).take(6).collect::<Vec<u8>>()[..] {
            [a, b, c, d, e, f] => {
                appearance.colours.retain(|&state, _| state == 0);
                appearance.gradient = Some([[a, b, c], [d, e, f]]);
            }
            [state, red, green, blue, ..] => {
                appearance.colours.insert(state, [red, green, blue]);
            }
            _ => {
                outcome = outcome.and(Err(SectionMistake {
                    line: number,
                    expected: "a state and its red, green and blue, each from 0 to 255",
                }))
            }
        }
    }
    outcome
}

/// Reads a `@NAMES` section, whose lines are a state and its name, into `appearance`. Other lines are ignored.
fn names(lines: Lines<'_>, appearance: &mut Appearance, _: usize) -> SectionResult {
    let named = lines
        .filter_map(|(_, line)| line.split_once(is_blank))
        .filter_map(|(state, name)| Some((state.parse::<u8>().ok()?, name)));
    appearance
        .names
        .extend(named.map(|(state, name)| (state, name.trim_matches(is_blank).chars().take(LONGEST_NAME).collect())));
    Ok(())
}

/// Draws the built-in icon that `word` names in an `@ICONS` section, white on black. `None` for an unknown word.
fn named_icon(word: &str) -> Option<StateIcon> {
    // `inside` tests a point whose x and y run from −1 to 1 across the icon.
    let inside: fn(f32, f32) -> bool = match word {
        "circles" => |x, y| x.hypot(y) <= 0.9,
        "diamonds" => |x, y| x.abs() + y.abs() <= 0.95,
        "hexagons" => |x, y| x.abs().max(y.abs()).max((x - y).abs()) <= 0.92,
        "triangles" => |x, y| y >= x,
        _ => return None,
    };
    Some(StateIcon::drawn(inside))
}

/// Parses an XPM colour: `#RRGGBB`, with two to four hex digits a channel, or the word `none` for transparent, which
/// gives black. Returns `None` for any other text.
fn xpm_colour(text: &str) -> Option<Rgb> {
    let digits = text.strip_prefix('#').filter(|digits| matches!(digits.len(), 6 | 9 | 12));
    let part = |at: usize| u8::from_str_radix(digits?.get(at * digits?.len() / 3..)?.get(..2)?, 16).ok();
    if text.eq_ignore_ascii_case("none") { Some([0; 3]) } else { Some([part(0)?, part(1)?, part(2)?]) }
}

/// The quoted text of an XPM `line`, or `None` if it starts with no quote. A quote may itself stand for a colour, so
/// only the last one ends the text.
fn xpm_string(line: &str) -> Option<&str> {
    let code = if line.ends_with("*/") { line.rsplit_once("/*")?.0 } else { line };
    let rest = code.strip_prefix('"')?;
    Some(rest.rsplit_once('"').map_or(rest, |(string, _)| string))
}

/// Decodes an XPM picture to square icons, which it holds one below another. `lines` are its quoted strings with their
/// line numbers: a header, the palette, then rows of pixels. `start` is the number of its `XPM` line, for errors.
fn xpm(start: u64, lines: &[(u64, &str)]) -> Result<Vec<StateIcon>, SectionMistake> {
    let (&(first, header), rest) =
        lines.split_first().ok_or(SectionMistake { line: start, expected: "a picture after XPM" })?;
    let sizes: Vec<usize> = words(header, &[]).map_while(|word| word.parse().ok()).collect();
    // The XPM header gives the width, the height, the number of colours, and the characters for each pixel.
    let (side, height, count, width) = match sizes[..] {
        [side @ 1..=WIDEST, height, count, width @ 1..=2, ..]
            if height % side == 0 && count.saturating_add(height) <= rest.len() =>
        {
            (side, height, count, width)
        }
        _ => {
            return Err(SectionMistake {
                line: first,
                expected: "a width up to 64, a multiple of it, the colours and their letters, \
                           with a line for each colour and row",
            });
        }
    };
    let mut palette = FxHashMap::default();
    for &(number, line) in &rest[..count] {
        let entry = line
            .split_at_checked(width)
            .and_then(|(key, rest)| Some((key.as_bytes(), xpm_colour(rest.split(is_blank).next_back()?)?)));
        let (key, colour) =
            entry.ok_or(SectionMistake { line: number, expected: "a colour such as \"A c #FF8000\"" })?;
        palette.insert(key, colour);
    }
    let mut pixels = Vec::new();
    for &(number, line) in rest[count..][..height].iter().take(255 * side) {
        let row: Option<Vec<Rgb>> = line.as_bytes().chunks(width).map(|key| palette.get(key).copied()).collect();
        pixels.extend(
            row.filter(|row| row.len() == side)
                .ok_or(SectionMistake { line: number, expected: "a row as wide as the picture, in its own colours" })?,
        );
    }
    let is_grey = palette.values().all(|[red, green, blue]| red == green && green == blue);
    Ok(pixels.chunks(side * side).map(|pixels| StateIcon { side, pixels: pixels.to_vec(), is_grey }).collect())
}

/// Reads an `@ICONS` section into `appearance`: XPM pictures, or a built-in shape's name. At most one icon is kept for
/// each non-zero state. If the rule has no colours, coloured icons supply them. Returns the first mistake.
fn icons(lines: Lines<'_>, appearance: &mut Appearance, states: usize) -> SectionResult {
    let mut pictures: Vec<XpmPicture> = Vec::new();
    let mut outcome = Ok(());
    for (number, line) in lines {
        if let Some(quoted) = xpm_string(line)
            && let Some(picture) = pictures.last_mut()
        {
            picture.lines.push((number, quoted));
        } else if after(line, "XPM").is_some() {
            pictures.push(XpmPicture { start: number, lines: Vec::new() });
        } else if appearance.icons.is_empty() {
            appearance.icons.extend(named_icon(&line.to_ascii_lowercase()));
        }
    }
    // Each picture holds icons of one size. Keep only the largest size.
    for picture in pictures {
        match xpm(picture.start, &picture.lines) {
            Ok(icons) if icons.first().map(|icon| icon.side) > appearance.icons.first().map(|icon| icon.side) => {
                appearance.icons = icons
            }
            other => outcome = outcome.and(other.map(drop)),
        }
    }
    appearance.icons.truncate(states - 1);
    if appearance.colours.is_empty() && appearance.gradient.is_none() {
        let coloured = (1..=255).zip(&appearance.icons).filter(|(_, icon)| !icon.is_grey);
        appearance.colours.extend(coloured.map(|(state, icon)| (state, mean(icon))));
    }
    outcome
}

/// The mean colour of the pixels that are not transparent.
fn mean(icon: &StateIcon) -> Rgb {
    let shown = || icon.pixels.iter().filter(|&&pixel| pixel != [0; 3]);
    [0, 1, 2].map(|at| (shown().map(|pixel| usize::from(pixel[at])).sum::<usize>() / shown().count().max(1)) as u8)
}
