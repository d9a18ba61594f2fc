//! What the compiler's model says of each node of a DAG, laid out for picking.

use std::ops::Index;

use cranelift_entity::EntityRef;

use crate::dag::{Dag, NodeId, PathLengths, is_transient};
use crate::program::{Function, InstId, Instruction, Operand, OperandFlags};
use crate::sched::zone::Zone;
use crate::target::{Class, CompilerModel, Queueing, Traits};

/// Models the fields of `SUnit` (ScheduleDAG.h) that the heuristics read, with those of its `MCSchedClassDesc`.
#[derive(Clone, Copy)]
pub struct SUnitInfo<'a> {
    pub instruction: InstId,
    pub depth: u32,
    pub height: u32,
    pub latency: u32,
    pub is_load: bool,
    pub micro_ops: u32,
    /// Positions in [`CompilerModel::units`], each with the cycles that it is held.
    pub units: &'a [(usize, u32)],
    pub cluster: Option<u32>,
    /// Whether it waits for its operands before it issues, even on an out-of-order machine.
    pub is_unbuffered: bool,
    /// Whether it holds a unit that then takes nothing else.
    pub has_reserved_resource: bool,
    pub begins_group: bool,
    pub ends_group: bool,
    pub phys_reg_role: PhysRegRole,
}

/// What an instruction does for a physical register, and so whether it should stay near the register's other end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PhysRegRole {
    None,
    Copy { from_physical: bool, to_physical: bool },
    MoveImmediate,
}

impl SUnitInfo<'_> {
    /// The longest path from the zone's end of the region to the node.
    pub fn latency_behind(&self, zone: Zone) -> u32 {
        match zone {
            Zone::Top => self.depth,
            Zone::Bottom => self.height,
        }
    }

    /// The longest path from the node to the other end.
    ///
    /// Models `SchedBoundary::getUnscheduledLatency` (MachineScheduler.h).
    pub fn latency_ahead(&self, zone: Zone) -> u32 {
        self.latency_behind(zone.opposite())
    }

    /// Whether the zone can only take it as the first of a cycle.
    pub fn opens_cycle(&self, zone: Zone) -> bool {
        match zone {
            Zone::Top => self.begins_group,
            Zone::Bottom => self.ends_group,
        }
    }

    /// Whether the zone can take nothing more in its cycle.
    pub fn closes_cycle(&self, zone: Zone) -> bool {
        self.opens_cycle(zone.opposite())
    }

    pub fn cycles_on(&self, unit: usize) -> u32 {
        self.units.iter().find(|&&(found, _)| found == unit).map_or(0, |&(_, cycles)| cycles)
    }
}

/// Has every node but the exit.
pub struct SUnitTable<'a>(Vec<SUnitInfo<'a>>);

impl<'a> SUnitTable<'a> {
    pub fn new(model: &CompilerModel, function: &'a Function, dag: &Dag, paths: &PathLengths) -> Self {
        let describe = |(node, id): (NodeId, InstId)| {
            let instruction = &function[id];
            let timing = &instruction.opcode.timing;
            let uses = |queueing| timing.units.iter().any(|&(unit, _)| model.units[unit].queueing == queueing);
            SUnitInfo {
                instruction: id,
                depth: paths.depth(node),
                height: paths.height(node),
                latency: dag[node].latency,
                is_load: instruction.is(Traits::LOAD),
                // Outside the model, a copy is free and anything else takes one slot.
                micro_ops: if timing.modelled { timing.micro_ops } else { u32::from(!is_transient(instruction)) },
                units: &timing.units,
                cluster: dag[node].cluster,
                is_unbuffered: uses(Queueing::InOrder),
                has_reserved_resource: uses(Queueing::Reserved),
                begins_group: timing.begins_group,
                ends_group: timing.ends_group,
                phys_reg_role: PhysRegRole::of(instruction),
            }
        };
        Self(dag.instructions().map(describe).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &SUnitInfo<'a>> {
        self.0.iter()
    }
}

impl<'a> Index<NodeId> for SUnitTable<'a> {
    type Output = SUnitInfo<'a>;

    fn index(&self, node: NodeId) -> &SUnitInfo<'a> {
        &self.0[node.index()]
    }
}

impl PhysRegRole {
    fn of(instruction: &Instruction) -> Self {
        let is_physical = |position: usize| {
            let operand = instruction.operands.get(position).and_then(Operand::register);
            operand.is_some_and(|operand| operand.as_physical().is_some())
        };
        let mut results = instruction.definitions().filter(|operand| !operand.is(OperandFlags::IMPLICIT));
        if instruction.class() == Class::Copy && (is_physical(0) || is_physical(1)) {
            Self::Copy { from_physical: is_physical(1), to_physical: is_physical(0) }
        } else if instruction.is(Traits::MOVE_IMMEDIATE) && results.all(|operand| operand.as_physical().is_some()) {
            Self::MoveImmediate
        } else {
            Self::None
        }
    }
}
