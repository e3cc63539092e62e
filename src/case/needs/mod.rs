//! What a case asks of a device, worked out with no device at hand.

mod demands;
mod dynamic_states;
mod graphics;
mod pipelines;
mod registry;
mod resources;
mod selection;
mod stages;
mod whole_case;

pub use demands::{Demand, Demands};
pub use registry::{FeaturePlace, is_registered, needs_instance_extension, structures_of};
pub use selection::{Offer, Selection};
pub use stages::ReflectedStage;
pub use whole_case::requirements;
