//! The index at the front of a jimage.
//!
//! After the header come a perfect hash table, the offset of each location, the locations and
//! the strings. The hash table is skipped: its keys hold the module, which a lookup lacks.

use std::borrow::Cow;
use std::io::Read;

use crate::ErrorKind;
use crate::catalog::Paths;

const MAGIC: u32 = 0xCAFE_DADA;
const MAJOR_VERSION: u32 = 1;
const HEADER_LEN: usize = 28;

/// The `jrt:` file system's directory listings, which pose as modules.
const PSEUDO_MODULES: [&str; 3] = ["", "modules", "packages"];

/// Paths share their strings, so a small index could spell out gigabytes. A real one spells out
/// less than twice its size.
const MAX_PATH_BYTES_PER_INDEX_BYTE: usize = 32;

/// An image has the byte order of the machine that it is for.
#[derive(Clone, Copy)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub(super) fn from_magic(magic: [u8; 4]) -> Option<Self> {
        [Self::Little, Self::Big].into_iter().find(|order| order.u32(&magic) == Some(MAGIC))
    }

    pub(super) fn u32(self, bytes: &[u8]) -> Option<u32> {
        bytes.first_chunk().map(|&bytes| match self {
            Self::Little => u32::from_le_bytes(bytes),
            Self::Big => u32::from_be_bytes(bytes),
        })
    }

    pub(super) fn u64(self, bytes: &[u8]) -> Option<u64> {
        bytes.first_chunk().map(|&bytes| match self {
            Self::Little => u64::from_le_bytes(bytes),
            Self::Big => u64::from_be_bytes(bytes),
        })
    }
}

/// Where a resource's bytes are. They are known to lie within the file.
pub(super) struct Resource {
    pub(super) offset: u64,
    pub(super) stored_len: usize,
    pub(super) is_compressed: bool,
}

/// Strings in modified UTF-8, each ended by a zero.
pub(super) struct Strings(Vec<u8>);

impl Strings {
    pub(super) fn get(&self, offset: u64) -> Result<Cow<'_, str>, ErrorKind> {
        let decode = || {
            let bytes = self.0.get(usize::try_from(offset).ok()?..)?;
            cesu8::from_java_cesu8(&bytes[..memchr::memchr(0, bytes)?]).ok()
        };
        decode().ok_or_else(|| ErrorKind::corrupt("the image's index has an invalid string"))
    }
}

/// The last string that was asked for. Neighbours share their module, package and extension.
#[derive(Default)]
struct Recent<'a>(Option<(u64, Cow<'a, str>)>);

impl<'a> Recent<'a> {
    fn get(&mut self, strings: &'a Strings, offset: u64) -> Result<&str, ErrorKind> {
        let known = self.0.take().filter(|(own, _)| *own == offset);
        Ok(&self.0.insert(known.map_or_else(|| strings.get(offset).map(|text| (offset, text)), Ok)?).1)
    }
}

pub(super) struct Index {
    pub(super) order: ByteOrder,
    pub(super) strings: Strings,
    pub(super) paths: Paths,
    /// In step with `paths`.
    pub(super) resources: Vec<Resource>,
}

impl Index {
    pub(super) fn read(file: &mut impl Read, file_len: u64) -> Result<Self, ErrorKind> {
        let mut bytes_left = file_len;
        let mut section = |len: u64| {
            bytes_left = bytes_left.checked_sub(len).ok_or_else(truncated)?;
            let mut bytes = vec![0; usize::try_from(len).map_err(|_| truncated())?];
            file.read_exact(&mut bytes)?;
            Ok::<_, ErrorKind>(bytes)
        };
        let header = Header::parse(&section(HEADER_LEN as u64)?)
            .ok_or_else(|| ErrorKind::corrupt("the image has the wrong magic number"))?;
        if header.major_version != MAJOR_VERSION {
            let feature = format!("version {} of the image format", header.major_version);
            return Err(ErrorKind::Unsupported(feature));
        }
        let _hash_table = section(header.table_len)?;
        let offsets = section(header.table_len)?;
        let attributes = section(header.locations_len)?;
        let strings = Strings(section(header.strings_len)?);

        let mut locations = offsets
            .chunks_exact(4)
            .map(|offset| {
                let offset = usize::try_from(header.order.u32(offset)?).ok()?;
                Location::parse(attributes.get(offset..)?)
            })
            .collect::<Option<Vec<_>>>()
            .ok_or_else(|| ErrorKind::corrupt("the image's index has an invalid location"))?;
        // The table is in hash order; the contents go module by module.
        locations.sort_unstable_by_key(|location| (location.offset, location.size, location.base));

        let index_len = offsets.len() + attributes.len() + strings.0.len();
        let max_path_bytes = index_len.saturating_mul(MAX_PATH_BYTES_PER_INDEX_BYTE);
        let (mut paths, mut recent) = (Paths::default(), Default::default());
        let mut resources = Vec::with_capacity(locations.len());
        for location in &locations {
            if location.push_path(&strings, &mut recent, &mut paths)? {
                let resource = location.resource(file_len - bytes_left, file_len);
                resources.push(resource.ok_or_else(truncated)?);
            }
            if paths.byte_len() > max_path_bytes {
                return Err(ErrorKind::corrupt("the image's paths are absurdly long"));
            }
        }
        Ok(Self { order: header.order, strings, paths, resources })
    }
}

