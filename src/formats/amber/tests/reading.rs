use std::fs;

use ash::vk;

use super::*;
use crate::case::{
    BindingPoint, BufferId, ClipRect, DeviceRequirement, Element, Expectation, Float, Number,
    Relation, Span, Tolerance, Work,
};
use crate::formats::amber;

#[track_caller]
fn contents(declaration: &str) -> Vec<u8> {
    buffer(&read(declaration), "b").contents.to_vec()
}

#[test]
fn values_are_padded_as_in_amber() {
    let of = |rest: &str| contents(&format!("BUFFER b DATA_TYPE {rest}"));

    assert_eq!(of("vec3<float> DATA 1 2 .5 END"), bytes_of(&[1.0, 2.0, 0.5, 0.0]));
    assert_eq!(of("float[] STD140 DATA 7 END"), bytes_of(&[7.0, 0.0, 0.0, 0.0]));
    assert_eq!(of("mat2x2<int8> STD140 DATA 1 2 3 -1 END"), [1, 2, 0, 0, 3, 255, 0, 0]);
    assert_eq!(of("B8G8R8A8_UNORM DATA\n1 2 # blue, green\n0x10 255\nEND"), [1, 2, 16, 255]);
    assert_eq!(of("A8B8G8R8_UINT_PACK32 DATA 0x01020304 END"), [4, 3, 2, 1]);
    assert_eq!(of("uint8 SIZE 3 SERIES_FROM 254 INC_BY 1"), [254, 255, 0]);
    assert_eq!(of("vec2<float> SIZE 1 FILL 1.5"), bytes_of(&[1.5, 1.5]));
}

#[test]
fn a_fill_of_the_other_kind_of_number_is_zero() {
    assert_eq!(contents("BUFFER b DATA_TYPE float SIZE 1 FILL 1"), [0; 4]);
    assert_eq!(contents("BUFFER b DATA_TYPE int32 SIZE 1 FILL 1.0"), [0; 4]);
    assert_eq!(contents("IMAGE b FORMAT R32G32_SFLOAT WIDTH 1 FILL 1.0"), [0; 8]);
    assert_eq!(contents("IMAGE b FORMAT R32_SFLOAT WIDTH 1 FILL 1.0"), bytes_of(&[1.0]));
}

#[test]
fn a_scalar_of_a_struct_fills_the_gap_after_a_vec3() {
    let case = read(
        "STRUCT s\n float a\n vec3<float> b\n float c\n float d OFFSET 36\nEND
        BUFFER b DATA_TYPE s STD140 DATA 1 2 3 4 5 6 END
        EXPECT b IDX 0 EQ 1 2",
    );

    let expected = [1.0, 0.0, 0.0, 0.0, 2.0, 3.0, 4.0, 5.0, 0.0, 6.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    assert_eq!(*buffer(&case, "b").contents, bytes_of(&expected));
    assert!(matches!(actions(&case)[1], Action::Expect(Expectation::Values { offset: 16, .. })));
}

#[test]
fn files_give_text_bytes_and_pixels() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("text"), "\u{feff}1 2 # two\r\n3").unwrap();
    fs::write(folder.path().join("binary"), [1, 2, 3, 4, 5]).unwrap();
    let mut picture = png::Encoder::new(fs::File::create(folder.path().join("png")).unwrap(), 2, 1);
    picture.set_color(png::ColorType::Grayscale);
    picture.write_header().unwrap().write_image_data(&[10, 20]).unwrap();

    let script = "BUFFER t DATA_TYPE uint8 SIZE 9 FILE TEXT text
        BUFFER b DATA_TYPE uint16 SIZE 9 FILE BINARY binary
        BUFFER p FORMAT R8G8B8A8_UNORM FILE PNG png";
    let case = amber::read(script, options(folder.path())).unwrap();

    assert_eq!(*buffer(&case, "t").contents, [1, 2, 3]);
    assert_eq!(*buffer(&case, "b").contents, [1, 2, 3, 4]);
    assert_eq!(*buffer(&case, "p").contents, [10, 10, 10, 255, 20, 20, 20, 255]);
    assert_eq!(buffer(&case, "p").image.unwrap().extent, [2, 1, 1]);
}

