//! Development tasks, run as `cargo xtask`.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a program")]

mod bench;
mod transform;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Development tasks")]
enum Task {
    /// Times one workload on the classes of a directory
    Bench(bench::Args),
    /// Writes a copy of a jar or a directory through the library, for a JVM to judge
    Transform(transform::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(&args),
        Task::Transform(args) => transform::run(&args),
    }
}
