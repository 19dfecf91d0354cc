//! Makes sure that each variable that a step sets reaches the engine of this case.

use tfprobe_system::error::{Error, Result};

use super::probe::Probe;
use crate::scenario::Step;

impl Probe<'_> {
    /// A scenario is read before its engines are known, so a variable counts as declared if any
    /// engine reads its declaration. The engine would only warn about one that it does not read,
    /// and the step would then change nothing.
    pub(super) fn check_variables_are_read(&mut self, steps: &[Step]) -> Result<()> {
        if !steps.iter().any(|step| step.configuration.has_tofu_files()) {
            return Ok(());
        }
        let mut engines = Vec::new();
        for step in steps {
            let carried = engines.last().unwrap_or(&self.workspace.engine.id).clone();
            engines.push(match &step.engine {
                Some(spec) => self.workspace.deadline.paused(|| self.runner.engine(spec))?.id,
                None => carried,
            });
        }
        let is_read = |at: usize, name: &str| {
            !steps[at].configuration.read_by(&engines[at].release()).lacks_variable(name)
        };
        for (at, step) in steps.iter().enumerate() {
            for (name, value) in &step.variables {
                // A value holds from step to step, and one of those steps has to read it.
                let holds = |at: &usize| steps[*at].variables.get(name) == Some(value);
                let is_new = !at.checked_sub(1).is_some_and(|before| holds(&before));
                if is_new && !(at..steps.len()).take_while(holds).any(|at| is_read(at, name)) {
                    let error = Error::new(format!(
                        "step {:?} sets `{name}`, which no file that {} reads declares",
                        step.name, engines[at]
                    ));
                    return Err(error.help(
                        "OpenTofu 1.8 and later read x.tofu in place of x.tf, and other engines \
                         ignore x.tofu",
                    ));
                }
            }
        }
        Ok(())
    }
}
