//! What an instruction's own kind and operands say of its address.

use smallvec::SmallVec;

use super::accesses::{is_ordered, lie_apart};
use super::objects::root;
use crate::program::address::ValueKind;
use crate::program::{Base, Function, InstId, Instruction, Operand, Register, RegisterOperand};
use crate::target::{Class, Family, FileKind, Role, Target, Traits};

/// An address as the hardware forms it.
#[derive(Clone, Debug)]
pub struct MachineAddress {
    /// The most significant first.
    pub bases: SmallVec<[Operand; 3]>,
    pub offset: i64,
    /// The size of the registers that are read or written.
    pub bytes: u32,
}

/// Absent where the operands do not give one run of bytes.
/// Models `SIInstrInfo::getMemOperandsWithOffsetWidth` (SIInstrInfo.cpp).
pub fn address(target: &Target, function: &Function, id: InstId) -> Option<MachineAddress> {
    let instruction = &function[id];
    if target.family != Family::Amdgpu || !instruction.is(Traits::LOAD | Traits::STORE) {
        return None;
    }
    if instruction.is(Traits::IMAGE) && instruction.opcode.roles.is_empty() {
        return image_address(target, function, instruction);
    }
    let operand = |role| instruction.operand(role).copied();
    let immediate = |role| operand(role)?.immediate();
    let size = |role| operand(role)?.register().map(bytes_of);
    let mut bytes = size(Role::Result).or_else(|| size(Role::Data))?;
    let (bases, offset) = if instruction.is(Traits::DS) {
        let offset = match immediate(Role::Offset) {
            Some(offset) => offset,
            // Two elements count as one access if they are neighbours.
            None => {
                let first = immediate(Role::Offset0)? & 0xff;
                if first + 1 != immediate(Role::Offset1)? & 0xff {
                    return None;
                }
                bytes = size(Role::Result).or_else(|| Some(bytes + size(Role::Data1)?))?;
                let elements_per_step = if instruction.opcode.name.contains("ST64") { 64 } else { 1 };
                first * i64::from(bytes / 2) * elements_per_step
            }
        };
        ([Some(operand(Role::Address)?), None, None], offset)
    } else if instruction.is(Traits::BUFFER) {
        let per_lane = operand(Role::Address).filter(|address| !matches!(address, Operand::FrameIndex(_)));
        let uniform = operand(Role::ScalarOffset).filter(|offset| offset.immediate().is_none());
        let offset = immediate(Role::Offset)?.wrapping_add(immediate(Role::ScalarOffset).unwrap_or(0));
        ([Some(operand(Role::Resource)?), per_lane, uniform], offset)
    } else if instruction.is(Traits::IMAGE) {
        ([Some(operand(Role::Resource)?), operand(Role::Address), None], 0)
    } else if instruction.is(Traits::SMEM) {
        ([Some(operand(Role::ScalarAddress)?), None, None], immediate(Role::Offset).unwrap_or(0))
    } else if instruction.is(Traits::FLAT) {
        ([operand(Role::Address), operand(Role::ScalarAddress), None], immediate(Role::Offset)?)
    } else {
        return None;
    };
    Some(MachineAddress { bases: bases.into_iter().flatten().collect(), offset, bytes })
}

/// An image has any number of coordinates, so no list of roles fits. They lie between its data and its resource.
fn image_address(target: &Target, function: &Function, instruction: &Instruction) -> Option<MachineAddress> {
    let registers = &target.registers;
    let is_scalar = |operand: &Operand| {
        let file = operand.register().and_then(|operand| match operand.register {
            Register::Physical(register) => registers.file_of(register),
            Register::Virtual(register) => Some(function.virtuals[register].file),
        });
        file.is_some_and(|file| registers.file(file).kind == FileKind::Scalar)
    };
    let operands = &instruction.operands;
    let is_result = |operand: &&Operand| operand.register().is_some_and(RegisterOperand::is_definition);
    let has_source = instruction.class() == Class::VmemWrite;
    let data = operands.iter().take_while(is_result).count() + usize::from(has_source);
    let bytes = bytes_of(operands.get(..data)?.first()?.register()?);
    let (resource, coordinates) = operands.get(data..=operands.iter().position(is_scalar)?)?.split_last()?;
    Some(MachineAddress { bases: std::iter::once(resource).chain(coordinates).copied().collect(), offset: 0, bytes })
}

fn bytes_of(operand: &RegisterOperand) -> u32 {
    match operand.register {
        Register::Physical(register) => u32::from(register.halves) * 2,
        Register::Virtual(_) => operand.lanes.count_ones() * 2,
    }
}

