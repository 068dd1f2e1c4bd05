//! Laying out a body: stored instructions are copied in runs, and jumps are widened as they must be.

use std::ops::Range;

use foldhash::HashSet;
use regrind_codec::instruction::Bytecode;
use regrind_codec::{Opcode, Version};
use regrind_pool::PoolBuilder;

use super::Placement;
use super::encode::Target;
use super::placement::Run;
use crate::code::{Content, Piece, Spot, StoredCode};
use crate::flow::Failure;
use crate::{Code, Error, ErrorKind, Label, Result};

/// A body's instructions as bytes.
pub(crate) struct Encoded {
    pub(crate) bytes: Vec<u8>,
    pub(crate) placement: Placement,
    /// Whether a jump had to be widened.
    pub(super) is_widened: bool,
}

impl Encoded {
    pub(crate) fn check_len(&self) -> Result<()> {
        match self.bytes.len() {
            0 => Err(ErrorKind::NoCode.into()),
            1..=Bytecode::MAX_LEN => Ok(()),
            size => Err(ErrorKind::CodeTooLarge { size }.into()),
        }
    }

    /// The error of an analysis, with the instruction of `code` that it concerns.
    #[cold]
    pub(crate) fn blame(&self, code: &Code, Failure { error, offset }: Failure) -> Error {
        let insns = self.placement.insns(code);
        match insns.iter().rev().find(|(start, _)| Some(*start) <= offset) {
            Some((_, insn)) => code.blame(insn.spot, error),
            None => error,
        }
    }
}

/// Encodes `code` as if it were the only edit to its class, whatever version that has.
pub(crate) fn encode_alone(code: &Code) -> Result<(Encoded, PoolBuilder)> {
    let mut pool =
        code.stored.as_ref().map_or_else(PoolBuilder::new, |stored| PoolBuilder::over(&stored.origin.reader));
    Ok((encode(code, &mut pool, None)?, pool))
}

/// Encodes `code`, however long it gets.
pub(super) fn encode(code: &Code, pool: &mut PoolBuilder, target: Option<Target<'_>>) -> Result<Encoded> {
    let (mut widened, mut round) = (HashSet::default(), 0_u32);
    loop {
        let mut emitter = Emitter::new(code, pool, target, &widened);
        emitter.emit()?;
        // Widening one jump can push the next out of reach, and that the next. After a few rounds,
        // those that are nearly out of reach are widened too, so that such a chain ends soon.
        let margin = round.checked_sub(3).map_or(0, |doublings| 8 << doublings.min(12));
        match emitter.resolve_jumps(margin)? {
            None => return Ok(Encoded { bytes: emitter.out, placement: emitter.placement, is_widened: round > 0 }),
            Some(far) => widened.extend(far),
        }
        round += 1;
    }
}

pub(super) struct Emitter<'a> {
    code: &'a Code,
    pub(super) pool: &'a mut PoolBuilder,
    pub(super) target: Option<Target<'a>>,
    widened: &'a HashSet<Spot>,
    pub(super) out: Vec<u8>,
    placement: Placement,
    jumps: Vec<PendingJump>,
}

/// An operand to fill in once every label has its offset.
struct PendingJump {
    insn: Spot,
    /// The offset that the jump counts from.
    from: usize,
    operand: usize,
    is_wide: bool,
    to: Label,
}

impl<'a> Emitter<'a> {
    fn new(code: &'a Code, pool: &'a mut PoolBuilder, target: Option<Target<'a>>, widened: &'a HashSet<Spot>) -> Self {
        let (nodes, stored) = (code.edits.node_count(), code.stored.as_deref());
        let placement = Placement {
            owner: code.owner,
            runs: Vec::new(),
            nodes: vec![None; nodes],
            inserted: Vec::new(),
            len: 0,
            is_unmoved: false,
        };
        let out = Vec::with_capacity(stored.map_or(0, |stored| stored.bytes().len()) + 3 * nodes + 4);
        Self { code, pool, target, widened, out, placement, jumps: Vec::new() }
    }

    fn emit(&mut self) -> Result<()> {
        let (code, stored) = (self.code, self.code.stored.as_deref());
        code.edits.visit(stored, |piece| {
            let start = self.out.len();
            match (piece, stored) {
                (Piece::Label(stored), _) => self.placement.runs.push(Run { stored, label: start, insn: None }),
                (Piece::Stored(range), Some(stored)) => self.stored(stored, range)?,
                (Piece::Node(node, Content::Label), _) => self.placement.nodes[node as usize] = Some(start),
                (Piece::Node(node, Content::Insn(insn)), _) => {
                    self.placement.nodes[node as usize] = Some(start);
                    let spot = Spot::Added(node);
                    self.check_version(insn)
                        .and_then(|()| self.insn(spot, insn))
                        .map_err(|error| code.blame(spot, error))?;
                    match self.placement.inserted.last_mut() {
                        Some(range) if range.end == start => range.end = self.out.len(),
                        _ => self.placement.inserted.push(start..self.out.len()),
                    }
                }
                (Piece::Node(_, Content::Removed) | Piece::Stored(_), _) => {}
            }
            Ok::<_, Error>(())
        })?;
        self.placement.len = self.out.len();
        self.placement.is_unmoved =
            code.edits.is_empty() && self.placement.runs.iter().all(|run| run.label == run.stored.into());
        Ok(())
    }

