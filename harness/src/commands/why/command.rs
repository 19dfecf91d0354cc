//! `tfprobe why`.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tfprobe_analysis::{Asked, Sources, find_renames};
use tfprobe_model::Address;
use tfprobe_results::{Coverage, Explanation};
use tfprobe_session::engine::{PlanPlaces, plans_below};
use tfprobe_session::why::{self, Base, PlannedRoot};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Context, Error, ErrorKind, Result, bail};
use tfprobe_system::progress;

use super::comment::explanation_markdown;
use super::gate::{self, Allowed, Forbidden, Gate, GateVerdict, Incomplete, gate_text};
use super::input::{PlanInput, name_of};
use super::text::{Answer, explanation_text, plan_heading, write_answers_json};
use crate::cli::exit::{Exit, print, print_with, terminal_layout};
use crate::commands::check::base_of_unit;
use crate::report::{self, Layout};

const EXAMPLES: &str = "\
It applies nothing, changes nothing and needs no credentials. It exits 0 when it has answered, and \
2 for bad input or a failed plan in which there is nothing to trace. With --fail-on it exits 1 for a \
forbidden action, 2 for a failed or partial plan that shows none, and 3 for a plan that reads an \
output which another one changes.

Examples:
  tofu plan -out=plan.tfplan && tfprobe why plan.tfplan
  tfprobe why plan.tfplan 'module.db[\"main\"].stub_resource.server'
  tofu show -json plan.tfplan | tfprobe why - --config infra --markdown
  tfprobe why envs --fail-on replace,delete --allow 'aws_ecs_task_definition.*'
  tfprobe why plan.tfplan --moved >> moved.tf";

const TARGETED: &str = "This plan is partial: it was made with -target or -exclude.";

/// Trace each replaced or deleted resource in a plan back to its root causes
#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = "tfprobe why [OPTIONS] <PLAN>... [ADDRESS]")]
pub struct Arguments {
    /// Saved plans, what `show -json` prints for them, or folders to search for both; `-` reads
    /// standard input. A last word that is no file is an ADDRESS: the one instance, block, module or
    /// output.NAME to explain in full, whatever its action
    #[arg(required = true, value_name = "PLAN")]
    words: Vec<PathBuf>,
    /// The root module's folder, or a Terragrunt unit's [default: the current one, or the plan's]
    #[arg(long, value_name = "DIR")]
    config: Option<PathBuf>,
    /// Name the edits since this commit, which should be the one that was last applied
    #[arg(long, value_name = "GIT_REF")]
    base: Option<String>,
    /// The engine that shows a saved plan [default: the one that made it]
    #[arg(long, value_name = "SPEC")]
    engine: Option<EngineSpec>,
    /// Exit 1 if a plan has one of these actions, or a hazard; a failed or partial plan never passes
    #[arg(long, value_name = "ACTION,...", value_delimiter = ',', value_parser = forbidden_parser())]
    fail_on: Vec<Forbidden>,
    /// An instance, block or module that --fail-on lets pass, or KIND:ADDRESS for a hazard; takes `*`; repeatable
    #[arg(long = "allow", value_name = "ADDRESS", requires = "fail_on")]
    allowed: Vec<Allowed>,
    /// Give every hop and instance a line of its own
    #[arg(long)]
    full: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print only the `moved` blocks that would keep renamed objects
    #[arg(long, conflicts_with_all = ["json", "markdown"])]
    moved: bool,
}

fn forbidden_parser() -> impl TypedValueParser<Value = Forbidden> {
    PossibleValuesParser::new(Forbidden::ALL.map(Forbidden::word)).try_map(|word| {
        Forbidden::ALL
            .into_iter()
            .find(|forbidden| forbidden.word() == word)
            .ok_or("it is no action")
    })
}

/// One call of the command.
struct Invocation<'a> {
    arguments: &'a Arguments,
    plans: Vec<PathBuf>,
    address: Option<Address>,
    places: PlanPlaces<'a>,
}

impl<'a> Invocation<'a> {
    fn of(arguments: &'a Arguments) -> Result<Self> {
        let config = arguments.config.as_deref();
        let folder = config.unwrap_or(Path::new("."));
        std::fs::read_dir(folder).cannot("open the configuration folder", folder)?;
        let mut places = PlanPlaces { config, has_several_plans: false };
        let (plans, address) = match &arguments.words[..] {
            [plans @ .., last]
                if !plans.is_empty() && !last.is_dir() && places.plan_file(last).is_none() =>
            {
                let neither =
                    |why| Error::new(format!("there is no file {}, and {why}", last.display()));
                (plans, Some(last.to_string_lossy().parse::<Address>().map_err(neither)?))
            }
            plans => (plans, None),
        };
        if plans.iter().filter(|plan| *plan == "-").count() > 1 {
            bail!("standard input can be read only once");
        }
        if let Some(address) = address.as_ref().filter(|_| arguments.moved) {
            bail!("there is no file {address}, and --moved takes no address");
        }
        places.has_several_plans = plans.len() > 1 || plans[0].is_dir();
        let mut files = Vec::new();
        for path in plans {
            files.extend(if path.is_dir() { plans_below(path)? } else { vec![path.clone()] });
        }
        Ok(Self { arguments, plans: files, address, places })
    }

