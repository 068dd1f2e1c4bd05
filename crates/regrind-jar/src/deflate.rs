//! Whole-buffer compression, with one compressor and one decompressor to a thread.

use std::cell::RefCell;
use std::io;

use libdeflater::{CompressionLvl, Compressor, DecompressionError, Decompressor};

use crate::ErrorKind;

/// On class files, libdeflate's level 1 is within 3% of the size of zlib's default level, in half
/// the time of the fastest zlib-rs level that is.
const LEVEL: CompressionLvl = match CompressionLvl::new(1) {
    Ok(level) => level,
    Err(_) => panic!("libdeflate has a level 1"),
};

thread_local! {
    static COMPRESSOR: RefCell<Compressor> = RefCell::new(Compressor::new(LEVEL));
    static DECOMPRESSOR: RefCell<Decompressor> = RefCell::new(Decompressor::new());
}

/// What surrounds a deflate stream.
#[derive(Clone, Copy)]
pub(crate) enum Framing {
    Raw,
    Zlib,
}

pub(crate) fn deflate(data: &[u8]) -> io::Result<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|compressor| {
        let mut packed = vec![0; compressor.deflate_compress_bound(data.len())];
        let len = compressor.deflate_compress(data, &mut packed).map_err(io::Error::other)?;
        packed.truncate(len);
        packed.shrink_to_fit();
        Ok(packed)
    })
}

/// Inflates `packed`, which must give exactly `size` bytes.
pub(crate) fn inflate(packed: &[u8], framing: Framing, size: u64, limit: u64) -> Result<Vec<u8>, ErrorKind> {
    let claimed = match usize::try_from(size) {
        Ok(claimed) if size <= limit => claimed,
        _ => return Err(ErrorKind::EntryTooLarge { size, limit }),
    };
    // A claim is believed as far as is usual; beyond that, the data has to prove it.
    let mut room = claimed.min(packed.len().saturating_add(64).saturating_mul(16));
    loop {
        let mut data = vec![0; room];
        let outcome = DECOMPRESSOR.with_borrow_mut(|decompressor| match framing {
            Framing::Raw => decompressor.deflate_decompress(packed, &mut data),
            Framing::Zlib => decompressor.zlib_decompress(packed, &mut data),
        });
        match outcome {
            Ok(len) if len == claimed => return Ok(data),
            Err(DecompressionError::InsufficientSpace) if room < claimed => {
                room = claimed.min(room.saturating_mul(4));
            }
            Err(DecompressionError::BadData) => {
                return Err(ErrorKind::corrupt("the compressed data is invalid"));
            }
            _ => return Err(wrong_size(size)),
        }
    }
}

pub(crate) fn wrong_size(claimed: u64) -> ErrorKind {
    ErrorKind::Corrupt(format!("the contents are not the {claimed} bytes that the header claims"))
}
