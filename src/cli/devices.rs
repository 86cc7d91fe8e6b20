//! `devices`: the graphics adapters, in the order in which they would be chosen.

use glidefield_device::{self as device, DeviceError};

use super::{Failure, notice, print_line};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print a line of JSON for each adapter
    #[arg(long)]
    json: bool,
}

/// The `devices` command: prints a description of each graphics adapter, or a notice if there is none.
pub(super) fn run(args: Args) -> Result<(), Failure> {
    let adapters = device::adapters(&device::instance());
    if adapters.is_empty() {
        notice(&DeviceError::NoAdapter.to_string());
    }
    for fields in adapters.iter().map(device::describe) {
        print_line(if args.json { fields.to_string() } else { device::in_words(&fields) })?;
    }
    Ok(())
}
