//! The two calls that would reach the service, apply and read.

use prost::Message;
use tfprobe_model::{PathStep, Value};
use tfprobe_plugin::messages::{
    ApplyResponse, ChangeMessage, LegacyApplyFields, ReadRequest, ReadResponse,
};
use tfprobe_plugin::{Bytes, CallResult};

use crate::assumptions::sets;
use crate::connection::encoded;
use crate::draft::{Draft, Invented};
use crate::record::Record;
use crate::schemas::{Mode, TypeSchema};
use crate::session::{Session, error};
use crate::values::{digest, fingerprint, keys, map_steps, with_part};

impl Session {
    pub async fn apply(&self, request: Bytes) -> CallResult {
        let change = ChangeMessage::decode(request)?;
        let schema = self.provider.schemas.of(Mode::Managed, &change.type_name)?;
        let (prior, planned) =
            (schema.decode(&change.prior_state)?, schema.decode(&change.next_state)?);
        let (mut record, private) = Record::from_private(&change.private);
        let cloud = &self.provider.cloud;
        if planned.is_null() {
            cloud.destroyed(&record.serial);
            return encoded(&ApplyResponse { new_state: change.next_state, ..Default::default() });
        }
        let config = schema.decode(&change.config)?;
        let seed =
            cloud.new_seed(digest(&[&schema.name, &self.placement.key(), &fingerprint(&config)]));
        if prior.is_null() || record.serial.is_empty() {
            record.serial = seed[..16].to_owned();
        }
        let subject = self.subject(Mode::Managed, &schema, seed, &prior);
        let mut draft = Draft::new(subject, &planned);
        self.learn_id(&mut draft).await;
        let (state, mut invented) = draft.finish();
        let state = match record.unplannable {
            Some(_) => state,
            None => self.settle(&schema, &config, state, &private, &mut invented).await?,
        };

        let mocked = std::mem::take(&mut invented.mocked);
        cloud.add_supplied_paths(false, &schema.name, (&config, &state), mocked);
        record.retain_invented(|path| !prior.is_null() && !sets(&config, &prior, path));
        self.record_inventions(invented, &mut record);
        record.release.clone_from(&self.provider.release);
        record.set_arguments(&config, &state);
        cloud.set_invented_paths(false, &schema.name, &state, record.invented());
        record.revision += 1;
        cloud.applied(&record, &schema, &prior, &state);
        let (new_state, private) = (schema.encode(&state)?, record.to_private(&private));
        let answer = ApplyResponse { new_state, private, diagnostics: Vec::new() };
        let legacy = LegacyApplyFields { legacy_type_system: true };
        Ok([answer.encode_to_vec(), legacy.encode_to_vec()].concat().into())
    }

    pub fn read(&self, request: Bytes) -> CallResult {
        let ReadRequest { type_name, current_state, private } = Message::decode(request)?;
        let schema = self.provider.schemas.of(Mode::Managed, &type_name)?;
        let mut state = schema.decode(&current_state)?;
        let (mut record, private) = Record::from_private(&private);
        let mut diagnostics = Vec::new();
        if !state.is_null() && !record.release.is_empty() && record.release != self.provider.release
        {
            state = self.with_new_attributes(&schema, &state, &mut record);
        }
        match self.provider.cloud.read(&mut record, &schema, &state) {
            Some(remote) if remote.is_unreadable => {
                let detail = "The scenario made this object unreadable.".to_owned();
                diagnostics.push(error("Read failed", detail));
            }
            Some(remote) if remote.is_deleted => state = Value::null(schema.ty.clone()),
            Some(remote) => {
                state = remote.state;
                record.retain_invented(|path| {
                    keys(path).next().is_none_or(|name| !remote.changed.contains_key(name))
                });
            }
            None => {}
        }
        self.provider.cloud.set_invented_paths(false, &type_name, &state, record.invented());
        let (new_state, private) = (schema.encode(&state)?, record.to_private(&private));
        encoded(&ReadResponse { new_state, diagnostics, private })
    }

    /// Fills in the computed attributes that a later release of the provider has added, as a real
    /// read does.
    fn with_new_attributes(
        &self,
        schema: &TypeSchema,
        state: &Value,
        record: &mut Record,
    ) -> Value {
        let open = map_steps(state, |step, value| {
            let PathStep::Key(name) = &step else { return value.clone() };
            let is_computed = schema
                .block
                .attributes
                .get(name)
                .is_some_and(|attribute| attribute.presence.is_computed());
            match value.is_null() && is_computed && !record.is_invented(&[step]) {
                true => Value::unknown(value.ty()),
                false => value.clone(),
            }
        });
        let seed = digest(&[&schema.name, &fingerprint(state)]);
        let subject = self.subject(Mode::Managed, schema, seed, Value::MISSING);
        let (filled, mut invented) = Draft::new(subject, &open).finish();
        // Nothing checks these against the provider, as it does after an apply. So only facts and
        // mocks are written, and the rest stays null and is known to be the cloud's choice.
        let guessed = invented.paths.iter().filter_map(|path| path.0.get(..1));
        let filled = guessed.fold(filled, |filled, attribute| {
            with_part(&filled, attribute, state.at(attribute).unwrap_or(Value::MISSING))
        });
        invented.entries.clear();
        self.record_inventions(invented, record);
        filled
    }

    fn record_inventions(&self, invented: Invented, record: &mut Record) {
        invented.paths.iter().for_each(|path| record.add_invented(path));
        self.provider.cloud.ledger().add_all(invented.entries);
    }
}
