//! Stack map frames, in their compressed forms (JVMS 4.7.4).

use std::io::{Read, Seek, Write};

use binrw::{BinRead, BinResult, BinWrite, Endian};

use crate::index::{ClassIndex, CodeOffset};
use crate::layout::{Trace, Tracer};
use crate::list::read_items;
use crate::stream::{read, write};
use crate::{Context, DecodeError, DecodeErrorKind, EncodeError, List};

structures! {
    /// The types that the verifier may assume where paths meet.
    pub struct StackMapTable {
        /// The frames, each relative to the one before it.
        pub frames: List<StackMapFrame>,
    }
}

tagged_union! {
    /// The type of a local or a stack entry. A `Long` or `Double` stands for both of its slots.
    #[derive(Copy, Hash)]
    #[non_exhaustive]
    pub enum VerificationType as "verification type" {
        /// Nothing usable.
        0u8 => Top,
        /// An `int`, or a narrower integer.
        1u8 => Integer,
        /// A `float`.
        2u8 => Float,
        /// A `double`.
        3u8 => Double,
        /// A `long`.
        4u8 => Long,
        /// `null`.
        5u8 => Null,
        /// `this`, before a constructor was called on it.
        6u8 => UninitializedThis,
        /// An object or an array.
        7u8 => Object {
            /// Its type.
            class: ClassIndex,
        },
        /// A new object, before a constructor was called on it.
        8u8 => Uninitialized {
            /// The instruction that created it.
            new: CodeOffset,
        },
    }
}

/// A frame. The first is at its `delta`, and each later one is `delta + 1` behind the one before.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StackMapFrame {
    /// The same locals, and an empty stack.
    Same {
        /// At most 63.
        delta: u8,
    },
    /// The same locals, and one value on the stack.
    SameLocals1StackItem {
        /// At most 63.
        delta: u8,
        /// The value.
        stack: VerificationType,
    },
    /// The same locals, and one value on the stack.
    SameLocals1StackItemExtended {
        /// The distance.
        delta: u16,
        /// The value.
        stack: VerificationType,
    },
    /// Fewer locals, and an empty stack.
    Chop {
        /// The distance.
        delta: u16,
        /// How many fewer: 1 to 3.
        count: u8,
    },
    /// The same locals, and an empty stack.
    SameExtended {
        /// The distance.
        delta: u16,
    },
    /// More locals, and an empty stack.
    Append {
        /// The distance.
        delta: u16,
        /// The 1 to 3 that are added.
        locals: Vec<VerificationType>,
    },
    /// Any locals and any stack.
    Full {
        /// The distance.
        delta: u16,
        /// All locals.
        locals: List<VerificationType>,
        /// The stack, top last.
        stack: List<VerificationType>,
    },
}

const WHAT: &str = "kind of frame";
const ONE_ITEM: u8 = 64;
const ONE_ITEM_EXTENDED: u8 = 247;
/// The tags below and above this one say by how many locals a frame differs.
const SAME_EXTENDED: u8 = 251;
const FULL: u8 = 255;

impl StackMapFrame {
    /// Its distance from the frame before.
    #[inline]
    pub fn delta(&self) -> u16 {
        match *self {
            Self::Same { delta } | Self::SameLocals1StackItem { delta, .. } => delta.into(),
            Self::SameLocals1StackItemExtended { delta, .. }
            | Self::Chop { delta, .. }
            | Self::SameExtended { delta }
            | Self::Append { delta, .. }
            | Self::Full { delta, .. } => delta,
        }
    }

    /// Sets its distance. If that changes it, the frame takes the shortest form that can hold it.
    #[inline]
    pub fn set_delta(&mut self, new: u16) {
        let short = u8::try_from(new).ok().filter(|&delta| delta < ONE_ITEM);
        match self {
            _ if self.delta() == new => {}
            Self::Same { .. } | Self::SameExtended { .. } => {
                *self = short.map_or(Self::SameExtended { delta: new }, |delta| Self::Same { delta });
            }
            &mut (Self::SameLocals1StackItem { stack, .. } | Self::SameLocals1StackItemExtended { stack, .. }) => {
                *self = match short {
                    Some(delta) => Self::SameLocals1StackItem { delta, stack },
                    None => Self::SameLocals1StackItemExtended { delta: new, stack },
                };
            }
            Self::Chop { delta, .. } | Self::Append { delta, .. } | Self::Full { delta, .. } => *delta = new,
        }
    }

    /// The types that it spells out: locals first, then the stack.
    #[inline]
    pub fn types_mut(&mut self) -> impl Iterator<Item = &mut VerificationType> {
        let (locals, stack): (&mut [_], &mut [_]) = match self {
            Self::Same { .. } | Self::SameExtended { .. } | Self::Chop { .. } => (&mut [], &mut []),
            Self::SameLocals1StackItem { stack, .. } | Self::SameLocals1StackItemExtended { stack, .. } => {
                (&mut [], std::slice::from_mut(stack))
            }
            Self::Append { locals, .. } => (locals, &mut []),
            Self::Full { locals, stack, .. } => (locals, stack),
        };
        locals.iter_mut().chain(stack)
    }

