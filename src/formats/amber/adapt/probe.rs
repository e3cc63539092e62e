//! Expected values, as the `EXPECT` statements that a buffer of some type allows.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::parts::element_of;
use crate::case::data::Layout;
use crate::case::{
    Action, Buffer, BufferId, Case, DataType, Element, Expectation, Number, Relation,
};
use crate::formats::amber::refusals::Refusals;
use crate::formats::amber::words::SCALARS;

/// An `Expectation::Values`, with the layout that it reads.
pub struct Probe {
    pub buffer: BufferId,
    offset: u64,
    pub layout: Layout,
    /// Each may have a tolerance of its own.
    rows: usize,
    relation: Relation,
    values: Vec<Number>,
}

impl Probe {
    pub fn of(case: &Case, action: &Action) -> Option<Self> {
        let Action::Expect(Expectation::Values { buffer, offset, read_as, relation, values }) =
            action
        else {
            return None;
        };
        let layout = Layout::of(read_as.map_or(case.buffers.get(buffer)?.element, Element::Data))?;
        let rows = read_as.map_or(layout.fields.len(), |data| data.rows.max(1).into());
        Some(Self {
            buffer: *buffer,
            offset: *offset,
            layout,
            rows,
            relation: relation.clone(),
            values: values.clone(),
        })
    }

    /// Whether one `EXPECT` says it, of a buffer with this layout.
    pub fn is_direct(&self, layout: &Layout) -> bool {
        let has_one_tolerance = match &self.relation {
            Relation::Equal(tolerances) => tolerances.iter().all(|one| *one == tolerances[0]),
            _ => true,
        };
        self.layout == *layout
            && self.offset.is_multiple_of(layout.stride as u64)
            && has_one_tolerance
    }

    /// Amber gives a copy as many elements as its source, so smaller ones would not cover it.
    pub fn can_be_split(&self, layout: &Layout) -> bool {
        self.layout.fields.iter().all(|field| {
            let is_aligned =
                (self.offset + field.offset as u64).is_multiple_of(field.scalar.size() as u64);
            is_aligned
                && layout.stride <= field.scalar.size()
                && SCALARS.word(field.scalar).is_some()
        })
    }

    /// Into runs of scalars that lie side by side and have one tolerance.
    fn split(&self) -> Vec<Self> {
        let mut runs: Vec<Self> = Vec::new();

        for (index, &value) in self.values.iter().enumerate() {
            let field = self.layout.field(index);
            let offset = self.offset + field.offset as u64;
            let layout = Layout::of_data(DataType::vector(field.scalar, 1));
            let relation = self.relation_at(index);

            match runs.last_mut() {
                Some(run)
                    if run.end() == offset && run.layout == layout && run.relation == relation =>
                {
                    run.values.push(value);
                }
                _ => runs.push(Self {
                    buffer: self.buffer,
                    offset,
                    layout,
                    rows: 1,
                    relation,
                    values: vec![value],
                }),
            }
        }
        runs
    }

    fn end(&self) -> u64 {
        self.offset + self.layout.field(self.values.len()).offset as u64
    }

    fn relation_at(&self, index: usize) -> Relation {
        match &self.relation {
            Relation::Equal(tolerances) if !tolerances.is_empty() => {
                let row = if tolerances.len() == 4 { index % self.rows % 4 } else { 0 };
                Relation::Equal(vec![tolerances[row]])
            }
            other => other.clone(),
        }
    }

    pub fn into_actions(
        self,
        case: &mut Case,
        copies: &mut BTreeMap<(BufferId, &str), BufferId>,
        refusals: &mut Refusals,
    ) -> Vec<Action> {
        let source = Arc::clone(&case.buffers[&self.buffer]);
        let layout = Layout::of(source.element);
        if layout.as_ref().is_some_and(|layout| self.is_direct(layout)) {
            return vec![self.expectation()];
        } else if !layout.as_ref().is_some_and(|layout| self.can_be_split(layout)) {
            refusals.add("expected values that do not line up with the elements of their buffer");
            return Vec::new();
        }

        let mut actions = Vec::new();
        for mut run in self.split() {
            if layout.as_ref() != Some(&run.layout) {
                let scalar = run.layout.field(0).scalar;
                let word = SCALARS.word(scalar).unwrap_or_default();
                let to = *copies.entry((self.buffer, word)).or_insert_with(|| {
                    let zeros = vec![0; source.contents.len().next_multiple_of(scalar.size())];
                    case.add_buffer(Buffer::new(
                        format!("{}_as_{word}", source.name),
                        element_of(scalar),
                        zeros,
                    ))
                });

                let copy = Action::Copy { from: self.buffer, to };
                if !actions.contains(&copy) {
                    actions.push(copy);
                }
                run.buffer = to;
            }
            actions.push(run.expectation());
        }
        actions
    }

    fn expectation(self) -> Action {
        let relation = self.relation_at(0);
        let Self { buffer, offset, values, .. } = self;
        Action::Expect(Expectation::Values { buffer, offset, read_as: None, relation, values })
    }
}
