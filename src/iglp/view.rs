//! A region's graph as groups and their rules see it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::SchedGroupMask;
use crate::dag::{Dag, DepKind, NodeId, Reachability};
use crate::program::{Function, InstId, Instruction};
use crate::target::Traits;

/// Nodes by their index. Many groups share one set.
pub type NodeSet = Rc<FixedBitSet>;

pub struct View<'a> {
    pub dag: &'a Dag,
    pub function: &'a Function,
    /// Every node but the exit.
    ids: Vec<InstId>,
    kinds: Vec<SchedGroupMask>,
    matches: RefCell<FxHashMap<SchedGroupMask, NodeSet>>,
    flow: OnceCell<Reachability>,
}

impl<'a> View<'a> {
    pub fn new(dag: &'a Dag, function: &'a Function) -> Self {
        let ids: Vec<InstId> = dag.instructions().map(|(_, id)| id).collect();
        let kind = |found: &Instruction| {
            if found.members.is_empty() { SchedGroupMask::of(found) } else { SchedGroupMask::empty() }
        };
        let kinds = ids.iter().map(|&id| kind(&function[id])).collect();
        Self { dag, function, ids, kinds, matches: RefCell::default(), flow: OnceCell::new() }
    }

    /// The node must not be the exit.
    pub fn id(&self, node: NodeId) -> InstId {
        self.ids[node.index()]
    }

    pub fn instruction(&self, node: NodeId) -> &'a Instruction {
        &self.function[self.id(node)]
    }

    /// Whether the node is one instruction of any of these classes. The strategies' analyses ask
    /// this, and do not look into bundles.
    pub fn is(&self, node: NodeId, classes: SchedGroupMask) -> bool {
        self.kinds.get(node.index()).is_some_and(|kind| kind.intersects(classes))
    }

    pub fn all(&self, classes: SchedGroupMask) -> impl Iterator<Item = NodeId> + Clone {
        self.dag.ids().filter(move |&node| self.is(node, classes))
    }

    pub fn is_named(&self, node: NodeId, opcodes: &[&str]) -> bool {
        node != self.dag.exit() && opcodes.contains(&self.instruction(node).opcode.name.as_str())
    }

    pub fn is_permute(&self, node: NodeId) -> bool {
        self.is(node, SchedGroupMask::VALU) && self.instruction(node).is(Traits::PERMUTE)
    }

    /// Once for each edge, so that one node may come several times.
    pub fn predecessors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone + use<'a> {
        self.dag[node].predecessors.iter().map(|edge| edge.node)
    }

    pub fn successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone + use<'a> {
        self.dag[node].successors.iter().map(|edge| edge.node)
    }

    pub fn readers(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<'a> {
        self.dag[node].successors.iter().filter(|edge| edge.reason == DepKind::Data).map(|edge| edge.node)
    }

    /// What a group with this mask can take.
    pub fn matching(&self, mask: SchedGroupMask) -> NodeSet {
        let admits = |node: NodeId| match self.instruction(node) {
            single if single.members.is_empty() => mask.admits(self.kinds[node.index()], single),
            _ => mask.matches(self.function, self.id(node)),
        };
        self.matches.borrow_mut().entry(mask).or_insert_with(|| self.select(admits)).clone()
    }

    /// Reachability along true dependences alone.
    pub fn flow(&self) -> &Reachability {
        self.flow.get_or_init(|| Reachability::over(self.dag, |edge| edge.reason == DepKind::Data))
    }

    pub fn empty_set(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.dag.size() + 1)
    }

    pub fn set_of(&self, nodes: impl IntoIterator<Item = NodeId>) -> NodeSet {
        let mut set = self.empty_set();
        set.extend(nodes.into_iter().map(NodeId::index));
        Rc::new(set)
    }

    pub fn select(&self, test: impl Fn(NodeId) -> bool) -> NodeSet {
        self.set_of(self.dag.ids().filter(|&node| test(node)))
    }
}
