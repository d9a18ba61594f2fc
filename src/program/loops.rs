//! Natural loops, and the path through a function on which its time is spent.

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use petgraph::Direction::Incoming;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

use super::{BlockId, Function};
use crate::target::Class;

/// How many times an inner loop is taken to run for each pass of the loop around it.
const ASSUMED_TRIPS: u64 = 8;

/// The loop in which a function spends its time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// One iteration, from the header to a latch, along the branches that do the most work.
    pub blocks: Vec<BlockId>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

/// The natural loops of a function. A cycle with two entries is not one, as in LLVM.
pub struct Loops {
    graph: DiGraph<(), ()>,
    /// The reachable blocks in reverse post-order.
    order: Vec<BlockId>,
    /// Each loop's header and members, outer loops first.
    loops: Vec<(BlockId, FixedBitSet)>,
    innermost: SecondaryMap<BlockId, Option<usize>>,
    depths: SecondaryMap<BlockId, u32>,
}

fn node(block: BlockId) -> NodeIndex {
    NodeIndex::new(block.index())
}

impl Loops {
    fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut graph = DiGraph::new();
        for _ in 0..count {
            graph.add_node(());
        }
        for (id, block) in &function.blocks {
            for &successor in block.successors.iter().filter(|successor| successor.index() < count) {
                graph.update_edge(node(id), node(successor), ());
            }
        }
        let (innermost, depths) = (SecondaryMap::new(), SecondaryMap::new());
        let mut found = Self { graph, order: Vec::new(), loops: Vec::new(), innermost, depths };
        if count > 0 {
            found.discover();
        }
        found
    }

    fn discover(&mut self) {
        let entry = NodeIndex::new(0);
        let walk = DfsPostOrder::new(&self.graph, entry).iter(&self.graph);
        self.order = walk.map(|node| BlockId::new(node.index())).collect();
        self.order.reverse();
        let tree = dominators::simple_fast(&self.graph, entry);
        let mut seen = FixedBitSet::with_capacity(self.graph.node_count());
        for &header in &self.order {
            let is_latch = |from: &BlockId| {
                !seen.contains(from.index())
                    && tree.dominators(node(*from)).is_some_and(|mut above| above.any(|found| found == node(header)))
            };
            let mut pending: Vec<_> = self.predecessors(header).filter(is_latch).collect();
            seen.insert(header.index());
            if pending.is_empty() {
                continue;
            }
            let mut members = FixedBitSet::with_capacity(self.graph.node_count());
            members.insert(header.index());
            while let Some(block) = pending.pop() {
                if tree.dominators(node(block)).is_some() && !members.put(block.index()) {
                    pending.extend(self.predecessors(block));
                }
            }
            for block in members.ones().map(BlockId::new) {
                self.innermost[block] = Some(self.loops.len());
                self.depths[block] += 1;
            }
            self.loops.push((header, members));
        }
    }

    pub fn predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.graph.neighbors_directed(node(block), Incoming).map(|node| BlockId::new(node.index()))
    }

    /// How many loops the block lies in.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.depths[block]
    }

    /// The predecessors of a loop's header that lie in its loop; none for any other block.
    pub fn latches(&self, header: BlockId) -> impl Iterator<Item = BlockId> {
        let own = self.innermost[header].map(|index| &self.loops[index]).filter(|(found, _)| *found == header);
        self.predecessors(header).filter(move |from| own.is_some_and(|(_, members)| members.contains(from.index())))
    }

    /// The path with the most work from `start` to one of `ends`, by edges that lead forwards.
    fn heaviest_path(&self, function: &Function, start: BlockId, ends: impl Iterator<Item = BlockId>) -> Vec<BlockId> {
        let mut best: SecondaryMap<BlockId, Option<(Work, Option<BlockId>)>> = SecondaryMap::new();
        best[start] = Some((Work::default(), None));
        for &block in self.order.iter().skip_while(|&&block| block != start).skip(1) {
            let arrivals = self.predecessors(block).filter_map(|from| Some((best[from]?.0, from)));
            best[block] = arrivals.max().map(|(work, from)| (work.plus(Work::of(function, block), 1), Some(from)));
        }
        let end = ends.filter_map(|end| Some((best[end]?.0, end))).max().map_or(start, |(_, end)| end);
        let mut path: Vec<_> = std::iter::successors(Some(end), |&block| best[block]?.1).collect();
        path.reverse();
        path
    }

    fn hottest(&self, function: &Function) -> Option<Loop> {
        let mut work = vec![Work::default(); self.loops.len()];
        // A lone loop needs no weighing, which matters to a search that asks thousands of times.
        for &block in self.order.iter().filter(|_| self.loops.len() > 1) {
            if let Some(index) = self.innermost[block] {
                let trips = ASSUMED_TRIPS.saturating_pow(self.depth(block));
                work[index] = work[index].plus(Work::of(function, block), trips);
            }
        }
        let (&(header, _), _) = self.loops.iter().zip(work).rev().max_by_key(|&(_, work)| work)?;
        Some(Loop { blocks: self.heaviest_path(function, header, self.latches(header)), depth: self.depth(header) })
    }
}

/// Instruction counts, compared in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Work {
    matrix: u64,
    arithmetic: u64,
    other: u64,
}

impl Work {
    fn of(function: &Function, block: BlockId) -> Self {
        let mut work = Self::default();
        for &id in function.blocks[block].order.iter().flat_map(|id| function.unbundled(id)) {
            match function[id].class() {
                Class::Matrix => work.matrix += 1,
                Class::Valu | Class::Trans => work.arithmetic += 1,
                // Waits and directives must not sway the choice: it has to hold through every phase.
                Class::Debug | Class::Meta | Class::Directive | Class::Wait => {}
                _ => work.other += 1,
            }
        }
        work
    }

    fn plus(self, more: Self, times: u64) -> Self {
        let add = |sum: u64, count: u64| sum.saturating_add(count.saturating_mul(times));
        Self {
            matrix: add(self.matrix, more.matrix),
            arithmetic: add(self.arithmetic, more.arithmetic),
            other: add(self.other, more.other),
        }
    }
}

impl Function {
    pub fn loops(&self) -> Loops {
        Loops::new(self)
    }

    /// The loop with the most matrix work or, failing that, arithmetic; inner loops weigh more.
    pub fn hot_loop(&self) -> Option<Loop> {
        self.loops().hottest(self)
    }

    /// One iteration of the hot loop or, without a loop, the path from entry to exit with the most work.
    pub fn hot_blocks(&self) -> Vec<BlockId> {
        let loops = self.loops();
        match (loops.hottest(self), loops.order.first()) {
            (Some(hot), _) => hot.blocks,
            (None, Some(&entry)) => {
                let exits = || loops.order.iter().copied().filter(|&block| self.blocks[block].successors.is_empty());
                match exits().next() {
                    Some(_) => loops.heaviest_path(self, entry, exits()),
                    None => loops.heaviest_path(self, entry, loops.order.iter().copied()),
                }
            }
            (None, None) => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests;
