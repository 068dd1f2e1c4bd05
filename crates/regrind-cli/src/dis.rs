//! `regrind dis`.

use std::path::PathBuf;

use regrind::text::{Disassembler, Selection};

use crate::console::{self, Stop, Verdict};
use crate::input::ClassFilter;

/// Print classes as assembly text, which `asm` reads
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  regrind dis app.jar --class '*.Main'\n  regrind dis app.jar -o app-text")]
pub(crate) struct Args {
    input: PathBuf,
    /// Where to write: a directory, or one file if it ends in .jasm [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print the stack map frames too, so that `asm` needs neither a base nor a class path
    #[arg(long)]
    frames: bool,
    #[command(flatten)]
    filter: ClassFilter,
}

pub(crate) fn run(args: &Args) -> Result<Verdict, Stop> {
    let input = args.filter.options().open(&args.input)?;
    let classes = args.filter.narrow(Selection::of(&input), Selection::classes);
    let printer = Disassembler::new().frames(args.frames);
    let stop = |error| args.filter.stop(error);
    let count = match &args.output {
        Some(output) => classes.disassemble_to(output, printer).map_err(stop)?,
        None => {
            let texts = classes.disassemble(printer).map_err(stop)?;
            let separators = std::iter::once("").chain(std::iter::repeat("\n"));
            console::results(
                separators.zip(&texts).map(|(separator, text)| format!("{separator}{}", text.trim_end())),
            )?;
            texts.len()
        }
    };
    input.warnings().into_iter().for_each(console::warning);
    console::summary(format_args!("classes: {count} disassembled"));
    Ok(Verdict::Done)
}
