//! Which instruction after allocation is which from before it.
//!
//! Ids hold across our own allocator, but not across llc's. Allocation keeps the order, though, and
//! only adds, drops and re-encodes instructions. So where a stretch of code has as many of an opcode
//! afterwards as before, they pair up in order, and cut the stretch into shorter ones. What never
//! pairs up has no twin, and nothing is claimed of it.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Allocator, Compiled};
use crate::program::{BlockId, Function, InstId};
use crate::reuse::Phase;
use crate::target::Class;

/// An instruction, as far as allocation leaves it alone.
#[derive(Clone, Copy)]
struct Item<'a> {
    id: InstId,
    class: Class,
    stem: &'a str,
}

impl Compiled {
    /// From an instruction's id before allocation to its id afterwards, at least in the blocks that are wanted.
    pub fn twins(&self, is_wanted: impl Fn(&Function, BlockId) -> bool) -> FxHashMap<InstId, InstId> {
        let (before, after) = (self.after(Phase::Reentry), self.after(Phase::Allocation));
        if self.allocator != Allocator::Llc {
            let members = after.blocks.keys().flat_map(|block| after.members(block));
            return members.filter(|&id| before.instructions.is_valid(id)).map(|id| (id, id)).collect();
        }
        let [mut olds, mut free] = [before, after].map(|function| {
            let wanted = function.blocks.keys().filter(|&block| is_wanted(function, block));
            wanted.map(|block| items(function, block)).collect::<Vec<_>>()
        });
        // Blocks are renumbered, moved and merged on the way. A long one is the hardest to mistake.
        olds.sort_by_key(|old| Reverse(old.len()));
        let mut twins = FxHashMap::default();
        for old in olds {
            if let Some(likest) = free.iter_mut().min_by_key(|new| distance(&old, new)) {
                let mut pairs = FxHashMap::default();
                pair_up(&old, likest, &mut pairs);
                let taken: FxHashSet<InstId> = pairs.values().copied().collect();
                likest.retain(|item| !taken.contains(&item.id));
                twins.extend(pairs);
            }
        }
        twins
    }
}

fn items(function: &Function, block: BlockId) -> Vec<Item<'_>> {
    let item = |id: InstId| {
        let name = function[id].opcode.name.as_str();
        let end = ["_e32", "_e64", "_vgprcd", "_mac"].iter().filter_map(|form| name.find(form)).min();
        Item { id, class: function[id].class(), stem: &name[..end.unwrap_or(name.len())] }
    };
    function.members(block).map(item).filter(|item| item.class != Class::Copy).collect()
}

/// How many of the old block's instructions are missing, then how many are new.
fn distance(old: &[Item<'_>], new: &[Item<'_>]) -> (usize, usize) {
    let counts = tally(old, new, |item| (item.class, item.stem));
    let missing = counts.values().map(|(old, new)| old.len().saturating_sub(new.len())).sum::<usize>();
    (missing, new.len() + missing - old.len())
}

type Key<'a> = (Class, &'a str);

/// For each key, its positions on either side.
fn tally<'a>(
    old: &[Item<'a>],
    new: &[Item<'a>],
    key: impl Fn(&Item<'a>) -> Key<'a>,
) -> IndexMap<Key<'a>, (Vec<usize>, Vec<usize>)> {
    let mut counts: IndexMap<_, (Vec<usize>, Vec<usize>)> = IndexMap::new();
    old.iter().enumerate().for_each(|(at, item)| counts.entry(key(item)).or_default().0.push(at));
    new.iter().enumerate().for_each(|(at, item)| counts.entry(key(item)).or_default().1.push(at));
    counts
}

/// Each level of recursion uses up an opcode.
fn pair_up(old: &[Item<'_>], new: &[Item<'_>], pairs: &mut FxHashMap<InstId, InstId>) {
    let even = |counts: IndexMap<Key<'_>, (Vec<usize>, Vec<usize>)>| {
        let even = counts.into_iter().filter(|(_, (old, new))| old.len() == new.len());
        // Allocation makes moves and spills, but no matrix instruction and no directive.
        let best =
            even.max_by_key(|((class, _), (old, _))| (matches!(class, Class::Matrix | Class::Directive), old.len()));
        best.map(|(_, places)| places)
    };
    let by_opcode = even(tally(old, new, |item| (item.class, item.stem)));
    let Some((olds, news)) = by_opcode.or_else(|| even(tally(old, new, |item| (item.class, "")))) else { return };
    let mut start = (0, 0);
    for (at_old, at_new) in olds.into_iter().zip(news) {
        pair_up(&old[start.0..at_old], &new[start.1..at_new], pairs);
        pairs.insert(old[at_old].id, new[at_new].id);
        start = (at_old + 1, at_new + 1);
    }
    pair_up(&old[start.0..], &new[start.1..], pairs);
}
