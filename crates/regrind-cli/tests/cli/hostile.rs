//! Text from a class or a jar cannot act on a terminal, or break JSON or HTML.

use regrind::attribute::SourceFile;
use regrind::prelude::*;

use crate::sandbox::Sandbox;

/// An escape sequence, the same in eight bits, a bell, a return, and the ends of a string and of a script.
const TEXT: &str = "\x1b(0\u{9b}2J\x07\r\"\\<script>";

/// A class that has the text wherever it may stand, and that verifies only if it is `sound`.
fn class(is_sound: bool) -> Vec<u8> {
    let name = JavaStr::from(TEXT.replace(['<', '>'], "").as_str());
    let (mut class, own) = (Class::new(Version::JAVA_17, name.clone()), Type::of_class(name.clone()).unwrap());
    let result = if is_sound { Type::STRING } else { Type::parse("[I").unwrap() };
    let method = Method::new(MethodFlags::STATIC, name.clone(), MethodDescriptor::new([own.clone()], Some(result)));
    class.add_method(method.with_code(Insns::new().line(1).push(TEXT).areturn()).unwrap());
    class.add_field(Field::new(FieldFlags::PUBLIC, name, own));
    class.attributes_mut().set(SourceFile { name: TEXT.into() });
    class.attributes_mut().push_raw(TEXT, TEXT.as_bytes());
    class.to_bytes().unwrap()
}

#[test]
fn no_command_prints_a_control_code() {
    let sandbox = Sandbox::new();
    let path = |kind: &str| format!("{}{kind}", TEXT.replace(['\\', '<', '>'], ""));
    sandbox.write_jar("sound.jar", [(path(".class"), class(true)), (path(" not.class"), b"no class".into())]);
    sandbox.write_jar("unsound.jar", [(path(".class"), class(false))]);
    sandbox.write_jar("cut.jar", [(path(".class"), class(true)[..200].into())]);
    let reports =
        ["check JAR", "find JAR --strings", "verify JAR", "diff sound.jar JAR", "rewrite JAR -o o.jar --compact"];
    let edits = ["patch JAR -o o.jar --on-entry a.B.c --keep-going", "patch JAR -o o.jar --redirect a.B.c=a.B.d"];
    let reports = reports.into_iter().chain(edits).flat_map(|report| [report.to_owned(), format!("{report} --json")]);
    let others = ["dis JAR", "dump JAR", "dump JAR --html", "merge sound.jar JAR -o o.jar", "dis JAR -o text"];
    for command in reports.chain(others.map(String::from)) {
        for jar in ["sound.jar", "unsound.jar", "cut.jar"] {
            let output = sandbox.command(&command.replace("JAR", jar)).output().unwrap();
            let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
            let place = format!("{command} on {jar}: {out:?} {err:?}");
            assert!(matches!(output.status.code(), Some(0..=2)) && !err.contains("Usage:"), "{place}");
            assert!(!out.chars().chain(err.chars()).any(|c| c.is_control() && c != '\n'), "{place}");
            let is_json = command.ends_with("--json") && !out.is_empty();
            assert!(!is_json || serde_json::from_str::<serde_json::Value>(&out).is_ok(), "{place}");
            assert!(!command.ends_with("--html") || out.matches("<script>").count() <= 1, "{place}");
        }
    }
}
