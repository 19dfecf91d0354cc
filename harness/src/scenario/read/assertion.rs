//! `expect`, `claim` and `answer` blocks, and the checks in them.

use std::fmt;

use tfprobe_config::syntax::Block;
use tfprobe_model::{Action, ActionReason, Address, AttributePath, Pattern, Value, Word};
use tfprobe_provider_stub::cluster::ObjectRef;
use tfprobe_results::{CheckBlock, EngineId, Operation, Role};
use tfprobe_system::error::Result;

use super::engines::EngineFilter;
use super::late::{LateExpression, Observed};
use super::late_check::LateCheck;
use super::message::Message;
use super::reader::{Item, Reader};
use super::reimport::Reimport;
use crate::scenario::language::Keyword;
use tfprobe_analysis::HazardKind;

const CHECKS: [&str; 20] = [
    "actions",
    "others",
    "destroys_only",
    "destroyed",
    "always_present",
    "hazards",
    "reasons",
    "replace_paths",
    "planned",
    "state",
    "outputs",
    "tainted",
    "order",
    "objects",
    "imported",
    "moved",
    "converges",
    "error",
    "warning",
    "condition",
];

#[derive(Clone, Debug)]
pub struct Assertion {
    pub block: CheckBlock,
    /// A claim's text, if this block states it.
    pub text: Option<String>,
    engines: Option<EngineFilter>,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug)]
pub enum Check {
    Actions {
        named: Vec<(Pattern, ActionCheck)>,
        others: Option<ActionCheck>,
    },
    DestroysOnly(Vec<Pattern>),
    Destroyed(Vec<Pattern>),
    AlwaysPresent(Vec<Pattern>),
    /// All the hazards of the plan, each with the object that it harms.
    Hazards(Vec<(Address, HazardKind)>),
    /// `None` is for a change that has no reason.
    Reasons(Vec<(Pattern, Option<ActionReason>)>),
    ReplacePaths(Vec<(Pattern, Vec<String>)>),
    Planned(Vec<(Target, Wanted)>),
    State(Vec<(Target, Wanted)>),
    Outputs(Vec<(AttributePath, Wanted)>),
    Tainted(Vec<Pattern>),
    /// Calls that have to happen in this order. An entry without an operation means every call that
    /// writes.
    Order(Vec<(Option<Operation>, Pattern)>),
    Objects(Vec<(ObjectRef, ObjectCheck)>),
    Imported(Vec<Pattern>),
    Moved(Vec<(Address, Address)>),
    Converges(bool),
    /// `None` wants no error.
    Error(Option<Message>),
    /// `None` wants no warning.
    Warning(Option<Message>),
    Condition(Box<LateExpression>),
    Reimport(Box<Reimport>),
    /// One entry of a check on values, which takes its key or its value from what the step did.
    Late(Box<LateCheck>),
}

#[derive(Clone, Copy, Debug)]
pub enum ActionCheck {
    Is(Action),
    /// A replacement, whether the create or the delete comes first.
    Replace,
}

/// An attribute of some instances.
#[derive(Clone, Debug)]
pub struct Target {
    pub pattern: Pattern,
    pub path: AttributePath,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Unknown,
    /// Wholly known, and not null.
    Known,
    Value(Value),
}

#[derive(Clone, Debug)]
pub enum ObjectCheck {
    Exists,
    /// The object existed earlier in the case, and no longer does.
    Gone,
    /// The object has never existed in this case.
    Absent,
    SameUid,
    NewUid,
    Field(AttributePath, Wanted),
}

impl Assertion {
    pub(super) fn read(reader: &Reader, block: &Block, role: Role) -> Result<Self> {
        let name = match role {
            Role::Claim => Some(claim_name(&reader.label(block, "a-short-name")?)?),
            _ => reader.no_label(block).map(|()| None)?,
        };
        let named = reader.optional("actions", |it| it.map(|k, v| Ok((k.parse()?, action(v)?))))?;
        let others = reader.optional("others", action)?;
        let named = named.unwrap_or_default();
        let actions =
            (!named.is_empty() || others.is_some()).then_some(Check::Actions { named, others });
        let mut checks = Vec::from_iter(actions);
        for key in &CHECKS[2..] {
            if *key == "condition" {
                checks.extend(condition(reader)?.map(|late| Check::Condition(late.into())));
            } else if let Some(entries) = LateCheck::read_each(reader, key)? {
                checks.extend(entries);
            } else {
                checks.extend(reader.optional(key, |item| check(key, item))?.flatten());
            }
        }
        for block in reader.body.blocks() {
            checks.push(Check::Reimport(Reimport::read(&reader.enter(block), block)?.into()));
        }
        if checks.is_empty() {
            return Err(reader
                .error(format!("this `{role}` checks nothing"))
                .help(format!("add a `reimport` block or one of {}", CHECKS.join(", "))));
        }
        Ok(Self {
            block: CheckBlock { role, name, line: reader.line() },
            text: reader.optional("text", Item::text)?,
            engines: reader.optional("engines", EngineFilter::read)?,
            checks,
        })
    }

