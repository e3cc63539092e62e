//! Whether a script's expectation can hold, where each number is a range.

use std::ops::Range;

use reducer_passes::interpret::{Flaw, Memory};

use crate::case::data::{self, Contents, Layout, Role, describe};
use crate::case::link::element_format;
use crate::case::{BufferId, Case, Element, Expectation, Tolerance};

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub memory: &'a Memory,
    pub extent: Option<[u32; 3]>,
}

/// What an expectation looks at in one place, and would like to find there.
struct Wish {
    offset: usize,
    bytes: Vec<u8>,
    /// Within `bytes`.
    checked: Vec<Range<usize>>,
}

/// A mismatch only if no driver could meet it. The error is a value that it checks and that has none.
pub fn mismatch<'a>(
    case: &Case,
    expectation: &Expectation,
    subject: &dyn Fn(BufferId) -> Option<Subject<'a>>,
) -> Result<Option<String>, Flaw> {
    let judge = |contents: &[(BufferId, &[u8])]| {
        data::mismatch(case, expectation, &|id| Contents {
            bytes: contents.iter().find(|(other, _)| *other == id).map_or(&[], |(_, bytes)| bytes),
            extent: subject(id).and_then(|subject| subject.extent),
        })
    };

    let (found, flaw) = match *expectation {
        Expectation::Buffers { one, other, .. } => {
            let Some((ours, theirs)) = subject(one).zip(subject(other)) else {
                return Ok(judge(&[]));
            };
            let nearest = ours.memory.nearest_pair(theirs.memory);
            let flaw = |of: Subject<'_>| of.memory.flaw_in(0, of.memory.size());

            (judge(&[(one, &nearest[0]), (other, &nearest[1])]), flaw(ours).or(flaw(theirs)))
        }
        Expectation::Values { buffer, .. } | Expectation::Pixels { buffer, .. } => {
            let Some(Subject { memory, extent }) = subject(buffer) else { return Ok(judge(&[])) };
            let mut nearest = memory.lowest().to_vec();
            let mut flaw = None;

            for wish in wishes(case, expectation, extent, memory.size()).unwrap_or_default() {
                memory.bring_near(&mut nearest, wish.offset, &wish.bytes);
                let flaw_in =
                    |part: &Range<usize>| memory.flaw_in(wish.offset + part.start, part.len());
                flaw = flaw.or_else(|| wish.checked.iter().find_map(flaw_in));
            }

            // An inequality may hold only at an end of the range.
            let fails_at = |end| judge(&[(buffer, end)]).is_some();
            let found = judge(&[(buffer, &nearest)]);
            let is_unequal = !matches!(
                expectation,
                Expectation::Pixels { .. }
                    | Expectation::Values { relation: crate::case::Relation::Equal(_), .. }
            );
            if let Some(flaw) = flaw.filter(|_| is_unequal) {
                return Err(flaw);
            }

            (found.filter(|_| fails_at(memory.lowest()) && fails_at(memory.highest())), flaw)
        }
    };

    flaw.filter(|_| found.is_none()).map_or(Ok(found), Err)
}

/// `None` for an expectation that does not fit its buffer.
fn wishes(
    case: &Case,
    expectation: &Expectation,
    extent: Option<[u32; 3]>,
    size: usize,
) -> Option<Vec<Wish>> {
    match expectation {
        Expectation::Values { buffer, offset, read_as, values, .. } => {
            let layout =
                Layout::of(read_as.map_or(case.buffers.get(buffer)?.element, Element::Data))?;
            let fields = (0..values.len()).map(|index| layout.field(index));
            let checked = fields.map(|field| field.offset..field.offset + field.scalar.size());

            Some(vec![Wish {
                offset: *offset as usize,
                bytes: layout.encode(values),
                checked: checked.collect(),
            }])
        }
        Expectation::Pixels { buffer, rect, channels, tolerances } => {
            let format = describe(element_format(case.buffers.get(buffer)?))?;
            let color =
                std::array::from_fn(|index| channels.get(index).map_or(0.0, |one| one.to_f64()));
            let texel = format.texel_of(color);

            // Such a tolerance is how a script leaves a channel out.
            let is_checked = |index: usize| {
                let is_any =
                    |one| matches!(one, Tolerance::Absolute(amount) if amount.to_f64() >= 1.0);
                index < channels.len() && !Tolerance::among(tolerances, index).is_some_and(is_any)
            };
            let checked: Vec<_> = (format.channels.iter())
                .filter(|channel| matches!(channel.role, Role::Color(index) if is_checked(index)))
                .map(|one| one.first_bit / 8..(one.first_bit + usize::from(one.bits)).div_ceil(8))
                .collect();

            let [x, y, width, height] = rect.map(|number| number as usize);
            let columns = extent?[0] as usize;
            if x + width > columns || (y + height) * columns * format.size > size {
                return None;
            }

            let starts = (0..width).map(|column| column * format.size);
            let in_row = starts.flat_map(|start| {
                checked.iter().map(move |part| start + part.start..start + part.end)
            });
            let row = |row| Wish {
                offset: (row * columns + x) * format.size,
                bytes: texel.repeat(width),
                checked: in_row.clone().collect(),
            };
            Some((y..y + height).map(row).collect())
        }
        Expectation::Buffers { .. } => None,
    }
}
