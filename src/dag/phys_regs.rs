//! Data, anti and output dependences through physical registers, unit by unit, from the bottom of a region upwards.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::latency::{Latencies, RegDef};
use super::packed::read_half;
use super::{Dag, DepKind, NodeId, SDep};
use crate::program::{BlockId, Instruction, Operand, OperandFlags, Register, RegisterOperand};
use crate::target::{Class, PhysicalRegister, Target, Traits};

/// What a use wants of its def, which decides the edge's kind and latency.
#[derive(Clone, Copy, PartialEq)]
enum UseKind {
    /// The instruction reads the value, and its model adds this to the latency.
    Value { delay: i32 },
    /// The operand only keeps the register live, so it waits for nothing.
    Liveness,
    /// Something after the region reads it.
    LiveOut,
}

#[derive(Clone, Copy, PartialEq)]
struct RegUnitUse {
    node: NodeId,
    register: PhysicalRegister,
    /// The part of it whose value matters.
    needed: PhysicalRegister,
    kind: UseKind,
}

#[derive(Clone, Copy, PartialEq)]
struct RegUnitDef {
    node: NodeId,
    register: PhysicalRegister,
    is_dead: bool,
}

/// The uses and defs of one unit below the present instruction that no def hides from it.
#[derive(Clone, Default, PartialEq)]
struct RegUnitState {
    uses: SmallVec<[RegUnitUse; 2]>,
    defs: SmallVec<[RegUnitDef; 1]>,
}

/// Models `ScheduleDAGInstrs::addPhysRegDeps` and `addPhysRegDataDeps` (ScheduleDAGInstrs.cpp).
pub struct PhysRegDeps<'a> {
    target: &'a Target,
    latencies: Latencies<'a>,
    /// Grows to the highest unit that matters to the region, which is few before allocation.
    units: Vec<RegUnitState>,
    /// Those that the region defines. A use of any other makes no edge, and most instructions have two such uses.
    defined_units: FixedBitSet,
    counters: SmallVec<[PhysicalRegister; 2]>,
}

impl<'a> PhysRegDeps<'a> {
    pub fn new(target: &'a Target, latencies: Latencies<'a>, dag: &Dag) -> Self {
        let mut defined_units = FixedBitSet::new();
        let definitions = dag.instructions().flat_map(|(_, id)| latencies.function[id].definitions());
        for units in definitions.filter_map(RegisterOperand::as_physical).map(PhysicalRegister::units) {
            defined_units.grow(units.end);
            defined_units.insert_range(units);
        }
        let counters = target.compiler.scheduling.counter_registers.iter();
        let counters = counters.filter_map(|name| target.registers.physical(name)).collect();
        Self { target, latencies, units: Vec::new(), defined_units, counters }
    }

    /// Makes the exit node read what the boundary reads, and what the block's successors need.
    ///
    /// Models `ScheduleDAGInstrs::addSchedBarrierDeps` (ScheduleDAGInstrs.cpp).
    pub fn add_exit_uses(&mut self, dag: &Dag, block: BlockId) {
        let function = self.latencies.function;
        let node = dag.exit();
        if let Some(boundary) = dag[node].instruction.map(|id| &function[id]) {
            for operand in boundary.registers().filter(|operand| !operand.is_definition()) {
                let Some(register) = operand.as_physical().filter(|&found| self.is_defined(found)) else { continue };
                let is_passed_on = self.only_tracks_liveness(boundary, operand) || self.is_narrowed(operand);
                let kind = if is_passed_on { UseKind::LiveOut } else { UseKind::Value { delay: 0 } };
                for unit in self.units_of(register) {
                    unit.uses.push(RegUnitUse { node, register, needed: register, kind });
                }
            }
            // These name all that they need.
            if boundary.is(Traits::CALL | Traits::NO_FALLTHROUGH) {
                return;
            }
        }
        // LLVM counts the successors' live-ins even for a region in the middle of its block.
        for &register in function.blocks[block].successors.iter().flat_map(|&next| &function.blocks[next].live_ins) {
            if !self.is_defined(register) {
                continue;
            }
            for unit in self.units_of(register).iter_mut().filter(|unit| unit.uses.is_empty()) {
                unit.uses.push(RegUnitUse { node, register, needed: register, kind: UseKind::LiveOut });
            }
        }
    }

    /// Unlike that of a virtual register, an `undef` use counts.
    pub fn add_use(
        &mut self,
        dag: &mut Dag,
        node: NodeId,
        instruction: &Instruction,
        operand: &RegisterOperand,
        delay: i32,
    ) {
        let Some(register) = operand.as_physical() else { return };
        if !self.is_defined(register) || self.target.registers.is_constant(register) {
            return;
        }
        let is_liveness = self.only_tracks_liveness(instruction, operand);
        let kind = if is_liveness { UseKind::Liveness } else { UseKind::Value { delay } };
        let half = self.target.profile.scheduler.packed_reads_by_half.then(|| read_half(instruction, operand));
        let part =
            |half: Range<u16>| PhysicalRegister { first: register.first + half.start, halves: half.len() as u16 };
        let needed = half.flatten().map_or(register, part);
        let units = self.units_of(register);
        for later in distinct(units, |unit| &unit.defs).filter(|later| later.node != node) {
            dag.link(node, SDep::through(Register::Physical(later.register), later.node, DepKind::Anti, 0));
        }
        for unit in units {
            unit.uses.push(RegUnitUse { node, register, needed, kind });
        }
    }

