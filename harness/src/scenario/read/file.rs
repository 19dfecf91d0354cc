//! One scenario file: its settings, its matrix, and the checks that span all its cases.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::syntax::{Body, Source};
use tfprobe_model::{ProviderSource, Value};
use tfprobe_results::{Combination, ScenarioInfo, Secrets, label, value_label};
use tfprobe_session::configuration::{Checkouts, Tracking};
use tfprobe_session::secrets::note_data_file;
use tfprobe_session::{ClusterNeed, Needs, Simulate};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files::{self, read_source};
use tfprobe_system::process::{Scratch, is_interrupted};

use super::common::CommonSteps;
use super::declared;
use super::engines::EngineFilter;
use super::excerpt::{Base, Excerpt};
use super::reader::{Item, Reader};
use super::scenario::Scenario;
use super::secrets::{suspect_values, variable_from_matrix, written_values};
use super::step::{Carried, Step, StepReader, Used};
use crate::cases::SOME_NAMESPACE;
use crate::scenario::language::{Names, parse_file};

const MAX_COMBINATIONS: usize = 10_000;

/// Each matrix value, by its key and its label. A `Combination` holds it as results store it, in
/// which a long number is rounded or is a string.
type ExactValues = BTreeMap<(String, String), Value>;

/// Where a scenario was found.
pub(super) struct Location {
    pub path: PathBuf,
    pub name: String,
    /// The path to show.
    pub file: String,
    pub argument: String,
    /// Keeps a built-in suite's files on disk.
    pub unpacked: Option<Arc<Scratch>>,
}

pub(super) struct File {
    has_cluster: bool,
    /// Whether git ignores the file.
    is_ignored: bool,
    source: Arc<Source>,
    names: Names,
    exact_values: ExactValues,
    body: Body,
    folder: PathBuf,
    checkouts: Arc<Checkouts>,
    /// Keeps a built-in suite's files on disk.
    unpacked: Option<Arc<Scratch>>,
}

impl Scenario {
    /// Reads the file and evaluates it for every combination, so that no mistake waits for a case.
    pub(super) fn load(location: Location, checkouts: Arc<Checkouts>) -> Result<Self> {
        let source = read_source(&location.file, &location.path)?;
        let body = parse_file(&source)
            .map_err(|error| error.hiding(source.name(), &suspect_values(source.text())))?;
        let values = written_values(&body);
        Self::read(location, checkouts, source.clone(), body)
            .map_err(|error| error.hiding(source.name(), &values))
    }

    fn read(
        location: Location,
        checkouts: Arc<Checkouts>,
        source: Arc<Source>,
        body: Body,
    ) -> Result<Self> {
        let folder = folder(&location.path, &source, &body)?;
        let names = Names::new(&folder, SOME_NAMESPACE);
        let reader = Reader { names: &names, body: &body, span: &source.span(0..0) };
        reader.allow(
            &["question", "cluster", "engines", "racy", "link", "simulate", "folder"],
            &[["matrix", "step"], declared::BLOCKS].concat(),
        )?;
        let has_answer =
            body.blocks().flat_map(|step| step.body.blocks()).any(|block| block.kind == "answer");
        let question = match has_answer {
            true => reader.required("question")?.text()?,
            false => reader.optional("question", Item::text)?.unwrap_or(location.name.clone()),
        };
        let mut info = ScenarioInfo {
            name: location.name,
            question: question.trim().to_owned(),
            file: location.file,
            argument: location.argument,
            racy: reader.flag("racy", false)?,
            link: reader.optional("link", link)?,
            ..ScenarioInfo::default()
        };
        let cluster = reader.optional("cluster", cluster_need)?.unwrap_or(ClusterNeed::None);
        let simulate = reader.optional("simulate", simulate)?.flatten();
        let (combinations, exact_values) = combinations(&reader)?;
        let engines = reader.optional("engines", EngineFilter::read)?.unwrap_or_default();
        let file = File {
            has_cluster: cluster != ClusterNeed::None,
            is_ignored: Tracking::of(&location.path) == Tracking::Ignored,
            folder,
            names,
            exact_values,
            checkouts,
            unpacked: location.unpacked,
            source,
            body,
        };
        info.combinations = combinations.iter().map(label).collect();
        let mut used = Used::default();
        let mut common_steps = CommonSteps::of_scenario(&location.path);
        (info.digest, info.claims) = file.check(&combinations, &mut used, &mut common_steps)?;
        info.lock_digest = Some(lock_digest(&used)?);
        let mut secrets = Secrets::default();
        if !file.is_ignored {
            secrets.public.add(file.source.text());
        }
        file.names.files_read().iter().for_each(|path| note_data_file(&mut secrets, path));
        Ok(Self {
            info,
            needs: Needs { cluster, simulate, ..Needs::default() },
            combinations,
            secrets,
            repeat: 1,
            each_fault: false,
            common_steps,
            engines,
            file,
        })
    }
}

impl File {
    pub(super) fn steps(&self, combination: &Combination, namespace: &str) -> Result<Vec<Step>> {
        self.evaluate(combination, namespace, &mut Used::default())
    }

