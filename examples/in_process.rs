//! Reduces in process, as a fuzzer would: `cargo run --example in_process`.

use std::error::Error;

use spv_reduce::Reducer;

const OP_F_DIV: u32 = 136;

/// Stands in for the compiler under test, which fails on any division.
fn compile(module: &[u8]) -> Result<(), &'static str> {
    let words: Vec<u32> =
        module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let mut offset = 5;
    while let Some(&first) = words.get(offset) {
        if first & 0xffff == OP_F_DIV {
            return Err("cannot select an instruction for a division");
        }
        offset += (first >> 16) as usize;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let module = include_bytes!("particles.spv");
    let failure = compile(module);
    let reduced =
        Reducer::new().jobs(2).reduce(module, |candidate| compile(candidate) == failure)?;
    let (before, after) = (module.len(), reduced.module.len());
    println!(
        "{before} -> {after} bytes, {} instructions, in {} tests",
        reduced.instructions, reduced.tests
    );
    Ok(())
}
