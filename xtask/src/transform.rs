//! Uses of the library on whole jars, which the command has no flag for.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use regrind::WarningKind;
use regrind::jar::{Archive, Entry};
use regrind::prelude::*;

#[derive(clap::Args)]
pub(crate) struct Args {
    transform: Transform,
    input: PathBuf,
    output: PathBuf,
}

/// None of them is given any hierarchy.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Transform {
    /// Decode every attribute and body to its symbolic form, and write it again
    Symbolic,
    /// Move every member and attribute to a new class with an empty pool
    Move,
    /// Call `probe/Probe.hit` on entry to each method, and `probe/Probe.leave` on each way out
    Hooks,
    /// Time each method, with a new `long` local
    Timing,
    /// Call the same two hooks before and after every call
    Calls,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let (identical, total) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let transform = |entry: Entry<'_>| {
        if entry.class_name().is_none() {
            return Ok((None, Vec::new()));
        }
        let bytes = entry.read()?;
        let written =
            args.transform.apply(Class::parse(&bytes)?)?.write(WriteOptions::new().keep_failed_methods(true))?;
        if args.transform == Transform::Symbolic {
            let slots = |bytes| regrind::codec::ClassFile::parse(bytes).map(|class| class.constant_pool.slots());
            ensure!(slots(&written.bytes)? == slots(&bytes)?, "{}: the pool has grown", entry.path());
        }
        identical.fetch_add((written.bytes == bytes).into(), Ordering::Relaxed);
        total.fetch_add(1, Ordering::Relaxed);
        Ok((Some(written.bytes), written.warnings))
    };
    let input = Archive::open(&args.input)?;
    let (staged, warnings) = input.rewrite(&args.output, transform)?;
    let (kept, others): (Vec<_>, Vec<_>) =
        warnings.into_iter().flatten().partition(|warning| matches!(warning.kind, WarningKind::KeptMethod(_)));
    for warning in kept.iter().chain(others.iter().take(3)) {
        match &warning.kind {
            WarningKind::KeptMethod(error) => println!("left as it was: {error}"),
            _ => println!("{warning}"),
        }
    }
    println!("{} of {} classes identical, {} other warnings", identical.into_inner(), total.into_inner(), others.len());
    Ok(staged.commit()?)
}

impl Transform {
    fn apply(self, mut class: Class) -> Result<Class> {
        match self {
            Self::Symbolic => class.decode_all()?,
            Self::Move => {
                let mut moved = Class::new(class.version(), class.name());
                moved.set_flags(class.flags());
                moved.set_superclass(class.superclass().cloned());
                *moved.interfaces_mut() = class.interfaces().to_vec();
                *moved.fields_mut() = class.fields().to_vec();
                *moved.methods_mut() = class.methods().to_vec();
                *moved.attributes_mut() = class.attributes().clone();
                return Ok(moved);
            }
            Self::Hooks | Self::Timing | Self::Calls => {
                let (hit, leave) = (hook("hit")?, hook("leave")?);
                let calls = Pattern::matching(|insn| insn.method().is_some() || insn.opcode() == Opcode::Invokedynamic);
                let _any_number = class.edit_methods(Methods::all(), |code| match self {
                    Self::Hooks => code.around(&hit, &leave),
                    Self::Timing => time(code),
                    _ => code.find(&calls).all()?.iter().try_for_each(|call| {
                        code.insert_before(call, &hit).and_then(|_| code.insert_after(call, &leave)).map(drop)
                    }),
                })?;
            }
        }
        Ok(class)
    }
}

fn hook(name: &str) -> Result<Insns> {
    Ok(Insns::new().push("here").invokestatic(MethodRef::parse(&format!("probe/Probe.{name}(Ljava/lang/String;)V"))?))
}

fn time(code: &mut CodeEditor<'_>) -> regrind::Result<()> {
    let (start, name) = (code.new_local(Type::LONG), code.method_name());
    code.around(
        Insns::new().invokestatic("java/lang/System.nanoTime()J").store(start),
        Insns::new().load(start).push(name).invokestatic("app/Timer.log(JLjava/lang/String;)V"),
    )
}
