//! Fossilize's hash of each kind of object, from its JSON.
//!
//! The order of the fields is Fossilize's, and follows no rule.

mod chain;
mod graphics;
mod hasher;
mod objects;

pub use objects::{module_hash, object_hash};
