use std::path::Path;
use std::sync::Arc;

use ash::vk;

use super::Dialect::{self, VkRunner, VkScript};
use super::{is_script, read, write};
use crate::case::{
    Action, BindingPoint, Case, Command, Expectation, Number, Pipeline, PipelineKind, Work,
};
use crate::formats::script::{ScriptError, ScriptOptions, Spelling};

const COMPUTE: &str = "[compute shader spirv]
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %count SpecId 3
OpDecorate %flag SpecId 4
%void = OpTypeVoid
%int = OpTypeInt 32 1
%bool = OpTypeBool
%count = OpSpecConstant %int 1
%flag = OpSpecConstantFalse %bool
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%entry = OpLabel
OpReturn
OpFunctionEnd
";

const PASSTHROUGH: &str = "[vertex shader passthrough]\n";
const VERTEX: &str = "[vertex shader]
#version 450
layout(location = 0) in vec4 position;
void main() { gl_Position = position; }
";

fn try_read(text: &str, dialect: Dialect) -> Result<Case, ScriptError> {
    let options =
        ScriptOptions { folder: Path::new(""), may_read_outside: false, target_env: None };
    read(text, dialect, options)
}

fn case_of(sections: &str, test: &str, dialect: Dialect) -> Case {
    try_read(&format!("{sections}[test]\n{test}"), dialect).unwrap()
}

/// Also checks that the script reads back, and is then written the same.
fn script_of(case: &Case, dialect: Dialect) -> String {
    let exact = write(case, dialect, Spelling::Hex).unwrap().unwrap();
    let again = write(&try_read(&exact, dialect).unwrap(), dialect, Spelling::Hex);
    assert_eq!(again.unwrap().unwrap(), exact);

    write(case, dialect, Spelling::Assembly).unwrap().unwrap()
}

fn test_of(case: &Case, dialect: Dialect) -> String {
    script_of(case, dialect).split_once("[test]\n").unwrap().1.into()
}

fn refusal(case: &Case, dialect: Dialect) -> String {
    write(case, dialect, Spelling::Hex).unwrap().unwrap_err().0
}

fn first_buffer(case: &Case) -> Vec<f32> {
    let bytes = &case.buffers.values().next().unwrap().contents;
    bytes.chunks(4).map(|word| f32::from_le_bytes(word.try_into().unwrap())).collect()
}

fn first_pipeline(case: &mut Case) -> &mut Pipeline {
    Arc::make_mut(case.pipelines.values_mut().next().unwrap())
}

fn kinds(case: &Case) -> String {
    let letter = |command: &Arc<Command>| match command.action {
        Action::Run { .. } => 'R',
        Action::Write { .. } => 'W',
        Action::Expect(_) => 'E',
        _ => '?',
    };
    case.commands.values().map(letter).collect()
}

#[test]
fn a_script_starts_with_a_section() {
    assert!(is_script("\u{feff}# A comment.\r\n\r\n[require]\r\n"));
    assert!(!is_script("[119734787, 65536]") && !is_script("#!amber\nSHADER vertex v PASSTHROUGH"));
}

#[test]
fn values_are_laid_out_as_the_last_layout_command_says() {
    let stored = |test: &str| first_buffer(&case_of(COMPUTE, test, VkRunner));

    assert_eq!(stored("ssbo 0 subdata float 4 1 \\\n 2"), [0., 1., 2.]);
    assert_eq!(stored("ubo 0 subdata float 0 1 2"), [1., 0., 0., 0., 2.]);
    assert_eq!(stored("ssbo 0 subdata vec3 0 1 2 3 4 5 0x40c00000"), [1., 2., 3., 0., 4., 5., 6.]);
    assert_eq!(
        stored("ssbo layout row_major\nssbo 0 subdata mat2x3 0 1 2 3 4 5 6"),
        [1., 4., 2., 5., 3., 6.]
    );
}

#[test]
fn amber_has_its_own_strides_and_counts_a_size_in_elements() {
    let stored = |test: &str| first_buffer(&case_of(COMPUTE, test, VkScript));

    assert_eq!(stored("uniform ubo 0 float 0 1 2"), [1., 2.]);
    assert_eq!(stored("ssbo 0 subdata vec3 0 1 2 3"), [1., 2., 3., 0.]);
    assert_eq!(stored("ssbo 0 3\nprobe ssbo vec2 0 0 == 0 0").len(), 6);
}

