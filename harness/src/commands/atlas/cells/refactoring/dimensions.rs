//! The values of each dimension. To add one, add an entry here; the first of each is the plainest.

/// How many instances a resource or a module has.
#[derive(Clone, Copy, PartialEq)]
pub enum Repetition {
    Single,
    Count(u8),
    ForEach(&'static str),
    Enabled(bool),
}

use Repetition::{Count, Enabled, ForEach, Single};

impl Repetition {
    fn key(self) -> String {
        match self {
            Single | Enabled(_) => String::new(),
            Count(_) => "[0]".to_owned(),
            ForEach(key) => format!("[\"{key}\"]"),
        }
    }
}

/// Where the resource block stands, and how it is written.
#[derive(Clone, Copy, PartialEq)]
pub struct Site {
    pub module: Option<(&'static str, Repetition)>,
    pub type_name: &'static str,
    pub name: &'static str,
    pub repetition: Repetition,
}

impl Site {
    fn module_instance(&self) -> Option<String> {
        self.module.map(|(name, repetition)| format!("module.{name}{}", repetition.key()))
    }

    fn instance(&self) -> String {
        let module = self.module_instance().map(|it| it + ".").unwrap_or_default();
        format!("{module}{}.{}{}", self.type_name, self.name, self.repetition.key())
    }

    /// Returns the object's address without any key.
    fn block(&self) -> String {
        let module = self.module.map(|(name, _)| (name, Single));
        Self { module, repetition: Single, ..*self }.instance()
    }

    pub fn has_enabled(&self) -> bool {
        [self.repetition]
            .into_iter()
            .chain(self.module.map(|(_, repetition)| repetition))
            .any(|repetition| matches!(repetition, Enabled(_)))
    }
}

const DB: Site = Site { module: None, type_name: "stub_resource", name: "db", repetition: Single };

const fn db(repetition: Repetition) -> Site {
    Site { repetition, ..DB }
}

const fn in_module(name: &'static str, repetition: Repetition) -> Site {
    Site { module: Some((name, repetition)), ..DB }
}

const fn of_type(type_name: &'static str) -> Site {
    Site { type_name, ..DB }
}

pub struct Change {
    pub name: &'static str,
    pub words: &'static str,
    pub before: Site,
    /// `None` if the block is deleted.
    pub after: Option<Site>,
}

impl Change {
    /// Where the object belongs afterwards, if anywhere.
    pub fn destination(&self) -> Option<Site> {
        self.after.filter(|site| !matches!(site.repetition, Count(0) | Enabled(false)))
    }

