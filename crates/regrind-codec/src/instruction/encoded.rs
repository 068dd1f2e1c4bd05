//! A look at an instruction where it lies, for passes that visit many and need little of each.

use super::Padding;
use super::switch::case_count;
use crate::Opcode;
use crate::index::{PoolIndex, Slot};
use crate::opcode::Operand;

/// The bytes of one instruction.
#[derive(Clone, Copy, Debug)]
pub struct EncodedInstruction<'a> {
    bytes: &'a [u8],
    offset: usize,
    opcode: Opcode,
}

/// An operand that names a place in the code.
#[derive(Clone, Copy, Debug)]
pub struct Jump {
    /// Where the operand is, from the start of its instruction.
    pub position: usize,
    /// The offset that it leads to, unless that would be negative.
    pub target: Option<usize>,
}

impl<'a> EncodedInstruction<'a> {
    /// The instruction at `offset`, if its opcode is known and it ends within the code.
    #[inline(always)]
    pub fn at(code: &'a [u8], offset: usize) -> Option<Self> {
        let rest = code.get(offset..)?;
        let opcode = Opcode::from_byte(*rest.first()?)?;
        match opcode.encoded_len() {
            Some(len) => Some(Self { bytes: rest.get(..len)?, offset, opcode }),
            None => Self::of_varying_length(rest, offset, opcode),
        }
    }

    #[inline(never)]
    fn of_varying_length(rest: &'a [u8], offset: usize, opcode: Opcode) -> Option<Self> {
        let default = 1 + Padding::len_at(offset + 1);
        let word = |number: usize| rest.get(default + 4 * number..)?.first_chunk().copied().map(i32::from_be_bytes);
        let (opcode, len) = match opcode {
            Opcode::Tableswitch => {
                (opcode, case_count(word(1)?, word(2)?).ok()?.checked_mul(4)?.checked_add(default + 12)?)
            }
            Opcode::Lookupswitch => (opcode, usize::try_from(word(1)?).ok()?.checked_mul(8)?.checked_add(default + 8)?),
            _ => match Opcode::from_byte(*rest.get(1)?)? {
                Opcode::Iinc => (Opcode::Iinc, 6),
                widened if widened.operand() == Operand::Local => (widened, 4),
                _ => return None,
            },
        };
        Some(Self { bytes: rest.get(..len)?, offset, opcode })
    }

    /// Its opcode or, for `wide`, the one that is widened.
    #[inline]
    pub fn opcode(&self) -> Opcode {
        self.opcode
    }

    /// Where it starts.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Where the next one starts.
    #[inline]
    pub fn end(&self) -> usize {
        self.offset + self.bytes.len()
    }

    /// All its bytes.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The local that it loads, stores, increments or returns through.
    #[inline]
    pub fn local(&self) -> Option<Slot> {
        match (self.opcode.operand(), self.bytes) {
            (Operand::Implied(_, slot), _) => Some(Slot(slot.into())),
            (_, &[0xc4, _, high, low, ..]) => Some(Slot(u16::from_be_bytes([high, low]))),
            (Operand::Local, &[_, slot]) | (_, &[0x84, slot, _]) => Some(Slot(slot.into())),
            _ => None,
        }
    }

    /// Its first operand as a pool index, which it is for the opcodes that refer to a constant.
    #[inline]
    pub fn constant(&self) -> PoolIndex {
        PoolIndex(match *self.bytes {
            [_, high, low, ..] => u16::from_be_bytes([high, low]),
            [_, narrow] => narrow.into(),
            _ => 0,
        })
    }

    /// Its jumps; for a switch, the default first.
    #[inline]
    pub fn jumps(&self) -> impl Iterator<Item = Jump> + use<'a> {
        let Self { bytes, offset, opcode } = *self;
        let default = 1 + Padding::len_at(offset + 1);
        let (first, second, step) = match opcode {
            Opcode::Tableswitch => (default, default + 12, 4),
            Opcode::Lookupswitch => (default, default + 12, 8),
            _ if opcode.has_targets() => (1, bytes.len(), 0),
            _ => (bytes.len(), 0, 0),
        };
        let (mut position, mut next) = (first, second);
        std::iter::from_fn(move || {
            let distance = match *bytes.get(position..)? {
                [a, b, c, d, ..] => i32::from_be_bytes([a, b, c, d]),
                [high, low] => i16::from_be_bytes([high, low]).into(),
                _ => return None,
            };
            let jump = Jump { position, target: offset.checked_add_signed(distance.try_into().ok()?) };
            (position, next) = (next, next + step);
            Some(jump)
        })
    }
}
