//! The loop in which a function spends its time, and the path through it that is simulated.

use std::cmp::Ordering;

use cranelift_entity::SecondaryMap;

use super::{BlockId, Function, LoopChoice, LoopId, LoopInfo, TripCount};
use crate::target::Class;

/// The trips of a loop of which nothing is known. LLVM's loop branch heuristic assumes as many.
const ASSUMED_TRIPS: u64 = 32;
/// A loop with assumed trips is known to be the hotter only if it would be with this many times fewer.
const CLEAR_LEAD: f64 = 4.0;
/// A loop matters if it does this share of the hot loop's work.
const MATTERING_SHARE: f64 = 0.1;
/// A block is cold where it runs less than this share as often as another: LLVM calls an edge hot above 80%.
const COLD_SHARE: f32 = 0.25;

/// The loop in which a function spends its time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HotLoop {
    /// One iteration, from the header to a latch, along the branches that do the most work.
    pub blocks: Vec<BlockId>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

/// Instructions executed, by kind.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct InstructionMix {
    matrix: f64,
    arithmetic: f64,
    other: f64,
}

impl InstructionMix {
    fn of(function: &Function, block: BlockId) -> Self {
        let mut mix = Self::default();
        for id in function.members(block) {
            match function[id].class() {
                Class::Matrix => mix.matrix += 1.0,
                Class::Valu | Class::Trans => mix.arithmetic += 1.0,
                // Waits and directives must not sway the choice: it has to hold through every phase.
                Class::Meta | Class::Directive | Class::Wait => {}
                _ => mix.other += 1.0,
            }
        }
        mix
    }

    fn plus(self, more: Self, times: f64) -> Self {
        Self {
            matrix: self.matrix + more.matrix * times,
            arithmetic: self.arithmetic + more.arithmetic * times,
            other: self.other + more.other * times,
        }
    }

    /// Any matrix work outweighs all arithmetic, and any arithmetic all the rest.
    fn compare(self, other: Self) -> Ordering {
        self.partial_cmp(&other).expect("counts and frequencies are finite")
    }

    /// The same, except between loops with equal matrix work. Those are copies of one body, and the
    /// longer is the one that also masks the edge of the problem, so the shorter is the hotter.
    fn compare_loops(self, other: Self) -> Ordering {
        if self.matrix > 0.0 && self.matrix == other.matrix { other.compare(self) } else { self.compare(other) }
    }
}

/// The best way found to reach a block.
#[derive(Clone, Copy, Default)]
struct PathEnd {
    cold_blocks: u32,
    work: InstructionMix,
    previous: Option<BlockId>,
}

impl LoopInfo {
    /// The path with the most work from `start` to one of `ends`, by forward edges and round cold blocks.
    fn heaviest_path(&self, function: &Function, start: BlockId, ends: impl Iterator<Item = BlockId>) -> Vec<BlockId> {
        fn best_of(
            best: &SecondaryMap<BlockId, Option<PathEnd>>,
            blocks: impl Iterator<Item = BlockId>,
        ) -> Option<(BlockId, PathEnd)> {
            blocks.filter_map(|block| Some((block, best[block]?))).max_by(|(one_block, one), (other_block, other)| {
                let by_coldness = other.cold_blocks.cmp(&one.cold_blocks);
                by_coldness.then(one.work.compare(other.work)).then(one_block.cmp(other_block))
            })
        }
        let mut best = SecondaryMap::new();
        best[start] = Some(PathEnd::default());
        for &block in self.reverse_post_order().iter().skip_while(|&&block| block != start).skip(1) {
            if let Some((previous, path)) = best_of(&best, self.predecessors(block)) {
                best[block] = Some(PathEnd {
                    cold_blocks: path.cold_blocks + u32::from(function.is_cold_beside(block, start)),
                    work: path.work.plus(InstructionMix::of(function, block), 1.0),
                    previous: Some(previous),
                });
            }
        }
        let end = best_of(&best, ends).map_or(start, |(end, _)| end);
        let mut path: Vec<_> = std::iter::successors(Some(end), |&block| best[block]?.previous).collect();
        path.reverse();
        path
    }

    /// One iteration of a loop, from its header to a latch.
    pub fn iteration(&self, function: &Function, id: LoopId) -> Vec<BlockId> {
        let header = self.header(id);
        self.heaviest_path(function, header, self.latches(header))
    }

    /// What each loop executes in one call of the function, without the loops inside it.
    fn work(&self, function: &Function) -> SecondaryMap<LoopId, InstructionMix> {
        let mut iterations = SecondaryMap::<LoopId, f64>::new();
        for id in self.ids() {
            let trips = match function.blocks[self.header(id)].trips {
                Some(TripCount::Exact(count) | TripCount::Expected(count)) => count,
                Some(TripCount::AtMost(count)) => count.min(ASSUMED_TRIPS),
                None => ASSUMED_TRIPS,
            };
            let entries = self.parent(id).map_or(1.0, |parent| iterations[parent]);
            // The cap keeps a very deep nest finite.
            iterations[id] = (entries * trips as f64).min(f32::MAX.into());
        }
        let mut work = SecondaryMap::<LoopId, InstructionMix>::new();
        for &block in self.reverse_post_order() {
            if let Some(id) = self.innermost(block) {
                let likelihood = function.blocks[block].likelihood.map_or(1.0, f64::from);
                work[id] = work[id].plus(InstructionMix::of(function, block), iterations[id] * likelihood);
            }
        }
        work
    }

