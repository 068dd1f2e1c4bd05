//! Adds entries to the end of a finished zip.

use rayon::prelude::*;

use super::fields::{SEE_ZIP64, narrow};
use super::{LOCAL_MAGIC, Zip};
use crate::{ErrorKind, deflate};

/// A zip without entries: an end record in which every field is zero.
pub(crate) const EMPTY: &[u8; 22] = b"PK\x05\x06\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";

const CENTRAL_MAGIC: &[u8] = b"PK\x01\x02";
const DEFLATE_VERSION: u16 = 20;
const ZIP64_VERSION: u16 = 45;
const UTF8_NAME: u16 = 1 << 11;
const DEFLATED: u16 = 8;

/// 1 February 1980, so that the output is the same on any day. The format's first day, a month
/// earlier, is out of range in some time zones.
const DATE: u16 = 2 << 5 | 1;

/// The little-endian bytes of each number, joined.
macro_rules! fields {
    ($($number:expr),*) => {
        [$( &$number.to_le_bytes()[..] ),*].concat()
    };
}

/// The whole file of `zip`, with `entries` behind its own, whose bytes stay as they are.
pub(crate) fn appended(zip: &Zip, entries: &[(String, Vec<u8>)]) -> Result<Vec<u8>, ErrorKind> {
    let body = zip.archive.get_ref();
    let mut file = body.file[..body.origin + zip.trailer.directory.start].to_vec();
    let mut directory = zip.body()[zip.trailer.directory.clone()].to_vec();
    let packed: Vec<_> = entries.par_iter().map(|(_, data)| deflate::deflate(data)).collect();

    for ((path, data), packed) in entries.iter().zip(packed) {
        let (packed, offset) = (packed?, narrow((file.len() - body.origin) as u64)?);
        let name_len = u16::try_from(path.len()).map_err(|_| ErrorKind::UnsafeName)?;
        let (crc, packed_size, size) =
            (libdeflater::crc32(data), narrow(packed.len() as u64)?, narrow(data.len() as u64)?);
        // No time of day, and no extra field.
        let common =
            fields!(DEFLATE_VERSION, UTF8_NAME, DEFLATED, 0_u16, DATE, crc, packed_size, size, name_len, 0_u16);
        file.extend([LOCAL_MAGIC, &common, path.as_bytes(), &packed].concat());
        // No comment, the first disk, and no attributes of either kind.
        let place = fields!(0_u16, 0_u16, 0_u16, 0_u32, offset);
        directory.extend([CENTRAL_MAGIC, &DEFLATE_VERSION.to_le_bytes(), &common, &place, path.as_bytes()].concat());
    }

    let (count, offset) = (zip.members.len() + entries.len(), file.len() - body.origin);
    file.extend(&directory);
    file.extend(trailer(count as u64, offset as u64, directory.len() as u64, zip.archive.comment().as_bytes()));
    Ok(file)
}

/// The records that end a zip whose central directory has `count` entries, and `len` bytes from `offset` on.
fn trailer(count: u64, offset: u64, len: u64, comment: &[u8]) -> Vec<u8> {
    let short_count = u16::try_from(count).unwrap_or(u16::MAX);
    let [short_offset, short_len] = [offset, len].map(|value| narrow(value).unwrap_or(SEE_ZIP64));
    let mut records = Vec::new();
    if short_count == u16::MAX || [short_offset, short_len].contains(&SEE_ZIP64) {
        let end64 = fields!(ZIP64_VERSION, ZIP64_VERSION, 0_u32, 0_u32, count, count, len, offset);
        records.extend([b"PK\x06\x06", &fields!(end64.len() as u64)[..], &end64].concat());
        records.extend([b"PK\x06\x07", &fields!(0_u32, offset + len, 1_u32)[..]].concat());
    }
    let comment_len = u16::try_from(comment.len()).unwrap_or(u16::MAX);
    let end = fields!(0_u16, 0_u16, short_count, short_count, short_len, short_offset, comment_len);
    records.extend([&EMPTY[..4], &end, comment].concat());
    records
}
