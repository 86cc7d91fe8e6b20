//! Dialogs that ask for one line: a generation, a cell, a fold line, a step size, a speed, a shift or a gap.

use egui::Ui;
use glidefield_document::{Command, Selected, Speed, StepSize};
use glidefield_format::Fold;
use glidefield_model::Setting;
use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;

use super::{buttons, main_field, title};
use crate::scope::{Request, Scope};
use crate::settings::Settings;
use crate::{look, numbers};

/// The value that a one-line dialog asks for.
#[derive(Clone, Copy)]
pub(crate) enum Prompt {
    Generation,
    Cell,
    Fold,
    StepSize,
    Speed,
    /// How many generations ahead the preview of what a paste will become looks.
    Ahead,
    Shift,
    /// The gap between the copies that tile the selection.
    Tile,
}

/// Parses the generation to go to. A leading `+` or `-` counts forward or back from the generation of the `board`. The
/// error is a message for the user.
fn generation(text: &str, board: &Setting) -> Result<BigInt, String> {
    let count = |text: &str| numbers::parse_count(text).map(BigInt::from);
    let generation = match text.trim().split_at_checked(1) {
        Some(("+", distance)) => board.signed_generation() + count(distance)?,
        Some(("-", distance)) => board.signed_generation() - count(distance)?,
        _ => count(text)?,
    };
    let never_reversed = board.generation_offset == 0u8.into() && !board.rule.is_reversible();
    if generation.sign() == Sign::Minus && never_reversed {
        return Err("that is before generation 0".into());
    }
    Ok(generation)
}

/// Parses the line along which to fold the board: `x=5`, `y=7`, or both with a comma between. The words "fold along"
/// may come first. The error is a message for the user.
fn fold(text: &str) -> Result<Fold, String> {
    let mut fold = Fold { x: None, y: None };
    for line in text.to_lowercase().trim().trim_start_matches("fold along").split(',') {
        let (axis, at) = match line.split_once('=').map(|(axis, at)| (axis.trim(), at)) {
            Some(("x", at)) if fold.x.is_none() => (&mut fold.x, at),
            Some(("y", at)) if fold.y.is_none() => (&mut fold.y, at),
            _ => return Err("give a line as x=5 or y=7, or both as x=5, y=7".into()),
        };
        *axis = Some(numbers::parse_coordinate(at)?.to_i64().ok_or("that line is beyond the 64-bit coordinates")?);
    }
    Ok(fold)
}

/// Parses a playing speed: steps a second, such as `25` or `0.5/s`, the time between two steps, such as `200 ms`, or
/// `fastest`. The error is a message for the user.
fn speed(text: &str) -> Result<Speed, String> {
    let text = text.trim().to_lowercase();
    let (number, unit) = text.split_at(text.rfind(|letter: char| letter.is_ascii_digit()).map_or(0, |last| last + 1));
    let whole = numbers::parse_count(number).ok().and_then(|count| count.to_f64());
    let value = whole.or_else(|| number.parse().ok()).filter(|&value| value > 0.0);
    let rate = match (value, unit.replace(' ', "").as_str()) {
        (None, "fastest" | "max") if number.is_empty() => return Ok(Speed::Fastest),
        (Some(rate), "" | "/s" | "gen/s" | "steps/s" | "hz" | "fps") => rate,
        (Some(time), "ms") => 1000.0 / time,
        (Some(time), "s" | "sec" | "second" | "seconds") => 1.0 / time,
        _ => return Err("give steps a second, such as 25 or 0.5, or an interval, such as 200 ms or 2 s".into()),
    };
    if rate < 1e-4 {
        return Err("the slowest is a step in 10,000 seconds".into());
    }
    if rate >= 1e9 {
        return Ok(Speed::Fastest);
    }
    // A speed is stored either as whole steps a second (`Speed::Rate`) or as whole milliseconds a step
    // (`Speed::Every`). Check whether the user typed a whole number of steps a second.
    let is_whole_rate = !matches!(unit.trim(), "ms" | "s") && rate.fract() == 0.0;
    if rate >= 1000.0 || is_whole_rate {
        Ok(Speed::Rate(rate.round() as u32))
    } else {
        Ok(Speed::Every((1000.0 / rate).round() as u32))
    }
}

/// Parses how many generations ahead the forecast of a paste should look. The error is a message for the user.
fn ahead(text: &str) -> Result<u32, String> {
    let ahead = numbers::parse_count(text.trim().trim_start_matches('+'))?.to_u32();
    ahead
        .filter(|ahead| Settings::AHEAD.contains(ahead))
        .ok_or("the future is from 1 to 1,000,000 generations ahead".into())
}

