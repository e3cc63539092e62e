pub mod calls;
pub mod constructs;
pub mod loops;
pub mod references;
pub mod schedule;
