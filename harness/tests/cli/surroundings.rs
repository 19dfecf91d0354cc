//! Machines as people have them: version managers, proxies, Docker contexts and private modules.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};

use sha2::{Digest, Sha256};

use crate::support::{Ended, Sandbox, TWO_RESOURCES, program};

fn sandbox() -> Sandbox {
    Sandbox::with(
        TWO_RESOURCES,
        "step \"a\" {\n command = \"plan\"\n expect { others = \"create\" }\n}",
    )
}

#[test]
fn the_engine_behind_a_wrapper_or_a_version_manager_is_used() {
    let (old, new) = (program("terraform", "1.5.7"), program("terraform", "1.15.5"));
    let shims = [
        // As hashicorp/setup-terraform's wrapper, which also adds lines of its own.
        "echo '[command]terraform-bin'; \"${TERRAFORM_CLI_PATH:?}\" \"$@\"; echo '::debug::done'"
            .to_owned(),
        // As tfenv, which has a default for a folder that names no version.
        format!(
            "[ -e .terraform-version ] && exec '{}' \"$@\"; exec '{}' \"$@\"",
            old.display(),
            new.display()
        ),
    ];
    for shim in shims {
        let sandbox = sandbox();
        sandbox.write(".terraform-version", "1.5.7\n");
        sandbox.script("bin/terraform", &shim);
        for engine in ["terraform@1.5.7", "bin/terraform"] {
            let mut run = sandbox.command(["run", "s", "--engine", engine]);
            run.env("TFPROBE_CACHE", sandbox.path("cache")).env("PATH", sandbox.path("bin"));
            Ended::of(run.env("TERRAFORM_CLI_PATH", &old)).exits(0);
            assert_eq!(sandbox.results()["cases"][0]["engine"]["version"], "1.5.7", "{shim}");
        }
    }
}

/// A server on loopback that refuses every request, and the first line of each.
fn refusing_server() -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, lines)) = (listener.local_addr().unwrap().to_string(), mpsc::channel());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let mut reader = BufReader::new(&socket);
            let start = reader.fill_buf().map(|it| String::from_utf8_lossy(it).into_owned());
            let _ = sender
                .send(start.unwrap_or_default().lines().next().unwrap_or_default().to_owned());
            let _ = socket.write_all(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n");
        }
    });
    (address, lines)
}

fn without_proxies(mut command: Command) -> Command {
    for name in ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command
}

#[test]
fn a_download_takes_https_proxy_before_a_socks_proxy_and_honours_no_proxy() {
    let ((proxy, proxied), (mirror, direct)) = (refusing_server(), refusing_server());
    let ((socks, asked_socks), sandbox) = (refusing_server(), sandbox());
    let run = |no_proxy: &str| {
        let mut run = without_proxies(sandbox.command(["run", "s"]));
        run.env("TFPROBE_CACHE", sandbox.path("cache")).env("PATH", sandbox.path("bin"));
        run.env("TFPROBE_MIRROR", format!("https://{mirror}")).env("NO_PROXY", no_proxy);
        run.env("ALL_PROXY", format!("socks5://{socks}"))
            .env("HTTPS_PROXY", format!("http://{proxy}"));
        Ended::of(&mut run).exits(2);
        [&proxied, &direct, &asked_socks].map(|lines| lines.try_iter().next().is_some())
    };
    assert_eq!(run(""), [true, false, false]);
    proxied.try_iter().for_each(drop);
    assert_eq!(run("127.0.0.1"), [false, true, false]);
}

#[test]
fn a_cluster_is_reached_through_the_proxy_that_its_kubeconfig_names() {
    let ((proxy, proxied), (server, _)) = (refusing_server(), refusing_server());
    let sandbox = Sandbox::with(TWO_RESOURCES, "cluster = true\nstep \"a\" {}");
    let cluster = serde_json::json!({
        "server": format!("https://{server}"), "proxy-url": format!("http://{proxy}"), "insecure-skip-tls-verify": true,
    });
    let kubeconfig = serde_json::json!({
        "current-context": "c",
        "contexts": [{ "name": "c", "context": { "cluster": "c" } }],
        "clusters": [{ "name": "c", "cluster": cluster }],
    });
    sandbox.write("kubeconfig", kubeconfig.to_string());
    sandbox
        .tfprobe("run s --kubeconfig kubeconfig")
        .exits(2)
        .says("cannot reach the kubeconfig's cluster");
    assert_eq!(proxied.try_recv().unwrap(), format!("CONNECT {server} HTTP/1.1"));
}

