//! Containers of JVM classes: jars, directories, jmods and JDK images.
//!
//! - [`Archive`] opens any container. It lists its [`Entry`] values, finds a class by name, and
//!   [maps](Archive::map) a function over the entries on all cores.
//! - [`Archive::rewrite`] writes a copy with some entries replaced. The copy is [`Staged`] until
//!   it is committed, so a run that fails or is abandoned leaves nothing behind.
//! - A [`ClassPath`] searches several archives and a JDK, and is the hierarchy that frames may need.
//! - An [`Error`] stops the work; a [`Warning`] is an oddity that a JVM would put up with.
//!
//! # Example
//!
//! ```no_run
//! use regrind_jar::{Archive, Error};
//! # fn instrument(class: Vec<u8>) -> Vec<u8> { class }
//!
//! let jar = Archive::open("app.jar")?;
//! let (staged, patched) = jar.rewrite("patched.jar", |entry| match entry.class_name() {
//!     Some(name) if name.starts_with("com/example/") => {
//!         Ok::<_, Error>((Some(instrument(entry.read()?)), true))
//!     }
//!     _ => Ok((None, false)),
//! })?;
//! if patched.contains(&true) {
//!     staged.commit()?;
//! }
//! # Ok::<(), Error>(())
//! ```
//!
//! # Limits
//!
//! - An open jar is held in memory, still compressed. Of a JDK image only the index is.
//! - A compressed entry is not read if it inflates to more than 256 MiB.
//! - A jar is not converted to zip64: one that would need that to pass 4 GiB is refused.

mod archive;
mod catalog;
mod class_path;
mod deflate;
mod directory;
mod entry;
mod error;
mod image;
mod jdk;
mod manifest;
mod names;
mod rewrite;
mod staged;
mod warning;
mod zip;

pub use archive::{Archive, ArchiveKind};
pub use class_path::ClassPath;
pub use entry::Entry;
pub use error::{Error, ErrorKind, Result};
pub use jdk::find_jdk;
pub use manifest::Manifest;
pub use staged::Staged;
pub use warning::{Warning, WarningKind};
