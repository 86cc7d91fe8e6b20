//! Files to read, and ways to read them.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use glidefield_format::{Files, Format, Loaded, ReadError, Rules, WriteError, read_bytes, to_rle};
use glidefield_model::rule::RuleSpec;
use glidefield_model::{Pattern, Point};
use glidefield_process::notices::Notices;

/// A glider as RLE.
pub const GLIDER: &str = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!";

/// The top folder of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// A folder among the build's outputs, for what is kept from one run to the next.
pub fn scratch() -> PathBuf {
    // The tests are `target/PROFILE/deps/NAME`.
    let folder = std::env::current_exe().unwrap().ancestors().nth(3).unwrap().join("tmp");
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// The folder of published inputs.
pub fn data() -> PathBuf {
    std::env::var_os("GLIDEFIELD_TEST_DATA").expect("the test lists Data among its needs").into()
}

/// A file or folder as some release stored it.
pub fn stored(name: &str) -> PathBuf {
    repository().join("tests/stored").join(name)
}

/// An input that could be misread.
pub fn fixture(name: &str) -> PathBuf {
    repository().join("tests/fixtures").join(name)
}

/// Copies a stored file or folder to where the program may change it.
pub fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        return std::fs::write(to, std::fs::read(from).unwrap()).unwrap();
    }
    std::fs::create_dir_all(to).unwrap();
    from.read_dir().unwrap().flatten().for_each(|entry| copy(&entry.path(), &to.join(entry.file_name())));
}

/// What pasting `text` gives, with only the built-in rules at hand.
pub fn read_pasted(text: &str) -> Result<Loaded, ReadError> {
    Rules::default().read_pasted(text)
}

/// The pattern that pasting `text` gives.
pub fn pattern(text: &str) -> Pattern {
    read_pasted(text).unwrap().pattern
}

/// Reads the contents of a file, which must be accepted.
#[track_caller]
pub fn read(text: impl AsRef<[u8]>) -> Loaded {
    let bytes = text.as_ref();
    read_bytes(bytes, "test")
        .unwrap_or_else(|error| panic!("{error} in {:?}", String::from_utf8_lossy(&bytes[..bytes.len().min(700)])))
}

/// The data line of the pattern as RLE.
pub fn rle_rows(loaded: &Loaded) -> String {
    to_rle(&loaded.pattern).unwrap().lines().skip(1).collect()
}

/// A zip archive of these names and contents.
pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each case is the contents of a file that must be refused, and some words that the error must have.
pub fn assert_refused(cases: &[(&str, &str)]) {
    for (text, words) in cases {
        let message = read_bytes(text.as_bytes(), "test").map(drop).expect_err(text).to_string();
        assert!(message.contains(words), "{text:?}: {message}");
    }
}

/// Comments that would be data, or instructions, if they were written carelessly.
pub fn treacherous_comments() -> Vec<String> {
    let lines =
        ["XRLE Pos=9,9", "#CXRLE Gen=5", "x = 9, y = 9, rule = B2/S", ":glidefield/1 board=3x3", "Name: no", "#R B2/S"];
    let more = ["a\n9o!\r9 9\r\n#P 1 1\u{2028}OOO\0", &"o".repeat(30_000), "fold along x=1", "[M2]", &".#".repeat(256)];
    lines.into_iter().chain(more).map(String::from).collect()
}

/// Whether the folder holds a finished autosave.
pub fn is_kept(autosaves: &Path) -> bool {
    autosaves.read_dir().into_iter().flatten().any(|folder| folder.unwrap().path().join("manifest.json").exists())
}

/// Adds the bytes of `pattern` in `format` to `out`, and returns the notices.
pub fn write(pattern: &Pattern, format: Format, out: &mut dyn Write) -> Result<Vec<String>, WriteError> {
    let (sender, notices) = mpsc::channel();
    let files = Files::new(Rules::default(), Notices::to(move |notice| sender.send(notice.to_owned()).unwrap()));
    out.write_all(&files.to_bytes(pattern, format)?).unwrap();
    Ok(notices.try_iter().collect())
}

/// The rule and grid that a file gives.
pub fn rule_of(text: &str) -> String {
    RuleSpec::of(&read(text).pattern.setting).to_string()
}

/// The live cells that a file gives, in reading order.
pub fn points_of(text: &str) -> Vec<(i64, i64)> {
    read(text).pattern.body.cells().unwrap().sorted().into_iter().map(|Point { x, y }| (x, y)).collect()
}
