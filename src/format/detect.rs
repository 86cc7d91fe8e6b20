//! Choosing a text's reader: by its signature or header, else by its extension, else by its first line of data.
//!
//! Detection looks only at the head of the text, and consumes none of it. The lines before the one at which the reader
//! starts are the preamble: comments, titles and embedded rules.

use glidefield_model::rule::RuleSpec;

use super::error::{Cause, ReadError};
use super::file_format::Format;
use super::loaded::Loaded;
use super::pattern_builder::PatternBuilder;
use super::prose::{self, is_hash_row, is_only_hashes, is_title};
use super::rules::{Rules, starts_rule};
use super::strings::{after, is_blank, quoted};
use super::text::{Line, Text};
use super::{
    apgcode, enhancement, extras, green_red, header, label, life, macrocell, mcell, plaintext, point_syntax, points,
    rle,
};

/// The signature with which each format's first line starts, written without white space.
const SIGNATURES: [(&str, Format); 4] = [
    ("[M2]", Format::Macrocell),
    ("#MCell", Format::MCell),
    ("#Life1.06", Format::Life106),
    ("#Life1.0", Format::Life105),
];

/// How many non-blank characters of a line are compared with the formats' signatures.
const SIGNATURE_LENGTH: usize = 12;

/// A text's format, and the index of the line at which that format's reader starts.
#[derive(Clone, Copy)]
struct DetectedFormat {
    format: Format,
    start: usize,
}

/// Detects the format of `text`, the contents of the file `name`, and reads its pattern. If a format is `wanted`, a
/// text that announces another is an error. `rules` says where to look for the pattern's rule.
pub(super) fn read(mut text: Text<'_>, name: &str, wanted: Option<Format>, rules: Rules) -> Result<Loaded, ReadError> {
    let head = text.head()?;
    if head.iter().all(String::is_empty) {
        text.each(|_| Err(Cause::Unrecognised.into()))?;
        return Err(Cause::Empty.into());
    }
    let DetectedFormat { format, start } = detect(&head, name, wanted)?;
    // Whether dead cells are drawn as dots. If so, blanks in a plaintext picture are only layout.
    let dotted = head[start..].iter().any(|line| line.contains('.') && !line.starts_with('!'));
    let mut builder = PatternBuilder::new(format, rules);
    let tables = head.iter().filter_map(|line| starts_rule(line.strip_prefix("#@").unwrap_or(line).trim_start()));
    builder.resolver.tables_to_come = tables.map(String::from).collect();
    drop(head);
    for _ in 0..start {
        let Some(line) = text.line()? else { break };
        read_preamble_line(&line, &mut builder).map_err(|error| error.on_line(line.number))?;
    }
    let mut loaded = match format {
        Format::Rle => rle::read(&mut text, builder),
        Format::Plaintext => plaintext::read(&mut text, builder, dotted),
        Format::Life105 | Format::Life106 | Format::Xlife => life::read(&mut text, builder),
        Format::Macrocell => macrocell::read(&mut text, builder),
        Format::MCell => mcell::read(&mut text, builder),
        Format::Apgcode => apgcode::read(&mut text, builder),
        Format::Points | Format::Sheet => points::read(&mut text, builder),
        Format::Enhancement => enhancement::read(&mut text, builder),
        Format::GreenRed => green_red::read(&mut text, builder),
        Format::Rule => {
            text.each_with_block_ends(|line| builder.prose(line.trimmed(), line))?;
            builder.finish_own_rule()
        }
        Format::Png => Err(Cause::Unrecognised.into()),
    }?;
    // Warn the user of bytes that could not be decoded as text. They can only be in a comment, since every format's
    // parser refuses them anywhere else.
    if let Some(line) = text.first_undecodable_line() {
        loaded.partial = true;
        loaded
            .notices
            .push(format!("the comment on line {line} is not UTF-8, so some of its letters show as \u{fffd}"));
    }
    Ok(loaded)
}

