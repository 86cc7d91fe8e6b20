//! How a script meets its user. The terminal and the window each implement [`FrontEnd`].

use glidefield_model::BigPoint;

use crate::{KeepGoing, Layers, ScriptError};

/// What sort of answer a [`Question`] wants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum QuestionKind {
    /// None: it is only a message.
    Note,
    /// A typed text.
    Text,
    /// One of its `choices`.
    Choice,
    /// The path of a file to read.
    Open,
    /// The path of a file to write.
    Save,
    /// The path of a folder.
    Folder,
}

/// What a script tells or asks the user in a dialog.
pub struct Question<'a> {
    /// What sort of answer it wants.
    pub kind: QuestionKind,
    /// The dialog's title, which may be empty.
    pub title: &'a str,
    /// The words to show, or for a path the folder to start in.
    pub text: &'a str,
    /// The answer that the script suggests.
    pub initial: &'a str,
    /// The labels of the buttons, for a `Choice`.
    pub choices: &'a [&'a str],
    /// Whether the user may decline to answer.
    pub can_cancel: bool,
}

/// A change to the window that a script asks for.
pub enum Adjustment {
    /// Chooses the tool that has this name in Golly.
    Cursor(&'static str),
    /// Sets the option that has this name in Golly.
    Option(&'static str, i64),
    /// Names the running script.
    Title(String),
    /// Resizes the viewport to this width and height in pixels.
    Viewport([i64; 2]),
}

/// Whatever runs a script for a user. The provided methods suit one that has no display.
pub trait FrontEnd {
    /// Shows a line of status.
    fn show(&mut self, text: &str, is_error: bool);

    /// Puts a question, and waits for the answer. `None` if the user cancels it.
    fn ask(
        &mut self,
        question: &Question<'_>,
        layers: &mut Layers,
        keep_going: KeepGoing<'_>,
    ) -> Result<Option<String>, ScriptError>;

    /// The oldest key or click that the script has not had, in Golly's text form. Unless events are `wanted`, they go
    /// back to being handled as usual.
    fn next_event(&mut self, wanted: bool) -> Option<String>;

    /// The text on the clipboard, which is empty if there is none.
    fn clipboard(&mut self) -> Result<String, ScriptError>;

    /// Puts `text` on the clipboard.
    fn set_clipboard(&mut self, text: &str) -> Result<(), ScriptError>;

    /// Shows the layers as they are now, or soon.
    fn update(&mut self, _layers: &mut Layers) -> Result<(), ScriptError> {
        Ok(())
    }

    /// Makes any update that was put off. It is called while the script waits, or is busy by itself.
    fn catch_up(&mut self, _layers: &mut Layers) -> Result<(), ScriptError> {
        Ok(())
    }

    /// Acts on a key event in Golly's text form, if it only changes the view.
    fn press(&mut self, _event: &str, _layers: &mut Layers) -> Result<(), ScriptError> {
        Ok(())
    }

    /// The cell under the pointer, if that is over the board.
    fn pointer(&mut self) -> Option<BigPoint> {
        None
    }

    /// Changes the window.
    fn adjust(&mut self, _adjustment: Adjustment) {}
}
