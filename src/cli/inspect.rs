//! `spv-reduce inspect`: what the analyses see, as text, Graphviz or JSON.

use std::fmt::{self, Display, Write};
use std::path::PathBuf;

use clap::Args;
use reducer_passes::reflect::{self, FunctionOutline, LoopOutline};
use serde_json::{Map, Value, json};

use super::console::{self, counted};
use crate::error::AnyError;
use crate::formats::{self, LoadOptions};

#[derive(Debug, Args)]
pub struct InspectArgs {
    /// A SPIR-V binary or SPIR-V assembly
    file: PathBuf,

    /// Print a Graphviz picture of the control flow, with loops and dominators
    #[arg(long, conflicts_with = "json")]
    dot: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &InspectArgs) -> Result<(), AnyError> {
    let functions = reflect::outline(&formats::load(&args.file, LoadOptions::default())?.module);
    let mut text = String::new();
    if args.json {
        let functions: Vec<_> = functions.iter().map(function_as_json).collect();
        writeln!(text, "{:#}", json!({ "functions": functions }))?;
    } else if args.dot {
        writeln!(text, "digraph module {{\n  node [shape=box fontname=monospace];")?;
        functions.iter().try_for_each(|function| draw(&mut text, function))?;
        writeln!(text, "}}")?;
    } else {
        functions.iter().try_for_each(|function| summarise(&mut text, function))?;
    }
    Ok(console::print(text.as_bytes())?)
}

fn function_as_json(function: &FunctionOutline) -> Value {
    let idom: Map<_, _> = function
        .blocks
        .iter()
        .filter_map(|block| Some((block.label.to_string(), block.immediate_dominator?.into())))
        .collect();
    let loops = function.loops.iter().map(|found| {
        json!({
            "header": found.header,
            "merge": found.merge,
            "continue": found.continue_target,
            "latch": found.latch,
            "preheader": found.preheader,
            "parent": found.parent,
            "depth": found.depth,
            "blocks": found.blocks,
            "trip_count": found.trip_count,
            "register_pressure": found.register_pressure,
        })
    });
    json!({ "id": function.id, "name": function.name, "idom": idom, "loops": loops.collect::<Value>() })
}

fn title(function: &FunctionOutline) -> String {
    let name =
        function.name.as_ref().map_or(String::new(), |name| format!(" {}", name.escape_debug()));
    format!("function %{}{name}", function.id)
}

fn trips(found: &LoopOutline) -> String {
    found.trip_count.map_or("trip count unknown".into(), |count| counted(count, "trip"))
}

fn summarise(text: &mut String, function: &FunctionOutline) -> fmt::Result {
    let (size, blocks) =
        (counted(function.instructions, "instruction"), counted(function.blocks.len(), "block"));
    writeln!(
        text,
        "{}: {size}, {blocks}, {}",
        title(function),
        counted(function.loops.len(), "loop")
    )?;
    for found in &function.loops {
        let (indent, blocks) =
            ("  ".repeat(found.depth.min(16)), counted(found.blocks.len(), "block"));
        let pressure = found.register_pressure;
        writeln!(
            text,
            "{indent}loop %{}: {blocks}, {}, register pressure {pressure}",
            found.header,
            trips(found)
        )?;
        let roles = [
            ("preheader", found.preheader),
            ("continue", found.continue_target),
            ("latch", found.latch),
            ("merge", found.merge),
        ];
        let roles = roles
            .map(|(role, block)| block.map_or(format!("no {role}"), |id| format!("{role} %{id}")));
        writeln!(text, "{indent}  {}", roles.join(", "))?;
    }
    let unreachable = function.blocks.iter().filter(|block| !block.is_reachable);
    let labels: Vec<_> = unreachable.map(|block| format!("%{}", block.label)).collect();
    if !labels.is_empty() {
        writeln!(text, "  unreachable: {}", labels.join(", "))?;
    }
    Ok(())
}

fn quoted(text: impl Display) -> String {
    format!("\"{}\"", text.to_string().replace('\\', "\\\\").replace('"', "\\\""))
}

/// Branches are solid, dominators dotted and merges dashed. Each loop is a frame around its blocks.
fn draw(text: &mut String, function: &FunctionOutline) -> fmt::Result {
    writeln!(
        text,
        "  subgraph cluster_f{} {{\n    label={};",
        function.id,
        quoted(title(function))
    )?;
    let mut members = rustc_hash::FxHashMap::<_, Vec<_>>::default();
    function.blocks.iter().for_each(|block| members.entry(block.in_loop).or_default().push(block));
    let mut nodes = |text: &mut String, header| {
        members.remove(&header).into_iter().flatten().try_for_each(|block| {
            let (id, size) = (block.label, counted(block.instructions, "instruction"));
            let style = if block.is_reachable { "" } else { " color=gray fontcolor=gray" };
            writeln!(
                text,
                "    b{id} [label=\"%{id}\\n{size}\\nOp{:?}\"{style}];",
                block.terminator
            )
        })
    };
    nodes(text, None)?;
    let mut open = 0;
    for found in &function.loops {
        text.push_str(&"    }\n".repeat(open + 1 - found.depth));
        open = found.depth;
        let label = quoted(format_args!("loop %{}, {}", found.header, trips(found)));
        writeln!(
            text,
            "    subgraph cluster_l{} {{ label={label}; color=darkorange;",
            found.header
        )?;
        nodes(text, Some(found.header))?;
    }
    writeln!(text, "{}  }}", "    }\n".repeat(open))?;
    for block in &function.blocks {
        let id = block.label;
        block.successors.iter().try_for_each(|to| writeln!(text, "  b{id} -> b{to};"))?;
        if let Some(merge) = block.merge {
            writeln!(text, "  b{id} -> b{merge} [style=dashed color=gray];")?;
        }
        if let Some(dominator) = block.immediate_dominator {
            writeln!(text, "  b{dominator} -> b{id} [style=dotted color=blue constraint=false];")?;
        }
    }
    Ok(())
}
