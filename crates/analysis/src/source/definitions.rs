//! A module's blocks, each under the name by which it is referred to.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use tfprobe_config::load::Module;
use tfprobe_config::syntax::{Block, Expression, ExpressionKind, Operator, Place, Source, Span};
use tfprobe_model::{Address, Key};

use super::nested::arguments;
use super::reference::{Reference, calls};

/// Arguments and blocks of a resource that go to the engine and not to the provider.
const META_ARGUMENTS: [&str; 6] =
    ["count", "for_each", "depends_on", "provider", "provisioner", "connection"];

/// The names under which a [`Definition`] has the arguments of its `lifecycle` block.
pub const ENABLED: &str = "lifecycle.enabled";
pub const IGNORE_CHANGES: &str = "lifecycle.ignore_changes";
pub const REPLACE_TRIGGERED_BY: &str = "lifecycle.replace_triggered_by";
pub const CREATE_BEFORE_DESTROY: &str = "lifecycle.create_before_destroy";

/// The first words of the names of all blocks but managed resources.
const NOT_RESOURCES: [&str; 10] = [
    "data",
    "ephemeral",
    "import",
    "local",
    "module",
    "moved",
    "output",
    "provider",
    "removed",
    "var",
];

#[derive(Clone, Default)]
pub struct Definitions {
    /// `a.b`, `data.a.b`, `module.a`, `var.a`, `local.a`, `output.a`, `provider.a`,
    /// `provider.a.alias`, and `removed.`, `moved.` or `import.` before what such a block names as its `from`
    /// or `to`.
    pub blocks: BTreeMap<String, Definition>,
    pub children: BTreeMap<String, Rc<Definitions>>,
    pub moves: Vec<MovedBlock>,
    /// From the root module, as in `path.module`.
    pub folder: String,
    /// Why only the plan's outline of it is known, if so.
    pub no_source: Option<String>,
    pub files: Vec<Arc<Source>>,
    /// The entries of `required_providers`.
    pub requirements: BTreeMap<String, Expression>,
}

/// Its addresses start in the module that it stands in.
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

/// An address without its keys, which in an `import` block may be any expression.
fn block_text(expression: &Expression) -> Option<String> {
    match &expression.kind {
        ExpressionKind::Operation(Operator::Index, operands) => block_text(operands.first()?),
        ExpressionKind::Operation(Operator::Attribute, operands) => {
            let name = operands.get(1)?.as_literal()?.as_str()?;
            Some(format!("{}.{name}", block_text(operands.first()?)?))
        }
        _ => address_text(expression),
    }
}

fn address_text(expression: &Expression) -> Option<String> {
    let (operator, operands) = match &expression.kind {
        ExpressionKind::Variable(name) => return Some(name.clone()),
        ExpressionKind::Operation(operator, operands) => (operator, operands),
        _ => return None,
    };
    let (start, step) = (address_text(operands.first()?)?, operands.get(1)?.as_literal()?);
    Some(match (operator, step.as_str()) {
        (Operator::Attribute, Some(name)) => format!("{start}.{name}"),
        (_, Some(key)) => format!("{start}{}", Key::Name(key.to_owned())),
        (_, None) => format!("{start}[{step}]"),
    })
}

/// A block, or one local.
#[derive(Clone, Default)]
pub struct Definition {
    pub place: Option<Place>,
    pub span: Option<Span>,
    /// A kind of nested block is one argument, and those of `lifecycle` are `lifecycle.NAME`.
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
            arguments: arguments.into_iter().map(|(name, it)| (name, Rc::new(it))).collect(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Rc<Expression>> {
        self.arguments.get(name)
    }

    pub fn place_of(&self, argument: &str) -> Option<Place> {
        self.get(argument)?.span.place()
    }

    /// An argument that is written as `true` or `false`.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.as_literal()?.convert(&tfprobe_model::Type::Bool).ok()?.as_bool()
    }

    /// The items of an argument that is a list, such as `depends_on`. `all` is its own only item.
    pub fn listed(&self, name: &str) -> &[Expression] {
        self.get(name).map_or(&[], |list| match &list.kind {
            ExpressionKind::Tuple(items) => items,
            _ => std::slice::from_ref(&**list),
        })
    }

