//! The scenario and configuration that `tfprobe new` writes.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::files;

const SCENARIO: &str = r#"question = "Does a tainted migration replace the database that depends on it?"

step "create" {}

step "taint the migration" {
  taint = ["stub_resource.migration"]

  # What "yes" means.
  answer {
    actions = { "stub_resource.database" = "replace" }
  }

  # What must hold, or the case fails.
  expect {
    actions = { "stub_resource.migration" = "replace" }
  }

  # What somebody believes. It is reported as confirmed or refuted, and fails nothing.
  claim "only-orders" {
    text          = "Rerunning the migration destroys nothing else."
    destroys_only = ["stub_resource.migration"]
  }
}
"#;

const CONFIGURATION: &str = r#"# stub_resource stands for anything, and needs no provider download.
resource "stub_resource" "migration" {}

resource "stub_resource" "database" {
  depends_on = [stub_resource.migration]

  # This argument forces replacement. Uncomment it, and the answer changes.
  # force_value = stub_resource.migration.id
}
"#;

const MODULE_ENDINGS: [&str; 5] = [".tf", ".tofu", ".tf.json", ".tofu.json", ".tftpl"];

/// `path` is a folder or a scenario file. Returns the scenario's path and the configuration's.
pub fn write(path: &Path) -> Result<[PathBuf; 2]> {
    let names_a_file = path.file_name().is_some_and(|name| {
        name.to_string_lossy().strip_suffix(".probe.hcl").is_some_and(|stem| !stem.is_empty())
    });
    let scenario = if names_a_file { path.to_owned() } else { path.join("first.probe.hcl") };
    let configuration = scenario.with_file_name("main.tf");
    let folder = scenario.parent().filter(|it| !it.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    files::create_dir(folder)?;

    // A scenario applies every module file beside it, and somebody's own may create real things.
    for entry in fs::read_dir(folder).cannot("list", folder)? {
        let name = entry.cannot("list", folder)?.file_name();
        let is_module = MODULE_ENDINGS.iter().any(|it| name.to_string_lossy().ends_with(it));
        if is_module || scenario.file_name() == Some(&name) {
            let taken = scenario.with_file_name(name);
            let example = files::shell_words(&[folder.join("another").display().to_string()]);
            return Err(Error::new(format!("{} already exists", taken.display()))
                .help(format!("name a folder with no configuration: tfprobe new {example}")));
        }
    }
    for (path, text) in [(&scenario, SCENARIO), (&configuration, CONFIGURATION)] {
        File::create_new(path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .cannot("write", path)?;
    }
    Ok([scenario, configuration])
}
