//! `spv-reduce inspect`: what the analyses see, as text, Graphviz or JSON.

use std::fmt::{self, Display, Write};
use std::path::PathBuf;

use clap::Args;
use reducer_passes::ir::Id;
use reducer_passes::reflect::{self, BlockOutline, FunctionOutline, LoopOutline};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::console::{self, counted};
use crate::error::AnyError;
use crate::formats::load_module;

/// Deeper loops are not indented any further.
const MAX_INDENT: usize = 16;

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
    let module = load_module(&args.file)?;
    let functions = reflect::outline(&module);
    let mut text = String::new();

    if args.json {
        let functions: Vec<_> = functions.iter().map(function_as_json).collect();
        writeln!(text, "{:#}", json!({ "functions": functions }))?;
    } else if args.dot {
        draw_module(&mut text, &functions)?;
    } else {
        for function in &functions {
            summarise_function(&mut text, function)?;
        }
    }

    Ok(console::print(text.as_bytes())?)
}

fn function_as_json(function: &FunctionOutline) -> Value {
    let mut immediate_dominators = Map::new();
    for block in &function.blocks {
        if let Some(Id(dominator)) = block.immediate_dominator {
            immediate_dominators.insert(block.label.0.to_string(), dominator.into());
        }
    }

    json!({
        "id": function.id.0,
        "name": function.name,
        "idom": immediate_dominators,
        "loops": function.loops.iter().map(loop_as_json).collect::<Value>(),
    })
}

fn loop_as_json(found: &LoopOutline) -> Value {
    let number = |Id(number)| number;

    json!({
        "header": found.header.0,
        "merge": found.merge.map(number),
        "continue": found.continue_target.map(number),
        "latch": found.latch.map(number),
        "preheader": found.preheader.map(number),
        "parent": found.parent.map(number),
        "depth": found.depth,
        "blocks": found.blocks.iter().copied().map(number).collect::<Value>(),
        "trip_count": found.trip_count,
        "register_pressure": found.register_pressure,
    })
}

fn title(function: &FunctionOutline) -> String {
    match &function.name {
        Some(name) => format!("function {} {}", function.id, name.escape_debug()),
        None => format!("function {}", function.id),
    }
}

fn trips(found: &LoopOutline) -> String {
    found.trip_count.map_or("trip count unknown".into(), |count| counted(count, "trip"))
}

fn summarise_function(text: &mut String, function: &FunctionOutline) -> fmt::Result {
    let instructions = counted(function.instructions, "instruction");
    let blocks = counted(function.blocks.len(), "block");
    let loops = counted(function.loops.len(), "loop");
    writeln!(text, "{}: {instructions}, {blocks}, {loops}", title(function))?;

    for found in &function.loops {
        summarise_loop(text, found)?;
    }

    let unreachable = function.blocks.iter().filter(|block| !block.is_reachable);
    let labels: Vec<_> = unreachable.map(|block| block.label.to_string()).collect();
    if !labels.is_empty() {
        writeln!(text, "  unreachable: {}", labels.join(", "))?;
    }
    Ok(())
}

fn summarise_loop(text: &mut String, found: &LoopOutline) -> fmt::Result {
    let indent = "  ".repeat(found.depth.min(MAX_INDENT));
    let header = found.header;
    let blocks = counted(found.blocks.len(), "block");
    let trips = trips(found);
    let pressure = found.register_pressure;
    writeln!(text, "{indent}loop {header}: {blocks}, {trips}, register pressure {pressure}")?;

    let role = |name, block: Option<Id>| match block {
        Some(label) => format!("{name} {label}"),
        None => format!("no {name}"),
    };
    let roles = [
        role("preheader", found.preheader),
        role("continue", found.continue_target),
        role("latch", found.latch),
        role("merge", found.merge),
    ];
    writeln!(text, "{indent}  {}", roles.join(", "))
}

fn quoted(text: impl Display) -> String {
    let escaped = text.to_string().replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{escaped}\"")
}

fn draw_module(text: &mut String, functions: &[FunctionOutline]) -> fmt::Result {
    writeln!(text, "digraph module {{\n  node [shape=box fontname=monospace];")?;

    for function in functions {
        draw_frames(text, function)?;
        for block in &function.blocks {
            draw_edges(text, block)?;
        }
    }
    writeln!(text, "}}")
}

/// The function and each of its loops is a frame around its blocks.
fn draw_frames(text: &mut String, function: &FunctionOutline) -> fmt::Result {
    let mut by_loop: FxHashMap<Option<Id>, Vec<&BlockOutline>> = FxHashMap::default();
    for block in &function.blocks {
        by_loop.entry(block.in_loop).or_default().push(block);
    }
    let mut blocks_in = |header| by_loop.remove(&header).unwrap_or_default();

    let label = quoted(title(function));
    writeln!(text, "  subgraph cluster_f{} {{\n    label={label};", function.id.0)?;
    draw_blocks(text, &blocks_in(None))?;

    let mut open_frames = 0;
    for found in &function.loops {
        text.push_str(&"    }\n".repeat(open_frames + 1 - found.depth));
        open_frames = found.depth;

        let Id(header) = found.header;
        let label = quoted(format_args!("loop {}, {}", found.header, trips(found)));
        writeln!(text, "    subgraph cluster_l{header} {{ label={label}; color=darkorange;")?;
        draw_blocks(text, &blocks_in(Some(found.header)))?;
    }

    writeln!(text, "{}  }}", "    }\n".repeat(open_frames))
}

fn draw_blocks(text: &mut String, blocks: &[&BlockOutline]) -> fmt::Result {
    for block in blocks {
        let Id(id) = block.label;
        let size = counted(block.instructions, "instruction");
        let terminator = block.terminator;
        let style = if block.is_reachable { "" } else { " color=gray fontcolor=gray" };

        writeln!(text, "    b{id} [label=\"%{id}\\n{size}\\nOp{terminator:?}\"{style}];")?;
    }
    Ok(())
}

/// Branches are solid, merges dashed and dominators dotted.
fn draw_edges(text: &mut String, block: &BlockOutline) -> fmt::Result {
    let Id(id) = block.label;

    for Id(successor) in &block.successors {
        writeln!(text, "  b{id} -> b{successor};")?;
    }
    if let Some(Id(merge)) = block.merge {
        writeln!(text, "  b{id} -> b{merge} [style=dashed color=gray];")?;
    }
    if let Some(Id(dominator)) = block.immediate_dominator {
        writeln!(text, "  b{dominator} -> b{id} [style=dotted color=blue constraint=false];")?;
    }
    Ok(())
}