    /// An `expect` that stands in no file.
    pub fn expecting(checks: Vec<Check>) -> Self {
        let block = CheckBlock { role: Role::Expect, name: None, line: 0 };
        Self { block, text: None, engines: None, checks }
    }

    /// The same block, with only some of its checks.
    pub fn keeping(&self, keep: impl Fn(&Check) -> bool) -> Self {
        Self {
            checks: self.checks.iter().filter(|check| keep(check)).cloned().collect(),
            ..self.clone()
        }
    }

    pub(super) fn keys(role: Role) -> Vec<&'static str> {
        let text = (role == Role::Claim).then_some("text");
        CHECKS.into_iter().chain(["when", "engines"]).chain(text).collect()
    }

    pub fn applies_to(&self, engine: &EngineId) -> bool {
        let allows = |filter: &EngineFilter| {
            filter.constraint(engine.name).is_some_and(|it| it.allows(&engine.version))
        };
        self.engines.as_ref().is_none_or(allows)
    }

    pub fn foresees_an_error(&self) -> bool {
        self.checks.iter().any(|check| matches!(check, Check::Error(Some(_))))
    }
}

fn claim_name(item: &Item) -> Result<String> {
    let name = item.text()?;
    if !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err(item
            .error("a claim's name takes letters, digits, `-`, `_` and `.`")
            .help("put the sentence in `text`"));
    }
    Ok(name)
}

/// `None` for an empty map, which checks nothing. An empty list does: it means "none at all", as
/// does an empty map of moves or of hazards.
fn check(key: &str, item: &Item) -> Result<Option<Check>> {
    if item.value.entries().is_some_and(|map| map.is_empty())
        && !["moved", "hazards"].contains(&key)
    {
        return Ok(None);
    }
    Ok(Some(match key {
        "destroys_only" => Check::DestroysOnly(item.list(Item::parse)?),
        "destroyed" => Check::Destroyed(item.list(Item::parse)?),
        "always_present" => match item.list(Item::parse)? {
            none if none.is_empty() => return Ok(None),
            patterns => Check::AlwaysPresent(patterns),
        },
        "hazards" => Check::Hazards(item.map(|k, v| Ok((k.parse()?, v.word("hazard")?)))?),
        "tainted" => Check::Tainted(item.list(Item::parse)?),
        "reasons" => Check::Reasons(item.map(|k, v| Ok((k.parse()?, reason(v)?)))?),
        "replace_paths" => {
            let path = |item: &Item| item.parse::<AttributePath>().map(|path| path.to_string());
            Check::ReplacePaths(item.map(|k, v| Ok((k.parse()?, v.list(path)?)))?)
        }
        "planned" => Check::Planned(item.map(targets)?.concat()),
        "state" => Check::State(item.map(targets)?.concat()),
        "outputs" => Check::Outputs(item.map(output)?),
        "objects" => Check::Objects(item.map(objects)?.concat()),
        "order" => match item.list(call)? {
            calls if calls.len() < 2 => return Err(item.error("an order needs at least two calls")),
            calls => Check::Order(calls),
        },
        "imported" => Check::Imported(item.list(Item::parse)?),
        "moved" => Check::Moved(item.map(|from, to| Ok((from.parse()?, to.parse()?)))?),
        "converges" => Check::Converges(item.bool()?),
        "warning" => Check::Warning(message(item)?),
        _ => Check::Error(message(item)?),
    }))
}

/// Reads one entry of `planned`, `state`, `outputs` or `objects` as a check of its own.
pub(super) fn entry_check(check: &str, key: &Item, value: &Item) -> Result<Check> {
    Ok(match check {
        "planned" => Check::Planned(targets(key, value)?),
        "state" => Check::State(targets(key, value)?),
        "outputs" => Check::Outputs(vec![output(key, value)?]),
        _ => Check::Objects(objects(key, value)?),
    })
}

fn output(key: &Item, value: &Item) -> Result<(AttributePath, Wanted)> {
    Ok((key.parse()?, wanted(value)?))
}

fn condition(reader: &Reader) -> Result<Option<LateExpression>> {
    let Some(attribute) = reader.body.attribute("condition") else { return Ok(None) };
    let condition = LateExpression::read(&attribute.value, reader.names, Observed::ALL)?;
    if !LateExpression::is_needed_for(&attribute.value) {
        let Some(constant) = reader.get("condition")? else { return Ok(None) };
        constant.bool().map_err(|error| error.help("write the expression without quotes"))?;
    }
    Ok(Some(condition))
}

/// `None` for `false`.
fn message(item: &Item) -> Result<Option<Message>> {
    (item.value.as_bool() != Some(false)).then(|| Message::read(item)).transpose()
}

