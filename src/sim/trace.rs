//! The instructions of one iteration, reduced to what a core needs to know of them.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::dataflow::{self, OperandProducer};
use super::opcode_model::OpcodeModel;
use super::relaxation::Relaxation;
use crate::hazard::Counters;
use crate::program::{BlockId, Function, InstId, Instruction, Operand, RunConditions};
use crate::target::{Class, HardwareModel, IssueCost, Opcode, Target, Traits};

/// `s_setprio` reads two bits of its operand.
const PRIORITY_BITS: u32 = 0b11;

/// What a step does to its wave.
#[derive(Clone, Debug)]
pub enum StepAction {
    Execute,
    /// Holds the wave until each of these counters is down to its limit.
    Wait(SmallVec<[(u32, u32); 2]>),
    /// Holds the wave for this many cycles.
    Idle(u32),
    /// Holds the wave until the others of its workgroup are here.
    Barrier,
    /// Gives the wave this priority over the others of its SIMD.
    SetPriority(u32),
}

/// An instruction that issues.
#[derive(Clone, Debug)]
pub struct TraceStep {
    pub instruction: InstId,
    pub action: StepAction,
    pub is_branch: bool,
    pub is_taken_branch: bool,
    /// False where each operand is sure to be ready by the time that an in-order wave gets here.
    pub may_await_operands: bool,
    /// Whether nothing has to wait for its result.
    pub is_hidden: bool,
    /// The counters that it counts on.
    pub counters: SmallVec<[u8; 4]>,
    /// A position in [`Trace::opcodes`].
    pub opcode: u32,
    /// Positions in [`Trace::producers`].
    producers: Range<u32>,
}

impl TraceStep {
    fn relax(&mut self, relaxation: &Relaxation) {
        self.is_hidden = relaxation.hidden.contains(&self.instruction);
        if let Some(&(counter, allowed)) = relaxation.limits.get(&self.instruction)
            && let StepAction::Wait(limits) = &mut self.action
        {
            limits.iter_mut().filter(|limit| limit.0 as usize == counter).for_each(|limit| limit.1 = allowed);
        }
    }
}

/// The hot loop or, without one, the main path.
pub struct Trace {
    pub blocks: Vec<BlockId>,
    /// Whether the steps are a loop's.
    pub repeats: bool,
    pub steps: Vec<TraceStep>,
    pub counters: Counters,
    /// The furthest that a step looks back for an operand, in steps.
    pub reach: usize,
    /// How many times as long an access holds the LDS's banks as it would without conflicts.
    pub lds_conflicts: f64,
    pub opcodes: Vec<OpcodeModel>,
    producers: Vec<OperandProducer>,
}

impl Trace {
    pub fn new(target: &Target, function: &Function, conditions: &RunConditions) -> Self {
        Self::relaxed(target, function, conditions, &Relaxation::default())
    }

    pub fn relaxed(target: &Target, function: &Function, conditions: &RunConditions, relaxation: &Relaxation) -> Self {
        let hot = function.hot_loop();
        let repeats = hot.is_some();
        let blocks = hot.map_or_else(|| function.hot_blocks(), |hot| hot.blocks);
        let path = executed(function, &blocks, repeats);
        let steps = Vec::with_capacity(path.len());
        let counters = Counters::new(target);
        let lds_conflicts = conditions.lds_conflicts.unwrap_or(1.0);
        let mut trace = Self {
            blocks,
            repeats,
            steps,
            counters,
            reach: 0,
            lds_conflicts,
            opcodes: Vec::new(),
            producers: Vec::new(),
        };

        // Matching the hardware rules is slow, and instructions of one opcode share its record.
        let mut known = FxHashMap::<*const Opcode, u32>::default();
        let mut flow = Vec::with_capacity(path.len());
        for (id, is_taken_branch) in path {
            let instruction = &function[id];
            let opcode = *known.entry(Arc::as_ptr(&instruction.opcode)).or_insert_with(|| {
                trace.opcodes.push(OpcodeModel::new(target, instruction, conditions));
                trace.opcodes.len() as u32 - 1
            });
            let cost = &trace.opcodes[opcode as usize].cost;
            let issues = cost.issues && !relaxation.omitted.contains(&id);
            flow.push(dataflow::PathInstruction { instruction, issues, latency: cost.latency });
            if issues {
                let mut step = trace.step(id, instruction, opcode, is_taken_branch);
                step.relax(relaxation);
                trace.steps.push(step);
            }
        }

        let (producers, ends) = dataflow::producers(target, function, &flow, repeats);
        let mut start = 0;
        for (step, end) in trace.steps.iter_mut().zip(ends) {
            step.producers = start..end;
            start = end;
        }
        trace.producers = producers;
        trace.skip_idle_checks(&target.hardware);
        trace
    }

