//! A region's graph as groups and their rules see it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::mask::SchedGroupMask;
use crate::dag::{Dag, DepKind, NodeBitSet, NodeId, Reachability};
use crate::profile::IglpProfile;
use crate::program::{Function, InstId, Instruction};
use crate::target::{Target, Traits};

/// Nodes by their index. Many groups share one set.
pub type NodeSet = Rc<NodeBitSet>;

/// A region's DAG, with its nodes sorted by mask on demand.
pub struct IglpRegion<'a> {
    pub dag: &'a Dag,
    pub function: &'a Function,
    pub profile: &'a IglpProfile,
    target: &'a Target,
    /// Every node but the exit.
    ids: Vec<InstId>,
    /// What each node is; nothing for a bundle.
    classes: Vec<SchedGroupMask>,
    /// The bits that take each node that is no bundle.
    taken_by: Vec<SchedGroupMask>,
    matches: RefCell<FxHashMap<SchedGroupMask, NodeSet>>,
    data_flow: OnceCell<Reachability>,
}

impl<'a> IglpRegion<'a> {
    pub fn new(dag: &'a Dag, function: &'a Function, target: &'a Target) -> Self {
        let profile = &target.profile.iglp;
        let ids: Vec<InstId> = dag.instructions().map(|(_, id)| id).collect();
        let classes_of = |found: &Instruction| {
            if found.members.is_empty() { SchedGroupMask::of(found) } else { SchedGroupMask::empty() }
        };
        let classes = ids.iter().map(|&id| classes_of(&function[id])).collect();
        let taken_by = ids.iter().map(|&id| SchedGroupMask::taking(target, function, &function[id])).collect();
        Self {
            dag,
            function,
            profile,
            target,
            ids,
            classes,
            taken_by,
            matches: RefCell::default(),
            data_flow: OnceCell::new(),
        }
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
        self.classes.get(node.index()).is_some_and(|own| own.intersects(classes))
    }

    /// The nodes of these classes, in region order.
    pub fn all(&self, classes: SchedGroupMask) -> impl Iterator<Item = NodeId> + Clone {
        self.dag.ids().filter(move |&node| self.is(node, classes))
    }

    /// The nodes with one of these opcodes.
    pub fn named(&self, opcodes: &[String]) -> NodeSet {
        self.select(|node| opcodes.contains(&self.instruction(node).opcode.name))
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

    /// The successors by data edges.
    pub fn readers(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<'a> {
        self.dag[node].successors.iter().filter(|edge| edge.reason == DepKind::Data).map(|edge| edge.node)
    }

    /// What a group with this mask can take.
    pub fn matching(&self, mask: SchedGroupMask) -> NodeSet {
        let admits = |node: NodeId| match self.instruction(node) {
            single if single.members.is_empty() => mask.admits(self.profile, self.taken_by[node.index()], single),
            _ => mask.can_add(self.target, self.function, self.id(node)),
        };
        self.matches.borrow_mut().entry(mask).or_insert_with(|| self.select(admits)).clone()
    }

    /// Reachability along data edges alone.
    pub fn data_flow(&self) -> &Reachability {
        self.data_flow.get_or_init(|| Reachability::over(self.dag, |edge| edge.reason == DepKind::Data))
    }

    pub fn empty_set(&self) -> NodeBitSet {
        NodeBitSet::new(self.dag.size() + 1)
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
