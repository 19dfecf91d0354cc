//! The script behind the GitHub Action, against a mock of GitHub on loopback.

use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use tiny_http::{Method, Request, Response, Server};

use crate::support::{Ended, Sandbox, commit, repository};

const MARKER: &str = "<!-- tfprobe check -->";

/// One pull request's comments, and one release of the Action's own repository.
struct GitHub {
    server: Arc<Server>,
    comments: Arc<Mutex<Vec<Json>>>,
}

impl GitHub {
    /// The token `write` may comment, and any other may only read.
    fn start(archive: Vec<u8>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let by_a_person = |id| json!({ "id": id, "user": { "type": "User", "login": "a" }, "body": format!("{MARKER} quoted") });
        let comments = Arc::new(Mutex::new(Vec::from_iter((0..130).map(by_a_person))));
        let (requests, all) = (server.clone(), comments.clone());
        std::thread::spawn(move || {
            for mut request in requests.incoming_requests() {
                let (status, body) = answer(&mut request, &mut all.lock().unwrap(), &archive);
                request.respond(Response::from_data(body).with_status_code(status)).unwrap();
            }
        });
        Self { server, comments }
    }

    fn own_comments(&self) -> Vec<String> {
        let all = self.comments.lock().unwrap();
        all[130..].iter().map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }

    fn script(&self, sandbox: &Sandbox) -> Command {
        let mut script = sandbox.start(repository().join(".github/action.sh"));
        let url = format!("http://{}", self.server.server_addr());
        let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
        script.envs([
            ("GITHUB_API_URL", &*url),
            ("GITHUB_SERVER_URL", &url),
            ("PATH", &path),
            ("NO_PROXY", "*"),
        ]);
        script.envs([
            ("GITHUB_REPOSITORY", "team/infra"),
            ("PULL_REQUEST", "7"),
            ("TOKEN", "write"),
        ]);
        script.envs([
            ("ACTION_REPOSITORY", "owner/tfprobe"),
            ("ACTION_REF", "v1"),
            ("ARGUMENTS", "--base\nHEAD"),
        ]);
        script
            .env("GITHUB_STEP_SUMMARY", sandbox.write("summary", ""))
            .env("RUNNER_TEMP", sandbox.path("runner"));
        script
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(request: &mut Request, comments: &mut Vec<Json>, archive: &[u8]) -> (u16, Vec<u8>) {
    let may_write = request
        .headers()
        .iter()
        .any(|header| header.field.equiv("Authorization") && header.value == "Bearer write");
    let sent: Json = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let (url, issues) = (request.url(), "/repos/team/infra/issues/");
    let is_released = url.starts_with("/owner/tfprobe/releases/download/v1/tfprobe-");
    match (request.method(), url.strip_prefix(issues)) {
        (Method::Get, None) if is_released && url.ends_with(".sha256") => {
            (200, format!("{}  file\n", hex::encode(Sha256::digest(archive))).into())
        }
        (Method::Get, None) if is_released => (200, archive.to_vec()),
        (Method::Get, Some(rest))
            if let Some(page) = rest.strip_prefix("7/comments?per_page=100&page=") =>
        {
            let page =
                comments.chunks(100).nth(page.parse::<usize>().unwrap() - 1).unwrap_or_default();
            (200, json!(page).to_string().into())
        }
        (Method::Post, Some("7/comments")) if may_write => {
            comments.push(
                json!({ "id": comments.len(), "user": { "type": "Bot" }, "body": sent["body"] }),
            );
            (201, b"{}".into())
        }
        (Method::Patch, Some(rest)) if may_write => {
            comments[rest.strip_prefix("comments/").unwrap().parse::<usize>().unwrap()]["body"] =
                sent["body"].clone();
            (200, b"{}".into())
        }
        _ => (if url.starts_with(issues) { 403 } else { 404 }, Vec::new()),
    }
}

fn with_tfprobe_on_path() -> (Sandbox, GitHub) {
    let sandbox = Sandbox::new();
    sandbox.script("bin/tfprobe", &format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_tfprobe")));
    sandbox.write("my $(module)/main.tf", "resource \"terraform_data\" \"a\" {}");
    commit(&sandbox, "my $(module)", ".");
    sandbox.write("my $(module)/main.tf", "resource \"terraform_data\" \"b\" {}");
    (sandbox, GitHub::start(Vec::new()))
}

#[test]
fn it_writes_the_summary_and_ends_with_the_commands_status() {
    let (sandbox, github) = with_tfprobe_on_path();
    let action = |command, arguments: &str| {
        Ended::of(github.script(&sandbox).envs([("COMMAND", command), ("ARGUMENTS", arguments)]))
    };
    let fixture = repository().join("crates/analysis/fixtures/feature-flag-off");
    let why = format!("{}/plan.json\r\n\n--fail-on\ndelete", fixture.display());
    action("why", &why).exits(1);
    assert!(sandbox.read("summary").contains("with_gateway"));
    action("why", &format!("{why}\n--allow\nmodule.network")).exits(0);

    action("upgrade", "--from\nHEAD\nmy $(module)\n").exits(1).says("NOT SAFE");
    assert!(sandbox.read("summary").contains("terraform_data.a"));
    action("run", "").exits(2).says("why, upgrade or impact");
    assert!(github.own_comments().is_empty());
}

#[test]
fn it_checks_by_default_and_keeps_one_comment_up_to_date() {
    let (sandbox, github) = with_tfprobe_on_path();
    let check = |name, value| {
        Ended::of(
            github.script(&sandbox).current_dir(sandbox.path("my $(module)")).env(name, value),
        )
    };
    let the_comment = || <[String; 1]>::try_from(github.own_comments()).unwrap()[0].clone();
    check("TOKEN", "of-a-fork").exits(1).says("::warning::The comment could not be written");
    check("ARGUMENTS", "--base=HEAD\n--shard=1/1").exits(1);
    assert!(
        github.own_comments().is_empty() && sandbox.read("summary").contains("terraform_data.a")
    );

    check("TOKEN", "write").exits(1).does_not_say("::warning::");
    assert!(the_comment().contains("NOT SAFE"));
    sandbox.write("my $(module)/main.tf", "resource \"terraform_data\" \"a\" { input = 1 }");
    check("TOKEN", "write").exits(0);
    assert!(the_comment().contains("1 safe"));
    check("ARGUMENTS", "--base=no-such-branch").exits(2);
    assert!(the_comment().contains("could not run"));
}

#[test]
fn it_installs_a_release_by_its_checksum_and_builds_only_if_there_is_none() {
    let sandbox = Sandbox::new();
    sandbox.script("packed/tfprobe", "echo the release ran");
    let archive = duct::cmd!("tar", "-cz", "tfprobe")
        .dir(sandbox.path("packed"))
        .stdout_capture()
        .run()
        .unwrap();
    let github = GitHub::start(archive.stdout);
    sandbox.script("bin/cargo", "echo cargo \"$1\" was asked; exit 7");
    let action = |name, value| {
        let path = format!("{}:/usr/bin:/bin", sandbox.path("bin").display());
        Ended::of(
            github.script(&sandbox).env("PATH", path).env("COMMAND", "impact").env(name, value),
        )
    };
    action("SHA256", "0123").exits(2).says("does not have the checksum").does_not_say("cargo");
    action("ACTION_REF", "main").exits(7).says("cargo install was asked");
    action("ACTION_REF", "v1").exits(0).says("the release ran").does_not_say("cargo");
}
