//! An API server on loopback that has ConfigMaps and ServiceAccounts, and answers as a test says.
//! It is too old for aggregated discovery.

use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};
use tiny_http::{Header, Response, Server};

use crate::support::{Ended, Sandbox};

pub struct Mock {
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// `fail` gets each request as `METHOD PATH`, and may give the status to refuse it with.
    pub fn serve(mut fail: impl FnMut(&str) -> Option<u16> + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let mock = Self { server: server.clone(), requests: Arc::default() };
        let requests = mock.requests.clone();
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let path = request.url().split('?').next().unwrap();
                let line = format!("{} {path}", request.method());
                let (code, body) = fail(&line).map_or_else(|| answer(path), refusal);
                requests.lock().unwrap().push(line);
                let mut response = Response::from_string(body.to_string()).with_status_code(code);
                if code == 429 {
                    response.add_header("Retry-After: 1".parse::<Header>().unwrap());
                }
                let _ = request.respond(response);
            }
        });
        mock
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    pub fn run(&self, sandbox: &Sandbox) -> Ended {
        let server = format!("http://{}", self.server.server_addr());
        let kubeconfig = json!({
            "current-context": "mock",
            "clusters": [{ "name": "mock", "cluster": { "server": server } }],
            "contexts": [{ "name": "mock", "context": { "cluster": "mock" } }],
        });
        sandbox.write("kubeconfig", kubeconfig.to_string());
        sandbox.tfprobe("run s --kubeconfig kubeconfig")
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn refusal(code: u16) -> (u16, Json) {
    (code, json!({ "kind": "Status", "status": "Failure", "message": "as scripted", "code": code }))
}

fn answer(path: &str) -> (u16, Json) {
    let kind = |name, kind| json!({ "name": name, "singularName": "", "kind": kind, "namespaced": true, "verbs": ["get"] });
    let body = match path.split('/').skip(1).collect::<Vec<_>>()[..] {
        ["version"] => json!({ "gitVersion": "v1.25.0" }),
        ["apis"] => json!({ "groups": [] }),
        ["api"] => json!({ "versions": ["v1"] }),
        ["api", "v1"] => {
            let kinds =
                [kind("configmaps", "ConfigMap"), kind("serviceaccounts", "ServiceAccount")];
            json!({ "groupVersion": "v1", "resources": kinds })
        }
        ["api", "v1", "namespaces"] | ["api", "v1", "namespaces", _] => json!({ "metadata": {} }),
        ["api", "v1", "namespaces", _, _, name] => {
            json!({ "metadata": { "name": name, "uid": "1" }, "data": { "ready": "yes" } })
        }
        _ => return refusal(404),
    };
    (200, body)
}
