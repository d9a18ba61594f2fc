//! How often a function's blocks run, as far as its IR says: trip counts and branch weights.
//!
//! The results choose the hot loop and are shown to the user. Nothing is transformed on their strength, so
//! arithmetic is taken not to wrap.

mod exit;
mod linear;
#[cfg(test)]
mod tests;
mod trip_count;

use fixedbitset::FixedBitSet;
use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use rustc_hash::FxHashMap;

use self::exit::ExitTest;
use self::linear::Definitions;
pub use self::trip_count::TripCount;
use super::body::IrBody;
use super::instruction::IrInstruction;
use super::module::IrModule;

/// What the IR says of each block, by its label.
#[derive(Debug, Default)]
pub struct BlockFrequencies<'a> {
    /// For the headers of the loops that can be counted.
    pub trips: FxHashMap<&'a str, TripCount>,
    /// How likely a block is beside the likeliest path, which has 1. Empty without branch weights.
    pub likelihoods: FxHashMap<&'a str, f32>,
}

/// The control-flow graph of a body. A block is its position.
struct IrCfg<'a> {
    module: &'a IrModule<'a>,
    body: &'a IrBody<'a>,
    /// In the terminator's order, which is that of its weights.
    successors: Vec<Vec<usize>>,
    graph: DiGraph<(), (), usize>,
}

/// A natural loop with one latch, which is how `LoopSimplify` leaves them.
struct IrLoop {
    header: usize,
    latch: usize,
    blocks: FixedBitSet,
}

impl<'a> BlockFrequencies<'a> {
    pub fn new(module: &'a IrModule<'a>, body: &'a IrBody<'a>) -> Self {
        let mut frequencies = Self::default();
        if body.blocks.is_empty() {
            return frequencies;
        }
        let cfg = IrCfg::new(module, body);
        let mut order: Vec<usize> =
            DfsPostOrder::new(&cfg.graph, 0.into()).iter(&cfg.graph).map(NodeIndex::index).collect();
        order.reverse();
        let loops = cfg.loops(&order);
        let definitions = Definitions::new(body);
        for found in &loops {
            if let Some(trips) = cfg.trip_count(found, &definitions) {
                frequencies.trips.insert(cfg.label(found.header), trips);
            }
        }
        if order.iter().any(|&block| cfg.weights(block).is_some()) {
            let likelihoods = cfg.likelihoods(&order, &loops);
            frequencies.likelihoods = order.iter().map(|&block| (cfg.label(block), likelihoods[block])).collect();
        }
        frequencies
    }
}

impl<'a> IrCfg<'a> {
    fn new(module: &'a IrModule<'a>, body: &'a IrBody<'a>) -> Self {
        let positions: FxHashMap<&str, usize> = body.blocks.iter().map(|block| &*block.label).zip(0..).collect();
        let mut cfg = Self { module, body, successors: Vec::new(), graph: DiGraph::default() };
        for _ in &body.blocks {
            cfg.graph.add_node(());
        }
        for block in 0..body.blocks.len() {
            let labels = cfg.terminator(block).map(IrInstruction::successors).unwrap_or_default();
            let successors: Vec<usize> = labels.iter().filter_map(|label| positions.get(label).copied()).collect();
            for &successor in &successors {
                cfg.graph.update_edge(block.into(), successor.into(), ());
            }
            cfg.successors.push(successors);
        }
        cfg
    }

