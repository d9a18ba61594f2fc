//! The registers that would make an interval's copies vanish.

use smallvec::SmallVec;

use super::state::RaGreedy;
use crate::program::{Instruction, OperandFlags, Register, RegisterOperand};
use crate::regalloc::interval::{FirstUnit, LiveInterval};
use crate::regalloc::slot_indexes::InstrIndex;

/// Models `CopyHint` (CalcSpillWeights.cpp).
#[derive(Clone, Copy)]
pub(super) struct CopyHint {
    register: Register,
    /// Of the first such copy. If the register has been split, this says which piece is meant.
    position: InstrIndex,
    /// Of all such copies.
    frequency: f32,
}

impl RaGreedy<'_> {
    /// Physical registers first, then by how often the copies run.
    /// An interval without copies may have a register that an earlier pass preferred.
    pub(super) fn copy_hints(&self, interval: &LiveInterval) -> SmallVec<[CopyHint; 2]> {
        let mut hints = SmallVec::<[CopyHint; 2]>::new();
        for access in &interval.accesses {
            let Some(register) = self.copy_hint(interval, self.instruction(access)) else { continue };
            let frequency = self.indexes.frequency(access.position);
            match hints.iter_mut().find(|hint| hint.register == register) {
                Some(hint) => hint.frequency += frequency,
                None => hints.push(CopyHint { register, position: access.position, frequency }),
            }
        }
        let is_virtual = |hint: &CopyHint| matches!(hint.register, Register::Virtual(_));
        hints.sort_by(|one, other| {
            let by_kind = is_virtual(one).cmp(&is_virtual(other));
            by_kind.then(other.frequency.total_cmp(&one.frequency)).then(one.register.cmp(&other.register))
        });
        if hints.is_empty()
            && let Some(&register) = interval.register.and_then(|own| self.function.preferred.get(&own))
            && let Some(first) = interval.accesses.first()
        {
            hints.push(CopyHint { register, position: first.position, frequency: 0.0 });
        }
        hints
    }

    /// If the instruction is a copy, the register that the interval would have to share to be rid of it.
    /// Models `VirtRegAuxInfo::copyHint` (CalcSpillWeights.cpp).
    fn copy_hint(&self, interval: &LiveInterval, instruction: &Instruction) -> Option<Register> {
        let (to, from) = instruction.as_copy()?;
        let (own, other) = if to.as_virtual() == interval.register { (to, from) } else { (from, to) };
        let subregister = |operand: &RegisterOperand| operand.is(OperandFlags::SUBREGISTER).then_some(operand.lanes);
        match other.register {
            Register::Physical(mut register) => {
                // A copy of a part hints at the tuple that has that part there.
                register.first = register.first.checked_sub(own.lanes.trailing_zeros() as u16)?;
                let file = self.target.allocation.file_of(&self.target.registers, register)?;
                let is_usable = (file == interval.class.file || Some(file) == interval.class.alternative)
                    && !self.target.registers.is_reserved(register);
                is_usable.then_some(Register::Physical(register))
            }
            // LLVM sees no hint in a copy between different subregisters.
            Register::Virtual(_) => (subregister(own) == subregister(other)).then_some(other.register),
        }
    }

    /// Nothing while a virtual register is not assigned.
    fn unit_of(&self, hint: &CopyHint) -> Option<FirstUnit> {
        match hint.register {
            Register::Physical(register) => Some(register.first),
            Register::Virtual(register) => self.intervals.unit_at(register, hint.position),
        }
    }

    /// Models `TargetRegisterInfo::getRegAllocationHints` (TargetRegisterInfo.cpp).
    pub(super) fn hinted_units(&self, interval: &LiveInterval) -> SmallVec<[FirstUnit; 4]> {
        self.copy_hints(interval).iter().filter_map(|hint| self.unit_of(hint)).collect()
    }

    /// The strongest hint, if it is physical. A special register is left out, as only hinted intervals ever have one.
    pub(super) fn physical_hint(&self, interval: &LiveInterval) -> Option<FirstUnit> {
        match self.copy_hints(interval).first()?.register {
            Register::Physical(register) if self.target.registers.file_of(register).is_some() => Some(register.first),
            _ => None,
        }
    }

    /// The register of the strongest hint, if that is known by now. Models `VirtRegMap::hasKnownPreference`.
    pub(super) fn first_hint(&self, interval: &LiveInterval) -> Option<FirstUnit> {
        self.unit_of(self.copy_hints(interval).first()?)
    }
}