#[test]
fn vkrunner_runs_see_every_write_before_the_next_probe() {
    let test = "compute 1 1 1\nssbo 0 subdata int 0 1\nprobe ssbo int 0 0 == 1
                compute 1 1 1\nssbo 0 subdata int 0 2";
    assert_eq!(kinds(&case_of(COMPUTE, test, VkRunner)), "REWR");
    assert_eq!(kinds(&case_of(COMPUTE, test, VkScript)), "RWERW");
}

#[test]
fn each_distinct_state_is_a_pipeline() {
    let test = "draw rect 0 0 1 1\ndepthTestEnable true\ndraw rect 0 0 1 1
                depthTestEnable false\nsrcColorBlendFactor 1\ndraw rect -1 -1 1 1";
    let depth_tests = |dialect| {
        let test_of = |pipeline: &Arc<Pipeline>| match &pipeline.kind {
            PipelineKind::Graphics(state) => state.depth.test,
            _ => unreachable!(),
        };
        case_of(PASSTHROUGH, test, dialect).pipelines.values().map(test_of).collect::<Vec<_>>()
    };

    assert_eq!(depth_tests(VkRunner), [None, Some(vk::CompareOp::LESS)]);
    assert_eq!(depth_tests(VkScript), [None, Some(vk::CompareOp::ALWAYS)]);
}

#[test]
fn a_malformed_script_gets_its_line_and_cause() {
    let scripts = [
        ("[require]\nframebuffer RGBA", "line 2: expected a format"),
        ("[require]\nfbsize 4294967295 4294967295", "line 2: the framebuffer is larger"),
        ("[test]\n\nssbo 0 4294967295", "line 3: the script's data is larger"),
        ("[test]\nssbo 0 subdata int 4294967290 1", "line 2: the script's data is larger"),
        ("[test]\nssbo 0 subdata vec2 0 \\\n1", "line 2: expected a number, found the line's end"),
        ("[test]\nssbo 0 subdata uint8_t 0 256", "line 2: expected an integer of 8 bits"),
        ("[test]\nssbo 0 4\nubo 0 4", "line 3: binding 0:0 is both"),
        ("[test]\nprobe ssbo int 1:2 0 == 1", "line 2: no earlier command makes a buffer at 1:2"),
        ("[test]\ncompute 1 1 1", "line 2: the script has no compute shader"),
        ("[test]\nclear twice", "line 2: expected no more, found 'twice'"),
        ("[test]\ncullMode 7", "line 2: 7 is no value of cullMode"),
        ("[test]\nfrobnicate", "line 2: expected a command, found 'frobnicate'"),
        ("[test]\n[tests]", "line 2: [tests] is no section"),
        ("[vertex data]\n0/R8G8_UINT\n1 2\n3", "line 4: expected an integer"),
        ("[indices]\n1 65536", "line 2: expected an index of 16 bits"),
        ("[compute shader binary]\n7230203\nxyz", "line 3: 'xyz' is no hexadecimal number"),
        ("[compute shader]\n#version \\\n450\nvoid main() { x; }", "line 4: 'x' : undeclared"),
        ("[compute shader]\n#version 450\n[compute shader]\n#version 450\nint = ;", "line 5:"),
    ];
    for (script, expected) in scripts {
        let error = try_read(script, VkRunner).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{script:?} gave {error:?}");
    }
}

#[test]
fn a_plain_script_is_written_as_it_was_read() {
    let test = "\
ssbo 1:2 subdata float 0 1.5 -0.0 1.0e-20
clear color 0 0.5 0 1
clear depth 0.25
clear
colorWriteMask VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_A_BIT
cullMode VK_CULL_MODE_BACK_BIT
front.reference 3
stencilTestEnable true
draw arrays indexed instanced LINE_STRIP 1 2 3
tolerance 0.25
probe rect rgb (1, 2, 3, 4) (0, 0.5, 0)
tolerance 5%
probe ssbo float 1:2 4 ~= 0 2
probe ssbo float 1:2 0 <= 7
";
    let sections = "\
[require]
depthstencil D24_UNORM_S8_UINT
fbsize 8 9

[vertex shader passthrough]

[vertex data]
0/R32G32_SFLOAT 2/R8G8B8_SNORM 3/A8B8G8R8_UNORM_PACK32
-1 0.1  -128 0 127  0xff00ff00

[indices]
0 65535

";
    for dialect in [VkRunner, VkScript] {
        let script = script_of(&case_of(sections, test, dialect), dialect);
        assert_eq!(script, format!("{sections}[test]\n{test}"));
    }
}

