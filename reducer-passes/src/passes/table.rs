//! The table that names, orders and describes the passes.

use super::pass::{Pass, Property};
use super::{control_flow, debug_info, functions, loops, memory, module, observed, types, values};

impl Pass {
    pub fn named(name: &str) -> Option<&'static Self> {
        PASSES.iter().find(|pass| pass.name == name)
    }
}

/// A row is: name, risk, module, properties, summary. `guided` after the module says that its
/// `find` also asks what the bug is known to need, and `traced` that it takes a trace.
macro_rules! passes {
    (@find $group:ident $module:ident) => {
        |snapshot, _| Box::new($group::$module::find(snapshot).into_iter())
    };
    (@find $group:ident $module:ident guided) => {
        |snapshot, guidance| Box::new($group::$module::find(snapshot, guidance.is_needed).into_iter())
    };
    (@find $group:ident $module:ident traced) => {
        |snapshot, guidance| {
            let found = guidance.trace.map(|trace| $group::$module::find(snapshot, trace));
            Box::new(found.unwrap_or_default().into_iter())
        }
    };
    ($(
        $name:literal, $risk:literal, $group:ident::$module:ident $($guided:ident)?,
        [$($property:ident),*], $summary:literal;
    )*) => {
        /// Coarse to fine, and within that the safest first.
        pub static PASSES: &[Pass] = &[$(Pass {
            name: $name,
            summary: $summary,
            risk: $risk,
            properties: &[$(Property::$property),*],
            find: passes!(@find $group $module $($guided)?),
        }),*];
    };
}

