//! Makes a repository of roots and Terragrunt units that read one another, and a change to it.

use std::collections::BTreeMap;

use fastrand::Rng;

const OBJECTS: usize = 2;
const OUTPUTS: usize = 2;

#[derive(Clone)]
enum Source {
    Text(u8),
    /// The root's own variable, which comes from a variable file or from `inputs`.
    Setting,
    /// The output of the module that all roots share.
    Shared,
    Attribute {
        object: usize,
        name: &'static str,
    },
    Upstream {
        root: usize,
        output: usize,
    },
}

#[derive(Clone)]
struct Object {
    name: String,
    argument: &'static str,
    source: Source,
}

#[derive(Clone)]
struct Root {
    is_a_unit: bool,
    setting: u8,
    objects: Vec<Object>,
    outputs: Vec<Source>,
}

/// Each root reads only those before it.
#[derive(Clone)]
pub struct Design {
    roots: Vec<Root>,
    shared: u8,
}

/// `objects` is how many objects of its own the expression may refer to.
fn source(random: &mut Rng, root: usize, objects: usize) -> Source {
    let upstream = |random: &mut Rng| Source::Upstream {
        root: random.usize(..root),
        output: random.usize(..OUTPUTS),
    };
    match random.u8(..10) {
        0..7 if root > 0 && objects < OBJECTS => upstream(random),
        0..2 if root > 0 => upstream(random),
        2..7 if objects > 0 => Source::Attribute {
            object: random.usize(..objects),
            name: ["id", "output"][random.usize(..2)],
        },
        7 => Source::Shared,
        8 => Source::Text(random.u8(..3)),
        _ => Source::Setting,
    }
}

impl Design {
    pub fn random(random: &mut Rng) -> Self {
        let root = |position| {
            let object = |number| Object {
                name: format!("o{number}"),
                argument: ["input", "triggers_replace"][random.usize(..3).min(1)],
                source: source(random, position, number),
            };
            let objects = (0..OBJECTS).map(object).collect();
            let outputs = (0..OUTPUTS).map(|_| source(random, position, OBJECTS)).collect();
            Root { is_a_unit: random.u8(..3) == 0, setting: 0, objects, outputs }
        };
        Self { roots: (0..4).map(root).collect(), shared: 0 }
    }

    pub fn edited(&self, random: &mut Rng) -> Self {
        let mut design = self.clone();
        for _ in 0..random.usize(1..3) {
            let position = random.usize(..4).min(random.usize(..4));
            let (root, number) = (&mut design.roots[position], random.usize(..OBJECTS));
            match random.u8(..8) {
                0 => design.shared += 1,
                1 => root.objects[number].name.push('x'),
                2 | 3 => root.objects[number].source = source(random, position, number),
                4 => root.outputs[random.usize(..OUTPUTS)] = source(random, position, OBJECTS),
                _ => root.setting += 1,
            }
        }
        design
    }

    /// The folder of each root in the order of applying, and whether it is a unit.
    pub fn folders(&self) -> impl Iterator<Item = (String, bool)> {
        self.roots
            .iter()
            .enumerate()
            .map(|(position, root)| (format!("live/r{position}"), root.is_a_unit))
    }

    pub fn files(&self) -> BTreeMap<String, String> {
        let mut files = BTreeMap::from([(
            "modules/shared/main.tf".to_owned(),
            format!("output \"value\" {{ value = \"shared-{}\" }}\n", self.shared),
        )]);
        for (position, root) in self.roots.iter().enumerate() {
            self.add_root(&mut files, position, root);
        }
        files
    }

    fn add_root(&self, files: &mut BTreeMap<String, String>, position: usize, root: &Root) {
        // The blocks of the module, and for a unit those of its own file and its inputs.
        let (mut blocks, mut dependencies, mut inputs) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        let mut expression = |source: &Source| match *source {
            Source::Text(number) => format!("\"text-{number}\""),
            Source::Setting => "var.setting".to_owned(),
            Source::Shared => {
                blocks.insert(
                    "shared".to_owned(),
                    "module \"shared\" { source = \"../../modules/shared\" }\n".to_owned(),
                );
                "module.shared.value".to_owned()
            }
            Source::Attribute { object, name } => format!(
                "\"of-${{jsonencode(terraform_data.{}.{name})}}\"",
                root.objects[object].name
            ),
            Source::Upstream { root: other, output }
                if root.is_a_unit && self.roots[other].is_a_unit =>
            {
                let name = format!("r{other}_out{output}");
                dependencies.insert(
                    other,
                    format!("dependency \"r{other}\" {{ config_path = \"../r{other}\" }}\n"),
                );
                inputs.insert(
                    name.clone(),
                    format!("  {name} = dependency.r{other}.outputs.out{output}\n"),
                );
                blocks.insert(name.clone(), format!("variable \"{name}\" {{}}\n"));
                format!("var.{name}")
            }
            // Terragrunt runs a unit in a folder of its cache, from which no relative path leads to a state.
            Source::Upstream { .. } if root.is_a_unit => "var.setting".to_owned(),
            Source::Upstream { root: other, output } => {
                let config = format!("{{ path = \"../r{other}/terraform.tfstate\" }}");
                blocks.insert(format!("r{other}"), format!("data \"terraform_remote_state\" \"r{other}\" {{\n  backend = \"local\"\n  config = {config}\n}}\n"));
                format!("data.terraform_remote_state.r{other}.outputs.out{output}")
            }
        };
        let mut main = "variable \"setting\" {}\n".to_owned();
        for Object { name, argument, source } in &root.objects {
            main += &format!(
                "resource \"terraform_data\" \"{name}\" {{ {argument} = {} }}\n",
                expression(source)
            );
        }
        for (number, source) in root.outputs.iter().enumerate() {
            main += &format!("output \"out{number}\" {{ value = {} }}\n", expression(source));
        }
        main.extend(blocks.into_values());
        let setting = format!("setting = \"setting-{}\"\n", root.setting);
        if !root.is_a_unit {
            files.extend([
                (format!("live/r{position}/main.tf"), main),
                (format!("live/r{position}/terraform.tfvars"), setting),
            ]);
            return;
        }
        let start = format!(
            "include \"root\" {{ path = find_in_parent_folders(\"root.hcl\") }}\nterraform {{ source = \"../..//modules/r{position}\" }}\n"
        );
        let unit = format!(
            "{start}{}inputs = {{\n  {setting}{}}}\n",
            String::from_iter(dependencies.into_values()),
            String::from_iter(inputs.into_values())
        );
        let state = "remote_state {\n  backend = \"local\"\n  generate = { path = \"backend.tf\", if_exists = \"overwrite\" }\n  config = { path = \"${get_terragrunt_dir()}/terraform.tfstate\" }\n}\n";
        files.extend([
            (format!("modules/r{position}/main.tf"), main),
            (format!("live/r{position}/terragrunt.hcl"), unit),
            ("live/root.hcl".to_owned(), state.to_owned()),
        ]);
    }
}
