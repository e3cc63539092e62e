//! Modules of every stage, on real drivers.

use crate::support::Sandbox;
use crate::vulkan::{Driver, read_picture, run, under_layer};

const VERTEX: &str = "
    layout(location = 0) in vec4 position;
    layout(location = 0) out Shade { vec3 normal; flat int kind; } shade;
    layout(binding = 0) uniform Scene { mat4 view; };
    void main() { gl_Position = view * position; shade.normal = position.xyz; shade.kind = 2; }";

const CONTROL: &str = "
    layout(vertices = 4) out;
    layout(location = 0) in Shade { vec3 normal; flat int kind; } given[];
    layout(location = 0) out dvec3 normal[];
    layout(location = 2) patch out Bend { float amounts[2]; } bend;
    void main() {
        normal[gl_InvocationID] = given[gl_InvocationID].normal * given[3].kind;
        gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
        bend.amounts = float[](1, 2);
        gl_TessLevelOuter = float[](2, 2, 2, 2);
        gl_TessLevelInner = float[](2, 2);
    }";

const EVALUATION: &str = "
    layout(quads) in;
    layout(location = 0) in dvec3 normal[];
    layout(location = 2) patch in Bend { float amounts[2]; } bend;
    layout(location = 1, component = 2) out vec2 uv;
    void main() {
        gl_Position = mix(gl_in[0].gl_Position, gl_in[3].gl_Position, gl_TessCoord.xyxy);
        uv = vec2(normal[2].xz) * bend.amounts[1];
    }";

const GEOMETRY: &str = "
    layout(triangles) in;
    layout(points, max_vertices = 1) out;
    layout(location = 1, component = 2) in vec2 uv[];
    layout(location = 0) out vec2 place;
    void main() { gl_Position = gl_in[2].gl_Position; place = uv[1]; EmitVertex(); }";

const FRAGMENT: &str = "
    layout(location = 0) in vec2 place;
    layout(location = 0) out vec4 colour;
    void main() { colour = vec4(place, 0, 1); }";

const MESH_PAYLOAD: &str = "
    #extension GL_EXT_mesh_shader : require
    struct Work { bool is_far; uint cells[3]; };
    taskPayloadSharedEXT Work work;
    layout(local_size_x = 1) in;";

const TASK: &str = "void main() { work = Work(true, uint[](1, 2, 3)); EmitMeshTasksEXT(1, 1, 1); }";

const MESH: &str = "
    layout(points, max_vertices = 1, max_primitives = 1) out;
    layout(location = 0) out vec2 place[];
    layout(location = 1) perprimitiveEXT out uint cell[];
    void main() {
        SetMeshOutputsEXT(1, 1);
        gl_MeshVerticesEXT[0].gl_Position = vec4(0, 0, 0, 1);
        gl_MeshVerticesEXT[0].gl_PointSize = 1;
        gl_PrimitivePointIndicesEXT[0] = 0;
        place[0] = vec2(1);
        cell[0] = work.cells[1];
    }";

const RAYS: &str = "#extension GL_EXT_ray_tracing : require\n";

/// Writes `STAGE.spv`, for Vulkan 1.2.
fn compile(sandbox: &Sandbox, stage: &str, body: &str) -> String {
    let (source, module) = (format!("source.{stage}"), format!("{stage}.spv"));
    sandbox.write(&source, format!("#version 460\n{body}"));

    let flags = ["--target-env", "vulkan1.2", &source, "-o", &module];
    sandbox.tool("glslangValidator", &flags).succeeds();
    module
}

fn classic_stages() -> Sandbox {
    let sandbox = Sandbox::new();
    let bodies = [VERTEX, CONTROL, EVALUATION, GEOMETRY, FRAGMENT];

    for (stage, body) in ["vert", "tesc", "tese", "geom", "frag"].into_iter().zip(bodies) {
        compile(&sandbox, stage, body);
    }
    sandbox
}

