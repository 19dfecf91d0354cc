//! The examples in the manual print what it says.

use crate::project::{Project, TOFU};
use crate::support::{Ended, commit, repository};

#[test]
fn the_examples_of_why_and_upgrade_print_what_the_docs_show() {
    let read = |path| std::fs::read_to_string(repository().join(path)).unwrap();
    let page = read("docs/why.md") + &read("docs/upgrade.md");
    let blocks = |kind: &str| {
        page.split(kind).skip(1).filter_map(|rest| rest.split("```").next()).collect::<Vec<_>>()
    };
    let project = Project::new(TOFU, &[("main.tf", blocks("```hcl main.tf\n")[0])]);
    commit(&project.sandbox, "", "main.tf");
    let (commands, shown) = (blocks("```sh\n"), blocks("```text\n"));
    let run = |script: &str| {
        let ended = script.lines().map(|line| match line.split_once(' ').unwrap() {
            ("tofu", arguments) => project.run(arguments).exits(0),
            (_, arguments) => {
                Ended::of(project.sandbox.command(arguments.split(' ')).env_remove("COLUMNS"))
            }
        });
        ended.collect::<Vec<_>>().pop().unwrap()
    };
    assert_eq!(run(commands[0]).exits(0).stdout, shown[0]);
    project.edit("main.tf", "database", "db");
    assert_eq!(run(commands[1]).exits(1).stdout.trim_start(), shown[1]);
}
