//! Bytes to structures and back.

mod bad_input;
mod descriptors;
mod exact;
mod strings;
mod tolerance;
