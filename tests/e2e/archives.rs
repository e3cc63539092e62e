//! Fossilize archives, on real drivers.
