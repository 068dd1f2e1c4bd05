//! The tests of the library, through the facade's public API. `docs/testing.md` has the overview.

mod assertions;
mod coverage;
mod golden;
mod support;
