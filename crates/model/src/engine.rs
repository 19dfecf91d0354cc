//! The two engines, and the one table of what each of their versions does differently.

use semver::Version;

crate::words! {
    /// The name of an engine.
    EngineName {
        Tofu = "tofu",
        Terraform = "terraform",
    }
}

/// Something that an engine does from some version on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// tfprobe can drive the engine.
    Supported,
    /// The engine reads `x.tofu`, and then ignores `x.tf`.
    TofuFiles,
    /// The engine evaluates variables in module sources, so each command that loads modules takes
    /// them.
    EarlyVariables,
    /// The engine evaluates `const` variables whenever it loads modules, so such commands need
    /// their values.
    ConstVariables,
    /// `try` and `can` look at their argument's value. Before, they were unknown as soon as the
    /// argument mentioned anything that was partly unknown.
    TryEvaluatesUnknowns,
    /// The engine has the function `plantimestamp`.
    PlanTimestamp,
    /// The engine has the function `strcontains`.
    StrContains,
    /// The engine has the function `templatestring`.
    TemplateString,
    /// The engine has the functions `base64gunzip`, `cidrcontains` and `urldecode`.
    TofuFunctions,
    /// The engine has the functions of the built-in provider, such as
    /// `provider::terraform::encode_expr`.
    TerraformProviderFunctions,
    /// The built-in provider's functions are OpenTofu's own, which take fewer kinds of value.
    TofuProviderFunctions,
    /// A template may render other templates.
    NestedTemplates,
    /// `templatefile` fails if its result is null.
    NullTemplatesFail,
    /// `templatestring` takes only a string, and converts its result to one.
    TemplateStringConverts,
    /// `format` and `formatlist` look at an argument that has no type, such as a bare `null`.
    FormatTakesUntyped,
    /// `formatdate` and `timeadd` refuse an hour of one digit, and a comma before a fraction.
    StrictTimestamps,
    /// `jsondecode` refuses a key that repeats with a value of another type.
    JsonRefusesRepeatedKeys,
    /// For `yamldecode`, `1_000` and `-0x1` are strings.
    YamlStrictIntegers,
    /// For `yamldecode`, `<<` may take a list of mappings.
    YamlMergesLists,
    /// `cidrsubnets` extends a prefix by more than 32 bits.
    WideSubnets,
    /// Every build of the engine uses Go 1.22 or later, which changed details of JSON, regular
    /// expressions and formats. An earlier release behaves as the Go that it was built with.
    BuiltWithGo122,
    /// The JSON of a failed plan says `errored`. Before, it looked like that of a targeted one.
    ErroredField,
    /// Plan JSON says whether the plan is `complete`.
    CompleteField,
    /// The engine remembers more about an unknown than its type, such as that it is not null.
    Refinements,
    /// A call that is unknown because an argument is keeps the marks of its arguments.
    UnknownCallsKeepMarks,
    /// A built-in function can also be called as `core::NAME`.
    CoreNamespace,
    /// `false && x` and `true || x` have a value even if `x` is unknown or fails.
    ShortCircuit,
    /// A conditional has the marks of all three operands, and what is taken from an unknown has
    /// the marks of that unknown.
    OperatorsKeepMarks,
    /// The result of a splat has the marks of its source, even if that is no sequence or is empty.
    SplatsKeepMarks,
    /// `element` counts a negative index from the end of a list.
    NegativeListElement,
    /// `element` counts a negative index from the end of a tuple.
    NegativeTupleElement,
    /// `lookup`, `tostring` and the like keep the marks of an unknown argument.
    FunctionsMarkUnknowns,
    /// `contains` can look for null.
    ContainsNull,
    /// `nonsensitive` accepts a value that is not sensitive.
    LenientNonsensitive,
    /// The engine has `issensitive`.
    IsSensitive,
    /// `issensitive` of an unknown is unknown. Before, it was false unless the unknown was marked.
    IsSensitiveAwaitsUnknown,
    /// `issensitive` of an unknown that is marked already is true.
    IsSensitiveTrustsMark,
    /// `a["b"]` of an unknown object has the attribute's type, as `a.b` always has.
    IndexesUnknownObjects,
    /// The engine has ephemeral values, and `ephemeralasnull`.
    Ephemeral,
    /// `replace_triggered_by` also fires when its upstream is created, or is created anew in place
    /// of one that `lifecycle { destroy = false }` leaves behind. Read in the source, and not run.
    TriggersOnCreate,
    /// The engine has `convert`.
    ConvertFunction,
}

