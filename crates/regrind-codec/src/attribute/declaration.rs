//! Attributes that complete the declaration of a class or a member.

use super::AttributeList;
use crate::flags::{InnerClassFlags, ParameterFlags};
use crate::index::{ClassIndex, MethodHandleIndex, NameAndTypeIndex, PoolIndex, Utf8Index};
use crate::{Bytes, List};

structures! {
    /// The value of a constant field (JVMS 4.7.2).
    #[derive(Copy)]
    pub struct ConstantValue {
        /// A number or a `String`.
        pub value: PoolIndex,
    }

    /// What a method declares that it throws (JVMS 4.7.5).
    pub struct Exceptions {
        /// The exception classes.
        pub classes: List<ClassIndex>,
    }

    /// The nested classes that a class has or mentions (JVMS 4.7.6).
    pub struct InnerClasses {
        /// The entries.
        pub classes: List<InnerClass>,
    }

    /// A nested class.
    #[derive(Copy)]
    pub struct InnerClass {
        /// The class itself.
        pub class: ClassIndex,
        /// The class that it is a member of: none if it is local or anonymous.
        pub outer: ClassIndex,
        /// Its name in the source: none if it is anonymous.
        pub simple_name: Utf8Index,
        /// Its flags in the source.
        pub flags: InnerClassFlags,
    }

    /// Where a local or anonymous class is declared (JVMS 4.7.7).
    #[derive(Copy)]
    pub struct EnclosingMethod {
        /// The enclosing class.
        pub class: ClassIndex,
        /// The enclosing method: none in an initializer.
        pub method: NameAndTypeIndex,
    }

    /// Marks what the source does not declare (JVMS 4.7.8).
    #[derive(Copy)]
    pub struct Synthetic {}

    /// A generic signature (JVMS 4.7.9), which [`signature`](crate::signature) parses.
    #[derive(Copy)]
    pub struct Signature {
        /// Its text.
        pub signature: Utf8Index,
    }

    /// The source file (JVMS 4.7.10).
    #[derive(Copy)]
    pub struct SourceFile {
        /// Its name, without a directory.
        pub name: Utf8Index,
    }

    /// Further information for debuggers, such as a source map (JVMS 4.7.11).
    pub struct SourceDebugExtension {
        /// Modified UTF-8, of any length.
        pub text: Bytes,
    }

    /// Marks what should no longer be used (JVMS 4.7.15).
    #[derive(Copy)]
    pub struct Deprecated {}

    /// What `Dynamic` and `InvokeDynamic` constants refer to (JVMS 4.7.23).
    pub struct BootstrapMethods {
        /// The entries, by their [`BootstrapIndex`](crate::index::BootstrapIndex).
        pub methods: List<BootstrapMethod>,
    }

    /// A bootstrap method with its static arguments.
    pub struct BootstrapMethod {
        /// The method.
        pub method: MethodHandleIndex,
        /// Loadable constants.
        pub arguments: List<PoolIndex>,
    }

    /// The names and flags of a method's parameters (JVMS 4.7.24).
    pub struct MethodParameters {
        /// The entries.
        pub parameters: List<MethodParameter, u8>,
    }

    /// A parameter.
    #[derive(Copy)]
    pub struct MethodParameter {
        /// Its name, or none.
        pub name: Utf8Index,
        /// Its flags.
        pub flags: ParameterFlags,
    }

    /// The nest that a class claims to be in (JVMS 4.7.28).
    #[derive(Copy)]
    pub struct NestHost {
        /// The nest's host.
        pub host: ClassIndex,
    }

    /// The classes that a host admits to its nest (JVMS 4.7.29).
    pub struct NestMembers {
        /// The members.
        pub classes: List<ClassIndex>,
    }

    /// Marks a record class (JVMS 4.7.30).
    pub struct Record {
        /// Its components.
        pub components: List<RecordComponent>,
    }

    /// A component of a record.
    pub struct RecordComponent {
        /// Its name.
        pub name: Utf8Index,
        /// Its field descriptor.
        pub descriptor: Utf8Index,
        /// Its signature and annotations.
        pub attributes: AttributeList,
    }

    /// Marks a sealed class (JVMS 4.7.31).
    pub struct PermittedSubclasses {
        /// The classes that may extend or implement it.
        pub classes: List<ClassIndex>,
    }

    /// The version of the source, as `javac -Xjcov` writes it.
    #[derive(Copy)]
    pub struct SourceID {
        /// When the source was last changed.
        pub id: Utf8Index,
    }

    /// The run of the compiler, as `javac -Xjcov` writes it.
    #[derive(Copy)]
    pub struct CompilationID {
        /// When the class was compiled.
        pub id: Utf8Index,
    }
}
