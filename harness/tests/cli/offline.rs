//! Nothing gets out of a simulation, and nothing of the user's gets to a simulated provider. Every
//! listener here is the test's own, on loopback.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::{Ended, Sandbox, cache, program, requires};

/// The user `nobody`.
const UNPRIVILEGED: u32 = 65534;

/// Starts a listener that closes each connection at once. Returns its port, and a count of the
/// connections.
fn listener() -> (u16, Arc<AtomicUsize>) {
    let (listener, count) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<AtomicUsize>::default());
    let (port, of_thread) = (listener.local_addr().unwrap().port(), count.clone());
    std::thread::spawn(move || {
        for _connection in listener.incoming() {
            of_thread.fetch_add(1, Ordering::SeqCst);
        }
    });
    (port, count)
}

/// A scenario for each way out: a provider, the engine itself, and a program.
fn ways_out(ports: [u16; 3]) -> Sandbox {
    let (sandbox, [provider, engine, exec]) = (Sandbox::new(), ports);
    let certificate = format!(
        "{}data \"tls_certificate\" \"it\" {{ url = \"tls://127.0.0.1:{provider}\" }}",
        requires("tls", "4.3.0")
    );
    let state = format!(
        "data \"terraform_remote_state\" \"it\" {{\n backend = \"http\"\n\
         config = {{ address = \"http://127.0.0.1:{engine}\", retry_max = 0 }}\n}}"
    );
    let connect =
        format!("exec = [\"bash\", \"-c\", \"exec 3<>/dev/tcp/127.0.0.1/{exec}; read <&3\"]");
    for (name, main, more) in
        [("provider", &*certificate, ""), ("engine", &state, ""), ("exec", "", &connect)]
    {
        sandbox.write(&format!("s/{name}/main.tf"), main);
        let step = format!("step \"a\" {{\ncommand = \"plan\"\nmay_fail = true\n{more}\n}}");
        sandbox
            .write(&format!("s/{name}/{name}.probe.hcl"), format!("question = \"Out?\"\n{step}"));
    }
    sandbox
}

fn has_namespaces() -> bool {
    duct::cmd!("unshare", "-Urn", "true").stderr_null().run().is_ok()
}

#[test]
fn neither_a_provider_nor_the_engine_nor_a_program_reaches_a_listener() {
    let listeners = [(); 3].map(|()| listener());
    let arrivals = || listeners.each_ref().map(|it| it.1.swap(0, Ordering::SeqCst) > 0);
    let sandbox = ways_out(listeners.each_ref().map(|it| it.0));
    sandbox.tfprobe("run s").exits(0);
    assert_eq!(arrivals(), [true; 3], "without --simulate each gets through");

    let simulate = |command: &mut std::process::Command, mechanism: &str| {
        let ended = Ended::of(command.env("TFPROBE_LOG", "info")).exits(0);
        ended.says(&format!("mechanism={mechanism}"));
        assert_eq!(arrivals(), [false; 3], "{mechanism}");
        // The provider was seen to need the network, and so its answer was invented.
        let cases = sandbox.results()["cases"].take();
        let lookup =
            cases.as_array().unwrap().iter().find(|it| it["scenario"] == "provider").unwrap();
        assert!(lookup["steps"][0]["observation"]["failed"].is_null(), "{lookup}");
    };
    let arguments = ["run", "s", "--simulate"];
    if !has_namespaces() {
        return simulate(&mut sandbox.command(arguments), "seccomp");
    }
    simulate(&mut sandbox.command(arguments), "namespace");
    // In a user namespace of the test's own, further ones can be forbidden.
    let forbid = "echo 0 >/proc/sys/user/max_user_namespaces && exec \"$0\" \"$@\"";
    let without_namespaces = || {
        let mut command = sandbox.start("unshare");
        command.args(["-Ur", "sh", "-c", forbid, env!("CARGO_BIN_EXE_tfprobe")]).args(arguments);
        command
    };
    simulate(&mut without_namespaces(), "seccomp");
    let refused = Ended::of(without_namespaces().env("TFPROBE_SANDBOX", "namespace"));
    refused.exits(2).says("cannot cut off the network");

    // Any other user has been unprivileged all along.
    if nix::unistd::geteuid().is_root() {
        let copy = |from: &std::path::Path, name: &str| {
            let to = sandbox.write(name, "");
            std::fs::remove_file(&to).unwrap();
            std::fs::hard_link(from, &to).or_else(|_| std::fs::copy(from, &to).map(drop)).unwrap();
            to
        };
        let tfprobe = copy(env!("CARGO_BIN_EXE_tfprobe").as_ref(), "bin/tfprobe");
        copy(&program("tofu", "1.11.5"), "bin/tofu");
        copy(&tls_program(), "plugins/terraform-provider-tls");
        std::fs::remove_dir_all(sandbox.path("tfprobe-report")).unwrap();
        for folder in ["", "tmp"] {
            std::fs::set_permissions(sandbox.path(folder), PermissionsExt::from_mode(0o777))
                .unwrap();
        }
        for mechanism in ["namespace", "seccomp"] {
            let mut command = sandbox.start(&tfprobe);
            command.args(arguments).args(["--engine", "bin/tofu", "--plugin-dir", "plugins"]);
            command.env("TFPROBE_CACHE", sandbox.path("cache")).env("TFPROBE_SANDBOX", mechanism);
            simulate(
                command.env("PATH", "/usr/bin:/bin").uid(UNPRIVILEGED).gid(UNPRIVILEGED),
                mechanism,
            );
        }
    }
}

