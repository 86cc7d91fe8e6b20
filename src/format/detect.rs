//! Telling a text's format from its first lines, and where its comments and titles end.

use super::draft::Draft;
use super::error::{Cause, ReadError};
use super::rules::starts_rule;
use super::text::{Line, Text, after, is_blank, quoted};
use super::{
    Format, Loaded, Rules, apgcode, enhancement, extras, green_red, header, life, macrocell, mcell, plaintext, points,
    rle,
};
use crate::model::rule::RuleSpec;

/// Reads `text` in the format that it looks like, or else in the `wanted` one.
pub(super) fn read(mut text: Text<'_>, wanted: Option<Format>, rules: Rules) -> Result<Loaded, ReadError> {
    let head = text.head()?;
    if head.iter().all(String::is_empty) {
        text.each(|_, _| Err(Cause::Unrecognised.into()))?;
        return Err(Cause::Empty.into());
    }
    let (format, start) = match (announced(&head), wanted) {
        (Some((found, _)), Some(wanted)) if found != wanted => {
            return Err(malformed!("expected {wanted} input, but the format is {found}"));
        }
        (Some(found), _) => found,
        (None, _) => {
            let start = first_data(&head);
            let format = wanted.or_else(|| recognise(&head, start));
            let sentence =
                || head.iter().position(|line| !line.starts_with('#') && rle::data_in_sentence(line).is_some());
            let swallowed = swallowed(&head, start, format).filter(|_| wanted.is_none());
            match (format, swallowed) {
                (_, Some(at)) => (Format::Rle, at),
                // Its comments place the blocks, so its reader must see them.
                (Some(format @ (Format::Life105 | Format::Xlife)), _) => {
                    (format, head.iter().position(|line| line.starts_with('#')).unwrap_or(0).min(start))
                }
                (Some(format), _) => (format, start),
                (None, _) => (Format::Rle, sentence().ok_or(Cause::Unrecognised)?),
            }
        }
    };
    let dotted = head[start..].iter().any(|line| line.contains('.') && !line.starts_with('!'));
    let mut draft = Draft::new(format, rules);
    let ruled = head.iter().filter_map(|line| starts_rule(header::unquoted(line.strip_prefix("#@").unwrap_or(line))));
    draft.tables_to_come = ruled.map(String::from).collect();
    drop(head);
    for _ in 0..start {
        let Some(line) = text.line()? else { break };
        preamble(&line, &mut draft).map_err(|error| error.on_line(line.number))?;
    }
    match format {
        Format::Rle => rle::read(&mut text, draft),
        Format::Plaintext => plaintext::read(&mut text, draft, dotted),
        Format::Life105 | Format::Life106 | Format::Xlife => life::read(&mut text, draft),
        Format::Macrocell => macrocell::read(&mut text, draft),
        Format::MCell => mcell::read(&mut text, draft),
        Format::Apgcode => apgcode::read(&mut text, draft),
        Format::Points | Format::Sheet => points::read(&mut text, draft),
        Format::Enhancement => enhancement::read(&mut text, draft),
        Format::GreenRed => green_red::read(&mut text, draft),
        Format::Rule => {
            text.each(|line, _| draft.prose(header::unquoted(line.trimmed()), line))?;
            draft.finish_own_rule()
        }
        Format::Png => Err(Cause::Unrecognised.into()),
    }
}

/// The comment in which RLE starts, as it does when line ends are lost. Data of this `format` begin at `start`.
fn swallowed(head: &[String], start: usize, format: Option<Format>) -> Option<usize> {
    let is_comment = |line: &String| line.starts_with(['#', '!']);
    let has_data = |line: &String| {
        header::within(line).is_some_and(|header| header.rest.contains(['$', '!']))
            || rle::data_in_sentence(line).is_some()
    };
    // Our own empty lists and pictures have comments too, which may say anything.
    let is_ours =
        || head.iter().any(|line| extras::version_in(line.split(is_blank).next().unwrap_or_default()).is_some());
    if head[start..].iter().all(|line| line.is_empty() || is_comment(line)) {
        return head.iter().position(|line| is_comment(line) && has_data(line)).filter(|_| !is_ours());
    }
    let last = head[..start].iter().rposition(|line| !line.is_empty())?;
    // A sentence goes on after the rule that it mentions.
    let is_rule = |text: &str| text.parse::<RuleSpec>().is_ok();
    let is_talk = |rule: &str| !is_rule(rule) && rule.split(is_blank).next().is_some_and(is_rule);
    let header = header::within(&head[last]).filter(|header| !header::stray_rule(header.rest).is_some_and(is_talk));
    (format == Some(Format::Rle) && is_comment(&head[last]) && header.is_some()).then_some(last)
}

/// Takes in a line that comes before the pattern.
fn preamble(line: &Line, draft: &mut Draft) -> Result<(), ReadError> {
    let text = if draft.format == Format::Rle { header::unquoted(line.trimmed()) } else { line.trimmed() };
    if line.trimmed().is_empty() {
        return Ok(());
    }
    // The pattern's own comments may follow a rule that comes first.
    if !["#CXRLE", "#N ", "#C "].iter().any(|tag| text.starts_with(tag)) && draft.take_table(text, line)? {
        return Ok(());
    }
    if text.starts_with(['#', '!']) {
        return draft.marked_comment(text, line);
    }
    if let Some(rule) = header::stray_rule(text).filter(|_| matches!(draft.format, Format::Rle | Format::Plaintext)) {
        draft.state_rule(rule, line.number);
        return Ok(());
    }
    // Without a header to say where the pattern starts, a title might be a mistyped first row.
    if text.contains(char::is_alphabetic) && draft.format != Format::Rle {
        draft.notice(format!("the text before the pattern, {}, was taken as a title", quoted(text)));
    }
    draft.prose(if text.chars().all(|c| ",;\t".contains(c)) { "" } else { text }, line)
}

