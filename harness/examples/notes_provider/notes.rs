//! `notes_note` is a folder `notes/ID` in the working folder, with a file for its name and one for
//! its colour. Its password is never read back, as with many real services.
//!
//! `NOTES_SCHEMA=0` makes this the old release, in which `password` was called `pass`. `NOTES_BUG`
//! plants one of the bugs in [`Bug`].

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs, io};

use tfprobe_model::schema::{AttributeSchema, BlockSchema, Presence, ProviderSchema, Schema};
use tfprobe_model::{AttributePath, PathStep, Type, Value, Word};
use tfprobe_plugin::{
    Answer, ChangeRequest, Diagnostic, PlannedObject, Protocol, Provider, Refusal, ResourceObject,
    Served, Server, Severity,
};

tfprobe_model::words! {
    Bug {
        /// A read gives the colour in lower case.
        PerpetualDiff = "perpetual-diff",
        /// An apply gives the colour in lower case.
        InconsistentResult = "inconsistent-result",
        /// An update ends the process.
        Crash = "crash",
        /// The state upgrade does not carry the password over.
        LossyUpgrade = "lossy-upgrade",
        /// There is no state upgrade.
        MissingUpgrade = "missing-upgrade",
        /// A note that is gone is dropped without a warning.
        LostWarning = "lost-warning",
        /// A read leaves the name as it is in the state, so an import has none.
        PartialImport = "partial-import",
        /// A delete leaves the folder.
        Leak = "leak",
    }
}

type Reply<T> = Result<Answer<T>, Refusal>;

struct Notes {
    schema: ProviderSchema,
    version: u64,
    bug: Option<Bug>,
}

/// Serves until the process is killed.
pub fn serve() -> io::Result<()> {
    let version = if env::var("NOTES_SCHEMA").is_ok_and(|it| it == "0") { 0 } else { 1 };
    let bug = env::var("NOTES_BUG").ok().map(|word| {
        Bug::from_word(&word).ok_or_else(|| io::Error::other(format!("there is no bug {word}")))
    });
    let notes = Notes { schema: schema(version), version, bug: bug.transpose()? };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let socket = env::temp_dir().join(format!("notes{}", std::process::id()));
    let server =
        Server::start_shared(runtime.handle(), &socket, Protocol::V6, Arc::new(Served(notes)))?;
    println!("1|6|unix|{}|grpc|", socket.display());
    runtime.block_on(server.asked_to_exit());
    Ok(())
}

fn password_name(version: u64) -> &'static str {
    if version == 0 { "pass" } else { "password" }
}

fn schema(version: u64) -> ProviderSchema {
    let string = |presence| AttributeSchema::new(Type::String, presence);
    let attributes = [
        ("id", string(Presence::Computed)),
        ("name", string(Presence::Required)),
        ("colour", string(Presence::Required)),
        (password_name(version), AttributeSchema { sensitive: true, ..string(Presence::Optional) }),
    ];
    let attributes = attributes.map(|(name, it)| (name.to_owned(), it)).into();
    let note = Schema { version, block: BlockSchema { attributes, ..BlockSchema::default() } };
    ProviderSchema { resources: [("notes_note".to_owned(), note)].into(), ..Default::default() }
}

fn text<'a>(note: &'a Value, name: &str) -> &'a str {
    note.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn with(note: &Value, name: &str, value: Value) -> Value {
    let others = note.entries().into_iter().flatten().filter(|(key, _)| *key != name);
    Value::object(others.map(|(key, it)| (key.as_str(), it.clone())).chain([(name, value)]))
}

fn folder(id: &str) -> PathBuf {
    PathBuf::from("notes").join(id)
}

fn stored(id: &str, name: &str) -> io::Result<String> {
    Ok(fs::read_to_string(folder(id).join(name))?.trim_end().to_owned())
}

/// Takes the first id that is free.
fn new_id() -> io::Result<String> {
    fs::create_dir_all(folder(""))?;
    for id in (1..).map(|number| format!("note-{number}")) {
        match fs::create_dir(folder(&id)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made.map(|()| id),
        }
    }
    unreachable!("the numbers do not end")
}

fn diagnostic(severity: Severity, summary: &str, detail: impl ToString) -> Option<Diagnostic> {
    Some(Diagnostic { severity, summary: summary.to_owned(), detail: detail.to_string() })
}

fn object(state: Value) -> ResourceObject {
    ResourceObject { state, private: Vec::new() }
}

impl Notes {
    fn has(&self, bug: Bug) -> bool {
        self.bug == Some(bug)
    }

    fn refreshed(&self, note: &Value) -> io::Result<Value> {
        let id = text(note, "id");
        let colour = stored(id, "colour")?;
        let colour = if self.has(Bug::PerpetualDiff) { colour.to_lowercase() } else { colour };
        let note = with(note, "colour", colour.into());
        match self.has(Bug::PartialImport) {
            true => Ok(note),
            false => Ok(with(&note, "name", stored(id, "name")?.into())),
        }
    }