fn tls_program() -> std::path::PathBuf {
    let main = format!(
        "{}resource \"tls_private_key\" \"a\" {{ algorithm = \"RSA\" }}",
        requires("tls", "4.3.0")
    );
    Sandbox::with(&main, "step \"a\" { command = \"plan\" }").tfprobe("run s").exits(0);
    let files = walkdir::WalkDir::new(cache().join("providers")).into_iter().flatten();
    let is_it = |path: &std::path::PathBuf| path.to_string_lossy().contains("/tls/4.3.0/");
    let is_program = |it: &walkdir::DirEntry| {
        it.file_name().to_string_lossy().starts_with("terraform-provider-")
    };
    files.filter(is_program).map(walkdir::DirEntry::into_path).find(is_it).unwrap()
}

#[test]
fn a_simulated_provider_gets_no_variable_and_no_home_of_the_users() {
    let sandbox = Sandbox::with(
        "resource \"tls_private_key\" \"a\" { algorithm = \"RSA\" }",
        "step \"a\" { command = \"plan\" }",
    );
    // A simulated provider can write only in the working copy, which is kept.
    let real = tls_program();
    let record = "{ export -p; echo \"$HOME\"/.*; } >>seen";
    sandbox
        .script("plugins/terraform-provider-tls", &format!("{record}\nexec '{}'", real.display()));
    sandbox.write("home/.canary-file", "");
    let run = |flags: &str| {
        let mut command = sandbox.command(
            format!("run s --keep --plugin-dir plugins --pass-env TOKEN{flags}").split(' '),
        );
        command.env("TOKEN", "canary-passed").env("AWS_SECRET_ACCESS_KEY", "canary-inherited");
        let said = Ended::of(command.env("HOME", sandbox.path("home"))).exits(0).stderr;
        let kept = said.split_once(": kept ").unwrap().1.lines().next().unwrap();
        sandbox.read(&format!("{kept}/seen"))
    };
    assert!(run("").contains("canary-passed"), "a real provider gets what is passed");
    let simulated = run(" --simulate");
    assert!(
        simulated.contains("TF_PLUGIN_MAGIC_COOKIE") && !simulated.contains("canary"),
        "{simulated}"
    );
}
