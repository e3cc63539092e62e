//! Runs the built program as a user would, with real tools, processes and signals.

mod command;
mod drop_in;
mod examples;
mod flaky;
mod formats;
mod inspect;
mod interpreter;
mod jobs;
mod keep_defined;
mod kept_values;
mod library;
mod mistakes;
mod odd_modules;
mod outputs;
mod processes;
mod ready_made;
mod resume;
mod same_crash;
mod search;
mod seeded_shaders;
mod support;
mod triage;
mod triage_store;
mod validity;
mod vulkan;
