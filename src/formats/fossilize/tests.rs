//! Cases to archives and back.

use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags as Stages};
use reducer_passes::ir::Module;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::container::{Container, Key, Tag, pack};
use super::{Archive, write};
use crate::case::*;

fn saved(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn open(bytes: &[u8]) -> Archive {
    Archive::open(saved(bytes).path()).unwrap()
}

fn read_all(bytes: &[u8]) -> Case {
    let archive = open(bytes);
    archive.read(&Vec::from_iter(0..archive.pipeline_count() as u32)).unwrap()
}

fn keys(bytes: &[u8]) -> Vec<Key> {
    let (container, _) = Container::open(saved(bytes).into_file()).unwrap();
    container.entries.iter().map(|entry| entry.key).collect()
}

fn extra(link: Value) -> Extras {
    let kind = vk::StructureType::from_raw(link["sType"].as_i64().unwrap() as i32);
    [(format!("{kind:?}"), link.to_string().into())].into()
}

fn stage(kind: Stages, shader: u32) -> Stage {
    Stage { kind, shader: ShaderId(shader), entry_point: "main".into(), ..Stage::default() }
}

/// With three modules that are only headers, and a sampler.
fn case_of(pipelines: Vec<Pipeline>) -> Case {
    let shader = |bound: u32| {
        let header = [0x0723_0203, 0x1_0000, 0, bound + 1, 0].map(u32::to_le_bytes);
        let module = Arc::new(Module::parse(header.as_flattened()).unwrap());
        (ShaderId(bound), Arc::new(Shader { name: String::new(), module, author: Author::User }))
    };
    let sampler = Sampler {
        max_anisotropy: Some(Float(4.0)),
        lod_range: [Float(0.1), Float(1000.0)],
        extras: extra(json!({"sType": 1_000_130_001, "reductionMode": 1})),
        ..Sampler::default()
    };

    Case {
        shaders: (0..3).map(shader).collect(),
        samplers: [(SamplerId(0), sampler.into())].into(),
        pipelines: (0..).map(PipelineId).zip(pipelines.into_iter().map(Arc::new)).collect(),
        origin: Origin::Archive,
        ..Case::default()
    }
}

fn compute(shader: u32) -> Pipeline {
    let stages = vec![stage(Stages::COMPUTE, shader)];
    Pipeline { stages, layout: Some(PipelineLayout::default()), ..Pipeline::default() }
}

fn graphics(state: GraphicsState) -> Pipeline {
    let stages = vec![stage(Stages::VERTEX, 0), stage(Stages::TESSELLATION_CONTROL, 1)];
    Pipeline { kind: PipelineKind::Graphics(state.into()), stages, ..compute(0) }
}

fn unusual_layout() -> PipelineLayout {
    let sampled = LayoutBinding {
        kind: vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        count: 2,
        stages: Stages::ALL,
        flags: vk::DescriptorBindingFlags::PARTIALLY_BOUND,
        immutable_samplers: vec![SamplerId(0); 2],
        mutable_kinds: Vec::new(),
    };
    let mutable = LayoutBinding {
        kind: vk::DescriptorType::MUTABLE_EXT,
        mutable_kinds: vec![vk::DescriptorType::STORAGE_IMAGE],
        ..LayoutBinding::default()
    };

    let set = SetLayout { bindings: [(1, sampled), (5, mutable)].into(), ..SetLayout::default() };
    PipelineLayout {
        flags: vk::PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT,
        sets: vec![None, Some(set)],
        push_constant_ranges: vec![PushConstantRange { stages: Stages::ALL, offset: 4, size: 8 }],
    }
}

/// Each number differs from its neighbours, so that a swap shows.
fn unusual_state() -> GraphicsState {
    let floats =
        |first: u8| std::array::from_fn(|index| Float(f32::from(first) + index as f32 / 10.0));
    let [a, b, c, d, e, f]: [Float; 6] = floats(1);
    let face = |first: i32| StencilFace {
        fail: vk::StencilOp::from_raw(first),
        pass: vk::StencilOp::from_raw(first + 1),
        depth_fail: vk::StencilOp::from_raw(first + 2),
        compare: vk::CompareOp::from_raw(first + 3),
        compare_mask: 10,
        write_mask: 11,
        reference: 12,
    };
    let equation = |first: i32| BlendEquation {
        source: vk::BlendFactor::from_raw(first + 9),
        destination: vk::BlendFactor::from_raw(first + 5),
        op: vk::BlendOp::from_raw(first),
    };
    let image = |format| Attachment { format, ..Attachment::default() };
    let color = ColorAttachment {
        image: image(vk::Format::R8_UNORM),
        resolve: Some(image(vk::Format::R8_UNORM)),
        blend: Some([equation(1), equation(2)]),
        write_mask: vk::ColorComponentFlags::G,
    };

    let mut state = GraphicsState { stencil: Some([face(1), face(2)]), ..GraphicsState::default() };
    let attribute = VertexAttribute { binding: 2, format: vk::Format::R32_UINT, offset: 4 };
    let binding = VertexBinding { stride: 12, rate: vk::VertexInputRate::INSTANCE, buffer: None };
    state.vertex_input.attributes.insert(3, attribute);
    state.vertex_input.bindings.insert(2, binding);
    state.assembly.topology = vk::PrimitiveTopology::PATCH_LIST;
    state.assembly.patch_control_points = 5;
    state.assembly.extras = extra(json!({"sType": 1_000_117_003, "domainOrigin": 1}));
    state.viewport.viewports.push([a, b, c, d, e, f]);
    state.viewport.scissors.push([-1, 2, 3, 4]);
    state.rasterization.depth_bias = Some([a, b, c]);
    state.rasterization.cull_mode = vk::CullModeFlags::BACK;
    state.multisample.min_sample_shading = Some(d);
    state.multisample.sample_mask = vec![5];
    state.depth.test = Some(vk::CompareOp::GREATER);
    state.depth.bounds = Some([e, f]);
    state.depth.extras.insert("flags".into(), "1".into());
    state.blend.logic_op = Some(vk::LogicOp::XOR);
    state.blend.constants = [c, d, e, f];
    state.target.samples = vk::SampleCountFlags::TYPE_4;
    state.target.colors.insert(0, color);
    state.target.depth_stencil = Some(image(vk::Format::D24_UNORM_S8_UINT));
    state.dynamic_states = [vk::DynamicState::LINE_WIDTH, vk::DynamicState::CULL_MODE].into();
    state
}

fn every_kind() -> Case {
    let mut rendering = unusual_state();
    rendering.target.pass = RenderPassKind::DynamicRendering;
    rendering.target.unused_aspect = vk::ImageAspectFlags::STENCIL;
    rendering.target.view_mask = 3;
    rendering.target.colors.get_mut(&0).unwrap().resolve = None;

    let mut specialised = Pipeline { layout: Some(unusual_layout()), ..compute(2) };
    specialised.flags = vk::PipelineCreateFlags::ALLOW_DERIVATIVES;
    specialised.stages[0].specialization = [(1, vec![1, 2]), (7, vec![3; 8])].into();
    specialised.stages[0].subgroup_size = Some(SubgroupSize::Exactly(32));

    let rays = |kind, libraries: Vec<PipelineId>| {
        let groups = vec![ShaderGroup { name: "group_0".into(), stages: vec![0] }];
        let state = RayTracingState { groups, library_interface: Some([16, 8]), ..<_>::default() };
        let stages = vec![stage(kind, 0)];
        Pipeline { kind: PipelineKind::RayTracing(state.into()), stages, libraries, ..compute(0) }
    };

    let mut case = case_of(vec![
        graphics(unusual_state()),
        graphics(rendering),
        specialised,
        Pipeline { base: Some(PipelineId(2)), ..compute(1) },
        Pipeline {
            flags: vk::PipelineCreateFlags::LIBRARY_KHR,
            ..rays(Stages::INTERSECTION_KHR, vec![])
        },
        rays(Stages::RAYGEN_KHR, vec![PipelineId(4)]),
    ]);
    let features = ["robustBufferAccess", "nullDescriptor"];
    case.requirements = features.map(|name| DeviceRequirement::Feature(name.into())).into();
    case
}

#[test]
fn all_state_survives_writing_and_reading() {
    let case = every_kind();
    let bytes = write(&case).unwrap();
    let read = read_all(&bytes);

    assert_eq!(read.pipelines.len(), case.pipelines.len());
    for (read, written) in read.pipelines.values().zip(case.pipelines.values()) {
        assert_eq!(Pipeline { name: String::new(), ..Pipeline::clone(read) }, **written);
    }
    let sampler = Sampler::clone(&read.samplers[&SamplerId(0)]);
    assert_eq!(Sampler { name: String::new(), ..sampler }, *case.samplers[&SamplerId(0)]);
    assert_eq!(read.requirements, case.requirements);
    assert_eq!(write(&read).unwrap(), bytes);
}

/// These are what Fossilize's own recorder makes of the same create-infos.
#[test]
fn each_object_has_the_hash_that_fossilize_gives_it() {
    let names: Vec<_> = keys(&write(&every_kind()).unwrap()).iter().map(Key::to_string).collect();
    let expected = [
        "application 2c53b56180641afa",
        "pipeline layout d94d12186c0f2fb7",
        "module 1c14a8731e0f4f3d",
        "module 1c180e731e123266",
        "render pass 0fc2f8588e5d9f9c",
        "graphics pipeline 3b6ae31a289ad6c1",
        "graphics pipeline b5d387dbf1f0a05d",
        "sampler f8cdf06dd94c8991",
        "set layout 90e9b8dd57827679",
        "pipeline layout 56ebdd41cb0cdbbd",
        "module 1c1b74731e15158f",
        "compute pipeline 08923e839875d7ed",
        "compute pipeline ed044fcbe032921a",
        "ray-tracing pipeline faf36205aeb538f7",
        "ray-tracing pipeline 09c15cb9acf96db6",
    ];
    assert_eq!(names, expected);
}

#[test]
fn what_nothing_refers_to_is_left_out() {
    let tags = |case| Vec::from_iter(keys(&write(&case).unwrap()).iter().map(|key| key.tag));
    let orphan = Pipeline { base: Some(PipelineId(9)), ..compute(1) };
    let expected = [Tag::Application, Tag::PipelineLayout, Tag::Module, Tag::Compute];
    assert_eq!(tags(case_of(vec![compute(1), orphan])), expected);
}

#[test]
fn a_copy_has_the_entries_that_its_pipelines_need_and_no_others() {
    let bytes = write(&every_kind()).unwrap();
    let copy_of = |places: &[u32]| {
        let mut copy = Vec::new();
        open(&bytes).copy(places, &mut copy).unwrap();
        copy
    };
    assert_eq!(copy_of(&[0, 1, 2, 3, 4, 5]).len(), bytes.len());

    let linked = read_all(&copy_of(&[5]));
    assert_eq!((linked.pipelines.len(), linked.shaders.len(), linked.samplers.len()), (2, 1, 0));
    assert_eq!(linked.pipelines[&PipelineId(1)].name, open(&bytes).pipeline_name(5));
    assert_eq!(linked.requirements, every_kind().requirements);
}

#[test]
fn the_first_of_two_equal_keys_counts_and_a_broken_pipeline_is_set_aside() {
    let mut bytes = write(&case_of(vec![compute(0)])).unwrap();
    let sound = *keys(&bytes).last().unwrap();
    bytes.extend(pack(sound, b"never read").unwrap());
    bytes.extend(pack(Key { hash: 1, ..sound }, b"no JSON").unwrap());

    let archive = open(&bytes);
    let notes = std::cell::RefCell::new(Vec::new());
    assert_eq!(archive.sound_places(&|note| notes.borrow_mut().push(note.to_owned())), [0]);
    assert!(notes.borrow()[0].starts_with("compute pipeline 0000000000000001: its JSON"));
    assert!(archive.read(&[0]).is_ok());
    assert!(archive.copy(&[0, 1], &mut Vec::new()).is_err());
}

#[test]
fn a_script_gets_a_layout_and_a_pipeline_for_each_kind_of_draw() {
    let mut pipeline = Pipeline { layout: None, ..graphics(GraphicsState::default()) };
    let binding = Binding {
        kind: vk::DescriptorType::UNIFORM_BUFFER,
        descriptors: vec![BoundDescriptor::default(); 2],
    };
    pipeline.bindings.insert(BindingPoint { set: 1, binding: 4 }, binding);

    let span = Span { first: 0, count: 1 };
    let topology = vk::PrimitiveTopology::POINT_LIST;
    let points = Work::Draw { topology, is_indexed: false, vertices: span, instances: span };
    let rect = Work::DrawRect { rect: ClipRect([Float(1.0); 4]), cells: None, is_patch: false };
    let commands = [points.clone(), rect, points].map(|work| {
        Arc::new(Command { action: Action::Run { pipeline: PipelineId(0), work }, line: 0 })
    });
    let commands = (0..).map(CommandId).zip(commands).collect();

    let read = read_all(
        &write(&Case { commands, origin: Origin::Script, ..case_of(vec![pipeline]) }).unwrap(),
    );
    let drawn = read.pipelines.values().map(|pipeline| {
        let PipelineKind::Graphics(state) = &pipeline.kind else { panic!() };
        let set = pipeline.layout.as_ref().unwrap().sets[1].as_ref().unwrap();
        (state.assembly.topology, state.vertex_input.attributes.len(), set.bindings[&4].count)
    });
    assert_eq!(
        Vec::from_iter(drawn),
        [(topology, 0, 2), (vk::PrimitiveTopology::TRIANGLE_STRIP, 1, 2)]
    );
}

#[test]
fn what_an_archive_cannot_hold_is_named() {
    let error = |pipeline| write(&case_of(vec![pipeline])).unwrap_err().to_string();

    let mut state = GraphicsState::default();
    state.rasterization.line_width = Float(f32::NAN);
    assert!(error(graphics(state)).contains("NaN"));

    let mut sized = compute(0);
    sized.stages[0].subgroup_size = Some(SubgroupSize::Largest);
    assert!(error(sized).contains("subgroup size"));

    let extras = extra(json!({"sType": 1_999_999_000}));
    assert!(error(Pipeline { extras, ..compute(0) }).contains("1999999000 is not known"));
}
