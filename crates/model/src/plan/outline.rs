//! The `configuration` in a plan's JSON, which is the engine's outline of the source.
//!
//! An outline lists what each argument refers to. It has no local values, `lifecycle` blocks,
//! `dynamic` blocks or line numbers. Engines and versions differ in which fields they print, so a
//! field that is missing or has an unexpected shape is read as empty.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value as Json;

use crate::{Address, ProviderSource, Value, is_local_source};

#[derive(Default, Deserialize)]
#[serde(from = "Json")]
pub struct Outline {
    /// The provider of each provider configuration.
    pub providers: Vec<ProviderSource>,
    pub root: OutlineModule,
}

#[derive(Default)]
pub struct OutlineModule {
    /// The resources and data sources.
    pub resources: Vec<OutlineResource>,
    pub calls: BTreeMap<String, OutlineCall>,
    pub variables: BTreeMap<String, OutlineValue>,
    pub outputs: BTreeMap<String, OutlineValue>,
}

pub struct OutlineResource {
    /// The address within the resource's module, if the plan gives a valid one.
    pub address: Option<Address>,
    pub type_name: String,
    /// The provider configuration's local name and its alias, as in `aws.east`.
    pub provider: Option<(String, Option<String>)>,
    /// The arguments of each provisioner.
    pub provisioners: Vec<OutlineArguments>,
    pub body: OutlineBody,
}

pub struct OutlineCall {
    pub source: Option<String>,
    pub module: OutlineModule,
    pub body: OutlineBody,
}

/// The parts that a resource and a module call have in common.
pub struct OutlineBody {
    pub arguments: OutlineArguments,
    pub count: Option<OutlineExpression>,
    pub for_each: Option<OutlineExpression>,
    pub depends_on: Vec<OutlineReference>,
}

/// A variable or an output.
pub struct OutlineValue {
    /// The variable's default, or the output's value.
    pub expression: Option<OutlineExpression>,
    pub is_sensitive: bool,
    pub depends_on: Vec<OutlineReference>,
}

pub type OutlineArguments = BTreeMap<String, OutlineExpression>;

pub enum OutlineExpression {
    Constant(Value),
    /// The references in an expression that is not constant. Each is followed by its own prefixes.
    References(Vec<OutlineReference>),
    /// A nested block of a kind that can appear only once.
    Block(OutlineArguments),
    /// The nested blocks of one kind.
    Blocks(Vec<OutlineArguments>),
}

/// A reference as the engine prints it, such as `aws_vpc.main.id`.
pub struct OutlineReference(pub String);

fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

fn by_name<T>(json: &Json, read: impl Fn(&Json) -> T) -> BTreeMap<String, T> {
    entries(json).map(|(name, entry)| (name.clone(), read(entry))).collect()
}

fn arguments(json: &Json) -> OutlineArguments {
    by_name(json, OutlineExpression::read)
}

fn references(json: &Json) -> Vec<OutlineReference> {
    items(json).filter_map(Json::as_str).map(|text| OutlineReference(text.to_owned())).collect()
}

impl From<Json> for Outline {
    fn from(json: Json) -> Self {
        let providers = entries(&json["provider_config"])
            .filter_map(|(_, provider)| provider["full_name"].as_str()?.parse().ok());
        Self { providers: providers.collect(), root: OutlineModule::read(&json["root_module"]) }
    }
}

impl Outline {
    /// Returns every module with the address of its call, which the root module lacks. A module
    /// comes before those that it calls.
    pub fn modules(&self) -> Vec<(Option<Address>, &OutlineModule)> {
        let mut modules = Vec::new();
        let mut pending = vec![(None, &self.root)];
        while let Some((address, module)) = pending.pop() {
            for (name, call) in &module.calls {
                pending.push((Some(Address::of_call(name).within(address.as_ref())), &call.module));
            }
            modules.push((address, module));
        }
        modules
    }

    /// Returns the resources and data sources of all modules, by their addresses without keys.
    pub fn resources(&self) -> BTreeMap<Address, &OutlineResource> {
        let mut resources = BTreeMap::new();
        for (call, module) in self.modules() {
            for resource in &module.resources {
                if let Some(address) = &resource.address {
                    resources.insert(address.within(call.as_ref()), resource);
                }
            }
        }
        resources
    }

