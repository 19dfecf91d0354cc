//! Learns what an object's `id` looks like from the provider's own importer.

use std::sync::LazyLock;

use prost::Message;
use regex::Regex;
use tfprobe_model::{Type, Value};
use tfprobe_plugin::messages::{
    DynamicValue, IdentityData, ImportIdentityFields, ImportRequest, ImportResponse,
};
use tfprobe_plugin::{Method, lock};

use crate::clues::{Clue, clues_in};
use crate::draft::Draft;
use crate::profile::Family;
use crate::schemas::Mode;
use crate::session::Session;
use crate::values::text;

/// The format of id that an importer asks for when it is given something else.
#[derive(Clone, Debug, PartialEq)]
pub enum IdFormat {
    /// An id of Azure's with example names, such as `/subscriptions/1/resourceGroups/example`.
    Example(String),
    /// A regular expression whose groups are named after attributes, as Google's are.
    Pattern(String),
}

static GROUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\(\?P<(\w+)>[^)]*\)").expect("it is valid"));

impl IdFormat {
    fn from_error(error: &str) -> Option<Self> {
        clues_in(error, "").into_iter().find_map(|clue| match clue {
            Clue::IdLike(example) => Some(Self::Example(example)),
            Clue::IdPattern(pattern) => Some(Self::Pattern(pattern)),
            _ => None,
        })
    }
}

/// Builds the id in Azure Resource Manager of an object whose type is such as
/// `Microsoft.Network/virtualNetworks/subnets@2024-05-01`. azapi checks a `parent_id` against it.
fn arm_id(parent: &str, kind: &str, name: &str) -> String {
    let kind = kind.split('@').next().unwrap_or(kind);
    let parent = parent.trim_end_matches('/');
    match kind.rsplit_once('/') {
        Some((outer, last))
            if outer.contains('/')
                || kind.eq_ignore_ascii_case("Microsoft.Resources/resourceGroups") =>
        {
            format!("{parent}/{last}/{name}")
        }
        _ => format!("{parent}/providers/{kind}/{name}"),
    }
}

impl Session {
    /// Fills in the `id` in the format that the provider's importer shows. Leaves it open if
    /// nothing can be learned.
    pub async fn learn_id(&self, draft: &mut Draft<'_>) {
        if !draft.needs_id() || self.failure.is_some() {
            return;
        }
        if draft.subject.type_name == "azapi_resource"
            && let [Some(parent), Some(kind), Some(name)] =
                draft.build_id(|draft| ["parent_id", "type", "name"].map(|name| draft.text(name)))
        {
            return draft.set_id(&arm_id(&parent, &kind, &name), None, true);
        }
        let family = self.provider.profile.family;
        if !matches!(family, Family::Google | Family::Azure) {
            if let Some(id) = self.id_from_identity(draft).await {
                draft.set_id(&id, None, true);
            }
            return;
        }
        let format = self.id_format(draft.subject.type_name).await;
        let marker = draft.marker("id");
        let id = draft.build_id(|draft| match (&format, family) {
            (Some(IdFormat::Example(example)), _) => Some(from_example(example, draft, &marker)),
            (Some(IdFormat::Pattern(pattern)), _) => Some(from_pattern(pattern, draft, &marker)),
            (None, Family::Azure) if draft.subject.type_name.starts_with("azurerm_") => {
                let example = "/subscriptions/-/resourceGroups/-/providers/Microsoft.Simulated";
                Some(from_example(&format!("{example}/{marker}/-"), draft, &marker))
            }
            (None, _) => None,
        });
        if let Some(id) = id {
            let is_complete = !id.contains(&marker);
            // Google's first import format is not always the form in which it stores the id.
            let is_fact = is_complete && family == Family::Azure;
            draft.set_id(&id, (!is_complete).then_some(marker), is_fact);
        }
    }

    async fn import(&self, request: Vec<u8>) -> Option<ImportResponse> {
        let answer = self.process.try_offline(Method::Import, request.into()).await.ok()??;
        ImportResponse::decode(answer).ok()
    }

