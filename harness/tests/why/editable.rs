//! The places in which a random configuration can write a value that is then edited.

/// A module that hands on one of its arguments.
pub const ECHO: &str = r#"
variable "said" {}
variable "unsaid" { default = null }
output "said" { value = var.said }
"#;

/// An expression, and what it needs in each file. `#` stands for a number. The expression gives
/// `used#-one`, and does not depend on `spare#-one`.
pub struct Template(&'static str, &'static [(&'static str, &'static str)]);

pub const KINDS: &[Template] = &[
    Template(
        "local.e#.used",
        &[(
            "locals.tf",
            "locals {\n e# = {\n spare = \"spare#-one\"\n used = \"used#-one\"\n }\n}",
        )],
    ),
    Template(
        "local.e#",
        &[("locals.tf", "locals {\n e# = (1 > 2\n ? \"spare#-one\"\n : \"used#-one\"\n )\n}")],
    ),
    Template("local.e#", &[("locals.tf", "locals {\n e# = <<-END\n a\n used#-one\n b\n END\n}")]),
    Template("var.e#", &[("variables.tf", "variable \"e#\" {\n default = \"used#-one\"\n}")]),
    Template(
        "var.e#",
        &[
            ("variables.tf", "variable \"e#\" { default = \"spare#-one\" }"),
            ("terraform.tfvars", "e# = \"used#-one\""),
        ],
    ),
    Template(
        "var.e#[1]",
        &[
            ("variables.tf", "variable \"e#\" { type = list(string) }"),
            ("a.auto.tfvars", "e# = [\n \"spare#-one\",\n \"used#-one\",\n]"),
        ],
    ),
    Template(
        "var.e#.used",
        &[(
            "variables.tf",
            "variable \"e#\" {\n default = {}\n type = object({\n used = optional(string, \"used#-one\")\n \
             spare = optional(string, \"spare#-one\")\n })\n}",
        )],
    ),
    Template(
        "module.e#.said",
        &[(
            "calls.tf",
            "module \"e#\" {\n source = \"./echo\"\n unsaid = \"spare#-one\"\n said = \"used#-one\"\n}",
        )],
    ),
    Template(
        "local.e#.used",
        &[
            ("locals.tf", "locals { e# = yamldecode(file(\"e#.yaml\")) }"),
            ("e#.yaml", "other: 1\nused: used#-one"),
        ],
    ),
];

pub struct Editable {
    pub expression: String,
    pub files: Vec<(String, String)>,
}

impl Template {
    pub fn named(&self, number: usize) -> Editable {
        let named = |text: &str| text.replace('#', &number.to_string());
        let files = self.1.iter().map(|(file, text)| (named(file), named(text)));
        Editable { expression: named(self.0), files: files.collect() }
    }
}

/// Returns the source with other white space, and with every line further down.
pub fn reformatted(file: &str, text: &str) -> String {
    match file.ends_with(".tf") || file.ends_with(".tfvars") {
        true => format!("# A comment.\n\n{}", text.replace(" = ", " /* Another. */  = ")),
        false => text.to_owned(),
    }
}

/// The `file:line` that has `word`.
pub fn line_with<'a>(
    files: impl Iterator<Item = (&'a String, String)>,
    word: &str,
) -> Option<String> {
    files.into_iter().find_map(|(name, text)| {
        Some(format!("{name}:{}", text.lines().position(|line| line.contains(word))? + 1))
    })
}
