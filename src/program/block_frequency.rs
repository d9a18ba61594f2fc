//! How often each block runs for each call, from the weights of its branches.

use cranelift_entity::SecondaryMap;

use super::{BlockId, Function};

/// The frequency of the entry. It is coarse enough that rounding errors do not tell equal blocks apart.
pub const ENTRY_FREQUENCY: f64 = 65536.0;
/// A loop without an exit counts as running this often: `InfiniteLoopScale`.
const MOST_TRIPS: f64 = 4096.0;
/// Where MIR gives no weights, a back edge has this against 1 for any other, as `BranchProbabilityInfo` guesses.
const BACK_EDGE_WEIGHT: f64 = 31.0;

/// Stands in for `MachineBlockFrequencyInfo`, and agrees with it up to rounding where every loop has one header.
pub fn block_frequencies(function: &Function) -> SecondaryMap<BlockId, i64> {
    let order = reverse_post_order(function);
    let mut flow = Flow { function, rank: SecondaryMap::new(), trips: SecondaryMap::with_default(1.0) };
    for (rank, &block) in order.iter().enumerate() {
        flow.rank[block] = rank;
    }
    // The last block with an edge back to each header.
    let mut latches = vec![None; order.len()];
    for (rank, &block) in order.iter().enumerate() {
        for &header in function.blocks[block].successors.iter().filter(|&&next| flow.rank[next] <= rank) {
            latches[flow.rank[header]] = Some(rank);
        }
    }
    // An inner loop's header comes after that of the loop around it.
    for (header, latch) in latches.into_iter().enumerate().rev() {
        let Some(latch) = latch else { continue };
        let (_, returning) = flow.spread(&order[header..=latch]);
        flow.trips[order[header]] = 1.0 / (1.0 - returning).max(1.0 / MOST_TRIPS);
    }
    let mut frequencies = SecondaryMap::new();
    for (&block, runs) in order.iter().zip(flow.spread(&order).0) {
        frequencies[block] = (runs * ENTRY_FREQUENCY).round().min(i64::MAX as f64 / 4.0) as i64;
    }
    frequencies
}

struct Flow<'a> {
    function: &'a Function,
    /// Each block's position in reverse post-order. An edge that does not lead to a later one is a back edge.
    rank: SecondaryMap<BlockId, usize>,
    /// How often a header runs each time that its loop is entered, once that is known.
    trips: SecondaryMap<BlockId, f64>,
}

impl Flow<'_> {
    /// Enters the first of a run of blocks once. Gives how often each runs, and how often an edge leads back there.
    fn spread(&self, blocks: &[BlockId]) -> (Vec<f64>, f64) {
        let mut runs = vec![0.0; blocks.len()];
        let mut returning = 0.0;
        for (at, &block) in blocks.iter().enumerate() {
            runs[at] = (runs[at] + f64::from(at == 0)) * self.trips[block];
            for (next, probability) in self.edges(block) {
                let taken = runs[at] * probability;
                if next == blocks[0] {
                    returning += taken;
                } else if self.rank[next] > self.rank[block]
                    && let Some(later) = runs.get_mut(self.rank[next] - self.rank[blocks[0]])
                {
                    *later += taken;
                }
            }
        }
        (runs, returning)
    }

    fn edges(&self, id: BlockId) -> impl Iterator<Item = (BlockId, f64)> {
        let block = &self.function.blocks[id];
        let is_given = block.successor_weights.len() == block.successors.len();
        let weight = move |at: usize| match block.successors[at] {
            _ if is_given => f64::from(block.successor_weights[at]),
            next if self.rank[next] <= self.rank[id] => BACK_EDGE_WEIGHT,
            _ => 1.0,
        };
        let total = (0..block.successors.len()).map(weight).sum::<f64>().max(1.0);
        block.successors.iter().enumerate().map(move |(at, &next)| (next, weight(at) / total))
    }
}

/// Of the blocks that the entry reaches.
fn reverse_post_order(function: &Function) -> Vec<BlockId> {
    let mut order = Vec::new();
    let mut is_seen = SecondaryMap::<BlockId, bool>::new();
    let mut path: Vec<(BlockId, usize)> = function.blocks.keys().take(1).map(|entry| (entry, 0)).collect();
    while let Some((block, tried)) = path.pop() {
        is_seen[block] = true;
        match function.blocks[block].successors.get(tried) {
            Some(&next) => {
                path.push((block, tried + 1));
                path.extend((!is_seen[next]).then_some((next, 0)));
            }
            None => order.push(block),
        }
    }
    order.reverse();
    order
}
