//! A pattern's name and comments, made fit to write: no line holds a line end, or is too long for Golly.

use glidefield_model::Pattern;

use super::viewer;

/// The most bytes in a written line of comment. Golly takes the rest of a much longer line for data.
const COMMENT_WIDTH: usize = 4000;

fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// `text` with each line end and control character, except tabs, replaced by a space, so that it stays on one line.
fn one_line(text: &str) -> String {
    text.replace(|c: char| is_line_end(c) || (c.is_control() && c != '\t'), " ")
}

/// The pattern's name as one trimmed line of limited length, for writing to a file. `None` if it is missing or blank.
pub(super) fn written_name(pattern: &Pattern) -> Option<String> {
    let name = one_line(pattern.name.as_deref()?);
    Some(name[..name.floor_char_boundary(COMMENT_WIDTH)].trim().to_owned()).filter(|name| !name.is_empty())
}

/// The pattern's comments as lines for a file: split at line ends, and again where a line is too long for Golly.
/// Any script in them is made to suit the file.
pub(super) fn written_comments(pattern: &Pattern) -> Vec<String> {
    let mut lines = Vec::new();
    for comment in viewer::for_file(pattern).iter() {
        for line in comment.replace("\r\n", "\n").split(is_line_end).map(one_line) {
            let is_script = line.len() > COMMENT_WIDTH && viewer::has_script(std::slice::from_ref(&line));
            let mut rest = line.trim_end();
            while rest.len() > COMMENT_WIDTH {
                let longest = rest.floor_char_boundary(COMMENT_WIDTH);
                // A split within a word would change a script's command.
                let blank = rest[..longest].rfind(' ').filter(|&at| at > 0 && is_script);
                let (start, remainder) = rest.split_at(blank.unwrap_or(longest));
                rest = remainder;
                lines.push(start.to_owned());
            }
            lines.push(rest.to_owned());
        }
    }
    lines
}
