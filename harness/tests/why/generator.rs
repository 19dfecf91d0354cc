//! Seeded random configurations, and events that can happen to them independently of each other.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::json;

use crate::editable::{self, Editable};

const BLOCKS: usize = 22;
const EVENTS: usize = 5;
const EDITS: usize = 7;
const KEYS: [&str; 2] = ["a", "b"];

/// `A` and `B` stand for other expressions. Some forms use both, and some only seem to.
const FORMS: &[&str] = &[
    r#"("true" == true ? A : B)"#,
    r#"(tolist([]) == [] ? A : B)"#,
    r#"try(yamldecode("x: 1").y, A)"#,
    r#"try(toset(["x"])[0], A)"#,
    r#"coalesce(title(""), A)"#,
    r#"tomap({ x = A, y = 1 })["x"]"#,
    r#"one(chunklist([A, B], 1)[1])"#,
    "sha512(A)",
    "yamlencode([A, B])",
    r#"formatlist("%s-x", [A, B])[0]"#,
    r#""${1 / 3}${A}""#,
    "(<<-END\n    %{if true~}\n    a ${A}\n    %{endif}\n    END\n)",
    "upper(A)",
    r#""${A}-${B}""#,
    r#"format("%s/%s", A, B)"#,
    "{ x = A, y = B }.x",
    r#"merge({ x = A }, { y = B })["y"]"#,
    r#"merge({ x = A }, { x = B })["x"]"#,
    r#"lookup({ x = A, y = B }, "x", "none")"#,
    r#"lookup({ y = "const" }, "x", A)"#,
    "try(A, B)",
    r#"try({ x = A, y = "const" }, {}).y"#,
    "try({ y = A }.x, B)",
    "(true ? A : B)",
    r#"(A != "never" ? "const" : "other")"#,
    r#"{ for k, v in { x = A, y = B } : k => lower(v) }["y"]"#,
    r#"[for v in [A, B] : "<${v}>"][0]"#,
    r#"[for k, v in { x = A, y = B } : v if k != "x"][0]"#,
    "element(concat([A], [B]), 1)",
    "flatten([[A], [[B]]])[0]",
    r#"join(",", [A, B])"#,
    "tostring(length([A, B]))",
    "md5(A)",
    "jsonencode({ x = A })",
    r#"zipmap(["x", "y"], [A, B])["x"]"#,
    "values({ x = A, y = B })[1]",
    "coalesce(A, B)",
    r#"split("|", "${A}|${B}")[1]"#,
    "([{ v = A }, { v = B }][*].v)[0]",
    r#""%{for v in [A]}(${v})%{endfor}""#,
    r#"replace(A, "/[-]/", "_")"#,
    "reverse([A, B])[0]",
];

const PASS: &str = r#"
variable "in" { type = object({ x = string, y = string, z = optional(string, "const") }) }
resource "terraform_data" "inner" { triggers_replace = var.in.x }
output "id" { value = terraform_data.inner.id }
output "all" { value = { y = var.in.y, z = var.in.z } }
"#;

const READS: &str = r#"
data "stub_lookup" "zone" { input = "north" }
resource "terraform_data" "inner" { triggers_replace = data.stub_lookup.zone.output }
output "id" { value = terraform_data.inner.id }
"#;

#[derive(Clone, Debug)]
pub struct Event {
    /// The instance at which it happens. For an edit, the text that it writes.
    pub root: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Taint,
    /// `-replace`, or a `-var` that edits an argument or adds or removes a key.
    Flag(String),
    /// `NAME-one` becomes `NAME-two` in the source.
    Edit(String),
    /// Outside the engine, the object is changed or deleted.
    Drift {
        deletes: bool,
    },
}

pub struct Generated {
    pub files: BTreeMap<String, String>,
    pub events: Vec<Event>,
}

struct Generator {
    random: StdRng,
    files: BTreeMap<String, String>,
    /// Expressions that give a string.
    strings: Vec<String>,
    /// The expressions in which `KEY` stands for one of [`KEYS`].
    keyed: Vec<String>,
    /// What `replace_triggered_by` can name.
    triggers: Vec<String>,
    blocks: Vec<String>,
    possible: Vec<Event>,
    /// The edits that can be made, if the events are to include edits and drift.
    edits: Option<Vec<Event>>,
}

