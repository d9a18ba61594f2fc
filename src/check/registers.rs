//! Checks that each operand has a register that it may have.

use super::violation::{InstructionRef, Violation};
use crate::program::{Function, InstId, Instruction, Operand, OperandFlags, Register, RegisterOperand};
use crate::target::{FileId, PhysicalRegister, Target};

/// `original` is the instruction in `before`, unless the allocator was free to replace it.
pub fn fit(
    target: &Target,
    before: &Function,
    original: Option<&Instruction>,
    after: &Function,
    id: InstId,
) -> Result<(), Violation> {
    let at = || InstructionRef::new(after, id);
    let file = |operand: usize| target.registers.file_of(after[id].operands.get(operand)?.register()?.as_physical()?);
    let mut pairs = Vec::new();
    for (operand, new) in after[id].operands.iter().enumerate() {
        let Some(new) = new.register() else { continue };
        let register = new.as_physical().ok_or_else(|| Violation::Unallocated { at: at(), operand })?;
        if let Some(original) = original
            && let Some(old) = original.operands.get(operand).and_then(Operand::register)
        {
            let substitute = file(operand).filter(|&file| original.accepts(target, operand, file));
            let splits_accumulation = original
                .accumulation()
                .is_some_and(|[result, addend]| operand == addend && file(result) != file(addend));
            if splits_accumulation || !suits(target, before, old, register, substitute) {
                return Err(Violation::WrongRegister { at: at(), operand });
            }
            pairs.push((operand, old, register));
        }
    }
    // Tied and early-clobber operands.
    for &(operand, result, written) in pairs.iter().filter(|(_, old, _)| old.is_definition()) {
        for &(other, source, read) in pairs.iter().filter(|(_, old, _)| old.is_read()) {
            let is_same = result.register == source.register;
            if is_same && result.lanes == source.lanes && written != read {
                return Err(Violation::Untied { at: at(), operand, other });
            }
            if !is_same && result.is(OperandFlags::EARLY_CLOBBER) && written.overlaps(read) {
                return Err(Violation::EarlyClobber { at: at(), operand, other });
            }
        }
    }
    Ok(())
}

/// Whether `new` is the part of a register of the right class that `old` names. `substitute` is a further file
/// that the operand accepts.
fn suits(
    target: &Target,
    before: &Function,
    old: &RegisterOperand,
    new: PhysicalRegister,
    substitute: Option<FileId>,
) -> bool {
    let class = match old.register {
        Register::Physical(fixed) => return fixed == new,
        Register::Virtual(id) => before.virtuals[id],
    };
    let Some(first) = new.first.checked_sub(old.lanes.trailing_zeros() as u16) else { return false };
    let tuple = PhysicalRegister { first, halves: class.halves.into() };
    let holds = |id| {
        let file = target.registers.file(id);
        let stride = if class.halves == 1 { 1 } else { 2 * u16::from(class.alignment.max(1)) };
        let is_inside = first >= file.first && tuple.units().end <= usize::from(file.first + 2 * file.count);
        is_inside && (first - file.first).is_multiple_of(stride)
            || target.allocation.special(&target.registers, id).any(|special| special.contains(tuple))
    };
    new.halves == old.halves()
        && !target.registers.is_reserved(tuple)
        && std::iter::once(class.file).chain(class.alternative).chain(substitute).any(holds)
}
