//! A module's blocks, each under the name by which it is referred to.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::syntax::{Expr, For, Kind, Place};

/// Arguments and blocks of a resource that go to the engine and not to the provider.
const META: [&str; 6] =
    ["count", "for_each", "depends_on", "provider", "provisioner", "connection"];

#[derive(Default)]
pub struct Module {
    /// `a.b`, `data.a.b`, `module.a`, `var.a`, `local.a`, `output.a`, and `removed.` or `moved.`
    /// before what such a block names as its `from` or `to`.
    pub blocks: BTreeMap<String, Block>,
    pub children: BTreeMap<String, Rc<Module>>,
    /// From the root module, as in `path.module`.
    pub folder: String,
    /// Why only the plan's outline of it is known, if so.
    pub no_source: Option<String>,
}

#[derive(Default)]
pub struct Block {
    pub place: Option<Place>,
    /// A kind of nested block is one argument, and those of `lifecycle` are `lifecycle.NAME`.
    pub arguments: BTreeMap<String, Rc<Expr>>,
}

impl Block {
    pub fn get(&self, name: &str) -> Option<&Rc<Expr>> {
        self.arguments.get(name)
    }

    /// The items of an argument that is a list, such as `depends_on`.
    pub fn listed(&self, name: &str) -> &[Expr] {
        self.get(name).map_or(&[], |list| list.items())
    }

    /// `count` or `for_each`.
    pub fn repetition(&self) -> Option<(&'static str, &Rc<Expr>)> {
        ["count", "for_each"].into_iter().find_map(|name| Some((name, self.get(name)?)))
    }

    pub fn has_secret(&self) -> bool {
        self.get("sensitive").is_some_and(|it| it.as_literal().is_none_or(|it| *it != false))
            || self.arguments.values().any(|it| it.calls("sensitive"))
    }

    /// The arguments that the provider gets.
    pub fn settings(&self) -> impl Iterator<Item = (&String, &Rc<Expr>)> {
        let is_meta = |name: &str| META.contains(&name) || name.starts_with("lifecycle.");
        self.arguments.iter().filter(move |(name, _)| !is_meta(name))
    }
}

impl Module {
    pub fn has_secret(&self) -> bool {
        self.blocks.values().any(Block::has_secret)
            || self.children.values().any(|it| it.has_secret())
    }

    pub fn has_all_source(&self) -> bool {
        self.no_source.is_none() && self.children.values().all(|it| it.has_all_source())
    }

    /// Adds a top-level block. One that is there already is overridden argument by argument.
    pub(super) fn add(&mut self, kind: &str, labels: &[&str], place: Option<Place>, body: Body) {
        let name = match kind {
            "resource" => labels.join("."),
            "data" | "ephemeral" | "module" | "output" => format!("{kind}.{}", labels.join(".")),
            "variable" => format!("var.{}", labels.join(".")),
            "locals" => {
                for (name, value) in body.into_entries() {
                    let place = value.place.clone();
                    let arguments = BTreeMap::from([("value".to_owned(), Rc::new(value))]);
                    self.blocks.insert(format!("local.{name}"), Block { place, arguments });
                }
                return;
            }
            "removed" | "moved" => {
                let named = if kind == "moved" { "to" } else { "from" };
                let Some(from) = body.arguments.get(named).and_then(Expr::as_reference) else {
                    return;
                };
                let words: Vec<_> = (0..from.steps.len()).map(|at| from.word(at)).collect();
                format!("{kind}.{}", words.join("."))
            }
            _ => return,
        };
        let block = self.blocks.entry(name).or_insert(Block { place, ..Block::default() });
        for (name, value) in body.into_entries() {
            if name == "lifecycle" {
                let settings = fields(value).map(|(k, v)| (format!("lifecycle.{k}"), Rc::new(v)));
                block.arguments.extend(settings);
            } else {
                block.arguments.insert(name, Rc::new(value));
            }
        }
    }
}

/// The entries of an object, or of the one block in a list.
fn fields(mut expr: Expr) -> impl Iterator<Item = (String, Expr)> {
    if let Kind::List(items) = &mut expr.kind
        && let Some(only) = items.pop()
    {
        expr = only;
    }
    let entries = if let Kind::Object(entries) = expr.kind { entries } else { Vec::new() };
    entries
        .into_iter()
        .filter_map(|(key, value)| Some((key.as_literal()?.as_str()?.to_owned(), value)))
}

/// Gathers what stands between a block's braces.
#[derive(Default)]
pub(super) struct Body {
    pub arguments: BTreeMap<String, Expr>,
    /// For each kind of nested block, the lists that together make it up.
    nested: BTreeMap<String, Vec<Expr>>,
}

impl Body {
    pub fn add_block(&mut self, name: &str, content: Expr) {
        let lists = self.nested.entry(name.to_owned()).or_default();
        match lists.last_mut().map(|list| &mut list.kind) {
            Some(Kind::List(blocks)) => blocks.push(content),
            _ => {
                let place = content.place.clone();
                lists.push(Kind::List(vec![content]).at(place));
            }
        }
    }

    pub fn add_dynamic(&mut self, name: &str, settings: Expr) {
        let place = settings.place.clone();
        let mut settings: BTreeMap<_, _> = fields(settings).collect();
        let (Some(collection), Some(mut content)) =
            (settings.remove("for_each"), settings.remove("content"))
        else {
            return;
        };
        if let Kind::List(blocks) = &mut content.kind
            && let Some(only) = blocks.pop()
        {
            content = only;
        }
        let iterator = settings.get("iterator").and_then(|it| match &it.kind {
            Kind::Name(name) => Some(name.as_str()),
            _ => it.as_literal()?.as_str(),
        });
        let each = For::over(iterator.unwrap_or(name), collection, content);
        let blocks = Kind::For(Box::new(For { is_iterator: true, ..each })).at(place);
        self.nested.entry(name.to_owned()).or_default().push(blocks);
    }

    fn into_entries(mut self) -> BTreeMap<String, Expr> {
        for (name, mut lists) in self.nested {
            // The JSON syntax gives the static blocks of a kind as an argument.
            if let Some(written) = self.arguments.remove(&name) {
                let place = written.place.clone();
                lists.insert(0, Kind::call("[*]", vec![written]).at(place));
            }
            let place = lists.first().and_then(|list| list.place.clone());
            let joined = match <[Expr; 1]>::try_from(lists) {
                Ok([only]) => only,
                Err(lists) => Kind::call("concat", lists).at(place),
            };
            self.arguments.insert(name, joined);
        }
        self.arguments
    }

    pub fn into_object(self, place: Option<Place>) -> Expr {
        let entries = self.into_entries().into_iter();
        Kind::Object(entries.map(|(name, value)| (Expr::literal(name), value)).collect()).at(place)
    }
}
