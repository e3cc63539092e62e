//! Modules of every stage, on real drivers.