#[track_caller]
fn results(driver: Driver, sandbox: &Sandbox, args: &[&str]) -> String {
    under_layer(driver, sandbox, &[args, &["--run"]].concat()).succeeds().stdout
}

#[test]
fn any_part_of_a_pipeline_gets_partners_that_build_and_draw() {
    let sandbox = classic_stages();
    let parts: [&[&str]; 7] = [
        &["tesc.spv"],
        &["tese.spv"],
        &["geom.spv"],
        &["vert.spv", "tese.spv"],
        &["tesc.spv", "geom.spv"],
        &["tesc.spv", "frag.spv"],
        &["frag.spv", "tese.spv", "vert.spv", "geom.spv", "tesc.spv"],
    ];

    for modules in parts {
        under_layer(Driver::Radv, &sandbox, modules).succeeds();
        assert!(results(Driver::Lavapipe, &sandbox, modules).contains("color 0="), "{modules:?}");
    }
}

#[test]
fn a_geometry_stage_is_given_the_primitive_that_it_takes() {
    let sandbox = classic_stages();

    for primitive in ["points", "lines", "lines_adjacency", "triangles_adjacency"] {
        let body = GEOMETRY.replace("(triangles)", &format!("({primitive})"));
        compile(&sandbox, "geom", &body.replace("[2]", "[0]").replace("[1]", "[0]"));
        results(Driver::Lavapipe, &sandbox, &["geom.spv"]);
    }
}

#[test]
fn a_fragment_shader_covers_the_picture_with_inputs_that_vary() {
    let sandbox = classic_stages();

    results(Driver::Lavapipe, &sandbox, &["frag.spv", "--size", "2x2", "--picture", "out.png"]);

    let (.., pixels) = read_picture(&sandbox, "out.png");
    let expected = [[64, 64, 0, 255], [191, 64, 0, 255], [64, 191, 0, 255], [191, 191, 0, 255]];
    assert_eq!(pixels, expected.concat());
}

#[test]
fn a_vertex_shader_gets_vertices_and_matrices_that_cover_the_picture() {
    let sandbox = classic_stages();

    results(Driver::Lavapipe, &sandbox, &["vert.spv", "--size", "4x4", "--picture", "out.png"]);

    let (.., pixels) = read_picture(&sandbox, "out.png");
    assert!(pixels.chunks(4).all(|pixel| pixel[3] == 255), "{pixels:?}");
}

#[test]
fn every_shape_of_image_is_bound() {
    let sandbox = Sandbox::new();
    let fragment = compile(
        &sandbox,
        "frag",
        "layout(binding = 0) uniform samplerCubeArray sky;
        layout(binding = 1) uniform isampler3D volume;
        layout(binding = 2) uniform sampler1DArray strips[2];
        layout(binding = 3) uniform sampler2DMS samples;
        layout(binding = 4) uniform texture2D depths;
        layout(binding = 5) uniform samplerShadow comparison;
        layout(binding = 6, r11f_g11f_b10f) readonly uniform image2D narrow;
        layout(binding = 7, rg16ui) readonly uniform uimageBuffer texels;
        layout(binding = 8, input_attachment_index = 0) uniform subpassInputMS many;
        layout(binding = 9, input_attachment_index = 1) uniform isubpassInput one;
        layout(location = 0) out vec4 colour;
        void main() {
            colour = texture(sky, vec4(1)) + texture(volume, vec3(0)) + texture(strips[1], vec2(0));
            colour += texelFetch(samples, ivec2(1), 1) + imageLoad(narrow, ivec2(1));
            colour += texture(sampler2DShadow(depths, comparison), vec3(0.5));
            colour += imageLoad(texels, 3) + subpassLoad(many, 1) + subpassLoad(one);
        }",
    );

    assert!(results(Driver::NewLavapipe, &sandbox, &[&fragment]).contains("color 0="));
}

