//! `toy-compiler.sh` for Windows, which has no `od` and no `awk`. It fails on any module that has
//! both a loop and a floating-point division.

use std::error::Error;
use std::process::ExitCode;

const OP_F_DIV: u32 = 136;
const OP_LOOP_MERGE: u32 = 246;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let module = std::fs::read(std::env::args_os().nth(1).ok_or("give a module")?)?;
    let words: Vec<u32> =
        module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();

    let next = |&offset: &usize| Some(offset + (*words.get(offset)? >> 16).max(1) as usize);
    let firsts = std::iter::successors(Some(5), next).filter_map(|offset| words.get(offset));
    let opcodes: Vec<_> = firsts.map(|first| first & 0xffff).collect();

    if opcodes.contains(&OP_LOOP_MERGE) && opcodes.contains(&OP_F_DIV) {
        eprintln!("internal compiler error: cannot hoist a division out of a loop");
        return Ok(70.into());
    }
    Ok(ExitCode::SUCCESS)
}
