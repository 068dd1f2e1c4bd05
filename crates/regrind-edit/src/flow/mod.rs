//! Flow analysis, on encoded instructions: the types and the depths behind frames and maxima.
//!
//! The `interpreter` says what one instruction does. `solve` runs it to a fixed point, and
//! `replay` runs it once along the frames that code already has. What is public here is for
//! `regrind-verify` alone.

mod frames;
mod graph;
mod interpreter;
mod join;
mod judge;
mod liveness;
mod operands;
mod replay;
mod solution;
mod solve;
mod state;
mod straight;
mod ty;
mod types;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use regrind_codec::ConstantPool;

pub use frames::{FrameRef, Frames};
pub(crate) use graph::Graph;
pub use graph::Handler;
pub(crate) use interpreter::Precision;
pub(crate) use join::{Hints, Strategy};
pub use judge::{Judge, Watcher};
pub(crate) use operands::Operands;
pub(crate) use replay::Facts;
use solution::Solution;
pub use state::{Signature, State};
pub use ty::{Ty, Value};
pub use types::{Answer, Types};

use crate::{Error, ErrorKind, Hierarchy, Result};

/// The most types that the frames of one method may hold in all.
const MAX_FRAME_SLOTS: usize = 1 << 25;

/// The most types that one analysis may compare or copy.
const MAX_WORK: usize = 1 << 29;

/// What the analyses of the methods of one class share.
pub struct Analyzer<'h> {
    pub types: Types<'h>,
    /// Of the pool that is being written.
    pub(crate) operands: Operands,
    /// What the last analysis found.
    pub(crate) solution: Solution,
    /// These are only kept for their allocations.
    state: State,
    pending: BinaryHeap<Reverse<usize>>,
}

/// A method's code, as an analysis needs it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub code: &'a [u8],
    pub handlers: &'a [Handler],
    pub pool: &'a ConstantPool,
    pub signature: &'a Signature,
}

/// An error, and the offset of the instruction that it concerns.
pub struct Failure {
    pub error: Error,
    pub offset: Option<usize>,
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { error: error.into(), offset: None }
    }
}

trait At<T> {
    /// Blames the instruction at `offset`.
    fn at(self, offset: usize) -> Result<T, Failure>;
}

impl<T> At<T> for Result<T> {
    #[inline]
    fn at(self, offset: usize) -> Result<T, Failure> {
        self.map_err(|error| Failure { error, offset: Some(offset) })
    }
}

/// What is left of [`MAX_WORK`].
struct Budget(usize);

impl Budget {
    fn new() -> Self {
        Self(MAX_WORK)
    }

    #[inline]
    fn spend(&mut self, work: usize) -> Result<()> {
        // Even a step that touches few types takes some time.
        self.0 = self.0.checked_sub(work + 8).ok_or_else(too_complex)?;
        Ok(())
    }
}

#[cold]
fn too_complex() -> Error {
    ErrorKind::TooComplex.into()
}

impl<'h> Analyzer<'h> {
    pub fn new(hierarchy: &'h dyn Hierarchy) -> Self {
        Self {
            types: Types::new(hierarchy),
            operands: Operands::default(),
            solution: Solution::default(),
            state: State { locals: Vec::with_capacity(32), stack: Vec::with_capacity(16), ..State::default() },
            pending: BinaryHeap::new(),
        }
    }
}
