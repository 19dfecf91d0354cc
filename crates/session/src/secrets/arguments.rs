//! The arguments that providers' schemas mark as sensitive or write-only.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_config::syntax::Block;
use tfprobe_model::schema::{AttributeSchema, AttributeType, BlockSchema, Nesting, ProviderSchema};

use super::flow::{Selector, SelectorStep};

/// By the kind of block and its type. All `provider` blocks share one entry, since a module may
/// call a provider by any name.
#[derive(Clone, Default)]
pub struct SensitiveArguments(BTreeMap<(String, String), BTreeSet<Selector>>);

impl SensitiveArguments {
    pub fn add_schema(&mut self, schema: &ProviderSchema) {
        let kinds = [
            ("resource", &schema.resources),
            ("data", &schema.data_sources),
            ("ephemeral", &schema.ephemeral_resources),
        ];
        let typed = kinds.into_iter().flat_map(|(kind, types)| {
            types.iter().map(move |(name, schema)| (kind, name.as_str(), schema))
        });
        for (kind, name, schema) in typed.chain([("provider", "", &schema.provider)]) {
            let found = in_block(&schema.block);
            if !found.is_empty() {
                self.0.entry((kind.to_owned(), name.to_owned())).or_default().extend(found);
            }
        }
    }

    pub fn add(&mut self, other: &Self) {
        for (block, selectors) in &other.0 {
            self.0.entry(block.clone()).or_default().extend(selectors.iter().cloned());
        }
    }

    pub(super) fn of(&self, block: &Block) -> impl Iterator<Item = &Selector> {
        let name = if block.kind == "provider" { "" } else { block.label(0) };
        self.0.get(&(block.kind.clone(), name.to_owned())).into_iter().flatten()
    }
}

fn in_block(block: &BlockSchema) -> Vec<Selector> {
    let nested = block.blocks.iter().flat_map(|(name, it)| below(name, None, in_block(&it.block)));
    nested.chain(in_attributes(&block.attributes)).collect()
}

fn in_attributes(attributes: &BTreeMap<String, AttributeSchema>) -> Vec<Selector> {
    let in_one = |(name, attribute): (&String, &AttributeSchema)| match &attribute.ty {
        _ if attribute.sensitive || attribute.write_only => below(name, None, vec![Vec::new()]),
        AttributeType::Nested(nesting, inner) => below(
            name,
            (*nesting == Nesting::Map).then_some(SelectorStep::Any),
            in_attributes(inner),
        ),
        AttributeType::Plain(_) => Vec::new(),
    };
    attributes.iter().flat_map(in_one).collect()
}

fn below(name: &str, between: Option<SelectorStep>, selectors: Vec<Selector>) -> Vec<Selector> {
    let head = || [SelectorStep::Key(name.to_owned())].into_iter().chain(between.clone());
    selectors.into_iter().map(|rest| head().chain(rest).collect()).collect()
}
