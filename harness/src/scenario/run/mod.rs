//! Carries out a scenario's steps in a session, and gathers what the judge needs.

mod case;
mod case_run;
mod faults;
mod inventions;
mod outside;
mod step;
mod types;
mod validity;

pub use case_run::CaseRun;
pub use step::Start;
