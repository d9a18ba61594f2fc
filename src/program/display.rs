//! Prints an instruction that has no text of its own.

use super::{Function, InstId, Operand, OperandFlags, Register, RegisterOperand};
use crate::target::{Lanes, Target};

/// The instruction in MIR's notation, without classes and memory operands.
pub fn display(target: &Target, function: &Function, id: InstId) -> String {
    display_with(target, function, id, &function[id].opcode.name, |_| None)
}

/// The same with other words for the opcode, and for each operand to whose position `respell` gives a text.
pub fn display_with(
    target: &Target,
    function: &Function,
    id: InstId,
    opcode: &str,
    respell: impl Fn(usize) -> Option<String>,
) -> String {
    let operands = &function[id].operands;
    let is_result = |operand: &&Operand| {
        operand.register().is_some_and(|operand| operand.is_definition() && !operand.is(OperandFlags::IMPLICIT))
    };
    let result_count = operands.iter().take_while(is_result).count();
    let spell = |position: usize| match operands[position] {
        Operand::Register(operand) => register(target, operand, position < result_count),
        Operand::Immediate(value) => value.to_string(),
        Operand::Block(block) => {
            format!("%bb.{}", function.blocks.get(block).map_or(block.as_u32(), |block| block.number))
        }
        Operand::FrameIndex(index @ 0..) => format!("%stack.{index}"),
        Operand::FrameIndex(index) => format!("%fixed-stack.{}", !index),
        Operand::Clobbers => "CustomRegMask()".to_owned(),
        Operand::Other => "$noreg".to_owned(),
    };
    let texts: Vec<String> = (0..operands.len()).map(|at| respell(at).unwrap_or_else(|| spell(at))).collect();
    let (results, rest) = texts.split_at(result_count);
    let equals = if results.is_empty() { "" } else { " = " };
    let blank = if rest.is_empty() { "" } else { " " };
    format!("{}{equals}{opcode}{blank}{}", results.join(", "), rest.join(", "))
}

fn register(target: &Target, operand: RegisterOperand, is_result: bool) -> String {
    let mut text = String::from(match (operand.is(OperandFlags::IMPLICIT), operand.is_definition()) {
        (true, true) => "implicit-def ",
        (true, false) => "implicit ",
        (false, true) if !is_result => "def ",
        (false, _) => "",
    });
    let flags = [
        (OperandFlags::INTERNAL, "internal "),
        (OperandFlags::DEAD, "dead "),
        (OperandFlags::KILLED, "killed "),
        (OperandFlags::UNDEF, "undef "),
        (OperandFlags::EARLY_CLOBBER, "early-clobber "),
    ];
    text.extend(flags.iter().filter(|flag| operand.is(flag.0)).map(|flag| flag.1));
    text + &match operand.register {
        Register::Physical(register) => format!("${}", target.registers.name(register)),
        Register::Virtual(id) if operand.is(OperandFlags::SUBREGISTER) => {
            format!("{id}.{}", subregister(operand.lanes))
        }
        Register::Virtual(id) => id.to_string(),
    }
}

fn subregister(lanes: Lanes) -> String {
    let part = |index: u32| match ((lanes >> (2 * index)) & 3, index) {
        (0, _) => None,
        (1, 0) => Some("lo16".to_owned()),
        (2, 0) => Some("hi16".to_owned()),
        (1, _) => Some(format!("sub{index}_lo16")),
        (2, _) => Some(format!("sub{index}_hi16")),
        _ => Some(format!("sub{index}")),
    };
    (0..Lanes::BITS / 2).filter_map(part).collect::<Vec<_>>().join("_")
}
