//! Names with wildcards.

use std::fmt;

use regrind_codec::JavaStr;
use wildmatch::WildMatch;

/// A pattern for a name or a descriptor.
///
/// `*` stands for any text, slashes included, and `?` for one character. All else stands for itself,
/// `$`, `<`, `[` and `(` too, except that a dot is taken for a slash.
///
/// ```
/// use regrind_patch::Glob;
///
/// assert!(Glob::new("java.util.*$Entry").matches("java/util/Map$Entry"));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Glob(WildMatch);

impl Glob {
    /// The glob that `pattern` spells.
    pub fn new(pattern: &str) -> Self {
        Self(WildMatch::new(&pattern.replace('.', "/")))
    }

    /// Whether it matches all of `text`.
    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text)
    }

    /// Whether it matches all of a name from a class file.
    pub fn matches_name(&self, name: &JavaStr) -> bool {
        self.matches(&name.to_str().unwrap_or_else(|_| name.to_string().into()))
    }
}

impl From<&str> for Glob {
    fn from(pattern: &str) -> Self {
        Self::new(pattern)
    }
}

impl From<&String> for Glob {
    fn from(pattern: &String) -> Self {
        Self::new(pattern)
    }
}

impl From<String> for Glob {
    fn from(pattern: String) -> Self {
        Self::new(&pattern)
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
