//! A release is for every caller. So each edited block that no example instantiates is tried with
//! inputs that switch it on, and what cannot be reached is listed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_analysis::{Account, FreeInputs, Reachability, SourceBlock};
use tfprobe_config::eval::Environment;
use tfprobe_config::load::normalized;
use tfprobe_config::tree::BlockName;
use tfprobe_model::Value;
use tfprobe_model::plan::Plan;
use tfprobe_results::{Case, Combination, Outcome, Verdict};
use tfprobe_session::Session;
use tfprobe_session::configuration::{Gap, Repository};
use tfprobe_system::error::Result;

use super::sides::Side;
use super::verdict::{judgement, untried};
use crate::commands::impact::{Input, inputs_of};
use crate::report::problem::first_error;

/// The matrix key under which a case names the inputs that tfprobe has chosen for it.
pub const WITH: &str = "with";

/// A block, with its module's place in the repository.
type RepositoryBlock = (PathBuf, BlockName);

/// Which edited blocks one case has tried.
#[derive(Default)]
pub(super) struct Coverage {
    tried: BTreeSet<RepositoryBlock>,
    untried: Vec<UntriedBlock>,
}

struct UntriedBlock {
    block: RepositoryBlock,
    place: String,
    /// Inputs with which the case would have tried it.
    inputs: Option<FreeInputs>,
}

impl Coverage {
    /// `plan` is that of `side`, and the session's last.
    pub fn of(
        session: &Session,
        repository: &Repository,
        side: &Side,
        plan: &Plan,
        account: &Account,
    ) -> Result<Self> {
        let root = side.setup.configuration.root();
        let place_of = |folder: &str| normalized(&root.join(folder));
        let in_repository = |source: &SourceBlock| (place_of(&source.folder), source.name.clone());

        let environment = Environment::new(plan.engine());
        let modules = RefCell::new(BTreeMap::<String, Vec<Input>>::new());
        let other_values = |folder: &str, name: &str, present: &Value| {
            let mut modules = modules.borrow_mut();
            let inputs = modules
                .entry(folder.to_owned())
                .or_insert_with(|| inputs_at(repository, &place_of(folder), &environment));
            let input = inputs.iter().find(|input| input.name == name);
            input.map(|input| input.other_values(present, &environment)).unwrap_or_default()
        };
        let mut blocks = account.switched_off.clone();
        // A changed default counts only in an example, which calls the module as its users do.
        blocks.retain(|off| {
            side.is_an_example() || !matches!(off.block.name, BlockName::Variable(_))
        });
        blocks.retain(|off| !side.leaves_out(&off.block.to_address()));
        let found = session.reachability(plan, &blocks, side.is_an_example(), &other_values)?;
        let untried = blocks.into_iter().zip(found).filter_map(|(off, reachability)| {
            let inputs = match reachability {
                Reachability::Never => return None,
                Reachability::NotFound => None,
                Reachability::With(inputs) => Some(inputs),
            };
            let place = repository.shown(&place_of(&off.place)).display().to_string();
            Some(UntriedBlock { block: in_repository(&off.source), place, inputs })
        });
        Ok(Self {
            untried: untried.collect(),
            tried: account.in_use.iter().map(in_repository).collect(),
        })
    }
}

/// Returns the variables of the commit's module at this place.
pub(super) fn inputs_at(
    repository: &Repository,
    place: &Path,
    environment: &Environment,
) -> Vec<Input> {
    repository
        .module_at_commit(place)
        .map(|module| inputs_of(&module, environment))
        .unwrap_or_default()
}

/// Returns each block that no case has tried, with the position of a case that has met it. The one
/// that needs the fewest other inputs to try it is taken.
fn still_untried<'a>(all: &[&'a Coverage]) -> Vec<(usize, &'a UntriedBlock)> {
    let tried = BTreeSet::from_iter(all.iter().flat_map(|coverage| &coverage.tried));
    let met = all.iter().enumerate().flat_map(|(position, coverage)| {
        coverage.untried.iter().map(move |untried| (position, untried))
    });
    let mut met = Vec::from_iter(met.filter(|(_, untried)| !tried.contains(&untried.block)));
    met.sort_by_key(|(_, untried)| {
        (&untried.block, untried.inputs.as_ref().map_or(usize::MAX, |inputs| inputs.values.len()))
    });
    met.dedup_by_key(|(_, untried)| &untried.block);
    met
}

/// Returns the further cases that would try what these have not.
pub(super) fn further_cases(
    cases: &[Case],
    coverage: &[&Coverage],
) -> Vec<(Combination, FreeInputs)> {
    let mut further = Vec::<(Combination, FreeInputs)>::new();
    for (position, untried) in still_untried(coverage) {
        let Some(inputs) = &untried.inputs else { continue };
        let mut combination = cases[position].matrix.clone();
        combination.insert(WITH.to_owned(), described(inputs).into());
        if further.iter().all(|(known, _)| *known != combination) {
            further.push((combination, inputs.clone()));
        }
    }
    further
}

/// Describes the inputs. Only a boolean's value is shown, since any other may be made from a private one.
fn described(inputs: &FreeInputs) -> String {
    let each = inputs.values.iter().map(|(name, value)| match value.as_ref().map(Value::as_bool) {
        None => format!("the default {name}"),
        Some(Some(flag)) => format!("{name} = {flag}"),
        Some(None) => format!("another {name}"),
    });
    Vec::from_iter(each).join(", ")
}

/// Lists each block that no case has tried, in a case that has met it.
pub(super) fn list_untried(cases: &mut [Case], coverage: &[&Coverage]) {
    for (position, UntriedBlock { block: (_, name), place, inputs }) in still_untried(coverage) {
        let reason = match (name, inputs) {
            (BlockName::Variable(_), _) => {
                format!("the default of {name} has changed, and no case could leave it in place")
            }
            (_, None) => {
                format!("{name} is edited, but no inputs were found that give it an instance")
            }
            (_, Some(inputs)) => format!(
                "{name} is edited, but no case had an instance of it, not even with {}",
                described(inputs)
            ),
        };
        add_gap(
            &mut cases[position],
            &Gap::new(place, format!("{reason}. An example that uses it would settle it")),
        );
    }
}

/// Makes a case that could not run an unsure one. It is for cases whose inputs tfprobe chose, since
/// those may be to blame and not the module.
pub(super) fn excuse_failure(case: &mut Case) {
    if case.verdict != Verdict::Error {
        return;
    }
    let cause = first_error(case);
    let mut seen = case.steps.iter().filter_map(|step| step.observation.as_ref());
    let what = match seen.nth(1) {
        None => "the old module cannot be applied",
        Some(_) => "the old module applies, but the new one cannot be planned",
    };
    case.verdict = Verdict::Pass;
    add_gap(case, &Gap::new("the inputs that tfprobe chose", format!("{what} with them: {cause}")));
}

fn add_gap(case: &mut Case, gap: &Gap) {
    let comparison = untried(gap);
    let Some(step) = case.steps.last_mut() else { return };
    if case.verdict == Verdict::Pass {
        (case.verdict, case.reason) = (Verdict::Unsure, Some(comparison.as_reason(&step.name)));
    }
    let checks = step.judgements.drain(..).flat_map(|judged| judged.checks);
    let checks = checks.filter(|check| check.outcome != Outcome::Untested).chain([comparison]);
    step.judgements = vec![judgement(checks.collect())];
}
