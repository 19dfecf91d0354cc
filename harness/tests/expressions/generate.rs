//! Expressions drawn from `grammar.txt`, `notations.txt` and from the functions' signatures.

use std::collections::BTreeMap;

use fastrand::Rng;
use tfprobe_config::functions::{self, Function};
use tfprobe_model::{EngineVersion, Type};

const CALLS_OF_EACH_FUNCTION: usize = 12;
const USES_OF_EACH_OPERATOR: usize = 8;
/// Below this depth only choices without further rules are taken.
const DEPTH: usize = 4;

/// An expression, and the function or the form of operator that it is meant to exercise.
pub struct Generated {
    pub subject: &'static str,
    pub text: String,
}

struct Generator {
    rules: BTreeMap<&'static str, Vec<&'static str>>,
    random: Rng,
}

pub fn generate(engine: &EngineVersion, seed: u64) -> Vec<Generated> {
    let mut generator = Generator { rules: rules(), random: Rng::with_seed(seed) };
    let mut all = Vec::new();
    for function in functions::all(engine) {
        for turn in 0..CALLS_OF_EACH_FUNCTION {
            let text = format!("{}({})", function.name, generator.arguments(function, turn));
            all.push(Generated { subject: function.name, text });
        }
    }
    for form in generator.rules["operator"].clone() {
        // Older engines cannot parse a namespace, and would refuse the whole file.
        if !form.contains("::") || engine.has(tfprobe_model::Feature::CoreNamespace) {
            let uses = (0..USES_OF_EACH_OPERATOR).map(|_| generator.expand(form, 0));
            all.extend(uses.map(|text| Generated { subject: form, text }));
        }
    }
    all
}

fn rules() -> BTreeMap<&'static str, Vec<&'static str>> {
    let mut rules = BTreeMap::<_, Vec<_>>::new();
    let files = [include_str!("grammar.txt"), include_str!("notations.txt")];
    for section in files.into_iter().flat_map(|file| file.split("\n== ").skip(1)) {
        let mut lines = section.lines().filter(|line| !line.is_empty());
        let names = lines.next().unwrap().split(' ');
        let choices = Vec::from_iter(lines);
        names.for_each(|name| rules.entry(name).or_default().extend(&choices));
    }
    rules
}

fn rule_for(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "@bool",
        Type::Number => "@number",
        Type::String => "@string",
        Type::List(_) | Type::Set(_) | Type::Tuple(_) => "@items",
        Type::Map(_) | Type::Object(_) => "@mapping",
        Type::Dynamic => "@any",
    }
}

impl Generator {
    /// Generates a call's arguments. Most turns take the function's own rule if it has one, and the
    /// others its signature.
    fn arguments(&mut self, function: &Function, turn: usize) -> String {
        let own = self.rules.get(format!("{}()", function.name).as_str());
        // With an ordinary number for a width or a cost, these would keep an engine busy for ever.
        let needs_own = matches!(function.name, "indent" | "bcrypt" | "convert");
        if let Some(choices) = own
            && (turn % 4 != 3 || needs_own)
        {
            let choice = choices[self.random.usize(..choices.len())];
            return self.expand(choice, 0);
        }
        let further = if function.variadic.is_some() { self.random.usize(..4) } else { 0 };
        let parameters = function.each_parameter().take(function.parameters.len() + further);
        self.expand(
            &Vec::from_iter(parameters.map(|parameter| rule_for(&parameter.ty))).join(", "),
            0,
        )
    }

    fn expand(&mut self, form: &str, depth: usize) -> String {
        let mut pieces = form.split('@');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(piece.len());
            let (rule, rest) = piece.split_at(end);
            let value = self.varied(rule, depth + 1);
            let is_indexed = rest.starts_with(['.', '[']) && !value.ends_with([')', ']', '}']);
            text +=
                &if is_indexed || rest.starts_with("...") { format!("({value})") } else { value };
            text += rest;
        }
        text
    }

    fn choose(&mut self, rule: &str, depth: usize) -> String {
        let all = self.rules[rule].iter().copied();
        let mut choices =
            Vec::from_iter(all.filter(|choice| depth < DEPTH || !choice.contains('@')));
        if choices.is_empty() {
            choices = self.rules[rule].clone();
        }
        let choice = choices[self.random.usize(..choices.len())];
        self.expand(choice, depth)
    }

    fn varied(&mut self, rule: &str, depth: usize) -> String {
        let value = self.choose(rule, depth);
        if rule == "type" {
            return value;
        }
        match self.random.usize(..32 * depth) {
            0 if rule != "small" => self.choose("any", depth),
            1 => "null".to_owned(),
            2 => format!("(false ? {value} : null)"),
            3 => "local.unknown".to_owned(),
            4 | 5 => format!("tolist([{value}])[local.index]"),
            6 => format!("(local.flag ? {value} : {})", self.choose(rule, depth + 1)),
            7 | 8 => format!("sensitive({value})"),
            9 => format!("sensitive(tolist([{value}])[local.index])"),
            _ => value,
        }
    }
}
