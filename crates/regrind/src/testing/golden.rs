//! Asserting that output equals a committed file.

use std::fs;
use std::path::Path;

use regrind_codec::Magic;
use similar::TextDiff;

use super::{name_of, text_diff};
use crate::check::Difference;

/// Asserts that `actual`, a class or text, is exactly what the file `golden` holds.
///
/// `rebuild` is the command that writes the file, such as `cargo xtask regen`. It is only shown.
///
/// # Panics
/// If the file differs, or cannot be read.
#[track_caller]
pub fn assert_golden(golden: impl AsRef<Path>, actual: impl AsRef<[u8]>, rebuild: &str) {
    let (path, actual) = (golden.as_ref().display(), actual.as_ref());
    match fs::read(&golden) {
        Err(error) => panic!("the golden file {path} cannot be read: {error}\nTo create it, run `{rebuild}`."),
        Ok(expected) => {
            if let Some(difference) = describe(&expected, actual) {
                panic!("the golden file {path} is stale: {difference}\nIf that is intended, run `{rebuild}`.");
            }
        }
    }
}

fn describe(expected: &[u8], actual: &[u8]) -> Option<String> {
    let difference = Difference::between(expected, actual)?;
    if actual.starts_with(&Magic::BYTES) {
        return Some(format!("{}: {difference}{}", name_of(actual), text_diff(expected, actual, |_| true)));
    }
    let Difference { offset, .. } = difference;
    let line = 1 + expected[..offset].iter().filter(|&&byte| byte == b'\n').count();
    let [expected, actual] = [expected, actual].map(String::from_utf8_lossy);
    let diff = TextDiff::from_lines(&*expected, &*actual).unified_diff().to_string();
    // A carriage return would not show.
    Some(format!("line {line} differs at byte {offset}:\n{}", diff.replace('\r', "\\r").trim_end()))
}