#[test]
fn vkrunner_is_made_to_wait_between_runs_and_gets_its_push_constants_again() {
    let test = "uniform int 0 7\nssbo 0 subdata int 0 1\ncompute 1 1 1\nssbo 0 subdata int 0 2\ncompute 2 1 1";
    let written = test_of(&case_of(COMPUTE, test, VkScript), VkRunner);

    let commands: Vec<_> = written.lines().filter(|line| !line.starts_with('#')).collect();
    let expected = [
        "ssbo 0 subdata int 0 1",
        "push int 0 7",
        "compute 1 1 1",
        "probe rect rgb (0, 0, 0, 0) (0, 0, 0)",
        "ssbo 0 subdata int 0 2",
        "push int 0 7",
        "compute 2 1 1",
    ];
    assert_eq!(commands, expected);
}

#[test]
fn a_vertex_shader_gets_the_corners_of_a_rectangle_in_the_order_of_its_tool() {
    let from = |dialect| case_of(VERTEX, "draw rect 0.1 0 0.2 1", dialect);
    let is_rect = |case: &Case| {
        let action = &case.commands.values().next().unwrap().action;
        matches!(action, Action::Run { work: Work::DrawRect { .. }, .. })
    };
    assert!(is_rect(&from(VkScript)) && !is_rect(&from(VkRunner)));

    assert!(test_of(&from(VkRunner), VkRunner).starts_with("draw rect 0.1 0 0.2"));
    assert!(
        script_of(&from(VkRunner), VkScript).contains("\n0.1 0 0\n0.3 0 0\n0.1 1 0\n0.3 1 0\n")
    );
    assert!(script_of(&from(VkScript), VkRunner).contains("\n0.1 1\n0.1 0\n0.3 1\n0.3 0\n"));
}

#[test]
fn bits_that_are_no_plain_float_are_written_as_integers() {
    let case = case_of(COMPUTE, "ssbo 0 subdata float 0 1 0x7fc00123\ncompute 1 1 1", VkRunner);
    for dialect in [VkRunner, VkScript] {
        assert!(
            test_of(&case, dialect).starts_with("ssbo 0 subdata uint 0 1065353216 2143289635\n")
        );
    }
}

#[test]
fn zeros_are_written_only_for_the_tool_that_does_not_clear_buffers() {
    let case = case_of(COMPUTE, "ssbo 0 72\ncompute 1 1 1", VkRunner);

    assert_eq!(test_of(&case, VkScript), "ssbo 0 subdata uint 64 0 0\ncompute 1 1 1\n");
    assert!(test_of(&case, VkRunner).contains("ssbo 0 subdata uint64_t 0 0 0 0 0 0 0 0 0\n"));
}

#[test]
fn a_tolerance_on_integers_becomes_two_bounds_for_vkrunner() {
    let test = "ssbo 0 2\ncompute 1 1 1\ntolerance 2.5\nprobe ssbo uint8_t 0 0 ~= 1 254";
    let written = test_of(&case_of(COMPUTE, test, VkScript), VkRunner);

    assert!(written.ends_with("0 0 >= 0 252\nprobe ssbo uint8_t 0 0 <= 3 255\n"), "{written}");
}

#[test]
fn specialisation_values_become_defaults() {
    let mut case = case_of(COMPUTE, "compute 1 1 1", VkRunner);
    let values =
        [(3, -5), (4, 1)].map(|(id, value): (u32, i32)| (id, value.to_le_bytes().to_vec()));
    first_pipeline(&mut case).stages[0].specialization = values.into();

    let script = script_of(&case, VkRunner);
    assert!(script.contains("OpSpecConstant %int -5") && script.contains("OpSpecConstantTrue"));
}

#[test]
fn a_module_keeps_a_version_that_vkrunner_would_not_assemble_it_with() {
    let options = ScriptOptions {
        folder: Path::new(""),
        may_read_outside: false,
        target_env: Some("spv1.4"),
    };
    let script = script_of(&read(COMPUTE, VkRunner, options).unwrap(), VkRunner);

    assert!(
        script.contains("vulkan 1.2.0\n") && script.contains("binary]\n7230203 10400 "),
        "{script}"
    );
    assert!(script.contains("  %void = OpTypeVoid"));
}

