//! Runs the built program as a user would, with real tools, processes and signals.

#![cfg(unix)]

mod agreement;
mod amber;
mod anonymise;
mod archive_builder;
mod archives;
mod cases;
mod command;
mod device_needs;
mod drop_in;
mod examples;
mod flags;
mod flaky;
mod formats;
mod inspect;
mod interpreted;
mod interpreter;
mod jobs;
mod keep_defined;
mod kept_values;
mod library;
mod mistakes;
mod odd_modules;
mod other_bugs;
mod outputs;
mod processes;
mod ready_made;
mod results;
mod resume;
mod same_crash;
mod search;
mod seeded_shaders;
mod stages;
mod static_rules;
mod support;
mod triage;
mod triage_store;
mod undefined;
mod validity;
mod vkrunner;
mod vulkan;
mod vulkan_archives;
mod vulkan_commands;
mod wrong_code;
