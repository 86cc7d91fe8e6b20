//! Telling text for people from text that could be cells. What could be cells is never taken for a title or a comment
//! silently: a reader reads it, refuses it, or marks the file as partly read.

use super::point_syntax;
use super::strings::{after, is_blank};

fn is_made_of(text: &str, alphabet: &str) -> bool {
    text.chars().all(|c| alphabet.contains(c))
}

/// Whether `text` is two whole numbers.
pub(super) fn is_position(text: &str) -> bool {
    text.split_whitespace().map(|word| word.parse::<i64>().is_ok()).eq([true, true])
}

pub(super) fn is_only_hashes(line: &str) -> bool {
    line.chars().all(|c| c == '#' || is_blank(c))
}

/// Whether `line` is a row of `.` and `#`, a typing mistake or two aside, and not a comment that starts with `#`.
pub(super) fn is_hash_row(line: &str) -> bool {
    let cells = line.bytes().filter(|byte| b".#".contains(byte)).count();
    let spaced = line.split(is_blank).all(|word| matches!(word, "" | "." | "#")) || is_only_hashes(line);
    let is_mixed = line.len() > 2 && line.starts_with('#') && is_made_of(line, ".#O*") && !is_made_of(line, "#*");
    !line.is_empty() && (spaced || is_mixed || (cells * 4 >= line.len() * 3 && !line.contains(is_blank)))
}

/// Whether `line` is one word with a dot, at least half of it `.`, `*` or `O`, as a mistyped row of a picture is.
fn is_mostly_cells(line: &str) -> bool {
    // Strip the dots at the end of an ordinary word: they are an ellipsis, not dead cells.
    let line = if line.starts_with(char::is_alphabetic) { line.trim_end_matches('.') } else { line };
    let cells = line.bytes().filter(|byte| b".*O".contains(byte)).count();
    line.contains('.') && !line.contains(is_blank) && cells * 2 >= line.len()
}

/// Whether `line` is text for people (words, an underline or column headings) and not data in any pattern format. Words
/// need two letters that cannot stand for cells, or three if the line has a digit.
pub(super) fn is_title(line: &str) -> bool {
    // Count the line's letters, except those that stand for cells in RLE and in text pictures.
    let letters = line.chars().filter(|&c| c.is_alphabetic() && !"oObBaAX".contains(c)).count();
    let has_numbers = line.contains(|c: char| c.is_ascii_digit());
    let is_underline = is_made_of(line, "-=`~,;\t");
    let is_data = || {
        is_hash_row(line)
            || is_mostly_cells(line)
            || is_cursor_move(line)
            || (line.contains('x') && line.chars().all(|c| c == 'x' || c == '.' || is_blank(c)))
            || point_syntax::fold_instruction(line).is_some()
            || point_syntax::is_meant_as_point(line)
            || find_apgcode(line).is_some()
    };
    (letters >= 2 + usize::from(has_numbers) || is_underline || point_syntax::heads_y_first(line).is_some())
        && !is_data()
}

/// Splits `line` into words at blanks, and at the punctuation that a sentence puts around a quotation.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c| is_blank(c) || "`]:(\"".contains(c))
}

/// The byte offset at which RLE with no header starts in a sentence, such as `try bo$2bo$3o! some time`, or `None`.
pub(super) fn data_in_sentence(line: &str) -> Option<usize> {
    let is_data = |word: &&str| {
        let runs = word.split_once('!').map_or("", |(runs, _)| runs);
        runs.contains('$') && runs.contains('o') && is_made_of(runs, "0123456789bo$")
    };
    line.find(words(line).find(is_data)?)
}

/// Whether `word` looks like RLE data or a row of a picture, and could not be an English word.
fn is_cells(word: &str) -> bool {
    let is_runs = is_made_of(word, "0123456789bo.A$!") && word.contains(['o', 'A']);
    let is_counted = word.contains('$') || (word.ends_with('!') && word.contains(|c: char| c.is_ascii_digit()));
    let is_row = is_made_of(word, "0123456789.*O$") && word.trim_end_matches('.').contains('.');
    (is_runs && is_counted) || (is_row && word.contains(['*', 'O']))
}

