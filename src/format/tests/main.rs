//! Reading and saving, through the crate's public functions.

#[macro_use]
extern crate glidefield_testing;

mod collection;
mod dialects;
mod families;
mod names;
mod reading;
mod saving;
mod stored;
mod strict;
mod tables;
mod viewer;
mod von_neumann;

use glidefield_testing::main;
