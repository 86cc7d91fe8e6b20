//! What every fuzz target checks.

use glidefield_format::{self as format, Files, Format, Rules};
pub use glidefield_model as model;
use glidefield_process::notices::Notices;

/// The most blocks of a pattern that is also written back; larger ones would only slow the search.
const BLOCKS: u64 = 64;

/// Reads `signature` followed by `data`. That must not panic, and whatever it gives must survive being saved.
pub fn read_and_save(signature: &[u8], data: &[u8]) {
    let pattern = match format::read_bytes(&[signature, data].concat(), "fuzz") {
        Ok(loaded) => loaded.pattern,
        Err(error) => return drop(error.to_string()),
    };
    let blocks = match &pattern.body {
        model::Body::Flat(cells) => cells.block_count() as u64,
        model::Body::Tree(tree) => tree.block_count(),
    };
    let bounds = pattern.body.bounds();
    let compact = bounds.as_ref().is_none_or(|bounds| &bounds.width * &bounds.height < (1u32 << 16).into());
    let format = Format::WRITTEN[data.len() % Format::WRITTEN.len()];
    if blocks > BLOCKS || (matches!(format, Format::Plaintext | Format::Png) && !compact) {
        return;
    }
    let Ok(saved) = Files::new(Rules::default(), Notices::to(|_| {})).to_bytes(&pattern, format) else { return };
    // A format of two states keeps neither marks nor a table.
    let rule = &pattern.setting.rule;
    if !matches!(format, Format::Rle | Format::Macrocell) && (rule.has_marks() || rule.file().is_some()) {
        return;
    }
    let again = format::read_bytes(&saved, format.name()).expect("what is saved can be read").pattern;
    assert_eq!(again.setting, pattern.setting, "{format}");
    assert_eq!((again.body.bounds(), again.body.count()), (bounds, pattern.body.count()), "{format}");
    assert_eq!(again.body.cells(), pattern.body.cells(), "{format}");
}
