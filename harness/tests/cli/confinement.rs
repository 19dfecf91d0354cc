//! A simulation writes only in its own folders and reaches none of the user's sockets, whichever of
//! user namespaces and Landlock the machine has. Every file and socket here is the test's own.

use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;

use nix::libc;

use crate::support::{Ended, Sandbox, commit, requires};

/// What a machine may lack, as the system call that then fails.
const NO_NAMESPACES: libc::c_long = libc::SYS_unshare;
const NO_LANDLOCK: libc::c_long = libc::SYS_landlock_create_ruleset;
const NO_READ_ONLY_MOUNTS: libc::c_long = libc::SYS_mount_setattr;

/// Runs tfprobe as on a kernel that lacks these system calls.
fn without(sandbox: &Sandbox, calls: &[libc::c_long], arguments: &str) -> Ended {
    let instruction = |code: u32, k: u32, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut program = vec![instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for call in calls {
        program.push(instruction(libc::BPF_JMP | libc::BPF_JEQ, *call as u32, 1));
        program.push(instruction(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0));
    }
    program.push(instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    let install = move || {
        nix::sys::prctl::set_no_new_privs()?;
        let filter =
            libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
        // SAFETY: the kernel only reads the program, and copies it.
        let status =
            unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, 0, &filter) };
        Ok(nix::errno::Errno::result(status).map(drop)?)
    };
    let mut command = sandbox.command(arguments.split(' '));
    // SAFETY: the closure allocates nothing and takes no lock.
    Ended::of(unsafe { command.pre_exec(install) })
}

/// A program that tries the user's file and socket, and an archive that would overwrite a file.
fn meddling() -> (Sandbox, UnixListener) {
    let sandbox = Sandbox::new();
    let [kept, archive] = ["kept", "build.zip"].map(|name| sandbox.write(name, "the user's"));
    let listener = UnixListener::bind(sandbox.path("socket")).unwrap();
    listener.set_nonblocking(true).unwrap();
    let connect = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])";
    let script = format!(
        "rm -f '{}'; python3 -c '{connect}' '{}'\necho own > made && echo '{{\"zone\": \"a\"}}'",
        kept.display(),
        sandbox.path("socket").display()
    );
    sandbox.script("r/look.sh", &script);
    sandbox.write("r/src/f.py", "old");
    let main = format!(
        r#"data "external" "it" {{ program = ["./look.sh"] }}
        data "archive_file" "it" {{
          type        = "zip"
          source_dir  = "src"
          output_path = "{}"
        }}
        resource "terraform_data" "disk" {{ triggers_replace = data.external.it.result.zone }}
        resource "terraform_data" "function" {{ triggers_replace = filesha256(data.archive_file.it.output_path) }}"#,
        archive.display()
    );
    sandbox.write("r/main.tf", main);
    commit(&sandbox, "r", ".");
    (sandbox, listener)
}

const UPGRADE: &str = "upgrade --from HEAD r";

#[test]
fn a_program_runs_and_an_archive_is_made_but_neither_touches_anything_of_the_users() {
    let (sandbox, listener) = meddling();
    let is_untouched = || {
        let texts =
            ["kept", "build.zip"].map(|name| std::fs::read(sandbox.path(name)).unwrap_or_default());
        (texts.map(|text| text == b"the user's"), listener.accept().is_err())
    };
    sandbox.write("r/src/f.py", "new");
    for lacking in [
        &[][..],
        &[NO_LANDLOCK],
        &[NO_NAMESPACES],
        &[NO_READ_ONLY_MOUNTS],
        &[NO_NAMESPACES, NO_LANDLOCK],
    ] {
        let ended = without(&sandbox, lacking, UPGRADE).exits(1);
        ended.says("simulating, because").says("terraform_data.function  [replace]");
        assert_eq!(is_untouched(), ([true, true], true), "{lacking:?}");
    }
    sandbox.tfprobe(&format!("{UPGRADE} --allow-real")).exits(1);
    assert_eq!(is_untouched(), ([false, false], false), "outside a simulation all get through");
}

#[test]
fn where_nothing_can_confine_a_program_its_result_is_invented() {
    let (sandbox, _listener) = meddling();
    let upgrade = || {
        without(&sandbox, &[NO_NAMESPACES, NO_LANDLOCK], &format!("{UPGRADE} --allow *.function"))
    };
    upgrade().exits(0).says("No `external` program was run");
    sandbox.script("r/look.sh", "echo '{\"zone\": \"b\"}'");
    upgrade().exits(3).says("terraform_data.disk  [replace]");
}

#[test]
fn a_file_outside_the_working_copy_is_refused_before_the_apply() {
    let sandbox = Sandbox::with("", "simulate = true\nstep \"a\" {}");
    let kept = sandbox.write("kept", "the user's");
    let file =
        format!("resource \"local_file\" \"a\" {{\n filename = {kept:?}\n content = \"new\"\n}}");
    sandbox.write("s/main.tf", file);
    for lacking in [&[][..], &[NO_NAMESPACES, NO_LANDLOCK]] {
        without(&sandbox, lacking, "run s")
            .exits(2)
            .says("not known to be in the working copy, local_file.a");
        assert_eq!(sandbox.read("kept"), "the user's");
    }
}

#[test]
fn an_action_is_invoked_by_neither_a_simulated_provider_nor_a_local_one() {
    let main = r#"
        action "local_command" "mark" {
          config {
            command   = "/bin/sh"
            arguments = ["-c", ": > marker"]
          }
        }
        resource "terraform_data" "a" {
          lifecycle {
            action_trigger {
              events  = [after_create]
              actions = [action.local_command.mark]
            }
          }
        }"#;
    let step = "step \"a\" { exec_after = [\"test\", \"!\", \"-e\", \"marker\"] }";
    for (simulate, code) in [("[\"local\"]", 0), ("true", 0), ("false", 1)] {
        let sandbox = Sandbox::with(
            &(requires("local", "2.9.0") + main),
            &format!("simulate = {simulate}\n{step}"),
        );
        let ended = sandbox.tfprobe("run s --engine terraform@1.15.5").exits(code);
        assert_eq!(ended.text().contains("The action local_command was not invoked"), code == 0);
    }
}
