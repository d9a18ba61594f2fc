//! The instructions of one iteration, reduced to what a core needs to know of them.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::dataflow::{self, Source};
use crate::hazard::{Counters, Decoding};
use crate::program::{BlockId, Function, InstId, Instruction, Operand};
use crate::target::{Class, Cost, Opcode, Target, Traits};

#[derive(Clone, Debug)]
pub enum Action {
    Execute,
    /// Holds the wave until each of these counters is down to its limit.
    Wait(SmallVec<[(u32, u32); 2]>),
    /// Holds the wave for this many cycles.
    Idle(u32),
    /// Holds the wave until the others of its workgroup are here.
    Barrier,
}

/// An instruction that issues.
#[derive(Clone, Debug)]
pub struct Step {
    pub instruction: InstId,
    pub action: Action,
    pub is_branch: bool,
    pub is_taken_branch: bool,
    /// The counters that it counts on.
    pub counters: SmallVec<[u8; 4]>,
    kind: u32,
    sources: Range<u32>,
}

/// What all instructions of one opcode share.
struct Kind {
    cost: Cost,
    decoding: Decoding,
}

pub struct Trace {
    pub blocks: Vec<BlockId>,
    /// Whether the steps are a loop's.
    pub repeats: bool,
    pub steps: Vec<Step>,
    pub counters: Counters,
    /// The furthest that a step looks back for an operand, in steps.
    pub reach: usize,
    kinds: Vec<Kind>,
    sources: Vec<Source>,
}

impl Trace {
    pub fn new(target: &Target, function: &Function) -> Self {
        let hot = function.hot_loop();
        let repeats = hot.is_some();
        let blocks = hot.map_or_else(|| function.hot_blocks(), |hot| hot.blocks);
        let path = executed(function, &blocks, repeats);
        let (steps, counters) = (Vec::with_capacity(path.len()), Counters::new(target));
        let mut trace = Self { blocks, repeats, steps, counters, reach: 0, kinds: Vec::new(), sources: Vec::new() };

        let mut known = FxHashMap::<*const Opcode, u32>::default();
        let mut flow = Vec::with_capacity(path.len());
        for (id, is_taken_branch) in path {
            let instruction = &function[id];
            let kind = *known.entry(Arc::as_ptr(&instruction.opcode)).or_insert_with(|| {
                trace.kinds.push(Kind { cost: target.cost(&instruction.opcode), decoding: Decoding::of(instruction) });
                trace.kinds.len() as u32 - 1
            });
            let cost = &trace.kinds[kind as usize].cost;
            flow.push(dataflow::Node { instruction, issues: cost.issues, latency: cost.latency });
            if cost.issues {
                trace.steps.push(trace.step(id, instruction, kind, is_taken_branch));
            }
        }

        let (sources, ends) = dataflow::sources(target, function, &flow, repeats);
        let mut start = 0;
        for (step, end) in trace.steps.iter_mut().zip(ends) {
            step.sources = std::mem::replace(&mut start, end)..end;
        }
        trace.reach = sources.iter().map(|source| source.back as usize).max().unwrap_or(0);
        trace.sources = sources;
        trace
    }

    fn step(&self, id: InstId, instruction: &Instruction, kind: u32, is_taken_branch: bool) -> Step {
        let (mut action, mut counters) = (Action::Execute, SmallVec::new());
        if !matches!(instruction.class(), Class::Matrix | Class::Valu | Class::Trans) {
            action = self.action(instruction, &self.kinds[kind as usize].cost);
            counters.extend(self.counters.incremented(instruction).iter().map(|&(counter, _)| counter as u8));
            counters.dedup();
        }
        let is_branch = instruction.class() == Class::Branch;
        Step { instruction: id, action, is_branch, is_taken_branch, counters, kind, sources: 0..0 }
    }

    fn action(&self, instruction: &Instruction, cost: &Cost) -> Action {
        match (instruction.class(), self.counters.nop_states(instruction)) {
            (_, states @ 1..) => Action::Idle(states),
            _ if cost.joins_waves => Action::Barrier,
            (Class::Wait, _) => {
                let limits = self.counters.awaited(instruction);
                Action::Wait(limits.iter().map(|&(counter, allowed)| (counter as u32, allowed)).collect())
            }
            _ => Action::Execute,
        }
    }

    pub fn cost(&self, step: &Step) -> &Cost {
        &self.kinds[step.kind as usize].cost
    }

    pub fn cost_at(&self, position: u32) -> &Cost {
        self.cost(&self.steps[position as usize])
    }

    pub fn decoding(&self, step: &Step) -> Decoding {
        self.kinds[step.kind as usize].decoding
    }

    /// The cycles from a step's start until it has nothing left to do.
    pub fn duration(&self, position: u32) -> u64 {
        let cost = self.cost_at(position);
        cost.holds.iter().map(|&(_, cycles)| cycles).fold(cost.latency, u32::max).max(1).into()
    }

    pub fn sources(&self, step: &Step) -> &[Source] {
        &self.sources[step.sources.start as usize..step.sources.end as usize]
    }
}

/// The instructions that run along a path of blocks, each with whether it is a taken branch.
fn executed(function: &Function, blocks: &[BlockId], repeats: bool) -> Vec<(InstId, bool)> {
    let mut path = Vec::with_capacity(blocks.iter().map(|&block| function.blocks[block].order.len()).sum());
    for (position, &block) in blocks.iter().enumerate() {
        let next = blocks.get(position + 1).or(blocks.first().filter(|_| repeats)).copied();
        let falls_through = next.is_some_and(|next| next.index() == block.index() + 1);
        for &id in function.blocks[block].order.iter().flat_map(|id| function.unbundled(id)) {
            let instruction = &function[id];
            let leaves = instruction.is(Traits::TERMINATOR)
                && next.is_some_and(|next| instruction.operands.contains(&Operand::Block(next)));
            // Branch folding removes a jump to the next block, and turns a conditional one around.
            if !(leaves && falls_through && instruction.is(Traits::NO_FALLTHROUGH)) {
                path.push((id, leaves && !falls_through));
            }
            if leaves {
                break;
            }
        }
    }
    path
}
