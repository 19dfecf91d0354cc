//! Where the source of a plan is, and what this crate adds to the decoded modules of `config`.

mod marks;
mod place;

use std::path::Path;
use std::rc::Rc;

use tfprobe_config::load::{ModuleFiles, is_module_file, module_file_paths};
use tfprobe_config::tree::{Definitions, has_root_module_of};
use tfprobe_model::plan::Plan;

pub use marks::{EditId, GIVEN, IF_NULL, Mark, with_edits};
pub use place::place_of;

pub struct Sources<'a> {
    /// The root module's folder. Files that expressions read are always taken from here.
    pub folder: &'a Path,
    /// The modules, from that folder or from a saved plan.
    pub modules: &'a ModuleFiles,
}

impl Sources<'_> {
    /// Whether the root module loads, and has each block of the plan's root module.
    pub fn has_root_module_of(&self, plan: &Plan) -> bool {
        has_root_module_of(self.modules, plan)
    }

    /// Decodes the modules that the plan was made from.
    pub(crate) fn load(&self, plan: &Plan) -> Rc<Definitions> {
        Definitions::of_plan(plan, self.modules, self.folder)
    }

    pub(crate) fn has_configuration_in_folder(&self) -> bool {
        module_file_paths(self.folder, is_module_file).is_ok_and(|files| !files.is_empty())
    }
}
