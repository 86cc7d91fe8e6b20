//! Puts the WGSL for each stage together. Only a rule's gates and the unrolling are generated.

use std::fmt;

use glidefield_circuit::{Circuit, GateSet, Lookup, Method};
use glidefield_model::Rule;

use super::range::Workgroups;
use super::{Shape, Variant, generation, states};

const ATLAS: &str = glidefield_shaders::BOARD_ATLAS;
const STEP: &str = glidefield_shaders::BOARD_STEP;
const WEAVE: &str = glidefield_shaders::BOARD_WEAVE;
const EXCHANGE_SHARED: &str = glidefield_shaders::BOARD_EXCHANGE_SHARED;
const EXCHANGE_SUBGROUP: &str = glidefield_shaders::BOARD_EXCHANGE_SUBGROUP;
const RULE_UNIFORM: &str = glidefield_shaders::BOARD_RULE_UNIFORM;
const RULE_LOOKUP: &str = glidefield_shaders::BOARD_RULE_LOOKUP;
const RANGE_PLAN: &str = glidefield_shaders::BOARD_RANGE_PLAN;
pub(super) const GATHER: &str = glidefield_shaders::BOARD_RANGE_GATHER;
pub(super) const SLIDE: &str = glidefield_shaders::BOARD_RANGE_SLIDE;
pub(super) const SUMS: &str = glidefield_shaders::BOARD_RANGE_SUMS;
const COMMIT: &str = glidefield_shaders::BOARD_RANGE_COMMIT;
pub const WAKE: &str = glidefield_shaders::BOARD_WAKE;
pub const SEAM: &str = glidefield_shaders::BOARD_SEAM;
pub const EDIT: &str = glidefield_shaders::BOARD_EDIT;
pub const COUNT: &str = glidefield_shaders::BOARD_COUNT;

/// The rows of a tile with its halos.
pub(crate) const WINDOW_ROWS: u32 = 288;

/// The most rows that a card can hold in one invocation's registers. Shapes with more are for software adapters, which
/// compile a kernel again at each start, in a time that grows with the square of its length.
const MOST_IN_REGISTERS: u32 = 18;

/// Which tiles a step kernel takes, and how it knows the rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Tiles away from any edge, under a rule that is compiled to gates.
    Inner,
    /// Any tile, likewise. It minds edges, seams and the tracked cell, and so is slower.
    Special,
    /// Any tile, under whichever rule the uniform selects.
    Uniform,
}

/// All that decides a step kernel's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    role: Role,
    rule: Rule,
    variant: Variant,
}

