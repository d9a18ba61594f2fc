//! Joins runs of like memory instructions, which the scheduler after allocation moves as one.
//!
//! Models `SIPostRABundler` (SIPostRABundler.cpp).

use crate::program::{BlockId, Directive, Function, InstId, Instruction, Operand, OperandFlags, RegisterOperand};
use crate::target::{Opcodes, PhysicalRegister, Traits};

const ENCODINGS: Traits = Traits::BUFFER.union(Traits::SMEM).union(Traits::DS).union(Traits::FLAT).union(Traits::IMAGE);
const DIRECTIONS: Traits = Traits::LOAD.union(Traits::STORE);
const EFFECTS: Traits = DIRECTIONS.union(Traits::SIDE_EFFECTS).union(Traits::FP_EXCEPTION);

pub fn bundle(opcodes: &mut Opcodes, function: &mut Function, block: BlockId) {
    let has_pipeline = |(_, instruction): (InstId, &Instruction)| {
        matches!(instruction.directive(), Some(Directive::Group { .. } | Directive::Strategy { .. }))
    };
    // A bundle would hide its members from the groups.
    if function.code(block).any(has_pipeline) {
        return;
    }
    let order = std::mem::take(&mut function.blocks[block].order);
    let mut rest = order.as_slice();
    while let Some(&first) = rest.first() {
        let (members, after) = rest.split_at(run_length(function, rest));
        rest = after;
        let id = if members.len() == 1 {
            first
        } else {
            // The bundle keeps its addresses safe, so the `KILL`s of a memory clause have no more use.
            rest = &rest[rest.iter().take_while(|&&id| is_clause_kill(function, id, members)).count()..];
            add_header(opcodes, function, members)
        };
        function.blocks[block].order.push(id);
    }
}

/// How many instructions from the start of `code` go together; at least one.
fn run_length(function: &Function, code: &[InstId]) -> usize {
    let kind = |id: InstId| function[id].traits & (ENCODINGS | DIRECTIONS);
    let first = kind(code[0]);
    if !first.intersects(ENCODINGS) || !first.intersects(DIRECTIONS) {
        return 1;
    }
    let mut results: Vec<PhysicalRegister> = Vec::new();
    let mut length = 1;
    for (index, &id) in code.iter().enumerate() {
        let instruction = &function[id];
        let explicit = || instruction.registers().filter(|operand| !operand.is(OperandFlags::IMPLICIT));
        let is_result = |register: PhysicalRegister| results.iter().any(|result| result.overlaps(register));
        // A load that names an earlier result would have to wait inside the bundle.
        let depends =
            instruction.is(Traits::LOAD) && explicit().filter_map(RegisterOperand::as_physical).any(is_result);
        if kind(id) == first && !depends {
            results.extend(explicit().find(|operand| operand.is_definition()).and_then(RegisterOperand::as_physical));
            length = index + 1;
        } else if !instruction.is(Traits::META) || instruction.directive().is_some() {
            break;
        }
    }
    length
}

/// Whether this is a `KILL` of nothing but what the members read.
fn is_clause_kill(function: &Function, id: InstId, members: &[InstId]) -> bool {
    let reads = |id: InstId| function[id].reads().filter_map(RegisterOperand::as_physical);
    let is_read = |unit: usize| members.iter().flat_map(|&id| reads(id)).any(|read| read.units().contains(&unit));
    function[id].opcode.name == "KILL"
        && function[id].definitions().next().is_none()
        && reads(id).flat_map(PhysicalRegister::units).all(is_read)
}

/// The header writes all that its members write, and reads what they read from outside.
/// Models `finalizeBundle` (MachineInstrBundle.cpp).
fn add_header(opcodes: &mut Opcodes, function: &mut Function, members: &[InstId]) -> InstId {
    let mut header = Instruction::new(opcodes.get("BUNDLE"), Vec::new());
    let mut written: Vec<PhysicalRegister> = Vec::new();
    let mut read = Vec::new();
    for &id in members {
        let member = &mut function[id];
        if member.is_debug() {
            continue;
        }
        for named in member.operands.iter_mut().filter_map(Operand::register_mut).filter(|named| named.is_read()) {
            match named.as_physical() {
                Some(register) if written.contains(&register) => named.flags |= OperandFlags::INTERNAL,
                Some(register) if !read.contains(&register) => read.push(register),
                _ => {}
            }
        }
        for register in member.definitions().filter_map(RegisterOperand::as_physical) {
            if !written.contains(&register) {
                written.push(register);
            }
        }
        header.traits |= member.traits & EFFECTS;
        header.accesses.extend_from_slice(&member.accesses);
    }
    let results = written
        .into_iter()
        .map(|register| Operand::physical(register, OperandFlags::IMPLICIT | OperandFlags::DEFINITION));
    header.operands =
        results.chain(read.into_iter().map(|register| Operand::physical(register, OperandFlags::IMPLICIT))).collect();
    header.members = members.to_vec();
    function.instructions.push(header)
}
