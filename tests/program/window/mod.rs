//! The real window, on a real X server.

mod desktop;
mod faults;
mod screens;
