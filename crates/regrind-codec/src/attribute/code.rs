//! `Code`, and the tables that describe it to debuggers.

use super::AttributeList;
use crate::List;
use crate::flags::CharacterRangeFlags;
use crate::index::{ClassIndex, CodeOffset, Slot, Utf8Index};
use crate::instruction::Bytecode;

structures! {
    /// A method's body (JVMS 4.7.3).
    pub struct Code {
        /// How many slots the operand stack needs.
        pub max_stack: u16,
        /// How many slots the locals need.
        pub max_locals: u16,
        /// The instructions.
        pub code: Bytecode,
        /// The exception table, in the order in which it is searched.
        pub handlers: List<ExceptionHandler>,
        /// Frames, debug tables and type annotations.
        pub attributes: AttributeList,
    }

    /// An entry of the exception table.
    #[derive(Copy)]
    pub struct ExceptionHandler {
        /// The first instruction that it covers.
        pub start: CodeOffset,
        /// The first that it no longer covers.
        pub end: CodeOffset,
        /// Where it goes.
        pub handler: CodeOffset,
        /// What it catches: none for everything.
        pub catch_type: ClassIndex,
    }

    /// Where source lines start (JVMS 4.7.12).
    pub struct LineNumberTable {
        /// The entries, in any order.
        pub lines: List<LineNumber>,
    }

    /// The start of a source line.
    #[derive(Copy)]
    pub struct LineNumber {
        /// Its first instruction.
        pub start: CodeOffset,
        /// Its number.
        pub line: u16,
    }

    /// The names and types of locals (JVMS 4.7.13).
    pub struct LocalVariableTable {
        /// The entries, whose `descriptor` is a field descriptor.
        pub variables: List<LocalVariable>,
    }

    /// The names and generic types of locals (JVMS 4.7.14).
    pub struct LocalVariableTypeTable {
        /// The entries, whose `descriptor` is a field signature.
        pub variables: List<LocalVariable>,
    }

    /// A variable of the source.
    #[derive(Copy)]
    pub struct LocalVariable {
        /// Where it starts to have a value.
        pub start: CodeOffset,
        /// For how many bytes of code it has one.
        pub length: u16,
        /// Its name.
        pub name: Utf8Index,
        /// Its type.
        pub descriptor: Utf8Index,
        /// The local that holds it.
        pub slot: Slot,
    }

    /// Which source text each range of code came from, as `javac -Xjcov` writes it.
    pub struct CharacterRangeTable {
        /// The entries.
        pub ranges: List<CharacterRange>,
    }

    /// A range of code and its source text. A position is its line times 1024 plus its column.
    #[derive(Copy)]
    pub struct CharacterRange {
        /// The first byte of the code.
        pub start: CodeOffset,
        /// The last byte of the code.
        pub last: CodeOffset,
        /// The position where the text starts.
        pub source_start: u32,
        /// The position where the text ends.
        pub source_end: u32,
        /// What kind of text it is.
        pub flags: CharacterRangeFlags,
    }
}
