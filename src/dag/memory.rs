//! Edges between memory accesses and side effects, found from the bottom of a region upwards.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Dag, NodeId, Reason};
use crate::alias::{self, Object};
use crate::program::{Function, InstId};
use crate::target::{Class, Target, Traits};

/// The accesses below the present instruction and above the nearest fence, by underlying object.
#[derive(Default)]
struct Accesses {
    by_object: IndexMap<Option<Object>, Vec<NodeId>, FxBuildHasher>,
    count: usize,
}

impl Accesses {
    fn insert(&mut self, object: Option<Object>, node: NodeId) {
        self.by_object.entry(object).or_default().push(node);
        self.count += 1;
    }

    fn of(&self, object: Option<Object>) -> &[NodeId] {
        self.by_object.get(&object).map_or(&[], Vec::as_slice)
    }

    fn all(&self) -> impl Iterator<Item = NodeId> {
        self.by_object.values().flatten().copied()
    }

    /// Forgets the accesses from `first` on, and returns them.
    fn take_from(&mut self, first: NodeId) -> Vec<NodeId> {
        let mut taken = Vec::new();
        self.by_object.retain(|_, nodes| {
            taken.extend(nodes.drain(..nodes.partition_point(|&node| node >= first)));
            !nodes.is_empty()
        });
        self.count -= taken.len();
        taken
    }
}

/// Ordinary memory, and memory that no pointer reaches, such as spill slots.
#[derive(Default)]
struct Kind {
    stores: Accesses,
    loads: Accesses,
}

pub struct MemoryOrder<'a> {
    target: &'a Target,
    function: &'a Function,
    fence: Option<NodeId>,
    kinds: [Kind; 2],
    /// Instructions that may trap; they pass each other, but no fence.
    trapping: Accesses,
}

impl<'a> MemoryOrder<'a> {
    pub fn new(target: &'a Target, function: &'a Function) -> Self {
        Self { target, function, fence: None, kinds: Default::default(), trapping: Accesses::default() }
    }

    pub fn add(&mut self, dag: &mut Dag, node: NodeId, id: InstId) {
        let instruction = &self.function[id];
        let is_invariant = instruction.is(Traits::LOAD) && alias::is_invariant_load(self.function, id);
        let is_fence = instruction.is(Traits::CALL | Traits::SIDE_EFFECTS)
            || instruction.is(Traits::LOAD | Traits::STORE) && !is_invariant && alias::is_ordered(self.function, id);
        // Directives declare side effects, but only IGLP gives them edges.
        if is_fence && instruction.class() != Class::Directive {
            return self.add_fence(dag, node);
        }
        let is_access = instruction.is(Traits::STORE) || instruction.is(Traits::LOAD) && !is_invariant;
        if let Some(fence) = self.fence.filter(|_| is_access || instruction.is(Traits::FP_EXCEPTION)) {
            self.fence_edge(dag, node, fence);
        }
        if instruction.is(Traits::FP_EXCEPTION) {
            self.trapping.insert(None, node);
        }
        if is_access {
            self.add_access(dag, node, id);
        }
        self.bound_growth(dag);
    }

    fn add_fence(&mut self, dag: &mut Dag, node: NodeId) {
        let mut behind: Vec<NodeId> = self.fence.replace(node).into_iter().collect();
        for kind in &mut self.kinds {
            behind.extend(kind.stores.take_from(node));
            behind.extend(kind.loads.take_from(node));
        }
        behind.extend(self.trapping.take_from(node));
        behind.into_iter().for_each(|later| self.fence_edge(dag, node, later));
    }

    fn fence_edge(&self, dag: &mut Dag, from: NodeId, to: NodeId) {
        let is = |node: NodeId, traits: Traits| dag[node].instruction.is_some_and(|id| self.function[id].is(traits));
        let latency = u32::from(is(from, Traits::STORE) && is(to, Traits::LOAD));
        dag.order(from, to, Reason::Fence, latency);
    }

    fn add_access(&mut self, dag: &mut Dag, node: NodeId, id: InstId) {
        let is_store = self.function[id].is(Traits::STORE);
        let objects = alias::objects(self.function, id);
        // With one object or none, no later access comes up twice.
        let may_repeat = objects.as_ref().is_some_and(|objects| objects.len() > 1);
        let mut order = |later: NodeId, latency: u32| {
            let Some(other) = dag[later].instruction else { return };
            if alias::may_alias(self.target, self.function, id, other) {
                match may_repeat || dag[node].successors.last().is_some_and(|edge| edge.node == later) {
                    true => dag.order(node, later, Reason::Alias, latency),
                    false => dag.append(node, later, Reason::Alias, latency),
                }
            }
        };
        let kind_of = |object: &Object| usize::from(!object.may_alias());
        let Some(objects) = objects else {
            self.kinds.iter().flat_map(|kind| kind.stores.all()).for_each(|store| order(store, 0));
            self.kinds.iter().filter(|_| is_store).flat_map(|kind| kind.loads.all()).for_each(|load| order(load, 1));
            return self.kinds[0].side(is_store).insert(None, node);
        };
        for object in &objects {
            let kind = &self.kinds[kind_of(object)];
            kind.stores.of(Some(*object)).iter().for_each(|&store| order(store, 0));
            kind.loads.of(Some(*object)).iter().filter(|_| is_store).for_each(|&load| order(load, 1));
        }
        self.kinds[0].loads.of(None).iter().filter(|_| is_store).for_each(|&load| order(load, 1));
        self.kinds[0].stores.of(None).iter().for_each(|&store| order(store, 0));
        for object in &objects {
            self.kinds[kind_of(object)].side(is_store).insert(Some(*object), node);
        }
    }

    /// Comparing all pairs is quadratic, so past a limit the later half goes behind one of its own.
    fn bound_growth(&mut self, dag: &mut Dag) {
        let limit = self.target.compiler.scheduling.access_limit.max(2);
        let [ordinary, private] = &mut self.kinds;
        let pools: [&mut [&mut Accesses]; 3] = [
            &mut [&mut self.trapping],
            &mut [&mut ordinary.stores, &mut ordinary.loads],
            &mut [&mut private.stores, &mut private.loads],
        ];
        let mut edges = Vec::new();
        for pool in pools.into_iter().filter(|pool| pool.iter().map(|side| side.count).sum::<usize>() >= limit) {
            let mut nodes: Vec<NodeId> = pool.iter().flat_map(|side| side.all()).collect();
            nodes.sort_unstable();
            let middle = nodes[nodes.len() - limit / 2];
            edges.extend(self.fence.filter(|&old| middle < old).map(|old| (middle, old)));
            let fence = self.fence.map_or(middle, |old| old.min(middle));
            self.fence = Some(fence);
            let behind = pool.iter_mut().flat_map(|side| side.take_from(fence));
            edges.extend(behind.filter(|&later| later != fence).map(|later| (fence, later)));
        }
        edges.into_iter().for_each(|(from, to)| self.fence_edge(dag, from, to));
    }
}

impl Kind {
    fn side(&mut self, is_store: bool) -> &mut Accesses {
        if is_store { &mut self.stores } else { &mut self.loads }
    }
}
