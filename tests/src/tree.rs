//! Directories of generated files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::Result;
use walkdir::WalkDir;

/// The contents of files, by their paths within a directory.
pub type Tree = BTreeMap<PathBuf, Vec<u8>>;

/// How a file on disk departs from what is generated.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Drift {
    /// It is generated, and is not there.
    Missing(PathBuf),
    /// It has other contents.
    Stale(PathBuf),
    /// It is there, and nothing generates it.
    Orphan(PathBuf),
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(path) => write!(f, "missing: {}", path.display()),
            Self::Stale(path) => write!(f, "stale: {}", path.display()),
            Self::Orphan(path) => write!(f, "orphan: {}", path.display()),
        }
    }
}

/// The files below `directory`: none if it does not exist.
pub fn read(directory: &Path) -> Result<Tree> {
    let mut tree = Tree::new();
    for entry in directory.exists().then(|| WalkDir::new(directory)).into_iter().flatten() {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            tree.insert(entry.path().strip_prefix(directory)?.into(), fs::read(entry.path())?);
        }
    }
    Ok(tree)
}

/// Where `directory` departs from `wanted`.
pub fn drift(directory: &Path, wanted: &Tree) -> Result<Vec<Drift>> {
    let found = read(directory)?;
    let wrong = wanted.iter().filter_map(|(path, bytes)| match found.get(path) {
        None => Some(Drift::Missing(path.clone())),
        Some(other) => (other != bytes).then(|| Drift::Stale(path.clone())),
    });
    let orphans = found.keys().filter(|path| !wanted.contains_key(*path)).cloned().map(Drift::Orphan);
    Ok(wrong.chain(orphans).collect())
}

/// Makes `directory` hold exactly `wanted`, and returns what that took.
pub fn sync(directory: &Path, wanted: &Tree) -> Result<Vec<Drift>> {
    let drifts = drift(directory, wanted)?;
    for drift in &drifts {
        match drift {
            Drift::Orphan(path) => fs::remove_file(directory.join(path))?,
            Drift::Missing(path) | Drift::Stale(path) => {
                let file = directory.join(path);
                fs::create_dir_all(file.parent().unwrap_or(directory))?;
                fs::write(file, &wanted[path])?;
            }
        }
    }
    Ok(drifts)
}
