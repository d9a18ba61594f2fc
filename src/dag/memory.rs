//! Chain dependences between memory accesses and side effects, from the bottom of a region upwards.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Dag, DepKind, NodeId};
use crate::alias::{self, MachineAccess, UnderlyingObject};
use crate::program::{Function, InstId};
use crate::target::{Class, Target, Traits};

/// A load waits a cycle for a store that it may depend on. No other chain edge has latency.
const STORE_TO_LOAD_LATENCY: u32 = 1;

/// The accesses below the present instruction and above the barrier chain, by underlying object, which is `None`
/// where it is unknown. Objects keep their order of arrival, since that decides the order of the edges.
///
/// Models `ScheduleDAGInstrs::Value2SUsMap` (ScheduleDAGInstrs.cpp).
#[derive(Default)]
struct AccessesByObject {
    /// Each list is descending.
    nodes: IndexMap<Option<UnderlyingObject>, Vec<NodeId>, FxBuildHasher>,
    count: usize,
}

impl AccessesByObject {
    fn insert(&mut self, object: Option<UnderlyingObject>, node: NodeId) {
        self.nodes.entry(object).or_default().push(node);
        self.count += 1;
    }

    fn of(&self, object: Option<UnderlyingObject>) -> impl Iterator<Item = NodeId> {
        self.nodes.get(&object).into_iter().flatten().copied()
    }

    fn all(&self) -> impl Iterator<Item = NodeId> {
        self.nodes.values().flatten().copied()
    }

    /// Forgets the accesses from `first` to the region's end, and returns them.
    fn take_from(&mut self, first: NodeId) -> Vec<NodeId> {
        let mut taken = Vec::new();
        self.nodes.retain(|_, nodes| {
            taken.extend(nodes.drain(..nodes.partition_point(|&node| node >= first)));
            !nodes.is_empty()
        });
        self.count -= taken.len();
        taken
    }
}

#[derive(Default)]
struct StoresAndLoads {
    stores: AccessesByObject,
    loads: AccessesByObject,
}

impl StoresAndLoads {
    fn insert(&mut self, is_store: bool, object: Option<UnderlyingObject>, node: NodeId) {
        let accesses = if is_store { &mut self.stores } else { &mut self.loads };
        accesses.insert(object, node);
    }
}

/// Models the memory half of `ScheduleDAGInstrs::buildSchedGraph` (ScheduleDAGInstrs.cpp).
pub struct MemoryDeps<'a> {
    target: &'a Target,
    function: &'a Function,
    /// The nearest node below that orders all memory. Every access below it already follows it.
    barrier_chain: Option<NodeId>,
    aliasing: StoresAndLoads,
    /// Of memory that no IR pointer reaches, such as spill slots.
    non_aliasing: StoresAndLoads,
    /// Instructions that may raise a floating-point exception. They pass each other, but no barrier.
    fp_exceptions: AccessesByObject,
    /// The accesses since `access_limit` was last reached.
    passed: usize,
    /// By node, for the accesses so far.
    described: SecondaryMap<NodeId, Option<Rc<MachineAccess>>>,
}

impl<'a> MemoryDeps<'a> {
    pub fn new(target: &'a Target, function: &'a Function) -> Self {
        Self {
            target,
            function,
            barrier_chain: None,
            aliasing: StoresAndLoads::default(),
            non_aliasing: StoresAndLoads::default(),
            fp_exceptions: AccessesByObject::default(),
            passed: 0,
            described: SecondaryMap::new(),
        }
    }

    pub fn add(&mut self, dag: &mut Dag, node: NodeId, id: InstId) {
        let instruction = &self.function[id];
        let is_invariant = instruction.is(Traits::LOAD) && alias::is_invariant_load(self.function, id);
        let is_ordered =
            || instruction.is(Traits::LOAD | Traits::STORE) && !is_invariant && alias::is_ordered(self.function, id);
        let is_barrier = instruction.is(Traits::CALL | Traits::SIDE_EFFECTS) || is_ordered();
        // Directives declare side effects, but `SIInstrInfo::isGlobalMemoryObject` leaves their edges to IGLP.
        if is_barrier && instruction.class() != Class::Directive {
            self.add_barrier(dag, node);
            return;
        }
        let is_access = instruction.is(Traits::STORE) || (instruction.is(Traits::LOAD) && !is_invariant);
        let may_raise = instruction.is(Traits::FP_EXCEPTION);
        if let Some(barrier) = self.barrier_chain
            && (is_access || may_raise)
        {
            self.add_barrier_edge(dag, node, barrier);
        }
        if may_raise {
            self.fp_exceptions.insert(None, node);
        }
        if !self.target.profile.scheduler.access_limit_clears_all {
            if is_access {
                self.add_access(dag, node, id);
            }
            self.reduce_huge_maps(dag);
        } else if !self.becomes_barrier(dag, node, is_access) && is_access {
            self.add_access(dag, node, id);
        }
    }

    /// At a limit, makes a node the barrier for all the accesses below it, or for all that may raise an exception.
    fn becomes_barrier(&mut self, dag: &mut Dag, node: NodeId, is_access: bool) -> bool {
        let limit = self.target.compiler.scheduling.access_limit.max(2);
        self.passed += usize::from(is_access);
        let is_full = is_access && self.passed >= limit;
        let mut behind = Vec::new();
        if self.fp_exceptions.count >= limit {
            behind.extend(self.fp_exceptions.take_from(node));
            self.barrier_chain = Some(node);
        }
        if is_full {
            for accesses in [&mut self.aliasing, &mut self.non_aliasing] {
                behind.extend(accesses.stores.take_from(node));
                behind.extend(accesses.loads.take_from(node));
            }
            self.barrier_chain = Some(node);
            self.passed = 0;
        }
        for later in behind.into_iter().filter(|&later| later != node) {
            self.add_barrier_edge(dag, node, later);
        }
        is_full
    }

