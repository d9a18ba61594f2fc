//! Which lanes are live into and out of each block.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::set::{LiveRegs, killed_lanes};
use crate::program::{BlockId, Function, VirtualId};
use crate::target::Lanes;

/// A lane is live where a read lies ahead and a write lies behind. Reordering a block changes neither.
///
/// Models what `LiveIntervals` (LiveIntervals.cpp) knows at the ends of blocks.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    live_in: SecondaryMap<BlockId, LiveRegs>,
    live_out: SecondaryMap<BlockId, LiveRegs>,
}

/// What one block does to one register.
#[derive(Clone, Copy, Default)]
struct BlockEffect {
    /// Read before the block writes them: upward-exposed.
    exposed: Lanes,
    /// Those whose incoming value does not survive the block.
    killed: Lanes,
    /// Written, and not killed again.
    written: Lanes,
}

impl Liveness {
    pub fn new(function: &Function) -> Self {
        let mut effects = effects(function);
        effects.sort_unstable_by_key(|&(register, block, _)| (register, block));
        let mut flow = LaneDataFlow::new(function);
        let mut liveness = Self::default();
        for in_blocks in effects.chunk_by(|a, b| a.0 == b.0) {
            // Most registers live within one block, and need no data flow.
            if in_blocks.iter().any(|(_, _, effect)| effect.exposed != 0) {
                flow.solve(in_blocks[0].0, in_blocks, &mut liveness);
            }
        }
        liveness
    }

    /// Ascending by register.
    pub fn live_in(&self, block: BlockId) -> &[(VirtualId, Lanes)] {
        &self.live_in[block]
    }

    /// Ascending by register.
    pub fn live_out(&self, block: BlockId) -> &[(VirtualId, Lanes)] {
        &self.live_out[block]
    }
}

fn effects(function: &Function) -> Vec<(VirtualId, BlockId, BlockEffect)> {
    let mut effects: Vec<(VirtualId, BlockId, BlockEffect)> = Vec::with_capacity(function.instructions.len());
    // By register, its latest entry in `effects`.
    let mut latest = vec![usize::MAX; function.virtuals.len()];
    for (block, contents) in &function.blocks {
        let members = contents.order.iter().flat_map(|id| function.unbundled(id));
        for instruction in members.map(|&id| &function[id]).filter(|instruction| !instruction.is_debug()) {
            // Reads first, so that an instruction that overwrites its input exposes it.
            for operand in instruction.reads().chain(instruction.definitions()) {
                let Some(register) = operand.as_virtual() else { continue };
                let slot = &mut latest[register.index()];
                if effects.get(*slot).is_none_or(|&(_, seen_in, _)| seen_in != block) {
                    *slot = effects.len();
                    effects.push((register, block, BlockEffect::default()));
                }
                let effect = &mut effects[*slot].2;
                if operand.is_definition() {
                    effect.killed |= killed_lanes(operand);
                    effect.written = (effect.written & !killed_lanes(operand)) | operand.lanes;
                } else {
                    effect.exposed |= operand.lanes & !effect.killed;
                }
            }
        }
    }
    effects
}

/// One register in one block. A lane is needed where a read lies ahead, and defined where a write lies behind.
#[derive(Clone, Copy, Default)]
struct BlockLanes {
    effect: BlockEffect,
    needed_in: Lanes,
    needed_out: Lanes,
    defined_in: Lanes,
    defined_out: Lanes,
    touched: bool,
}

/// Solves one register at a time, visiting only the blocks that it is needed in.
struct LaneDataFlow<'a> {
    function: &'a Function,
    predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
    states: Vec<BlockLanes>,
    touched: Vec<BlockId>,
    work: Vec<BlockId>,
}

impl<'a> LaneDataFlow<'a> {
    fn new(function: &'a Function) -> Self {
        let mut predecessors = SecondaryMap::<BlockId, Vec<BlockId>>::new();
        for (block, contents) in &function.blocks {
            for &successor in &contents.successors {
                predecessors[successor].push(block);
            }
        }
        let states = vec![BlockLanes::default(); function.blocks.len()];
        Self { function, predecessors, states, touched: Vec::new(), work: Vec::new() }
    }

    fn solve(&mut self, register: VirtualId, in_blocks: &[(VirtualId, BlockId, BlockEffect)], liveness: &mut Liveness) {
        for &(_, block, effect) in in_blocks {
            self.states[block.index()] = BlockLanes {
                effect,
                needed_in: effect.exposed,
                defined_out: effect.written,
                touched: true,
                ..BlockLanes::default()
            };
            self.touched.push(block);
        }
        self.spread_needs();
        self.spread_definitions();
        for block in self.touched.drain(..) {
            let state = std::mem::take(&mut self.states[block.index()]);
            let live_in = state.needed_in & state.defined_in;
            if live_in != 0 {
                liveness.live_in[block].push((register, live_in));
            }
            let live_out = state.needed_out & state.defined_out;
            if live_out != 0 {
                liveness.live_out[block].push((register, live_out));
            }
        }
    }

    /// Backwards, from the exposed reads.
    fn spread_needs(&mut self) {
        self.work.extend(&self.touched);
        while let Some(block) = self.work.pop() {
            let needed = self.states[block.index()].needed_in;
            for &predecessor in &self.predecessors[block] {
                let state = &mut self.states[predecessor.index()];
                if needed & !state.needed_out != 0 {
                    state.needed_out |= needed;
                    state.needed_in |= needed & !state.effect.killed;
                    if !state.touched {
                        state.touched = true;
                        self.touched.push(predecessor);
                    }
                    self.work.push(predecessor);
                }
            }
        }
    }

    /// Forwards, from the writes, and only where the register is needed. Without this, a tuple that is built in a
    /// loop and read whole would be live from the function's entry.
    fn spread_definitions(&mut self) {
        self.work.extend(&self.touched);
        while let Some(block) = self.work.pop() {
            let defined = self.states[block.index()].defined_out;
            for &successor in &self.function.blocks[block].successors {
                let state = &mut self.states[successor.index()];
                if state.touched && defined & !state.defined_in != 0 {
                    state.defined_in |= defined;
                    state.defined_out |= defined & !state.effect.killed;
                    self.work.push(successor);
                }
            }
        }
    }
}