#[test]
#[cfg(unix)]
fn a_file_outside_the_folder_is_read_only_on_request() {
    let root = tempfile::tempdir().unwrap();
    let (folder, outside) = (root.path().join("folder"), root.path().join("outside"));
    fs::create_dir(&folder).unwrap();
    fs::write(&outside, "7").unwrap();
    std::os::unix::fs::symlink(&outside, folder.join("link")).unwrap();

    for name in ["../outside", "link", outside.to_str().unwrap()] {
        let script = format!("BUFFER b DATA_TYPE uint8 SIZE 1 FILE TEXT \"{name}\"");
        let error = amber::read(&script, options(&folder)).unwrap_err().to_string();
        assert_eq!(
            error,
            format!(
                "line 1: '{name}' lies outside the script's folder (--read-outside allows that)"
            )
        );

        let asked = ScriptOptions { may_read_outside: true, ..options(&folder) };
        assert_eq!(*buffer(&amber::read(&script, asked).unwrap(), "b").contents, [7]);
    }
}

#[test]
fn what_amber_leaves_unsaid_is_in_the_case() {
    let case = read(&format!(
        "{VERTEX_SHADER}
        BUFFER corners DATA_TYPE vec3<float> SIZE 5 FILL 0.0
        PIPELINE graphics p
          ATTACH vs
          VERTEX_DATA corners LOCATION 0
          FRAMEBUFFER_SIZE 8 4
        END
        CLEAR p
        RUN p DRAW_ARRAY AS GL_LINES START_IDX 1
        RUN p DRAW_RECT POS 4 0 SIZE 2 4"
    ));

    let state = graphics(&case, 0);
    assert_eq!(state.vertex_input.bindings[&0].stride, 16);
    assert_eq!(state.target.colors[&0].image.buffer, Some(BufferId(1)));
    assert_eq!(buffer(&case, "framebuffer").element, Element::Texel(vk::Format::B8G8R8A8_UNORM));

    let (pipeline, topology) = (PipelineId(0), vk::PrimitiveTopology::LINE_LIST);
    let (vertices, instances) = (Span { first: 1, count: 4 }, Span { first: 0, count: 1 });
    let rect = ClipRect([0.0, -1.0, 0.5, 2.0].map(Float));
    let expected = [
        Action::Clear { pipeline, color: [Float(0.0); 4], depth: Float(1.0), stencil: 0 },
        Action::Run {
            pipeline,
            work: Work::Draw { topology, is_indexed: false, vertices, instances },
        },
        Action::Run { pipeline, work: Work::DrawRect { rect, cells: None, is_patch: false } },
    ];
    assert_eq!(actions(&case), expected);
}

#[test]
fn an_attachment_that_is_sampled_has_a_size_of_its_own() {
    let case = read(&format!(
        "{VERTEX_SHADER}
        BUFFER texture FORMAT R8_UNORM MIP_LEVELS 2
        PIPELINE graphics first\n ATTACH vs\n BIND BUFFER texture AS color LOCATION 0 BASE_MIP_LEVEL 1
          FRAMEBUFFER_SIZE 2 3\nEND
        PIPELINE graphics second\n ATTACH vs
          BIND BUFFER texture AS sampled_image DESCRIPTOR_SET 0 BINDING 0\nEND"
    ));

    assert_eq!(buffer(&case, "texture").image.unwrap().extent, [4, 6, 1]);
    assert_eq!(buffer(&case, "texture").contents.len(), 24);
    assert_eq!(buffer(&case, "framebuffer").image, None);
}

#[test]
fn a_derived_pipeline_replaces_shaders_and_bindings() {
    let other = COMPUTE_SHADER.replace(" cs ", " other ");
    let case = read(&format!(
        "{COMPUTE_SHADER}{other}
        BUFFER a DATA_TYPE uint32 DATA 1 END
        BUFFER b DATA_TYPE uint32 DATA 2 END
        PIPELINE compute parent
          ATTACH cs SPECIALIZE 3 AS float 1
          BIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER a AS uniform DESCRIPTOR_SET 0 BINDING 1
          BIND BUFFER a AS push_constant
        END
        DERIVE_PIPELINE child FROM parent
          ATTACH other
          BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0
        END"
    ));

    let child = &case.pipelines[&PipelineId(1)];
    let bound = |binding| child.bindings[&BindingPoint { set: 0, binding }].descriptors[0].buffer;
    assert_eq!(case.shaders[&child.stages[0].shader].name, "other");
    assert_eq!(child.stages[0].specialization[&3], bytes_of(&[1.0]));
    assert_eq!(
        [bound(0), bound(1), child.push_constants],
        [Some(BufferId(1)), Some(BufferId(0)), None]
    );
}

#[test]
fn a_shader_is_optimized_for_its_pipeline_alone() {
    let shader = COMPUTE_SHADER.replace("%void = ", "OpName %main \"main\"\n%void = ");
    let case = read(&format!(
        "{shader}PIPELINE compute plain\nATTACH cs\nEND
        PIPELINE compute stripped\nATTACH cs\nSHADER_OPTIMIZATION cs\n--strip-debug\nEND\nEND"
    ));

    let sizes = case
        .pipelines
        .values()
        .map(|one| case.shaders[&one.stages[0].shader].module.instruction_count());
    assert_eq!(sizes.collect::<Vec<_>>(), [11, 10]);
}

