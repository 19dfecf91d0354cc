//! Recorded plans, from their JSON to the text that is printed.

use std::fs;
use std::path::Path;

use tfprobe_analysis::Asked;
use tfprobe_config::load::ModuleFiles;
use tfprobe_model::plan::Plan;
use tfprobe_session::why::{explain_against, secrets_of};

use super::text::explanation_text;
use crate::report::Layout;

/// Each fixture has a plan, its source, and in `why.txt` what `tfprobe why plan.json` prints.
#[test]
fn recorded_plans_are_explained_as_recorded() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/analysis/fixtures");
    let folders = Vec::from_iter(fs::read_dir(fixtures).unwrap().map(|it| it.unwrap().path()));
    assert!(folders.len() >= 13);
    for folder in folders {
        let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
        let plan = Plan::parse(&read("plan.json")).unwrap();
        let modules = ModuleFiles::in_folder(&folder).unwrap();
        let secrets = secrets_of(&plan, &folder, &modules, None);
        let explanation =
            explain_against(&plan, &folder, &modules, None, Asked::Destroyed, &secrets).unwrap();
        let layout = Layout { width: Some(100), ..Layout::default() };
        assert_eq!(explanation_text(&explanation, layout), read("why.txt"), "{folder:?}");
    }
}
