//! `tfprobe stub`.

use std::time::Duration;

use clap::Args;
use tfprobe_session::cluster::Namespace;
use tfprobe_session::engine::reattach_variable;
use tfprobe_session::providers::ProviderTable;
use tfprobe_session::{Lab, Options};
use tfprobe_system::error::Result;
use tfprobe_system::files::{self, shell_words};
use tfprobe_system::process::{Deadline, Scratch, is_interrupted};
use tfprobe_system::progress;

use super::exit::{Exit, print};
use super::flags::ClusterFlags;

const EXAMPLES: &str = "\
It prints `export` lines to paste into the shell where you run the engine, then each call that it \
gets, until you interrupt it.

Examples:
  tfprobe stub                   stub_resource and data.stub_lookup
  tfprobe stub --cluster native  stub_object and stub_wait too";

/// Serve the stub provider, for running an engine by hand
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let lab = Lab::new(Options { cluster: arguments.cluster.options(), ..Options::default() })?;
    let folder = Scratch::for_sockets()?;
    let patience = Duration::from_secs(120);
    let cluster = arguments.cluster.is_given().then(|| lab.cluster()).transpose()?;
    let namespace = cluster
        .map(|cluster| Namespace::create(cluster, false, &Deadline::after(patience)))
        .transpose()?;
    let scope = namespace.as_ref().map(|namespace| namespace.scope.clone());
    let stub = lab.serve_stub(folder.path(), scope)?;

    let mut exports = Vec::new();
    if let Some(namespace) = &namespace {
        let kubeconfig = folder.path().join("kubeconfig");
        files::write(&kubeconfig, namespace.kubeconfig())?;
        exports.push(("KUBECONFIG", kubeconfig.display().to_string()));
    }
    exports.push(reattach_variable(&stub.reattach_entry(), &ProviderTable::default().stubs()));
    print(
        &exports
            .into_iter()
            .map(|(name, value)| format!("export {name}={}\n", shell_words(&[value])))
            .collect::<String>(),
    )?;

    while !is_interrupted() {
        std::thread::sleep(Duration::from_millis(100));
        for call in stub.take_calls() {
            let operation = format!("{:?}", call.operation).to_lowercase();
            progress::note(&format!(
                "{operation} {} {}{}",
                call.type_name,
                call.id,
                if call.succeeded { "" } else { " failed" }
            ));
        }
        cluster.map_or(Ok(()), |cluster| cluster.check_alive())?;
    }
    namespace.map_or(Ok(()), |namespace| namespace.close(&Deadline::for_teardown(patience)))?;
    Ok(Exit::Interrupted)
}
