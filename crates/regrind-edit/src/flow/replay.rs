//! One pass along the frames that code already has, as a JVM's type checker makes it (JVMS 4.10.1).

use foldhash::HashSet;
use regrind_codec::instruction::EncodedInstruction;

use super::interpreter::{Interpreter, Judge};
use super::{Analyzer, At, Budget, Failure, FrameRef, Frames, Graph, Operands, Precision, State, Subject, Ty, Types};
use crate::code::bad_offset;
use crate::{FlowError, Result};

/// The pairs of object types of which the original code let the first pass for the second.
///
/// They do not chain: any class passes for an interface.
#[derive(Default)]
pub(crate) struct Facts(HashSet<(Ty, Ty)>);

impl Facts {
    pub(super) fn contains(&self, from: Ty, to: Ty) -> bool {
        self.0.contains(&(from, to))
    }
}

impl Judge for &mut Facts {
    #[inline]
    fn watches_operands(&self) -> bool {
        false
    }

    #[inline]
    fn require(&mut self, _: &mut Types<'_>, found: Ty, expected: Ty) -> Result<()> {
        if expected != Ty::OBJECT {
            self.0.insert((found, expected));
        }
        Ok(())
    }
}

impl Analyzer<'_> {
    /// What code that a JVM accepts with `frames` proves, or `None` if the frames are plainly wrong.
    /// `operands` is for a subject whose pool is not the one that is being written.
    pub(crate) fn learn(
        &mut self,
        subject: Subject<'_>,
        frames: &Frames,
        operands: Option<&mut Operands>,
    ) -> Option<Facts> {
        let mut facts = Facts::default();
        let operands = operands.unwrap_or(&mut self.operands);
        let interpreter =
            Interpreter { subject, types: &mut self.types, operands, precision: Precision::Exact, judge: &mut facts };
        Replay { interpreter, frames, budget: Budget::new() }.run(&mut self.state).ok()?;
        Some(facts)
    }
}

struct Replay<'a, 'h, J> {
    interpreter: Interpreter<'a, 'h, J>,
    frames: &'a Frames,
    budget: Budget,
}

impl<J: Judge> Replay<'_, '_, J> {
    fn run(mut self, state: &mut State) -> Result<(), Failure> {
        let subject = self.interpreter.subject;
        let graph = Graph::new(subject, std::iter::empty())?;
        let locals = self.frames.iter().map(|frame| frame.locals.len()).fold(graph.locals, usize::max);
        state.enter(subject.signature, locals);
        let mut frames = self.frames.iter().peekable();
        let (mut offset, mut is_reached, mut covered_until, mut handlers) = (0, true, 0, &[][..]);
        while let Some(insn) = EncodedInstruction::at(subject.code, offset) {
            if let Some(frame) = frames.next_if(|frame| frame.offset == offset) {
                if is_reached {
                    self.pass(state, &state.stack, 0..locals, frame).at(offset)?;
                }
                self.budget.spend(locals)?;
                state.load(frame.locals, frame.stack, locals);
                state.changed = 0..locals;
            } else if !is_reached {
                return Err(bad_frame("nothing falls through to here, and there is no frame")).at(offset);
            }
            if offset >= covered_until {
                ((handlers, covered_until), state.changed) = (graph.handlers_at(offset), 0..locals);
            }
            self.throw(state, handlers).at(offset)?;
            self.interpreter.step(&insn, state).at(offset)?;
            if state.initialized.take().is_some() {
                self.throw(state, handlers).at(offset)?;
            }
            for jump in insn.jumps() {
                let frame = self.frame_at(jump.target.unwrap_or(usize::MAX));
                frame.and_then(|frame| self.pass(state, &state.stack, 0..locals, frame)).at(offset)?;
            }
            (offset, is_reached) = (insn.end(), insn.opcode().falls_through());
        }
        match frames.next() {
            Some(frame) => Err(bad_offset(frame.offset).into()),
            None if is_reached => Err(FlowError::FallsOffEnd.into()),
            None => Ok(()),
        }
    }

    /// Checks the locals that have changed against the frames of `handlers`.
    #[inline]
    fn throw(&mut self, state: &mut State, handlers: &[usize]) -> Result<()> {
        let changed = std::mem::take(&mut state.changed);
        for &handler in handlers.iter().filter(|_| !changed.is_empty()) {
            let handler = &self.interpreter.subject.handlers[handler];
            let caught = self.interpreter.caught(handler)?;
            self.pass(state, &[caught], changed.clone(), self.frame_at(handler.target)?)?;
        }
        Ok(())
    }

    fn pass(&mut self, state: &State, stack: &[Ty], slots: std::ops::Range<usize>, frame: FrameRef<'_>) -> Result<()> {
        self.budget.spend(slots.len() + stack.len())?;
        let Interpreter { types, judge, .. } = &mut self.interpreter;
        if stack.len() != frame.stack.len() {
            return Err(FlowError::StackMismatch {
                first: types.describe_all(stack),
                second: types.describe_all(frame.stack),
            }
            .into());
        }
        let locals = state.locals[slots.clone()].iter().zip(frame.locals.get(slots.start..).unwrap_or_default());
        for (&found, &declared) in locals.chain(stack.iter().zip(frame.stack)) {
            match found {
                _ if found == declared || declared == Ty::TOP => {}
                Ty::NULL if declared.is_object() => {}
                _ if found.is_object() && declared.is_object() => judge.require(types, found, declared)?,
                _ => {
                    return Err(bad_frame(format!(
                        "a frame has {} for {}",
                        types.describe(declared),
                        types.describe(found)
                    )));
                }
            }
        }
        Ok(())
    }
}

impl<'a, J> Replay<'a, '_, J> {
    fn frame_at(&self, offset: usize) -> Result<FrameRef<'a>> {
        self.frames.at(offset).ok_or_else(|| bad_frame(format!("this leads to offset {offset}, which has no frame")))
    }
}

#[cold]
fn bad_frame(cause: impl Into<String>) -> crate::Error {
    FlowError::BadFrame(cause.into()).into()
}
