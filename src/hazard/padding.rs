//! The wait states that a finished order lacks, along every path into each block.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::clause::SoftClause;
use super::history::{IssueHistory, Shortfall};
use super::kinds::Classifier;
use super::table::{HazardTable, Purpose};
use crate::program::{BlockId, Function, InstId};
use crate::target::Target;

/// The states that must be put before each instruction of a function without bundles.
/// Models `GCNHazardRecognizer::PreEmitNoopsCommon` (GCNHazardRecognizer.cpp).
///
/// Blocks are padded in layout order, so a back edge is measured without its source's padding.
pub fn missing_states(target: &Target, function: &Function, classifier: &mut Classifier) -> SecondaryMap<InstId, u32> {
    let Some(table) = HazardTable::new(target, function, classifier, Purpose::Padding) else {
        return SecondaryMap::new();
    };
    // A clause follows the layout, not the branches.
    let mut clause = SoftClause::default();
    PathWalk::new(&table, function).run(|id, histories| {
        let missing = histories.iter().map(|history| history.missing(&table, id));
        let states = missing.fold(clause.refuses(&table, id).into(), u32::max);
        if states > 0 {
            clause.end();
        }
        clause.push(&table, id);
        states
    })
}

/// Each pair in final code that stands closer than the hardware allows, once for each path that joins them.
pub fn shortfalls(target: &Target, function: &Function, classifier: &mut Classifier) -> Vec<Shortfall> {
    let mut found = Vec::new();
    if let Some(table) = HazardTable::new(target, function, classifier, Purpose::Checking) {
        PathWalk::new(&table, function).run(|id, histories| {
            found.extend(histories.iter().flat_map(|history| history.shortfalls(&table, id)));
            0
        });
    }
    found
}

pub fn predecessors(function: &Function) -> SecondaryMap<BlockId, Vec<BlockId>> {
    let mut predecessors = SecondaryMap::<BlockId, Vec<BlockId>>::new();
    for (id, block) in &function.blocks {
        block.successors.iter().for_each(|&successor| predecessors[successor].push(id));
    }
    predecessors
}

/// Visits each instruction with what was issued before it on each path.
struct PathWalk<'a> {
    table: &'a HazardTable,
    function: &'a Function,
    predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
    /// No rule looks this many states back.
    reach: u64,
    padding: SecondaryMap<InstId, u32>,
}

impl<'a> PathWalk<'a> {
    fn new(table: &'a HazardTable, function: &'a Function) -> Self {
        Self {
            table,
            function,
            predecessors: predecessors(function),
            reach: table.rules.iter().map(|rule| rule.reach).max().unwrap_or(0),
            padding: SecondaryMap::with_capacity(function.instructions.len()),
        }
    }

    /// `pad` gives the states to put before an instruction, and these are returned.
    fn run(mut self, mut pad: impl FnMut(InstId, &[IssueHistory]) -> u32) -> SecondaryMap<InstId, u32> {
        let table = self.table;
        for (block, contents) in &self.function.blocks {
            let mut histories = self.histories_into(block);
            let mut passed = 0;
            for &id in &contents.order {
                if !table.facts(id).emits_code {
                    // It takes no time, but its definitions count as writes.
                    histories.iter_mut().for_each(|history| history.push(table, id));
                    continue;
                }
                self.padding[id] = pad(id, &histories);
                histories.iter_mut().for_each(|history| self.replay(history, id));
                passed += self.states_of(id);
                // From here on no rule sees where the block was entered from.
                if passed >= self.reach {
                    histories.truncate(1);
                }
            }
        }
        self.padding
    }

    /// One history for each way in, as far back as any rule reaches.
    fn histories_into(&self, block: BlockId) -> Vec<IssueHistory> {
        let mut histories = Vec::new();
        // A block is entered again only by a shorter way, which ends the search round loops.
        let mut nearest = FxHashMap::default();
        // Each path holds its instructions last first.
        let mut paths = vec![(block, 0, Vec::new())];
        while let Some((first, passed, path)) = paths.pop() {
            let open = paths.len();
            for &earlier in self.predecessors[first].iter().filter(|_| passed < self.reach) {
                if nearest.get(&earlier).is_none_or(|&known| passed < known) {
                    nearest.insert(earlier, passed);
                    let mut longer = path.clone();
                    paths.push((earlier, self.extend(&mut longer, passed, earlier), longer));
                }
            }
            if paths.len() == open {
                let mut history = IssueHistory::new(self.table);
                path.iter().rev().for_each(|&id| self.replay(&mut history, id));
                histories.push(history);
            }
        }
        histories
    }

    /// Adds the end of a block to a path, and returns the states that the path then spans.
    fn extend(&self, path: &mut Vec<InstId>, mut passed: u64, block: BlockId) -> u64 {
        for &id in self.function.blocks[block].order.iter().rev() {
            if passed >= self.reach {
                break;
            }
            path.push(id);
            passed += self.states_of(id);
        }
        passed
    }

    fn states_of(&self, id: InstId) -> u64 {
        u64::from(self.padding[id]) + u64::from(self.table.facts(id).states)
    }

    fn replay(&self, history: &mut IssueHistory, id: InstId) {
        history.idle(self.padding[id].into());
        history.push(self.table, id);
    }
}