/// Finds a text's format, and the line at which to start reading, from `head`, its first lines. A signature or header
/// decides, and must agree with any `wanted` format. Else `wanted` is taken, or the format is guessed from the data and
/// the file's `name`.
fn detect(head: &[String], name: &str, wanted: Option<Format>) -> Result<DetectedFormat, ReadError> {
    let start = first_data(head);
    if let Some(detected) = announced(head, start) {
        return match wanted {
            Some(wanted) if wanted != detected.format => {
                Err(malformed!("expected {wanted} input, but the format is {}", detected.format))
            }
            _ => Ok(detected),
        };
    }
    if let Some(format) = wanted {
        return Ok(DetectedFormat { format, start });
    }
    let format = recognise(head, start, name)?;
    if let Some(start) = rle_within_comment(head, start, format) {
        return Ok(DetectedFormat { format: Format::Rle, start });
    }
    match format {
        // In these formats, lines that start with # position groups of cells, so the reader must not skip them.
        Some(format @ (Format::Life105 | Format::Xlife)) => {
            let first_comment = head.iter().position(|line| line.starts_with('#')).unwrap_or(0);
            Ok(DetectedFormat { format, start: first_comment.min(start) })
        }
        Some(format) => Ok(DetectedFormat { format, start }),
        None => {
            let sentence =
                head.iter().position(|line| !line.starts_with('#') && prose::data_in_sentence(line).is_some());
            Ok(DetectedFormat { format: Format::Rle, start: sentence.ok_or(Cause::Unrecognised)? })
        }
    }
}

/// The format that a signature, an RLE header or a line `@RULE` declares in `head`, a text's first lines, or `None`.
/// `first_data` is the index of the first line of data, after which no signature is looked for. A signature is a
/// format's opening mark, such as `[M2]`.
fn announced(head: &[String], first_data: usize) -> Option<DetectedFormat> {
    // `start` is the index of the line at which the format's reader begins.
    let opening = &head[..head.len().min(first_data + 1)];
    let signature = opening.iter().enumerate().find_map(|(start, line)| {
        let without_blanks: String = line.chars().filter(|&c| !is_blank(c)).take(SIGNATURE_LENGTH).collect();
        let (_, format) = SIGNATURES.into_iter().find(|(signature, _)| after(&without_blanks, signature).is_some())?;
        Some(DetectedFormat { format, start })
    });
    if signature.is_some_and(|detected| matches!(detected.format, Format::Macrocell | Format::MCell)) {
        return signature;
    }
    // Some programs write RLE under Life 1.05's signature, so an RLE header wins unless rows of cells precede it.
    let header = head.iter().position(|line| header::is_on(line));
    if let Some(start) = header.filter(|&start| signature.is_none() || start <= first_data) {
        return Some(DetectedFormat { format: Format::Rle, start });
    }
    let rule = opening.iter().position(|line| starts_rule(line).is_some());
    signature.or(rule.map(|start| DetectedFormat { format: Format::Rule, start }))
}

/// The index of the first line of `head` that is not blank, a `#` comment or a title, or `head.len()` if none is.
/// An RLE header is not a title.
fn first_data(head: &[String]) -> usize {
    let is_data = |line: &String| match line.as_bytes() {
        [] => false,
        [b'#', ..] => is_hash_row(line) && !is_only_hashes(line),
        [b'!', ..] => true,
        _ => header::is_on(line) || !is_title(line),
    };
    // A line of only `#` characters is a row of live cells if more rows of cells follow it. Otherwise it is an ornament
    // among the comments.
    match head.iter().position(is_data) {
        Some(first) if !is_hash_row(&head[first]) => first,
        first => {
            let end = first.unwrap_or(head.len());
            let start = head[..end].iter().rposition(|line| !is_only_hashes(line)).map_or(0, |at| at + 1);
            (start..end).find(|&at| !head[at].is_empty()).unwrap_or(end)
        }
    }
}

/// Guesses the format of a text with no signature from `head`, its first lines, whose data begin at index `start`. A
/// `name` that ends in `.cells` favours a picture. `None` if no format fits; an error if the text is ambiguous.
fn recognise(head: &[String], start: usize, name: &str) -> Result<Option<Format>, ReadError> {
    // `Enhancement` and `GreenRed` are the inputs of two puzzles, and an apgcode is Catagolue's name for an object.
    let lines = &head[start..];
    if life::is_xlife(head) {
        return Ok(Some(Format::Xlife));
    }
    let Some(first) = lines.first() else {
        // An empty list of points is saved as only its comments, so take a text of only comments for that format.
        return Ok(head.iter().all(|line| line.is_empty() || line.starts_with('#')).then_some(Format::Points));
    };
    let is_made_of = |alphabet: &str| first.chars().all(|c| c.is_ascii_digit() || is_blank(c) || alphabet.contains(c));
    let is_row = is_made_of(".*OoXx#$") && (!is_made_of("") || first.bytes().all(|byte| byte == b'0'));
    let starts_block = |line: &String| after(line, "#P").is_some_and(|rest| !rest.starts_with(char::is_alphabetic));
    let picture = if head[..start].iter().any(starts_block) { Format::Life105 } else { Format::Plaintext };
    let is_named_picture = name.to_ascii_lowercase().trim_end_matches(".gz").ends_with(".cells");
    let is_closed = || lines.iter().any(|line| !line.starts_with('!') && line.contains('!'));

    Ok(Some(if first.starts_with('!') || prose::is_cursor_move(first) {
        Format::Plaintext
    } else if prose::find_apgcode(first).is_some() {
        Format::Apgcode
    } else if is_named_picture && is_row && !is_closed() {
        picture
    } else if rle::resembles(lines) {
        Format::Rle
    } else if enhancement::resembles(lines)? {
        Format::Enhancement
    } else if green_red::resembles(lines) {
        Format::GreenRed
    } else if is_row {
        picture
    } else if point_syntax::starts_like_point(first)
        || point_syntax::is_meant_as_point(first)
        || point_syntax::fold_instruction(first).is_some()
    {
        Format::Points
    } else if first.starts_with(['.', '#', 'O', '*']) {
        Format::Plaintext
    } else {
        return Ok(None);
    }))
}

