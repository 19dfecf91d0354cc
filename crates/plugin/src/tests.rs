//! A client, a relay and a provider, joined by real sockets.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::future::BoxFuture;
use tempfile::TempDir;
use tokio::runtime::Handle;

use crate::*;

/// An endpoint that answers with its own number and then the request.
struct Echo(u8);

impl Endpoint for Echo {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        Box::pin(async move {
            match method {
                Method::Move => Err(CallError::unimplemented()),
                Method::Apply => std::future::pending().await,
                _ => Ok([&[self.0], &request[..]].concat().into()),
            }
        })
    }
}

/// Stands in for a program: each "process" is a server with the next number.
struct EchoLauncher {
    runtime: Handle,
    folder: TempDir,
    protocol: Protocol,
    launched: AtomicUsize,
    servers: Arc<std::sync::Mutex<Vec<Server>>>,
    waited_for: Arc<AtomicUsize>,
}

struct EchoProcess(Arc<AtomicUsize>);

impl ProviderProcess for EchoProcess {
    fn crash_report(&mut self) -> String {
        "panic: boom".into()
    }

    fn wait(&mut self, _grace: Duration) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

impl Launcher for EchoLauncher {
    fn launch(&self) -> Result<(Box<dyn ProviderProcess>, Handshake), String> {
        let number = self.launched.fetch_add(1, Ordering::SeqCst) as u8;
        if number == 2 {
            return Err("no third process".into());
        }
        let socket = self.folder.path().join(number.to_string());
        let server =
            Server::start_shared(&self.runtime, &socket, self.protocol, Arc::new(Echo(number)));
        let handshake = server.as_ref().unwrap().handshake();
        self.servers.lock().unwrap().extend(server);
        Ok((Box::new(EchoProcess(self.waited_for.clone())), handshake))
    }
}

fn relay(protocol: Protocol) -> (Server, Arc<EchoLauncher>) {
    let launcher = Arc::new(EchoLauncher {
        runtime: Handle::current(),
        folder: TempDir::new().unwrap(),
        protocol,
        launched: AtomicUsize::new(0),
        servers: Arc::default(),
        waited_for: Arc::default(),
    });
    let (socket, of_server) = (launcher.folder.path().join("relay"), launcher.clone());
    let server = Server::start(&Handle::current(), &socket, protocol, move || {
        let launched = Relay::launch(of_server.clone());
        async { Ok(Arc::new(launched.await?) as Arc<dyn Endpoint>) }
    });
    (server.unwrap(), launcher)
}

#[tokio::test]
async fn each_connection_has_a_process_of_its_own_which_ends_with_it() {
    for protocol in [Protocol::V5, Protocol::V6] {
        let (server, launcher) = relay(protocol);
        // This is larger than gRPC's usual limit, and is no valid message.
        let request = Bytes::from(vec![0xff; 5 << 20]);
        let mut clients = Vec::new();
        for number in 0..2 {
            let client = Client::connect(&server.handshake()).await.unwrap();
            let answer = client.call(Method::Plan, request.clone()).await.unwrap();
            assert!(answer[0] == number && answer[1..] == request);
            clients.push(client);
        }
        assert_eq!(clients[0].call(Method::Read, Bytes::new()).await.unwrap(), [0][..]);
        assert!(clients[0].call(Method::Move, Bytes::new()).await.unwrap_err().is_unimplemented());
        drop(clients);
        server.idle().await;
        assert_eq!(launcher.waited_for.load(Ordering::SeqCst), 2);
        assert!(server.first_malfunction().is_none());
    }
}

#[tokio::test]
async fn a_process_that_does_not_start_is_a_fault() {
    let (server, launcher) = relay(Protocol::V6);
    launcher.launched.store(2, Ordering::SeqCst);
    let client = Client::connect(&server.handshake()).await.unwrap();
    let error = client.call(Method::GetSchema, Bytes::new()).await.unwrap_err();
    assert!(error.to_string().ends_with("could not be started: no third process"), "{error}");
    assert!(matches!(server.first_malfunction(), Some(Malfunction::NotStarted(_))));
}

#[tokio::test]
async fn a_process_that_goes_away_in_a_call_has_crashed() {
    let (server, launcher) = relay(Protocol::V5);
    let client = Client::connect(&server.handshake()).await.unwrap();
    client.call(Method::Configure, Bytes::new()).await.unwrap();
    let crash = async {
        tokio::time::sleep(Duration::from_millis(50)).await;
        launcher.servers.lock().unwrap().clear();
    };
    let (answer, ()) = tokio::join!(client.call(Method::Apply, Bytes::new()), crash);
    assert!(answer.is_err());
    let malfunction = server.first_malfunction().unwrap().to_string();
    assert_eq!(malfunction, "crashed in ApplyResourceChange: panic: boom");
}

/// An endpoint that writes down the calls that it gets. Its empty schema does not say that asking
/// for it is optional.
#[derive(Default)]
struct Recorder(std::sync::Mutex<Vec<String>>);

impl Endpoint for Recorder {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        self.0.lock().unwrap().push(format!("{method:?}{}", request.escape_ascii()));
        Box::pin(async { Ok(Bytes::new()) })
    }
}

