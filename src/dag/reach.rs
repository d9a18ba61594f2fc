//! Which nodes can reach which, kept up to date as edges are added.

use cranelift_entity::EntityRef;
use fixedbitset::{Block, FixedBitSet};

use super::{Dag, NodeId, SDep, SUnit};

/// The transitive closure of a DAG. Sets are indexed by node, and no node is in its own.
///
/// Models `ScheduleDAGTopologicalSort::IsReachable` (ScheduleDAG.cpp), which searches the DAG for each question.
#[derive(Clone, Debug)]
pub struct Reachability {
    ancestors: TransitiveClosure,
    descendants: TransitiveClosure,
    /// Scratch for [`Self::add`]: the nodes that gain descendants, and those that gain ancestors.
    sources: SparseSet,
    targets: SparseSet,
}

/// A state to which [`Reachability::roll_back`] can return.
#[derive(Clone, Copy, Debug)]
pub struct ReachCheckpoint {
    /// The length of each closure's journal.
    ancestors: usize,
    descendants: usize,
}

/// The blocks of a set that are not zero, each with its position.
type SparseSet = Vec<(usize, Block)>;

#[derive(Clone, Debug)]
struct TransitiveClosure {
    /// By node.
    rows: Vec<FixedBitSet>,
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
        let order = dag.topological_order();
        Self {
            ancestors: TransitiveClosure::new(dag, order.iter().copied(), |node| &node.predecessors, &counts),
            descendants: TransitiveClosure::new(dag, order.iter().rev().copied(), |node| &node.successors, &counts),
            sources: Vec::new(),
            targets: Vec::new(),
        }
    }

    /// Whether a path of one edge or more leads there: as in LLVM, no node reaches itself.
    pub fn reaches(&self, from: NodeId, to: NodeId) -> bool {
        self.descendants(from).contains(to.index())
    }

    /// Whether no path joins the two. It reads only the sets of the first.
    pub fn are_unordered(&self, node: NodeId, other: NodeId) -> bool {
        !self.ancestors(node).contains(other.index()) && !self.reaches(node, other)
    }

    pub fn ancestors(&self, node: NodeId) -> &FixedBitSet {
        &self.ancestors.rows[node.index()]
    }

    pub fn descendants(&self, node: NodeId) -> &FixedBitSet {
        &self.descendants.rows[node.index()]
    }

    /// Takes note of a new edge. The caller sees to it that no cycle closes.
    pub fn add(&mut self, from: NodeId, to: NodeId) {
        if from == to || self.reaches(from, to) {
            return;
        }
        debug_assert!(!self.reaches(to, from), "the edge closes no cycle");
        // Only what did not reach `to` gains anything, and only what `from` did not reach.
        // Once a graph is mostly ordered, one of the two sets is a few blocks at most.
        self.ancestors.surplus(from, to, &mut self.sources);
        self.descendants.surplus(to, from, &mut self.targets);
        self.descendants.extend(&self.sources, &self.targets);
        self.ancestors.extend(&self.targets, &self.sources);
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
        edges: impl Fn(&SUnit) -> &Vec<SDep>,
        counts: impl Fn(&SDep) -> bool,
    ) -> Self {
        let size = dag.size() + 1;
        let mut rows = vec![FixedBitSet::new(); size];
        for node in order {
            let mut row = FixedBitSet::with_capacity(size);
            for edge in edges(&dag[node]).iter().filter(|edge| counts(edge)) {
                // A node that is in the row already came with its own row, as part of another's.
                if !row.put(edge.node.index()) {
                    row.union_with(&rows[edge.node.index()]);
                }
            }
            rows[node.index()] = row;
        }
        Self { rows, journal: None }
    }

    /// `node` and its row, less the row of `other`.
    fn surplus(&self, node: NodeId, other: NodeId, surplus: &mut SparseSet) {
        let bits = Block::BITS as usize;
        let blocks = self.rows[node.index()].as_slice().iter().zip(self.rows[other.index()].as_slice());
        surplus.clear();
        for (position, (&own, &others)) in blocks.enumerate() {
            let itself = Block::from(position == node.index() / bits) << (node.index() % bits);
            let block = (own | itself) & !others;
            if block != 0 {
                surplus.push((position, block));
            }
        }
    }

    /// Adds `additions` to each of `rows`.
    fn extend(&mut self, rows: &SparseSet, additions: &SparseSet) {
        for &(position, mut remaining) in rows {
            while remaining != 0 {
                let row = position * Block::BITS as usize + remaining.trailing_zeros() as usize;
                // Clears the lowest bit.
                remaining &= remaining - 1;
                let blocks = self.rows[row].as_mut_slice();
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
            self.rows[row as usize].as_mut_slice()[at as usize] = old;
        }
    }
}