    fn applied(&self, ChangeRequest { prior, next, .. }: &ChangeRequest) -> io::Result<Value> {
        if next.is_null() {
            if !self.has(Bug::Leak) {
                fs::remove_dir_all(folder(text(prior, "id")))?;
            }
            return Ok(Value::NULL);
        }
        if self.has(Bug::Crash) && !prior.is_null() {
            // This is how a provider in Go ends.
            eprintln!("panic: assignment to entry in nil map\n\ngoroutine 1 [running]:");
            std::process::exit(2);
        }
        let id = if prior.is_null() { new_id()? } else { text(prior, "id").to_owned() };
        for name in ["name", "colour"] {
            fs::write(folder(&id).join(name), text(next, name))?;
        }
        let note = with(next, "id", id.into());
        match self.has(Bug::InconsistentResult) {
            true => Ok(with(&note, "colour", text(next, "colour").to_lowercase().into())),
            false => Ok(note),
        }
    }

    /// A note of the current schema version, with the values that `value` gives.
    fn note(&self, value: impl Fn(&str) -> Option<Value>) -> Value {
        let names = ["id", "name", "colour", password_name(self.version)];
        Value::object(names.map(|name| (name, value(name).unwrap_or(Value::NULL))))
    }
}

impl Provider for Notes {
    fn schema(&self) -> &ProviderSchema {
        &self.schema
    }

    async fn validate_provider(&self, _: Value) -> Reply<()> {
        Ok(Answer::default())
    }

    async fn configure(&self, _: Value) -> Reply<()> {
        Ok(Answer::default())
    }

    async fn validate_resource(&self, _: &str, config: Value) -> Reply<()> {
        let found = match config.get("colour").and_then(Value::as_str) {
            Some("") => diagnostic(Severity::Error, "Invalid colour", "It has 0 letters."),
            Some("Grey") => {
                let detail = format!("The note {} should be Silver.", text(&config, "name"));
                diagnostic(Severity::Warning, "Deprecated colour", detail)
            }
            _ => None,
        };
        Ok(Answer::new((), found))
    }

    async fn upgrade_state(&self, _: &str, version: u64, json: &[u8]) -> Reply<Value> {
        let old = Value::parse_json(&String::from_utf8_lossy(json)).unwrap_or_default();
        if version != self.version && self.has(Bug::MissingUpgrade) {
            let detail = format!("There is no upgrade from schema version {version}.");
            let error = diagnostic(Severity::Error, "Unable to Upgrade Resource State", detail);
            return Ok(Answer::new(Value::NULL, error));
        }
        let upgraded = self.note(|name| match name == password_name(self.version) {
            true if !self.has(Bug::LossyUpgrade) => old.get(password_name(version)).cloned(),
            _ => old.get(name).cloned(),
        });
        Ok(Answer::new(upgraded, None))
    }

    async fn read(&self, _: &str, current: ResourceObject) -> Reply<ResourceObject> {
        Ok(match self.refreshed(&current.state) {
            Ok(note) => Answer::new(object(note), None),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let detail = format!("Someone has deleted {}.", text(&current.state, "id"));
                let warning = diagnostic(Severity::Warning, "Note is gone", detail);
                Answer::new(object(Value::NULL), warning.filter(|_| !self.has(Bug::LostWarning)))
            }
            Err(error) => Answer::new(current, diagnostic(Severity::Error, "Cannot read", error)),
        })
    }

    async fn plan(&self, _: &str, change: ChangeRequest) -> Reply<PlannedObject> {
        let ChangeRequest { prior, next, .. } = change;
        let is_renamed = !prior.is_null() && prior.get("name") != next.get("name");
        let name = || AttributePath(vec![PathStep::Key("name".to_owned())]);
        let planned = if prior.is_null() { with(&next, "id", Value::UNKNOWN) } else { next };
        let requires_replace = Vec::from_iter(is_renamed.then(name));
        Ok(Answer::new(PlannedObject { object: object(planned), requires_replace }, None))
    }

    async fn apply(&self, _: &str, change: ChangeRequest) -> Reply<ResourceObject> {
        Ok(match self.applied(&change) {
            Ok(note) => Answer::new(object(note), None),
            Err(error) => Answer::new(
                object(change.prior),
                diagnostic(Severity::Error, "Cannot write", error),
            ),
        })
    }

    async fn import(&self, _: &str, id: &str) -> Reply<Option<ResourceObject>> {
        let note = self.note(|name| (name == "id").then(|| id.into()));
        let detail = "The service never gives it back.";
        let warning = diagnostic(Severity::Warning, "The password is not imported", detail);
        Ok(Answer::new(Some(object(note)), warning))
    }

    async fn validate_data_source(&self, type_name: &str, _: Value) -> Reply<()> {
        Err(Refusal::UnknownType(type_name.to_owned()))
    }

    async fn read_data_source(&self, type_name: &str, _: Value) -> Reply<Value> {
        Err(Refusal::UnknownType(type_name.to_owned()))
    }

    fn stop(&self) {}
}
