//! The verbs that put one thing for another, in a body or throughout a class.

use regrind_edit::attribute::ConstantValue;
use regrind_edit::{Class, CodeEditor, Error, Result};
use regrind_pool::Constant;

use crate::redirect::redirect;
use crate::{Matched, Pattern, StaticMethod, literal};

/// Puts one thing for another, in the body that a [`CodeEditor`] edits or throughout a [`Class`].
///
/// ```
/// # use regrind_codec::{Type, Version, flags::*};
/// # use regrind_edit::*;
/// # use regrind_patch::*;
/// # let mut class = Class::new(Version::JAVA_17, "App");
/// # let stop = Insns::new().push(1).invokestatic("java/lang/System.exit(I)V").return_();
/// # class.add_method(Method::parse(MethodFlags::STATIC, "stop()V")?.with_code(stop)?);
/// class.replace_constant(1, 2)?.expect(1)?;
/// class.redirect(&Pattern::call("java.lang.System.exit"), "app.Guard.refuse")?.expect(1)?;
/// # Ok::<(), regrind_edit::Error>(())
/// ```
pub trait Substitute: crate::sealed::Sealed {
    /// Calls the static method `to` instead of each call, field access or `new` that matches. Method
    /// references, such as `System::exit`, follow.
    ///
    /// `to` takes the receiver, if there is one, and then the arguments or the field's new value. It
    /// returns what the method or the field gave, or the new object.
    ///
    /// Throughout a class, what would lead from `to` back to itself stays: all in the class that has
    /// `to`, and each call through `super`.
    ///
    /// # Errors
    /// If the descriptor of `to` does not fit a match, or the pattern is of another kind.
    fn redirect(&mut self, pattern: &Pattern, to: impl TryInto<StaticMethod, Error: Into<Error>>) -> Result<Matched>;

    /// Replaces a number or a string literal where code pushes it, and in a class also where it is the
    /// value of a constant field. A string is also replaced where it is a whole piece of a
    /// concatenation, and a switch on it follows. Names that are spelled the same stay, and so do
    /// annotations and the keys of a switch on numbers.
    ///
    /// # Errors
    /// If `from` and `to` differ in type.
    fn replace_constant(&mut self, from: impl Into<Constant>, to: impl Into<Constant>) -> Result<Matched>;
}

impl Substitute for CodeEditor<'_> {
    fn redirect(&mut self, pattern: &Pattern, to: impl TryInto<StaticMethod, Error: Into<Error>>) -> Result<Matched> {
        Ok(Matched::of_pattern(pattern, redirect(self, None, pattern, &to.try_into().map_err(Into::into)?)?))
    }

    fn replace_constant(&mut self, from: impl Into<Constant>, to: impl Into<Constant>) -> Result<Matched> {
        let (from, to) = (from.into(), to.into());
        literal::check_alike(&from, &to)?;
        literal::replace(self, &from, &to).map(|count| Matched::of_pattern(&Pattern::constant(from), count))
    }
}

impl Substitute for Class {
    fn redirect(&mut self, pattern: &Pattern, to: impl TryInto<StaticMethod, Error: Into<Error>>) -> Result<Matched> {
        let to = to.try_into().map_err(Into::into)?;
        let name = self.name().clone();
        let mut matched = Matched::of_pattern(pattern, 0);
        if *to.owner() != name && pattern.may_match(self) {
            in_each_body(self, &mut matched, |code| redirect(code, Some(&name), pattern, &to))?;
        }
        Ok(matched)
    }

    fn replace_constant(&mut self, from: impl Into<Constant>, to: impl Into<Constant>) -> Result<Matched> {
        let (from, to) = (from.into(), to.into());
        literal::check_alike(&from, &to)?;
        let mut matched = Matched::of_pattern(&Pattern::constant(&from), 0);
        if may_have(self, &from) {
            in_each_body(self, &mut matched, |code| literal::replace(code, &from, &to))?;
        }
        replace_in_fields(self, &mut matched, &from, &to);
        Ok(matched)
    }
}

/// Whether the code of `class` may have `constant`, perhaps within a concatenation.
pub(crate) fn may_have(class: &Class, constant: &Constant) -> bool {
    !matches!(constant, Constant::String(text) if !Pattern::string_containing(text).may_match(class))
}

pub(crate) fn replace_in_fields(class: &mut Class, matched: &mut Matched, from: &Constant, to: &Constant) {
    let owner = class.name().clone();
    for field in class.fields_mut() {
        if matches!(field.attributes().get(), Ok(Some(ConstantValue { value })) if value == *from) {
            field.attributes_mut().set(ConstantValue { value: to.clone() });
            matched.record(&owner, || field.key(), 1);
        }
    }
}

fn in_each_body(
    class: &mut Class,
    matched: &mut Matched,
    mut edit: impl FnMut(&mut CodeEditor<'_>) -> Result<usize>,
) -> Result<()> {
    let owner = class.name().clone();
    for method in class.methods_mut() {
        let count = method.code_mut()?.map_or(Ok(0), |mut code| edit(&mut code))?;
        matched.record(&owner, || method.key(), count);
    }
    Ok(())
}