fn action(item: &Item) -> Result<ActionCheck> {
    match item.str()? {
        "replace" => Ok(ActionCheck::Replace),
        word => Action::from_word(word)
            .map(ActionCheck::Is)
            .ok_or_else(|| item.unknown_word("an action", Action::words().chain(["replace"]))),
    }
}

/// A reason in the plan's own words, or by its end alone: `tainted`, `request`, `triggers`.
fn reason(item: &Item) -> Result<Option<ActionReason>> {
    let given = item.str()?.replace('-', "_");
    if given == "none" {
        return Ok(None);
    }
    let is_meant = |known: &&ActionReason| {
        let word = known.as_str();
        let end = word.split_once("_because_").or(word.split_once("_by_"));
        word == given || end.is_some_and(|(_, end)| end == given)
    };
    let words = ["none"].into_iter().chain(ActionReason::KNOWN.iter().map(ActionReason::as_str));
    let found = ActionReason::KNOWN.iter().find(is_meant).cloned();
    found.map(Some).ok_or_else(|| item.unknown_word("a reason", words))
}

fn wanted(item: &Item) -> Result<Wanted> {
    match Keyword::of(&item.value) {
        Some(Keyword::Unknown) => Ok(Wanted::Unknown),
        Some(Keyword::Known) => Ok(Wanted::Known),
        None if Keyword::occurs_in(&item.value) => Err(item
            .error("`unknown` and `known` cannot stand inside a value")
            .help("name the inner value in the key")),
        None => Ok(Wanted::Value(item.value.clone())),
    }
}

fn fields<T>(item: &Item, make: impl Fn(AttributePath, Wanted) -> T) -> Result<Vec<T>> {
    match item.map(|path, value| Ok(make(path.parse()?, wanted(value)?)))? {
        fields if fields.is_empty() => Err(item.error("this checks nothing")),
        fields => Ok(fields),
    }
}

/// `"ADDRESS.attribute" = value`, or `"ADDRESS" = { attribute = value }`.
fn targets(key: &Item, value: &Item) -> Result<Vec<(Target, Wanted)>> {
    let (pattern, rest) =
        Pattern::parse_prefix(key.str()?).map_err(|problem| key.error(problem))?;
    let target = |path, wanted| (Target { pattern: pattern.clone(), path }, wanted);
    if rest.is_empty() {
        let is_map = value.value.entries().is_some() && Keyword::of(&value.value).is_none();
        return if is_map {
            fields(value, target)
        } else {
            Err(key.error(format!("name an attribute, as in \"{pattern}.id\"")))
        };
    }
    let path = rest
        .strip_prefix('.')
        .unwrap_or(rest)
        .parse()
        .map_err(|problem: String| key.error(problem))?;
    Ok(vec![target(path, wanted(value)?)])
}

const OBJECT_STATES: [(&str, ObjectCheck); 5] = [
    ("exists", ObjectCheck::Exists),
    ("gone", ObjectCheck::Gone),
    ("absent", ObjectCheck::Absent),
    ("same-uid", ObjectCheck::SameUid),
    ("new-uid", ObjectCheck::NewUid),
];

fn objects(key: &Item, value: &Item) -> Result<Vec<(ObjectRef, ObjectCheck)>> {
    let object: ObjectRef = key.parse()?;
    if value.value.entries().is_some() {
        return fields(value, |path, wanted| (object.clone(), ObjectCheck::Field(path, wanted)));
    }
    let word = value.str()?;
    let found = OBJECT_STATES.into_iter().find(|(known, _)| *known == word);
    let (_, check) = found
        .ok_or_else(|| value.unknown_word("a state of an object", OBJECT_STATES.map(|it| it.0)))?;
    Ok(vec![(object, check)])
}

/// `"delete ADDRESS"`, or an address alone.
fn call(item: &Item) -> Result<(Option<Operation>, Pattern)> {
    let text = item.str()?;
    let Some((word, address)) = text.split_once(' ').filter(|(word, _)| !word.contains('.')) else {
        return Ok((None, item.parse()?));
    };
    let unknown =
        || item.error(format!("`{word}` is not a provider call")).suggest(word, Operation::words());
    let operation = Operation::from_word(word).ok_or_else(unknown)?;
    Ok((Some(operation), address.trim().parse().map_err(|problem: String| item.error(problem))?))
}

impl Check {
    /// Whether it says what is to be replaced or deleted.
    pub fn foresees_actions(&self) -> bool {
        matches!(self, Self::Actions { .. } | Self::DestroysOnly(_) | Self::Destroyed(_))
    }
}

impl ActionCheck {
    pub fn accepts(self, action: Action) -> bool {
        match self {
            Self::Is(wanted) => wanted == action,
            Self::Replace => action.is_replace(),
        }
    }
}

impl fmt::Display for ActionCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Is(action) => action.fmt(f),
            Self::Replace => f.write_str("replace"),
        }
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("unknown"),
            Self::Known => f.write_str("known"),
            Self::Value(value) => value.fmt(f),
        }
    }
}
