//! Writes the assignment into a copy of the function.

use std::iter::Peekable;
use std::vec;

use super::clauses::ClauseKill;
use super::emit::{MoveEmitter, SpillDirection};
use super::interval::{FirstUnit, lane_runs};
use super::intervals::LiveIntervals;
use super::slot_indexes::{InstrIndex, SlotIndexes};
use super::split::{self, SpillCode, SpillLocation};
use crate::liveness::Liveness;
use crate::program::{BlockId, Function, InstId, Instruction, Operand, OperandFlags, Register, VirtualId};
use crate::target::{Lanes, PhysicalRegister};

/// Models `VirtRegRewriter` (VirtRegMap.cpp). It also inserts the spill code, which LLVM has done by then.
pub struct VirtRegRewriter<'a, 'b> {
    emitter: &'a mut MoveEmitter<'b>,
    intervals: &'a LiveIntervals,
    source: &'a Function,
    function: Function,
    /// Both in order of position.
    spill_code: Peekable<vec::IntoIter<(VirtualId, SpillCode)>>,
    kills: Peekable<vec::IntoIter<ClauseKill>>,
    /// The block being written.
    order: Vec<InstId>,
}

/// A run of lanes of the register.
fn part(unit: FirstUnit, (lane, halves): (u16, u16)) -> PhysicalRegister {
    PhysicalRegister { first: unit + lane, halves }
}

fn replace_registers(intervals: &LiveIntervals, instruction: &mut Instruction, position: InstrIndex) {
    for slot in &mut instruction.operands {
        let Operand::Register(named) = *slot else { continue };
        let Register::Virtual(register) = named.register else { continue };
        // These flags speak of the virtual register, and may be false of a physical one that others share.
        let stale = if named.is_definition() { OperandFlags::UNDEF } else { OperandFlags::KILLED };
        let flags = named.flags - stale - OperandFlags::SUBREGISTER - OperandFlags::INTERNAL;
        let run = (named.lanes.trailing_zeros() as u16, named.halves());
        // Only a debug instruction can name a register that is nowhere.
        *slot = intervals
            .unit_at(register, position)
            .map_or(Operand::Other, |unit| Operand::physical(part(unit, run), flags));
    }
}

impl<'a, 'b> VirtRegRewriter<'a, 'b> {
    pub fn new(
        emitter: &'a mut MoveEmitter<'b>,
        source: &'a Function,
        intervals: &'a LiveIntervals,
        kills: Vec<ClauseKill>,
    ) -> Self {
        let mut spill_code = Vec::new();
        for piece in intervals.all.values().filter(|interval| interval.unit.is_some()) {
            if let Some(register) = piece.register.filter(|register| intervals.spilled.contains_key(register)) {
                spill_code.extend(split::spill_code(&piece.accesses).into_iter().map(|step| (register, step)));
            }
        }
        spill_code.sort_by_key(|(register, step)| (step.position, *register));
        let spill_code = spill_code.into_iter().peekable();
        let kills = kills.into_iter().peekable();
        let function = Function { allocated: true, ..source.clone() };
        Self { emitter, intervals, source, function, spill_code, kills, order: Vec::new() }
    }

    pub fn run(mut self, indexes: &SlotIndexes, liveness: &Liveness) -> Function {
        let source = self.source;
        for (block, contents) in &source.blocks {
            let mut position = indexes.span(block).start;
            for &id in contents.order.iter().flat_map(|id| source.unbundled(id)) {
                if source[id].is_debug() {
                    replace_registers(self.intervals, &mut self.function[id], position);
                    self.order.push(id);
                } else {
                    position += 1;
                    self.instruction(id, position);
                }
            }
            self.function.blocks[block].order = std::mem::take(&mut self.order);
            self.add_live_ins(block, liveness);
        }
        debug_assert!(self.spill_code.peek().is_none() && self.kills.peek().is_none(), "each has an instruction");
        self.function
    }

    fn instruction(&mut self, id: InstId, position: InstrIndex) {
        let spill_code: Vec<_> =
            std::iter::from_fn(|| self.spill_code.next_if(|(_, step)| step.position == position)).collect();
        for &(register, step) in &spill_code {
            self.spill(SpillDirection::Reload, register, step.reloaded, position);
        }
        replace_registers(self.intervals, &mut self.function[id], position);
        if !spill_code.iter().any(|&(register, _)| self.is_always_repeated(register, id, position)) {
            self.order.push(id);
        }
        for &(register, step) in &spill_code {
            self.spill(SpillDirection::Store, register, step.stored, position);
        }
        while let Some(kill) = self.kills.next_if(|kill| kill.after == position) {
            // A register that was split has only pieces, which the clause did not lengthen.
            if let Some(unit) = self.intervals.unit_between_blocks(kill.register) {
                let operands =
                    lane_runs(kill.lanes).map(|run| Operand::physical(part(unit, run), OperandFlags::KILLED)).collect();
                let opcode = self.emitter.opcodes.get("KILL");
                self.add([Instruction::new(opcode, operands)]);
            }
        }
    }

    /// Whether this is a rematerialised definition, and every use repeats it.
    fn is_always_repeated(&self, register: VirtualId, id: InstId, position: InstrIndex) -> bool {
        self.intervals.spilled.get(&register) == Some(&SpillLocation::Remat(id))
            && self.intervals.serving(register, position).is_some_and(|piece| piece.accesses.len() == 1)
    }

    fn add(&mut self, code: impl IntoIterator<Item = Instruction>) {
        self.order.extend(code.into_iter().map(|instruction| self.function.instructions.push(instruction)));
    }

    /// Moves lanes between a piece's register and its spill location.
    fn spill(&mut self, direction: SpillDirection, register: VirtualId, lanes: Lanes, position: InstrIndex) {
        let location = self.intervals.spilled[&register];
        let unit = self.intervals.unit_at(register, position).expect("spill code comes from an assigned piece");
        for run in lane_runs(lanes) {
            let here = part(unit, run);
            let code = match (location, direction) {
                (SpillLocation::Stack(slot), _) => self.emitter.spill(direction, here, slot, run.0),
                (SpillLocation::OtherFile(other), SpillDirection::Store) => {
                    vec![self.emitter.copy(part(other, run), here)]
                }
                (SpillLocation::OtherFile(other), SpillDirection::Reload) => {
                    vec![self.emitter.copy(here, part(other, run))]
                }
                (SpillLocation::Remat(_), SpillDirection::Store) => Vec::new(),
                (SpillLocation::Remat(definition), SpillDirection::Reload) => {
                    let mut again = Instruction { origin: None, ..self.source[definition].clone() };
                    again.operands[0] = Operand::physical(here, OperandFlags::DEFINITION);
                    replace_registers(self.intervals, &mut again, position);
                    vec![again]
                }
            };
            self.add(code);
        }
    }

    /// Models `VirtRegRewriter::addMBBLiveIns` (VirtRegMap.cpp).
    fn add_live_ins(&mut self, block: BlockId, liveness: &Liveness) {
        for &(register, lanes) in liveness.live_in(block) {
            if let Some(unit) = self.intervals.unit_between_blocks(register) {
                self.function.blocks[block].live_ins.extend(lane_runs(lanes).map(|run| part(unit, run)));
            }
        }
        self.function.blocks[block].live_ins.sort_unstable();
    }
}
