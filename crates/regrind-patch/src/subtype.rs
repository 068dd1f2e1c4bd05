//! Whether a class has a supertype.

use foldhash::HashSet;
use regrind_codec::ClassName;
use regrind_edit::{Class, Hierarchy, Result};

/// Whether `is_wanted` holds for a superclass or a superinterface of `class`, as far as `hierarchy` knows them.
pub(crate) fn has_supertype(
    class: &Class,
    hierarchy: &dyn Hierarchy,
    is_wanted: impl Fn(&ClassName) -> bool,
) -> Result<bool> {
    let mut pending: Vec<ClassName> = class.superclass().into_iter().chain(class.interfaces()).cloned().collect();
    let mut seen = HashSet::default();
    while !pending.iter().any(&is_wanted) {
        if pending.is_empty() {
            return Ok(false);
        }
        for name in std::mem::take(&mut pending).into_iter().filter(|name| seen.insert(name.clone())) {
            let info = if name == ClassName::OBJECT { None } else { hierarchy.lookup(&name)? };
            pending.extend(info.into_iter().flat_map(|info| info.superclass.into_iter().chain(info.interfaces)));
        }
    }
    Ok(true)
}
