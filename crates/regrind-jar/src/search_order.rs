//! The archives of a class path in the order in which `java` searches them, opened one by one.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use percent_encoding::percent_decode_str;

use crate::{Archive, ArchiveKind, Result, find_jdk};

#[derive(Debug, Default)]
pub(crate) struct SearchOrder {
    open: Vec<Arc<Archive>>,
    pending: VecDeque<Source>,
    /// Manifests may name each other.
    seen: HashSet<PathBuf>,
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Path(PathBuf),
    InstalledJdk,
    Open(Arc<Archive>),
}

impl SearchOrder {
    pub(crate) fn push(&mut self, source: Source) {
        self.pending.push_back(source);
    }

    /// The archive at `position`, if there are so many.
    pub(crate) fn get(&mut self, position: usize) -> Result<Option<Arc<Archive>>> {
        while self.open.len() <= position
            && let Some(source) = self.pending.front().cloned()
        {
            // A source that fails stays in front, and fails each search that gets to it.
            let next = match source {
                Source::Path(path) if path.file_name().is_some_and(|name| name == "*") => jars_beside(&path),
                Source::Path(path) => self.open_path(&path)?,
                Source::InstalledJdk => Vec::from_iter(find_jdk()),
                Source::Open(archive) => {
                    self.open.push(archive);
                    Vec::new()
                }
            };
            self.pending.pop_front();
            next.into_iter().rev().for_each(|path| self.pending.push_front(Source::Path(path)));
        }
        Ok(self.open.get(position).cloned())
    }

    /// Returns the paths that its manifest adds.
    fn open_path(&mut self, path: &Path) -> Result<Vec<PathBuf>> {
        // An empty element is the working directory.
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        let Some(real) = fs::canonicalize(path).ok().filter(|real| !self.seen.contains(real)) else {
            return Ok(Vec::new());
        };
        let archive = Archive::open(path)?;
        let manifest = if archive.kind() == ArchiveKind::Jar { archive.manifest()? } else { None };
        let urls = manifest.and_then(|manifest| manifest.get("Class-Path")).unwrap_or_default();
        let added = urls.split_ascii_whitespace().filter_map(|url| Some(real.with_file_name(path_of(url)?))).collect();
        self.seen.insert(real);
        self.open.push(archive.into());
        Ok(added)
    }
}

/// What `dir/*` stands for. `java` leaves the order open; here it is that of the names.
fn jars_beside(wildcard: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(wildcard.with_file_name(".")).into_iter().flatten().flatten();
    let paths = children.map(|child| wildcard.with_file_name(child.file_name()));
    let mut jars =
        Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|own| own == "jar" || own == "JAR")));
    jars.sort_unstable();
    jars
}

/// The path in a relative or a `file:` URL. A JVM follows no other, and expands no `*` in one.
fn path_of(url: &str) -> Option<PathBuf> {
    let path = match url.split_once(':') {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("file") => path.strip_prefix("//").unwrap_or(path),
        Some((scheme, _)) if !scheme.contains('/') => return None,
        _ => url,
    };
    // A URL has a slash before the drive.
    let has_drive = cfg!(windows) && path.get(2..3) == Some(":");
    let path = percent_decode_str(&path[usize::from(has_drive)..]).decode_utf8().ok()?;
    (!path.ends_with('*')).then(|| path.as_ref().into())
}
