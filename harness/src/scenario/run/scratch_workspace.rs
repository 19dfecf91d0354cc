//! An isolated working copy with a stub and nothing else, for work that is not a case.

use std::path::PathBuf;

use tfprobe_provider_stub::Stub;
use tfprobe_session::engine::{Engine, Workspace};
use tfprobe_session::providers::ProviderTable;
use tfprobe_system::error::Result;
use tfprobe_system::process::Deadline;

use super::runner::Runner;

pub struct ScratchWorkspace {
    pub workspace: Workspace,
    pub stub: Stub,
    folder: PathBuf,
}

impl Runner {
    pub fn scratch_workspace(&self, engine: &Engine) -> Result<ScratchWorkspace> {
        let (folder, sockets) = self.new_folders()?;
        let mut workspace = Workspace::create(
            engine.clone(),
            Deadline::after(self.options.timeout),
            &folder,
            &sockets,
            None,
            &self.passed,
        )?;
        let stub = self.serve_stub(&sockets, None)?;
        workspace.attach_stub(&stub.reattach_entry(), &ProviderTable::default().stubs());
        Ok(ScratchWorkspace { workspace, stub, folder })
    }
}

impl Drop for ScratchWorkspace {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}
