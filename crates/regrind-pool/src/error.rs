//! What can go wrong with a pool.

use regrind_codec::index::BootstrapIndex;
use regrind_codec::{DecodeError, EncodeError, IndexError, MAX_NESTING, SyntaxError};
use thiserror::Error;

use crate::Bootstrap;

/// A constant that cannot be read from a pool, or put into one.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum PoolError {
    /// The pool is full, or a string is too long.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// An index leads to no constant of the kind that is needed.
    #[error(transparent)]
    Index(#[from] IndexError),
    /// A descriptor is malformed.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// The `BootstrapMethods` attribute is malformed.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// A dynamic constant or a call site names a bootstrap method that the class lacks.
    #[error("the class has no bootstrap method number {0}")]
    NoSuchBootstrap(BootstrapIndex),
    /// A dynamic constant is among its own arguments. It has no value: a JVM fails on loading it.
    #[error("bootstrap method number {0} has itself among its arguments")]
    CyclicBootstrap(BootstrapIndex),
    /// Dynamic constants nest too deeply or too widely.
    #[error(
        "dynamic constants nest more than {MAX_NESTING} deep, or have more than {} arguments in all",
        Bootstrap::MAX_ARGUMENTS
    )]
    BootstrapTooLarge,
}
