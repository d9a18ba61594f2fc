//! Matches the blocks of two versions of a function by the instructions that they share.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::signature::{Signature, keeps_registers};
use crate::program::{BlockId, Function, LoopInfo};
use crate::target::Class;

/// How many places a block may move in reverse post-order. It keeps the work linear in the number of blocks.
const SEARCH_RADIUS: usize = 64;
/// How many of a block's best candidates are kept, and so how many pieces it may be split into.
const KEPT_CANDIDATES: usize = 16;

/// Two blocks that hold some of the same code.
#[derive(Clone, Copy)]
pub struct BlockMatch {
    pub earlier: BlockId,
    pub later: BlockId,
    /// A measure of how much code that is; never zero.
    pub shared: usize,
}

/// Surest first. A block that was split has several matches, and so has one that others were merged into.
pub struct BlockMatches(pub Vec<BlockMatch>);

/// A multiset of what a block's instructions are. Each instruction adds one feature for each level of its
/// signature, so an instruction that was re-encoded beyond recognition still counts for its class.
#[derive(Clone, Default)]
struct Features {
    counts: FxHashMap<u64, usize>,
    total: usize,
}

impl Features {
    fn of(function: &Function, block: BlockId, with_registers: bool) -> Self {
        let mut features = Self::default();
        for signature in Signature::of_block(function, block, with_registers) {
            // Assembly has no directives or pseudo-instructions, and only assembly has all its waits.
            if function[signature.id].emits_code() && signature.class != Class::Wait {
                let levels = [signature.class as u64, signature.operation, signature.registers];
                for &feature in &levels[..if with_registers { 3 } else { 2 }] {
                    *features.counts.entry(feature).or_default() += 1;
                    features.total += 1;
                }
            }
        }
        features
    }

    fn shared_with(&self, other: &Self) -> usize {
        let (few, many) = if self.counts.len() <= other.counts.len() { (self, other) } else { (other, self) };
        few.counts.iter().filter_map(|(feature, &count)| Some(count.min(*many.counts.get(feature)?))).sum()
    }

    fn remove_shared(&mut self, other: &mut Self) {
        for (feature, count) in &mut self.counts {
            if let Some(other_count) = other.counts.get_mut(feature) {
                let shared = (*count).min(*other_count);
                *count -= shared;
                *other_count -= shared;
                self.total -= shared;
                other.total -= shared;
            }
        }
    }
}

/// One version of the function.
struct Version<'a> {
    function: &'a Function,
    loops: LoopInfo,
    /// In reverse post-order, which block placement hardly changes, and then the unreachable blocks.
    order: Vec<BlockId>,
    /// What no match has accounted for yet.
    unmatched: SecondaryMap<BlockId, Features>,
    /// Of a block in a loop: how many loops start at or above that loop. It tells loops with like code apart.
    loop_ranks: SecondaryMap<BlockId, u32>,
}

impl<'a> Version<'a> {
    fn new(function: &'a Function, with_registers: bool) -> Self {
        let loops = function.loops();
        let mut order: indexmap::IndexSet<BlockId> = loops.reverse_post_order().iter().copied().collect();
        order.extend(function.blocks.keys());
        let mut unmatched = SecondaryMap::new();
        for &block in &order {
            unmatched[block] = Features::of(function, block, with_registers);
        }
        let headers_above = loops.headers_above();
        let mut loop_ranks = SecondaryMap::new();
        for &block in &order {
            loop_ranks[block] = loops.innermost(block).map_or(0, |id| headers_above[loops.header(id)]);
        }
        Self { function, loops, order: order.into_iter().collect(), unmatched, loop_ranks }
    }

    fn sorted_loop_ranks(&self) -> Vec<u32> {
        let mut ranks: Vec<u32> = self.loops.ids().map(|id| self.loop_ranks[self.loops.header(id)]).collect();
        ranks.sort_unstable();
        ranks
    }

    fn neighbours(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.loops.predecessors(block).chain(self.function.blocks[block].successors.iter().copied())
    }
}

/// How likely two blocks are to be the same. Fields compare in this order, and less is likelier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    from_other_ir_block: bool,
    at_other_depth: bool,
    in_other_loop: bool,
    /// Twice what they share, less what only one of them has.
    score: Reverse<isize>,
    /// Copies of one block pair up in order.
    ranks: [usize; 2],
}

