//! Makes every method of `app.jar` print its name when it is called, and writes `traced.jar`.
//!
//! `cargo run --example trace`

#![allow(clippy::print_stdout, reason = "this is a program")]

use regrind::prelude::*;

fn main() -> regrind::Result<()> {
    let report = Patcher::open("app.jar")?.run("traced.jar", |class| {
        let owner = class.name().clone();
        class.edit_methods("*", |code| {
            let name = format!("{owner}.{}", code.method_name());
            code.on_entry(Insns::new().push(name).println(&Type::STRING))
        })
    })?;
    println!("{report}");
    Ok(())
}
