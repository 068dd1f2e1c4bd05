//! Making a snippet part of a body.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::edits::Cursor;
use super::snippet::Part;
use super::{Code, Content, GapKey, Owner, Side, Spot};
use crate::attribute::{LineNumber, LineNumberTable};
use crate::{Anchor, Error, ErrorKind, InsnId, InsnPlace, Insns, Label, Result};

/// The handles of the instructions that a snippet became, in order.
#[derive(Clone, Debug)]
pub struct Inserted {
    owner: Owner,
    nodes: Range<u32>,
}

impl Iterator for Inserted {
    type Item = InsnId;

    fn next(&mut self) -> Option<InsnId> {
        self.nodes.next().map(|node| InsnId { owner: self.owner, spot: Spot::Added(node) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.nodes.size_hint()
    }
}

impl DoubleEndedIterator for Inserted {
    fn next_back(&mut self) -> Option<InsnId> {
        self.nodes.next_back().map(|node| InsnId { owner: self.owner, spot: Spot::Added(node) })
    }
}

impl ExactSizeIterator for Inserted {}

impl Code {
    /// The place directly on one side of `anchor`.
    pub(super) fn cursor(&self, anchor: Anchor, side: Side) -> Result<Cursor> {
        let (owner, spot, is_label) = match (anchor, side) {
            (Anchor::Label(Label { owner, spot }), _) => (owner, spot, true),
            (Anchor::Insn(insn), _) | (Anchor::Span(insn, _), Side::Before) | (Anchor::Span(_, insn), Side::After) => {
                (insn.owner, insn.spot, false)
            }
        };
        let stored = self.stored.as_ref().filter(|_| owner == self.owner);
        match (spot, stored) {
            (Spot::Added(node), _) if owner == self.owner => {
                self.edits.beside(node, side).ok_or_else(|| ErrorKind::UnboundLabel.into())
            }
            (Spot::Stored(offset), Some(stored)) if stored.label(offset.into()).is_ok() => Ok(match (is_label, side) {
                (true, Side::Before) => self.edits.end_of(GapKey { offset, side }),
                (true, Side::After) => self.edits.start_of(GapKey { offset, side }),
                (false, Side::Before) => self.edits.end_of(GapKey { offset, side: Side::After }),
                (false, Side::After) => self.edits.start_of(GapKey { offset: stored.next(offset), side: Side::Before }),
            }),
            _ => Err(ErrorKind::ForeignHandle.into()),
        }
    }

    pub(super) fn new_label(&mut self) -> Result<Label> {
        Ok(Label { owner: self.owner, spot: Spot::Added(self.edits.add_label()?) })
    }

    /// Inserts all of `snippet`, or fails and changes nothing.
    pub(super) fn splice(&mut self, cursor: Cursor, mut snippet: Insns) -> Result<Inserted> {
        let is_plain = |part: &Part| matches!(part, Part::Insn(insn) if !insn.opcode().has_targets());
        let is_plain = snippet.parts.iter().all(is_plain);
        if !is_plain {
            self.adopt(&mut snippet)?;
        }
        // Its labels have their nodes by now, so those of its instructions are consecutive.
        let first = self.edits.reserve(snippet.parts.len())?;
        let mut numbers = first..;
        let order = snippet.parts.iter().filter_map(|part| match part {
            Part::Label(Label { spot: Spot::Added(node), .. }) => Some(*node),
            Part::Insn(_) => numbers.next(),
            _ => None,
        });
        let order: Vec<u32> = if is_plain { Vec::new() } else { order.collect() };
        let used = snippet.insns().filter_map(|insn| Some(usize::from(insn.local()?.0) + insn.opcode().local_slots()));
        self.locals = used.fold(self.locals, usize::max);
        let insns =
            snippet.parts.into_iter().filter_map(|part| if let Part::Insn(insn) = part { Some(insn) } else { None });
        let nodes = first..self.edits.add_insns(insns)?;
        match order.is_empty() {
            true => self.edits.link(cursor, nodes.clone()),
            false => self.edits.link(cursor, order),
        }
        Ok(Inserted { owner: self.owner, nodes })
    }

    /// Checks `snippet`, gives it labels of this body, and takes its lines and try ranges.
    fn adopt(&mut self, snippet: &mut Insns) -> Result<()> {
        let mut bound = self.check_snippet(snippet)?;
        if snippet.parts.iter().any(|part| matches!(part, Part::Line(_))) {
            self.attributes.get_or_default::<LineNumberTable>()?;
        }
        for label in snippet.bound_labels() {
            if !self.is_own_added(label) {
                bound.insert(label, self.new_label()?);
            }
        }
        snippet.labels_mut().for_each(|label| *label = bound.get(label).copied().unwrap_or(*label));
        for part in &mut snippet.parts {
            if let Part::Line(line) = *part {
                let start = self.new_label()?;
                self.attributes.get_or_default::<LineNumberTable>()?.lines.push(LineNumber { start, line });
                *part = Part::Label(start);
            }
        }
        for part in snippet.parts.iter().rev() {
            if let Part::TryCatch(try_catch) = part {
                self.inner_try_catches.push((**try_catch).clone());
            }
        }
        Ok(())
    }

    /// Returns the labels that `snippet` binds, each mapped to itself.
    pub(super) fn check_snippet(&self, snippet: &Insns) -> Result<HashMap<Label, Label>> {
        let mut bound = HashMap::new();
        for label in snippet.bound_labels() {
            let is_taken =
                matches!(label.spot, Spot::Added(node) if label.owner == self.owner && self.edits.is_bound(node));
            if bound.insert(label, label).is_some() || is_taken {
                return Err(ErrorKind::LabelBoundTwice.into());
            }
        }
        let is_known = |label: Label| label.owner == self.owner || bound.contains_key(&label);
        snippet.parts.iter().try_for_each(|part| match part {
            Part::Mistake(mistake) => Err(mistake.clone().into()),
            Part::Insn(insn) if !insn.targets().all(is_known) => {
                Err(Error::from(ErrorKind::UnboundLabel).at(InsnPlace {
                    id: None,
                    text: insn.to_string(),
                    offset: None,
                }))
            }
            Part::TryCatch(range) if ![range.start, range.end, range.handler].into_iter().all(is_known) => {
                Err(ErrorKind::UnboundLabel.into())
            }
            _ => Ok(()),
        })?;
        Ok(bound)
    }

    fn is_own_added(&self, label: Label) -> bool {
        let is_label = |node| matches!(self.edits.content(node), Some(Content::Label));
        label.owner == self.owner && matches!(label.spot, Spot::Added(node) if is_label(node))
    }

    /// `id` must be of this body.
    pub(crate) fn remove(&mut self, id: InsnId) {
        match id.spot {
            Spot::Stored(offset) => self.edits.remove_stored(offset),
            Spot::Added(node) => self.edits.remove_node(node),
        }
    }
}
