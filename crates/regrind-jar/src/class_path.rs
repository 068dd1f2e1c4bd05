//! Archives that are searched in order, and opened only when a search gets to them.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use foldhash::HashMap;
use regrind_codec::{ClassFile, ClassName, JavaStr};
use regrind_edit::{ClassInfo, Hierarchy, Result};

use crate::Archive;
use crate::search_order::{SearchOrder, Source};

/// Where classes are looked up: jars, directories and a JDK. It is a [`Hierarchy`] that remembers
/// its answers, and can be shared by threads.
///
/// As for `java`, a path that does not exist holds no classes, `dir/*` stands for the jars in `dir`, and
/// what the `Class-Path` of a jar's manifest names is searched right after that jar.
///
/// ```no_run
/// use regrind_edit::Hierarchy;
/// use regrind_jar::ClassPath;
///
/// let class_path = ClassPath::new().with("lib/guava.jar").with_installed_jdk();
/// assert!(class_path.lookup(&"java.util.List".into())?.is_some_and(|list| list.is_interface));
/// # Ok::<(), regrind_edit::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct ClassPath {
    order: Mutex<SearchOrder>,
    known: RwLock<HashMap<ClassName, Option<ClassInfo>>>,
}

impl ClassPath {
    /// A class path that holds no class, not even the JDK's.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a jar, a directory, a jmod or a JDK home.
    #[must_use]
    pub fn with(self, path: impl Into<PathBuf>) -> Self {
        self.add(Source::Path(path.into()))
    }

    /// Adds the paths in a list that is spelled as for `java -cp`.
    #[must_use]
    pub fn with_list(self, list: impl AsRef<OsStr>) -> Self {
        std::env::split_paths(&list).fold(self, Self::with)
    }

    /// Adds an archive that is open already, and nothing that its manifest names.
    #[must_use]
    pub fn with_archive(self, archive: impl Into<Arc<Archive>>) -> Self {
        self.add(Source::Open(archive.into()))
    }

    /// Adds the JDK that [`find_jdk`](crate::find_jdk) finds, if any.
    #[must_use]
    pub fn with_installed_jdk(self) -> Self {
        self.add(Source::InstalledJdk)
    }

    /// The first class of this name. A file at its path that declares another name does not count.
    ///
    /// # Errors
    /// If an archive that the search gets to cannot be read, or the class is malformed.
    pub fn find(&self, name: &ClassName) -> Result<Option<ClassFile>> {
        let Ok(path) = name.as_java_str().to_str() else { return Ok(None) };
        for position in 0.. {
            let Some(element) = self.order.lock().unwrap_or_else(PoisonError::into_inner).get(position)? else { break };
            let Some(class) = element.class_file(&path)? else { continue };
            if class.constant_pool.class_name(class.this_class).is_ok_and(|declared| declared == *name) {
                return Ok(Some(class));
            }
        }
        Ok(None)
    }

    /// Opens all of it, and returns the archives in the order in which they are searched.
    ///
    /// # Errors
    /// If one cannot be read.
    pub fn archives(&self) -> crate::Result<Vec<Arc<Archive>>> {
        let mut order = self.order.lock().unwrap_or_else(PoisonError::into_inner);
        (0..).map_while(|position| order.get(position).transpose()).map(|element| element?.into_archive()).collect()
    }

    fn add(mut self, source: Source) -> Self {
        self.order.get_mut().unwrap_or_else(PoisonError::into_inner).push(source);
        Self { order: self.order, known: RwLock::default() }
    }
}

impl Hierarchy for ClassPath {
    fn lookup(&self, name: &ClassName) -> Result<Option<ClassInfo>> {
        if let Some(known) = self.known.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return Ok(known.clone());
        }
        let info = self.find(name)?.as_ref().map(ClassInfo::of).transpose()?;
        // A copy, since the name would keep all of the asking class in memory.
        let name = JavaStr::from_bytes(name.as_bytes()).into();
        self.known.write().unwrap_or_else(PoisonError::into_inner).insert(name, info.clone());
        Ok(info)
    }

    fn class_file(&self, name: &ClassName) -> Result<Option<ClassFile>> {
        self.find(name)
    }
}
