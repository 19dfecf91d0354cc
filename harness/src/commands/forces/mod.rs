//! `tfprobe forces`: asks a provider what changing each argument of a resource does.
//!
//! `survey` goes through the types, with processes from `pool`, and `resource_type` plans the work on
//! one. `arguments` lays out its schema, and `configuration` writes values into it. `negotiation` finds
//! configurations that the provider accepts, by meeting its `demands`. `trial` then changes one
//! argument at a time, `siblings` does so again in fuller blocks, and `batch` changes many at a time.

mod arguments;
mod batch;
mod candidates;
mod command;
mod configuration;
mod demands;
mod kinds;
mod negotiation;
mod pool;
mod resource_type;
mod siblings;
mod stored;
mod survey;
#[cfg(test)]
mod tests;
mod text;
mod trial;

pub use command::{Arguments, main};
pub use survey::{Target, survey};
