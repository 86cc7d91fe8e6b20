//! Every integration test, in one binary: linking wgpu many times over is slow.

#[macro_use]
mod harness;
mod batches;
mod command_line;
mod dialects;
mod doctor;
mod engines;
mod faults;
mod golly;
mod guard;
mod hardware;
mod identify;
mod jobs;
mod layers;
mod limits;
mod manual;
mod program;
mod ranges;
mod reading;
mod saving;
mod scripts;
mod search;
mod shaders;
mod shim;
mod signals;
mod states;
mod stored;
mod tables;

mod conformance;
mod rules;
mod window;

fn main() -> std::process::ExitCode {
    harness::run()
}
