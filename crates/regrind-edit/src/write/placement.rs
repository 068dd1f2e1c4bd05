//! Where the labels and instructions of a body are, once it is encoded.

use std::ops::Range;

use crate::code::{Owner, Spot};
use crate::{Code, ErrorKind, InsnId, Label, Result};

#[derive(Debug)]
pub(crate) struct Placement {
    pub(super) owner: Owner,
    /// By rising stored offset.
    pub(super) runs: Vec<Run>,
    /// The offset of each added node that is in the code.
    pub(super) nodes: Vec<Option<usize>>,
    /// The added instructions, rising.
    pub(super) inserted: Vec<Range<usize>>,
    /// The length of the code.
    pub(crate) len: usize,
    /// Whether the instructions are the stored ones, each at its offset.
    pub(crate) is_unmoved: bool,
}

/// Stored instructions that have all moved by the same distance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    /// The stored offset of the first.
    pub(super) stored: u16,
    /// Where the label before the first is.
    pub(super) label: usize,
    /// Where the first is, unless it was removed.
    pub(super) insn: Option<usize>,
}

impl Placement {
    /// Where the label at a stored offset is.
    #[inline]
    pub(crate) fn stored_label(&self, offset: u16) -> usize {
        match self.run(offset) {
            Run { stored, insn: Some(insn), .. } if stored < offset => insn + usize::from(offset - stored),
            run => run.label,
        }
    }

    /// Where the instruction at a stored offset is, unless it was removed.
    #[inline]
    pub(crate) fn stored_insn(&self, offset: u16) -> Option<usize> {
        let run = self.run(offset);
        Some(run.insn? + usize::from(offset - run.stored))
    }

    /// The first run starts at offset 0.
    #[inline]
    fn run(&self, offset: u16) -> Run {
        self.runs[self.runs.partition_point(|run| run.stored <= offset) - 1]
    }

    #[inline]
    pub(crate) fn label(&self, label: Label) -> Result<usize> {
        match label.spot {
            _ if label.owner != self.owner => Err(ErrorKind::ForeignHandle.into()),
            Spot::Stored(offset) => Ok(self.stored_label(offset)),
            Spot::Added(node) => self.node(node).ok_or_else(|| ErrorKind::UnboundLabel.into()),
        }
    }

    /// Where an instruction is, unless it was removed.
    pub(crate) fn insn(&self, insn: InsnId) -> Result<Option<usize>> {
        match insn.spot {
            _ if insn.owner != self.owner => Err(ErrorKind::ForeignHandle.into()),
            Spot::Stored(offset) => Ok(self.stored_insn(offset)),
            Spot::Added(node) => Ok(self.node(node)),
        }
    }

    fn node(&self, node: u32) -> Option<usize> {
        self.nodes.get(node as usize).copied().flatten()
    }

    /// All instructions of `code`, by rising offset.
    pub(crate) fn insns(&self, code: &Code) -> Vec<(usize, InsnId)> {
        code.opcodes().into_iter().filter_map(|(id, _)| Some((self.insn(id).ok()??, id))).collect()
    }
}
