//! The engine that a version manager would run in a folder.

use std::path::Path;

use semver::Version;
use tfprobe_model::EngineName;
use tfprobe_system::error::Result;
use tfprobe_system::{files, progress};

/// The files that pin an engine's version. Of two in one folder, the first wins.
const FILES: [(&str, EngineName); 2] =
    [(".opentofu-version", EngineName::Tofu), (".terraform-version", EngineName::Terraform)];

/// A spec for `--engine`, from the nearest such file in the folder or above it.
pub fn pinned_engine(folder: &Path) -> Result<Option<String>> {
    let folder = folder.canonicalize().unwrap_or_default();
    let mut candidates =
        folder.ancestors().flat_map(|it| FILES.map(|(file, name)| (it.join(file), name)));
    let Some((path, name)) = candidates.find(|it| it.0.is_file()) else { return Ok(None) };
    let text = files::read_text(&path)?;
    let mut lines = text.lines().map(|it| it.split('#').next().unwrap_or(it).trim());
    let wanted = lines.find(|it| !it.is_empty()).unwrap_or_default().trim_start_matches('v');
    let is_usable = wanted == "latest" || wanted.parse::<Version>().is_ok();
    let spec = if is_usable { format!("{name}@{wanted}") } else { name.to_string() };
    progress::note(&match is_usable {
        true => format!("using {spec}, as {} says", path.display()),
        false => {
            format!("warning: {} names no one version, so the usual {name} is used", path.display())
        }
    });
    Ok(Some(spec))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_file_decides() {
        let top = tempfile::tempdir().unwrap();
        let pinned = |file: &str, text: &str| {
            files::write(&top.path().join(file), text).unwrap();
            files::create_dir(&top.path().join("a/b")).unwrap();
            pinned_engine(&top.path().join("a/b")).unwrap().unwrap()
        };
        assert_eq!(
            pinned(".terraform-version", "\u{feff}# pinned\r\nv1.5.7 \r\n"),
            "terraform@1.5.7"
        );
        assert_eq!(pinned(".opentofu-version", "latest"), "tofu@latest");
        assert_eq!(pinned("a/.terraform-version", "latest:^1.9"), "terraform");
    }
}
