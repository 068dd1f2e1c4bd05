//! `docs/limits.md`: classes at the limits of the format work, and those past ours are refused.

use regrind::codec::ConstantPool;
use regrind::prelude::*;
use regrind::testing::{assert_round_trip, assert_verifies};
use regrind::{ErrorKind, Result};
use regrind_tests::{extremes, jvm};

use crate::support::branch;

#[test]
fn a_class_at_every_limit_of_the_format_can_be_edited() -> Result<()> {
    let bytes = extremes::full()?;
    assert_eq!(regrind::codec::ClassFile::parse(&bytes)?.constant_pool.slots(), ConstantPool::MAX_SLOTS);
    assert_round_trip(&bytes);

    let mut class = Class::parse(&bytes)?;
    class.code_mut("locals")?.insert_at_start(branch())?;
    let mut code = class.code_mut("long")?;
    assert_eq!(code.encoded_len()?, 65_535);
    code.replace(code.opcodes().into_iter().map(|(id, _)| id).take(5), branch())?;
    let edited = class.to_bytes()?;
    assert_verifies(&edited);
    jvm::assert_prints(&edited, "locals 7", "7");
    Ok(())
}

#[test]
fn a_method_that_is_too_complex_is_refused_unless_it_only_shifts() -> Result<()> {
    for bytes in [extremes::many_frames(), extremes::many_handlers()] {
        assert_round_trip(&bytes);
        let mut class = Class::parse(&bytes)?;
        class.code_mut("run")?.insert_at_start(Insns::new().nop())?;
        class.to_bytes()?;
        class.code_mut("run")?.insert_at_start(branch())?;
        let error = class.to_bytes().unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::TooComplex) && error.member().is_some(), "{error}");
    }
    Ok(())
}
