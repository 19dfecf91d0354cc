//! The files of one folder, as one engine reads and merges them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use tfprobe_model::EngineVersion;

use super::{LoadError, ModuleFile, TwinRule, overrides};
use crate::syntax::{Attribute, Block, Item, Source, Span, top_level_labels};

#[derive(Clone, Default)]
pub struct Module {
    /// The files that the engine reads, by name, with override files last.
    pub files: Vec<Arc<Source>>,
    /// The top-level blocks in that order, with overrides merged in. What an override file sets
    /// keeps its own span. An overridden local value stays in its first `locals` block.
    pub blocks: Vec<Block>,
}

impl Module {
    /// Loads the module in a folder that holds these texts, by file name. Places are shown as in
    /// `folder`.
    pub fn from_texts(
        folder: &Path,
        texts: &BTreeMap<String, String>,
        engine: &EngineVersion,
    ) -> Result<Self, LoadError> {
        let rule = TwinRule::of(engine);
        let read =
            texts.iter().filter(|(name, _)| rule.reads(name, |twin| texts.contains_key(twin)));
        let files = read.map(|(name, text)| ModuleFile::parse(folder, name, text));
        Self::from_files(files.collect::<Result<_, _>>().map_err(LoadError::Syntax)?)
    }

    /// Merges files that have been chosen already, by [`TwinRule::reads`].
    pub fn from_files(mut files: Vec<ModuleFile>) -> Result<Self, LoadError> {
        files.sort_by_cached_key(|file| (file.is_override(), file.name.clone()));
        let mut builder = Builder::default();
        for file in files {
            let add = if file.is_override() { Builder::apply_override } else { Builder::declare };
            for item in file.body.items {
                add(&mut builder, top_level_block(item)?)?;
            }
            builder.module.files.push(file.source);
        }
        Ok(builder.finish())
    }

    pub fn blocks_of<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    pub fn locals(&self) -> impl Iterator<Item = &Attribute> {
        self.blocks_of("locals").flat_map(|block| block.body.attributes())
    }

    /// Returns the entries of `required_providers`.
    pub fn required_providers(&self) -> impl Iterator<Item = &Attribute> {
        let settings = self.blocks_of("terraform").map(|block| &block.body);
        let lists = settings.flat_map(|body| body.blocks_of("required_providers"));
        lists.flat_map(|block| block.body.attributes())
    }
}

/// Checks that an item is a block with the right number of labels. A block of a kind that we do not
/// know is let through, since a newer engine may know it.
fn top_level_block(item: Item) -> Result<Block, LoadError> {
    let block = match item {
        Item::Block(block) => block,
        Item::Attribute(Attribute { name, name_span, .. }) => {
            let message = format!("`{name}` is not a block that a module can have");
            return Err(LoadError::invalid(&name_span, message));
        }
    };
    match top_level_labels(&block.kind).filter(|wanted| *wanted != block.labels.len()) {
        Some(wanted) => {
            let labels = ["no labels", "one label", "two labels"][wanted];
            Err(LoadError::invalid(&block.span, format!("a `{}` block has {labels}", block.kind)))
        }
        None => Ok(block),
    }
}

fn provider_alias(block: &Block) -> Option<&str> {
    if block.kind != "provider" {
        return None;
    }
    block.body.attribute("alias")?.value.as_literal()?.as_str()
}

/// Returns what tells a block from all others in its module, for the kinds that have a name.
fn identity(block: &Block) -> Option<String> {
    top_level_labels(&block.kind).filter(|count| *count > 0)?;
    let labels = block.labels.iter().map(|label| label.text.as_str()).chain(provider_alias(block));
    Some(labels.fold(block.kind.clone(), |name, label| format!("{name} {label:?}")))
}

#[derive(Default)]
struct Builder {
    module: Module,
    /// The position of each named block.
    named: HashMap<String, usize>,
    /// The position of each local value's block, and its own position in that block.
    locals: HashMap<String, (usize, usize)>,
    /// The positions of the `terraform` blocks that came from override files.
    overriding_settings: HashSet<usize>,
}

impl Builder {
    /// Takes out of each `terraform` block what a later override file sets.
    fn finish(mut self) -> Module {
        let mut replaced = overrides::ReplacedSettings::default();
        let blocks = self.module.blocks.iter_mut().enumerate().rev();
        for (position, block) in blocks.filter(|(_, block)| block.kind == "terraform") {
            replaced.remove_from(&mut block.body);
            if self.overriding_settings.contains(&position) {
                replaced.add(&block.body);
            }
        }
        self.module
    }

    fn declare(&mut self, block: Block) -> Result<(), LoadError> {
        let blocks = &mut self.module.blocks;
        let twice = |name: &str, span: &Span, first: &Span| {
            Err(LoadError::invalid(span, format!("{name} is already declared at {first}")))
        };
        if let Some(name) = identity(&block)
            && let Some(first) = self.named.insert(name.clone(), blocks.len())
        {
            return twice(&name, &block.span, &blocks[first].span);
        }
        for (position, local) in block.body.attributes().enumerate() {
            if block.kind == "locals"
                && let Some((first, at)) =
                    self.locals.insert(local.name.clone(), (blocks.len(), position))
            {
                let first = blocks[first].body.items[at].span();
                return twice(&format!("local.{}", local.name), &local.span, first);
            }
        }
        if let Some(inner) = block.body.blocks().next()
            && block.kind == "locals"
        {
            return Err(LoadError::invalid(&inner.span, "`locals` cannot hold blocks".to_owned()));
        }
        blocks.push(block);
        Ok(())
    }

    fn apply_override(&mut self, block: Block) -> Result<(), LoadError> {
        let blocks = &mut self.module.blocks;
        let missing = |name: &str, span: &Span| {
            LoadError::invalid(span, format!("there is no {name} for this to override"))
        };
        match (block.kind.as_str(), identity(&block)) {
            (kind @ ("moved" | "import" | "removed" | "check"), _) => {
                let message = format!("an override file cannot hold a `{kind}` block");
                return Err(LoadError::invalid(&block.span, message));
            }
            ("locals", _) => {
                for local in block.body.items {
                    let &(first, at) = (self.locals.get(local.name()))
                        .ok_or_else(|| missing(&format!("local.{}", local.name()), local.span()))?;
                    blocks[first].body.items[at] = local;
                }
            }
            ("terraform", _) => {
                self.overriding_settings.insert(blocks.len());
                self.declare(block)?;
            }
            (kind, Some(name)) => match self.named.get(&name) {
                Some(base) => overrides::merge(&mut blocks[*base], block.body)?,
                None if kind == "provider" && provider_alias(&block).is_none() => {
                    self.declare(block)?;
                }
                None => return Err(missing(&name, &block.span)),
            },
            (_, None) => self.declare(block)?,
        }
        Ok(())
    }
}
