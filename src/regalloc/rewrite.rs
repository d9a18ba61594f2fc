//! Writes the assignment into a copy of the function.

use std::iter::Peekable;
use std::vec;

use super::clauses::Hold;
use super::emit::{Direction, Emitter, operand};
use super::range::runs;
use super::ranges::Ranges;
use super::split::{self, Home, Traffic};
use super::timeline::{Position, Timeline};
use crate::liveness::Liveness;
use crate::program::{BlockId, Function, InstId, Instruction, Operand, OperandFlags, Register, VirtualId};
use crate::target::{Lanes, PhysicalRegister};

pub struct Rewriter<'a, 'b> {
    emitter: &'a mut Emitter<'b>,
    ranges: &'a Ranges,
    source: &'a Function,
    function: Function,
    traffic: Peekable<vec::IntoIter<(VirtualId, Traffic)>>,
    holds: Peekable<vec::IntoIter<Hold>>,
    /// The block being written.
    order: Vec<InstId>,
}

fn part(place: u16, (lane, halves): (u16, u16)) -> PhysicalRegister {
    PhysicalRegister { first: place + lane, halves }
}

impl<'a, 'b> Rewriter<'a, 'b> {
    pub fn new(emitter: &'a mut Emitter<'b>, source: &'a Function, ranges: &'a Ranges, holds: Vec<Hold>) -> Self {
        let mut traffic = Vec::new();
        for piece in ranges.all.values().filter(|range| range.place.is_some()) {
            if let Some(register) = piece.register.filter(|register| ranges.homes.contains_key(register)) {
                traffic.extend(split::traffic(&piece.mentions).into_iter().map(|step| (register, step)));
            }
        }
        traffic.sort_by_key(|(register, step)| (step.position, *register));
        let (traffic, holds) = (traffic.into_iter().peekable(), holds.into_iter().peekable());
        let function = Function { allocated: true, ..source.clone() };
        Self { emitter, ranges, source, function, traffic, holds, order: Vec::new() }
    }

    pub fn run(mut self, timeline: &Timeline, liveness: &Liveness) -> Function {
        let source = self.source;
        for (block, contents) in &source.blocks {
            let mut position = timeline.span(block).start;
            for &id in contents.order.iter().flat_map(|id| source.unbundled(id)) {
                if source[id].is_debug() {
                    self.replace_registers(id, position);
                    self.order.push(id);
                } else {
                    position += 1;
                    self.instruction(id, position);
                }
            }
            self.function.blocks[block].order = std::mem::take(&mut self.order);
            self.add_live_ins(block, liveness);
        }
        self.function
    }

    fn instruction(&mut self, id: InstId, position: Position) {
        let traffic: Vec<_> =
            std::iter::from_fn(|| self.traffic.next_if(|(_, step)| step.position == position)).collect();
        for &(register, step) in &traffic {
            self.transfer(Direction::Reload, register, step.fetched, position);
        }
        self.replace_registers(id, position);
        if !traffic.iter().any(|&(register, _)| self.is_unused_constant(register, id, position)) {
            self.order.push(id);
        }
        for &(register, step) in &traffic {
            self.transfer(Direction::Store, register, step.sent, position);
        }
        while let Some(hold) = self.holds.next_if(|hold| hold.after == position) {
            if let Some(place) = self.ranges.resting_place(hold.register) {
                let operands = runs(hold.lanes).map(|run| operand(part(place, run), OperandFlags::KILLED)).collect();
                let kill = Instruction::new(self.emitter.opcodes.get("KILL"), operands);
                self.add([kill]);
            }
        }
    }

    /// Whether this is a constant's definition, and every use repeats it.
    fn is_unused_constant(&self, register: VirtualId, id: InstId, position: Position) -> bool {
        self.ranges.homes.get(&register) == Some(&Home::Constant(id))
            && self.ranges.serving(register, position).is_some_and(|piece| piece.mentions.len() == 1)
    }

    fn add(&mut self, code: impl IntoIterator<Item = Instruction>) {
        self.order.extend(code.into_iter().map(|instruction| self.function.instructions.push(instruction)));
    }

    fn replace_registers(&mut self, id: InstId, position: Position) {
        for slot in &mut self.function[id].operands {
            let Operand::Register(named) = *slot else { continue };
            let Register::Virtual(register) = named.register else { continue };
            let stale = if named.is_definition() { OperandFlags::UNDEF } else { OperandFlags::KILLED };
            let flags = named.flags - stale - OperandFlags::SUBREGISTER - OperandFlags::INTERNAL;
            let run = (named.lanes.trailing_zeros() as u16, named.halves());
            // Only a debug instruction can name a register that is nowhere.
            *slot =
                self.ranges.place(register, position).map_or(Operand::Other, |place| operand(part(place, run), flags));
        }
    }

    /// Moves lanes between a piece's register and its home.
    fn transfer(&mut self, direction: Direction, register: VirtualId, lanes: Lanes, position: Position) {
        let (Some(&home), Some(place)) = (self.ranges.homes.get(&register), self.ranges.place(register, position))
        else {
            return;
        };
        for run in runs(lanes) {
            let here = part(place, run);
            let code = match (home, direction) {
                (Home::Slot(slot), _) => self.emitter.spill(direction, here, slot, run.0),
                (Home::Register(home), Direction::Store) => vec![self.emitter.copy(part(home, run), here)],
                (Home::Register(home), Direction::Reload) => vec![self.emitter.copy(here, part(home, run))],
                (Home::Constant(_), Direction::Store) => Vec::new(),
                (Home::Constant(definition), Direction::Reload) => {
                    let mut again = Instruction { origin: None, ..self.source[definition].clone() };
                    again.operands[0] = operand(here, OperandFlags::DEFINITION);
                    vec![again]
                }
            };
            self.add(code);
        }
    }

    fn add_live_ins(&mut self, block: BlockId, liveness: &Liveness) {
        for &(register, lanes) in liveness.live_in(block) {
            let place = self.ranges.resting_place(register);
            let parts = place.into_iter().flat_map(|place| runs(lanes).map(move |run| part(place, run)));
            self.function.blocks[block].live_ins.extend(parts);
        }
        self.function.blocks[block].live_ins.sort_unstable();
    }
}
