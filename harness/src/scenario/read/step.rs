//! `step` blocks, evaluated for one matrix combination.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::syntax::{self, Block, ExpressionKind};
use tfprobe_model::{Action, Address, Value, Word};
use tfprobe_provider_stub::Declarations;
use tfprobe_results::{EngineId, Role, StepCommand};
use tfprobe_session::configuration::{Checkouts, Configuration, LOCK_FILE};
use tfprobe_session::engine::StateCommand;
use tfprobe_session::{Fault, Setup};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result};

use super::assertion::{Assertion, Check};
use super::command_line::CommandLine;
use super::late::{LateExpression, Observed};
use super::outside::Outside;
use super::reader::{Item, Reader};
use super::{declared, fault, providers};
use crate::cases::Doings;

const KEYS: [&str; 19] = [
    "when",
    "command",
    "config",
    "git_ref",
    "inline",
    "variables",
    "engine",
    "providers",
    "exec",
    "exec_after",
    "taint",
    "untaint",
    "state_rm",
    "state_mv",
    "import",
    "replace",
    "target",
    "refresh",
    "may_fail",
];
const BLOCKS: [&str; 6] = ["drift", "kube", "fault", "expect", "claim", "answer"];

#[derive(Clone, Debug)]
pub struct Step {
    pub name: String,
    pub command: StepCommand,
    /// The configuration, with the variables of this and earlier steps that it declares.
    pub setup: Setup,
    pub outside: Vec<Outside>,
    pub state_commands: Vec<StateCommand>,
    /// The ids that come from the state. For these, `state_commands` has only the expression's text.
    pub import_ids: BTreeMap<Address, LateExpression>,
    pub exec_after: Option<CommandLine>,
    pub replace: Vec<Address>,
    pub target: Vec<Address>,
    pub refresh: bool,
    pub may_fail: bool,
    pub faults: Vec<Fault>,
    pub assertions: Vec<Assertion>,
    pub does: Doings,
}

impl Step {
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.assertions.iter().flat_map(|assertion| &assertion.checks)
    }

    /// Whether its command can create, update or delete an object.
    pub fn can_write(&self) -> bool {
        matches!(self.command, StepCommand::Apply | StepCommand::Destroy)
    }

    /// Whether anything in the step needs the values behind this name.
    pub fn reads(&self, observed: Observed) -> bool {
        let in_checks = self.checks().flat_map(|check| match check {
            Check::Condition(condition) => vec![&**condition],
            Check::Reimport(reimport) => Vec::from_iter(&reimport.id),
            Check::Late(late) => vec![&late.key, &late.value],
            _ => Vec::new(),
        });
        let before = self.outside.iter().filter_map(|outside| match outside {
            Outside::Exec(command) => Some(command),
            _ => None,
        });
        let in_commands = before.chain(&self.exec_after).filter_map(CommandLine::late);
        let is_needed_by = |check: &Check| match (check, observed) {
            (Check::State(_) | Check::Reimport(_), Observed::State) => true,
            (Check::Late(late), Observed::State) => late.check == "state",
            (Check::Late(late), Observed::Previous) => late.names_an_object_by(Observed::State),
            _ => false,
        };
        in_checks.chain(in_commands).chain(self.import_ids.values()).any(|it| it.reads(observed))
            || self.checks().any(is_needed_by)
    }

    /// Whether an `expect` for this engine says that the step fails.
    pub fn expects_an_error(&self, engine: &EngineId) -> bool {
        let expects = self.assertions.iter().filter(|it| it.block.role == Role::Expect);
        expects.filter(|it| it.applies_to(engine)).any(Assertion::foresees_an_error)
    }

    /// Whether the step asks for this object to be replaced or deleted, or expects that.
    pub fn agrees_to_destroy(&self, address: &Address, action: Action, engine: &EngineId) -> bool {
        let expects = self
            .assertions
            .iter()
            .filter(|it| it.block.role == Role::Expect && it.applies_to(engine));
        let foresees_it = |check: &Check| match check {
            Check::Actions { named, others } => {
                match named.iter().find(|(pattern, _)| pattern.matches(address)) {
                    Some((_, expected)) => expected.accepts(action),
                    None => others.is_some_and(|expected| expected.accepts(action)),
                }
            }
            Check::DestroysOnly(patterns) | Check::Destroyed(patterns) => {
                patterns.iter().any(|pattern| pattern.matches(address))
            }
            _ => false,
        };
        self.command == StepCommand::Destroy
            || self.replace.contains(address)
            || expects.flat_map(|expect| &expect.checks).any(foresees_it)
    }

    /// The checks of the blocks that apply to this engine.
    pub fn checks_on(&self, engine: &EngineId) -> impl Iterator<Item = &Check> {
        self.assertions.iter().filter(|it| it.applies_to(engine)).flat_map(|it| &it.checks)
    }
}

