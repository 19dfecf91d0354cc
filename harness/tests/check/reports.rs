//! The forms of the answer, and its shards.

use serde_json::{Value as Json, json};

use crate::repository::{DATABASE, Repository, reader_of};
use crate::support::{code_blocks, repository};

#[test]
fn the_example_prints_what_the_manual_and_the_readme_show() {
    let read = |path| std::fs::read_to_string(repository().join(path)).unwrap();
    let (page, readme) = (read("docs/check.md"), read("README.md"));
    let files = code_blocks(&page, "hcl ");
    let repository = Repository::of(&Vec::from_iter(
        files.iter().map(|(name, text)| (name.as_str(), text.as_str())),
    ));
    repository.edit("network/main.tf", "/16", "/20");
    let (_, shown) = &code_blocks(&page, "text check")[0];
    repository.tfprobe("check").exits(1).says(shown);
    assert!(readme.contains(shown));
}

fn edited() -> Repository {
    let repository = Repository::of(&[
        ("net work/main.tf", DATABASE),
        ("db/main.tf", &reader_of("net work", "id", "db")),
        ("lone/main.tf", DATABASE),
        ("quiet/main.tf", DATABASE),
    ]);
    repository.edit("net work/main.tf", "= var.zone", "= upper(var.zone)");
    repository.edit("lone/main.tf", "output", "# A comment.\noutput");
    repository
}

#[test]
fn each_form_has_the_worst_first_and_a_finding_stands_on_the_edited_line() {
    let repository = edited();
    let printed = |flag| repository.tfprobe(&format!("check {flag}")).exits(1).stdout;
    let stored: Json = printed("--json").parse().unwrap();
    assert_eq!(stored, repository.stored());
    let paths =
        Vec::from_iter(stored["roots"].as_array().unwrap().iter().map(|root| &root["path"]));
    assert_eq!(
        json!([stored["format"], paths, stored["unreached"]]),
        json!([1, ["db", "net work", "lone"], 1])
    );

    let comment = printed("--markdown");
    assert!(
        comment.contains("| **NOT SAFE** | db |")
            && comment.contains("<details><summary>NOT SAFE: <code>db</code></summary>"),
        "{comment}"
    );
    let sarif: Json = printed("--sarif").parse().unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.len(), 2);
    for result in results {
        let location = &result["locations"][0]["physicalLocation"];
        let found = json!([
            result["level"],
            location["artifactLocation"]["uri"],
            location["region"]["startLine"]
        ]);
        assert_eq!(found, json!(["error", "net%20work/main.tf", 2]));
    }
    assert_eq!(repository.sandbox.leftovers(), Vec::<std::path::PathBuf>::new());
}

#[test]
fn shards_keep_connected_roots_together_and_add_up_to_the_whole() {
    let repository = edited();
    repository.tfprobe("check").exits(1);
    let whole = (repository.verdicts(), repository.stored()["unreached"].clone());
    repository.tfprobe("check --shard 1/3 --out ../1").exits(1).says("2 not safe");
    repository.tfprobe("check --shard 2/3 --out ../2").exits(0).says("1 safe");
    repository.tfprobe("check --shard 3/3 --out ../3").exits(0);
    repository.tfprobe("report ../2 ../3").exits(2).says("shard 1/3 is missing");
    repository.tfprobe("report ../3 ../1/check.json ../2").exits(1);
    assert_eq!((repository.verdicts(), repository.stored()["unreached"].clone()), whole);
    repository.edit("lone/main.tf", "A comment", "Another");
    repository.tfprobe("check --shard 2/3 --out ../2").exits(0);
    repository.tfprobe("report ../1 ../2 ../3").exits(2).says("not the shards of one check");
}
