//! Dense ids.

use crate::ir::{Id, Module, ModuleBuilder, Role};

/// Numbers the ids from 1 in the order of their definitions. Undefined ids become 0.
pub fn densely(module: &Module) -> Module {
    let mut next: Id = 1;
    let mut numbers = vec![0; module.instruction_count()];
    for instruction in module.instructions().filter(|instruction| instruction.result().is_some()) {
        numbers[instruction.position] = next;
        next += 1;
    }
    let mut builder = ModuleBuilder::succeeding(module);
    builder.header.bound = next;
    for instruction in module.instructions() {
        let words = builder.push(instruction.words, Some(instruction.tag));
        for (word, role) in words.iter_mut().zip(instruction.roles) {
            if matches!(role, Role::Result | Role::ResultType | Role::Id) {
                *word = module.position_of(*word).map_or(0, |position| numbers[position]);
            }
        }
    }
    builder.finish()
}
