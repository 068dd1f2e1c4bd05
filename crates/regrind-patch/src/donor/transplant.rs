//! One copying of methods from a donor to a target, with all that they need.

use foldhash::HashMap;
use regrind_codec::flags::{FieldFlags, MethodFlags};
use regrind_codec::{ClassName, JavaStr, MethodDescriptor, Opcode, ReferenceKind, Version};
use regrind_edit::attribute::{ConstantValue, Exceptions, InnerClasses, NestHost, RuntimeVisibleAnnotations};
use regrind_edit::{Class, Code, Error, Field, Insn, Item, Label, Method, Result};
use regrind_pool::{MemberRef, MethodRef};

use crate::PatchError;
use crate::access::set_calls;
use crate::operands::{is_linked_by, is_serializable_lambda};
use crate::rename::Renamer;
use crate::restructure::set_body;

/// From this version only an initializer may assign a final field (JVMS 6.5, `putfield`).
const STRICT_FINALS: Version = Version::new(53, 0);

/// What javac leaves to a bootstrap method, that method's class, and the first version to come with it.
const LINKED_FEATURES: [(&str, &str, Version); 4] = [
    ("a lambda or a method reference", "invoke/LambdaMetafactory", Version::JAVA_8),
    ("this form of string concatenation", "invoke/StringConcatFactory", Version::new(53, 0)),
    ("a record's own method", "runtime/ObjectMethods", Version::new(58, 0)),
    ("a switch on patterns", "runtime/SwitchBootstraps", Version::JAVA_17),
];

pub(super) struct Transplant<'a> {
    donor: &'a Class,
    /// A copy, which takes the target's place if all goes well.
    target: Class,
    /// The donor's nested classes, and its nest's host.
    left_behind: Vec<ClassName>,
    /// The name in the target of each of the donor's methods that has been met, by its key.
    names: HashMap<JavaStr, JavaStr>,
    pending: Vec<&'a Method>,
}

pub(super) fn is_lambda(method: &Method) -> bool {
    method.flags().contains(MethodFlags::PRIVATE | MethodFlags::SYNTHETIC) && !method.is_constructor()
}

/// Renames one class, and nothing else.
struct Become<'a>(&'a ClassName, &'a ClassName);

impl Renamer for Become<'_> {
    fn class(&mut self, name: &ClassName) -> Result<ClassName> {
        Ok(if name == self.0 { self.1 } else { name }.clone())
    }

    fn member(&mut self, member: &MemberRef) -> Result<JavaStr> {
        Ok(member.name().clone())
    }
}

/// The descriptor that a method of `donor` has in `target`.
pub(super) fn descriptor_in(method: &Method, donor: &ClassName, target: &ClassName) -> Result<MethodDescriptor> {
    Become(donor, target).method_descriptor(method.descriptor())
}

fn left_behind(what: impl ToString, advice: &'static str) -> Error {
    PatchError::LeftBehind { what: what.to_string(), advice }.into()
}

