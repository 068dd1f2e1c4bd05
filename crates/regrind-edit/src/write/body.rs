//! A body as a `Code` attribute, with the least work that makes it valid.

use std::ops::Range;

use regrind_codec::attribute::{self as raw, AttributeList, LocalVariableTable, LocalVariableTypeTable};
use regrind_codec::{ConstantPool, Version};

use super::analysis::{Measures, Outcome};
use super::class::ClassWriter;
use super::emit::{Encoded, encode};
use super::encode::Target;
use super::{Handlers, shift};
use crate::attribute::{Replacement, Writer};
use crate::method::Header;
use crate::{Code, ErrorKind, Result, WarningKind};

impl ClassWriter<'_> {
    pub(super) fn body(&mut self, code: &Code, header: &Header) -> Result<raw::Code> {
        let (mut pruned, mut removed) = (None, 0);
        loop {
            let code = pruned.as_ref().unwrap_or(code);
            let target = Target {
                version: self.class.version(),
                name: self.class.name(),
                is_interface: self.class.is_interface(),
            };
            let encoded = encode(code, &mut self.pool, Some(target))?;
            encoded.check_len()?;
            let mut handlers = Handlers::of(code, &encoded.placement, &mut self.pool)?;
            let outcome = match self.shift(code, header, &encoded)? {
                Some(measures) => Outcome::Measured(measures),
                None => self
                    .analyse(code, header, &encoded, &mut handlers)
                    .map_err(|failure| encoded.blame(code, failure))?,
            };
            match outcome {
                Outcome::HasDeadCode(dead) => pruned = Some(without(code, &encoded, &dead, &mut removed)?),
                Outcome::Measured(measures) => {
                    self.pending.extend((removed > 0).then_some(WarningKind::RemovedDeadCode { count: removed }));
                    return self.assemble(code, encoded, &handlers, measures);
                }
            }
        }
    }

    /// The stored frames and maxima, if the edits only move offsets.
    fn shift(&mut self, code: &Code, header: &Header, encoded: &Encoded) -> Result<Option<Measures>> {
        let is_candidate = !self.options.reframe && !encoded.is_widened;
        let stored = code
            .stored
            .as_deref()
            .filter(|stored| is_candidate && self.fits(&stored.origin, Some(&stored.header), header));
        let Some((stored, max_stack)) = stored.and_then(|stored| Some((stored, shift::max_stack(code, stored)?)))
        else {
            return Ok(None);
        };
        let version = self.class.version();
        // At version 50 a JVM can do without frames, but from 51 it is not ours to drop them.
        let frames =
            match (version >= Version::JAVA_6).then(|| shift::frames(stored, &encoded.placement, &mut self.pool)) {
                Some(Err(error)) if version >= Version::JAVA_7 || matches!(error.kind(), ErrorKind::Encode(_)) => {
                    return Err(error);
                }
                frames => frames.and_then(Result::ok).flatten(),
            };
        let max_locals = stored.raw.max_locals.into();
        Ok((max_stack <= u16::MAX.into()).then_some(Measures { max_stack, max_locals, frames }))
    }

    fn assemble(
        &mut self,
        code: &Code,
        encoded: Encoded,
        handlers: &Handlers,
        measures: Measures,
    ) -> Result<raw::Code> {
        let mut writer = Writer { code: Some((code, &encoded.placement, handlers)), ..self.attribute_writer() };
        let frames = measures.frames.as_ref().map_or(Replacement::Remove, Replacement::With);
        let attributes = code.attributes.write_with(&mut writer, frames, 16)?;

        let mut max_locals = measures.max_locals.max(code.locals);
        if code.attributes.is_changed()
            || code.stored.as_ref().is_some_and(|stored| max_locals < stored.raw.max_locals.into())
        {
            max_locals = max_locals.max(described_locals(&attributes, self.pool.pool()));
        }
        let narrow = |slots: usize| u16::try_from(slots).map_err(|_| ErrorKind::TooManySlots);
        Ok(raw::Code {
            max_stack: narrow(measures.max_stack)?,
            max_locals: narrow(max_locals)?,
            handlers: handlers.to_table(encoded.bytes.len())?,
            code: encoded.bytes.into(),
            attributes,
        })
    }
}

/// A copy of `code` without the instructions in `dead`, which are added to `removed`.
fn without(code: &Code, encoded: &Encoded, dead: &[Range<usize>], removed: &mut usize) -> Result<Code> {
    let (mut pruned, mut dead, before) = (code.clone(), dead.iter().peekable(), *removed);
    for (offset, insn) in encoded.placement.insns(code) {
        while dead.next_if(|range| range.end <= offset).is_some() {}
        if dead.peek().is_some_and(|range| range.contains(&offset)) {
            pruned.remove(insn)?;
            *removed += 1;
        }
    }
    if *removed > before { Ok(pruned) } else { Err(ErrorKind::TooComplex.into()) }
}

/// How many locals the debug tables describe. HotSpot refuses a variable beyond `max_locals`, used or not.
fn described_locals(attributes: &AttributeList, pool: &ConstantPool) -> usize {
    let variables = attributes.iter().filter_map(|attribute| match attribute.kind(pool)? {
        raw::AttributeKind::LocalVariableTable => Some(attribute.decode_as::<LocalVariableTable>().ok()?.variables),
        raw::AttributeKind::LocalVariableTypeTable => {
            Some(attribute.decode_as::<LocalVariableTypeTable>().ok()?.variables)
        }
        _ => None,
    });
    let end = |variable: raw::LocalVariable| {
        let is_wide = matches!(pool.utf8_bytes(variable.descriptor), Ok(b"J" | b"D"));
        usize::from(variable.slot.0) + 1 + usize::from(is_wide)
    };
    variables.flatten().map(end).max().unwrap_or(0)
}
