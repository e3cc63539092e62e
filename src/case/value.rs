//! The small types that all parts of a case use.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use reducer_passes::reflect::Unsupported;

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);
    )*};
}

ids!(ShaderId, BufferId, SamplerId, AccelerationStructureId, PipelineId, CommandId);

/// In the order of the file.
pub type Parts<Id, Part> = BTreeMap<Id, Arc<Part>>;

/// A float that is compared by its bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Float(pub f32);

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Float {}

impl Hash for Float {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

/// State that the model has no field for, by its name in the format that it came from.
///
/// For an archive, a key is a structure's type in a `pNext` chain or the name of a field, and a
/// value is JSON. A reduction may drop an entry, and a format that cannot hold one names it.
pub type Extras = BTreeMap<String, Arc<str>>;

/// The key, in a case's extras, of the names and versions of the application and its engine.
pub const APPLICATION_INFO: &str = "applicationInfo";

/// The part of a case that another refers to.
pub fn part<'a, Id: Ord, Part>(
    parts: &'a Parts<Id, Part>,
    id: Option<Id>,
    noun: &str,
) -> Result<&'a Part, Unsupported> {
    let found = id.and_then(|id| parts.get(&id)).map(|part| &**part);
    found.ok_or_else(|| Unsupported(format!("the case lacks the {noun} that it refers to")))
}
