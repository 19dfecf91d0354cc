//! How the parts of an operation's operands get into its result. What the result is, the evaluator
//! says; a function that is not listed here is taken to depend on all of every operand.

use std::collections::HashMap;

use tfprobe_config::syntax::Operator;
use tfprobe_model::{PathStep, Value};

use super::operation::Depth::{self, Lists, Passed, Surface, Whole};
use super::traced::Traced;

pub(super) enum Flow {
    /// The result is a new value.
    Computes,
    /// The result is an operand or one of its items. `None` is an error.
    Selects(fn(&[Traced]) -> Option<Traced>),
    /// The result is made of the operands' items, which are placed without being looked at.
    Rearranges,
    /// The result holds those of the operands' items that pass some test.
    Filters,
}

/// Returns how far an operator looks into each operand, and how it makes its result. The last depth
/// holds for all further operands.
pub(super) fn flow_of(operator: &Operator) -> (&'static [Depth], Flow) {
    use Flow::{Computes, Filters, Rearranges, Selects};
    let name = match operator {
        Operator::Call { name, .. } => name.as_str(),
        Operator::Conditional => return (&[Surface, Passed], Selects(branch)),
        Operator::Index | Operator::Attribute => return (&[Passed, Surface], Selects(index)),
        _ => "",
    };
    match name {
        "lookup" => (&[Passed, Surface, Passed], Selects(lookup)),
        "element" => (&[Surface], Selects(element)),
        "one" => (&[Surface], Selects(only_item)),
        "coalesce" => {
            (&[Surface], Selects(|all| all.iter().find(|operand| is_present(operand)).cloned()))
        }
        "coalescelist" => {
            (&[Surface], Selects(|all| all.iter().find(|operand| has_items(operand)).cloned()))
        }
        "tomap" => (&[Passed], Selects(|all| all.first().cloned())),
        "chunklist" | "concat" | "merge" | "reverse" | "setproduct" | "slice" | "tolist"
        | "toset" | "values" => (&[Surface], Rearranges),
        "flatten" => (&[Lists], Rearranges),
        "zipmap" => (&[Whole, Surface], Rearranges),
        "compact" | "distinct" | "setintersection" | "setsubtract" | "setunion" | "sort" => {
            (&[Whole], Filters)
        }
        "keys" | "length" => (&[Surface], Computes),
        _ => (&[Whole], Computes),
    }
}

/// Whether a change in an operand is sure to change the result, computed or not.
pub fn is_one_to_one(operator: &Operator) -> bool {
    const FUNCTIONS: [&str; 17] = [
        "base64encode",
        "base64gzip",
        "base64sha256",
        "base64sha512",
        "indent",
        "join",
        "jsonencode",
        "md5",
        "sha1",
        "sha256",
        "sha512",
        "strrev",
        "textencodebase64",
        "tostring",
        "urlencode",
        "uuidv5",
        "yamlencode",
    ];
    match operator {
        Operator::Call { name, .. } => FUNCTIONS.contains(&name.as_str()),
        _ => matches!(operator, Operator::Template | Operator::TemplateFor),
    }
}

/// Whether `coalesce` would take this value.
pub(super) fn is_present(value: &Traced) -> bool {
    value.as_scalar().is_none_or(|scalar| !scalar.is_null() && scalar.as_str() != Some(""))
}

fn has_items(value: &Traced) -> bool {
    value.collection().is_some_and(|all| all.len() > 0)
}

fn branch(operands: &[Traced]) -> Option<Traced> {
    operands.get(if operands.first()?.to_bool()? { 1 } else { 2 }).cloned()
}

fn index(operands: &[Traced]) -> Option<Traced> {
    Some(operands.first()?.index(&operands.get(1)?.to_step()?))
}

fn lookup(operands: &[Traced]) -> Option<Traced> {
    let map = operands.first()?;
    if !map.is_opaque() && !map.is_unknown() && !map.collection()?.has_keys() {
        return None;
    }
    let found = index(operands)?;
    let Some(default) = operands.get(2) else { return Some(found) };
    // The key may be there or not.
    if map.if_unchanged().is_opaque() && !map.is_unknown() {
        return None;
    }
    if !found.is_failed() {
        return Some(found);
    }
    let default = default.clone().using(found.all_inputs());
    Some(if found.is_changed() {
        default.compared(found.own_changes(), found.earlier())
    } else {
        default
    })
}

fn element(operands: &[Traced]) -> Option<Traced> {
    let list = operands.first()?;
    let length = i64::try_from(list.collection()?.len()).ok()?;
    let index = operands.get(1)?.to_text()?.parse::<i64>().ok()?.checked_rem_euclid(length)?;
    Some(list.child(&PathStep::Index(index.try_into().ok()?)))
}

fn only_item(operands: &[Traced]) -> Option<Traced> {
    match &operands.first()?.items()?[..] {
        [] => Some(Traced::scalar(Value::NULL)),
        [only] => Some(only.clone()),
        _ => None,
    }
}

/// Finds where a rearranging function puts each item, by calling it with numbers in their place.
#[derive(Default)]
pub(super) struct Placeholders(pub Vec<Traced>);

impl Placeholders {
    /// Keeps an item, and returns the number that stands for it.
    pub fn stand_in_for(&mut self, item: Traced) -> Value {
        self.0.push(item);
        Value::from(self.0.len() - 1)
    }

    pub fn substitute(&mut self, operand: &Traced, depth: Depth) -> Option<Value> {
        let all = match operand.collection() {
            Some(all) if depth != Whole => all,
            _ => return operand.value(),
        };
        let mut stand_in = |item: Traced| {
            if depth == Lists && item.collection().is_some_and(|inner| !inner.has_keys()) {
                return self.substitute(&item, depth);
            }
            Some(self.stand_in_for(item))
        };
        let items: Vec<_> =
            operand.items()?.into_iter().map(&mut stand_in).collect::<Option<_>>()?;
        Some(if all.has_keys() {
            Value::object(all.keys.iter().zip(items))
        } else {
            Value::tuple(items)
        })
    }

    /// Returns the function's result, with the items back in place of their numbers.
    pub fn restore(&self, result: &Value) -> Traced {
        let items = result.children().map(|(_, item)| self.restore(item));
        let item = result.as_number().and_then(|number| self.0.get(number.to_usize()?));
        match (result.entries(), result.items()) {
            (Some(entries), _) => Traced::object(entries.keys().cloned().zip(items)),
            (_, Some(_)) => Traced::tuple(items),
            _ => item.map_or_else(|| result.into(), Traced::clone),
        }
    }
}

/// Returns the items of a filter's result, each as the first item of an operand that it could have
/// been.
pub(super) fn matched_by_content(operands: &[Traced], result: &Value) -> Traced {
    let content = |item: &Traced| item.to_text().ok_or_else(|| item.fingerprint());
    let mut given = HashMap::new();
    for item in operands.iter().filter_map(Traced::items).flatten() {
        given.entry(content(&item)).or_insert(item);
    }
    let items = result.children().map(|(_, item)| Traced::from(item));
    Traced::tuple(items.map(|item| given.get(&content(&item)).cloned().unwrap_or(item)))
}
