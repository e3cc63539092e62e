//! No analysis, pass or repair panics on a module that parses.

#![no_main]

use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    if reducer_passes::exercise(bytes) { Corpus::Keep } else { Corpus::Reject }
});
