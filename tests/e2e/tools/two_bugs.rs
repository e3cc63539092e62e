//! As two_bugs.cpp: both bugs end in the same panic, in one helper.

fn register(number: usize) -> u32 {
    Vec::<u32>::new()[number]
}

fn lower_division() -> u32 {
    register(0)
}

fn emit_function() -> u32 {
    register(0)
}

fn main() {
    let module = std::fs::read(std::env::args().nth(1).unwrap()).unwrap();
    let has = |opcode| module.chunks(4).any(|word| word == [opcode, 0, 5, 0]);
    if has(136) {
        lower_division();
    }
    if has(54) {
        emit_function();
    }
}
