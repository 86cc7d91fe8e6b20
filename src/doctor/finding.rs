//! The lines of the report, as text and as JSON.

use std::env::consts::{ARCH, OS};
use std::fmt;

use glidefield_bench::Hardware;
use glidefield_device as device;
use glidefield_engine::Options;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The name of a check or a measurement in the report.
#[derive(Clone, Serialize, Deserialize)]
pub enum StepName {
    Check(String),
    /// A speed measurement called `measure`. If it is repeated with different values of a GPU setting, `setting` is the
    /// value.
    Measurement {
        measure: String,
        setting: Option<String>,
    },
}

/// What is counted in a speed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Unit {
    Cells,
    Soups,
    Frames,
}

/// The cells, soups or frames done a second, on the graphics adapter and on the CPU's `simd` engine.
#[derive(Serialize, Deserialize)]
pub(crate) struct Speeds {
    pub unit: Unit,
    pub gpu: f64,
    pub cpu: f64,
}

/// The speeds of the same work on the graphics adapter and on the CPU, and whether the results agreed.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    /// The amount of work in words, such as "512x512 for 64 generations".
    pub size: String,
    /// The speeds in one or more units. The text report shows only the first.
    pub(crate) speeds: Vec<Speeds>,
    pub(crate) results_agree: bool,
    /// Whether the graphics adapter is emulated on the CPU.
    pub is_software: bool,
}

/// How a check or a measurement ended.
#[derive(Serialize, Deserialize)]
pub enum CheckOutcome {
    Passed,
    Compared(Comparison),
    Failed(String),
    /// The check or measurement was never begun, for lack of time.
    Skipped,
    /// The check or measurement was given up after `seconds`, which are too few to tell slow from hung.
    Stopped {
        seconds: u64,
    },
}

/// One line of the report.
pub enum Finding {
    /// The program's version, and what it runs on.
    System,
    /// An adapter, as [`device::describe`] gives it.
    Adapter(Value),
    /// A check or a measurement on one adapter.
    Step {
        /// The name of the graphics adapter that was checked or measured.
        adapter: String,
        /// What was checked or measured.
        name: StepName,
        /// Whether the check or measurement passed, with any speeds, or why it did not pass.
        outcome: CheckOutcome,
    },
    /// The speed of the default GPU kernel under Conway's rule.
    Speed {
        /// The name of the adapter that was timed.
        adapter: String,
        /// Cells stepped a second, on a soup that fills a torus.
        rate: f64,
        /// Whether the adapter runs on the CPU, so that the rate says nothing of a GPU.
        software: bool,
    },
}

impl Unit {
    fn name(self) -> &'static str {
        match self {
            Self::Cells => "cells",
            Self::Soups => "soups",
            Self::Frames => "frames",
        }
    }

    /// Formats a `rate` a second: in scientific notation for cells, and as a whole number for soups or frames.
    fn show(self, rate: f64) -> String {
        match self {
            Self::Cells => format!("{rate:.2e}"),
            Self::Soups | Self::Frames => format!("{rate:.0}"),
        }
    }
}

impl CheckOutcome {
    pub fn failed(cause: impl fmt::Display) -> Self {
        Self::Failed(cause.to_string())
    }

    /// Why the check or measurement failed, which includes a result that differs from the CPU's. `None` if it passed,
    /// was skipped or was stopped.
    pub fn fault(&self) -> Option<&str> {
        match self {
            Self::Failed(cause) => Some(cause),
            Self::Compared(comparison) if !comparison.results_agree => Some("its result differs from the CPU's"),
            Self::Passed | Self::Compared(_) | Self::Skipped | Self::Stopped { .. } => None,
        }
    }
}

impl Finding {
    pub(super) fn check(adapter: &str, check: &str, outcome: CheckOutcome) -> Self {
        Self::Step { adapter: adapter.into(), name: StepName::Check(check.into()), outcome }
    }

    /// Whether this line of the report is a check or measurement that failed, or whose result differs from the CPU's.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Step { outcome, .. } if outcome.fault().is_some())
    }

    /// Whether this line of the report is a check or measurement that was never begun, or was given up, for lack of
    /// time.
    pub fn is_skipped(&self) -> bool {
        matches!(self, Self::Step { outcome: CheckOutcome::Skipped | CheckOutcome::Stopped { .. }, .. })
    }

    /// This line of the report as a JSON object, for `doctor --json`.
    pub fn json(&self) -> Value {
        match self {
            Self::System => {
                let Hardware { cpu, threads, instructions, .. } = Hardware::of(&Options::default());
                json!({
                    "version": env!("CARGO_PKG_VERSION"),
                    "os": OS,
                    "arch": ARCH,
                    "instructions": instructions,
                    "cpu": cpu,
                    "threads": threads,
                    "environment": settings(),
                })
            }
            Self::Adapter(fields) => json!({"adapter": fields["name"], "details": fields}),
            Self::Step { adapter, name, outcome } => step_json(adapter, name, outcome),
            Self::Speed { adapter, rate, software } => {
                json!({"adapter": adapter, "cells_per_second": rate, "software": software})
            }
        }
    }
}