impl<'a> Transplant<'a> {
    pub(super) fn run(donor: &'a Class, methods: &[&'a Method], target: &mut Class) -> Result<()> {
        if donor.is_interface() != target.is_interface() {
            return Err(Error::from(PatchError::Unsupported(
                "the donor must be an interface if the target is, and only then",
            ))
            .in_class(target.name()));
        }
        let names = methods.iter().map(|method| (method.key(), method.name().clone())).collect();
        let mut this = Self {
            donor,
            target: target.clone(),
            left_behind: relatives(donor, target)?,
            names,
            pending: methods.to_vec(),
        };
        while let Some(method) = this.pending.pop() {
            this.copy(method).map_err(|error| error.in_member(method.key()).in_class(donor.name()))?;
        }
        this.call_private_methods_specially()?;
        *target = this.target;
        Ok(())
    }

    fn copy(&mut self, method: &Method) -> Result<()> {
        let mut copy = Method::new(
            method.flags(),
            self.names[&method.key()].clone(),
            self.method_descriptor(method.descriptor())?,
        );
        if let Some(code) = method.code()? {
            self.check_code(method, &code)?;
            let mut code = copy.set_code(code);
            self.code(&mut code)?;
            self.check_final_fields(method, &code)?;
        }
        let Some(position) = self.position(copy.name(), copy.descriptor()) else {
            method
                .attributes()
                .get::<Exceptions>()?
                .into_iter()
                .for_each(|declared| copy.attributes_mut().set(declared));
            method
                .attributes()
                .get::<RuntimeVisibleAnnotations>()?
                .into_iter()
                .for_each(|declared| copy.attributes_mut().set(declared));
            self.target.add_method(copy);
            return Ok(());
        };
        let replaced = &mut self.target.methods_mut()[position];
        check_static(replaced.is_static() == copy.is_static(), replaced.key())?;
        let flags = (replaced.flags() - MethodFlags::SYNCHRONIZED) | (copy.flags() & MethodFlags::SYNCHRONIZED);
        if flags != replaced.flags() {
            replaced.set_flags(flags);
        }
        set_body(replaced, copy.code()?.ok_or(regrind_edit::ErrorKind::NoCode)?);
        Ok(())
    }

    fn position(&self, name: &JavaStr, descriptor: &MethodDescriptor) -> Option<usize> {
        self.target.methods().iter().position(|method| method.name() == name && method.descriptor() == descriptor)
    }

    fn is_target_supertype(&self, name: &ClassName) -> bool {
        Some(name) == self.target.superclass() || self.target.interfaces().contains(name)
    }

    /// The donor's direct supertypes that are not the target's.
    fn lacking_supertypes(&self) -> impl Iterator<Item = &ClassName> {
        let own = self.donor.superclass().into_iter().chain(self.donor.interfaces());
        own.filter(|name| **name != ClassName::OBJECT && !self.is_target_supertype(name))
    }

    /// Refuses a member that the donor inherits, unless the target has it or inherits the same.
    fn check_inherited(&self, member: &MemberRef) -> Result<()> {
        let mut keys = (self.target.fields().iter().map(|own| (own.name(), own.descriptor().as_java_str())))
            .chain(self.target.methods().iter().map(|own| (own.name(), own.descriptor().as_java_str())));
        match self.lacking_supertypes().find(|name| *name != self.target.name()) {
            Some(lacking) if !keys.any(|key| key == (member.name(), member.descriptor())) => Err(left_behind(
                format_args!("{} of its supertype {lacking}", member.name()),
                "give the donor the target's supertypes",
            )),
            _ => Ok(()),
        }
    }

    /// Refuses what only works with the donor's own supertypes, its own `$deserializeLambda$`, or its version.
    fn check_code(&self, method: &Method, code: &Code) -> Result<()> {
        let mut own = method.clone();
        let flow = own.code_mut()?.filter(|_| method.is_constructor()).map(|code| code.flow()).transpose()?;
        for (id, insn) in code.insns()? {
            let is_super_constructor = flow.as_ref().is_some_and(|flow| flow.constructor_calls().contains(&id));
            let is_supertype = |owner| self.is_target_supertype(owner);
            let refusal = match &insn {
                _ if is_serializable_lambda(&insn) => {
                    left_behind("$deserializeLambda$", "use a lambda that is not serializable")
                }
                Insn::Invokedynamic(site) => {
                    let has = self.target.version();
                    match LINKED_FEATURES.iter().find(|(_, factory, needs)| has < *needs && is_linked_by(site, factory))
                    {
                        Some(&(feature, _, needs)) => PatchError::TooNew { feature, needs, has }.into(),
                        None => continue,
                    }
                }
                Insn::Invokespecial(callee) if callee.owner() == self.donor.name() || is_supertype(callee.owner()) => {
                    continue;
                }
                Insn::Invokespecial(callee)
                    if is_super_constructor
                        || !callee.is_constructor()
                            && *callee.owner() != ClassName::OBJECT
                            && self.lacking_supertypes().next().is_some() =>
                {
                    left_behind(
                        format_args!("its supertype {}", callee.owner()),
                        "give the donor the target's supertypes",
                    )
                }
                _ => continue,
            };
            return Err(code.error_at(Some(id), refusal));
        }
        Ok(())
    }

    fn check_final_fields(&self, method: &Method, code: &Code) -> Result<()> {
        for (id, insn) in code.insns()?.into_iter().filter(|_| self.target.version() >= STRICT_FINALS) {
            let (field, initializer) = match &insn {
                Insn::Putfield(field) => (field, "<init>"),
                Insn::Putstatic(field) => (field, "<clinit>"),
                _ => continue,
            };
            let declared = self
                .target
                .fields()
                .iter()
                .find(|own| own.name() == field.name() && own.descriptor() == field.descriptor());
            if let Some(declared) = declared.filter(|own| own.flags().contains(FieldFlags::FINAL))
                && field.owner() == self.target.name()
                && *method.name() != initializer
            {
                return Err(code.error_at(
                    Some(id),
                    PatchError::FinalField { class: field.owner().clone(), field: declared.key() },
                ));
            }
        }
        Ok(())
    }

    /// Decides what a use of one of the donor's methods means in the target, and returns its name there.
    fn adopt_method(&mut self, method: &'a Method) -> Result<JavaStr> {
        let descriptor = descriptor_in(method, self.donor.name(), self.target.name())?;
        let mut name = method.name().clone();
        match self.position(&name, &descriptor).map(|position| &self.target.methods()[position]) {
            _ if is_lambda(method) => {
                let is_taken = |name: &JavaStr| {
                    self.target.methods().iter().any(|own| own.name() == name)
                        || self.names.values().any(|own| own == name)
                };
                while is_taken(&name) {
                    name = JavaStr::from_bytes(&[name.as_bytes(), b"$"].concat());
                }
                self.pending.push(method);
            }
            Some(own) => {
                check_static(own.is_static() == method.is_static(), own.key())?;
                if method.flags().contains(MethodFlags::PRIVATE)
                    && method.has_code()
                    && !self.has_same_code(method, own)?
                {
                    let advice =
                        "rename the donor's, replace that method too, or declare it `native` to mean the target's";
                    return Err(PatchError::Clash { member: own.key(), advice }.into());
                }
            }
            None if method.has_code() => self.pending.push(method),
            None if self.target.superclass() == Some(&ClassName::OBJECT) && self.target.interfaces().is_empty() => {
                return Err(left_behind(method.key(), "the target has no such method, so give it a body"));
            }
            None => {}
        }
        self.names.insert(method.key(), name.clone());
        Ok(name)
    }

    /// Whether the instructions and the try ranges are the same, whatever their offsets.
    fn has_same_code(&self, donated: &Method, own: &Method) -> Result<bool> {
        let anywhere = Label::new();
        let listing = |method: &Method| -> Result<_> {
            let code = method.code()?.unwrap_or_default();
            let (mut insns, mut positions, ranges) = (Vec::new(), HashMap::default(), code.try_catches()?);
            for item in code.items()? {
                match item {
                    Item::Label(label) => drop(positions.insert(label, insns.len())),
                    Item::Insn(_, insn) => insns.push(Become(self.donor.name(), self.target.name()).insn(&insn)?),
                }
            }
            let jumps = insns.iter_mut().flat_map(Insn::targets_mut).map(|target| std::mem::replace(target, anywhere));
            let bounds = ranges.iter().flat_map(|range| [range.start, range.end, range.handler]);
            let places: Vec<_> = jumps.chain(bounds).map(|label| positions.get(&label).copied()).collect();
            Ok((insns, places, Vec::from_iter(ranges.into_iter().map(|range| range.catch_type))))
        };
        Ok(listing(donated)? == listing(own)?)
    }

    fn adopt_field(&mut self, field: &Field) -> Result<()> {
        let (descriptor, is_static) =
            (self.descriptor(field.descriptor())?, field.flags().contains(FieldFlags::STATIC));
        let mut namesakes = self.target.fields().iter().filter(|own| own.name() == field.name()).peekable();
        if namesakes.peek().is_some() {
            let own = namesakes.find(|own| *own.descriptor() == descriptor);
            let own = own.ok_or_else(|| PatchError::Clash {
                member: field.key(),
                advice: "give the donor's field the same type, or another name",
            })?;
            return check_static(own.flags().contains(FieldFlags::STATIC) == is_static, own.key());
        }
        let initializers = self
            .donor
            .methods()
            .iter()
            .filter(|method| *method.name() == if is_static { "<clinit>" } else { "<init>" });
        for initializer in initializers.filter(|method| !self.names.contains_key(&method.key())) {
            let assigns = |(_, insn): &(_, Insn)| {
                matches!(insn.opcode(), Opcode::Putfield | Opcode::Putstatic)
                    && insn.field().is_some_and(|own| own.owner() == self.donor.name() && own.name() == field.name())
            };
            if initializer.code()?.unwrap_or_default().insns()?.iter().any(assigns) {
                return Err(left_behind(
                    format_args!("the initializer of {}", field.key()),
                    "set the field where it is first used",
                ));
            }
        }
        let added = self.target.add_field(Field::new(field.flags(), field.name(), descriptor));
        field.attributes().get::<ConstantValue>()?.into_iter().for_each(|value| added.attributes_mut().set(value));
        Ok(())
    }

    /// Compilers call private methods virtually since Java 11, which older classes may not do everywhere.
    fn call_private_methods_specially(&mut self) -> Result<()> {
        let is_private = |method: &&Method| {
            method.flags().contains(MethodFlags::PRIVATE) && !method.is_static() && !method.is_constructor()
        };
        let used = self
            .target
            .methods()
            .iter()
            .filter(is_private)
            .filter(|method| self.names.values().any(|name| name == method.name()));
        let callees: Vec<_> =
            used.map(|method| MethodRef::new(self.target.name(), method.name(), method.descriptor().clone())).collect();
        for callee in callees.into_iter().filter(|_| self.target.version() < Version::JAVA_11).collect::<Vec<_>>() {
            let callee = callee.on_interface(self.target.is_interface());
            set_calls(&mut self.target, &callee, &Insn::Invokespecial(callee.clone()), ReferenceKind::InvokeSpecial)?;
        }
        Ok(())
    }
}

