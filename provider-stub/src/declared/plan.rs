//! How terraform-plugin-framework 1.19 plans a change. Every type of the stub is planned here.
//!
//! Its known flaws are kept on purpose, since an author needs to meet them: defaults and unknowns
//! find a set's member in the configuration by its whole value, and plan modifiers find the state
//! of a list's or a set's member by its position.

use std::collections::HashMap;

use tfprobe_model::schema::Nesting;
use tfprobe_model::{AttributePath, PathStep, Value};

use super::Problem;
use super::field::{Field, PlanModifier, at_step, map_fields, map_objects, typed};
use crate::attributes::ObjectAttributes;
use crate::failure::Failure;

pub(crate) struct Planned {
    pub state: Value,
    /// Whether the proposal, with its defaults, differs from the prior state. It is true for a
    /// create.
    pub changed: bool,
    pub requires_replace: Vec<AttributePath>,
}

/// Plans a change as the framework does. `proposed` is the engine's merge of the configuration and
/// the prior state, and `private` has the keys of the private state.
pub(crate) fn plan(
    fields: &[Field],
    prior: &Value,
    proposed: &Value,
    config: &Value,
    private: &Value,
) -> Result<Planned, Problem> {
    let mut state = transform(fields, proposed, Lookup::Found(config), &with_default)?;
    let changed = fields
        .iter()
        .any(|field| !field.is_same(state.attribute(&field.name), prior.attribute(&field.name)))
        || state.is_null() != prior.is_null();
    if changed {
        state = transform(fields, &state, Lookup::Found(config), &unknown_if_computed)?;
    }
    refuse_repeats(fields, &state)?;
    let mut modifiers = Modifiers { config, prior, private, requires_replace: Vec::new() };
    let state = modifiers.run(fields, &state, config, prior, &Place::default())?;
    let mut requires_replace = modifiers.requires_replace;
    requires_replace.sort();
    requires_replace.dedup();
    Ok(Planned { state: typed(fields, &state), changed, requires_replace })
}

/// How far a path of the plan leads in the configuration.
#[derive(Clone, Copy)]
enum Lookup<'a> {
    Found(&'a Value),
    /// The path cannot be followed beyond this value.
    StoppedAt(&'a Value),
}

impl<'a> Lookup<'a> {
    fn then(self, step: impl FnOnce(&'a Value) -> Option<&'a Value>) -> Self {
        match self {
            Self::Found(value) => step(value).map_or(Self::StoppedAt(value), Self::Found),
            stopped => stopped,
        }
    }
}

/// Visits each field after those inside it.
fn transform(
    fields: &[Field],
    object: &Value,
    config: Lookup,
    visit: &impl Fn(&Field, Value, Lookup) -> Value,
) -> Result<Value, Problem> {
    map_fields(fields, object, |field, value| {
        let config = config.then(|parent| parent.get(&field.name));
        let members: HashMap<_, _> = match (config, field.nesting()) {
            (Lookup::Found(set), Some(Nesting::Set)) => {
                set.children().map(|(_, member)| (member.to_string(), member)).collect()
            }
            _ => HashMap::new(),
        };
        let value = map_objects(field, value, |step, object| {
            let config = config.then(|whole| match (field.nesting(), step) {
                (Some(Nesting::Set), _) => {
                    members.get(&typed(field.children(), object).to_string()).copied()
                }
                (_, Some(step)) => whole.child(step),
                (_, None) => Some(whole),
            });
            transform(field.children(), object, config, visit)
        })?;
        Ok(visit(field, value, config))
    })
}

fn with_default(field: &Field, value: Value, config: Lookup) -> Value {
    match (&field.default, config) {
        _ if field.write_only => Value::null(field.ty().clone()),
        (Some(_), Lookup::Found(given)) if !given.is_null() => value,
        (Some(default), _) => default.clone(),
        (None, _) => value,
    }
}

fn unknown_if_computed(field: &Field, value: Value, config: Lookup) -> Value {
    let (Lookup::Found(reached) | Lookup::StoppedAt(reached)) = config;
    match reached.is_null() && field.presence.is_computed() && field.default.is_none() {
        true => Value::unknown(field.ty().clone()),
        false => value,
    }
}

/// Refuses a set with two equal members, which defaults can bring about.
fn refuse_repeats(fields: &[Field], object: &Value) -> Result<(), Failure> {
    for field in fields {
        let value = object.attribute(&field.name);
        let objects = field.objects(value);
        if field.nesting() == Some(Nesting::Set)
            && field.typed(value).children().count() < objects.len()
        {
            let detail = format!("Two members of {} are planned with the same value.", field.name);
            return Err(Failure::new("Duplicate Set Element", detail));
        }
        objects.iter().try_for_each(|(_, object)| refuse_repeats(field.children(), object))?;
    }
    Ok(())
}

/// A path as the protocol can carry it. It has no step into a set, so it ends at the first one.
#[derive(Clone, Default)]
struct Place {
    path: AttributePath,
    is_in_a_set: bool,
}

impl Place {
    fn below(&self, step: Option<&PathStep>, enters_a_set: bool) -> Self {
        let mut place = self.clone();
        place.is_in_a_set |= enters_a_set;
        if !place.is_in_a_set {
            place.path.0.extend(step.cloned());
        }
        place
    }
}

/// The plan modifiers of one resource, with its whole configuration and prior state.
struct Modifiers<'a> {
    config: &'a Value,
    prior: &'a Value,
    private: &'a Value,
    requires_replace: Vec<AttributePath>,
}

/// The values of one field.
struct FieldValues<'a> {
    config: &'a Value,
    state: &'a Value,
    planned: Value,
}

