//! Says what a file that cannot be read seems to be, and what to do about it.

use reducer_passes::ir::ParseError;

const UNPACK: &str = "unpack it first";

/// How a file starts, what it then is, and the remedy.
const MAGIC: &[(&[u8], &str, &str)] = &[
    (b"\x1f\x8b", "a gzip file", "unpack it first, with gunzip"),
    (b"PK\x03\x04", "a zip archive", UNPACK),
    (b"\xfd7zXZ", "an xz file", UNPACK),
    (b"\x28\xb5\x2f\xfd", "a zstd file", UNPACK),
    (b"\x81FOSSILIZEDB", "a Fossilize archive", "give it on its own, as a file and not a pipe"),
    (b"DXBC", "a DirectX shader (DXIL or DXBC)", "compile its HLSL source with dxc -spirv"),
    (b"DXIL", "a DirectX shader (DXIL)", "compile its HLSL source with dxc -spirv"),
    (
        b"BC\xc0\xde",
        "LLVM bitcode or bare DXIL",
        "translate it with llvm-spirv, or compile with dxc -spirv",
    ),
    (b"\x7fELF", "an ELF program or library", "give the module first, and the test after --test"),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the real file with git lfs pull"),
    (b"#!/", "a script", "give the module first, and the test after --test"),
];

/// Words that give a text away, what it then is, and the remedy.
const WORDS: &[(&[&str], &str, &str)] = &[
    (&[" shader]", " shader spirv]", " shader binary]"], "a VkRunner script", FIRST_SECTION),
    (&["\nSHADER "], "an Amber script without its first line", "start it with '#!amber'"),
    (
        &["OpCapability", "OpFunctionEnd", "OpLabel"],
        "SPIR-V assembly with other text in or before its lines, such as line numbers",
        "delete that text, or copy the output of spirv-dis again",
    ),
    (
        &["Module Version 1", "// Id's are bound by"],
        "glslang's own listing",
        "write a binary with -o instead",
    ),
    (&["#version"], "GLSL source", GLSL),
    (
        &["0302 2307", "0203 0723", "03 02 23 07", "07230203", "03022307"],
        "a hex dump of SPIR-V",
        "turn it back into a binary, as with xxd -r",
    ),
    (&["AwIjBw"], "SPIR-V in base64", "decode it with base64 -d"),
    (
        &["@compute", "@vertex", "@fragment"],
        "WGSL source",
        "compile it to SPIR-V with naga or tint",
    ),
    (&["__kernel", "get_global_id"], "OpenCL C source", "compile it to SPIR-V with clang or clspv"),
    (
        &["SV_", "numthreads", "cbuffer", "float4", "float3", "register(", "StructuredBuffer"],
        "HLSL source",
        "compile it first, with dxc -spirv",
    ),
    (&["gl_", "vec4", "layout(", "layout (", "void main"], "GLSL source", GLSL),
];

const GLSL: &str = "compile it first, with glslangValidator -V or glslc";

const FIRST_SECTION: &str = "start it with a section, such as [require], and give it on its own";

/// A script in which assembly is only one part, so that the rest must not be dropped as prose.
pub fn is_other_script(text: &str) -> bool {
    let is_section =
        |line: &str| line.starts_with('[') && line.ends_with(']') && line.contains(" shader");
    text.lines().map(str::trim).any(|line| is_section(line) || line.starts_with("SHADER "))
}

pub fn explain(error: &ParseError, bytes: &[u8], text: &str) -> String {
    let advice = match error {
        ParseError::NotSpirv { .. } => match identify(bytes, text) {
            Some((kind, remedy)) => format!("It seems to be {kind}: {remedy}"),
            None => "Give a SPIR-V binary, SPIR-V assembly, an Amber or VkRunner script, or a Fossilize archive".into(),
        },
        ParseError::Empty => "Check that the step which should write it succeeded".into(),
        ParseError::PartialWord { offset, .. } => format!(
            "Copy or generate it again, in binary mode; if the end is only padding, keep the first {} bytes",
            offset * 4
        ),
        ParseError::ZeroWordCount { offset } => format!(
            "The binary is corrupt, or cut short and filled with zeros from byte {}: copy or generate it again",
            offset * 4
        ),
        ParseError::ShortHeader { .. } | ParseError::CutShort { .. } => {
            "It seems truncated or corrupt: copy or generate it again".into()
        }
        _ => return error.to_string(),
    };
    format!("{error}. {advice}.")
}

fn identify(bytes: &[u8], text: &str) -> Option<(&'static str, &'static str)> {
    if let Some(&(_, kind, remedy)) = MAGIC.iter().find(|(magic, ..)| bytes.starts_with(magic)) {
        return Some((kind, remedy));
    } else if text.starts_with("\u{3}\u{2}#\u{7}") {
        let remedy = "write it with the compiler's -o flag, and not with PowerShell's >";
        return Some(("a SPIR-V binary that was damaged by being saved as text", remedy));
    }
    if text.contains('\0') && text.replace('\0', "").contains("OpCapability ") {
        return Some(("SPIR-V assembly with zero bytes in it", "save it as UTF-8, without them"));
    }
    let found = WORDS.iter().find(|(words, ..)| words.iter().any(|word| text.contains(word)));
    found.filter(|_| !text.contains('\0')).map(|&(_, kind, remedy)| (kind, remedy))
}
