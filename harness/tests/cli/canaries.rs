//! A canary that takes a generated route into a secret appears in no output of any command.
//!
//! A seed makes one configuration with many routes. `TFPROBE_SECRET_SEEDS=FROM..TO` chooses the seeds.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use crate::support::{Ended, Sandbox, commit, program, snapshot};

/// How many ways a secret travels. A program's output is kept to as many lines.
const ROUTES: usize = 15;
const ENGINES: [(&str, &str); 2] = [("tofu", "1.11.5"), ("terraform", "1.15.5")];
const MODULES: [(&str, &str); 2] = [
    ("s/echo/main.tf", "variable \"v\" {}\noutput \"v\" { value = var.v }"),
    ("s/vault/main.tf", "variable \"v\" { sensitive = MARK }"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Origin {
    Given,
    Default,
    VariableFile,
    JsonVariableFile,
    Environment,
    Local,
    JsonLocal,
    Heredoc,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Function,
    Output,
    ChildVariable,
    Variable,
    Ephemeral,
}

struct Planted {
    sandbox: Sandbox,
    engine: (&'static str, &'static str),
    /// The round whose plan fails. There are two rounds.
    fails_in: u64,
    is_marked: bool,
    /// The text with which each canary starts, and its route in words.
    canaries: Vec<(String, String)>,
    files: BTreeMap<&'static str, String>,
    given: BTreeMap<String, Json>,
    environment: BTreeMap<String, String>,
}

impl Planted {
    fn new(seed: u64, is_marked: bool) -> Self {
        let (canaries, files, given, environment) = Default::default();
        let (sandbox, engine) = (Sandbox::new(), ENGINES[seed as usize % 2]);
        let fails_in = seed % 3;
        let mut it =
            Self { sandbox, engine, fails_in, is_marked, canaries, files, given, environment };
        let mut random = fastrand::Rng::with_seed(seed);
        (0..ROUTES).for_each(|at| it.plant(&format!("r{at}"), &mut random));
        for (path, text) in &it.files {
            it.sandbox.write(path, text);
        }
        for (path, text) in MODULES {
            it.sandbox.write(path, text.replace("MARK", &is_marked.to_string()));
        }
        it.sandbox.write("given.tfvars.json", json!(it.given).to_string());
        it.set_round(1);
        it
    }

    fn set_round(&self, round: u64) {
        self.sandbox.write("s/round.tf", format!("variable \"round\" {{ default = {round} }}"));
    }

    fn add(&mut self, file: &'static str, text: String) {
        *self.files.entry(file).or_default() += &format!("{text}\n");
    }

    fn plant(&mut self, name: &str, random: &mut fastrand::Rng) {
        use Origin::*;
        let variables = [Given, Default, VariableFile, JsonVariableFile, Environment];
        let origin = pick(random, &[&variables[..], &[Local, JsonLocal, Heredoc, File]].concat());
        let marks =
            [Mark::Function, Mark::Output, Mark::ChildVariable, Mark::Variable, Mark::Ephemeral];
        let mark = pick(random, &marks[..if variables.contains(&origin) { 5 } else { 3 }]);
        let is_key = !matches!(origin, Heredoc | File) && random.usize(..4) == 0;
        let head = format!("Kanari{}", random.u64(1 << 40..1 << 41));
        let long = " and more".repeat(50);
        let canary = format!("{head}{}", pick(random, &["", "é-x", " \"q\" <&> \\", &long]));
        self.add("s/canaries.txt", format!("{} {canary}", ".".repeat(370)));

        let value = if is_key { json!({ &canary: "some-value" }) } else { json!(canary) };
        let raw = self.originate(name, origin, mark, &value);
        let carrier = pick(
            random,
            &[
                "@",
                "{ a = @, b = 1 }.a",
                "[for it in [@] : it][0]",
                "var.round > 0 ? @ : null",
                "lookup({ a = @ }, \"a\", null)",
                "\"db://${jsonencode(@)}/\"",
                "module.echo_#.v",
            ],
        );
        let carried = carrier.replace('@', &raw).replace('#', name);
        let mut text = format!("locals {{ carried_{name} = {carried} }}\n");
        if carrier.starts_with("module") && !matches!(mark, Mark::Variable | Mark::Ephemeral) {
            text += &format!("module \"echo_{name}\" {{\n source = \"./echo\"\n v = {raw}\n}}\n");
        }
        let (carried, marked) = (format!("local.carried_{name}"), self.is_marked);
        text = match mark {
            Mark::Function if marked => {
                format!("{text}locals {{ s_{name} = sensitive({carried}) }}")
            }
            Mark::Output => {
                format!(
                    "{text}output \"s_{name}\" {{\n value = {carried}\n sensitive = {marked}\n}}"
                )
            }
            Mark::ChildVariable => {
                format!("{text}module \"s_{name}\" {{\n source = \"./vault\"\n v = {carried}\n}}")
            }
            _ => String::new(),
        };
        self.add("s/main.tf", text);

        let copy = format!("try(nonsensitive({raw}), {raw})");
        let copy = if is_key { format!("keys({copy})[0]") } else { copy };
        let encoding = pick(
            random,
            &["@", "\"x${@}y\"", "jsonencode([@])", "upper(@)", "base64encode(\"u:${@}\")"],
        );
        // An engine lets no copy of an ephemeral value into a plan.
        if mark != Mark::Ephemeral || !marked {
            self.copy_to_sink(name, &encoding.replace('@', &copy), random.usize(..4));
        }
        self.canaries.push((head, format!("{name}: {origin:?}, {carrier}, {mark:?}, {encoding}")));
    }

    /// Returns an expression that has the value.
    fn originate(&mut self, name: &str, origin: Origin, mark: Mark, value: &Json) -> String {
        let written = value.to_string().replace('é', r"\u00e9");
        let text = value.as_str().map_or(written.clone(), str::to_owned);
        let mut default = String::new();
        match origin {
            Origin::Given => drop(self.given.insert(name.to_owned(), value.clone())),
            Origin::Default => default = format!("default = {written}"),
            Origin::VariableFile => self.add("s/terraform.tfvars", format!("{name} = {written}")),
            Origin::JsonVariableFile => {
                let file = format!("s/{name}.auto.tfvars.json");
                self.sandbox.write(&file, format!("{{\"{name}\": {written}}}"));
            }
            Origin::Environment => drop(self.environment.insert(format!("TF_VAR_{name}"), text)),
            Origin::Local => self.add("s/main.tf", format!("locals {{ {name} = {written} }}")),
            Origin::JsonLocal => {
                let locals = format!("{{\"locals\": {{\"{name}\": {written}}}}}");
                self.sandbox.write(&format!("s/{name}.tf.json"), locals);
            }
            Origin::Heredoc => {
                self.add("s/main.tf", format!("locals {{\n {name} = <<-E\n  {text}\n  E\n}}"));
            }
            Origin::File => {
                self.sandbox.write(&format!("s/{name}.txt"), text);
                let read = format!("locals {{ {name} = file(\"${{path.module}}/{name}.txt\") }}");
                self.add("s/main.tf", read);
            }
        }
        if matches!(origin, Origin::Local | Origin::JsonLocal | Origin::Heredoc | Origin::File) {
            return format!("local.{name}");
        }
        let flag = match mark {
            Mark::Variable if self.is_marked => "sensitive = true",
            Mark::Ephemeral if self.is_marked => "ephemeral = true",
            _ => "",
        };
        let ty = if value.is_object() { "map(string)" } else { "string" };
        self.add(
            "s/main.tf",
            format!("variable \"{name}\" {{\n type = {ty}\n {flag}\n {default}\n}}"),
        );
        format!("var.{name}")
    }

    /// The copy goes where results show it when the round changes, and into an error's message.
    fn copy_to_sink(&mut self, name: &str, copy: &str, sink: usize) {
        let sink = [
            "triggers_replace = var.round == 1 ? @ : \"new\"",
            "triggers_replace = var.round == 1 ? \"old\" : @",
            "triggers_replace = { (@) = var.round }",
            "for_each = toset([@])\n triggers_replace = var.round",
        ][sink];
        let text = format!(
            "resource \"terraform_data\" \"{name}\" {{\n {sink}\n lifecycle {{\n precondition {{\n \
             condition = var.round != {}\n error_message = \"Refused: ${{@}}.\"\n }}\n }}\n}}\n\
             output \"copy_{name}\" {{ value = [var.round, @] }}",
            self.fails_in
        );
        self.add("s/main.tf", text.replace('@', copy));
    }

    /// Everything that the command prints and writes.
    fn tfprobe(&self, arguments: &str, code: i32) -> String {
        let passed = self.environment.keys().flat_map(|name| ["--pass-env", name]);
        let mut command = self.sandbox.command(arguments.split(' '));
        if !arguments.starts_with("why") {
            let engine = format!("{}@{}", self.engine.0, self.engine.1);
            command.args(passed).args(["--engine", &engine, "--out", "out"]);
        }
        command.envs(&self.environment).env("TFPROBE_LOG", "debug");
        command.env("GITHUB_STEP_SUMMARY", self.sandbox.path("out/summary.md"));
        let printed = Ended::of(&mut command).exits(code).text();
        let has_reports = !arguments.starts_with("why");
        let written =
            if has_reports { snapshot(&self.sandbox.path("out")) } else { Vec::new() }.into_iter();
        written.fold(printed, |all, (_, bytes)| all + &String::from_utf8(bytes).unwrap())
    }

    fn run(&self) -> String {
        let scenario = format!(
            "question = \"q\"\nstep \"one\" {{ variables = {} }}\n\
             step \"two\" {{ variables = {{ round = 2 }} }}\n\
             step \"print\" {{ exec = [\"sh\", \"-c\", \"cat canaries.txt; exit 1\"] }}",
            json!(self.given)
        );
        self.sandbox.write("s/it.probe.hcl", scenario);
        let output = self.tfprobe("run s", 1);
        assert!(output.contains(if self.fails_in == 0 { "sh failed" } else { "Refused: " }));
        output
    }

    fn upgrade(&self) -> String {
        commit(&self.sandbox, "s", ".");
        self.set_round(2);
        let code = if self.fails_in == 0 { 1 } else { 2 };
        self.tfprobe("upgrade --from HEAD s --var-file given.tfvars.json", code)
    }

    /// Runs `impact`. This has to come before `upgrade`, which edits the round.
    fn impact(&self) -> String {
        let only = String::from_iter(
            ["round", "r0", "r1", "r2"]
                .iter()
                .filter(|name| {
                    self.sandbox.read("s/main.tf").contains(&format!("variable \"{name}\""))
                        || **name == "round"
                })
                .map(|name| format!(" --only var.{name}")),
        );
        self.tfprobe(
            &format!("impact s --var-file given.tfvars.json{only}"),
            if self.fails_in == 1 { 2 } else { 0 },
        )
    }

    /// Applies a round that does not fail, and explains the plan for another.
    fn why(&self) -> String {
        let engine = |arguments: &str| {
            let mut command = self.sandbox.start(program(self.engine.0, self.engine.1));
            command.current_dir(self.sandbox.path("s")).envs(&self.environment);
            Ended::of(command.env("CHECKPOINT_DISABLE", "1").args(arguments.split(' ')))
        };
        let (applied, planned) = if self.fails_in == 1 { (2, 3) } else { (1, 3) };
        let variables = |round| format!("-var-file=../given.tfvars.json -var=round={round}");
        engine("get").exits(0);
        engine(&format!("apply -auto-approve {}", variables(applied))).exits(0);
        engine(&format!("plan -out=plan {}", variables(planned))).exits(0);
        self.sandbox.write("plan.json", engine("show -json plan").exits(0).stdout);
        let saved = self.sandbox.through_shell("cd s && \"$0\" why plan").output().unwrap();
        let saved = Ended::from(saved).exits(0).says("terraform_data.r").text();
        let forms =
            [("", 0), (" --json", 0), (" --markdown", 0), (" terraform_data.misspelt_name", 2)];
        let why = |(form, code)| self.tfprobe(&format!("why plan.json --config s{form}"), code);
        saved + &forms.map(why).concat()
    }

    /// The routes whose canary is in the text, in any case or in base64, with the text around it.
    fn found_in(&self, text: &str) -> Vec<String> {
        let lower = text.to_ascii_lowercase();
        let find = |(head, route): &(String, String)| {
            let encoded = |from: usize| text.find(&BASE64_STANDARD.encode(&head[from..from + 15]));
            let at = lower.find(&head.to_lowercase()).or_else(|| (0..3).find_map(encoded))?;
            let around =
                text.floor_char_boundary(at.saturating_sub(150))..text.ceil_char_boundary(at + 60);
            Some(format!("{route}: {}", &text[around]))
        };
        self.canaries.iter().filter_map(find).collect()
    }
}

fn pick<T: Copy>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

#[test]
fn no_canary_that_is_marked_appears_in_any_output() {
    for seed in crate::support::seeds("TFPROBE_SECRET_SEEDS", 0..3) {
        let it = Planted::new(seed, true);
        for (command, output) in [
            ("run", it.run()),
            ("impact", it.impact()),
            ("upgrade", it.upgrade()),
            ("why", it.why()),
        ] {
            let leaks = it.found_in(&output);
            assert!(leaks.is_empty(), "seed {seed}, {command}: {leaks:#?}");
        }
    }
}

#[test]
fn every_canary_that_is_not_marked_appears() {
    let it = Planted::new(0, false);
    // A passed variable is hidden whether it is marked or not.
    let expected = it.canaries.iter().filter(|(_, route)| !route.contains("Environment")).count();
    for output in [it.run(), it.upgrade()] {
        assert!(it.found_in(&output).len() >= expected);
    }
    assert!(!it.found_in(&it.why()).is_empty());
}
