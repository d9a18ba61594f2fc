//! A partial assignment, and the order that it implies.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::costs::GroupCosts;
use super::rules::RuleContext;
use crate::dag::{NodeBitSet, NodeId, ReachCheckpoint, Reachability};
use crate::iglp::group::{AssignedNode, SyncPipeline};
use crate::iglp::region::IglpRegion;
use crate::iglp::rule::WatchedEdges;

/// An instruction to assign within one pipeline. Models an entry of `PipelineSolver::PipelineInstrs`.
#[derive(Clone, Copy)]
pub struct PipelineInstr {
    /// A position in [`SolverState::pipelines`].
    pub pipeline: usize,
    pub node: NodeId,
}

pub struct SolverState<'a> {
    pub region: &'a IglpRegion<'a>,
    /// Of the DAG with the edges that the assignments so far ask for.
    reach: Reachability,
    pub pipelines: &'a mut [SyncPipeline],
    /// Each pipeline's members.
    members: Vec<NodeBitSet>,
    watched: Option<&'a WatchedEdges>,
    /// The watched edges among them.
    added: Vec<(NodeId, NodeId)>,
}

/// The state before an assignment.
#[derive(Clone, Copy)]
pub struct SolverCheckpoint {
    pub reach: ReachCheckpoint,
    added: usize,
}

impl<'a> SolverState<'a> {
    pub fn new(
        region: &'a IglpRegion<'a>,
        reach: Reachability,
        pipelines: &'a mut [SyncPipeline],
        watched: Option<&'a WatchedEdges>,
    ) -> Self {
        let members = vec![region.empty_set(); pipelines.len()];
        Self { region, reach, pipelines, members, watched, added: Vec::new() }
    }

    pub fn rules(&self, pipeline: usize) -> RuleContext<'_> {
        RuleContext { region: self.region, reach: &self.reach, added: &self.added, pipeline: &self.pipelines[pipeline] }
    }

    pub fn costs(&self, PipelineInstr { pipeline, node }: PipelineInstr) -> GroupCosts<'_> {
        GroupCosts::new(&self.reach, self.pipelines[pipeline].assigned(), &self.members[pipeline], node)
    }

    /// Puts the node in the group, and orders it with the other groups' members, the earlier groups first.
    /// Models `PipelineSolver::linkSUnit` (AMDGPUIGroupLP.cpp).
    pub fn assign(&mut self, PipelineInstr { pipeline, node }: PipelineInstr, group: usize) {
        let span = self.pipelines[pipeline].span(group);
        let assigned = self.pipelines[pipeline].assigned();
        let earlier = &assigned[..span.start];
        let later = &assigned[span.end..];
        let reach = &mut self.reach;
        if let Some(watched) = self.watched.filter(|watched| watched.to.contains(node.index())) {
            let sources = direct_neighbours(reach, node, earlier, &watched.from, Reachability::descendants);
            self.added.extend(sources.into_iter().map(|source| (source, node)));
        }
        let members = &self.members[pipeline];
        // The nearest first, so that most of the other edges are implied.
        let sources = unordered_members(reach, node, members, earlier.iter().rev());
        reach.connect(&sources, &[node]);
        if let Some(watched) = self.watched.filter(|watched| watched.from.contains(node.index())) {
            let sinks = direct_neighbours(reach, node, later, &watched.to, Reachability::ancestors);
            self.added.extend(sinks.into_iter().map(|sink| (node, sink)));
        }
        let sinks = unordered_members(reach, node, members, later.iter());
        reach.connect(&[node], &sinks);
        self.pipelines[pipeline].push(group, node);
        self.members[pipeline].insert(node.index());
    }

    /// Puts the node in the group, and leaves the order as it is.
    pub fn assign_unlinked(&mut self, PipelineInstr { pipeline, node }: PipelineInstr, group: usize) {
        self.pipelines[pipeline].push(group, node);
        self.members[pipeline].insert(node.index());
    }

    /// How many members the pipeline's other groups have.
    pub fn members_outside(&self, pipeline: usize, group: usize) -> u64 {
        let pipeline = &self.pipelines[pipeline];
        (pipeline.assigned().len() - pipeline.span(group).len()) as u64
    }

    pub fn checkpoint(&mut self) -> SolverCheckpoint {
        SolverCheckpoint { reach: self.reach.checkpoint(), added: self.added.len() }
    }

    /// Takes back the latest assignment. Models `PipelineSolver::removeEdges` (AMDGPUIGroupLP.cpp).
    pub fn undo(&mut self, PipelineInstr { pipeline, node }: PipelineInstr, group: usize, before: SolverCheckpoint) {
        let popped = self.pipelines[pipeline].pop(group);
        assert_eq!(popped, node, "assignments are taken back in reverse order");
        self.members[pipeline].remove(node.index());
        self.reach.roll_back(before.reach);
        self.added.truncate(before.added);
    }
}

/// Those of `candidates` that no path joins with the node. They are among `members`.
fn unordered_members<'a>(
    reach: &Reachability,
    node: NodeId,
    members: &NodeBitSet,
    candidates: impl Iterator<Item = &'a AssignedNode>,
) -> SmallVec<[NodeId; 16]> {
    let mut unordered = members.clone();
    unordered.difference_with(reach.ancestors(node));
    unordered.difference_with(reach.descendants(node));
    let found = candidates.map(|member| member.node).filter(|member| unordered.contains(member.index()));
    // Once all are found, the farther candidates need no look.
    found.take(unordered.count()).collect()
}

/// The watched members to which LLVM would give an edge of their own with the node: it goes through them in order,
/// and skips one that an edge so far has ordered. `towards` leads from a member to the node.
fn direct_neighbours(
    reach: &Reachability,
    node: NodeId,
    members: &[AssignedNode],
    watched: &NodeBitSet,
    towards: fn(&Reachability, NodeId) -> &NodeBitSet,
) -> Vec<NodeId> {
    let mut linked = NodeBitSet::new(reach.nodes());
    let mut neighbours = Vec::new();
    for &AssignedNode { node: member, .. } in members {
        if !reach.are_unordered(node, member) {
            continue;
        }
        linked.insert(member.index());
        if watched.contains(member.index()) && towards(reach, member).is_disjoint(&linked) {
            neighbours.push(member);
        }
    }
    neighbours
}
