//! The records that end a zip, and say where its central directory is.
//!
//! `rawzip` finds them, but does not tell where their fields are, and loses the zip64 record
//! when a launch script has been put in front of a finished zip.

use std::ops::Range;

use rawzip::ZipArchive;

use super::fields::{SEE_ZIP64, little_endian, narrow, put, u16_at, u32_at, u64_at};
use super::{EMPTY, JMOD_MAGIC, LOCAL_MAGIC};
use crate::ErrorKind;

/// The end of central directory record.
mod end {
    pub(super) const DIRECTORY_LEN: usize = 12;
    pub(super) const DIRECTORY_OFFSET: usize = 16;
    pub(super) const COMMENT_LEN: usize = 20;
    pub(super) const LEN: usize = 22;
}

/// The zip64 end of central directory record.
mod end64 {
    pub(super) const MAGIC: &[u8] = b"PK\x06\x06";
    /// The length of everything after this field, which ends at `REST`.
    pub(super) const REST_LEN: usize = 4;
    pub(super) const REST: usize = 12;
    pub(super) const DIRECTORY_LEN: usize = 40;
    pub(super) const DIRECTORY_OFFSET: usize = 48;
    pub(super) const LEN: usize = 56;
    pub(super) const VERSION: u16 = 45;
}

/// Sits between the two, and points at the zip64 record.
mod locator {
    pub(super) const MAGIC: &[u8] = b"PK\x06\x07";
    pub(super) const END64_OFFSET: usize = 8;
    pub(super) const LEN: usize = 20;
}

/// Everything from the end of the central directory to the end of the file.
pub(super) struct Trailer {
    pub(super) directory: Range<usize>,
    /// The length of the zip64 record and its locator, which come first; zero without them.
    zip64_len: usize,
}

impl Trailer {
    /// Finds the trailer, and the position in `file` that the zip's offsets count from.
    pub(super) fn locate(file: &[u8]) -> Result<(usize, Self), ErrorKind> {
        let end = match ZipArchive::from_slice(file) {
            Ok(archive) => Some(archive.eocd_offset()),
            Err(error) => error.eocd_offset(),
        };
        let starts_as_zip = file.starts_with(LOCAL_MAGIC) || file.starts_with(JMOD_MAGIC);
        match end.and_then(|end| Self::parse(file, end.try_into().ok()?)) {
            Some(found) => Ok(found),
            None if starts_as_zip || end.is_some() => {
                Err(ErrorKind::corrupt("the end of the zip is missing or invalid"))
            }
            None => Err(ErrorKind::NotAnArchive),
        }
    }

    fn parse(file: &[u8], end: usize) -> Option<(usize, Self)> {
        let (start, len, offset) = match find_end64(file, end) {
            Some(start) => {
                (start, u64_at(file, start + end64::DIRECTORY_LEN)?, u64_at(file, start + end64::DIRECTORY_OFFSET)?)
            }
            None => {
                (end, u32_at(file, end + end::DIRECTORY_LEN)?.into(), u32_at(file, end + end::DIRECTORY_OFFSET)?.into())
            }
        };
        let (len, offset) = (usize::try_from(len).ok()?, usize::try_from(offset).ok()?);
        // As a JVM does: the directory ends at the trailer, and any surplus before it is a prefix.
        let origin = start.checked_sub(len)?.checked_sub(offset)?;

        // What is left of a truncated fat jar ends with the trailer of a jar stored inside it.
        let zip_end = end + end::LEN + usize::from(u16_at(file, end + end::COMMENT_LEN)?);
        if origin > 0 && file.starts_with(LOCAL_MAGIC) && zip_end != file.len() {
            return None;
        }
        let trailer = Self { directory: offset..offset + len, zip64_len: end - start };
        Some((origin, trailer))
    }

    /// The trailer of `body`, for the same central directory moved to `offset`.
    pub(super) fn moved(&self, body: &[u8], offset: u64) -> Result<Vec<u8>, ErrorKind> {
        let mut bytes = body[self.directory.end..].to_vec();
        let field = self.zip64_len + end::DIRECTORY_OFFSET;
        if self.zip64_len == 0 {
            put(&mut bytes, field, narrow(offset)?.to_le_bytes());
            return Ok(bytes);
        }
        if u32_at(&bytes, field) != Some(SEE_ZIP64) {
            let short = narrow(offset).unwrap_or(SEE_ZIP64);
            put(&mut bytes, field, short.to_le_bytes());
        }
        put(&mut bytes, end64::DIRECTORY_OFFSET, offset.to_le_bytes());
        let pointer = self.zip64_len - locator::LEN + locator::END64_OFFSET;
        let end64_offset = offset + self.directory.len() as u64;
        put(&mut bytes, pointer, end64_offset.to_le_bytes());
        Ok(bytes)
    }
}

/// The records that end a zip whose central directory has `count` entries, and `len` bytes from `offset` on.
pub(super) fn new(count: u64, offset: u64, len: u64, comment: &[u8]) -> Vec<u8> {
    let short_count = u16::try_from(count).unwrap_or(u16::MAX);
    let [short_offset, short_len] = [offset, len].map(|value| narrow(value).unwrap_or(SEE_ZIP64));
    let mut records = Vec::new();
    if short_count == u16::MAX || [short_offset, short_len].contains(&SEE_ZIP64) {
        let rest = little_endian!(end64::VERSION, end64::VERSION, 0_u32, 0_u32, count, count, len, offset);
        records.extend([end64::MAGIC, &little_endian!(rest.len() as u64), &rest].concat());
        records.extend([locator::MAGIC, &little_endian!(0_u32, offset + len, 1_u32)].concat());
    }
    let comment_len = u16::try_from(comment.len()).unwrap_or(u16::MAX);
    let end = little_endian!(0_u16, 0_u16, short_count, short_count, short_len, short_offset, comment_len);
    records.extend([&EMPTY[..4], &end, comment].concat());
    records
}

/// The position of the zip64 record that goes with the end record at `end`.
fn find_end64(file: &[u8], end: usize) -> Option<usize> {
    let locator = end.checked_sub(locator::LEN)?;
    if !file.get(locator..)?.starts_with(locator::MAGIC) {
        return None;
    }
    let fills_up_to_locator = |&start: &usize| {
        file.get(start..locator).is_some_and(|record| {
            record.len() >= end64::LEN
                && record.starts_with(end64::MAGIC)
                && u64_at(record, end64::REST_LEN) == Some((record.len() - end64::REST) as u64)
        })
    };
    // The locator is wrong by the length of a prefix, but the record is rarely of another size.
    let declared = u64_at(file, locator + locator::END64_OFFSET)?.try_into();
    [declared.ok(), locator.checked_sub(end64::LEN)].into_iter().flatten().find(fills_up_to_locator)
}