    async fn id_format(&self, type_name: &str) -> Option<IdFormat> {
        if let Some(known) = lock(&self.provider.id_formats).get(type_name) {
            return known.clone();
        }
        self.provider.schemas.of(Mode::Managed, type_name).ok()?;
        // The importer has to refuse this id. Google's patterns have `[^/]+` or `.+`, and neither
        // matches a slash with a line end.
        let id = if self.provider.profile.family == Family::Azure { "/no/id" } else { "/\n" };
        let request = ImportRequest { type_name: type_name.to_owned(), id: id.to_owned() };
        let errors = self.import(request.encode_to_vec()).await.unwrap_or_default().diagnostics;
        let format = errors.iter().find_map(|error| {
            IdFormat::from_error(&format!("{}\n{}", error.summary, error.detail))
        });
        lock(&self.provider.id_formats).insert(type_name.to_owned(), format.clone());
        format
    }

    /// Gets the id from an import by identity, which turns the attributes that identify an object
    /// into its id.
    async fn id_from_identity(&self, draft: &mut Draft<'_>) -> Option<String> {
        let type_name = draft.subject.type_name;
        let schema = self.provider.schemas.of(Mode::Managed, type_name).ok()?;
        let attributes = &self.provider.schemas.identity(type_name)?.attributes;
        let identity = draft.build_id(|draft| {
            let values = attributes.iter().map(|attribute| {
                let ty = Type::from_json(&serde_json::from_slice(&attribute.r#type).ok()?)?;
                let value = match attribute.required_for_import {
                    true => draft.attribute(&attribute.name)?.convert(&ty).ok()?,
                    false => Value::null(ty),
                };
                Some((attribute.name.clone(), value))
            });
            values.collect::<Option<Vec<_>>>().map(Value::object)
        })?;
        // An identity of optional parts alone, as a route has, does not say which of them count.
        attributes.iter().find(|attribute| attribute.required_for_import)?;
        let identity_data = Some(DynamicValue::of(&identity, &identity.ty()).ok()?);
        let request = [
            ImportRequest { type_name: type_name.to_owned(), id: String::new() }.encode_to_vec(),
            ImportIdentityFields { identity: Some(IdentityData { identity_data }) }.encode_to_vec(),
        ];
        let imported = self.import(request.concat()).await?.imported_resources;
        text(&schema.decode(&imported.first()?.state).ok()?, "id").map(str::to_owned)
    }
}

fn from_pattern(pattern: &str, draft: &mut Draft<'_>, marker: &str) -> String {
    let id = GROUP.replace_all(pattern, |group: &regex::Captures<'_>| {
        let placement = draft.subject.placement;
        let value = draft.text(&group[1]).unwrap_or_else(|| match &group[1] {
            "project" => placement.account.clone(),
            "region" | "location" => placement.region.clone(),
            "zone" => placement.zone.clone(),
            _ => marker.to_owned(),
        });
        // An argument may hold the whole path of its parent, where the id has only its name.
        let is_one_segment = group[0].contains("[^/]");
        match value.rsplit_once('/') {
            Some((_, last)) if is_one_segment => last.to_owned(),
            _ => value,
        }
    });
    id.into_owned()
}

/// Builds an id after an example. Azure's ids are pairs of a kind and a name, from the subscription
/// down to the object.
fn from_example(example: &str, draft: &mut Draft<'_>, marker: &str) -> String {
    let segments = Vec::from_iter(example.split('/').skip(1));
    let pairs = Vec::from_iter(segments.chunks(2).map(|pair| (pair[0], pair.get(1).copied())));
    // An association has no name, and goes by the id of one of its ends.
    let own_pairs = usize::from(draft.known_texts().any(|(name, _)| name == "name"));
    let is_ancestor = |id: &&str| {
        let kinds = Vec::from_iter(id.split('/').skip(1).step_by(2));
        id.starts_with('/')
            && kinds.len() + own_pairs <= pairs.len()
            && kinds.iter().zip(&pairs).all(|(kind, pair)| kind.eq_ignore_ascii_case(pair.0))
    };
    let ids = draft.known_texts().filter(|(name, _)| name.ends_with("_id")).map(|(_, text)| text);
    let mut id = ids.filter(is_ancestor).max_by_key(|id| id.len()).unwrap_or_default().to_owned();
    let done = id.matches('/').count() / 2;
    for (index, (kind, example)) in pairs.iter().enumerate().skip(done) {
        let name = match *kind {
            "subscriptions" => Some(draft.subject.placement.account.clone()),
            "providers" => example.map(str::to_owned),
            _ if index + 1 == pairs.len() => draft.text("name"),
            _ if *example == Some("default") => example.map(str::to_owned),
            _ => parent_name(kind, draft),
        };
        id = format!("{id}/{kind}/{}", name.as_deref().unwrap_or(marker));
    }
    id
}

/// Finds the name of a parent among the attributes. The one for `virtualNetworks` is in
/// `virtual_network_name`.
fn parent_name(kind: &str, draft: &Draft<'_>) -> Option<String> {
    let kind = kind.to_lowercase();
    let names = draft.known_texts().filter(|(attribute, name)| {
        let stem = attribute.strip_suffix("_name").map(|stem| stem.replace('_', ""));
        !name.is_empty() && stem.is_some_and(|stem| kind.trim_end_matches('s').ends_with(&stem))
    });
    names.max_by_key(|(attribute, _)| attribute.len()).map(|(_, name)| name.to_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tfprobe_model::schema::BlockSchema;

    use super::*;
    use crate::draft::Subject;
    use crate::profile::Placement;

    fn id(error: &str, object: serde_json::Value) -> String {
        let (schema, placement) =
            (BlockSchema::default(), Placement { account: "own".into(), ..Placement::default() });
        let subject = Subject {
            shape: Default::default(),
            is_data_source: false,
            type_name: "any",
            schema: &schema,
            placement: &placement,
            defaults: Value::NULL,
            seed: String::new(),
            prior: Value::MISSING,
        };
        let mut draft = Draft::new(subject, &(&object).into());
        match IdFormat::from_error(error).unwrap() {
            IdFormat::Example(example) => from_example(&example, &mut draft, "?"),
            IdFormat::Pattern(pattern) => from_pattern(&pattern, &mut draft, "?"),
        }
    }

    #[test]
    fn an_id_of_google_follows_the_first_import_format() {
        let error = "Import id doesn't match any of the accepted formats: \
                     [^projects/(?P<project>[^/]+)/rings/(?P<ring>[^/]+)/keys/(?P<name>[^/]+)$ ^(?P<name>[^/]+)$]";
        assert_eq!(id(error, json!({"ring": "a/b/r", "name": "k"})), "projects/own/rings/r/keys/k");
    }

    #[test]
    fn an_id_of_azure_takes_its_parents_from_their_names_or_their_id() {
        let error = "Expected a Subnet ID that matched (containing 10 segments):\n\n> \
                     /subscriptions/1/resourceGroups/x/providers/Microsoft.Network/virtualNetworks/x/subnets/x\n";
        let network =
            "/subscriptions/own/resourceGroups/g/providers/Microsoft.Network/virtualNetworks";
        let by_names =
            json!({"name": "s", "resource_group_name": "g", "virtual_network_name": "v"});
        assert_eq!(id(error, by_names), format!("{network}/v/subnets/s"));
        let by_id = json!({"name": "s", "network_id": format!("{network}/v")});
        assert_eq!(id(error, by_id), format!("{network}/v/subnets/s"));
        assert_eq!(
            id(error, json!({"name": "s", "resource_group_name": "g"})),
            format!("{network}/?/subnets/s")
        );
    }

    #[test]
    fn an_azapi_object_has_the_id_of_its_place_in_resource_manager() {
        let group =
            arm_id("/subscriptions/s", "Microsoft.Resources/resourceGroups@2024-03-01", "g");
        let network = arm_id(&group, "Microsoft.Network/virtualNetworks@2024-05-01", "n");
        assert_eq!(
            arm_id(&network, "Microsoft.Network/virtualNetworks/subnets@2024-05-01", "a"),
            "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/n/subnets/a"
        );
    }
}
