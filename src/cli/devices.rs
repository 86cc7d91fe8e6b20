//! `devices`: the graphics adapters, in the order in which they would be chosen.

use super::{Failure, notice, print_line};
use crate::device::{self, DeviceError};

#[derive(clap::Args)]
pub struct Args {
    /// Print a line of JSON for each adapter
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let adapters = device::adapters(&device::instance());
    if adapters.is_empty() {
        notice(&DeviceError::NoAdapter.to_string());
    }
    for fields in adapters.iter().map(device::describe) {
        print_line(if args.json { fields.to_string() } else { device::in_words(&fields) })?;
    }
    Ok(())
}