    /// `count` or `for_each`.
    pub fn repetition(&self) -> Option<(&'static str, &Rc<Expression>)> {
        ["count", "for_each"].into_iter().find_map(|name| Some((name, self.get(name)?)))
    }

    /// OpenTofu's switch for a block that is not repeated.
    pub fn enabled(&self) -> Option<&Rc<Expression>> {
        self.get(ENABLED)
    }

    pub fn has_sensitive(&self) -> bool {
        self.get("sensitive").is_some() && self.flag("sensitive") != Some(false)
            || self.arguments.values().any(|it| calls(it, "sensitive"))
    }

    /// The arguments that the provider gets.
    pub fn settings(&self) -> impl Iterator<Item = (&String, &Rc<Expression>)> {
        let is_meta = |name: &str| META_ARGUMENTS.contains(&name) || name.starts_with("lifecycle.");
        self.arguments.iter().filter(move |(name, _)| !is_meta(name))
    }
}

impl Definitions {
    pub fn of_module(module: &Module) -> Self {
        let required = module.required_providers().map(|it| (it.name.clone(), it.value.clone()));
        let (files, requirements) = (module.files.clone(), required.collect());
        let mut definitions = Self { files, requirements, ..Self::default() };
        module.blocks.iter().for_each(|block| definitions.add(block));
        definitions
    }

    pub fn has_sensitive(&self) -> bool {
        self.blocks.values().any(Definition::has_sensitive)
            || self.children.values().any(|it| it.has_sensitive())
    }

    /// Its managed resources.
    pub fn resources(&self) -> impl Iterator<Item = &Definition> {
        let is_other = |name: &str| NOT_RESOURCES.contains(&name.split('.').next().unwrap_or(name));
        self.blocks.iter().filter(move |(name, _)| !is_other(name)).map(|(_, block)| block)
    }

    pub fn has_all_source(&self) -> bool {
        self.no_source.is_none() && self.children.values().all(|it| it.has_all_source())
    }

    fn add(&mut self, block: &Block) {
        let labels = Vec::from_iter(block.labels.iter().map(|it| it.text.as_str())).join(".");
        let name = match block.kind.as_str() {
            "resource" => labels,
            kind @ ("data" | "ephemeral" | "module" | "output") => format!("{kind}.{labels}"),
            "variable" => format!("var.{labels}"),
            "provider" => {
                let alias = block.body.attribute("alias").and_then(|it| it.value.as_literal());
                let alias = alias.and_then(|it| it.as_str()).map(|it| format!(".{it}"));
                format!("provider.{labels}{}", alias.unwrap_or_default())
            }
            "import" => {
                let to = block.body.attribute("to").and_then(|it| block_text(&it.value));
                let Some(to) = to else { return };
                format!("import.{to}")
            }
            "check" => return block.body.blocks_of("data").for_each(|data| self.add(data)),
            "locals" => {
                for (name, value) in arguments(&block.body) {
                    let local =
                        Definition::new(Some(value.span.clone()), [("value".to_owned(), value)]);
                    self.blocks.insert(format!("local.{name}"), local);
                }
                return;
            }
            kind @ ("removed" | "moved") => {
                self.moves.extend(MovedBlock::of(block));
                let named = block.body.attribute(if kind == "moved" { "to" } else { "from" });
                let Some(named) = named.and_then(|it| Reference::of(&it.value)) else { return };
                let words: Vec<_> = (0..named.steps.len()).map(|at| named.word(at)).collect();
                format!("{kind}.{}", words.join("."))
            }
            _ => return,
        };
        let mut own = arguments(&block.body);
        own.remove("lifecycle");
        let lifecycle = block.body.blocks_of("lifecycle").flat_map(|it| arguments(&it.body));
        own.extend(lifecycle.map(|(name, value)| (format!("lifecycle.{name}"), value)));
        self.blocks.insert(name, Definition::new(Some(block.span.clone()), own));
    }
}
