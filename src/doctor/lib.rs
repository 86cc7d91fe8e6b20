//! Testing the user's machine: every kernel on each adapter against the CPU, and in a full examination, their speeds
//! too.
//!
//! An examination is a list of steps, each of which gives one line of the report. [`examine`] runs the checks in this
//! process. [`examine_fully`] adds the measurements, and runs every step in a worker process that it can stop, so that
//! a driver which hangs or crashes costs one line.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod boards;
mod finding;
mod frames;
mod soups;
mod steps;
mod supervisor;
mod worker;

use std::time::Duration;

use glidefield_bench::{Conditions, gpu_rate};
use glidefield_device::{self as device, Gpu};
use glidefield_engine::{Cancel, Options};

use self::finding::CheckOutcome;
pub use self::finding::Finding;
use self::steps::{Examiner, checks};
pub use self::supervisor::{ExaminationPlan, examine_fully};
pub use self::worker::serve;

/// The time limit for measuring a graphics adapter's speed under Conway's rule.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// The report's name for the first check, which lists the graphics adapters.
const FINDING: &str = "finding an adapter";
/// The report's name for the check that a graphics adapter can be opened, which comes before its kernels are tested.
const OPENING: &str = "opening it";
/// What the report calls the adapter if none is found.
const NO_ADAPTER: &str = "none";

/// Opens each graphics adapter in this process, tests its GPU kernels, and measures its speed. Each line of the report
/// is passed to `report` as soon as it is known.
pub fn examine(options: &Options, cancel: &Cancel, mut report: impl FnMut(Finding)) {
    report(Finding::System);
    let adapters = match device::allowed_adapters(&device::instance()) {
        Ok(adapters) => adapters,
        Err(error) => return report(Finding::check(NO_ADAPTER, FINDING, CheckOutcome::failed(error))),
    };
    for adapter in adapters {
        if cancel.is_cancelled() {
            return;
        }
        report(Finding::Adapter(device::describe(&adapter)));
        let name = adapter.get_info().name;
        // `false`: the device will not draw to a window.
        match Gpu::on(adapter, false) {
            Ok(gpu) => {
                report(Finding::check(&name, OPENING, CheckOutcome::Passed));
                examine_device(&gpu, options, cancel, &mut report);
            }
            Err(error) => report(Finding::check(&name, OPENING, CheckOutcome::failed(error))),
        }
    }
}

/// Tests each GPU kernel on `gpu`, stopping early if the device fails, and then measures its speed under Conway's rule.
/// Each result is passed to `report`.
fn examine_device(gpu: &Gpu, options: &Options, cancel: &Cancel, report: &mut impl FnMut(Finding)) {
    let mut examiner = Examiner::new(gpu, options, cancel);
    for step in checks(gpu, options) {
        // Run the correctness check with a time limit of zero. Only speed measurements use that limit, and none is run
        // here.
        let outcome = examiner.run(&step, Duration::ZERO);
        if cancel.is_cancelled() {
            return;
        }
        report(Finding::Step { adapter: gpu.name(), name: step.name(), outcome });
        if gpu.check().is_err() {
            break;
        }
    }
    let conditions = Conditions { options: options.clone(), limit: TIME_LIMIT, cancel: cancel.clone() };
    match gpu_rate(gpu, &conditions) {
        Ok(rate) => report(Finding::Speed { adapter: gpu.name(), rate, software: gpu.is_software() }),
        Err(_) if cancel.is_cancelled() => {}
        Err(fault) => report(Finding::check(&gpu.name(), "timing the default kernel", CheckOutcome::Failed(fault))),
    }
}