/// Reads a scenario's steps in order, carrying what each leaves to the next.
pub(super) struct StepReader<'a> {
    pub folder: &'a Path,
    pub checkouts: &'a Checkouts,
    /// The case's namespace, if it has a cluster.
    pub namespace: Option<&'a str>,
    pub carried: Carried,
    pub declarations: Arc<Declarations>,
    pub used: &'a mut Used,
}

/// What the steps of one or more cases have made use of.
#[derive(Default)]
pub(super) struct Used {
    /// The line of each block whose `when` held.
    pub blocks: BTreeSet<usize>,
    /// The lock file of each configuration that has one, by the step's `config`.
    pub lock_files: BTreeSet<(String, PathBuf)>,
}

impl Used {
    /// Refuses any other key or block, and then says whether the block's `when` holds.
    pub fn applies(&mut self, reader: &Reader, keys: &[&str], blocks: &[&str]) -> Result<bool> {
        reader.allow(keys, blocks)?;
        let applies = reader.flag("when", true)?;
        self.blocks.extend(applies.then(|| reader.line()));
        Ok(applies)
    }
}

#[derive(Default)]
pub(super) struct Carried {
    config: Option<String>,
    git_ref: Option<String>,
    configuration: Option<Arc<Configuration>>,
    variables: BTreeMap<String, Value>,
}

