//! Which values may be shown. Engines lose the sensitive mark on some copies, and a copy may then be
//! encoded, so nothing is shown from an argument that has a secret anywhere upstream of it.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use tfprobe_config::syntax::Expression;
use tfprobe_config::tree::{BlockAddress, Definition, Node, Traversal, calls, references};
use tfprobe_model::{PathStep, Value};

use super::dependencies::Dependencies;
use super::subject::Subject;
use crate::chain::{Difference, Hop, Spelling};
use crate::difference::{MAX_SHOWN, between};
use crate::objects::Object;
use crate::provenance::{ModuleInstance, ValueTracer};

pub(super) struct Secrecy<'a> {
    values: &'a ValueTracer<'a>,
    dependencies: Rc<Dependencies<'a>>,
    exposed: OnceCell<HashSet<BlockAddress>>,
    /// Every string that the plan marks as sensitive.
    secret_texts: OnceCell<HashSet<String>>,
}

impl<'a> Secrecy<'a> {
    pub fn new(values: &'a ValueTracer<'a>, dependencies: Rc<Dependencies<'a>>) -> Self {
        Self { values, dependencies, exposed: OnceCell::new(), secret_texts: OnceCell::new() }
    }

    /// Returns the blocks that hold a secret or depend on one.
    fn exposed(&self) -> &HashSet<BlockAddress> {
        self.exposed.get_or_init(|| {
            let objects =
                self.values.objects.all.iter().filter(|object| object.sides.has_sensitive());
            let addresses =
                objects.flat_map(|object| [Some(&object.address), object.moved_from]).flatten();
            let mut secrets: Vec<_> = addresses.map(BlockAddress::of).collect();
            if secrets.is_empty() && !self.values.root.module.has_sensitive() {
                return HashSet::new();
            }
            let declared =
                self.dependencies.graph().blocks().filter(|(_, block)| block.has_sensitive());
            secrets.extend(declared.map(|(address, _)| address));
            let exposed =
                self.dependencies.graph().dependents_of(secrets.into_iter().map(Node::Block));
            exposed.iter().filter_map(Node::block).cloned().collect()
        })
    }

    /// Whether the object was last applied with a secret upstream of it. The state does not say
    /// which argument used which dependency, and the source may have changed since.
    fn was_exposed(&self, object: &Object) -> bool {
        let objects = self.values.objects;
        let mut used = object.stored.into_iter().flat_map(|stored| stored.dependencies());
        used.any(|dependency| {
            let block = BlockAddress::of(&dependency);
            // A data source that is no longer read leaves no values, and so no marks.
            self.exposed().contains(&block)
                || !dependency.is_managed() && objects.of_definition(&block).is_empty()
        })
    }

    /// Whether a secret may get into what `expression` gives, in this block or module.
    fn may_be_secret(
        &self,
        expression: &Expression,
        block: Option<&Definition>,
        instance: &ModuleInstance,
    ) -> bool {
        let exposed = self.exposed();
        if exposed.is_empty() || expression.as_literal().is_some() {
            return false;
        }
        let is_exposed = |traversal: Traversal| {
            let named = self.dependencies.graph().resolve(&instance.path, &traversal);
            named.is_some_and(|(block, _)| exposed.contains(&block))
        };
        let repetition = block.and_then(|block| block.repetition());
        let named = [expression]
            .into_iter()
            .chain(repetition.map(|(_, written)| &**written))
            .flat_map(references);
        // An outline does not show all that is upstream.
        !self.values.root.module.has_all_source()
            || calls(expression, "sensitive")
            || named.into_iter().any(is_exposed)
    }

    fn may_show(&self, subject: &Subject, path: &[PathStep]) -> bool {
        if subject.object.sides.at(path).has_sensitive() || self.was_exposed(subject.object) {
            return false;
        }
        if let Some((expression, _)) = subject.argument(path) {
            return !self.may_be_secret(expression, subject.block, &subject.scope.instance);
        }
        let exposed = self.exposed();
        let is_from_provider = || {
            let Some(PathStep::Key(name)) = path.first() else { return false };
            let from =
                subject.provider().and_then(|provider| self.values.inherited(&provider, name));
            from.is_some_and(|from| {
                let instance = &from.scope.instance;
                from.expression.iter().any(|written| self.may_be_secret(written, None, instance))
            })
        };
        exposed.is_empty()
            || self.values.root.module.has_all_source()
                && !exposed.contains(&BlockAddress::of(&subject.object.address))
                && !is_from_provider()
    }

    /// Whether the plan marks this very text as sensitive somewhere. The text would no longer be
    /// recognised once it is decoded or cut into lines.
    fn is_a_secret(&self, value: &Value) -> bool {
        let texts = self.secret_texts.get_or_init(|| {
            let mut texts = HashSet::new();
            let mut pending = self.values.objects.plan.secrets();
            while let Some(secret) = pending.pop() {
                texts.extend(secret.as_str().map(str::to_owned));
                pending.extend(secret.children().map(|(_, part)| part.clone()));
            }
            texts
        });
        value.as_str().is_some_and(|text| texts.contains(text))
    }

    /// Puts the two values of the attribute at `path` on the hop, or the difference inside them, as
    /// far as that gives nothing away.
    pub fn show(&self, subject: &Subject, path: &[PathStep], values: [&Value; 2], hop: &mut Hop) {
        let is_short = |value: &&Value| {
            value.depth() == 0
                && !value.is_unknown()
                && value.as_str().is_none_or(|text| text.len() <= MAX_SHOWN)
        };
        let are_short = values.iter().all(is_short);
        let difference = between(values[0], values[1]);
        let may_show = (are_short || difference.is_some()) && self.may_show(subject, path);
        hop.values = (may_show && are_short).then(|| values.map(Value::to_json));
        hop.difference = difference.and_then(|difference| match difference.only {
            _ if may_show && !values.iter().any(|value| self.is_a_secret(value)) => {
                Some(difference)
            }
            only @ Some(Spelling::LineEnds | Spelling::WhiteSpace) => {
                Some(Difference { only, ..Difference::default() })
            }
            _ => None,
        });
    }
}
