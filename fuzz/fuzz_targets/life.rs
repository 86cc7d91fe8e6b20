//! Life 1.05 and 1.06.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| glidefield_fuzz::read_and_save(b"#Life 1.0", data));
