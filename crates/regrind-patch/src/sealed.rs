//! Only this crate implements its extension traits, so they can gain methods.

use regrind_edit::{Class, Code, CodeEditor, Inserted, Insns};

use crate::Matched;

#[allow(unreachable_pub, reason = "that is the seal")]
pub trait Sealed {}

impl Sealed for Class {}
impl Sealed for Code {}
impl Sealed for CodeEditor<'_> {}
impl Sealed for Insns {}
impl Sealed for Inserted {}
impl Sealed for Matched {}
impl Sealed for () {}
