//! The wait states that a finished order lacks, along every path into each block.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Classifier;
use super::clause::Clause;
use super::history::History;
use super::table::{Purpose, Table};
use crate::program::{BlockId, Function, InstId};
use crate::target::Target;

/// The states that must be put before each instruction of a function without bundles.
///
/// Blocks are padded in layout order, so a back edge is measured without its source's padding.
pub fn missing_states(target: &Target, function: &Function, classifier: &mut Classifier) -> SecondaryMap<InstId, u32> {
    let Some(table) = Table::new(target, function, classifier, Purpose::Padding) else {
        return SecondaryMap::new();
    };
    let mut padder = Padder {
        reach: table.rules.iter().map(|rule| rule.reach).max().unwrap_or(0),
        table: &table,
        function,
        predecessors: predecessors(function),
        padding: SecondaryMap::with_capacity(function.instructions.len()),
        clause: Clause::default(),
    };
    function.blocks.keys().for_each(|block| padder.pad(block));
    padder.padding
}

pub fn predecessors(function: &Function) -> SecondaryMap<BlockId, Vec<BlockId>> {
    let mut predecessors = SecondaryMap::<BlockId, Vec<BlockId>>::new();
    for (id, block) in &function.blocks {
        block.successors.iter().for_each(|&successor| predecessors[successor].push(id));
    }
    predecessors
}

struct Padder<'a> {
    table: &'a Table,
    function: &'a Function,
    predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
    reach: u64,
    padding: SecondaryMap<InstId, u32>,
    /// Follows the layout, not the branches.
    clause: Clause,
}

impl Padder<'_> {
    fn pad(&mut self, block: BlockId) {
        let table = self.table;
        let mut histories = self.histories_into(block);
        let mut passed = 0;
        for &id in &self.function.blocks[block].order {
            if !table.facts(id).emits_code {
                // It takes no time, but its definitions count as writes.
                histories.iter_mut().for_each(|history| history.push(table, id));
                continue;
            }
            let missing = histories.iter().map(|history| history.missing(table, id));
            let states = missing.fold(self.clause.refuses(table, id).into(), u32::max);
            self.padding[id] = states;
            if states > 0 {
                self.clause.end();
            }
            self.clause.push(table, id);
            histories.iter_mut().for_each(|history| self.replay(history, id));
            passed += self.states_of(id);
            if passed >= self.reach {
                histories.truncate(1);
            }
        }
    }

    /// One history for each way in, as far back as any rule reaches.
    fn histories_into(&self, block: BlockId) -> Vec<History> {
        let mut histories = Vec::new();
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
                let mut history = History::new(self.table);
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

    fn replay(&self, history: &mut History, id: InstId) {
        history.idle(self.padding[id].into());
        history.push(self.table, id);
    }
}
