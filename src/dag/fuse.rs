//! Ties two instructions together, so that nothing is scheduled between them.

use super::{Dag, Edge, Editor, NodeId, Reason};
use crate::program::{Function, Operand, Register};
use crate::target::{Role, Traits};

/// Fuses each carry or mask with the instruction that consumes it.
pub fn fuse_conditions(editor: &mut Editor<'_>, function: &Function) {
    for user in editor.dag.ids() {
        let instruction = editor.dag[user].instruction.map(|id| &function[id]);
        let condition = instruction
            .filter(|instruction| instruction.is(Traits::FUSES_CONDITION))
            .and_then(|instruction| instruction.operand(Role::Source2).and_then(Operand::register));
        let Some(condition) = condition else { continue };
        for position in 0..editor.dag[user].predecessors.len() {
            let edge = editor.dag[user].predecessors[position];
            let produces = editor.dag[edge.node].instruction.is_some_and(|id| {
                function[id].definitions().any(|written| covers(written.register, condition.register))
            });
            if binds(&edge) && produces && !follows_partner(editor.dag, edge.node) && fuse(editor, edge.node, user) {
                break;
            }
        }
    }
}

fn covers(outer: Register, inner: Register) -> bool {
    match (outer, inner) {
        (Register::Physical(outer), Register::Physical(inner)) => outer.overlaps(inner) && outer.halves >= inner.halves,
        _ => outer == inner,
    }
}

/// Whether a node is already the second of a pair.
pub(super) fn follows_partner(dag: &Dag, node: NodeId) -> bool {
    dag[node].predecessors.iter().any(|edge| edge.reason == Reason::Cluster)
}

/// Returns whether the two could be fused.
pub(super) fn fuse(editor: &mut Editor<'_>, first: NodeId, second: NodeId) -> bool {
    let leads_partner = editor.dag[first].successors.iter().any(|edge| edge.reason == Reason::Cluster);
    if leads_partner || follows_partner(editor.dag, second) || !editor.try_order(first, second, Reason::Cluster) {
        return false;
    }
    let cluster = Some(editor.dag.new_cluster());
    (editor.dag[first].cluster, editor.dag[second].cluster) = (cluster, cluster);
    editor.dag.retime(first, second, |_| 0);
    for position in 0..editor.dag[first].successors.len() {
        let edge = editor.dag[first].successors[position];
        if binds(&edge) && edge.node != editor.dag.exit() {
            editor.try_order(second, edge.node, Reason::Artificial);
        }
    }
    for position in 0..editor.dag[second].predecessors.len() {
        let edge = editor.dag[second].predecessors[position];
        if binds(&edge) {
            editor.try_order(edge.node, first, Reason::Artificial);
        }
    }
    true
}

/// Whether the other end of this edge would have to come between a pair, were it not moved outside.
fn binds(edge: &Edge) -> bool {
    !edge.reason.is_weak() && !matches!(edge.reason, Reason::Anti | Reason::Output)
}
