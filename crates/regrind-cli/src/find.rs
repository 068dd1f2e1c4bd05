//! `regrind find`.

use std::path::PathBuf;

use regrind::patch::{Methods, Select, string_literals};
use regrind::{Class, JavaStr, Method};
use serde_json::json;

use crate::console::{self, Stop, Verdict};
use crate::input::{ClassFilter, MethodFilter, Visited};

/// List the selected methods, as `owner.name(descriptor)`
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  regrind find app.jar --calling java.lang.System.exit\n  regrind find app.jar --with-string 'has expired' --strings"
)]
pub(crate) struct Args {
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    filter: ClassFilter,
    /// List each method's string literals too
    #[arg(long)]
    strings: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    methods: MethodFilter,
}

/// Holds copies of the names, since a name from a class would keep all of that in memory.
struct Found {
    class: String,
    name: String,
    descriptor: String,
    strings: Vec<JavaStr>,
}

pub(crate) fn run(args: &Args) -> Result<Verdict, Stop> {
    let selector = args.methods.selector();
    let classes = args.filter.map(&args.inputs, |bytes| search(bytes, &selector, args.strings))?;
    let (mut verdict, mut found, searched) = (Verdict::Done, Vec::new(), classes.len());
    for Visited { place, value } in classes {
        match value {
            Ok(methods) => found.extend(methods.into_iter().map(|method| (place.clone(), method))),
            Err(error) => {
                console::error(format_args!("{place}: {error}"));
                verdict = Verdict::BadInput;
            }
        }
    }
    if args.json {
        let text = |string: &JavaStr| string.to_str().map_or_else(|_| string.to_string(), String::from);
        let methods = found.iter().map(|(path, Found { class, name, descriptor, strings })| {
            let strings = args.strings.then(|| Vec::from_iter(strings.iter().map(text)));
            json!({ "path": path, "class": class, "name": name, "descriptor": descriptor, "strings": strings })
        });
        console::json(&json!({ "classes": searched, "methods": Vec::from_iter(methods) }))?;
    } else {
        console::results(found.iter().flat_map(|(_, Found { class, name, descriptor, strings })| {
            std::iter::once(format!("{class}.{name}{descriptor}"))
                .chain(strings.iter().map(|string| format!("  {string:?}")))
        }))?;
    }
    console::summary(format_args!("{selector}: {} found; classes: {searched} searched", found.len()));
    Ok(verdict.max(if found.is_empty() { Verdict::Finding } else { Verdict::Done }))
}

fn search(bytes: &[u8], selector: &Methods, wants_strings: bool) -> regrind::Result<Vec<Found>> {
    let class = Class::parse(bytes)?;
    let describe = |method: &Method| {
        let code = if wants_strings { method.code()? } else { None };
        let strings = code.as_ref().map(string_literals).transpose()?.unwrap_or_default();
        Ok(Found {
            class: class.name().to_string(),
            name: method.name().to_string(),
            descriptor: method.descriptor().to_string(),
            strings: strings.iter().map(|string| JavaStr::from_bytes(string.as_bytes())).collect(),
        })
    };
    class.select(selector)?.into_iter().map(describe).collect()
}
