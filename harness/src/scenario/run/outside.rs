//! What a step does beside the engine: drift, `kube` blocks and commands.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use tfprobe_results::{Diagnostic, Severity};
use tfprobe_session::cluster::KubeAction;
use tfprobe_session::engine::Ran;
use tfprobe_session::providers::Serving;
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::process::Output;

use super::probe::Probe;
use crate::scenario::judge::Values;
use crate::scenario::{CommandLine, During, Outside, Step};

/// The end of each stream that the program wrote to.
fn printed(output: &Output) -> String {
    match output.stderr.trim().is_empty() || output.stdout.trim().is_empty() {
        true => output.output_tail(),
        false => {
            let (errors, rest) = (output.output_tail(), output.tail_of(&output.stdout));
            format!("{errors}\nOn standard output:\n{rest}")
        }
    }
}

impl Probe<'_> {
    pub(super) fn change_outside(&self, outside: &Outside, values: &Values) -> Result<Option<Ran>> {
        match outside {
            Outside::Drift(address, drift) => {
                let state = self.workspace.state()?;
                let instances = state.current();
                if let Some(it) = instances.get(address)
                    && let Some(cloud) = self.cloud_of(it.provider.as_ref())
                {
                    let drifted = cloud.drift(address.type_name(), &it.attributes, drift);
                    return drifted.map(|()| None).context(format_args!("drift of {address}"));
                }
                let Some(instance) = instances.get(address).filter(|it| {
                    self.provider_table.serving(it.provider.as_ref()) == Serving::Stub
                }) else {
                    let error = Error::new(format!(
                        "drift: {address} is not a stub resource in state, nor a simulated one"
                    ));
                    return Err(error
                        .suggest(&address.to_string(), instances.keys().map(ToString::to_string)));
                };
                self.stub
                    .drift_instance(instance, drift)
                    .context(format_args!("drift of {address}"))?;
            }
            Outside::Kube(action, None) => self.perform(action)?,
            Outside::Kube(_, Some(_)) => {}
            Outside::Exec(command) => return self.run_command("exec", command, values).map(Some),
        }
        Ok(None)
    }

    fn perform(&self, action: &KubeAction) -> Result<()> {
        let namespace =
            self.namespace.as_ref().ok_or_else(|| Error::new("a kube block needs a cluster"))?;
        namespace.perform(action, &self.workspace.deadline)
    }

    /// Applies the saved plan, while the `kube` blocks that have `during` run beside it.
    pub(super) fn apply(&self, step: &Step) -> Result<Ran> {
        let is_over = AtomicBool::new(false);
        let alongside = || {
            for outside in &step.outside {
                let Outside::Kube(action, Some(during)) = outside else { continue };
                let is_due = || *during == During::Apply || self.stub.is_waiting();
                let decide = || {
                    Ok(if is_due() {
                        Some(true)
                    } else {
                        is_over.load(Ordering::SeqCst).then_some(false)
                    })
                };
                if self.workspace.deadline.poll(decide)? {
                    self.perform(action)?;
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let helper = scope.spawn(alongside);
            let applied = self.workspace.apply();
            is_over.store(true, Ordering::SeqCst);
            let helped: Result<()> =
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            applied.and_then(|ran| helped.map(|()| ran))
        })
    }

    /// Runs the command of the step's key `key`.
    pub(super) fn run_command(
        &self,
        key: &'static str,
        command: &CommandLine,
        values: &Values,
    ) -> Result<Ran> {
        let words = command.words(|| values.late_names()).map_err(|error| error.context(key))?;
        let program = self.workspace.command(Path::new(&words[0]));
        let output = program.private_args(&words[1..]).run(&self.workspace.deadline)?;
        let succeeded = output.status.success();
        let error = Diagnostic {
            severity: Severity::Error,
            summary: format!("{} failed ({})", words[0], output.status),
            detail: printed(&output),
            place: None,
            address: None,
        };
        let diagnostics = Vec::from_iter((!succeeded).then_some(error));
        Ok(Ran { command: key, succeeded, diagnostics, ..Ran::default() })
    }
}
