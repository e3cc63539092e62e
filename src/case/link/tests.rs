//! Each kind of edit that breaks a link is seen, and nothing in a sound case.

use std::path::Path;
use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags as Stages};

use super::Severity::{Invalid, Undefined};
use super::*;
use crate::case::complete::{Goal, complete, layout_of};
use crate::case::{
    BindingPoint, Case, GraphicsState, Number, Origin, Pipeline, PipelineId, PipelineKind,
};
use crate::formats::amber;
use crate::formats::script::ScriptOptions;

const SCRIPT: &str = "#!amber
SHADER vertex vert GLSL
#version 450
layout(location = 0) in vec2 corner;
layout(location = 1) out vec3 tint;
layout(push_constant) uniform Push { float depth; };
void main() { gl_Position = vec4(corner, depth, 1); tint = corner.xyy; }
END
SHADER geometry geom GLSL
#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 1) out;
layout(location = 1) in vec3 given[];
layout(location = 2) flat out int kind;
layout(location = 3) out vec2 uv[2];
void main() {
    gl_Position = gl_in[0].gl_Position;
    kind = int(given[1].x); uv[1] = given[0].xy;
    EmitVertex();
}
END
SHADER fragment frag GLSL
#version 450
layout(constant_id = 4) const int scale = 1;
layout(location = 2) flat in int sort;
layout(location = 3) in vec2 place[2];
layout(location = 0) out vec4 colour;
layout(binding = 0) buffer Data { float first; float rest[]; };
layout(binding = 1) uniform sampler2D picture;
void main() { colour = texture(picture, place[1]) * rest[2] * sort * scale; }
END
BUFFER corners DATA_TYPE vec2<float> DATA 0 0 1 0 0 1 END
BUFFER indices DATA_TYPE uint32 DATA 0 1 2 END
BUFFER push DATA_TYPE float DATA 0.5 END
BUFFER data DATA_TYPE float SIZE 4 FILL 1
IMAGE picture FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 2 HEIGHT 2 FILL 0
SAMPLER nearest
BUFFER frame FORMAT R8G8B8A8_UNORM
PIPELINE graphics draw
  ATTACH vert
  ATTACH geom
  ATTACH frag SPECIALIZE 4 AS int32 2
  VERTEX_DATA corners LOCATION 0
  INDEX_DATA indices
  BIND BUFFER push AS push_constant
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER picture AS combined_image_sampler SAMPLER nearest DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER frame AS color LOCATION 0
END
RUN draw DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 3
EXPECT data IDX 12 EQ 1.0
";

const ONLY: PipelineId = PipelineId(0);

fn read(script: &str) -> Case {
    let options =
        ScriptOptions { folder: Path::new(""), may_read_outside: false, target_env: None };
    amber::read(script, options).unwrap()
}

fn pipeline(case: &mut Case) -> &mut Pipeline {
    Arc::make_mut(case.pipelines.get_mut(&ONLY).unwrap())
}

fn state(case: &mut Case) -> &mut GraphicsState {
    let PipelineKind::Graphics(state) = &mut pipeline(case).kind else { panic!("not graphics") };
    state
}

fn shrink(case: &mut Case, name: &str, bytes: usize) {
    let buffer = case.buffers.values_mut().find(|buffer| buffer.name == name).unwrap();
    Arc::make_mut(&mut Arc::make_mut(buffer).contents).truncate(bytes);
}

fn modules_of(case: Case) -> Case {
    Case { shaders: case.shaders, ..Case::default() }
}

#[track_caller]
fn assert_has(found: &[LinkFault], severity: Severity, words: &str) {
    let is_wanted = |fault: &LinkFault| fault.1 == severity && fault.0.contains(words);
    assert!(found.iter().any(is_wanted), "no {severity:?} fault with {words:?} in {found:#?}");
}

#[test]
fn a_sound_case_has_no_fault_in_any_form() {
    let script = read(SCRIPT);
    assert_eq!(faults(&script, ONLY), []);

    let modules = modules_of(script);
    assert_eq!(faults_among_modules(&modules), []);
    for goal in [Goal::Build, Goal::BuildByScript, Goal::Run { size: [8, 8] }] {
        assert_eq!(faults(&complete(&modules, goal, &|_| {}).unwrap(), ONLY), [], "{goal:?}");
    }
}

#[test]
fn edits_to_modules_are_seen() {
    let edits = [
        ("(location = 2) flat out", "(location = 7) flat out", Invalid, "reads location 2,"),
        ("flat in int sort", "flat in float sort", Invalid, "int32 in the geometry stage"),
        ("flat in int sort", "flat in ivec2 sorts; int sort = sorts.y", Invalid, "component 1"),
        ("flat in int sort", "flat in uint sort", Undefined, "location 2 with different types"),
        ("vec2 uv[2]", "vec2 uv[3]", Undefined, "location 3 with different types"),
        ("uv[1] = given[0].xy;", "vec2 idle = uv[1];", Undefined, "never writes location 3"),
        ("gl_Position = vec4(corner, depth, 1);", "", Undefined, "never writes Position"),
        ("layout(triangles)", "layout(lines)", Invalid, "is given triangles"),
        ("in vec2 corner", "in ivec2 corner", Invalid, "location 0 is int32"),
        ("{ colour =", "{ vec4 idle =", Undefined, "nothing writes the red of attachment 0"),
        ("rest[2]", "rest[3]", Undefined, "larger than its 16 bytes"),
        ("sampler2D", "isampler2D", Invalid, "binding 1 is used as int"),
        ("texture(picture,", "texture(picture[1],", Invalid, "longer array"),
        ("{ float depth; }", "{ float other; float depth; }", Invalid, "more push constants"),
        (
            "layout(triangles) in;",
            "layout(triangles) in; in gl_PerVertex { vec4 gl_Position; } gl_in[];",
            Invalid,
            "different built-in blocks",
        ),
    ];

    for (before, after, severity, words) in edits {
        let mut script = SCRIPT.replace(before, after);
        if after.contains("picture[1]") {
            script = script.replace("sampler2D picture", "sampler2D picture[2]");
        }
        assert_has(&faults(&read(&script), ONLY), severity, words);
    }
}

