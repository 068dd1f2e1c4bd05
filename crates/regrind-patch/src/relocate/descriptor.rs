//! The class names within descriptors and generic signatures. Each result is `None` if nothing changes.

use memchr::{memchr, memchr3};

use super::Relocation;

impl Relocation {
    /// What a `Class` constant names.
    pub(super) fn class_or_array(&self, name: &[u8]) -> Option<Vec<u8>> {
        if name.starts_with(b"[") { self.descriptor(name) } else { self.class(name) }
    }

    /// A field's or a method's descriptor (JVMS 4.3).
    pub(super) fn descriptor(&self, text: &[u8]) -> Option<Vec<u8>> {
        let (mut spliced, mut at) = (Spliced::new(text), 0);
        while let Some(start) = memchr(b'L', &text[at..]).map(|found| at + found + 1) {
            at = start + memchr(b';', &text[start..])?;
            spliced.replace(start, at, self.class(&text[start..at]).as_deref());
        }
        spliced.finish()
    }

    /// A signature of any kind (JVMS 4.7.9.1). Only the names are looked at, so that one which is
    /// malformed elsewhere, as some compilers' are, still follows.
    pub(super) fn signature(&self, text: &[u8]) -> Option<Vec<u8>> {
        let (mut spliced, mut at) = (Spliced::new(text), 0);
        // The binary name of each class type that has begun and not ended.
        let mut open: Vec<Vec<u8>> = Vec::new();
        let mut is_in_parameters = text.starts_with(b"<");
        while let Some(&byte) = text.get(at) {
            let (start, is_outermost) = (at + 1, open.is_empty());
            let name_end = || memchr3(b'<', b'.', b';', &text[start..]).map(|len| start + len);
            let may_be_parameter = is_in_parameters && is_outermost && at > 0 && b"<;".contains(&text[at - 1]);
            at = match byte {
                b'>' if is_outermost => {
                    is_in_parameters = false;
                    start
                }
                _ if may_be_parameter => at + memchr(b':', &text[at..])? + 1,
                b'T' => at + memchr(b';', &text[at..])? + 1,
                b'L' => {
                    let end = name_end()?;
                    spliced.replace(start, end, self.class(&text[start..end]).as_deref());
                    open.push(text[start..end].to_vec());
                    end
                }
                b'.' => {
                    let (end, name) = (name_end()?, open.last_mut()?);
                    name.extend([b"$", &text[start..end]].concat());
                    spliced.replace(start, end, self.simple_name(name, &text[start..end]).as_deref());
                    end
                }
                b';' => open.pop().map(|_| start)?,
                _ => start,
            };
        }
        spliced.finish()
    }

    /// The name in the source of a nested `class`, which was `simple`.
    pub(super) fn simple_name(&self, class: &[u8], simple: &[u8]) -> Option<Vec<u8>> {
        let (outer, new) = (class.strip_suffix(simple)?, self.class(class)?);
        if new.strip_suffix(simple).is_some_and(|before| before.last() == outer.last()) {
            return None;
        }
        // A local class has a number before its name.
        let last = new.rsplit(|byte| b"$/".contains(byte)).next()?;
        Some(Vec::from_iter(last.iter().copied().skip_while(u8::is_ascii_digit))).filter(|name| !name.is_empty())
    }
}

/// A text, copied only once a part of it is replaced.
struct Spliced<'a> {
    text: &'a [u8],
    new: Option<Vec<u8>>,
    copied: usize,
}

impl<'a> Spliced<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self { text, new: None, copied: 0 }
    }

    fn replace(&mut self, start: usize, end: usize, with: Option<&[u8]>) {
        let Some(with) = with else { return };
        let new = self.new.get_or_insert_with(|| Vec::with_capacity(self.text.len() + with.len()));
        new.extend_from_slice(&self.text[self.copied..start]);
        new.extend_from_slice(with);
        self.copied = end;
    }

    fn finish(self) -> Option<Vec<u8>> {
        let mut new = self.new?;
        new.extend_from_slice(&self.text[self.copied..]);
        Some(new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signature(text: &str) -> String {
        let relocation = Relocation::new().rule("a", "z").unwrap().rule("b.O$In", "b.O$Out").unwrap();
        String::from_utf8(relocation.signature(text.as_bytes()).unwrap_or(text.into())).unwrap()
    }

    #[test]
    fn type_variables_are_no_classes() {
        assert_eq!(
            signature("<La:La/X;Ta::La/Y<TLa;>;>(TLa;La;)[La/X;^La/E;"),
            "<La:Lz/X;Ta::Lz/Y<TLa;>;>(TLa;Lz;)[Lz/X;^Lz/E;"
        );
        assert_eq!(signature("<T:TU;L:La/X;>Lab/X<+La/X;*-TT;>;"), "<T:TU;L:Lz/X;>Lab/X<+Lz/X;*-TT;>;");
    }

    #[test]
    fn an_inner_class_goes_by_its_binary_name() {
        assert_eq!(signature("Lb/O<La/X;>.In<La/X;>.Deep;"), "Lb/O<Lz/X;>.Out<Lz/X;>.Deep;");
        assert_eq!(signature("La/O<TT;>.In$1;"), "Lz/O<TT;>.In$1;");
    }

    #[test]
    fn what_breaks_off_is_left() {
        for text in ["La/X", "<La", "La/X;;", ".a;", "La/X<Ta"] {
            assert_eq!(signature(text), text);
        }
    }
}
