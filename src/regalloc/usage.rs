//! What an allocated function takes, whoever allocated it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::program::{AccessFlags, Base, BlockId, Function, Instruction, RegisterOperand, Usage};
use crate::target::{FileKind, PhysicalRegister, Target};

/// Instructions that move registers to and from spill slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Spills {
    /// Those that write a slot.
    pub stores: u32,
    /// Those that read one.
    pub reloads: u32,
    /// The stores among them that lie in the hot loop.
    pub hot_stores: u32,
    /// The reloads among them that lie in the hot loop.
    pub hot_reloads: u32,
    /// The size of all the slots, for one lane of a wave.
    pub bytes: u64,
}

fn instructions(function: &Function, block: BlockId) -> impl Iterator<Item = &Instruction> {
    function.members(block).map(|id| &function[id])
}

/// For each kind of file, one more than the highest register that the code names.
/// Models `AMDGPUResourceUsageAnalysis` (AMDGPUResourceUsageAnalysis.cpp).
pub fn usage(target: &Target, function: &Function) -> Usage {
    let operands =
        function.blocks.keys().flat_map(|block| instructions(function, block)).flat_map(Instruction::registers);
    highest(target, operands.filter_map(RegisterOperand::as_physical))
}

fn highest(target: &Target, registers: impl Iterator<Item = PhysicalRegister>) -> Usage {
    let mut usage = Usage::default();
    for register in registers {
        if let Some(file) = target.registers.file_of(register).map(|file| target.registers.file(file)) {
            let last = (register.first - file.first + register.halves - 1) / 2;
            raise(&mut usage, file.kind, u32::from(file.place(last)) + 1);
        }
    }
    usage
}

pub(super) fn raise(usage: &mut Usage, kind: FileKind, count: u32) {
    let used = match kind {
        FileKind::Scalar => &mut usage.scalar,
        FileKind::Vector => &mut usage.vector,
        FileKind::Accumulator => &mut usage.accumulator,
    };
    *used = count.max(*used);
}

pub fn spills(function: &Function) -> Spills {
    let mut spills = Spills::default();
    let mut sizes = rustc_hash::FxHashMap::<i32, u64>::default();
    // Most functions spill nothing, and need not have their loops found.
    let mut hot = None;
    for block in function.blocks.keys() {
        for access in instructions(function, block).flat_map(|instruction| &instruction.accesses) {
            let Base::Spill(slot) = access.base else { continue };
            let hot = hot.get_or_insert_with(|| function.hot_loop().map(|found| found.blocks).unwrap_or_default());
            let (all, in_loop) = if access.flags.contains(AccessFlags::STORE) {
                (&mut spills.stores, &mut spills.hot_stores)
            } else {
                (&mut spills.reloads, &mut spills.hot_reloads)
            };
            *all += 1;
            *in_loop += u32::from(hot.contains(&block));
            let size = sizes.entry(slot).or_default();
            *size = (access.offset.unsigned_abs() + u64::from(access.bytes.unwrap_or(0))).max(*size);
        }
    }
    Spills { bytes: sizes.into_values().fold(0, u64::saturating_add), ..spills }
}
