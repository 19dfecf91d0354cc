//! An object of the plan, together with the block that declares it.

use tfprobe_config::syntax::Expression;
use tfprobe_config::tree::{BlockName, Definition, Directive, IGNORE_CHANGES, Traversal};
use tfprobe_model::{Key, PathStep};

use crate::chain::Hop;
use crate::objects::{Object, ObjectId};
use crate::provenance::{Inherited, Scope, Traced, UsedProvider, ValueTracer};
use crate::text::{path_text, place_text};

/// An object, and where it is defined.
pub(super) struct Subject<'a> {
    pub id: ObjectId,
    pub object: &'a Object<'a>,
    /// The object's block, unless that has been taken out of the configuration.
    pub block: Option<&'a Definition>,
    pub scope: Scope,
    pub values: &'a ValueTracer<'a>,
}

impl<'a> Subject<'a> {
    pub fn of(values: &'a ValueTracer<'a>, id: ObjectId) -> Self {
        let object = &values.objects[id];
        let address = &object.address;
        let module = address
            .module_path()
            .try_fold(&values.root.module, |module, (call, _)| module.children.get(call));
        let block = module.and_then(|module| module.block_of(address));
        let scope = match block {
            Some(block) => values.scope_of(block, address),
            None => Scope::of(&values.instance_of(address)),
        };
        Self { id, object, block, scope, values }
    }

    /// Evaluates an expression as one of the object's arguments.
    pub fn evaluate(&self, expression: &Expression) -> Traced {
        self.values.evaluate(expression, &self.scope)
    }

    pub fn hop(&self) -> Hop {
        Hop {
            address: self.object.address.to_string(),
            action: Some(self.object.action.into()),
            place: place_text(self.block.and_then(|block| block.place.as_ref())),
            ..Hop::default()
        }
    }

    /// Returns a hop at one of the block's arguments.
    pub fn hop_at(&self, argument: &str) -> Hop {
        let hop = self.hop();
        let place = place_text(self.block.and_then(|block| block.place_of(argument)).as_ref());
        Hop { attribute: Some(argument.to_owned()), place: place.or(hop.place.clone()), ..hop }
    }

    pub fn no_source(&self) -> Option<&String> {
        self.scope.instance.module.no_source.as_ref()
    }

    /// Returns the argument that `path` is in, and the rest of the path. An output has only its
    /// value.
    pub fn argument<'p>(&self, path: &'p [PathStep]) -> Option<(&'a Expression, &'p [PathStep])> {
        match path.split_first() {
            _ if self.object.is_output() => Some((self.block?.get("value")?, path)),
            Some((PathStep::Key(name), rest)) => {
                Some((self.block?.settings().find(|setting| setting.0 == name)?.1, rest))
            }
            _ => None,
        }
    }

    pub fn configures(&self, path: &[PathStep]) -> bool {
        self.argument(path).is_some()
    }

    /// Returns the entry of `ignore_changes` that covers `path` or a part of it.
    pub fn ignoring(&self, path: &[PathStep]) -> Option<String> {
        let entries = self.block?.listed(IGNORE_CHANGES).iter();
        path_text(&entries.filter_map(Traversal::of).find(|entry| entry.covers(path))?.steps)
    }

    /// Returns the `removed`, `moved` or `import` block that names the object or a module around
    /// it.
    pub fn named_by(&self, directive: Directive) -> Option<&Definition> {
        let whole = Vec::from_iter(self.object.address.names().map(str::to_owned));
        self.scope.instance.with_callers().enumerate().find_map(|(depth, instance)| {
            let inside = &whole[2 * depth..];
            let named = |end| BlockName::Directive(directive, inside[..end].to_vec());
            (1..=inside.len()).find_map(|end| instance.module.blocks.get(&named(end)))
        })
    }

    pub fn provider(&self) -> Option<UsedProvider> {
        self.values.provider_of(self.object.address.type_name(), self.block, &self.scope)
    }

    pub fn provider_settings(&self) -> Vec<Inherited> {
        let Some(provider) = self.provider() else { return Vec::new() };
        let names = provider.block().settings();
        names.filter_map(|(name, _)| self.values.inherited(&provider, name)).collect()
    }

    /// Returns the instances that an entry of `replace_triggered_by` names, and the attribute in
    /// them.
    pub fn trigger_of(&self, entry: &Expression) -> Option<(Vec<ObjectId>, Vec<PathStep>)> {
        let (first, keys) = Traversal::split(entry)?;
        let mut steps = vec![PathStep::Key(first.to_owned())];
        for key in keys {
            steps.push(self.evaluate(key).to_step()?);
        }
        let traversal = Traversal { steps };
        let (name, steps) = traversal.block()?;
        let objects = self.values.objects;
        let all = objects.of_block(&self.scope.instance.address_of(&name));
        let has_keys = all.iter().any(|id| objects[*id].address.key().is_some());
        match steps.split_first() {
            Some((key, path)) if has_keys => {
                let key = Key::from(key);
                let found = all.binary_search_by(|id| objects[*id].address.key().cmp(&Some(&key)));
                Some((Vec::from_iter(found.ok().map(|position| all[position])), path.to_vec()))
            }
            _ => Some((all.to_vec(), steps.to_vec())),
        }
    }
}
