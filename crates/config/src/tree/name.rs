//! The names of blocks, within one module and within a whole configuration.

use std::cmp::Ordering;
use std::fmt;

use tfprobe_model::Address;

use crate::syntax::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ResourceMode {
    Managed,
    Data,
    Ephemeral,
}

impl ResourceMode {
    /// Returns the mode that a block of this kind declares, if the block declares a resource.
    pub fn of_block_kind(kind: &str) -> Option<Self> {
        match kind {
            "resource" => Some(Self::Managed),
            "data" => Some(Self::Data),
            "ephemeral" => Some(Self::Ephemeral),
            _ => None,
        }
    }
}

/// The kinds of block that have no name of their own, and tell the engine what to do with an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Directive {
    Import,
    Moved,
    Removed,
}

/// The name of a block or a local value within its module. A name is shown as a reference spells
/// it, such as `data.aws_ami.web` or `var.region`, and names sort by the words of that text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum BlockName {
    Resource {
        mode: ResourceMode,
        type_name: String,
        name: String,
    },
    Module(String),
    Variable(String),
    Local(String),
    Output(String),
    Provider {
        name: String,
        alias: Option<String>,
    },
    /// A directive goes by the words of its `to` address, or of `from` in a `removed` block.
    Directive(Directive, Vec<String>),
}

impl BlockName {
    /// Returns the name that a block's kind and labels declare. A `locals` block and a directive
    /// have no such name.
    pub fn declared_by(block: &Block) -> Option<Self> {
        let first = block.label(0).to_owned();
        Some(match block.kind.as_str() {
            "module" => Self::Module(first),
            "variable" => Self::Variable(first),
            "output" => Self::Output(first),
            "provider" => {
                let alias = block.body.attribute("alias");
                let alias = alias.and_then(|alias| alias.value.as_literal()?.as_str());
                Self::Provider { name: first, alias: alias.map(str::to_owned) }
            }
            kind => Self::Resource {
                mode: ResourceMode::of_block_kind(kind)?,
                type_name: first,
                name: block.label(1).to_owned(),
            },
        })
    }

    /// Returns the name of the block that an address is an instance of.
    pub fn of(address: &Address) -> Self {
        let name = address.name().to_owned();
        if address.is_module() {
            return Self::Module(name);
        }
        if address.is_output() {
            return Self::Output(name);
        }
        let mode = if address.is_managed() {
            ResourceMode::Managed
        } else if address.is_ephemeral() {
            ResourceMode::Ephemeral
        } else {
            ResourceMode::Data
        };
        Self::Resource { mode, type_name: address.type_name().to_owned(), name }
    }

    /// Returns the block's own label, such as the `region` of `var.region`. A directive has none.
    pub fn label(&self) -> &str {
        match self {
            Self::Resource { name, .. } | Self::Provider { name, .. } => name,
            Self::Module(name) | Self::Variable(name) | Self::Local(name) | Self::Output(name) => {
                name
            }
            Self::Directive(..) => "",
        }
    }

    pub fn resource_mode(&self) -> Option<ResourceMode> {
        match self {
            Self::Resource { mode, .. } => Some(*mode),
            _ => None,
        }
    }

    /// Whether the block is a variable, a local value or an output, which only hand a value on.
    pub fn is_named_value(&self) -> bool {
        matches!(self, Self::Variable(_) | Self::Local(_) | Self::Output(_))
    }

    /// Returns the words that the name is spelt with.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let (leading, target) = self.parts();
        leading.into_iter().flatten().chain(target.iter().map(String::as_str))
    }

    /// Returns the leading words, and the words of a directive's address.
    fn parts(&self) -> ([Option<&str>; 3], &[String]) {
        let (first, second, third): (&str, &str, Option<&str>) = match self {
            Self::Resource { mode, type_name, name } => match mode {
                ResourceMode::Managed => (type_name, name, None),
                ResourceMode::Data => ("data", type_name, Some(name)),
                ResourceMode::Ephemeral => ("ephemeral", type_name, Some(name)),
            },
            Self::Module(name) => ("module", name, None),
            Self::Variable(name) => ("var", name, None),
            Self::Local(name) => ("local", name, None),
            Self::Output(name) => ("output", name, None),
            Self::Provider { name, alias } => ("provider", name, alias.as_deref()),
            Self::Directive(directive, target) => {
                let kind = match directive {
                    Directive::Import => "import",
                    Directive::Moved => "moved",
                    Directive::Removed => "removed",
                };
                return ([Some(kind), None, None], target);
            }
        };
        ([Some(first), Some(second), third], &[])
    }
}

impl Ord for BlockName {
    fn cmp(&self, other: &Self) -> Ordering {
        // The mode tells a variable from a resource whose type is called `var`.
        let by_mode = || self.resource_mode().cmp(&other.resource_mode());
        self.parts().cmp(&other.parts()).then_with(by_mode)
    }
}

impl PartialOrd for BlockName {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for BlockName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, word) in self.words().enumerate() {
            if position > 0 {
                f.write_str(".")?;
            }
            f.write_str(word)?;
        }
        Ok(())
    }
}

/// The names of the calls that lead from the root module to a module. The root's path is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ModulePath(pub Vec<String>);

impl ModulePath {
    pub fn child(&self, call: &str) -> Self {
        Self([&self.0[..], &[call.to_owned()]].concat())
    }

    /// Returns the address of a block in this module.
    pub fn block(&self, name: BlockName) -> BlockAddress {
        BlockAddress { module: self.clone(), name }
    }

    /// Returns the address of the call that leads to this module, unless this is the root.
    pub fn call(&self) -> Option<BlockAddress> {
        let (name, caller) = self.0.split_last()?;
        Some(Self(caller.to_vec()).block(BlockName::Module(name.clone())))
    }

    /// Returns the key under which an engine records the module, such as `app.db`.
    pub fn key(&self) -> String {
        self.0.join(".")
    }
}

/// A block anywhere in a configuration, such as `module.app.var.region`. It has no instance keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BlockAddress {
    pub module: ModulePath,
    pub name: BlockName,
}

impl BlockAddress {
    /// Returns the block that an address is an instance of.
    pub fn of(address: &Address) -> Self {
        let mut calls = Vec::from_iter(address.module_path().map(|(call, _)| call.to_owned()));
        if address.is_module() {
            calls.pop();
        }
        Self { module: ModulePath(calls), name: BlockName::of(address) }
    }

    pub fn to_address(&self) -> Address {
        let calls = self.module.0.iter().flat_map(|call| ["module", call]);
        Address::from_names(calls.chain(self.name.words()))
    }
}

impl fmt::Display for BlockAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.0.iter().try_for_each(|call| write!(f, "module.{call}."))?;
        self.name.fmt(f)
    }
}
