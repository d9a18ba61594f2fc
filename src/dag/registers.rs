//! Edges between the readers and writers of registers, found from the bottom of a region upwards.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::latency::{Latencies, read_delay};
use super::{Dag, Edge, NodeId, Reason};
use crate::program::{BlockId, Instruction, OperandFlags, Register, RegisterOperand, VirtualId};
use crate::target::{Class, Lanes, PhysicalRegister, Target, Traits};

/// A mention of a virtual register below the present instruction.
#[derive(Clone, Copy)]
struct LaneUse {
    node: NodeId,
    lanes: Lanes,
    delay: i32,
}

#[derive(Default)]
struct VirtualState {
    reads: SmallVec<[LaneUse; 2]>,
    writes: SmallVec<[LaneUse; 1]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Need {
    /// The instruction reads the value, with this delay.
    Value(i32),
    /// The operand only keeps the register live, so it waits for nothing.
    Liveness,
    /// Something after the region reads it.
    Later,
}

#[derive(Clone, Copy, PartialEq)]
struct UnitRead {
    node: NodeId,
    register: PhysicalRegister,
    need: Need,
}

#[derive(Clone, Copy, PartialEq)]
struct UnitWrite {
    node: NodeId,
    register: PhysicalRegister,
    dead: bool,
}

#[derive(Clone, Default, PartialEq)]
struct UnitState {
    reads: SmallVec<[UnitRead; 2]>,
    writes: SmallVec<[UnitWrite; 1]>,
}

pub struct RegisterOrder<'a> {
    target: &'a Target,
    latencies: Latencies<'a>,
    virtuals: FxHashMap<VirtualId, VirtualState>,
    /// Grows to the highest register half that is mentioned.
    units: Vec<UnitState>,
}

impl<'a> RegisterOrder<'a> {
    pub fn new(target: &'a Target, latencies: Latencies<'a>) -> Self {
        Self { target, latencies, virtuals: FxHashMap::default(), units: Vec::new() }
    }

    /// Makes the exit node read what the boundary reads, and what the block's successors need.
    pub fn add_exit(&mut self, dag: &mut Dag, block: BlockId) {
        let (function, exit) = (self.latencies.function, dag.exit());
        let boundary = dag[exit].instruction.map(|id| &function[id]);
        if let Some(boundary) = boundary {
            for operand in boundary.registers().filter(|operand| !operand.is_definition()) {
                match operand.register {
                    Register::Virtual(register) if operand.is_read() => {
                        self.read_virtual(dag, exit, register, operand, 0);
                    }
                    Register::Virtual(_) => {}
                    Register::Physical(register) => {
                        let is_passed_on = boundary.is(Traits::CALL) || self.only_tracks_liveness(boundary, operand);
                        let need = if is_passed_on { Need::Later } else { Need::Value(0) };
                        let read = UnitRead { node: exit, register, need };
                        self.units_of(register).iter_mut().for_each(|unit| unit.reads.push(read));
                    }
                }
            }
        }
        if boundary.is_some_and(|boundary| boundary.is(Traits::CALL | Traits::NO_FALLTHROUGH)) {
            return;
        }
        for &register in function.blocks[block].successors.iter().flat_map(|&next| &function.blocks[next].live_ins) {
            for unit in self.units_of(register).iter_mut().filter(|unit| unit.reads.is_empty()) {
                unit.reads.push(UnitRead { node: exit, register, need: Need::Later });
            }
        }
    }

    pub fn add(&mut self, dag: &mut Dag, node: NodeId, instruction: &Instruction) {
        for (position, operand) in instruction.definitions().enumerate() {
            let write = Write { node, instruction, position, operand };
            match operand.register {
                Register::Virtual(register) => self.write_virtual(dag, write, register),
                Register::Physical(register) => self.write_physical(dag, write, register),
            }
        }
        let mut position = 0;
        for operand in instruction.registers().filter(|operand| !operand.is_definition()) {
            let delay = read_delay(instruction, position);
            position += usize::from(operand.is_read());
            match operand.register {
                Register::Virtual(register) if operand.is_read() => {
                    self.read_virtual(dag, node, register, operand, delay);
                }
                Register::Virtual(_) => {}
                Register::Physical(register) => {
                    let is_liveness = self.only_tracks_liveness(instruction, operand);
                    let need = if is_liveness { Need::Liveness } else { Need::Value(delay) };
                    self.read_physical(dag, UnitRead { node, register, need });
                }
            }
        }
    }

    fn lanes(&self, operand: &RegisterOperand) -> Lanes {
        if self.target.compiler.scheduling.track_lanes { operand.lanes } else { Lanes::MAX }
    }

    fn read_virtual(
        &mut self,
        dag: &mut Dag,
        node: NodeId,
        register: VirtualId,
        operand: &RegisterOperand,
        delay: i32,
    ) {
        let lanes = self.lanes(operand);
        let state = self.virtuals.entry(register).or_default();
        state.reads.push(LaneUse { node, lanes, delay });
        for later in state.writes.iter().filter(|later| later.lanes & lanes != 0 && later.node != node) {
            dag.link(node, edge(later.node, Reason::Anti, 0, operand.register));
        }
    }

