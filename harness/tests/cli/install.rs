//! Getting programs, from a mirror of the makers' release sites on loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, mpsc};

use nix::sys::signal::Signal;
use sha2::{Digest, Sha256};

use crate::support::{Ended, Running, Sandbox, TWO_RESOURCES, eventually, program};

const TOFU: &str = "/github.com/opentofu/opentofu/releases/download/v1.11.5";

pub fn platform() -> (&'static str, &'static str) {
    (
        if cfg!(target_os = "macos") { "darwin" } else { "linux" },
        if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" },
    )
}

/// Stands in for a hundred megabytes of the real program.
fn launcher(name: &str, version: &str) -> Vec<u8> {
    format!("#!/bin/sh\nexec '{}' \"$@\"\n", program(name, version).display()).into_bytes()
}

fn sum(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn engine_release(folder: &str, name: &str, version: &str) -> BTreeMap<String, Vec<u8>> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (file, bytes) in [("LICENSE", Vec::new()), (name, launcher(name, version))] {
        zip.start_file(file, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    let (zip, (os, arch)) = (zip.finish().unwrap().into_inner(), platform());
    let file = format!("{name}_{version}_{os}_{arch}.zip");
    let sums = format!("{}  {name}_{version}_other.zip\n{}  {file}\n", sum(b""), sum(&zip));
    [
        (format!("{folder}/{file}"), zip),
        (format!("{folder}/{name}_{version}_SHA256SUMS"), sums.into_bytes()),
    ]
    .into()
}

/// A run with a cache of its own, and nothing on PATH but the sandbox's `bin`.
fn cold_run(mirror: SocketAddr, sandbox: &Sandbox, args: &str) -> std::process::Command {
    let mut command = sandbox.command(args.split(' '));
    command.env("TFPROBE_CACHE", sandbox.path("cache")).env("PATH", sandbox.path("bin"));
    command.env("NO_PROXY", "127.0.0.1").env("TFPROBE_MIRROR", format!("http://{mirror}"));
    command
}

/// Starts a run whose download gets half of the archive. It stalls until the socket is dropped.
fn half_a_download(sandbox: &Sandbox) -> (Running, TcpStream) {
    let (files, listener) =
        (engine_release(TOFU, "tofu", "1.11.5"), TcpListener::bind("127.0.0.1:0").unwrap());
    let run = Running::start(&mut cold_run(listener.local_addr().unwrap(), sandbox, "run s"));
    let (sender, stalled) = mpsc::channel();
    std::thread::spawn(move || {
        for mut socket in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&socket).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let body = &files[path];
            write!(socket, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            if path.ends_with(".zip") {
                socket.write_all(&body[..body.len() / 2]).unwrap();
                return sender.send(socket).unwrap();
            }
            socket.write_all(body).unwrap();
        }
    });
    (run, stalled.recv_timeout(std::time::Duration::from_secs(120)).unwrap())
}

#[track_caller]
fn assert_nothing_is_left(sandbox: &Sandbox) {
    let entries = std::fs::read_dir(sandbox.path("cache")).unwrap();
    assert_eq!(entries.map(|it| it.unwrap().file_name()).collect::<Vec<_>>(), ["install.lock"]);
    assert!(sandbox.leftovers().is_empty());
}

struct Mirror(Arc<tiny_http::Server>);

impl Mirror {
    fn serve(files: BTreeMap<String, Vec<u8>>) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let shared = server.clone();
        std::thread::spawn(move || {
            for request in shared.incoming_requests() {
                let found = files.get(request.url());
                let response = tiny_http::Response::from_data(found.cloned().unwrap_or_default());
                let _ = request.respond(response.with_status_code(if found.is_some() {
                    200
                } else {
                    404
                }));
            }
        });
        Self(server)
    }

    fn command(&self, sandbox: &Sandbox, args: &str) -> std::process::Command {
        cold_run(self.0.server_addr().to_ip().unwrap(), sandbox, args)
    }

    fn run(&self, sandbox: &Sandbox, args: &str) -> Ended {
        Ended::of(&mut self.command(sandbox, args))
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

fn sandbox() -> Sandbox {
    Sandbox::with(TWO_RESOURCES, "step \"a\" {}")
}

#[test]
fn engines_are_downloaded_once_and_then_work_offline() {
    let mut files = engine_release(TOFU, "tofu", "1.11.5");
    files.extend(engine_release("/releases.hashicorp.com/terraform/1.5.7", "terraform", "1.5.7"));
    let (mirror, sandbox) = (Mirror::serve(files), sandbox());
    mirror.run(&sandbox, "run s").exits(0).says("downloading tofu_1.11.5");
    assert!(
        !sandbox.path("cache/programs/terraform").exists(),
        "Terraform is fetched only when asked for"
    );
    mirror
        .run(&sandbox, "run s --engine terraform@1.5.7")
        .exits(0)
        .says("downloading terraform_1.5.7");
    Mirror::serve([].into())
        .run(&sandbox, "run s --engine tofu --engine terraform@1.5.7")
        .exits(0)
        .does_not_say("downloading");
}

#[test]
fn the_latest_release_is_the_newest_that_is_not_a_pre_release() {
    let mut files = engine_release(TOFU, "tofu", "1.11.5");
    files.extend(engine_release("/releases.hashicorp.com/terraform/1.5.7", "terraform", "1.5.7"));
    files.insert(
        "/get.opentofu.org/tofu/api.json".into(),
        br#"{"versions": [{"id": "1.12.0-rc1"}, {"id": "1.9.1"}, {"id": "1.11.5"}]}"#.into(),
    );
    files.insert(
        "/releases.hashicorp.com/terraform/index.json".into(),
        br#"{"versions": {"1.5.7": {}, "1.6.0-alpha1": {}}}"#.into(),
    );
    Mirror::serve(files)
        .run(&sandbox(), "run s --engine tofu@latest --engine terraform@latest")
        .exits(0)
        .says("tofu 1.11.5; terraform 1.5.7");
}

#[test]
fn a_wrong_checksum_installs_nothing() {
    let mut files = engine_release(TOFU, "tofu", "1.11.5");
    files.iter_mut().find(|(name, _)| name.ends_with(".zip")).unwrap().1.push(0);
    let sandbox = sandbox();
    Mirror::serve(files).run(&sandbox, "run s").exits(2).says("not the published");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn a_corrupt_archive_or_a_page_in_place_of_the_checksums_installs_nothing() {
    let page = b"<html>\nPlease sign in\n</html>".to_vec();
    for (sums, message) in [
        (sum(&page).into_bytes(), "cannot unpack tofu_1.11.5"),
        (page.clone(), "has no checksum for"),
    ] {
        let mut files = engine_release(TOFU, "tofu", "1.11.5");
        for (name, bytes) in &mut files {
            bytes.clone_from(if name.ends_with(".zip") { &page } else { &sums });
        }
        let sandbox = sandbox();
        Mirror::serve(files).run(&sandbox, "run s").exits(2).says(message);
        assert_nothing_is_left(&sandbox);
    }
}

#[test]
fn a_truncated_download_installs_nothing() {
    let sandbox = sandbox();
    let (mut run, socket) = half_a_download(&sandbox);
    drop(socket);
    run.wait().exits(2).says(".zip: it broke off after");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn a_signal_ends_a_stalled_download() {
    let sandbox = sandbox();
    let (mut run, _socket) = half_a_download(&sandbox);
    run.end(Signal::SIGINT).exits(130);
    assert_nothing_is_left(&sandbox);
}

#[test]
fn a_run_that_waits_for_the_cache_takes_over_from_one_that_is_killed() {
    let (mirror, sandbox) = (Mirror::serve(engine_release(TOFU, "tofu", "1.11.5")), sandbox());
    let (mut first, _socket) = half_a_download(&sandbox);
    let log = std::fs::File::create(sandbox.path("log")).unwrap();
    let mut second = mirror.command(&sandbox, "run s");
    let mut second = second.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    eventually("the wait", || sandbox.read("log").contains("waiting for another install"));
    first.end(Signal::SIGKILL);
    assert!(second.wait().unwrap().success(), "{}", sandbox.read("log"));
    assert!(!sandbox.path("cache/staging").exists());
}

#[test]
fn a_cold_cache_without_a_network_says_what_to_install() {
    Mirror::serve([].into())
        .run(&sandbox(), "run s")
        .exits(2)
        .says("install tofu 1.11.5 on PATH")
        .says("opentofu=1.11.5");
}

#[test]
fn a_program_on_path_is_used_only_if_it_matches() {
    let (mirror, sandbox) = (Mirror::serve([].into()), sandbox());
    for name in ["tofu", "terraform"] {
        sandbox.script(
            &format!("bin/{name}"),
            &format!("exec '{}' \"$@\"", program("tofu", "1.11.5").display()),
        );
    }
    mirror.run(&sandbox, "run s").exits(0);
    mirror.run(&sandbox, "run s --engine tofu@1.9.1").exits(2).says("tofu 1.9.1 is not installed");
    mirror
        .run(&sandbox, "run s --engine terraform@1.11.5")
        .exits(2)
        .says("terraform 1.11.5 is not installed");
}

#[test]
fn two_runs_share_one_cold_cache() {
    let (mirror, sandbox) = (Mirror::serve(engine_release(TOFU, "tofu", "1.11.5")), sandbox());
    let mut runs = ["a", "b"]
        .map(|out| Running::start(&mut mirror.command(&sandbox, &format!("run s --out {out}"))));
    let texts = runs.each_mut().map(|run| run.wait().exits(0).text());
    assert_eq!(texts.concat().matches("downloading").count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn the_control_plane_is_downloaded_too() {
    let (mut files, (_, arch)) = (engine_release(TOFU, "tofu", "1.11.5"), platform());
    for name in ["kube-apiserver", "kube-controller-manager"] {
        let (path, bytes) = (
            format!("/dl.k8s.io/release/v1.34.3/bin/linux/{arch}/{name}"),
            launcher(name, "1.34.3"),
        );
        files.extend([(format!("{path}.sha256"), sum(&bytes).into_bytes()), (path, bytes)]);
    }
    let (name, bytes) = (format!("etcd-v3.4.16-linux-{arch}"), launcher("etcd", "3.4.16"));
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    let mut header = tar::Header::new_gnu();
    header.set_size(bytes.len() as u64);
    tar.append_data(&mut header, format!("{name}/etcd"), &bytes[..]).unwrap();
    let archive = tar.into_inner().unwrap().finish().unwrap();
    let folder = "/github.com/etcd-io/etcd/releases/download/v3.4.16";
    files.insert(
        format!("{folder}/SHA256SUMS"),
        format!("{}  {name}.tar.gz\n", sum(&archive)).into_bytes(),
    );
    files.insert(format!("{folder}/{name}.tar.gz"), archive);
    let sandbox = Sandbox::with(TWO_RESOURCES, "cluster = true\nstep \"a\" {}");
    let mirror = Mirror::serve(files);
    mirror.run(&sandbox, "run s --cluster native").exits(0).says("Kubernetes v1.34.3");

    sandbox.script("cache/programs/etcd/3.4.16/etcd", "echo 'no space left' >&2; exit 1");
    mirror.run(&sandbox, "run s --cluster native").exits(2).says("etcd died").says("no space left");
}