/// The format that a signature or an RLE header announces, and the line at which its reader starts.
fn announced(head: &[String]) -> Option<(Format, usize)> {
    let header = || head.iter().position(|line| header::is_on(line)).map(|at| (Format::Rle, at));
    let rule = || {
        head.iter()
            .take(first_data(head) + 1)
            .position(|line| starts_rule(header::unquoted(line)).is_some())
            .map(|at| (Format::Rule, at))
    };
    let signature = head.iter().take(first_data(head) + 1).enumerate().find_map(|(at, line)| {
        let tight: String = line.chars().filter(|&c| !is_blank(c)).take(12).collect();
        let signatures = [
            ("[M2]", Format::Macrocell),
            ("#MCell", Format::MCell),
            ("#Life1.06", Format::Life106),
            ("#Life1.0", Format::Life105),
        ];
        signatures.into_iter().find(|(signature, _)| after(&tight, signature).is_some()).map(|(_, format)| (format, at))
    });
    match signature {
        Some((Format::Macrocell | Format::MCell, _)) => signature,
        _ => header().or(signature).or_else(rule),
    }
}

/// Whether `line` is a row of `.` and `#`, a typing mistake or two aside, and not a comment that starts with `#`.
fn is_hash_row(line: &str) -> bool {
    let cells = line.bytes().filter(|byte| b".#".contains(byte)).count();
    let spaced = line.split(is_blank).all(|word| matches!(word, "" | "." | "#")) || only_hashes(line);
    !line.is_empty() && (spaced || (cells * 4 >= line.len() * 3 && !line.contains(is_blank)))
}

fn only_hashes(line: &str) -> bool {
    line.chars().all(|c| c == '#' || is_blank(c))
}

/// Whether `line` is for people: it has words, and is nothing that a format defines.
pub(super) fn is_title(line: &str) -> bool {
    let letters = line.chars().filter(|&c| c.is_alphabetic() && !"oObBaAX".contains(c)).count();
    let numbers = line.contains(|c: char| c.is_ascii_digit());
    let rule_off = line.chars().all(|c| "-=`~,;\t".contains(c));
    (letters >= 2 + usize::from(numbers) || rule_off)
        && !is_hash_row(line)
        && !plaintext::is_move(line)
        && !(line.contains('x') && line.chars().all(|c| c == 'x' || c == '.' || is_blank(c)))
        && points::fold_instruction(line).is_none()
        && apgcode::find(line).is_none()
        && !points::is_meant_as_one(line)
}

/// The first line that is not blank, a comment or a title, or the end of `head`.
fn first_data(head: &[String]) -> usize {
    let is_data = |line: &String| match line.as_bytes() {
        [] => false,
        [b'#', ..] => is_hash_row(line) && !only_hashes(line),
        [b'!', ..] => true,
        _ => !is_title(line),
    };
    // Rows of # alone are cells if more cells follow, and otherwise ornaments among comments.
    match head.iter().position(is_data) {
        Some(first) if !is_hash_row(&head[first]) => first,
        first => {
            let end = first.unwrap_or(head.len());
            let start = head[..end].iter().rposition(|line| !only_hashes(line)).map_or(0, |at| at + 1);
            (start..end).find(|&at| !head[at].is_empty()).unwrap_or(end)
        }
    }
}

/// The format of a text with no signature, whose data begin at `start`.
fn recognise(head: &[String], start: usize) -> Option<Format> {
    let lines = &head[start..];
    if life::is_xlife(head) {
        return Some(Format::Xlife);
    }
    let Some(first) = lines.first() else {
        // A list of no points is saved as its comments alone.
        return head.iter().all(|line| line.is_empty() || line.starts_with('#')).then_some(Format::Points);
    };
    let made_of = |alphabet: &str| first.chars().all(|c| c.is_ascii_digit() || is_blank(c) || alphabet.contains(c));
    let block =
        head[..start].iter().any(|line| after(line, "#P").is_some_and(|rest| !rest.starts_with(char::is_alphabetic)));
    // Rows of cells with a stray ! after them are no run of one row.
    let ends: &[char] = if first.contains(|c: char| c == '!' || c.is_ascii_digit()) { &['$', '!'] } else { &['$'] };
    let ends_run = |line: &String| !line.starts_with(['!', '#']) && line.contains(ends);
    Some(if first.starts_with('!') || plaintext::is_move(first) {
        Format::Plaintext
    } else if apgcode::find(first).is_some() {
        Format::Apgcode
    } else if enhancement::resembles(lines) {
        Format::Enhancement
    } else if green_red::resembles(lines) {
        Format::GreenRed
    } else if made_of("boBOAa.$!") && (first.contains(['b', 'A', 'a']) || lines.iter().any(ends_run)) {
        Format::Rle
    } else if made_of(".*OoXx#$") && (!made_of("") || first.bytes().all(|byte| byte == b'0')) {
        if block { Format::Life105 } else { Format::Plaintext }
    } else if points::starts_like_one(first)
        || points::is_meant_as_one(first)
        || points::fold_instruction(first).is_some()
    {
        Format::Points
    } else if first.starts_with(['.', '#']) {
        Format::Plaintext
    } else {
        return None;
    })
}
