//! The command line.

mod app;
mod checkup;
mod completions;
mod diff;
mod doctor;
pub mod exit;
pub mod flags;
pub mod input_flags;
mod list;
mod new;
pub mod report;
pub mod run;
mod starter;
mod stub;
pub mod version_file;

pub use app::main;
