//! The `regrind` command, run as a user runs it.

mod archives;
mod check;
mod find;
mod jdk;
mod patch;
mod relocate;
mod rewrite;
mod sandbox;
mod text;
mod verify;
