//! `regrind find`.

use regrind_tests::app;
use serde_json::json;

use crate::sandbox::Sandbox;

/// A sandbox with the program as `in.jar`.
pub(crate) fn with_app() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_jar("in.jar", app::entries());
    sandbox
}

#[test]
fn each_flag_narrows_the_selection() {
    let sandbox = with_app();
    for (flags, expected) in [
        ("--class app.Seal --methods ?", "app/Seal.a(I)Z app/Seal.b(I)Z"),
        ("--class *.Seal --class *.Log --methods a --methods fail", "app/Log.fail()V app/Seal.a(I)Z"),
        ("--methods app.Seal.* --exclude <init> --exclude (I)Z", "app/Seal.run(I)Ljava/lang/String;"),
        ("--class app/Calls$Box --methods <init>(I)", "app/Calls$Box.<init>(I)V"),
        ("--calling java.lang.System.exit", "app/Quitter.directly(I)V app/Quitter.byReference(I)V"),
        ("--calling java/lang/System.exit:(I)V --exclude by*", "app/Quitter.directly(I)V"),
        ("--calling app.Calls.total:J --calling app.Calls$Box.value:*", "app/Calls.fields(I)J"),
        ("--with-string xpired", "app/Seal.a(I)Z"),
    ] {
        assert_eq!(
            Vec::from_iter(sandbox.run(&format!("find in.jar {flags}"), 0).out.lines()).join(" "),
            expected,
            "{flags}"
        );
    }
}

#[test]
fn each_line_selects_the_method_that_it_names() {
    let sandbox = with_app();
    for line in sandbox.run("find in.jar --class app.Calls*", 0).out.lines() {
        assert_eq!(sandbox.run(&format!("find in.jar --methods {line}"), 0).out.trim_end(), line);
    }
}

#[test]
fn strings_are_listed_as_text_and_as_json() {
    let sandbox = with_app();
    sandbox.write("Seal.class", app::bytes("app/Seal"));
    let printed = sandbox.run("find Seal.class --methods run --strings", 0);
    assert_eq!(printed.out, "app/Seal.run(I)Ljava/lang/String;\n  \"open\"\n  \"shut\"\n");
    printed.assert_says(&["methods named `run`: 1 found; classes: 1 searched"]);

    let report = sandbox.run("find in.jar Seal.class --with-string expired --strings --json", 0).json();
    let found =
        |path| json!({ "path": path, "class": "app/Seal", "name": "a", "descriptor": "(I)Z", "strings": ["expired,"] });
    assert_eq!(report["methods"], json!([found("in.jar: app/Seal.class"), found("Seal.class")]));
}

#[test]
fn no_match_is_a_finding_and_a_broken_input_is_not() {
    let sandbox = with_app();
    let printed = sandbox.run("find in.jar --calling System.exit", 1);
    assert_eq!(printed.out, "");
    printed.assert_says(&["methods with a call of System.exit: 0 found"]);
    sandbox.run("find in.jar --class Seal", 1).assert_says(&["whole names"]);
    sandbox.write("Cut.class", &app::bytes("app/Seal")[..40]);
    sandbox.run("find Cut.class", 2).assert_says(&["Cut.class"]);
    sandbox.run("find absent.jar", 2).assert_says(&["absent.jar"]);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let output = with_app().run_into_closed_pipe("find in.jar");
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}