#[test]
fn docker_is_found_through_its_context_and_tls_without_certificates_is_no_panic() {
    let sandbox = Sandbox::new();
    let doctor = |variables: &[(&str, &str)]| {
        let mut doctor = sandbox.command(["doctor"]);
        doctor
            .env_remove("DOCKER_HOST")
            .env_remove("DOCKER_CERT_PATH")
            .env("DOCKER_CONFIG", sandbox.path("docker"));
        Ended::of(doctor.envs(variables.iter().copied())).exits(0)
    };
    let (listener, (sender, asked)) =
        (UnixListener::bind(sandbox.path("d.sock")).unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let head = BufReader::new(&socket)
                .lines()
                .map_while(Result::ok)
                .take_while(|it| !it.is_empty());
            let _ = sender.send(head.collect::<String>());
            let _ = socket
                .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\n[]");
        }
    });
    let context = serde_json::json!({ "Endpoints": { "docker": { "Host": format!("unix://{}", sandbox.path("d.sock").display()) } } });
    let meta = format!("docker/contexts/meta/{}/meta.json", hex::encode(Sha256::digest("mine")));
    sandbox.write(&meta, context.to_string());
    doctor(&[("DOCKER_CONTEXT", "mine")]).says("the daemon answers");
    assert!(asked.try_recv().unwrap().contains("/containers/json"));

    let host = format!("tcp://{}", refusing_server().0);
    doctor(&[("DOCKER_HOST", &host), ("DOCKER_TLS_VERIFY", "1")]).says("cannot reach Docker");
}

#[test]
fn a_private_module_is_fetched_with_the_users_git_settings_and_nothing_else_gets_their_home() {
    let configuration = r#"module "private" { source = "git::file:///nowhere/private.git" }"#;
    let scenario = r#"step "a" {
      exec = ["sh", "-c", "test ! -e $HOME/.gitconfig"]
      expect { actions = { "module.private.terraform_data.a" = "create" } }
    }"#;
    let sandbox = Sandbox::with(configuration, scenario);
    sandbox.write("repositories/private.git/main.tf", r#"resource "terraform_data" "a" {}"#);
    let commit = "cd repositories/private.git && git init -q && git add . && \
                  git -c user.name=t -c user.email=t@example.invalid commit -qm one";
    Ended::of(&mut sandbox.through_shell(commit)).exits(0);
    let real = sandbox.path("repositories");
    sandbox.write(
        "home/.gitconfig",
        format!("[url \"file://{}/\"]\ninsteadOf = file:///nowhere/\n", real.display()),
    );
    program("tofu", "1.11.5");
    Ended::of(sandbox.command(["run", "s"]).env("HOME", sandbox.path("home"))).exits(0);
}

#[test]
fn a_provider_that_is_pinned_to_a_pre_release_gets_that_one() {
    let required = r#"terraform {
      required_providers {
        null = { source = "hashicorp/null", version = "4.0.0-beta1" }
      }
    }
    resource "null_resource" "a" {}"#;
    let sandbox = Sandbox::with(required, "step \"a\" { command = \"plan\" }");
    sandbox.write("installs/main.tf", r#"resource "null_resource" "a" {}"#);
    sandbox.write("installs/it.probe.hcl", "question = \"q\"\nstep \"a\" { command = \"plan\" }");
    sandbox.tfprobe("run installs").exits(0);
    let installed = crate::support::cache().join("providers/registry.terraform.io/hashicorp/null");
    let any = std::fs::read_dir(installed).unwrap().next().unwrap().unwrap().path();
    let mirror = sandbox.path("mirror/registry.terraform.io/hashicorp/null");
    std::fs::create_dir_all(&mirror).unwrap();
    for version in ["4.0.0-beta1", "4.0.0"] {
        std::os::unix::fs::symlink(&any, mirror.join(version)).unwrap();
    }
    sandbox.tfprobe("run s --plugin-dir mirror").exits(0);
    assert_eq!(sandbox.results()["cases"][0]["providers"]["hashicorp/null"], "4.0.0-beta1");
}
