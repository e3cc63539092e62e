//! Lets a test leave out what every module has.
//!
//! Text without an `OpMemoryModel` is a Vulkan compute shader whose entry point is `%main`, unless
//! it has its own `OpEntryPoint`. Text without an `OpFunction` is the body of `%main`, after
//! `%entry`. Preamble lines and global declarations may stand anywhere. Ids such as `%int`,
//! `%v2float`, `%uint_3`, `%true`, `%null_v2int`, `%undef_int`, `%ptr_Function_int` and `%arr4_int`
//! are declared on demand. The frame has the `Shader` capability; any other has to be written out.

use std::collections::BTreeSet;

const SECTIONS: [&[&str]; 8] = [
    &["OpCapability"],
    &["OpExtension"],
    &["OpExtInstImport"],
    &["OpMemoryModel"],
    &["OpEntryPoint"],
    &["OpExecutionMode"],
    &["OpString", "OpSource", "OpName", "OpMemberName"],
    &["OpDecorate", "OpMemberDecorate"],
];
const DECLARATIONS: usize = SECTIONS.len();
const CODE: usize = DECLARATIONS + 1;

/// The complete assembly, one instruction to a line. Comments at the ends of lines are kept.
pub fn expand(text: &str) -> String {
    let all_lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let (comments, mut lines): (Vec<&str>, Vec<&str>) =
        all_lines.partition(|line| line.starts_with(';'));

    add_frame(&mut lines);
    lines.sort_by_key(|line| section(line));

    let definitions = lines.iter().filter(|line| line.starts_with('%'));
    let mut defined: BTreeSet<String> = definitions.filter_map(|line| ids(line).next()).collect();
    let mut globals: Vec<String> = comments.into_iter().map(String::from).collect();
    let mut code = Vec::new();

    for line in lines {
        if section(line) >= DECLARATIONS {
            declare_ids_in(line, &mut defined, &mut globals);
        }
        match section(line) {
            CODE => code.push(line.to_string()),
            _ => globals.push(line.to_string()),
        }
    }

    [globals, code].concat().join("\n") + "\n"
}

/// Adds the function, the memory model and the entry point, unless they are there.
fn add_frame(lines: &mut Vec<&str>) {
    let has = |lines: &[&str], wanted: &str| lines.iter().any(|line| opcode(line) == wanted);

    if !has(lines, "OpFunction") {
        lines.splice(0..0, ["%main = OpFunction %void None %fn", "%entry = OpLabel"]);
        lines.push("OpFunctionEnd");
    }
    if !has(lines, "OpMemoryModel") {
        lines.splice(0..0, ["OpCapability Shader", "OpMemoryModel Logical GLSL450"]);
    }
    if !has(lines, "OpEntryPoint") {
        lines.push("OpEntryPoint GLCompute %main \"main\"");
        lines.push("OpExecutionMode %main LocalSize 1 1 1");
    }
}

fn opcode(line: &str) -> &str {
    line.split_whitespace()
        .find(|word| word.starts_with("Op"))
        .unwrap_or("")
}

fn ids(line: &str) -> impl Iterator<Item = String> {
    let (instruction, _comment) = line.split_once(';').unwrap_or((line, ""));
    instruction
        .split_whitespace()
        .filter_map(|word| word.strip_prefix('%'))
        .map(String::from)
}

fn section(line: &str) -> usize {
    let opcode = opcode(line);
    if let Some(preamble) = SECTIONS.iter().position(|section| section.contains(&opcode)) {
        return preamble;
    }

    let is_type_or_constant = ["OpType", "OpConstant", "OpSpecConstant"]
        .iter()
        .any(|prefix| opcode.starts_with(prefix));
    let is_global_variable =
        opcode == "OpVariable" && !line.split_whitespace().any(|word| word == "Function");
    let is_debug_info = line.contains(" Debug");

    if is_type_or_constant || is_global_variable || is_debug_info {
        DECLARATIONS
    } else {
        CODE
    }
}

fn declare_ids_in(line: &str, defined: &mut BTreeSet<String>, globals: &mut Vec<String>) {
    for id in ids(line) {
        if let Some(declaration) = declaration(&id)
            && defined.insert(id.clone())
        {
            declare_ids_in(&declaration, defined, globals);
            globals.push(format!("%{id} = {declaration}"));
        }
    }
}

fn declaration(id: &str) -> Option<String> {
    Some(match id.split_once('_') {
        None => simple_declaration(id)?,
        Some(("null", of)) => format!("OpConstantNull %{of}"),
        Some(("undef", of)) => format!("OpUndef %{of}"),
        Some(("ptr", rest)) => {
            let (class, pointee) = rest.split_once('_')?;
            format!("OpTypePointer {class} %{pointee}")
        }
        Some((of, value)) if scalar_type(of).is_some() => {
            format!("OpConstant %{of} {}", value.replace('n', "-"))
        }
        Some((array, of)) => format!("OpTypeArray %{of} %uint_{}", array.strip_prefix("arr")?),
    })
}

fn simple_declaration(id: &str) -> Option<String> {
    if let Some((count, of)) = id.strip_prefix('v').and_then(|rest| rest.split_at_checked(1))
        && scalar_type(of).is_some()
    {
        return Some(format!("OpTypeVector %{of} {count}"));
    }

    let declaration = match id {
        "void" => "OpTypeVoid",
        "fn" => "OpTypeFunction %void",
        "true" => "OpConstantTrue %bool",
        "false" => "OpConstantFalse %bool",
        _ => scalar_type(id)?,
    };
    Some(declaration.into())
}

fn scalar_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "bool" => "OpTypeBool",
        "short" => "OpTypeInt 16 1",
        "int" => "OpTypeInt 32 1",
        "uint" => "OpTypeInt 32 0",
        "long" => "OpTypeInt 64 1",
        "ulong" => "OpTypeInt 64 0",
        "half" => "OpTypeFloat 16",
        "float" => "OpTypeFloat 32",
        "double" => "OpTypeFloat 64",
        _ => return None,
    })
}
