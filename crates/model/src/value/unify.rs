//! The one type for several values, as the results of a conditional and the items of a list need.

use std::cmp::Ordering;
use std::collections::{HashSet, VecDeque};
use std::mem::discriminant;

use super::Type;

impl Type {
    /// Returns a type to which all of `types` convert, or `None` if there is none or `types` is
    /// empty.
    pub fn unify<'a>(types: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut types = types.into_iter().peekable();
        let first = types.next()?;
        while types.next_if_eq(&first).is_some() {}
        if types.peek().is_none() {
            return Some(first.clone());
        }
        let mut seen = HashSet::new();
        let distinct = [first].into_iter().chain(types).filter(|ty| seen.insert(*ty));
        unify_distinct(&Vec::from_iter(distinct))
    }

    /// Returns the types directly inside this one.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Tuple(elements) => elements.iter().collect(),
            Self::Object(attributes) => attributes.values().collect(),
            _ => Vec::from_iter(self.element()),
        }
    }
}

fn unify_distinct(types: &[&Type]) -> Option<Type> {
    let decided = Vec::from_iter(types.iter().copied().filter(|ty| **ty != Type::Dynamic));
    let first = *decided.first()?;
    let is_one_kind = decided.iter().all(|ty| discriminant(*ty) == discriminant(first));
    if is_one_kind && !first.is_primitive() {
        return if decided.len() < types.len() { Some(Type::Dynamic) } else { one_kind(types) };
    }
    let has = |test: fn(&Type) -> bool| decided.iter().any(|ty| test(ty));
    if has(|ty| matches!(ty, Type::Object(_))) && has(|ty| matches!(ty, Type::Tuple(_))) {
        return None;
    }
    let gathered = if !has(|ty| !matches!(ty, Type::Map(_) | Type::Object(_))) {
        with_collections(types, Type::map)
    } else if !has(|ty| !matches!(ty, Type::List(_) | Type::Tuple(_))) {
        with_collections(types, Type::list)
    } else {
        None
    };
    gathered.or_else(|| by_preference(types).find(|candidate| suits_all(candidate, types)).cloned())
}

fn suits_all(candidate: &Type, types: &[&Type]) -> bool {
    types.iter().all(|ty| ty.converts_to(candidate))
}

/// Returns one collection type for everything inside the types.
fn gather(types: &[&Type], collection: fn(Type) -> Type) -> Option<Type> {
    let element = Type::unify(types.iter().flat_map(|ty| ty.parts()))?;
    Some(collection(element)).filter(|candidate| suits_all(candidate, types))
}

/// Unifies types of one kind. Structures of one shape keep that shape, and others become a list or
/// a map.
fn one_kind(types: &[&Type]) -> Option<Type> {
    let (shaped, collection): (_, fn(Type) -> Type) = match types[0] {
        Type::List(_) => (None, Type::list),
        Type::Set(_) => (None, Type::set),
        Type::Tuple(_) if types.iter().all(|ty| has_same_shape(ty, types[0])) => {
            (Some(Type::tuple(part_by_part(types)?)), Type::list)
        }
        Type::Tuple(_) => (None, Type::list),
        Type::Object(first) if types.iter().all(|ty| has_same_shape(ty, types[0])) => {
            (Some(Type::object(first.keys().zip(part_by_part(types)?))), Type::map)
        }
        _ => (None, Type::map),
    };
    shaped.filter(|candidate| suits_all(candidate, types)).or_else(|| gather(types, collection))
}

fn has_same_shape(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Object(a), Type::Object(b)) => a.keys().eq(b.keys()),
        _ => discriminant(a) == discriminant(b),
    }
}

fn part_by_part(types: &[&Type]) -> Option<Vec<Type>> {
    let rows = Vec::from_iter(types.iter().map(|ty| ty.parts()));
    (0..rows[0].len()).map(|column| Type::unify(rows.iter().map(|row| row[column]))).collect()
}

/// Unifies tuples with lists, or objects with maps.
fn with_collections(types: &[&Type], collection: fn(Type) -> Type) -> Option<Type> {
    let is_structure = |ty: &Type| matches!(ty, Type::Tuple(_) | Type::Object(_));
    let structures = Vec::from_iter(types.iter().copied().filter(|ty| is_structure(ty)));
    let gathered = gather(&structures, collection)?;
    let all = types.iter().map(|ty| if is_structure(ty) { &gathered } else { *ty });
    Type::unify(all).filter(|unified| *unified != Type::Dynamic)
}

/// Orders the types so that each comes after all that are more general.
fn by_preference<'a>(types: &[&'a Type]) -> impl Iterator<Item = &'a Type> {
    let is_above = |a: usize, b: usize| generality(types[a], types[b]).is_gt();
    let all = 0..types.len();
    let count_above = |below| all.clone().filter(|above| is_above(*above, below)).count();
    let mut waiting_for = Vec::from_iter(all.clone().map(count_above));
    let mut ready = VecDeque::from_iter(all.clone().filter(|position| waiting_for[*position] == 0));
    std::iter::from_fn(move || {
        let next = ready.pop_front()?;
        for below in (0..types.len()).filter(|below| generality(types[next], types[*below]).is_gt())
        {
            waiting_for[below] -= 1;
            ready.extend((waiting_for[below] == 0).then_some(below));
        }
        Some(types[next])
    })
}

/// Compares how general two types are. `Equal` also stands for two types of which neither is the
/// more general.
fn generality(a: &Type, b: &Type) -> Ordering {
    // A family of kinds, and the rank within it.
    let rank = |ty: &Type| match ty {
        Type::Dynamic | Type::Bool | Type::Number => (0, 0),
        Type::String => (0, 1),
        Type::Set(_) => (1, 0),
        Type::Tuple(_) => (1, 1),
        Type::List(_) => (1, 2),
        Type::Object(_) => (2, 0),
        Type::Map(_) => (2, 1),
    };
    if *a == Type::Dynamic || *b == Type::Dynamic {
        return (*b == Type::Dynamic).cmp(&(*a == Type::Dynamic));
    }
    if !has_same_shape(a, b) {
        return if rank(a).0 == rank(b).0 { rank(a).cmp(&rank(b)) } else { Ordering::Equal };
    }
    let orders =
        Vec::from_iter(a.parts().into_iter().zip(b.parts()).map(|(a, b)| generality(a, b)));
    orders.contains(&Ordering::Greater).cmp(&orders.contains(&Ordering::Less))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unified(a: Type, b: Type) -> String {
        Type::unify([&a, &b]).map_or("none".into(), |ty| ty.to_string())
    }

    #[test]
    fn primitives_meet_in_string_only_if_one_is_a_string() {
        assert_eq!(unified(Type::Number, Type::String), "string");
        assert_eq!(unified(Type::Number, Type::Bool), "none");
        assert_eq!(unified(Type::Dynamic, Type::Bool), "bool");
    }

    #[test]
    fn structures_of_different_shapes_become_collections() {
        let (one, none) = (Type::tuple([Type::Number]), Type::tuple([]));
        assert_eq!(unified(one.clone(), Type::tuple([Type::String])), "tuple([string])");
        assert_eq!(unified(one.clone(), none), "list(number)");
        assert_eq!(unified(one.clone(), Type::set(Type::String)), "set(string)");
        assert_eq!(unified(one.clone(), Type::Dynamic), "any");
        let object = |name, ty| Type::object([(name, ty)]);
        assert_eq!(unified(object("a", Type::Bool), object("b", Type::String)), "map(string)");
        assert_eq!(unified(object("a", Type::Bool), one), "none");
    }
}