    /// Returns the module calls of all modules, by their addresses without keys.
    pub fn calls(&self) -> BTreeMap<Address, &OutlineCall> {
        let mut calls = BTreeMap::new();
        for (caller, module) in self.modules() {
            for (name, call) in &module.calls {
                calls.insert(Address::of_call(name).within(caller.as_ref()), call);
            }
        }
        calls
    }

    /// Returns the body of each resource, data source and module call, by its address without keys.
    pub fn bodies(&self) -> BTreeMap<Address, &OutlineBody> {
        let resources = self.resources().into_iter().map(|(address, block)| (address, &block.body));
        let calls = self.calls().into_iter().map(|(address, call)| (address, &call.body));
        resources.chain(calls).collect()
    }

    /// Returns the outermost module calls whose source is not a local path.
    pub fn fetched_modules(&self) -> Vec<Address> {
        let mut fetched = Vec::<Address>::new();
        for (address, call) in self.calls() {
            let is_fetched = call.source.as_deref().is_some_and(|source| !is_local_source(source));
            if is_fetched && !fetched.iter().any(|outer| outer.contains(&address)) {
                fetched.push(address);
            }
        }
        fetched
    }

    /// Returns the resources and module calls that each resource names directly, or that a module
    /// call around it names in `depends_on`. No address has keys.
    pub fn direct_dependencies(&self) -> BTreeMap<Address, BTreeSet<Address>> {
        let mut found = BTreeMap::new();
        let mut pending = vec![(None, &self.root, BTreeSet::new())];
        while let Some((caller, module, inherited)) = pending.pop() {
            let with_inherited = |references: Vec<&OutlineReference>| {
                let named = references.into_iter().filter_map(OutlineReference::address);
                let named = named.map(|address| address.without_keys().within(caller.as_ref()));
                named.chain(inherited.iter().cloned()).collect::<BTreeSet<_>>()
            };
            for resource in &module.resources {
                if let Some(address) = &resource.address {
                    let dependencies = with_inherited(resource.references());
                    found.insert(address.within(caller.as_ref()), dependencies);
                }
            }
            for (name, call) in &module.calls {
                let address = Address::of_call(name).within(caller.as_ref());
                let dependencies = with_inherited(call.body.depends_on.iter().collect());
                pending.push((Some(address), &call.module, dependencies));
            }
        }
        found
    }
}

impl OutlineModule {
    fn read(json: &Json) -> Self {
        let call = |call: &Json| OutlineCall {
            source: call["source"].as_str().map(str::to_owned),
            module: Self::read(&call["module"]),
            body: OutlineBody::read(call),
        };
        Self {
            resources: items(&json["resources"]).map(OutlineResource::read).collect(),
            calls: by_name(&json["module_calls"], call),
            variables: by_name(&json["variables"], OutlineValue::read),
            outputs: by_name(&json["outputs"], OutlineValue::read),
        }
    }
}

impl OutlineResource {
    fn read(json: &Json) -> Self {
        // The key of a configuration in a child module starts with that module's name and a colon.
        let key = json["provider_config_key"].as_str().and_then(|key| key.rsplit(':').next());
        let provider = key.map(|key| match key.split_once('.') {
            Some((name, alias)) => (name.to_owned(), Some(alias.to_owned())),
            None => (key.to_owned(), None),
        });
        let provisioners = items(&json["provisioners"]);
        Self {
            address: json["address"].as_str().and_then(|address| address.parse().ok()),
            type_name: json["type"].as_str().unwrap_or_default().to_owned(),
            provider,
            provisioners: provisioners.map(|block| arguments(&block["expressions"])).collect(),
            body: OutlineBody::read(json),
        }
    }

    fn references(&self) -> Vec<&OutlineReference> {
        let OutlineBody { arguments, count, for_each, depends_on } = &self.body;
        let arguments = self.provisioners.iter().chain([arguments]).flat_map(BTreeMap::values);
        let expressions = arguments.chain(count).chain(for_each);
        expressions.flat_map(OutlineExpression::references).chain(depends_on).collect()
    }
}

