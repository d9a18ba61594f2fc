//! What the compiler's model says of each node of a graph, laid out for picking.

use std::ops::Index;

use cranelift_entity::EntityRef;

use super::End;
use crate::dag::{Dag, NodeId, Paths, is_transient};
use crate::program::{Function, InstId, Instruction, Operand, OperandFlags};
use crate::target::{Class, CompilerModel, Queueing, Traits};

#[derive(Clone, Copy)]
pub struct Cost<'a> {
    pub instruction: InstId,
    pub depth: u32,
    pub height: u32,
    pub micro_ops: u32,
    pub units: &'a [(usize, u32)],
    pub cluster: Option<u32>,
    /// Whether it waits for its operands before it issues.
    pub in_order: bool,
    /// Whether it holds a unit that then takes nothing else.
    pub reserves: bool,
    pub begins_group: bool,
    pub ends_group: bool,
    pub tie: Tie,
}

/// How an instruction is tied to physical registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    None,
    Copy { from_physical: bool, to_physical: bool },
    Constant,
}

impl Cost<'_> {
    /// The longest paths from this end to the node, and from the node to the other end.
    pub fn paths(&self, end: End) -> (u32, u32) {
        if end == End::Top { (self.depth, self.height) } else { (self.height, self.depth) }
    }

    pub fn cycles_on(&self, unit: usize) -> u32 {
        self.units.iter().find(|&&(found, _)| found == unit).map_or(0, |&(_, cycles)| cycles)
    }
}

/// Work is counted in a unit that divides a cycle evenly among every kind of resource.
pub struct Costs<'a> {
    pub model: &'a CompilerModel,
    pub per_cycle: u32,
    pub per_micro_op: u32,
    pub per_unit_cycle: Vec<u32>,
    nodes: Vec<Cost<'a>>,
}

/// The work of the nodes that neither end has taken.
pub struct Remaining {
    pub issue: u64,
    pub units: Vec<u64>,
}

impl<'a> Costs<'a> {
    pub fn new(model: &'a CompilerModel, function: &'a Function, dag: &Dag, paths: &Paths) -> Self {
        let counts = || model.units.iter().map(|unit| unit.count.max(1));
        let per_cycle = counts().fold(model.issue_width.max(1), least_common_multiple);
        let cost = |(node, id): (NodeId, InstId)| {
            let instruction = &function[id];
            let timing = &instruction.opcode.timing;
            let uses = |queueing| timing.units.iter().any(|&(unit, _)| model.units[unit].queueing == queueing);
            Cost {
                instruction: id,
                depth: paths.depth(node),
                height: paths.height(node),
                micro_ops: if timing.modelled { timing.micro_ops } else { u32::from(!is_transient(instruction)) },
                units: &timing.units,
                cluster: dag[node].cluster,
                in_order: uses(Queueing::InOrder),
                reserves: uses(Queueing::Reserved),
                begins_group: timing.begins_group,
                ends_group: timing.ends_group,
                tie: Tie::of(instruction),
            }
        };
        Self {
            model,
            per_cycle,
            per_micro_op: per_cycle / model.issue_width.max(1),
            per_unit_cycle: counts().map(|count| per_cycle / count).collect(),
            nodes: dag.instructions().map(cost).collect(),
        }
    }

    pub fn all(&self) -> &[Cost<'a>] {
        &self.nodes
    }

    pub fn total(&self) -> Remaining {
        let mut total = Remaining { issue: 0, units: vec![0; self.per_unit_cycle.len()] };
        for cost in &self.nodes {
            total.issue += self.issue_work(cost.micro_ops);
            cost.units.iter().for_each(|&(unit, cycles)| total.units[unit] += self.unit_work(unit, cycles));
        }
        total
    }

    pub fn issue_work(&self, micro_ops: u32) -> u64 {
        u64::from(micro_ops) * u64::from(self.per_micro_op)
    }

    pub fn unit_work(&self, unit: usize, cycles: u32) -> u64 {
        u64::from(cycles) * u64::from(self.per_unit_cycle[unit])
    }

    pub fn work_in(&self, cycles: u32) -> u64 {
        u64::from(cycles) * u64::from(self.per_cycle)
    }
}

impl<'a> Index<NodeId> for Costs<'a> {
    type Output = Cost<'a>;

    fn index(&self, node: NodeId) -> &Cost<'a> {
        &self.nodes[node.index()]
    }
}

impl Tie {
    fn of(instruction: &Instruction) -> Self {
        let is_physical = |position: usize| {
            instruction
                .operands
                .get(position)
                .and_then(Operand::register)
                .is_some_and(|found| found.as_physical().is_some())
        };
        let mut results = instruction.definitions().filter(|operand| !operand.is(OperandFlags::IMPLICIT));
        if instruction.class() == Class::Copy && (is_physical(0) || is_physical(1)) {
            Self::Copy { from_physical: is_physical(1), to_physical: is_physical(0) }
        } else if instruction.is(Traits::MOVE_IMMEDIATE) && results.all(|operand| operand.as_physical().is_some()) {
            Self::Constant
        } else {
            Self::None
        }
    }
}

fn least_common_multiple(a: u32, b: u32) -> u32 {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}
