//! Compaction, relocation, and the library's ways with whole jars.

mod compact;
mod jdk;
mod manual;
mod relocate;
