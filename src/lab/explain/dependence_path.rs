//! The path of DAG edges that keeps a member of one group behind a member of a later group.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::finding::Cause;
use super::pipeline_request::Inversion;
use crate::dag::{Dag, DepKind, NodeId, Reachability, SDep};
use crate::iglp::{FilledPipeline, GroupMember, SchedGroupMask};
use crate::program::{Directive, Function, InstId};
use crate::sched::Attempt;

/// Which edges of a DAG count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EdgeKinds {
    Data,
    DataAndMemory,
    DataAndAnti,
    /// All but those that directives added.
    All,
}

impl EdgeKinds {
    fn has(self, kind: DepKind) -> bool {
        match kind {
            DepKind::Data => true,
            DepKind::Alias | DepKind::Fence => matches!(self, Self::DataAndMemory | Self::All),
            DepKind::Anti | DepKind::Output => matches!(self, Self::DataAndAnti | Self::All),
            DepKind::Pipeline => false,
            DepKind::Artificial | DepKind::Cluster | DepKind::Copy => self == Self::All,
        }
    }

    /// An attempt's DAG with these edges alone.
    pub fn dag_of(self, attempt: &Attempt) -> Dag {
        let mut dag = recorded_dag(attempt).clone();
        for node in dag.ids().chain([dag.exit()]) {
            dag[node].successors.retain(|edge| self.has(edge.reason));
            dag[node].predecessors.retain(|edge| self.has(edge.reason));
        }
        dag
    }
}

fn recorded_dag(attempt: &Attempt) -> &Dag {
    attempt.graph.as_ref().expect("explain runs with `Options::graphs`")
}

/// Why some members are out of order, shown on one of them.
#[derive(Clone)]
pub struct BlockingPath {
    pub cause: Cause,
    pub inversion: Inversion,
    /// From the inversion's predecessor down to the delayed member: each edge, with the instruction that it leads to.
    pub steps: Vec<(SDep, InstId)>,
    /// How many members paths of this kind delay.
    pub delayed_members: usize,
}

/// Whether an edge from a node may be part of a path.
type EdgeTest<'a> = &'a dyn Fn(NodeId, &SDep) -> bool;

pub struct PathFinder<'a> {
    function: &'a Function,
    dag: &'a Dag,
    nodes: FxHashMap<InstId, NodeId>,
}

impl<'a> PathFinder<'a> {
    pub fn new(function: &'a Function, attempt: &'a Attempt) -> Self {
        let dag = recorded_dag(attempt);
        Self { function, dag, nodes: dag.instructions().map(|(node, id)| (id, node)).collect() }
    }

    /// Puts each inversion down to the first kind of path that forces it, and shows the first kind that `is_wanted`.
    pub fn find(
        &self,
        assignment: &FilledPipeline,
        mut inversions: Vec<Inversion>,
        is_wanted: impl Fn(Cause) -> bool,
    ) -> Option<BlockingPath> {
        let is_dependence_or_barrier = |from: NodeId, edge: &SDep| {
            EdgeKinds::DataAndMemory.has(edge.reason)
                || EdgeKinds::DataAndAnti.has(edge.reason)
                || self.is_sched_barrier(from)
                || self.is_sched_barrier(edge.node)
        };
        let kinds: [(Cause, EdgeTest<'_>); 5] = [
            (Cause::DataDependence, &|_, edge| EdgeKinds::Data.has(edge.reason)),
            (Cause::MemoryDependence, &|_, edge| EdgeKinds::DataAndMemory.has(edge.reason)),
            (Cause::AntiDependence, &|_, edge| EdgeKinds::DataAndAnti.has(edge.reason)),
            (Cause::MemoryDependence, &is_dependence_or_barrier),
            (Cause::CompetingRequest, &|_, _| true),
        ];
        for (cause, test) in kinds {
            let reach = self.reachability(test);
            let is_forced =
                |found: &mut Inversion| reach.reaches(self.node(found.predecessor), self.node(found.delayed));
            let forced: Vec<Inversion> = inversions.extract_if(.., is_forced).collect();
            if !is_wanted(cause) {
                continue;
            }
            let paths = typical(assignment, &forced).into_iter().map(|found| (found, self.shortest_path(found, test)));
            if let Some((inversion, steps)) = paths.min_by_key(|(_, steps)| steps.len()) {
                let delayed_members = forced.chunk_by(|one, other| one.delayed == other.delayed).count();
                return Some(BlockingPath { cause, inversion, steps, delayed_members });
            }
        }
        None
    }

    fn node(&self, member: GroupMember) -> NodeId {
        self.nodes[&member.instruction]
    }

    fn is_sched_barrier(&self, node: NodeId) -> bool {
        let directive = self.dag[node].instruction.and_then(|id| self.function[id].directive());
        matches!(directive, Some(Directive::Barrier { .. }))
    }

    fn reachability(&self, test: EdgeTest<'_>) -> Reachability {
        let mut part = Dag::new(self.dag.instructions().map(|(_, id)| id), None);
        for from in self.dag.ids() {
            for edge in self.dag[from].successors.iter().filter(|edge| test(from, edge)) {
                part.append(from, edge.node, edge.reason, 0);
            }
        }
        Reachability::new(&part)
    }

    /// A breadth-first search.
    fn shortest_path(&self, inversion: Inversion, test: EdgeTest<'_>) -> Vec<(SDep, InstId)> {
        let mut reached_by: Vec<Option<(NodeId, SDep)>> = vec![None; self.dag.size() + 1];
        let mut queue = VecDeque::from([self.node(inversion.predecessor)]);
        while let Some(from) = queue.pop_front() {
            for edge in self.dag[from].successors.iter().filter(|edge| test(from, edge)) {
                if reached_by[edge.node.index()].is_none() {
                    reached_by[edge.node.index()] = Some((from, *edge));
                    queue.push_back(edge.node);
                }
            }
        }
        let mut steps = Vec::new();
        let mut node = self.node(inversion.delayed);
        while let Some((from, edge)) = reached_by[node.index()] {
            steps.push((edge, self.dag[node].instruction.expect("no path leads through the exit")));
            node = from;
        }
        steps.reverse();
        steps
    }
}

/// The first delayed member's inversions between the two masks that clash most. Within one mask they say
/// little, as the two members could trade places.
fn typical(assignment: &FilledPipeline, inversions: &[Inversion]) -> Vec<Inversion> {
    let mut by_masks: IndexMap<[SchedGroupMask; 2], Vec<Inversion>> = IndexMap::new();
    for &inversion in inversions {
        let mask = |member: GroupMember| assignment.groups[member.group as usize].mask;
        by_masks.entry([mask(inversion.delayed), mask(inversion.predecessor)]).or_default().push(inversion);
    }
    // `max_by_key` keeps the last of equals, and the first is wanted.
    let worst = by_masks.into_iter().rev().max_by_key(|([one, other], inversions)| (one != other, inversions.len()));
    let Some((_, worst)) = worst else { return Vec::new() };
    worst.iter().copied().take_while(|inversion| inversion.delayed == worst[0].delayed).collect()
}
