//! The parser and the module loader, held to what the engines accept and read.
//!
//! `TFPROBE_SYNTAX_SEEDS=1..50` runs the generated tests with those seeds instead of the usual one.

#[path = "../support/mod.rs"]
mod support;

mod corpus;
mod engine;
mod generated;
mod generator;
mod overrides;
mod program;

fn seeds() -> std::ops::Range<u64> {
    support::seeds("TFPROBE_SYNTAX_SEEDS", 0..1)
}
