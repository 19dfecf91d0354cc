//! `tfprobe why`.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use tfprobe_analysis::Asked;
use tfprobe_config::load::ModuleFiles;
use tfprobe_model::Address;

use super::exit::{Exit, print};
use crate::engine::{PlanFile, read_plan_bytes};
use crate::engine_spec::EngineSpec;
use crate::error::{Context, Error, Result};
use crate::results::{Coverage, Explanation};
use crate::why::{Base, explain_against};
use crate::{report, run};

const EXAMPLES: &str = "\
It applies nothing, changes nothing and needs no credentials. It exits 0 when it has answered, and \
2 for bad input or a failed plan in which there is nothing to trace.

Examples:
  tofu plan -out=plan.tfplan && tfprobe why plan.tfplan
  tfprobe why plan.tfplan 'module.db[\"main\"].stub_resource.server'
  tofu show -json plan.tfplan | tfprobe why - --config infra --markdown";

/// Trace each replaced or deleted resource in a plan back to its root causes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A saved plan, or what `show -json` prints for one; `-` reads standard input
    plan: PathBuf,
    /// Explain only this instance, block, module or output.NAME, whatever its action
    address: Option<Address>,
    /// The root module's folder, for plan JSON; a saved plan holds its own source [default: .]
    #[arg(long, value_name = "DIR")]
    config: Option<PathBuf>,
    /// Name the edits since this commit, which should be the one that was last applied
    #[arg(long, value_name = "GIT_REF")]
    base: Option<String>,
    /// The engine that shows a saved plan [default: the one that made it]
    #[arg(long, value_name = "SPEC")]
    engine: Option<EngineSpec>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    if path != "-" {
        return read_plan_bytes(File::open(path).context("cannot open it")?);
    }
    if std::io::stdin().is_terminal() {
        return Err(Error::new("it is a terminal").help("pipe `tofu show -json PLAN` into this"));
    }
    read_plan_bytes(std::io::stdin().lock())
}

fn answer(arguments: &Arguments) -> Result<Explanation> {
    let folder = arguments.config.as_deref().unwrap_or(Path::new("."));
    std::fs::read_dir(folder).cannot("open the configuration folder", folder)?;
    let name = if arguments.plan == Path::new("-") {
        "standard input".into()
    } else {
        arguments.plan.to_string_lossy()
    };
    let bytes = read(&arguments.plan).map_err(|error| error.context(&name))?;
    let asked = arguments.address.as_ref().map_or(Asked::Destroyed, Asked::About);
    let base = arguments.base.as_ref().map(|it| Base::at_commit(folder, it)).transpose()?;
    let explain = |plan: &_, folder, modules: &_, asked| {
        explain_against(plan, folder, modules, base.as_ref(), asked)
    };
    match PlanFile::read(&bytes).map_err(|error| error.context(&name))? {
        PlanFile::Json(plan) => {
            drop(bytes);
            explain(&plan, folder, &ModuleFiles::in_folder(folder).map_err(Error::new)?, asked)
        }
        PlanFile::Saved(saved) => {
            let plan = run::show_saved_plan(&saved, &bytes, arguments.engine.as_ref())?;
            explain(&plan, folder, &saved.modules, asked)
        }
    }
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let explanation = answer(&arguments)?;
    if arguments.json {
        let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
        match report::write_explanation_json(&explanation, &mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            other => other.context("cannot write to standard output")?,
        }
    } else if arguments.markdown {
        print(&report::explanation_markdown(&explanation))?;
    } else {
        print(&report::explanation_text(&explanation, console::colors_enabled()))?;
    }
    let is_no_answer = explanation.plan == Coverage::Failed && explanation.changes.is_empty();
    Ok(if is_no_answer { Exit::Trouble } else { Exit::Held })
}
