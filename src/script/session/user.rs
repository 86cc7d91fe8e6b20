//! Dialogs, events and waiting.

use std::path::Path;
use std::time::{Duration, Instant};

use super::Call;
use crate::folders::with_separator;
use crate::{Question, QuestionKind, ScriptError};

/// Golly's name for this operating system.
pub(super) const SYSTEM: &str = if cfg!(windows) {
    "Windows"
} else if cfg!(target_os = "macos") {
    "Mac"
} else {
    "Linux"
};

/// A script that asks for an event again this soon, and has changed nothing, is only waiting. It is paused, so that it
/// does not take a whole core.
const BUSY_WAIT: Duration = Duration::from_micros(150);
const BUSY_WAIT_PAUSE: Duration = Duration::from_millis(1);
/// How often a sleep looks whether the script has been stopped.
const SLEEP_SLICE: Duration = Duration::from_millis(20);

/// The keys that have a name in an event, each with the character that stands for it in `getkey` and `dokey`.
#[rustfmt::skip]
const KEY_CHARACTERS: [(&str, &str); 8] = [
    ("space", " "), ("return", "\r"), ("tab", "\t"), ("delete", "\x08"),
    ("left", "\x1c"), ("right", "\x1d"), ("up", "\x1e"), ("down", "\x1f"),
];

impl<'a> Question<'a> {
    fn new(kind: QuestionKind, title: &'a str, text: &'a str) -> Self {
        Self { kind, title, text, initial: "", choices: &[], can_cancel: true }
    }
}

impl Call<'_> {
    fn ask(&mut self, question: &Question<'_>) -> Result<Option<String>, ScriptError> {
        let answer = self.front_end.ask(question, &mut self.session.layers, self.keep_going)?;
        if (self.keep_going)() { Ok(answer) } else { Err(ScriptError::Interrupted) }
    }

    pub(super) fn note(&mut self, title: &str, text: &str, can_cancel: bool) -> Result<(), ScriptError> {
        match self.ask(&Question { can_cancel, ..Question::new(QuestionKind::Note, title, text) })? {
            None if can_cancel => Err(ScriptError::Cancelled),
            _ => Ok(()),
        }
    }

    pub(super) fn ask_text(&mut self, title: &str, prompt: &str, initial: &str) -> Result<String, ScriptError> {
        self.ask(&Question { initial, ..Question::new(QuestionKind::Text, title, prompt) })?
            .ok_or(ScriptError::Cancelled)
    }

    /// Returns the label that the user chooses. The third is for cancelling, and is not offered if it is empty.
    pub(super) fn query(&mut self, title: &str, text: &str, labels: [&str; 3]) -> Result<String, ScriptError> {
        let [yes, _, cancel] = labels;
        let can_cancel = !cancel.is_empty();
        let choices = if can_cancel { &labels[..] } else { &labels[..2] };
        let question =
            Question { initial: yes, choices, can_cancel, ..Question::new(QuestionKind::Choice, title, text) };
        match self.ask(&question)? {
            Some(answer) => Ok(answer),
            None if can_cancel => Ok(cancel.into()),
            None => Err(ScriptError::Cancelled),
        }
    }

    /// The path that the user chooses, which is empty if they cancel.
    pub(super) fn choose(
        &mut self,
        kind: QuestionKind,
        title: &str,
        folder: &Path,
        name: &str,
    ) -> Result<String, ScriptError> {
        let start = self.session.folders.script.join(folder).display().to_string();
        Ok(match self.ask(&Question { initial: name, ..Question::new(kind, title, &start) })? {
            Some(path) if kind == QuestionKind::Folder => with_separator(path.as_ref()),
            path => path.unwrap_or_default(),
        })
    }

    pub(super) fn next_event(&mut self, wanted: bool) -> Result<Option<String>, ScriptError> {
        self.front_end.catch_up(&mut self.session.layers)?;
        let event = self.front_end.next_event(wanted);
        if event.is_none() {
            if self.session.idle_since.is_some_and(|since| since.elapsed() < BUSY_WAIT) {
                std::thread::sleep(BUSY_WAIT_PAUSE);
            }
            self.session.idle_since = Some(Instant::now());
        }
        Ok(event)
    }

    /// The character of the next key that has one, or else an empty string.
    pub(super) fn next_key(&mut self) -> Result<String, ScriptError> {
        while let Some(event) = self.next_event(true)? {
            let ["key", name, modifiers] = event.split(' ').collect::<Vec<_>>()[..] else { continue };
            if let Some((_, character)) = KEY_CHARACTERS.into_iter().find(|&(own, _)| own == name) {
                return Ok(character.into());
            }
            if name.chars().count() == 1 {
                return Ok(if modifiers == "shift" { name.to_uppercase() } else { name.into() });
            }
        }
        Ok(String::new())
    }

    pub(super) fn do_event(&mut self, event: &str) -> Result<(), ScriptError> {
        let zoom = self.view().zoom;
        match event.split(' ').collect::<Vec<_>>()[..] {
            ["key", _, _] => self.front_end.press(event, &mut self.session.layers)?,
            ["zoomin", _, _] => self.view().set_zoom(zoom + 1),
            ["zoomout", _, _] => self.view().set_zoom(zoom - 1),
            [""] | ["click", _, _, "left" | "middle" | "right", _] | ["kup" | "mup" | "file", _, ..] => {}
            ["oclick" | "ozoomin" | "ozoomout", ..] => {}
            _ => return Err(ScriptError::new(format!("{event:?} is not an event"))),
        }
        Ok(())
    }

    pub(super) fn do_key(&mut self, key: &str) -> Result<(), ScriptError> {
        let Some(letter) = key.chars().next() else { return Ok(()) };
        let event = match KEY_CHARACTERS.into_iter().find(|(_, character)| character.starts_with(letter)) {
            Some((name, _)) => format!("key {name} none"),
            None if letter.is_uppercase() => format!("key {} shift", letter.to_lowercase()),
            None => format!("key {letter} none"),
        };
        self.do_event(&event)
    }

    pub(super) fn sleep(&mut self, milliseconds: i64) -> Result<(), ScriptError> {
        let began = Instant::now();
        let duration = Duration::from_millis(milliseconds.max(0) as u64);
        while let Some(left) = duration.checked_sub(began.elapsed()) {
            if !(self.keep_going)() {
                return Err(ScriptError::Interrupted);
            }
            self.front_end.catch_up(&mut self.session.layers)?;
            std::thread::sleep(left.min(SLEEP_SLICE));
        }
        Ok(())
    }
}