    /// The pinned loop, else the one with the most matrix work or, failing that, arithmetic.
    pub fn hottest(&self, function: &Function) -> Option<LoopId> {
        // A lone loop needs no weighing, which matters to a search that asks thousands of times.
        if self.ids().len() <= 1 {
            return self.ids().next();
        }
        self.ids().find(|&id| function.blocks[self.header(id)].pin.is_some()).or_else(|| {
            let work = self.work(function);
            self.ids().rev().max_by(|&one, &other| work[one].compare_loops(work[other]))
        })
    }

    /// The other innermost loops that matter, heaviest first. There are none if the user or a trace chose the hot one.
    pub fn also_hot(&self, function: &Function) -> Vec<LoopId> {
        let Some((hot, reason)) = self.choice(function) else { return Vec::new() };
        if matches!(reason, LoopChoice::Requested | LoopChoice::Traced) {
            return Vec::new();
        }
        let work = self.work(function);
        let weight = |id: LoopId| if work[hot].matrix > 0.0 { work[id].matrix } else { work[id].arithmetic };
        let is_apart =
            |id: LoopId| self.ids().all(|other| self.parent(other) != Some(id)) && !self.contains(hot, self.header(id));
        let matters = |id: LoopId| weight(id) > 0.0 && weight(id) >= MATTERING_SHARE * weight(hot);
        let mut others: Vec<LoopId> = self.ids().filter(|&id| is_apart(id) && matters(id)).collect();
        others.sort_by(|&one, &other| weight(other).total_cmp(&weight(one)));
        others
    }

    /// The hot loop, and why it is.
    pub fn choice(&self, function: &Function) -> Option<(LoopId, LoopChoice)> {
        let hot = self.hottest(function)?;
        if let Some(reason) = function.blocks[self.header(hot)].pin {
            return Some((hot, reason));
        }
        let work = self.work(function);
        let is_rival = |&id: &LoopId| id != hot && (work[id].matrix > 0.0 || work[hot].matrix == 0.0);
        let rivals: Vec<LoopId> = self.ids().filter(is_rival).collect();
        let reason = if self.ids().len() == 1 {
            LoopChoice::OnlyLoop
        } else if rivals.is_empty() {
            LoopChoice::OnlyMatrixLoop
        } else if rivals.iter().all(|&rival| self.is_ruled_out(function, rival, hot, &work)) {
            LoopChoice::Frequency
        } else {
            LoopChoice::Guess
        };
        Some((hot, reason))
    }

    /// Whether the IR says why `rival` does less than `hot`. The trips of a loop around both do not matter.
    fn is_ruled_out(
        &self,
        function: &Function,
        rival: LoopId,
        hot: LoopId,
        work: &SecondaryMap<LoopId, InstructionMix>,
    ) -> bool {
        let is_counted = |id: LoopId, apart_from: LoopId| {
            let mut own = self.nest(id).take_while(|&around| !self.contains(around, self.header(apart_from)));
            own.all(|around| match function.blocks[self.header(around)].trips {
                Some(TripCount::AtMost(count)) => count < ASSUMED_TRIPS,
                known => known.is_some(),
            })
        };
        if self.contains(rival, self.header(hot)) {
            is_counted(hot, rival)
        } else {
            let is_far_behind = InstructionMix::default().plus(work[rival], CLEAR_LEAD) <= work[hot];
            is_counted(rival, hot) && (is_counted(hot, rival) || is_far_behind)
                || function.is_cold_beside(self.header(rival), self.header(hot))
        }
    }
}

impl Function {
    fn is_cold_beside(&self, block: BlockId, other: BlockId) -> bool {
        match (self.blocks[block].likelihood, self.blocks[other].likelihood) {
            (Some(likelihood), Some(other)) => likelihood < COLD_SHARE * other,
            _ => false,
        }
    }

    pub fn hot_loop(&self) -> Option<HotLoop> {
        let loops = self.loops();
        let id = loops.hottest(self)?;
        Some(HotLoop { blocks: loops.iteration(self, id), depth: loops.depth(loops.header(id)) })
    }

    /// One iteration of the hot loop or, without a loop, the path from entry to exit with the most work.
    pub fn hot_blocks(&self) -> Vec<BlockId> {
        let loops = self.loops();
        if let Some(id) = loops.hottest(self) {
            return loops.iteration(self, id);
        }
        let reachable = loops.reverse_post_order();
        let Some(&entry) = reachable.first() else { return Vec::new() };
        let mut ends: Vec<_> =
            reachable.iter().copied().filter(|&block| self.blocks[block].successors.is_empty()).collect();
        if ends.is_empty() {
            // Control ends in an irreducible cycle.
            ends = reachable.to_vec();
        }
        loops.heaviest_path(self, entry, ends.into_iter())
    }

    /// Makes the loop with this header the hot one, in this function and all that our phases make of it.
    pub fn pin_loop(&mut self, header: BlockId, reason: LoopChoice) {
        for (id, block) in &mut self.blocks {
            block.pin = (id == header).then_some(reason);
        }
    }
}

#[cfg(test)]
mod tests;
