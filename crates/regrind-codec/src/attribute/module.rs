//! The attributes of `module-info`.

use crate::List;
use crate::flags::{ModuleFlags, PackageFlags, RequiresFlags, ResolutionFlags};
use crate::index::{ClassIndex, ModuleIndex, PackageIndex, Utf8Index};

structures! {
    /// A module's declaration (JVMS 4.7.25).
    pub struct Module {
        /// The module itself.
        pub name: ModuleIndex,
        /// Its flags.
        pub flags: ModuleFlags,
        /// Its version, or none.
        pub version: Utf8Index,
        /// The modules that it depends on.
        pub requires: List<Requires>,
        /// The packages that it exports.
        pub exports: List<PackageAccess>,
        /// The packages that it opens to reflection.
        pub opens: List<PackageAccess>,
        /// The services that it looks up.
        pub uses: List<ClassIndex>,
        /// The services that it implements.
        pub provides: List<Provides>,
    }

    /// A dependence on a module.
    #[derive(Copy)]
    pub struct Requires {
        /// That module.
        pub module: ModuleIndex,
        /// The flags of the dependence.
        pub flags: RequiresFlags,
        /// The version that was compiled against, or none.
        pub version: Utf8Index,
    }

    /// A package that is exported or opened.
    pub struct PackageAccess {
        /// The package.
        pub package: PackageIndex,
        /// The flags of the directive.
        pub flags: PackageFlags,
        /// The modules that have access: all, if this is empty.
        pub to: List<ModuleIndex>,
    }

    /// A service and its implementations.
    pub struct Provides {
        /// The service.
        pub service: ClassIndex,
        /// The implementations.
        pub with: List<ClassIndex>,
    }

    /// All packages of a module (JVMS 4.7.26).
    pub struct ModulePackages {
        /// The packages.
        pub packages: List<PackageIndex>,
    }

    /// A module's entry point (JVMS 4.7.27).
    #[derive(Copy)]
    pub struct ModuleMainClass {
        /// The class that has `main`.
        pub class: ClassIndex,
    }

    /// The platform that a module is for, as the JDK's tools write it.
    #[derive(Copy)]
    pub struct ModuleTarget {
        /// Its name, such as `linux-amd64`, or none.
        pub platform: Utf8Index,
    }

    /// The hashes of the modules that are tied to this one, as the JDK's tools write them.
    pub struct ModuleHashes {
        /// The name of the hash function.
        pub algorithm: Utf8Index,
        /// The entries.
        pub hashes: List<ModuleHash>,
    }

    /// The hash of a module.
    pub struct ModuleHash {
        /// The module.
        pub module: ModuleIndex,
        /// Its hash.
        pub hash: List<u8>,
    }

    /// How a module is resolved, as the JDK's tools write it.
    #[derive(Copy)]
    pub struct ModuleResolution {
        /// The choices.
        pub flags: ResolutionFlags,
    }
}
