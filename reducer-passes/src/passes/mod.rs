//! The passes, one to a file, and the table that orders them.

mod call_to_value;
mod callee_to_entry_point;
mod combine_image_sampler;
mod composite_to_null;
mod conditional_to_branch;
mod construct_to_block;
mod empty_function;
mod exit_loop_at_once;
mod flatten_selection;
mod fold_constants;
mod global_to_local;
mod guard_hazards;
mod hoist_construct;
mod inline_call;
mod instruction_to_copy;
mod instruction_to_operand;
mod local_load_store;
mod loop_fission;
mod loop_to_body;
mod loop_to_selection;
mod lower_version;
mod merge_blocks;
mod merge_duplicates;
mod merge_functions;
mod merge_variables;
mod narrow_variable;
mod operand_to_constant;
mod operand_to_dominating_id;
mod operand_to_undef;
mod phi_to_input;
mod remove_block;
mod remove_capability;
mod remove_debug_info;
mod remove_decoration;
mod remove_entry_point;
mod remove_execution_mode;
mod remove_extension;
mod remove_function;
mod remove_hint;
mod remove_instruction;
mod remove_interface_variable;
mod remove_names;
mod remove_optional_operand;
mod remove_parameter;
mod remove_selection_merge;
mod remove_struct_member;
mod remove_switch_case;
mod renumber_ids;
mod result_to_void;
mod scalar_evolution;
mod shorten_access_chain;
mod shorten_composite;
mod shorten_debug_string;
mod simplify_constant;
mod simplify_debug_info;
mod simplify_exit;
mod simplify_memory_model;
mod simplify_scalar_type;
mod spec_constant_to_constant;
mod straighten_construct;
mod sweep;
mod switch_to_branch;
mod unwrap_composite;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::ir::Tag;

/// Whether the search has found that the bug needs this instruction.
pub type Needed<'a> = &'a dyn Fn(Tag) -> bool;

pub type Opportunities<'a> = Box<dyn Iterator<Item = Opportunity> + 'a>;

/// Finds one kind of simplification. A pass only describes: it changes nothing, and it need not be
/// sure that an opportunity gives a valid or a simpler module, since both are checked.
pub struct Pass {
    pub name: &'static str,
    /// One sentence.
    pub summary: &'static str,
    /// The usual chance that one of its opportunities loses the bug.
    pub risk: f32,
    pub find: for<'a> fn(&'a Snapshot, Needed<'_>) -> Opportunities<'a>,
}

impl Pass {
    pub fn named(name: &str) -> Option<&'static Self> {
        PASSES.iter().find(|pass| pass.name == name)
    }

    /// It grows the module, but other passes get little done until it has.
    pub fn paves_the_way(&self) -> bool {
        self.name == "guard-hazards"
    }

    /// Some of its opportunities remove what other edits leave unused.
    pub fn finds_leftovers(&self) -> bool {
        ["remove-instruction", "remove-capability", "remove-extension"].contains(&self.name)
    }

    /// The best first, and neighbours that can share a chunk next to each other. The search takes
    /// only as many as it needs, so a pass whose list could be long builds it lazily.
    pub fn opportunities<'a>(&self, snapshot: &'a Snapshot) -> Opportunities<'a> {
        self.opportunities_given(snapshot, &|_| false)
    }

    /// The same, with an order and risks that take into account what the bug is known to need.
    pub fn opportunities_given<'a>(
        &self,
        snapshot: &'a Snapshot,
        needed: Needed<'_>,
    ) -> Opportunities<'a> {
        (self.find)(snapshot, needed)
    }
}

/// Spreads one chance of losing the bug over opportunities that are all alike.
fn share_risk(total: f32, opportunities: impl Iterator<Item = Opportunity>) -> Vec<Opportunity> {
    let all: Vec<_> = opportunities.collect();
    let share = total / all.len() as f32;
    all.into_iter().map(|opportunity| opportunity.risk(share)).collect()
}

