//! `tfprobe upgrade`.

use std::path::PathBuf;

use clap::Args;
use tfprobe_results::{Case, Results, Shard};
use tfprobe_session::configuration::{Repository, UNIT_FILE, last_release};
use tfprobe_system::error::{Result, bail};
use tfprobe_system::progress;

use super::check::{Finding, UpgradeCheck};
use super::coverage::{Coverage, further_cases, list_untried};
use super::examples::Examples;
use super::request::{Deployed, Upgrade, UpgradeSubject};
use super::text::{release_text, upgrade_text};
use crate::cases::Selection;
use crate::cli::exit::{Exit, print, terminal_layout};
use crate::cli::flags::{CaseFlags, RunFlags};
use crate::cli::input_flags::{StateFlag, VariableFlags};
use crate::cli::report::save_elsewhere;
use crate::cli::run::run_selection;
use crate::cli::version_file::pinned_engine;
use crate::commands::check::upgrade_unit;
use crate::commands::why::gate::Allowed;
use crate::report;

const EXAMPLES: &str = "\
This applies the old configuration in a private copy with a state of its own, and never opens your \
state or backend. Where a provider could reach a service, or with --simulate, the real providers \
plan, but nothing is created and no account is needed. Only --allow-real reaches a service.

With --state it starts from your own state, and needs no credentials. The base is then HEAD unless \
--from names another.

Without either it checks a module's next release: each example of the last release tag is applied, \
and then planned unchanged against the working tree's module.

It exits 0 if the upgrade is safe, 1 if something would be destroyed, an output would change, the \
apply would go wrong or an example no longer fits, 2 if it could not run, and 3 if it cannot tell.

Examples:
  tfprobe upgrade --simulate
  tfprobe upgrade --simulate --from main envs/prod
  tofu state pull | tfprobe upgrade --state -
  tfprobe upgrade --from v1.4.0
  tfprobe upgrade --from main modules/db --var-file common.tfvars --var-file prod.tfvars
  tfprobe upgrade --from HEAD --allow 'random_id.suffix[*]' --allow output.version --engine all";

/// Apply a commit's configuration, then see what the working tree's would destroy
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The commit, tag or branch whose configuration is applied first [default: the last release tag]
    #[arg(long, visible_alias = "base", value_name = "GIT_REF")]
    from: Option<String>,
    /// The folder of a root module or a Terragrunt unit, or without --from that of a module with examples [default: .]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Check this example of the module, and not all of them; repeatable
    #[arg(long = "example", visible_alias = "only", value_name = "NAME", conflicts_with = "state")]
    examples: Vec<String>,
    #[command(flatten)]
    state: StateFlag,
    #[command(flatten)]
    variables: VariableFlags,
    /// An instance, block, module or output.NAME that may be destroyed or change, or KIND:ADDRESS for a hazard; takes `*`; repeatable
    #[arg(long = "allow", value_name = "ADDRESS")]
    allowed: Vec<Allowed>,
    /// Really apply, even with a provider for a service, import blocks or provisioners
    #[arg(long)]
    allow_real: bool,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    case: CaseFlags,
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let Arguments {
        from,
        folder,
        examples,
        state,
        variables,
        allowed,
        allow_real,
        mut flags,
        mut case,
    } = arguments;
    let (inputs, state) = (variables.into_inputs()?, state.read()?);
    let is_a_unit = folder.as_deref().unwrap_or(".".as_ref()).join(UNIT_FILE).is_file();
    let from = from.or((state.is_some() || is_a_unit).then(|| "HEAD".to_owned()));
    let subject = if state.is_some() || inputs.files().next().is_some() && examples.is_empty() {
        UpgradeSubject::Folder
    } else if from.is_none() || !examples.is_empty() {
        UpgradeSubject::Examples
    } else if folder.is_none() {
        UpgradeSubject::Unstated
    } else {
        UpgradeSubject::Folder
    };
    let folder = folder.unwrap_or_else(|| ".".into());
    case.select_workspace_of(&folder)?;
    let mut guard = case.guard(allow_real)?;
    guard.is_simulated |= state.is_some();

    if flags.engines.is_empty() {
        flags.engines.extend(pinned_engine(&folder)?);
    }
    let from = from.map_or_else(|| last_release(&folder), Ok)?;
    let wants_cluster = case.cluster.is_given();
    let is_workspace_chosen = case.has_workspace();
    let upgrade = Upgrade {
        from,
        folder,
        inputs,
        state,
        allowed,
        guard,
        subject,
        examples,
        wants_cluster,
        is_workspace_chosen,
        deployed: Deployed::default(),
    };
    let (results, unused) = match is_a_unit {
        true => (upgrade_unit(upgrade, &flags, case.options(&flags.out))?, Vec::new()),
        false => run(upgrade, &flags, &case)?,
    };
    let written = report::write_all(&results, &report::Finding::all(&results), &flags.out)
        .map_err(|error| save_elsewhere(&results, error));
    print(&format!("\n{}", upgrade_text(&results, terminal_layout())))?;
    written?;
    let all_ran = results.cases.iter().all(|case| case.was_observed());
    if all_ran {
        for unused in unused {
            progress::note(&format!(
                "warning: --allow {unused} matches nothing that is destroyed or changes"
            ));
        }
    }
    print(&format!("The results and reports are in {}\n", flags.out.display()))?;
    print(&release_text(&results, console::colors_enabled()))?;
    Ok(Exit::of(&results))
}

