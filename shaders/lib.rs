//! The WGSL source of every shader.

/// `board/atlas.wgsl`
pub const BOARD_ATLAS: &str = include_str!("board/atlas.wgsl");
/// `board/step.wgsl`
pub const BOARD_STEP: &str = include_str!("board/step.wgsl");
/// `board/weave.wgsl`
pub const BOARD_WEAVE: &str = include_str!("board/weave.wgsl");
/// `board/exchange_shared.wgsl`
pub const BOARD_EXCHANGE_SHARED: &str = include_str!("board/exchange_shared.wgsl");
/// `board/exchange_subgroup.wgsl`
pub const BOARD_EXCHANGE_SUBGROUP: &str = include_str!("board/exchange_subgroup.wgsl");
/// `board/rule_uniform.wgsl`
pub const BOARD_RULE_UNIFORM: &str = include_str!("board/rule_uniform.wgsl");
/// `board/rule_lookup.wgsl`
pub const BOARD_RULE_LOOKUP: &str = include_str!("board/rule_lookup.wgsl");
/// `board/range/plan.wgsl`
pub const BOARD_RANGE_PLAN: &str = include_str!("board/range/plan.wgsl");
/// `board/range/gather.wgsl`
pub const BOARD_RANGE_GATHER: &str = include_str!("board/range/gather.wgsl");
/// `board/range/slide.wgsl`
pub const BOARD_RANGE_SLIDE: &str = include_str!("board/range/slide.wgsl");
/// `board/range/sums.wgsl`
pub const BOARD_RANGE_SUMS: &str = include_str!("board/range/sums.wgsl");
/// `board/range/commit.wgsl`
pub const BOARD_RANGE_COMMIT: &str = include_str!("board/range/commit.wgsl");
/// `board/wake.wgsl`
pub const BOARD_WAKE: &str = include_str!("board/wake.wgsl");
/// `board/seam.wgsl`
pub const BOARD_SEAM: &str = include_str!("board/seam.wgsl");
/// `board/edit.wgsl`
pub const BOARD_EDIT: &str = include_str!("board/edit.wgsl");
/// `board/count.wgsl`
pub const BOARD_COUNT: &str = include_str!("board/count.wgsl");
/// `search/shared.wgsl`
pub const SEARCH_SHARED: &str = include_str!("search/shared.wgsl");
/// `search/seed.wgsl`
pub const SEARCH_SEED: &str = include_str!("search/seed.wgsl");
/// `search/step.wgsl`
pub const SEARCH_STEP: &str = include_str!("search/step.wgsl");
/// `search/shapes.wgsl`
pub const SEARCH_SHAPES: &str = include_str!("search/shapes.wgsl");
/// `search/ships.wgsl`
pub const SEARCH_SHIPS: &str = include_str!("search/ships.wgsl");
/// `search/census.wgsl`
pub const SEARCH_CENSUS: &str = include_str!("search/census.wgsl");
/// `search/islands.wgsl`
pub const SEARCH_ISLANDS: &str = include_str!("search/islands.wgsl");
/// `search/clusters.wgsl`
pub const SEARCH_CLUSTERS: &str = include_str!("search/clusters.wgsl");
/// `search/count.wgsl`
pub const SEARCH_COUNT: &str = include_str!("search/count.wgsl");
/// `trails.wgsl`
pub const TRAILS: &str = include_str!("trails.wgsl");
/// `draw.wgsl`
pub const DRAW: &str = include_str!("draw.wgsl");
/// `sample.wgsl`
pub const SAMPLE: &str = include_str!("sample.wgsl");
