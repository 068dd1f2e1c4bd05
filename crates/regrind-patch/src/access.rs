//! Widening access, and keeping calls right when a method stops being private.

use regrind_codec::flags::{ClassFlags, FieldFlags, InnerClassFlags, MethodFlags};
use regrind_codec::{ClassName, Opcode, ReferenceKind};
use regrind_edit::attribute::InnerClasses;
use regrind_edit::{Class, Insn, Result};
use regrind_pool::{MemberRef, MethodHandle, MethodRef};

use crate::PatchError;
use crate::operands::{is_serializable_lambda, map_handles};

/// Who may use a class or a member, from fewest to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// Its own class, and that class's nest.
    Private,
    /// Its package.
    Package,
    /// Its package, and subclasses.
    Protected,
    /// All.
    Public,
}

impl Access {
    /// Access flags are the same bits in every context (JVMS 4.5, 4.6, 4.7.6).
    const BITS: [(Self, MethodFlags); 3] = [
        (Self::Public, MethodFlags::PUBLIC),
        (Self::Protected, MethodFlags::PROTECTED),
        (Self::Private, MethodFlags::PRIVATE),
    ];

    /// `bits`, with at least this access.
    fn widen(self, bits: u16) -> u16 {
        let own = Self::BITS
            .into_iter()
            .find(|(_, flag)| bits & flag.bits() != 0)
            .map_or(Self::Package, |(access, _)| access);
        let wider = own.max(self);
        Self::BITS
            .into_iter()
            .fold(bits, |bits, (access, flag)| if access == wider { bits | flag.bits() } else { bits & !flag.bits() })
    }
}

pub(crate) fn widen_field(class: &mut Class, name: &str, access: Access) -> Result<()> {
    let field = class.field_mut(name)?;
    field.set_flags(FieldFlags::from_bits(access.widen(field.flags().bits())));
    Ok(())
}

pub(crate) fn widen_method(class: &mut Class, name: &str, access: Access, is_overridable: bool) -> Result<()> {
    // An interface's methods are private or public (JVMS 4.6).
    let access = if class.is_interface() && access > Access::Private { Access::Public } else { access };
    let method = class.method(name)?;
    let stops_being_private = method.flags().contains(MethodFlags::PRIVATE) && access > Access::Private;
    let flags = MethodFlags::from_bits(access.widen(method.flags().bits()));
    // A subclass may have a method like a private one, but not like a final one.
    let flags = if is_overridable || stops_being_private { flags - MethodFlags::FINAL } else { flags };
    if stops_being_private && !method.is_static() && !method.is_constructor() {
        let callee = MethodRef::new(class.name(), method.name(), method.descriptor().clone());
        let callee = callee.on_interface(class.is_interface());
        let (call, kind) = match (is_overridable, class.is_interface()) {
            (false, _) => (Insn::Invokespecial(callee.clone()), ReferenceKind::InvokeSpecial),
            (true, false) => (Insn::Invokevirtual(callee.clone()), ReferenceKind::InvokeVirtual),
            (true, true) => (Insn::Invokeinterface(callee.clone()), ReferenceKind::InvokeInterface),
        };
        set_calls(class, &callee, &call, kind)?;
    }
    class.method_mut(name).map(|method| method.set_flags(flags))
}

/// Makes each call of `callee` in `class` the instruction `call`, and each handle for it one of `kind`.
pub(crate) fn set_calls(class: &mut Class, callee: &MethodRef, call: &Insn, kind: ReferenceKind) -> Result<()> {
    let member = MemberRef::from(callee.clone());
    for method in class.methods_mut() {
        let Some(mut code) = method.code_mut()? else { continue };
        for (id, _) in code
            .opcodes()
            .into_iter()
            .filter(|(_, opcode)| opcode.stack_effect().is_none() && *opcode != Opcode::Invokestatic)
        {
            let old = code.insn(id)?;
            let new = match old.method() {
                Some(own) if own == callee => call.clone(),
                _ => map_handles(&old, |handle| {
                    Ok((handle.member == member).then(|| MethodHandle::new(kind, callee.clone())))
                })?,
            };
            if new != old && is_serializable_lambda(&old) {
                let refusal = "a serializable reference to the method could not be read back: use a lambda";
                return Err(code.error_at(Some(id), PatchError::Unsupported(refusal)));
            } else if new != old {
                code.replace(id, new)?;
            }
        }
    }
    Ok(())
}

/// Returns whether `class` is the class `name`, or mentions it as a nested one.
pub(crate) fn widen_class(class: &mut Class, name: &ClassName, access: Access) -> Result<bool> {
    // To a JVM a class is public or of its package: the rest is for compilers and reflection.
    if class.name() == name && access >= Access::Protected {
        class.set_flags(class.flags() | ClassFlags::PUBLIC);
    }
    let mut nested = class.attributes().get::<InnerClasses>()?.unwrap_or_default();
    let Some(entry) = nested.classes.iter_mut().find(|entry| entry.class == *name) else {
        return Ok(class.name() == name);
    };
    let wider = InnerClassFlags::from_bits(access.widen(entry.flags.bits()));
    if std::mem::replace(&mut entry.flags, wider) != wider {
        class.attributes_mut().set(nested);
    }
    Ok(true)
}