/// Whether `word` looks like a fragment of RLE: it has a `$` (end of row) after a small letter, which a price does not.
fn is_some_rle(word: &str) -> bool {
    let ends_row = |(at, _): (usize, &str)| word[..at].ends_with(|c: char| c.is_ascii_lowercase());
    let has_count = word.trim_start_matches('$').contains(|c: char| c.is_ascii_digit()) || is_made_of(word, "bo$!");
    has_count
        && word.chars().all(|c| c.is_ascii_alphanumeric() || ".$!".contains(c))
        && word.match_indices('$').any(ends_row)
}

/// Whether a whole line of prose looks like part of a pattern. That is a row of a picture, run-length (RLE) data of two
/// or more states, or a pair of coordinates.
pub(super) fn is_like_cells(line: &str) -> bool {
    let is_row = is_made_of(line, "O.") || (is_made_of(line, "o#.") && line.contains('.'));
    let is_runs = is_made_of(line, "0123456789bo$!") && line.contains(|c: char| c == '!' || c.is_ascii_digit());
    let is_states = is_made_of(line, "0123456789.pqrstuvwxyABCDEFGHIJKLMNOPQRSTUVWX$!") && line.contains('$');
    let has_live = line.len() > 1 && line.contains(|c: char| c == 'o' || c == '#' || c.is_ascii_uppercase());
    let mut spaced = line.split(is_blank).filter(|word| !word.is_empty());
    ((is_row || is_runs || is_states) && has_live)
        || is_position(line)
        || data_in_sentence(line).is_some()
        || words(line).any(is_some_rle)
        || (spaced.next().is_some_and(is_cells) && spaced.all(is_cells))
}

/// Whether there may be cells anywhere in `text`, as there are when a file has lost its line ends. The signs are a word
/// like RLE data or a row of a picture, MCell's data tag `#L`, or two whole numbers in a row.
pub(super) fn may_hold_cells(text: &str) -> bool {
    let words: Vec<&str> = text.split(|c| c == ',' || is_blank(c)).filter(|word| !word.is_empty()).collect();
    let is_solid = |word: &str| word.len() > 1 && (is_made_of(word, "O") || is_made_of(word, "*"));
    words.iter().any(|word| is_cells(word) || is_solid(word) || *word == "#L")
        || words.windows(2).any(|pair| pair.iter().all(|word| word.parse::<i128>().is_ok()))
}

/// The apgcode on `line` and the rule after it, which is empty if there is none. The line may be `xq4_153/b3s23`, or a
/// Catagolue address: `…/object/xq4_153/b3s23` or `…/object?apgcode=xq4_153&rule=b3s23`. An apgcode is Catagolue's name
/// for an object. `None` if the line has no code that starts with `xs`, `xp` or `xq`, a number and `_`.
pub(super) fn find_apgcode(line: &str) -> Option<(&str, &str)> {
    let (code, rule) = match line.split_once("/object") {
        Some((_, page)) => {
            let page = page.split('#').next().unwrap_or_default();
            let (path, query) = page.split_once('?').unwrap_or((page, ""));
            let parameter = |key: &str| query.split('&').find_map(|pair| after(pair.trim_start_matches("amp;"), key));
            let path = path.trim_start_matches('/');
            let (code, rule) = path.split_once('/').unwrap_or((path, ""));
            (parameter("apgcode=").unwrap_or(code), parameter("rule=").unwrap_or(rule))
        }
        None => line.split_once('/').unwrap_or((line, "")),
    };
    let (prefix, _) = code.split_once('_')?;
    let number = prefix.strip_prefix(['x', 'X'])?.strip_prefix(['s', 'p', 'q', 'S', 'P', 'Q'])?;
    (number.parse::<u64>().is_ok() && !code.contains(is_blank)).then_some((code, rule.trim_end_matches('/')))
}

/// Whether `line` is a cursor command of David Bell's Life program, such as the `5k13h@!` above his pictures.
pub(super) fn is_cursor_move(line: &str) -> bool {
    let keys = line.strip_suffix('!').unwrap_or(line).strip_suffix('@');
    keys.is_some_and(|keys| keys.chars().all(|c| c.is_ascii_digit() || "hjklyubn".contains(c.to_ascii_lowercase())))
}
