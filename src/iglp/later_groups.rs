//! Puts each member of a pipeline before the members and the barriers of all later groups.
//!
//! That is an edge for every pair, of which nearly all are implied. Members are taken from the last to the first, and
//! each keeps the set of nodes that it is known to precede, so only the pairs outside that set are looked at.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::edges::{EdgeCollector, EdgeRank};
use super::group::{AssignedNode, SyncPipeline};
use super::record::SolverStop;
use crate::dag::{NodeBitSet, NodeId};

/// So many later nodes are sorted at once. It is also the size of the first batch of members.
const FEW: usize = 4;

pub struct LaterGroupLinker<'a, 'dag> {
    edges: &'a mut EdgeCollector<'dag>,
    /// The pipeline's place among those of the region.
    number: u32,
    pipeline: &'a SyncPipeline,
    /// By position among the members.
    blockers: &'a [NodeBitSet],
    stop: SolverStop,
    /// By node, for a member that has got edges: what it precedes. It may precede more.
    linked: Vec<Option<NodeBitSet>>,
    /// The members and the barriers of the groups after the present one.
    later: NodeBitSet,
    /// By node: a member's position or, for a barrier, the number of members plus that of its group.
    places: Vec<usize>,
}

impl<'a, 'dag> LaterGroupLinker<'a, 'dag> {
    pub fn new(
        edges: &'a mut EdgeCollector<'dag>,
        number: u32,
        pipeline: &'a SyncPipeline,
        blockers: &'a [NodeBitSet],
        stop: SolverStop,
    ) -> Self {
        let nodes = edges.reach().nodes();
        let later = NodeBitSet::new(nodes);
        Self { edges, number, pipeline, blockers, stop, linked: vec![None; nodes], later, places: vec![0; nodes] }
    }

    pub fn link(mut self) {
        let assigned = self.pipeline.assigned();
        // The positions of the nearest later group that has members.
        let mut next = assigned.len()..assigned.len();
        for (index, group) in self.pipeline.groups.iter().enumerate().rev() {
            let own = self.pipeline.span(index);
            self.join(own.clone(), next.clone());
            for position in own.clone().rev() {
                if self.edges.is_full() {
                    return;
                }
                self.link_member(position, next.start);
            }
            for position in own.clone() {
                self.add_to_later(assigned[position].node, position);
            }
            if group.written {
                self.add_to_later(group.directive, assigned.len() + index);
            }
            if !own.is_empty() {
                next = own;
            }
        }
    }

    fn add_to_later(&mut self, node: NodeId, place: usize) {
        self.later.insert(node.index());
        self.places[node.index()] = place;
    }

    fn descendants(&self, node: NodeId) -> &NodeBitSet {
        self.linked[node.index()].as_ref().unwrap_or_else(|| self.edges.strong_reach().descendants(node))
    }

    /// The members of the later groups start at `next`.
    fn link_member(&mut self, position: usize, mut next: usize) {
        let from = self.pipeline.assigned()[position].node;
        let mut known = self.descendants(from).clone();
        let mut wanted = self.later.clone();
        wanted.difference_with(&self.blockers[position]);
        self.edges.drop_implied(from, &known, &mut wanted);
        let mut sinks = SmallVec::<[NodeId; 16]>::new();
        // The nearest members imply nearly all the others, so they are taken in batches until few are left to sort.
        let assigned = self.pipeline.assigned();
        let mut batch = FEW;
        while next < assigned.len() && wanted.count() > FEW {
            for (place, member) in assigned.iter().enumerate().skip(next).take(batch) {
                if wanted.contains(member.node.index()) {
                    wanted.remove(member.node.index());
                    sinks.extend(self.link_pair(position, place, &mut known));
                }
            }
            next += batch;
            batch *= 2;
            self.edges.drop_implied(from, &known, &mut wanted);
        }
        let mut places: SmallVec<[usize; 16]> = wanted.iter().map(|node| self.places[node]).collect();
        places.sort_unstable();
        for place in places {
            sinks.extend(self.link_pair(position, place, &mut known));
        }
        self.edges.note_order(&[from], &sinks);
        self.linked[from.index()] = Some(known);
    }