impl Modifiers<'_> {
    /// Runs the plan modifiers. A field's own modifiers run before those of the fields inside it.
    fn run(
        &mut self,
        fields: &[Field],
        planned: &Value,
        config: &Value,
        state: &Value,
        place: &Place,
    ) -> Result<Value, Problem> {
        map_fields(fields, planned, |field, planned| {
            let (config, state) = (config.attribute(&field.name), state.attribute(&field.name));
            let place = place.below(Some(&PathStep::Key(field.name.clone())), false);
            let mut values = FieldValues { config, state, planned: planned.clone() };
            for modifier in &field.modifiers {
                if let PlanModifier::Plans(formula) = modifier {
                    let mut names = self.names(field, &values);
                    names.push(("unknown", Value::UNKNOWN));
                    values.planned = formula.call(&names)?;
                } else if self.prior.is_null() {
                    continue;
                } else if keeps_state(modifier, &values) {
                    values.planned = state.clone();
                } else if self.replaces(modifier, field, &values)? {
                    self.requires_replace.push(place.path.clone());
                }
            }
            map_objects(field, &values.planned, |step, object| {
                let place = place.below(step, field.nesting() == Some(Nesting::Set));
                let (config, state) = (at_step(config, step), at_step(state, step));
                self.run(field.children(), object, config, state, &place)
            })
        })
    }

    /// What the formula of a modifier can use.
    fn names(&self, field: &Field, values: &FieldValues) -> Vec<(&'static str, Value)> {
        vec![
            ("config_value", as_shown(field, values.config)),
            ("state_value", as_shown(field, values.state)),
            ("plan_value", as_shown(field, &values.planned)),
            ("config", self.config.clone()),
            ("prior", self.prior.clone()),
            ("private", self.private.clone()),
        ]
    }

    fn replaces(
        &self,
        modifier: &PlanModifier,
        field: &Field,
        values: &FieldValues,
    ) -> Result<bool, Problem> {
        Ok(match modifier {
            PlanModifier::Plans(_)
            | PlanModifier::UseStateForUnknown
            | PlanModifier::UseNonNullStateForUnknown => false,
            _ if field.is_same(&values.planned, values.state) => false,
            PlanModifier::RequiresReplace => true,
            PlanModifier::RequiresReplaceIfConfigured => !as_shown(field, values.config).is_null(),
            PlanModifier::RequiresReplaceIf(condition) => {
                condition.call(&self.names(field, values))?.as_bool() != Some(false)
            }
        })
    }
}

fn keeps_state(modifier: &PlanModifier, values: &FieldValues) -> bool {
    let applies = match modifier {
        PlanModifier::UseStateForUnknown => true,
        PlanModifier::UseNonNullStateForUnknown => !values.state.is_null(),
        _ => false,
    };
    applies && values.planned.is_unknown() && !values.config.is_unknown()
}

/// The framework shows a provider an empty list or set of blocks as null.
fn as_shown(field: &Field, value: &Value) -> Value {
    match value.items() {
        Some([]) | None if field.is_repeated_block() && !value.is_unknown() => {
            Value::null(field.ty().clone())
        }
        _ => field.typed(value),
    }
}
