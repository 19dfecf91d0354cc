//! A provider that runs for real in a simulated case, such as `archive` or `local`. The sandbox
//! stops what it must not do. This keeps that from failing the case, where it can.

use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;
use prost::Message;
use tfprobe_plugin::codec::msgpack;
use tfprobe_plugin::messages::ConfigRequest;
use tfprobe_plugin::{Bytes, CallResult, Endpoint, HttpRequest, Method, RawMessage, StreamResult};

use crate::actions::{is_action, skip_action};
use crate::cloud::Cloud;

/// A function that gives the place in the case's own folder for a path that leads out of it, and
/// `None` for any other path.
pub type Redirect = Arc<dyn Fn(&str) -> Option<PathBuf> + Send + Sync>;

/// One connection to a provider that runs for real in a simulation, because it reaches no service.
pub struct LocalProvider<E> {
    /// The provider itself.
    pub real: E,
    /// The cloud gets a note of each action that is skipped.
    pub cloud: Arc<Cloud>,
    /// Says where an archive's file is written instead.
    pub redirect: Redirect,
}

impl<E> LocalProvider<E> {
    /// Returns the request with its output path moved into the case, if it leads out. An
    /// `archive_file` commonly writes to `/tmp`. Its result names the path that it really wrote to,
    /// so whatever reads the archive through that attribute finds it.
    fn redirected(&self, request: &Bytes) -> Option<Bytes> {
        let ConfigRequest { type_name, config } = ConfigRequest::decode(request.clone()).ok()?;
        if type_name != "archive_file" {
            return None;
        }
        let mut config = config?;
        config.msgpack = msgpack::with_string_changed(&config.msgpack, "output_path", |path| {
            Some((self.redirect)(path)?.to_string_lossy().into_owned())
        })?;
        let mut message = RawMessage::parse(request.clone()).ok()?;
        message.overlay(&ConfigRequest { type_name, config: Some(config) });
        Some(message.to_bytes())
    }
}

impl<E: Endpoint> Endpoint for LocalProvider<E> {
    fn call(&self, method: Method, request: Bytes) -> BoxFuture<'_, CallResult> {
        let redirected =
            if method == Method::ReadDataSource { self.redirected(&request) } else { None };
        self.real.call(method, redirected.unwrap_or(request))
    }

    fn pass_on(&self, request: HttpRequest) -> BoxFuture<'_, StreamResult> {
        if is_action(&request) {
            Box::pin(skip_action(request, self.cloud.clone()))
        } else {
            self.real.pass_on(request)
        }
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        self.real.close()
    }
}
