//! What a provider's block and version have to do with an object.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use tfprobe_config::load::read_source_text;
use tfprobe_config::syntax::{Expression, Source, parse_body};
use tfprobe_config::tree::BlockName;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, PathStep};

use super::log::{Holder, Log};
use crate::chain::Edited;
use crate::provenance::{MERGED, Scope, Traced, ValueTracer};
use crate::source::EditId;

const LOCK_FILE: &str = ".terraform.lock.hcl";

pub struct Providers<'a> {
    plan: &'a Plan,
    /// The edits to each provider's version, by its name.
    versions: BTreeMap<String, Vec<EditId>>,
    /// The provider configuration of each block, such as `aws.east`, by its address.
    configurations: OnceCell<HashMap<Address, BlockName>>,
}

/// Returns the providers whose locked version differs between the two folders, by name.
pub fn lock_file_edits(folders: [&Path; 2], log: &mut Log) -> Vec<(String, EditId)> {
    let [old, new] = folders.map(|folder| -> BTreeMap<String, Expression> {
        let text = read_source_text(&folder.join(LOCK_FILE)).unwrap_or_default();
        let body = parse_body(&Source::new(LOCK_FILE, text)).unwrap_or_default();
        let locked = body.blocks_of("provider").filter_map(|block| {
            let name = block.label(0).rsplit('/').next()?.to_owned();
            Some((name, block.body.attribute("version")?.value.clone()))
        });
        locked.collect()
    });
    let edit = |(name, new): (String, Expression)| {
        let old = old.get(&name).filter(|old| old.as_literal() != new.as_literal())?;
        let holder = Holder::new(
            Edited::ProviderVersion,
            BlockName::Provider { name: name.clone(), alias: None },
        );
        Some((name, log.changed(&holder, old, &new)))
    };
    new.into_iter().filter_map(edit).collect()
}

impl<'a> Providers<'a> {
    pub fn new(plan: &'a Plan, versions: BTreeMap<String, Vec<EditId>>) -> Self {
        Self { plan, versions, configurations: OnceCell::new() }
    }

    fn configuration_of(&self, address: &Address) -> Option<&BlockName> {
        let all = self.configurations.get_or_init(|| {
            let resources = self.plan.configuration.resources().into_iter();
            let configured = resources.filter_map(|(address, resource)| {
                let (name, alias) = resource.provider.clone()?;
                Some((address, BlockName::Provider { name, alias }))
            });
            configured.collect()
        });
        all.get(&address.without_keys())
    }

    pub fn version_edits(&self, address: &Address) -> &[EditId] {
        let name = self.configuration_of(address).map(BlockName::label);
        name.and_then(|name| self.versions.get(name)).map_or(&[], Vec::as_slice)
    }

    /// Returns an argument as the provider takes it: what the block sets, over the provider's own
    /// default.
    pub fn with_defaults(
        &self,
        values: &ValueTracer,
        address: &Address,
        name: &str,
        written: &dyn Fn(&str) -> Option<Traced>,
    ) -> Option<Traced> {
        let setting = |name: &str| {
            let mut instance = values.instance_of(address);
            let block = self.configuration_of(address)?;
            while !instance.module.blocks.contains_key(block) {
                instance = instance.caller.as_ref()?.instance.clone();
            }
            let expression = instance.module.blocks[block].get(name)?;
            Some(values.evaluate(expression, &Scope::of(&instance)))
        };
        let Some(merged) = MERGED.iter().find(|merged| merged.attribute == name) else {
            let own = written(name);
            let is_unset = own.as_ref().is_none_or(|value| value.is_null() && !value.is_changed());
            return is_unset.then(|| setting(name)).flatten().or(own);
        };
        let (argument, inner) = merged.defaults;
        let defaults = setting(argument).map(|value| match inner {
            Some(inner) => value.child(&PathStep::Index(0)).child(&PathStep::Key(inner.to_owned())),
            None => value,
        });
        Some(values.merged(defaults.into_iter().chain(written(merged.own))))
    }
}
