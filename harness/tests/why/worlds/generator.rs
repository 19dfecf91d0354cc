//! Seeded pairs of modules, each written twice: for the AWS provider, and as a twin of
//! `terraform_data` that takes what only a cloud knows from a variable `world`.

use std::collections::BTreeSet;

use fastrand::Rng;

/// Whose blocks a module is written in.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Aws,
    Twin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Literal(&'static str),
    SubnetZone(&'static str),
    Zone(usize),
    Image(&'static str),
    Account,
    KeyArn(&'static str),
    /// The range of a network of the module's own, directly or through a data source.
    Range {
        is_looked_up: bool,
    },
    Workspace,
}

const SOURCES: [Source; 14] = [
    Source::Literal("eu-west-1a"),
    Source::Literal("123456789012"),
    Source::SubnetZone("a"),
    Source::SubnetZone("b"),
    Source::Zone(0),
    Source::Zone(1),
    Source::Image("a"),
    Source::Image("b"),
    Source::Account,
    Source::KeyArn("a"),
    Source::KeyArn("b"),
    Source::Range { is_looked_up: false },
    Source::Range { is_looked_up: true },
    Source::Workspace,
];

/// `@` stands for the value.
const WRAPPERS: [&str; 7] = [
    "@",
    "md5(@)",
    "base64encode(@)",
    "upper(@)",
    r#"format("%s-x", @)"#,
    r#"join("-", [for item in [@, "y"] : item])"#,
    "jsonencode({ key = @ })",
];

/// `ZONES` stands for the list of zones, `FLAG` for a flag of a subnet, and `WORKSPACE` for its name.
const REPETITIONS: [&str; 11] = [
    "",
    "count = 1",
    "count = 2",
    "count = length(ZONES)",
    "count = min(3, length(ZONES))",
    "count = FLAG ? 1 : 0",
    "count = FLAG ? 0 : 1",
    r#"count = WORKSPACE == "prod" ? 1 : 0"#,
    "count = var.off ? 1 : 0",
    "for_each = toset(ZONES)",
    r#"for_each = toset(["a", "b"])"#,
];

#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    label: &'static str,
    is_moved: bool,
    repetition: &'static str,
    /// These three make the name, which forces a replacement.
    prefix: &'static str,
    source: Source,
    wrapper: &'static str,
    /// The local value through which the name passes, if it does.
    local: Option<&'static str>,
    /// The description updates in place.
    description: Source,
    has_tag: bool,
    has_neighbour: bool,
    /// What the data sources' names start with.
    data_prefix: &'static str,
    /// What the data source of the image `a` asks for.
    query: &'static str,
}

fn pick<T: Copy>(rng: &mut Rng, all: &[T]) -> T {
    all[rng.usize(..all.len())]
}

/// Returns a module, and the same after one or two edits. Each kind of edit is as likely as any other.
pub fn generate(seed: u64) -> [Module; 2] {
    let rng = &mut Rng::with_seed(seed);
    let old = Module {
        label: "it",
        is_moved: false,
        repetition: if rng.bool() { "" } else { pick(rng, &REPETITIONS) },
        prefix: "one",
        source: pick(rng, &SOURCES),
        wrapper: pick(rng, &WRAPPERS),
        local: rng.bool().then_some("name"),
        description: pick(rng, &SOURCES),
        has_tag: false,
        has_neighbour: false,
        data_prefix: "the",
        query: "a",
    };
    let mut new = old.clone();
    let mut left = rng.usize(1..=2);
    while left > 0 || new == old {
        match rng.usize(..12) {
            0 => new.source = pick(rng, &SOURCES),
            1 => new.wrapper = pick(rng, &WRAPPERS),
            2 => new.prefix = "two",
            3 => new.local = Some("renamed"),
            4 => new.description = pick(rng, &SOURCES),
            5 => new.has_tag = true,
            6 => new.has_neighbour = true,
            7 => new.repetition = pick(rng, &REPETITIONS),
            8 => new.label = "other",
            9 => (new.label, new.is_moved) = ("other", true),
            10 => new.data_prefix = "some",
            _ => new.query = "b",
        }
        left = left.saturating_sub(1);
    }
    [old, new]
}

impl Module {
    /// Returns an expression, and adds the blocks that it needs.
    fn read(&self, source: Source, dialect: Dialect, blocks: &mut BTreeSet<String>) -> String {
        let mut data = |kind: &str, name: &str, query: String, attribute: &str| {
            let name = format!("{}_{name}", self.data_prefix);
            blocks.insert(format!("data \"{kind}\" \"{name}\" {{\n{query}\n}}"));
            format!("data.{kind}.{name}.{attribute}")
        };
        let query = |image| if image == "a" { self.query } else { image };
        match (source, dialect) {
            (Source::Literal(text), _) => format!("{text:?}"),
            (Source::SubnetZone(name), Dialect::Aws) => {
                data("aws_subnet", name, format!("id = \"subnet-0{name}\""), "availability_zone")
            }
            (Source::Zone(index), Dialect::Aws) => {
                data("aws_availability_zones", "zones", String::new(), &format!("names[{index}]"))
            }
            (Source::Image(name), Dialect::Aws) => data(
                "aws_ami",
                name,
                format!("owners = [\"self\"]\nname_regex = {:?}", query(name)),
                "id",
            ),
            (Source::Account, Dialect::Aws) => {
                data("aws_caller_identity", "me", String::new(), "account_id")
            }
            (Source::KeyArn(name), Dialect::Aws) => format!("aws_kms_key.{name}.arn"),
            (Source::Range { is_looked_up: true }, Dialect::Aws) => {
                data("aws_vpc", "net", "id = aws_vpc.net.id".into(), "cidr_block")
            }
            (Source::Range { .. }, Dialect::Aws) => "aws_vpc.net.cidr_block".to_owned(),
            (Source::Workspace, Dialect::Aws) => "terraform.workspace".to_owned(),
            (Source::SubnetZone(name), Dialect::Twin) => format!("var.world.subnets.{name}"),
            (Source::Zone(index), Dialect::Twin) => format!("var.world.zones[{index}]"),
            (Source::Image(name), Dialect::Twin) => format!("var.world.images.{}", query(name)),
            (Source::Account, Dialect::Twin) => "var.world.account".to_owned(),
            (Source::KeyArn(name), Dialect::Twin) => {
                format!("\"arn:aws:kms:eu-west-1:${{var.world.account}}:key/{name}\"")
            }
            (Source::Range { .. }, Dialect::Twin) => "\"10.0.0.0/16\"".to_owned(),
            (Source::Workspace, Dialect::Twin) => "var.world.workspace".to_owned(),
        }
    }

    fn repetition(&self, dialect: Dialect, blocks: &mut BTreeSet<String>) -> String {
        let mut text = self.repetition.to_owned();
        for (word, source, from, to) in [
            ("ZONES", Source::Zone(0), "[0]", ""),
            ("FLAG", Source::SubnetZone("a"), "availability_zone", "map_public_ip_on_launch"),
            ("WORKSPACE", Source::Workspace, "[0]", ""),
        ] {
            if text.contains(word) {
                let read = self
                    .read(source, dialect, blocks)
                    .replace(from, to)
                    .replace("subnets.a", "flag");
                text = text.replace(word, &read);
            }
        }
        text
    }

    /// `both` are the two sides, which have the same keys and networks.
    pub fn written(&self, dialect: Dialect, both: &[Self; 2]) -> String {
        let mut blocks = BTreeSet::from(["variable \"off\" { default = false }".to_owned()]);
        let mut name = self.wrapper.replace('@', &self.read(self.source, dialect, &mut blocks));
        if let Some(local) = self.local {
            blocks.insert(format!("locals {{\n{local} = {name}\n}}"));
            name = format!("local.{local}");
        }
        // Many seeds share a run, in which two parameters of one name would be a hazard.
        let name = format!("\"/${{basename(path.module)}}/{}/${{{name}}}\"", self.prefix);
        let description = self.read(self.description, dialect, &mut blocks);
        let tags = if self.has_tag { "{ team = \"data\" }" } else { "null" };
        let (kind, body) = match dialect {
            Dialect::Aws => (
                "aws_ssm_parameter",
                format!(
                    "type = \"String\"\ninsecure_value = \"v\"\nname = {name}\ndescription = {description}\ntags = {tags}"
                ),
            ),
            Dialect::Twin => (
                "terraform_data",
                format!("triggers_replace = {name}\ninput = [{description}, {tags}]"),
            ),
        };
        let repetition = self.repetition(dialect, &mut blocks);
        blocks
            .insert(format!("resource \"{kind}\" \"{}\" {{\n{repetition}\n{body}\n}}", self.label));
        blocks.extend(
            self.is_moved.then(|| format!("moved {{\nfrom = {kind}.it\nto = {kind}.other\n}}")),
        );
        blocks.extend(
            self.has_neighbour.then(|| format!("resource \"{kind}\" \"neighbour\" {{\n{body}\n}}")),
        );
        for source in both.iter().flat_map(|side| [side.source, side.description]) {
            blocks.extend(match (source, dialect) {
                (_, Dialect::Twin) => Some("variable \"world\" {}".to_owned()),
                (Source::KeyArn(name), _) => {
                    Some(format!("resource \"aws_kms_key\" \"{name}\" {{}}"))
                }
                (Source::Range { .. }, _) => {
                    Some("resource \"aws_vpc\" \"net\" { cidr_block = \"10.0.0.0/16\" }".to_owned())
                }
                _ => None,
            });
        }
        Vec::from_iter(blocks).join("\n") + "\n"
    }
}
