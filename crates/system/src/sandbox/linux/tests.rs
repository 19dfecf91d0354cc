//! Each test starts this test binary again in a sandbox, where `guest` does what it is told.

use std::io::{Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixListener};

use nix::errno::Errno;
use nix::libc;

use super::*;
use crate::sandbox::API_ADDRESS;

const ORDER: &str = "TFPROBE_TEST_GUEST";

#[test]
#[ignore = "the other tests here run it"]
fn guest() {
    let order = std::env::var(ORDER).unwrap_or_default();
    let Some((verb, target)) = order.split_once(' ') else { return };
    let raw = |number| {
        // SAFETY: the arguments are no pointers, or null ones that the kernel refuses.
        let result = unsafe { libc::syscall(number, 0, 0, 0) };
        Ok(format!("{:?}", Errno::result(result).err()))
    };
    let done = match verb {
        "tcp" => TcpStream::connect(target).map(|_| "connected".to_owned()),
        "udp" => UdpSocket::bind("127.0.0.1:0")
            .and_then(|it| it.send_to(b"hello", target))
            .map(|_| "sent".to_owned()),
        "unix" => UnixStream::connect(target).map(|_| "connected".to_owned()),
        "ask" => TcpStream::connect(target).and_then(|mut stream| {
            let mut answer = String::new();
            stream.read_to_string(&mut answer).map(|_| answer)
        }),
        "datagram" => UnixDatagram::unbound()
            .and_then(|it| it.send_to(b"hello", target))
            .map(|_| "done".to_owned()),
        "write" => std::fs::write(target, "changed").map(|()| "done".to_owned()),
        "remove" => std::fs::remove_file(target).map(|()| "done".to_owned()),
        "chmod" => std::fs::set_permissions(target, PermissionsExt::from_mode(0o600))
            .map(|()| "done".to_owned()),
        "touch" => File::open(target)
            .and_then(|file| file.set_modified(std::time::UNIX_EPOCH))
            .map(|()| "done".to_owned()),
        "io_uring" => raw(libc::SYS_io_uring_setup),
        other => panic!("there is no order {other}"),
    };
    println!("\nguest: {}", done.unwrap_or_else(|_| "failed".to_owned()));
}

/// What the guest reports. A shell starts it, so that it is a grandchild.
fn outcome(before_exec: Option<BeforeExec>, order: &str) -> String {
    let name = concat!(module_path!(), "::guest").split_once("::").unwrap().1;
    let command = Command::new("/bin/sh").args(["-c", "\"$0\" \"$@\"; exit"]);
    let command = command.arg(std::env::current_exe().unwrap());
    let command = command.args(["--exact", name, "--ignored", "--nocapture"]);
    let command = command.environment([(ORDER.into(), order.into())].into());
    let printed = command.before_exec(before_exec).read(&Deadline::after(TRIAL_TIMEOUT)).unwrap();
    printed.lines().find_map(|it| it.strip_prefix("guest: ")).unwrap().to_owned()
}

/// Where user namespaces are forbidden, only the fallback can be tested.
fn sandboxes() -> Vec<Sandbox> {
    let namespace = Sandbox::strictest(Mechanism::Namespace).ok();
    namespace.into_iter().chain([Sandbox::strictest(Mechanism::Seccomp).unwrap()]).collect()
}

#[test]
fn no_connection_or_datagram_reaches_a_listener_outside_and_each_is_counted() {
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
    let orders = [
        format!("tcp {}", tcp.local_addr().unwrap()),
        format!("udp {}", udp.local_addr().unwrap()),
    ];
    let arrivals = || [tcp.accept().is_ok(), udp.recv(&mut [0; 8]).is_ok()];

    orders.iter().for_each(|order| drop(outcome(None, order)));
    assert_eq!(arrivals(), [true, true], "without a sandbox both get through");
    for sandbox in sandboxes() {
        for order in &orders {
            outcome(Some(sandbox.offline(&[]).unwrap()), order);
            let (before_exec, gateway) = sandbox.with_gateway(&[], drop).unwrap();
            outcome(Some(before_exec), order);
            assert_eq!(arrivals(), [false, false], "{order}");
            assert_eq!(gateway.blocked_counter()(), 1, "{order}");
        }
    }
}

#[test]
fn a_connection_to_the_api_comes_through_the_gateway_and_is_not_counted() {
    for sandbox in sandboxes() {
        let serve = |mut connection: Connection| drop(connection.write_all(b"the mock"));
        let (before_exec, gateway) = sandbox.with_gateway(&[], serve).unwrap();
        assert_eq!(outcome(Some(before_exec), &format!("ask {API_ADDRESS}")), "the mock");
        assert_eq!(gateway.blocked_counter()(), 0);
    }
}

#[test]
fn a_program_reaches_files_and_sockets_in_its_own_folder_and_in_no_other() {
    for sandbox in sandboxes().into_iter().filter(Sandbox::is_sealed) {
        let [own, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let before_exec = sandbox.offline(&[own.path().to_owned()]).unwrap();
        let offline = |order: &str| outcome(Some(before_exec.clone()), order);
        std::os::unix::fs::symlink(other.path(), own.path().join("link")).unwrap();
        let _listeners = [&own, &other].map(|folder| {
            std::fs::write(folder.path().join("file"), "kept").unwrap();
            UnixListener::bind(folder.path().join("socket")).unwrap()
        });
        for (verb, name) in [
            ("unix", "socket"),
            ("write", "file"),
            ("chmod", "file"),
            ("touch", "file"),
            ("remove", "file"),
        ] {
            let works_in = |folder: &std::path::Path| {
                offline(&format!("{verb} {}", folder.join(name).display())) != "failed"
            };
            let folders = [other.path(), &own.path().join("link"), own.path()];
            assert_eq!(
                folders.map(works_in),
                [false, false, true],
                "{verb} under {:?}",
                sandbox.write_barrier
            );
        }
        let log = other.path().join("log");
        let _log = UnixDatagram::bind(&log).unwrap();
        assert_eq!(outcome(None, &format!("datagram {}", log.display())), "done");
        assert_eq!(offline(&format!("datagram {}", log.display())), "failed");
        assert_eq!(offline("write /dev/null"), "done");
        assert_eq!(offline("io_uring -"), "Some(ENOSYS)");
    }
}

#[test]
fn a_services_socket_is_hidden_in_a_namespace_that_has_no_supervisor() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("service.sock");
    let _listener = UnixListener::bind(&path).unwrap();
    if Sandbox::strictest(Mechanism::Namespace).is_ok() {
        let namespace = Some(Arc::new(Namespace::hiding(folder.path())));
        let sandbox = Sandbox { namespace, write_barrier: None, is_supervised: false };
        assert_eq!(
            outcome(Some(sandbox.offline(&[]).unwrap()), &format!("unix {}", path.display())),
            "failed"
        );
    }
}
