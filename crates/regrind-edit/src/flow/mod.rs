//! Flow analysis, on encoded instructions: the types and the depths behind frames and maxima.
//!
//! The [`interpreter`] says what one instruction does. [`solve`] runs it to a fixed point, and
//! [`replay`] runs it once along the frames that code already has.

mod frames;
mod graph;
mod interpreter;
mod join;
mod liveness;
mod operands;
mod replay;
mod solution;
mod solve;
mod straight;
mod ty;
mod types;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use regrind_codec::ConstantPool;

pub(crate) use frames::{FrameRef, Frames};
pub(crate) use graph::{Graph, Handler};
pub(crate) use interpreter::{Precision, Signature, State};
pub(crate) use join::{Hints, Strategy};
pub(crate) use operands::Operands;
pub(crate) use replay::Facts;
use solution::Solution;
pub(crate) use solve::Step;
pub(crate) use ty::{Ty, Value};
pub(crate) use types::Types;

use crate::{Error, ErrorKind, Hierarchy, Result};

/// The most types that the frames of one method may hold in all.
const MAX_FRAME_SLOTS: usize = 1 << 25;

/// The most types that one analysis may compare or copy.
const MAX_WORK: usize = 1 << 29;

/// What the analyses of the methods of one class share.
pub(crate) struct Analyzer<'h> {
    pub(crate) types: Types<'h>,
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
pub(crate) struct Subject<'a> {
    pub(crate) code: &'a [u8],
    pub(crate) handlers: &'a [Handler],
    pub(crate) pool: &'a ConstantPool,
    pub(crate) signature: &'a Signature,
}

/// An error, and the offset of the instruction that it concerns.
pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(crate) offset: Option<usize>,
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
    pub(crate) fn new(hierarchy: &'h dyn Hierarchy) -> Self {
        Self {
            types: Types::new(hierarchy),
            operands: Operands::default(),
            solution: Solution::default(),
            state: State::default(),
            pending: BinaryHeap::new(),
        }
    }
}
