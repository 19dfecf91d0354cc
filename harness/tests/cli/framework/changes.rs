//! Seeded configurations of the real resources, each written once for the real provider and once
//! for the stub.

use std::fmt::Write;

use fastrand::Rng;

/// An argument, and the values that it takes. An empty one leaves it out, and one that starts with
/// `?` is not known until the apply. One in parentheses may fail in the real provider's apply, so
/// it is only planned.
type Argument = (&'static str, &'static [&'static str]);

const MAPS: &[&str] = &[
    "",
    "{}",
    r#"{ a = "1" }"#,
    r#"{ a = "2" }"#,
    r#"{ a = "1", b = null }"#,
    "{ b = null }",
    r#"{ a = UNKNOWN ? "1" : "2" }"#,
];
const WORDS: &[&str] = &["", r#"("")"#, r#""a""#, r#""b""#, r#"?"a""#];
const LISTS: &[&str] = &["", "[]", r#"["a"]"#, r#"["a", "b"]"#, r#"["b", "a"]"#, r#"?["a"]"#];
const FLAGS: &[&str] = &["", "null", "true", "false", "?true"];

/// A `subject` is the body of a block. The offsets of `time_offset` never change and the time of
/// `time_static` is never known, since those have planning code of their own.
pub const TYPES: [(&str, &[Argument]); 9] = [
    (
        "random_pet",
        &[
            ("keepers", MAPS),
            ("length", &["", "2", "3", "?2"]),
            ("prefix", WORDS),
            ("separator", &["", r#""-""#, r#""_""#]),
        ],
    ),
    (
        "random_integer",
        &[("keepers", MAPS), ("min", &["1", "2", "?1"]), ("max", &["8", "9"]), ("seed", WORDS)],
    ),
    (
        "random_shuffle",
        &[
            ("keepers", MAPS),
            ("input", &[r#"["a", "b"]"#, r#"["b", "a"]"#, r#"?["a"]"#]),
            ("result_count", &["", "1", "2"]),
        ],
    ),
    ("random_bytes", &[("keepers", MAPS), ("length", &["4", "8", "?4"])]),
    (
        "time_sleep",
        &[
            ("create_duration", &[r#""1ms""#, r#""2ms""#, r#"?"1ms""#]),
            ("destroy_duration", &["", r#""1ms""#]),
            ("triggers", MAPS),
        ],
    ),
    ("time_static", &[("triggers", MAPS), ("rfc3339", &["", r#"?"2020-01-01T00:00:00Z""#])]),
    (
        "time_offset",
        &[
            ("offset_days", &["1"]),
            ("triggers", MAPS),
            (
                "base_rfc3339",
                &[
                    "",
                    r#""2020-01-01T00:00:00Z""#,
                    r#""2021-01-01T00:00:00Z""#,
                    r#"?"2020-01-01T00:00:00Z""#,
                ],
            ),
        ],
    ),
    (
        "tls_private_key",
        &[
            ("algorithm", &[r#""ED25519""#, r#""ECDSA""#, r#"?"ECDSA""#]),
            ("rsa_bits", &["", "2048", "4096"]),
            ("ecdsa_curve", &["", r#""P224""#, r#""P256""#]),
        ],
    ),
    (
        "tls_self_signed_cert",
        &[
            (
                "private_key_pem",
                &[
                    "tls_private_key.shared[0].private_key_pem",
                    "tls_private_key.shared[1].private_key_pem",
                ],
            ),
            ("validity_period_hours", &["100", "200"]),
            ("allowed_uses", &["[]", r#"["server_auth"]"#]),
            ("dns_names", LISTS),
            ("early_renewal_hours", &["", "0", "1", "2"]),
            ("is_ca_certificate", FLAGS),
            ("max_path_length", &["", "(-1)", "(2)", "?1"]),
            (
                "subject",
                &[
                    "",
                    " ",
                    r#"common_name = "a""#,
                    r#"common_name = "b""#,
                    r#"street_address = ["a"]"#,
                    r#"common_name = UNKNOWN ? "a" : "b""#,
                ],
            ),
        ],
    ),
];

const PAIRS_OF_EACH_TYPE: usize = 4;

/// The type and the arguments of each pair of resources.
#[derive(Clone)]
pub struct Choices(Vec<(&'static str, Vec<(Argument, &'static str)>)>);

impl Choices {
    /// Every value is known, so that this can be applied.
    pub fn first(rng: &mut Rng) -> Self {
        let mut pick = |argument: &Argument| {
            let known = argument
                .1
                .iter()
                .filter(|it| !it.starts_with(['?', '(']) && !it.contains("UNKNOWN"));
            (*argument, *rng.choice(Vec::from_iter(known)).unwrap())
        };
        let mut draw = |all: &[Argument]| loop {
            let chosen = Vec::from_iter(all.iter().map(&mut pick));
            let is = |name, value| chosen.iter().any(|it| it.0.0 == name && it.1.trim() == value);
            // The real provider makes no certificate for an authority without a subject.
            if !(is("is_ca_certificate", "true") && is("subject", "")) {
                break chosen;
            }
        };
        let types = TYPES.iter().flat_map(|it| [it; PAIRS_OF_EACH_TYPE]);
        Self(types.map(|(name, all)| (*name, draw(all))).collect())
    }

    /// Gives one or two arguments of each pair another value.
    pub fn changed(&self, rng: &mut Rng) -> Self {
        let mut changed = self.clone();
        for (_, arguments) in &mut changed.0 {
            let mut free = Vec::from_iter(arguments.iter_mut().filter(|it| it.0.1.len() > 1));
            rng.shuffle(&mut free);
            for ((_, values), value) in free.into_iter().take(1 + usize::from(rng.u8(..4) == 0)) {
                *value =
                    rng.choice(Vec::from_iter(values.iter().filter(|it| *it != value))).unwrap();
            }
        }
        changed
    }

    /// `stub_resource.STEP` is new in each step, so its output is unknown.
    pub fn configuration(&self, step: &str) -> String {
        let mut text = format!(
            "resource \"stub_resource\" \"{step}\" {{}}\n\
             resource \"tls_private_key\" \"shared\" {{\n count = 2\n algorithm = \"ED25519\"\n}}\n"
        );
        for (number, (name, arguments)) in self.0.iter().enumerate() {
            let line = |((name, _), value): &(Argument, &str)| match value.strip_prefix('?') {
                _ if value.is_empty() => String::new(),
                _ if *name == "subject" => format!("  {name} {{ {value} }}\n"),
                Some(value) => format!("  {name} = UNKNOWN ? {value} : null\n"),
                None => format!("  {name} = {value}\n"),
            };
            let body = String::from_iter(arguments.iter().map(line));
            for prefix in ["", "stub_"] {
                writeln!(text, "resource \"{prefix}{name}\" \"n{number}\" {{\n{body}}}").unwrap();
            }
        }
        text.replace("UNKNOWN", &format!("(stub_resource.{step}.output == \"x\")"))
    }
}
