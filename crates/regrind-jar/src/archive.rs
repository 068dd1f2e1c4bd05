//! The one face of every kind of container.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fmt, fs};

use rayon::prelude::*;
use regrind_codec::Magic;

use crate::directory::Directory;
use crate::entry::Place;
use crate::error::At;
use crate::image::{self, Image};
use crate::names::{self, CLASS_SUFFIX, Modules};
use crate::zip::Zip;
use crate::{Entry, Result, Warning, WarningKind};

/// Classes vary a thousandfold in size, so threads take few at a time, and finish together.
pub(crate) const ENTRIES_PER_TASK: usize = 8;

/// A class file, a directory, a jar, a jmod or a JDK home, open for reading.
pub struct Archive {
    path: PathBuf,
    pub(crate) source: Source,
    /// The paths of the entries that were read as classes, and are none.
    pub(crate) not_classes: Mutex<BTreeSet<String>>,
}

/// What an [`Archive`] was opened from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArchiveKind {
    /// One class file, which is the only entry.
    ClassFile,
    /// A directory tree. Its entries are its files, with links followed.
    Directory,
    /// A jar, a war or any other zip, with or without a launch script in front.
    Jar,
    /// A packaged module, whose classes are under `classes/`.
    Jmod,
    /// A JDK home. Its entries are those of its `lib/modules` image, with paths such as
    /// `java.base/java/lang/Object.class`.
    Jdk,
}

pub(crate) enum Source {
    ClassFile { name: String, bytes: Vec<u8> },
    Directory(Directory),
    Zip(Zip),
    Image(Image),
}

impl Archive {
    /// Opens whatever is at `path`. Its contents tell its kind, except that a file named
    /// `*.class` is always a class file.
    ///
    /// # Errors
    ///
    /// If `path` cannot be read, is of no known kind, or has a damaged table of contents.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let source = if image::is_jdk_home(path) {
            let file = image::path_in(path);
            Source::Image(Image::open(&file).at(&file)?)
        } else if path.is_dir() {
            Source::Directory(Directory::open(path).at(path)?)
        } else {
            let bytes = fs::read(path).at(path)?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.ends_with(CLASS_SUFFIX) || bytes.starts_with(&Magic::BYTES) {
                let name = name.into_owned();
                Source::ClassFile { name, bytes }
            } else {
                Source::Zip(Zip::parse(bytes).at(path)?)
            }
        };
        let path = path.to_owned();
        Ok(Self { path, source, not_classes: Mutex::default() })
    }

    /// The path that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The kind of container.
    pub fn kind(&self) -> ArchiveKind {
        match &self.source {
            Source::ClassFile { .. } => ArchiveKind::ClassFile,
            Source::Directory(_) => ArchiveKind::Directory,
            Source::Zip(zip) if zip.is_jmod() => ArchiveKind::Jmod,
            Source::Zip(_) => ArchiveKind::Jar,
            Source::Image(_) => ArchiveKind::Jdk,
        }
    }

    /// Whether this is a jar with a signature, which a changed entry would break.
    ///
    /// The signature is not checked. A JVM ignores one in a directory, and so does this.
    pub fn is_signed(&self) -> bool {
        matches!(&self.source, Source::Zip(zip) if zip.is_signed())
    }

    /// Every entry, class or not: in a zip's or an image's own order, and by path for a directory.
    ///
    /// The first call walks a directory. What cannot be walked is in [`warnings`](Self::warnings).
    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'_>> {
        (0..self.len()).map(|index| self.entry(index))
    }

    /// The entry whose path implies the internal name `name`, such as `java/lang/Object`.
    ///
    /// Of several, the one with the shortest path is found, so a variant under
    /// `META-INF/versions/` only if there is no base. Of duplicates it is the last, as on a JVM.
    /// A class file on its own is found by any name that its full path ends with.
    pub fn find_class(&self, name: &str) -> Option<Entry<'_>> {
        let place = match &self.source {
            Source::ClassFile { .. } => {
                let relative = names::relative_path(&format!("{name}{CLASS_SUFFIX}"))?;
                let path = std::path::absolute(&self.path).ok()?;
                return path.ends_with(relative).then(|| self.entry(0));
            }
            Source::Directory(directory) => Place::Disk(directory.find_class(name)?),
            Source::Zip(zip) => Place::Zip(zip, zip.catalog.find_class(name)?),
            Source::Image(image) => Place::Image(image, image.catalog.find_class(name)?),
        };
        Some(Entry { archive: self, place })
    }

    /// Calls `visit` on every entry, on the current rayon pool, and returns the results in the
    /// order of [`entries`](Self::entries).
    pub fn map<'a, T: Send>(&'a self, visit: impl Fn(Entry<'a>) -> T + Sync) -> Vec<T> {
        (0..self.len()).into_par_iter().with_max_len(ENTRIES_PER_TASK).map(|index| visit(self.entry(index))).collect()
    }

    /// The oddities met so far.
    ///
    /// A wrong CRC is known only once its entry has been read, so ask after the work.
    pub fn warnings(&self) -> Vec<Warning> {
        let warning = |entry: &str, kind| Warning::new(&self.path, entry, kind);
        let mut all: Vec<_> = match &self.source {
            Source::Zip(zip) => zip.warnings().map(|(entry, kind)| warning(entry, kind)).collect(),
            Source::Directory(directory) => directory
                .failures()
                .iter()
                .map(|(entry, cause)| warning(entry, WarningKind::Unlisted(cause.to_string())))
                .collect(),
            Source::ClassFile { .. } | Source::Image(_) => Vec::new(),
        };
        let not_classes = self.not_classes.lock().unwrap_or_else(PoisonError::into_inner);
        all.extend(not_classes.iter().map(|entry| warning(entry, WarningKind::NotAClass)));
        all
    }

    pub(crate) fn len(&self) -> usize {
        match &self.source {
            Source::ClassFile { .. } => 1,
            Source::Directory(directory) => directory.listing().files.len(),
            Source::Zip(zip) => zip.catalog.paths.len(),
            Source::Image(image) => image.catalog.paths.len(),
        }
    }

    pub(crate) fn entry(&self, index: usize) -> Entry<'_> {
        let place = match &self.source {
            Source::ClassFile { name, bytes } => Place::Lone { name, bytes },
            Source::Directory(directory) => Place::Disk(&directory.listing().files[index]),
            Source::Zip(zip) => Place::Zip(zip, index),
            Source::Image(image) => Place::Image(image, index),
        };
        Entry { archive: self, place }
    }

    /// `None` for a class file on its own, which has no directories.
    pub(crate) fn modules(&self) -> Option<&Modules> {
        match &self.source {
            Source::ClassFile { .. } => None,
            Source::Directory(directory) => Some(&directory.modules),
            Source::Zip(zip) => Some(&zip.catalog.modules),
            Source::Image(image) => Some(&image.catalog.modules),
        }
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Archive").field("path", &self.path).field("kind", &self.kind()).finish()
    }
}
