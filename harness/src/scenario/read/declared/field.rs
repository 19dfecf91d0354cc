//! `attribute` and `block` blocks.

use tfprobe_config::eval::{Environment, TypeConstraint, references, root_name};
use tfprobe_config::syntax::{Block, Expression, ExpressionKind, Operator};
use tfprobe_model::schema::{Nesting, Presence};
use tfprobe_model::{EngineName, EngineVersion, Type};
use tfprobe_provider_stub::{Field, Formula, PlanModifier, Shape, fit, object_type};
use tfprobe_system::error::{Error, Result};

use super::formula::Written;
use super::rules;
use crate::scenario::read::reader::{Item, Reader};
use crate::scenario::read::step::Used;

const BLOCK_KEYS: [&str; 2] = ["when", "nested"];
const ATTRIBUTE_KEYS: [&str; 4] = ["type", "required", "optional", "sensitive"];
/// A provider's arguments are never planned or stored, so they have none of these.
const RESOURCE_BLOCK_KEYS: [&str; 5] =
    ["plan_modifiers", "requires_replace_if", "normalise", "semantic_equals", "readable"];
const RESOURCE_ATTRIBUTE_KEYS: [&str; 5] =
    ["computed", "default", "write_only", "returns", "plans"];

const MODIFIERS: [(&str, PlanModifier); 4] = [
    ("requires_replace", PlanModifier::RequiresReplace),
    ("requires_replace_if_configured", PlanModifier::RequiresReplaceIfConfigured),
    ("use_state_for_unknown", PlanModifier::UseStateForUnknown),
    ("use_non_null_state_for_unknown", PlanModifier::UseNonNullStateForUnknown),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Resource,
    Provider,
}

