//! Changes that no single opportunity makes, and that the built-in verifier must still refuse.

use reducer_passes::analysis::Snapshot;
use reducer_passes::verify::Findings;

use crate::{shorthand, tools};

/// The fault that comes of replacing one part of a valid module's text with another.
fn new_fault(text: &str, (old, new): (&str, &str)) -> Option<&'static str> {
    let [before, after] =
        [text, &text.replace(old, new)].map(|text| tools::assemble(&shorthand::expand(text)));
    tools::validate(&before).unwrap();

    let policy = tools::strict_policy(&before);
    let [before, after] =
        [before, after].map(|module| Findings::of(&Snapshot::new(module, policy.clone())));
    after.first_new_since(&before).map(|fault| fault.rule)
}

#[test]
fn semantics_may_become_relaxed_and_nothing_else() {
    let barrier = "OpControlBarrier %uint_2 %uint_2 %uint_264\nOpReturn";
    assert_eq!(new_fault(barrier, ("%uint_264", "%uint_0")), None);
    let fault = new_fault(barrier, ("%uint_264", "%uint_2"));
    assert_eq!(fault, Some("a scope or memory semantics have changed"));
}

#[test]
fn a_boolean_has_no_bits_to_cast() {
    let cast = "%x = OpBitcast %int %uint_1\nOpReturn";
    assert!(new_fault(cast, ("%int %uint_1", "%bool %true")).is_some());
}

#[test]
fn an_offset_cannot_take_the_type_of_a_gradient() {
    let sample = "OpDecorate %texture DescriptorSet 0
        OpDecorate %texture Binding 0
        %image = OpTypeImage %float 2D 0 0 0 1 Unknown
        %sampled = OpTypeSampledImage %image
        %pointer = OpTypePointer UniformConstant %sampled
        %texture = OpVariable %pointer UniformConstant
        %handle = OpLoad %sampled %texture
        %texel = OpImageSampleExplicitLod %v4float %handle %null_v2float OPERANDS
        OpReturn"
        .replace("OPERANDS", "Grad|ConstOffset %null_v2float %null_v2float %null_v2int");

    assert!(new_fault(&sample, ("%null_v2int", "%null_v2float")).is_some());
    let without_offset =
        ("|ConstOffset %null_v2float %null_v2float %null_v2int", " %null_v2float %null_v2float");
    assert_eq!(new_fault(&sample, without_offset), None);
}

#[test]
fn an_undefined_condition_is_no_way_out_of_a_loop() {
    let two_exits = "OpBranch %head
        %head = OpLabel
        OpLoopMerge %exit %latch None
        OpBranchConditional %true %latch %exit
        %latch = OpLabel
        OpBranchConditional %false %head %exit
        %exit = OpLabel
        OpReturn";
    assert_eq!(new_fault(two_exits, ("%true", "%undef_bool")), None);
    assert_eq!(new_fault(two_exits, ("%false", "%undef_bool")), Some("a loop need not end"));
}

#[test]
fn an_irreducible_cycle_may_not_become_endless() {
    let kernel = "OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %main \"main\"
        %void = OpTypeVoid
        %bool = OpTypeBool
        %yes = OpConstantTrue %bool
        %no = OpConstantFalse %bool
        %type = OpTypeFunction %void %bool
        %main = OpFunction %void None %type
        %flag = OpFunctionParameter %bool
        %entry = OpLabel
        OpBranch %natural
        %natural = OpLabel
        OpBranchConditional %flag %natural %fork
        %fork = OpLabel
        OpBranchConditional %flag %on %exit
        %on = OpLabel
        OpBranchConditional %flag %left %right
        %left = OpLabel
        OpBranch %right
        %right = OpLabel
        OpBranchConditional %no %left %exit
        %exit = OpLabel
        OpReturn
        OpFunctionEnd";
    assert_eq!(new_fault(kernel, ("%no %left", "%yes %left")), Some("a loop cannot end"));
}
