//! Each side of `tfprobe upgrade` is the repository as it is on that side, or the gap is named.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Sandbox, commit, snapshot};

const UPGRADE: &str = "upgrade --from HEAD r/infra";

pub fn git(sandbox: &Sandbox, folder: &str, words: &str) {
    let settings = "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false -c protocol.file.allow=always";
    let words = settings.split(' ').chain(words.split(' '));
    let ran = sandbox.start("git").current_dir(sandbox.path(folder)).args(words).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}

fn each(name: &str, keys: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{ for_each = {keys} }}\n")
}

#[test]
fn a_file_is_there_however_its_path_is_computed() {
    let sandbox = Sandbox::new();
    let root = [
        "variable \"dir\" {}\nvariable \"kind\" { default = \"teams\" }\n".to_owned(),
        "module \"m\" { source = \"./m\" }\n".to_owned(),
        each("variable", r#"fileset(var.dir, "*.yaml")"#),
        each("parent", r#"fileset("${path.module}/..", "teams/*.yaml")"#),
        each("joined", r#"fileset("${path.module}/../${var.kind}", "*.yaml")"#),
        each("absolute_link", r#"fileset("link", "*.yaml")"#),
        each("template", r#"toset([templatefile("backend.tf.tftpl", { name = abspath(".") })])"#),
    ];
    sandbox.write("r/infra/main.tf", root.concat());
    sandbox.write("r/infra/backend.tf.tftpl", "${name}");
    sandbox.write("r/infra/terraform.tfvars", "dir = \"../teams\"");
    let child = each("root", r#"fileset("${path.root}/../teams", "*")"#)
        + &each("cwd", r#"fileset("../teams", "*")"#);
    sandbox.write("r/infra/m/main.tf", child);
    sandbox.write("r/teams/a.yaml", "");
    let gone = sandbox.write("r/teams/org.tfstate.yaml", "");
    symlink(sandbox.path("r/teams"), sandbox.path("r/infra/link")).unwrap();
    commit(&sandbox, "r", ".");
    fs::remove_file(gone).unwrap();
    sandbox.tfprobe(UPGRADE).exits(1).says("6 of 13 objects").does_not_say("warning");
}

#[test]
fn outputs_alone_are_nothing_to_keep() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "r/infra/main.tf",
        each("db", "{}") + "output \"all\" { value = terraform_data.db }",
    );
    commit(&sandbox, "r", ".");
    sandbox.tfprobe(UPGRADE).exits(2).says("COULD NOT RUN").says("it created nothing");
}

#[test]
fn each_side_has_its_own_variable_file_and_its_secrets_stay_hidden() {
    let sandbox = Sandbox::new();
    let main = "variable \"key\" { sensitive = true }\nresource \"terraform_data\" \"db\" { triggers_replace = nonsensitive(var.key) }";
    sandbox.write("r/infra/main.tf", main);
    sandbox.write("r/prod.tfvars", "key = \"hunter-old\"");
    commit(&sandbox, "r", ".");
    sandbox.write("r/prod.tfvars", "key = \"hunter-new\"");
    let ended = sandbox.tfprobe(&format!("{UPGRADE} --var-file r/prod.tfvars")).exits(1);
    ended.does_not_say("warning").does_not_say("hunter");
    assert!(!sandbox.read("tfprobe-report/results.json").contains("hunter"));
}

#[test]
fn what_a_side_lacks_makes_the_verdict_unsure_only_if_it_is_read() {
    let sandbox = Sandbox::new();
    let elsewhere = sandbox.write("elsewhere/a", "");
    let keys = format!(
        r#"setunion(fileset("link", "*"), fileset("../../beyond", "*"), fileset("../vendor", "*"), fileset("../build", "*"), [filemd5({elsewhere:?})])"#
    );
    sandbox.write("r/infra/main.tf", each("a", &keys) + "variable \"zone\" {}");
    sandbox.write("r/.gitignore", "*.local\nbuild/\nunread/\nown.auto.tfvars\n");
    sandbox.write("r/infra/own.auto.tfvars", "zone = 3");
    sandbox.write("beyond/a", "");
    fs::File::create(sandbox.write("r/unread/blob", "")).unwrap().set_len(1 << 30).unwrap();
    symlink("../../elsewhere", sandbox.path("r/infra/link")).unwrap();
    commit(&sandbox, "r", ".");
    git(&sandbox, "r", &format!("update-index --add --cacheinfo 160000,{},vendor", "1".repeat(40)));
    git(&sandbox, "r", "commit -qm submodule");
    sandbox.write("r/infra/zone.auto.tfvars", "zone = 1");
    sandbox.write("r/settings.local", "");
    sandbox.write("r/pulled.json", r#"{"serial": 1, "lineage": "x"}"#);
    sandbox.write("mine.tfvars", "zone = 2");
    fs::File::create(sandbox.write("r/build/blob", "")).unwrap().set_len(1 << 30).unwrap();
    let ended = sandbox
        .tfprobe(&format!("{UPGRADE} --var-file mine.tfvars"))
        .exits(3)
        .does_not_say("warning");
    let gaps = ended
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("    "))
        .filter(|line| !line.starts_with(' '));
    assert_eq!(
        Vec::from_iter(gaps),
        ["infra/zone.auto.tfvars", "build", "infra/link", "vendor", "vendor", "../../beyond"]
    );
    for name in ["results.json", "report.md", "report.html", "junit.xml"] {
        assert!(
            sandbox
                .read(&format!("tfprobe-report/{name}"))
                .contains("git neither tracks nor ignores"),
            "{name}"
        );
    }
}

#[test]
fn the_old_side_has_a_removed_submodule_and_the_line_ends_of_its_own_commit() {
    let sandbox = Sandbox::new();
    sandbox.write("sub/a.yaml", "");
    commit(&sandbox, "sub", ".");
    let text = "resource \"terraform_data\" \"text\" { triggers_replace = file(\"a.txt\") }";
    sandbox.write("r/infra/main.tf", each("team", r#"fileset("../teams", "*.yaml")"#) + text);
    sandbox.write("r/infra/a.txt", "one\n");
    commit(&sandbox, "r", ".");
    git(&sandbox, "r", "submodule -q add --name other ../sub teams");
    git(&sandbox, "r", "commit -qm submodule");
    git(&sandbox, "r", "rm -q teams");
    sandbox.write("r/.gitattributes", "*.txt text eol=crlf");
    sandbox.write("r/infra/a.txt", "one\r\n");
    let before = snapshot(&sandbox.path("r"));
    sandbox.tfprobe(UPGRADE).exits(1).says("2 of 2 objects").does_not_say("warning");
    assert!(snapshot(&sandbox.path("r")) == before);
}

#[test]
fn a_root_module_behind_a_link_that_has_changed_is_refused() {
    let sandbox = Sandbox::new();
    for name in ["blue", "green"] {
        sandbox.write(&format!("r/{name}/main.tf"), each(name, "{ a = 1 }"));
    }
    symlink("blue", sandbox.path("r/infra")).unwrap();
    commit(&sandbox, "r", ".");
    fs::remove_file(sandbox.path("r/infra")).unwrap();
    symlink("green", sandbox.path("r/infra")).unwrap();
    sandbox.tfprobe(UPGRADE).exits(2).says("is the folder green now, but was blue at HEAD");
}

#[test]
fn no_write_reaches_the_users_files_through_a_link() {
    let sandbox = Sandbox::new();
    let write =
        "provisioner \"local-exec\" { command = \"echo changed | tee inside outside ../plain\" }";
    sandbox.write("r/infra/main.tf", format!("resource \"terraform_data\" \"a\" {{\n{write}\n}}"));
    symlink(sandbox.write("r/mine", "mine"), sandbox.path("r/infra/inside")).unwrap();
    symlink(sandbox.write("mine", "mine"), sandbox.path("r/infra/outside")).unwrap();
    sandbox.write("r/plain", "mine");
    commit(&sandbox, "r", ".");
    sandbox.tfprobe(&format!("{UPGRADE} --allow-real")).exits(0);
    assert_eq!(["r/mine", "mine", "r/plain"].map(|it| sandbox.read(it)), ["mine"; 3]);
}

#[test]
fn an_empty_heredoc_hides_no_provisioner() {
    let sandbox = Sandbox::new();
    let heredoc = |name, text| format!("variable \"{name}\" {{\n default = <<EOT\n{text}EOT\n}}\n");
    let risky = "resource \"terraform_data\" \"p\" {\n provisioner \"local-exec\" { command = \"true\" }\n}\n";
    sandbox.write("r/infra/main.tf", heredoc("a", "") + risky + &heredoc("b", "hello\n"));
    commit(&sandbox, "r", ".");
    sandbox.tfprobe(UPGRADE).exits(2).says("a provisioner");
}
