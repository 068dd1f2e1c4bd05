//! A jar's manifest.

/// The manifest of a jar, as its bytes. What is not changed in it stays as it is.
///
/// ```
/// let manifest = regrind_jar::Manifest::new().with_main_class("demo/Main");
/// assert_eq!(manifest.into_bytes(), b"Manifest-Version: 1.0\r\nMain-Class: demo.Main\r\n\r\n");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Manifest(Vec<u8>);

const MAIN_CLASS: &str = "Main-Class:";
const LINE_END: &[u8] = b"\r\n";

/// The most bytes that a line may have.
const LINE_LEN: usize = 72;

impl Manifest {
    /// Where a jar has it.
    pub const PATH: &str = "META-INF/MANIFEST.MF";

    /// A manifest that gives only its version.
    pub fn new() -> Self {
        Self(b"Manifest-Version: 1.0\r\n\r\n".into())
    }

    /// The manifest with these bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// Its bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    /// This manifest, with `class` as the one that `java -jar` runs.
    pub fn with_main_class(self, class: &str) -> Self {
        let (mut bytes, mut rest, mut is_old_value) = (Vec::new(), &self.0[..], false);
        // The main section ends at the first empty line.
        while let (line @ [_, ..], end, others) = split_line(rest) {
            let is_main_class =
                line.get(..MAIN_CLASS.len()).is_some_and(|name| name.eq_ignore_ascii_case(MAIN_CLASS.as_bytes()));
            is_old_value = is_main_class || is_old_value && line.starts_with(b" ");
            if !is_old_value {
                bytes.extend([line, if end.is_empty() { LINE_END } else { end }].concat());
            }
            rest = others;
        }
        let mut header = format!("{MAIN_CLASS} {}", class.replace('/', "."));
        while let Some(cut) = (0..=LINE_LEN).rfind(|&cut| header.len() > LINE_LEN && header.is_char_boundary(cut)) {
            bytes.extend([&header.as_bytes()[..cut], LINE_END].concat());
            header.replace_range(..cut, " ");
        }
        bytes.extend([header.as_bytes(), LINE_END, if rest.is_empty() { LINE_END } else { rest }].concat());
        Self(bytes)
    }
}

impl Default for Manifest {
    fn default() -> Self {
        Self::new()
    }
}

/// The first line, its line end, and the rest.
fn split_line(text: &[u8]) -> (&[u8], &[u8], &[u8]) {
    let (line, rest) = text.split_at(text.iter().take_while(|byte| !LINE_END.contains(byte)).count());
    let (end, rest) = rest.split_at(if rest.starts_with(LINE_END) { LINE_END.len() } else { rest.len().min(1) });
    (line, end, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_main_class(manifest: &str, class: &str) -> String {
        String::from_utf8(Manifest::from_bytes(manifest.into()).with_main_class(class).into_bytes()).unwrap()
    }

    #[test]
    fn the_old_main_class_goes_with_its_continuation_and_other_sections_stay() {
        let manifest = "main-class: old.\n Main\nBuilt-By: me\n\nName: a\nMain-Class: kept\n";
        assert_eq!(with_main_class(manifest, "New"), "Built-By: me\nMain-Class: New\r\n\nName: a\nMain-Class: kept\n");
    }

    #[test]
    fn a_last_line_without_an_end_gets_one() {
        assert_eq!(with_main_class("A: b", "New"), "A: b\r\nMain-Class: New\r\n\r\n");
    }

    #[test]
    fn a_long_name_is_wrapped_between_characters() {
        let name = format!("a{}", "é".repeat(100));
        let manifest = with_main_class("", &name);
        assert!(manifest.lines().all(|line| line.len() <= LINE_LEN));
        assert_eq!(manifest.replace("\r\n ", ""), format!("Main-Class: {name}\r\n\r\n"));
    }
}
