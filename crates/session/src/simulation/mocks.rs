//! The `mock_resource` and `mock_data` blocks that users write for the engine's `test`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_config::eval::{EmptyScope, Environment, evaluate};
use tfprobe_config::load::module_file_paths;
use tfprobe_config::syntax::{Block, Body, parse_body};
use tfprobe_model::{Address, EngineName, EngineVersion, Value};
use tfprobe_simulator::Mock;
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::files::read_source;

const MOCK_SUFFIX: &str = ".tfmock.hcl";
const MOCK_BLOCKS: [&str; 2] = ["mock_resource", "mock_data"];
/// What else a test file holds. None of it says what a type's values are.
const OTHER_BLOCKS: [&str; 6] =
    ["run", "variables", "variable", "provider", "test", "mock_ephemeral"];

#[derive(Default)]
pub struct Mocks {
    /// Every mock in the order given. A later one wins.
    pub all: Vec<Mock>,
    /// What the files ask for and a simulation cannot do.
    pub warnings: BTreeSet<String>,
}

impl Mocks {
    /// Each path is a file, or a folder of `.tfmock.hcl` files.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut mocks = Self::default();
        for path in paths {
            let before = mocks.all.len();
            if path.is_dir() { mocks.add_folder(path) } else { mocks.add_file(path) }?;
            if mocks.all.len() == before {
                bail!(
                    "{} has no `mock_resource`, `mock_data` or `override_` block",
                    path.display()
                );
            }
        }
        Ok(mocks)
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let paths = module_file_paths(folder, |name| name.ends_with(MOCK_SUFFIX));
        paths.map_err(Error::new)?.values().try_for_each(|path| self.add_file(path))
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let source = read_source(&path.display().to_string(), path)?;
        let body =
            parse_body(&source).map_err(|error| Error::new(error.message).at_span(&error.span))?;
        if let Some(attribute) = body.attributes().next() {
            return Err(Error::new("a mock file holds only blocks").at_span(&attribute.name_span));
        }
        self.add_body(&body, path)
    }

    fn add_body(&mut self, body: &Body, file: &Path) -> Result<()> {
        for block in body.blocks() {
            match block.kind.as_str() {
                kind if MOCK_BLOCKS.contains(&kind) => self.all.push(mock(block, file)?),
                // A test file may name a folder of mock files, which cannot name another.
                "mock_provider" if !file.to_string_lossy().ends_with(MOCK_SUFFIX) => {
                    mock_folder(block, file)?.map_or(Ok(()), |folder| self.add_folder(&folder))?;
                    self.add_body(&block.body, file)?;
                }
                "override_resource" | "override_data" => self.all.push(override_of(block, file)?),
                "override_module" => {
                    self.warnings.insert(format!(
                        "{} is not used: a module's outputs are always those that it computes",
                        block.kind_span
                    ));
                }
                kind if OTHER_BLOCKS.contains(&kind) => {}
                kind => {
                    let error = Error::new(format!("a mock file has no `{kind}` block"));
                    return Err(error.suggest(kind, MOCK_BLOCKS).at_span(&block.kind_span));
                }
            }
        }
        Ok(())
    }
}

/// The engines take a `source` from the module's folder, which is the test file's or the one above.
fn mock_folder(provider: &Block, file: &Path) -> Result<Option<PathBuf>> {
    let Some(source) = provider.body.attribute("source") else { return Ok(None) };
    let error = |message| Error::new(message).at_span(&source.value.span);
    let path = source.value.as_literal().and_then(|it| it.as_str());
    let path = path.ok_or_else(|| error("`source` is a folder's path in quotes"))?;
    let beside = file.parent().unwrap_or(file);
    let places = [beside.join(path), beside.join("..").join(path), path.into()];
    places
        .into_iter()
        .find(|place| place.is_dir())
        .map(Some)
        .ok_or_else(|| error("there is no such folder"))
}

fn mock(block: &Block, file: &Path) -> Result<Mock> {
    let kind = &block.kind;
    let [label] = &block.labels[..] else {
        return Err(
            Error::new(format!("`{kind}` takes one label, the type")).at_span(&block.kind_span)
        );
    };
    let defaults = values_in(block, &["defaults", "override_during"], file)?;
    Ok(Mock {
        is_data_source: kind == "mock_data",
        type_name: label.text.clone(),
        target: None,
        defaults,
    })
}

