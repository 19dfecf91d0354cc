//! Scenario files: finding them, checking them, and turning one into the steps of a case.

mod assertion;
mod condition;
mod declared;
mod discover;
mod engines;
mod file;
mod message;
mod outside;
mod providers;
mod reader;
mod script;
mod secrets;
mod step;

pub use assertion::{ActionCheck, Assertion, Check, ObjectCheck, Target, Wanted};
pub use condition::{Condition, Observed};
pub use discover::{DEFAULT_SUITE, discover};
pub use message::Message;
pub use outside::{During, JobControl, KubeAction, Outside};
pub use providers::ProviderChoice;
pub use script::{ClusterNeed, Scenario, Script, Simulate};
pub use step::Step;
