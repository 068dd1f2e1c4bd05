//! Where results, warnings and progress go, and how a run ends.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish};
use regrind::RunError;
use regrind::jar::ErrorKind;

static IS_PIPE_CLOSED: AtomicBool = AtomicBool::new(false);

/// How a run went. The worst of its parts counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Done,
    Finding,
    BadInput,
}

impl From<Verdict> for ExitCode {
    fn from(verdict: Verdict) -> Self {
        Self::from(verdict as u8)
    }
}

/// What ends a run early.
#[derive(Debug)]
pub(crate) struct Stop(pub(crate) Verdict, pub(crate) String);

impl Stop {
    pub(crate) fn bad_input(message: impl Display) -> Self {
        Self(Verdict::BadInput, message.to_string())
    }

    pub(crate) fn report(self) -> Verdict {
        error(self.1);
        self.0
    }
}

impl From<regrind::jar::Error> for Stop {
    fn from(error: regrind::jar::Error) -> Self {
        let flag = match error.kind() {
            ErrorKind::Signed => "--unsign removes the signature.",
            ErrorKind::EntryTooLarge { .. } => "--max-entry-size sets the limit.",
            ErrorKind::TotalTooLarge { .. } => "--max-total-size sets the limit.",
            ErrorKind::NestedTooDeeply { .. } => "--max-depth sets the limit.",
            _ => return Self::bad_input(error),
        };
        Self::bad_input(format_args!("{error}\n{flag}"))
    }
}

impl From<RunError> for Stop {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Failed(_) => {
                Self(Verdict::Finding, format!("{error}\nNothing was written. --keep-going leaves it as it was."))
            }
            RunError::Archive(error) => error.into(),
            RunError::Matches { .. } | RunError::Relocation(_) => Self(Verdict::Finding, error.to_string()),
            _ => Self::bad_input(error),
        }
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::bad_input(error)
    }
}

/// Writes results to standard output, a line each. If the pipe is closed, the run still ends with its
/// own verdict, but says no more.
pub(crate) fn results(lines: impl IntoIterator<Item = impl Display>) -> Result<(), Stop> {
    match write_lines(lines) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => IS_PIPE_CLOSED.store(true, Ordering::Relaxed),
        written => written?,
    }
    Ok(())
}

/// Writes a report as one line. JSON lets the control codes from U+007F on stand as they are; a terminal may not.
pub(crate) fn json(report: &serde_json::Value) -> Result<(), Stop> {
    let escape = |text: String, code: char| text.replace(code, &format!("\\u{:04x}", u32::from(code)));
    results([('\u{7f}'..='\u{9f}').fold(report.to_string(), escape)])
}

fn write_lines(lines: impl IntoIterator<Item = impl Display>) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    lines.into_iter().try_for_each(|line| writeln!(out, "{line}"))?;
    out.flush()
}

pub(crate) fn error(message: impl Display) {
    labelled("error", AnsiColor::Red, message);
}

pub(crate) fn warning(message: impl Display) {
    labelled("warning", AnsiColor::Yellow, message);
}

fn labelled(label: &str, colour: AnsiColor, message: impl Display) {
    let style = colour.on_default().bold();
    summary(format_args!("{style}{label}:{style:#} {message}"));
}

/// Writes a line to standard error.
pub(crate) fn summary(line: impl Display) {
    // With standard error gone, there is nowhere left to say so.
    let _ = (!IS_PIPE_CLOSED.load(Ordering::Relaxed)).then(|| writeln!(anstream::stderr(), "{line}"));
}

/// A bar for so many entries. It shows only on a terminal, and vanishes when it is dropped.
pub(crate) fn progress(entries: usize) -> ProgressBar {
    ProgressBar::new(entries as u64).with_finish(ProgressFinish::AndClear)
}

pub(crate) fn classes(count: usize) -> String {
    format!("{count} {}", if count == 1 { "class" } else { "classes" })
}
