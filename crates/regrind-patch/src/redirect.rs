//! Sending calls, field accesses and `new` to a static method.

use std::fmt;
use std::str::FromStr;

use foldhash::HashMap;
use regrind_codec::{ClassName, JavaStr, MethodDescriptor, Opcode, ReferenceKind, SyntaxError, Type};
use regrind_edit::{CodeEditor, Insn, InsnId, Result};
use regrind_pool::{CallSite, MemberRef, MethodHandle, MethodRef};

use crate::advice::constructor_calls;
use crate::operands::{is_linked_by, is_serializable_lambda, map_handles};
use crate::pattern::Step;
use crate::{PatchError, Pattern};

/// A static method to call, whose descriptor may be left to follow from each use.
///
/// It converts from a [`MethodRef`], and from text such as `app/Guard.refuse` or `app.Guard.refuse(I)V`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StaticMethod {
    owner: ClassName,
    name: JavaStr,
    descriptor: Option<MethodDescriptor>,
    is_on_interface: bool,
}

impl StaticMethod {
    /// Its class.
    pub fn owner(&self) -> &ClassName {
        &self.owner
    }

    /// Its descriptor, if one was given.
    pub fn descriptor(&self) -> Option<&MethodDescriptor> {
        self.descriptor.as_ref()
    }

    /// The same method, with an owner that is an interface or is not.
    #[must_use]
    pub fn on_interface(self, is_on_interface: bool) -> Self {
        Self { is_on_interface, ..self }
    }

    /// The method, if it can take the parameters of `needed` and gives its result.
    pub(crate) fn fitting(&self, needed: &MethodDescriptor) -> Result<MethodRef> {
        let own = self.descriptor.as_ref().unwrap_or(needed);
        let target = MethodRef::new(&self.owner, &self.name, own.clone()).on_interface(self.is_on_interface);
        let passes = |value: &Type, to: &Type| value == to || *to == Type::OBJECT && value.class_name().is_some();
        let takes_all = needed.parameters().count() == own.parameters().count()
            && needed.parameters().zip(own.parameters()).all(|(value, to)| passes(&value, &to));
        match (own.return_type(), needed.return_type()) {
            (None, None) if takes_all => Ok(target),
            (Some(value), Some(to)) if takes_all && passes(&value, &to) => Ok(target),
            _ => Err(PatchError::DescriptorMismatch { target, needed: needed.clone() }.into()),
        }
    }
}

impl From<&MethodRef> for StaticMethod {
    fn from(method: &MethodRef) -> Self {
        let (owner, name) = (method.owner().clone(), method.name().clone());
        Self { owner, name, descriptor: Some(method.descriptor().clone()), is_on_interface: method.is_on_interface() }
    }
}

impl From<MethodRef> for StaticMethod {
    fn from(method: MethodRef) -> Self {
        (&method).into()
    }
}

impl From<&StaticMethod> for StaticMethod {
    fn from(method: &StaticMethod) -> Self {
        method.clone()
    }
}

impl FromStr for StaticMethod {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        if text.contains('(') {
            return MethodRef::parse(text).map(Self::from);
        }
        match text.trim().rsplit_once(['.', '/']) {
            Some((owner, name)) if !owner.is_empty() && !name.is_empty() && !text.contains([':', ';', '*', '[']) => {
                Ok(Self { owner: owner.into(), name: name.into(), descriptor: None, is_on_interface: false })
            }
            _ => {
                Err(SyntaxError::new(text.into(), "a method such as `probe/Probe.hit`", "a class, a dot and a name", 0))
            }
        }
    }
}

impl TryFrom<&str> for StaticMethod {
    type Error = SyntaxError;

    fn try_from(text: &str) -> Result<Self, SyntaxError> {
        text.parse()
    }
}

impl fmt::Display for StaticMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.owner, self.name)?;
        self.descriptor.iter().try_for_each(|descriptor| descriptor.fmt(f))
    }
}

/// What an instruction does, as the handle that does the same.
fn handle_of(insn: &Insn) -> Option<MethodHandle> {
    let kind = match insn.opcode() {
        Opcode::Getfield => ReferenceKind::GetField,
        Opcode::Getstatic => ReferenceKind::GetStatic,
        Opcode::Putfield => ReferenceKind::PutField,
        Opcode::Putstatic => ReferenceKind::PutStatic,
        Opcode::Invokestatic => ReferenceKind::InvokeStatic,
        _ if insn.method()?.is_constructor() => ReferenceKind::NewInvokeSpecial,
        _ => ReferenceKind::InvokeVirtual,
    };
    let member = insn.field().cloned().map(MemberRef::from).or_else(|| insn.method().cloned().map(MemberRef::from))?;
    Some(MethodHandle { kind, member })
}

