use ash::vk::ShaderStageFlags as Stages;

use super::*;

const PLACE: Place<'_> = Place::Inline { first_line: 10 };

fn compile_with(language: Language, text: &str, includes: &VirtualFiles) -> Result<Module, String> {
    let source = ShaderSource {
        language,
        stage: Stages::COMPUTE,
        text,
        place: PLACE,
        target_env: None,
        includes,
    };
    source.compile().map_err(|error| error.to_string())
}

fn compile(language: Language, text: &str) -> Result<Module, String> {
    compile_with(language, text, &VirtualFiles::default())
}

/// With a block in this storage class, which the entry point may list.
fn assembly(decoration: &str, class: &str, interface: &str) -> String {
    format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" {interface}
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block {decoration}
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %block = OpTypeStruct %float
        %pointer = OpTypePointer {class} %block
        %data = OpVariable %pointer {class}
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %value = OpLoad %block %data
        OpReturn
        OpFunctionEnd"
    )
}

#[test]
fn assembly_gets_the_oldest_version_at_which_it_is_valid() {
    let minor = |text: &str| compile(Language::Assembly, text).unwrap().version().minor();
    let old = assembly("BufferBlock", "Uniform", "");
    let new = assembly("Block", "StorageBuffer", "%data");

    assert_eq!(minor(&old), 0);
    assert_eq!(minor(&assembly("Block", "StorageBuffer", "")), 3);
    assert_eq!(minor(&new), 4);
    assert_eq!(minor(&format!("; Version: 1.5\n{new}")), 5);
    assert_eq!(minor(&format!("; Version: 1.0\n{new}")), 4);
    assert_eq!(minor(&format!("; Version: 1.5\n{old}")), 0);
}

#[test]
fn glsl_gets_the_version_that_it_needs() {
    let minor = |text: &str| compile(Language::Glsl, text).unwrap().version().minor();
    let subgroups =
        "#extension GL_KHR_shader_subgroup_basic : require\nvoid main() { subgroupElect(); }";

    assert_eq!(minor("#version 450\nvoid main() {}"), 0);
    assert_eq!(minor(&format!("#version 450\n{subgroups}")), 3);
}

#[test]
fn an_error_has_the_line_of_the_script() {
    let glsl = compile(Language::Glsl, "#version 450\n\nvoid main() { x = 1; }").unwrap_err();
    let assembly = compile(Language::Assembly, "OpCapability Shader\nOpFrob").unwrap_err();
    let hex = compile(Language::HexBytes, "03 02\n123").unwrap_err();

    assert_eq!(glsl, "line 12: 'x' : undeclared identifier");
    assert!(assembly.starts_with("line 11: ") && assembly.contains("OpFrob"), "{assembly}");
    assert_eq!(hex, "line 11: '123' is no hexadecimal number of 8 bits");
}

#[test]
fn hex_gives_bytes_or_words() {
    let bytes = passthrough("").module.to_bytes();
    let as_bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
    let word = |bytes: &[u8]| format!("{:x} # a word", crate::case::data::little_endian(bytes));
    let as_words: Vec<_> = bytes.chunks(4).map(word).collect();

    assert_eq!(compile(Language::HexBytes, &as_bytes.join(" ")).unwrap().to_bytes(), bytes);
    assert_eq!(compile(Language::HexWords, &as_words.join("\n")).unwrap().to_bytes(), bytes);
}

#[test]
fn the_passthrough_shader_is_valid() {
    let validator = Tool::find("spirv-val").unwrap();
    let run = validator
        .check(&["--target-env", "vulkan1.0"], &passthrough("").module.to_bytes())
        .unwrap();
    assert!(run.succeeded(), "{}", run.output());
}

#[test]
fn includes_are_virtual_files_and_no_others() {
    let mut files = VirtualFiles::default();
    files.insert("main.hlsl", "[numthreads(1, 1, 1)] void main() {}\n").unwrap();
    files.insert("below\\first.hlsl", "#include \"../main.hlsl\"\n").unwrap();
    let hlsl = |text: &str| compile_with(Language::Hlsl, text, &files);
    assert_eq!(hlsl("#include \"below/first.hlsl\"\n").err(), None);

    let folder = tempfile::tempdir().unwrap();
    let real = folder.path().join("real.hlsl");
    std::fs::write(&real, files.get("main.hlsl").unwrap()).unwrap();
    for path in [real.display().to_string(), format!("../../../..{}", real.display())] {
        let refusal = format!("line 9: #include finds only virtual files, not '{path}'");
        assert_eq!(hlsl(&format!("#inc\\\nlude /* */ \"{path}\"\n")).unwrap_err(), refusal);
    }
    assert!(files.insert("../above", "").is_err());
}
