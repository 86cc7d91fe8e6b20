//! Links the library's `python` module as a shared library, for maturin. It is a crate of its own so that no other build
//! pays for that link.

extern crate glidefield;
