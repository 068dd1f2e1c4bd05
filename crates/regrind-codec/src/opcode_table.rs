//! The one table of opcodes (JVMS 6.5), from which every list of instructions is generated.

/// Calls `$callback!` with the table, whose rows are grouped by the operands that they take.
///
/// A row holds the byte, the variant, the mnemonic, and then what is popped and what is pushed, top
/// last: `I`, `J`, `F` and `D` as in descriptors, `A` for a reference and `X` for any one slot.
/// Where a row has no such lists, its operand decides.
#[doc(hidden)]
#[macro_export]
macro_rules! with_opcode_table {
    ($callback:ident) => {
        $callback! {
            plain {
                0x00u8 Nop nop [] [];                          0x01u8 AconstNull aconst_null [] [A];
                0x02u8 IconstM1 iconst_m1 [] [I];              0x03u8 Iconst0 iconst_0 [] [I];
                0x04u8 Iconst1 iconst_1 [] [I];                0x05u8 Iconst2 iconst_2 [] [I];
                0x06u8 Iconst3 iconst_3 [] [I];                0x07u8 Iconst4 iconst_4 [] [I];
                0x08u8 Iconst5 iconst_5 [] [I];                0x09u8 Lconst0 lconst_0 [] [J];
                0x0au8 Lconst1 lconst_1 [] [J];                0x0bu8 Fconst0 fconst_0 [] [F];
                0x0cu8 Fconst1 fconst_1 [] [F];                0x0du8 Fconst2 fconst_2 [] [F];
                0x0eu8 Dconst0 dconst_0 [] [D];                0x0fu8 Dconst1 dconst_1 [] [D];
                0x2eu8 Iaload iaload [A I] [I];                0x2fu8 Laload laload [A I] [J];
                0x30u8 Faload faload [A I] [F];                0x31u8 Daload daload [A I] [D];
                0x32u8 Aaload aaload [A I] [A];                0x33u8 Baload baload [A I] [I];
                0x34u8 Caload caload [A I] [I];                0x35u8 Saload saload [A I] [I];
                0x4fu8 Iastore iastore [A I I] [];             0x50u8 Lastore lastore [A I J] [];
                0x51u8 Fastore fastore [A I F] [];             0x52u8 Dastore dastore [A I D] [];
                0x53u8 Aastore aastore [A I A] [];             0x54u8 Bastore bastore [A I I] [];
                0x55u8 Castore castore [A I I] [];             0x56u8 Sastore sastore [A I I] [];
                0x57u8 Pop pop [X] [];                         0x58u8 Pop2 pop2 [X X] [];
                0x59u8 Dup dup [X] [X X];                      0x5au8 DupX1 dup_x1 [X X] [X X X];
                0x5bu8 DupX2 dup_x2 [X X X] [X X X X];         0x5cu8 Dup2 dup2 [X X] [X X X X];
                0x5du8 Dup2X1 dup2_x1 [X X X] [X X X X X];     0x5eu8 Dup2X2 dup2_x2 [X X X X] [X X X X X X];
                0x5fu8 Swap swap [X X] [X X];                  0x60u8 Iadd iadd [I I] [I];
                0x61u8 Ladd ladd [J J] [J];                    0x62u8 Fadd fadd [F F] [F];
                0x63u8 Dadd dadd [D D] [D];                    0x64u8 Isub isub [I I] [I];
                0x65u8 Lsub lsub [J J] [J];                    0x66u8 Fsub fsub [F F] [F];
                0x67u8 Dsub dsub [D D] [D];                    0x68u8 Imul imul [I I] [I];
                0x69u8 Lmul lmul [J J] [J];                    0x6au8 Fmul fmul [F F] [F];
                0x6bu8 Dmul dmul [D D] [D];                    0x6cu8 Idiv idiv [I I] [I];
                0x6du8 Ldiv ldiv [J J] [J];                    0x6eu8 Fdiv fdiv [F F] [F];
                0x6fu8 Ddiv ddiv [D D] [D];                    0x70u8 Irem irem [I I] [I];
                0x71u8 Lrem lrem [J J] [J];                    0x72u8 Frem frem [F F] [F];
                0x73u8 Drem drem [D D] [D];                    0x74u8 Ineg ineg [I] [I];
                0x75u8 Lneg lneg [J] [J];                      0x76u8 Fneg fneg [F] [F];
                0x77u8 Dneg dneg [D] [D];                      0x78u8 Ishl ishl [I I] [I];
                0x79u8 Lshl lshl [J I] [J];                    0x7au8 Ishr ishr [I I] [I];
                0x7bu8 Lshr lshr [J I] [J];                    0x7cu8 Iushr iushr [I I] [I];
                0x7du8 Lushr lushr [J I] [J];                  0x7eu8 Iand iand [I I] [I];
                0x7fu8 Land land [J J] [J];                    0x80u8 Ior ior [I I] [I];
                0x81u8 Lor lor [J J] [J];                      0x82u8 Ixor ixor [I I] [I];
                0x83u8 Lxor lxor [J J] [J];                    0x85u8 I2l i2l [I] [J];
                0x86u8 I2f i2f [I] [F];                        0x87u8 I2d i2d [I] [D];
                0x88u8 L2i l2i [J] [I];                        0x89u8 L2f l2f [J] [F];
                0x8au8 L2d l2d [J] [D];                        0x8bu8 F2i f2i [F] [I];
                0x8cu8 F2l f2l [F] [J];                        0x8du8 F2d f2d [F] [D];
                0x8eu8 D2i d2i [D] [I];                        0x8fu8 D2l d2l [D] [J];
                0x90u8 D2f d2f [D] [F];                        0x91u8 I2b i2b [I] [I];
                0x92u8 I2c i2c [I] [I];                        0x93u8 I2s i2s [I] [I];
                0x94u8 Lcmp lcmp [J J] [I];                    0x95u8 Fcmpl fcmpl [F F] [I];
                0x96u8 Fcmpg fcmpg [F F] [I];                  0x97u8 Dcmpl dcmpl [D D] [I];
                0x98u8 Dcmpg dcmpg [D D] [I];                  0xacu8 Ireturn ireturn [I] [];
                0xadu8 Lreturn lreturn [J] [];                 0xaeu8 Freturn freturn [F] [];
                0xafu8 Dreturn dreturn [D] [];                 0xb0u8 Areturn areturn [A] [];
                0xb1u8 Return return_ [] [];                   0xbeu8 Arraylength arraylength [A] [I];
                0xbfu8 Athrow athrow [A] [];                   0xc2u8 Monitorenter monitorenter [A] [];
                0xc3u8 Monitorexit monitorexit [A] [];
            }
            short {
                0x1au8 Iload0 iload_0 = Iload 0;    0x1bu8 Iload1 iload_1 = Iload 1;
                0x1cu8 Iload2 iload_2 = Iload 2;    0x1du8 Iload3 iload_3 = Iload 3;
                0x1eu8 Lload0 lload_0 = Lload 0;    0x1fu8 Lload1 lload_1 = Lload 1;
                0x20u8 Lload2 lload_2 = Lload 2;    0x21u8 Lload3 lload_3 = Lload 3;
                0x22u8 Fload0 fload_0 = Fload 0;    0x23u8 Fload1 fload_1 = Fload 1;
                0x24u8 Fload2 fload_2 = Fload 2;    0x25u8 Fload3 fload_3 = Fload 3;
                0x26u8 Dload0 dload_0 = Dload 0;    0x27u8 Dload1 dload_1 = Dload 1;
                0x28u8 Dload2 dload_2 = Dload 2;    0x29u8 Dload3 dload_3 = Dload 3;
                0x2au8 Aload0 aload_0 = Aload 0;    0x2bu8 Aload1 aload_1 = Aload 1;
                0x2cu8 Aload2 aload_2 = Aload 2;    0x2du8 Aload3 aload_3 = Aload 3;
                0x3bu8 Istore0 istore_0 = Istore 0; 0x3cu8 Istore1 istore_1 = Istore 1;
                0x3du8 Istore2 istore_2 = Istore 2; 0x3eu8 Istore3 istore_3 = Istore 3;
                0x3fu8 Lstore0 lstore_0 = Lstore 0; 0x40u8 Lstore1 lstore_1 = Lstore 1;
                0x41u8 Lstore2 lstore_2 = Lstore 2; 0x42u8 Lstore3 lstore_3 = Lstore 3;
                0x43u8 Fstore0 fstore_0 = Fstore 0; 0x44u8 Fstore1 fstore_1 = Fstore 1;
                0x45u8 Fstore2 fstore_2 = Fstore 2; 0x46u8 Fstore3 fstore_3 = Fstore 3;
                0x47u8 Dstore0 dstore_0 = Dstore 0; 0x48u8 Dstore1 dstore_1 = Dstore 1;
                0x49u8 Dstore2 dstore_2 = Dstore 2; 0x4au8 Dstore3 dstore_3 = Dstore 3;
                0x4bu8 Astore0 astore_0 = Astore 0; 0x4cu8 Astore1 astore_1 = Astore 1;
                0x4du8 Astore2 astore_2 = Astore 2; 0x4eu8 Astore3 astore_3 = Astore 3;
            }
            local {
                0x15u8 Iload iload [] [I];   0x16u8 Lload lload [] [J];
                0x17u8 Fload fload [] [F];   0x18u8 Dload dload [] [D];
                0x19u8 Aload aload [] [A];   0x36u8 Istore istore [I] [];
                0x37u8 Lstore lstore [J] []; 0x38u8 Fstore fstore [F] [];
                0x39u8 Dstore dstore [D] []; 0x3au8 Astore astore [A] [];
                0xa9u8 Ret ret [] [];
            }
            jump {
                0x99u8 Ifeq ifeq [I] [];            0x9au8 Ifne ifne [I] [];
                0x9bu8 Iflt iflt [I] [];            0x9cu8 Ifge ifge [I] [];
                0x9du8 Ifgt ifgt [I] [];            0x9eu8 Ifle ifle [I] [];
                0x9fu8 IfIcmpeq if_icmpeq [I I] []; 0xa0u8 IfIcmpne if_icmpne [I I] [];
                0xa1u8 IfIcmplt if_icmplt [I I] []; 0xa2u8 IfIcmpge if_icmpge [I I] [];
                0xa3u8 IfIcmpgt if_icmpgt [I I] []; 0xa4u8 IfIcmple if_icmple [I I] [];
                0xa5u8 IfAcmpeq if_acmpeq [A A] []; 0xa6u8 IfAcmpne if_acmpne [A A] [];
                0xa7u8 Goto goto [] [];             0xa8u8 Jsr jsr [] [X];
                0xc6u8 Ifnull ifnull [A] [];        0xc7u8 Ifnonnull ifnonnull [A] [];
            }
            field {
                0xb2u8 Getstatic getstatic;  0xb3u8 Putstatic putstatic;
                0xb4u8 Getfield getfield;    0xb5u8 Putfield putfield;
            }
            class {
                0xbbu8 New new_object [] [A];        0xbdu8 Anewarray anewarray [I] [A];
                0xc0u8 Checkcast checkcast [A] [A];  0xc1u8 Instanceof instanceof [A] [I];
            }
            other {
                0x10u8 Bipush bipush { value: i8 } [] [I];
                0x11u8 Sipush sipush { value: i16 } [] [I];
                0x12u8 Ldc ldc { constant: NarrowIndex };
                0x13u8 LdcW ldc_w { constant: PoolIndex };
                0x14u8 Ldc2W ldc2_w { constant: PoolIndex };
                0x84u8 Iinc iinc { local: NarrowSlot, amount: i8 } [] [];
                0xb6u8 Invokevirtual invokevirtual { method: MethodRefIndex };
                0xb7u8 Invokespecial invokespecial { method: MethodRefIndex };
                0xb8u8 Invokestatic invokestatic { method: MethodRefIndex };
                0xb9u8 Invokeinterface invokeinterface { method: MethodRefIndex, count: u8, zero: u8 };
                0xbau8 Invokedynamic invokedynamic { call_site: InvokeDynamicIndex, zero: u16 };
                0xbcu8 Newarray newarray { element: ArrayType } [I] [A];
                0xc5u8 Multianewarray multianewarray { class: ClassIndex, dimensions: u8 };
                0xc8u8 GotoW goto_w { jump: i32 } [] [];
                0xc9u8 JsrW jsr_w { jump: i32 } [] [X];
            }
            variable {
                0xaau8 Tableswitch tableswitch { switch: Box<TableSwitch> } [I] [];
                0xabu8 Lookupswitch lookupswitch { switch: Box<LookupSwitch> } [I] [];
                0xc4u8 Wide wide { widened: Wide };
            }
        }
    };
}
