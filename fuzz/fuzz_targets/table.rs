//! Rule files: tables, trees, colours and icons, alone or within a pattern.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| glidefield_fuzz::read_and_save(b"", data));
