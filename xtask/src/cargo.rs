//! Building this workspace's other programs.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

pub(crate) fn program() -> OsString {
    env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

/// The path of an optimized build of `binary`.
pub(crate) fn build(package: &str, binary: &str) -> Result<PathBuf> {
    let (shell, cargo) = (Shell::new()?, program());
    cmd!(shell, "{cargo} build --quiet --release --package {package} --bin {binary}").run()?;
    let own = env::current_exe()?;
    Ok(own.ancestors().nth(2).unwrap_or(&own).join("release").join(binary))
}

pub(crate) fn regrind() -> Result<PathBuf> {
    build("regrind-cli", "regrind")
}
