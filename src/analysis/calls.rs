//! The call graph.

use cranelift_entity::SecondaryMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::kernel::{FunctionId, KernelFunction, KernelModule, OperationKind};

pub fn callees(function: &KernelFunction) -> impl Iterator<Item = FunctionId> {
    function.walk().filter_map(|(_, action)| match action {
        OperationKind::Call { callee, .. } => Some(*callee),
        _ => None,
    })
}

pub struct CallGraph {
    /// Callees come before their callers, cycles aside.
    pub bottom_up: Vec<FunctionId>,
    pub recursive: SecondaryMap<FunctionId, bool>,
}

impl CallGraph {
    pub fn new(module: &KernelModule) -> Self {
        let mut graph = DiGraph::<FunctionId, ()>::new();
        for id in module.functions.keys() {
            graph.add_node(id);
        }
        let node = |id: FunctionId| NodeIndex::from(id.as_u32());
        for (id, function) in &module.functions {
            for callee in callees(function) {
                graph.add_edge(node(id), node(callee), ());
            }
        }
        let mut calls = Self { bottom_up: Vec::new(), recursive: SecondaryMap::new() };
        for component in kosaraju_scc(&graph) {
            for &member in &component {
                calls.bottom_up.push(graph[member]);
                calls.recursive[graph[member]] = component.len() > 1 || graph.contains_edge(member, member);
            }
        }
        calls
    }
}
