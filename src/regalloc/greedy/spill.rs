//! Splits an interval that gets no register, and chooses where its value is spilled.

use super::state::RaGreedy;
use crate::program::{Base, Instruction, VirtualId};
use crate::regalloc::interval::{FirstUnit, InstrAccess, IntervalId, LiveInterval};
use crate::regalloc::split::{self, SpillLocation};
use crate::target::{FileId, FileKind, RegisterClass};

/// Bounds the search for values that must change file together.
const LONGEST_CHAIN: usize = 256;

/// A free register in the other file, for the whole life of one value.
struct OtherFileSpill {
    of: IntervalId,
    interval: LiveInterval,
    unit: FirstUnit,
}

impl RaGreedy<'_> {
    /// Models `RAGreedy::trySplit` (RegAllocGreedy.cpp) and `InlineSpiller::spill` (InlineSpiller.cpp) together.
    pub(super) fn split(&mut self, id: IntervalId) {
        let register = self.register_of(id);
        if self.is_piece(id) {
            self.add_pieces(register, split::at_widest_gap(&self.intervals.all[id]));
            return;
        }
        let location = if let Some(definition) = self.try_remat(id) {
            SpillLocation::Remat(definition)
        } else if self.try_spill_to_other_file(id) {
            return;
        } else {
            SpillLocation::Stack(self.new_slot())
        };
        self.intervals.spilled.insert(register, location);
        self.add_pieces(register, split::by_block(&self.intervals.all[id], self.indexes, |_| false));
    }

    fn add_pieces(&mut self, register: VirtualId, pieces: Vec<LiveInterval>) {
        for piece in pieces {
            let piece = self.intervals.add_piece(register, piece);
            self.enqueue(piece);
        }
    }

    /// Above those that the input uses already.
    fn new_slot(&mut self) -> i32 {
        let last = self.last_slot.unwrap_or_else(|| {
            let accesses = self.function.instructions.values().flat_map(|instruction| &instruction.accesses);
            let slots =
                accesses.filter_map(|access| if let Base::Spill(slot) = access.base { Some(slot) } else { None });
            slots.fold(-1, i32::max)
        });
        *self.last_slot.insert(last.wrapping_add(1))
    }

    /// Vector and accumulator registers are a copy apart, which is far cheaper than memory.
    fn other_file(&self, class: RegisterClass) -> Option<FileId> {
        if !self.is_first_attempt || class.alternative.is_some() || class.halves < 2 {
            return None;
        }
        let wanted = match self.target.registers.file(class.file).kind {
            FileKind::Vector => FileKind::Accumulator,
            FileKind::Accumulator => FileKind::Vector,
            FileKind::Scalar => return None,
        };
        self.target.registers.files.iter().position(|file| file.kind == wanted).map(|index| FileId(index as u8))
    }

    /// Spills the value to the other vector file, as LLVM does by inflating its class to `AV`. The instructions that
    /// can reach it there do so; matrix instructions only if the values that they accumulate with can all move too.
    /// That part models `AMDGPURewriteAGPRCopyMFMA` (AMDGPURewriteAGPRCopyMFMA.cpp).
    fn try_spill_to_other_file(&mut self, id: IntervalId) -> bool {
        let Some(file) = self.other_file(self.intervals.all[id].class) else { return false };
        let of_chain = self.chain(id, file).and_then(|chain| self.find_room(&chain, file));
        let moves_chain = of_chain.is_some();
        let Some(spills) = of_chain.or_else(|| self.find_room(&[id], file)) else { return false };
        for OtherFileSpill { of, interval, unit } in spills {
            // Other members of the chain may have a register by now.
            self.unassign(of);
            let spill = self.intervals.all.push(interval);
            self.assign(spill, unit);
            let register = self.register_of(of);
            let is_direct =
                |access: &InstrAccess| self.reaches_file(self.instruction(access), register, file, moves_chain);
            let pieces = split::by_block(&self.intervals.all[of], self.indexes, is_direct);
            self.intervals.spilled.insert(register, SpillLocation::OtherFile(unit));
            self.add_pieces(register, pieces);
        }
        true
    }

    /// Whether each of the instruction's operands that names the register may lie in `file`.
    fn reaches_file(&self, instruction: &Instruction, register: VirtualId, file: FileId, moves_chain: bool) -> bool {
        let names_it = |operand: usize| instruction.virtual_at(operand) == Some(register);
        // A matrix instruction's result and accumulator must lie in the same file.
        if !moves_chain && instruction.accumulation().is_some_and(|pair| pair.into_iter().any(names_it)) {
            return false;
        }
        (0..instruction.operands.len())
            .all(|operand| !names_it(operand) || instruction.accepts(self.target, operand, file))
    }

    /// The intervals that matrix instructions join to this one, unless one of them cannot follow it to `file`.
    fn chain(&self, id: IntervalId, file: FileId) -> Option<Vec<IntervalId>> {
        let mut chain = vec![id];
        let mut next = 0;
        while let Some(&member) = chain.get(next) {
            let interval = &self.intervals.all[member];
            for instruction in interval.accesses.iter().map(|access| self.instruction(access)) {
                let Some(pair) = instruction.accumulation() else { continue };
                if pair.iter().all(|&operand| instruction.virtual_at(operand) != interval.register) {
                    continue;
                }
                for operand in pair.into_iter().filter(|&operand| instruction.immediate(operand).is_none()) {
                    let register = instruction.virtual_at(operand)?;
                    let other = self.intervals.whole(register).expect("each register that is named has an interval");
                    let can_follow = instruction.accepts(self.target, operand, file)
                        && !self.intervals.spilled.contains_key(&register)
                        && !self.is_unspillable(other);
                    if !can_follow || chain.len() > LONGEST_CHAIN {
                        return None;
                    }
                    if !chain.contains(&other) {
                        chain.push(other);
                    }
                }
            }
            next += 1;
        }
        Some(chain)
    }

    /// A free register in `file` for each of the intervals, or for none.
    fn find_room(&mut self, members: &[IntervalId], file: FileId) -> Option<Vec<OtherFileSpill>> {
        let mut spills = Vec::new();
        for &of in members {
            let LiveInterval { class, segments, .. } = &self.intervals.all[of];
            let class = RegisterClass { file, alternative: None, ..*class };
            let interval = LiveInterval { class, segments: segments.clone(), ..LiveInterval::default() };
            let Some(unit) = self.matrix.first_free(&interval, &self.order.of(class)) else { break };
            // Taken for the moment, so that the next member does not find the same one.
            self.matrix.assign(&interval, unit);
            spills.push(OtherFileSpill { of, interval, unit });
        }
        for spill in &spills {
            self.matrix.unassign(&spill.interval, spill.unit);
        }
        (spills.len() == members.len()).then_some(spills)
    }
}
