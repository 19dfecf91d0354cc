//! What a provider's error asks of a configuration. The protocol has no codes for errors, so this goes
//! by the words of the plugin SDKs. A wrong reading only leaves an argument unmeasured.

use std::sync::LazyLock;

use regex::Regex;
use tfprobe_simulator::ProviderError;

use super::arguments::{ArgumentId, RESOURCE};
use super::candidates::as_text;
use super::configuration::{Setting, Settings, Writer};

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

/// The framework names a member of a set by all of its values, which are not what the error is about.
static MEMBER: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\[Value\(.*?\)\]|\.?ElementKeyValue\(.*>\)"));
static INDEX: LazyLock<Regex> = LazyLock::new(|| regex(r"\[(\d+|\*)\]|\.\d+\b"));
static PATH: LazyLock<Regex> = LazyLock::new(|| regex(r"[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)*"));
static CONFLICT: LazyLock<Regex> = LazyLock::new(|| {
    let refusal =
        "(cannot|can't|can not|must not|may not|should not|not allowed to|can only|is only|only)";
    let verb =
        "(set|specif|configur|used?|defined|provided|enabled|supported|valid|allowed|applicable)";
    regex(&format!(
        "(?i)conflict|only one|exactly one|at most one|mutually exclusive|{refusal}( be)? {verb}|\
         not supported|unconfigurable|read-only attribute|must be (empty|omitted|null|unset)"
    ))
});
static LACK: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "(?i)required|requires|insufficient|missing (attribute|block)|at least one|at least 1 element|\
         no attribute specified|(must|needs? to|should) (also )?(have a configuration|specify|set|provide|\
         be (set|specified|configured|provided|defined|present))",
    )
});
/// The value that the plugin SDKs say they were given.
static GIVEN: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m)(?:\bgot:?|Given Value:) "?([^"\n]+)"?$"#));
static ALL: LazyLock<Regex> = LazyLock::new(|| regex("all of|together"));

#[derive(Debug, PartialEq)]
pub enum Demand {
    /// One of these arguments has to go. Those that the error is about come first.
    Fewer(Vec<ArgumentId>),
    /// One of these arguments has to be set, or all of them.
    More { among: Vec<ArgumentId>, needs_all: bool },
    /// This attribute needs another value.
    OtherValue(ArgumentId),
}

pub fn text_of(error: &ProviderError) -> String {
    let text = format!("{}: {}", error.summary, error.detail);
    MEMBER.replace_all(text.trim_end_matches([':', ' ']), "[*]").into_owned()
}

/// Returns the changes that an error may be asking for, the likeliest first.
pub fn demands(error: &ProviderError, writer: &Writer, settings: &Settings) -> Vec<Demand> {
    let (arguments, text) = (&writer.arguments, text_of(error));
    let at = arguments.at(&error.path);
    let is_within = |id: &ArgumentId| arguments.lineage(*id).any(|outer| outer == at);
    let nested = Vec::from_iter(settings.range(at..).map(|(id, _)| *id).take_while(is_within));

    let mut named = Vec::from_iter((at != RESOURCE).then_some(at));
    for found in PATH.find_iter(&INDEX.replace_all(&text, "")) {
        let find = |from| arguments.find(from, found.as_str().split('.'));
        let near = arguments.lineage(at).find_map(find);
        // A path ends at a set, so a name may be that of anything in it.
        let inside = || nested.iter().filter_map(|id| find(*id)).take(MAX_NAMESAKES).collect();
        for id in near.map_or_else(inside, |id| vec![id]) {
            named.extend((!named.contains(&id)).then_some(id));
        }
    }
    let (set, unset): (Vec<_>, Vec<_>) =
        named.into_iter().partition(|id| settings.contains_key(id));

    let value_of = |id: ArgumentId| match (&settings[&id], writer.candidates(id)) {
        (Setting::Slot(slot), Some(all)) => all.current(*slot).map(as_text),
        _ => None,
    };
    let is_quoted = |id: &&ArgumentId, least: usize| {
        value_of(**id).is_some_and(|value| value.len() >= least && text.contains(&value))
    };
    // A namesake's value may be quoted too, among the valid ones.
    let giving = GIVEN.captures(&text).and_then(|given| {
        let is_given = |id: &&ArgumentId| {
            text.contains(&arguments[**id].name)
                && value_of(**id).is_some_and(|value| value == given[1])
        };
        set.iter().chain(&nested).find(is_given)
    });
    let is_attribute = |id: &&ArgumentId| arguments[**id].block().is_none();
    let pointed_at = [at].into_iter().find(|id| is_attribute(&id) && settings.contains_key(id));
    let quoting =
        set.iter().find(|id| is_quoted(id, 1)).or(nested.iter().find(|id| is_quoted(id, 5)));
    let blamed = pointed_at.or(giving.or(quoting).or(set.iter().find(is_attribute)).copied());

    let is_about_a_value = nested.iter().chain(&set).any(|id| is_quoted(&id, 5));
    let mut all = Vec::new();
    if is_about_a_value {
        all.extend(blamed.map(Demand::OtherValue));
    }
    let (conflicts, lacks) = (CONFLICT.is_match(&text), LACK.is_match(&text));
    let rivals =
        set.iter().filter(|id| !set.iter().any(|other| arguments[*other].parent == Some(**id)));
    let rivals = Vec::from_iter(rivals.copied());
    if conflicts && (rivals.len() > 1 || !lacks) {
        all.push(Demand::Fewer(rivals.clone()));
    }
    if (lacks || conflicts && rivals.is_empty()) && !unset.is_empty() {
        all.push(Demand::More { among: unset.clone(), needs_all: ALL.is_match(&text) });
    }
    // A validator of one attribute that is about other attributes says nothing against its value.
    let is_about_others = (conflicts || lacks)
        && all.iter().any(|demand| match demand {
            Demand::Fewer(rivals) => rivals.len() > 1,
            _ => true,
        });
    if !is_about_others {
        all.splice(0..0, blamed.map(Demand::OtherValue));
    }
    all.push(Demand::Fewer(rivals));
    // Such as "shard_count must be at least 1", of one that is not set.
    all.extend((!conflicts && !lacks).then_some(Demand::More { among: unset, needs_all: false }));
    all
}

/// A common word such as `name` may be an argument of hundreds of blocks.
const MAX_NAMESAKES: usize = 4;
