//! Data sources and ephemeral resources: real where the provider can answer by itself.

use prost::Message;
use tfprobe_model::{AttributePath, Reach, Value};
use tfprobe_plugin::messages::{ConfigRequest, OpenEphemeralResponse, StateResponse};
use tfprobe_plugin::{Bytes, CallError, CallResult, Method, lock};

use crate::catalogue;
use crate::connection::encoded;
use crate::draft::Draft;
use crate::process::has_error;
use crate::profile::RUNS_PROGRAMS;
use crate::schemas::{Mode, TypeSchema};
use crate::session::{Session, failed_to_connect};
use crate::validate::add_advice;
use crate::values::{digest, fingerprint, key, leaves, map_leaves, map_steps, slot};

impl Session {
    pub async fn look_up(&self, mode: Mode, request: Bytes) -> CallResult {
        let ConfigRequest { type_name, config } = ConfigRequest::decode(request.clone())?;
        let schema = self.provider.schemas.of(mode, &type_name)?;
        let config = schema.decode(&config)?;
        let mut seed = digest(&[
            &format!("{mode:?}"),
            &type_name,
            &self.placement.key(),
            &fingerprint(&config),
        ]);
        let cloud = &self.provider.cloud;
        // What a local provider gives depends on files that its arguments only name.
        let reads_files = Reach::of_official(&self.provider.profile.name).is_local();
        let stored = |seed: &str| {
            cloud
                .stored_read(&type_name, &schema.block, &config, seed, &self.placement)
                .filter(|_| mode == Mode::Data)
        };
        let stored_first = match type_name.as_str() {
            RUNS_PROGRAMS => stored(&digest(&[&seed, &cloud.program_digest()])),
            _ => (!reads_files).then(|| stored(&seed)).flatten(),
        };
        if let Some(state) = stored_first {
            return encoded(&StateResponse {
                state: schema.encode(&state)?,
                diagnostics: Vec::new(),
            });
        }
        let real = if self.failure.is_some() {
            None
        } else if type_name == RUNS_PROGRAMS && !self.provider.sandbox.is_sealed() {
            cloud.note("No `external` program was run, since this machine cannot keep one from your files. Their results are invented.".to_owned());
            None
        } else {
            self.try_for_real(mode, &seed, request).await?
        };
        let is_excused = |real: &StateResponse| {
            has_error(&real.diagnostics)
                && cloud.excuses(format!("read {type_name}"), &real.diagnostics)
        };
        let mut answer = match real.filter(|real| !is_excused(real)) {
            Some(real) if has_error(&real.diagnostics) => real,
            Some(real) => {
                let (state, mocked) =
                    self.with_mocks(mode, &schema, &config, schema.decode(&real.state)?);
                self.provider.cloud.add_supplied_paths(true, &type_name, (&config, &state), mocked);
                StateResponse { state: schema.encode(&state)?, ..real }
            }
            None => {
                if type_name == RUNS_PROGRAMS {
                    seed = digest(&[&seed, &cloud.program_digest()]);
                }
                let state = self.invent_result(mode, &schema, seed, &config).await;
                StateResponse { state: schema.encode(&state)?, diagnostics: Vec::new() }
            }
        };
        add_advice(&self.provider.cloud, &type_name, &config, &mut answer.diagnostics);
        let StateResponse { state, diagnostics } = answer;
        match mode {
            Mode::Ephemeral => encoded(&OpenEphemeralResponse { diagnostics, result: state }),
            _ => encoded(&StateResponse { state, diagnostics }),
        }
    }

    /// Lets the real provider answer. Returns `None` if it needs the network.
    async fn try_for_real(
        &self,
        mode: Mode,
        seed: &str,
        request: Bytes,
    ) -> Result<Option<StateResponse>, CallError> {
        if lock(&self.needs_network).contains(seed) {
            return Ok(None);
        }
        let method =
            if mode == Mode::Data { Method::ReadDataSource } else { Method::OpenEphemeral };
        let answer = match self.process.try_offline(method, request).await? {
            Some(answer) if mode == Mode::Data => Some(StateResponse::decode(answer)?),
            Some(answer) => {
                let OpenEphemeralResponse { diagnostics, result } = Message::decode(answer)?;
                Some(StateResponse { state: result, diagnostics })
            }
            None => None,
        };
        let answer = answer.filter(|answer| !failed_to_connect(&answer.diagnostics));
        if answer.is_none() {
            lock(&self.needs_network).insert(seed.to_owned());
        }
        Ok(answer)
    }

    async fn invent_result(
        &self,
        mode: Mode,
        schema: &TypeSchema,
        seed: String,
        config: &Value,
    ) -> Value {
        let cloud = &self.provider.cloud;
        let found = cloud.find(&schema.name, config, &seed).unwrap_or_default();
        let subject = self.subject(mode, schema, seed, Value::MISSING);
        let open = map_leaves(config, &mut |path, leaf| {
            // Some providers fill in an argument that their schema does not mark as computed.
            let is_filled_anyway = || {
                let templates = catalogue::templates_for(true, &schema.name, path);
                subject.defaults.at(path).is_some()
                    || templates.iter().any(|template| template.is_special_case())
            };
            let slot = slot(&schema.block, path);
            let is_computed = slot.presence.is_computed() && !slot.is_block;
            match is_computed && leaf.is_blank()
                || leaf.is_null() && path.len() == 1 && is_filled_anyway()
            {
                true => Value::unknown(leaf.ty()),
                false => leaf.clone(),
            }
        });
        let mut copied = Vec::new();
        let open = map_steps(&open, |step, value| match found.child(&step) {
            Some(own) if value.is_unknown() && !own.is_null() && own.ty() == value.ty() => {
                copied.push(step);
                own.clone()
            }
            _ => value.clone(),
        });
        let mut draft = Draft::new(subject, &open);
        self.learn_id(&mut draft).await;
        let (state, mut invented) = draft.finish();
        let inherited = cloud.invented_paths(false, &schema.name, &found).into_iter();
        invented.paths.extend(inherited.filter(|path| copied.contains(&path.0[0])));
        cloud.set_invented_paths(true, &schema.name, &state, invented.paths);
        cloud.add_supplied_paths(true, &schema.name, (config, &state), invented.mocked);
        cloud.ledger().add_all(invented.entries);
        state
    }

    /// Lays the mocks over a real answer. A mock wins even over an answer that the provider gave by
    /// itself. Also returns the paths that the mocks have filled.
    fn with_mocks(
        &self,
        mode: Mode,
        schema: &TypeSchema,
        config: &Value,
        real: Value,
    ) -> (Value, Vec<AttributePath>) {
        let subject = self.subject(mode, schema, String::new(), Value::MISSING);
        let open = map_steps(&real, |step, value| {
            let is_mocked = subject.defaults.child(&step).is_some_and(|mock| !mock.is_null());
            match is_mocked && config.child(&step).is_none_or(Value::is_blank) {
                true => Value::unknown(value.ty()),
                false => value.clone(),
            }
        });
        if !open.has_unknown() {
            return (real, Vec::new());
        }
        let (mocked, filled) = Draft::new(subject, &open).finish();
        let differs = |(path, _): &(AttributePath, Value)| mocked.at(&path.0) != real.at(&path.0);
        let is_identity = real.child(&key("account_id")).is_some();
        if !is_identity && leaves(&mocked).iter().any(differs) {
            self.provider.cloud.note(format!(
                "A mock replaces what {} computes without a network, so a change to its arguments \
                 has no effect.",
                schema.name
            ));
        }
        (mocked, filled.mocked)
    }
}
