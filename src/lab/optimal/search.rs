//! Branch and bound over all orders that keep the dependences.
//!
//! A prefix is dropped for one of three reasons, none of which can lose a shorter order:
//! - a lower bound shows that it cannot beat the best one;
//! - another order of the same instructions, searched already, left the machine nowhere later;
//! - it ends with a stall in which another instruction could have issued and released its units.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::bounds::LowerBounds;
use super::machine::{NodeBits, PrefixState, RegionMachine};

/// The times that the table of searched states may hold, and its states for one set of instructions.
const MAX_TIMES: usize = 8 << 20;
const MAX_STATES_PER_SET: usize = 16;

pub struct ShortestOrder {
    pub order: Vec<usize>,
    pub length: u64,
    /// No order is shorter. It equals `length` unless the budget ran out.
    pub lower_bound: u64,
    pub steps: u64,
}

struct OutOfBudget;

/// A prefix with one more node.
struct Extension {
    node: usize,
    state: PrefixState,
    lower_bound: u64,
}

struct BranchAndBound<'a> {
    machine: &'a RegionMachine,
    bounds: LowerBounds<'a>,
    /// By the nodes that had issued, the times of states that were searched, latest first.
    searched: FxHashMap<NodeBits, Vec<Vec<u64>>>,
    times_kept: usize,
    prefix: Vec<usize>,
    best: ShortestOrder,
    budget: u64,
}

/// Starts from the best of the `known` orders. A step is one instruction tried at the end of a prefix.
pub fn shortest<'a>(
    machine: &RegionMachine,
    known: impl Iterator<Item = &'a Vec<usize>>,
    budget: u64,
) -> ShortestOrder {
    let as_written: Vec<usize> = (0..machine.nodes.len()).collect();
    let priced = |order: Vec<usize>| (machine.length(&order), order);
    let (length, order) = known.cloned().map(priced).fold(priced(as_written), Ord::min);
    let bounds = LowerBounds::new(machine);
    let lower_bound = bounds.of(&machine.idle());
    let mut search = BranchAndBound {
        machine,
        bounds,
        searched: FxHashMap::default(),
        times_kept: 0,
        prefix: Vec::new(),
        best: ShortestOrder { order, length, lower_bound, steps: 0 },
        budget,
    };
    if search.extend(&machine.idle(), lower_bound).is_ok() {
        search.best.lower_bound = search.best.length;
    }
    search.best
}

impl BranchAndBound<'_> {
    /// Searches all completions of the prefix, none of which is shorter than `lower_bound`.
    fn extend(&mut self, state: &PrefixState, lower_bound: u64) -> Result<(), OutOfBudget> {
        if lower_bound >= self.best.length {
            return Ok(());
        }
        if self.machine.remaining(state) == 0 {
            self.best.length = state.end;
            self.best.order.clone_from(&self.prefix);
            return Ok(());
        }
        if self.is_dominated_else_remember(state) {
            return Ok(());
        }
        let mut ready: Vec<usize> = self.machine.ready(state).collect();
        // A node that takes no slot has the same times wherever it stands.
        if let Some(&free) = ready.iter().find(|&&node| !self.machine.nodes[node].cost.issues) {
            ready = vec![free];
        }
        let steps = self.best.steps + ready.len() as u64;
        if steps > self.budget {
            return Err(OutOfBudget);
        }
        self.best.steps = steps;
        for extension in self.extensions(state, &ready, lower_bound) {
            self.prefix.push(extension.node);
            self.extend(&extension.state, extension.lower_bound)?;
            self.prefix.pop();
        }
        Ok(())
    }

    /// Those that are worth a search, most promising first.
    fn extensions(&self, state: &PrefixState, ready: &[usize], lower_bound: u64) -> Vec<Extension> {
        let issued: Vec<_> = ready.iter().map(|&node| (node, self.machine.issue(state, node))).collect();
        let releases = issued.iter().map(|(node, next)| (self.machine.released_at(next, *node), *node));
        let (released, quickest) = releases.min().expect("a graph without cycles has a ready node");
        let mut extensions = Vec::new();
        for (node, state) in issued {
            // Where the quickest node fits into this one's stall, putting it first costs nothing.
            if node == quickest || state.now < released {
                extensions.push(Extension { node, lower_bound: self.bounds.of(&state).max(lower_bound), state });
            }
        }
        extensions.sort_by_key(|next| (next.lower_bound, next.state.now, Reverse(self.bounds.heights[next.node])));
        extensions
    }

    /// Whether a state with the same nodes, searched already, was nowhere later.
    fn is_dominated_else_remember(&mut self, state: &PrefixState) -> bool {
        let mut times = self.times_of(state);
        // An end before the best length cannot be what keeps an order from beating it.
        times[0] = state.end.max(self.best.length - 1);
        let is_no_later = |a: &[u64], b: &[u64]| a.iter().zip(b).all(|(a, b)| a <= b);
        if self.searched.get(&state.issued).into_iter().flatten().any(|other| is_no_later(other, &times)) {
            return true;
        }
        if self.times_kept < MAX_TIMES {
            times[0] = state.end;
            let others = self.searched.entry(state.issued).or_default();
            self.times_kept -= others.len() * times.len();
            others.retain(|other| !is_no_later(&times, other));
            others.truncate(MAX_STATES_PER_SET - 1);
            self.times_kept += (others.len() + 1) * times.len();
            others.insert(0, times);
        }
        false
    }

    /// All times that decide what follows, with the end first.
    fn times_of(&self, state: &PrefixState) -> Vec<u64> {
        let mut times = vec![state.end, state.now];
        // To a node that issues, all times up to now are alike.
        for (node, &ready) in self.machine.nodes.iter().zip(&state.operands_ready) {
            times.push(if node.cost.issues { ready.max(state.now) } else { ready });
        }
        times.extend(state.units.ends().map(|end| end.max(state.now)));
        times
    }
}
