//! Whether fusing two instructions would make one load wait for another that it could have overlapped.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dag::{Dag, DepKind, NodeId, SDep, SUnit};
use crate::program::Function;
use crate::target::Traits;

/// Models `loadsMayOverlap` (GCNVOPDUtils.cpp).
pub struct LoadOverlap<'a> {
    function: &'a Function,
    /// For a load, all that precede it; for any other node, the nearest that feed it. As in LLVM, an entry misses the
    /// edges of the pairs that are fused after it is made.
    earlier: FxHashMap<NodeId, Vec<NodeId>>,
}

impl<'a> LoadOverlap<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, earlier: FxHashMap::default() }
    }

    /// The nearest loads that take a node's result, directly or not.
    pub fn fed_by(&self, dag: &Dag, node: NodeId) -> Vec<NodeId> {
        loads_from(dag, self.function, node, |sunit| &sunit.successors, Search::NearestByData)
    }

    /// Whether one of the loads that a pair's first half feeds would newly wait for one that feeds its second half.
    pub fn would_wait(&mut self, dag: &Dag, fed: &[NodeId], second: NodeId) -> bool {
        if fed.is_empty() {
            return false;
        }
        let feeding = self.earlier(dag, second, Search::NearestByData).to_vec();
        !feeding.is_empty()
            && fed.iter().any(|&load| {
                let awaited = self.earlier(dag, load, Search::All);
                feeding.iter().any(|other| awaited.binary_search(other).is_err())
            })
    }

    fn earlier(&mut self, dag: &Dag, node: NodeId, search: Search) -> &[NodeId] {
        let find = || loads_from(dag, self.function, node, |sunit| &sunit.predecessors, search);
        self.earlier.entry(node).or_insert_with(find)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Search {
    /// Along data edges, and no further than the first load.
    NearestByData,
    All,
}

/// Ascending.
fn loads_from(
    dag: &Dag,
    function: &Function,
    start: NodeId,
    edges: fn(&SUnit) -> &[SDep],
    search: Search,
) -> Vec<NodeId> {
    let mut loads = Vec::new();
    let mut seen = FxHashSet::default();
    let mut worklist = vec![start];
    while let Some(node) = worklist.pop() {
        for edge in edges(&dag[node]).iter().filter(|edge| search == Search::All || edge.reason == DepKind::Data) {
            if edge.node == dag.exit() || !seen.insert(edge.node) {
                continue;
            }
            let is_load = function[dag.instruction(edge.node)].is(Traits::LOAD);
            if is_load {
                loads.push(edge.node);
            }
            if !is_load || search == Search::All {
                worklist.push(edge.node);
            }
        }
    }
    loads.sort_unstable();
    loads
}
