//! Writing a copy of an archive with some entries replaced.

mod batches;
mod tree;

use std::io::{BufWriter, Write};
use std::path::Path;

use self::tree::Tree;
use crate::archive::Source;
use crate::error::At;
use crate::staged::{Shape, create_like};
use crate::zip::{FileOrder, Replacement, Splicer, Zip};
use crate::{Archive, ArchiveKind, Entry, Error, ErrorKind, Staged};

const WRITE_BUFFER_LEN: usize = 256 << 10;

impl Archive {
    /// Calls `edit` on every entry, on the current rayon pool, and stages the result for `output`.
    ///
    /// `edit` returns the entry's new contents, or `None` to keep it, and a value of its own.
    /// Those values come back in the order of [`entries`](Self::entries). Nothing at `output`
    /// changes until the [`Staged`] is committed, and `output` may be the archive's own path.
    ///
    /// The output is of the archive's kind, except that a jmod or a JDK becomes a directory. It
    /// is the same bytes on any number of threads. In a jar, an entry that is kept, or is given
    /// the contents that it had, is copied as it is; a changed one keeps its compression method,
    /// times, extra fields, mode and comment. A jar with no changes is copied byte for byte.
    ///
    /// # Errors
    ///
    /// If `edit` fails, if an entry of a [signed](Self::is_signed) jar would change, if part of a
    /// directory cannot be listed, if an entry cannot safely become a file, or if the output
    /// cannot be written. Of the errors for several entries, the first entry's is returned.
    pub fn rewrite<'a, T, E>(
        &'a self,
        output: impl AsRef<Path>,
        edit: impl Fn(Entry<'a>) -> Result<(Option<Vec<u8>>, T), E> + Sync,
    ) -> Result<(Staged, Vec<T>), E>
    where
        T: Send,
        E: From<Error> + Send,
    {
        let shape = match self.kind() {
            ArchiveKind::ClassFile | ArchiveKind::Jar => Shape::File,
            ArchiveKind::Directory | ArchiveKind::Jmod | ArchiveKind::Jdk => Shape::Directory,
        };
        let staged = Staged::new(output.as_ref(), shape, self.path())?;
        let values = match (&self.source, shape) {
            (Source::ClassFile { bytes, .. }, _) => {
                let (new, value) = edit(self.entry(0))?;
                create_like(staged.draft(), self.path())
                    .and_then(|mut file| file.write_all(new.as_ref().unwrap_or(bytes)))
                    .at(staged.path())?;
                vec![value]
            }
            (Source::Zip(zip), Shape::File) => self.rewrite_jar(zip, &staged, edit)?,
            _ => self.rewrite_tree(&staged, edit)?,
        };
        Ok((staged, values))
    }

    fn rewrite_jar<'a, T: Send, E: From<Error> + Send>(
        &'a self,
        zip: &Zip,
        staged: &Staged,
        edit: impl Fn(Entry<'a>) -> Result<(Option<Vec<u8>>, T), E> + Sync,
    ) -> Result<Vec<T>, E> {
        let order = FileOrder::of(zip).map_err(|(index, kind)| self.entry(index).error(kind))?;
        let is_signed = zip.is_signed();
        let pack = |index, data| match Replacement::new(zip, index, data)? {
            Some(_) if is_signed => Err(ErrorKind::Signed),
            replacement => Ok(replacement),
        };

        let output = staged.path();
        let file = create_like(staged.draft(), self.path()).at(output)?;
        let out = BufWriter::with_capacity(WRITE_BUFFER_LEN, file);
        let mut splicer = Splicer::start(zip, &order, out).at(output)?;
        let values = batches::run(
            order.indices(),
            |index| zip.claimed_size(index),
            |index| {
                let entry = self.entry(index);
                let (new, value) = edit(entry)?;
                let replacement = new.map_or(Ok(None), |data| pack(index, data));
                Ok::<_, E>((replacement.map_err(|kind| entry.error(kind))?, value))
            },
            |replacement| Ok(splicer.push(replacement).at(output)?),
        )?;
        splicer.finish().at(output)?;
        Ok(values)
    }

    fn rewrite_tree<'a, T: Send, E: From<Error> + Send>(
        &'a self,
        staged: &Staged,
        edit: impl Fn(Entry<'a>) -> Result<(Option<Vec<u8>>, T), E> + Sync,
    ) -> Result<Vec<T>, E> {
        let tree = Tree::prepare(self, staged)?;
        // Files have no order, so each thread writes its own, and nothing waits in memory.
        batches::run(
            &Vec::from_iter(0..self.len()),
            |_| 0,
            |index| {
                let entry = self.entry(index);
                let (new, value) = edit(entry)?;
                Ok((tree.write(entry, new)?, value))
            },
            |()| Ok(()),
        )
    }
}
