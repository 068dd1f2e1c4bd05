//! Constant pools by what they mean: constants as values, and a builder that interns them.
//!
//! | To | Use |
//! |---|---|
//! | name a member or a constant without an index | [`MethodRef`], [`FieldRef`], [`Constant`], [`CallSite`] |
//! | turn an index into such a value | [`PoolReader`] |
//! | turn such a value into an index | [`PoolBuilder`] |
//!
//! ```
//! use regrind_codec::{ClassFile, Version};
//! use regrind_pool::{MethodRef, PoolBuilder, PoolReader};
//!
//! let exit = MethodRef::parse("java.lang.System.exit(I)V")?;
//! let mut class = ClassFile::new(Version::JAVA_17);
//! let mut pool = PoolBuilder::over(&PoolReader::of(&class));
//! let index = pool.method(&exit)?;
//! assert_eq!(pool.method(&exit)?, index);
//! assert_eq!(pool.slots(), 6);
//!
//! pool.install(&mut class)?;
//! assert_eq!(PoolReader::of(&class).method(index)?, exit);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod constant;
mod dynamic;
mod error;
mod key;
mod lookup;
mod member;
mod reader;

pub use builder::{Checkpoint, PoolBuilder};
pub use constant::{Constant, MethodHandle};
pub use dynamic::{Bootstrap, CallSite, DynamicConstant};
pub use error::PoolError;
pub use member::{FieldRef, MemberRef, MethodRef};
pub use reader::PoolReader;
