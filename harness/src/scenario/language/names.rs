//! Evaluating expressions and templates, with errors in the user's terms.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tfprobe_config::eval::{
    Environment, EvalError, EvalErrorKind, EvalResult, FileObserver, Scope, evaluate,
};
use tfprobe_config::functions;
use tfprobe_config::syntax::{Expression, ExpressionKind, Operator, Source, Span};
use tfprobe_model::{EngineName, EngineVersion, Value};
use tfprobe_session::configuration::Templates;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;
use tfprobe_system::sync::lock;

use super::functions::{Functions, IS_KNOWN};
use super::key_order::sorted;
use super::parse::parse_template;
use super::quoting::{self, Destination};
use super::rules::ScenarioRules;

/// How deep a value may nest, which is the same as the parser's own limit.
const MAX_DEPTH: usize = tfprobe_config::syntax::MAX_NESTING;

/// A keyword evaluates to an object with this key, which no value in a plan can have.
const KEYWORD: &str = "\0keyword";

tfprobe_model::words! {
    /// A bare word that a check can want in place of a value.
    Keyword {
        Unknown = "unknown",
        Known = "known",
    }
}

impl Keyword {
    pub fn of(value: &Value) -> Option<Self> {
        let word = value.get(KEYWORD)?;
        if value.children().count() != 1 {
            return None;
        }
        tfprobe_model::Word::from_word(word.as_str()?)
    }

    pub fn occurs_in(value: &Value) -> bool {
        value.get(KEYWORD).is_some() || value.children().any(|(_, part)| Self::occurs_in(part))
    }
}

/// The names, functions and files that the expressions of a scenario can use.
#[derive(Clone)]
pub struct Names {
    matrix: Value,
    namespace: Value,
    environment: Environment,
    rules: Arc<ScenarioRules>,
    file_checksums: Arc<FileChecksums>,
}

#[derive(Debug, Default)]
struct FileChecksums {
    /// Each call of a file function, with a checksum of what it found.
    calls: Mutex<BTreeSet<(String, String)>>,
    /// The path that each call was given.
    paths: Mutex<BTreeSet<String>>,
}

impl FileObserver for FileChecksums {
    fn saw(&self, function: &str, arguments: &[Value], result: &EvalResult) {
        let call = format!("{function}({})", arguments.first().unwrap_or(Value::MISSING));
        let found = result.as_ref().map(Value::to_string).unwrap_or_default();
        lock(&self.calls).insert((call, files::sha256(found)));
        lock(&self.paths).extend(arguments.first().and_then(Value::as_str).map(str::to_owned));
    }
}

impl Templates for Names {
    fn render(&self, source: &Arc<Source>) -> Result<String> {
        let destination = match source.name().ends_with(".json.tftpl") {
            true => Destination::JsonSyntax,
            false => Destination::NativeSyntax,
        };
        let rendered = self.value(&quoting::protected(parse_template(source)?), destination)?;
        Ok(rendered.as_str().unwrap_or_default().to_owned())
    }
}

impl Names {
    /// Creates the names without a matrix. The file functions take relative paths from `folder`.
    pub fn new(folder: &Path, namespace: &str) -> Self {
        // The newest OpenTofu has every function of both engines.
        let engine = EngineVersion::newest(EngineName::Tofu);
        let mut environment = Environment::new(engine).with_base_folder(folder);
        let file_checksums = Arc::new(FileChecksums::default());
        let rules = Arc::new(ScenarioRules::default());
        environment.rules = rules.clone();
        environment.file_observer = Some(file_checksums.clone());
        let matrix = Value::object(BTreeMap::<String, Value>::new());
        Self { matrix, namespace: namespace.into(), environment, rules, file_checksums }
    }

    /// Returns the names of one case. The files that the case reads are noted in `self` too.
    pub fn for_case(&self, matrix: &Value, namespace: &str) -> Self {
        Self { matrix: sorted(matrix), namespace: namespace.into(), ..self.clone() }
    }

    /// Returns each call of a file function so far, with a checksum of its result.
    pub fn file_checksums(&self) -> BTreeSet<(String, String)> {
        lock(&self.file_checksums.calls).clone()
    }

