//! A module as one engine reads it, with each block decoded under its name.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use tfprobe_model::{Address, Key, Type, is_local_source};

use super::name::{BlockName, Directive, ResourceMode};
use super::nested::arguments;
use super::reference::{Traversal, calls};
use crate::load::Module;
use crate::syntax::{Block, Expression, ExpressionKind, Operator, Place, Source, Span};

/// The arguments and blocks of a resource that go to the engine and not to the provider.
const META_ARGUMENTS: [&str; 6] =
    ["count", "for_each", "depends_on", "provider", "provisioner", "connection"];

// A `Definition` has the arguments of its `lifecycle` block under these names.
pub const ENABLED: &str = "lifecycle.enabled";
pub const IGNORE_CHANGES: &str = "lifecycle.ignore_changes";
pub const REPLACE_TRIGGERED_BY: &str = "lifecycle.replace_triggered_by";
pub const CREATE_BEFORE_DESTROY: &str = "lifecycle.create_before_destroy";

/// A decoded module, with the modules that it calls.
#[derive(Clone, Default)]
pub struct Definitions {
    pub blocks: BTreeMap<BlockName, Definition>,
    /// The called modules, by the name of the call.
    pub children: BTreeMap<String, Rc<Definitions>>,
    pub moves: Vec<MovedBlock>,
    /// The module's path from the root module, as in `path.module`.
    pub folder: String,
    /// The reason why only the plan's outline of the module is known, if that is so.
    pub no_source: Option<String>,
    pub files: Vec<Arc<Source>>,
    /// The entries of `required_providers`.
    pub requirements: BTreeMap<String, Expression>,
}

/// A `moved` block. Its addresses start in the module that holds the block.
#[derive(Clone)]
pub struct MovedBlock {
    pub from: Address,
    pub to: Address,
    pub place: Option<Place>,
}

impl MovedBlock {
    fn of(block: &Block) -> Option<Self> {
        let address = |name| address_text(&block.body.attribute(name)?.value)?.parse().ok();
        Some(Self { from: address("from")?, to: address("to")?, place: block.span.place() })
    }
}

fn address_text(expression: &Expression) -> Option<String> {
    let (operator, operands) = match &expression.kind {
        ExpressionKind::Variable(name) => return Some(name.clone()),
        ExpressionKind::Operation(operator, operands) => (operator, operands),
        _ => return None,
    };
    let start = address_text(operands.first()?)?;
    let step = operands.get(1)?.as_literal()?;
    Some(match (operator, step.as_str()) {
        (Operator::Attribute, Some(name)) => format!("{start}.{name}"),
        (_, Some(key)) => format!("{start}{}", Key::Name(key.to_owned())),
        (_, None) => format!("{start}[{step}]"),
    })
}

fn directive_name(block: &Block) -> Option<BlockName> {
    let address = |end| Some(&block.body.attribute(end)?.value);
    let (directive, target) = match block.kind.as_str() {
        "import" => (Directive::Import, Traversal::without_keys(address("to")?)?),
        "moved" => (Directive::Moved, Traversal::of(address("to")?)?),
        "removed" => (Directive::Removed, Traversal::of(address("from")?)?),
        _ => return None,
    };
    Some(BlockName::Directive(directive, target.words()))
}

/// A decoded block, or one local value, whose expression is the argument `value`.
#[derive(Clone, Default)]
pub struct Definition {
    pub place: Option<Place>,
    pub span: Option<Span>,
    /// The arguments by name. All nested blocks of one kind are one argument, and an argument of
    /// `lifecycle` is called `lifecycle.NAME`.
    pub arguments: BTreeMap<String, Rc<Expression>>,
}

impl Definition {
    pub(super) fn new(
        span: Option<Span>,
        arguments: impl IntoIterator<Item = (String, Expression)>,
    ) -> Self {
        Self {
            place: span.as_ref().and_then(Span::place),
            span,
            arguments: arguments.into_iter().map(|(name, value)| (name, Rc::new(value))).collect(),
        }
    }

    fn of_block(block: &Block) -> Self {
        let mut own = arguments(&block.body);
        own.remove("lifecycle");
        let lifecycle = block.body.blocks_of("lifecycle").flat_map(|inner| arguments(&inner.body));
        own.extend(lifecycle.map(|(name, value)| (format!("lifecycle.{name}"), value)));
        Self::new(Some(block.span.clone()), own)
    }

    pub fn get(&self, name: &str) -> Option<&Rc<Expression>> {
        self.arguments.get(name)
    }

    pub fn place_of(&self, argument: &str) -> Option<Place> {
        self.get(argument)?.span.place()
    }

