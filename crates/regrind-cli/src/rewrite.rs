//! `regrind rewrite`.

use regrind::patch::{Count, Matched, Relocation};

use crate::console::{Stop, Verdict};
use crate::edit::EditArgs;

/// Write the classes again with the same behaviour; with no flag, byte for byte
#[derive(clap::Args)]
#[command(after_help = "Examples:
  regrind rewrite app.jar -o small.jar --strip-debug --compact
  regrind rewrite app.jar -o shaded.jar --relocate com.google.common=shaded.guava
  regrind rewrite app.jar -o reframed.jar --reframe --classpath lib/guava.jar")]
pub(crate) struct Args {
    /// Compute all frames and maxima from scratch, and remove dead code
    #[arg(long)]
    reframe: bool,
    /// Rebuild each constant pool with only what is used
    #[arg(long)]
    compact: bool,
    /// Drop the unknown attributes that would keep a class from being compacted
    #[arg(long, requires = "compact")]
    drop_unknown_attributes: bool,
    /// Remove line numbers, local variables and source names; --compact then removes their constants
    #[arg(long)]
    strip_debug: bool,
    /// Move a package or a class, or with --class only those of its classes that match; may be repeated
    #[arg(long, value_name = "FROM=TO", value_parser = rule)]
    relocate: Vec<(String, String)>,
    /// Relocate the string literals that are names or paths too
    #[arg(long, requires = "relocate")]
    relocate_strings: bool,
    #[command(flatten)]
    edit: EditArgs,
}

fn rule(text: &str) -> Result<(String, String), &'static str> {
    let (from, to) = text.split_once('=').ok_or("expected FROM=TO, as in `com.google.common=shaded.guava`")?;
    Ok((from.to_owned(), to.to_owned()))
}

pub(crate) fn run(args: &Args) -> Result<Verdict, Stop> {
    let classes = &args.edit.filter.classes;
    let relocation =
        classes.iter().cloned().fold(Relocation::new().strings(args.relocate_strings), Relocation::classes);
    let relocation = args.relocate.iter().try_fold(relocation, |relocation, (from, to)| relocation.rule(from, to));
    let relocation = relocation.map_err(|error| Stop::bad_input(format_args!("--relocate: {error}")))?;
    // Each class is a match, changed or not, so only a `--class` that selects none is a finding.
    let expected = if classes.is_empty() { Count::ANY } else { Count::SOME };
    args.edit.run(
        args.edit.open()?,
        |patcher| {
            let patcher = patcher.reframe(args.reframe).strip_debug(args.strip_debug).expect(expected);
            let patcher = patcher.compact(args.compact).drop_unknown_attributes(args.drop_unknown_attributes);
            if args.relocate.is_empty() { patcher } else { patcher.relocate(relocation) }
        },
        |_| Ok(Matched::new("--class", 1).into()),
    )
}
