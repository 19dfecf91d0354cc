//! Writes changes out as scenarios, each of which expects what `impact` found.

use std::path::{Path, PathBuf};

use tfprobe_model::Value;
use tfprobe_results::HIDDEN;
use tfprobe_session::configuration::relative_path;
use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::files;

use super::stored::{Change, ChangeOutcome, Impact};
use crate::scenario::language::as_hcl;

fn quoted(text: &str) -> String {
    as_hcl(&text.into())
}

fn expectation(impact: &Impact, change: &Change) -> String {
    if change.outcome != ChangeOutcome::Planned {
        let reason = change.reason.as_deref().unwrap_or_default();
        return format!("    error = {}\n", quoted(reason.split(':').next().unwrap_or(reason)));
    }
    let allowed = change.destroys.iter().chain(&impact.always_destroyed);
    let allowed = Vec::from_iter(allowed.map(|address| quoted(&address.to_string()))).join(", ");
    let action = |explained: &tfprobe_results::Explained| {
        format!("      {} = \"{}\"\n", quoted(&explained.address.to_string()), explained.action)
    };
    let destroyed =
        change.why.iter().filter(|explained| change.destroys.contains(&explained.address));
    let actions = String::from_iter(destroyed.map(action));
    let actions =
        if actions.is_empty() { actions } else { format!("    actions = {{\n{actions}    }}\n") };
    format!("    destroys_only = [{allowed}]\n{actions}")
}

/// `folder` is where the scenario will be. It reads the files of variables, so that it holds no secret.
fn scenario(impact: &Impact, change: &Change, folder: &Path) -> Result<String> {
    let from_here = |path: &String| {
        let real = Path::new(path).canonicalize().cannot("find", Path::new(path))?;
        Ok(quoted(&relative_path(folder, &real).to_string_lossy()))
    };
    let read = |path: &String| {
        let decode = if path.ends_with(".json") {
            "jsondecode"
        } else {
            "provider::terraform::decode_tfvars"
        };
        Ok(format!("{decode}(file({}))", from_here(path)?))
    };
    let mut files = impact.var_files.iter().map(read).collect::<Result<Vec<_>>>()?;
    if !impact.invented_variables.is_empty() {
        let invented = serde_json::json!(impact.invented_variables).to_string();
        files.push(as_hcl(&Value::parse_json(&invented).context("its values are damaged")?));
    }
    let mut values = match &files[..] {
        [only] => only.clone(),
        all => format!("merge({})", all.join(", ")),
    };
    // A scenario refuses a key that is not declared, and its own values win over `TF_VAR_`.
    let left_out = impact.undeclared_variables.iter().chain(&impact.given_variables);
    let left_out = Vec::from_iter(left_out.map(|name| quoted(name))).join(", ");
    if !left_out.is_empty() {
        values = format!(
            "{{ for name, value in {values} : name => value if !contains([{left_out}], name) }}"
        );
    }
    let variables =
        if files.is_empty() { String::new() } else { format!("  variables = {values}\n") };
    let event = match (change.subject.strip_prefix("var."), &change.value) {
        (None, _) => {
            let replaced = impact
                .objects
                .keys()
                .filter(|address| change.how.replaces(&change.subject, address));
            format!(
                "replace = [{}]",
                Vec::from_iter(replaced.map(|address| quoted(&address.to_string()))).join(", ")
            )
        }
        (Some(name), Some(json)) => {
            let value = Value::parse_json(json).context("its value is damaged")?;
            format!("variables = {{ {} = {} }}", quoted(name), as_hcl(&value))
        }
        (Some(_), None) => bail!("its value is not stored"),
    };
    let expectation = expectation(impact, change);
    if event.contains(HIDDEN) || expectation.contains(HIDDEN) {
        bail!("it names an object whose key is a secret");
    }
    let question = quoted(&format!(
        "What is destroyed when {} is {}?",
        change.title().trim_end_matches(" (all instances)"),
        change.how
    ));
    let simulate = if impact.simulated.is_some() { "simulate = true\n" } else { "" };
    Ok(format!(
        "question = {question}\n{simulate}\nstep \"apply\" {{\n  config = {}\n{variables}}}\n\n\
         step \"change\" {{\n  command = \"plan\"\n  {event}\n\n  expect {{\n{expectation}  }}\n}}\n",
        from_here(&impact.folder)?
    ))
}

/// `wanted` are ids or subjects, or none for every change that was planned. Returns each file with its text.
pub fn write_scenarios(
    impact: &Impact,
    wanted: &[String],
    folder: &Path,
) -> Result<Vec<(PathBuf, String)>> {
    if impact.simulated.as_ref().is_some_and(|simulated| simulated.from_state) {
        let error = Error::new("these results start from your state, which a scenario cannot");
        return Err(error.help("run `tfprobe impact` without --state"));
    }
    let is_meant = |change: &Change, name: &String| change.id == *name || change.subject == *name;
    if let Some(unknown) =
        wanted.iter().find(|name| !impact.changes.iter().any(|it| is_meant(it, name)))
    {
        let error = Error::new(format!("there is no change {unknown}"));
        return Err(error.suggest(unknown, impact.changes.iter().map(|it| &it.id)));
    }
    let chosen = impact.changes.iter().filter(|change| match wanted {
        [] => change.is_measured() && (change.value.is_some() || !change.is_of_an_input()),
        _ => wanted.iter().any(|name| is_meant(change, name)),
    });
    files::create_dir(folder)?;
    let (real, mut written) =
        (folder.canonicalize().cannot("open", folder)?, Vec::<(PathBuf, _)>::new());
    for change in chosen {
        let cannot =
            |error: Error| error.context(format_args!("{} cannot be written out", change.id));
        if matches!(change.outcome, ChangeOutcome::NoValue | ChangeOutcome::Failed) {
            return Err(cannot(Error::new(change.reason.as_deref().unwrap_or_default())));
        }
        let words = change
            .id
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty());
        let name = Vec::from_iter(words).join("-");
        let mut paths = (1..).map(|count| match count {
            1 => folder.join(format!("{name}.probe.hcl")),
            _ => folder.join(format!("{name}-{count}.probe.hcl")),
        });
        let path =
            paths.find(|path| written.iter().all(|(taken, _)| taken != path)).unwrap_or_default();
        let text = scenario(impact, change, &real).map_err(cannot)?;
        if files::read_text(&path).is_ok_and(|there| there != text) {
            return Err(Error::new(format!("{} exists, and differs", path.display()))
                .help("name another folder with --out"));
        }
        written.push((path, text));
    }
    written.iter().try_for_each(|(path, text)| files::write(path, text))?;
    Ok(written)
}