#[test]
fn a_string_in_a_module_never_becomes_a_section() {
    let source =
        COMPUTE.replace("OpDecorate %count", "OpName %main \"a\n\\[test]\nb\"\nOpDecorate %count");
    let case = case_of(&source, "", VkScript);

    for dialect in [VkRunner, VkScript] {
        let again = try_read(&script_of(&case, dialect), dialect).unwrap();
        let words = |case: &Case| case.shaders.values().next().unwrap().module.words().to_vec();
        assert_eq!(words(&again), words(&case));
    }
}

#[test]
fn what_a_reduction_leaves_can_be_written() {
    let mut case = case_of(
        COMPUTE,
        "ssbo 5 subdata int 0 1\ncompute 1 1 1\nprobe ssbo int 5 0 == 2",
        VkRunner,
    );
    first_pipeline(&mut case).bindings.clear();
    case.commands.pop_first();
    let expected = "ssbo 0 subdata int 0 1\nprobe ssbo int 0 0 == 2\ncompute 0 0 0\n";
    assert_eq!(test_of(&case, VkRunner), expected);

    let mut case = case_of(PASSTHROUGH, "draw rect -1 -1 2 2", VkRunner);
    case.commands.clear();
    assert_eq!(test_of(&case, VkRunner), "draw rect 0 0 0 0\n");
}

#[test]
fn what_a_script_cannot_express_is_named() {
    let mut case =
        case_of(COMPUTE, "ssbo 0 8\nprobe ssbo int 0 0 == 0\nprobe ssbo float 0 4 == 0", VkRunner);
    assert!(refusal(&case, VkScript).ends_with("have no one type (ssbo_0_0)"));

    let binding = first_pipeline(&mut case).bindings.get_mut(&BindingPoint { set: 0, binding: 0 });
    binding.unwrap().kind = vk::DescriptorType::STORAGE_IMAGE;
    assert_eq!(
        refusal(&case, VkRunner),
        "VkRunner cannot express a descriptor of type STORAGE_IMAGE (set 0, binding 0)"
    );

    let both = case_of(&format!("{COMPUTE}{PASSTHROUGH}"), "compute 1 1 1\nclear", VkRunner);
    assert!(refusal(&both, VkScript).ends_with("both compute and graphics pipelines"));
}

#[test]
fn an_srgb_probe_means_the_same_colour_in_both_dialects() {
    let sections = format!("[require]\nframebuffer R8G8B8A8_SRGB\n{PASSTHROUGH}");
    let case = case_of(&sections, "clear\ntolerance 0\nprobe all rgba 0.5 0 1 0.5", VkRunner);

    let Action::Expect(Expectation::Pixels { channels, .. }) =
        &case.commands.values().last().unwrap().action
    else {
        panic!("the last command is the probe");
    };
    assert_eq!(
        channels.iter().map(|one| (one.to_f64() * 1000.0).round()).collect::<Vec<_>>(),
        [214., 0., 1000., 500.]
    );
    assert_eq!(channels[3], Number::real(0.5));
}

#[test]
fn the_size_of_a_patch_is_always_stated() {
    let control =
        "[tessellation control shader]\n#version 450\nlayout(vertices = 3) out;\nvoid main() {}\n";
    let case = case_of(&format!("{PASSTHROUGH}{control}"), "draw arrays GL_PATCHES 0 3", VkScript);

    assert_eq!(
        test_of(&case, VkRunner),
        "patch parameter vertices 3\ndraw arrays PATCH_LIST 0 3\n"
    );
}

#[test]
fn a_feature_that_the_tool_does_not_know_is_kept_in_a_comment() {
    let sections = format!("[require]\nshaderInt8\nshaderTerminateInvocation\n{COMPUTE}");
    let case = case_of(&sections, "compute 1 1 1", VkRunner);

    for (dialect, known) in
        [(VkRunner, "\nshaderInt8\n"), (VkScript, "\nFloat16Int8Features.shaderInt8\n")]
    {
        let script = script_of(&case, dialect);
        assert!(
            script.contains(known) && !script.contains("\nshaderTerminateInvocation"),
            "{script}"
        );
        assert!(try_read(&script, dialect).unwrap().requirements.is_superset(&case.requirements));
    }
}
