//! `tfprobe upgrade`.

use std::path::PathBuf;

use clap::Args;

use super::exit::{Exit, print};
use super::flags::{CaseFlags, RunFlags};
use super::report::save_elsewhere;
use super::run::run_selection;
use crate::error::{Result, bail};
use crate::run::Selection;
use crate::upgrade::{Allowed, Upgrade, UpgradeHooks};
use crate::{progress, report};

const EXAMPLES: &str = "\
This REALLY APPLIES the old configuration, in a private copy with a state of its own, and destroys \
it afterwards. It never opens your state or backend.

It exits 0 if the upgrade is safe, 1 if something would be destroyed or an output would change, and \
2 if it could not run.

Examples:
  tfprobe upgrade --from v1.4.0
  tfprobe upgrade --from main modules/db --var-file small.tfvars --var-file ha.tfvars
  tfprobe upgrade --from HEAD --allow 'random_id.suffix[*]' --allow output.version --engine all";

/// Really apply a commit's configuration, then see what the working tree's would destroy
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The commit, tag or branch whose configuration is applied first
    #[arg(long, value_name = "GIT_REF")]
    from: String,
    /// The root module's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// A fixture: variables, as each side has the file. Each is a case of its own; repeatable
    #[arg(long = "var-file", value_name = "FILE")]
    var_files: Vec<PathBuf>,
    /// An instance, block, module or output.NAME that may be destroyed or change; takes `*`; repeatable
    #[arg(long = "allow", value_name = "ADDRESS")]
    allowed: Vec<Allowed>,
    /// Apply even with import blocks, provisioners, a cluster of its own, or any other provider
    #[arg(long)]
    allow_real: bool,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    case: CaseFlags,
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let Arguments { from, folder, var_files, allowed, allow_real, flags, case } = arguments;
    let wants_cluster = case.cluster.is_given();
    let upgrade =
        Upgrade { from, folder, var_files, allowed, allows_real: allow_real, wants_cluster };
    let hooks = UpgradeHooks::new(&upgrade);
    let scenarios = [upgrade.into_scenario()?];
    let selection = Selection::new(&scenarios, &[], flags.shard)?.with_hooks(&hooks);
    let results = run_selection(&selection, &flags, case.options(&flags.out))?;
    if results.cases.is_empty() {
        bail!("no case ran: there are more shards than fixtures and engines");
    }
    let written = report::write_all(&results, &report::Finding::all(&results), &flags.out)
        .map_err(|error| save_elsewhere(&results, error));
    print(&format!("\n{}", report::upgrade_text(&results, console::colors_enabled())))?;
    written?;
    let all_ran = results.cases.iter().all(|case| case.was_observed());
    for unused in hooks.unused_allowances().into_iter().filter(|_| all_ran) {
        progress::note(&format!(
            "warning: --allow {unused} matches nothing that is destroyed or changes"
        ));
    }
    print(&format!("The results and reports are in {}\n", flags.out.display()))?;
    Ok(Exit::of(&results))
}