    fn write_virtual(&mut self, dag: &mut Dag, write: Write<'_>, register: VirtualId) {
        let Write { node, instruction, position, operand } = write;
        let lanes = self.lanes(operand);
        let mut ended = lanes;
        if operand.is(OperandFlags::UNDEF) {
            let siblings =
                instruction.definitions().skip(position + 1).filter(|other| other.register == operand.register);
            ended |= !siblings.fold(0, |kept, other| kept | other.lanes);
        }
        let latencies = self.latencies;
        let state = self.virtuals.entry(register).or_default();
        state.reads.retain(|read| {
            if read.lanes & lanes != 0 {
                let latency = latencies.of_result(instruction, position, read.delay);
                dag.link(node, edge(read.node, Reason::Data, latency, operand.register));
            }
            read.lanes &= !ended;
            read.lanes != 0
        });
        let mut covered = 0;
        for index in 0..state.writes.len() {
            let later = state.writes[index];
            covered |= later.lanes;
            if later.lanes & lanes != 0 && later.node != node {
                dag.link(node, edge(later.node, Reason::Output, latencies.of_overwrite(instruction), operand.register));
                state.writes[index] = LaneUse { node, lanes: later.lanes & lanes, ..later };
                if later.lanes & !lanes != 0 {
                    state.writes.push(LaneUse { lanes: later.lanes & !lanes, ..later });
                }
            }
        }
        if lanes & !covered != 0 {
            state.writes.push(LaneUse { node, lanes, delay: 0 });
        }
    }

    fn read_physical(&mut self, dag: &mut Dag, read: UnitRead) {
        if self.target.registers.is_constant(read.register) {
            return;
        }
        let units = self.units_of(read.register);
        for later in distinct(units, |unit| &unit.writes).filter(|later| later.node != read.node) {
            dag.link(read.node, edge(later.node, Reason::Anti, 0, Register::Physical(later.register)));
        }
        units.iter_mut().for_each(|unit| unit.reads.push(read));
    }

    fn write_physical(&mut self, dag: &mut Dag, write: Write<'_>, register: PhysicalRegister) {
        if self.target.registers.is_constant(register) {
            return;
        }
        let Write { node, instruction, position, operand } = write;
        let (latencies, dead) = (self.latencies, operand.is(OperandFlags::DEAD));
        let has_value = !self.only_tracks_liveness(instruction, operand);
        let units = self.units_of(register);
        for later in distinct(units, |unit| &unit.writes).filter(|later| later.node != node && !(dead && later.dead)) {
            let latency = latencies.of_overwrite(instruction);
            dag.link(node, edge(later.node, Reason::Output, latency, Register::Physical(later.register)));
        }
        for read in distinct(units, |unit| &unit.reads).filter(|read| read.node != node) {
            let latency = |delay: i32| if has_value { latencies.of_result(instruction, position, delay) } else { 0 };
            let (Some(reader), false) = (dag[read.node].instruction, read.need == Need::Later) else {
                dag.order(node, read.node, Reason::Artificial, latency(0));
                continue;
            };
            let plain = if let Need::Value(delay) = read.need { latency(delay) } else { 0 };
            let bundled = latencies.through_bundle(instruction, &latencies.function[reader], read.register);
            dag.link(node, edge(read.node, Reason::Data, bundled.unwrap_or(plain), Register::Physical(read.register)));
        }
        for unit in units {
            unit.reads.clear();
            // Dead writes may pass each other, so each stays in view of what lies above.
            if !dead {
                unit.writes.clear();
            }
            unit.writes.push(UnitWrite { node, register, dead });
        }
    }

    /// An opcode's own implicit operands are all special registers; any other was added by a pass.
    fn only_tracks_liveness(&self, instruction: &Instruction, operand: &RegisterOperand) -> bool {
        let is_general =
            || operand.as_physical().and_then(|register| self.target.registers.file_of(register)).is_some();
        instruction.class() == Class::InlineAsm
            || operand.is(OperandFlags::IMPLICIT) && (instruction.is(Traits::GENERIC) || is_general())
    }

    fn units_of(&mut self, register: PhysicalRegister) -> &mut [UnitState] {
        let range = register.units();
        if self.units.len() < range.end {
            self.units.resize_with(range.end, UnitState::default);
        }
        &mut self.units[range]
    }
}

#[derive(Clone, Copy)]
struct Write<'i> {
    node: NodeId,
    instruction: &'i Instruction,
    /// Among the instruction's register definitions.
    position: usize,
    operand: &'i RegisterOperand,
}

fn edge(node: NodeId, reason: Reason, latency: u32, register: Register) -> Edge {
    Edge { node, reason, latency, register: Some(register) }
}

/// The mentions of these units, skipping a unit that only repeats its neighbour, as most of a tuple's do.
fn distinct<'u, T: PartialEq + 'u>(
    units: &'u [UnitState],
    mentions: impl Fn(&UnitState) -> &[T] + Copy,
) -> impl Iterator<Item = &'u T> {
    units.chunk_by(move |a, b| mentions(a) == mentions(b)).flat_map(move |run| mentions(&run[0]))
}