fn are_identical(a: &Operand, b: &Operand) -> bool {
    match (a, b) {
        (Operand::Register(a), Operand::Register(b)) => (a.register, a.lanes) == (b.register, b.lanes),
        _ => a == b,
    }
}

/// Whether two accesses have the same first base operand, or go to the same object.
/// Models `memOpsHaveSameBasePtr` (SIInstrInfo.cpp).
pub fn share_base(
    target: &Target,
    function: &Function,
    a: (InstId, &MachineAddress),
    b: (InstId, &MachineAddress),
) -> bool {
    let facts = &function.memory;
    let object = |id: InstId| match function[id].accesses.as_slice() {
        [access] if let Base::Pointer(pointer) = access.base => {
            let object = root(&facts.values, facts.pointers[pointer].value, target.profile.scheduler.lookup_depth);
            (!matches!(facts.values[object].kind, ValueKind::Undefined)).then_some((access.space, object))
        }
        _ => None,
    };
    match (a.1.bases.first(), b.1.bases.first()) {
        (Some(first), Some(second)) => {
            are_identical(first, second) || object(a.0).is_some_and(|found| Some(found) == object(b.0))
        }
        (first, second) => first == second,
    }
}

/// What [`are_trivially_disjoint`] needs of one instruction. A DAG asks of it with hundreds of others.
pub struct MachineAccess {
    pub id: InstId,
    path: MemoryPath,
    is_opaque: bool,
    address: Option<MachineAddress>,
}

impl MachineAccess {
    pub fn new(target: &Target, function: &Function, id: InstId) -> Self {
        let instruction = &function[id];
        let is_opaque = instruction.is(Traits::SIDE_EFFECTS | Traits::LDS_DMA)
            || !instruction.members.is_empty()
            || is_ordered(function, id);
        Self { id, path: MemoryPath::of(instruction), is_opaque, address: address(target, function, id) }
    }
}

/// Whether the two instructions are independent whatever their pointers hold.
/// Models `areMemAccessesTriviallyDisjoint` (SIInstrInfo.cpp, SystemZInstrInfo.cpp).
pub fn are_trivially_disjoint(
    target: &Target,
    function: &Function,
    earlier: &MachineAccess,
    later: &MachineAccess,
) -> bool {
    let [first, second] = [&function[earlier.id], &function[later.id]];
    let only = |instruction: &Instruction| if let [access] = *instruction.accesses { Some(access) } else { None };
    match target.family {
        Family::Nvptx => return false,
        Family::Systemz => {
            let Some((a, b)) = only(first).zip(only(second)) else { return false };
            return a.base == b.base && a.base != Base::Unknown && lie_apart((a.offset, a.bytes), (b.offset, b.bytes));
        }
        Family::Amdgpu => {}
    }
    if earlier.is_opaque || later.is_opaque {
        return false;
    }
    let by_offsets = || {
        let sizes = only(first).zip(only(second))?;
        let a = earlier.address.as_ref()?;
        let b = later.address.as_ref()?;
        let same_bases =
            a.bases.len() == b.bases.len() && a.bases.iter().zip(&b.bases).all(|(a, b)| are_identical(a, b));
        Some(same_bases && lie_apart((a.offset, sizes.0.bytes), (b.offset, sizes.1.bytes)))
    };
    // The table is not symmetric: after a flat or global access, LLVM leaves LDS to the pointers.
    match (earlier.path, later.path) {
        (MemoryPath::Global, MemoryPath::Scratch) | (MemoryPath::Scratch, MemoryPath::Global) => true,
        (a, b) if a == b && a != MemoryPath::Other || a.is_flat() && b.is_flat() => by_offsets() == Some(true),
        (MemoryPath::Lds, other) => other != MemoryPath::Flat,
        (MemoryPath::Buffer | MemoryPath::Scalar, other) => {
            matches!(other, MemoryPath::Lds | MemoryPath::Scratch | MemoryPath::Other)
        }
        _ => false,
    }
}

/// The way by which an AMDGPU instruction reaches memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum MemoryPath {
    Lds,
    Buffer,
    Scalar,
    Flat,
    Global,
    Scratch,
    Other,
}

impl MemoryPath {
    fn of(instruction: &Instruction) -> Self {
        let paths = [
            (Traits::DS, Self::Lds),
            (Traits::BUFFER, Self::Buffer),
            (Traits::SMEM, Self::Scalar),
            (Traits::GLOBAL, Self::Global),
            (Traits::SCRATCH, Self::Scratch),
            (Traits::FLAT, Self::Flat),
        ];
        paths.into_iter().find(|path| instruction.is(path.0)).map_or(Self::Other, |path| path.1)
    }

    fn is_flat(self) -> bool {
        matches!(self, Self::Flat | Self::Global | Self::Scratch)
    }
}