#[test]
fn addresses_point_at_memory_and_lists_end() {
    let sandbox = Sandbox::new();
    let compute = compile(
        &sandbox,
        "comp",
        "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; uint value; };
        layout(push_constant) uniform Push { Node first; uvec2 raw; };
        layout(binding = 0) buffer Results { uint sum; uint other; };
        void main() {
            sum = 0;
            for (Node node = first; uvec2(node) != uvec2(0); node = node.next) sum += node.value;
            other = Node(raw).value;
        }",
    );

    // Eight nodes, whose third word is 17.
    assert_eq!(results(Driver::Lavapipe, &sandbox, &[&compute]), "0.0[0]=136\n0.0[1]=17\n");
}

#[test]
fn task_and_mesh_stages_get_partners_with_their_payload() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "task", &format!("{MESH_PAYLOAD}\n{TASK}"));
    compile(&sandbox, "mesh", &format!("{MESH_PAYLOAD}\n{MESH}"));
    let per_primitive = "#extension GL_EXT_mesh_shader : require
        layout(location = 1) perprimitiveEXT flat in uint cell;
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(cell); }";
    compile(&sandbox, "frag", per_primitive);

    let parts: [&[&str]; 4] =
        [&["task.spv"], &["mesh.spv"], &["frag.spv"], &["task.spv", "mesh.spv", "frag.spv"]];
    for modules in parts {
        assert!(results(Driver::NewLavapipe, &sandbox, modules).contains("color 0="));
    }
}

#[test]
fn a_generated_ray_reaches_a_hit_stage_and_a_call_its_callee() {
    let sandbox = Sandbox::new();
    let stages = [("rchit", "rayPayloadInEXT"), ("rcall", "callableDataInEXT")];

    for (stage, storage) in stages {
        let body =
            format!("{RAYS}layout(location = 0) {storage} uint back; void main() {{ back = 2; }}");
        let module = compile(&sandbox, stage, &body);

        let two = 2_f32.to_bits();
        let printed = results(Driver::NewLavapipe, &sandbox, &[&module]);
        assert!(printed.contains(&format!("0.0[0]={two}\n")), "{stage}: {printed}");
    }
}

#[test]
fn specialisation_values_take_the_types_of_their_constants() {
    let sandbox = Sandbox::new();
    let compute = compile(
        &sandbox,
        "comp",
        "layout(constant_id = 0) const bool is_on = false;
        layout(constant_id = 1) const float half_of = 0;
        layout(constant_id = 2) const double wide = 0;
        layout(constant_id = 3) const int length = 1;
        layout(binding = 0) buffer Results { int values[length]; };
        void main() { values[length - 1] = is_on ? int(half_of * 2 + wide) : 0; }",
    );
    let values = ["--spec", "0=1", "--spec", "1=50", "--spec", "2=2.5", "--spec", "3=2000"];

    let printed = results(Driver::Lavapipe, &sandbox, &[&[compute.as_str()], &values[..]].concat());

    assert_eq!(printed, "0.0[1999]=102\n");
    run(&sandbox, &["vulkan", &compute, "--spec", "9=1"]).succeeds().says("with the id 9");
    run(&sandbox, &["vulkan", &compute, "--spec", "0=2"]).exits(3).says("is a Boolean");
}

#[test]
fn stages_that_cannot_go_together_are_refused_with_the_reason() {
    let sandbox = classic_stages();
    let refusals = [
        (["vert.spv", "vert.spv"], "cannot have two vertex stages"),
        (["in.spv", "frag.spv"], "cannot have both compute and fragment stages"),
        (["vert.spv", "geom.spv"], "location 1, component 2, which the vertex stage does not put"),
        (["tese.spv", "frag.spv"], "the fragment stage reads location 0"),
    ];

    for ([one, other], reason) in refusals {
        run(&sandbox, &["vulkan", one, other]).exits(3).says(reason);
    }
}
