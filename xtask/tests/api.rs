//! The public API is as `tests/api` lists it.

use std::io::Write;
use std::process::Command;

/// The listings are made from rustdoc's unstable JSON, which this release writes.
const RUSTC: &str = "rustc 1.95.";

#[test]
fn the_public_api_is_as_listed() -> anyhow::Result<()> {
    if !Command::new("rustc").arg("--version").output()?.stdout.starts_with(RUSTC.as_bytes()) {
        assert!(std::env::var_os("CI").is_none(), "CI may skip nothing, but the listing of the API needs {RUSTC}");
        return Ok(writeln!(std::io::stderr(), "\nSKIPPED the listing of the API: it needs {RUSTC}")?);
    }
    let output = Command::new(env!("CARGO_BIN_EXE_xtask")).args(["api", "--check"]).output()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    Ok(())
}
