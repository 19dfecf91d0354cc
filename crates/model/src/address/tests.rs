//! Parsing, printing, matching and moving addresses.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn address(text: &str) -> Address {
    text.parse().unwrap()
}

fn matches(pattern: &str, text: &str) -> bool {
    pattern.parse::<Pattern>().unwrap().matches(&address(text))
}

#[test]
fn a_star_stays_within_one_name_or_key() {
    assert!(matches("a.db_*", "a.db_one"));
    assert!(matches("a.b[*]", "a.b[3]"));
    assert!(matches(r#"a.b["x*z"]"#, r#"a.b["x.y]z"]"#));
    assert!(matches("module.*.a.b", "module.app.a.b"));
    assert!(!matches("a.*", "a.b[0]"));
    assert!(!matches("a.b[*]", "a.b"));
    assert!(!matches("*.*", "module.app.a.b"));
    assert!(!matches("*.*", "data.a.b"));
    assert!(!matches("a.ab*ba", "a.aba"));
}

#[test]
fn malformed_addresses_are_refused() {
    for text in ["", "a", "a.", "a.b.c", "a[0].b", "a.b[x]", "a.b[\"x]", "data.a", "-a.b", "a.*"] {
        assert!(text.parse::<Address>().is_err(), "{text}");
    }
}

#[test]
fn a_move_carries_instances_and_module_contents() {
    let moved = |object, from, to| address(object).moved(&address(from), &address(to));
    assert_eq!(moved("a.b[1]", "a.b", "a.c"), Some(address("a.c[1]")));
    assert_eq!(moved("a.b[1]", "a.b[1]", "a.c"), Some(address("a.c")));
    assert_eq!(moved("a.b", "a.b", "a.c[0]"), Some(address("a.c[0]")));
    assert_eq!(moved("module.m[0].a.b", "module.m", "module.n"), Some(address("module.n[0].a.b")));
    assert_eq!(moved("a.bc", "a.b", "a.c"), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), ..Default::default() })]

    #[test]
    fn any_key_reads_back_and_is_matched_by_a_star(key in r#"(\PC|[$%{"\\\n\x01*\]]){0,12}"#) {
        let keyed = address("module.m.a.b").with_key(Some(Key::Name(key)));
        let text = keyed.to_string();
        prop_assert_eq!(address(&text), keyed);
        prop_assert!(matches(&text, &text));
        prop_assert!(matches(r#"module.m.a.b["*"]"#, &text));
    }

    #[test]
    fn a_wildcard_matches_what_trying_every_split_matches(glob in "[aé**]{1,5}", name in "[aé]{1,5}") {
        fn by_splitting(glob: &[char], name: &[char]) -> bool {
            match glob {
                [] => name.is_empty(),
                ['*', rest @ ..] => (0..=name.len()).any(|at| by_splitting(rest, &name[at..])),
                [first, rest @ ..] => name.first() == Some(first) && by_splitting(rest, &name[1..]),
            }
        }
        let expected = by_splitting(&Vec::from_iter(glob.chars()), &Vec::from_iter(name.chars()));
        prop_assert_eq!(matches(&format!("t.{glob}"), &format!("t.{name}")), expected);
        prop_assert_eq!(matches(&format!("t.n[\"{glob}\"]"), &format!("t.n[\"{name}\"]")), expected);
        for elsewhere in [format!("t.{name}[0]"), format!("module.m.t.{name}"), format!("data.t.{name}")] {
            prop_assert!(!matches(&format!("*.{glob}"), &elsewhere), "{}", elsewhere);
        }
    }
}
