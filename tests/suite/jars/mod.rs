//! Compaction, relocation, and the library's ways with whole jars.

mod compact;
mod manual;
mod relocate;