    /// Returns an argument that is written as `true` or `false`.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.as_literal()?.convert(&Type::Bool).ok()?.as_bool()
    }

    /// Whether a variable or an output is declared `sensitive` or `ephemeral`.
    pub fn is_declared_secret(&self) -> bool {
        self.may_set("sensitive") || self.may_set("ephemeral")
    }

    /// Whether the block sets a flag to anything but a plain `false`.
    fn may_set(&self, flag: &str) -> bool {
        self.get(flag).is_some() && self.flag(flag) != Some(false)
    }

    /// Returns the items of a list argument such as `depends_on`. The word `all` is a list of one.
    pub fn listed(&self, name: &str) -> &[Expression] {
        self.get(name).map_or(&[], |list| match &list.kind {
            ExpressionKind::Tuple(items) => items,
            _ => std::slice::from_ref(&**list),
        })
    }

    /// Returns the name and the expression of the block's `count` or `for_each`.
    pub fn repetition(&self) -> Option<(&'static str, &Rc<Expression>)> {
        ["count", "for_each"].into_iter().find_map(|name| Some((name, self.get(name)?)))
    }

    /// Returns `lifecycle.enabled`, which is OpenTofu's switch for a block that is not repeated.
    pub fn enabled(&self) -> Option<&Rc<Expression>> {
        self.get(ENABLED)
    }

    /// Returns the `source` of a module call, if that is a plain string.
    pub fn source(&self) -> Option<&str> {
        self.get("source")?.as_literal()?.as_str()
    }

    pub fn calls_a_local_module(&self) -> bool {
        self.source().is_some_and(is_local_source)
    }

    /// Whether the block is declared sensitive, or calls `sensitive`.
    pub fn has_sensitive(&self) -> bool {
        self.may_set("sensitive") || self.arguments.values().any(|value| calls(value, "sensitive"))
    }

    /// Returns the arguments that the provider, or the called module, gets.
    pub fn settings(&self) -> impl Iterator<Item = (&String, &Rc<Expression>)> {
        self.arguments.iter().filter(|(name, _)| Self::is_setting(name))
    }

    pub(super) fn is_setting(argument: &str) -> bool {
        !META_ARGUMENTS.contains(&argument) && !argument.starts_with("lifecycle.")
    }
}

impl Definitions {
    /// Decodes the module in `folder`, without the modules that it calls.
    pub fn of_module(module: &Module, folder: &Path) -> Self {
        let required = module.required_providers();
        let mut definitions = Self {
            folder: folder_text(folder),
            files: module.files.clone(),
            requirements: required.map(|entry| (entry.name.clone(), entry.value.clone())).collect(),
            ..Self::default()
        };
        module.blocks.iter().for_each(|block| definitions.add(block));
        definitions
    }

    fn add(&mut self, block: &Block) {
        match block.kind.as_str() {
            "check" => block.body.blocks_of("data").for_each(|data| self.add(data)),
            "locals" => {
                for (name, value) in arguments(&block.body) {
                    let span = Some(value.span.clone());
                    let local = Definition::new(span, [("value".to_owned(), value)]);
                    self.blocks.insert(BlockName::Local(name), local);
                }
            }
            "moved" => self.moves.extend(MovedBlock::of(block)),
            _ => {}
        }
        if let Some(name) = BlockName::declared_by(block).or_else(|| directive_name(block)) {
            self.blocks.insert(name, Definition::of_block(block));
        }
    }

    pub fn variable(&self, name: &str) -> Option<&Definition> {
        self.blocks.get(&BlockName::Variable(name.to_owned()))
    }

    pub fn output(&self, name: &str) -> Option<&Definition> {
        self.blocks.get(&BlockName::Output(name.to_owned()))
    }

    pub fn call(&self, name: &str) -> Option<&Definition> {
        self.blocks.get(&BlockName::Module(name.to_owned()))
    }

    /// Returns the block of this module that an address is an instance of.
    pub fn block_of(&self, address: &Address) -> Option<&Definition> {
        self.blocks.get(&BlockName::of(address))
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &Definition)> {
        self.labelled(|name| matches!(name, BlockName::Variable(_)))
    }

    pub fn outputs(&self) -> impl Iterator<Item = (&str, &Definition)> {
        self.labelled(|name| matches!(name, BlockName::Output(_)))
    }

    pub fn calls(&self) -> impl Iterator<Item = (&str, &Definition)> {
        self.labelled(|name| matches!(name, BlockName::Module(_)))
    }

    pub fn managed_resources(&self) -> impl Iterator<Item = &Definition> {
        let resources = self.labelled(|name| name.resource_mode() == Some(ResourceMode::Managed));
        resources.map(|(_, resource)| resource)
    }

    fn labelled(
        &self,
        is_wanted: fn(&BlockName) -> bool,
    ) -> impl Iterator<Item = (&str, &Definition)> {
        let wanted = self.blocks.iter().filter(move |(name, _)| is_wanted(name));
        wanted.map(|(name, block)| (name.label(), block))
    }

    /// Whether a block in this module or below it is declared sensitive, or calls `sensitive`.
    pub fn has_sensitive(&self) -> bool {
        self.blocks.values().any(Definition::has_sensitive)
            || self.children.values().any(|child| child.has_sensitive())
    }

    /// Whether the source of this module and of all modules below it is at hand.
    pub fn has_all_source(&self) -> bool {
        self.no_source.is_none() && self.children.values().all(|child| child.has_all_source())
    }
}

/// Returns a module's folder as `path.module` gives it.
pub(super) fn folder_text(folder: &Path) -> String {
    if folder.as_os_str().is_empty() { ".".to_owned() } else { folder.display().to_string() }
}
