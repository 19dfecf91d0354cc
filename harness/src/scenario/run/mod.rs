//! Carries out a scenario's steps in a session, and gathers what the judge needs.

mod case;
mod case_run;
mod inventions;
mod outside;
mod step;
mod types;
mod validity;
