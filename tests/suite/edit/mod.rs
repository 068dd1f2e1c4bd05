//! Editing classes and bodies.

mod debug_tables;
mod errors;
mod handlers;
mod members;
mod placement;
mod versions;
mod widths;
