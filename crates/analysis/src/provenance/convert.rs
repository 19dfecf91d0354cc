//! Gives a traced value the types and the content that the evaluator found, while each part keeps
//! the changes that it carries.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use tfprobe_model::{Type, Value};

use super::trace::{Remark, Trace};
use super::traced::{Collection, Form, Shape, Traced};

impl Traced {
    /// Gives the value the shape and types of `computed`, which is the same value after a
    /// conversion. A conversion may also add or drop attributes.
    pub(super) fn conformed(&self, computed: &Value) -> Self {
        let is_leaf = matches!(self.shape, Shape::Opaque(..) | Shape::Failed(_));
        if is_leaf || !self.has_unknown() && self.value().as_ref() == Some(computed) {
            return self.clone();
        }
        let was = || self.was.as_ref().map(|was| was.converted(&computed.ty()));
        let shape = match (&self.shape, Form::of(computed)) {
            (Shape::Unknown(inner), _) => Shape::Unknown(Rc::new(inner.converted(&computed.ty()))),
            // The evaluator gave up over a part whose type we could not tell it.
            _ if computed.is_unknown() => return self.clone().untyped(true),
            (Shape::Many(_), Some(Form::Set(element))) => {
                let members =
                    self.items().into_iter().flatten().map(|member| member.converted(&element));
                let set = Self::set(&element, members.collect()).using(self.own_inputs());
                let set = set.sized_by(self.own_extent());
                return was().map_or(set.clone(), |was| set.compared(self.own_changes(), was));
            }
            (Shape::Many(all), Some(form)) if all.has_keys() || is_as_long(all, computed) => {
                let conform = |(step, part): (_, &Value)| {
                    all.get(&step).map_or_else(|| part.into(), |item| item.conformed(part))
                };
                let keys =
                    computed.entries().into_iter().flat_map(|entries| entries.keys().cloned());
                Collection::shape(form, keys.collect(), computed.children().map(conform).collect())
            }
            (Shape::Many(_), _) => {
                let fresh = Self::from(computed).using(self.all_inputs());
                return if self.is_changed() {
                    fresh.compared(self.all_changes(), self.earlier())
                } else {
                    fresh
                };
            }
            _ => Self::from(computed).shape,
        };
        Self { shape, was: was().map(Rc::new), ..self.clone() }
    }

    /// Adds `input` to each attribute that `given` left out, and that a type's `optional` filled
    /// in.
    pub(super) fn defaulted_from(self, given: &Self, input: &Trace) -> Self {
        let (Some(all), Some(before)) = (self.collection(), given.collection()) else {
            return self;
        };
        let marked = |(step, item): (_, &Self)| match before.get(&step) {
            // A plan holds a root variable's default with those nulls filled in already.
            Some(was) if !was.is_null() => item.clone().defaulted_from(was, input),
            _ => item.clone().using(input.clone()),
        };
        // The members of a set are no longer where they were.
        if all.is_set() {
            return self;
        }
        let items = all.steps().zip(&all.items).map(marked).collect();
        Self { shape: Collection::shape(all.form.clone(), all.keys.clone(), items), ..self }
    }

    /// Converts the value to a type, or returns it unchanged if it does not convert.
    pub(super) fn converted(&self, ty: &Type) -> Self {
        let computed = self.value().and_then(|value| value.convert(ty).ok());
        computed.map_or_else(|| self.clone(), |computed| self.conformed(&computed))
    }

    /// Records that the types of the value's collections are known, as they are after a conversion
    /// to `ty`.
    pub(super) fn typed(self, ty: &Type) -> Self {
        if !self.has_untyped() || *ty == Type::Dynamic {
            return self;
        }
        let Some(all) = self.collection() else { return self };
        let type_at = |at: usize| match ty {
            Type::Tuple(elements) => elements.get(at),
            Type::Object(attributes) => attributes.get(all.keys.get(at)?),
            _ => ty.element(),
        };
        let typed = |(at, item): (usize, &Self)| {
            item.clone().untyped(self.is_untyped).typed(type_at(at).unwrap_or(&Type::Dynamic))
        };
        let items = all.items.iter().enumerate().map(typed).collect();
        let shape = Collection::shape(all.form.clone(), all.keys.clone(), items);
        Self { shape, is_untyped: false, ..self }
    }

    /// Builds a set. A change to one member can move the others, or make two of them one.
    fn set(element: &Type, members: Vec<Self>) -> Self {
        let all = Self::tuple(members.clone());
        if all.has_opaque() {
            let doubt =
                "tfprobe cannot evaluate a member of this set, so it cannot tell their order";
            let unordered = |all: &Self| Self::opaque(("set", all.fingerprint()));
            let changes = all.all_changes().remark(|| Remark::Doubt(doubt.to_owned()));
            return unordered(&all)
                .compared(changes, unordered(&all.earlier()))
                .using(all.all_inputs());
        }
        let now = in_order(element, &members);
        if !all.is_changed() {
            return now;
        }
        let was = in_order(element, &Vec::from_iter(members.iter().map(Self::earlier)));
        if was.is_same(&now.earlier()) { now } else { now.blame(all.all_changes(), was) }
    }
}

fn is_as_long(all: &Collection, computed: &Value) -> bool {
    computed.items().is_some_and(|items| items.len() == all.len())
}

fn in_order(element: &Type, members: &[Traced]) -> Traced {
    let mut by_text = HashMap::<_, VecDeque<_>>::new();
    let values =
        Vec::from_iter(members.iter().map(|member| member.value().unwrap_or(Value::UNKNOWN)));
    for (value, member) in values.iter().zip(members) {
        by_text.entry(value.to_string()).or_default().push_back(member.clone());
    }
    let set = Value::set(element.clone(), values);
    let items =
        set.children().filter_map(|(_, member)| by_text.get_mut(&member.to_string())?.pop_front());
    Collection::shape(Form::Set(element.clone()), Vec::new(), items.collect()).into()
}
