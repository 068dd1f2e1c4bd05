//! What differs in meaning between two classes.

mod labels;

use std::collections::VecDeque;
use std::fmt;

use foldhash::HashMap;
use regrind_codec::JavaStr;
use regrind_edit::{Class, Field, Method};
use similar::TextDiff;

use self::labels::Masked;
use crate::Disassembler;
use crate::dis::Naming;
use crate::syntax::Printer;

/// What became of a class or a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// Only the new side has it.
    Added,
    /// Only the old side has it.
    Removed,
    /// Both have it, with another meaning.
    Changed,
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        })
    }
}

/// A difference between two classes. It is shown as a heading and its hunks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// What became of the member.
    pub kind: ChangeKind,
    /// The member, as in `stop()V` or `count:I`: `None` for the class's own header and attributes.
    pub member: Option<JavaStr>,
    /// The hunks of a unified diff of its text. Lines are counted from the member's first.
    pub hunks: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.member {
            Some(member) => writeln!(f, "{} {member}", self.kind)?,
            None => writeln!(f, "{} the class itself", self.kind)?,
        }
        f.write_str(&self.hunks)
    }
}

/// The differences between two classes: in the header, then in the fields, then in the methods.
///
/// Not among them are pool order, widths, frames, maxima, and the order of members and attributes.
/// A label has the same name on both sides, however many were added before it.
pub fn diff(old: &Class, new: &Class) -> Vec<Change> {
    let printer = Disassembler::new().sorted();
    let head = |class| text_of(|out, _| printer.print_head(class, out));
    let mut changes = Vec::from_iter(change(None, Some(head(old)), Some(head(new))));
    changes.extend(members(old.fields(), new.fields(), Field::key, |field| {
        text_of(|out, _| printer.print_field(field, out))
    }));
    changes.extend(members(old.methods(), new.methods(), Method::key, |method| {
        text_of(|out, naming| printer.print_method(method, out, naming))
    }));
    changes
}

fn text_of(print: impl FnOnce(&mut Printer, &mut Naming)) -> Masked {
    let (mut out, mut naming) = (Printer::default(), Naming::Withheld(Vec::new()));
    print(&mut out, &mut naming);
    Masked::new(out.finish(), naming)
}

/// The old members in their order, then those that were added.
fn members<M>(old: &[M], new: &[M], key: impl Fn(&M) -> JavaStr, text: impl Fn(&M) -> Masked) -> Vec<Change> {
    let mut positions = HashMap::<JavaStr, VecDeque<usize>>::default();
    new.iter().enumerate().for_each(|(position, member)| positions.entry(key(member)).or_default().push_back(position));
    let mut unmatched = Vec::from_iter(new.iter().map(Some));
    let mut changes = Vec::from_iter(old.iter().filter_map(|member| {
        let key = key(member);
        let twin =
            positions.get_mut(&key).and_then(VecDeque::pop_front).and_then(|position| unmatched[position].take());
        change(Some(key), Some(text(member)), twin.map(&text))
    }));
    changes.extend(
        unmatched.into_iter().flatten().filter_map(|member| change(Some(key(member)), None, Some(text(member)))),
    );
    changes
}

fn change(member: Option<JavaStr>, old: Option<Masked>, new: Option<Masked>) -> Option<Change> {
    let (kind, old, new) = match (old, new) {
        (Some(old), Some(new)) if old != new => (ChangeKind::Changed, old.unmasked(), new.named_like(&old)),
        (Some(old), None) => (ChangeKind::Removed, old.unmasked(), String::new()),
        (None, Some(new)) => (ChangeKind::Added, String::new(), new.unmasked()),
        _ => return None,
    };
    Some(Change { kind, member, hunks: TextDiff::from_lines(&old, &new).unified_diff().to_string() })
}
