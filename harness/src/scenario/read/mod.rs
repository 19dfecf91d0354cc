//! Scenario files: finding them, checking them, and turning one into the steps of a case.

mod assertion;
mod command_line;
mod common;
mod declared;
mod discover;
mod engines;
mod excerpt;
mod fault;
mod file;
mod late;
mod late_check;
mod message;
mod outside;
mod providers;
mod reader;
mod reimport;
mod scenario;
mod secrets;
mod step;

pub use assertion::{ActionCheck, Assertion, Check, ObjectCheck, Target, Wanted};
pub use command_line::CommandLine;
pub use discover::{DEFAULT_SUITE, discover, discover_each, unpack_folder_of};
pub use excerpt::{Base, Excerpt};
pub use late::{LateExpression, LateNames, Observed};
pub use late_check::LateCheck;
pub use message::Message;
pub use outside::{During, Outside};
pub use reimport::Reimport;
pub use scenario::Scenario;
pub use step::Step;
