//! The groups that a region's directives make, before anything is placed in them.

use std::ops::Range;

use cranelift_entity::EntityRef;
use indexmap::IndexMap;

use super::rule::Rule;
use super::view::{NodeSet, View};
use super::{SchedGroupMask, SchedulingPhase};
use crate::dag::NodeId;
use crate::reuse::{Site, Store};

/// A group as the solver sees it.
pub struct Stage {
    pub mask: SchedGroupMask,
    pub size: i32,
    pub directive: NodeId,
    /// Whether a `sched_group_barrier` made it.
    pub written: bool,
    pub rules: Vec<Rule>,
    pub filled: u32,
    matching: NodeSet,
    /// Its candidates are the matching nodes before this one.
    limit: usize,
}

impl Stage {
    pub fn is_candidate(&self, node: NodeId) -> bool {
        node.index() < self.limit && self.matching.contains(node.index())
    }

    /// How many nodes within its reach match, even if it has no room for any.
    pub fn matches_in_reach(&self) -> u32 {
        let end = if self.written { self.directive.index() } else { self.matching.len() };
        self.matching.count_ones(..end) as u32
    }

    /// LLVM keeps the size unsigned and adds one for the barrier itself, so -1 wraps to no room.
    pub fn is_full(&self) -> bool {
        self.size == -1 || self.filled >= self.size as u32
    }
}

/// A node in a group. The order is that in which LLVM links them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seat {
    pub stage: u32,
    pub node: NodeId,
}

/// The groups of one sync id, in the order in which they are to run.
pub struct Line {
    pub sync: i32,
    pub stages: Vec<Stage>,
    /// The nodes that are some group's candidates, in region order.
    pub candidates: Vec<NodeId>,
    /// Kept sorted.
    pub seats: Vec<Seat>,
}

impl Line {
    /// Where a group's members lie in `seats`.
    pub fn span(&self, stage: usize) -> Range<usize> {
        let start = self.seats.partition_point(|seat| (seat.stage as usize) < stage);
        start..start + self.stages[stage].filled as usize
    }

    pub fn members(&self, stage: usize) -> impl ExactSizeIterator<Item = NodeId> + Clone {
        self.seats[self.span(stage)].iter().map(|seat| seat.node)
    }
}

/// The pairs of nodes between which a strategy's rules look for edges that the solver itself added.
pub struct Watch {
    pub from: NodeSet,
    pub to: NodeSet,
}

pub struct Plan<'a> {
    view: &'a View<'a>,
    /// Each sync id's groups in the order in which they were made: written ones from the bottom up.
    stages: IndexMap<i32, Vec<Stage>>,
    /// Strategies 1 and 2 make their first group first. That also turns round any written groups.
    first_made_runs_first: Option<bool>,
    watch: Option<Watch>,
}

/// Adds the groups of the strategy that one `iglp_opt` names.
pub struct Builder<'p, 'a> {
    plan: &'p mut Plan<'a>,
    directive: NodeId,
    pub sync: i32,
}

impl<'a> Plan<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        Self { view, stages: IndexMap::new(), first_made_runs_first: None, watch: None }
    }

    pub fn add_written(&mut self, directive: NodeId, mask: SchedGroupMask, size: i32, sync: i32) {
        self.add(directive, true, mask, size, sync);
    }

    pub fn builder(&mut self, directive: NodeId) -> Builder<'_, 'a> {
        Builder { plan: self, directive, sync: 0 }
    }

    fn add(&mut self, directive: NodeId, written: bool, mask: SchedGroupMask, size: i32, sync: i32) -> &mut Stage {
        let limit = match size {
            0 => 0,
            _ if written => directive.index(),
            _ => self.view.dag.size(),
        };
        let matching = self.view.matching(mask);
        let stage = Stage { mask, size, directive, written, rules: Vec::new(), filled: 0, matching, limit };
        self.stages.entry(sync).or_default().push_mut(stage)
    }

    /// Within the unclustered stage, LLVM 22 keeps the direction that the last strategy set, even in
    /// another region. Returns whether there are written groups that will run in reverse.
    pub fn settle_direction(&mut self, entry: SchedulingPhase, site: Site<'_>, store: &mut Store) -> bool {
        let has_written = self.stages.values().flatten().any(|stage| stage.written);
        match self.first_made_runs_first {
            _ if entry != SchedulingPhase::Unclustered => store.set_latch(None),
            Some(in_order) => store.set_latch(in_order.then_some(site)),
            None => self.first_made_runs_first = Some(has_written && store.read_latch("iglp-direction", site)),
        }
        has_written && self.first_made_runs_first == Some(true)
    }

    /// The pipelines in the order in which LLVM solves them.
    pub fn finish(mut self) -> (Vec<Line>, Option<Watch>) {
        let order = hash_table_order(self.stages.keys().copied());
        let lines = order.into_iter().rev().filter_map(|sync| {
            let mut stages = self.stages.swap_remove(&sync)?;
            if self.first_made_runs_first != Some(true) {
                stages.reverse();
            }
            Some(Line { sync, candidates: candidates(self.view, &stages), stages, seats: Vec::new() })
        });
        (lines.collect(), self.watch)
    }
}

impl Builder<'_, '_> {
    pub fn add(&mut self, mask: SchedGroupMask, size: usize, rules: impl IntoIterator<Item = Rule>) {
        let size = i32::try_from(size).unwrap_or(i32::MAX);
        self.plan.add(self.directive, false, mask, size, self.sync).rules.extend(rules);
    }

    pub fn run_in_order_made(&mut self, in_order: bool) {
        self.plan.first_made_runs_first = Some(in_order);
    }

    pub fn watch(&mut self, from: NodeSet, to: NodeSet) {
        self.plan.watch = Some(Watch { from, to });
    }
}

fn candidates(view: &View<'_>, stages: &[Stage]) -> Vec<NodeId> {
    let mut widest: IndexMap<SchedGroupMask, &Stage, rustc_hash::FxBuildHasher> = IndexMap::default();
    for stage in stages {
        let known = widest.entry(stage.mask).or_insert(stage);
        if stage.limit > known.limit {
            *known = stage;
        }
    }
    view.dag.ids().filter(|&node| widest.values().any(|stage| stage.is_candidate(node))).collect()
}

/// LLVM keeps the pipelines in a hash table by sync id, and its order decides which one wins a
/// conflict. The table probes quadratically from 37 times the key, and doubles at three quarters.
fn hash_table_order(keys: impl Iterator<Item = i32>) -> Vec<i32> {
    fn insert(buckets: &mut [Option<i32>], key: i32) {
        let (mut position, mut step) = ((key as u32).wrapping_mul(37) as usize % buckets.len(), 0);
        while buckets[position].is_some() {
            step += 1;
            position = (position + step) % buckets.len();
        }
        buckets[position] = Some(key);
    }
    let mut buckets = vec![None; 64];
    for (count, key) in (1..).zip(keys) {
        if count * 4 >= buckets.len() * 3 {
            let larger = vec![None; buckets.len() * 2];
            std::mem::replace(&mut buckets, larger).into_iter().flatten().for_each(|old| insert(&mut buckets, old));
        }
        insert(&mut buckets, key);
    }
    buckets.into_iter().flatten().collect()
}
