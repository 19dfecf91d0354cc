//! Turns the open edits of an account into doubts, asking the providers which of them matter.

use std::collections::{BTreeMap, HashMap};

use tfprobe_analysis::{Account, MadeUp, OpenEdit, OpenQuestion, Reader};
use tfprobe_config::tree::{BlockAddress, BlockName};
use tfprobe_model::plan::{Plan, ResourceChange};
use tfprobe_model::{Action, Address, AttributePath, PathStep, Value};
use tfprobe_simulator::{Cloud, Concern, KeptObject, Sensitivity};

use super::unsure::AddressedDoubt;

/// Says what a change at a path would do to an object that its provider has planned to keep.
pub type AskProvider<'a> = &'a dyn Fn(&KeptObject, &AttributePath) -> Sensitivity;

pub struct OpenEdits<'a> {
    plan: &'a Plan,
    account: &'a Account,
    entries: BTreeMap<&'a Address, &'a ResourceChange>,
    kept: HashMap<(&'a str, Option<&'a str>), Vec<&'a KeptObject>>,
    cloud: Option<&'a Cloud>,
    ask: AskProvider<'a>,
}

fn id_of(object: &Value) -> Option<&str> {
    object.get("id")?.as_str()
}

impl<'a> OpenEdits<'a> {
    pub fn new(
        plan: &'a Plan,
        account: &'a Account,
        kept: &'a [KeptObject],
        cloud: Option<&'a Cloud>,
        ask: AskProvider<'a>,
    ) -> Self {
        let current = plan
            .resource_changes
            .iter()
            .filter(|entry| entry.address.is_managed() && entry.deposed.is_none());
        let mut by_identity = HashMap::<_, Vec<_>>::new();
        for object in kept {
            by_identity
                .entry((object.type_name.as_str(), id_of(&object.prior)))
                .or_default()
                .push(object);
        }
        let entries = current.map(|entry| (&entry.address, entry)).collect();
        Self { plan, account, entries, kept: by_identity, cloud, ask }
    }

    /// `is_simulated` tells of a provider's name whether its objects are in a simulated service.
    pub fn doubts(&self, is_simulated: &dyn Fn(&str) -> bool) -> Vec<AddressedDoubt> {
        let mut found = Vec::new();
        for edit in &self.account.open {
            let place =
                if edit.place.is_empty() { String::new() } else { format!(" ({})", edit.place) };
            let mut doubt = |address: &Address, concern, reason: String| {
                found.push(AddressedDoubt {
                    address: address.clone(),
                    concern,
                    reason: reason + &place,
                });
            };
            let address = &edit.address;
            match &edit.question {
                OpenQuestion::Argument(path, made_up) => {
                    self.argument(edit, path, made_up, &mut doubt)
                }
                OpenQuestion::Replacement { path, made_up, only } => {
                    let concern =
                        if *only { Concern::Replacement } else { Concern::ChangedArguments };
                    doubt(
                        address,
                        concern,
                        format!("replaced unless {} leaves {path} as it is", self.real(made_up)),
                    );
                }
                OpenQuestion::Output(made_up) => {
                    doubt(
                        address,
                        Concern::Replacement,
                        format!("it changes unless {} leaves it as it is", self.real(made_up)),
                    );
                }
                OpenQuestion::Instances(made_up) => {
                    let reason =
                        format!("{} decides which instances there are", self.real(made_up));
                    let inside =
                        self.entries.values().filter(|entry| address.contains(&entry.address));
                    let lost = Vec::from_iter(
                        inside.filter(|entry| entry.change.action == Action::Delete),
                    );
                    lost.iter().for_each(|entry| {
                        doubt(&entry.address, Concern::Replacement, reason.clone())
                    });
                    if lost.is_empty() {
                        doubt(address, Concern::Replacement, format!("some may go: {reason}"));
                    }
                }
                OpenQuestion::Absent(made_up) => {
                    let reason = format!(
                        "its edit was not tried: it has no instance here, and {} may give it one",
                        self.real(made_up)
                    );
                    doubt(address, Concern::Replacement, reason);
                }
                OpenQuestion::Present(made_up) => {
                    doubt(
                        address,
                        Concern::Replacement,
                        format!("{} decides whether it exists at all", self.real(made_up)),
                    );
                }
                OpenQuestion::Provider(setting) => {
                    let provider =
                        self.entries.get(address).and_then(|entry| entry.provider.as_ref());
                    if is_simulated(provider.map_or(address.name(), |source| &source.name)) {
                        let reason = format!(
                            "with another `{setting}` the provider may look for its objects somewhere else"
                        );
                        doubt(address, Concern::Replacement, reason);
                    }
                }
            }
        }
        found
    }