impl Generator {
    fn write(&mut self, file: &str, text: String) {
        *self.files.entry(file.to_owned()).or_default() += &format!("{text}\n");
    }

    fn pick(&mut self, from: fn(&Self) -> &Vec<String>) -> Option<String> {
        let length = from(self).len();
        let at = (length > 0).then(|| self.random.random_range(0..length))?;
        Some(from(self)[at].clone())
    }

    fn expression(&mut self, depth: usize, key: Option<&str>) -> String {
        if depth > 0 && self.random.random_bool(0.6) {
            let form = *FORMS.choose(&mut self.random).unwrap();
            let [a, b] = [(); 2].map(|()| self.expression(depth - 1, key));
            return form.replace('B', "\0").replace('A', &a).replace('\0', &b);
        }
        if self.edits.is_some() && self.random.random_bool(0.2) {
            return self.editable();
        }
        let fixed = format!("{:?}", KEYS.choose(&mut self.random).unwrap());
        let chosen = match self.random.random_bool(if key.is_some() { 0.7 } else { 0.3 }) {
            true => self.pick(|it| &it.keyed).map(|it| it.replace("KEY", key.unwrap_or(&fixed))),
            false => self.pick(|it| &it.strings),
        };
        chosen.unwrap_or_else(|| r#""const""#.to_owned())
    }

    fn may_edit(&mut self, name: String) {
        let edits = self.edits.as_mut().unwrap();
        edits.push(Event { root: format!("{name}-two"), kind: Kind::Edit(name) });
    }

    /// An expression whose value is written somewhere, beside one that it does not use.
    fn editable(&mut self) -> String {
        let n = self.edits.as_ref().unwrap().len();
        let Editable { expression, files } =
            editable::KINDS.choose(&mut self.random).unwrap().named(n);
        for name in ["used", "spare"].map(|it| format!("{it}{n}")) {
            if files.iter().any(|(_, text)| text.contains(&format!("{name}-one"))) {
                self.may_edit(name);
            }
        }
        files.into_iter().for_each(|(file, text)| self.write(&file, text));
        self.strings.push(expression.clone());
        expression
    }

    /// An object that can drift, and instances whose key can be edited.
    fn drifting_and_rekeyed(&mut self) {
        self.write("main.tf", r#"resource "stub_resource" "steady" { value = "steady" }"#.into());
        self.strings.extend(["id", "output"].map(|it| format!("stub_resource.steady.{it}")));
        let keys = "toset([\n \"a\",\n \"key0-one\",\n \"key1-one\",\n ])";
        self.write(
            "main.tf",
            format!("resource \"terraform_data\" \"keyed\" {{\n for_each = {keys}\n}}"),
        );
        ["key0", "key1"].into_iter().for_each(|name| self.may_edit(name.to_owned()));
        self.strings.push(r#"join("", [for it in terraform_data.keyed : it.id])"#.to_owned());
    }

    /// An expression, into which an event may put another value.
    fn argument(&mut self, instance: &str, variable: String) -> String {
        self.write("variables.tf", format!(r#"variable "{variable}" {{ default = "one" }}"#));
        self.possible.push(Event {
            root: instance.to_owned(),
            kind: Kind::Flag(format!("-var={variable}=two")),
        });
        format!(r#""${{var.{variable}}}:${{{}}}""#, self.expression(2, None))
    }

    fn may_taint(&mut self, instance: String) {
        self.possible.push(Event { root: instance, kind: Kind::Taint });
    }

    fn single(&mut self, n: usize) {
        let address = format!("terraform_data.r{n}");
        let [input, forced] = ["i", "f"].map(|it| self.argument(&address, format!("{it}{n}")));
        let trigger = self.pick(|it| &it.triggers).filter(|_| self.random.random_bool(0.25));
        let head = format!(r#"resource "terraform_data" "r{n}""#);
        match self.random.random_range(0..4) {
            0 => {
                let mut body = json!({ "input": format!("${{{input}}}"), "triggers_replace": format!("${{{forced}}}") });
                body["lifecycle"] =
                    json!({ "replace_triggered_by": Vec::from_iter(trigger.clone()) });
                self.write(
                    &format!("r{n}.tf.json"),
                    format!(
                        "{:#}",
                        json!({ "resource": { "terraform_data": { format!("r{n}"): body } } })
                    ),
                );
            }
            form => {
                let lifecycle = format!(
                    "lifecycle {{ replace_triggered_by = [{}] }}",
                    trigger.clone().unwrap_or_default()
                );
                let first = if form == 1 { self.expression(0, None) } else { forced.clone() };
                self.write(
                    "main.tf",
                    format!(
                        "{head} {{\n input = {input}\n triggers_replace = {first}\n {lifecycle}\n}}"
                    ),
                );
                if form == 1 {
                    self.write(
                        "main_override.tf",
                        format!("{head} {{ triggers_replace = {forced} }}"),
                    );
                }
            }
        }
        // Where a trigger fires too, the plan no longer says that -replace was given.
        match trigger.is_none() && self.random.random_bool(0.3) {
            true => self.possible.push(Event {
                root: address.clone(),
                kind: Kind::Flag(format!("-replace={address}")),
            }),
            false => self.may_taint(address.clone()),
        }
        self.strings.extend(["id", "input", "output"].map(|it| format!("{address}.{it}")));
        self.triggers.extend([
            address.clone(),
            format!("{address}.id"),
            format!("{address}.input"),
        ]);
        self.blocks.push(address);
    }

    fn repeated(&mut self, n: usize) {
        let (address, is_count) = (format!("terraform_data.r{n}"), self.random.random_bool(0.4));
        let (repetition, key) = match is_count {
            true => ("count = 2".to_owned(), format!("{KEYS:?}[count.index]")),
            false => (format!("for_each = toset({KEYS:?})"), "each.key".to_owned()),
        };
        let forced = self.expression(1, Some(&key));
        self.write("main.tf", format!("resource \"terraform_data\" \"r{n}\" {{\n {repetition}\n triggers_replace = {forced}\n}}"));
        for (index, key) in KEYS.iter().enumerate() {
            self.may_taint(if is_count {
                format!("{address}[{index}]")
            } else {
                format!("{address}[{key:?}]")
            });
        }
        if is_count {
            self.keyed.push(format!("element({address}[*].id, index({KEYS:?}, KEY))"));
            self.strings.extend([format!("{address}[1].id"), format!("{address}.*.id[0]")]);
        } else {
            self.keyed.extend([
                format!("{address}[KEY].id"),
                format!("{{ for k, v in {address} : k => v.id }}[KEY]"),
            ]);
            self.strings.push(format!(r#"join("", values({address})[*].id)"#));
        }
        self.blocks.push(address);
    }

    /// Instances that come and go, and a block that follows their keys.
    fn growing(&mut self, n: usize) {
        let (leader, follower) = (format!("terraform_data.r{n}"), format!("terraform_data.s{n}"));
        self.write("variables.tf", format!("variable \"add{n}\" {{ default = \"\" }}\nvariable \"drop{n}\" {{ default = \"old\" }}"));
        self.write("main.tf", format!(r#"resource "terraform_data" "r{n}" {{ for_each = toset(compact(["a", "b", var.add{n}, var.drop{n}])) }}"#));
        self.write("main.tf", format!("resource \"terraform_data\" \"s{n}\" {{\n for_each = {leader}\n triggers_replace = each.value.id\n}}"));
        for (key, flag) in [("new", format!("-var=add{n}=new")), ("old", format!("-var=drop{n}="))]
        {
            self.possible
                .push(Event { root: format!("{leader}[{key:?}]"), kind: Kind::Flag(flag) });
        }
        self.may_taint(format!(r#"{leader}["a"]"#));
        self.keyed.push(format!("{follower}[KEY].id"));
        self.strings.push(format!(r#"join("", [for it in {follower} : it.id])"#));
    }

    fn block(&mut self, n: usize) {
        let upstream = self.pick(|it| &it.blocks).unwrap_or_default();
        let [a, b] = [(); 2].map(|()| self.expression(1, None));
        match if n < 3 { n % 2 * 3 } else { self.random.random_range(0..12) } {
            0..=2 => self.single(n),
            3 | 4 => self.repeated(n),
            5 => self.growing(n),
            6 => {
                self.write(
                    "locals.tf",
                    format!("locals {{\n l{n} = {{\n a = {a}\n b = {b}\n }}\n}}"),
                );
                self.keyed.push(format!("local.l{n}[KEY]"));
            }
            7 | 8 => {
                let [x, y] = [(); 2].map(|()| self.expression(1, Some("each.key")));
                self.write("main.tf", format!("module \"m{n}\" {{\n source = \"./pass\"\n for_each = toset({KEYS:?})\n in = {{ x = {x}, y = {y} }}\n}}"));
                self.keyed
                    .extend(["id", "all.y", "all.z"].map(|it| format!("module.m{n}[KEY].{it}")));
                self.may_taint(format!(r#"module.m{n}["b"].terraform_data.inner"#));
                self.blocks.push(format!("module.m{n}"));
            }
            9 => {
                let dynamic = format!(
                    "dynamic \"force_setting\" {{\n for_each = [{{ on = {a}, off = {b} }}]\n iterator = it\n content {{ value = it.value.on }}\n }}"
                );
                let tag = self.expression(1, None);
                self.write("main.tf", format!("resource \"stub_resource\" \"r{n}\" {{\n tags = {{ k = {tag} }}\n {dynamic}\n}}"));
                self.strings.extend(["id", "tags.k"].map(|it| format!("stub_resource.r{n}.{it}")));
                self.blocks.push(format!("stub_resource.r{n}"));
            }
            10 => {
                let order = if self.random.random_bool(0.5) { upstream } else { String::new() };
                self.write("main.tf", format!("data \"stub_lookup\" \"d{n}\" {{\n input = {a}\n depends_on = [{order}]\n}}"));
                self.strings.push(format!("data.stub_lookup.d{n}.output"));
            }
            _ => {
                self.write(
                    "main.tf",
                    format!(
                        "module \"m{n}\" {{\n source = \"./reads\"\n depends_on = [{upstream}]\n}}"
                    ),
                );
                self.strings.push(format!("module.m{n}.id"));
            }
        }
    }
}

/// Generates a project and its events. With edits, there are fewer other events, and one drift.
pub fn generate(seed: u64, has_edits: bool) -> Generated {
    let files = [("pass/main.tf", PASS), ("reads/main.tf", READS)]
        .map(|(name, text)| (name.to_owned(), text.to_owned()));
    let (strings, keyed, triggers, blocks, possible) = Default::default();
    let mut generator = Generator {
        random: StdRng::seed_from_u64(seed),
        files: files.into(),
        strings,
        keyed,
        triggers,
        blocks,
        possible,
        edits: has_edits.then(Vec::new),
    };
    if has_edits {
        generator.write("echo/main.tf", editable::ECHO.to_owned());
        generator.drifting_and_rekeyed();
    }
    (0..BLOCKS).for_each(|n| generator.block(n));
    let Generator { mut random, files, mut possible, edits, .. } = generator;
    let mut events = Vec::<Event>::new();
    while events.len() < (if has_edits { 2 } else { EVENTS }) && !possible.is_empty() {
        // Early blocks have the most downstream of them.
        let at = random.random_range(0..possible.len()).min(random.random_range(0..possible.len()));
        let event = possible.remove(at);
        // One event an instance keeps the roots apart, and several -replace flags race.
        let replaces =
            |it: &Event| matches!(&it.kind, Kind::Flag(flag) if flag.starts_with("-replace"));
        possible.retain(|it| it.root != event.root && !(replaces(it) && replaces(&event)));
        events.push(event);
    }
    if let Some(edits) = edits {
        events.extend(edits.choose_multiple(&mut random, EDITS).cloned());
        let kind = Kind::Drift { deletes: random.random_bool(0.5) };
        events.push(Event { root: "stub_resource.steady".to_owned(), kind });
    }
    Generated { files, events }
}
