//! The step kernels' WGSL: `shaders/board/step.wgsl`, with the gates of a rule and the constants of a shape.
//!
//! A [`Recipe`] alone decides the code, so boards with equal recipes can share one compiled kernel.

use std::fmt;

use glidefield_circuit::{Circuit, GateSet, LookupRule, Method};
use glidefield_model::Rule;
use glidefield_shaders::Shader;

use super::geometry::WINDOW_ROWS;
use super::role::Role;
use super::shape::{KernelShape, Variant};
use super::{generation, states, tables};

/// The most rows of cells that a GPU can hold in one invocation's registers. Kernels with more rows are for software
/// adapters, which compile a kernel again at each start, in a time that grows with the square of its length.
const MOST_IN_REGISTERS: u32 = 18;

/// Everything that determines a step kernel's code: which tiles it takes, its rule, and how it lays out its work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    role: Role,
    rule: Rule,
    variant: Variant,
}

impl Recipe {
    /// Describes a step kernel. A [`Role::Uniform`] kernel reads its rule at run time, so for that role the rule and
    /// the gate set are replaced by defaults, and all rules share one compiled kernel.
    pub fn new(role: Role, rule: Rule, variant: Variant) -> Self {
        match role {
            Role::Uniform => {
                Self { role, rule: Rule::default(), variant: Variant { gates: GateSet::Plain, ..variant } }
            }
            _ => Self { role, rule, variant },
        }
    }

    /// Which tiles the kernel takes, and whether the rule is compiled into it.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The rule that is compiled into the kernel. `None` if the kernel reads its rule at run time.
    pub fn rule(&self) -> Option<&Rule> {
        (self.role != Role::Uniform).then_some(&self.rule)
    }

    /// How the kernel spreads a tile over invocations.
    pub fn shape(&self) -> KernelShape {
        self.variant.shape
    }

    /// The kernel's WGSL.
    pub fn source(&self) -> String {
        self.source_and_lookup().0
    }

    /// Generates the step kernel's WGSL. Also returns the lookup table to bind if the rule is run by table lookup, or
    /// `None` if it is compiled to logic gates or read from the uniform.
    pub(super) fn source_and_lookup(&self) -> (String, Option<LookupRule>) {
        let KernelShape { lanes, tiles, subgroup } = self.variant.shape;
        let rows = WINDOW_ROWS / lanes;
        let gates = self.variant.gates;
        let planes = self.rule.planes() as u32;
        let shader = Shader::new("board/step")
            .constant("LANES", lanes)
            .constant("ROWS", rows)
            .constant("ROWS_FIT_IN_REGISTERS", rows <= MOST_IN_REGISTERS)
            .constant("TILES_A_GROUP", tiles)
            .constant("SPECIAL_TILES", self.role != Role::Inner)
            .constant("PLANES", planes)
            .constant("LIVE_PLANES", if self.rule.has_marks() { 1 } else { planes })
            .choice("host/exchange", if subgroup { "board/exchange_subgroup" } else { "board/exchange_shared" });
        let Some(rule) = self.rule() else { return (shader.choice("host/rule", "board/rule_uniform").link(), None) };
        if let Some(rule) = rule.two_states() {
            let code = generation::next_rows(&Circuit::new(&rule, gates), gates, rows as usize);
            return (shader.module("host/rule", code).link(), None);
        }
        let lookup = match Method::of(rule, gates, None) {
            Method::Gates(network) => {
                return (shader.module("host/rule", states::gates(&network, rows as usize)).link(), None);
            }
            Method::Lookup(lookup) => lookup,
        };
        let shader = shader.choice("host/rule", "board/rule_lookup").constant("FILLS_SPACE", rule.fills_space());
        let shader = match &lookup {
            LookupRule::Tree(tree) => shader.module("host/look_up", tables::look_up(tree)),
            LookupRule::Transitions(matcher) => shader
                .choice("host/look_up", "board/rule_match")
                .module("host/cells", tables::cells_of(&matcher.cells))
                .constant("NEIGHBOURS", matcher.cells.len() as u32 - 1)
                .constant("ANY_ORDER", matcher.is_any_order)
                .constant("IN_ORDER", !matcher.is_any_order),
        };
        (shader.link(), Some(lookup))
    }
}

impl fmt::Display for Recipe {
    /// Names the step kernel in messages, by the tiles that it takes, its rule and its variant. A rule with a long name
    /// is called "a table".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST_RULE_NAME: usize = 30;
        let name = self.rule.to_string();
        let rule = if name.len() <= LONGEST_RULE_NAME { name.as_str() } else { "a table" };
        match self.role {
            Role::Inner => write!(f, "the inner kernel for {rule} ({})", self.variant),
            Role::Special => write!(f, "the edge kernel for {rule} ({})", self.variant),
            Role::Uniform => write!(f, "the kernel for any rule ({})", self.variant),
        }
    }
}
