//! Any bytes are refused, or are read and then inlined and vectorised.

#![no_main]

mod passes;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(unit) = kernlib_kernel::Unit::from_bitcode("input", bytes) {
        passes::compile(&unit);
    }
});
