//! Merging a finished tree into a directory: all of it, or none.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Shape;
use crate::error::At;
use crate::{ErrorKind, Result};

/// The renames that a merge comes to. Obstacles are found before the first is made.
pub(super) struct Plan(Vec<Move>);

/// The rename of a file, or of a whole directory that is new.
struct Move {
    from: PathBuf,
    to: PathBuf,
    /// The permissions of the file that is replaced, if there is one.
    replaces: Option<Permissions>,
}

impl Plan {
    pub(super) fn to_merge(from: &Path, to: &Path) -> Result<Self> {
        let mut plan = Self(Vec::new());
        plan.merge(from, to)?;
        Ok(plan)
    }

    fn merge(&mut self, new: &Path, old: &Path) -> Result<()> {
        // A directory may allow writing and not listing; then its spellings cannot be checked.
        let old_names = names_in(old).ok();
        for name in names_in(new).at(new)? {
            let (from, to) = (new.join(&name), old.join(&name));
            let Some(existing) = occupant(&to).at(&to)? else {
                let replaces = None;
                self.0.push(Move { from, to, replaces });
                continue;
            };
            if let Some(old_names) = &old_names {
                check_spelling(&name, old_names).at(&to)?;
            }
            if from.is_dir() {
                let shape = Shape::Directory;
                shape.check_replaces(existing.file_type()).at(&to)?;
                self.merge(&from, &to)?;
            } else {
                Shape::File.check_replaces(existing.file_type()).at(&to)?;
                let replaces = Some(existing.permissions());
                self.0.push(Move { from, to, replaces });
            }
        }
        Ok(())
    }

    /// Ends with moving `files` into `scratch`, from where they can come back.
    pub(super) fn discard(&mut self, files: impl Iterator<Item = PathBuf>, scratch: &Path) {
        let discard = |(index, from)| Move { from, to: scratch.join(format!("gone-{index}")), replaces: None };
        self.0.extend(files.enumerate().map(discard));
    }

    /// Makes sure that each file that replaces another is on disk.
    pub(super) fn flush(&self) -> Result<()> {
        let replacing = self.0.par_iter().filter(|step| step.replaces.is_some());
        replacing.try_for_each(|step| {
            let file = File::options().write(true).open(&step.from);
            file.and_then(|file| file.sync_all()).at(&step.to)
        })
    }

    /// Makes the moves. What they replace is kept in `scratch`, in case a later one fails.
    pub(super) fn carry_out(&self, scratch: &Path) -> Result<()> {
        let backup = |index: usize| scratch.join(format!("old-{index}"));
        for (index, step) in self.0.iter().enumerate() {
            let may_be_undone = index + 1 < self.0.len();
            if let Err(cause) = step.apply(may_be_undone.then(|| backup(index))) {
                for (index, done) in self.0[..index].iter().enumerate().rev() {
                    // Undo as much as can be undone; the first failure is the one to report.
                    let _ = done.undo(&backup(index));
                }
                return Err(cause).at(&step.to);
            }
        }
        Ok(())
    }
}

impl Move {
    fn apply(&self, backup: Option<PathBuf>) -> io::Result<()> {
        if let Some(permissions) = &self.replaces {
            // Some file systems refuse any change of permissions, so make none needlessly.
            if fs::metadata(&self.from)?.permissions() != *permissions {
                fs::set_permissions(&self.from, permissions.clone())?;
            }
            // Not a rename: a kill must not find the name vacant.
            if let Some(backup) = backup
                && fs::hard_link(&self.to, &backup).is_err()
            {
                fs::copy(&self.to, &backup)?;
            }
        }
        fs::rename(&self.from, &self.to)
    }

    fn undo(&self, backup: &Path) -> io::Result<()> {
        match self.replaces {
            Some(_) => fs::rename(backup, &self.to),
            None => fs::rename(&self.to, &self.from),
        }
    }
}

fn names_in(directory: &Path) -> io::Result<BTreeSet<OsString>> {
    fs::read_dir(directory)?.map(|child| Ok(child?.file_name())).collect()
}

/// What is at `path`. A link to a file counts as that file, since a rename replaces the link and
/// writes nothing through it. Any other link could lead out of the output, and stays a link.
fn occupant(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Ok(link) if link.is_symlink() && path.is_file() => fs::metadata(path).map(Some),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// `name` exists in a directory. If it is not among those `listed`, it is an alias for another.
fn check_spelling(name: &OsStr, listed: &BTreeSet<OsString>) -> Result<(), ErrorKind> {
    if listed.contains(name) {
        return Ok(());
    }
    let fold = |name: &OsStr| name.to_string_lossy().to_lowercase();
    let other = match listed.iter().find(|other| fold(other) == fold(name)) {
        Some(other) => other.to_string_lossy().into_owned(),
        None => "a file whose name is spelled otherwise".to_owned(),
    };
    Err(ErrorKind::NameClash { other })
}
