//! What the checks need to know of any class, and the cache of it.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use regrind_codec::attribute::{AttributeKind, Location, NestHost, PermittedSubclasses, TypedAttribute};
use regrind_codec::flags::{ClassFlags, MethodFlags};
use regrind_codec::index::{ClassIndex, Utf8Index};
use regrind_codec::{ClassFile, ClassName, JavaStr};
use regrind_edit::{ClassInfo, Hierarchy, Result};

/// A member's flags. Those that are looked at have the same bits for a field as for a method.
pub(crate) type MemberFlags = MethodFlags;

/// The methods of `Object` (JLS 4.3.2), so that a class that extends it needs no JDK to be decided.
const OBJECT_METHODS: [(&str, &str, &[MemberFlags]); 12] = {
    let (public, protected) = (&[MemberFlags::PUBLIC], &[MemberFlags::PROTECTED]);
    let sealed = &[MemberFlags::PUBLIC, MemberFlags::FINAL];
    [
        ("<init>", "()V", public),
        ("clone", "()Ljava/lang/Object;", protected),
        ("equals", "(Ljava/lang/Object;)Z", public),
        ("finalize", "()V", protected),
        ("getClass", "()Ljava/lang/Class;", sealed),
        ("hashCode", "()I", public),
        ("notify", "()V", sealed),
        ("notifyAll", "()V", sealed),
        ("toString", "()Ljava/lang/String;", public),
        ("wait", "()V", sealed),
        ("wait", "(J)V", sealed),
        ("wait", "(JI)V", sealed),
    ]
};

/// Stands for a member's name and descriptor, so that no class's text need be kept. It is a hash of 64
/// bits with a seed that no input can know.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MemberKey(u64);

impl MemberKey {
    #[inline]
    pub(crate) fn new(name: &[u8], descriptor: &[u8]) -> Self {
        static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        Self(SEED.hash_one((name, descriptor)))
    }
}

/// A class without its code.
pub(crate) struct Outline {
    pub(crate) name: ClassName,
    pub(crate) info: ClassInfo,
    /// `None` if the hierarchy knows only its supertypes.
    pub(crate) details: Option<Details>,
}

pub(crate) struct Details {
    pub(crate) flags: ClassFlags,
    pub(crate) members: HashMap<MemberKey, MemberFlags>,
    pub(crate) nest_host: Option<ClassName>,
    /// `None` unless it is sealed.
    pub(crate) permitted: Option<Vec<ClassName>>,
}

impl Outline {
    /// It does not keep the file's bytes alive, and passes over attributes that are malformed.
    pub(crate) fn of(file: &ClassFile) -> Result<Self> {
        let pool = &file.constant_pool;
        let name = |index: ClassIndex| pool.class_name(index).map(|name| copied(name.as_bytes()));
        let key = |name: Utf8Index, descriptor: Utf8Index| -> Result<_> {
            Ok(MemberKey::new(pool.utf8_bytes(name)?, pool.utf8_bytes(descriptor)?))
        };
        let mut members = HashMap::default();
        members.reserve(file.fields.len() + file.methods.len());
        for field in &file.fields {
            members.insert(key(field.name, field.descriptor)?, MemberFlags::from_bits(field.flags.bits()));
        }
        for method in &file.methods {
            members.insert(key(method.name, method.descriptor)?, method.flags);
        }
        let nest_host = heeded(file, AttributeKind::NestHost).and_then(|NestHost { host }| name(host).ok());
        let permitted = heeded(file, AttributeKind::PermittedSubclasses)
            .map(|PermittedSubclasses { classes }| classes.iter().filter_map(|&class| name(class).ok()).collect());
        let details = Some(Details { flags: file.flags, members, nest_host, permitted });
        Ok(Self { name: name(file.this_class)?, info: ClassInfo::of(file)?, details })
    }

    fn object() -> Self {
        let member = |(name, descriptor, flags): (&str, &str, &[MemberFlags])| {
            let flags = flags.iter().fold(MemberFlags::EMPTY, |all, &flag| all | flag);
            (MemberKey::new(name.as_bytes(), descriptor.as_bytes()), flags)
        };
        let members = OBJECT_METHODS.into_iter().map(member).collect();
        let mut info = ClassInfo::extending(ClassName::OBJECT);
        info.superclass = None;
        let details = Some(Details { flags: ClassFlags::PUBLIC, members, nest_host: None, permitted: None });
        Self { name: ClassName::OBJECT, info, details }
    }

    #[inline]
    pub(crate) fn member(&self, key: MemberKey) -> Option<MemberFlags> {
        self.details.as_ref()?.members.get(&key).copied()
    }

    pub(crate) fn shares_package_with(&self, other: &Self) -> bool {
        fn package(name: &[u8]) -> &[u8] {
            &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
        }
        package(self.name.as_bytes()) == package(other.name.as_bytes())
    }

    /// Whether `user` may name this class (JVMS 5.4.4), leaving modules aside.
    pub(crate) fn is_visible_to(&self, user: &Self) -> bool {
        self.details.as_ref().is_none_or(|details| details.flags.contains(ClassFlags::PUBLIC))
            || self.shares_package_with(user)
    }

    pub(crate) fn nest_host(&self) -> &ClassName {
        self.details.as_ref().and_then(|details| details.nest_host.as_ref()).unwrap_or(&self.name)
    }
}

fn heeded<T: TypedAttribute>(file: &ClassFile, kind: AttributeKind) -> Option<T> {
    let mut attributes = file.attributes.iter().filter(|_| kind.counts_at(file.version, Location::Class));
    attributes.find(|raw| raw.kind(&file.constant_pool) == Some(kind))?.decode_as().ok()
}

/// A name that keeps no class in memory.
pub(crate) fn copied(name: &[u8]) -> ClassName {
    JavaStr::from_bytes(name).into()
}

/// The outlines of a hierarchy's classes, each made once.
pub(crate) struct Outlines<'h> {
    pub(crate) source: &'h (dyn Hierarchy + Sync),
    known: RwLock<HashMap<ClassName, Option<Arc<Outline>>>>,
}

impl<'h> Outlines<'h> {
    pub(crate) fn new(source: &'h (dyn Hierarchy + Sync)) -> Self {
        Self { source, known: RwLock::default() }
    }

    pub(crate) fn get(&self, name: &[u8]) -> Result<Option<Arc<Outline>>> {
        if let Some(known) = self.known.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return Ok(known.clone());
        }
        let name = copied(name);
        let outline = match self.source.class_file(&name)? {
            Some(file) => Some(Outline::of(&file).map_err(|error| error.in_class(&name))?),
            None if name == ClassName::OBJECT => Some(Outline::object()),
            None => self.source.lookup(&name)?.map(|info| Outline { name: name.clone(), info, details: None }),
        };
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        Ok(known.entry(name).or_insert(outline.map(Arc::new)).clone())
    }
}

impl Hierarchy for Outlines<'_> {
    /// Leaves the interfaces out, since type checking never asks for them.
    fn lookup(&self, name: &ClassName) -> Result<Option<ClassInfo>> {
        Ok(self.get(name.as_bytes())?.map(|outline| match &outline.info.superclass {
            Some(superclass) if !outline.info.is_interface => ClassInfo::extending(superclass),
            _ => ClassInfo::INTERFACE,
        }))
    }
}