/// Parses the columns and rows between tiles: two numbers, one for both, or nothing for no gap. The error is a message
/// for the user.
fn gap(text: &str) -> Result<[u32; 2], String> {
    if text.trim().is_empty() {
        return Ok([0; 2]);
    }
    let gap = numbers::parse_place(text).or_else(|_| numbers::parse_place(&format!("{text};{text}")))?;
    match [gap.x.to_u32(), gap.y.to_u32()] {
        [Some(columns), Some(rows)] => Ok([columns, rows]),
        _ => Err("a gap is from 0 to 2^32-1 cells".into()),
    }
}

/// The text of a dialog that asks for one value.
struct Wording {
    heading: &'static str,
    /// The example that the text field shows while it is empty.
    hint: &'static str,
    note: &'static str,
    /// The label of the default button.
    verb: &'static str,
}

/// The heading, example, explanation and button label of the dialog that asks the user for the value `prompt`.
fn wording(prompt: Prompt) -> Wording {
    match prompt {
        Prompt::Generation => Wording {
            heading: "Go to generation",
            hint: "1000, 1e9 or 2^40",
            note: "With + or - it counts from this generation.",
            verb: "Go",
        },
        Prompt::Cell => {
            Wording { heading: "Go to cell", hint: "x, y", note: "Any size will do, such as 2^63-1, -1e6.", verb: "Go" }
        }
        Prompt::Fold => Wording {
            heading: "Fold along a line",
            hint: "x=5 or y=7",
            note: "What lies right of the line, or below it, is folded over.",
            verb: "Fold",
        },
        Prompt::StepSize => Wording {
            heading: "Step size",
            hint: "30, 35,328 or 2^20",
            note: "The generations of a step, for Play, Step and Step Back.",
            verb: "Set",
        },
        Prompt::Speed => Wording {
            heading: "Speed",
            hint: "25, 0.5, 200 ms or fastest",
            note: "Steps a second, or the interval between two.",
            verb: "Set",
        },
        Prompt::Shift => Wording {
            heading: "Shift the selection",
            hint: "x, y",
            note: "Cells to the right, and down. Any size will do, such as -40, 1e6.",
            verb: "Shift",
        },
        Prompt::Tile => Wording {
            heading: "Tile the selection",
            hint: "No gap, or 2, or 3, 1",
            note: "Repeats the pattern in the selection, with this many columns and rows between copies.",
            verb: "Tile",
        },
        Prompt::Ahead => Wording {
            heading: "Look ahead by",
            hint: "100",
            note: "The generations by which the ghost of a paste is ahead.",
            verb: "Set",
        },
    }
}

/// Shows the dialog that asks for one value, which the user types into `text`, and requests the matching change once a
/// valid value is confirmed. Returns true when the dialog should close.
pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, question: Prompt, text: &mut String) -> bool {
    let Wording { heading, hint, note, verb } = wording(question);
    title(ui, heading);
    let entered = main_field(ui, text, hint);
    let answer = match question {
        Prompt::Generation => generation(text, &scope.status.setting).map(Command::GoTo).map(Request::from),
        Prompt::Cell => numbers::parse_place(text).map(Request::LookAt),
        Prompt::Fold => fold(text).map(Request::Fold),
        Prompt::StepSize => numbers::parse_count(text)
            .and_then(|count| StepSize::new(count).ok_or("a step is at least 1 generation".into()))
            .map(|step| Command::SetStepSize(step).into()),
        Prompt::Speed => speed(text).map(|speed| Command::SetSpeed(speed).into()),
        Prompt::Shift => numbers::parse_place(text).map(|by| Command::Selection(Selected::Shift(by)).into()),
        Prompt::Tile => gap(text).map(|gap| Command::Selection(Selected::Tile { gap }).into()),
        Prompt::Ahead => ahead(text).map(Request::LookAhead),
    };
    match &answer {
        Err(error) if !text.trim().is_empty() => look::complaint(ui, error),
        _ => drop(look::note(ui, note)),
    }
    match (buttons(ui, &[verb, "Cancel"], entered), answer) {
        (Some(0), Ok(request)) => scope.request(request),
        (Some(1), _) => {}
        _ => return false,
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_speed_is_a_rate_or_an_interval() {
        for (text, meant) in [
            ("25", Speed::Rate(25)),
            (" 1,000 gen/s", Speed::Rate(1000)),
            ("1e4", Speed::Rate(10_000)),
            ("0.5/s", Speed::Every(2000)),
            ("200ms", Speed::Every(200)),
            ("1.5 S", Speed::Every(1500)),
            ("0.1 ms", Speed::Rate(10_000)),
            ("Fastest", Speed::Fastest),
        ] {
            assert_eq!(speed(text), Ok(meant), "{text}");
        }
        assert!(["", "0", "-3", "5 furlongs", "nan", "1e-9", "s", "2,5"].into_iter().all(|text| speed(text).is_err()));
    }
}
