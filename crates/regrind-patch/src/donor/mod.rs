//! Methods that were written in Java, for another class.

mod transplant;

use regrind_codec::flags::MethodFlags;
use regrind_edit::{Class, Method, Result};

use self::transplant::{Transplant, descriptor_in};
use crate::closest::Sought;
use crate::{Matched, Methods};

/// A compiled class whose methods can be put into another, the target.
///
/// In the code that is copied, the donor's class becomes the target's, and what the code uses of the
/// donor goes along:
///
/// | The donor's | In the target |
/// |---|---|
/// | lambdas | are copied, under other names if need be |
/// | methods and fields that the target lacks | are copied |
/// | fields, methods without a body, and methods that are not private | stand for the target's own |
/// | private methods that the target has with other code | are refused: declare one `native` to mean the target's |
/// | nested classes, and fields that it initializes | are refused, since they would be left behind |
///
/// To use what the target inherits, give the donor the target's supertypes. Compile it for the target's
/// Java release: a concatenation, say, that only a later JDK can link is refused. If anything is
/// refused, the target stays as it was.
///
/// ```no_run
/// # use regrind_edit::Class;
/// # use regrind_patch::Donor;
/// let mut class = Class::parse(std::fs::read("Prices.class")?)?;
/// Donor::parse(std::fs::read("Fix.class")?)?.copy_method("total", &mut class)?;
/// std::fs::write("Prices.class", class.to_bytes()?)?;
/// # Ok::<(), regrind_edit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Donor(Class);

impl Donor {
    /// Parses the donor's class file.
    ///
    /// # Errors
    /// As [`Class::parse`].
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self> {
        Class::parse(bytes).map(Self)
    }

    /// The donor's class.
    pub fn class(&self) -> &Class {
        &self.0
    }

    /// Puts the donor's `method`, named as for [`Class::method`], into `target`. If that has the method
    /// already, it gets the donor's code, and keeps its own access and annotations.
    ///
    /// # Errors
    /// If the donor has no such method, or something that it needs is refused.
    pub fn copy_method(&self, method: &str, target: &mut Class) -> Result<()> {
        Transplant::run(&self.0, &[self.0.method(method)?], target)
    }

    /// Gives each of the selected `methods` of `target` the donor's code for it, if there is any.
    /// Since a compiler adds them unasked, initializers count only if they are selected by their names.
    ///
    /// # Errors
    /// If something that they need is refused.
    pub fn replace_methods(&self, methods: impl Into<Methods>, target: &mut Class) -> Result<Matched> {
        let methods = methods.into();
        let selected: Vec<&Method> =
            methods.positions(target)?.into_iter().map(|position| &target.methods()[position]).collect();
        let mut chosen = Vec::new();
        for own in self.0.methods().iter().filter(|own| own.has_code() && !transplant::is_lambda(own)) {
            let descriptor = descriptor_in(own, self.0.name(), target.name())?;
            let is_selected =
                selected.iter().any(|other| other.name() == own.name() && *other.descriptor() == descriptor);
            if is_selected && (!own.name().as_bytes().starts_with(b"<") || methods.names_exactly(own)) {
                chosen.push(own);
            }
        }
        if !chosen.is_empty() {
            Transplant::run(&self.0, &chosen, target)?;
        }
        Ok(self.matched(&methods, chosen.len()))
    }

    /// Says that `count` of `methods` were replaced.
    pub(crate) fn matched(&self, methods: &Methods, count: usize) -> Matched {
        let mut offered =
            self.0.methods().iter().filter(|own| own.has_code() && !own.flags().contains(MethodFlags::PRIVATE));
        let first = offered.find(|own| !own.name().as_bytes().starts_with(b"<"));
        let sought = first.map_or(Sought::Other, |own| Sought::Methods(own.name().to_string()));
        Matched::of_search(format_args!("{methods} that the donor {} has too", self.0.name()), sought, count)
    }
}

impl From<Class> for Donor {
    fn from(class: Class) -> Self {
        Self(class)
    }
}
