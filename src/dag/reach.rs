//! Which nodes can reach which, kept up to date as edges are added.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::node_bit_set::{Block, indices_in};
use super::{Dag, NodeBitSet, NodeId, SDep, SUnit};

/// The transitive closure of a DAG. Sets are indexed by node, and no node is in its own.
///
/// Models `ScheduleDAGTopologicalSort::IsReachable` (ScheduleDAG.cpp), which searches the DAG for each question.
#[derive(Clone, Debug)]
pub struct Reachability {
    ancestors: TransitiveClosure,
    descendants: TransitiveClosure,
}

/// A state to which [`Reachability::roll_back`] can return.
#[derive(Clone, Copy, Debug)]
pub struct ReachCheckpoint {
    /// The length of each closure's journal.
    ancestors: usize,
    descendants: usize,
}

/// The blocks of a set that are not zero, each with its position.
type SparseSet = SmallVec<[(usize, Block); 8]>;

#[derive(Clone, Debug)]
struct TransitiveClosure {
    /// By node.
    rows: Vec<NodeBitSet>,
    /// By node: the blocks outside which its row is empty.
    extents: Vec<Range<usize>>,
    /// Row, block and old value of every change since the first checkpoint.
    journal: Option<Vec<(u32, u32, Block)>>,
}

impl Reachability {
    /// Follows every edge, the weak ones too.
    pub fn new(dag: &Dag) -> Self {
        Self::over(dag, |_| true)
    }

    /// Follows only the edges that `counts` accepts.
    pub fn over(dag: &Dag, counts: impl Fn(&SDep) -> bool) -> Self {
        debug_assert_eq!(dag.junctions().len(), 0, "only the list scheduler sees junctions");
        let order = dag.topological_order();
        Self {
            ancestors: TransitiveClosure::new(dag, order.iter().copied(), |node| &node.predecessors, &counts),
            descendants: TransitiveClosure::new(dag, order.iter().rev().copied(), |node| &node.successors, &counts),
        }
    }

    /// The exit included.
    pub fn nodes(&self) -> usize {
        self.ancestors.rows.len()
    }

    /// Whether a path of one edge or more leads there: as in LLVM, no node reaches itself.
    pub fn reaches(&self, from: NodeId, to: NodeId) -> bool {
        self.descendants(from).contains(to.index())
    }

    /// Whether no path joins the two. It reads only the sets of the first.
    pub fn are_unordered(&self, node: NodeId, other: NodeId) -> bool {
        !self.ancestors(node).contains(other.index()) && !self.reaches(node, other)
    }

    pub fn ancestors(&self, node: NodeId) -> &NodeBitSet {
        &self.ancestors.rows[node.index()]
    }

    pub fn descendants(&self, node: NodeId) -> &NodeBitSet {
        &self.descendants.rows[node.index()]
    }

    /// Adds a node's ancestors to a set that has room for every node.
    pub fn add_ancestors(&self, node: NodeId, set: &mut NodeBitSet) {
        self.ancestors.add_row(node, set);
    }

    /// Takes note of a new edge. The caller sees to it that no cycle closes.
    pub fn add(&mut self, from: NodeId, to: NodeId) {
        if from != to && !self.reaches(from, to) {
            self.connect(&[from], &[to]);
        }
    }

    /// The same for an edge from each source to each sink. It is quickest if the nearest of each come first.
    pub fn connect(&mut self, sources: &[NodeId], sinks: &[NodeId]) {
        if sources.is_empty() || sinks.is_empty() {
            return;
        }
        let (above, sources) = self.ancestors.gather(sources);
        let (below, sinks) = self.descendants.gather(sinks);
        debug_assert!(above.is_disjoint(&below), "the edges close no cycle");
        // Only what did not reach every sink gains anything, and only what some source did not reach.
        // Once a graph is mostly ordered, one of the two sets is a few blocks at most.
        let above = self.ancestors.not_in_all(&above, &sinks);
        let below = self.descendants.not_in_all(&below, &sources);
        self.descendants.extend(&above, &below);
        self.ancestors.extend(&below, &above);
    }

    /// Marks the present state. From the first call on, every change is journalled.
    pub fn checkpoint(&mut self) -> ReachCheckpoint {
        let length = |closure: &mut TransitiveClosure| closure.journal.get_or_insert_default().len();
        ReachCheckpoint { ancestors: length(&mut self.ancestors), descendants: length(&mut self.descendants) }
    }