fn truncated() -> ErrorKind {
    ErrorKind::corrupt("the image is shorter than its index says")
}

/// Lengths are in bytes.
struct Header {
    order: ByteOrder,
    major_version: u32,
    table_len: u64,
    locations_len: u64,
    strings_len: u64,
}

impl Header {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let order = ByteOrder::from_magic(*bytes.first_chunk()?)?;
        let word = |index: usize| order.u32(bytes.get(4 * index..)?);
        Some(Self {
            order,
            major_version: word(1)? >> 16,
            table_len: 4 * u64::from(word(4)?),
            locations_len: word(5)?.into(),
            strings_len: word(6)?.into(),
        })
    }
}

/// One resource as the index has it. The first four fields are offsets into the strings.
#[derive(Default)]
struct Location {
    module: u64,
    parent: u64,
    base: u64,
    extension: u64,
    /// From the end of the index.
    offset: u64,
    /// Zero if the resource is not compressed.
    compressed_size: u64,
    size: u64,
}

impl Location {
    /// Each attribute is a byte with its kind and length, and then a big-endian number.
    fn parse(mut bytes: &[u8]) -> Option<Self> {
        const KINDS: usize = 32;
        let mut location = Self::default();
        for _ in 0..KINDS {
            let (&tag, rest) = bytes.split_first()?;
            let kind = tag >> 3;
            if kind == 0 {
                return Some(location);
            }
            let (digits, rest) = rest.split_at_checked(usize::from(tag & 7) + 1)?;
            let value = digits.iter().fold(0, |n, &byte| (n << 8) | u64::from(byte));
            match kind {
                1 => location.module = value,
                2 => location.parent = value,
                3 => location.base = value,
                4 => location.extension = value,
                5 => location.offset = value,
                6 => location.compressed_size = value,
                7 => location.size = value,
                // A later minor version may add kinds.
                _ => {}
            }
            bytes = rest;
        }
        None
    }

    /// Adds `module/parent/base.extension`, and returns true, unless this is no real resource.
    fn push_path<'a>(
        &self,
        strings: &'a Strings,
        [module, parent, extension]: &mut [Recent<'a>; 3],
        paths: &mut Paths,
    ) -> Result<bool, ErrorKind> {
        let module = module.get(strings, self.module)?;
        if PSEUDO_MODULES.contains(&module) {
            return Ok(false);
        }
        let parent = parent.get(strings, self.parent)?;
        let base = strings.get(self.base)?;
        let extension = extension.get(strings, self.extension)?;
        let slash = if parent.is_empty() { "" } else { "/" };
        let dot = if extension.is_empty() { "" } else { "." };
        paths.push([module, "/", parent, slash, &base, dot, extension]);
        Ok(true)
    }

    fn resource(&self, index_end: u64, file_len: u64) -> Option<Resource> {
        let is_compressed = self.compressed_size != 0;
        let stored_len = if is_compressed { self.compressed_size } else { self.size };
        let offset = index_end.checked_add(self.offset)?;
        (offset.checked_add(stored_len)? <= file_len).then_some(Resource {
            offset,
            stored_len: stored_len.try_into().ok()?,
            is_compressed,
        })
    }
}
