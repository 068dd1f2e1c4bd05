//! Replacing a constant wherever a compiler puts one.

use regrind_codec::{JavaStr, Opcode};
use regrind_edit::{CodeEditor, Insn, InsnId, Insns, Label, Result};
use regrind_pool::{Bootstrap, CallSite, Constant};

use crate::PatchError;
use crate::blocks::dispatch;
use crate::operands::{RECIPE_MARKS, is_linked_by};
use crate::pattern::Step;

pub(crate) fn check_alike(from: &Constant, to: &Constant) -> Result<()> {
    match std::mem::discriminant(from) == std::mem::discriminant(to) && from.kind() == to.kind() {
        true => Ok(()),
        false => Err(PatchError::ConstantMismatch { from: from.clone(), to: to.clone() }.into()),
    }
}

/// Replaces `from` in `code`, and returns in how many instructions.
pub(crate) fn replace(code: &mut CodeEditor<'_>, from: &Constant, to: &Constant) -> Result<usize> {
    // Its strings are the names of the class's lambdas, not literals.
    if *code.method_name() == "$deserializeLambda$" {
        return Ok(0);
    }
    let (step, mut replacements) = (Step::Constant(from.clone()), Vec::new());
    for (id, _) in
        code.opcodes().into_iter().filter(|&(_, opcode)| step.concerns(opcode) || opcode == Opcode::Invokedynamic)
    {
        let replacement = match code.insn(id)? {
            Insn::Invokedynamic(site) => in_call_site(&site, from, to)?.map(Insn::Invokedynamic),
            insn => step.matches(&insn).then(|| Insn::push(to)),
        };
        replacements.extend(replacement.map(|insn| (id, insn)));
    }
    if let (Constant::String(from), Constant::String(to), false) = (from, to, replacements.is_empty()) {
        rehash_switches(code, from, to)?;
    }
    replacements.iter().try_for_each(|(id, insn)| code.replace(*id, insn.clone()).map(drop))?;
    Ok(replacements.len())
}

/// The literals of a concatenation and of a pattern switch are arguments of their bootstrap methods.
fn in_call_site(site: &CallSite, from: &Constant, to: &Constant) -> Result<Option<CallSite>> {
    let (old, bootstrap_name) = (site.bootstrap().arguments(), site.bootstrap().method().member.name());
    let replaced = |argument: &Constant| if argument == from { to.clone() } else { argument.clone() };
    let new = match (old, from, to) {
        ([Constant::String(recipe), constants @ ..], Constant::String(from), Constant::String(to))
            if is_linked_by(site, "invoke/StringConcatFactory") =>
        {
            in_recipe(recipe, constants.iter().map(replaced), from, to)
        }
        _ if is_linked_by(site, "runtime/SwitchBootstraps") && *bootstrap_name == "typeSwitch" => {
            old.iter().map(replaced).collect()
        }
        _ => return Ok(None),
    };
    let changed = (new != old).then(|| Bootstrap::new(site.bootstrap().method().clone(), new)).transpose()?;
    Ok(changed.map(|bootstrap| CallSite::new(site.name(), site.descriptor().clone(), bootstrap)))
}

/// The arguments of a concatenation, with each piece of text that is `from` replaced.
fn in_recipe(
    recipe: &JavaStr,
    mut constants: impl Iterator<Item = Constant>,
    from: &JavaStr,
    to: &JavaStr,
) -> Vec<Constant> {
    let (mut text, mut arguments) = (Vec::new(), Vec::new());
    for piece in
        recipe.as_bytes().chunk_by(|first, second| !RECIPE_MARKS.contains(first) && !RECIPE_MARKS.contains(second))
    {
        match piece {
            [2] => arguments.extend(constants.next()),
            _ if piece != from.as_bytes() || piece == [1] => {}
            // Text with marks in it can only be a constant.
            _ if to.as_bytes().iter().any(|byte| RECIPE_MARKS.contains(byte)) => {
                text.push(2);
                arguments.push(to.into());
                continue;
            }
            _ => {
                text.extend(to.as_bytes());
                continue;
            }
        }
        text.extend(piece);
    }
    std::iter::once(JavaStr::from_bytes(&text).into()).chain(arguments).collect()
}

