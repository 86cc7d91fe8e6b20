//! Lists of points, and sheets with folds.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| glidefield_fuzz::read_and_save(b"", data));
