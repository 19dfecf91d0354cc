//! Chooses what to explain, and says what the plan and the source lack.

use std::collections::BTreeSet;
use std::rc::Rc;

use tfprobe_config::tree::{Definitions, ModulePath};
use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, ActionSummary, Address};

use crate::causes::{Blocked, CauseTracer, find_unplanned, find_without_provider};
use crate::chain::{Coverage, Explained, Explanation, Hazard, Hop, Note};
use crate::edits::{Base, EditFinder, with_finder};
use crate::graph::Redact;
use crate::hazards;
use crate::objects::{Object, Objects};
use crate::provenance::ValueTracer;
use crate::source::Sources;
use crate::stack::with_stack;

#[derive(Debug, thiserror::Error)]
pub enum ExplainError {
    #[error("the {}plan has no {address}", adjective(*coverage))]
    NotInPlan {
        address: Address,
        coverage: Coverage,
        /// What the plan does have.
        known: Vec<Address>,
    },
}

fn adjective(coverage: Coverage) -> String {
    if coverage == Coverage::Complete { String::new() } else { format!("{coverage} ") }
}

#[derive(Clone, Copy)]
pub enum Asked<'a> {
    /// The destroyed objects, and the updates that may turn into replacements.
    Destroyed,
    /// The destroyed objects, and the root outputs that change or go.
    DestroyedAndOutputs,
    /// An instance, or all those of a block or module, whatever their action.
    About(&'a Address),
    /// Exactly these instances, whatever their actions.
    Among(&'a [Address]),
}

impl Asked<'_> {
    /// `hazards` are those that the object's change brings about.
    fn includes(self, object: &Object, hazards: &[Hazard]) -> bool {
        match self {
            Self::About(address) => {
                let own = [Some(&object.address), object.moved_from].into_iter().flatten();
                own.chain(hazards.iter().map(|hazard| &hazard.address))
                    .any(|own| address.contains(own))
            }
            Self::Among(addresses) => addresses.contains(&object.address),
            _ if !hazards.is_empty() => true,
            Self::DestroyedAndOutputs if object.is_output() => {
                matches!(object.action, Action::Update | Action::Delete)
            }
            _ => {
                object.is_resource()
                    && matches!(
                        object.action.into(),
                        ActionSummary::Replace | ActionSummary::Delete
                    )
            }
        }
    }
}

/// Explains the objects that are asked about. With a base, each root cause has the edits since
/// then that lead to it.
pub fn explain_against(
    plan: &Plan,
    sources: &Sources,
    base: Option<&Base>,
    asked: Asked,
    redactor: &dyn Redact,
) -> Result<Explanation, ExplainError> {
    with_stack(|| {
        let objects = Objects::of(plan);
        let root = sources.load(plan);
        let find = |edits: Option<&EditFinder>| {
            find_chains(&objects, (sources, &root), edits, asked, redactor)
        };
        let (Some(base), None) = (base, &root.no_source) else { return find(None) };
        with_finder(base, &objects, (sources, &root), |finder| find(Some(finder))).unwrap_or_else(
            |error| {
                let mut explanation = find(None)?;
                explanation
                    .notes
                    .push(format!("No edit is named: the base cannot be read ({error})."));
                Ok(explanation)
            },
        )
    })
}

