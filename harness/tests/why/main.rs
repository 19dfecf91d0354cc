//! `tfprobe why` and `tfprobe upgrade`, on plans that real engines make.

#[path = "../support/mod.rs"]
mod support;

mod apply_order;
mod chains;
mod documented;
mod editable;
mod edits;
mod edits_base;
mod finding_plans;
mod from_state;
mod generator;
mod hazards;
mod in_ci;
mod inputs;
mod moved;
mod project;
mod random;
mod remedies;
mod reported;
mod uncertain_causes;
mod upgrade;
mod upgrade_copy;
mod upgrade_random;
mod worlds;