    fn explain(&self, input: &PlanInput, asked: Asked) -> Result<Explanation> {
        let PlanInput { plan, folder, modules, .. } = input;
        let at = |git_ref: &String| match input.unit(self.arguments.config.as_deref()) {
            Some(unit) => base_of_unit(&unit, git_ref, folder),
            None => Base::at_commit(folder, git_ref),
        };
        let base = self.arguments.base.as_ref().map(at).transpose()?;
        let secrets = why::secrets_of(plan, folder, modules, base.as_ref());
        let mut explanation =
            why::explain_against(plan, folder, modules, base.as_ref(), asked, &secrets)?;
        if input.is_targeted && explanation.plan == Coverage::Complete {
            explanation.plan = Coverage::Partial;
            explanation.notes.insert(0, TARGETED.to_owned());
        }
        Ok(explanation)
    }

    /// `explained` is the explanation of all that the plan destroys, if that has been made already.
    fn gate(&self, input: &PlanInput, explained: Option<&Explanation>) -> Option<GateVerdict> {
        let PlanInput { plan, folder, modules, is_targeted } = input;
        let Arguments { fail_on, allowed, .. } = self.arguments;
        if fail_on.is_empty() {
            return None;
        }
        let secrets = || why::secrets_of(plan, folder, modules, None);
        let explain =
            || why::explain_against(plan, folder, modules, None, Asked::Destroyed, &secrets()).ok();
        let own = explained.is_none().then(explain).flatten();
        let explained = explained.or(own.as_ref());
        let by_source = || {
            Some(explained.filter(|_| Sources { folder, modules }.has_root_module_of(plan))?.plan)
        };
        let changes = explained.into_iter().flat_map(|explanation| &explanation.changes);
        let hazards = Vec::from_iter(changes.flat_map(|change| &change.hazards));
        let incomplete = gate::incompleteness(plan, by_source);
        let incomplete = incomplete.or(is_targeted.then_some(Incomplete::Partial));
        let mut verdict = Gate { forbidden: fail_on, allowed }.judge(plan, &hazards, incomplete);
        if !verdict.offenders.is_empty() {
            let redactor = input.redactor();
            verdict.offenders.iter_mut().for_each(|it| redactor.address(&mut it.address));
        }
        Some(verdict)
    }

    fn read(&self, path: &Path) -> Result<PlanInput> {
        PlanInput::read(path, &self.places, self.arguments.engine.as_ref())
    }

    fn answer(&self, path: &Path) -> (Answer, PlannedRoot) {
        let name = name_of(path);
        let input = match self.read(path) {
            Ok(input) => input,
            Err(error) => {
                return (
                    Answer { name, explanation: Err(error), fetched: vec![], gate: None },
                    PlannedRoot::default(),
                );
            }
        };
        let explanation =
            self.explain(&input, self.address.as_ref().map_or(Asked::Destroyed, Asked::About));
        let gate = self.gate(&input, explanation.as_ref().ok().filter(|_| self.address.is_none()));
        let fetched = input.plan.configuration.fetched_modules();
        let fetched = fetched.iter().map(Address::to_string).collect();
        let as_one_of_several = || {
            PlannedRoot::of(&input.plan, &input.folder, &input.modules, input.unit(None).is_some())
        };
        (
            Answer { name, explanation, fetched, gate },
            (self.plans.len() > 1).then(as_one_of_several).unwrap_or_default(),
        )
    }

    /// Answers each plan, and says which were made with an output that another one changes.
    fn answers(&self) -> Vec<Answer> {
        let (mut answers, roots): (Vec<_>, Vec<_>) =
            self.plans.iter().map(|path| self.answer(path)).unzip();
        for (position, root) in roots.iter().enumerate() {
            for (other, upstream) in
                roots.iter().enumerate().filter(|(other, _)| *other != position)
            {
                for (reader, output) in root.stale_reads(upstream) {
                    let stale = format!(
                        "{reader} has the old value of the output {output}, which {} changes",
                        answers[other].name
                    );
                    let Answer { explanation, gate, .. } = &mut answers[position];
                    let note = format!(
                        "{stale}. Once that is applied, this root may plan otherwise; `tfprobe check` tries it."
                    );
                    explanation
                        .iter_mut()
                        .for_each(|explanation| explanation.notes.push(note.clone()));
                    if let Some(gate) = gate {
                        gate.incomplete.get_or_insert(Incomplete::Stale(stale));
                    }
                }
            }
        }
        answers
    }