fn find_chains(
    objects: &Objects,
    (sources, root): (&Sources, &Rc<Definitions>),
    edits: Option<&EditFinder>,
    asked: Asked,
    redactor: &dyn Redact,
) -> Result<Explanation, ExplainError> {
    let plan = objects.plan;
    let values = ValueTracer::new(objects, root.clone(), sources);
    let is_edited = |hop: &Hop| edits.is_some_and(|finder| finder.accounts_for(hop));
    let mut tracer = CauseTracer::new(&values, &is_edited);
    let mut blocked = Vec::new();
    let mut missing = Vec::new();
    find_unplanned(&values, &values.root, &mut blocked, &mut missing);
    // A plan that destroys everything passes over what is not there.
    let destroys_all = objects.all.iter().any(|object| {
        object.action == Action::Delete
            && object.reason.is_none()
            && !object.is_deposed
            && !object.is_output()
    });
    if destroys_all {
        missing.clear();
    }
    let left_out =
        objects.all.iter().filter(|object| !object.is_planned && object.address.is_managed());
    missing.extend(left_out.map(|object| object.address.to_string()));
    if !plan.may_have_failed() {
        blocked.clear();
    }
    blocked.extend(find_without_provider(&values));
    let (coverage, mut notes) = coverage(plan, &blocked, &missing);
    notes.extend(sourceless(&ModulePath::default(), root));

    let is_about =
        |address: &Address| matches!(asked, Asked::About(asked) if asked.contains(address));
    blocked.retain(|block| !matches!(asked, Asked::About(_)) || is_about(&block.address));
    let is_blocked = |object: &Object| {
        !object.is_planned && blocked.iter().any(|block| block.address.contains(&object.address))
    };
    let dependencies = tracer.dependencies.clone();
    let mut beyond = hazards::find(objects, &dependencies);
    let hazards_of = |id: &usize| beyond.of.get(id).map_or(&[][..], Vec::as_slice);
    let ids: Vec<_> = (0..objects.all.len())
        .filter(|id| asked.includes(&objects[*id], hazards_of(id)) && !is_blocked(&objects[*id]))
        .collect();
    if let Asked::About(address) = asked
        && ids.is_empty()
        && blocked.is_empty()
    {
        let known = objects.all.iter().map(|object| object.address.clone()).collect();
        return Err(ExplainError::NotInPlan { address: address.clone(), coverage, known });
    }

    let mut ends: Vec<_> = ids.iter().map(|id| tracer.trace(*id)).collect();
    ends.extend(blocked.iter().map(|block| tracer.trace_blocked(block)));
    tracer.name_root_causes();
    let mut orders = tracer.orders(&ids);
    if let Some(edits) = edits {
        edits.annotate(&mut tracer.graph);
        orders.values_mut().for_each(|order| *order = edits.with_order_edits(order));
    }
    let explained = |address: &Address, action| Explained {
        address: address.clone(),
        action,
        deposed: false,
        notes: Vec::new(),
        forced_by: Vec::new(),
        order: None,
        hazards: Vec::new(),
        absent: None,
        chains: Vec::new(),
    };
    let planned = ids.iter().map(|id| {
        let object = &objects[*id];
        let is_left_out = !object.is_planned && object.address.is_managed();
        let mut notes = Vec::from_iter(beyond.notes.remove(id));
        if let Some(from) = object.moved_from
            && object.stays()
        {
            notes.push(Note::from(format!("it is moved here from {from}")));
        }
        if is_left_out && object.sides.has_drifted() {
            notes.push("it changed outside the engine".into());
        }
        if object.action == Action::NoOp && !is_left_out {
            notes.extend(tracer.why_unchanged(*id));
        }
        let action = if is_left_out { ActionSummary::Unplanned } else { object.action.into() };
        Explained {
            deposed: object.is_deposed,
            notes,
            forced_by: object.forced_by(),
            order: orders.remove(id),
            hazards: beyond.of.remove(id).unwrap_or_default(),
            absent: beyond.absences.remove(id),
            ..explained(&object.address, action)
        }
    });
    let unplanned = blocked.iter().map(|block| explained(&block.address, ActionSummary::Unplanned));
    let mut changes: Vec<_> = planned.chain(unplanned).collect();

    for (change, chains) in changes.iter_mut().zip(tracer.graph.chains(&ends, redactor)) {
        redactor.explained(change);
        change.chains = chains;
    }
    notes.iter_mut().for_each(|note| redactor.keys_in(note));
    Ok(Explanation { plan: coverage, notes, changes })
}

fn coverage(plan: &Plan, blocked: &[Blocked], missing: &[String]) -> (Coverage, Vec<String>) {
    let lacks = match missing {
        [] => String::new(),
        [only] => format!(" It leaves out {only}."),
        [first, rest @ ..] => format!(" It leaves out {first} and {} more.", rest.len()),
    };
    if plan.errored {
        (
            Coverage::Failed,
            vec![format!(
                "This plan failed, so it shows only what was planned before the error.{lacks}"
            )],
        )
    } else if plan.complete == Some(false) || !missing.is_empty() || !blocked.is_empty() {
        let note = format!(
            "This plan is partial: it was targeted, only refreshes, or failed part of the way.{lacks}"
        );
        (Coverage::Partial, vec![note])
    } else {
        (Coverage::Complete, Vec::new())
    }
}

/// Returns a note for each topmost module that has no source.
fn sourceless(path: &ModulePath, module: &Definitions) -> BTreeSet<String> {
    let Some(why) = &module.no_source else {
        let children = module.children.iter();
        return children.flat_map(|(name, child)| sourceless(&path.child(name), child)).collect();
    };
    let note = match path.call() {
        Some(call) => {
            format!("There is no source for {call} ({why}), so hops in it are uncertain.")
        }
        None => format!(
            "There is no source ({why}), so some hops are uncertain and none has a line. Name its \
             folder with --config."
        ),
    };
    [note].into()
}
