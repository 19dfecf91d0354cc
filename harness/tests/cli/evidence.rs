//! `tfprobe evidence`.

use crate::support::{Sandbox, TWO_RESOURCES};

const SCENARIO: &str = r#"
    matrix { tainted = ["wait", "db"] }
    step "create" {}
    step "taint" {
      taint = ["stub_resource.${matrix.tainted}"]
      answer { actions = { "stub_resource.db" = "replace" } }
      claim "safe" {
        text = "Nothing is destroyed."
        destroys_only = []
      }
    }"#;

#[test]
fn blocks_are_filled_other_bytes_are_kept_and_staleness_is_found() {
    let sandbox = Sandbox::with(TWO_RESOURCES, SCENARIO);
    sandbox.tfprobe("run s").exits(0);
    let head = "\u{feff}# Décision \t\r\n\r\nUnsafe <!-- tfprobe:cite claim=safe verdict=refuted --> <!-- tfprobe:cite scenario=it answer=yes -->.\r\n\r\n\
                ```\r\n<!-- tfprobe:evidence scenario=example -->\r\n```\r\n<!-- tfprobe:evidence scenario=it -->\r\n";
    let (middle, tail) = (
        "<!-- tfprobe:end -->\r\nBetween.\r\n<!-- tfprobe:evidence claim=safe -->\r\n",
        "<!-- tfprobe:end -->\r\nNo final newline",
    );
    // Beside the configuration, where writing it must not count as changing the scenario.
    sandbox.write("s/doc.md", format!("{head}old\r\n{middle}{tail}"));
    sandbox.tfprobe("evidence s/doc.md --check").exits(1).says("s/doc.md:8: the block is stale");
    assert!(sandbox.read("s/doc.md").contains("old\r\n"));

    sandbox.tfprobe("evidence s/doc.md").exits(0).says("2 of 2 blocks updated");
    let filled = sandbox.read("s/doc.md");
    let (first, second) =
        filled.strip_prefix(head).unwrap().strip_suffix(tail).unwrap().split_once(middle).unwrap();
    assert!(!filled.replace("\r\n", "").contains('\n'));
    for text in [
        "**Is it so?** Yes.",
        "| tainted=db | stub_resource.db | **replace** |",
        "tofu 1.11.5",
        "tfprobe run s/it.probe.hcl --engine tofu@1.11.5",
    ] {
        assert!(first.contains(text), "{text} is not in {first}");
    }
    assert!(second.contains("“Nothing is destroyed.” Verdict: **REFUTED**"), "{second}");

    // Another run, and its compact form, give the same bytes.
    sandbox.tfprobe("run s").exits(0);
    sandbox.tfprobe("report tfprobe-report --baseline s/baseline.json").exits(0);
    sandbox.tfprobe("evidence s/doc.md").exits(0).says("0 of 2");
    sandbox
        .tfprobe("evidence s/doc.md --results s/baseline.json --check")
        .exits(0)
        .says("2 blocks and 2 citations are true");

    sandbox.write(
        "s/doc.md",
        filled.replace("verdict=refuted", "verdict=confirmed").replace("answer=yes", "answer=no"),
    );
    sandbox
        .tfprobe("evidence s/doc.md --check")
        .exits(1)
        .says("cited as confirmed, but it is refuted")
        .says("cited as no, but it is yes");
    sandbox.write("s/doc.md", filled);
    sandbox.write("s/main.tf", TWO_RESOURCES.replace("force_value", "value"));
    sandbox
        .tfprobe("evidence s/doc.md --check")
        .exits(1)
        .says("the scenario changed since the results were taken");
}

#[test]
fn a_citation_that_names_cases_holds_only_for_their_own_result() {
    let scenario = SCENARIO
        .replace(r#""stub_resource.db" = "replace""#, r#""stub_resource.wait" = "replace""#);
    let sandbox = Sandbox::with(TWO_RESOURCES, &scenario);
    sandbox.tfprobe("run s").exits(0);
    for (settings, status, message) in [
        ("matrix.tainted=wait answer=yes", 0, "are true"),
        ("matrix.tainted=db engine=tofu answer=no", 0, "are true"),
        (
            "matrix.tainted=db matrix.tainted=wait engine='tofu@>= 1.9' answer=depends",
            0,
            "are true",
        ),
        ("matrix.tainted=db engine=tofu@1.11.5 answer=yes", 1, "it is no for tofu"),
        ("matrix.tainted=db matrix.tainted=wait answer=yes", 1, "it is depends for tainted=db or"),
        ("matrix.tainted=wait matrix.tainted=bd answer=yes", 2, "did you mean `tainted=db`?"),
        ("matrix.taint=wait answer=yes", 2, "no case with taint=wait"),
        ("matrix.tainted=wait engine=terraform answer=yes", 2, "no case with terraform"),
        ("engine=tofo answer=yes", 2, "did you mean `tofu`?"),
        ("engine=tofu@soon answer=yes", 2, "soon"),
    ] {
        sandbox.write("doc.md", format!("So. <!-- tfprobe:cite scenario=it {settings} -->"));
        sandbox.tfprobe("evidence doc.md --check").exits(status).says(message);
    }
}

#[test]
fn evidence_that_would_be_empty_or_misleading_is_an_error_and_nothing_is_written() {
    let sandbox = Sandbox::with(TWO_RESOURCES, SCENARIO);
    sandbox.write(
        "s/skipped.probe.hcl",
        "question = \"?\"\nengines = { tofu = \"< 1.7\" }\nstep \"a\" {}",
    );
    sandbox.write(
        "s/failing.probe.hcl",
        "question = \"?\"\nstep \"a\" {\nexpect { others = \"no-op\" }\n}",
    );
    sandbox.tfprobe("run s").exits(1);
    sandbox.tfprobe("run s --matrix tainted=db --out part").exits(0);
    let block =
        |settings| format!("<!-- tfprobe:evidence {settings} -->\nkept\n<!-- tfprobe:end -->\n");
    for (document, results, message) in [
        (
            block("scenario=it") + &block("scenario=other"),
            "tfprobe-report",
            "the scenario other did not run",
        ),
        (block("scenario=skipped"), "tfprobe-report", "did not run on any engine"),
        (block("scenario=failing"), "tfprobe-report", "has the verdict fail"),
        (block("scenario=it"), "part", "only 1 of 2 matrix combinations"),
        (block("claim=saef"), "tfprobe-report", "did you mean `safe`?"),
        (block("senario=it"), "tfprobe-report", "did you mean `scenario`?"),
        ("<!-- tfprobe:evidence scenario=it -->\nkept".to_owned(), "tfprobe-report", "has no end"),
        ("<!-- tfprobe:cite claim=safe -->".to_owned(), "tfprobe-report", "verdict=VERDICT"),
        ("Just prose.".to_owned(), "tfprobe-report", "has no evidence marker"),
    ] {
        sandbox.write("doc.md", &document);
        sandbox.tfprobe(&format!("evidence doc.md --results {results}")).exits(2).says(message);
        assert_eq!(sandbox.read("doc.md"), document);
    }
}