#[test]
fn edits_to_state_and_data_are_seen() {
    let edits: [(fn(&mut Case), _, _); 14] = [
        (|case| drop(pipeline(case).stages.remove(0)), Invalid, "neither a vertex nor a mesh"),
        (
            |case| drop(pipeline(case).stages.remove(1)),
            Invalid,
            "the vertex stage does not put out",
        ),
        (|case| drop(pipeline(case).stages.remove(2)), Undefined, "nothing writes the alpha"),
        (|case| pipeline(case).stages[2].entry_point.push('2'), Invalid, "no entry point"),
        (|case| pipeline(case).bindings.clear(), Invalid, "nothing is bound to set 0, binding 1"),
        (|case| pipeline(case).push_constants = None, Invalid, "than the 0 bytes"),
        (|case| drop(pipeline(case).stages[2].specialization.insert(4, vec![1])), Invalid, "size"),
        (|case| state(case).vertex_input.attributes.clear(), Invalid, "has no attribute"),
        (|case| state(case).rasterization.discards = true, Undefined, "discards all"),
        (|case| shrink(case, "corners", 16), Undefined, "beyond the 16 bytes at location 0"),
        (|case| shrink(case, "indices", 8), Invalid, "more than the 2 indices"),
        (|case| shrink(case, "data", 12), Undefined, "beyond the 12 bytes of data"),
        (|case| case.samplers.clear(), Invalid, "bound to nothing that exists"),
        (|case| case.buffers.retain(|_, one| one.name != "data"), Invalid, "a command refers"),
    ];

    let sound = read(SCRIPT);
    for (edit, severity, words) in edits {
        let mut case = sound.clone();
        edit(&mut case);
        assert_has(&faults(&case, ONLY), severity, words);
    }
}

#[test]
fn points_need_a_size_and_patches_need_tessellation() {
    let without_geometry = SCRIPT.replace("  ATTACH geom\n", "");

    for (topology, words) in
        [("POINT_LIST", "no PointSize"), ("PATCH_LIST", "without tessellation")]
    {
        let case = read(&without_geometry.replace("TRIANGLE_LIST", topology));
        assert_has(&faults(&case, ONLY), Invalid, words);
    }
}

fn archive() -> Case {
    let mut case = complete(&modules_of(read(SCRIPT)), Goal::Build, &|_| {}).unwrap();
    case.origin = Origin::Archive;
    case
}

#[test]
fn the_layout_of_an_archive_must_cover_its_stages() {
    let mut case = archive();
    let layout = pipeline(&mut case).layout.as_mut().unwrap();
    let bindings = &mut layout.sets[0].as_mut().unwrap().bindings;
    bindings.get_mut(&0).unwrap().stages = Stages::VERTEX;
    bindings.get_mut(&1).unwrap().kind = vk::DescriptorType::SAMPLED_IMAGE;
    layout.push_constant_ranges[0].offset = 4;

    let found = faults(&case, ONLY);

    assert_has(&found, Invalid, "hides set 0, binding 0 from the fragment stage");
    assert_has(&found, Invalid, "binding 1 is used as COMBINED_IMAGE_SAMPLER");
    assert_has(&found, Invalid, "no range covers the push constants of the vertex stage");
}

#[test]
fn an_archive_becomes_a_script_that_keeps_dynamic_buffers_and_names_what_it_loses() {
    let mut case = archive();
    let dynamic = vk::DescriptorType::STORAGE_BUFFER_DYNAMIC;
    let set = pipeline(&mut case).layout.as_mut().unwrap().sets[0].as_mut().unwrap();
    set.bindings.get_mut(&0).unwrap().kind = dynamic;
    state(&mut case).dynamic_states.insert(vk::DynamicState::SCISSOR);

    let notes = std::cell::RefCell::new(String::new());
    let script = complete(&case, Goal::BuildByScript, &|note| *notes.borrow_mut() += note).unwrap();

    let pipeline = &script.pipelines[&ONLY];
    assert_eq!((script.origin, &pipeline.layout), (Origin::Script, &None));
    assert_eq!(pipeline.bindings[&BindingPoint { set: 0, binding: 0 }].kind, dynamic);
    assert_eq!(layout_of(&script, pipeline).unwrap().push_constant_ranges[0].size, 4);
    assert_eq!(faults(&script, ONLY), []);
    assert!(notes.borrow().contains("the dynamic state SCISSOR"), "{notes:?}");
}

#[test]
fn a_specialisation_value_takes_the_type_of_its_constant() {
    let mut case = modules_of(read(SCRIPT));
    case.specialization.insert(4, Number::Integer(-2));

    let stages = stages_of_modules(&case, &|_| {}).unwrap().remove(0);
    assert!(stages[0].specialization.is_empty());
    assert_eq!(stages[2].specialization[&4], (-2_i32).to_le_bytes());

    for misfit in [Number::real(0.5), Number::Integer(1 << 31)] {
        case.specialization.insert(4, misfit);
        assert_has(&faults_among_modules(&case), Invalid, "is a signed integer of 32 bits");
    }
}
