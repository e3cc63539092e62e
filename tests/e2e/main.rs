//! Runs the built program as a user would, with real tools, processes and signals.

mod support;

mod command;
mod ready_made;
mod triage;
mod vulkan;
