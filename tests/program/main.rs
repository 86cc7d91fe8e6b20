//! The tests that run the program, or use the library as its users do.

#[macro_use]
extern crate glidefield_testing;

mod archives;
mod backwards;
mod batches;
mod census;
mod command_line;
mod dialects;
mod doctor;
mod engines;
mod faults;
mod find;
mod guard;
mod hardware;
mod hexagons;
mod identify;
mod jobs;
mod limits;
mod manual;
mod pictures;
mod program;
mod scripts;
mod search;
mod showing;
mod signals;
mod stored;
mod strict;
mod tables;
mod triangles;
mod window;

use glidefield_testing::main;
