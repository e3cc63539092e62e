pub mod entry_points;
pub mod orphans;
pub mod requirements;