impl Renamer for Transplant<'_> {
    fn class(&mut self, name: &ClassName) -> Result<ClassName> {
        if self.left_behind.contains(name) {
            return Err(left_behind(
                format_args!("the class {name}"),
                "use a lambda, or a top-level class that you ship too",
            ));
        }
        Become(self.donor.name(), self.target.name()).class(name)
    }

    fn member(&mut self, member: &MemberRef) -> Result<JavaStr> {
        let donor = self.donor;
        let is_it = |name: &JavaStr, descriptor: &JavaStr| name == member.name() && descriptor == member.descriptor();
        if donor.name() != member.owner() {
            return Ok(member.name().clone());
        }
        if let Some(method) = donor.methods().iter().find(|own| is_it(own.name(), own.descriptor().as_java_str())) {
            return self.names.get(&method.key()).cloned().map_or_else(|| self.adopt_method(method), Ok);
        }
        match donor.fields().iter().find(|own| is_it(own.name(), own.descriptor().as_java_str())) {
            Some(field) => self.adopt_field(field)?,
            None => self.check_inherited(member)?,
        }
        Ok(member.name().clone())
    }
}

fn check_static(agrees: bool, member: JavaStr) -> Result<()> {
    if agrees { Ok(()) } else { Err(PatchError::Clash { member, advice: "make both static, or neither" }.into()) }
}

/// The classes that belong to `donor`, but for named ones that `target` has as well.
fn relatives(donor: &Class, target: &Class) -> Result<Vec<ClassName>> {
    let nested = |class: &Class| Ok::<_, Error>(class.attributes().get::<InnerClasses>()?.unwrap_or_default().classes);
    let host = donor.attributes().get::<NestHost>()?.map(|nest| nest.host);
    let prefix = [host.as_ref().unwrap_or(donor.name()).as_bytes(), b"$"].concat();
    let shared = if donor.name() == target.name() { nested(target)? } else { Vec::new() };
    let is_shared = |name: &ClassName| {
        shared.iter().any(|entry| entry.outer.is_some() && (entry.class == *name || entry.outer.as_ref() == Some(name)))
    };
    let own = nested(donor)?.into_iter().map(|entry| entry.class).filter(|name| name.as_bytes().starts_with(&prefix));
    Ok(own.chain(host).filter(|name| name != donor.name() && !is_shared(name)).collect())
}