/// The JSON object for one check or measurement on the graphics adapter called `adapter`: its name, and then either
/// that it was skipped, or whether it passed, with any speeds and error.
fn step_json(adapter: &str, name: &StepName, outcome: &CheckOutcome) -> Value {
    let mut line = json!({"adapter": adapter});
    match name {
        StepName::Check(check) => line["check"] = json!(check),
        // `setting` is the value of a GPU setting that the measurement tried.
        StepName::Measurement { measure, setting } => {
            line["measure"] = json!(measure);
            if let Some(setting) = setting {
                line["setting"] = json!(setting);
            }
        }
    }
    if let CheckOutcome::Stopped { seconds } = outcome {
        line["stopped_after"] = json!(seconds);
    }
    if let CheckOutcome::Skipped | CheckOutcome::Stopped { .. } = outcome {
        line["skipped"] = json!(true);
        return line;
    }
    line["ok"] = json!(outcome.fault().is_none());
    if let CheckOutcome::Compared(comparison) = outcome {
        for Speeds { unit, gpu, cpu } in &comparison.speeds {
            line[format!("{}_per_second", unit.name())] = json!(gpu);
            line[format!("cpu_{}_per_second", unit.name())] = json!(cpu);
        }
        // `comparison.size` describes the measured work in words.
        line["size"] = json!(comparison.size);
        line["software"] = json!(comparison.is_software);
    }
    if let Some(fault) = outcome.fault() {
        line["error"] = json!(fault);
    }
    line
}

impl fmt::Display for StepName {
    /// Writes the name of the check or measurement, followed in brackets by the value of any GPU setting that it tries.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Check(name) | Self::Measurement { measure: name, setting: None } => f.write_str(name),
            Self::Measurement { measure, setting: Some(setting) } => write!(f, "{measure} ({setting})"),
        }
    }
}

impl fmt::Display for Comparison {
    /// Writes the result of one benchmark for the text report: its speed on the graphics adapter and on the CPU's
    /// `simd` engine, in the first of its units only, and then `self.size`, which describes the work in words, such as
    /// "512x512 for 64 generations". "In software" means that the adapter is emulated on the CPU.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(&Speeds { unit, gpu, cpu }) = self.speeds.first() {
            let place = if self.is_software { "in software" } else { "on the GPU" };
            write!(f, "{} {} a second {place}, {} on simd; ", unit.show(gpu), unit.name(), unit.show(cpu))?;
        }
        f.write_str(&self.size)
    }
}

impl fmt::Display for Finding {
    /// Writes this entry of the `doctor` command's text report: the system with its relevant environment variables, a
    /// graphics adapter, the outcome of one check or measurement (a `Step`), or the adapter's speed.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System => {
                let Hardware { cpu, threads, instructions, .. } = Hardware::of(&Options::default());
                write!(f, "glidefield {} on {OS}, {ARCH}, {instructions}", env!("CARGO_PKG_VERSION"))?;
                write!(f, "\n  {cpu}, {threads} threads")?;
                for setting in settings() {
                    write!(f, "\n  {setting}")?;
                }
                Ok(())
            }
            Self::Adapter(fields) => write!(f, "\n{}", device::in_words(fields)),
            Self::Step { name, outcome, .. } => match (outcome.fault(), outcome) {
                (Some(fault), _) => write!(f, "  FAILED  {name}: {fault}"),
                (None, CheckOutcome::Skipped) => write!(f, "  skipped {name}"),
                (None, CheckOutcome::Stopped { seconds }) => {
                    write!(f, "  stopped {name}: no result in {seconds} seconds, so it is slow or has hung")
                }
                (None, CheckOutcome::Compared(comparison)) => write!(f, "  ok      {name}: {comparison}"),
                (None, _) => write!(f, "  ok      {name}"),
            },
            Self::Speed { rate, software, .. } => {
                let note = if *software { ", in software: this is not a GPU's figure" } else { "" };
                write!(f, "  Conway's rule runs at {} cells a second{note}", Unit::Cells.show(*rate))
            }
        }
    }
}

/// The environment variables that affect the choice of graphics adapter, its use or the logging, each as `NAME=value`.
fn settings() -> Vec<String> {
    let all = std::env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
    all.filter(|setting| ["WGPU_", "VK_", "GLIDEFIELD_", "RUST_LOG="].iter().any(|start| setting.starts_with(start)))
        .collect()
}