#[test]
fn a_clear_value_set_late_in_a_repeat_counts_from_the_second_round() {
    let case = read(&format!(
        "{VERTEX_SHADER}PIPELINE graphics p\nATTACH vs\nEND
        REPEAT 3\nCLEAR p\nCLEAR_STENCIL p 5\nEND"
    ));

    let [first, Action::Repeat { count: 2, body }] = &actions(&case)[..] else { panic!() };
    assert!(matches!(first, Action::Clear { stencil: 0, .. }));
    assert!(matches!(body[0].action, Action::Clear { stencil: 5, .. }));
}

#[test]
fn tolerances_and_requirements_are_read() {
    let case = read(
        "DEVICE_FEATURE Float16Int8Features.shaderInt8
        DEVICE_FEATURE SubgroupSupportedOperations.vote
        BUFFER b DATA_TYPE float DATA 1 2 END
        EXPECT b IDX 4 TOLERANCE .5% 9 EQ 2",
    );

    let relation = Relation::Equal(vec![Tolerance::Percent(Number::real(0.5))]);
    let values = vec![Number::real(2.0)];
    let expected =
        Expectation::Values { buffer: BufferId(0), offset: 4, read_as: None, relation, values };
    assert_eq!(actions(&case), [Action::Expect(expected)]);

    let vote = DeviceRequirement::SubgroupOperations(vk::SubgroupFeatureFlags::VOTE);
    assert_eq!(case.requirements, [DeviceRequirement::Feature("shaderInt8".into()), vote].into());
}

#[test]
fn a_script_from_another_editor_is_the_same() {
    let clean =
        format!("#!amber\n{COMPUTE_SHADER}PIPELINE compute p\n ATTACH \\\n cs\nEND\nRUN p 1 2 3\n");
    let saved = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n").replace(' ', "\t"));

    assert!(amber::is_script(&saved));
    assert_eq!(format!("{:?}", read(&saved).commands), format!("{:?}", read(&clean).commands));
    assert_eq!(read(&saved).pipelines, read(&clean).pipelines);
}

#[test]
fn an_error_has_its_line_and_cause() {
    let graphics = |body: &str| format!("{VERTEX_SHADER}PIPELINE graphics p\nATTACH vs\n{body}");
    let too_much = "the buffers of a script are limited to 1 GiB in all";
    let cases: [(&str, &str); 14] = [
        ("\n\nFROB", "line 3: expected a command, found 'FROB'"),
        ("RUN p 1 1 1", "line 1: no pipeline is named 'p'"),
        ("\nBUFFER b DATA_TYPE float DATA\n1\n2", "line 2: this block has no END"),
        ("BUFFER b DATA_TYPE int8 DATA\n1.5 END", "line 2: expected an integer, found 1.5"),
        (
            "BUFFER b DATA_TYPE vec2<float> DATA 1 END",
            "line 1: 1 values do not fill elements of 2 each",
        ),
        ("IMAGE i FORMAT R8_UINT DIM_2D WIDTH 2", "line 1: the image needs a HEIGHT"),
        ("SAMPLER s\nSAMPLER s", "line 2: another sampler is named 's'"),
        ("DEVICE_FEATURE warp", "line 1: Amber knows no DEVICE_FEATURE warp"),
        ("SHADER compute c OPENCL-C\nEND", "line 1: a shader in OpenCL C is not supported"),
        (
            "BUFFER b DATA_TYPE double SIZE 18446744073709551615 FILL 1.0",
            &format!("line 1: {too_much}"),
        ),
        (
            "IMAGE i FORMAT R8_UINT DIM_3D WIDTH 4000000000 HEIGHT 4000000000 DEPTH 4000000000",
            &format!("line 1: {too_much}"),
        ),
        (&graphics("FRAMEBUFFER_SIZE 100000 100000\nEND"), &format!("line 2: {too_much}")),
        (
            &graphics("END\nRUN p DRAW_ARRAY AS POINT_LIST"),
            "line 5: the pipeline has no VERTEX_DATA",
        ),
        (
            &graphics("SHADER_OPTIMIZATION vs\n-o\nEND\nEND"),
            "line 5: expected a pass of spirv-opt, found '-o'",
        ),
    ];

    for (script, message) in cases {
        assert_eq!(try_read(script).unwrap_err().to_string(), message);
    }
}
