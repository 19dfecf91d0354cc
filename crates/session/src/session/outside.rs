//! Changes that are made behind the engine's back.

use std::path::Path;

use tfprobe_model::Address;
use tfprobe_plugin::Drift;
use tfprobe_results::{Diagnostic, Phase, Severity};
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::process::Output;

use super::Session;
use crate::engine::CommandOutput;
use crate::providers::Serving;

impl Session<'_> {
    /// Changes the object of an instance that the stub or a simulated provider has made.
    pub fn drift(&self, address: &Address, drift: &Drift) -> Result<()> {
        let state = self.workspace.state()?;
        let instances = state.current();
        let drifted = instances.get(address).and_then(|instance| {
            match self.provider_table.serving(instance.provider.as_ref()) {
                Serving::Stub => Some(self.stub.drift_instance(instance, drift)),
                Serving::Simulated => {
                    Some(self.cloud()?.drift(address.type_name(), &instance.attributes, drift))
                }
                Serving::Relayed | Serving::Direct => None,
            }
        });
        let Some(drifted) = drifted else {
            let error = Error::new(format!(
                "drift: {address} is not a stub resource in state, nor a simulated one"
            ));
            return Err(
                error.suggest(&address.to_string(), instances.keys().map(ToString::to_string))
            );
        };
        drifted.context(format_args!("drift of {address}"))
    }

    /// Runs a program in the working copy, with the engine's environment, and returns whether it
    /// succeeded. A failure is recorded as that of the command `name`.
    pub fn run_program(
        &mut self,
        name: &'static str,
        program: &str,
        arguments: &[String],
    ) -> Result<bool> {
        let command = self.workspace.command(Path::new(program)).private_args(arguments);
        let output = command.run(&self.workspace.deadline)?;
        let succeeded = output.status.success();
        let mut recorded = CommandOutput { command: name, succeeded, ..CommandOutput::default() };
        if !succeeded {
            recorded.diagnostics.push(Diagnostic {
                severity: Severity::Error,
                summary: format!("{program} failed ({})", output.status),
                detail: printed(&output),
                place: None,
                address: None,
            });
        }
        Ok(self.record(Phase::State, recorded))
    }
}

/// The end of each stream that the program wrote to.
fn printed(output: &Output) -> String {
    if output.stderr.trim().is_empty() || output.stdout.trim().is_empty() {
        return output.output_tail();
    }
    format!("{}\nOn standard output:\n{}", output.output_tail(), output.tail_of(&output.stdout))
}
