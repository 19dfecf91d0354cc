//! `tfprobe upgrade` against the bare engine, on seeded repositories and edits.
//!
//! The engine applies a plain checkout in place, and plans there again after the edits. `upgrade`
//! must then name exactly what that plan destroys. `TFPROBE_UPGRADE_SEEDS=FROM..TO` chooses seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::support::{Ended, Sandbox, program, snapshot};
use crate::upgrade_copy::git;

const ENGINES: [(&str, &str); 3] =
    [("tofu", "1.11.5"), ("terraform", "1.15.5"), ("terraform", "1.5.7")];

#[derive(Clone, Debug, PartialEq)]
enum Item {
    Text(String),
    Link(PathBuf),
}

/// A repository at its commit and after the edits, by paths from its top.
struct Generated {
    random: Rng,
    top: PathBuf,
    /// The root module's folder, and the way back from there. Each is empty or ends with a slash.
    root: &'static str,
    up: String,
    sides: [BTreeMap<String, Item>; 2],
    var_file: Option<String>,
    needs_init: bool,
}

fn keyed(name: &str, keys: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  for_each = {keys}\n}}\n")
}

fn triggered(name: &str, value: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  triggers_replace = {value}\n}}\n")
}

impl Generated {
    fn new(seed: u64, top: PathBuf) -> Self {
        let mut random = Rng::with_seed(seed);
        let root = random.choice(["", "infra/", "envs/prod/", "é x/config/"]).unwrap();
        let up = "../".repeat(root.matches('/').count());
        let (sides, var_file, needs_init) = Default::default();
        let mut it = Self { random, top, root, up, sides, var_file, needs_init };
        it.source("main.tf", triggered("here", "[path.cwd, abspath(path.root)]"));
        let mut parts = [
            Self::listed_folder,
            Self::linked_file,
            Self::module,
            Self::variables,
            Self::line_ends,
            Self::json,
            Self::template,
            Self::submodule,
        ];
        it.random.shuffle(&mut parts);
        parts[..3].iter().for_each(|add| add(&mut it));
        it
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn both(&mut self, path: &str, item: Item) {
        self.sides.iter_mut().for_each(|side| drop(side.insert(path.to_owned(), item.clone())));
    }

    fn source(&mut self, name: &str, text: String) {
        self.both(&format!("{}{name}", self.root), Item::Text(text));
    }

    /// A file that is `old` at the commit, and sometimes `new` afterwards.
    fn edited(&mut self, path: &str, old: &str, new: &str) {
        self.both(path, Item::Text(old.to_owned()));
        if self.random.u8(..4) == 0 {
            self.sides[1].insert(path.to_owned(), Item::Text(new.to_owned()));
        }
    }

    /// A link in the root module to a path from the top, relative or absolute.
    fn link_to(&mut self, path: &str) -> Item {
        let relative = PathBuf::from(format!("{}{path}", self.up));
        Item::Link(if self.random.bool() { relative } else { self.top.join(path) })
    }

    /// An expression for a path from the top, as the root module would compute it.
    fn path_to(&mut self, path: &str) -> String {
        let up = self.up.clone();
        match self.random.u8(..6) {
            0 => format!("\"{up}{path}\""),
            1 => format!("\"${{path.module}}/{up}${{lower(\"{}\")}}\"", path.to_uppercase()),
            2 => {
                format!("join(\"/\", {})", json!(Vec::from_iter(format!("{up}{path}").split('/'))))
            }
            3 => {
                let levels = up.len() / 3;
                format!(
                    "\"${{{}path.cwd{}}}/{path}\"",
                    "dirname(".repeat(levels),
                    ")".repeat(levels)
                )
            }
            4 => format!("abspath(\"${{path.root}}/{up}{path}\")"),
            _ => {
                let (name, link) = (format!("to-{}", path.replace('/', "-")), self.link_to(path));
                self.both(&format!("{}{name}", self.root), link);
                format!("\"{name}\"")
            }
        }
    }

    /// Files of which one may go or come.
    fn members(&mut self, folder: &str) {
        let name =
            self.pick(&["b.yaml", "org.tfstate.yaml", "x.probe.hcl", "x.tf.tftpl", "d/e.md"]);
        self.both(&format!("{folder}/a.yaml"), Item::Text("a\n".to_owned()));
        self.both(&format!("{folder}/{name}"), Item::Text("b\n".to_owned()));
        if let Some(side) = self.pick(&[Some(0), Some(1), None, None]) {
            self.sides[side].remove(&format!("{folder}/{name}"));
        }
    }

    fn listed_folder(&mut self) {
        self.members("data/teams");
        let path = self.path_to("data/teams");
        self.source("teams.tf", keyed("team", &format!("fileset({path}, \"**\")")));
    }

    fn linked_file(&mut self) {
        self.edited("shared/one.txt", "1", "2");
        self.both("shared/two.txt", Item::Text("two".to_owned()));
        self.both("shared/current", Item::Link("one.txt".into()));
        match self.random.u8(..6) {
            0 => self.sides[1].insert("shared/current".into(), Item::Link("two.txt".into())),
            1 => self.sides[1].insert("shared/current".into(), Item::Text("1".into())),
            _ => None,
        };
        let path = self.path_to("shared/current");
        let text = triggered("linked", &format!("filesha256({path})"));
        self.both("shared/linked.tf", Item::Text(text));
        let link = self.link_to("shared/linked.tf");
        self.both(&format!("{}linked.tf", self.root), link);
    }

    fn module(&mut self) {
        self.needs_init = true;
        self.members("modules/zones");
        let up = self.up.clone();
        let folder = match self.random.u8(..3) {
            0 => "${path.module}/../zones".to_owned(),
            1 => format!("${{path.root}}/{up}modules/zones"),
            _ => format!("{up}modules/zones"),
        };
        let text = |name| {
            keyed("zone", &format!("fileset(\"{folder}\", \"**\")"))
                + &format!("module \"{name}\" {{ source = \"../leaf\" }}\n")
        };
        let moved = self.pick(&["", "moved {\n from = module.a\n to = module.b\n}\n"]);
        self.edited("modules/db/main.tf", &text("a"), &(text("b") + moved));
        self.both("modules/leaf/main.tf", Item::Text(triggered("leaf", "path.module")));
        let mut source = format!("./{up}modules/db");
        if self.random.bool() {
            let link = Item::Link(format!("{up}modules").into());
            self.both(&format!("{}vendor", self.root), link);
            source = "./vendor/db".to_owned();
        }
        self.source("db.tf", format!("module \"db\" {{ source = \"{source}\" }}\n"));
    }

    fn variables(&mut self) {
        let names = [
            "terraform.tfvars",
            "a.auto.tfvars",
            "a.auto.tfvars.json",
            "p.tfvars",
            "p.tfvars.json",
        ];
        let name = self.pick(&names);
        let is_given = name.starts_with("p.");
        let path = format!("{}{name}", if is_given { "vars/" } else { self.root });
        let (old, new) = match name.ends_with(".json") {
            true => (r#"{"zone": 9007199254740993}"#, r#"{"zone": 9007199254740992}"#),
            false => self.pick(&[
                ("zone = \"a\"\n", "zone = \"b\"\n"),
                ("zone = \"a\"\n", "# The default will do.\n"),
                ("zone = <<E\na\nE\n", "zone = <<E\r\na\r\nE\r\n"),
                ("zone = [1]\n", "zone = [ 1 ] # The same.\n"),
            ]),
        };
        self.edited(&path, old, new);
        self.var_file = is_given.then_some(path);
        let variable = "variable \"zone\" { default = \"z\" }\n".to_owned();
        self.source("zone.tf", variable + &triggered("zone", "var.zone"));
    }

    fn line_ends(&mut self) {
        let text = triggered("motd", "<<EOT\nhello\nEOT");
        let is_converted = self.random.bool();
        let rule = if is_converted { "motd.tf text eol=crlf\n" } else { "motd.tf -text\n" };
        self.edited(".gitattributes", rule, "motd.tf text eol=lf\n");
        let crlf = text.replace('\n', "\r\n");
        let (old, new) =
            if is_converted || self.random.bool() { (crlf, text) } else { (text, crlf) };
        let mark = self.pick(&["", "\u{feff}"]);
        self.edited(&format!("{}motd.tf", self.root), &format!("{mark}{old}"), &new);
    }

    fn json(&mut self) {
        self.needs_init = true;
        let text = |number: &str| {
            let resource = |name| {
                format!(
                    r#""resource": {{"terraform_data": {{"{name}": {{"triggers_replace": {number}}}}}}}"#
                )
            };
            let backend = r#""terraform": {"backend": {"local": {"path": "kept.json"}}}"#;
            format!("{{{}, {backend},\r\n{}}}", resource("first"), resource("second"))
        };
        let new = self.pick(&["0.10000000000000000002", "1.0000000000000000001e-1"]);
        let path = format!("{}json.tf.json", self.root);
        self.edited(&path, &text("0.10000000000000000001"), &text(new));
    }

    fn template(&mut self) {
        let beside = format!("{}backend.tf.tftpl", self.root);
        let (place, path) = match self.random.bool() {
            true => (beside.as_str(), "\"backend.tf.tftpl\"".to_owned()),
            false => ("templates/a.tf.tftpl", self.path_to("templates/a.tf.tftpl")),
        };
        self.edited(place, "bucket = \"${name}\"\n", "bucket = \"${name}\"\r\n");
        let value = format!("templatefile({path}, {{ name = \"x\" }})");
        self.source("out.tf", format!("output \"rendered\" {{ value = {value} }}\n"));
    }

    fn submodule(&mut self) {
        self.members("sub");
        let path = self.path_to("sub");
        self.source("sub.tf", keyed("sub", &format!("fileset({path}, \"[a-z]*\")")));
    }

    /// Writes one side in place of the side before it.
    fn write(&self, sandbox: &Sandbox, side: usize) {
        let before = self.sides[..side].iter().flatten();
        before.for_each(|(path, _)| fs::remove_file(self.top.join(path)).unwrap());
        for (path, item) in &self.sides[side] {
            let text = if let Item::Text(text) = item { text.as_str() } else { "" };
            let written = sandbox.write(&format!("r/{path}"), text);
            if let Item::Link(target) = item {
                fs::remove_file(&written).and_then(|()| symlink(target, &written)).unwrap();
            }
        }
    }
}

fn commit_all(sandbox: &Sandbox, folder: &str) {
    git(sandbox, folder, "add -A");
    git(sandbox, folder, "commit -q --allow-empty -m all");
}

/// What the bare engine would destroy or change, and what `upgrade` names. `None` if it could not run.
fn losses(seed: u64) -> (BTreeSet<String>, Option<BTreeSet<String>>, String) {
    let (name, version) = ENGINES[seed as usize % ENGINES.len()];
    let sandbox = Sandbox::new();
    let mut generated = Generated::new(seed, sandbox.path("r"));
    let var_file = generated.var_file.as_ref().map(|it| generated.top.join(it));
    let (root, needs_init) = (generated.top.join(generated.root), generated.needs_init);
    let engine = |words: &[&str]| {
        let run = |words: &[&str], variables: Option<String>| {
            let mut command = sandbox.start(program(name, version));
            command.current_dir(&root).env("CHECKPOINT_DISABLE", "1").env("GOGC", "400");
            command.env("TF_CLI_CONFIG_FILE", "/dev/null").args(words).args(variables);
            let ended = Ended::of(&mut command);
            assert_eq!(ended.code, Some(0), "seed {seed}: {}", ended.text());
            ended.stdout
        };
        if needs_init {
            run(&["init"], None);
        }
        run(words, var_file.as_ref().map(|it| format!("-var-file={}", it.display())))
    };

    generated.write(&sandbox, 0);
    let has_submodule = sandbox.path("r/sub").exists();
    for folder in has_submodule.then_some("r/sub").into_iter().chain(["r"]) {
        git(&sandbox, folder, "init -q --template=");
        commit_all(&sandbox, folder);
    }
    let outside_submodule = generated.sides[0].keys().filter(|it| !it.starts_with("sub/"));
    outside_submodule.for_each(|path| fs::remove_file(generated.top.join(path)).unwrap());
    git(&sandbox, "r", "checkout -q .");
    engine(&["apply", "-auto-approve"]);
    generated.write(&sandbox, 1);
    if has_submodule && generated.random.bool() {
        commit_all(&sandbox, "r/sub");
    }

    let mut expected = BTreeSet::new();
    for line in engine(&["plan", "-json"]).lines() {
        let event: Json = serde_json::from_str(line).unwrap();
        let change = &event["change"];
        if event["type"] == "planned_change"
            && matches!(change["action"].as_str(), Some("delete" | "replace"))
        {
            expected.insert(change["resource"]["addr"].as_str().unwrap().to_owned());
        }
        let outputs = event["outputs"].as_object().into_iter().flatten();
        let changed = outputs.filter(|(_, it)| it["action"] == "update");
        expected.extend(changed.map(|(name, _)| format!("output.{name}")));
    }

    let before = snapshot(&generated.top);
    let mut command =
        sandbox.command(["upgrade", "--from", "HEAD", "--engine", &format!("{name}@{version}")]);
    command.arg(&root).args(var_file.iter().flat_map(|it| ["--var-file".as_ref(), it.as_os_str()]));
    let ended = Ended::of(&mut command);
    assert!(snapshot(&generated.top) == before, "seed {seed} changed the repository");
    let named = matches!(ended.code, Some(0 | 1)).then(|| {
        let results = sandbox.results();
        let checks = results["cases"][0]["steps"][1]["judgements"][0]["checks"].as_array().unwrap();
        let subjects = checks.iter().filter_map(|it| Some(it["subject"].as_str()?.to_owned()));
        let subjects = BTreeSet::from_iter(subjects);
        assert_eq!(ended.code == Some(0), subjects.is_empty(), "seed {seed}");
        subjects
    });
    (expected, named, ended.text())
}

#[test]
fn the_verdict_is_what_the_bare_engine_plans_in_a_plain_checkout() {
    let (mut counts, mut wrong) = (BTreeMap::<&str, usize>::new(), Vec::new());
    for seed in crate::support::seeds("TFPROBE_UPGRADE_SEEDS", 0..6) {
        let (expected, named, said) = losses(seed);
        let outcome = match &named {
            None => "could not run",
            Some(named) if *named == expected => {
                if named.is_empty() {
                    "SAFE"
                } else {
                    "NOT SAFE"
                }
            }
            Some(named) if named.is_empty() => "false SAFE",
            Some(_) if expected.is_empty() => "false NOT SAFE",
            Some(_) => "NOT SAFE for other objects",
        };
        *counts.entry(outcome).or_default() += 1;
        println!("seed {seed}: {outcome}");
        if named.as_ref() != Some(&expected) {
            println!("the engine loses {expected:?}, and tfprobe says:\n{said}");
            wrong.push(seed);
        }
    }
    println!("{counts:?}");
    assert!(!counts.is_empty() && wrong.is_empty(), "wrong on the seeds {wrong:?}");
}
