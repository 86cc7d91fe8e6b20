//! Testing this machine: every step kernel that could be chosen on each adapter, against the reference.

use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};

use crate::bench::{Conditions, gpu_rate};
use crate::device::{self, DeviceError, Gpu};
use crate::engine::gpu::{self, Recipe, Role};
use crate::engine::{Cancel, Options};
use crate::format::Rules;
use crate::model::{AnyRule, Rule};
use crate::vector::InstructionSet;

/// The longest that an adapter is timed.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// One line of the report.
pub enum Finding {
    /// The program's version, and what it runs on.
    System,
    /// An adapter, as [`device::describe`] gives it.
    Adapter(Value),
    /// A test, and why it failed if it did.
    Check { adapter: String, check: String, fault: Option<String> },
    /// The cells a second of the default kernel under Conway's rule.
    Speed { adapter: String, rate: f64, software: bool },
}

impl Finding {
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Check { fault: Some(_), .. })
    }

    pub fn json(&self) -> Value {
        match self {
            Self::System => json!({
                "version": env!("CARGO_PKG_VERSION"),
                "os": std::env::consts::OS,
                "arch": std::env::consts::ARCH,
                "instructions": InstructionSet::best().name(),
                "environment": settings(),
            }),
            Self::Adapter(fields) => json!({"adapter": fields["name"], "details": fields}),
            Self::Check { adapter, check, fault: None } => json!({"adapter": adapter, "check": check, "ok": true}),
            Self::Check { adapter, check, fault } => {
                json!({"adapter": adapter, "check": check, "ok": false, "error": fault})
            }
            Self::Speed { adapter, rate, software } => {
                json!({"adapter": adapter, "cells_per_second": rate, "software": software})
            }
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use std::env::consts::{ARCH, OS};
        match self {
            Self::System => {
                write!(
                    f,
                    "glidefield {} on {OS}, {ARCH}, {}",
                    env!("CARGO_PKG_VERSION"),
                    InstructionSet::best().name()
                )?;
                settings().iter().try_for_each(|setting| write!(f, "\n  {setting}"))
            }
            Self::Adapter(fields) => write!(f, "\n{}", device::in_words(fields)),
            Self::Check { check, fault: None, .. } => write!(f, "  ok      {check}"),
            Self::Check { check, fault: Some(fault), .. } => write!(f, "  FAILED  {check}: {fault}"),
            Self::Speed { rate, software, .. } => {
                let note = if *software { ", in software: this is not a GPU's figure" } else { "" };
                write!(f, "  Conway's rule runs at {:.1}e9 cells a second{note}", rate / 1e9)
            }
        }
    }
}

/// The environment variables that change which adapter is used, or how.
fn settings() -> Vec<String> {
    let all = std::env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
    all.filter(|setting| ["WGPU_", "VK_", "GLIDEFIELD_", "RUST_LOG="].iter().any(|start| setting.starts_with(start)))
        .collect()
}

/// The kernels for the two named rules, for a table, for each kind of many states, and for any two-state rule:
/// each as usual, and in its portable variant.
fn kernels(gpu: &Gpu, options: &Options) -> Vec<Recipe> {
    let with_states = ["345/2/4", "LifeHistory", "WireWorld", "Turning-Ant"]
        .into_iter()
        .filter_map(|name| Some(Rules::default().find(name).ok()?.0.rule));
    let rules =
        [Rule::CONWAY, Rule::GREEN_RED, gpu::asymmetric_table()].map(AnyRule::from).into_iter().chain(with_states);
    let compiled = rules.flat_map(|rule| [(Role::Inner, rule.clone()), (Role::Special, rule)]);
    let all = compiled.chain([(Role::Uniform, AnyRule::default())]);
    all.flat_map(|(role, rule)| gpu::recipes(gpu, role, &rule, options)).collect()
}

fn fault(proof: Result<bool, DeviceError>) -> Option<String> {
    match proof {
        Ok(passed) => (!passed).then(|| "its cells differ from the reference".into()),
        Err(error) => Some(error.to_string()),
    }
}

/// Tests each adapter on a device of its own, and tells `report` each finding as it is made.
pub fn examine(options: &Options, cancel: &Cancel, mut report: impl FnMut(Finding)) {
    report(Finding::System);
    let adapters = device::allowed_adapters(&device::instance()).unwrap_or_else(|error| {
        report(Finding::Check {
            adapter: "none".into(),
            check: "finding an adapter".into(),
            fault: Some(error.to_string()),
        });
        Vec::new()
    });
    for adapter in adapters.into_iter().take_while(|_| !cancel.is_cancelled()) {
        report(Finding::Adapter(device::describe(&adapter)));
        let name = adapter.get_info().name;
        let check = |check: String, fault: Option<String>| Finding::Check { adapter: name.clone(), check, fault };
        let opened = Gpu::on(adapter, false);
        report(check("opening it".into(), opened.as_ref().err().map(ToString::to_string)));
        let Ok(gpu) = opened else { continue };
        for recipe in kernels(&gpu, options).iter().take_while(|_| !cancel.is_cancelled() && gpu.check().is_ok()) {
            report(check(recipe.to_string(), fault(gpu::prove(&gpu, recipe))));
        }
        if !cancel.is_cancelled() && gpu.check().is_ok() {
            report(check(gpu::RANGE_KERNEL.into(), fault(gpu::prove_range(&gpu))));
        }
        let conditions = Conditions { options: options.clone(), limit: TIME_LIMIT, cancel: cancel.clone() };
        if !cancel.is_cancelled() {
            match gpu_rate(&gpu, &conditions) {
                Ok(rate) => report(Finding::Speed { adapter: name.clone(), rate, software: gpu.is_software() }),
                Err(_) if cancel.is_cancelled() => {}
                Err(fault) => report(check("timing the default kernel".into(), Some(fault))),
            }
        }
    }
}
