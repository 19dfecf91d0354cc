//! Kills our children when we are killed ourselves, which no code of ours can do.
//!
//! A shell holds the list of their process groups and reads changes to it from a pipe. The pipe
//! closes when this process ends, however it ends.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, RwLock};

const SCRIPT: &str = r#"
trap '' INT TERM HUP
groups=' '
while read -r change id; do
  case $change in
    +) groups="$groups$id " ;;
    -) groups="${groups%% $id *} ${groups#* $id }" ;;
  esac
done
for id in $groups; do kill -s KILL -- "-$id"; done
"#;

static WATCHDOG: LazyLock<Mutex<Option<Child>>> = LazyLock::new(|| {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT, "tfprobe-watchdog"]).env_clear().current_dir("/").process_group(0);
    Mutex::new(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok())
});

/// Held for reading from the launch of a child until the watchdog knows of it.
static LAUNCHING: RwLock<()> = RwLock::new(());

/// Launches a child that leads a process group, and has that group watched.
pub(super) fn launch(command: &duct::Expression) -> io::Result<duct::Handle> {
    let _launching = LAUNCHING.read();
    let handle = command.start()?;
    tell('+', handle.pids()[0]);
    Ok(handle)
}

/// Ends this process at once, except that no child may be left unknown to the watchdog.
pub(super) fn exit(status: i32) -> ! {
    let _no_launch = LAUNCHING.write();
    signal_hook::low_level::exit(status)
}

pub(super) fn release(group: u32) {
    tell('-', group);
}

fn tell(change: char, group: u32) {
    if let Ok(mut shell) = WATCHDOG.lock()
        && let Some(pipe) = shell.as_mut().and_then(|shell| shell.stdin.as_mut())
    {
        // Without a watchdog the run is still right; only a SIGKILL would leave children behind.
        let _ = pipe.write_all(format!("{change} {group}\n").as_bytes());
    }
}