    /// Returns the object's address after the edit, if that is another one.
    fn new_address(&self) -> Option<String> {
        self.destination().map(|it| it.instance()).filter(|it| *it != self.before.instance())
    }
}

const fn change(name: &'static str, words: &'static str, before: Site, after: Site) -> Change {
    Change { name, words, before, after: Some(after) }
}

const APP: Site = in_module("app", Single);

#[rustfmt::skip]
pub const CHANGES: &[Change] = &[
    change("rename", "the resource is renamed", DB, Site { name: "main", ..DB }),
    change("add-count", "it gains count", DB, db(Count(1))),
    change("drop-count", "it loses count", db(Count(1)), DB),
    change("add-for-each", "it gains for_each", DB, db(ForEach("a"))),
    change("drop-for-each", "it loses for_each", db(ForEach("a")), DB),
    change("count-to-for-each", "count becomes for_each", db(Count(1)), db(ForEach("a"))),
    change("for-each-to-count", "for_each becomes count", db(ForEach("a")), db(Count(1))),
    change("rename-key", "its key is renamed", db(ForEach("a")), db(ForEach("b"))),
    change("into-module", "it goes into a module", DB, APP),
    change("out-of-module", "it comes out of its module", APP, DB),
    change("rename-module", "its module is renamed", APP, in_module("main", Single)),
    change("module-add-count", "its module gains count", APP, in_module("app", Count(1))),
    change("module-drop-count", "its module loses count", in_module("app", Count(1)), APP),
    change("module-add-for-each", "its module gains for_each", APP, in_module("app", ForEach("a"))),
    change("change-type", "its type changes to one that the provider can move it to", of_type("stub_old"), of_type("stub_new")),
    change("change-type-no-mover", "its type changes to one that the provider cannot move it to", of_type("stub_old"), of_type("stub_other")),
    Change { name: "delete", words: "its block is deleted", before: DB, after: None },
    Change { name: "delete-module", words: "its module is deleted", before: APP, after: None },
    change("count-zero", "its count becomes 0", db(Count(1)), db(Count(0))),
    change("disable", "it gets enabled = false", DB, db(Enabled(false))),
    change("count-to-enabled", "count becomes enabled", db(Count(1)), db(Enabled(true))),
    change("module-count-to-enabled", "its module's count becomes enabled", in_module("app", Count(1)), in_module("app", Enabled(true))),
    change("none", "nothing changes", DB, DB),
];

/// What the author writes in order to keep the object.
pub struct Block {
    pub name: &'static str,
    pub words: &'static str,
    /// `None` where it would mean nothing.
    pub write: fn(&Change) -> Option<String>,
    /// Whether it is only another way to write an earlier one, and so is not crossed with the guards.
    pub is_variant: bool,
}

fn moved(from: &str, to: &str) -> String {
    format!("\nmoved {{\n  from = {from}\n  to   = {to}\n}}\n")
}

fn removed(from: &str, destroy: Option<bool>) -> String {
    let lifecycle = destroy.map(|it| format!("\n  lifecycle {{\n    destroy = {it}\n  }}\n"));
    format!("\nremoved {{\n  from = {from}\n{}}}\n", lifecycle.unwrap_or_default())
}

fn import(change: &Change, lines: &str) -> Option<String> {
    Some(format!("\nimport {{\n  to = {}\n{lines}\n}}\n", change.destination()?.instance()))
}

const BY_NAME: &str = "  id = \"db\"";

const fn block(
    name: &'static str,
    words: &'static str,
    write: fn(&Change) -> Option<String>,
) -> Block {
    Block { name, words, write, is_variant: false }
}

const fn variant(
    name: &'static str,
    words: &'static str,
    write: fn(&Change) -> Option<String>,
) -> Block {
    Block { is_variant: true, ..block(name, words, write) }
}

pub const BLOCKS: &[Block] = &[
    block("none", "no block", |_| Some(String::new())),
    block("moved", "moved", |change| {
        Some(moved(&change.before.instance(), &change.new_address()?))
    }),
    variant("moved-module", "moved, of the module", |change| {
        Some(moved(&change.before.module_instance()?, &change.destination()?.module_instance()?))
    }),
    variant("moved-chain", "two moved blocks in a chain", |change| {
        let between = Site { name: "between", ..of_type(change.before.type_name) }.instance();
        Some(moved(&change.before.instance(), &between) + &moved(&between, &change.new_address()?))
    }),
    variant("moved-backwards", "moved, with from and to swapped", |change| {
        Some(moved(&change.new_address()?, &change.before.instance()))
    }),
    block("removed-forget", "removed with destroy = false", |change| {
        Some(removed(&change.before.block(), Some(false)))
    }),
    variant("removed-destroy", "removed with destroy = true", |change| {
        Some(removed(&change.before.block(), Some(true)))
    }),
    variant("removed-bare", "removed with no lifecycle", |change| {
        Some(removed(&change.before.block(), None))
    }),
    variant("removed-module", "removed, of the module", |change| {
        Some(removed(&format!("module.{}", change.before.module?.0), Some(false)))
    }),
    variant("removed-instance", "removed, of one instance", |change| {
        let instance =
            Some(change.before.instance()).filter(|address| *address != change.before.block())?;
        Some(removed(&instance, Some(false)))
    }),
    block("import", "import", |change| import(change, BY_NAME)),
    variant("import-expression", "import with an expression for its id", |change| {
        Some(import(change, "  id = local.id")? + "\nlocals {\n  id = \"db\"\n}\n")
    }),
    variant("import-for-each", "import with for_each", |change| {
        import(change, "  id = each.value\n\n  for_each = toset([\"db\"])")
    }),
    block("removed-import", "removed with destroy = false, and import", |change| {
        Some(removed(&change.before.block(), Some(false)) + &import(change, BY_NAME)?)
    }),
    variant("removed-bare-import", "removed with no lifecycle, and import", |change| {
        Some(removed(&change.before.block(), None) + &import(change, BY_NAME)?)
    }),
    variant("moved-import", "moved, and import", |change| {
        Some(moved(&change.before.instance(), &change.new_address()?) + &import(change, BY_NAME)?)
    }),
];

pub struct Guard {
    pub name: &'static str,
    pub words: &'static str,
    /// A line for the resource's `lifecycle`.
    pub lifecycle: &'static str,
    /// Whether it is written only with the change. Not every engine could create the object with it.
    pub is_new: bool,
    /// Whether it is crossed with `removed` and `import` too.
    pub meets_every_block: bool,
}

#[rustfmt::skip]
pub const GUARDS: &[Guard] = &[
    Guard { name: "none", words: "none", lifecycle: "", is_new: false, meets_every_block: true },
    Guard { name: "prevent-destroy", words: "prevent_destroy", lifecycle: "prevent_destroy = true", is_new: false, meets_every_block: true },
    Guard { name: "create-before-destroy", words: "create_before_destroy", lifecycle: "create_before_destroy = true", is_new: false, meets_every_block: false },
    Guard { name: "destroy-false", words: "destroy = false", lifecycle: "destroy = false", is_new: true, meets_every_block: false },
];

/// The summaries of the errors with which an engine refuses a feature that it lacks.
pub const UNKNOWN_FEATURE: &[&str] = &[
    "Unsupported block type",
    "Unsupported argument",
    "Reserved block type name in module block",
    "Variables not allowed",
    "Resource type mismatch",
];
