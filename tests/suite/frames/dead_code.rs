//! Code that nothing reaches.

use regrind::Result;
use regrind::prelude::*;
use regrind_tests::{built, fixtures, jvm};

use crate::support::{
    body, branch, catch_everything, edit, edit_all, edit_reporting, find, mark, opcodes, raw_body, reframe, show,
    warnings,
};

fn ranges(bytes: &[u8]) -> Vec<(u16, u16)> {
    raw_body(bytes, "run").handlers.iter().map(|entry| (entry.start.0, entry.end.0)).collect()
}

#[test]
fn an_edit_keeps_dead_code_and_counts_it_in_the_maxima() -> Result<()> {
    for version in [Version::JAVA_5, Version::JAVA_6, Version::JAVA_8] {
        for snippet in [mark("in"), branch().then(mark("in"))] {
            let written = edit_reporting(&built::dead_code(version), "run", |code| code.insert_at_start(snippet))?;
            assert!(opcodes(&written.bytes).contains(&Opcode::Athrow) && written.warnings.is_empty());
            assert_eq!(raw_body(&written.bytes, "run").max_stack, 5);
            jvm::assert_prints(&written.bytes, "run 1", "in 2");
        }
    }
    Ok(())
}

#[test]
fn a_new_try_range_leaves_dead_code_out() -> Result<()> {
    // The dead block's frame has no locals, so a handler that reads one could not cover it.
    let after = edit(&built::dead_code(Version::JAVA_8), "run", |code| {
        let saved = code.new_local(Type::STRING);
        let store = code.insert_at_start(Insns::new().push("saved").store(saved))?.next_back();
        catch_everything(code, store, Insns::new().load(saved).then(show()))
    })?;
    let offsets = raw_body(&after, "run").code.instructions().collect::<Result<Vec<_>, _>>()?;
    let dead = offsets.iter().find(|(_, instruction)| instruction.opcode() == Opcode::Lconst0).unwrap().0.0;
    let ranges = ranges(&after);
    assert_eq!(ranges.len(), 3, "the old range, and the new one in two parts");
    assert!(ranges[1..].iter().all(|&(start, end)| end <= dead || start >= dead + 4), "{ranges:?}");
    jvm::assert_prints(&after, "run 1", "2");
    Ok(())
}

#[test]
fn code_inserted_into_dead_code_may_read_a_new_local() -> Result<()> {
    let after = edit(&built::dead_code(Version::JAVA_8), "run", |code| {
        let (number, text) = (code.new_local(Type::DOUBLE), code.new_local(Type::STRING));
        code.insert_at_start(Insns::new().dconst_1().store(number).push("text").store(text))?;
        code.insert_before(find(code, Opcode::Athrow)[0], Insns::new().load(number).pop2().load(text).then(show()))
    })?;
    assert!(opcodes(&after).contains(&Opcode::Athrow));
    jvm::assert_prints(&after, "run 1", "2");
    Ok(())
}

#[test]
fn reframing_removes_dead_code_reports_it_and_trims_try_ranges() -> Result<()> {
    let written = reframe(&built::dead_code(Version::JAVA_8))?;
    assert_eq!(warnings(&written), ["removed 4"]);
    assert_eq!((ranges(&written.bytes), raw_body(&written.bytes, "run").max_stack), (vec![(0, 6)], 2));
    jvm::assert_prints(&written.bytes, "run 1", "2");
    Ok(())
}

#[test]
fn below_version_50_dead_code_stays_even_when_reframing() -> Result<()> {
    let before = built::dead_code(Version::JAVA_5);
    let after = reframe(&before)?.bytes;
    assert_eq!(opcodes(&after), opcodes(&before));
    jvm::assert_prints(&after, "run 1", "2");
    Ok(())
}

#[test]
fn an_early_return_may_cut_off_a_whole_body() -> Result<()> {
    let before = fixtures::class("Flow");
    let mut class = Class::parse(&before)?;
    for method in class.methods_mut().iter_mut().filter(|method| *method.descriptor() == "(I)I") {
        method.code_mut()?.unwrap().insert_at_start(Insns::new().push(77).ireturn())?;
    }
    let after = class.to_bytes()?;
    jvm::assert_prints(&after, "cleanUp 0", "77");
    assert_eq!(body(&reframe(&after)?.bytes, "resource").insns()?.len(), 2);
    Ok(())
}

#[test]
fn code_inserted_behind_a_jump_or_a_return_does_no_harm() -> Result<()> {
    let before = fixtures::class("Flow");
    let after = edit_all(&before, |code| {
        let ends = code.opcodes().into_iter().filter(|(_, opcode)| !opcode.falls_through());
        ends.into_iter().try_for_each(|(insn, _)| code.insert_after(insn, mark("dead")).map(drop))
    })?;
    jvm::assert_same_output(&before, &after, "main");
    Ok(())
}
