//! A patch as data: what `regrind patch` applies.

use regrind_codec::{ClassName, JavaStr, MethodDescriptor, Type};
use regrind_edit::{Class, CodeEditor, Error, Insns, Result};
use regrind_pool::{Constant, MethodRef};

use crate::closest::Sought;
use crate::redirect::redirect;
use crate::substitute::{may_have, replace_in_fields};
use crate::{Advise, Donor, Matched, Methods, Pattern, StaticMethod, literal};

/// Hooks, redirections and replacements for the selected methods of any class.
///
/// The donor comes first, then the strings, the redirections and the hooks. The classes that have the
/// hooks and the targets of the redirections are never patched.
///
/// ```
/// use regrind_patch::{Methods, Recipe};
///
/// let recipe = Recipe::new(Methods::named("com.example.*.handle*")).on_entry("probe.Probe.hit")?;
/// # Ok::<(), regrind_edit::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Recipe {
    methods: Methods,
    on_entry: Option<MethodRef>,
    on_exit: Option<MethodRef>,
    redirections: Vec<(Pattern, StaticMethod)>,
    constants: Vec<(Constant, Constant)>,
    donors: Vec<(Donor, Option<ClassName>)>,
}

/// What a [`Recipe`] did to a class.
#[derive(Debug)]
#[non_exhaustive]
pub struct Applied {
    /// How often each of its parts matched.
    pub matched: Matched,
    /// Why some methods were left as they were parsed.
    pub skipped: Vec<Error>,
}

impl Recipe {
    /// A recipe that does nothing yet to `methods`.
    pub fn new(methods: impl Into<Methods>) -> Self {
        let methods = methods.into();
        Self {
            methods,
            on_entry: None,
            on_exit: None,
            redirections: Vec::new(),
            constants: Vec::new(),
            donors: Vec::new(),
        }
    }

    /// Calls `hook` [on entry](Advise::on_entry), with the method's `owner.name(descriptor)`.
    ///
    /// # Errors
    /// If `hook` has another descriptor than `(Ljava/lang/String;)V`.
    pub fn on_entry(self, hook: impl TryInto<StaticMethod, Error: Into<Error>>) -> Result<Self> {
        Ok(Self { on_entry: Some(as_hook(hook)?), ..self })
    }

    /// Calls `hook` in the same way on each return and each throw.
    ///
    /// # Errors
    /// As [`on_entry`](Self::on_entry).
    pub fn on_exit(self, hook: impl TryInto<StaticMethod, Error: Into<Error>>) -> Result<Self> {
        Ok(Self { on_exit: Some(as_hook(hook)?), ..self })
    }

    /// [Redirects](crate::Substitute::redirect) each match of `pattern`.
    ///
    /// # Errors
    /// If `to` is text that names no method.
    pub fn redirect(mut self, pattern: Pattern, to: impl TryInto<StaticMethod, Error: Into<Error>>) -> Result<Self> {
        self.redirections.push((pattern, to.try_into().map_err(Into::into)?));
        Ok(self)
    }

    /// [Replaces](crate::Substitute::replace_constant) a string literal. Constant fields are included
    /// unless the selection names particular methods.
    pub fn replace_string(mut self, from: impl Into<JavaStr>, to: impl Into<JavaStr>) -> Self {
        self.constants.push((from.into().into(), to.into().into()));
        self
    }

    /// [Replaces](Donor::replace_methods) the selected methods that `donor` has too: in the class
    /// `target`, or for `None` in any.
    pub fn replace(mut self, donor: Donor, target: Option<ClassName>) -> Self {
        self.donors.push((donor, target));
        self
    }

