//! Lets the provider correct what was invented, by planning once more straight after an apply.

use prost::Message;
use tfprobe_model::{AttributePath, Value};
use tfprobe_plugin::CallError;
use tfprobe_plugin::messages::{ChangeMessage, DiagnosticMessage, PlanResponse};

use crate::clues::{Clue, clues_in};
use crate::draft::Invented;
use crate::process::{has_error, is_crash};
use crate::proposal::proposed;
use crate::schemas::TypeSchema;
use crate::session::Session;
use crate::values::{blank, keys, slot, with_part};

/// How often an object is planned again. A provider may report only one bad value at a time.
const MAX_ROUNDS: usize = 8;

impl Session {
    /// Changes only invented values, so that the provider accepts the state and plans no change.
    pub async fn settle(
        &self,
        schema: &TypeSchema,
        config: &Value,
        mut state: Value,
        private: &[u8],
        invented: &mut Invented,
    ) -> Result<Value, CallError> {
        for _ in 0..MAX_ROUNDS {
            if invented.paths.is_empty() {
                break;
            }
            let request = ChangeMessage {
                type_name: schema.name.clone(),
                prior_state: schema.encode(&state)?,
                next_state: schema.encode(&proposed(&schema.block, &state, config))?,
                config: schema.encode(config)?,
                private: private.to_vec(),
            };
            let repairs = match self
                .process
                .plan(request.encode_to_vec().into())
                .await
                .map(|observed| observed.answer)
            {
                Err(error) if is_crash(&error) => without_blocks(schema, &state, invented),
                Err(error) => return Err(error),
                Ok(answer) => match PlanResponse::decode(answer)? {
                    plan if has_error(&plan.diagnostics) => {
                        let repairs = for_errors(&plan.diagnostics, &state, invented);
                        if repairs.is_empty() {
                            without_blocks(schema, &state, invented)
                        } else {
                            repairs
                        }
                    }
                    plan => for_differences(&state, &schema.decode(&plan.planned_state)?, invented),
                },
            };
            let before = state.clone();
            for (path, value) in repairs {
                state = with_part(&state, &path.0, &value);
                invented.entries.retain(|entry| !entry.invention.path.0.starts_with(&path.0));
            }
            if state == before {
                break;
            }
        }
        Ok(state)
    }
}

type Repairs = Vec<(AttributePath, Value)>;

fn for_errors(diagnostics: &[DiagnosticMessage], state: &Value, invented: &Invented) -> Repairs {
    let mut repairs = Repairs::new();
    for diagnostic in diagnostics.iter().filter(|diagnostic| diagnostic.is_error()) {
        let text = format!("{} {}", diagnostic.summary, diagnostic.detail);
        let at = diagnostic.attribute.as_ref().map(|attribute| attribute.to_path());
        let blamed = invented.paths.iter().filter_map(|path| {
            let value = state.at(&path.0)?;
            let is_quoted =
                value.as_str().is_some_and(|quoted| quoted.len() > 7 && text.contains(quoted));
            let is_pointed_at = at.as_ref().is_some_and(|at| keys(&at.0).eq(keys(&path.0)));
            (is_quoted || is_pointed_at).then_some((path, value))
        });
        repairs.extend(blamed.map(|(path, value)| {
            let repaired = match (valid_value(&text), value.as_str()) {
                (Some(valid), Some(old)) if valid != old => Value::from(valid),
                _ => Value::null(value.ty()),
            };
            (path.clone(), repaired)
        }));
    }
    repairs
}

/// Returns a value of the type that an error names. Only a type refuses a value in a stored state.
fn valid_value(error: &str) -> Option<String> {
    clues_in(error, "").into_iter().find_map(|clue| match clue {
        Clue::CustomType { valid_value } => Some(valid_value),
        _ => None,
    })
}

/// Takes over each value that the provider plans in place of an invented one, since the provider
/// knows better.
fn for_differences(state: &Value, planned: &Value, invented: &Invented) -> Repairs {
    let differing = invented.paths.iter().filter_map(|path| {
        let (stored, next) = (state.at(&path.0)?, planned.at(&path.0)?);
        (!next.has_unknown() && !stored.has_same_content(next))
            .then(|| (path.clone(), next.clone()))
    });
    differing.collect()
}

/// Empties the invented blocks. An invented block has blanks where a real one would have settings,
/// which some providers reject.
fn without_blocks(schema: &TypeSchema, state: &Value, invented: &Invented) -> Repairs {
    let blocks = invented.paths.iter().filter(|path| {
        let value = state.at(&path.0);
        slot(&schema.block, &path.0).is_block && value.is_some_and(|value| value.items().is_some())
    });
    blocks.filter_map(|path| Some((path.clone(), blank(&state.at(&path.0)?.ty())))).collect()
}
