//! A set of a region's nodes, by index.

use smallvec::{SmallVec, smallvec};

pub type Block = u64;

/// A closure has two sets for each node, and the solver copies several more. Those of a region with up to 512 nodes
/// need no allocation.
///
/// Models `SmallBitVector` (SmallBitVector.h).
#[derive(Debug, Default)]
pub struct NodeBitSet(SmallVec<[Block; 8]>);

impl Clone for NodeBitSet {
    /// `SmallVec` would copy block by block.
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl NodeBitSet {
    pub const BLOCK_BITS: usize = Block::BITS as usize;

    /// Empty, with room for the indices below `nodes`. The default has no room, and counts as empty in all comparisons.
    pub fn new(nodes: usize) -> Self {
        Self(smallvec![0; nodes.div_ceil(Self::BLOCK_BITS)])
    }

    pub fn blocks(&self) -> &[Block] {
        &self.0
    }

    pub fn blocks_mut(&mut self) -> &mut [Block] {
        &mut self.0
    }

    pub fn contains(&self, index: usize) -> bool {
        self.0.get(index / Self::BLOCK_BITS).is_some_and(|block| block & bit(index) != 0)
    }

    /// Returns whether it is new.
    pub fn insert(&mut self, index: usize) -> bool {
        let block = &mut self.0[index / Self::BLOCK_BITS];
        let is_new = *block & bit(index) == 0;
        *block |= bit(index);
        is_new
    }

    pub fn remove(&mut self, index: usize) {
        self.0[index / Self::BLOCK_BITS] &= !bit(index);
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&block| block == 0)
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|block| block.count_ones() as usize).sum()
    }

    /// `end` is within its room.
    pub fn count_below(&self, end: usize) -> usize {
        let (whole, rest) = self.0.split_at(end / Self::BLOCK_BITS);
        let partial = rest.first().map(|block| block & (bit(end) - 1));
        whole.iter().copied().chain(partial).map(|block| block.count_ones() as usize).sum()
    }

    pub fn last(&self) -> Option<usize> {
        let position = self.0.iter().rposition(|&block| block != 0)?;
        Some(position * Self::BLOCK_BITS + self.0[position].ilog2() as usize)
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(position, &block)| indices_in(position, block))
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| own & other == 0)
    }

    pub fn intersection_count(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).map(|(own, other)| (own & other).count_ones() as usize).sum()
    }

    pub fn union_with(&mut self, other: &Self) {
        debug_assert!(other.0.len() <= self.0.len(), "a union fits");
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn intersect_with(&mut self, other: &Self) {
        debug_assert_eq!(other.0.len(), self.0.len(), "both sets are of one region");
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= other);
    }

    pub fn difference_with(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= !other);
    }
}

impl Extend<usize> for NodeBitSet {
    fn extend<Indices: IntoIterator<Item = usize>>(&mut self, indices: Indices) {
        for index in indices {
            self.insert(index);
        }
    }
}

fn bit(index: usize) -> Block {
    1 << (index % NodeBitSet::BLOCK_BITS)
}

/// Those that the block at a position holds, in ascending order.
pub fn indices_in(position: usize, mut block: Block) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if block == 0 {
            return None;
        }
        let lowest = block.trailing_zeros() as usize;
        block &= block - 1;
        Some(position * NodeBitSet::BLOCK_BITS + lowest)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn it_agrees_with_an_ordered_set_in_place_and_on_the_heap() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        for nodes in [1, 63, 64, 65, 512, 513, 2000] {
            let mut draw = || {
                let plain: BTreeSet<usize> = (0..nodes).filter(|_| random.random_bool(0.3)).collect();
                let mut bits = NodeBitSet::new(nodes);
                bits.extend(plain.iter().copied());
                (plain, bits)
            };
            let ((one, one_bits), (other, other_bits)) = (draw(), draw());
            let after = |change: fn(&mut NodeBitSet, &NodeBitSet)| {
                let mut bits = one_bits.clone();
                change(&mut bits, &other_bits);
                BTreeSet::from_iter(bits.iter())
            };
            assert_eq!(after(NodeBitSet::union_with), &one | &other);
            assert_eq!(after(NodeBitSet::intersect_with), &one & &other);
            assert_eq!(after(NodeBitSet::difference_with), &one - &other);
            assert_eq!(one_bits.intersection_count(&other_bits), (&one & &other).len());
            assert_eq!(one_bits.is_disjoint(&other_bits), one.is_disjoint(&other));
            assert_eq!((one_bits.count(), one_bits.is_empty()), (one.len(), one.is_empty()));
            assert_eq!(one_bits.last(), one.last().copied());
            assert!((0..=nodes).all(|end| one_bits.count_below(end) == one.range(..end).count()));
            assert!((0..nodes + 100).all(|index| one_bits.contains(index) == one.contains(&index)));
        }
    }
}
