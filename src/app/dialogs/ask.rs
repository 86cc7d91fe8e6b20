//! Dialogs that ask for one line: a generation, a cell or a fold line.

use egui::Ui;
use num_bigint::BigUint;
use num_traits::{CheckedSub, ToPrimitive};

use super::{buttons, main_field, title};
use crate::app::{Request, Scope, look, numbers};
use crate::document::Command;
use crate::format::Fold;

#[derive(Clone, Copy)]
pub(in crate::app) enum Question {
    Generation,
    Cell,
    Fold,
}

/// A generation, or with a sign a distance from the `present` one.
fn generation(text: &str, present: &BigUint) -> Result<BigUint, String> {
    match text.trim().split_at_checked(1) {
        Some(("+", distance)) => Ok(present + numbers::parse_count(distance)?),
        Some(("-", distance)) => {
            present.checked_sub(&numbers::parse_count(distance)?).ok_or("that is before generation 0".into())
        }
        _ => numbers::parse_count(text),
    }
}

/// `x=5`, `y=7` or both.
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

pub(super) fn show(scope: &mut Scope<'_>, ui: &mut Ui, question: Question, text: &mut String) -> bool {
    let (heading, hint, note, verb) = match question {
        Question::Generation => {
            ("Go to generation", "1000, 1e9 or 2^40", "With + or - it counts from this generation.", "Go")
        }
        Question::Cell => ("Go to cell", "x, y", "Any size will do, such as 2^63-1, -1e6.", "Go"),
        Question::Fold => {
            ("Fold along a line", "x=5 or y=7", "What lies right of the line, or below it, is folded over.", "Fold")
        }
    };
    title(ui, heading);
    let entered = main_field(ui, text, hint);
    let answer = match question {
        Question::Generation => {
            generation(text, &scope.status.setting.generation).map(Command::GoTo).map(Request::from)
        }
        Question::Cell => numbers::parse_place(text).map(Request::LookAt),
        Question::Fold => fold(text).map(Command::Fold).map(Request::from),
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
