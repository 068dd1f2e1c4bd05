//! How many matches a patch expects.

use std::fmt;

/// How many matches are expected. A number converts to exactly that many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Count {
    /// This many.
    Exactly(usize),
    /// This many or more.
    AtLeast(usize),
}

impl Count {
    /// One or more: a patch that matches nothing is a mistake, unless it says otherwise.
    pub const SOME: Self = Self::AtLeast(1);
    /// Any number, even none.
    pub const ANY: Self = Self::AtLeast(0);

    /// Whether `found` matches are as expected.
    pub fn admits(self, found: usize) -> bool {
        match self {
            Self::Exactly(count) => found == count,
            Self::AtLeast(count) => found >= count,
        }
    }
}

impl From<usize> for Count {
    fn from(count: usize) -> Self {
        Self::Exactly(count)
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(count) => write!(f, "exactly {count}"),
            Self::AtLeast(count) => write!(f, "at least {count}"),
        }
    }
}
