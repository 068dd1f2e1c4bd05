//! Annotations on declarations (JVMS 4.7.16 to 4.7.19, and 4.7.22).

use crate::List;
use crate::index::{PoolIndex, Utf8Index};

structures! {
    /// The annotations that reflection shows.
    pub struct RuntimeVisibleAnnotations {
        /// The annotations.
        pub annotations: List<Annotation>,
    }

    /// The annotations that only the class file keeps.
    pub struct RuntimeInvisibleAnnotations {
        /// The annotations.
        pub annotations: List<Annotation>,
    }

    /// The annotations on parameters that reflection shows.
    pub struct RuntimeVisibleParameterAnnotations {
        /// Those of each parameter. Compilers may leave out the implicit parameters.
        pub parameters: List<List<Annotation>, u8>,
    }

    /// The annotations on parameters that only the class file keeps.
    pub struct RuntimeInvisibleParameterAnnotations {
        /// Those of each parameter. Compilers may leave out the implicit parameters.
        pub parameters: List<List<Annotation>, u8>,
    }

    /// The default of an annotation's element.
    pub struct AnnotationDefault {
        /// The value.
        pub value: ElementValue,
    }

    /// An annotation.
    pub struct Annotation {
        /// The field descriptor of its interface.
        pub descriptor: Utf8Index,
        /// The elements that it gives a value.
        pub elements: List<Element>,
    }

    /// An element of an annotation.
    pub struct Element {
        /// Its name.
        pub name: Utf8Index,
        /// Its value.
        pub value: ElementValue,
    }
}

tagged_union! {
    /// The value of an annotation's element.
    #[non_exhaustive]
    pub enum ElementValue as "kind of annotation element" {
        /// A `byte`.
        b'B' => Byte {
            /// An `Integer`.
            value: PoolIndex,
        },
        /// A `char`.
        b'C' => Char {
            /// An `Integer`.
            value: PoolIndex,
        },
        /// A `double`.
        b'D' => Double {
            /// A `Double`.
            value: PoolIndex,
        },
        /// A `float`.
        b'F' => Float {
            /// A `Float`.
            value: PoolIndex,
        },
        /// An `int`.
        b'I' => Int {
            /// An `Integer`.
            value: PoolIndex,
        },
        /// A `long`.
        b'J' => Long {
            /// A `Long`.
            value: PoolIndex,
        },
        /// A `short`.
        b'S' => Short {
            /// An `Integer`.
            value: PoolIndex,
        },
        /// A `boolean`.
        b'Z' => Boolean {
            /// An `Integer`.
            value: PoolIndex,
        },
        /// A string.
        b's' => String {
            /// Its text.
            text: Utf8Index,
        },
        /// A constant of an enum.
        b'e' => Enum {
            /// The enum's field descriptor.
            descriptor: Utf8Index,
            /// The constant's name.
            name: Utf8Index,
        },
        /// A class literal.
        b'c' => Class {
            /// Its field descriptor, or `V`.
            descriptor: Utf8Index,
        },
        /// An annotation.
        b'@' => Annotation {
            /// The annotation.
            annotation: Annotation,
        },
        /// An array.
        b'[' => Array {
            /// Its values.
            values: List<ElementValue>,
        },
    }
}