    pub fn add_def(&mut self, dag: &mut Dag, def: RegDef<'_>, register: PhysicalRegister) {
        if self.target.registers.is_constant(register) {
            return;
        }
        let RegDef { node, instruction, position, operand } = def;
        let latencies = self.latencies;
        let is_dead = operand.is(OperandFlags::DEAD);
        let has_value = !self.only_tracks_liveness(instruction, operand);
        let is_narrowed = self.is_narrowed(operand);
        let latency = |delay: i32| if has_value { latencies.of_result(instruction, position, delay) } else { 0 };
        let reads_by_half = self.target.profile.scheduler.packed_reads_by_half;
        let is_counter = self.counters.contains(&register);
        let units = self.units_of(register);

        for later in distinct(units, |unit| &unit.defs) {
            // Two dead defs, such as those of `scc` by most scalar instructions, may pass each other.
            if later.node != node && !(is_dead && later.is_dead) {
                let latency = latencies.of_overwrite(instruction);
                dag.link(node, SDep::through(Register::Physical(later.register), later.node, DepKind::Output, latency));
            }
        }
        for later in distinct(units, |unit| &unit.uses).filter(|later| later.node != node) {
            if !later.needed.overlaps(register) {
                dag.order(node, later.node, DepKind::Artificial, 0);
                continue;
            }
            let unbundled = match later.kind {
                UseKind::Value { delay } => latency(delay),
                UseKind::Liveness => 0,
                UseKind::LiveOut => {
                    dag.order(node, later.node, DepKind::Artificial, if is_narrowed { 0 } else { latency(0) });
                    continue;
                }
            };
            let reader = &latencies.function[dag.instruction(later.node)];
            let latency = if is_counter && !(instruction.is(Traits::LDS_DMA) && reader.class() == Class::Wait) {
                1
            } else {
                // A release that looks at halves also narrows the edge to what is written of a wider read.
                let passed =
                    if reads_by_half && !register.contains(later.register) { register } else { later.register };
                latencies.through_bundle(instruction, reader, passed).unwrap_or(unbundled)
            };
            dag.link(node, SDep::through(Register::Physical(later.register), later.node, DepKind::Data, latency));
        }
        for unit in units {
            unit.uses.clear();
            // A dead def does not order the dead ones below it, so they stay in view of what lies above.
            if !is_dead {
                unit.defs.clear();
            }
            unit.defs.push(RegUnitDef { node, register, is_dead });
        }
    }

    /// LLVM gives no latency to an operand that the opcode does not declare. An opcode's own implicit ones are all
    /// special registers; any other was added by a pass. A call or a `KILL` takes any number of explicit ones, and
    /// declares those that have a role.
    fn only_tracks_liveness(&self, instruction: &Instruction, operand: &RegisterOperand) -> bool {
        let is_in_a_file =
            || operand.as_physical().is_some_and(|register| self.target.registers.file_of(register).is_some());
        let is_added = operand.is(OperandFlags::IMPLICIT) && (instruction.is(Traits::GENERIC) || is_in_a_file());
        let is_variadic = instruction.is(Traits::CALL) || matches!(instruction.class(), Class::InlineAsm | Class::Meta);
        let mut declared =
            instruction.operands.iter().take(instruction.opcode.roles.len()).filter_map(Operand::register);
        is_added || (is_variadic && !declared.any(|found| std::ptr::eq(found, operand)))
    }

    /// With 32 lanes, an opcode's implicit `vcc` becomes `vcc_lo`, which LLVM then takes for an operand that a pass has
    /// added. `GCNSubtarget::adjustSchedDependency` restores the latency of its data edges, but of no other.
    fn is_narrowed(&self, operand: &RegisterOperand) -> bool {
        let is_part = |register| self.target.registers.is_part_of_special(register);
        operand.is(OperandFlags::IMPLICIT) && operand.as_physical().is_some_and(is_part)
    }

    /// In any part.
    fn is_defined(&self, register: PhysicalRegister) -> bool {
        register.units().any(|unit| self.defined_units.contains(unit))
    }

    fn units_of(&mut self, register: PhysicalRegister) -> &mut [RegUnitState] {
        let range = register.units();
        if self.units.len() < range.end {
            self.units.resize_with(range.end, RegUnitState::default);
        }
        &mut self.units[range]
    }
}

/// The uses or defs of these units, skipping a unit that only repeats its neighbour, as most of a tuple's do.
fn distinct<'u, T: PartialEq + 'u>(
    units: &'u [RegUnitState],
    entries: impl Fn(&RegUnitState) -> &[T] + Copy,
) -> impl Iterator<Item = &'u T> {
    units.chunk_by(move |a, b| entries(a) == entries(b)).flat_map(move |run| entries(&run[0]))
}
