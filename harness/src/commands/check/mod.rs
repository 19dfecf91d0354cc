//! `tfprobe check`: one answer for a change, across every root that it reaches.
//!
//! `discovery` finds the `deployments` with the help of `settings`, and `links` finds which reads which.
//! `runner` takes each that the change reaches through an upgrade, upstream first, and `trial` sets one
//! up, after `terragrunt` has evaluated it if it is a unit. `crossing` joins the chains of two roots, and
//! `findings` turns a case into what `stored` holds. `text`, `comment`, `sarif` and `page` show that.
//! `unit` lends all this to the commands that are given one Terragrunt unit.

mod command;
mod comment;
mod crossing;
mod deployments;
mod discovery;
mod findings;
mod links;
mod page;
mod runner;
mod sarif;
mod settings;
mod stored;
mod terragrunt;
mod text;
mod trial;
mod unit;

pub use command::{Arguments, main, merge_shards};
pub use stored::is_stored_at;
pub use unit::{base_of_unit, evaluate_unit, upgrade_unit};