    /// Most operands are ready, and most distances end at no instruction of the trace, whatever the timing.
    fn skip_idle_checks(&mut self, hardware: &HardwareModel) {
        let ends = self.opcodes.iter().fold(0, |ends, model| ends | model.ends);
        for model in &mut self.opcodes {
            model.starts.retain(|&mut (position, _)| ends >> position & 1 != 0);
        }
        // An in-order wave takes a cycle at least for each step, and a unit without a queue starts at once.
        let latency_from_issue = |model: &OpcodeModel| {
            let is_queued = model.cost.holds.iter().any(|&(unit, _)| hardware.units[unit].queue > 0);
            let is_prompt = hardware.out_of_order.is_none() && !is_queued && !model.uses_banks && model.delay == 0;
            if is_prompt { model.cost.latency } else { u32::MAX }
        };
        let latencies: Vec<u32> = self.opcodes.iter().map(latency_from_issue).collect();
        for position in 0..self.steps.len() {
            let producers = self.producers(&self.steps[position]);
            let is_late = |producer: &OperandProducer| {
                latencies[self.steps[producer.step as usize].opcode as usize] > producer.back || producer.delay > 0
            };
            let may_wait = producers.iter().any(is_late);
            if may_wait {
                self.reach = producers.iter().map(|producer| producer.back as usize).fold(self.reach, usize::max);
            }
            self.steps[position].may_await_operands = may_wait;
        }
    }

    fn step(&self, id: InstId, instruction: &Instruction, opcode: u32, is_taken_branch: bool) -> TraceStep {
        let mut action = StepAction::Execute;
        let mut counters = SmallVec::new();
        // Most instructions are arithmetic, which neither waits nor counts.
        let is_scalar_arithmetic = instruction.class() == Class::Salu && !instruction.is(Traits::SIDE_EFFECTS);
        if !is_scalar_arithmetic && !matches!(instruction.class(), Class::Matrix | Class::Valu | Class::Trans) {
            action = self.action(instruction, &self.opcodes[opcode as usize]);
            counters.extend(self.counters.incremented(instruction).iter().map(|&(counter, _)| counter as u8));
            counters.dedup();
        }
        let is_branch = instruction.class() == Class::Branch;
        TraceStep {
            instruction: id,
            action,
            is_branch,
            is_taken_branch,
            may_await_operands: true,
            is_hidden: false,
            counters,
            opcode,
            producers: 0..0,
        }
    }

    fn action(&self, instruction: &Instruction, model: &OpcodeModel) -> StepAction {
        match (instruction.class(), self.counters.nop_states(instruction)) {
            (_, states @ 1..) => StepAction::Idle(states),
            _ if model.cost.joins_waves => StepAction::Barrier,
            _ if model.sets_priority => match instruction.operands.first().and_then(Operand::immediate) {
                Some(priority) => StepAction::SetPriority(priority as u32 & PRIORITY_BITS),
                // Inline assembly may leave it to an operand that is not known.
                None => StepAction::Execute,
            },
            (Class::Wait, _) => {
                let limits = self.counters.awaited(instruction);
                StepAction::Wait(limits.iter().map(|&(counter, allowed)| (counter as u32, allowed)).collect())
            }
            _ => StepAction::Execute,
        }
    }

    pub fn cost(&self, step: &TraceStep) -> &IssueCost {
        &self.opcodes[step.opcode as usize].cost
    }

    pub fn cost_at(&self, position: u32) -> &IssueCost {
        self.cost(&self.steps[position as usize])
    }

    #[inline]
    pub fn model(&self, step: &TraceStep) -> &OpcodeModel {
        &self.opcodes[step.opcode as usize]
    }

    /// The models of the steps, in order.
    pub fn models(&self) -> impl Iterator<Item = &OpcodeModel> {
        self.steps.iter().map(|step| self.model(step))
    }

    /// In cycles, of the slowest access to memory, if there is one.
    pub fn memory_latency(&self) -> Option<u32> {
        let accesses = self.opcodes.iter().filter(|model| model.is_memory_access && model.cost.issues);
        accesses.map(|model| model.cost.latency).max()
    }

    /// One for each of its opcodes.
    pub fn costs(&self) -> impl Iterator<Item = &IssueCost> {
        self.opcodes.iter().map(|model| &model.cost)
    }

    pub fn producers(&self, step: &TraceStep) -> &[OperandProducer] {
        &self.producers[step.producers.start as usize..step.producers.end as usize]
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
            // Branch folding removes a jump to the next block, and turns a conditional one around. One that stands in
            // assembly has stayed, and is taken.
            let jumps_to_next = leaves && falls_through && instruction.is(Traits::NO_FALLTHROUGH);
            if !jumps_to_next || instruction.assembly.is_some() {
                path.push((id, jumps_to_next || leaves && !falls_through));
            }
            if leaves {
                break;
            }
        }
    }
    path
}
