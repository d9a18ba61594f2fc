use super::*;
use crate::program::Access;
use crate::target::{Class, Traits};

/// Operands are numbers or physical registers; the first `results` of them are definitions.
fn specialised(target: &str, opcode: &str, results: usize, operands: &str, accesses: &[Access]) -> Instruction {
    let target = Target::load(target, &[]).unwrap();
    let operand = |(position, text): (usize, &str)| match text.parse() {
        Ok(number) => Operand::Immediate(number),
        Err(_) => Operand::Register(RegisterOperand {
            register: Register::Physical(target.registers.physical(text).unwrap()),
            lanes: 0,
            flags: if position < results { OperandFlags::DEFINITION } else { OperandFlags::empty() },
        }),
    };
    let operands = operands.split(' ').enumerate().map(operand).collect();
    let mut function = Function::default();
    let id = function.instructions.push(Instruction::new(Opcodes::new(&target).get(opcode), operands));
    function[id].accesses = accesses.into();
    // Allocation runs it a second time.
    function.specialise(&target);
    function.specialise(&target);
    function[id].clone()
}

fn latency(target: &str, opcode: &str, operands: &str) -> u32 {
    specialised(target, opcode, 1, operands, &[]).opcode.timing.latencies[0]
}

#[test]
fn a_copy_is_timed_by_its_destination() {
    assert_eq!(latency("gfx1100", "COPY", "sgpr0 sgpr1"), 2);
    assert_eq!(latency("gfx1100", "COPY", "vgpr0 sgpr1"), 5);
    let tuple = |size| (0..size).map(|number| format!("vgpr{number}")).collect::<Vec<_>>().join("_");
    assert_eq!([8, 9].map(|size| latency("gfx1100", "COPY", &format!("{0} {0}", tuple(size)))), [5, 6]);
}

#[test]
fn an_eight_bit_factor_doubles_the_passes() {
    let opcode = "V_MFMA_SCALE_F32_32X32X64_F8F6F4_f4_f4_e64";
    assert_eq!(latency("gfx950", opcode, "agpr0 vgpr0 vgpr1 agpr0 4 2"), 8);
    assert_eq!(latency("gfx950", opcode, "agpr0 vgpr0 vgpr1 agpr0 4 1"), 16);
}

#[test]
fn a_write_to_an_accumulator_waits_only_for_a_vector_register() {
    let delays = |operands| specialised("gfx908", "V_ACCVGPR_WRITE_B32_e64", 1, operands, &[]).opcode.timing.clone();
    assert_eq!(delays("agpr0 vgpr0").read_delays[..], [2]);
    assert!(delays("agpr0 sgpr0").read_delays.is_empty());
}

#[test]
fn ptx_is_classed_by_address_space_and_shape() {
    let load = |space| {
        let access = Access { flags: AccessFlags::LOAD, space, ..Access::default() };
        specialised("sm_80", "LD_i32", 1, "r0 r1", &[access]).class()
    };
    assert_eq!([load(1), load(3)], [Class::VmemRead, Class::DsRead]);
    assert_eq!(specialised("sm_80", "anonymous_1", 4, "r0 r1 r2 r3 r4 0 87", &[]).class(), Class::DsRead);
    let mma = specialised("sm_80", "anonymous_2", 2, "r0 r1 r2 r3 r4 r5 r6", &[]);
    assert!(mma.class() == Class::Matrix && !mma.is(Traits::SIDE_EFFECTS));
}
