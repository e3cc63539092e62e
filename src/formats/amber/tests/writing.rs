use std::sync::Arc;

use ash::vk;

use super::*;
use crate::case::data::{Contents, mismatch};
use crate::case::{
    BufferId, ClipRect, Command, CommandId, DataType, DeviceRequirement, Expectation, Float,
    Number, Relation, Scalar, Span, Tolerance, Work,
};
use crate::formats::amber;
use crate::formats::script::Spelling;

const FIRST: PipelineId = PipelineId(0);

#[track_caller]
fn write(case: &Case) -> String {
    amber::write(case, Spelling::Assembly).unwrap().unwrap()
}

fn refusal(case: &Case) -> String {
    amber::write(case, Spelling::Hex).unwrap().unwrap_err().0
}

fn drawing(declarations: &str, state: &str) -> Case {
    read(&format!("{VERTEX_SHADER}{declarations}\nPIPELINE graphics p\nATTACH vs\n{state}\nEND"))
}

fn computing(declarations: &str, bindings: &str) -> Case {
    read(&format!("{COMPUTE_SHADER}{declarations}\nPIPELINE compute p\nATTACH cs\n{bindings}\nEND"))
}

fn with_actions(mut case: Case, actions: impl IntoIterator<Item = Action>) -> Case {
    let commands = actions.into_iter().map(|action| Arc::new(Command { action, line: 0 }));
    case.commands = (0..).map(CommandId).zip(commands).collect();
    case
}

fn graphics_mut(case: &mut Case) -> &mut GraphicsState {
    match &mut Arc::make_mut(case.pipelines.get_mut(&FIRST).unwrap()).kind {
        PipelineKind::Graphics(state) => state,
        other => panic!("{other:?}"),
    }
}

fn buffer_mut(case: &mut Case, id: u32) -> &mut Buffer {
    Arc::make_mut(case.buffers.get_mut(&BufferId(id)).unwrap())
}

#[test]
fn every_statement_comes_back() {
    let case = read(include_str!("everything.amber"));
    let script = amber::write(&case, Spelling::Hex).unwrap().unwrap();
    let again = read(&script);

    let modules = |case: &Case| {
        Vec::from_iter(case.shaders.values().map(|one| (one.module.to_bytes(), one.author)))
    };
    assert_eq!(modules(&again), modules(&case));
    assert_eq!(again.buffers, case.buffers);
    assert_eq!(again.samplers, case.samplers);
    assert_eq!(again.acceleration_structures, case.acceleration_structures);
    assert_eq!(again.pipelines, case.pipelines);
    assert_eq!(actions(&again), actions(&case));
    assert_eq!(again.extras, case.extras);
    assert!(again.requirements.is_superset(&case.requirements));
    assert_eq!(amber::write(&again, Spelling::Hex).unwrap().unwrap(), script);
}