impl Recipe {
    pub fn new(role: Role, rule: Rule, variant: Variant) -> Self {
        match role {
            Role::Uniform => {
                Self { role, rule: Rule::default(), variant: Variant { gates: GateSet::Plain, ..variant } }
            }
            _ => Self { role, rule, variant },
        }
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// The rule that is compiled in, if one is.
    pub fn rule(&self) -> Option<&Rule> {
        (self.role != Role::Uniform).then_some(&self.rule)
    }

    pub fn shape(&self) -> Shape {
        self.variant.shape
    }

    /// The kernel's WGSL.
    pub fn source(&self) -> String {
        self.source_and_lookup().0
    }

    /// The same, and the table that it looks cells up in, if it does.
    pub(super) fn source_and_lookup(&self) -> (String, Option<Lookup>) {
        let Shape { lanes, tiles, subgroup } = self.variant.shape;
        let (rows, special, gates) = (WINDOW_ROWS / lanes, self.role != Role::Inner, self.variant.gates);
        let (planes, mut lookup) = (self.rule.planes() as u32, None);
        let live_planes = if self.rule.has_marks() { 1 } else { planes };
        let constants = format!(
            "const LANES = {lanes}u;\nconst TILES_A_GROUP = {tiles}u;\nconst SPECIAL_TILES = {special};\nconst PLANES = {planes}u;\nconst LIVE_PLANES = {live_planes}u;\n"
        );
        let expand = |source: &str| expand(source, rows, planes, special);
        let rule = match self.rule().map(Rule::two_states) {
            None => expand(RULE_UNIFORM),
            Some(Some(rule)) => generation::next_rows(&Circuit::new(&rule, gates), gates, rows as usize),
            Some(None) => match Method::of(&self.rule, gates) {
                Method::Gates(network) => states::gates(&network, rows as usize),
                Method::Lookup(table) => states::look_up(lookup.insert(table)) + &expand(RULE_LOOKUP),
            },
        };
        let exchange = if subgroup { EXCHANGE_SUBGROUP } else { EXCHANGE_SHARED };
        ([ATLAS, &constants, WEAVE, exchange, &rule, &expand(STEP)].concat(), lookup)
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rule = Some(self.rule.to_string()).filter(|text| text.len() <= 30).unwrap_or_else(|| "a table".into());
        match self.role {
            Role::Inner => write!(f, "the inner kernel for {rule} ({})", self.variant),
            Role::Special => write!(f, "the edge kernel for {rule} ({})", self.variant),
            Role::Uniform => write!(f, "the kernel for any rule ({})", self.variant),
        }
    }
}

/// A whole module for one of the stages other than stepping.
pub fn stage(source: &str) -> String {
    [ATLAS, source].concat()
}

/// A whole module for one of the stages of range rules. Totals that slide have so many `planes`.
pub(super) fn range_stage(source: &str, workgroups: Workgroups, planes: u32, is_square: bool) -> String {
    // The planes that lanes exchange at once. With 128 lanes they take 14 of the 16 KiB that every device has for a workgroup.
    const SHARED_PLANES: u32 = 7;
    let Workgroups { invocations, strip_lanes, gathered_rows } = workgroups;
    let constants = format!(
        "const GROUP = {invocations}u;\nconst STRIP_LANES = {strip_lanes}u;\nconst ROWS = {gathered_rows}u;\n\
         const PLANES = {planes}u;\nconst SHARED_PLANES = {SHARED_PLANES}u;\nconst IS_SQUARE = {is_square};\n"
    );
    let unrolled = unroll(source, &|_, bound| match bound {
        "ROWS" => Some(gathered_rows),
        "WORD" => Some(32),
        "CHANGE_PLANES" => Some(8),
        "SHARED_PLANES" => Some(SHARED_PLANES),
        "PLANES" => Some(planes),
        // A block under this condition is left out for a lone lane, since a barrier anywhere slows a software adapter.
        "STRIP_LANES > 1u {" if strip_lanes == 1 => Some(0),
        _ => None,
    });
    [ATLAS, &constants, RANGE_PLAN, COMMIT, &unrolled].concat()
}

/// Unrolls the loops over rows and planes, and leaves out what only a `special` kernel does.
fn expand(source: &str, rows: u32, planes: u32, special: bool) -> String {
    unroll(source, &|counter, bound| match (counter, bound) {
        ("i", "ROWS") => Some(rows),
        ("j", "ROWS") if rows <= MOST_IN_REGISTERS => Some(rows),
        ("p", "PLANES") => Some(planes),
        ("", condition) if condition.starts_with("SPECIAL_TILES") && !special => Some(0),
        _ => None,
    })
}

/// Repeats the body of each loop from `0u` for which `count` has a number, given its counter and its bound. An `if` is
/// asked about likewise, with no counter. A block ends at the next brace of the same indentation.
pub fn unroll(source: &str, count: &dyn Fn(&str, &str) -> Option<u32>) -> String {
    let (mut text, mut lines) = (String::new(), source.lines());
    while let Some(line) = lines.next() {
        let (code, indent) = (line.trim_start(), &line[..line.len() - line.trim_start().len()]);
        let looping = || {
            let (counter, rest) = code.strip_prefix("for (var ")?.split_once(" = 0u; ")?;
            Some((counter, rest.split_once(" < ")?.1.strip_suffix(&format!("; {counter}++) {{"))?))
        };
        let head = code.strip_prefix("if ").map(|condition| ("", condition)).or_else(looping);
        if let Some((counter, copies)) = head.and_then(|(counter, bound)| Some((counter, count(counter, bound)?))) {
            let body: Vec<_> = lines.by_ref().take_while(|line| line.strip_prefix(indent) != Some("}")).collect();
            let body = unroll(&body.join("\n"), count);
            text.extend((0..copies).map(|row| format!("{{ const {counter} = {row}u;\n{body}}}\n")));
        } else {
            text.extend([line, "\n"]);
        }
    }
    text
}
