//! Sending calls, field accesses and `new` to a static method.

use foldhash::HashMap;
use regrind_codec::{ClassName, MethodDescriptor, Opcode, ReferenceKind, Type};
use regrind_edit::{CodeEditor, Insn, InsnId, Insns, Result};
use regrind_pool::{CallSite, MemberRef, MethodHandle};

use crate::advice::constructor_calls;
use crate::operands::{is_linked_by, is_serializable_lambda, map_handles};
use crate::pattern::Step;
use crate::{PatchError, Pattern, StaticMethod};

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

/// Redirects each match in `code`, or none if one cannot be. Returns how many there were. Given the
/// class that `code` is in, it leaves the calls through `super`.
pub(crate) fn redirect(
    code: &mut CodeEditor<'_>,
    class: Option<&ClassName>,
    pattern: &Pattern,
    to: &StaticMethod,
) -> Result<usize> {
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
        if matches!((&insn, class), (Insn::Invokespecial(callee), Some(class)) if !callee.is_constructor() && callee.owner() != class)
        {
            continue;
        }
        let mut plan = || -> Result<()> {
            if step.matches_handle_in(&insn) {
                replacements.push((id, Insns::from(with_handles_redirected(&insn, step, to)?)));
            }
            let Some(handle) = handle_of(&insn).filter(|handle| step.matches_handle(handle)) else { return Ok(()) };
            let mut discard = None;
            if handle.kind == ReferenceKind::NewInvokeSpecial {
                let creations = match &mut creations {
                    Some(known) => known,
                    None => creations.insert(creations_in(code, &insns)?),
                };
                // `this(...)` and `super(...)` create nothing, and dead code does not matter.
                let Some(creation) = creations.get(&id) else { return Ok(()) };
                let refusal = "the object is moved about before its constructor runs: use `replace`";
                let creation = creation.as_ref().ok_or(PatchError::Unsupported(refusal))?;
                removals.extend(creation);
                // With no copy made, the constructor leaves nothing behind.
                discard = (creation.len() == 1).then_some(Insn::Pop);
            }
            let call = Insn::Invokestatic(to.fitting(&static_descriptor(&handle)?)?);
            replacements.push((id, std::iter::once(call).chain(discard).collect()));
            Ok(())
        };
        plan().map_err(|error| code.error_at(Some(id), error))?;
    }
    code.remove(removals)?;
    replacements.iter().try_for_each(|(id, insns)| code.replace(*id, insns).map(drop))?;
    Ok(replacements.len())
}

/// For each call of a new object's constructor, the `new` and what copies the object, if that is in a known form.
fn creations_in(code: &CodeEditor<'_>, insns: &[(InsnId, Opcode)]) -> Result<HashMap<InsnId, Option<Vec<InsnId>>>> {
    let flow = code.flow()?;
    let (calls, mut creations) = (constructor_calls(code, &flow), HashMap::default());
    let depths: Vec<_> = insns.iter().map(|&(id, _)| flow.stack_slots(id)).collect();
    let positions: HashMap<_, _> = insns.iter().enumerate().map(|(position, &(id, _))| (id, position)).collect();
    for (position, (new, _)) in insns.iter().enumerate() {
        for &call in calls.get(new).into_iter().flatten() {
            // Both copies must wait below the arguments. javac stores them if an argument has a `try`.
            let floor = depths[position].unwrap_or_default() + 2;
            let insn = code.insn(call)?;
            let parameters = insn.method().into_iter().flat_map(|callee| callee.descriptor().parameter_kinds());
            let top = floor + parameters.map(|kind| usize::from(kind.slots())).sum::<usize>();
            let stays_put = depths.get(position + 2..=positions[&call]).is_some_and(|between| {
                between.last() == Some(&Some(top)) && between.iter().flatten().all(|&depth| depth >= floor)
            });
            let len = match insns[position + 1..] {
                [(_, Opcode::Dup), ..] if stays_put => Some(2),
                // Groovy pushes the argument first to box a variable, and Scala keeps no copy of a singleton.
                [(_, Opcode::DupX1), (_, Opcode::Swap), (next, _), ..] if next == call => Some(3),
                [(next, _), ..] if next == call => Some(1),
                _ => None,
            };
            creations.insert(call, len.map(|len| insns[position..][..len].iter().map(|(id, _)| *id).collect()));
        }
    }
    Ok(creations)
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
