//! Which values can be computed again where they are needed, in the place of a spill.

use smallvec::SmallVec;

use super::state::RaGreedy;
use crate::program::{InstId, Instruction, OperandFlags, Register, RegisterOperand};
use crate::regalloc::interval::{InstrAccess, IntervalId, LiveInterval};
use crate::regalloc::slot_indexes::{def_slot, use_slot};
use crate::target::Traits;

/// Models `LiveRangeEdit::Remat` (LiveRangeEdit.h).
pub(super) struct Remat {
    pub definition: InstId,
    /// The intervals that it reads. None for a constant.
    pub sources: SmallVec<[IntervalId; 2]>,
}

fn only_write(interval: &LiveInterval) -> Option<&InstrAccess> {
    let mut writes = interval.accesses.iter().filter(|access| access.written != 0);
    writes.next().filter(|_| writes.next().is_none())
}

impl RaGreedy<'_> {
    /// The interval's only definition, if that writes all of it, no read takes a part, and it could run at each read.
    /// Models `VirtRegAuxInfo::isRematerializable` (CalcSpillWeights.cpp).
    pub(super) fn remat(&self, interval: &LiveInterval) -> Option<Remat> {
        let only = only_write(interval)?;
        let lanes = interval.class.lanes();
        let reads_all = |access: &InstrAccess| access.read == 0 || access.read == lanes;
        if only.written != lanes || !interval.accesses.iter().all(reads_all) {
            return None;
        }
        let definition = self.instruction_id(only);
        let instruction = self.instruction(only);
        if instruction.moves_constant() {
            return Some(Remat { definition, sources: SmallVec::new() });
        }
        if !self.is_first_attempt || !self.can_repeat(instruction, interval) {
            return None;
        }
        let virtual_reads = instruction.reads().filter(|read| read.as_virtual().is_some());
        let sources = virtual_reads.map(|read| self.available_source(read, interval)).collect::<Option<_>>()?;
        Some(Remat { definition, sources })
    }

    /// Whether its one result depends on its virtual registers and immediates alone.
    fn can_repeat(&self, instruction: &Instruction, interval: &LiveInterval) -> bool {
        let registers = &self.target.registers;
        let rules = self.target.allocation.rules(registers, interval.class.file);
        let mask = rules.and_then(|rules| registers.physical(rules.mask.as_ref()?));
        let is_inert = |read: &RegisterOperand| match read.register {
            Register::Virtual(_) => !read.is(OperandFlags::IMPLICIT),
            Register::Physical(register) => Some(register) == mask,
        };
        instruction.is_pure_computation()
            && !instruction.is(Traits::FP_EXCEPTION)
            && !self.target.compiler.scheduling.lane_dependent.matches(&instruction.opcode.name)
            && instruction.reads().all(is_inert)
            && instruction.registers().all(|operand| operand.is_read() || operand.is_definition())
            && instruction.definitions().all(|result| !result.is(OperandFlags::EARLY_CLOBBER))
    }

    /// The interval that `read` names, if it still has the same value wherever `interval` is read.
    /// Models `VirtRegAuxInfo::allUsesAvailableAt` (CalcSpillWeights.cpp).
    fn available_source(&self, read: &RegisterOperand, interval: &LiveInterval) -> Option<IntervalId> {
        let id = self.intervals.whole(read.as_virtual()?)?;
        let source = &self.intervals.all[id];
        let written_at = only_write(source)?.position;
        let is_unchanged = interval.lanes_at(use_slot(written_at)) | interval.lanes_at(def_slot(written_at)) == 0;
        let mut reads = interval.accesses.iter().filter(|access| access.read != 0);
        let is_live = |access: &InstrAccess| read.lanes & !source.lanes_at(use_slot(access.position)) == 0;
        (is_unchanged && reads.all(is_live)).then_some(id)
    }

    /// The definition to repeat, if its sources have registers. From then on they are never split.
    pub(super) fn try_remat(&mut self, id: IntervalId) -> Option<InstId> {
        let Remat { definition, sources } = self.remat(&self.intervals.all[id])?;
        if sources.iter().any(|&source| self.intervals.all[source].unit.is_none()) {
            return None;
        }
        for source in sources {
            self.info[source].feeds_remat = true;
            if let Some(eviction) = &mut self.eviction {
                eviction.features[source] = None;
            }
        }
        Some(definition)
    }
}
