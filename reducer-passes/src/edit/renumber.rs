//! Dense ids.

use crate::collections::Table;
use crate::ir::{Id, Module, ModuleBuilder};

/// Numbers the ids from 1 in the order of their definitions. Undefined ids become 0.
pub fn densely(module: &Module) -> Module {
    let mut numbers = Table::filled(module.instruction_count(), 0);
    let mut bound = 1;
    for definition in module
        .instructions()
        .filter(|instruction| instruction.result().is_some())
    {
        numbers[definition.position] = bound;
        bound += 1;
    }

    let mut builder = ModuleBuilder::succeeding(module);
    builder.header.bound = bound;

    for instruction in module.instructions() {
        let words = builder.push(instruction.words, Some(instruction.tag));
        for (word, role) in words.iter_mut().zip(instruction.roles) {
            if role.is_id() {
                *word = module
                    .position_of(Id(*word))
                    .map_or(0, |definition| numbers[definition]);
            }
        }
    }
    builder.finish()
}
