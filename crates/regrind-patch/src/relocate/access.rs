//! The references that break when a package is torn apart (JVMS 5.4.4 and 5.4.5).

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use regrind_codec::flags::{ClassFlags, MethodFlags};
use regrind_codec::{ClassName, JavaStr, Type};
use regrind_edit::attribute::{NestHost, PermittedSubclasses};
use regrind_edit::{Class, Insn, Result};
use regrind_pool::{Constant, MemberRef};

use super::{Relocation, RelocationWarning, RelocationWarningKind, package_of};
use crate::operands::map_constants;

impl Relocation {
    /// Finds the uses of package-private classes and members that break, because classes of one
    /// package end up in several. `load` is asked for classes by their old names, and only if that happens.
    ///
    /// # Errors
    /// Those of `load`, or if code is malformed.
    #[doc(hidden)]
    pub fn lost_access(
        &self,
        names: &[ClassName],
        load: impl Fn(&ClassName) -> Result<Option<Class>>,
    ) -> Result<Vec<RelocationWarning>> {
        let (mut destinations, mut torn) = (HashMap::default(), HashSet::default());
        for name in names {
            let (old, new) = (package_of(name.as_bytes()), self.new_package(name));
            if *destinations.entry(old).or_insert_with(|| new.clone()) != new {
                torn.insert(old);
            }
        }
        let (mut classes, mut warnings) = (Classes { load: &load, known: HashMap::default() }, Vec::new());
        for name in BTreeSet::from_iter(names.iter().filter(|name| torn.contains(package_of(name.as_bytes())))) {
            let Some(class) = classes.get(name)?.cloned() else { continue };
            let mut check = Check { relocation: self, classes: &mut classes, user: &class, lost: BTreeSet::new() };
            check.all().map_err(|error| error.in_class(name))?;
            let warning = |target| RelocationWarning::new(name, RelocationWarningKind::LostAccess(target));
            warnings.extend(check.lost.into_iter().map(warning));
        }
        Ok(warnings)
    }

    fn new_package(&self, class: &ClassName) -> Vec<u8> {
        package_of(self.class(class.as_bytes()).as_deref().unwrap_or(class.as_bytes())).to_vec()
    }
}

struct Classes<'a> {
    load: &'a dyn Fn(&ClassName) -> Result<Option<Class>>,
    known: HashMap<ClassName, Option<Class>>,
}

impl Classes<'_> {
    fn get(&mut self, name: &ClassName) -> Result<Option<&Class>> {
        if !self.known.contains_key(name) {
            self.known.insert(name.clone(), (self.load)(name)?);
        }
        Ok(self.known[name].as_ref())
    }

    /// `name` and its superclasses, as far as they are known.
    fn lineage(&mut self, name: &ClassName) -> Result<Vec<ClassName>> {
        let (mut lineage, mut next) = (Vec::new(), Some(name.clone()));
        while let Some(name) = next.filter(|name| !lineage.contains(name)) {
            next = self.get(&name)?.and_then(Class::superclass).cloned();
            lineage.push(name);
        }
        Ok(lineage)
    }

    /// The first class from `owner` up that declares a member, and the member's flags. Those for access
    /// have the same bits on a field.
    fn declarer(
        &mut self,
        owner: &ClassName,
        name: &JavaStr,
        descriptor: &[u8],
    ) -> Result<Option<(ClassName, MethodFlags)>> {
        for candidate in self.lineage(owner)? {
            let Some(class) = self.get(&candidate)? else { break };
            let fields = class.fields().iter().map(|own| (own.name(), own.descriptor().as_bytes(), own.flags().bits()));
            let methods =
                class.methods().iter().map(|own| (own.name(), own.descriptor().as_bytes(), own.flags().bits()));
            if let Some((.., flags)) = fields.chain(methods).find(|own| (own.0, own.1) == (name, descriptor)) {
                return Ok(Some((candidate, MethodFlags::from_bits(flags))));
            }
        }
        Ok(None)
    }
}

/// Looks at what one class needs of others.
struct Check<'a, 'load> {
    relocation: &'a Relocation,
    classes: &'a mut Classes<'load>,
    user: &'a Class,
    lost: BTreeSet<JavaStr>,
}

