pub mod dependence;
pub mod evolution;
pub mod liveness;
pub mod steering;