impl Feature {
    /// Returns the first minor version of release 1 that has the feature, or `None` if no version
    /// does.
    pub fn first_minor(self, engine: EngineName) -> Option<u64> {
        let (tofu, terraform) = match self {
            Self::Supported => (Some(6), Some(3)),
            Self::PlanTimestamp | Self::StrContains => (Some(6), Some(5)),
            Self::TemplateString => (Some(7), Some(9)),
            Self::TofuFunctions | Self::NestedTemplates => (Some(7), None),
            Self::TofuProviderFunctions => (Some(10), None),
            Self::TerraformProviderFunctions => (Some(10), Some(8)),
            Self::NullTemplatesFail => (None, Some(11)),
            Self::TemplateStringConverts => (None, Some(9)),
            Self::FormatTakesUntyped | Self::JsonRefusesRepeatedKeys => (Some(10), Some(12)),
            Self::StrictTimestamps => (Some(6), Some(6)),
            Self::YamlStrictIntegers => (Some(9), Some(10)),
            Self::YamlMergesLists => (Some(12), None),
            Self::WideSubnets => (Some(13), None),
            Self::BuiltWithGo122 => (Some(9), Some(8)),
            Self::TofuFiles | Self::EarlyVariables => (Some(8), None),
            Self::TryEvaluatesUnknowns | Self::ErroredField => (Some(6), Some(6)),
            Self::Refinements => (Some(6), Some(6)),
            Self::UnknownCallsKeepMarks => (Some(10), Some(10)),
            Self::ShortCircuit => (Some(10), Some(12)),
            Self::SplatsKeepMarks => (Some(9), Some(10)),
            Self::OperatorsKeepMarks => (Some(10), Some(10)),
            Self::NegativeListElement => (Some(10), Some(10)),
            Self::NegativeTupleElement => (Some(10), Some(12)),
            Self::FunctionsMarkUnknowns => (None, Some(10)),
            Self::IsSensitiveTrustsMark => (None, Some(10)),
            Self::IndexesUnknownObjects => (None, Some(12)),
            Self::ContainsNull => (Some(13), Some(16)),
            Self::LenientNonsensitive => (Some(7), Some(7)),
            Self::IsSensitive => (Some(7), Some(8)),
            Self::IsSensitiveAwaitsUnknown => (Some(11), Some(10)),
            Self::ConstVariables => (None, Some(15)),
            Self::Ephemeral => (Some(11), Some(10)),
            Self::ConvertFunction => (Some(13), Some(15)),
            Self::CoreNamespace => (Some(7), Some(8)),
            Self::TriggersOnCreate => (Some(12), None),
            Self::CompleteField => (None, Some(8)),
        };
        match engine {
            EngineName::Tofu => tofu,
            EngineName::Terraform => terraform,
        }
    }
}

/// One release of one engine.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EngineVersion {
    pub name: EngineName,
    pub version: Version,
}

impl EngineVersion {
    pub fn new(name: EngineName, version: Version) -> Self {
        Self { name, version }
    }

    /// Returns a version that has everything that this engine is known to have gained.
    pub fn newest(name: EngineName) -> Self {
        Self::new(name, Version::new(1, u64::MAX, 0))
    }

    /// Whether this release has a feature. A pre-release counts as the release that it leads to.
    pub fn has(&self, feature: Feature) -> bool {
        let first = feature.first_minor(self.name);
        first.is_some_and(|minor| (self.version.major, self.version.minor) >= (1, minor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_starts_at_its_version_and_only_on_its_engine() {
        let has = |name, version: &str| {
            EngineVersion::new(name, version.parse().unwrap()).has(Feature::TofuFiles)
        };
        assert!(!has(EngineName::Tofu, "1.7.9"));
        assert!(has(EngineName::Tofu, "1.8.0-beta1"));
        assert!(has(EngineName::Tofu, "2.0.0"));
        assert!(!has(EngineName::Terraform, "1.15.5"));
    }
}
