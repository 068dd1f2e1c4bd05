//! Writing a list of attributes: what is copied, what is encoded afresh, and what is dropped.

use regrind_codec::JavaStr;
use regrind_codec::attribute::{AttributeKind, AttributeList, Dependency, TypedAttribute};
use regrind_codec::index::Utf8Index;

use super::erased::Erased;
use super::list::Content;
use super::{AttributeRef, Attributes, Writer};
use crate::{ErrorKind, Result, WarningKind};

/// What becomes of the attribute in a list that is the writer's own.
pub(crate) enum Replacement<'a, T> {
    /// It stays as it is stored, if the pool does.
    Keep,
    /// This takes its place, or is added.
    With(&'a T),
    Remove,
}

impl Attributes {
    /// The stored list, if that is right for the pool of `writer` as it is.
    #[inline]
    pub(crate) fn write_unchanged(&self, writer: &Writer<'_>) -> Option<AttributeList> {
        let (list, origin, _) = self.source()?;
        (!self.is_changed() && writer.pool.extends(&origin.reader)).then(|| list.clone())
    }

    pub(crate) fn write(&self, writer: &mut Writer<'_>) -> Result<AttributeList> {
        let keep = Replacement::<regrind_codec::attribute::Code>::Keep;
        self.write_unchanged(writer).map_or_else(|| self.write_with(writer, keep, 0), Ok)
    }

    /// `growth` is how many bytes longer than the stored list the new one is likely to be.
    pub(crate) fn write_with<T: TypedAttribute>(
        &self,
        writer: &mut Writer<'_>,
        mut replacement: Replacement<'_, T>,
        growth: usize,
    ) -> Result<AttributeList> {
        let mut list = AttributeList::with_capacity(self.source().map_or(0, |(list, ..)| list.encoded_len()) + growth);
        let has_same_pool = self.origin().is_some_and(|origin| writer.pool.extends(&origin.reader));
        let has_same_offsets = writer.code.is_none_or(|(code, placement, handlers)| {
            self.code().is_some_and(|stored| stored.owner() == code.owner)
                && placement.is_unmoved
                && handlers.are_stored()
        });
        for attribute in self.all() {
            match attribute.content {
                Content::Typed(value, dropped) => {
                    check_version(attribute, writer)?;
                    let name = writer.pool.utf8(&attribute.name())?;
                    push_typed(&mut list, name, value, dropped, writer)?;
                }
                Content::Raw(name, body) => list.push_raw(writer.pool.utf8(name)?, body)?,
                Content::Stored(stored) => {
                    let name = |writer: &mut Writer<'_>| match has_same_pool {
                        true => Ok(stored.raw.name()),
                        false => writer.pool.utf8(&attribute.name()),
                    };
                    if attribute.is_managed() {
                        match replacement {
                            Replacement::Keep if has_same_pool => {
                                list.push_raw(stored.raw.name(), stored.raw.body())?
                            }
                            Replacement::With(own) => {
                                list.push(name(writer)?, own)?;
                                replacement = Replacement::Remove;
                            }
                            Replacement::Keep | Replacement::Remove => {}
                        }
                    } else if has_same_pool && has_same_offsets || is_self_contained(attribute, writer) {
                        list.push_raw(name(writer)?, stored.raw.body())?;
                    } else if let Some((value, dropped)) = attribute.read_known() {
                        push_typed(&mut list, name(writer)?, &*value, dropped, writer)?;
                    } else {
                        writer.warnings.push(WarningKind::DroppedAttribute(attribute.name()));
                    }
                }
            }
        }
        if let Replacement::With(own) = replacement {
            list.push(writer.pool.utf8(&JavaStr::from_static(T::NAME))?, own)?;
        }
        Ok(list)
    }
}

/// Even an empty attribute may say something about the code that it is in.
fn is_self_contained(attribute: AttributeRef<'_>, writer: &Writer<'_>) -> bool {
    writer.code.is_none() && attribute.dependency() == Dependency::Nothing
}

fn check_version(attribute: AttributeRef<'_>, writer: &Writer<'_>) -> Result<()> {
    let (kind, has) = (attribute.kind(), writer.version);
    match kind.zip(kind.and_then(AttributeKind::since)) {
        Some((kind, needs)) if has < needs && !has.is_preview() => {
            Err(ErrorKind::NeedsVersion { feature: kind.name(), needs, has }.into())
        }
        _ => Ok(()),
    }
}

fn push_typed(
    list: &mut AttributeList,
    name: Utf8Index,
    value: &dyn Erased,
    dropped: usize,
    writer: &mut Writer<'_>,
) -> Result<()> {
    let outer = std::mem::replace(&mut writer.dropped, dropped);
    list.push_with(name, |out| value.encode(writer, out))?;
    let count = std::mem::replace(&mut writer.dropped, outer);
    if count > 0 {
        writer.warnings.push(WarningKind::DroppedEntries { attribute: value.name().into(), count });
    }
    Ok(())
}