    #[inline]
    fn tag(&self) -> Result<u8, EncodeError> {
        let within = |value: usize, range: std::ops::Range<u8>, of| {
            let error = || EncodeError::OutOfRange { of, value: value.try_into().unwrap_or(i64::MAX) };
            u8::try_from(value).ok().filter(|value| range.contains(value)).ok_or_else(error)
        };
        let short_delta = || within(self.delta().into(), 0..ONE_ITEM, "the delta of a frame that is not extended");
        Ok(match self {
            Self::Same { .. } => short_delta()?,
            Self::SameLocals1StackItem { .. } => ONE_ITEM + short_delta()?,
            Self::SameLocals1StackItemExtended { .. } => ONE_ITEM_EXTENDED,
            Self::Chop { count, .. } => SAME_EXTENDED - within((*count).into(), 1..4, "the locals that a frame chops")?,
            Self::SameExtended { .. } => SAME_EXTENDED,
            Self::Append { locals, .. } => {
                SAME_EXTENDED + within(locals.len(), 1..4, "the locals that a frame appends")?
            }
            Self::Full { .. } => FULL,
        })
    }
}

impl BinRead for StackMapFrame {
    type Args<'a> = Context<'a>;

    #[inline]
    fn read_options<R: Read + Seek>(reader: &mut R, _: Endian, context: Context<'_>) -> BinResult<Self> {
        let tag: u8 = read(reader, context)?;
        let delta = match tag {
            ..ONE_ITEM => return Ok(Self::Same { delta: tag }),
            ONE_ITEM..128 => {
                return Ok(Self::SameLocals1StackItem { delta: tag - ONE_ITEM, stack: read(reader, context)? });
            }
            128..ONE_ITEM_EXTENDED => return Err(DecodeErrorKind::UnknownTag { of: WHAT, tag }.into()),
            ONE_ITEM_EXTENDED.. => read(reader, context)?,
        };
        Ok(match tag {
            ONE_ITEM_EXTENDED => Self::SameLocals1StackItemExtended { delta, stack: read(reader, context)? },
            SAME_EXTENDED => Self::SameExtended { delta },
            FULL => Self::Full { delta, locals: read(reader, context)?, stack: read(reader, context)? },
            ..SAME_EXTENDED => Self::Chop { delta, count: SAME_EXTENDED - tag },
            _ => Self::Append { delta, locals: read_items(reader, (tag - SAME_EXTENDED).into(), context)? },
        })
    }
}

impl BinWrite for StackMapFrame {
    type Args<'a> = ();

    #[inline]
    fn write_options<W: Write + Seek>(&self, writer: &mut W, _: Endian, (): ()) -> BinResult<()> {
        let tag = self.tag()?;
        write(writer, &tag)?;
        if tag >= ONE_ITEM_EXTENDED {
            write(writer, &self.delta())?;
        }
        match self {
            Self::Same { .. } | Self::SameExtended { .. } | Self::Chop { .. } => Ok(()),
            Self::SameLocals1StackItem { stack, .. } | Self::SameLocals1StackItemExtended { stack, .. } => {
                write(writer, stack)
            }
            Self::Append { locals, .. } => locals.iter().try_for_each(|local| write(writer, local)),
            Self::Full { locals, stack, .. } => write(writer, locals).and_then(|()| write(writer, stack)),
        }
    }
}

impl Trace for StackMapFrame {
    fn trace(tracer: &mut Tracer<'_>) -> Result<(), DecodeError> {
        let tag = tracer.tag("tag", WHAT, |tag| match tag {
            ..ONE_ITEM => Some("Same"),
            ONE_ITEM..128 => Some("SameLocals1StackItem"),
            128..ONE_ITEM_EXTENDED => None,
            ONE_ITEM_EXTENDED => Some("SameLocals1StackItemExtended"),
            248..SAME_EXTENDED => Some("Chop"),
            SAME_EXTENDED => Some("SameExtended"),
            252..FULL => Some("Append"),
            FULL => Some("Full"),
        })?;
        if tag >= ONE_ITEM_EXTENDED {
            tracer.number::<u16>("delta")?;
        }
        match tag {
            ONE_ITEM..=ONE_ITEM_EXTENDED => tracer.field("stack", VerificationType::trace),
            252..FULL => {
                tracer.field("locals", |tracer| tracer.items((tag - SAME_EXTENDED).into(), VerificationType::trace))
            }
            FULL => {
                ["locals", "stack"].into_iter().try_for_each(|name| tracer.field(name, List::<VerificationType>::trace))
            }
            _ => Ok(()),
        }
    }
}
