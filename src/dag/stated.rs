//! The edges that an input states itself.

use rustc_hash::FxHashMap;

use super::{Dag, DepKind, NodeId};
use crate::program::{Function, InstId, StatedGraph};

/// Adds each edge that has both its ends in the region. A data edge that the registers gave takes the stated latency.
pub fn add_edges(dag: &mut Dag, function: &Function, stated: &StatedGraph) {
    let mut nodes = Vec::new();
    for (node, id) in dag.instructions() {
        nodes.extend(function.unbundled(&id).iter().map(|&member| (member, node)));
    }
    let node_of: FxHashMap<InstId, NodeId> = nodes.iter().copied().collect();
    for (id, from) in nodes {
        for edge in &stated.nodes[id].successors {
            let Some(&to) = node_of.get(&edge.to).filter(|&&to| to != from) else { continue };
            let is_data = edge.reason == DepKind::Data;
            if !is_data || !dag[from].successors.iter().any(|old| old.node == to && old.reason == DepKind::Data) {
                // Every order so far has kept the edge, unless the allocator has made one of its ends anew.
                if from < to {
                    let usual = if is_data { dag[from].latency } else { 0 };
                    dag.order(from, to, edge.reason, edge.latency.unwrap_or(usual));
                }
            } else if let Some(latency) = edge.latency.or(stated.nodes[id].latency) {
                dag.retime(from, to, |old| if old.reason == DepKind::Data { latency } else { old.latency });
            }
        }
    }
}