    fn label(&self, block: usize) -> &'a str {
        &self.body.blocks[block].label
    }

    fn terminator(&self, block: usize) -> Option<&'a IrInstruction<'a>> {
        self.body.terminator(&self.body.blocks[block])
    }

    /// One for each successor. Models `extractBranchWeights` (ProfDataUtils.cpp).
    fn weights(&self, block: usize) -> Option<Vec<f64>> {
        let node = self.module.node(self.terminator(block)?.attachment("prof")?)?;
        // The weights are unsigned, but IR prints every `i32` as signed.
        let weights: Vec<f64> = node.integers().map(|weight| f64::from(weight as u32)).collect();
        let is_valid = node.strings().next() == Some("branch_weights")
            && weights.len() == self.successors[block].len()
            && weights.iter().any(|&weight| weight > 0.0);
        is_valid.then_some(weights)
    }

    /// Outer loops come first. `order` is the reverse post-order.
    fn loops(&self, order: &[usize]) -> Vec<IrLoop> {
        let ranks: FxHashMap<usize, usize> = order.iter().copied().zip(0..).collect();
        let predecessors = |block: usize| {
            let all = self.graph.neighbors_directed(block.into(), Incoming).map(NodeIndex::index);
            all.filter(|from| ranks.contains_key(from))
        };
        let mut loops = Vec::new();
        for &header in order {
            let latches: Vec<usize> = predecessors(header).filter(|from| ranks[from] >= ranks[&header]).collect();
            let [latch] = latches[..] else { continue };
            let mut blocks = FixedBitSet::with_capacity(self.successors.len());
            blocks.insert(header);
            let mut pending = vec![latch];
            // A walk back from the latch gets above the header only if the cycle has a second entry.
            while let Some(block) = pending.pop_if(|block| ranks[block] >= ranks[&header]) {
                if !blocks.put(block) {
                    pending.extend(predecessors(block));
                }
            }
            if pending.is_empty() {
                loops.push(IrLoop { header, latch, blocks });
            }
        }
        loops
    }

    /// Models `ScalarEvolution::getSmallConstantTripCount` and `getSmallConstantMaxTripCount`
    /// (ScalarEvolution.cpp), and then `getLoopEstimatedTripCount` (LoopUtils.cpp).
    fn trip_count(&self, found: &IrLoop, definitions: &Definitions<'a>) -> Option<TripCount> {
        let leaves = |block: usize| self.successors[block].iter().any(|next| !found.blocks.contains(*next));
        // Only the header's and the latch's tests are sure to be made in every iteration.
        let exiting = [found.latch, found.header].into_iter().find(|&block| leaves(block))?;
        let [if_true, _] = self.successors[exiting][..] else { return None };
        let exits_if = !found.blocks.contains(if_true);
        let test = ExitTest {
            definitions,
            header: self.body.instructions_of(&self.body.blocks[found.header]),
            latch: self.label(found.latch),
        };
        let branch = self.terminator(exiting).filter(|branch| branch.opcode == "br")?;
        let counted = test.trip_count(branch.operands().next()?, exits_if);
        let expected = self.weights(exiting).and_then(|weights| {
            let exit_weight = weights[usize::from(!exits_if)];
            (exit_weight > 0.0).then(|| ((weights[0] + weights[1]) / exit_weight).round() as u64)
        });
        let has_other_exit = found.blocks.ones().any(|block| block != exiting && leaves(block));
        match (counted, expected) {
            (Some(TripCount::Exact(_)), _) if !has_other_exit => counted,
            (Some(TripCount::Exact(most) | TripCount::AtMost(most)), _) if expected.is_none_or(|mean| mean > most) => {
                Some(TripCount::AtMost(most))
            }
            _ => expected.map(TripCount::Expected),
        }
    }

    /// Unlike `BlockFrequencyInfo`, this takes a branch without weights to go both ways: LLVM's guesses, such as
    /// that a value is seldom zero, say nothing of which loop a kernel was written for.
    fn likelihoods(&self, order: &[usize], loops: &[IrLoop]) -> Vec<f32> {
        let mut innermost: Vec<Option<&IrLoop>> = vec![None; self.successors.len()];
        for found in loops {
            for block in found.blocks.ones() {
                innermost[block] = Some(found);
            }
        }
        let mut likelihoods = vec![0.0_f32; self.successors.len()];
        likelihoods[0] = 1.0;
        for &block in order {
            let successors = &self.successors[block];
            // The weights of an exit say how long the loop runs. What follows it is no less likely for that.
            let is_exiting =
                innermost[block].is_some_and(|own| successors.iter().any(|next| !own.blocks.contains(*next)));
            let weights = self.weights(block).filter(|_| !is_exiting).unwrap_or_else(|| vec![1.0; successors.len()]);
            let greatest = weights.iter().copied().fold(0.0, f64::max);
            for (&successor, weight) in successors.iter().zip(weights) {
                let along_edge = likelihoods[block] * (weight / greatest) as f32;
                likelihoods[successor] = likelihoods[successor].max(along_edge);
            }
        }
        likelihoods
    }
}
