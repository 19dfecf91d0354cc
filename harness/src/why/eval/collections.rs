//! Functions over collections. They hand items on as they are, so each keeps its own changes.

use std::collections::HashSet;

use tfprobe_model::PathStep;

use super::operation::Depth::{self, Lists, Passed, Surface, Whole};
use super::value::{Form, Shape, Value};

pub(super) type Function = fn(&[Value]) -> Option<Value>;

/// No real configuration comes near this, and an engine's own `range` stops at 1,024.
const MAX_ITEMS: usize = 1 << 20;

pub(super) fn find(name: &str) -> Option<(&'static [Depth], Function)> {
    Some(match name {
        "?" => (&[Surface, Passed], |a| a.get(if a[0].as_bool()? { 1 } else { 2 }).cloned()),
        "[]" => (&[Passed, Surface], |a| Some(a[0].child(&a.get(1)?.as_step()?))),
        "[*]" => (&[Surface], |a| {
            Some(match &a[0].shape {
                Shape::Null => Value::list([]),
                Shape::Many(all) if all.form != Form::Map => a[0].clone(),
                _ => Value::list([a[0].clone()]),
            })
        }),
        "sensitive" | "nonsensitive" | "tomap" => (&[Passed], |a| Some(a[0].clone())),
        "tolist" => (&[Surface], |a| Some(a[0].items().map_or(a[0].clone(), Value::list))),
        "lookup" => (&[Passed, Surface, Passed], |a| {
            let found = a[0].child(&a.get(1)?.as_step()?);
            let Some(default) = a.get(2).filter(|_| found.is_failed()) else { return Some(found) };
            let default = default.clone().using(found.all_inputs());
            Some(if found.is_changed() {
                default.compared(found.own_changes(), found.earlier())
            } else {
                default
            })
        }),
        "element" => (&[Surface], |a| {
            let length = a[0].collection()?.len() as i64;
            let index = (a.get(1)?.as_number()? as i64).checked_rem_euclid(length)?;
            Some(a[0].child(&PathStep::Index(index as usize)))
        }),
        "one" => (&[Surface], |a| match &a[0].items()?[..] {
            [] => Some(Shape::Null.into()),
            [only] => Some(only.clone()),
            _ => None,
        }),
        "coalesce" => (&[Surface], |a| a.iter().find(|it| is_present(it)).cloned()),
        "coalescelist" => (&[Surface], |a| {
            a.iter().find(|it| it.collection().is_some_and(|all| all.len() > 0)).cloned()
        }),
        "merge" => (&[Surface], |a| {
            let maps = a.iter().filter(|it| !matches!(it.shape, Shape::Null)).map(fields);
            Some(Value::map(maps.collect::<Option<Vec<_>>>()?.into_iter().flatten()))
        }),
        "concat" => (&[Surface], |a| bounded(all_items(a)?.concat())),
        "flatten" => (&[Lists], |a| bounded(flattened(&a[0])?)),
        "values" => (&[Surface], |a| Some(Value::list(a[0].items()?))),
        "reverse" => (&[Surface], |a| Some(Value::list(a[0].items()?.into_iter().rev()))),
        "slice" => (&[Surface], |a| {
            let range = a.get(1)?.as_index()?..a.get(2)?.as_index()?;
            Some(Value::list(a[0].items()?.get(range)?.to_vec()))
        }),
        "chunklist" => (&[Surface], |a| {
            let size = a.get(1)?.as_index().filter(|size| *size > 0)?;
            Some(Value::list(a[0].items()?.chunks(size).map(|it| Value::list(it.to_vec()))))
        }),
        "setproduct" => (&[Surface], product),
        "zipmap" => (&[Whole, Surface], |a| {
            Some(Value::map(texts(&a[0])?.into_iter().zip(a.get(1)?.items()?)))
        }),
        // A set of strings as `for_each` takes it.
        "{set}" => (&[Whole], |a| Some(Value::map(texts(&a[0])?.into_iter().zip(a[0].items()?)))),
        "keys" => (&[Surface], |a| {
            let keys = a[0].collection()?.keys.iter().map(|key| Value::text(key));
            Some(Value::list(keys).using(a[0].own_inputs()))
        }),
        "length" => (&[Surface], |a| {
            let characters = || Some(a[0].as_text()?.chars().count());
            let length = a[0].collection().map(|all| all.len()).or_else(characters)?;
            Some(Value::from(Shape::Number(length as f64)).using(a[0].all_inputs()))
        }),
        "toset" => (&[Whole], |a| Some(a[0].items().map_or(a[0].clone(), set))),
        "setunion" => (&[Whole], |a| Some(set(all_items(a)?.concat()))),
        "setintersection" => (&[Whole], |a| sieve(a, true)),
        "setsubtract" => (&[Whole], |a| sieve(a, false)),
        "distinct" => (&[Whole], |a| Some(Value::list(distinct(a[0].items()?)))),
        "compact" => {
            (&[Whole], |a| Some(Value::list(a[0].items()?.into_iter().filter(is_present))))
        }
        "sort" => (&[Whole], |a| {
            let mut items = a[0].items()?;
            items.sort_by_key(Value::as_text);
            Some(Value::list(items))
        }),
        "contains" => (&[Whole], |a| Some(Shape::Bool(position(a)?.is_some()).into())),
        "index" => (&[Whole], |a| Some(Shape::Number(position(a)?? as f64).into())),
        "range" => (&[Whole], range),
        _ => return None,
    })
}