    pub(super) fn has_expectations(&self) -> bool {
        self.body.blocks_of("step").any(|step| step.body.blocks_of("expect").next().is_some())
    }

    pub(super) fn excerpt(&self, combination: &Combination) -> Result<Option<Excerpt<'_>>> {
        if self.is_ignored {
            return Ok(None);
        }
        let mut used = Used::default();
        let steps = self.evaluate(combination, SOME_NAMESPACE, &mut used)?;
        let matrix = self.matrix(combination);
        Ok(Some(Excerpt {
            body: &self.body,
            names: self.names.for_case(&Value::object(matrix.clone()), SOME_NAMESPACE),
            matrix,
            used: used.blocks,
            step_names: steps.into_iter().map(|step| step.name).collect(),
            base: match self.unpacked {
                Some(_) => Base::BuiltIn(self.source.name().to_owned()),
                None => Base::Folder(self.folder.clone()),
            },
        }))
    }

    fn matrix(&self, combination: &Combination) -> Vec<(String, Value)> {
        let exact = |(key, stored): (&String, &serde_json::Value)| {
            let exact = self.exact_values.get(&(key.clone(), value_label(stored)));
            (key.clone(), exact.cloned().unwrap_or_else(|| stored.into()))
        };
        combination.iter().map(exact).collect()
    }

    fn evaluate(
        &self,
        combination: &Combination,
        namespace: &str,
        used: &mut Used,
    ) -> Result<Vec<Step>> {
        let names = self.names.for_case(&Value::object(self.matrix(combination)), namespace);
        let top = Reader { names: &names, body: &self.body, span: &self.source.span(0..0) };
        let mut declarations = Arc::default();
        declared::read(&top, &mut declarations, used)?;
        let mut reader = StepReader {
            declarations,
            folder: &self.folder,
            checkouts: &self.checkouts,
            namespace: self.has_cluster.then_some(namespace),
            carried: Carried::default(),
            used,
        };
        let (mut steps, mut step_names) = (Vec::new(), BTreeSet::new());
        for block in self.body.blocks_of("step") {
            let inner = top.enter(block);
            let Some(mut step) = reader.read(&inner, block)? else { continue };
            if !step_names.insert(step.name.clone()) {
                return Err(inner.error(format!("an earlier step is also called {:?}", step.name)));
            }
            step.setup.has_private_variables = self.is_ignored;
            steps.push(step);
        }
        if steps.is_empty() {
            return Err(top.error("the scenario has no step").help(r#"add `step "create" {}`"#));
        }
        Ok(steps)
    }

    /// Returns the scenario's digest and its claims' texts.
    fn check(
        &self,
        combinations: &[Combination],
        used: &mut Used,
        common_steps: &mut CommonSteps,
    ) -> Result<(String, BTreeMap<String, String>)> {
        let mut checksums = BTreeSet::new();
        let mut claims = BTreeMap::<String, String>::new();
        for combination in combinations {
            if is_interrupted() {
                return Err(Error::interrupted());
            }
            let steps =
                self.evaluate(combination, SOME_NAMESPACE, used).map_err(
                    |error| match combination.is_empty() {
                        true => error,
                        false => error.context(format_args!("with {}", label(combination))),
                    },
                )?;
            for same in
                steps.chunk_by(|a, b| Arc::ptr_eq(&a.setup.configuration, &b.setup.configuration))
            {
                checksums.extend(same[0].setup.configuration.checksums()?);
            }
            self.check_sensitive_variables(combination, &steps)?;
            self.note_claims(&steps, &mut claims)?;
            if !self.has_cluster {
                common_steps.add_case(&steps);
            }
        }
        self.check_every_block_applies(&used.blocks)?;
        checksums.extend(self.names.file_checksums());
        claims
            .iter_mut()
            .filter(|(_, text)| text.is_empty())
            .for_each(|(name, text)| text.clone_from(name));
        let listing: String =
            checksums.iter().map(|(path, sum)| format!("{sum} {path}\n")).collect();
        Ok((files::digest(format!("{}\n{listing}", self.source.text().trim_end())), claims))
    }

    fn check_sensitive_variables(&self, combination: &Combination, steps: &[Step]) -> Result<()> {
        if let Some(name) = variable_from_matrix(&self.body, combination, steps) {
            let error = Error::new(format!(
                "{}: the sensitive variable `{name}` gets a matrix value, and those appear in every report",
                self.source.name()
            ));
            return Err(error.help("put a label in the matrix, and look the value up by it"));
        }
        Ok(())
    }

    fn note_claims(&self, steps: &[Step], claims: &mut BTreeMap<String, String>) -> Result<()> {
        for claim in steps.iter().flat_map(|step| &step.assertions) {
            let Some(name) = &claim.block.name else { continue };
            let known = claims.entry(name.clone()).or_default();
            match &claim.text {
                Some(text) if known.is_empty() => *known = text.trim().to_owned(),
                Some(text) if text.trim() != known => {
                    return Err(self.error_at(
                        claim.block.line,
                        format!("the claim `{name}` already has another text"),
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `applied` has the line of each block that some combination used.
    fn check_every_block_applies(&self, applied: &BTreeSet<usize>) -> Result<()> {
        let mut pending = VecDeque::from_iter(self.body.blocks().filter(|it| it.kind != "matrix"));
        while let Some(block) = pending.pop_front() {
            // A `reimport` has no `when` of its own.
            pending.extend(block.body.blocks().filter(|it| it.kind != "reimport"));
            let line = block.kind_span.line();
            if !applied.contains(&line) {
                return Err(self.error_at(
                    line,
                    "this block's `when` fits no matrix combination, so it would never be used",
                ));
            }
        }
        Ok(())
    }

    fn error_at(&self, line: usize, message: impl std::fmt::Display) -> Error {
        let start: usize =
            self.source.text().split_inclusive('\n').take(line - 1).map(str::len).sum();
        let text = self.source.text()[start..].lines().next().unwrap_or_default();
        let span = start + text.len() - text.trim_start().len()..start + text.len();
        Error::new(message).at_span(&self.source.span(span))
    }
}

/// The folder from which the scenario's paths start.
fn folder(path: &Path, source: &Arc<Source>, body: &Body) -> Result<PathBuf> {
    let beside = path.parent().map(PathBuf::from).unwrap_or_default().join(".");
    let names = Names::new(&beside, SOME_NAMESPACE);
    let reader = Reader { names: &names, body, span: &source.span(0..0) };
    let named = reader.optional("folder", |item| match beside.join(item.str()?).join(".") {
        folder if folder.is_dir() => Ok(folder),
        _ => Err(item.error("there is no such folder")),
    })?;
    Ok(named.unwrap_or(beside))
}

/// Digests the lock files. That stands apart from the scenario's digest, so that results without it
/// stay fresh.
fn lock_digest(used: &Used) -> Result<String> {
    let line = |(config, path): &(String, PathBuf)| {
        Ok(format!("{} {config}\n", files::sha256(files::read_text(path)?)))
    };
    let lines = used.lock_files.iter().map(line).collect::<Result<BTreeSet<_>>>()?;
    Ok(files::digest(String::from_iter(lines)))
}

fn link(item: &Item) -> Result<String> {
    match item.text()? {
        url if url.starts_with("https://")
            && !url.contains(|c: char| c.is_whitespace() || "<>\"".contains(c)) =>
        {
            Ok(url)
        }
        _ => Err(item.error("a link is an https:// address")),
    }
}

fn simulate(item: &Item) -> Result<Option<Simulate>> {
    let name = |item: &Item| match item.str()?.parse::<ProviderSource>() {
        Ok(_) => Ok(item.str()?.to_lowercase()),
        Err(()) => Err(item.error("this is not the name or the source of a provider")),
    };
    match (item.value.as_bool(), item.value.items()) {
        (Some(is_so), _) => Ok(is_so.then_some(Simulate::All)),
        (_, Some([_, ..])) => item.list(name).map(|names| Some(Simulate::Named(names))),
        _ => Err(item.error(r#"write true, false, or providers' names such as ["aws"]"#)),
    }
}

fn cluster_need(item: &Item) -> Result<ClusterNeed> {
    match item.value.as_bool() {
        Some(true) => Ok(ClusterNeed::Shared),
        Some(false) => Ok(ClusterNeed::None),
        None if item.value.as_str() == Some("exclusive") => Ok(ClusterNeed::Exclusive),
        None => Err(item.unknown_word(r#"true, false or "exclusive""#, ["exclusive"])),
    }
}

fn combinations(top: &Reader) -> Result<(Vec<Combination>, ExactValues)> {
    let (mut combinations, mut exact_values) = (vec![Combination::new()], ExactValues::new());
    for (position, block) in top.body.blocks_of("matrix").enumerate() {
        let reader = top.enter(block);
        reader.no_label(block)?;
        if position > 0 {
            return Err(reader.error("a scenario has one `matrix`"));
        }
        let keys: Vec<_> =
            block.body.attributes().map(|attribute| attribute.name.as_str()).collect();
        reader.allow(&keys, &[])?;
        for key in keys {
            let item = reader.required(key)?;
            if combinations.len() * item.value.items().map_or(0, <[_]>::len) > MAX_COMBINATIONS {
                return Err(item.error(format!(
                    "this takes the matrix past the limit of {MAX_COMBINATIONS} combinations"
                )));
            }
            let values = item.list(|Item { value, .. }| {
                let stored = value.to_json();
                exact_values.insert((key.to_owned(), value_label(&stored)), value.clone());
                Ok(stored)
            })?;
            let distinct: BTreeSet<_> = values.iter().map(value_label).collect();
            if values.is_empty() || distinct.len() < values.len() {
                return Err(
                    item.error(format!("`{key}` needs at least one value, and each only once"))
                );
            }
            let widen = |earlier: &Combination| {
                let with = |value: &serde_json::Value| {
                    earlier.clone().into_iter().chain([(key.to_owned(), value.clone())]).collect()
                };
                values.iter().map(with).collect::<Vec<Combination>>()
            };
            combinations = combinations.iter().flat_map(widen).collect();
        }
    }
    Ok((combinations, exact_values))
}
