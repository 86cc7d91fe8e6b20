//! The step kernels' WGSL: `shaders/board/step.wgsl`, with the gates of a rule and the constants of a shape.

use std::fmt;

use glidefield_circuit::{Circuit, GateSet, LookupRule, Method};
use glidefield_model::Rule;
use glidefield_shaders::Shader;

use super::{KernelShape, Variant, generation, states};

/// The rows of a tile with its halos.
pub(crate) const WINDOW_ROWS: u32 = 288;

/// The most rows that a GPU can hold in one invocation's registers. Shapes with more are for software adapters, which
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
    /// For [`Role::Uniform`] the rule and the gates are dropped, so that one kernel serves every rule.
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

    /// The rule that is compiled in, if one is.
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

    /// The same, and the table that it looks cells up in, if it does.
    pub(super) fn source_and_lookup(&self) -> (String, Option<LookupRule>) {
        let KernelShape { lanes, tiles, subgroup } = self.variant.shape;
        let (rows, gates, planes) = (WINDOW_ROWS / lanes, self.variant.gates, self.rule.planes() as u32);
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
        match Method::of(rule, gates) {
            Method::Gates(network) => (shader.module("host/rule", states::gates(&network, rows as usize)).link(), None),
            Method::Lookup(lookup) => {
                let shader = shader.choice("host/rule", "board/rule_lookup");
                (shader.module("host/look_up", states::look_up(&lookup)).link(), Some(lookup))
            }
        }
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