pub(super) fn is_present(value: &Value) -> bool {
    !matches!(value.shape, Shape::Null) && value.as_text().is_none_or(|text| !text.is_empty())
}

fn fields(map: &Value) -> Option<Vec<(String, Value)>> {
    Some(map.collection()?.keys.iter().cloned().zip(map.items()?).collect())
}

pub(super) fn texts(list: &Value) -> Option<Vec<String>> {
    list.collection()?.items.iter().map(|item| Some(item.as_text()?.to_string())).collect()
}

fn all_items(lists: &[Value]) -> Option<Vec<Vec<Value>>> {
    lists.iter().map(Value::items).collect()
}

fn bounded(items: Vec<Value>) -> Option<Value> {
    (items.len() <= MAX_ITEMS).then(|| Value::list(items))
}

fn flattened(list: &Value) -> Option<Vec<Value>> {
    list.collection().filter(|all| all.form != Form::Map)?;
    Some(list.items()?.into_iter().flat_map(|it| flattened(&it).unwrap_or(vec![it])).collect())
}

fn distinct(mut items: Vec<Value>) -> Vec<Value> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.fingerprint()));
    items
}

pub(super) fn set(items: Vec<Value>) -> Value {
    let mut items = distinct(items);
    if items.iter().all(|item| matches!(item.shape, Shape::Number(_))) {
        items.sort_by(|a, b| a.as_number().unwrap_or(0.0).total_cmp(&b.as_number().unwrap_or(0.0)));
    } else {
        items.sort_by_key(Value::as_text);
    }
    Value::sequence(Form::Set, items)
}

/// The items of the first set that are, or are not, in each of the others.
fn sieve(sets: &[Value], wanted: bool) -> Option<Value> {
    let mut kept = sets[0].items()?;
    for other in all_items(&sets[1..])? {
        let members: HashSet<_> = other.iter().map(Value::fingerprint).collect();
        kept.retain(|item| members.contains(&item.fingerprint()) == wanted);
    }
    Some(set(kept))
}

fn position(arguments: &[Value]) -> Option<Option<usize>> {
    let wanted = arguments.get(1)?.fingerprint();
    Some(arguments[0].collection()?.items.iter().position(|item| item.fingerprint() == wanted))
}

fn product(lists: &[Value]) -> Option<Value> {
    let mut rows = vec![Vec::new()];
    for items in all_items(lists)? {
        rows.len().checked_mul(items.len()).filter(|count| *count <= MAX_ITEMS)?;
        let longer = |row: &Vec<Value>| {
            let rows = items.iter().map(|item| [&row[..], std::slice::from_ref(item)].concat());
            rows.collect::<Vec<_>>()
        };
        rows = rows.iter().flat_map(longer).collect();
    }
    Some(Value::list(rows.into_iter().map(Value::list)))
}

fn range(arguments: &[Value]) -> Option<Value> {
    let numbers: Vec<_> = arguments.iter().map(Value::as_number).collect::<Option<_>>()?;
    let (start, end) = if let [end] = numbers[..] { (0.0, end) } else { (numbers[0], numbers[1]) };
    let stride = numbers.get(2).copied().unwrap_or(if end < start { -1.0 } else { 1.0 });
    let count = Some(((end - start) / stride).ceil()).filter(|it| *it <= MAX_ITEMS as f64)?;
    let number = |at| Shape::Number(start + at as f64 * stride).into();
    Some(Value::list((0..count as usize).map(number)))
}