impl OutlineBody {
    fn read(json: &Json) -> Self {
        Self {
            arguments: arguments(&json["expressions"]),
            count: json.get("count_expression").map(OutlineExpression::read),
            for_each: json.get("for_each_expression").map(OutlineExpression::read),
            depends_on: references(&json["depends_on"]),
        }
    }

    /// Whether the block has `count` or `for_each`.
    pub fn is_repeated(&self) -> bool {
        self.count.is_some() || self.for_each.is_some()
    }
}

impl OutlineValue {
    fn read(json: &Json) -> Self {
        let default = json.get("default").map(|value| OutlineExpression::Constant(value.into()));
        Self {
            expression: json.get("expression").map(OutlineExpression::read).or(default),
            is_sensitive: json["sensitive"] == true,
            depends_on: references(&json["depends_on"]),
        }
    }
}

impl OutlineExpression {
    fn read(json: &Json) -> Self {
        if let Some(constant) = json.get("constant_value") {
            Self::Constant(constant.into())
        } else if json.is_array() {
            Self::Blocks(items(json).map(arguments).collect())
        } else if json["references"].is_array() || entries(json).next().is_none() {
            Self::References(references(&json["references"]))
        } else {
            Self::Block(arguments(json))
        }
    }

    /// Returns the references in the expression, or anywhere in the nested blocks.
    fn references(&self) -> Vec<&OutlineReference> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::References(references) => references.iter().collect(),
            Self::Block(block) => block.values().flat_map(Self::references).collect(),
            Self::Blocks(blocks) => {
                blocks.iter().flat_map(BTreeMap::values).flat_map(Self::references).collect()
            }
        }
    }
}

impl OutlineReference {
    /// Whether the reference leads to a resource, a data source or a module.
    pub fn leads_to_an_object(&self) -> bool {
        const OTHERS: [&str; 7] = ["var", "local", "each", "count", "path", "terraform", "self"];
        self.0.split('.').next().is_some_and(|first| !OTHERS.contains(&first))
    }

    /// Returns the reference as an address. An outline lists both `a.b.id` and `a.b`, so nothing is
    /// lost by passing over a reference that goes on to an attribute.
    fn address(&self) -> Option<Address> {
        if self.leads_to_an_object() { self.0.parse().ok() } else { None }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn texts<'a>(addresses: impl IntoIterator<Item = &'a Address>) -> Vec<String> {
        addresses.into_iter().map(ToString::to_string).collect()
    }

    #[test]
    fn fields_of_an_unexpected_shape_are_read_as_empty() {
        let module = json!({ "resources": [7, { "provisioners": [{}] }], "module_calls": [] });
        for json in [json!(null), json!([1]), json!({ "root_module": module })] {
            assert!(Outline::from(json).bodies().is_empty());
        }
        // The guard must see a provisioner even on a resource that has no address.
        let outline = Outline::from(json!({ "root_module": module }));
        assert_eq!(outline.root.resources[1].provisioners.len(), 1);
    }

    #[test]
    fn blocks_in_modules_get_whole_addresses_and_their_callers_dependencies() {
        let nested = json!([{ "id": { "references": ["t.c[0].id", "t.c[0]", "var.x"] } }]);
        let inner = json!({
            "resources": [{ "address": "t.b", "expressions": { "nested": nested } }],
            "module_calls": { "n": { "source": "a/b/c" } },
        });
        let call = json!({ "source": "a/b/c", "depends_on": ["t.a"], "module": inner });
        let outline = Outline::from(json!({ "root_module": { "module_calls": { "m": call } } }));
        let blocks = ["module.m", "module.m.module.n", "module.m.t.b"];
        assert_eq!(texts(outline.bodies().keys()), blocks);
        assert_eq!(texts(&outline.fetched_modules()), ["module.m"]);
        let dependencies = outline.direct_dependencies();
        assert_eq!(texts(dependencies.values().flatten()), ["module.m.t.c", "t.a"]);
    }
}
