//! What only Linux, with glibc, makes quick.

pub mod fork_server;
mod return_addresses;
