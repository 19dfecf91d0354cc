//! `tfprobe completions`.

use clap::{Args, Command};
use clap_complete::Shell;
use tfprobe_system::error::Result;

use super::exit::{Exit, print};

const EXAMPLES: &str = "\
Examples:
  source <(tfprobe completions bash)
  tfprobe completions zsh > ~/.zfunc/_tfprobe
  tfprobe completions fish > ~/.config/fish/completions/tfprobe.fish";

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

pub fn main(Arguments { shell }: Arguments, mut program: Command) -> Result<Exit> {
    // The script is made in memory, because the generator panics when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "tfprobe", &mut script);
    print(&String::from_utf8_lossy(&script)).map(|()| Exit::Held)
}
