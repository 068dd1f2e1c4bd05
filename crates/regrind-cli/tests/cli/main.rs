//! The `regrind` command, run as a user runs it.

mod check;
mod rewrite;
mod sandbox;
mod text;
mod verify;
