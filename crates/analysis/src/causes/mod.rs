//! Works backwards from an object's action to its root causes, adding to the graph as it goes.
//!
//! A [`CauseTracer`] keeps the open questions and the graph. `answers` has its entry points. Each of
//! `action`, `argument`, `deferral`, `forced`, `keys`, `origins` and `providers` has the rules for
//! one kind of question. The other modules know nothing of the tracer: they look at a `Subject`,
//! which is an object with its block, and return what they find.

mod action;
mod answers;
mod argument;
mod deferral;
mod dependencies;
mod forced;
mod keys;
mod leaves;
mod origins;
mod providers;
mod remedies;
mod renames;
mod secrecy;
mod shared;
mod siblings;
mod subject;
mod suspects;
mod tracer;
mod unchanged;
mod unplanned;

pub use dependencies::Dependencies;
pub use tracer::CauseTracer;
pub use unplanned::{Blocked, find_unplanned, find_without_provider};