    /// Returns the files that the file functions have been asked for so far.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let folder = self.environment.base_folder().unwrap_or(Path::new(""));
        lock(&self.file_checksums.paths).iter().map(|path| folder.join(path)).collect()
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        self.value(expression, Destination::Scenario)
    }

    /// Returns the entries of an evaluated map, in the order in which the scenario wrote them.
    pub fn written_entries<'a>(&self, map: &'a Value) -> Vec<(&'a String, &'a Value)> {
        self.rules.key_orders.entries(map)
    }

    /// Evaluates an expression with further names, which may hold unknown and sensitive values.
    pub fn evaluate_with(
        &self,
        expression: &Expression,
        further: &BTreeMap<String, Value>,
    ) -> EvalResult {
        let functions = Functions::new(Destination::Scenario);
        evaluate(expression, &ScenarioScope { names: self, further, functions }, &self.environment)
    }

    /// Refuses a call of an unknown function, in an expression that is evaluated only later. Each call
    /// is also tried, so that the files which it reads count in the scenario's digest. One that fails
    /// here needs later values, or else fails again when it is evaluated.
    pub fn check_calls(&self, expression: &Expression) -> Result<()> {
        let mut pending = vec![expression];
        while let Some(part) = pending.pop() {
            pending.extend(part.children());
            if let ExpressionKind::Operation(Operator::Call { name, .. }, _) = &part.kind {
                self.check_function(name, &part.span)?;
                let _ = self.evaluate_with(part, &BTreeMap::new());
            }
        }
        Ok(())
    }

    fn check_function(&self, name: &str, span: &Span) -> Result<()> {
        if name == IS_KNOWN || functions::find(name, &self.environment.engine).is_some() {
            return Ok(());
        }
        let kind = EvalErrorKind::UnknownFunction(name.to_owned());
        Err(self.explain(EvalError::new(kind, format!("there is no function `{name}`")), span))
    }

    /// Evaluates an expression that gives a configuration's text.
    pub fn render_inline(&self, expression: &Expression) -> Result<Value> {
        self.value(&quoting::protected_heredoc(expression.clone()), Destination::NativeSyntax)
    }

    fn value(&self, expression: &Expression, destination: Destination) -> Result<Value> {
        let (further, functions) = (&BTreeMap::new(), Functions::new(destination));
        let scope = ScenarioScope { names: self, further, functions };
        let value = evaluate(expression, &scope, &self.environment)
            .map_err(|error| self.explain(error, &expression.span))?;
        let problem = if value.depth() > MAX_DEPTH {
            // A `for` can build a value that is deeper than anything written.
            Error::new(format!("this value nests more than the limit of {MAX_DEPTH} levels"))
        } else if value.has_unknown() {
            Error::new("this has no fixed value, as a scenario needs")
        } else if !value.deep_marks().is_empty() {
            Error::new("`sensitive` would hide nothing here")
                .help("give the value to a variable that the configuration declares as sensitive")
        } else {
            return Ok(value);
        };
        Err(problem.at_span(&expression.span))
    }

    pub fn explain(&self, error: EvalError, whole: &Span) -> Error {
        let span = error.span.as_ref().unwrap_or(whole);
        let explained = match &error.kind {
            EvalErrorKind::UndefinedVariable(name) => {
                Error::new(format!("`{name}` is not defined")).help(
                    "only `matrix.KEY` and `namespace` are defined here; put an address in quotes, \
                     and in a template write `$${...}` for what the engine should evaluate",
                )
            }
            EvalErrorKind::UnknownFunction(name) => {
                let known = functions::all(&self.environment.engine).map(|function| function.name);
                Error::new(&error.message).suggest(name, known)
            }
            EvalErrorKind::MissingKey { key, within } => {
                let message = match **within == self.matrix {
                    true => format!("the matrix has no key `{key}`"),
                    false => error.message.clone(),
                };
                let keys = self.written_entries(within).into_iter().map(|(key, _)| key);
                Error::new(message).suggest(key, keys)
            }
            _ => Error::new(&error.message),
        };
        explained.at_span(span)
    }
}

struct ScenarioScope<'a> {
    names: &'a Names,
    further: &'a BTreeMap<String, Value>,
    functions: Functions,
}

impl Scope for ScenarioScope<'_> {
    fn variable(&self, name: &str) -> Option<Value> {
        match name {
            _ if self.further.contains_key(name) => self.further.get(name).cloned(),
            "matrix" => Some(self.names.matrix.clone()),
            "namespace" => Some(self.names.namespace.clone()),
            "unknown" | "known" => Some(Value::object([(KEYWORD, name.into())])),
            _ => None,
        }
    }

    fn call(&self, name: &str, arguments: &[Value], _: &Environment) -> Option<EvalResult> {
        self.functions.call(name, arguments)
    }
}
