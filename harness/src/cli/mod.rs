//! The command line.

mod app;
mod atlas;
mod completions;
mod diff;
mod doctor;
mod evidence;
mod exit;
mod flags;
mod forces;
mod impact;
mod input_flags;
mod list;
mod new;
mod report;
mod run;
mod stub;
mod upgrade;
mod version_file;
mod why;
mod why_input;

pub use app::main;
