//! What a class may extend, implement and override (JVMS 4.10.1.5, 5.3.5).

use foldhash::HashSet;
use regrind_codec::MethodInfo;
use regrind_codec::flags::{ClassFlags, MethodFlags};
use regrind_edit::Result;

use crate::change::Scope;
use crate::class::{Record, Subject};
use crate::fault::Check;
use crate::outline::{MemberKey, Outline};

/// Also finds the superclasses of `subject`. Returns whether it has a place in the hierarchy at all.
pub(crate) fn check(subject: &mut Subject<'_>, scope: &Scope, record: &mut Record<'_>) -> Result<bool> {
    let found = find_superclasses(subject, record);
    if record.note(None, found)?.is_none() {
        return Ok(false);
    }
    let (own, file) = (&*subject.outline, subject.file);
    let superclass = own.info.superclass.iter().map(|name| (name, false));
    for (name, is_interface) in superclass.chain(own.info.interfaces.iter().map(|name| (name, true))) {
        match scope.has_header().then(|| subject.class(name.as_bytes())).transpose()? {
            Some(Some(supertype)) => drop(record.note(None, check_supertype(own, &supertype, is_interface))?),
            Some(None) => record.lacks(name),
            None => {}
        }
    }
    for (_, method) in file.methods.iter().enumerate().filter(|&(position, _)| scope.has_declaration(position)) {
        record.note(Some((method.name, method.descriptor)), check_override(subject, method))?;
    }
    Ok(true)
}

fn find_superclasses(subject: &mut Subject<'_>, record: &mut Record<'_>) -> Check {
    /// Only a longer chain than this is watched for a cycle.
    const USUAL_DEPTH: usize = 16;
    let (mut next, mut seen) = (subject.outline.info.superclass.clone(), HashSet::default());
    while let Some(name) = next {
        let is_new =
            name != subject.outline.name && (subject.superclasses.len() < USUAL_DEPTH || seen.insert(name.clone()));
        require!(Inheritance: is_new, "{name} is among its own superclasses");
        let Some(class) = subject.others.get(name.as_bytes())?.filter(|class| class.details.is_some()) else {
            record.lacks(&name);
            break;
        };
        next = class.info.superclass.clone();
        subject.superclasses.push(class);
    }
    Ok(())
}

fn check_supertype(own: &Outline, supertype: &Outline, is_interface: bool) -> Check {
    let name = &supertype.name;
    require!(Inheritance: *name != own.name, "it is among its own supertypes");
    match is_interface {
        true => require!(Inheritance: supertype.info.is_interface, "it implements {name}, which is not an interface"),
        false => require!(Inheritance: !supertype.info.is_interface, "it extends {name}, which is an interface"),
    }
    require!(Inheritance: supertype.is_visible_to(own), "its supertype {name} is not public, and is in another package");
    let Some(details) = &supertype.details else { return Ok(()) };
    require!(Inheritance: !details.flags.contains(ClassFlags::FINAL), "it extends {name}, which is final");
    if let Some(permitted) = &details.permitted {
        require!(Inheritance: permitted.contains(&own.name), "{name} is sealed, and does not permit it");
        require!(Inheritance: own.is_visible_to(supertype), "it is not public, and the sealed {name} is in another package");
    }
    Ok(())
}

fn check_override(subject: &Subject<'_>, method: &MethodInfo) -> Check {
    let pool = &subject.file.constant_pool;
    let name = pool.utf8_bytes(method.name)?;
    if method.flags.intersects(MethodFlags::PRIVATE | MethodFlags::STATIC) || name.starts_with(b"<") {
        return Ok(());
    }
    for (class, flags) in subject.inherited(0, MemberKey::new(name, pool.utf8_bytes(method.descriptor)?)) {
        let is_visible = || {
            flags.intersects(MethodFlags::PUBLIC | MethodFlags::PROTECTED)
                || !flags.contains(MethodFlags::PRIVATE) && class.shares_package_with(&subject.outline)
        };
        let is_free = !flags.contains(MethodFlags::FINAL) || !is_visible();
        require!(Inheritance: is_free, "it overrides a final method of {}", class.name);
    }
    Ok(())
}
