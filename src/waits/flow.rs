//! The order in which blocks are visited, and the loops that they lead into.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::hazard::predecessors;
use crate::program::{BlockId, Function};

pub struct BlockOrder {
    /// The reachable blocks in reverse post-order, successors taken as listed. A wait found on an
    /// early visit stays, so another order could give other waits.
    pub order: Vec<BlockId>,
    /// Each reachable block's position there.
    pub rank: SecondaryMap<BlockId, Option<usize>>,
    predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
}

impl BlockOrder {
    pub fn new(function: &Function) -> Self {
        let mut order = Vec::new();
        let mut seen = EntitySet::new();
        // A depth-first search: each block on the way down, with the successor to try next.
        let mut path: Vec<_> = function.blocks.keys().take(1).map(|entry| (entry, 0)).collect();
        while let Some((block, next)) = path.pop() {
            seen.insert(block);
            match function.blocks[block].successors.get(next) {
                Some(&successor) if seen.contains(successor) => path.push((block, next + 1)),
                Some(&successor) => path.extend([(block, next + 1), (successor, 0)]),
                None => order.push(block),
            }
        }
        order.reverse();
        let mut rank = SecondaryMap::new();
        order.iter().enumerate().for_each(|(position, &block)| rank[block] = Some(position));
        Self { order, rank, predecessors: predecessors(function) }
    }

    /// The blocks, header first, of the loop that is entered only from this block, which leads nowhere else.
    pub fn loop_after(&self, function: &Function, preheader: BlockId) -> Option<Vec<BlockId>> {
        let &[header] = function.blocks[preheader].successors.as_slice() else { return None };
        let mut pending: Vec<_> = self.predecessors[header].iter().copied().filter(|&from| from != preheader).collect();
        if pending.is_empty() || self.rank[header] <= self.rank[preheader] {
            return None;
        }
        // The loop is all that reaches a latch without passing the header.
        let mut members = EntitySet::new();
        members.insert(header);
        while let Some(block) = pending.pop() {
            if self.rank[block].is_some() && members.insert(block) {
                if self.rank[block] < self.rank[header] {
                    // A second way in, so this is no natural loop.
                    return None;
                }
                pending.extend(&self.predecessors[block]);
            }
        }
        Some(self.order.iter().copied().filter(|&block| members.contains(block)).collect())
    }
}
