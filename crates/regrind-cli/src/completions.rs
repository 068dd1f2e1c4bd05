//! `regrind completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::Command;
use crate::console::{self, Stop, Verdict};

/// Print the script that completes this command in a shell
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  source <(regrind completions bash)\n  regrind completions zsh > ~/.zfunc/_regrind"
)]
pub(crate) struct Args {
    shell: Shell,
}

pub(crate) fn run(args: &Args) -> Result<Verdict, Stop> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "regrind", &mut script);
    console::results([String::from_utf8_lossy(&script).trim_end()])?;
    Ok(Verdict::Done)
}