    /// Puts all that is tracked behind `node`, which from here on stands for it.
    ///
    /// Models `ScheduleDAGInstrs::addBarrierChain` (ScheduleDAGInstrs.cpp).
    fn add_barrier(&mut self, dag: &mut Dag, node: NodeId) {
        let mut behind = Vec::from_iter(self.barrier_chain.replace(node));
        for accesses in [&mut self.aliasing, &mut self.non_aliasing] {
            behind.extend(accesses.stores.take_from(node));
            behind.extend(accesses.loads.take_from(node));
        }
        behind.extend(self.fp_exceptions.take_from(node));
        for later in behind {
            self.add_barrier_edge(dag, node, later);
        }
    }

    /// Models `SUnit::addPredBarrier` (ScheduleDAG.h).
    fn add_barrier_edge(&self, dag: &mut Dag, from: NodeId, to: NodeId) {
        let is = |node: NodeId, traits: Traits| self.function[dag.instruction(node)].is(traits);
        let latency = if is(from, Traits::STORE) && is(to, Traits::LOAD) { STORE_TO_LOAD_LATENCY } else { 0 };
        dag.order(from, to, DepKind::Fence, latency);
    }

    /// Orders a store before each later access that it may alias, and a load before each such store.
    ///
    /// Models `ScheduleDAGInstrs::addChainDependencies` (ScheduleDAGInstrs.cpp).
    fn add_access(&mut self, dag: &mut Dag, node: NodeId, id: InstId) {
        let (target, function) = (self.target, self.function);
        let is_store = function[id].is(Traits::STORE);
        let objects = alias::objects(target, function, id);
        let has_several_objects = objects.as_ref().is_some_and(|objects| objects.len() > 1);
        let own = self.described[node].insert(MachineAccess::new(target, function, id).into()).clone();
        let described = &self.described;
        let mut order_before = |later: NodeId, latency: u32| {
            let other = described[later].as_ref().expect("each access that is tracked has been described");
            if !alias::accesses_may_alias(target, function, &own, other) {
                return;
            }
            // Searching for a twin edge would make a block of stores cubic, so it is done only where one may exist.
            if has_several_objects || dag[node].successors.last().is_some_and(|edge| edge.node == later) {
                dag.order(node, later, DepKind::Alias, latency);
            } else {
                dag.append(node, later, DepKind::Alias, latency);
            }
        };

        // An access to an unknown object meets every other.
        let Some(objects) = objects else {
            for store in self.aliasing.stores.all().chain(self.non_aliasing.stores.all()) {
                order_before(store, 0);
            }
            if is_store {
                for load in self.aliasing.loads.all().chain(self.non_aliasing.loads.all()) {
                    order_before(load, STORE_TO_LOAD_LATENCY);
                }
            }
            self.aliasing.insert(is_store, None, node);
            return;
        };

        // Any other meets those of its own objects, then those of unknown ones.
        for &object in &objects {
            let accesses = if object.may_alias() { &self.aliasing } else { &self.non_aliasing };
            accesses.stores.of(Some(object)).for_each(|store| order_before(store, 0));
            if is_store {
                accesses.loads.of(Some(object)).for_each(|load| order_before(load, STORE_TO_LOAD_LATENCY));
            }
        }
        if is_store {
            self.aliasing.loads.of(None).for_each(|load| order_before(load, STORE_TO_LOAD_LATENCY));
        }
        self.aliasing.stores.of(None).for_each(|store| order_before(store, 0));
        for &object in &objects {
            self.accesses_like(object).insert(is_store, Some(object), node);
        }
    }

    fn accesses_like(&mut self, object: UnderlyingObject) -> &mut StoresAndLoads {
        if object.may_alias() { &mut self.aliasing } else { &mut self.non_aliasing }
    }

    /// Comparing all pairs is quadratic, so at a limit the later half goes behind its own first access.
    ///
    /// Models `ScheduleDAGInstrs::reduceHugeMemNodeMaps` (ScheduleDAGInstrs.cpp).
    fn reduce_huge_maps(&mut self, dag: &mut Dag) {
        let limit = self.target.compiler.scheduling.access_limit.max(2);
        // Each of these has the limit to itself.
        let groups: [&mut [&mut AccessesByObject]; 3] = [
            &mut [&mut self.fp_exceptions],
            &mut [&mut self.aliasing.stores, &mut self.aliasing.loads],
            &mut [&mut self.non_aliasing.stores, &mut self.non_aliasing.loads],
        ];
        let mut edges = Vec::new();
        for maps in groups {
            if maps.iter().map(|map| map.count).sum::<usize>() < limit {
                continue;
            }
            let mut nodes: Vec<NodeId> = maps.iter().flat_map(|map| map.all()).collect();
            nodes.sort_unstable();
            let middle = nodes[nodes.len() - limit / 2];
            let barrier = match self.barrier_chain {
                // Another group's reduction left the chain higher up. Moving it down could close a cycle.
                Some(old) if old <= middle => old,
                Some(old) => {
                    edges.push((middle, old));
                    middle
                }
                None => middle,
            };
            self.barrier_chain = Some(barrier);
            let behind = maps.iter_mut().flat_map(|map| map.take_from(barrier));
            edges.extend(behind.filter(|&later| later != barrier).map(|later| (barrier, later)));
        }
        for (from, to) in edges {
            self.add_barrier_edge(dag, from, to);
        }
    }
}
