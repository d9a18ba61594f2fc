//! The natural loops of a function.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use fixedbitset::FixedBitSet;
use petgraph::Direction::Incoming;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

use super::{BlockId, Function};

/// A loop's position in reverse post-order of the headers, so a loop comes before those inside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

struct NaturalLoop {
    header: BlockId,
    parent: Option<LoopId>,
    /// With the blocks of the loops inside it.
    blocks: FixedBitSet,
}

/// Models `MachineLoopInfo` (MachineLoopInfo.h). As there, a cycle with two entries is not a loop.
#[derive(Default)]
pub struct LoopInfo {
    graph: DiGraph<(), ()>,
    order: Vec<BlockId>,
    loops: PrimaryMap<LoopId, NaturalLoop>,
    innermost: SecondaryMap<BlockId, PackedOption<LoopId>>,
    depths: SecondaryMap<BlockId, u32>,
}

fn node(block: BlockId) -> NodeIndex {
    NodeIndex::new(block.index())
}

impl Function {
    pub fn loops(&self) -> LoopInfo {
        let mut info = LoopInfo::default();
        for _ in self.blocks.keys() {
            info.graph.add_node(());
        }
        for (id, block) in &self.blocks {
            for &successor in &block.successors {
                info.graph.update_edge(node(id), node(successor), ());
            }
        }
        if !self.blocks.is_empty() {
            info.discover();
        }
        info
    }
}

impl LoopInfo {
    fn discover(&mut self) {
        let entry = NodeIndex::new(0);
        let walk = DfsPostOrder::new(&self.graph, entry).iter(&self.graph);
        self.order = walk.map(|node| BlockId::new(node.index())).collect();
        self.order.reverse();
        let tree = dominators::simple_fast(&self.graph, entry);
        let mut seen = FixedBitSet::with_capacity(self.graph.node_count());
        for &header in &self.order {
            // A latch comes no earlier than its header, which spares most edges the walk up the tree.
            let is_latch = |from: &BlockId| {
                !seen.contains(from.index())
                    && tree.dominators(node(*from)).is_some_and(|mut above| above.any(|found| found == node(header)))
            };
            let mut pending: Vec<_> = self.predecessors(header).filter(is_latch).collect();
            seen.insert(header.index());
            if pending.is_empty() {
                continue;
            }
            // The loop is all that reaches a latch without passing the header.
            let mut blocks = FixedBitSet::with_capacity(self.graph.node_count());
            blocks.insert(header.index());
            while let Some(block) = pending.pop() {
                let is_reachable = tree.dominators(node(block)).is_some();
                if is_reachable && !blocks.put(block.index()) {
                    pending.extend(self.predecessors(block));
                }
            }
            let parent = self.innermost(header);
            for block in blocks.ones().map(BlockId::new) {
                self.innermost[block] = self.loops.next_key().into();
                self.depths[block] += 1;
            }
            self.loops.push(NaturalLoop { header, parent, blocks });
        }
    }

    /// The blocks that the entry reaches, each before its successors except along a back edge.
    pub fn reverse_post_order(&self) -> &[BlockId] {
        &self.order
    }

    /// For each block, the most loop headers on a path to it that takes no back edge.
    pub fn headers_above(&self) -> SecondaryMap<BlockId, u32> {
        let mut counts = SecondaryMap::<BlockId, u32>::new();
        for &block in &self.order {
            let is_header = self.innermost(block).is_some_and(|id| self.header(id) == block);
            // A latch has yet to get its count.
            counts[block] = self.predecessors(block).map(|from| counts[from]).max().unwrap_or(0) + u32::from(is_header);
        }
        counts
    }

    pub fn predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.graph.neighbors_directed(node(block), Incoming).map(|node| BlockId::new(node.index()))
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + ExactSizeIterator + use<> {
        (0..self.loops.len()).map(LoopId::new)
    }

    pub fn header(&self, id: LoopId) -> BlockId {
        self.loops[id].header
    }

    /// A loop's blocks in layout order, with those of the loops inside it.
    pub fn blocks(&self, id: LoopId) -> impl Iterator<Item = BlockId> {
        self.loops[id].blocks.ones().map(BlockId::new)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.loops[id].blocks.contains(block.index())
    }

    pub fn parent(&self, id: LoopId) -> Option<LoopId> {
        self.loops[id].parent
    }

    /// A loop, then the loops around it from the inside out.
    pub fn nest(&self, id: LoopId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(Some(id), |&inner| self.parent(inner))
    }

    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block].expand()
    }

    /// How many loops the block lies in.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.depths[block]
    }

    /// The predecessors of a loop's header that lie in its loop; none for any other block.
    pub fn latches(&self, header: BlockId) -> impl Iterator<Item = BlockId> {
        let own = self.innermost(header).filter(|&id| self.header(id) == header);
        self.predecessors(header).filter(move |&from| own.is_some_and(|id| self.contains(id, from)))
    }
}
