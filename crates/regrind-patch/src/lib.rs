//! Patching by intent.

mod count;
mod glob;

pub use count::Count;
pub use glob::Glob;
