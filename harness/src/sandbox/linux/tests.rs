//! Each test starts this test binary again in a sandbox, where `guest` does what it is told.

use std::io::{Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::os::unix::net::UnixListener;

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
    let namespace = Sandbox::tried(Mechanism::Namespace).ok();
    namespace.into_iter().chain([Sandbox::tried(Mechanism::Seccomp).unwrap()]).collect()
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
            outcome(Some(sandbox.offline()), order);
            let (before_exec, gateway) = sandbox.with_gateway(drop).unwrap();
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
        let (before_exec, gateway) = sandbox.with_gateway(serve).unwrap();
        assert_eq!(outcome(Some(before_exec), &format!("ask {API_ADDRESS}")), "the mock");
        assert_eq!(gateway.blocked_counter()(), 0);
    }
}

#[test]
fn an_engine_reaches_its_providers_sockets_but_has_no_io_uring() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("provider");
    let _listener = UnixListener::bind(&path).unwrap();
    for sandbox in sandboxes() {
        let offline = |order: &str| outcome(Some(sandbox.offline()), order);
        assert_eq!(offline(&format!("unix {}", path.display())), "connected");
        assert_eq!(offline("io_uring -"), "Some(ENOSYS)");
    }
}

#[test]
fn a_services_socket_is_hidden_in_a_namespace() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("service.sock");
    let _listener = UnixListener::bind(&path).unwrap();
    if Sandbox::tried(Mechanism::Namespace).is_ok() {
        let sandbox = Sandbox { namespace: Some(Arc::new(Namespace::hiding(folder.path()))) };
        assert_eq!(outcome(Some(sandbox.offline()), &format!("unix {}", path.display())), "failed");
    }
}
