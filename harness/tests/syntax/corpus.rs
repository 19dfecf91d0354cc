//! Real modules: the loader finds the blocks that the engine finds, on the same lines.
//!
//! The engine gives its account without any provider or network. Each file is put in a folder twice,
//! and `validate` then names every declaration as a duplicate, with its file and line.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use tfprobe_config::load::{LoadError, Module, ModuleFile, ModuleFiles, is_module_file};
use tfprobe_config::syntax::{Block, Span};
use walkdir::WalkDir;

use crate::engine::Engine;

/// This prefix sorts after any other name, so that the copy is the one that the engine reports.
const COPY_PREFIX: &str = "~";

/// Returns the words that the engine's report of each declaration must hold, by file and line.
fn declarations(module: &Module) -> BTreeMap<(String, usize), Vec<String>> {
    let place = |span: &Span| (span.source.name().to_owned(), span.line());
    let named = |block: &Block| {
        let labels = block.labels.iter().map(|label| format!("{:?}", label.text));
        labels
            .skip(block.labels.len().saturating_sub(1))
            .chain(block.labels.first().map(|label| label.text.clone()))
            .chain([block.kind.replace('_', " ").split(' ').next().unwrap().to_owned()])
            .collect()
    };
    let settings = module.blocks_of("terraform").flat_map(|block| block.body.blocks());
    let in_checks = module.blocks_of("check").flat_map(|block| block.body.blocks_of("data"));
    // A block without a name, such as `moved` or `import`, is not always reported as a duplicate.
    let blocks = module.blocks.iter().filter(|block| !block.labels.is_empty()).chain(in_checks);
    let blocks = blocks.map(|block| (place(&block.span), named(block)));
    let settings = settings.map(|block| (place(&block.span), Vec::new()));
    let locals =
        module.locals().map(|local| (place(&local.span), vec![format!("{:?}", local.name)]));
    blocks.chain(settings).chain(locals).collect()
}

#[derive(Default)]
struct Tally {
    files: usize,
    declarations: usize,
    refused_by_both: usize,
    problems: Vec<String>,
}

fn parsed(name: &str, text: &str) -> ModuleFile {
    ModuleFile::parse(Path::new(""), name, text).unwrap()
}

fn unmerged(texts: &BTreeMap<String, String>) -> Module {
    let files: Vec<_> = texts.iter().map(|(name, text)| parsed(name, text)).collect();
    Module {
        files: files.iter().map(|file| file.source.clone()).collect(),
        blocks: files.iter().flat_map(|file| file.body.blocks()).cloned().collect(),
    }
}

fn compare(engine: &Engine, folder: &Path, tally: &mut Tally) {
    let mut report =
        |problem: String| tally.problems.push(format!("{}: {problem}", folder.display()));
    let texts = ModuleFiles::in_folder(folder).unwrap().texts("", Path::new("")).unwrap();
    let copy = tempfile::tempdir().unwrap();
    for name in texts.keys() {
        fs::copy(folder.join(name), copy.path().join(name)).unwrap();
    }
    let mut module = match Module::from_texts(Path::new(""), &texts, &engine.release) {
        Ok(module) => module,
        // Some folders hold loose files and no module. The engine must refuse the same line.
        Err(LoadError::Invalid { span, .. })
            if (engine.validate(copy.path()).iter()).any(|diagnostic| {
                (diagnostic.file.as_str(), diagnostic.line) == (span.source.name(), span.line())
            }) =>
        {
            tally.refused_by_both += 1;
            unmerged(&texts)
        }
        Err(error) => return report(format!("refused: {error}")),
    };
    // An override file declares nothing, so the engine would give no account of its blocks.
    let is_override =
        |name: &str| name.contains("override") && parsed(name, &texts[name]).is_override();
    let file_count = module.files.len();
    for name in texts.keys() {
        if is_override(name) {
            fs::remove_file(copy.path().join(name)).unwrap();
        } else {
            fs::copy(folder.join(name), copy.path().join(format!("{COPY_PREFIX}{name}"))).unwrap();
        }
    }
    if texts.keys().any(|name| is_override(name)) {
        let mut rest = texts.clone();
        rest.retain(|name, _| !is_override(name));
        module = Module::from_texts(Path::new(""), &rest, &engine.release).unwrap();
    }
    let mut theirs = BTreeMap::new();
    for error in engine.validate(copy.path()) {
        if let Some(file) = error.file.strip_prefix(COPY_PREFIX)
            && error.summary.starts_with("Duplicate")
            && !error.summary.starts_with("Duplicate import")
        {
            theirs.insert((file.to_owned(), error.line), error.summary + ": " + &error.detail);
        }
    }
    let ours = declarations(&module);
    for place in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
        match (ours.get(place), theirs.get(place)) {
            (Some(words), Some(said)) if words.iter().all(|word| said.contains(word)) => {}
            (ours, theirs) => {
                report(format!("at {place:?} we find {ours:?}, the engine {theirs:?}"))
            }
        }
    }
    tally.files += file_count;
    tally.declarations += theirs.len();
}

fn compare_all(root: &Path) -> Tally {
    let entries = WalkDir::new(root).into_iter().map(Result::unwrap);
    let folders: BTreeSet<PathBuf> = entries
        .filter(|entry| is_module_file(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path().parent().unwrap().to_owned())
        .collect();
    let (engine, mut tally) = (Engine::tofu(), Tally::default());
    folders.iter().for_each(|folder| compare(&engine, folder, &mut tally));
    let Tally { files, declarations, refused_by_both, problems } = &tally;
    println!("{} folders, {files} files, {declarations} declarations", folders.len());
    println!("{refused_by_both} folders are no module, for us and for the engine");
    assert!(problems.is_empty(), "{} problems:\n{}", problems.len(), problems.join("\n"));
    tally
}

#[test]
fn blocks_between_awkward_expressions_are_those_that_the_engine_finds() {
    let folder = tempfile::tempdir().unwrap();
    let native = "variable \"a\" {\n default = <<EOT\nEOT\n}\nresource \"terraform_data\" \"b\" {}\n\
                  locals {\n c = <<EOT\noutput \"no\" {}\nEOT\n d = { for k in [] : k => k\n? 1\n: 2 }\n}\n";
    let json = "[{\"output\": {\n\"e\": {\"value\": 1}},\n\"output\": {\n\"f\": {\"value\": 1}}}]";
    for (name, text) in [("a.tf", "?"), ("a.tofu", native), ("b.tf.json", json)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(compare_all(folder.path()).declarations, 6);
}

#[test]
#[ignore = "needs a folder of modules in TFPROBE_CORPUS"]
fn blocks_in_a_corpus_are_those_that_the_engine_finds() {
    let root = std::env::var_os("TFPROBE_CORPUS").expect("TFPROBE_CORPUS names a folder");
    assert!(compare_all(Path::new(&root)).declarations > 0);
}
