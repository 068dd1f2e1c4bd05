//! Finding a constant in a pool by its content.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use indexmap::map::RawEntryApiV1;
use indexmap::map::raw_entry_v1::RawEntryMut;
use regrind_codec::index::{BootstrapIndex, PoolIndex};
use regrind_codec::{ConstantKind, ConstantPool};

use crate::key::Key;

/// Hashing the constants of a kind costs about as much as this many scans for one of them.
const fn scans_before_hashing(kind: ConstantKind) -> u8 {
    match kind {
        ConstantKind::Utf8 => 32,
        ConstantKind::Class => 3,
        _ => 1,
    }
}

/// Most edits add a few constants, and hashing a whole pool takes longer than parsing its class.
/// So each kind of constant is scanned at first, and hashed only once it has been asked for often.
#[derive(Clone, Default)]
pub(crate) struct Lookup {
    /// By the tag of each kind.
    scans: [u8; 32],
    /// The first index of each constant of a hashed kind, under the hash of its [`Key`].
    hashed: IndexMap<PoolIndex, (), RandomState>,
    /// For each bootstrap method, the first that equals it.
    pub(crate) first_equal: Vec<BootstrapIndex>,
}

impl Lookup {
    #[inline]
    fn is_hashed(&self, kind: ConstantKind) -> bool {
        self.scans[usize::from(kind.to_byte())] > scans_before_hashing(kind)
    }

    /// The hash of `key`, if constants of its kind are hashed.
    #[inline]
    pub(crate) fn hash(&self, key: &Key<'_>) -> Option<u64> {
        self.is_hashed(key.kind).then(|| self.hashed.hasher().hash_one(key))
    }

    /// The first constant with this key, which has this [`hash`](Self::hash).
    #[inline]
    pub(crate) fn find_hashed(&self, pool: &ConstantPool, key: &Key<'_>, hash: u64) -> Option<PoolIndex> {
        let is_match = |index: &PoolIndex| Key::at(pool, &self.first_equal, *index).as_ref() == Some(key);
        self.hashed.raw_entry_v1().from_hash(hash, is_match).map(|(index, ())| *index)
    }

    /// The first constant with this key, whose kind is not hashed so far.
    #[inline]
    pub(crate) fn find_unhashed(&mut self, pool: &ConstantPool, key: &Key<'_>) -> Option<PoolIndex> {
        self.scans[usize::from(key.kind.to_byte())] += 1;
        let Some(hash) = self.hash(key) else { return self.scan(pool, key) };
        self.hash_all(pool, key.kind);
        self.find_hashed(pool, key, hash)
    }

    /// Takes note of a constant that equals no other so far.
    #[inline]
    pub(crate) fn add(&mut self, hash: u64, index: PoolIndex) {
        if let RawEntryMut::Vacant(vacant) = self.hashed.raw_entry_mut_v1().from_hash(hash, |_| false) {
            vacant.insert_hashed_nocheck(hash, index, ());
        }
    }

    /// Forgets the constants behind the first `slots`.
    pub(crate) fn truncate(&mut self, slots: usize) {
        self.hashed.retain(|index, ()| usize::from(index.0) <= slots);
    }

    fn scan(&self, pool: &ConstantPool, key: &Key<'_>) -> Option<PoolIndex> {
        match key.as_text() {
            Some(text) if key.kind == ConstantKind::Utf8 => pool.find_utf8(text).map(PoolIndex::from),
            Some(text) => pool.find_named(key.kind, text),
            None => {
                pool.indices_of(key.kind).find(|&index| Key::at(pool, &self.first_equal, index).as_ref() == Some(key))
            }
        }
    }

    #[inline(never)]
    fn hash_all(&mut self, pool: &ConstantPool, kind: ConstantKind) {
        self.hashed.reserve(pool.slots() / if kind == ConstantKind::Utf8 { 1 } else { 8 } + 16);
        for index in pool.indices_of(kind) {
            let Some(key) = Key::at(pool, &self.first_equal, index) else { continue };
            let hash = self.hashed.hasher().hash_one(key);
            let is_match = |index: &PoolIndex| Key::at(pool, &self.first_equal, *index) == Some(key);
            if let RawEntryMut::Vacant(vacant) = self.hashed.raw_entry_mut_v1().from_hash(hash, is_match) {
                vacant.insert_hashed_nocheck(hash, index, ());
            }
        }
    }
}
