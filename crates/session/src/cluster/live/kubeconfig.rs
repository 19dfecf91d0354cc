//! A kubeconfig cut down to one cluster and one user.

use std::path::Path;

use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value as Json, json};
use tfprobe_system::error::{Context, Error, Result};

#[derive(Clone)]
pub(super) struct Access {
    pub cluster: Json,
    pub user: Json,
}

impl Access {
    pub fn read(path: &Path) -> Result<Self> {
        Self::of(Kubeconfig::read_from(path).cannot("read the kubeconfig", path)?)
    }

    /// Takes the current context. The other contexts' credentials go no further.
    pub fn of(config: Kubeconfig) -> Result<Self> {
        let config = serde_json::to_value(config).context("cannot read the kubeconfig")?;
        let named = |list: &str, name: &Json, field: &str| {
            let entry =
                config[list].as_array().into_iter().flatten().find(|entry| entry["name"] == *name);
            entry.map(|entry| entry[field].clone())
        };
        let missing = |what| {
            Error::new(format!("the kubeconfig has no {what}"))
                .help("set one with `kubectl config use-context`")
        };
        let context = named("contexts", &config["current-context"], "context")
            .ok_or_else(|| missing("current context"))?;
        Ok(Self {
            cluster: named("clusters", &context["cluster"], "cluster")
                .ok_or_else(|| missing("cluster for its current context"))?,
            user: named("users", &context["user"], "user").unwrap_or(json!({})),
        })
    }

    pub fn text(&self, namespace: &str) -> String {
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "tfprobe",
            "clusters": [{ "name": "tfprobe", "cluster": self.cluster }],
            "users": [{ "name": "tfprobe", "user": self.user }],
            "contexts": [{ "name": "tfprobe", "context": { "cluster": "tfprobe", "user": "tfprobe", "namespace": namespace } }],
        });
        format!("{config:#}\n")
    }

    /// Returns the client's configuration. This also notes the proxy that the environment gives,
    /// because providers do not get those variables.
    pub async fn client_config(&mut self) -> Result<kube::Config> {
        let config =
            Kubeconfig::from_yaml(&self.text("default")).context("cannot use the kubeconfig")?;
        let config =
            kube::Config::from_custom_kubeconfig(config, &KubeConfigOptions::default()).await;
        let mut config = config.context("cannot use the kubeconfig")?;
        // The client takes a proxy from the environment even for loopback.
        let is_loopback =
            matches!(config.cluster_url.host(), Some("127.0.0.1" | "localhost" | "[::1]"));
        if is_loopback && self.cluster["proxy-url"].is_null() {
            config.proxy_url = None;
        }
        if let Some((proxy, cluster)) = config.proxy_url.as_ref().zip(self.cluster.as_object_mut())
        {
            cluster.insert("proxy-url".to_owned(), proxy.to_string().into());
        }
        Ok(config)
    }

    pub fn server(&self) -> &str {
        self.cluster["server"].as_str().unwrap_or_default()
    }

    pub fn secrets(&self) -> Vec<String> {
        let fields = ["token", "password", "client-key-data", "client-certificate-data"];
        let proxy_login = self.cluster["proxy-url"]
            .as_str()
            .and_then(|url| url.split_once("//")?.1.rsplit_once('@'));
        let own = fields.iter().filter_map(|field| self.user[field].as_str());
        own.chain(proxy_login.map(|(login, _)| login)).map(str::to_owned).collect()
    }
}
