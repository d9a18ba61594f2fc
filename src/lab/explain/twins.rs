//! Which instruction after allocation is which from before it.
//!
//! Ids hold across our own allocator, but not across llc's. Allocation keeps the order, though, and
//! only adds, drops and re-encodes instructions. So where a stretch of code has as many of an opcode
//! afterwards as before, they pair up in order, and cut the stretch into shorter ones. What never
//! pairs up has no twin, and nothing is claimed of it.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scene::{Positions, positions};
use crate::compile::{Allocator, Compiled};
use crate::program::{BlockId, Function, InstId};
use crate::reuse::Phase;
use crate::target::Class;

pub struct Twins {
    pairs: FxHashMap<InstId, InstId>,
    /// In the whole function after the post-RA phase.
    finally: Positions,
}

/// An instruction, as far as allocation leaves it alone.
#[derive(Clone, Copy)]
struct Item<'a> {
    id: InstId,
    class: Class,
    stem: &'a str,
}

impl Twins {
    pub fn new(compiled: &Compiled) -> Self {
        let [before, after, last] =
            [Phase::Reentry, Phase::Allocation, Phase::PostRa].map(|phase| compiled.after(phase));
        let finally = positions(&last.blocks.keys().flat_map(|block| last.members(block)).collect::<Vec<_>>());
        if compiled.allocator != Allocator::Llc {
            let kept = before.instructions.keys().filter(|id| finally.contains_key(id));
            return Self { pairs: kept.map(|id| (id, id)).collect(), finally };
        }
        let mut pairs = FxHashMap::default();
        let mut free = blocks_with_directives(after);
        for old in blocks_with_directives(before) {
            // Blocks are renumbered, moved and merged on the way.
            let likest = (0..free.len()).min_by_key(|&at| distance(&old, &free[at]));
            if let Some(at) = likest {
                pair_up(&old, &free[at], &mut pairs);
                let taken: FxHashSet<InstId> = pairs.values().copied().collect();
                free[at].retain(|item| !taken.contains(&item.id));
            }
        }
        Self { pairs, finally }
    }

    pub fn after(&self, id: InstId) -> Option<InstId> {
        self.pairs.get(&id).copied()
    }

    pub fn before(&self, twin: InstId) -> Option<InstId> {
        self.pairs.iter().find(|&(_, &found)| found == twin).map(|(&id, _)| id)
    }

    /// Where an instruction from before allocation stands after the post-RA phase.
    pub fn final_position(&self, id: InstId) -> Option<usize> {
        self.finally.get(&self.after(id)?).copied()
    }
}

fn blocks_with_directives(function: &Function) -> Vec<Vec<Item<'_>>> {
    let item = |id: InstId| {
        let name = function[id].opcode.name.as_str();
        let end = ["_e32", "_e64", "_vgprcd", "_mac"].iter().filter_map(|form| name.find(form)).min();
        Item { id, class: function[id].class(), stem: &name[..end.unwrap_or(name.len())] }
    };
    let has_directive = |&block: &BlockId| function.code(block).any(|(_, found)| found.directive().is_some());
    let items = |block| function.members(block).map(item).filter(|item| item.class != Class::Copy).collect();
    function.blocks.keys().filter(has_directive).map(items).collect()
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
