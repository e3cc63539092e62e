//! Any bytes are either refused or written back unchanged.

#![no_main]

use reducer_passes::ir::Module;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(module) = Module::parse(bytes) {
        assert_eq!(module.to_bytes(), bytes);
    }
});