    /// Gives the later node, if the edge to it was not implied.
    fn link_pair(&mut self, position: usize, place: usize, known: &mut NodeBitSet) -> Option<NodeId> {
        let from = self.pipeline.assigned()[position].node;
        let (to, rank) = self.edge_to(position, place);
        if known.contains(to.index()) {
            self.edges.push_if_lone(rank, from, to);
            return None;
        }
        // Blockers are left out already, so only a barrier could close a cycle.
        if self.edges.reach().reaches(to, from) {
            return None;
        }
        self.edges.push(rank, from, to);
        known.insert(to.index());
        known.union_with(self.descendants(to));
        Some(to)
    }

    fn edge_to(&self, position: usize, place: usize) -> (NodeId, EdgeRank) {
        let assigned = self.pipeline.assigned();
        let AssignedNode { group, node: from } = assigned[position];
        let pipeline = self.number;
        let Some(&AssignedNode { group: later_group, node: to }) = assigned.get(place) else {
            let later_group = place - assigned.len();
            let rank = EdgeRank::LaterGroup { pipeline, group, later_group: later_group as u32, to: None, from };
            return (self.pipeline.groups[later_group].directive, rank);
        };
        // After a perfect fit the search's own edges stay. Each was added when its lower end was assigned.
        let rank = match self.stop {
            SolverStop::Perfect if from < to => {
                EdgeRank::ExactSearch { pipeline, assigned: to, other: position as u32 }
            }
            SolverStop::Perfect => EdgeRank::ExactSearch { pipeline, assigned: from, other: place as u32 },
            _ => EdgeRank::LaterGroup { pipeline, group, later_group, to: Some(to), from },
        };
        (to, rank)
    }

    /// Between two large groups of unrelated instructions no edge is implied, so they meet in a junction.
    ///
    /// A member with a blocker there keeps edges of its own. The others get one junction for each run between two such
    /// members, which keeps every node's edges in LLVM's order.
    fn join(&mut self, own: Range<usize>, next: Range<usize>) {
        let assigned = self.pipeline.assigned();
        let threshold = self.edges.junction_threshold();
        let is_lone = |position: usize| self.edges.is_lone(assigned[position].node);
        if own.len() * next.len() <= threshold || self.stop == SolverStop::Perfect {
            return;
        }
        if own.clone().chain(next.clone()).any(is_lone) {
            return;
        }
        let all_sinks = self.set_of(next.clone());
        let mut implied = NodeBitSet::new(self.edges.reach().nodes());
        next.clone().for_each(|place| implied.union_with(self.descendants(assigned[place].node)));
        let sinks: Vec<usize> = next.filter(|&place| !implied.contains(assigned[place].node.index())).collect();
        implied.union_with(&all_sinks);

        let mut positions: Vec<usize> = own.collect();
        positions.sort_unstable_by_key(|&position| assigned[position].node);
        let blockers = self.blockers;
        for run in positions.split(|&position| !blockers[position].is_disjoint(&all_sinks)) {
            let members = self.set_of(run.iter().copied());
            let is_last = |&position: &usize| self.descendants(assigned[position].node).is_disjoint(&members);
            let sources: Vec<usize> = run.iter().copied().filter(is_last).collect();
            if sources.len() * sinks.len() > threshold {
                self.add_junction(&sources, &sinks);
                for node in members.iter() {
                    let mut known = implied.clone();
                    known.union_with(self.descendants(NodeId::new(node)));
                    self.linked[node] = Some(known);
                }
            }
        }
    }

    fn add_junction(&mut self, sources: &[usize], sinks: &[usize]) {
        let nodes = |positions: &[usize]| -> Vec<NodeId> {
            positions.iter().map(|&position| self.pipeline.assigned()[position].node).collect()
        };
        let [source_nodes, sink_nodes] = [sources, sinks].map(nodes);
        let junction = self.edges.new_junction();
        for (&position, &from) in sources.iter().zip(&source_nodes) {
            let (_, rank) = self.edge_to(position, sinks[0]);
            self.edges.push(rank, from, junction);
        }
        for &place in sinks {
            let (to, rank) = self.edge_to(sources[0], place);
            self.edges.push(rank, junction, to);
        }
        self.edges.note_order(&source_nodes, &sink_nodes);
    }

    fn set_of(&self, positions: impl Iterator<Item = usize>) -> NodeBitSet {
        let mut set = NodeBitSet::new(self.edges.reach().nodes());
        set.extend(positions.map(|position| self.pipeline.assigned()[position].node.index()));
        set
    }
}
