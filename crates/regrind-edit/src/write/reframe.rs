//! New frames and maxima for a body that was not edited, whose instructions and tables are then a copy.
//!
//! Whatever is unusual about it is left to the general writer, which gives the same bytes and words the errors.

use regrind_codec::Version;
use regrind_codec::attribute::{self as raw, AttributeKind, Location};
use regrind_codec::direct::append_code_head;
use regrind_codec::instruction::Bytecode;

use super::body::replacing_frames;
use super::class::ClassWriter;
use crate::attribute::{Attributes, Replacement, Writer};
use crate::flow::{Graph, Hints, Signature, Subject};
use crate::method::{Body, Method};

impl ClassWriter<'_> {
    /// Appends the attributes of `method`, whose stored code is valid in this class, if it has such a
    /// body. Otherwise `out` holds some more bytes of no meaning.
    #[inline]
    pub(super) fn append_reframed(&mut self, method: &Method, frames: &mut Vec<u8>, out: &mut Vec<u8>) -> Option<()> {
        let (Body::Stored, version) = (&method.body, self.class.version()) else { return None };
        let (stored, origin) = method.attributes().find_stored(AttributeKind::Code)?;
        let stored: raw::Code = stored.decode_as().ok()?;
        let code = stored.code.as_bytes();
        let is_usual = version == origin.version && version >= Version::JAVA_7 && stored.handlers.is_empty();
        if !is_usual || !(1..=Bytecode::MAX_LEN).contains(&code.len()) {
            return None;
        }

        let (class, (analyzer, pool)) = (self.class, self.analyzer_and_pool());
        let signature = Signature::of(&method.header, class.name(), &mut analyzer.types);
        let subject = Subject { code, handlers: &[], pool: pool.pool(), signature: &signature };
        frames.clear();
        let (stack, locals) = match analyzer.measure_straight(subject) {
            Some(maxima) => maxima,
            None => {
                let graph = Graph::new(subject, std::iter::empty()).ok().filter(|graph| !graph.has_subroutines)?;
                analyzer.solve_frames(subject, &graph, &Hints::default()).ok()?;
                let solution = Some(&analyzer.solution).filter(|solution| !solution.has_dead_code())?;
                solution.append_frames(&graph, &signature, pool, &mut analyzer.types, frames).ok()?;
                (solution.max_stack, graph.locals)
            }
        };
        // The debug tables may describe locals that the code does not use.
        let maxima = (stack.try_into().ok()?, u16::try_from(locals).ok().filter(|&used| used >= stored.max_locals)?);

        let tables = Attributes::stored(stored.attributes, origin, Location::Code);
        let encode = |writer: &mut Writer<'_>, out: &mut Vec<u8>| {
            append_code_head(out, maxima, &[code], &[])?;
            tables.append_with(writer, replacing_frames(frames), out).map(drop)
        };
        let replacement = Replacement::With(AttributeKind::Code, encode);
        method.attributes().append_with(&mut self.attribute_writer(), replacement, out).ok().map(drop)
    }
}
