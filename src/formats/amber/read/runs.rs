//! What follows the name of the pipeline in `RUN`.

use super::declared::Declared;
use super::draft_buffer::DraftBuffer;
use super::draft_pipeline::{DraftPipeline, Kind};
use super::tokens::{Result, Tokens};
use crate::case::{Span, Work};
use crate::formats::amber::dialect::clip_rect;
use crate::formats::amber::words::{BINDING_TABLES, TOPOLOGIES};

pub fn work(
    tokens: &mut Tokens<'_>,
    draft: &DraftPipeline,
    buffers: &Declared<DraftBuffer>,
) -> Result<Work> {
    const DRAWS: &str = "DRAW_RECT, DRAW_GRID or DRAW_ARRAY";

    match draft.kind {
        Kind::Compute => Ok(Work::Dispatch(tokens.integers("a number of workgroups")?)),
        Kind::RayTracing => trace_rays(tokens, draft),
        Kind::Graphics => match tokens.word(DRAWS)? {
            "DRAW_RECT" => draw_rect(tokens, draft, false),
            "DRAW_GRID" => draw_rect(tokens, draft, true),
            "DRAW_ARRAY" => draw_array(tokens, draft, buffers),
            other => Err(tokens.unknown(DRAWS, other)),
        },
    }
}

fn trace_rays(tokens: &mut Tokens<'_>, draft: &DraftPipeline) -> Result<Work> {
    const WANTED: &str = "RAYGEN, MISS, HIT, CALL or a size";

    let mut tables = [const { None }; 4];
    while !tokens.at_number() {
        let role = tokens.word(WANTED)?;
        let place = BINDING_TABLES.iter().position(|&known| known == role);
        let place = place.ok_or_else(|| tokens.unknown(WANTED, role))?;

        let name = tokens.word("the table's name")?;
        if !draft.ray_tracing.binding_tables.contains_key(name) {
            return Err(tokens.error(format!("the pipeline has no table named '{name}'")));
        }
        tables[place] = Some(name.into());
    }
    Ok(Work::TraceRays { tables, size: tokens.integers("a number of rays")? })
}

fn draw_rect(tokens: &mut Tokens<'_>, draft: &DraftPipeline, is_grid: bool) -> Result<Work> {
    /// The vertices are made in memory.
    const MAX_CELLS: u64 = 1 << 24;

    tokens.expect("POS")?;
    let (x, y) = (tokens.float("x")?, tokens.float("y")?);
    tokens.expect("SIZE")?;
    let (width, height) = (tokens.float("a width")?, tokens.float("a height")?);
    let rect = clip_rect([x.0, y.0, width.0, height.0], draft.graphics.target.size);
    if !is_grid {
        return Ok(Work::DrawRect { rect, cells: None, is_patch: false });
    }

    tokens.expect("CELLS")?;
    let (columns, rows) = (tokens.positive("the columns")?, tokens.positive("the rows")?);
    if u64::from(columns) * u64::from(rows) > MAX_CELLS {
        return Err(tokens.error(format!("a grid is limited to {MAX_CELLS} cells")));
    }
    Ok(Work::DrawRect { rect, cells: Some([columns, rows]), is_patch: false })
}

fn draw_array(
    tokens: &mut Tokens<'_>,
    draft: &DraftPipeline,
    buffers: &Declared<DraftBuffer>,
) -> Result<Work> {
    tokens.expect("AS")?;
    let topology = tokens.one_of(&TOPOLOGIES)?;

    let (mut is_indexed, mut first, mut count) = (false, 0u32, None);
    let mut instances = Span { first: 0, count: 1 };
    while !tokens.at_line_end() {
        match tokens.word("a setting of the draw")? {
            "INDEXED" => is_indexed = true,
            "START_IDX" => first = tokens.integer("the first vertex")?,
            "COUNT" => count = Some(tokens.positive("the count")?),
            "START_INSTANCE" => instances.first = tokens.integer("the first instance")?,
            "INSTANCE_COUNT" => instances.count = tokens.positive("the count of instances")?,
            other => return Err(tokens.unknown("a setting of the draw", other)),
        }
    }

    let (source, statement) = if is_indexed {
        (draft.graphics.vertex_input.index_buffer, "INDEX_DATA")
    } else {
        (draft.first_vertex_buffer, "VERTEX_DATA")
    };
    let source = source.ok_or_else(|| tokens.error(format!("the pipeline has no {statement}")))?;
    let DraftBuffer { name, .. } = &buffers[source.0];
    let available = u32::try_from(buffers[source.0].element_count()).unwrap_or(u32::MAX);

    let count = count.unwrap_or(available.saturating_sub(first));
    if first.checked_add(count).is_none_or(|end| end > available) {
        return Err(
            tokens.error(format!("the draw goes past the {available} elements of '{name}'"))
        );
    }
    Ok(Work::Draw { topology, is_indexed, vertices: Span { first, count }, instances })
}
