//! `regrind check`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use regrind::check::{CheckError, check_class};
use serde_json::json;

use crate::console::{self, Stop, Verdict};
use crate::input::{ClassFilter, Visited};

/// Decode every part of each class, encode it again, and compare the bytes
///
/// Lists the classes that differ, and by name the attributes that could only be copied.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  regrind check app.jar\n  regrind check \"$JAVA_HOME\" --class 'java.util.*'")]
pub(crate) struct Args {
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    filter: ClassFilter,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<Verdict, Stop> {
    let names = |checked: regrind::check::Checked| Vec::from_iter(checked.left_raw.iter().map(ToString::to_string));
    let classes = args.filter.map(&args.inputs, |bytes| check_class(bytes).map(names))?;
    let (mut left_raw, mut different, mut unreadable) = (BTreeMap::<String, usize>::new(), Vec::new(), Vec::new());
    let total = classes.len();
    for Visited { place, value } in classes {
        match value {
            Ok(names) => names.into_iter().for_each(|name| *left_raw.entry(name).or_default() += 1),
            Err(CheckError::Unreadable(error)) => unreadable.push((place, error.to_string())),
            Err(error) => different.push((place, error.to_string())),
        }
    }
    let identical = total - different.len() - unreadable.len();

    unreadable.iter().for_each(|(place, error)| console::error(format_args!("{place}: {error}")));
    if args.json {
        let list = |faults: &[(String, String)]| {
            Vec::from_iter(faults.iter().map(|(path, error)| json!({ "path": path, "error": error })))
        };
        console::json(&json!({
            "classes": total,
            "identical": identical,
            "different": list(&different),
            "unreadable": list(&unreadable),
            "left_raw": left_raw,
        }))?;
    } else {
        console::results(different.iter().map(|(place, error)| format!("{place}: {error}")))?;
        console::results(left_raw.iter().map(|(name, count)| format!("left raw: {name} ({count})")))?;
    }
    console::summary(format_args!(
        "{}: {identical} identical, {} different, {} unreadable",
        console::classes(total),
        different.len(),
        unreadable.len()
    ));
    Ok(match (unreadable.is_empty(), different.is_empty()) {
        (false, _) => Verdict::BadInput,
        (true, false) => Verdict::Finding,
        (true, true) => Verdict::Done,
    })
}
