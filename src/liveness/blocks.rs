//! Which lanes are live into and out of each block.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Live, ended_lanes};
use crate::program::{BlockId, Function, VirtualId};
use crate::target::Lanes;

/// A lane is live where a read lies ahead and a write lies behind. Reordering a block changes neither.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    live_in: SecondaryMap<BlockId, Live>,
    live_out: SecondaryMap<BlockId, Live>,
}

/// What one block does to one register.
#[derive(Clone, Copy, Default)]
struct Effect {
    /// Read before the block writes them.
    exposed: Lanes,
    ended: Lanes,
    /// Written, and not ended again.
    written: Lanes,
}

impl Liveness {
    pub fn new(function: &Function) -> Self {
        let mut effects = effects(function);
        effects.sort_unstable_by_key(|&(register, block, _)| (register, block));
        let mut flow = Flow::new(function);
        let mut liveness = Self::default();
        for mentions in effects.chunk_by(|a, b| a.0 == b.0) {
            if mentions.iter().any(|(_, _, effect)| effect.exposed != 0) {
                flow.solve(mentions, &mut liveness);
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

fn effects(function: &Function) -> Vec<(VirtualId, BlockId, Effect)> {
    let mut effects: Vec<(VirtualId, BlockId, Effect)> = Vec::with_capacity(function.instructions.len());
    let mut latest = vec![usize::MAX; function.virtuals.len()];
    for (block, contents) in &function.blocks {
        let members = contents.order.iter().flat_map(|id| function.unbundled(id));
        for instruction in members.map(|&id| &function[id]).filter(|instruction| !instruction.is_debug()) {
            for operand in instruction.reads().chain(instruction.definitions()) {
                let Some(register) = operand.as_virtual() else { continue };
                let slot = &mut latest[register.index()];
                if effects.get(*slot).is_none_or(|&(_, seen_in, _)| seen_in != block) {
                    *slot = effects.len();
                    effects.push((register, block, Effect::default()));
                }
                let effect = &mut effects[*slot].2;
                if operand.is_definition() {
                    effect.ended |= ended_lanes(operand);
                    effect.written = effect.written & !ended_lanes(operand) | operand.lanes;
                } else {
                    effect.exposed |= operand.lanes & !effect.ended;
                }
            }
        }
    }
    effects
}

#[derive(Clone, Copy, Default)]
struct State {
    effect: Effect,
    needed_in: Lanes,
    needed_out: Lanes,
    defined_in: Lanes,
    defined_out: Lanes,
    touched: bool,
}

/// Solves one register at a time, visiting only the blocks that it is needed in.
struct Flow<'a> {
    function: &'a Function,
    predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
    states: Vec<State>,
    touched: Vec<BlockId>,
    work: Vec<BlockId>,
}

impl<'a> Flow<'a> {
    fn new(function: &'a Function) -> Self {
        let mut predecessors = SecondaryMap::<BlockId, Vec<BlockId>>::new();
        for (block, contents) in &function.blocks {
            contents.successors.iter().for_each(|&successor| predecessors[successor].push(block));
        }
        let states = vec![State::default(); function.blocks.len()];
        Self { function, predecessors, states, touched: Vec::new(), work: Vec::new() }
    }

    fn solve(&mut self, mentions: &[(VirtualId, BlockId, Effect)], liveness: &mut Liveness) {
        for &(_, block, effect) in mentions {
            self.states[block.index()] = State {
                effect,
                needed_in: effect.exposed,
                defined_out: effect.written,
                touched: true,
                ..State::default()
            };
            self.touched.push(block);
        }
        self.spread_needs();
        self.spread_definitions();
        let Some(&(register, ..)) = mentions.first() else { return };
        for block in self.touched.drain(..) {
            let state = std::mem::take(&mut self.states[block.index()]);
            let sides = [
                (&mut liveness.live_in, state.needed_in & state.defined_in),
                (&mut liveness.live_out, state.needed_out & state.defined_out),
            ];
            for (side, lanes) in sides.into_iter().filter(|(_, lanes)| *lanes != 0) {
                side[block].push((register, lanes));
            }
        }
    }

    fn spread_needs(&mut self) {
        self.work.extend(&self.touched);
        while let Some(block) = self.work.pop() {
            let needed = self.states[block.index()].needed_in;
            for &predecessor in &self.predecessors[block] {
                let state = &mut self.states[predecessor.index()];
                if needed & !state.needed_out != 0 {
                    state.needed_out |= needed;
                    state.needed_in |= needed & !state.effect.ended;
                    if !std::mem::replace(&mut state.touched, true) {
                        self.touched.push(predecessor);
                    }
                    self.work.push(predecessor);
                }
            }
        }
    }

    fn spread_definitions(&mut self) {
        self.work.extend(&self.touched);
        while let Some(block) = self.work.pop() {
            let defined = self.states[block.index()].defined_out;
            for &successor in &self.function.blocks[block].successors {
                let state = &mut self.states[successor.index()];
                if state.touched && defined & !state.defined_in != 0 {
                    state.defined_in |= defined;
                    state.defined_out |= defined & !state.effect.ended;
                    self.work.push(successor);
                }
            }
        }
    }
}