fn override_of(block: &Block, file: &Path) -> Result<Mock> {
    let is_data_source = block.kind == "override_data";
    let written = block.body.attribute("target").map(|target| &target.value.span);
    let target = written.and_then(|span| span.text().parse::<Address>().ok());
    let Some(target) =
        target.filter(|target| !target.is_module() && target.is_managed() != is_data_source)
    else {
        let what = if is_data_source { "a data source" } else { "a resource" };
        return Err(Error::new(format!("`target` has to be the address of {what}"))
            .at_span(written.unwrap_or(&block.kind_span)));
    };
    let defaults = values_in(block, &["values", "target", "override_during"], file)?;
    Ok(Mock {
        is_data_source,
        type_name: target.type_name().to_owned(),
        target: Some(target),
        defaults,
    })
}

/// `keys` are all that the block may have. The first is the one that holds the values.
fn values_in(block: &Block, keys: &[&str], file: &Path) -> Result<BTreeMap<String, Value>> {
    let kind = &block.kind;
    if let Some(item) = block.body.items.iter().find(|item| !keys.contains(&item.name())) {
        let error = Error::new(format!("`{kind}` has no `{}`", item.name()));
        return Err(error.suggest(item.name(), keys).at_span(item.span()));
    }
    if let Some(inner) = block.body.blocks().next() {
        return Err(Error::new(format!("write `{} = ...`", inner.kind)).at_span(&inner.kind_span));
    }
    let mut defaults = BTreeMap::new();
    if let Some(attribute) = block.body.attribute(keys[0]) {
        // The newest OpenTofu has every function of both engines.
        let environment = Environment::new(EngineVersion::newest(EngineName::Tofu))
            .with_base_folder(file.parent().unwrap_or(file));
        let value = evaluate(&attribute.value, &EmptyScope, &environment).map_err(|error| {
            Error::new(&error.message).at_span(error.span.as_ref().unwrap_or(&attribute.value.span))
        })?;
        let not_an_object =
            || Error::new(format!("`{}` is an object", keys[0])).at_span(&attribute.value.span);
        let entries = value.entries().ok_or_else(not_an_object)?;
        defaults.extend(entries.iter().map(|(name, value)| (name.clone(), value.clone())));
    }
    Ok(defaults)
}

#[cfg(test)]
mod tests {
    use tfprobe_system::files;

    use super::*;

    fn read(written: &[(&str, &str)]) -> Result<Mocks> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in written {
            files::write(&folder.path().join(name), text).unwrap();
        }
        Mocks::read(&[folder.path().join(written[0].0)])
    }

    #[test]
    fn a_test_file_gives_its_own_mocks_after_those_of_its_source() {
        let test = "\u{feff}mock_provider \"aws\" {\r\n source = \"./tests/aws\"\r\n\
                    mock_data \"aws_a\" {\r\n defaults = { names = [upper(\"x\")] }\r\n}\r\n\
                    override_resource {\r\n target = aws_b.c\r\n}\r\n}\r\n\
                    run \"it\" { command = plan }\r\n";
        let shared = "mock_resource \"aws_b\" {\n defaults = { id = \"b\" }\n}";
        let mocks =
            read(&[("tests/a.tftest.hcl", test), ("tests/aws/b.tfmock.hcl", shared)]).unwrap();
        let shown = |it: &Mock| {
            let values = tfprobe_model::Value::object(it.defaults.clone()).to_json();
            format!("{} {} {values}", it.is_data_source, it.type_name)
        };
        let expected =
            [r#"false aws_b {"id":"b"}"#, r#"true aws_a {"names":["X"]}"#, "false aws_b {}"];
        assert_eq!(Vec::from_iter(mocks.all.iter().map(shown)), expected);
        assert_eq!(mocks.all[2].target, "aws_b.c".parse().ok());
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, said) in [
            ("", "has no `mock_resource`"),
            ("mock_resources \"a\" {}", "mock_resource"),
            ("mock_data {}", "one label"),
            ("override_data { target = a.b }", "address of a data source"),
            ("mock_data \"a\" { default = {} }", "has no `default`"),
            ("mock_data \"a\" {\ndefaults {}\n}", "write `defaults = ...`"),
            ("mock_data \"a\" { defaults = [1] }", "is an object"),
            ("mock_provider \"a\" { source = \"./gone\" }", "no such folder"),
        ] {
            let error = read(&[("a.tftest.hcl", text)]).err().unwrap().with_help();
            assert!(error.contains(said), "{text}: {error}");
        }
    }
}
