//! Fills the gaps of one object with invented values. The same seed gives the same values.

mod placeholder;

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_model::schema::{BlockSchema, Presence};
use tfprobe_model::{AttributePath, Number, PathStep, Type, Value};

use crate::catalogue;
use crate::inventions::{Entry, Invention};
use crate::mocks::default_at;
use crate::profile::Placement;
use crate::shape::Shape;
use crate::template::{self, Template, Usage};
use crate::values::{blank, digest, joined, key, leaves, map_steps, slot};

/// How many strings a data source finds. Modules commonly take three zones.
const FOUND_STRINGS: usize = 3;
/// Lists of objects that lie deeper than this are left empty, since some schemas nest without end.
const MAX_PATH_LENGTH: usize = 8;

/// The object for which values are invented.
pub struct Subject<'a> {
    pub is_data_source: bool,
    pub type_name: &'a str,
    pub schema: &'a BlockSchema,
    pub placement: &'a Placement,
    /// The user's mocks for the type.
    pub defaults: Value,
    /// How the source uses the objects of this type.
    pub shape: Shape,
    pub seed: String,
    /// The object before an update, whose values are kept. It is null in any other case.
    pub prior: &'a Value,
}

/// An object whose gaps are its unknown values.
pub struct Draft<'a> {
    pub subject: Subject<'a>,
    attributes: BTreeMap<String, Value>,
    /// The attributes that are being filled, which a template therefore cannot refer to.
    pending: BTreeSet<String>,
    /// How often each path has been drawn for. The members of a set share theirs.
    draws: BTreeMap<Vec<PathStep>, usize>,
    invented: Invented,
}

/// The values that were invented for one object.
#[derive(Default)]
pub struct Invented {
    pub entries: Vec<Entry>,
    /// The path of each invented value, and of each collection whose length is invented.
    pub paths: Vec<AttributePath>,
    /// The path of each value that a mock has supplied instead.
    pub mocked: Vec<AttributePath>,
}

impl<'a> Draft<'a> {
    pub fn new(subject: Subject<'a>, object: &Value) -> Self {
        let attributes = object.entries().cloned().unwrap_or_default();
        let (pending, draws, invented) = Default::default();
        Self { subject, attributes, pending, draws, invented }
    }

    /// Whether the `id` is open, and neither a mock nor a special case says what it is.
    pub fn needs_id(&self) -> bool {
        self.attributes.get("id").is_some_and(|id| id.is_unknown() && id.ty() == Type::String)
            && self.subject.defaults.get("id").is_none()
            && self.subject.prior.is_null()
            && !self.templates(&[key("id")]).iter().any(|template| template.is_special_case())
    }

