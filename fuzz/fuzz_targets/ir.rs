#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| drop(schedlab::fuzz::targets::ir(text)));
