//! What verifies, but fails when it is first run and its names are resolved (JVMS 5.4.3, 5.4.4, 6.5).

use std::sync::Arc;

use foldhash::HashSet;
use regrind_codec::attribute::BootstrapMethods;
use regrind_codec::flags::ClassFlags;
use regrind_codec::index::PoolIndex;
use regrind_codec::instruction::EncodedInstruction;
use regrind_codec::{Constant, ConstantKind, ConstantPool, JavaStr, Opcode, ReferenceKind, Version};
use regrind_edit::Result;

use crate::FindingKind;
use crate::change::Scope;
use crate::class::{Subject, member_text};
use crate::code::class_name;
use crate::fault::{Check, Fault};
use crate::format::Body;
use crate::outline::{MemberFlags, MemberKey, Outline};

/// From this version, a final field can be assigned only in an initializer.
const JAVA_9: Version = Version::new(53, 0);

/// Their native methods take any descriptor (JVMS 2.9.3).
const POLYMORPHIC: [&str; 2] = ["java/lang/invoke/MethodHandle", "java/lang/invoke/VarHandle"];

pub(crate) struct Linker<'a> {
    subject: &'a Subject<'a>,
    scope: &'a Scope,
    /// By pool index. A reference that fails is reported where it is first used, and is then unknown.
    resolved: Vec<Option<Resolved>>,
    bootstraps: Option<BootstrapMethods>,
}

#[derive(Clone, Copy)]
enum Resolved {
    Unknown,
    Member { flags: MemberFlags, is_own: bool },
}

enum Search {
    Found(Arc<Outline>, MemberFlags),
    Absent,
    /// A class on the way is unknown.
    Unknown,
}

impl<'a> Linker<'a> {
    pub(crate) fn new(subject: &'a Subject<'a>, scope: &'a Scope) -> Self {
        Self { subject, scope, resolved: vec![None; subject.file.constant_pool.slots() + 1], bootstraps: None }
    }