macro_rules! passes {
    (@find $module:ident) => { |snapshot, _| Box::new($module::find(snapshot).into_iter()) };
    (@find $module:ident guided) => { |snapshot, needed| Box::new($module::find(snapshot, needed).into_iter()) };
    ($($name:literal, $risk:literal, $module:ident $($guided:ident)?, $summary:literal;)*) => {
        /// Coarse to fine, and within that the safest first.
        pub const PASSES: &[Pass] = &[$(Pass {
            name: $name,
            summary: $summary,
            risk: $risk,
            find: passes!(@find $module $($guided)?),
        }),*];
    };
}

passes! {
    "remove-debug-info", 0.04, remove_debug_info,
        "Removes line information, source text and the debug and reflection instructions.";
    "remove-names", 0.02, remove_names,
        "Removes the names of ids and members.";
    "remove-entry-point", 0.3, remove_entry_point,
        "Removes one of several entry points.";
    "remove-instruction", 0.3, remove_instruction guided,
        "Removes instructions, used or not, with the constructs and functions that this empties.";
    "sweep", 0.1, sweep,
        "Removes what earlier steps left unused; it runs only where remove-instruction does not.";
    "remove-capability", 0.02, remove_capability,
        "Removes a capability that nothing needs.";
    "remove-extension", 0.02, remove_extension,
        "Removes an extension that nothing needs.";
    "remove-decoration", 0.03, remove_decoration,
        "Removes a decoration that does not tie a variable to the pipeline.";
    "remove-execution-mode", 0.03, remove_execution_mode,
        "Removes an execution mode that the stage can do without, or shrinks the workgroup to one.";
    "remove-hint", 0.04, remove_hint,
        "Clears hints such as DontInline and Unroll.";
    "remove-optional-operand", 0.1, remove_optional_operand,
        "Drops an initialiser, a memory access or image operand, or branch weights.";
    "merge-duplicates", 0.02, merge_duplicates,
        "Merges types, constants and imports that say the same.";
    "simplify-debug-info", 0.04, simplify_debug_info,
        "Drops and merges the operands of the debug instructions that have to stay.";
    "guard-hazards", 0.1, guard_hazards,
        "Under --keep-defined, makes indices, shifts, divisors and variables safe, which frees what feeds them.";
    "exit-loop-at-once", 0.35, exit_loop_at_once,
        "Gives a loop's exit test the constant that leaves the loop.";
    "spec-constant-to-constant", 0.1, spec_constant_to_constant,
        "Fixes a specialisation constant at its default value.";
    "inline-call", 0.12, inline_call,
        "Replaces a call with the body of its callee.";
    "merge-blocks", 0.04, merge_blocks,
        "Joins a block to its only successor.";
    "straighten-construct", 0.5, straighten_construct,
        "Runs all the code of a selection, switch or loop once, in one block.";
    "local-load-store", 0.15, local_load_store,
        "Forwards stores to loads, and removes the stores and local variables that nothing reads.";
    "fold-constants", 0.15, fold_constants,
        "Replaces an instruction with the constant or the earlier value that it is bound to yield.";
    "scalar-evolution", 0.15, scalar_evolution,
        "Simplifies integer expressions, and replaces what a loop computes with its closed form.";
    "remove-block", 0.1, remove_block,
        "Removes a block that cannot be reached or that only branches.";
    "remove-struct-member", 0.1, remove_struct_member,
        "Removes members of a struct, and whatever reaches into them.";
    "remove-parameter", 0.2, remove_parameter,
        "Drops a parameter and its arguments.";
    "result-to-void", 0.15, result_to_void,
        "Makes a function return nothing.";
    "remove-switch-case", 0.1, remove_switch_case,
        "Removes a case of a switch, or its default.";
    "loop-to-body", 0.5, loop_to_body,
        "Replaces a loop with one run through its body.";
    "switch-to-branch", 0.35, switch_to_branch,
        "Keeps one case of a switch.";
    "conditional-to-branch", 0.35, conditional_to_branch,
        "Keeps one arm of a conditional branch.";
    "remove-selection-merge", 0.2, remove_selection_merge,
        "Removes a merge instruction that the branch can do without.";
    "simplify-exit", 0.3, simplify_exit,
        "Turns a kill or an early return into a branch, and the reverse.";
    "flatten-selection", 0.4, flatten_selection,
        "Runs the arms of a selection or switch one after the other.";
    "simplify-constant", 0.12, simplify_constant,
        "Replaces a constant with another that the module has, or with 0 or 1.";
    "composite-to-null", 0.1, composite_to_null,
        "Replaces a composite constant with a null.";
    "merge-variables", 0.25, merge_variables,
        "Uses one variable in place of another of the same type.";
    "combine-image-sampler", 0.2, combine_image_sampler,
        "Makes an image variable a combined image and sampler, so that the sampler can go.";
    "shorten-access-chain", 0.25, shorten_access_chain,
        "Fuses two access chains, or drops a last index.";
    "narrow-variable", 0.25, narrow_variable,
        "Gives a variable the type of the only part of it that is used.";
    "unwrap-composite", 0.25, unwrap_composite,
        "Replaces a struct of one member, an array, a matrix or a vector with one element.";
    "global-to-local", 0.3, global_to_local,
        "Turns a global variable that one function uses into a local one.";
    "simplify-scalar-type", 0.25, simplify_scalar_type,
        "Makes a scalar type 32 bits wide, or merges it into another.";
    "shorten-composite", 0.2, shorten_composite,
        "Shortens an array to one element, or a vector or matrix to two.";
    "instruction-to-operand", 0.4, instruction_to_operand,
        "Replaces an instruction with one of its operands.";
    "instruction-to-copy", 0.4, instruction_to_copy,
        "Replaces a decorated instruction with a copy of zero that has its decorations.";
    "phi-to-input", 0.5, phi_to_input,
        "Replaces a phi with one of its inputs.";
    "operand-to-constant", 0.5, operand_to_constant,
        "Replaces a computed operand with a constant.";
    "operand-to-dominating-id", 0.4, operand_to_dominating_id,
        "Replaces an operand with an earlier value of the same type.";
    "operand-to-undef", 0.5, operand_to_undef,
        "Replaces a computed operand with an undefined value.";
    "hoist-construct", 0.4, hoist_construct,
        "Moves a construct out of its parent.";
    "loop-fission", 0.15, loop_fission,
        "Deletes an independent part of a loop, or gives it a loop of its own.";
    "loop-to-selection", 0.6, loop_to_selection,
        "Replaces a loop with a selection on its exit test.";
    "construct-to-block", 0.6, construct_to_block,
        "Replaces a selection, switch or loop with a branch to its merge block.";
    "callee-to-entry-point", 0.4, callee_to_entry_point,
        "Makes a function that an entry point calls the entry point.";
    "merge-functions", 0.3, merge_functions,
        "Moves the code of a function that nothing calls into another function.";
    "call-to-value", 0.5, call_to_value,
        "Replaces a call with a constant, and keeps the callee.";
    "empty-function", 0.6, empty_function,
        "Replaces the body of a function with a return.";
    "remove-function", 0.6, remove_function,
        "Removes a function that is not an entry point, with the calls to it.";
    "remove-interface-variable", 0.5, remove_interface_variable,
        "Removes a global variable, or takes an unused one off an entry point's list.";
    "shorten-debug-string", 0.1, shorten_debug_string,
        "Empties or halves a name or string that has to stay.";
    "simplify-memory-model", 0.05, simplify_memory_model,
        "Goes back to logical addressing and the GLSL memory model.";
    "lower-version", 0.05, lower_version,
        "Lowers the SPIR-V version as far as the module allows.";
    "renumber-ids", 0.02, renumber_ids,
        "Numbers the ids from 1, without gaps.";
}
