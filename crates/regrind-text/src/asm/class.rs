//! The text of a class to its bytes, with the writer's errors traced back to their lines.

use regrind_codec::attribute::Location;
use regrind_edit::{Class, Error, ErrorKind, Hierarchy, WriteOptions, Written};

use super::Assembled;
use super::attributes::AttributeMerge;
use super::head::{self, Head};
use super::member::Members;
use crate::diagnostic::{Excerpt, Mistake, Remark};
use crate::syntax::{MAX_MISTAKES, Parser, directive};
use crate::{Diagnostics, Severity};

pub(super) fn assemble(
    excerpt: Excerpt<'_>,
    base: Option<&Class>,
    hierarchy: &dyn Hierarchy,
) -> Result<Assembled, Diagnostics> {
    let mut input = Parser::new(excerpt.text);
    let Some(head) = Head::parse(&mut input) else { return Err(excerpt.errors(input.mistakes)) };
    (input.version, input.has_base) = (Some(head.version), base.is_some());

    let mut class = base.cloned().unwrap_or_else(|| Class::new(head.version, &head.name));
    class.set_name(head.name);
    class.set_version(head.version);
    class.set_flags(head.flags);
    class.set_superclass(head.superclass);
    *class.interfaces_mut() = head.interfaces;

    let mut members = Members::new(base, excerpt.text);
    let mut attributes = AttributeMerge::over(class.attributes(), Location::Class);
    let directives = [&[directive::FIELD, directive::METHOD], &head::DIRECTIVES[..]].concat();
    input.rest(|input| match input.peek_word() {
        Some(directive::FIELD) => members.field(input),
        Some(directive::METHOD) => members.method(input),
        Some(word) if head::DIRECTIVES.contains(&word) => {
            Err(Remark::at(input.span_of(word), format_args!("`{word}` comes before all attributes and members"))
                .help("move it up, or open the next class with `.regrind 1`"))
        }
        _ => attributes.statement(input, class.attributes_mut(), &directives),
    });
    if !input.mistakes.is_empty() {
        return Err(excerpt.errors(input.mistakes));
    }
    attributes.finish(class.attributes_mut());
    *class.fields_mut() = std::mem::take(&mut members.fields);
    *class.methods_mut() = std::mem::take(&mut members.methods);

    let blame = |error: &Error| {
        let span = error.member().and_then(|key| members.span_of(key, error.insn().and_then(|insn| insn.id)));
        explain(Remark::at(span.unwrap_or(head.span.clone()), error.kind()), error)
    };
    let Written { bytes, warnings, .. } =
        write(class, hierarchy, blame).map_err(|mistakes| excerpt.errors(mistakes))?;
    input.warnings.extend(warnings.iter().map(|warning| {
        let span = warning.member.as_ref().and_then(|key| members.span_of(key, None));
        Remark::at(span.unwrap_or(head.span.clone()), &warning.kind)
    }));
    Ok(Assembled { bytes, warnings: excerpt.locate(Severity::Warning, input.warnings) })
}

/// The writer stops at its first error, so each method that fails is taken out to hear of the next.
fn write(
    mut class: Class,
    hierarchy: &dyn Hierarchy,
    blame: impl Fn(&Error) -> Mistake,
) -> Result<Written, Vec<Mistake>> {
    let mut mistakes = Vec::new();
    loop {
        let error = match class.write(WriteOptions::new().hierarchy(hierarchy)) {
            Ok(written) if mistakes.is_empty() => return Ok(written),
            Ok(_) => return Err(mistakes),
            Err(error) => error,
        };
        mistakes.push(blame(&error));
        let before = class.methods().len();
        class.methods_mut().retain(|method| Some(&method.key()) != error.member());
        if class.methods().len() == before || mistakes.len() == MAX_MISTAKES {
            return Err(mistakes);
        }
    }
}

/// Says in terms of the text what the editor says in terms of its API.
fn explain(mistake: Mistake, error: &Error) -> Mistake {
    match error.kind() {
        ErrorKind::MissingClass { .. } => mistake.help("a `.frame` before this instruction declares its types"),
        ErrorKind::NeedsVersion { needs, .. } => mistake.help(format_args!("write `.version {needs}`")),
        ErrorKind::NoCode => mistake.help("its instructions go in `.code { }`"),
        _ => mistake,
    }
}
