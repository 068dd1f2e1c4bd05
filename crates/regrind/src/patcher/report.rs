//! What a run over many classes did, or why it stopped.

use std::fmt;

use regrind_edit::{Error, Warning};
use regrind_patch::Count;

/// What a patch did to one class. `()` and a number of matches convert into it.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// How many matches it had. With `None`, a class that changed counts as one.
    pub matches: Option<usize>,
    /// Why it left some members as they were. That fails the run, unless it is to keep going.
    pub skipped: Vec<Error>,
    /// What the report is to mention.
    pub warnings: Vec<Warning>,
}

impl From<()> for Outcome {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl From<usize> for Outcome {
    fn from(matches: usize) -> Self {
        Self { matches: Some(matches), ..Self::default() }
    }
}

/// What [`Patcher::run`](crate::Patcher::run) did, in the order of the entries. It is shown as one line of counts.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The paths of the classes that changed.
    pub changed: Vec<String>,
    /// How many classes were given to the patch, and did not change.
    pub unchanged: usize,
    /// How many matches the patch had.
    pub matches: usize,
    /// The classes and methods that were left as they were, in a run that was to keep going.
    pub failed: Vec<Failure>,
    /// What else is worth knowing.
    pub warnings: Vec<RunWarning>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (changed, failed, warnings) = (self.changed.len(), self.failed.len(), self.warnings.len());
        write!(f, "classes: {changed} changed, {} unchanged; failures: {failed}; warnings: {warnings}", self.unchanged)
    }
}

/// A class or a method that could not be patched.
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The path of its entry.
    pub path: String,
    /// Why not.
    pub error: Error,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.error.class() {
            Some(class) if self.path.strip_suffix(".class").is_some_and(|name| class == name) => self.error.fmt(f),
            _ => write!(f, "{}: {}", self.path.escape_debug(), self.error),
        }
    }
}

/// Something that did not stop a run.
#[derive(Debug)]
#[non_exhaustive]
pub enum RunWarning {
    /// The input is odd in a way that a JVM puts up with.
    Archive(regrind_jar::Warning),
    /// A class is valid, but not all that it was.
    Class(Warning),
}

impl fmt::Display for RunWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Archive(warning) => warning.fmt(f),
            Self::Class(warning) => warning.fmt(f),
        }
    }
}

/// Why a run wrote nothing. `Debug` shows the same sentence as `Display`.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The input cannot be read, or the output cannot be written.
    #[error(transparent)]
    Archive(#[from] regrind_jar::Error),
    /// A class is corrupt.
    #[error("{0}")]
    Unreadable(Failure),
    /// A class or a method cannot be patched.
    #[error("{0}")]
    Failed(Failure),
    /// The patch had another number of matches than expected.
    #[error("the patch should match {expected}, but matches {} in {} classes{}", .report.matches, .report.changed.len() + .report.unchanged, hint(.report))]
    #[non_exhaustive]
    Matches {
        /// How many it should have had.
        expected: Count,
        /// What it would have done.
        report: Box<Report>,
    },
}

fn hint(report: &Report) -> String {
    const SHOWN: usize = 8;
    match (&report.changed[..], report.failed.first()) {
        ([], Some(failure)) => format!(", and fails on {failure}"),
        ([], None) if report.unchanged == 0 => ": check the names of the classes".into(),
        ([], None) => ": check the names and descriptors in it".into(),
        (changed, _) => {
            let shown: Vec<_> = changed.iter().take(SHOWN).map(|path| path.escape_debug().to_string()).collect();
            format!(": it changes {}{}", shown.join(", "), if changed.len() > SHOWN { " and more" } else { "" })
        }
    }
}

impl fmt::Debug for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Failed(failure) => failure.error,
            error => Self::other(error),
        }
    }
}
