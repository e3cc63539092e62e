//! Carries out steps: those on values alone, those of one invocation, and those of several.

mod atomics;
mod collective;
mod componentwise;
mod control;
mod executor;
mod frame;
mod images;
mod loads;
mod non_finite;
mod packing;
mod pointers;
mod sampling;
mod values;

pub(super) use collective::Tangle;
pub(super) use executor::{Executor, Group, Invocation, State};
pub(super) use values::compute;