fn likeness(old: &Version, new: &Version, ranks: [usize; 2]) -> Option<Likeness> {
    let (earlier, later) = (old.order[ranks[0]], new.order[ranks[1]]);
    let (old_features, new_features) = (&old.unmatched[earlier], &new.unmatched[later]);
    let shared = old_features.shared_with(new_features);
    let ir_name = &old.function.blocks[earlier].ir_name;
    let is_same_ir_block = ir_name.is_some() && *ir_name == new.function.blocks[later].ir_name;
    let unshared = old_features.total + new_features.total - 2 * shared;
    (shared > 0 || is_same_ir_block).then(|| Likeness {
        from_other_ir_block: !is_same_ir_block,
        at_other_depth: old.loops.depth(earlier) != new.loops.depth(later),
        in_other_loop: old.loop_ranks[earlier] != new.loop_ranks[later],
        score: Reverse(2 * shared as isize - unshared as isize),
        ranks,
    })
}

/// The likeliest few counterparts of each earlier block, all in one list with the likeliest first.
fn candidates(old: &Version, new: &Version) -> Vec<Likeness> {
    let mut all = Vec::new();
    for rank in 0..old.order.len() {
        let centre = rank * new.order.len() / old.order.len();
        let near = centre.saturating_sub(SEARCH_RADIUS)..new.order.len().min(centre + SEARCH_RADIUS);
        let mut own: Vec<_> = near.filter_map(|other| likeness(old, new, [rank, other])).collect();
        let place = |found: &Likeness| found.ranks[1].abs_diff(centre);
        own.sort_by_key(|found| {
            (found.from_other_ir_block, found.at_other_depth, found.in_other_loop, found.score, place(found))
        });
        all.extend(own.into_iter().take(KEPT_CANDIDATES));
    }
    all.sort();
    all
}

impl BlockMatches {
    pub fn new(earlier: &Function, later: &Function) -> Self {
        let with_registers = keeps_registers(earlier, later);
        let mut old = Version::new(earlier, with_registers);
        let mut new = Version::new(later, with_registers);
        // Where a loop has come or gone, its rank says nothing of the others.
        if old.sorted_loop_ranks() != new.sorted_loop_ranks() {
            old.loop_ranks.clear();
            new.loop_ranks.clear();
        }
        let candidates = candidates(&old, &new);
        let mut matches = Vec::new();
        let mut became = SecondaryMap::<BlockId, Vec<BlockId>>::new();
        let mut was = SecondaryMap::<BlockId, Vec<BlockId>>::new();
        // First one to one. Then what is left of a block may match a neighbour of its counterpart: a split or a merge.
        for is_first_round in [true, false] {
            for candidate in &candidates {
                let (earlier, later) = (old.order[candidate.ranks[0]], new.order[candidate.ranks[1]]);
                let is_free = became[earlier].is_empty() && was[later].is_empty();
                let is_piece = || {
                    !became[earlier].contains(&later)
                        && (new.neighbours(later).any(|next| became[earlier].contains(&next))
                            || old.neighbours(earlier).any(|next| was[later].contains(&next)))
                };
                let (old_features, new_features) = (&old.unmatched[earlier], &new.unmatched[later]);
                let shared = old_features.shared_with(new_features);
                let is_most_of_one = 2 * shared > old_features.total.min(new_features.total);
                let is_match = if is_first_round {
                    is_free && (is_most_of_one || !candidate.from_other_ir_block)
                } else {
                    is_most_of_one && !candidate.at_other_depth && is_piece()
                };
                if is_match {
                    old.unmatched[earlier].remove_shared(&mut new.unmatched[later]);
                    became[earlier].push(later);
                    was[later].push(earlier);
                    matches.push(BlockMatch { earlier, later, shared: shared + 1 });
                }
            }
        }
        Self(matches)
    }

    /// The same matches from the later version's side.
    pub fn reversed(&self) -> Self {
        Self(self.0.iter().map(|found| BlockMatch { earlier: found.later, later: found.earlier, ..*found }).collect())
    }

    /// For each earlier block, the later one that it surest is.
    pub fn counterparts(&self) -> SecondaryMap<BlockId, Option<BlockId>> {
        let mut counterparts = SecondaryMap::<BlockId, Option<BlockId>>::new();
        for found in &self.0 {
            counterparts[found.earlier].get_or_insert(found.later);
        }
        counterparts
    }
}