#[test]
fn no_cut_or_missing_word_makes_the_reader_or_the_writer_panic() {
    let script =
        amber::write(&read(include_str!("everything.amber")), Spelling::Hex).unwrap().unwrap();
    let start = script.find("BUFFER").unwrap();

    let mut refused = 0;
    for (place, _) in script.match_indices([' ', '\n']).filter(|(place, _)| *place > start) {
        let next =
            script[place + 1..].find([' ', '\n']).map_or("", |end| &script[place + 1 + end..]);
        for rest in ["", next] {
            match try_read(&format!("{}{rest}", &script[..place])) {
                Ok(case) => _ = amber::write(&case, Spelling::Hex).unwrap(),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn regular_data_is_short_and_defaults_are_left_out() {
    let mut case = drawing(
        "BUFFER a DATA_TYPE float DATA 2 2 2 END\nBUFFER b DATA_TYPE int8 DATA 1 3 5 7 9 END",
        "FRAMEBUFFER_SIZE 250 250\nDEPTH\nTEST off\nEND",
    );
    case = with_actions(
        case,
        [Action::Clear { pipeline: FIRST, color: [Float(0.0); 4], depth: Float(0.5), stencil: 1 }],
    );

    let expected = "#!amber

SHADER vertex vs PASSTHROUGH

BUFFER a DATA_TYPE float SIZE 3 FILL 2.0
BUFFER b DATA_TYPE int8 SIZE 5 SERIES_FROM 1 INC_BY 2
BUFFER framebuffer FORMAT B8G8R8A8_UNORM

PIPELINE graphics p
  ATTACH vs
  BIND BUFFER framebuffer AS color LOCATION 0
END

CLEAR p
RUN p DRAW_RECT POS 0 0 SIZE 0 0 # spv-reduce: BUILD_ONLY
";
    assert_eq!(write(&case), expected);
    assert_eq!(read(expected).commands.len(), 1);
}

#[test]
fn names_become_legal_and_unique() {
    let declarations: String =
        (0..6).map(|id| format!("BUFFER b{id} DATA_TYPE uint8 DATA {id} END\n")).collect();
    let mut case = computing(&declarations, "");
    for (id, name) in (0..).zip(["a b\nRUN", "a_b_RUN", "END", "7", "framebuffer", "NaN"]) {
        buffer_mut(&mut case, id).name = name.into();
    }

    let again = read(&write(&case));
    let names: Vec<_> = again.buffers.values().map(|buffer| buffer.name.as_str()).collect();
    assert_eq!(names, ["a_b_RUN", "a_b_RUN_2", "END_2", "buffer_7", "framebuffer_2", "buffer_NaN"]);
}

#[test]
fn a_module_that_says_end_is_written_as_hex() {
    let shader = COMPUTE_SHADER.replace("%void = ", "OpName %main \"APPEND\"\n%void = ");
    let case = read(&format!("{shader}PIPELINE compute p\nATTACH cs\nEND"));

    let script = write(&case);
    assert!(script.contains("SPIRV-HEX TARGET_ENV spv1.0\n03 02 23 07"), "{script}");
    assert!(script.contains("38 00 01 00END\n"), "{script}");
    assert!(write(&computing("", "")).contains("SPIRV-ASM TARGET_ENV spv1.0\n"));
}

#[test]
fn bytes_that_are_no_values_of_their_type_are_kept() {
    let nan_with_payload = 0xffc0_1234u32.to_le_bytes().to_vec();
    for bytes in [nan_with_payload.repeat(4), vec![1; 16], vec![1, 2, 3]] {
        let mut case = read("BUFFER b DATA_TYPE vec3<float> DATA END");
        buffer_mut(&mut case, 0).contents = Arc::new(bytes.clone());
        assert_eq!(*buffer(&read(&write(&case)), "b").contents, bytes);
    }
}

#[test]
fn values_of_another_type_are_expected_of_a_copy() {
    let expect = |offset, scalar, rows, values: &[Number]| {
        let (read_as, relation) =
            (Some(DataType::vector(scalar, rows)), Relation::Equal(Vec::new()));
        Action::Expect(Expectation::Values {
            buffer: BufferId(0),
            offset,
            read_as,
            relation,
            values: values.into(),
        })
    };
    let floats = expect(4, Scalar::Float { bits: 32 }, 3, &[1.0, 2.0, 3.0, 4.0].map(Number::real));
    let integer = expect(0, Scalar::Signed { bits: 32 }, 1, &[Number::Integer(-1)]);
    let case = with_actions(read("BUFFER b DATA_TYPE uint8 SIZE 24 FILL 0"), [floats, integer]);

    let commands = "EXPECT b IDX 4 EQ 1.0 2.0 3.0\nEXPECT b IDX 20 EQ 4.0\nCOPY b TO b_as_int32\nEXPECT b_as_int32 IDX 0 EQ -1\n";
    assert!(write(&case).ends_with(commands), "{}", write(&case));
}

#[test]
fn a_write_becomes_contents_or_a_copy() {
    let set = |offset, byte| Action::Write { buffer: BufferId(0), offset, bytes: vec![byte] };
    let run = Action::Run { pipeline: FIRST, work: Work::Dispatch([1; 3]) };
    let bound_as = |kind: &str| {
        let binding = format!("BIND BUFFER b AS {kind} DESCRIPTOR_SET 0 BINDING 0");
        let case = computing("BUFFER b DATA_TYPE uint8 DATA 0 0 END", &binding);
        with_actions(case, [set(0, 5), run.clone(), set(1, 6), run.clone()])
    };

    let again = read(&write(&bound_as("uniform")));
    assert_eq!(*buffer(&again, "b").contents, [5, 0]);
    assert_eq!(*buffer(&again, "b_later").contents, [5, 6]);
    assert_eq!(actions(&again)[1], Action::Copy { from: BufferId(1), to: BufferId(0) });
    assert!(refusal(&bound_as("storage")).contains("a write to part of a buffer"));
}

#[test]
fn a_colour_between_two_levels_accepts_the_same_pixels() {
    let expected = |tolerance| Expectation::Pixels {
        buffer: BufferId(0),
        rect: [0, 0, 1, 1],
        channels: [0.5, 1.0, 0.0].map(Number::real).into(),
        tolerances: vec![tolerance],
    };
    let accepted = |case: &Case| {
        let accepts = |&red: &u8| {
            let (bytes, extent) = (&[red, 255, 0, 9], None);
            actions(case).iter().all(|action| {
                matches!(action, Action::Expect(one) if mismatch(case, one, &|_| Contents { bytes, extent }).is_none())
            })
        };
        (0..=255).filter(accepts).collect::<Vec<_>>()
    };

    let tolerances = [
        (Tolerance::Absolute(Number::real(0.01)), 125..=130),
        (Tolerance::Percent(Number::real(10.0)), 116..=141),
    ];
    for (tolerance, levels) in tolerances {
        let image = read("IMAGE i FORMAT R8G8B8A8_UNORM WIDTH 1");
        let case = with_actions(image, [Action::Expect(expected(tolerance))]);
        assert_eq!(accepted(&case), Vec::from_iter(levels));
        assert_eq!(accepted(&read(&write(&case))), accepted(&case));
    }
}

#[test]
fn draws_get_the_vertex_data_that_amber_insists_on() {
    let [vertices, instances] = [5, 1].map(|count| Span { first: 0, count });
    let topology = vk::PrimitiveTopology::POINT_LIST;
    let rect = ClipRect([0.001, 0.0, 1.0, 1.0].map(Float));
    let runs = [
        Work::Draw { topology, is_indexed: false, vertices, instances },
        Work::DrawRect { rect, cells: None, is_patch: false },
    ];
    let case =
        with_actions(drawing("", ""), runs.map(|work| Action::Run { pipeline: FIRST, work }));

    let again = read(&write(&case));
    assert_eq!(actions(&again)[0], actions(&case)[0]);
    assert!(matches!(
        actions(&again)[1],
        Action::Run { pipeline: PipelineId(1), work: Work::Draw { .. } }
    ));
    assert_eq!(*buffer(&again, "corners").contents, bytes_of(rect.corners(None).as_flattened()));
    assert_eq!(graphics(&again, 1).target, graphics(&case, 0).target);
}

#[test]
fn missing_colour_attachments_are_made_up() {
    let mut case = drawing(
        "BUFFER a FORMAT R8_UNORM\nBUFFER b FORMAT R8_UINT",
        "BIND BUFFER a AS color LOCATION 0\nBIND BUFFER b AS color LOCATION 1",
    );
    for (dropped, formats) in [(0, vec!["B8G8R8A8_UNORM", "R8_UINT"]), (1, vec!["B8G8R8A8_UNORM"])]
    {
        graphics_mut(&mut case).target.colors.remove(&dropped);
        let again = read(&write(&case));
        let colors = graphics(&again, 0).target.colors.values();
        assert_eq!(
            colors.map(|color| format!("{:?}", color.image.format)).collect::<Vec<_>>(),
            formats
        );
    }
}

#[test]
fn an_attachment_that_is_checked_and_never_cleared_starts_as_zeros() {
    let with = |commands: &str| {
        write(&read(&format!(
            "{VERTEX_SHADER}BUFFER c FORMAT R8_UNORM
            PIPELINE graphics p\nATTACH vs\nFRAMEBUFFER_SIZE 2 3\nBIND BUFFER c AS color LOCATION 0\nEND
            {commands}\nEXPECT c IDX 0 0 SIZE 1 1 EQ_RGB 0 0 0"
        )))
    };

    assert!(with("").contains("\nIMAGE c FORMAT R8_UNORM DIM_2D WIDTH 2 HEIGHT 3 FILL 0\n"));
    assert!(with("CLEAR p").contains("\nBUFFER c FORMAT R8_UNORM\n"));
}

#[test]
fn a_requirement_that_amber_lacks_is_a_note() {
    let mut case = computing("", "");
    let feature = DeviceRequirement::Feature("scalarBlockLayout".into());
    case.requirements = [feature, DeviceRequirement::ApiVersion { minor: 2 }].into();

    let script = write(&case);
    assert!(script.contains("\n# spv-reduce: DEVICE_FEATURE scalarBlockLayout\n"), "{script}");
    assert!(read(&script).requirements.is_superset(&case.requirements));
}

#[test]
fn one_error_names_all_that_cannot_be_said() {
    let mut case = drawing("", "");
    let state = graphics_mut(&mut case);
    state.rasterization.cull_mode = vk::CullModeFlags::BACK;
    state.target.view_mask = 3;

    assert_eq!(refusal(&case), "AmberScript cannot express face culling; multiview");
}