/// Returns the results, and the entries of the allow-list that were not needed.
fn run(upgrade: Upgrade, flags: &RunFlags, case: &CaseFlags) -> Result<(Results, Vec<Allowed>)> {
    let repository = Repository::open(&upgrade.folder, &upgrade.from)?;
    let mut check = upgrade.into_check(repository)?;
    let run_cases = |selection: &Selection<UpgradeCheck>| {
        run_selection(selection, flags, case.options(&flags.out))
    };
    let (results, findings) = run_with_further_cases(&mut check, flags.shard, run_cases)?;
    Ok((results, check.unused_allowances(&findings).into_iter().cloned().collect()))
}

/// Runs the cases, and then those that try what they have left out.
pub fn run_with_further_cases(
    check: &mut UpgradeCheck,
    shard: Option<Shard>,
    run: impl Fn(&Selection<UpgradeCheck>) -> Result<(Results, Vec<Finding>)>,
) -> Result<(Results, Vec<Finding>)> {
    let run_cases = |check: &UpgradeCheck, shard| {
        run(&Selection::new(std::slice::from_ref(check), &[], shard)?)
    };
    fn coverage(findings: &[Finding]) -> Vec<&Coverage> {
        findings.iter().map(|finding| &finding.coverage).collect()
    }

    let (mut results, mut findings) = run_cases(check, shard)?;
    if results.cases.is_empty() {
        bail!("no case ran: there are more shards than examples and engines");
    }
    let further = further_cases(&results.cases, &coverage(&findings));
    if !further.is_empty() && !results.interrupted {
        check.turn_to(further);
        let (more, their_findings) = run_cases(check, None)?;
        results.interrupted = more.interrupted;
        // A further case belongs to the shard that has its example on that engine.
        let is_ours = |(case, _): &(Case, Finding)| {
            let example = Examples::name_in(&case.matrix);
            results
                .cases
                .iter()
                .any(|own| own.engine == case.engine && Examples::name_in(&own.matrix) == example)
        };
        let (cases, their_findings): (Vec<_>, Vec<_>) =
            more.cases.into_iter().zip(their_findings).filter(is_ours).unzip();
        results.cases.extend(cases);
        findings.extend(their_findings);
    }
    list_untried(&mut results.cases, &coverage(&findings));
    Ok((results, findings))
}
