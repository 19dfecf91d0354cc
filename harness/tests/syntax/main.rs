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
    let Ok(text) = std::env::var("TFPROBE_SYNTAX_SEEDS") else { return 0..1 };
    let (first, end) = text.split_once("..").expect("TFPROBE_SYNTAX_SEEDS is a range like 1..50");
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    assert!(!seeds.is_empty(), "TFPROBE_SYNTAX_SEEDS holds no seed");
    seeds
}
