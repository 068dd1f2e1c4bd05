//! Output that is complete, but not yet in its place.

mod create;
mod install;

use std::fs::{self, File, FileType};
use std::io;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use self::install::Plan;
use crate::error::At;
use crate::{ErrorKind, Result};

/// Starts the name of every scratch directory, so that none is ever taken for input.
pub(crate) const SCRATCH_PREFIX: &str = ".regrind-staged-";

/// In the scratch directory, the tree that is to be merged into the anchor.
const NEW: &str = "new";

/// The output of [`Archive::rewrite`](crate::Archive::rewrite), in a hidden directory next to
/// where it belongs. [`commit`](Self::commit) moves it there; dropping it removes every trace.
#[derive(Debug)]
#[must_use = "the output is discarded unless it is committed"]
pub struct Staged {
    /// As the caller spelled it.
    output: PathBuf,
    /// The deepest directory on the way to the output that exists. With the scratch directory in
    /// it, no rename crosses file systems, even if the output is a mount point.
    anchor: PathBuf,
    scratch: TempDir,
    draft: PathBuf,
    replaces_input: bool,
    /// The files below the output that go at the commit, since their entries were moved or removed.
    pub(crate) obsolete: Vec<PathBuf>,
}

/// What an output is to the file system.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    File,
    Directory,
}

impl Staged {
    pub(crate) fn new(output: &Path, shape: Shape, input: &Path) -> Result<Self> {
        Self::prepare(output, shape, input).at(output)
    }

    fn prepare(output: &Path, shape: Shape, input: &Path) -> Result<Self, ErrorKind> {
        let target = resolve(&std::path::absolute(output)?)?;
        if let Ok(existing) = fs::symlink_metadata(&target) {
            shape.check_replaces(existing.file_type())?;
        }
        let (anchor, below) = target
            .ancestors()
            .filter(|ancestor| ancestor.is_dir())
            .find_map(|anchor| Some((anchor, target.strip_prefix(anchor).ok()?)))
            .ok_or_else(|| io::Error::from(io::ErrorKind::NotFound))?;
        let scratch = TempDir::with_prefix_in(SCRATCH_PREFIX, anchor)?;
        // Missing parents are staged too, so an abandoned run does not leave them.
        let draft = scratch.path().join(NEW).join(below);
        match (shape, draft.parent()) {
            (Shape::File, Some(parent)) => fs::create_dir_all(parent)?,
            _ => fs::create_dir_all(&draft)?,
        }
        Ok(Self {
            output: output.to_owned(),
            anchor: anchor.to_owned(),
            scratch,
            draft,
            replaces_input: fs::canonicalize(input).is_ok_and(|input| input == target),
            obsolete: Vec::new(),
        })
    }

    /// Where [`commit`](Self::commit) puts the output.
    pub fn path(&self) -> &Path {
        &self.output
    }

    /// Moves the output into place, and creates any missing parent directories.
    ///
    /// A file is replaced atomically and keeps its permissions. A directory that exists is merged
    /// into, file by file, and keeps every file that the output does not have, unless it is the input
    /// and that entry was moved or removed. What replaces the input is flushed to disk first, so that a
    /// power cut cannot lose both.
    ///
    /// # Errors
    ///
    /// If a move fails, or if a directory, a link to one, or a name that differs only in case is
    /// in the way of a file, or the reverse. The moves already made are then undone.
    pub fn commit(self) -> Result<()> {
        let mut plan = Plan::to_merge(&self.scratch.path().join(NEW), &self.anchor)?;
        plan.discard(self.obsolete.iter().map(|file| self.anchor.join(file)), self.scratch.path());
        if self.replaces_input {
            plan.flush()?;
        }
        plan.carry_out(self.scratch.path())?;
        for file in &self.obsolete {
            // This stops at the first directory that is not empty.
            let mut parents = file.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty());
            let _ = parents.try_for_each(|parent| fs::remove_dir(self.anchor.join(parent)));
        }
        Ok(())
    }

    /// Takes note of one more input that the output may replace.
    pub(crate) fn note_input(&mut self, input: &Path) {
        let output = fs::canonicalize(&self.output);
        self.replaces_input |= output.is_ok_and(|output| fs::canonicalize(input).is_ok_and(|input| input == output));
    }

    /// Opens the output where it is for now. Of a directory that is rewritten in place, it has only
    /// the files that change.
    ///
    /// # Errors
    ///
    /// As [`Archive::open`](crate::Archive::open).
    pub fn open(&self) -> Result<crate::Archive> {
        crate::Archive::open(&self.draft)
    }

    /// Where the output is to be written for now.
    pub(crate) fn draft(&self) -> &Path {
        &self.draft
    }

    pub(crate) fn replaces_input(&self) -> bool {
        self.replaces_input
    }
}

impl Shape {
    /// Only like replaces like: never a directory by a file, and never a device.
    fn check_replaces(self, existing: FileType) -> Result<(), ErrorKind> {
        let (found, shape) = if existing.is_dir() {
            ("a directory", Some(Self::Directory))
        } else if existing.is_file() {
            ("a file", Some(Self::File))
        } else if existing.is_symlink() {
            ("a link", None)
        } else {
            ("a special file", None)
        };
        if shape == Some(self) { Ok(()) } else { Err(ErrorKind::Obstructed { found }) }
    }
}

/// The canonical form of an absolute path whose end need not exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let error = match fs::canonicalize(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => error,
        outcome => return outcome,
    };
    let mut resolved = resolve(path.parent().ok_or(error)?)?;
    match path.components().next_back() {
        Some(Component::ParentDir) => {
            resolved.pop();
        }
        last => resolved.extend(last),
    }
    Ok(fs::canonicalize(&resolved).unwrap_or(resolved))
}

/// Creates a file with the usual permissions, executable if `original` is: a jar with a launch
/// script is run as a program.
#[cfg(unix)]
pub(crate) fn create_like(path: &Path, original: &Path) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

    let executable = fs::metadata(original).map_or(0, |metadata| metadata.mode() & 0o111);
    let mut options = File::options();
    options.write(true).create_new(true);
    options.mode(0o666 | executable).open(path)
}

/// Creates a file with the usual permissions.
#[cfg(not(unix))]
pub(crate) fn create_like(path: &Path, _original: &Path) -> io::Result<File> {
    File::create_new(path)
}
