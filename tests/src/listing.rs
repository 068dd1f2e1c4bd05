//! Classes as text, for golden files that a person can review.

use std::fmt::Write;

use anyhow::Result;
use regrind::Class;
use regrind::codec::layout;

/// Each field of the class file, with its offset and its value.
pub(crate) fn layout(bytes: &[u8]) -> Result<String> {
    let mut lines = Vec::new();
    layout::walk(bytes, |field| lines.push(format!("{:5} {} = {:?}\n", field.span.start, field.path, field.value)))?;
    Ok(lines.concat())
}

/// The instructions, try ranges and frames of each method.
pub(crate) fn code(bytes: &[u8]) -> Result<String> {
    let mut text = String::new();
    for method in Class::parse(bytes)?.methods() {
        let Some(code) = method.code()? else { continue };
        writeln!(text, "{}", method.key())?;
        for (id, insn) in code.insns()? {
            writeln!(text, "  {:4} {insn}", code.stored_offset(id).unwrap_or_default().0)?;
        }
        for range in code.try_catches()? {
            let caught = range.catch_type.as_ref().map_or("any".into(), ToString::to_string);
            writeln!(text, "  try {} to {}: {caught} at {}", range.start, range.end, range.handler)?;
        }
        for (label, frame) in code.stored_frames()? {
            writeln!(text, "  frame {label}: {:?} {:?}", frame.locals, frame.stack)?;
        }
    }
    Ok(text)
}