/// As `String.hashCode` computes it.
fn hash(text: &JavaStr) -> Option<i32> {
    Some(text.to_utf16().ok()?.into_iter().fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into())))
}

/// A switch on a string jumps by its hash, to code that compares it with the literals that have that hash.
fn rehash_switches(code: &mut CodeEditor<'_>, from: &JavaStr, to: &JavaStr) -> Result<()> {
    /// Scala tests for `null` between the call and the switch.
    const REACH: usize = 3;
    let (Some(old), Some(new)) = (hash(from), hash(to)) else { return Ok(()) };
    if old == new
        || !code.opcodes().iter().any(|(_, opcode)| matches!(opcode, Opcode::Tableswitch | Opcode::Lookupswitch))
    {
        return Ok(());
    }
    let insns = code.insns()?;
    let shares_hash = |(_, insn): &(InsnId, Insn)| matches!(insn, Insn::Ldc(Constant::String(text)) if text != from && hash(text) == Some(old));
    let is_shared = insns.iter().any(shares_hash);
    for (position, (id, insn)) in insns.iter().enumerate() {
        let Some((mut cases, default)) = cases_of(insn) else { continue };
        if is_clojure_case(&insns, position, from) {
            let refusal =
                PatchError::Unsupported("Clojure's `case` cannot be given another string: exclude this method");
            return Err(code.error_at(Some(*id), refusal));
        }
        let mut before = insns[position.saturating_sub(REACH)..position].iter();
        let is_on_hash = before.any(|(_, insn)| insn.method().is_some_and(|method| *method.name() == "hashCode"));
        let Some(&(_, target)) = cases.iter().find(|&&(key, _)| key == old && is_on_hash) else { continue };
        cases.retain(|&(key, _)| key != old || is_shared);
        let mut tie_break = Insns::new();
        match cases.iter_mut().find(|(key, _)| *key == new) {
            None => cases.push((new, target)),
            Some((_, taken)) => {
                let subject = subject_of(&insns[position..], from);
                let subject = subject.ok_or_else(|| {
                    code.error_at(
                        Some(*id),
                        PatchError::Unsupported("another case of this switch has the new string's hash"),
                    )
                })?;
                let test = Label::new();
                let compare = Insns::new()
                    .label(test)
                    .push(to)
                    .insn(subject)
                    .invokevirtual("java/lang/String.equals(Ljava/lang/Object;)Z");
                tie_break = compare.ifne(target).goto(std::mem::replace(taken, test));
            }
        }
        code.replace(*id, Insns::from(dispatch(cases, default)).then(tie_break))?;
    }
    Ok(())
}

/// Clojure switches on some bits of the hash, picked to tell apart just the literals that it had.
fn is_clojure_case(insns: &[(InsnId, Insn)], switch: usize, literal: &JavaStr) -> bool {
    /// The call, a shift and a mask.
    const REACH: usize = 5;
    let calls = |insn: &Insn, name: &str| {
        insn.method().is_some_and(|method| *method.owner() == "clojure/lang/Util" && *method.name() == name)
    };
    let compares = |pair: &[(InsnId, Insn)]| pair[0].1 == Insn::push(literal) && calls(&pair[1].1, "equiv");
    insns[switch.saturating_sub(REACH)..switch].iter().any(|(_, insn)| calls(insn, "hash"))
        && insns[switch..].windows(2).any(compares)
}

fn cases_of(insn: &Insn) -> Option<(Vec<(i32, Label)>, Label)> {
    match insn {
        Insn::Lookupswitch(switch) => Some((switch.cases.clone(), switch.default)),
        Insn::Tableswitch(switch) => {
            let cases = (switch.low..=i32::MAX).zip(switch.targets.iter().copied());
            Some((cases.filter(|&(_, target)| target != switch.default).collect(), switch.default))
        }
        _ => None,
    }
}

/// The load of the string that the first of `insns` to have `literal` compares it with.
fn subject_of(insns: &[(InsnId, Insn)], literal: &JavaStr) -> Option<Insn> {
    let around =
        insns.windows(3).find(|around| matches!(&around[1].1, Insn::Ldc(Constant::String(text)) if text == literal))?;
    [&around[2].1, &around[0].1].into_iter().find(|insn| insn.opcode() == Opcode::Aload).cloned()
}
