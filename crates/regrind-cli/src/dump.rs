//! `regrind dump`.

use std::path::{Path, PathBuf};

use regrind::jar::Staged;
use regrind::text::Dump;

use crate::console::{self, Stop, Verdict};
use crate::input::{ClassFilter, Visited};

/// Show every byte of a class beside the field that it belongs to, and what it means
///
/// Of a corrupt class it shows all that can be read, then marks the place with `!!`.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  regrind dump Main.class\n  regrind dump app.jar --class '*.Main' --html -o main.html"
)]
pub(crate) struct Args {
    input: PathBuf,
    /// Make a self-contained page of one class, in which pointing at a byte lights its field
    #[arg(long)]
    html: bool,
    /// Where to write the page [default: standard output]
    #[arg(short, long, value_name = "OUT", requires = "html")]
    output: Option<PathBuf>,
    #[command(flatten)]
    filter: ClassFilter,
}

pub(crate) fn run(args: &Args) -> Result<Verdict, Stop> {
    // A dump is many times the size of its class, so only the classes are held at once.
    let classes = args.filter.map(std::slice::from_ref(&args.input), <[u8]>::to_vec)?;
    if args.html && classes.len() > 1 {
        return Err(Stop::bad_input(format_args!(
            "a page shows one class, not {}; pick it with --class",
            classes.len()
        )));
    }
    let mut faults = Vec::new();
    let mut dumps = classes.iter().map(|Visited { place, value: bytes }| {
        let dump = Dump::of(bytes);
        faults.extend(dump.error().map(|error| format!("{place}: {error}")));
        let text = if args.html { dump.to_html(place) } else { format!("=== {place}\n{dump}") };
        text.trim_end().to_owned()
    });
    match &args.output {
        Some(output) => dumps.try_for_each(|page| write_page(output, &page))?,
        None => console::results(dumps)?,
    }
    faults.iter().for_each(console::error);
    console::summary(format_args!("classes: {} dumped, {} corrupt", classes.len(), faults.len()));
    Ok(if faults.is_empty() { Verdict::Done } else { Verdict::BadInput })
}

fn write_page(output: &Path, page: &str) -> Result<(), Stop> {
    if output.extension().is_some_and(|extension| extension == "class" || extension == "jar") {
        return Err(Stop::bad_input(format_args!("{}: the page would take the place of classes", output.display())));
    }
    Ok(Staged::file(output, page.as_bytes())?.commit()?)
}
