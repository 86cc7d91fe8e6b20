//! Rules, grids and boards: whatever is read must print as something that reads the same.
#![no_main]

use glidefield_fuzz::model::Topology;
use glidefield_fuzz::model::rule::RuleSpec;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(spec) = text.parse::<RuleSpec>() {
        let again: RuleSpec = spec.to_string().parse().expect("a printed rule can be read");
        assert_eq!((again.rule, again.grid.unwrap_or_default()), (spec.rule, spec.grid.unwrap_or_default()));
    }
    if let Ok(board) = text.parse::<Topology>() {
        assert_eq!(board.to_string().parse(), Ok(board));
    }
});