impl Check<'_, '_> {
    fn all(&mut self) -> Result<()> {
        let (user, attributes) = (self.user, self.user.attributes());
        user.superclass().into_iter().chain(user.interfaces()).try_for_each(|name| self.class(name))?;
        // Nestmates need one package whatever their flags, and so does a sealed family outside a module.
        let host = attributes.get().ok().flatten().map(|NestHost { host }| host);
        let permitted = attributes.get().into_iter().flatten().flat_map(|PermittedSubclasses { classes }| classes);
        for relative in host.into_iter().chain(permitted) {
            self.lost.extend(self.is_parted_from(&relative).then(|| JavaStr::from_bytes(relative.as_bytes())));
        }
        for method in user.methods() {
            let may_override = !method.flags().intersects(MethodFlags::PRIVATE | MethodFlags::STATIC);
            if let Some(superclass) = user.superclass().filter(|_| may_override && !method.is_constructor()) {
                self.member(superclass, method.name(), method.descriptor().as_bytes())?;
            }
            let Some(code) = method.code()? else { continue };
            code.try_catches()?.iter().flat_map(|entry| &entry.catch_type).try_for_each(|name| self.class(name))?;
            code.insns()?.iter().try_for_each(|(_, insn)| self.insn(insn))?;
        }
        Ok(())
    }

    fn insn(&mut self, insn: &Insn) -> Result<()> {
        insn.class().into_iter().try_for_each(|name| self.class(name))?;
        let member = insn.field().cloned().map(MemberRef::from).or_else(|| insn.method().cloned().map(Into::into));
        member.iter().try_for_each(|member| self.reference(member))?;
        let mut visit = |constant: &Constant| match constant {
            Constant::Class(name) => self.class(name).map(|()| None),
            Constant::MethodHandle(handle) => self.reference(&handle.member).map(|()| None),
            _ => Ok(None),
        };
        map_constants(insn, &mut visit).map(drop)
    }

    fn reference(&mut self, member: &MemberRef) -> Result<()> {
        let descriptor = match member {
            MemberRef::Field(field) => field.descriptor().as_bytes(),
            MemberRef::Method(method) => method.descriptor().as_bytes(),
        };
        self.class(member.owner()).and_then(|()| self.member(member.owner(), member.name(), descriptor))
    }

    fn class(&mut self, name: &ClassName) -> Result<()> {
        let descriptor = Type::of_class(name)?;
        let element = descriptor.as_bytes().splitn(2, |&byte| byte == b'L').nth(1).and_then(<[u8]>::split_last);
        let Some(name) = element.map(|(_, name)| ClassName::from(JavaStr::from_bytes(name))) else { return Ok(()) };
        if self.is_parted_from(&name)
            && self.classes.get(&name)?.is_some_and(|class| !class.flags().contains(ClassFlags::PUBLIC))
        {
            self.lost.insert(name.into());
        }
        Ok(())
    }

    fn member(&mut self, owner: &ClassName, name: &JavaStr, descriptor: &[u8]) -> Result<()> {
        let Some((declarer, flags)) = self.classes.declarer(owner, name, descriptor)? else { return Ok(()) };
        if !self.is_parted_from(&declarer) || flags.intersects(MethodFlags::PUBLIC | MethodFlags::PRIVATE) {
            return Ok(());
        }
        if !(flags.contains(MethodFlags::PROTECTED) && self.classes.lineage(self.user.name())?.contains(&declarer)) {
            let separator: &[u8] = if descriptor.starts_with(b"(") { b"" } else { b":" };
            let parts = [declarer.as_bytes(), b".", name.as_bytes(), separator, descriptor];
            self.lost.insert(JavaStr::from_bytes(&parts.concat()));
        }
        Ok(())
    }

    fn is_parted_from(&self, other: &ClassName) -> bool {
        package_of(other.as_bytes()) == package_of(self.user.name().as_bytes())
            && self.relocation.new_package(other) != self.relocation.new_package(self.user.name())
    }
}
