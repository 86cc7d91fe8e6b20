//! Every integration test, in one binary: linking wgpu many times over is slow.

#[macro_use]
mod harness;

mod conformance;
mod rules;

fn main() -> std::process::ExitCode {
    harness::run()
}
