//! What the dependences allow, whichever way the groups are filled.

use cranelift_entity::EntityRef;
use indexmap::IndexMap;

use super::context::RegionContext;
use super::pipeline_request::PipelineRequest;
use crate::compile::positions;
use crate::dag::{self, Dag, NodeBitSet, NodeId, Reachability};
use crate::iglp::{FilledPipeline, GroupSpec, PipelineSpec, SchedGroupMask, Solver, Strategy};

/// The nodes that match one mask, and the slots that the pipeline has for them.
struct MaskDemand {
    nodes: NodeBitSet,
    slots: usize,
    /// Up to and including the group at hand.
    slots_so_far: usize,
    /// The most slots that may stay empty.
    spare: usize,
}

/// A proof by counting, which may miss an infeasible request but never condemns a feasible one.
///
/// Where a mask has a slot for each of its instructions, all are members. So an instruction can be in
/// the first groups only if those have slots for all its ancestors of that mask.
pub fn is_infeasible(context: &RegionContext<'_>, request: &PipelineRequest<'_>, dag: &Dag) -> bool {
    let mut demands: IndexMap<SchedGroupMask, MaskDemand> = IndexMap::new();
    for (index, group) in request.unexplained() {
        let demand = demands.entry(group.mask).or_insert_with(|| {
            let matching = dag.instructions().filter(|&(_, id)| context.parent.matches(group.mask, id));
            let mut nodes = NodeBitSet::new(dag.size());
            nodes.extend(matching.map(|(node, _)| node.index()));
            MaskDemand { nodes, slots: 0, slots_so_far: 0, spare: request.most_spare_slots(group.mask) }
        });
        demand.slots += request.slots_of(index, group);
    }
    let reach = Reachability::new(dag);
    for (index, group) in request.unexplained() {
        demands[&group.mask].slots_so_far += request.slots_of(index, group);
        let is_complete = |demand: &&MaskDemand| demand.slots == demand.nodes.count() + demand.spare;
        let complete: Vec<&MaskDemand> = demands.values().filter(is_complete).collect();
        let can_be_so_early = |&node: &usize| {
            let ancestors = reach.ancestors(NodeId::new(node));
            complete.iter().all(|demand| ancestors.intersection_count(&demand.nodes) <= demand.slots_so_far)
        };
        let own = &demands[&group.mask];
        let needed = own.slots_so_far.saturating_sub(own.spare);
        if own.nodes.iter().filter(can_be_so_early).take(needed).count() < needed {
            return true;
        }
    }
    false
}

/// A pipeline that the greedy solver meets, near the first of these assignments that has one.
pub fn nearest_pipeline(
    context: &RegionContext<'_>,
    assignments: &[&FilledPipeline],
    dag: &Dag,
) -> Option<PipelineSpec> {
    let mut pipelines = assignments.iter().map(|assignment| in_dependence_order(assignment, dag));
    pipelines.find(|pipeline| is_solved_greedily(context, pipeline))
}

/// The same members in an order that the DAG allows: each that must precede a member of an earlier group is pulled
/// up to just before it.
fn in_dependence_order(assignment: &FilledPipeline, dag: &Dag) -> PipelineSpec {
    let reach = Reachability::new(dag);
    let nodes = positions(dag.instructions().map(|(_, id)| id));
    let mut unplaced: IndexMap<usize, SchedGroupMask> = IndexMap::new();
    for group in &assignment.groups {
        unplaced.extend(group.members.iter().map(|id| (nodes[id], group.mask)));
    }
    let mut order = Vec::with_capacity(unplaced.len());
    for member in unplaced.clone().into_keys() {
        for node in reach.ancestors(NodeId::new(member)).iter().chain([member]) {
            order.extend(unplaced.swap_remove(&node).map(|mask| GroupSpec { mask, size: 1, sync: 0 }));
        }
    }
    PipelineSpec::of(order)
}

fn is_solved_greedily(context: &RegionContext<'_>, pipeline: &PipelineSpec) -> bool {
    let target = &context.parent.input.target;
    let block = context.region.block;
    // A block of this region alone, so that the groups go nowhere else.
    let mut function = context.function.clone();
    function.blocks[block].order = context.code().to_vec();
    let installed = Strategy::of_pipeline(pipeline).and_then(|strategy| strategy.install(&mut function, block, target));
    // Too many groups for one region make no suggestion.
    if pipeline.is_empty() || installed.is_err() {
        return false;
    }
    let region = dag::regions(target, &function, block).pop().expect("the block has the region's instructions");
    let record = context.parent.solve(&function, &mut dag::build(target, &function, &region), Solver::Greedy);
    record.pipelines.iter().all(|filled| PipelineRequest::new(filled, false).is_solved_by(filled))
}
