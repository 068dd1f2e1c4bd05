//! `docs/patching.md`: each of its Rust blocks is a part of an example, or of a test in here.

use std::fs;

use regrind::Result;
use regrind::prelude::*;
use regrind_tests::{app, root, tree};

#[test]
fn every_block_is_code_that_the_tests_run() {
    let unindented = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join("\n");
    let examples = tree::read(&root().join("../crates/regrind/examples")).unwrap().into_values();
    let sources = examples.map(|bytes| String::from_utf8(bytes).unwrap()).chain([include_str!("cookbook.rs").into()]);
    let sources: Vec<_> = sources.map(|source| unindented(&source)).collect();
    let page = fs::read_to_string(root().join("../docs/patching.md")).unwrap();
    let blocks: Vec<_> = page.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(blocks.len() > 5);
    for block in blocks {
        assert!(sources.iter().any(|source| source.contains(&unindented(block))), "no test runs:\n{block}");
    }
}

#[test]
fn in_obfuscated_code() -> Result<()> {
    let mut class = app::class("app/Seal");
    let check = Methods::named("(I)Z").using(Pattern::string_containing("expired"));
    let mut code = class.select_code(check)?;
    let limit = code.find(&Pattern::constant(30).then(Pattern::opcode(Opcode::IfIcmple))).one()?;
    code.replace(limit.first(), Insn::push(90))?;

    app::assert_prints(&class, "run 90 91", "open expired,91 shut");
    Ok(())
}

#[test]
fn results_and_exceptions() -> Result<()> {
    let mut class = app::class("app/Advised");
    let mut code = class.code_mut("divide")?;
    let n = code.parameters()[0];
    code.on_return(Insns::new().invokestatic("java/lang/Math.abs(I)I"))?;
    code.on_throw(Insns::new().println(&Type::OBJECT).load(n).ireturn())?;
    code.on_entry(Insns::new().load(n).push(100).if_then(Condition::Greater, Insns::new().push(-1).ireturn()))?;

    app::assert_prints(&class, "divide -3 0 101", "1 java.lang.ArithmeticException: / by zero 0 -1");
    Ok(())
}