/// A launcher that gives the same server each time.
struct SameServer(Server, AtomicUsize);

impl Launcher for SameServer {
    fn launch(&self) -> Result<(Box<dyn ProviderProcess>, Handshake), String> {
        self.1.fetch_add(1, Ordering::SeqCst);
        Ok((Box::new(EchoProcess(Arc::default())), self.0.handshake()))
    }
}

fn recorded(folder: &TempDir) -> (Server, Arc<Recorder>) {
    let (socket, recorder) = (folder.path().join("socket"), Arc::new(Recorder::default()));
    let server = Server::start_shared(&Handle::current(), &socket, Protocol::V6, recorder.clone());
    (server.unwrap(), recorder)
}

#[tokio::test]
async fn a_known_schema_needs_no_process_but_a_process_that_needs_the_question_gets_it() {
    let folder = TempDir::new().unwrap();
    let (server, recorder) = recorded(&folder);
    let (launcher, known) =
        (Arc::new(SameServer(server, AtomicUsize::new(0))), Arc::new(KnownSchemas::default()));
    let [first, second] = [(); 2].map(|()| OnDemand::new(launcher.clone(), known.clone()));
    for connection in [&first, &second] {
        connection.call(Method::GetSchema, Bytes::new()).await.unwrap();
    }
    assert_eq!(launcher.1.load(Ordering::SeqCst), 1);
    second.call(Method::Plan, Bytes::new()).await.unwrap();
    assert_eq!(launcher.1.load(Ordering::SeqCst), 2);
    assert_eq!(*recorder.0.lock().unwrap(), ["GetSchema", "GetSchema", "Plan"]);
}

#[tokio::test]
async fn aliases_of_a_running_provider_each_meet_their_own_configuration() {
    let folder = TempDir::new().unwrap();
    let (server, recorder) = recorded(&folder);
    let provider = RunningProvider::new(server.handshake());
    let east = provider.clone().connect().await.unwrap();
    let west = provider.connect().await.unwrap();
    east.call(Method::Configure, "East".into()).await.unwrap();
    west.call(Method::Configure, "West".into()).await.unwrap();
    for alias in [&west, &east, &east] {
        alias.call(Method::Read, Bytes::new()).await.unwrap();
    }
    let mut action = HttpRequest::default();
    *action.uri_mut() = "http://localhost/tfplugin6.Provider/InvokeAction".parse().unwrap();
    west.pass_on(action).await.unwrap();
    assert_eq!(
        *recorder.0.lock().unwrap(),
        [
            "ConfigureEast",
            "ConfigureWest",
            "Read",
            "ConfigureEast",
            "Read",
            "Read",
            "ConfigureWest"
        ]
    );
}