/// The index of the comment line of `head` within which RLE starts, as happens when line ends are lost, or `None`.
/// `start` is the index of the first line of data, and `format` is the format guessed from there.
fn rle_within_comment(head: &[String], start: usize, format: Option<Format>) -> Option<usize> {
    let is_comment = |line: &String| line.starts_with(['#', '!']);
    if head[start..].iter().all(|line| line.is_empty() || is_comment(line)) {
        // An empty pattern that glidefield saved is only comments, which may say anything. Do not look for RLE in them.
        if head.iter().any(|line| extras::version_in(line.split(is_blank).next().unwrap_or_default()).is_some()) {
            return None;
        }
        let has_data = |line: &String| {
            header::within(line).is_some_and(|header| header.rest.contains(['$', '!']))
                || prose::data_in_sentence(line).is_some()
        };
        return head.iter().position(|line| is_comment(line) && has_data(line));
    }
    let last = head[..start].iter().rposition(|line| !line.is_empty())?;
    // A real RLE header ends with its rule. A comment that only talks about a header has more words after the rule.
    let is_rule = |text: &str| text.parse::<RuleSpec>().is_ok();
    let is_in_sentence = |rule: &str| !is_rule(rule) && rule.split(is_blank).next().is_some_and(is_rule);
    let header =
        header::within(&head[last]).filter(|header| !header::stray_rule(header.rest).is_some_and(is_in_sentence));
    (format == Some(Format::Rle) && is_comment(&head[last]) && header.is_some()).then_some(last)
}

/// Records in `builder` a line that comes before the cells: a comment, a title, a rule, part of an embedded rule file,
/// or the column headings of a list of points.
fn read_preamble_line(line: &Line, builder: &mut PatternBuilder) -> Result<(), ReadError> {
    // `take_table` stores a line of an embedded rule file. `state_rule` records the rule of a `rule =` field, and
    // `label_rule` a rule that counts only if no field names one.
    let text = line.trimmed();
    // If a rule file is embedded at the top of the text, the pattern's own comments may follow it. Recognise those
    // comments by their tags.
    let is_of_pattern = ["#CXRLE", "#N ", "#C "].iter().any(|tag| text.starts_with(tag));
    if (!is_of_pattern && builder.resolver.take_table(text, line)?) || text.is_empty() {
        // The line is blank, or has been stored as part of an embedded rule file.
        return Ok(());
    }
    let is_list = matches!(builder.format, Format::Points | Format::Sheet);
    if text.starts_with(['#', '!']) {
        if is_list {
            point_syntax::check_comment(text)?;
        }
        return builder.marked_comment(text, line);
    }
    if let Some(rule) = header::stray_rule(text).filter(|_| matches!(builder.format, Format::Rle | Format::Plaintext)) {
        builder.resolver.state_rule(rule, line.number);
        return Ok(());
    }
    if text.chars().all(|c| ",;\t".contains(c)) {
        // Skip a line of only separators, such as commas: it is an empty row of a spreadsheet.
        return Ok(());
    }
    if is_list {
        if let Some(y_first) = point_syntax::heads_y_first(text) {
            builder.has_y_first = y_first;
            return Ok(());
        }
        point_syntax::check_title(text)?;
    }
    if label::is_birth_and_survival(text) {
        builder.resolver.label_rule(text, line.number);
    } else if text.contains(char::is_alphabetic) && builder.format != Format::Rle {
        builder.notices.add(format!("the text before the pattern, {}, was taken as a title", quoted(text)));
    }
    builder.prose(text, line)
}