    /// Lets `build` read other attributes, none of which is then made out of the `id`.
    pub fn build_id<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        self.pending.insert("id".into());
        let built = build(self);
        self.pending.remove("id");
        built
    }

    pub fn set_id(&mut self, id: &str, marker: Option<String>, is_fact: bool) {
        self.attributes.insert("id".into(), id.into());
        if !is_fact {
            self.record(&[key("id")], &id.into(), marker);
        }
    }

    /// Returns twelve digits that belong to this object and this purpose.
    pub fn marker(&self, purpose: &str) -> String {
        digest(&[&self.subject.seed, purpose])[..12].to_owned()
    }

    /// Returns the strings that the object has without any being invented.
    pub fn known_texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attributes.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    /// Returns an attribute, and fills it first if it is still open.
    pub fn attribute(&mut self, name: &str) -> Option<Value> {
        let value = self.attributes.get(name)?.clone();
        if !value.has_unknown() {
            return Some(value);
        }
        if !self.pending.insert(name.to_owned()) {
            return None;
        }
        let filled = self.fill(&value, &[key(name)]);
        self.pending.remove(name);
        self.attributes.insert(name.to_owned(), filled.clone());
        Some(filled)
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        self.attribute(name)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    pub fn finish(mut self) -> (Value, Invented) {
        let names = Vec::from_iter(self.attributes.keys().cloned());
        for name in ["id"].into_iter().chain(names.iter().map(String::as_str)) {
            self.attribute(name);
        }
        (Value::object(self.attributes), self.invented)
    }

    fn fill(&mut self, value: &Value, path: &[PathStep]) -> Value {
        match value.is_unknown() {
            true => match self.subject.prior.at(path).filter(|kept| !kept.is_null()) {
                Some(kept) => kept.clone(),
                None => self.make(&value.ty(), path),
            },
            false if !value.has_unknown() => value.clone(),
            false => map_steps(value, |step, child| self.fill(child, &joined(path, step))),
        }
    }

    fn templates(&self, path: &[PathStep]) -> Vec<&'static Template> {
        catalogue::templates_for(self.subject.is_data_source, self.subject.type_name, path)
    }

    /// Whether the configuration could have set this path. Anything but a blank there can look like
    /// a setting to the provider, and make it plan a change.
    fn is_argument(&self, path: &[PathStep]) -> bool {
        !self.subject.is_data_source
            && slot(self.subject.schema, path).presence != Presence::Computed
    }

    fn make(&mut self, ty: &Type, path: &[PathStep]) -> Value {
        let mock = default_at(&self.subject.defaults, path).cloned();
        self.invented.mocked.extend(mock.is_some().then(|| AttributePath(path.to_vec())));
        match ty {
            Type::Object(attributes) => Value::object(Vec::from_iter(
                attributes.iter().map(|(name, ty)| (name, self.make(ty, &joined(path, key(name))))),
            )),
            Type::List(element) | Type::Set(element) => {
                let length = match &mock {
                    Some(mock) => mock.items().map_or(1, <[Value]>::len),
                    None => match self.shape_at(path) {
                        Shape::List(needed, _) => self.invent_length(ty, path).max(needed),
                        _ => self.invent_length(ty, path),
                    },
                };
                let item = |index| self.make(element, &joined(path, PathStep::Index(index)));
                let items = Vec::from_iter((0..length).map(item));
                match ty {
                    Type::Set(_) => Value::set((**element).clone(), items),
                    _ => Value::list((**element).clone(), items),
                }
            }
            Type::Map(element) => {
                if mock.is_none() {
                    self.invented.paths.push(AttributePath(path.to_vec()));
                }
                let names = match mock.as_ref().and_then(Value::entries) {
                    Some(entries) => entries.keys().cloned().collect(),
                    None => match self.shape_at(path) {
                        Shape::Map(entries, _) => entries.into_keys().collect(),
                        _ => Vec::new(),
                    },
                };
                let entries =
                    names.iter().map(|name| (name, self.make(element, &joined(path, key(name)))));
                Value::map((**element).clone(), Vec::from_iter(entries))
            }
            // The keys that a mock gives are taken from it, and the others are invented.
            Type::Dynamic
                if let Shape::Map(read, _) = self.shape_at(path)
                    && mock.as_ref().is_none_or(|mock| mock.entries().is_some()) =>
            {
                self.invented.paths.extend(mock.is_none().then(|| AttributePath(path.to_vec())));
                let mut entries =
                    mock.as_ref().and_then(Value::entries).cloned().unwrap_or_default();
                for name in read.into_keys() {
                    let inner = joined(path, key(&name));
                    entries.entry(name).or_insert_with(|| self.invent_shaped(&inner));
                }
                Value::object(entries)
            }
            _ => match mock.and_then(|mock| mock.convert(ty).ok()) {
                Some(supplied) => supplied,
                None => self.invent_usable(ty, path),
            },
        }
    }

    fn shape_at(&self, path: &[PathStep]) -> Shape {
        let Some((first, rest)) = path.split_first() else { return Shape::Any };
        rest.iter().fold(self.subject.shape.child(first), |shape, step| shape.child(step))
    }

    /// Invents a value by its name, unless the source could not use that one.
    fn invent_usable(&mut self, ty: &Type, path: &[PathStep]) -> Value {
        let (shape, recorded) = (self.shape_at(path), self.invented.entries.len());
        let by_name = self.invent(ty, path);
        let is_usable = match ty {
            Type::String => shape.admits(&by_name) || self.invented.entries.len() == recorded,
            Type::Dynamic => shape == Shape::Any,
            _ => true,
        };
        if is_usable || *ty == Type::String && shape.is_collection() {
            return by_name;
        }
        self.invented.entries.truncate(recorded);
        self.invent_shaped(path).convert(ty).unwrap_or(by_name)
    }

    fn invent_shaped(&mut self, path: &[PathStep]) -> Value {
        let value = self.shaped(&self.shape_at(path), path);
        for (below, leaf) in leaves(&value) {
            self.record(&[path, &below.0].concat(), &leaf, None);
        }
        value
    }

    /// Invents a string for `path` as a data source of another type would have it under this name.
    /// Returns `None` if the name suggests no format.
    pub(super) fn text_in_format(
        &self,
        type_name: &str,
        name: &str,
        path: &[PathStep],
    ) -> Option<String> {
        let placement = Placement::usual_for(type_name);
        let subject = Subject {
            type_name,
            placement: &placement,
            defaults: Value::NULL,
            shape: Shape::Any,
            seed: String::new(),
            ..self.subject
        };
        let mut draft = Draft::new(subject, &Value::NULL);
        let random = digest(&[&self.subject.seed, &AttributePath(path.to_vec()).to_string()]);
        let index = path.last().filter(|step| matches!(step, PathStep::Index(_))).cloned();
        let own = Vec::from_iter([key(name)].into_iter().chain(index));
        let templates = catalogue::templates_for(true, type_name, &own).into_iter();
        let mut special =
            templates.filter(|template| !template.fits_any_name() && template.text != "-");
        special.find_map(|template| {
            template::expand(template.text, |name| {
                draft.placeholder(name, &own, &random, &mut None)
            })
        })
    }

    fn invent_length(&mut self, ty: &Type, path: &[PathStep]) -> usize {
        self.invented.paths.push(AttributePath(path.to_vec()));
        let is_block = slot(self.subject.schema, path).is_block;
        match ty {
            _ if path.len() > MAX_PATH_LENGTH => 0,
            _ if self.templates(path).iter().any(|template| template.text == "-") => 0,
            // Modules read such blocks as `kubelet_identity[0]`.
            Type::List(_) if is_block => 1,
            _ if self.is_argument(path) => 0,
            _ if let Some(length) =
                self.templates(path).iter().find_map(|template| template.length) =>
            {
                length
            }
            _ if self.subject.is_data_source && ty.element() == Some(&Type::String) => {
                FOUND_STRINGS
            }
            _ => 1,
        }
    }

    fn invent(&mut self, ty: &Type, path: &[PathStep]) -> Value {
        if self.is_unused_prefix(path) {
            return blank(ty);
        }
        let count = self.draws.entry(path.to_vec()).or_default();
        *count += 1;
        let place = format!("{}#{count}", AttributePath(path.to_vec()));
        let random = digest(&[&self.subject.seed, &place]);
        let is_argument = self.is_argument(path);
        let is_computed = slot(self.subject.schema, path).presence.is_computed();
        for template in self.templates(path) {
            if is_argument && (template.usage == Usage::Guess || !is_computed) {
                continue;
            }
            let mut marker = None;
            let text = template::expand(template.text, |name| {
                self.placeholder(name, path, &random, &mut marker)
            });
            let value = match (text, ty) {
                (Some(_), _) if template.text == "-" => blank(ty),
                (Some(text), Type::String) => text.into(),
                (Some(text), Type::Number) => match text.parse::<Number>() {
                    Ok(number) => number.into(),
                    Err(_) => continue,
                },
                _ => continue,
            };
            if template.usage != Usage::Fact {
                self.record(path, &value, marker);
            }
            return value;
        }
        let value = blank(ty);
        self.record(path, &value, None);
        value
    }

    /// Whether this is a prefix argument that stays blank. A provider works out `name_prefix` from
    /// a configured `name` by itself, and finds none.
    fn is_unused_prefix(&self, path: &[PathStep]) -> bool {
        let [PathStep::Key(attribute)] = path else { return false };
        attribute.strip_suffix("_prefix").is_some_and(|name| {
            self.attributes.get(name).is_some_and(|value| value.as_str().is_some())
                && !self.invented.paths.iter().any(|invented| invented.0 == [key(name)])
        })
    }

    fn record(&mut self, path: &[PathStep], value: &Value, marker: Option<String>) {
        let Subject { is_data_source, type_name, seed, .. } = &self.subject;
        let path = AttributePath(path.to_vec());
        self.invented.paths.push(path.clone());
        let invention = Invention {
            is_data_source: *is_data_source,
            type_name: (*type_name).to_owned(),
            path,
            value: value.clone(),
        };
        self.invented.entries.push(Entry { invention, marker, owner: seed.clone() });
    }
}