    /// Applies the recipe.
    ///
    /// # Errors
    /// If the selection fails, or a donor is refused.
    pub fn apply(&self, class: &mut Class) -> Result<Applied> {
        let hooks = self.on_entry.iter().chain(&self.on_exit).map(MethodRef::owner);
        let is_callee =
            hooks.chain(self.redirections.iter().map(|(_, to)| to.owner())).any(|owner| owner == class.name());
        let mut applied = Applied { matched: Matched::default(), skipped: Vec::new() };
        let positions = if is_callee { Vec::new() } else { self.methods.positions(class)? };
        let has_fields = !is_callee && !self.constants.is_empty() && self.methods.takes_whole(class)?;
        for (donor, target) in &self.donors {
            applied.matched += match !is_callee && target.as_ref().is_none_or(|target| target == class.name()) {
                true => donor.replace_methods(&self.methods, class)?,
                false => donor.matched(&self.methods, 0),
            };
        }

        let constants = self.constants.iter().map(|(from, _)| may_have(class, from));
        let is_possible: Vec<_> =
            constants.chain(self.redirections.iter().map(|(pattern, _)| pattern.may_match(class))).collect();
        let has_hooks = self.on_entry.is_some() || self.on_exit.is_some();
        let (mut counts, mut hooked, owner) = (vec![0; is_possible.len()], 0, class.name().clone());
        for position in positions.into_iter().filter(|_| has_hooks || is_possible.contains(&true)) {
            let (method, before) = (&mut class.methods_mut()[position], counts.clone());
            let edit = |mut code: CodeEditor<'_>| {
                self.substitute(&mut code, &owner, &is_possible, &mut counts)?;
                self.hook(&mut code, owner.as_bytes())
            };
            match method.code_mut().and_then(|code| code.map(edit).transpose()) {
                Ok(edited) => hooked += usize::from(edited.is_some()),
                Err(error) => {
                    applied.skipped.push(error.in_member(method.key()));
                    method.revert_code();
                    counts = before;
                }
            }
        }

        for ((from, to), count) in self.constants.iter().zip(&counts) {
            let mut matched = self.matched(&Pattern::constant(from), *count);
            if has_fields {
                replace_in_fields(class, &mut matched, from, to);
            }
            applied.matched += matched;
        }
        for ((pattern, _), count) in self.redirections.iter().zip(&counts[self.constants.len()..]) {
            applied.matched += self.matched(pattern, *count);
        }
        if has_hooks {
            applied.matched += self.methods.matched(hooked);
        }
        Ok(applied)
    }

    fn matched(&self, pattern: &Pattern, count: usize) -> Matched {
        match self.methods.takes_whole_classes() {
            true => Matched::of_pattern(pattern, count),
            false => {
                Matched::of_search(format_args!("{pattern} in {}", self.methods), Sought::Insns(pattern.clone()), count)
            }
        }
    }

    /// Each slice has an entry for each constant, and then for each redirection.
    fn substitute(
        &self,
        code: &mut CodeEditor<'_>,
        class: &ClassName,
        is_possible: &[bool],
        counts: &mut [usize],
    ) -> Result<()> {
        for part in (0..counts.len()).filter(|&part| is_possible[part]) {
            counts[part] += match self.constants.get(part) {
                Some((from, to)) => literal::replace(code, from, to)?,
                None => {
                    let (pattern, to) = &self.redirections[part - self.constants.len()];
                    redirect(code, Some(class), pattern, to)?
                }
            };
        }
        Ok(())
    }

    fn hook(&self, code: &mut CodeEditor<'_>, owner: &[u8]) -> Result<()> {
        let name = JavaStr::from_bytes(
            &[owner, b".", code.method_name().as_bytes(), code.method_descriptor().as_bytes()].concat(),
        );
        let call = |hook: &MethodRef| Insns::new().push(&name).invokestatic(hook);
        match (self.on_entry.as_ref().map(call), self.on_exit.as_ref().map(call)) {
            (entry, Some(exit)) => code.around(entry.unwrap_or_default(), exit),
            (Some(entry), None) => code.on_entry(entry),
            (None, None) => Ok(()),
        }
    }
}

fn as_hook(hook: impl TryInto<StaticMethod, Error: Into<Error>>) -> Result<MethodRef> {
    hook.try_into().map_err(Into::into)?.fitting(&MethodDescriptor::new([Type::STRING], None))
}
