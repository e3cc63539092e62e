//! Amber scripts, on real drivers.
