//! The fixtures as text, judged by the JDK. The format's own tests are in `regrind-text`.

mod assembly;
mod dump;
