//! Collects the groups that a region's directives make, and sorts them into pipelines.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::group::{SchedGroup, SyncPipeline};
use super::mask::SchedGroupMask;
use super::options::SchedulingPhase;
use super::region::{IglpRegion, NodeSet};
use super::rule::{InstructionRule, WatchedEdges};
use crate::dag::NodeId;
use crate::reuse::{Site, Store};

/// Which of a pipeline's groups runs first. Models `IGroupLPDAGMutation::IsBottomUp` (AMDGPUIGroupLP.cpp).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupDirection {
    /// The one that was made last. Written groups are made from the bottom up, so this runs them as written.
    BottomUp,
    /// The one that was made first. It holds for the whole region, so written groups run in reverse.
    TopDown,
}

/// Models `IGroupLPDAGMutation::SyncedSchedGroups` (AMDGPUIGroupLP.cpp).
pub struct PipelineBuilder<'a> {
    region: &'a IglpRegion<'a>,
    /// Each sync id's groups, in the order in which they were made.
    groups: IndexMap<i32, Vec<SchedGroup>>,
    /// Absent until a strategy chooses one.
    direction: Option<GroupDirection>,
    watched: Option<WatchedEdges>,
}

/// Adds the groups of the strategy that one `iglp_opt` names.
pub struct StrategyGroups<'b, 'a> {
    builder: &'b mut PipelineBuilder<'a>,
    directive: NodeId,
    /// The pipeline that the next group joins.
    pub sync: i32,
}

impl<'a> PipelineBuilder<'a> {
    pub fn new(region: &'a IglpRegion<'a>) -> Self {
        Self { region, groups: IndexMap::new(), direction: None, watched: None }
    }

    /// Models `IGroupLPDAGMutation::initSchedGroupBarrierPipelineStage` (AMDGPUIGroupLP.cpp).
    pub fn add_written(&mut self, directive: NodeId, mask: SchedGroupMask, size: i32, sync: i32) {
        self.groups.entry(sync).or_default().push(SchedGroup::new(self.region, directive, true, mask, size));
    }

    pub fn for_strategy(&mut self, directive: NodeId) -> StrategyGroups<'_, 'a> {
        StrategyGroups { builder: self, directive, sync: 0 }
    }

    /// Returns whether there are written groups that will run in reverse.
    ///
    /// In the unclustered stage one mutation object serves all regions, so a region without a strategy keeps the
    /// direction that the last strategy set.
    pub fn settle_direction(&mut self, phase: SchedulingPhase, site: Site<'_>, store: &mut Store) -> bool {
        let has_written = self.groups.values().flatten().any(|group| group.written);
        let persists = phase == SchedulingPhase::Unclustered && self.region.profile.direction_persists;
        match self.direction {
            Some(GroupDirection::TopDown) if persists => store.set_latch(Some(site)),
            None if persists => {
                if has_written && store.read_latch("iglp-direction", site) {
                    self.direction = Some(GroupDirection::TopDown);
                }
            }
            _ => store.set_latch(None),
        }
        has_written && self.direction == Some(GroupDirection::TopDown)
    }

    /// The pipelines in the order in which they are solved.
    /// Models `PipelineSolver::convertSyncMapsToArrays` (AMDGPUIGroupLP.cpp).
    pub fn finish(mut self) -> (Vec<SyncPipeline>, Option<WatchedEdges>) {
        let order = dense_map_order(self.groups.keys().copied(), self.region.profile.sync_id_hash_multiplier);
        let mut pipelines = Vec::with_capacity(order.len());
        for sync in order.into_iter().rev() {
            let mut groups = self.groups.swap_remove(&sync).expect("the order has each sync id once");
            if self.direction != Some(GroupDirection::TopDown) {
                groups.reverse();
            }
            let candidates = candidates(self.region, &groups);
            pipelines.push(SyncPipeline::new(sync, groups, candidates));
        }
        (pipelines, self.watched)
    }
}

impl StrategyGroups<'_, '_> {
    pub fn add(&mut self, mask: SchedGroupMask, size: usize, rules: impl IntoIterator<Item = InstructionRule>) {
        // No region is this long, so the cap changes nothing.
        let size = size.min(i32::MAX as usize) as i32;
        let mut group = SchedGroup::new(self.builder.region, self.directive, false, mask, size);
        group.rules.extend(rules);
        self.builder.groups.entry(self.sync).or_default().push(group);
    }

    /// How many groups the present pipeline has.
    pub fn count(&self) -> usize {
        self.builder.groups.get(&self.sync).map_or(0, Vec::len)
    }

    pub fn set_direction(&mut self, direction: GroupDirection) {
        self.builder.direction = Some(direction);
    }

    pub fn watch(&mut self, from: NodeSet, to: NodeSet) {
        self.builder.watched = Some(WatchedEdges { from, to });
    }
}

fn candidates(region: &IglpRegion<'_>, groups: &[SchedGroup]) -> Vec<NodeId> {
    // Of the groups with one mask, that which reaches farthest has all their candidates.
    let mut widest: IndexMap<SchedGroupMask, &SchedGroup, FxBuildHasher> = IndexMap::default();
    for group in groups {
        let known = widest.entry(group.mask).or_insert(group);
        if group.candidates_end() > known.candidates_end() {
            *known = group;
        }
    }
    region.dag.ids().filter(|&node| widest.values().any(|group| group.is_candidate(node))).collect()
}

/// The order in which a `DenseMap<int, _>` (DenseMap.h) lists these keys, which decides the pipeline that wins a
/// conflict. The table probes quadratically from a multiple of the key, and doubles when three quarters full.
fn dense_map_order(keys: impl Iterator<Item = i32>, multiplier: u32) -> Vec<i32> {
    const FIRST_SIZE: usize = 64;
    let insert = |buckets: &mut [Option<i32>], key: i32| {
        let mut position = key.cast_unsigned().wrapping_mul(multiplier) as usize % buckets.len();
        let mut step = 0;
        while buckets[position].is_some() {
            step += 1;
            position = (position + step) % buckets.len();
        }
        buckets[position] = Some(key);
    };
    let mut buckets = vec![None; FIRST_SIZE];
    for (count, key) in (1..).zip(keys) {
        if count * 4 >= buckets.len() * 3 {
            let mut larger = vec![None; buckets.len() * 2];
            for old in buckets.into_iter().flatten() {
                insert(&mut larger, old);
            }
            buckets = larger;
        }
        insert(&mut buckets, key);
    }
    buckets.into_iter().flatten().collect()
}
