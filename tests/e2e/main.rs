//! Runs the built program as a user would, with real tools, processes and signals.

mod support;
mod command;
mod ready_made;
mod triage;
mod vulkan;
mod drop_in;
mod examples;
mod flaky;
mod formats;
mod jobs;
mod library;
mod mistakes;
mod outputs;
mod processes;
mod search;
mod validity;
mod kept_values;
mod seeded_shaders;