pub(super) struct FieldReader<'a> {
    owner: Owner,
    used: &'a mut Used,
    /// Each `returns`, with the type of the object that holds its field. It can be checked only
    /// once the whole resource has been read.
    returns: Vec<(Written, Type)>,
    /// Each formula of a plan modifier, with its own names, which waits for the same.
    modifiers: Vec<(Written, Vec<(&'static str, Type)>)>,
}

impl<'a> FieldReader<'a> {
    pub fn new(owner: Owner, used: &'a mut Used) -> Self {
        Self { owner, used, returns: Vec::new(), modifiers: Vec::new() }
    }

    /// The fields in a body. `parent` is the path of the field whose body it is.
    pub fn fields(&mut self, reader: &Reader, parent: Option<&str>) -> Result<Vec<Field>> {
        let (mut fields, mut returns) = (Vec::<Field>::new(), Vec::new());
        for block in reader.body.blocks().filter(|it| it.kind == "attribute" || it.kind == "block")
        {
            let inner = reader.enter(block);
            let name = inner.label(block, "name")?;
            if !self.applies(&inner, block)? {
                continue;
            }
            rules::check_name(&name, parent.is_none().then_some(self.owner))?;
            if fields.iter().any(|it| name.value.as_str() == Some(&it.name)) {
                let error = name.error("an earlier attribute or block has this name too");
                return Err(error.help("give each a `when`"));
            }
            let name = name.str()?;
            let path = parent.map_or(name.to_owned(), |parent| format!("{parent}.{name}"));
            let is_block = block.kind == "block";
            let presence = if is_block { Presence::Optional } else { presence(&inner)? };
            let mut field = Field::new(name, self.shape(&inner, is_block, &path)?, presence);
            read_behaviour(&inner, &mut field)?;
            self.read_modifier_formulas(&inner, &mut field);
            if let Some(written) = written(&inner, "returns", field.ty()) {
                field.returns = Some(written.clone().formula());
                returns.push(written);
            }
            rules::check_field(&inner, &field, &path)?;
            fields.push(field);
        }
        let object = object_type(&fields);
        self.returns.extend(returns.into_iter().map(|it| (it, object.clone())));
        Ok(fields)
    }

    fn applies(&mut self, reader: &Reader, block: &Block) -> Result<bool> {
        let (is_attribute, is_planned) = (block.kind == "attribute", self.owner == Owner::Resource);
        let groups: [(&[&str], bool); 4] = [
            (&BLOCK_KEYS, true),
            (&ATTRIBUTE_KEYS, is_attribute),
            (&RESOURCE_BLOCK_KEYS, is_planned),
            (&RESOURCE_ATTRIBUTE_KEYS, is_attribute && is_planned),
        ];
        let keys = Vec::from_iter(groups.iter().filter(|it| it.1).flat_map(|it| it.0).copied());
        let blocks: &[&str] = if is_attribute { &["attribute"] } else { &["attribute", "block"] };
        self.used.applies(reader, &keys, blocks)
    }

    fn shape(&mut self, reader: &Reader, is_block: bool, path: &str) -> Result<Shape> {
        let nestings = [Nesting::Single, Nesting::List, Nesting::Set, Nesting::Map];
        let nestings = &nestings[..if is_block { 3 } else { 4 }];
        let nesting = reader.optional("nested", |item| {
            let found = nestings.iter().find(|it| item.value == it.to_string().into());
            let words = nestings.iter().map(ToString::to_string);
            found.copied().ok_or_else(|| item.unknown_word("a nesting that this can have", words))
        })?;
        let fields = self.fields(reader, Some(path))?;
        let ty =
            reader.body.attribute("type").map(|it| read_type(reader, &it.value)).transpose()?;
        match (nesting, ty.flatten()) {
            (Some(_), Some(_)) => Err(reader.error("set either `type` or `nested`")),
            (Some(nesting), None) if is_block => Ok(Shape::Block(nesting, fields)),
            (Some(_), None) if fields.is_empty() => {
                Err(reader.error("a nested attribute needs at least one `attribute` in it"))
            }
            (Some(nesting), None) => Ok(Shape::Nested(nesting, fields)),
            (None, _) if is_block || !fields.is_empty() => {
                Err(reader.error("`nested` is missing").help("for example, nested = \"list\""))
            }
            (None, ty) => Ok(Shape::Plain(ty.unwrap_or(Type::String))),
        }
    }

    /// `plans` runs before the field's named modifiers, and `requires_replace_if` after them.
    fn read_modifier_formulas(&mut self, reader: &Reader, field: &mut Field) {
        let values =
            ["config_value", "state_value", "plan_value"].map(|name| (name, field.ty().clone()));
        if let Some(plans) = written(reader, "plans", field.ty()) {
            field.modifiers.insert(0, PlanModifier::Plans(plans.clone().formula()));
            self.modifiers.push((plans, [&values[..], &[("unknown", Type::Dynamic)]].concat()));
        }
        if let Some(condition) = written(reader, "requires_replace_if", &Type::Bool) {
            field.modifiers.push(PlanModifier::RequiresReplaceIf(condition.clone().formula()));
            self.modifiers.push((condition, values.into()));
        }
    }

    /// Checks the formulas that can use the whole resource, now that its type is known.
    pub fn check_formulas(&self, resource: &Type, provider: &Type, private: &Type) -> Result<()> {
        let common = [
            ("config", resource.clone()),
            ("prior", resource.clone()),
            ("private", private.clone()),
        ];
        for (written, object) in &self.returns {
            let own = [
                ("self", resource.clone()),
                ("object", object.clone()),
                ("provider", provider.clone()),
                ("serial", Type::Number),
                ("revision", Type::Number),
            ];
            written.check(&[&own[..], &common].concat())?;
        }
        let mut modifiers = self.modifiers.iter();
        modifiers.try_for_each(|(written, own)| written.check(&[&own[..], &common].concat()))
    }
}

fn presence(reader: &Reader) -> Result<Presence> {
    let [required, optional, computed] =
        ["required", "optional", "computed"].map(|key| reader.flag(key, false));
    Presence::from_flags(required?, optional?, computed?).ok_or_else(|| {
        reader.error(
            "Invalid Attribute Definition: an attribute is `required`, `optional`, `computed`, or \
             both `optional` and `computed`",
        )
    })
}

/// A type as a variable has it, a conditional between types, or a matrix value that spells one.
fn read_type(reader: &Reader, expression: &Expression) -> Result<Option<Type>> {
    let error = |message: &str| Error::new(message).at_span(&expression.span);
    if let ExpressionKind::Operation(Operator::Conditional, parts) = &expression.kind
        && let [condition, yes, no] = &parts[..]
    {
        let choice = reader.names.evaluate(condition)?.as_bool();
        let choice = choice.ok_or_else(|| error("the condition must be true or false"))?;
        return read_type(reader, if choice { yes } else { no });
    }
    let mut expression = expression.clone();
    if references(&expression).into_iter().any(|it| root_name(it) == Some("matrix")) {
        expression.kind = ExpressionKind::Literal(reader.names.evaluate(&expression)?);
    }
    if expression.as_literal().is_some_and(|it| it.is_null()) {
        return Ok(None);
    }
    let environment = Environment::new(EngineVersion::newest(EngineName::Tofu));
    let constraint = TypeConstraint::parse(&expression, &environment).map_err(|problem| {
        error(&problem.message).help("write it as for a variable, such as map(string) or any")
    })?;
    match has_optional(&constraint) {
        true => Err(error("a provider's types have no optional attributes").help("use `nested`")),
        false => Ok(Some(constraint.ty())),
    }
}

fn has_optional(constraint: &TypeConstraint) -> bool {
    match constraint {
        TypeConstraint::List(it) | TypeConstraint::Set(it) | TypeConstraint::Map(it) => {
            has_optional(it)
        }
        TypeConstraint::Tuple(all) => all.iter().any(has_optional),
        TypeConstraint::Object(all) => {
            all.values().any(|it| it.is_optional || has_optional(&it.constraint))
        }
        _ => false,
    }
}

pub(super) fn written(reader: &Reader, key: &str, result: &Type) -> Option<Written> {
    reader.body.attribute(key).map(|it| Written::new(reader.names, &it.value, result))
}

fn read_behaviour(reader: &Reader, field: &mut Field) -> Result<()> {
    let ty = field.ty().clone();
    // Each of `names` stands for a value of the field.
    let formula = |key, result: &Type, names: &[&str]| -> Result<Option<Formula>> {
        let Some(written) = written(reader, key, result) else { return Ok(None) };
        written.check(&Vec::from_iter(names.iter().map(|name| (*name, ty.clone()))))?;
        Ok(Some(written.formula()))
    };
    let modifier = |item: &Item| {
        let found = MODIFIERS.into_iter().find(|it| item.value.as_str() == Some(it.0));
        found
            .map(|it| it.1)
            .ok_or_else(|| item.unknown_word("a plan modifier", MODIFIERS.map(|it| it.0)))
    };
    field.sensitive = reader.flag("sensitive", false)?;
    field.write_only = reader.flag("write_only", false)?;
    field.readable = reader.flag("readable", true)?;
    field.default = reader.optional("default", |item| {
        fit(&item.value, &ty).map_err(|problem| {
            item.error(format!(
                "Invalid Attribute Implementation: the default must be {ty}: {problem}"
            ))
        })
    })?;
    field.modifiers =
        reader.optional("plan_modifiers", |it| it.list(modifier))?.unwrap_or_default();
    field.normalise = formula("normalise", &ty, &["value"])?;
    field.semantic_equals = formula("semantic_equals", &Type::Bool, &["prior", "value"])?;
    Ok(())
}
