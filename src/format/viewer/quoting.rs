//! A label's text as a string of a script, such that no text can end the string or become a command.
//!
//! LifeViewer has no escapes. It splits a script into words at blanks and braces, ends a string at the first word that
//! ends in `"`, breaks lines at `\n`, and replaces codes such as `#G` by numbers. So wherever text would be taken for one
//! of those, an invisible character is put in the way. LifeViewer draws nothing for it, and [`unquoted`] takes it out.

/// Unicode's word joiner, which has no width.
const SPACER: char = '\u{2060}';

/// `text` in quotes, on one line. Control characters other than line breaks become spaces.
pub(super) fn quoted(text: &str) -> String {
    let mut string = String::from('"');
    let mut characters = text.chars().filter(|&character| character != SPACER && character != '\r').peekable();
    while let Some(character) = characters.next() {
        let next = characters.peek().copied();
        match character {
            '\n' => string.push_str("\\n"),
            '{' => string.extend(['｛', SPACER]),
            '}' => string.extend(['｝', SPACER]),
            '"' | '\\' | '#' => string.extend([character, SPACER]),
            '[' | ']' if next == Some(character) => string.extend([character, SPACER]),
            // A forum would take `[/code]` or `</pre>` for the end of the pattern.
            '[' | '<' if next == Some('/') => string.extend([character, SPACER]),
            _ if character.is_control() || character.is_whitespace() => {
                if string.len() == 1 || string.ends_with(' ') {
                    string.push(SPACER);
                }
                string.push(' ');
            }
            _ => string.push(character),
        }
    }
    string + "\""
}

/// The text of a string, given its `words` from the opening quote to the closing one.
pub(super) fn unquoted(words: &[&str]) -> String {
    let string = words.join(" ");
    let text = string.strip_prefix('"').unwrap_or(&string);
    let text = text.strip_suffix('"').unwrap_or(text);
    let text = text.replace("\\n", "\n").replace("##", "#");
    text.replace("｛\u{2060}", "{").replace("｝\u{2060}", "}").replace(SPACER, "")
}
