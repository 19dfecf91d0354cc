//! The `tfprobe` program, driven as a user drives it, on real engines.

#[path = "../support/mod.rs"]
mod support;

mod action;
mod atlas;
mod breakdowns;
mod canaries;
mod changes;
mod checks;
mod commands;
#[cfg(target_os = "linux")]
mod confinement;
mod daily;
mod declared;
mod documents;
#[cfg(target_os = "linux")]
mod earned;
mod engine_inputs;
mod evidence;
mod faults;
#[cfg(target_os = "linux")]
mod forces;
mod framework;
mod history;
mod impact;
mod input;
mod install;
mod isolation;
mod launches;
mod log;
mod mistakes;
#[cfg(target_os = "linux")]
mod offline;
mod printed_commands;
#[cfg(target_os = "linux")]
mod private_values;
mod providers;
mod relay;
#[cfg(target_os = "linux")]
mod release_check;
mod released;
mod reports;
mod schemas;
mod secrets;
#[cfg(target_os = "linux")]
mod simulation;
#[cfg(target_os = "linux")]
mod soak;
mod surroundings;
mod teardown;
mod vacuous;
mod verdicts;