passes! {
    "remove-debug-info", 0.04, debug_info::remove_debug_info, [],
        "Removes line information, source text and the debug and reflection instructions.";
    "remove-names", 0.02, debug_info::remove_names, [Cosmetic],
        "Removes the names of ids and members.";
    "remove-entry-point", 0.3, module::remove_entry_point, [],
        "Removes one of several entry points.";
    "remove-untaken-arm", 0.05, observed::remove_untaken_arm traced, [NeedsTrace],
        "Where the data is known, removes the arms of a branch or a switch that were never taken.";
    "value-to-observed", 0.15, observed::value_to_observed traced, [NeedsTrace],
        "Where the data is known, replaces a value with the constant that it always was.";
    "remove-instruction", 0.3, values::remove_instruction guided, [RemovesDeadCode, FindsLeftovers],
        "Removes instructions, used or not, with the constructs and functions that this empties.";
    "sweep", 0.1, values::sweep, [DeadCodeFallback],
        "Removes what earlier steps left unused; it runs only where remove-instruction does not.";
    "remove-capability", 0.02, module::remove_capability, [FindsLeftovers, Cosmetic],
        "Removes a capability that nothing needs, or leaves one that it implies.";
    "remove-extension", 0.02, module::remove_extension, [FindsLeftovers, Cosmetic],
        "Removes an extension that nothing needs.";
    "remove-forward-pointer", 0.02, types::remove_forward_pointer, [FindsLeftovers],
        "Removes an OpTypeForwardPointer that nothing needs.";
    "remove-decoration", 0.03, module::remove_decoration, [],
        "Removes a decoration that does not tie a variable to the pipeline.";
    "remove-execution-mode", 0.03, module::remove_execution_mode, [],
        "Removes an execution mode that the stage can do without, or shrinks the workgroup to one.";
    "remove-hint", 0.04, control_flow::remove_hint, [],
        "Clears hints such as DontInline and Unroll.";
    "remove-optional-operand", 0.1, values::remove_optional_operand, [],
        "Drops an initialiser, a memory access or image operand, or branch weights.";
    "merge-duplicates", 0.02, module::merge_duplicates, [Cosmetic],
        "Merges types, constants and imports that say the same.";
    "simplify-debug-info", 0.04, debug_info::simplify_debug_info, [],
        "Drops and merges the operands of the debug instructions that have to stay.";
    "guard-hazards", 0.1, values::guard_hazards, [EnablesOthers],
        "Under --keep-defined, makes indices, shifts, divisors and variables safe, which frees what feeds them.";
    "exit-loop-at-once", 0.35, loops::exit_loop_at_once, [],
        "Gives a loop's exit test the constant that leaves the loop.";
    "end-endless-loop", 0.25, loops::end_endless_loop, [],
        "Gives a loop that plainly never ends an exit, even at the cost of a few instructions.";
    "spec-constant-to-constant", 0.1, values::spec_constant_to_constant, [],
        "Fixes a specialisation constant at its default value.";
    "inline-call", 0.12, functions::inline_call, [],
        "Replaces a call with the body of its callee.";
    "merge-blocks", 0.04, control_flow::merge_blocks, [],
        "Joins a block to its only successor.";
    "straighten-construct", 0.5, control_flow::straighten_construct, [],
        "Runs all the code of a selection, switch or loop once, in one block.";
    "local-load-store", 0.15, memory::local_load_store, [ExposesValues],
        "Forwards stores to loads, and removes the stores and local variables that nothing reads.";
    "load-to-extract", 0.15, memory::load_to_extract, [],
        "Takes a part of a local variable that is written once from the stored value.";
    "fold-constants", 0.15, values::fold_constants, [],
        "Replaces an instruction with the constant or the earlier value that it is bound to yield.";
    "scalar-evolution", 0.15, loops::scalar_evolution, [],
        "Simplifies integer expressions, and replaces what a loop computes with its closed form.";
    "remove-block", 0.1, control_flow::remove_block, [],
        "Removes a block that cannot be reached or that only branches.";
    "remove-struct-member", 0.1, types::remove_struct_member, [],
        "Removes members of a struct and whatever reaches into them, or merges two.";
    "remove-parameter", 0.2, functions::remove_parameter, [],
        "Drops a parameter and its arguments.";
    "result-to-void", 0.15, functions::result_to_void, [],
        "Makes a function return nothing.";
    "remove-switch-case", 0.1, control_flow::remove_switch_case, [],
        "Removes a case of a switch, or its default.";
    "loop-to-body", 0.5, loops::loop_to_body, [],
        "Replaces a loop with one run through its body.";
    "loop-to-single-block", 0.35, loops::loop_to_single_block, [],
        "Leaves a loop of one block, with the loop's code in it or after it.";
    "switch-to-branch", 0.35, control_flow::switch_to_branch, [],
        "Keeps one case of a switch.";
    "conditional-to-branch", 0.35, control_flow::conditional_to_branch, [],
        "Keeps one arm of a conditional branch.";
    "remove-selection-merge", 0.2, control_flow::remove_selection_merge, [],
        "Removes a merge instruction that the branch can do without.";
    "simplify-exit", 0.3, control_flow::simplify_exit, [],
        "Turns a kill or an early return into a branch, and the reverse.";
    "flatten-selection", 0.4, control_flow::flatten_selection, [],
        "Runs the arms of a selection or switch one after the other.";
    "simplify-constant", 0.12, values::simplify_constant, [],
        "Replaces a constant with another that the module has, a simpler one, or a computed value.";
    "composite-to-null", 0.1, values::composite_to_null, [],
        "Replaces a composite constant with a null.";
    "merge-variables", 0.25, memory::merge_variables, [],
        "Uses one variable in place of another of the same type.";
    "combine-image-sampler", 0.2, memory::combine_image_sampler, [],
        "Makes an image variable a combined image and sampler, so that the sampler can go.";
    "sampled-image-to-image", 0.2, types::sampled_image_to_image, [],
        "Makes a combined image and sampler that nothing samples a plain image.";
    "shorten-access-chain", 0.25, memory::shorten_access_chain, [],
        "Fuses two access chains, or drops a last index.";
    "narrow-variable", 0.25, memory::narrow_variable, [],
        "Gives a variable the type of the only part of it that is used.";
    "unwrap-composite", 0.25, types::unwrap_composite, [],
        "Replaces a struct of one member, an array, a matrix or a vector with one element.";
    "global-to-local", 0.3, memory::global_to_local, [],
        "Turns a global variable that one function uses into a local one.";
    "simplify-scalar-type", 0.25, types::simplify_scalar_type, [],
        "Makes a scalar type 32 bits wide, or merges it into another.";
    "shorten-composite", 0.2, types::shorten_composite, [],
        "Shortens an array to one element or by halves, or a vector or matrix to two.";
    "instruction-to-operand", 0.4, values::instruction_to_operand, [],
        "Replaces an instruction with one of its operands.";
    "instruction-to-copy", 0.4, values::instruction_to_copy, [],
        "Replaces an operator with a copy of an operand, or a decorated instruction with one of a constant.";
    "phi-to-input", 0.5, values::phi_to_input, [],
        "Replaces a phi with one of its inputs.";
    "value-to-first-observed", 0.5, observed::value_to_first_observed traced, [NeedsTrace],
        "Where the data is known, replaces a value that varied with one of the first that it had.";
    "cut-iterations", 0.4, observed::cut_iterations traced, [NeedsTrace],
        "Where the data is known, ends a loop after its first few iterations.";
    "operand-to-constant", 0.5, values::operand_to_constant, [],
        "Replaces a computed operand with a constant.";
    "operand-to-dominating-id", 0.4, values::operand_to_dominating_id, [],
        "Replaces an operand with an earlier value of the same type.";
    "operand-to-undef", 0.5, values::operand_to_undef, [],
        "Replaces a computed operand with an undefined value.";
    "hoist-construct", 0.4, control_flow::hoist_construct, [],
        "Moves a construct out of its parent.";
    "loop-fission", 0.15, loops::loop_fission, [],
        "Deletes an independent part of a loop, or gives it a loop of its own.";
    "loop-to-selection", 0.6, loops::loop_to_selection, [],
        "Replaces a loop with a selection on its exit test.";
    "join-loop-header", 0.25, loops::join_loop_header, [],
        "Joins the header of a loop that is left at once to the block before or after it.";
    "construct-to-block", 0.6, control_flow::construct_to_block, [],
        "Replaces a selection, switch or loop with a branch to its merge block.";
    "callee-to-entry-point", 0.4, functions::callee_to_entry_point, [],
        "Makes a function that an entry point calls, or that nothing calls, the entry point.";
    "merge-functions", 0.3, functions::merge_functions, [],
        "Moves the code of a function that nothing calls into another function.";
    "call-to-value", 0.5, functions::call_to_value, [],
        "Replaces a call with a constant, and keeps the callee.";
    "empty-function", 0.6, functions::empty_function, [],
        "Replaces the body of a function with a return.";
    "remove-function", 0.6, functions::remove_function, [],
        "Removes a function that is not an entry point, with the calls to it.";
    "remove-interface-variable", 0.5, module::remove_interface_variable, [],
        "Removes a global variable, or takes an unused one off an entry point's list.";
    "shorten-debug-string", 0.1, debug_info::shorten_debug_string, [],
        "Empties or halves a name or string that has to stay.";
    "simplify-memory-model", 0.05, module::simplify_memory_model, [],
        "Goes back to logical addressing and the GLSL memory model.";
    "lower-version", 0.05, module::lower_version, [],
        "Lowers the SPIR-V version as far as the module allows.";
    "renumber-ids", 0.02, module::renumber_ids, [Cosmetic],
        "Numbers the ids from 1, without gaps.";
}