impl StepReader<'_> {
    /// `None` when the step's `when` does not hold.
    pub fn read(&mut self, reader: &Reader, block: &Block) -> Result<Option<Step>> {
        let name = reader.label(block, "what happens")?.text()?;
        if !self.used.applies(reader, &KEYS, &[&BLOCKS[..], &declared::BLOCKS].concat())? {
            return Ok(None);
        }
        let mut does = Doings::default();
        does.extend(declared::read(reader, &mut self.declarations, self.used)?);
        let configuration = self.configuration(reader, &mut does)?;
        let variables = self.variables(reader, &configuration, &mut does)?;
        let configuration = match configuration.reaching(variables.values()) {
            Some(wider) => self.carried.configuration.insert(Arc::new(wider)).clone(),
            None => configuration,
        };
        let addresses = |key| {
            Ok::<_, Error>(reader.optional(key, |it| it.list(Item::parse))?.unwrap_or_default())
        };
        let command = reader.optional("command", |it| it.word("a command"))?;
        let setup = Setup {
            variables,
            engine: reader.optional("engine", Item::parse)?.map(|spec| match spec {
                EngineSpec::Path(path) => EngineSpec::Path(self.folder.join(path)),
                other => other,
            }),
            providers: providers::read(reader, self.folder, &mut does)?,
            declarations: self.declarations.clone(),
            ..Setup::new(configuration)
        };
        let mut step = Step {
            name,
            command: command.unwrap_or(StepCommand::Apply),
            setup,
            replace: addresses("replace")?,
            target: addresses("target")?,
            refresh: reader.flag("refresh", true)?,
            may_fail: reader.flag("may_fail", false)?,
            exec_after: CommandLine::read(reader, "exec_after", Observed::AFTER)?,
            does,
            faults: Vec::new(),
            outside: Vec::new(),
            state_commands: Vec::new(),
            import_ids: BTreeMap::new(),
            assertions: Vec::new(),
        };
        if step.exec_after.is_some() && step.command == StepCommand::Plan {
            let error = reader.error("`exec_after` follows an apply, and this step only plans");
            return Err(error.help("`exec` runs a command before the plan"));
        }
        for item in &reader.body.items {
            match item {
                syntax::Item::Attribute(attribute) => read_key(reader, &attribute.name, &mut step)?,
                syntax::Item::Block(block) if declared::BLOCKS.contains(&block.kind.as_str()) => {}
                syntax::Item::Block(block) => {
                    self.read_block(&reader.enter(block), block, &mut step)?
                }
            }
        }
        step.does.extend(step.outside.iter().map(ToString::to_string));
        step.does.extend(step.state_commands.iter().map(ToString::to_string));
        step.does.extend(step.replace.iter().map(|address| format!("replace {address}")));
        step.does.extend(step.target.iter().map(|address| format!("target {address}")));
        step.does.extend((!step.refresh).then(|| "skip the refresh".to_owned()));
        step.does.extend(step.faults.iter().map(ToString::to_string));
        step.does.extend(step.exec_after.iter().map(|it| format!("after the apply, exec {it}")));
        Ok(Some(step))
    }

    fn read_block(&mut self, reader: &Reader, block: &Block, step: &mut Step) -> Result<()> {
        let role = Role::from_word(block.kind.as_str());
        let keys = match role {
            Some(role) => Assertion::keys(role),
            None if block.kind == "fault" => fault::KEYS.to_vec(),
            None => Outside::keys(reader, block)?,
        };
        if !self.used.applies(reader, &keys, if role.is_some() { &["reimport"] } else { &[] })? {
            return Ok(());
        }
        if self.namespace.is_none()
            && (block.kind == "kube" || reader.body.attribute("objects").is_some())
        {
            return Err(reader
                .error("this needs a cluster")
                .help("add `cluster = true` to the scenario"));
        }
        match role {
            Some(role) => step.assertions.push(Assertion::read(reader, block, role)?),
            None if block.kind == "fault" => step.faults.push(fault::read(reader, block, step)?),
            None if block.kind == "drift" => {
                step.outside.push(Outside::read_drift(reader, block, &self.declarations)?)
            }
            None => step.outside.push(Outside::read_kube(reader, block)?),
        }
        let looks_at_calls =
            |check: &Check| matches!(check, Check::Destroyed(_) | Check::AlwaysPresent(_));
        if step.command == StepCommand::Plan && step.checks().any(looks_at_calls) {
            let error = reader.error("this checks what an apply does, and the step only plans");
            return Err(error.help("`destroys_only` and `actions` check the plan"));
        }
        if step.command == StepCommand::Plan && reader.body.attribute("during").is_some() {
            return Err(reader.error("`during` waits for an apply, and this step only plans"));
        }
        Ok(())
    }

    fn configuration(&mut self, reader: &Reader, does: &mut Doings) -> Result<Arc<Configuration>> {
        let (config, git_ref) = (reader.get("config")?, reader.get("git_ref")?);
        let inline = reader.rendered("inline")?;
        let given = inline.as_ref().or(config.as_ref()).or(git_ref.as_ref());
        if let (None, Some(same)) = (given, &self.carried.configuration) {
            return Ok(same.clone());
        }
        if let Some(config) = &config {
            self.carried.config = Some(config.text()?);
            does.push(format!("use the configuration in {}", config.str()?));
        }
        let relative = self.carried.config.as_deref().unwrap_or(".");
        // An `inline` alone replaces only `main.tf`, so the other files stay those of the commit.
        if config.is_some() || git_ref.is_some() {
            self.carried.git_ref = git_ref.as_ref().map(Item::text).transpose()?;
        }
        let folder = match &self.carried.git_ref {
            Some(name) => {
                does.push(format!("take the configuration at {name}"));
                let folder = self.checkouts.folder(self.folder, relative, name);
                folder.map_err(|error| match &git_ref {
                    Some(written) => written.place(error),
                    None => error,
                })?
            }
            None => self.folder.join(relative),
        };
        let lock_file = Some(folder.join(LOCK_FILE)).filter(|it| it.is_file());
        self.used.lock_files.extend(lock_file.map(|path| (relative.to_owned(), path)));
        let place = |error| match given {
            Some(item) => item.place(error),
            None => Error::at_span(error, reader.span),
        };
        does.extend(inline.iter().map(|_| "use the step's own main.tf".to_owned()));
        let inline = inline.as_ref().map(Item::str).transpose()?;
        let mut configuration =
            Configuration::read(&folder, inline, reader.names, self.namespace).map_err(place)?;
        configuration.warnings.extend(self.checkouts.warnings(&folder));
        if let (None, Some(user)) = (self.namespace, &configuration.requirements.cluster_user) {
            let error =
                reader.error(format!("the configuration uses {user}, which needs a cluster"));
            return Err(error.help("add `cluster = true` to the scenario"));
        }
        Ok(self.carried.configuration.insert(Arc::new(configuration)).clone())
    }

    fn variables(
        &mut self,
        reader: &Reader,
        configuration: &Configuration,
        does: &mut Doings,
    ) -> Result<BTreeMap<String, Value>> {
        let is_declared =
            |name: &str| !configuration.is_understood || configuration.variables.contains(name);
        if let Some(item) = reader.get("variables")? {
            item.map(|name, value| {
                // The engine would only warn, and the step would then change nothing.
                if !is_declared(name.str()?) {
                    return Err(name.unknown_word(
                        "a variable of the configuration",
                        &configuration.variables,
                    ));
                }
                does.set_variable(name.text()?, value.value.clone());
                Ok(self.carried.variables.insert(name.text()?, value.value.clone()))
            })?;
        }
        let declared = self.carried.variables.iter().filter(|(name, _)| is_declared(name));
        Ok(declared.map(|(name, value)| (name.clone(), value.clone())).collect())
    }
}

