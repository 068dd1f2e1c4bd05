//! The types that a method starts with, and those at one point of it.

use std::ops::Range;

use regrind_codec::flags::MethodFlags;
use regrind_codec::{ClassName, JavaStr, MethodDescriptor, split_type};
use smallvec::SmallVec;

use super::{Ty, Types};
use crate::method::Header;

/// The types at one point of a method.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub locals: Vec<Ty>,
    pub stack: Vec<Ty>,
    /// Whether a constructor has yet to call another.
    pub is_this_uninitialized: bool,
    /// The locals that the last instruction changed.
    pub(crate) changed: Range<usize>,
    /// What the last constructor call was made on.
    pub(crate) initialized: Option<Ty>,
}

/// What a method starts with and returns.
#[derive(Clone, Debug)]
pub struct Signature {
    pub class: Ty,
    /// The first locals.
    pub arguments: SmallVec<[Ty; 8]>,
    /// `TOP` for `void`.
    pub result: Ty,
}

impl Signature {
    pub fn new(
        (flags, name, descriptor): (MethodFlags, JavaStr, MethodDescriptor),
        class: &ClassName,
        types: &mut Types<'_>,
    ) -> Self {
        Self::of(&Header { flags, name, descriptor }, class, types)
    }

    pub(super) fn is_constructor(&self) -> bool {
        self.arguments.first() == Some(&Ty::UNINITIALIZED_THIS)
    }

    pub(crate) fn of(header: &Header, class: &ClassName, types: &mut Types<'_>) -> Self {
        let (class, mut arguments) = (types.own_class(class), SmallVec::new());
        if !header.is_static() {
            arguments.push(if header.is_constructor() && class != Ty::OBJECT { Ty::UNINITIALIZED_THIS } else { class });
        }
        let text = |name: &[u8]| header.descriptor.as_java_str().slice_ref(name);
        let mut rest = &header.descriptor.as_bytes()[1..];
        while let Some((parameter, after)) = split_type(rest) {
            let ty = types.described(parameter, text);
            arguments.extend_from_slice(&[ty, Ty::TOP][..1 + usize::from(ty.is_wide())]);
            rest = after;
        }
        let result = split_type(&rest[1..]).map_or(Ty::TOP, |(result, _)| types.described(result, text));
        Self { class, arguments, result }
    }
}

impl State {
    /// Becomes the state on entry to a method that has `locals` locals.
    pub(super) fn enter(&mut self, signature: &Signature, locals: usize) {
        self.load(&signature.arguments, &[], locals);
    }

    /// Becomes the state that a frame describes.
    pub(super) fn load(&mut self, frame_locals: &[Ty], stack: &[Ty], locals: usize) {
        self.locals.clear();
        self.locals.extend(frame_locals);
        self.locals.resize(locals, Ty::TOP);
        if let Some(last) = self.locals.last_mut().filter(|last| last.is_wide()) {
            *last = Ty::TOP;
        }
        self.stack.clear();
        self.stack.extend(stack);
        self.is_this_uninitialized = frame_locals.contains(&Ty::UNINITIALIZED_THIS);
    }
}
