//! What a configuration asks of the harness, as far as its source shows.

use std::collections::{BTreeMap, BTreeSet};

use hcl_edit::expr::{Expression, FuncCall, ObjectKey};
use hcl_edit::structure::{Block, Body};
use hcl_edit::visit::{Visit, visit_func_call};
use hcl_edit::{Decorated, Formatted, Number, Spanned};
use tfprobe_model::{Constraint, ProviderSource};

use super::module_file::ModuleFile;
use super::side_effects;

#[derive(Clone, Debug, Default)]
pub struct Requirements {
    /// Every provider that some module names, the stub included.
    pub providers: BTreeMap<ProviderSource, Constraint>,
    pub has_modules: bool,
    /// Whether the engine has to fetch some module, whose own needs are not yet known.
    pub has_remote_modules: bool,
    pub has_provisioners: bool,
    pub has_imports: bool,
    /// Whatever else in it could reach beyond the case, in words.
    pub(super) reaches_out: BTreeSet<String>,
    /// A resource type or provider that cannot work without a cluster.
    pub cluster_user: Option<String>,
    /// Literals that the source marks as sensitive.
    pub secrets: BTreeSet<String>,
}

pub(super) fn label(block: &Block, index: usize) -> &str {
    block.labels.get(index).map_or("", |label| label.as_str())
}

pub(super) fn string<'a>(body: &'a Body, name: &str) -> Option<&'a str> {
    body.get_attribute(name)?.value.as_str()
}

pub(super) fn is_sensitive(block: &Block) -> bool {
    block.body.get_attribute("sensitive").is_some_and(|flag| flag.value.as_bool() != Some(false))
}

impl Requirements {
    pub fn real_providers(&self) -> impl Iterator<Item = (&ProviderSource, &Constraint)> {
        self.providers.iter().filter(|(source, _)| !source.is_stub())
    }

    pub(super) fn add_module(&mut self, files: &BTreeMap<String, ModuleFile>) {
        let blocks = || files.values().flat_map(|file| file.body.blocks());
        let declared: Vec<_> = blocks()
            .filter(|block| block.has_ident("terraform"))
            .flat_map(|block| block.body.get_blocks("required_providers"))
            .flat_map(|block| block.body.attributes())
            .map(|entry| (entry.key.as_str(), requirement(entry.key.as_str(), &entry.value)))
            .collect();
        self.reaches_out.extend(side_effects::in_files(files));
        // Each counts here, since an override or a `.tofu` file may give a name another source.
        self.reaches_out.extend(
            declared.iter().filter_map(|(_, (source, _))| side_effects::in_provider(source)),
        );
        let declared: BTreeMap<_, _> = declared.into_iter().collect();
        declared.values().for_each(|(source, constraint)| self.require(source, constraint));

        for block in blocks() {
            let kind = block.ident.as_str();
            self.has_modules |= kind == "module";
            self.has_imports |= kind == "import";
            self.has_provisioners |= block.body.has_blocks("provisioner");
            let checked = block.body.get_blocks("data").filter(|_| kind == "check");
            for user in checked.chain([block]) {
                let Some(name) = local_provider_name(user) else { continue };
                let implied = (ProviderSource::implied_by(&name), Constraint::default());
                let (source, constraint) = declared.get(name.as_str()).unwrap_or(&implied);
                self.require(source, constraint);
                self.reaches_out.extend(
                    side_effects::in_provider(source)
                        .or_else(|| side_effects::in_block(user, source)),
                );
                if source.talks_to_a_cluster()
                    || matches!(label(user, 0), "stub_object" | "stub_wait")
                {
                    self.cluster_user.get_or_insert_with(|| label(user, 0).to_owned());
                }
            }
            let mut secrets = Secrets { found: &mut self.secrets, inside: false };
            secrets.visit_block(block);
            if let Some(default) =
                block.body.get_attribute("default").filter(|_| is_sensitive(block))
            {
                secrets.inside = true;
                secrets.visit_expr(&default.value);
            }
        }
    }

    fn require(&mut self, source: &ProviderSource, constraint: &Constraint) {
        if source.name != "terraform" {
            self.providers.entry(source.clone()).or_default().narrow(constraint);
        }
    }
}

/// An entry of `required_providers`. What is malformed is left for the engine to report.
fn requirement(name: &str, value: &Expression) -> (ProviderSource, Constraint) {
    let field = |wanted: &str| {
        let is_wanted = |key: &ObjectKey| match key {
            ObjectKey::Ident(ident) => ident.as_str() == wanted,
            ObjectKey::Expression(expression) => expression.as_str() == Some(wanted),
        };
        value.as_object()?.iter().find(|(key, _)| is_wanted(key))?.1.expr().as_str()
    };
    let source = field("source").and_then(|text| text.parse().ok());
    let constraint = field("version").or(value.as_str()).and_then(|text| text.parse().ok());
    (source.unwrap_or_else(|| ProviderSource::implied_by(name)), constraint.unwrap_or_default())
}

fn local_provider_name(block: &Block) -> Option<String> {
    let first = |text: &str, separator| {
        text.trim().trim_matches('"').split(separator).next().map(str::to_owned)
    };
    match (block.ident.as_str(), block.body.get_attribute("provider")) {
        ("provider", _) => Some(label(block, 0).to_owned()),
        ("resource" | "data" | "ephemeral" | "action", Some(named)) => {
            first(&named.value.to_string(), &['.', '['][..])
        }
        ("resource" | "data" | "ephemeral" | "action", None) => first(label(block, 0), &['_'][..]),
        _ => None,
    }
}

/// Collects the literals inside `sensitive(...)`.
struct Secrets<'a> {
    found: &'a mut BTreeSet<String>,
    inside: bool,
}

impl Visit for Secrets<'_> {
    fn visit_func_call(&mut self, call: &FuncCall) {
        let was_inside = self.inside;
        self.inside |= call.name.name.as_str() == "sensitive";
        visit_func_call(self, call);
        self.inside = was_inside;
    }

    fn visit_literal(&mut self, text: &Spanned<String>) {
        self.found.extend(self.inside.then(|| text.trim().to_owned()));
    }

    fn visit_number(&mut self, number: &Formatted<Number>) {
        self.found.extend(self.inside.then(|| number.value().to_string()));
    }

    fn visit_object_key(&mut self, _: &ObjectKey) {}

    fn visit_string(&mut self, text: &Decorated<String>) {
        if self.inside {
            self.found.insert(text.to_string());
        }
    }
}
