//! Turns filled groups into edges: every member goes before every member of a later group, unless the edges so far
//! already order the two the other way. Such a later member is a *blocker* of the earlier one.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::edges::{EdgeCollector, EdgeRank};
use super::group::{AssignedNode, SyncPipeline};
use super::later_groups::LaterGroupLinker;
use super::record::{Conflict, FilledGroup, FilledPipeline, GroupMember, SolverStop};
use super::region::IglpRegion;
use crate::dag::{Block, NodeBitSet, Reachability};

/// Models `PipelineSolver::makePipeline` (AMDGPUIGroupLP.cpp).
pub fn link(
    region: &IglpRegion<'_>,
    edges: &mut EdgeCollector<'_>,
    pipelines: &[SyncPipeline],
    stop: SolverStop,
) -> Vec<FilledPipeline> {
    for (number, pipeline) in (0..).zip(pipelines) {
        link_to_own_barriers(region, edges, number, pipeline);
    }
    // Reachability without the directives' edges, which only a conflict needs.
    let dependences = OnceCell::new();
    let mut records = Vec::with_capacity(pipelines.len());
    for (number, pipeline) in (0..).zip(pipelines) {
        let blockers = blockers(region, edges.reach(), pipeline);
        // Keeping reachability up to date costs more than all the rest, and only a further pipeline needs it.
        if number as usize + 1 == pipelines.len() {
            edges.stop_tracking();
        }
        LaterGroupLinker::new(edges, number, pipeline, &blockers, stop).link();
        let mut conflicts = Vec::new();
        for (position, blockers) in blockers.iter().enumerate().filter(|(_, blockers)| !blockers.is_empty()) {
            let dependences = dependences.get_or_init(|| Reachability::new(region.dag));
            conflicts.push(conflict(region, dependences, &pipeline.assigned()[position..], blockers));
        }
        records.push(describe(region, pipeline, conflicts));
    }
    records
}

fn link_to_own_barriers(region: &IglpRegion<'_>, edges: &mut EdgeCollector<'_>, number: u32, pipeline: &SyncPipeline) {
    for member in pipeline.assigned().iter().rev() {
        let group = &pipeline.groups[member.group as usize];
        if group.written {
            let barrier_from_end = (region.dag.size() - group.directive.index()) as u32;
            let rank = || EdgeRank::OwnBarrier { pipeline: number, barrier_from_end, member: member.node };
            edges.try_add(member.node, group.directive, rank);
        }
    }
}

/// For each member, its blockers; the default set if it has none.
///
/// LLVM finds these by adding the edges group by group. But once a member is linked, its blockers precede it and it
/// precedes every other later member. So the later members fall into layers, each wholly before the next, and a layer
/// number stands in for all the edges added so far.
fn blockers(region: &IglpRegion<'_>, reach: &Reachability, pipeline: &SyncPipeline) -> Vec<NodeBitSet> {
    let assigned = pipeline.assigned();
    let mut later_set = NodeBitSet::clone(&region.set_of(assigned.iter().map(|member| member.node)));
    let mut layers = vec![0_u32; region.dag.size()];
    let mut all: Vec<NodeBitSet> = Vec::with_capacity(assigned.len());
    for group in assigned.chunk_by(|one, other| one.group == other.group) {
        let start = all.len();
        let later = &assigned[start + group.len()..];
        for member in group {
            later_set.remove(member.node.index());
        }
        // The later members below each layer that a member of this group is in.
        let mut below = FxHashMap::default();
        for member in group {
            let mut found = reach.ancestors(member.node).clone();
            found.intersect_with(&later_set);
            let layer = layers[member.node.index()];
            if layer > 0 {
                found.union_with(below.entry(layer).or_insert_with(|| below_layer(&layers, layer, &later_set)));
            }
            all.push(if found.is_empty() { NodeBitSet::default() } else { found });
        }
        let mut blocked: Vec<&mut NodeBitSet> = all[start..].iter_mut().filter(|found| !found.is_empty()).collect();
        if blocked.is_empty() {
            continue;
        }
        if blocked.len() > 1 {
            spread_within_group(region, &mut blocked, later);
        }
        // A blocked member stands between its blockers and the other later members, which so move up a layer.
        layers.iter_mut().for_each(|layer| *layer += blocked.len() as u32);
        for found in blocked {
            found.iter().for_each(|blocker| layers[blocker] -= 1);
        }
    }
    all
}

fn below_layer(layers: &[u32], layer: u32, among: &NodeBitSet) -> NodeBitSet {
    let mut below = NodeBitSet::new(layers.len() + 1);
    for (block, layers) in below.blocks_mut().iter_mut().zip(layers.chunks(NodeBitSet::BLOCK_BITS)) {
        *block = layers.iter().rev().fold(0, |bits, &other| bits << 1 | Block::from(other < layer));
    }
    below.intersect_with(among);
    below
}

/// A later member that blocks some of a group is still put after the rest of it, and so passes their blockers on.
/// LLVM takes the later members in order, so the first of them wins.
fn spread_within_group(region: &IglpRegion<'_>, blocked: &mut [&mut NodeBitSet], later: &[AssignedNode]) {
    // Once split, the sets stay nested across the split, so the same count means the same split.
    let mut is_split = vec![false; blocked.len()];
    for node in later.iter().map(|member| member.node.index()) {
        let count = blocked.iter().filter(|found| found.contains(node)).count();
        if count == 0 || count == blocked.len() || is_split[count] {
            continue;
        }
        is_split[count] = true;
        let mut passed_on = region.empty_set();
        for found in blocked.iter().filter(|found| !found.contains(node)) {
            passed_on.union_with(found);
        }
        for found in blocked.iter_mut().filter(|found| found.contains(node)) {
            found.union_with(&passed_on);
        }
    }
}

/// The conflict of the first of these members.
fn conflict(
    region: &IglpRegion<'_>,
    dependences: &Reachability,
    members: &[AssignedNode],
    blockers: &NodeBitSet,
) -> Conflict {
    let record = |member: &AssignedNode| GroupMember { instruction: region.id(member.node), group: member.group };
    let ancestors = dependences.ancestors(members[0].node);
    let blocking = members.iter().filter(|member| blockers.contains(member.node.index()));
    let by_dependence = blocking.clone().filter(|member| ancestors.contains(member.node.index()));
    let by_directive = blocking.filter(|member| !ancestors.contains(member.node.index()));
    Conflict {
        member: record(&members[0]),
        preceded_by: by_dependence.chain(by_directive).take(Conflict::LISTED).map(record).collect(),
        count: blockers.count() as u32,
    }
}

fn describe(region: &IglpRegion<'_>, pipeline: &SyncPipeline, conflicts: Vec<Conflict>) -> FilledPipeline {
    let groups = pipeline.groups.iter().enumerate().map(|(position, group)| FilledGroup {
        mask: group.mask,
        size: group.size,
        directive: region.id(group.directive),
        from_strategy: !group.written,
        candidates: group.matches_in_scope(),
        members: pipeline.members(position).map(|node| region.id(node)).collect(),
    });
    let members = region.set_of(pipeline.assigned().iter().map(|member| member.node));
    let left_out = pipeline.candidates.iter().filter(|node| !members.contains(node.index()));
    let left_out = left_out.map(|&node| region.id(node)).collect();
    FilledPipeline { sync: pipeline.sync, groups: groups.collect(), left_out, conflicts }
}
