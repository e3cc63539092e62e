//! The parts of composite types: members, elements, columns and components.

use crate::analysis::snapshot::Snapshot;
use crate::ir::Id;
use crate::ir::views::{AnyArrayType, AnySequenceType, OpTypeStruct, View};

/// Each of these takes the id of a type.
impl Snapshot {
    /// The type of one part. Only a struct needs the index.
    pub fn part_type(&self, id: Id, index: Option<u64>) -> Option<Id> {
        let composite = self.definition(id)?;

        match OpTypeStruct::of(composite) {
            Some(structure) => structure.members().get(usize::try_from(index?).ok()?),
            None => AnySequenceType::of(composite).map(AnySequenceType::element_type),
        }
    }

    /// How many parts a composite has, if that is fixed.
    pub fn part_count(&self, id: Id) -> Option<u64> {
        match self.definition(id)?.view() {
            View::OpTypeVector(vector) => Some(vector.count().into()),
            View::OpTypeMatrix(matrix) => Some(matrix.count().into()),
            View::OpTypeArray(array) => self.integer(array.length()),
            View::OpTypeStruct(structure) => Some(structure.members().len() as u64),
            _ => None,
        }
    }

    /// The innermost element of an array, or the type itself.
    pub fn without_arrays(&self, id: Id) -> Id {
        let mut current = id;
        while let Some(array) = self.defined_by::<AnyArrayType>(current)
            && self.position_of(array.element_type()) < Some(array.position)
        {
            current = array.element_type();
        }
        current
    }
}
