//! Lets a test leave out what every module has.
//!
//! Text without an `OpMemoryModel` is a Vulkan compute shader whose entry point is `%main`, unless it
//! has its own `OpEntryPoint`. Text without an `OpFunction` is the body of `%main`, after `%entry`.
//! Preamble lines and global declarations may stand anywhere. Ids such as `%int`, `%v2float`,
//! `%uint_3`, `%true`, `%null_v2int`, `%undef_int`, `%ptr_Function_int` and `%arr4_int` are declared on demand.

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
    let (comments, mut lines): (Vec<&str>, Vec<&str>) = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .partition(|line| line.starts_with(';'));
    let has = |lines: &[&str], wanted: &str| lines.iter().any(|line| opcode(line) == wanted);
    if !has(&lines, "OpFunction") {
        lines.splice(0..0, ["%main = OpFunction %void None %fn", "%entry = OpLabel"]);
        lines.push("OpFunctionEnd");
    }
    if !has(&lines, "OpMemoryModel") {
        lines.splice(0..0, ["OpCapability Shader", "OpMemoryModel Logical GLSL450"]);
    }
    if !has(&lines, "OpEntryPoint") {
        lines.extend([
            "OpEntryPoint GLCompute %main \"main\"",
            "OpExecutionMode %main LocalSize 1 1 1",
        ]);
    }
    let mut defined: BTreeSet<String> = lines
        .iter()
        .filter_map(|line| ids(line).next().filter(|_| line.starts_with('%')))
        .collect();
    lines.sort_by_key(|line| section(line));
    let (mut expanded, mut code) = (Vec::new(), Vec::new());
    for line in lines {
        if section(line) >= DECLARATIONS {
            ids(line).for_each(|id| declare(&id, &mut defined, &mut expanded));
        }
        if section(line) == CODE { &mut code } else { &mut expanded }.push(line.to_string());
    }
    comments
        .into_iter()
        .map(String::from)
        .chain(expanded)
        .chain(code)
        .map(|line| line + "\n")
        .collect()
}

fn opcode(line: &str) -> &str {
    line.split_whitespace().find(|word| word.starts_with("Op")).unwrap_or("")
}

fn ids(line: &str) -> impl Iterator<Item = String> {
    line.split(';')
        .next()
        .unwrap()
        .split_whitespace()
        .filter_map(|word| word.strip_prefix('%'))
        .map(String::from)
}

fn section(line: &str) -> usize {
    let opcode = opcode(line);
    let is_declaration =
        ["OpType", "OpConstant", "OpSpecConstant"].iter().any(|prefix| opcode.starts_with(prefix))
            || line.contains(" Debug")
            || opcode == "OpVariable" && !line.split_whitespace().any(|word| word == "Function");
    let preamble = SECTIONS.iter().position(|section| section.contains(&opcode));
    preamble.unwrap_or(if is_declaration { DECLARATIONS } else { CODE })
}

fn declare(id: &str, defined: &mut BTreeSet<String>, lines: &mut Vec<String>) {
    if let Some(declaration) = declaration(id).filter(|_| defined.insert(id.to_string())) {
        ids(&declaration).for_each(|part| declare(&part, defined, lines));
        lines.push(format!("%{id} = {declaration}"));
    }
}

fn declaration(id: &str) -> Option<String> {
    let scalar = |name| {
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
    };
    Some(match (id, id.split_once('_')) {
        ("void", _) => "OpTypeVoid".into(),
        ("fn", _) => "OpTypeFunction %void".into(),
        ("true", _) => "OpConstantTrue %bool".into(),
        ("false", _) => "OpConstantFalse %bool".into(),
        (_, Some(("null", of))) => format!("OpConstantNull %{of}"),
        (_, Some(("undef", of))) => format!("OpUndef %{of}"),
        (_, Some(("ptr", rest))) => {
            rest.split_once('_').map(|(class, to)| format!("OpTypePointer {class} %{to}"))?
        }
        (_, Some((of, value))) if scalar(of).is_some() => {
            format!("OpConstant %{of} {}", value.replace('n', "-"))
        }
        (_, Some((array, of))) => format!("OpTypeArray %{of} %uint_{}", array.strip_prefix("arr")?),
        _ => match id.strip_prefix('v').and_then(|rest| rest.split_at_checked(1)) {
            Some((count, of)) if scalar(of).is_some() => format!("OpTypeVector %{of} {count}"),
            _ => scalar(id)?.into(),
        },
    })
}
