//! The user, as a script with no window meets them: messages go to a console, and answers and events come in lists.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use glidefield_format::WriteError;
use glidefield_process::replace::write_atomically;

use crate::{FrontEnd, KeepGoing, Layers, Question, QuestionKind, ScriptError};

/// How often a wait for the user's typing looks whether the script has been stopped.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Where a [`Terminal`] writes and reads.
pub trait Console {
    /// Writes a line for the user.
    fn tell(&mut self, text: &str);

    /// Shows `prompt` and reads a line. It is empty if there is nobody to ask.
    fn read_line(&mut self, prompt: &str, keep_going: KeepGoing<'_>) -> Result<String, ScriptError>;
}

/// The process's standard error, and its standard input if that is a terminal.
pub struct StandardStreams;

impl Console for StandardStreams {
    fn tell(&mut self, text: &str) {
        // A pattern's text must not send commands to the terminal.
        let mut line = String::new();
        for letter in text.chars() {
            if letter.is_control() && !matches!(letter, '\n' | '\t') {
                line += &format!("\\x{:02x}", u32::from(letter));
            } else {
                line.push(letter);
            }
        }
        line.push('\n');
        // There is nowhere to report a failure.
        drop(io::stderr().write_all(line.as_bytes()));
    }

    fn read_line(&mut self, prompt: &str, keep_going: KeepGoing<'_>) -> Result<String, ScriptError> {
        if !io::stdin().is_terminal() {
            return Ok(String::new());
        }
        self.tell(prompt);
        // A read cannot be interrupted, so it has a thread of its own.
        let (sender, typed) = mpsc::channel();
        std::thread::spawn(move || sender.send(io::stdin().lines().next()));
        while keep_going() {
            match typed.recv_timeout(POLL_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => {}
                line => return Ok(line?.transpose()?.unwrap_or_default()),
            }
        }
        Err(ScriptError::Interrupted)
    }
}

/// The front end of a script that has no window.
pub struct Terminal<C> {
    /// The answers to the next questions. When they run out, the console is asked.
    pub answers: VecDeque<String>,
    /// The next events, in Golly's text form.
    pub events: VecDeque<String>,
    /// A file that stands for the clipboard.
    pub clipboard_file: Option<PathBuf>,
    clipboard: String,
    console: C,
}

impl<C: Console> Terminal<C> {
    /// A terminal with no answers and no events, and an empty clipboard.
    pub fn new(console: C) -> Self {
        Self {
            answers: VecDeque::new(),
            events: VecDeque::new(),
            clipboard_file: None,
            clipboard: String::new(),
            console,
        }
    }

    fn answer(&mut self, prompt: &str, default: &str, keep_going: KeepGoing<'_>) -> Result<String, ScriptError> {
        if let Some(answer) = self.answers.pop_front() {
            return Ok(answer);
        }
        let typed = self.console.read_line(&format!("{prompt} [{default}]"), keep_going)?;
        Ok(if typed.is_empty() { default.into() } else { typed })
    }
}

/// A path that the user has typed, in full. It counts from the user's working directory, and not from the script's.
fn full_path(typed: &str) -> Result<String, ScriptError> {
    let path = match Path::new(typed).strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => std::path::absolute(typed)?,
    };
    Ok(path.display().to_string())
}

impl<C: Console> FrontEnd for Terminal<C> {
    fn show(&mut self, text: &str, _is_error: bool) {
        if !text.is_empty() {
            self.console.tell(text);
        }
    }

    fn ask(
        &mut self,
        question: &Question<'_>,
        _layers: &mut Layers,
        keep_going: KeepGoing<'_>,
    ) -> Result<Option<String>, ScriptError> {
        let &Question { kind, title, text, initial, choices, .. } = question;
        match kind {
            QuestionKind::Note => {
                self.show(text, false);
                Ok(Some(String::new()))
            }
            QuestionKind::Text => self.answer(text, initial, keep_going).map(Some),
            QuestionKind::Choice => {
                let listed = choices.join(", ");
                let answer = self.answer(&format!("{title}\n{text} ({listed})"), initial, keep_going)?;
                match choices.iter().find(|choice| choice.eq_ignore_ascii_case(answer.trim())) {
                    Some(&choice) => Ok(Some(choice.into())),
                    None => Err(ScriptError::new(format!("the answer {answer:?} is not one of {listed}"))),
                }
            }
            QuestionKind::Open | QuestionKind::Save | QuestionKind::Folder => {
                let suggested = if initial.is_empty() { PathBuf::new() } else { Path::new(text).join(initial) };
                let path = self.answer(title, &suggested.to_string_lossy(), keep_going)?;
                if path.is_empty() { Ok(None) } else { full_path(&path).map(Some) }
            }
        }
    }

    fn next_event(&mut self, wanted: bool) -> Option<String> {
        self.events.pop_front_if(|_| wanted)
    }

    fn clipboard(&mut self) -> Result<String, ScriptError> {
        match self.clipboard_file.as_ref().filter(|file| file.exists()) {
            Some(file) => Ok(encoding_rs::UTF_8.decode(&std::fs::read(file)?).0.replace("\r\n", "\n")),
            None => Ok(self.clipboard.clone()),
        }
    }

    fn set_clipboard(&mut self, text: &str) -> Result<(), ScriptError> {
        self.clipboard = text.into();
        if let Some(file) = &self.clipboard_file {
            write_atomically(file, |out| out.write_all(text.as_bytes()))
                .map_err(|error| WriteError::File { file: file.display().to_string(), error })?;
        }
        Ok(())
    }
}
