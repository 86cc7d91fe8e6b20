//! What a script tells or asks the user, and the news that it has failed.

use egui::{Label, RichText, ScrollArea, Ui};
use glidefield_script::QuestionKind;

use super::{buttons, main_field, title};
use crate::action::Action;
use crate::look;
use crate::scope::Scope;
use crate::script::ScriptQuestion;

/// The most characters of a script's text that are shown.
const LONGEST: usize = 20_000;
const HINT: &str = "The answer";

/// Shows the start of a script's `text` in a scrolling area. If `is_code`, as for a traceback, the text is monospaced
/// and scrolled to its end.
fn passage(ui: &mut Ui, text: &str, is_code: bool) {
    let text = RichText::new(text.trim_end().chars().take(LONGEST).collect::<String>());
    let area = ScrollArea::vertical().max_height(look::list_height(ui, 320.0)).auto_shrink([false, true]);
    area.stick_to_bottom(is_code)
        .show(ui, |ui| ui.add(Label::new(if is_code { text.monospace() } else { text }).selectable(true).wrap()));
}

/// Shows a script's message or question, and sends the answer to the script on OK. While `fresh` is true, the suggested
/// answer is focused and selected, so that typing replaces it. Returns true when the dialog should close. A choice has
/// its own buttons. The last button always stops the script, which may answer Cancel by asking again.
pub(super) fn ask(scope: &mut Scope<'_>, ui: &mut Ui, question: &mut ScriptQuestion, fresh: &mut bool) -> bool {
    let name = scope.script.as_ref().map_or("", |script| &script.name);
    title(ui, if question.title.is_empty() { name } else { &question.title });
    passage(ui, &question.text, false);
    let entered = question.kind == QuestionKind::Text && {
        look::take_focus(ui, fresh, ui.make_persistent_id(HINT), &question.answer);
        main_field(ui, &mut question.answer, HINT)
    };
    let mut labels: Vec<&str> = match question.kind {
        QuestionKind::Choice => question.choices.iter().map(String::as_str).collect(),
        _ if question.can_cancel => vec!["OK", "Cancel"],
        _ => vec!["OK"],
    };
    let stop = labels.len();
    labels.push("Stop the Script");
    let Some(pressed) = buttons(ui, &labels, entered) else { return false };
    if pressed == stop {
        // The stop closes the dialog. If that closed first, the script would take it for Cancel and go on for a moment.
        scope.request(Action::Stop);
        return false;
    }
    if question.kind == QuestionKind::Choice {
        drop(question.reply.send(labels[pressed].into()));
    } else if pressed == 0 {
        drop(question.reply.send(question.answer.clone()));
    }
    true
}

/// Reports that the script `name` failed, with the traceback or message `failure`. Returns true when the dialog should
/// close.
pub(super) fn failed(ui: &mut Ui, name: &str, failure: &str) -> bool {
    title(ui, &format!("{name} failed"));
    look::card(ui).show(ui, |ui| passage(ui, failure, true));
    look::note(ui, "Undo takes back whatever it had done.");
    let pressed = buttons(ui, &["Close", "Copy"], false);
    if pressed == Some(1) {
        ui.ctx().copy_text(failure.into());
    }
    pressed.is_some()
}
