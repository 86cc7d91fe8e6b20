//! The WGSL files, built into the program. A new file must be listed here before it can be imported.

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        /// The text of the file whose path is `name` and then `.wgsl`.
        pub(super) fn source(name: &str) -> Option<&'static str> {
            match name {
                $($name => Some(include_str!(concat!($name, ".wgsl"))),)*
                _ => None,
            }
        }
    };
}

files![
    "board/atlas",
    "board/count",
    "board/edit",
    "board/exchange_shared",
    "board/exchange_subgroup",
    "board/parity",
    "board/range/commit",
    "board/range/gather",
    "board/range/plan",
    "board/range/slide",
    "board/range/sums",
    "board/row",
    "board/rule_lookup",
    "board/rule_match",
    "board/rule_uniform",
    "board/seam",
    "board/step",
    "board/wake",
    "board/interleave",
    "draw",
    "sample",
    "search/census",
    "search/clusters",
    "search/count",
    "search/islands",
    "search/seed",
    "search/shapes",
    "search/shared",
    "search/ships",
    "search/step",
    "trails",
];
