//! The files in which Golly kept rules before `.rule`: `NAME.table` or `NAME.tree`, with `NAME.colors` beside it. Each
//! holds one section of a `.rule` file without its tag, and is read as the `.rule` file that it stands for.

use std::sync::Arc;

use super::file::{RuleSource, is_valid_name, words};
use crate::error::ReadError;
use crate::text::Text;

/// The extensions of the old files that define a rule, in the order in which Golly tries them.
pub(super) const EXTENSIONS: [&str; 2] = ["table", "tree"];

/// Whether the file called `file` is an old table or tree, by its extension.
pub(crate) fn is_old_rule(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, end)| EXTENSIONS.iter().any(|old| old.eq_ignore_ascii_case(end)))
}

/// The path of the file of colours that goes with the old table or tree at `file`.
pub(super) fn colours_beside(file: &str) -> String {
    format!("{}.colors", file.rsplit_once('.').map_or(file, |(stem, _)| stem))
}

/// Reads `bytes`, the contents of the old table or tree at the path `file`. The rule takes the file's name.
pub(super) fn read(bytes: &[u8], file: &str) -> Result<RuleSource, ReadError> {
    let file_name = file.rsplit(['/', '\\']).next().unwrap_or(file);
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, EXTENSIONS[0]));
    let name = stem.replace(|c: char| !is_valid_name(c.encode_utf8(&mut [0; 4])), "_");
    RuleSource::read_section(bytes, &name, &format!("@{}", extension.to_ascii_uppercase()))
}

/// Adds to `source` a `@COLORS` section made from `bytes`, the contents of a `.colors` file. Its lines are `color = 1
/// 255 0 0`, or `gradient =` and six numbers. As in Golly, any other line is ignored.
pub(super) fn add_colours(source: &mut RuleSource, bytes: &[u8]) -> Result<(), ReadError> {
    let text = Arc::make_mut(&mut source.text);
    text.push_str("\n\n@COLORS");
    Text::verbatim(bytes)?.each(|line| {
        let mut words = words(line.trimmed(), &['=', ',']);
        let count = match words.next() {
            Some("color") => 4,
            Some("gradient") => 6,
            _ => return Ok(()),
        };
        text.extend(["\n", &words.take(count).collect::<Vec<_>>().join(" ")]);
        Ok(())
    })
}
