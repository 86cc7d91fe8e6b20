//! The comment lines of a pattern's file, exactly as they are written there, for `getinfo`.
//!
//! The readers in `format` tidy comments, and scripts look for the original marks, so the file is read again here.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

/// How much of a file is looked at. Golly, too, seeks comments after the cells only in a file below this size.
const MOST_READ: u64 = 1 << 20;

/// The comments in the file at `path`, which may be compressed, each with a line feed.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    let mut file = BufReader::new(File::open(path)?);
    let mut bytes = Vec::new();
    if file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        MultiGzDecoder::new(file).take(MOST_READ).read_to_end(&mut bytes)?;
    } else {
        file.take(MOST_READ).read_to_end(&mut bytes)?;
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    Ok(comment_lines(&text).into_iter().flat_map(|line| [line, "\n"]).collect())
}

/// The lines that Golly counts as comments, which depends on the format.
fn comment_lines(text: &str) -> Vec<&str> {
    let text = text.trim_start_matches('\n');
    let lines = text.lines();
    if text.starts_with("#Li") {
        lines.filter(|&line| line.starts_with('#') && !line.starts_with("#P ") && line != "#N").collect()
    } else if text.starts_with("#MCell") {
        let header = lines.take_while(|line| line.starts_with('#') && !line.starts_with("#L "));
        header.filter(|&line| line.starts_with("#D ") || line == "#D").collect()
    } else if text.starts_with('!') {
        lines.take_while(|line| line.starts_with('!')).collect()
    } else if text.starts_with('[') {
        lines.skip(1).take_while(|line| line.starts_with('#')).filter(|line| line.starts_with("#C")).collect()
    } else if text.trim_start_matches([' ', '\t']).starts_with(['#', 'x']) {
        let mut comments: Vec<&str> =
            lines.clone().map(str::trim_start).take_while(|line| line.starts_with('#')).collect();
        let after_cells = lines.skip(comments.len() + 1).skip_while(|line| !line.contains('!')).skip(1);
        comments.extend(after_cells);
        comments
    } else {
        Vec::new()
    }
}
