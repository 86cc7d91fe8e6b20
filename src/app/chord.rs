//! A key with the modifiers that are held with it. Two presses that a user would call the same give equal chords.

use std::fmt;

use egui::{Key, Modifiers};
use serde::{Deserialize, Serialize};

// Short names for the modifiers in tables of keys. `CTRL` is Cmd on macOS, and `BOTH` is that with Shift.
pub(crate) const PLAIN: Modifiers = Modifiers::NONE;
pub(crate) const SHIFT: Modifiers = Modifiers::SHIFT;
pub(crate) const ALT: Modifiers = Modifiers::ALT;
pub(crate) const CTRL: Modifiers = Modifiers::COMMAND;
pub(crate) const BOTH: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// A key and its modifiers. The settings hold it as text, such as `Ctrl+Shift+K`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Chord {
    key: Key,
    command: bool,
    alt: bool,
    shift: bool,
}

impl Chord {
    pub(crate) const fn new(modifiers: Modifiers, key: Key) -> Self {
        // Many keyboard layouts need Shift or AltGr to type these symbols at all, so for them only Ctrl counts.
        let is_symbol = matches!(
            key,
            Key::Plus
                | Key::Equals
                | Key::Questionmark
                | Key::OpenBracket
                | Key::CloseBracket
                | Key::Exclamationmark
                | Key::Colon
                | Key::Pipe
                | Key::OpenCurlyBracket
                | Key::CloseCurlyBracket
        );
        // Escape stops, whatever is held with it.
        if matches!(key, Key::Escape) {
            return Self { key, command: false, alt: false, shift: false };
        }
        Self { key, command: modifiers.command, alt: modifiers.alt && !is_symbol, shift: modifiers.shift && !is_symbol }
    }

    /// Whether the window gives this chord a meaning that cannot be changed: moving, stopping, reaching the controls,
    /// or the system's clipboard.
    pub(crate) fn is_fixed(self) -> bool {
        match self.key {
            Key::ArrowLeft | Key::ArrowRight | Key::ArrowUp | Key::ArrowDown | Key::Escape | Key::F10 => true,
            Key::PageUp | Key::PageDown => !self.command,
            Key::Tab => self.shift && !self.command,
            Key::C | Key::V | Key::X => self == Self::new(CTRL, self.key),
            _ => false,
        }
    }

    /// The modifiers' names, each followed by a plus sign. `command` is what Ctrl is called.
    fn prefix(self, command: &str) -> String {
        let mut text = String::new();
        for (is_held, name) in [(self.command, command), (self.alt, "Alt"), (self.shift, "Shift")] {
            if is_held {
                text += name;
                text.push('+');
            }
        }
        text
    }
}

impl fmt::Display for Chord {
    /// Writes the chord as menus show it, with a symbol in place of its name.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = match self.key {
            Key::Period if *self == Self::new(SHIFT, Key::Period) => return out.write_str(">"),
            Key::Comma if *self == Self::new(SHIFT, Key::Comma) => return out.write_str("<"),
            Key::Minus => "-",
            key => key.symbol_or_name(),
        };
        write!(out, "{}{key}", self.prefix(if cfg!(target_os = "macos") { "Cmd" } else { "Ctrl" }))
    }
}

impl From<Chord> for String {
    fn from(chord: Chord) -> Self {
        chord.prefix("Ctrl") + chord.key.name()
    }
}

impl TryFrom<String> for Chord {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mistake = || format!("{text:?} is not a key such as \"Ctrl+Shift+K\"");
        // Menus show three keys by symbols that are not their names.
        let mut spelt = text.trim().replace('<', "Shift+Comma").replace('>', "Shift+Period");
        if let Some(held) = spelt.strip_suffix('+') {
            spelt = format!("{held}Plus");
        }
        let mut parts = spelt.rsplit('+').map(str::trim);
        let key = parts.next().and_then(Key::from_name).ok_or_else(mistake)?;
        let mut modifiers = PLAIN;
        for part in parts {
            modifiers |= match part.to_lowercase().as_str() {
                "ctrl" | "cmd" => CTRL,
                "alt" => ALT,
                "shift" => SHIFT,
                _ => return Err(mistake()),
            };
        }
        Ok(Self::new(modifiers, key))
    }
}