/// Reads the keys whose order in the file is the order in which they happen.
fn read_key(reader: &Reader, key: &str, step: &mut Step) -> Result<()> {
    let each = |command: fn(Address) -> StateCommand| {
        reader.optional(key, |item| item.list(|it| it.parse().map(command)))
    };
    let commands = match key {
        "taint" => each(StateCommand::Taint)?,
        "untaint" => each(StateCommand::Untaint)?,
        "state_rm" => each(StateCommand::Remove)?,
        "state_mv" => reader.optional(key, |item| {
            item.map_as_written(reader.names, |from, to| {
                Ok(StateCommand::Move(from.parse()?, to.parse()?))
            })
        })?,
        "import" => read_imports(reader, &mut step.import_ids)?,
        "exec" => {
            step.outside
                .extend(CommandLine::read(reader, key, Observed::BEFORE)?.map(Outside::Exec));
            None
        }
        _ => None,
    };
    step.state_commands.extend(commands.into_iter().flatten());
    Ok(())
}

fn read_imports(
    reader: &Reader,
    late_ids: &mut BTreeMap<Address, LateExpression>,
) -> Result<Option<Vec<StateCommand>>> {
    let written = reader.body.attribute("import").map(|it| &it.value);
    let Some(ExpressionKind::Object(entries)) =
        written.filter(|it| LateExpression::is_needed_for(it)).map(|it| &it.kind)
    else {
        let import =
            |address: &Item, id: &Item| Ok(StateCommand::Import(address.parse()?, id.text()?));
        return reader.optional("import", |item| item.map_as_written(reader.names, import));
    };
    let mut commands = Vec::new();
    for (address, id) in entries {
        let address: Address = reader.item(address)?.parse()?;
        let id = LateExpression::read(id, reader.names, Observed::BEFORE)?;
        commands.push(StateCommand::Import(address.clone(), id.to_string()));
        late_ids.insert(address, id);
    }
    Ok(Some(commands))
}
