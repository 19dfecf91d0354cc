//! The configurations that one case of an upgrade compares.

use tfprobe_model::Address;
use tfprobe_results::StepCommand;
use tfprobe_session::Setup;
use tfprobe_session::configuration::{Example, Gap};

use crate::cases::{Doings, StepRecord};

pub(super) const NEW_EXAMPLE: &str = "plan the working tree's example";

pub(super) struct Sides<'a> {
    /// The commit's configuration, which is applied.
    pub old: Side<'a>,
    /// What is then planned from that state, in order.
    pub new: Vec<Side<'a>>,
    /// What no plan of these sides can show.
    pub gaps: Vec<Gap>,
}

pub(super) struct Side<'a> {
    pub name: String,
    pub role: Role<'a>,
    pub setup: Setup,
    /// How tfprobe has adapted the configuration.
    pub adaptations: Doings,
}

#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    /// A root module or an example, at the commit.
    Applied(Option<&'a Example>),
    /// A root module at the commit, which is only planned, since the user has given its state.
    Deployed,
    WorkingTree,
    /// The commit's example as it is, calling the working tree's module.
    Example(&'a Example),
    /// The commit's example without what no longer fits the working tree's module.
    AdaptedExample(&'a Example),
    /// The working tree's example, which stands for a caller who has followed the upgrade guide. It
    /// is planned only if the commit's no longer plans.
    NewExample,
}

impl Sides<'_> {
    pub fn all(&self) -> impl Iterator<Item = &Side<'_>> {
        std::iter::once(&self.old).chain(&self.new)
    }
}

impl<'a> Side<'a> {
    /// `from` names the commit.
    pub fn new(role: Role<'a>, setup: Setup, from: &str) -> Self {
        let name = match role {
            Role::Applied(_) => format!("apply {from}"),
            Role::Deployed => format!("plan {from} from the state"),
            Role::NewExample => NEW_EXAMPLE.to_owned(),
            Role::WorkingTree => "plan the working tree".to_owned(),
            Role::Example(_) => "plan it with the new module".to_owned(),
            Role::AdaptedExample(_) => "plan what still fits the new module".to_owned(),
        };
        Self { name, role, setup, adaptations: Doings::default() }
    }

    /// Whether it calls the new module, which may refuse it. That is then a finding.
    pub fn is_an_example(&self) -> bool {
        matches!(self.role, Role::Example(_) | Role::AdaptedExample(_) | Role::NewExample)
    }

    /// Whether the configuration lacks this only because it was left out of an example.
    pub fn leaves_out(&self, address: &Address) -> bool {
        let Role::AdaptedExample(example) = self.role else { return false };
        example.incompatible_blocks.iter().any(|block| block.contains(address))
    }

    pub fn as_step(&self) -> StepRecord<'_> {
        let is_applied = matches!(self.role, Role::Applied(_));
        let command = if is_applied { StepCommand::Apply } else { StepCommand::Plan };
        StepRecord { name: &self.name, command, does: &self.adaptations, setup: &self.setup }
    }
}
