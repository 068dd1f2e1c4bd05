//! Writes a zip by splicing new contents into the bytes of an old one.
//!
//! `rawzip`'s writer will not do. It cannot copy an entry's headers, so untouched entries would
//! change; and it gives every file a data descriptor, which `JarInputStream` refuses on a stored
//! entry.

use std::io::{self, Write};

use super::fields::{self, Summary};
use super::{Method, Zip, to_usize};
use crate::{ErrorKind, deflate};

/// New contents for an entry, ready to be written.
pub(crate) struct Replacement {
    local_header: Vec<u8>,
    packed: Vec<u8>,
    summary: Summary,
}

impl Replacement {
    /// Packs `data` as entry `index` is packed. Returns `None` if the entry already holds it.
    pub(crate) fn new(zip: &Zip, index: usize, data: Vec<u8>) -> Result<Option<Self>, ErrorKind> {
        let member = &zip.members[index];
        let (crc, size) = (libdeflater::crc32(&data), data.len() as u64);
        if (crc, size) == (member.crc, zip.claimed_size(index)) && zip.read(index).is_ok_and(|old| old == data) {
            return Ok(None);
        }
        let packed = match member.method()? {
            Method::Stored => data,
            Method::Deflated => deflate::deflate(&data)?,
        };
        let summary = Summary { crc, size, packed_size: packed.len() as u64 };
        let (data_start, _) = zip.local(member)?.compressed_data_range();
        let mut local_header = zip.body()[member.local_offset..to_usize(data_start)].to_vec();
        fields::set_local_summary(&mut local_header, summary)?;
        Ok(Some(Self { local_header, packed, summary }))
    }
}

/// The indices of a zip's entries in the order of their bytes, which the central directory need
/// not follow. Each entry is known to end before the next begins.
pub(crate) struct FileOrder(Vec<usize>);

impl FileOrder {
    /// Fails with the index of an entry that cannot be moved on its own.
    pub(crate) fn of(zip: &Zip) -> Result<Self, (usize, ErrorKind)> {
        let mut indices = Vec::from_iter(0..zip.members.len());
        indices.sort_by_key(|&index| zip.members[index].local_offset);
        let order = Self(indices);
        for (position, &index) in order.0.iter().enumerate() {
            let member = &zip.members[index];
            // An entry that cannot be read can still be carried along.
            let end = match zip.local(member) {
                Ok(local) => to_usize(local.compressed_data_range().1),
                Err(_) => member.local_offset,
            };
            if end > order.start(zip, position + 1) {
                let problem = "the entry overlaps what follows it";
                return Err((index, ErrorKind::corrupt(problem)));
            }
        }
        Ok(order)
    }

    pub(crate) fn indices(&self) -> &[usize] {
        &self.0
    }

    /// Where the entry at `position` starts; after the last, the central directory does.
    fn start(&self, zip: &Zip, position: usize) -> usize {
        match self.0.get(position) {
            Some(&index) => zip.members[index].local_offset,
            None => zip.trailer.directory.start,
        }
    }
}

/// Takes the entries of a zip one by one, in their [`FileOrder`].
pub(crate) struct Splicer<'a, W> {
    zip: &'a Zip,
    order: &'a FileOrder,
    /// How many entries have been written.
    position: usize,
    /// A copy of the central directory, mended as the entries go by.
    directory: Vec<u8>,
    out: W,
    /// Counts from the same origin as the input's offsets.
    offset: u64,
}

impl<'a, W: Write> Splicer<'a, W> {
    /// Writes whatever precedes the first entry, such as a launch script.
    pub(crate) fn start(zip: &'a Zip, order: &'a FileOrder, mut out: W) -> io::Result<Self> {
        let body = zip.archive.get_ref();
        let first = order.start(zip, 0);
        out.write_all(&body.file[..body.origin + first])?;
        Ok(Self {
            zip,
            order,
            position: 0,
            directory: zip.body()[zip.trailer.directory.clone()].to_vec(),
            out,
            offset: first as u64,
        })
    }

    /// Writes the next entry. With no replacement, that is every byte up to the entry after it.
    pub(crate) fn push(&mut self, replacement: Option<Replacement>) -> Result<(), ErrorKind> {
        let zip = self.zip;
        let member = &zip.members[self.order.0[self.position]];
        self.position += 1;
        let record = &mut self.directory[member.central_offset - zip.trailer.directory.start..];
        fields::set_local_offset(record, self.offset)?;
        match replacement {
            Some(new) => {
                fields::set_central_summary(record, new.summary)?;
                self.write(&new.local_header)?;
                self.write(&new.packed)
            }
            None => {
                let next = self.order.start(zip, self.position);
                self.write(&zip.body()[member.local_offset..next])
            }
        }
    }

    /// Writes the central directory and what follows it.
    pub(crate) fn finish(mut self) -> Result<(), ErrorKind> {
        let trailer = self.zip.trailer.moved(self.zip.body(), self.offset)?;
        self.out.write_all(&self.directory)?;
        self.out.write_all(&trailer)?;
        Ok(self.out.flush()?)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), ErrorKind> {
        self.offset += bytes.len() as u64;
        Ok(self.out.write_all(bytes)?)
    }
}
