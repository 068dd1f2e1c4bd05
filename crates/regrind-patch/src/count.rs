//! How many matches a patch expects, and how many it has.

use std::borrow::Borrow;
use std::fmt;
use std::ops::{Add, AddAssign};

use regrind_edit::{Class, Inserted, Result};

use crate::closest::Sought;
use crate::{PatchError, Pattern};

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
#[derive(Clone, Debug, Default)]
#[must_use = "a patch that matches nothing is a mistake: call `some` or `expect`, or return this from the run over a jar"]
pub struct Matched(Vec<Tally>);

#[derive(Clone, Debug)]
struct Tally {
    what: String,
    count: usize,
    sought: Sought,
}

impl Matched {
    /// Says that the search for `what` had `count` matches.
    pub fn new(what: impl fmt::Display, count: usize) -> Self {
        Self::of_search(what, Sought::Other, count)
    }

    pub(crate) fn of_search(what: impl fmt::Display, sought: Sought, count: usize) -> Self {
        Self(vec![Tally { what: what.to_string(), count, sought }])
    }

    pub(crate) fn of_pattern(pattern: &Pattern, count: usize) -> Self {
        Self::of_search(pattern, Sought::Insns(pattern.clone()), count)
    }

    /// How many matches there are in all.
    pub fn count(&self) -> usize {
        self.0.iter().map(|tally| tally.count).sum()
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
        self.expect_among(expected, None::<Class>)
    }

    /// As [`expect`](Self::expect). If a verb has no match, and only then, `classes` are searched for
    /// what comes closest.
    ///
    /// # Errors
    /// If the count is another.
    pub fn expect_among(
        &self,
        expected: impl Into<Count>,
        classes: impl IntoIterator<Item = impl Borrow<Class>>,
    ) -> Result<usize> {
        let (expected, found) = (expected.into(), self.count());
        let (what, expected, found, candidates) = match self.0.iter().find(|tally| tally.count == 0) {
            Some(miss) if !expected.admits(0) => {
                let expected = if self.0.len() == 1 { expected } else { Count::SOME };
                (miss.what.clone(), expected, 0, miss.sought.closest(classes))
            }
            _ if expected.admits(found) => return Ok(found),
            _ if self.0.is_empty() => ("matches of the patch".into(), expected, found, Vec::new()),
            _ => (Vec::from_iter(self.0.iter().map(|tally| &*tally.what)).join(" and "), expected, found, Vec::new()),
        };
        Err(PatchError::Matches { what, expected, found, candidates }.into())
    }
}

/// What an edit of one body may return to [`edit_methods`](crate::Select::edit_methods): its own
/// [`Matched`], or else `()` or [`Inserted`], for the body to count as one match.
pub trait Counted: Sized {
    /// The matches of all the `edits`, given the count of the `bodies`.
    #[doc(hidden)]
    fn total(bodies: Matched, _edits: Vec<Self>) -> Matched {
        bodies
    }
}

impl Counted for () {}

impl Counted for Inserted {}

impl Counted for Matched {
    fn total(_bodies: Matched, edits: Vec<Self>) -> Matched {
        edits.into_iter().sum()
    }
}

impl AddAssign for Matched {
    fn add_assign(&mut self, other: Self) {
        for tally in other.0 {
            match self.0.iter_mut().find(|own| own.what == tally.what) {
                Some(own) => own.count += tally.count,
                None => self.0.push(tally),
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
