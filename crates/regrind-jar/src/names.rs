//! What an entry's path says: which class it holds, and where it may be written.

use std::path::PathBuf;

pub(crate) const CLASS_SUFFIX: &str = ".class";

/// Where wars and Spring Boot jars keep the application's own classes.
pub(crate) const APPLICATION_ROOTS: [&str; 2] = ["WEB-INF/classes/", "BOOT-INF/classes/"];

/// Holds a directory of classes for each Java release.
pub(crate) const VERSIONS: &str = "META-INF/versions/";

/// The top-level directories of an archive that are modules, and so no part of a class's name.
#[derive(Debug)]
pub(crate) enum Modules {
    All,
    /// Sorted.
    Named(Vec<String>),
}

impl Modules {
    fn contains(&self, directory: &str) -> bool {
        match self {
            Self::All => true,
            Self::Named(names) => names.binary_search_by(|name| name.as_str().cmp(directory)).is_ok(),
        }
    }
}

/// The internal name of the class that a loader would expect at `path`.
pub(crate) fn class_name<'a>(path: &'a str, modules: &Modules) -> Option<&'a str> {
    let name = path.strip_suffix(CLASS_SUFFIX)?;
    let name = match name.split_once('/') {
        Some((directory, rest)) if modules.contains(directory) => rest,
        _ => APPLICATION_ROOTS.iter().find_map(|root| name.strip_prefix(root)).unwrap_or(name),
    };
    Some(strip_version(name).unwrap_or(name))
}

fn strip_version(name: &str) -> Option<&str> {
    let (release, rest) = name.strip_prefix(VERSIONS)?.split_once('/')?;
    is_release(release).then_some(rest)
}

pub(crate) fn is_release(directory: &str) -> bool {
    !directory.is_empty() && directory.bytes().all(|byte| byte.is_ascii_digit())
}

/// `name` as a native path, if it stays below whatever directory it is joined to.
pub(crate) fn relative_path(name: &str) -> Option<PathBuf> {
    let is_plain = |segment: &str| {
        // On Windows a colon selects a drive, or a stream of another file.
        let has_colon = cfg!(windows) && segment.contains(':');
        !(matches!(segment, "" | "." | "..") || segment.contains(['\\', '\0']) || has_colon)
    };
    name.split('/').map(|segment| is_plain(segment).then_some(segment)).collect()
}