/// The descriptor of a static method that does what `handle` does (JVMS 5.4.3.5).
fn static_descriptor(MethodHandle { kind, member }: &MethodHandle) -> Result<MethodDescriptor> {
    use ReferenceKind::{GetField, GetStatic, InvokeStatic, NewInvokeSpecial, PutStatic};
    let owner = Type::of_class(member.owner())?;
    let (parameters, result) = match member {
        MemberRef::Method(method) if *kind == NewInvokeSpecial => {
            (method.descriptor().parameters().collect(), Some(owner.clone()))
        }
        MemberRef::Method(method) => (method.descriptor().parameters().collect(), method.descriptor().return_type()),
        MemberRef::Field(field) if matches!(kind, GetField | GetStatic) => {
            (Vec::new(), Some(field.descriptor().clone()))
        }
        MemberRef::Field(field) => (vec![field.descriptor().clone()], None),
    };
    let receiver = (!matches!(kind, GetStatic | PutStatic | InvokeStatic | NewInvokeSpecial)).then_some(owner);
    Ok(MethodDescriptor::new(receiver.into_iter().chain(parameters), result))
}

/// Redirects each match in `code`, or none if one cannot be. Returns how many there were.
pub(crate) fn redirect(code: &mut CodeEditor<'_>, pattern: &Pattern, to: &StaticMethod) -> Result<usize> {
    let Some(step @ (Step::Call(_) | Step::Field(..) | Step::New(_))) = pattern.single() else {
        return Err(
            PatchError::Unsupported("only one call, field access or `new` can be redirected: use `replace`").into()
        );
    };
    let insns = code.opcodes();
    let (mut replacements, mut removals, mut creations) = (Vec::new(), Vec::new(), None);
    for &(id, opcode) in &insns {
        if !step.concerns(opcode) && !matches!(opcode, Opcode::Ldc | Opcode::Invokedynamic | Opcode::Invokespecial) {
            continue;
        }
        let insn = code.insn(id)?;
        let mut plan = || -> Result<()> {
            if step.matches_handle_in(&insn) {
                replacements.push((id, with_handles_redirected(&insn, step, to)?));
            }
            let Some(handle) = handle_of(&insn).filter(|handle| step.matches_handle(handle)) else { return Ok(()) };
            if handle.kind == ReferenceKind::NewInvokeSpecial {
                let creations = match &mut creations {
                    Some(known) => known,
                    None => creations.insert(creations_in(code, &insns)?),
                };
                // `this(...)` and `super(...)` create nothing, and dead code does not matter.
                let Some(creation) = creations.get(&id) else { return Ok(()) };
                let pair =
                    creation.ok_or(PatchError::Unsupported("only a `new` that `dup` follows can be redirected"))?;
                removals.extend(pair);
            }
            replacements.push((id, Insn::Invokestatic(to.fitting(&static_descriptor(&handle)?)?)));
            Ok(())
        };
        plan().map_err(|error| code.error_at(Some(id), error))?;
    }
    code.remove(removals)?;
    replacements.iter().try_for_each(|(id, insn)| code.replace(*id, insn.clone()).map(drop))?;
    Ok(replacements.len())
}

/// For each call of a new object's constructor, the `new` and the `dup` behind it, if there is one.
fn creations_in(code: &CodeEditor<'_>, insns: &[(InsnId, Opcode)]) -> Result<HashMap<InsnId, Option<[InsnId; 2]>>> {
    let calls = constructor_calls(code, &code.flow()?);
    let with_pair = |pair: &[(InsnId, Opcode)]| {
        let ids = (pair[1].1 == Opcode::Dup).then_some([pair[0].0, pair[1].0]);
        calls.get(&pair[0].0).into_iter().flatten().map(move |&call| (call, ids))
    };
    Ok(insns.windows(2).flat_map(with_pair).collect())
}

fn with_handles_redirected(insn: &Insn, step: &Step, to: &StaticMethod) -> Result<Insn> {
    if is_serializable_lambda(insn) {
        return Err(PatchError::Unsupported(
            "a serializable method reference could not be read back if it were redirected",
        )
        .into());
    }
    let mut parameters = Vec::new();
    let redirected = map_handles(insn, |handle| {
        let Some(handle) = Some(handle).filter(|handle| step.matches_handle(handle)) else { return Ok(None) };
        let target = to.fitting(&static_descriptor(handle)?)?;
        parameters = target.descriptor().parameters().collect();
        Ok(Some(MethodHandle::new(ReferenceKind::InvokeStatic, target)))
    })?;
    Ok(match redirected {
        // A lambda may capture a subclass for its receiver, but for a static method only the very type.
        Insn::Invokedynamic(site) if is_linked_by(&site, "invoke/LambdaMetafactory") => {
            parameters.truncate(site.descriptor().parameters().count());
            let descriptor = MethodDescriptor::new(parameters, site.descriptor().return_type());
            Insn::Invokedynamic(CallSite::new(site.name(), descriptor, site.bootstrap().clone()))
        }
        other => other,
    })
}
