//! `regrind rewrite`.

use regrind::patch::{Count, Matched};

use crate::console::{Stop, Verdict};
use crate::edit::EditArgs;

/// Write the classes again with the same behaviour; with no flag, byte for byte
#[derive(clap::Args)]
#[command(after_help = "Example:\n  regrind rewrite app.jar -o reframed.jar --reframe --classpath lib/guava.jar")]
pub(crate) struct Args {
    /// Compute all frames and maxima from scratch, and remove dead code
    #[arg(long)]
    reframe: bool,
    #[command(flatten)]
    edit: EditArgs,
}

pub(crate) fn run(args: &Args) -> Result<Verdict, Stop> {
    // Each class is a match, changed or not, so only a `--class` that selects none is a finding.
    let expected = if args.edit.filter.classes.is_empty() { Count::ANY } else { Count::SOME };
    args.edit.run(
        args.edit.open()?,
        |patcher| patcher.reframe(args.reframe).expect(expected),
        |_| Ok(Matched::new("--class", 1).into()),
    )
}
