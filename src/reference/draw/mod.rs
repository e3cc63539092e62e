//! A draw: vertices, triangles, fragments, and what becomes of those in the attachments.

mod blend;
mod clip;
mod fragments;
mod launch;
mod targets;
mod triangle;
mod vertices;

pub use launch::Draw;
pub use targets::clear;
