//! Asserting that output equals a committed file.

use std::fs;
use std::path::Path;

use regrind_codec::Magic;

use super::name_of;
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
        return Some(format!("{}: {difference}", name_of(actual)));
    }
    let Difference { offset, .. } = difference;
    let line = expected[..offset].iter().filter(|&&byte| byte == b'\n').count();
    let shown = |text: &[u8]| match text.split_inclusive(|&byte| byte == b'\n').nth(line) {
        Some(line) => format!("{:?}", String::from_utf8_lossy(line)),
        None => "the end".into(),
    };
    let (number, expected, actual) = (line + 1, shown(expected), shown(actual));
    Some(format!("line {number} differs at byte {offset}:\nexpected {expected}\n   found {actual}"))
}
