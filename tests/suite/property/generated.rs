//! Whatever the codec can build, it reads back.

use proptest::collection::vec;
use proptest::prelude::*;
use regrind::codec::attribute::{self as raw, AttributeKind, AttributeList, StackMapFrame, VerificationType};
use regrind::codec::index::*;
use regrind::codec::instruction::Bytecode;
use regrind::codec::{ClassFile, Constant, F32, F64};
use regrind::flags::{ClassFlags, FieldFlags, MethodFlags};
use regrind::testing::assert_round_trip;
use regrind::{JavaStr, Opcode, ReferenceKind, Version};
use regrind_tests::builder::{Builder, code};

use super::config;

fn constant() -> impl Strategy<Value = Constant> {
    (0..17, any::<u16>(), any::<u16>(), any::<u64>(), vec(any::<u8>(), 0..20)).prop_map(|(kind, a, b, bits, text)| {
        let (name, class, name_and_type) = (Utf8Index(a), ClassIndex(a), NameAndTypeIndex(b));
        let (narrow, bootstrap) = (u32::from(a) << 16 | u32::from(b), BootstrapIndex(a));
        match kind {
            0 => Constant::Integer { value: narrow.cast_signed() },
            1 => Constant::Float { value: F32::from_bits(narrow) },
            2 => Constant::Long { value: bits.cast_signed() },
            3 => Constant::Double { value: F64::from_bits(bits) },
            4 => Constant::Class { name },
            5 => Constant::String { text: name },
            6 => Constant::Fieldref { class, name_and_type },
            7 => Constant::Methodref { class, name_and_type },
            8 => Constant::InterfaceMethodref { class, name_and_type },
            9 => Constant::NameAndType { name, descriptor: Utf8Index(b) },
            10 => Constant::MethodHandle { kind: ReferenceKind::PutField, reference: PoolIndex(a) },
            11 => Constant::MethodType { descriptor: name },
            12 => Constant::Dynamic { bootstrap, name_and_type },
            13 => Constant::InvokeDynamic { bootstrap, name_and_type },
            14 => Constant::Module { name },
            15 => Constant::Package { name },
            _ => Constant::Utf8 { text: JavaStr::from_bytes(&text) },
        }
    })
}

fn frame() -> impl Strategy<Value = StackMapFrame> {
    use VerificationType::*;
    let of = |number| {
        let simple = [Top, Integer, Float, Double, Long, Null, UninitializedThis];
        let all = [&simple[..], &[Object { class: ClassIndex(number) }, Uninitialized { new: CodeOffset(number) }]];
        all.concat()[usize::from(number % 9)]
    };
    (0..7, 0..64_u8, any::<u16>(), vec(any::<u16>().prop_map(of), 1..=3)).prop_map(|(kind, short, delta, types)| {
        match kind {
            0 => StackMapFrame::Same { delta: short },
            1 => StackMapFrame::SameLocals1StackItem { delta: short, stack: types[0] },
            2 => StackMapFrame::SameLocals1StackItemExtended { delta, stack: types[0] },
            3 => StackMapFrame::Chop { delta, count: short % 3 + 1 },
            4 => StackMapFrame::SameExtended { delta },
            5 => StackMapFrame::Append { delta, locals: types },
            _ => StackMapFrame::Full { delta, stack: types[1..].to_vec().into(), locals: types.into() },
        }
    })
}

/// Instructions of a fixed length, with any operands.
fn bytecode() -> impl Strategy<Value = Bytecode> {
    let opcodes =
        Vec::from_iter(Opcode::all().filter(|&opcode| opcode.encoded_len().is_some() && opcode != Opcode::Newarray));
    let instruction = (prop::sample::select(opcodes), any::<[u8; 4]>())
        .prop_map(|(opcode, operands)| [&[opcode.to_byte()], &operands[..opcode.encoded_len().unwrap() - 1]].concat());
    vec(instruction, 0..20).prop_map(|instructions| instructions.concat().into())
}

/// Known names over bodies of small numbers, some of which are well formed.
fn attributes() -> impl Strategy<Value = Vec<(AttributeKind, Vec<u8>)>> {
    vec((prop::sample::select(AttributeKind::ALL), vec(prop_oneof![3 => Just(0), 1 => 0..4_u8], 0..9)), 0..4)
}

fn list(class: &mut Builder, attributes: &[(AttributeKind, Vec<u8>)]) -> AttributeList {
    let mut list = AttributeList::new();
    attributes.iter().for_each(|(kind, body)| list.push_raw(class.utf8(kind.name()), body).unwrap());
    list
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn generated_classes_round_trip(
        (major, minor, flags) in (44..72_u16, any::<u16>(), any::<u16>()),
        constants in vec(constant(), 0..30),
        fields in vec(attributes(), 0..3),
        methods in vec((bytecode(), vec(frame(), 0..5), attributes()), 0..3),
        own in attributes(),
    ) {
        let mut class = Builder::new(Version::new(major, minor), "Generated");
        class.file.flags = ClassFlags::from_bits(flags);
        let indices = constants.iter().map(|constant| class.file.constant_pool.push(constant.clone()));
        let indices: Vec<PoolIndex> = indices.collect::<Result<_, _>>()?;
        for attributes in &fields {
            class.field(FieldFlags::from_bits(flags), "field", "I").attributes = list(&mut class, attributes);
        }
        for (bytecode, frames, attributes) in &methods {
            let mut body = raw::Code { code: bytecode.clone(), ..code(minor, flags, []) };
            class.attach(&mut body.attributes, &raw::StackMapTable { frames: frames.clone().into() });
            for raw in &list(&mut class, attributes) {
                body.attributes.push_raw(raw.name(), raw.body())?;
            }
            class.method("method", "()V", &body).flags = MethodFlags::from_bits(flags);
        }
        class.file.attributes = list(&mut class, &own);

        let bytes = class.file.to_bytes()?;
        assert_round_trip(&bytes);
        let parsed = ClassFile::parse(&bytes)?;
        prop_assert_eq!(&parsed, &class.file);
        for (index, constant) in indices.into_iter().zip(constants) {
            prop_assert_eq!(parsed.constant_pool.get(index)?, constant);
        }
        for (method, (_, frames, _)) in parsed.methods.iter().zip(methods) {
            let body: raw::Code = method.attributes.get(&parsed.constant_pool)?.unwrap();
            let table = raw::StackMapTable { frames: frames.into() };
            prop_assert_eq!(body.attributes.get(&parsed.constant_pool)?, Some(table));
        }
    }

    #[test]
    fn any_utf16_survives_modified_utf8(units in vec(prop_oneof![any::<u16>(), 0..3_u16, 0xd7ff..=0xe000_u16], 0..12)) {
        let text = JavaStr::from_utf16(&units);
        prop_assert!(!text.as_bytes().iter().any(|&byte| byte == 0 || byte >= 0xf0));
        prop_assert_eq!(&text.to_utf16()?, &units);
        let unicode = String::from_utf16(&units).ok();
        prop_assert_eq!(text.to_str().ok().map(String::from), unicode.clone());
        prop_assert!(unicode.is_none_or(|unicode| JavaStr::from(&unicode) == text && text == *unicode));
    }
}
