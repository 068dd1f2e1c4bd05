//! A JDK's `lib/modules` file, in the jimage format: an index, and then the resources.
//!
//! The format has no specification; `jdk.internal.jimage` in the JDK is its definition.

mod index;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rawzip::{FileReader, ReaderAt};

use self::index::{ByteOrder, Index, Resource, Strings};
use crate::ErrorKind;
use crate::catalog::Catalog;
use crate::deflate::{self, Framing};
use crate::names::Modules;

/// Opens the header of each layer of compression around a resource.
const LAYER_MAGIC: u32 = 0xCAFE_FAFA;
const LAYER_HEADER_LEN: usize = 29;

/// jlink has two compressors, and applies each at most once.
const MAX_LAYERS: usize = 2;

pub(crate) fn path_in(home: &Path) -> PathBuf {
    home.join("lib").join("modules")
}

pub(crate) fn is_jdk_home(home: &Path) -> bool {
    let image = path_in(home);
    let has_magic = || {
        let mut magic = [0; 4];
        let read = File::open(&image).and_then(|mut file| file.read_exact(&mut magic));
        read.is_ok() && ByteOrder::from_magic(magic).is_some()
    };
    // With `release` beside it, a damaged image is reported, not taken for just another file.
    image.is_file() && (home.join("release").is_file() || has_magic())
}

pub(crate) struct Image {
    pub(crate) catalog: Catalog,
    resources: Vec<Resource>,
    strings: Strings,
    order: ByteOrder,
    /// Reads at an offset on every system, so threads need no lock.
    file: FileReader,
}

impl Image {
    pub(crate) fn open(path: &Path) -> Result<Self, ErrorKind> {
        let mut file = File::open(path)?;
        let file_len = file.metadata()?.len();
        let index = Index::read(&mut file, file_len)?;
        Ok(Self {
            catalog: Catalog::new(index.paths, Modules::All),
            resources: index.resources,
            strings: index.strings,
            order: index.order,
            file: file.into(),
        })
    }

    pub(crate) fn read(&self, index: usize, limit: u64) -> Result<Vec<u8>, ErrorKind> {
        let resource = &self.resources[index];
        let mut data = vec![0; resource.stored_len];
        self.file.read_exact_at(&mut data, resource.offset)?;
        if !resource.is_compressed {
            return Ok(data);
        }
        for _ in 0..MAX_LAYERS {
            let layer = Layer::parse(&data, self.order)
                .ok_or_else(|| ErrorKind::corrupt("the compression header is invalid"))?;
            let compressor = self.strings.get(layer.compressor.into())?;
            if compressor != "zip" {
                let feature = format!("jlink's {} compression", compressor.escape_debug());
                return Err(ErrorKind::Unsupported(feature));
            }
            let inflated = deflate::inflate(layer.packed, Framing::Zlib, layer.size, limit)?;
            if layer.is_innermost {
                return Ok(inflated);
            }
            data = inflated;
        }
        Err(ErrorKind::corrupt("compressed too many times over"))
    }
}

/// One compressor's output.
struct Layer<'a> {
    size: u64,
    /// The compressor's name, as an offset into the strings.
    compressor: u32,
    is_innermost: bool,
    packed: &'a [u8],
}

impl<'a> Layer<'a> {
    fn parse(data: &'a [u8], order: ByteOrder) -> Option<Self> {
        let (header, packed) = data.split_first_chunk::<LAYER_HEADER_LEN>()?;
        (order.u32(header)? == LAYER_MAGIC).then_some(Self {
            size: order.u64(&header[12..])?,
            compressor: order.u32(&header[20..])?,
            is_innermost: header[28] != 0,
            packed,
        })
    }
}
