//! PNG pictures. The decoder skips its checksums when it is built for fuzzing.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| glidefield_fuzz::read_and_save(b"\x89PNG\r\n\x1a\n", data));
