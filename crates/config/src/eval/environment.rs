//! What evaluation depends on besides the names in scope.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tfprobe_model::{EngineVersion, Feature, Refinements, Type, Value};

use super::conditional::RecentChoices;
use super::rules::{EngineRules, Rules};
use super::{EvalError, EvalResult};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most that [`Value::size`] may be.
    pub size: usize,
    /// The most that [`Value::depth`] may be.
    pub depth: usize,
    /// The most steps for one expression. A step is about the work of one operator on one item.
    pub work: usize,
    /// How deep templates may render other templates.
    pub templates: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { size: 64 << 20, depth: 256, work: 20_000_000, templates: 64 }
    }
}

/// An observer that is told of each call of a function that looks at files, and of its result.
pub trait FileObserver: std::fmt::Debug + Send + Sync {
    fn saw(&self, function: &str, arguments: &[Value], result: &EvalResult);
}

/// The engine, the limits and the folder with which expressions are evaluated. A clone is cheap.
#[derive(Clone, Debug)]
pub struct Environment {
    pub engine: EngineVersion,
    pub limits: Limits,
    /// Only [`evaluate`](super::evaluate) follows these rules. They hold in rendered templates too.
    pub rules: Arc<dyn Rules>,
    pub file_observer: Option<Arc<dyn FileObserver>>,
    base_folder: Option<Arc<Path>>,
    is_in_base_folder: bool,
    /// The steps taken for the expression under way, if there is one.
    work: Option<Arc<AtomicUsize>>,
    /// How many templates are being rendered around the expression under way.
    template_depth: usize,
    pub(super) choices: Arc<RecentChoices>,
}

impl Environment {
    /// Says that the engine ran in the base folder, which is then what `abspath` starts from.
    pub fn in_base_folder(self) -> Self {
        Self { is_in_base_folder: true, ..self }
    }

    pub fn working_folder(&self) -> Option<&str> {
        self.base_folder.as_deref().filter(|_| self.is_in_base_folder)?.to_str()
    }

    /// Creates an environment in which the file functions are not computable.
    pub fn new(engine: EngineVersion) -> Self {
        let limits = Limits::default();
        Self {
            engine,
            limits,
            rules: Arc::new(EngineRules),
            file_observer: None,
            is_in_base_folder: false,
            base_folder: None,
            work: None,
            template_depth: 0,
            choices: Arc::default(),
        }
    }

    /// Sets the folder from which the file functions take relative paths, which is the root
    /// module's.
    pub fn with_base_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { base_folder: Some(folder.into().into()), ..self }
    }

    /// Returns a copy that evaluates as the engine does, and that shares this one's count of steps.
    pub(crate) fn with_engine_rules(&self) -> Self {
        Self { rules: Arc::new(EngineRules), ..self.clone() }
    }

    pub fn base_folder(&self) -> Option<&Path> {
        self.base_folder.as_deref()
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.engine.has(feature)
    }

    /// Returns an unknown, with the refinements if this engine supports them.
    pub fn unknown(&self, ty: Type, refinements: Refinements) -> Value {
        match self.has(Feature::Refinements) {
            true => Value::refined(ty, refinements),
            false => Value::unknown(ty),
        }
    }

    /// Returns the environment for a template that a function renders. The template's work counts
    /// towards the caller's.
    pub fn inside_template(&self) -> EvalResult<Self> {
        let limit = self.limits.templates;
        if self.template_depth >= limit {
            return Err(EvalError::limit(format!("templates nest past the limit of {limit}")));
        }
        Ok(Self { template_depth: self.template_depth + 1, ..self.counting_work() })
    }

    /// Returns a copy that counts steps. It continues this environment's count, if there is one.
    pub(super) fn counting_work(&self) -> Self {
        Self { work: Some(self.work.clone().unwrap_or_default()), ..self.clone() }
    }

    /// Counts steps against the limit. Call it before work that is not bounded by the size of its
    /// result.
    pub fn spend(&self, steps: usize) -> EvalResult<()> {
        let limit = self.limits.work;
        let steps = steps.min(limit.saturating_add(1));
        let before = self.work.as_ref().map_or(0, |work| work.fetch_add(steps, Ordering::Relaxed));
        if before.saturating_add(steps) > limit {
            let message = format!("this expression takes more than the limit of {limit} steps");
            return Err(EvalError::limit(message));
        }
        Ok(())
    }

    /// Fails if the size is past the limit. Call it before making a value that may be much larger
    /// than what it is made from.
    pub fn check_size(&self, size: usize) -> EvalResult<()> {
        let limit = self.limits.size;
        if size > limit {
            let message = format!("this value is past the limit of {limit} items and bytes");
            return Err(EvalError::limit(message));
        }
        Ok(())
    }

    /// Returns the value if it is within the limits of size and depth.
    pub fn checked(&self, value: Value) -> EvalResult {
        self.check_size(value.size())?;
        let limit = self.limits.depth;
        if value.depth() > limit {
            return Err(EvalError::limit(format!("this value nests past the limit of {limit}")));
        }
        Ok(value)
    }
}
