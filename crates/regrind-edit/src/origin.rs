//! What the parts of a parsed class remember of it.

use regrind_codec::index::{ClassIndex, Utf8Index};
use regrind_codec::{ClassName, Version};
use regrind_pool::PoolReader;

/// The class that stored bytes came from, which alone gives them their meaning.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) reader: PoolReader,
    pub(crate) version: Version,
    pub(crate) name: ClassName,
    /// The class and its supertypes: a pool may have several constants for each.
    pub(crate) this_class: ClassIndex,
    pub(crate) super_class: ClassIndex,
    pub(crate) interfaces: Vec<ClassIndex>,
    /// How many bytes the fields and methods took.
    pub(crate) members_len: usize,
}

/// Where a member was in its class, for as long as it has the name and descriptor that it had there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StoredMember {
    pub(crate) position: u16,
    pub(crate) name: Utf8Index,
    pub(crate) descriptor: Utf8Index,
}
