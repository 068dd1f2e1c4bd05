//! Finding the installed JDK.

use std::path::PathBuf;
use std::{env, fs};

use crate::image;

/// The home of the installed JDK, for [`Archive::open`](crate::Archive::open).
///
/// That is `JAVA_HOME`, or else the home of the `java` on `PATH`, with links resolved. Either
/// counts only if it has the `lib/modules` image of Java 9 and later.
pub fn find_jdk() -> Option<PathBuf> {
    let from_variable = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    from_variable
        .filter(|home| image::is_jdk_home(home))
        .or_else(|| home_of_launcher().filter(|home| image::is_jdk_home(home)))
}

fn home_of_launcher() -> Option<PathBuf> {
    let launcher = fs::canonicalize(which::which("java").ok()?).ok()?;
    Some(launcher.parent()?.parent()?.to_owned())
}
