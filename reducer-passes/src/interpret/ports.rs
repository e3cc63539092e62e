//! The scalars through which a stage talks to the pipeline.

use rspirv::spirv::BuiltIn;

use crate::semantics::Scalar;

#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub place: Place,
    pub scalar: Scalar,
    pub interpolation: Interpolation,
    pub is_relaxed: bool,
    pub(super) cell: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A number of 64 bits takes two components.
    Location { location: u32, component: u32 },
    /// With the index of the scalar in it.
    BuiltIn(BuiltIn, u32),
    /// Such as the second source of a blend.
    NotModelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Perspective,
    NoPerspective,
    Flat,
}