    fn argument(
        &self,
        edit: &OpenEdit,
        path: &AttributePath,
        made_up: &MadeUp,
        doubt: &mut dyn FnMut(&Address, Concern, String),
    ) {
        let address = &edit.address;
        let condition = format!("unless {} leaves {path} as it is", self.real(made_up));
        let Sensitivity::Updates(unknown) = self.sensitivity(address, path) else {
            return doubt(address, Concern::Replacement, format!("may be replaced {condition}"));
        };
        if self.account.surely_changed.contains(address) {
            return;
        }
        doubt(address, Concern::Update, format!("updated {condition}"));
        if self.entries.get(address).is_none_or(|entry| entry.change.action != Action::NoOp) {
            return;
        }
        let source = BlockAddress::of(address);
        let is_affected = |reader: &&Reader| {
            let reads_unknown = reader
                .attribute
                .as_ref()
                .map_or(!unknown.is_empty(), |name| unknown.contains(name));
            reader.source == source && (reader.argument.is_none() || reads_unknown)
        };
        for reader in self.account.readers.iter().filter(is_affected) {
            for victim in self.endangered(reader) {
                doubt(
                    &victim,
                    Concern::Replacement,
                    format!("it may go if {address} is updated, as that is {condition}"),
                );
            }
        }
    }

    /// Returns the output, or the objects, that would not stay as they are if this argument changed.
    fn endangered(&self, reader: &Reader) -> Vec<Address> {
        if let BlockName::Output(name) = &reader.block.name {
            let is_kept = self
                .plan
                .output_changes
                .get(name)
                .is_some_and(|change| change.action == Action::NoOp);
            return Vec::from_iter(is_kept.then(|| Address::of_output(name)));
        }
        let may_replace = |address: &Address| {
            let path = reader.argument.clone().map(|name| AttributePath(vec![PathStep::Key(name)]));
            path.is_none_or(|path| self.sensitivity(address, &path) == Sensitivity::MayReplace)
        };
        let kept = self
            .entries
            .values()
            .filter(|entry| matches!(entry.change.action, Action::NoOp | Action::Update));
        let own = kept
            .map(|entry| &entry.address)
            .filter(|address| BlockAddress::of(address) == reader.block);
        own.filter(|address| may_replace(address)).cloned().collect()
    }

    fn sensitivity(&self, address: &Address, path: &AttributePath) -> Sensitivity {
        let Some(entry) = self.entries.get(address) else { return Sensitivity::MayReplace };
        let (before, after) = (&entry.change.before, &entry.change.after);
        let alike =
            self.kept.get(&(address.type_name(), id_of(before))).map_or(&[][..], Vec::as_slice);
        if let Some(object) =
            alike.iter().find(|object| object.prior.has_same_content(before)).or(alike.first())
        {
            return (self.ask)(object, path);
        }
        // This provider is not simulated, so only its plan can tell.
        let is_updated =
            entry.change.action == Action::Update && before.at(&path.0) != after.at(&path.0);
        let is_input = address.type_name() == "terraform_data"
            && path.0.first() == Some(&PathStep::Key("input".into()));
        if is_updated || is_input {
            Sensitivity::Updates(Vec::new())
        } else {
            Sensitivity::MayReplace
        }
    }

    /// Names what stands in reality where the trial has made something up.
    fn real(&self, made_up: &MadeUp) -> String {
        let (address, path) = match made_up {
            MadeUp::Attribute(address, path) => (address, path),
            MadeUp::Variable(_) => {
                return format!("the real {made_up}, which has no value and is invented here,");
            }
            MadeUp::Input(_) => {
                return format!(
                    "the real {made_up}, which comes from a simulated dependency here,"
                );
            }
            MadeUp::Workspace => {
                return "the workspace, which no --workspace has chosen,".to_owned();
            }
        };
        let is_mocked = self
            .cloud
            .is_some_and(|cloud| cloud.is_mocked(!address.is_managed(), address.type_name(), path));
        format!(
            "the real {made_up}, which is {} here,",
            if is_mocked { "mocked" } else { "invented" }
        )
    }
}