    /// Returns the gate's verdict on each plan, and the status apart from those.
    fn print_answers(&self, layout: Layout) -> Result<(Vec<Option<GateVerdict>>, Exit)> {
        let answers = self.answers();
        if self.arguments.json {
            print_with(|out| write_answers_json(&answers, self.places.has_several_plans, out))?;
        } else if self.arguments.markdown {
            if answers.len() > 1 || answers[0].explanation.is_ok() {
                print(&explanation_markdown(&answers, layout))?;
            }
        } else {
            let text = |answer: &Answer| {
                let layout = Layout { fetched: &answer.fetched, ..layout };
                let heading =
                    self.places.has_several_plans.then(|| plan_heading(&answer.name, layout));
                let explanation = answer.explanation.as_ref().ok()?;
                Some(heading.unwrap_or_default() + &explanation_text(explanation, layout))
            };
            print(&Vec::from_iter(answers.iter().filter_map(text)).join("\n"))?;
        }

        // It is enough that one of the plans has the address.
        let is_found = answers.iter().any(|answer| answer.explanation.is_ok());
        let status = |answer: &Answer| match &answer.explanation {
            Ok(explanation)
                if explanation.plan == Coverage::Failed && explanation.changes.is_empty() =>
            {
                Exit::Trouble
            }
            Ok(_) => Exit::Held,
            Err(error) if error.kind == ErrorKind::NotInPlan && is_found => Exit::Held,
            Err(error) => complain(&answer.name, error),
        };
        let exit = answers.iter().map(status).max().unwrap_or(Exit::Held);
        Ok((answers.into_iter().map(|answer| answer.gate).collect(), exit))
    }

    /// Returns the same as [`Self::print_answers`].
    fn print_moves(&self) -> Result<(Vec<Option<GateVerdict>>, Exit)> {
        let (mut verdicts, mut texts, mut exit) = (Vec::new(), Vec::new(), Exit::Held);
        for path in &self.plans {
            let name = name_of(path);
            let input = self.read(path).inspect_err(|error| exit = complain(&name, error));
            verdicts.push(input.as_ref().ok().and_then(|input| self.gate(input, None)));
            let Ok(input @ PlanInput { plan, is_targeted, .. }) = &input else { continue };
            let redactor = input.redactor();
            let text = report::moved_text(find_renames(plan), plan.engine().name, &redactor);
            if *is_targeted || gate::incompleteness(plan, || Some(Coverage::Complete)).is_some() {
                progress::note(&format!(
                    "warning: {name} is a failed or partial plan, so moves may be missing"
                ));
            }
            if text.is_empty() {
                progress::note(&format!("{name}: no object seems to have been renamed"));
                exit = exit.max(if plan.errored { Exit::Trouble } else { Exit::Held });
            } else {
                let heading = self.places.has_several_plans.then(|| report::moved_heading(&name));
                texts.push(heading.unwrap_or_default() + &text);
            }
        }
        print(&texts.join("\n"))?;
        Ok((verdicts, exit))
    }

    /// The verdicts go to standard error, so that a job's log has them wherever the rest goes.
    fn close_gate(&self, verdicts: &[Option<GateVerdict>], layout: Layout) -> Exit {
        let (colour, is_full) = (console::colors_enabled_stderr(), self.arguments.full);
        let layout = Layout { colour, is_full, ..layout };
        for (position, allowed) in self.arguments.allowed.iter().enumerate() {
            let lacks = |verdict: &GateVerdict| !verdict.used_allowances.contains(&position);
            if verdicts.iter().all(|verdict| verdict.as_ref().is_some_and(lacks)) {
                progress::note(&format!(
                    "warning: --allow {allowed} matches nothing that --fail-on stops"
                ));
            }
        }
        let judged = self
            .plans
            .iter()
            .zip(verdicts)
            .filter_map(|(path, verdict)| Some((path, verdict.as_ref()?)));
        let status = |(path, verdict): (&PathBuf, &GateVerdict)| {
            let name = self.places.has_several_plans.then(|| name_of(path));
            progress::note(gate_text(name.as_deref(), verdict, layout).trim_end());
            verdict.exit()
        };
        judged.map(status).max().unwrap_or(Exit::Held)
    }
}

/// One plan's error does not keep the others from being answered.
fn complain(name: &str, error: &Error) -> Exit {
    progress::note(error.clone().context(name).render(console::colors_enabled_stderr()).trim_end());
    Exit::Trouble
}

pub fn main(arguments: Arguments) -> Result<Exit> {
    let invocation = Invocation::of(&arguments)?;
    let is_full = arguments.full || invocation.address.is_some();
    let layout = Layout { is_full, ..terminal_layout() };
    let (verdicts, exit) = if arguments.moved {
        invocation.print_moves()?
    } else {
        invocation.print_answers(layout)?
    };
    Ok(exit.max(invocation.close_gate(&verdicts, layout)))
}
