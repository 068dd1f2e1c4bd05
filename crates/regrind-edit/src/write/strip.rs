//! Removing attributes from a finished class, whose code stays as it is.

use regrind_codec::attribute::{Attribute, AttributeKind, AttributeList, Location, RawAttribute};
use regrind_codec::{ClassFile, ConstantPool, JavaStr};

use super::compact::is_pinned;
use crate::{Result, Warning, WarningKind};

/// What to remove.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    pub(super) debug: bool,
    /// Whatever may hold pool indices in places that are not known.
    pub(super) unknown: bool,
}

impl Strip {
    pub(super) fn apply(self, class: &[u8], warnings: &mut Vec<Warning>) -> Result<Vec<u8>> {
        let mut file = ClassFile::parse(class)?;
        let (pool, class) = (&file.constant_pool, file.constant_pool.class_name(file.this_class)?);
        let fields =
            file.fields.iter_mut().map(|own| (&mut own.attributes, Location::Field, Some((own.name, own.descriptor))));
        let methods = file
            .methods
            .iter_mut()
            .map(|own| (&mut own.attributes, Location::Method, Some((own.name, own.descriptor))));
        for (list, location, member) in fields.chain(methods).chain([(&mut file.attributes, Location::Class, None)]) {
            let mut dropped = Vec::new();
            *list = self.list(list, location, pool, &mut dropped)?;
            for name in dropped {
                let separator: &[u8] = if location == Location::Field { b":" } else { b"" };
                let member = member.and_then(|(name, descriptor)| {
                    let parts = [pool.utf8_bytes(name).ok()?, separator, pool.utf8_bytes(descriptor).ok()?];
                    Some(JavaStr::from_bytes(&parts.concat()))
                });
                warnings.push(Warning { class: class.clone(), member, kind: WarningKind::DroppedAttribute(name) });
            }
        }
        Ok(file.to_bytes()?)
    }

    fn list(
        self,
        list: &AttributeList,
        location: Location,
        pool: &ConstantPool,
        dropped: &mut Vec<JavaStr>,
    ) -> Result<AttributeList> {
        let mut kept = AttributeList::with_capacity(list.encoded_len());
        for raw in list.iter().filter(|raw| !(self.debug && raw.kind(pool).is_some_and(is_debug))) {
            let kind = raw.kind(pool).filter(|kind| kind.locations().contains(&location));
            let is_needed = |kind| self.unknown || kind == AttributeKind::Code;
            match kind.filter(|&kind| is_needed(kind)).and_then(|kind| raw.decode_as_kind(kind).ok()) {
                Some(Attribute::Code(mut code)) => {
                    code.attributes = self.list(&code.attributes, Location::Code, pool, dropped)?;
                    kept.push(raw.name(), &code)?;
                }
                Some(Attribute::Record(mut record)) => {
                    for own in record.components.iter_mut() {
                        own.attributes = self.list(&own.attributes, Location::RecordComponent, pool, dropped)?;
                    }
                    kept.push(raw.name(), &record)?;
                }
                None if self.unknown && is_dispensable(raw, kind, pool) => {
                    dropped.push(pool.utf8(raw.name()).unwrap_or_default());
                }
                _ => kept.push_raw(raw.name(), raw.body())?,
            }
        }
        Ok(kept)
    }
}

fn is_debug(kind: AttributeKind) -> bool {
    use AttributeKind::*;
    matches!(
        kind,
        LineNumberTable
            | LocalVariableTable
            | LocalVariableTypeTable
            | CharacterRangeTable
            | SourceFile
            | SourceDebugExtension
            | SourceID
            | CompilationID
    )
}

/// Whether an attribute that cannot be decoded stands in the way of compaction, and a JVM can do without it.
fn is_dispensable(raw: RawAttribute<'_>, kind: Option<AttributeKind>, pool: &ConstantPool) -> bool {
    use AttributeKind::{BootstrapMethods, Code, StackMapTable};
    match kind {
        Some(kind) => !matches!(kind, Code | StackMapTable | BootstrapMethods),
        None => !raw.body().is_empty() && !pool.utf8_bytes(raw.name()).is_ok_and(is_pinned),
    }
}
