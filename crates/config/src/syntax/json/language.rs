//! What the language itself defines in each kind of block. The JSON syntax needs this to tell a
//! block from an argument, and to know what a string stands for.

/// The kind of body that is being read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    File,
    VariableFile,
    Terraform,
    RequiredProviders,
    Variable,
    Output,
    ModuleCall,
    Provider,
    /// The body of a resource, a data source, an ephemeral resource or an action.
    Resource,
    Lifecycle,
    ActionTrigger,
    Provisioner,
    Check,
    /// A `moved`, `import` or `removed` block.
    Refactoring,
    Dynamic,
    /// A block whose contents a provider defines.
    ProviderDefined,
    /// A block of the engine's own settings, such as a backend.
    Settings,
    /// A block that holds only arguments, such as `locals`.
    Arguments,
}

/// The meaning of the strings in a JSON value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strings {
    Templates,
    Expressions,
    Themselves,
}

/// Returns how many labels a top-level block of this kind has, if the kind is one that we know.
pub(crate) fn top_level_labels(kind: &str) -> Option<usize> {
    Context::File.block(kind).map(|(labels, _)| labels)
}

impl Context {
    /// Returns the number of labels and the kind of body of the block `name`, if this body can have
    /// such a block.
    pub fn block(self, name: &str) -> Option<(usize, Self)> {
        use Context::*;
        Some(match (self, name) {
            (File, "resource" | "data" | "ephemeral" | "action") | (Check, "data") => (2, Resource),
            (File, "provider") => (1, Provider),
            (File, "variable") => (1, Variable),
            (File, "output") => (1, Output),
            (File, "module") => (1, ModuleCall),
            (File, "check") => (1, Check),
            (File, "locals") => (0, Arguments),
            (File, "terraform") => (0, Terraform),
            (File, "moved" | "import" | "removed") => (0, Refactoring),
            (File, "language") | (Terraform, "cloud" | "encryption") => (0, Settings),
            (Terraform, "backend" | "provider_meta" | "state_store") => (1, Settings),
            (Terraform, "required_providers") => (0, RequiredProviders),
            (Resource | Refactoring | ModuleCall, "lifecycle") => (0, Lifecycle),
            (Resource | Refactoring, "provisioner") => (1, Provisioner),
            (Lifecycle, "action_trigger") => (0, ActionTrigger),
            (Resource | Refactoring | Provisioner, "connection")
            | (Lifecycle | Output, "precondition" | "postcondition")
            | (Variable, "validation")
            | (Check, "assert")
            | (ModuleCall, "_") => (0, Arguments),
            (Dynamic, "content") | (Resource | Provider | Provisioner, "_") => (0, ProviderDefined),
            (Resource | Provider | Provisioner, "dynamic") => (1, Dynamic),
            (ProviderDefined, "dynamic") => (1, Dynamic),
            _ => return None,
        })
    }

    /// Whether this body may hold blocks that only a provider's or a backend's schema knows.
    pub fn has_unknown_blocks(self) -> bool {
        use Context::*;
        matches!(self, Resource | Provider | Provisioner | ProviderDefined | Settings)
    }

    pub fn strings(self, argument: &str) -> Strings {
        use Context::*;
        match (self, argument) {
            (Resource | ModuleCall | Output, "depends_on")
            | (Resource | Refactoring, "provider")
            | (ModuleCall, "providers")
            | (Lifecycle, "ignore_changes" | "replace_triggered_by")
            | (ActionTrigger, "events" | "actions")
            | (Variable | Output, "type")
            | (Refactoring, "from" | "to")
            | (Provisioner, "when" | "on_failure")
            | (Dynamic, "iterator")
            | (Terraform, "experiments") => Strings::Expressions,
            (File | VariableFile | Terraform | RequiredProviders | Settings | Variable, _)
            | (Output, "description")
            | (Provider, "alias" | "version") => Strings::Themselves,
            _ => Strings::Templates,
        }
    }
}