    /// Forgets the edges added since the checkpoint.
    pub fn roll_back(&mut self, checkpoint: ReachCheckpoint) {
        self.ancestors.roll_back(checkpoint.ancestors);
        self.descendants.roll_back(checkpoint.descendants);
    }
}

impl ReachCheckpoint {
    /// How many changes had been journalled.
    pub fn changes(self) -> usize {
        self.ancestors + self.descendants
    }
}

impl TransitiveClosure {
    /// `order` has each node after all that its `edges` lead to.
    fn new(
        dag: &Dag,
        order: impl Iterator<Item = NodeId>,
        edges: impl Fn(&SUnit) -> &[SDep],
        counts: impl Fn(&SDep) -> bool,
    ) -> Self {
        let size = dag.size() + 1;
        let mut rows = vec![NodeBitSet::default(); size];
        for node in order {
            let mut row = NodeBitSet::new(size);
            for edge in edges(&dag[node]).iter().filter(|edge| counts(edge)) {
                // A node that is in the row already came with its own row, as part of another's.
                if row.insert(edge.node.index()) {
                    row.union_with(&rows[edge.node.index()]);
                }
            }
            rows[node.index()] = row;
        }
        let extent = |row: &NodeBitSet| {
            let start = row.blocks().iter().position(|&block| block != 0);
            let last = row.blocks().iter().rposition(|&block| block != 0);
            start.zip(last).map_or(0..0, |(start, last)| start..last + 1)
        };
        Self { extents: rows.iter().map(extent).collect(), rows, journal: None }
    }

    /// Adds a node's row to a set of the same size.
    fn add_row(&self, node: NodeId, set: &mut NodeBitSet) {
        let extent = &self.extents[node.index()];
        let row = &self.rows[node.index()].blocks()[extent.clone()];
        for (block, &added) in set.blocks_mut()[extent.clone()].iter_mut().zip(row) {
            *block |= added;
        }
    }

    /// The nodes with all that is in their rows, and those of them that are not in an earlier one's row.
    fn gather(&self, nodes: &[NodeId]) -> (NodeBitSet, SmallVec<[NodeId; 8]>) {
        let mut all = NodeBitSet::new(self.rows.len());
        let mut needed = SmallVec::new();
        for &node in nodes {
            if all.insert(node.index()) {
                self.add_row(node, &mut all);
                needed.push(node);
            }
        }
        (all, needed)
    }

    /// Those of `set` that are missing from the row of any of `nodes`.
    fn not_in_all(&self, set: &NodeBitSet, nodes: &[NodeId]) -> SparseSet {
        let mut missing = SparseSet::new();
        for (position, &block) in set.blocks().iter().enumerate().filter(|&(_, &block)| block != 0) {
            let mut common = block;
            for node in nodes {
                common &= self.rows[node.index()].blocks()[position];
                if common == 0 {
                    break;
                }
            }
            if common != block {
                missing.push((position, block & !common));
            }
        }
        missing
    }

    /// Adds `additions` to each of `rows`.
    fn extend(&mut self, rows: &[(usize, Block)], additions: &[(usize, Block)]) {
        let (Some(&(first, _)), Some(&(last, _))) = (additions.first(), additions.last()) else { return };
        for &(position, block) in rows {
            for row in indices_in(position, block) {
                let old = &self.extents[row];
                self.extents[row] =
                    if old.is_empty() { first..last + 1 } else { old.start.min(first)..old.end.max(last + 1) };
                let blocks = self.rows[row].blocks_mut();
                if let Some(journal) = &mut self.journal {
                    let changed = additions.iter().filter(|&&(at, new)| new & !blocks[at] != 0);
                    journal.extend(changed.map(|&(at, _)| (row as u32, at as u32, blocks[at])));
                }
                for &(at, new) in additions {
                    blocks[at] |= new;
                }
            }
        }
    }

    fn roll_back(&mut self, length: usize) {
        let journal = self.journal.as_mut().expect("taking a checkpoint starts the journal");
        for (row, at, old) in journal.drain(length.min(journal.len())..).rev() {
            self.rows[row as usize].blocks_mut()[at as usize] = old;
        }
    }
}
