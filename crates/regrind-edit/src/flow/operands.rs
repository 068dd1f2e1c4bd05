//! The types that a pool's constants stand for, each worked out once.

use std::ops::Range;

use regrind_codec::index::{ClassIndex, NameAndTypeIndex, PoolIndex, Utf8Index};
use regrind_codec::{ClassName, Constant, ConstantKind, ConstantPool, JavaStr, MethodDescriptor, Type, split_type};

use super::{Ty, Types};
use crate::Result;

#[derive(Default)]
pub(crate) struct Operands {
    /// By pool index.
    slots: Vec<Resolved>,
    members: Vec<Member>,
    parameters: Vec<Ty>,
}

#[derive(Clone, Copy, Default)]
enum Resolved {
    #[default]
    NotYet,
    Class(Ty),
    /// A member or a call site of this kind, by its number in `members`.
    Member(ConstantKind, u16),
}

/// A field, a method, a call site or a dynamic constant.
#[derive(Clone)]
pub(super) struct Member {
    /// `Object` where there is none.
    pub(super) owner: Ty,
    parameters: Range<usize>,
    /// A field's type or a method's return type; `TOP` for `void`.
    pub(super) result: Ty,
    pub(super) is_constructor: bool,
}

impl Operands {
    #[inline]
    pub(crate) fn class(&mut self, index: ClassIndex, pool: &ConstantPool, types: &mut Types<'_>) -> Result<Ty> {
        match self.slots.get(usize::from(index.0)) {
            Some(&Resolved::Class(ty)) => Ok(ty),
            _ => self.resolve_class(index, pool, types),
        }
    }

    fn resolve_class(&mut self, index: ClassIndex, pool: &ConstantPool, types: &mut Types<'_>) -> Result<Ty> {
        let name = pool.class_name_index(index)?;
        let ty = types.named(pool.utf8_bytes(name)?, || pool.utf8(name).unwrap_or_default().into());
        *self.slot_mut(index.into(), pool) = Resolved::Class(ty);
        Ok(ty)
    }

    /// The constant at `index`, which must be of one of `kinds`, described as `expected`.
    #[inline]
    pub(super) fn member(
        &mut self,
        index: PoolIndex,
        (kinds, expected): (&[ConstantKind], &'static str),
        pool: &ConstantPool,
        types: &mut Types<'_>,
    ) -> Result<Member> {
        match self.slots.get(usize::from(index.0)) {
            Some(&Resolved::Member(kind, number)) if kinds.contains(&kind) => {
                Ok(self.members[usize::from(number)].clone())
            }
            _ if pool.kind(index).is_some_and(|kind| kinds.contains(&kind)) => self.resolve_member(index, pool, types),
            _ => Err(pool.mismatch(index, expected).into()),
        }
    }

    #[inline]
    pub(super) fn parameters(&self, member: &Member) -> &[Ty] {
        &self.parameters[member.parameters.clone()]
    }

    fn resolve_member(&mut self, index: PoolIndex, pool: &ConstantPool, types: &mut Types<'_>) -> Result<Member> {
        let constant = pool.get(index)?;
        let (owner, parts): (_, NameAndTypeIndex) = match constant {
            Constant::Fieldref { class, name_and_type }
            | Constant::Methodref { class, name_and_type }
            | Constant::InterfaceMethodref { class, name_and_type } => (self.class(class, pool, types)?, name_and_type),
            Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
                (Ty::OBJECT, name_and_type)
            }
            _ => return Err(pool.mismatch(index, "a member").into()),
        };
        let (name, descriptor) = pool.name_and_type(parts)?;
        let is_method = !matches!(constant, Constant::Fieldref { .. } | Constant::Dynamic { .. });
        let first = self.parameters.len();
        let Some(result) = self.parse(descriptor, is_method, pool, types) else {
            let text = pool.utf8(descriptor)?;
            let checked =
                if is_method { MethodDescriptor::try_from(text).map(drop) } else { Type::try_from(text).map(drop) };
            return Err(checked.map_or_else(Into::into, |()| pool.mismatch(index, "a member").into()));
        };
        let is_constructor = pool.utf8_bytes(name)? == b"<init>";
        let member = Member { owner, parameters: first..self.parameters.len(), result, is_constructor };
        if let Ok(number) = self.members.len().try_into() {
            self.members.push(member.clone());
            *self.slot_mut(index, pool) = Resolved::Member(constant.kind(), number);
        }
        Ok(member)
    }

    /// Adds the parameters of a descriptor, and returns its result, unless it is malformed.
    fn parse(&mut self, index: Utf8Index, is_method: bool, pool: &ConstantPool, types: &mut Types<'_>) -> Option<Ty> {
        let text = || pool.utf8(index).unwrap_or_default();
        let mut rest = pool.utf8_bytes(index).ok()?;
        if is_method {
            rest = rest.strip_prefix(b"(")?;
            while let Some((parameter, after)) = split_type(rest) {
                self.parameters.push(types.described(parameter, text));
                rest = after;
            }
            rest = rest.strip_prefix(b")")?;
        }
        match split_type(rest) {
            Some((result, [])) => Some(types.described(result, text)),
            _ => (is_method && rest == b"V").then_some(Ty::TOP),
        }
    }

    /// The type of what `ldc` loads from `index`.
    pub(super) fn loadable(&mut self, index: PoolIndex, pool: &ConstantPool, types: &mut Types<'_>) -> Result<Ty> {
        let mut class = |name| types.class(&ClassName::from(JavaStr::from_static(name)));
        Ok(match pool.kind(index) {
            Some(ConstantKind::String) => Ty::STRING,
            Some(ConstantKind::Integer) => Ty::INT,
            Some(ConstantKind::Float) => Ty::FLOAT,
            Some(ConstantKind::Long) => Ty::LONG,
            Some(ConstantKind::Double) => Ty::DOUBLE,
            Some(ConstantKind::Class) => class("java/lang/Class"),
            Some(ConstantKind::MethodType) => class("java/lang/invoke/MethodType"),
            Some(ConstantKind::MethodHandle) => class("java/lang/invoke/MethodHandle"),
            _ => self.member(index, (&[ConstantKind::Dynamic], "a loadable constant"), pool, types)?.result,
        })
    }

    fn slot_mut(&mut self, index: PoolIndex, pool: &ConstantPool) -> &mut Resolved {
        if self.slots.len() <= usize::from(index.0) {
            self.slots.resize(pool.slots() + 1, Resolved::NotYet);
            self.members.reserve(pool.slots() / 4);
            self.parameters.reserve(pool.slots() / 4);
        }
        &mut self.slots[usize::from(index.0)]
    }
}
