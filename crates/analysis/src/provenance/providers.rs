//! Which `provider` block a resource uses, and the attributes that it takes from there.

use std::rc::Rc;

use tfprobe_config::syntax::{Expression, ExpressionKind, Operator, Place};
use tfprobe_config::tree::{BlockName, Definition};
use tfprobe_model::{Key, PathStep};

use super::scope::{ModuleInstance, Scope};
use super::trace::{Candidate, CandidateKind, Route};
use super::traced::Traced;
use super::tracer::ValueTracer;
use crate::source::place_of;

/// An attribute in which a provider merges its own defaults with one of a resource's arguments.
pub struct Merged {
    pub attribute: &'static str,
    pub own: &'static str,
    /// The path in the provider block, in which a nested block is a list of one.
    pub defaults: (&'static str, Option<&'static str>),
}

pub const MERGED: [Merged; 3] = [
    Merged { attribute: "tags_all", own: "tags", defaults: ("default_tags", Some("tags")) },
    Merged { attribute: "terraform_labels", own: "labels", defaults: ("default_labels", None) },
    Merged { attribute: "effective_labels", own: "labels", defaults: ("default_labels", None) },
];

/// One instance of a `provider` block.
pub struct UsedProvider {
    /// The block's name, such as `provider.aws.west`.
    name: BlockName,
    module: Rc<ModuleInstance>,
    /// The key of the instance, if the block has OpenTofu's `for_each`.
    pub key: Option<Traced>,
}

/// What a resource takes from its provider block for an attribute that it does not set.
#[derive(Clone)]
pub struct Inherited {
    /// The provider block's address, and its argument.
    pub provider: String,
    pub argument: String,
    pub place: Option<Place>,
    pub expression: Option<Rc<Expression>>,
    pub scope: Scope,
    pub value: Traced,
}

impl UsedProvider {
    pub fn address(&self) -> String {
        self.module.address_of(&self.name)
    }

    pub fn block(&self) -> &Definition {
        &self.module.module.blocks[&self.name]
    }

    pub fn outer_scope(&self) -> Scope {
        Scope::of(&self.module)
    }
}

/// Returns the provider block that an expression such as `aws.west[each.key]` names, and the key.
fn provider_named(expression: &Expression) -> Option<(BlockName, Option<&Expression>)> {
    let (name, alias) = match &expression.kind {
        ExpressionKind::Operation(Operator::Index, operands) => {
            return Some((provider_named(operands.first()?)?.0, operands.get(1)));
        }
        ExpressionKind::Operation(Operator::Attribute, operands) => {
            let (default, _) = provider_named(operands.first()?)?;
            (default.label().to_owned(), Some(operands.get(1)?.as_literal()?.as_str()?))
        }
        ExpressionKind::Variable(name) => (name.clone(), None),
        // The name of the `null` provider is read as the value.
        ExpressionKind::Literal(name) if name.is_null() => ("null".to_owned(), None),
        ExpressionKind::Literal(quoted) => match quoted.as_str()?.split_once('.') {
            Some((name, alias)) => (name.to_owned(), Some(alias)),
            None => (quoted.as_str()?.to_owned(), None),
        },
        _ => return None,
    };
    Some((BlockName::Provider { name, alias: alias.map(str::to_owned) }, None))
}

impl ValueTracer<'_> {
    /// Returns the provider block that a resource uses, if there is one. `block` is the resource's
    /// own, unless that is gone.
    pub fn provider_of(
        &self,
        type_name: &str,
        block: Option<&Definition>,
        scope: &Scope,
    ) -> Option<UsedProvider> {
        let (mut name, key) = match block.and_then(|block| block.get("provider")) {
            Some(written) => provider_named(written)?,
            None => {
                let name = type_name.split('_').next()?.to_owned();
                (BlockName::Provider { name, alias: None }, None)
            }
        };
        let mut key = key.map(|key| self.evaluate(key, scope));
        let mut module = scope.instance.clone();
        loop {
            // An empty block in a child module only says that the caller passes one in.
            let is_set = |block: &Definition| block.arguments.keys().any(|name| name != "alias");
            let found = module.module.blocks.get(&name);
            if found.is_some_and(|block| is_set(block) || module.caller.is_none()) {
                return Some(UsedProvider { name, module, key });
            }
            let caller = module.caller.as_ref()?;
            let call = caller.block()?;
            if let Some(ExpressionKind::Object(passed)) =
                call.get("providers").map(|written| &written.kind)
                && let Some((_, outer)) = passed
                    .iter()
                    .find(|(inner, _)| provider_named(inner).is_some_and(|named| named.0 == name))
            {
                let (outer, outer_key) = provider_named(outer)?;
                let scope = self.enter(call, caller.key.as_ref(), &Scope::of(&caller.instance));
                (name, key) = (outer, outer_key.map(|key| self.evaluate(key, &scope)).or(key));
            }
            module = caller.instance.clone();
        }
    }

    /// Returns the provider's defaults for a merged attribute, or else its argument of the same
    /// name.
    pub fn inherited(&self, provider: &UsedProvider, attribute: &str) -> Option<Inherited> {
        let merged = MERGED.iter().find(|merged| merged.attribute == attribute);
        let (argument, inner) = merged.map_or((attribute, None), |merged| merged.defaults);
        let block = provider.block();
        let address = provider.address();
        let expression =
            block.settings().find(|setting| setting.0 == argument).map(|setting| setting.1.clone());
        if expression.is_none() && merged.is_none() || argument == "alias" {
            return None;
        }
        let key = provider.key.as_ref().and_then(Traced::to_text).map(Key::Name);
        let scope = self.enter(block, key.as_ref(), &provider.outer_scope());
        let instance = key.map(|key| key.to_string()).unwrap_or_default();
        let value = self.remembered(format!("{address}{instance} {argument}"), || {
            let value = match &expression {
                Some(expression) => self.evaluate_planned(expression, &scope),
                None => Traced::failed(),
            };
            let steps = inner.map(|name| [PathStep::Index(0), PathStep::Key(name.to_owned())]);
            let value = steps.iter().flatten().fold(value, |value, step| match step {
                PathStep::Index(_) if value.collection().is_some_and(|map| map.has_keys()) => value,
                _ => value.child(step),
            });
            // The defaults may have been taken out, and then that is what changed.
            let is_absent = merged.is_some() && (value.is_failed() || value.is_null());
            let absent = || Candidate::trace(CandidateKind::Root, "", block.place.clone());
            let value = if is_absent { Traced::object([]).using(absent()) } else { value };
            let place = expression.as_ref().and_then(|written| place_of(written, &[]));
            value.via(&Route::named(address.clone(), None, place.or(block.place.clone())))
        });
        Some(Inherited {
            provider: address,
            argument: argument.to_owned(),
            place: block.place_of(argument).or(block.place.clone()),
            expression,
            scope,
            value,
        })
    }
}
