//! How many matches a patch expects, and how many it has.

use std::fmt;
use std::ops::{Add, AddAssign};

use regrind_edit::Result;

use crate::PatchError;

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

/// How often a verb matched. Those of several verbs, or of several classes, add up, and each verb
/// keeps its own count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use = "a patch that matches nothing is a mistake: call `some` or `expect`, or return this from the run over a jar"]
pub struct Matched(Vec<(String, usize)>);

impl Matched {
    /// Says that the search for `what` had `count` matches.
    pub fn new(what: impl fmt::Display, count: usize) -> Self {
        Self(vec![(what.to_string(), count)])
    }

    /// How many matches there are in all.
    pub fn count(&self) -> usize {
        self.0.iter().map(|(_, count)| count).sum()
    }

    /// Checks that each verb matched at least once, and returns the count.
    ///
    /// # Errors
    /// If one did not.
    pub fn some(&self) -> Result<usize> {
        self.expect(Count::SOME)
    }

    /// Checks the count, and returns it. Unless none is `expected` to do, each verb must have a match.
    ///
    /// # Errors
    /// If it is another.
    pub fn expect(&self, expected: impl Into<Count>) -> Result<usize> {
        let (expected, found) = (expected.into(), self.count());
        let (what, expected, found) = match self.0.iter().find(|(_, count)| *count == 0) {
            Some((what, _)) if found > 0 && !expected.admits(0) => (what.clone(), Count::SOME, 0),
            _ if expected.admits(found) => return Ok(found),
            _ if self.0.is_empty() => ("the patch".into(), expected, found),
            _ => (Vec::from_iter(self.0.iter().map(|(what, _)| what.as_str())).join(" and "), expected, found),
        };
        Err(PatchError::Matches { what, expected, found, candidates: Vec::new() }.into())
    }
}

impl AddAssign for Matched {
    fn add_assign(&mut self, other: Self) {
        for (what, count) in other.0 {
            match self.0.iter_mut().find(|(own, _)| *own == what) {
                Some((_, own)) => *own += count,
                None => self.0.push((what, count)),
            }
        }
    }
}

impl Add for Matched {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl std::iter::Sum for Matched {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}
