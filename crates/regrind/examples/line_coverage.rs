//! Runs a program with a probe on each line, and reports the lines that never ran.
//!
//! `cargo run --example line_coverage -- app.jar probed.jar com.example.Main [ARGUMENT...]`

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a program")]

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use regrind::Result;
use regrind::attribute::LineNumberTable;
use regrind::prelude::*;

/// What the probe prints, to standard error, when a line first runs.
fn signal(class: &ClassName, line: u16) -> String {
    format!("[covered] {class}:{line}")
}

/// Returns the lines that the class has.
fn add_probes(class: &mut Class) -> Result<BTreeSet<u16>> {
    let (owner, mut lines) = (class.name().clone(), BTreeSet::new());
    for method in class.methods_mut() {
        let Some(mut code) = method.code_mut()? else { continue };
        for entry in code.attributes().get::<LineNumberTable>()?.unwrap_or_default().lines {
            let probe = Insns::new().push(signal(&owner, entry.line));
            code.insert_after(entry.start, probe.invokestatic("coverage/Probe.hit(Ljava/lang/String;)V"))?;
            lines.insert(entry.line);
        }
    }
    Ok(lines)
}

/// `static void hit(String signal) { if (seen.add(signal)) System.err.println(signal); }`
fn probe_class() -> Result<Class> {
    let mut class = Class::new(Version::JAVA_8, "coverage/Probe");
    let seen = FieldRef::parse("coverage/Probe.seen:Ljava/util/Set;")?;
    class.add_field(Field::new(FieldFlags::PRIVATE | FieldFlags::STATIC, seen.name(), seen.descriptor().clone()));
    let create = Insns::new()
        .invokestatic(
            "java/util/concurrent/ConcurrentHashMap.newKeySet()Ljava/util/concurrent/ConcurrentHashMap$KeySetView;",
        )
        .putstatic(&seen);
    class.add_method(Method::parse(MethodFlags::STATIC, "<clinit>()V")?.with_code(create.return_())?);

    let print = Insns::new()
        .getstatic("java/lang/System.err:Ljava/io/PrintStream;")
        .aload(0)
        .invokevirtual("java/io/PrintStream.println(Ljava/lang/String;)V");
    let is_new = Insns::new().getstatic(&seen).aload(0).invokeinterface("java/util/Set.add(Ljava/lang/Object;)Z");
    let hit = Method::parse(MethodFlags::PUBLIC | MethodFlags::STATIC, "hit(Ljava/lang/String;)V")?;
    class.add_method(hit.with_code(is_new.if_then(Condition::True, print).return_())?);
    Ok(class)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, output, program @ ..] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: line_coverage INPUT OUTPUT MAIN-CLASS [ARGUMENT...]".into());
    };
    let classes = Mutex::new(BTreeMap::new());
    Patcher::open(input)?.add_class(probe_class()?).run(output, |class| {
        let lines = add_probes(class)?;
        classes.lock().expect("no thread panics").insert(class.name().clone(), lines);
        Ok(())
    })?;

    let java = regrind::jar::find_jdk().ok_or("set JAVA_HOME")?.join("bin/java");
    let run = Command::new(java).args(["-cp", output]).args(program).stdout(Stdio::inherit()).output()?;
    let errors = String::from_utf8_lossy(&run.stderr);
    errors.lines().filter(|line| !line.starts_with("[covered]")).for_each(|line| eprintln!("{line}"));
    let signals: HashSet<_> = errors.lines().collect();
    for (class, lines) in classes.into_inner()?.iter().filter(|(_, lines)| !lines.is_empty()) {
        let missed: Vec<_> = lines.iter().filter(|&&line| !signals.contains(&*signal(class, line))).collect();
        println!("{class}: {} of {} lines ran; missed {missed:?}", lines.len() - missed.len(), lines.len());
    }
    Ok(())
}