    /// The warnings for the instructions at `offsets` of a body that has been verified.
    pub(crate) fn check(&mut self, body: &Body<'_>, offsets: &[usize]) -> Vec<Fault> {
        let insns = offsets.iter().filter_map(|&offset| EncodedInstruction::at(body.code.code.as_bytes(), offset));
        let check = |insn: EncodedInstruction<'_>| {
            let outcome = match insn.opcode() {
                Opcode::New => self.check_creation(insn.constant()),
                Opcode::Invokedynamic => self.check_call_site(insn.constant()),
                opcode => self.check_use(insn.constant(), opcode, Some(body)),
            };
            outcome.err().map(|fault| fault.at(insn.offset()))
        };
        insns.filter_map(check).collect()
    }

    fn pool(&self) -> &'a ConstantPool {
        &self.subject.file.constant_pool
    }

    /// Whether the constant is in scope, and has not been looked at before.
    fn is_first_use(&mut self, index: PoolIndex) -> bool {
        self.scope.has_constant(index) && self.resolved[usize::from(index.0)].replace(Resolved::Unknown).is_none()
    }

    fn check_creation(&mut self, index: PoolIndex) -> Check {
        let class = if self.is_first_use(index) { self.subject.class(class_name(self.pool(), index)?)? } else { None };
        let Some(Outline { name, details: Some(details), .. }) = class.as_deref() else { return Ok(()) };
        require!(Incompatible: !details.flags.intersects(ClassFlags::ABSTRACT | ClassFlags::INTERFACE), "{name} is abstract, so it cannot be created");
        Ok(())
    }

    /// Checks the handles among the bootstrap method and its arguments, such as that to a lambda's body.
    fn check_call_site(&mut self, index: PoolIndex) -> Check {
        let (pool, Some((_, bootstrap, _))) = (self.pool(), self.pool().references(index)) else { return Ok(()) };
        if !self.is_first_use(index) {
            return Ok(());
        }
        if self.bootstraps.is_none() {
            self.bootstraps = self.subject.file.attributes.get(pool).ok().flatten();
        }
        let entry = self.bootstraps.as_ref().and_then(|all| all.methods.get(usize::from(bootstrap.0))).cloned();
        for index in entry.iter().flat_map(|entry| entry.arguments.iter().copied().chain([entry.method.into()])) {
            let Ok(Constant::MethodHandle { kind, reference }) = pool.get(index) else { continue };
            let like = match kind {
                ReferenceKind::GetField => Opcode::Getfield,
                ReferenceKind::GetStatic => Opcode::Getstatic,
                ReferenceKind::PutField => Opcode::Putfield,
                ReferenceKind::PutStatic => Opcode::Putstatic,
                ReferenceKind::InvokeStatic => Opcode::Invokestatic,
                _ => Opcode::Invokevirtual,
            };
            self.check_use(reference, like, None)?;
        }
        Ok(())
    }

    /// `body` is `None` for a handle.
    #[inline]
    fn check_use(&mut self, index: PoolIndex, opcode: Opcode, body: Option<&Body<'_>>) -> Check {
        let slot = usize::from(index.0);
        if let Some(unresolved @ None) = self.resolved.get_mut(slot) {
            *unresolved = Some(Resolved::Unknown);
            self.resolved[slot] = Some(self.resolve(index)?);
        }
        let Some(&Some(Resolved::Member { flags, is_own })) = self.resolved.get(slot) else { return Ok(()) };
        let pool = self.pool();
        let is_static = flags.contains(MemberFlags::STATIC);
        if is_static != matches!(opcode, Opcode::Getstatic | Opcode::Putstatic | Opcode::Invokestatic) {
            let negation = if is_static { "" } else { "not " };
            let message = format!("{} is {negation}static, so `{opcode}` cannot use it", text_of(pool, index)?);
            return Err(Fault::new(FindingKind::Incompatible, message));
        }
        if flags.contains(MemberFlags::FINAL) && matches!(opcode, Opcode::Putfield | Opcode::Putstatic) {
            let initializer = if is_static { "<clinit>" } else { "<init>" };
            let method = body.map(|body| pool.utf8_bytes(body.method.name)).transpose()?;
            let is_in_place =
                method.is_some_and(|name| name == initializer.as_bytes() || self.subject.file.version < JAVA_9);
            require!(Inaccessible: is_own && is_in_place, "{} is final, so only its own class's {initializer} can assign it", text_of(pool, index)?);
        }
        Ok(())
    }

    fn resolve(&self, index: PoolIndex) -> Check<Resolved> {
        let (subject, pool) = (self.subject, self.pool());
        let Some((kind, owner, _)) = pool.references(index) else { return Ok(Resolved::Unknown) };
        let (owner, own) = (class_name(pool, owner)?, &*subject.outline);
        // An old reference to another class is as good as it was, and that class need not be read for it.
        let is_wanted = !owner.starts_with(b"[") && (self.scope.has_constant(index) || owner == own.name.as_bytes());
        let Some(owner) = is_wanted.then(|| subject.class(owner)).transpose()?.flatten() else {
            return Ok(Resolved::Unknown);
        };
        require!(Inaccessible: owner.is_visible_to(own), "{} is not public, and is in another package", owner.name);
        if kind != ConstantKind::Fieldref && owner.info.is_interface != (kind == ConstantKind::InterfaceMethodref) {
            let [is, taken] =
                if owner.info.is_interface { ["an interface", "a class"] } else { ["a class", "an interface"] };
            let fault =
                Fault::new(FindingKind::Incompatible, format!("{} is {is}, but is called as {taken}", owner.name));
            let help = "say which it is with `MethodRef::on_interface`; an interface's instance method needs `invokeinterface`";
            return Err(fault.with(|finding| finding.help = Some(help.into())));
        }
        let (name, descriptor) = name_and_descriptor(pool, index)?;
        let key = MemberKey::new(name, descriptor);
        let search = match owner.member(key) {
            Some(flags) => Search::Found(owner.clone(), flags),
            None if owner.details.is_none() || POLYMORPHIC.iter().any(|class| owner.name == *class) => Search::Unknown,
            None if name == b"<init>" => Search::Absent,
            None => self.search_above(&owner, key, kind == ConstantKind::Fieldref)?,
        };
        match search {
            Search::Found(holder, flags) => {
                self.check_access(index, &holder, flags)?;
                Ok(Resolved::Member { flags, is_own: Arc::ptr_eq(&holder, &subject.outline) })
            }
            Search::Unknown => Ok(Resolved::Unknown),
            Search::Absent => {
                let help =
                    self.closest(&owner, &member_text(name, descriptor))?.map(|member| format!("it has `{member}`"));
                let fault = Fault::new(FindingKind::MissingMember, format!("there is no {}", text_of(pool, index)?));
                Err(fault.with(|finding| finding.help = help))
            }
        }
    }

    /// Looks in the superclasses of `owner`, and then in all their interfaces.
    fn search_above(&self, owner: &Arc<Outline>, key: MemberKey, is_field: bool) -> Result<Search> {
        /// More supertypes than any real class has. A cycle ends here too.
        const MOST_SUPERTYPES: usize = 1024;
        let mut visited = vec![Arc::clone(owner)];
        while let Some(name) = visited.last().and_then(|class| class.info.superclass.as_ref()) {
            let class = self.subject.class(name.as_bytes())?.filter(|_| visited.len() < MOST_SUPERTYPES);
            let Some(class) = class.filter(|class| class.details.is_some()) else { return Ok(Search::Unknown) };
            // An interface has only the public methods of `Object`.
            match class.member(key).filter(|flags| !owner.info.is_interface || flags.contains(MemberFlags::PUBLIC)) {
                // A JVM looks for a field in the interfaces first, which matters only if this one would not do.
                Some(flags)
                    if !is_field
                        || flags.contains(MemberFlags::PUBLIC)
                        || visited.iter().all(|below| below.info.interfaces.is_empty()) =>
                {
                    return Ok(Search::Found(class, flags));
                }
                Some(flags) => {
                    return Ok(match self.search_interfaces(visited, key, is_field)? {
                        Search::Absent => Search::Found(class, flags),
                        search => search,
                    });
                }
                None => visited.push(class),
            }
        }
        self.search_interfaces(visited, key, is_field)
    }

    fn search_interfaces(&self, mut pending: Vec<Arc<Outline>>, key: MemberKey, is_field: bool) -> Result<Search> {
        let (mut seen, mut search) = (HashSet::default(), Search::Absent);
        while let Some(class) = pending.pop() {
            for name in class.info.interfaces.iter().filter(|&name| seen.insert(name.clone())) {
                let Some(interface) = self.subject.class(name.as_bytes())?.filter(|class| class.details.is_some())
                else {
                    search = Search::Unknown;
                    continue;
                };
                let is_inherited =
                    |flags: &MemberFlags| is_field || !flags.intersects(MemberFlags::STATIC | MemberFlags::PRIVATE);
                match interface.member(key).filter(is_inherited) {
                    Some(flags) => return Ok(Search::Found(interface, flags)),
                    None => pending.push(interface),
                }
            }
        }
        Ok(search)
    }

    fn check_access(&self, index: PoolIndex, holder: &Outline, flags: MemberFlags) -> Check {
        let (own, superclasses) = (&*self.subject.outline, &self.subject.superclasses);
        let (is_allowed, access) = match flags {
            _ if flags.contains(MemberFlags::PUBLIC) || std::ptr::eq(holder, own) => return Ok(()),
            _ if flags.contains(MemberFlags::PRIVATE) => (holder.nest_host() == own.nest_host(), "private"),
            _ if flags.contains(MemberFlags::PROTECTED) => {
                let is_complete = superclasses.last().is_some_and(|top| top.info.superclass.is_none());
                let is_above = superclasses.iter().any(|class| class.name == holder.name);
                (is_above || !is_complete || holder.shares_package_with(own), "protected")
            }
            _ => (holder.shares_package_with(own), "private to its package"),
        };
        require!(Inaccessible: is_allowed, "{} is {access}, so {} cannot use it", text_of(self.pool(), index)?, own.name);
        Ok(())
    }

    /// The member of `owner` that is most like `wanted`, if any is much like it.
    fn closest(&self, owner: &Outline, wanted: &JavaStr) -> Result<Option<String>> {
        let is_own = std::ptr::eq(owner, &*self.subject.outline);
        let other = if is_own { None } else { self.subject.others.source.class_file(&owner.name)? };
        let Some(file) = other.as_ref().or(is_own.then_some(self.subject.file)) else { return Ok(None) };
        let fields = file.fields.iter().map(|field| (field.name, field.descriptor));
        let members = fields.chain(file.methods.iter().map(|method| (method.name, method.descriptor)));
        let (pool, wanted) = (&file.constant_pool, wanted.to_string());
        let texts = members.filter_map(|(name, descriptor)| {
            Some(member_text(pool.utf8_bytes(name).ok()?, pool.utf8_bytes(descriptor).ok()?))
        });
        // The comparison takes the product of the lengths.
        let texts = texts.take(1000).filter(|text| text.len().max(wanted.len()) < 300).map(|text| text.to_string());
        let scored = texts.map(|text| (strsim::jaro_winkler(&wanted, &text), text)).filter(|(score, _)| *score > 0.8);
        Ok(scored.max_by(|first, second| first.0.total_cmp(&second.0)).map(|(_, text)| text))
    }
}

/// Those of the reference to a member at `index`.
#[inline]
pub(crate) fn name_and_descriptor(pool: &ConstantPool, index: PoolIndex) -> Check<(&[u8], &[u8])> {
    let (_, _, parts) = pool.references(index).ok_or_else(|| pool.mismatch(index, "a member"))?;
    let (name, descriptor) = pool.name_and_type(parts.into())?;
    Ok((pool.utf8_bytes(name)?, pool.utf8_bytes(descriptor)?))
}

/// As in `java/lang/System.exit(I)V`.
#[cold]
fn text_of(pool: &ConstantPool, index: PoolIndex) -> Check<String> {
    let (_, owner, _) = pool.references(index).ok_or_else(|| pool.mismatch(index, "a member"))?;
    let (name, descriptor) = name_and_descriptor(pool, index)?;
    Ok(format!("{}.{}", pool.class_name(owner.into())?, member_text(name, descriptor)))
}
