//! Typed indices, and the tables, graphs and trees over them. Nothing here knows SPIR-V.

mod ancestors;
mod dominators;
mod fingerprint;
mod graph;
mod index;
mod lengauer_tarjan;
mod lists;
mod slice;
mod table;
mod union_find;

pub use ancestors::Ancestors;
pub use dominators::DominatorTree;
pub use fingerprint::{fingerprint, unordered_fingerprint};
pub use graph::Graph;
pub(crate) use index::index_type;
pub use index::{Idx, Span, SpanIter};
pub use lists::Lists;
pub use slice::{BackwardSlice, DependenceGraph, Reached};
pub use table::{IndexSet, Table};
pub use union_find::UnionFind;