    fn stored(&mut self, stored: &StoredCode, range: Range<u16>) -> Result<()> {
        if let Some(run) = self.placement.runs.last_mut() {
            run.insn = Some(self.out.len());
        }
        let (old, new) = (stored.origin.version, self.target.map_or(stored.origin.version, |target| target.version));
        let needs_check = new < old || old < Version::JAVA_7 && new >= Version::JAVA_7;
        if self.code.is_decoded || needs_check || !self.pool.extends(&stored.origin.reader) {
            let mut offset = range.start;
            while offset < range.end {
                offset = self.transcribe(stored, offset, range.end, needs_check)?;
            }
            return Ok(());
        }
        let mut copied = range.start;
        let jumps = &stored.jumps[stored.jumps.partition_point(|&offset| offset < range.start)..];
        for &offset in jumps.iter().take_while(|&&offset| offset < range.end) {
            let (insn, spot) = (stored.encoded(offset)?, Spot::Stored(offset));
            let from = self.out.len() + usize::from(offset - copied);
            let is_switch = matches!(insn.opcode(), Opcode::Tableswitch | Opcode::Lookupswitch);
            if is_switch && from % 4 != insn.offset() % 4 || self.widened.contains(&spot) {
                self.out.extend_from_slice(&stored.bytes()[copied.into()..offset.into()]);
                copied = self.transcribe(stored, offset, range.end, false)?;
                continue;
            }
            for jump in insn.jumps() {
                let to = stored.label(jump.target.unwrap_or(usize::MAX))?;
                self.jumps.push(PendingJump {
                    insn: spot,
                    from,
                    operand: from + jump.position,
                    is_wide: insn.bytes().len() > 3,
                    to,
                });
            }
        }
        self.out.extend_from_slice(&stored.bytes()[copied.into()..range.end.into()]);
        Ok(())
    }

    /// Encodes a stored instruction afresh, within a run that ends at `end`. Returns the offset of the next.
    fn transcribe(&mut self, stored: &StoredCode, offset: u16, end: u16, needs_check: bool) -> Result<u16> {
        let (insn, spot, start) = (stored.insn(offset)?, Spot::Stored(offset), self.out.len());
        let checked = if needs_check { self.check_version(&insn) } else { Ok(()) };
        checked.and_then(|()| self.insn(spot, &insn)).map_err(|error| self.code.blame(spot, error))?;
        let (next, here) = (stored.next(offset), self.out.len());
        if next < end && here - start != usize::from(next - offset) {
            self.placement.runs.push(Run { stored: next, label: here, insn: Some(here) });
        }
        Ok(next)
    }

    pub(super) fn jump(&mut self, insn: Spot, opcode: Opcode, to: Label) {
        if !self.widened.contains(&insn) {
            return self.jump_as(insn, opcode, false, to);
        }
        if let Some(negated) = opcode.negated() {
            // Over itself and the `goto_w`.
            self.out.extend([negated.to_byte(), 0, 3 + 5]);
        }
        self.jump_as(insn, if opcode == Opcode::Jsr { Opcode::JsrW } else { Opcode::GotoW }, true, to);
    }

    fn jump_as(&mut self, insn: Spot, opcode: Opcode, is_wide: bool, to: Label) {
        let from = self.out.len();
        self.out.push(opcode.to_byte());
        self.jump_operand(insn, from, is_wide, to);
    }

    pub(super) fn jump_operand(&mut self, insn: Spot, from: usize, is_wide: bool, to: Label) {
        self.jumps.push(PendingJump { insn, from, operand: self.out.len(), is_wide, to });
        self.out.extend_from_slice(if is_wide { &[0; 4] } else { &[0; 2] });
    }

    /// Fills in the jumps. If one is out of reach, returns those that are not `margin` within it.
    fn resolve_jumps(&mut self, margin: i32) -> Result<Option<Vec<Spot>>> {
        let (mut far, mut all_fit) = (Vec::new(), true);
        for jump in &self.jumps {
            let to = self.placement.label(jump.to).map_err(|error| self.code.blame(jump.insn, error))?;
            let distance = i32::try_from(to).and_then(|to| Ok(to - i32::try_from(jump.from)?));
            let distance = distance.map_err(|_| ErrorKind::CodeTooLarge { size: self.out.len() })?;
            let operand = &mut self.out[jump.operand..];
            match i16::try_from(distance) {
                _ if jump.is_wide => operand[..4].copy_from_slice(&distance.to_be_bytes()),
                Ok(narrow) => operand[..2].copy_from_slice(&narrow.to_be_bytes()),
                Err(_) => all_fit = false,
            }
            if !jump.is_wide && i16::try_from(distance.saturating_add(margin * distance.signum())).is_err() {
                far.push(jump.insn);
            }
        }
        Ok((!all_fit).then_some(far))
    }
}
