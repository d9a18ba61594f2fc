//! Ties two instructions together, so that nothing is scheduled between them.

use crate::dag::{Dag, DagEditor, DepKind, NodeId, SDep};
use crate::program::{Function, Operand, Register};
use crate::target::{Role, Traits};

/// Fuses each carry or mask with the instruction that consumes it. It can then live in `vcc`, which lets the
/// consumer shrink to its 32-bit encoding.
///
/// Models `MacroFusion` (MacroFusion.cpp) with AMDGPU's `shouldScheduleAdjacent` (AMDGPUMacroFusion.cpp).
pub fn fuse_conditions(editor: &mut DagEditor<'_>, function: &Function) {
    for user in editor.dag.ids() {
        let instruction = &function[editor.dag.instruction(user)];
        if !instruction.is(Traits::FUSES_CONDITION) {
            continue;
        }
        let Some(condition) = instruction.operand(Role::Source2).and_then(Operand::register) else { continue };
        for position in 0..editor.dag[user].predecessors.len() {
            let edge = editor.dag[user].predecessors[position];
            let mut defs = function[editor.dag.instruction(edge.node)].definitions();
            let is_producer = is_binding(&edge) && defs.any(|def| covers(def.register, condition.register));
            // Only pairs are fused, never longer chains.
            if is_producer && !is_second_of_pair(editor.dag, edge.node) && fuse_pair(editor, edge.node, user) {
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

/// Models `hasLessThanNumFused` (MacroFusion.cpp), negated, for a limit of two.
pub(super) fn is_second_of_pair(dag: &Dag, node: NodeId) -> bool {
    dag[node].predecessors.iter().any(|edge| edge.reason == DepKind::Cluster)
}

/// Returns whether the two could be fused.
///
/// Models `fuseInstructionPair` (MacroFusion.cpp).
pub(super) fn fuse_pair(editor: &mut DagEditor<'_>, first: NodeId, second: NodeId) -> bool {
    let has_partner = editor.dag[first].successors.iter().any(|edge| edge.reason == DepKind::Cluster);
    if has_partner || is_second_of_pair(editor.dag, second) || !editor.try_order(first, second, DepKind::Cluster) {
        return false;
    }
    let cluster = editor.dag.new_cluster();
    editor.dag[first].cluster = Some(cluster);
    editor.dag[second].cluster = Some(cluster);
    editor.dag.retime(first, second, |_| 0);
    // The cluster edge is weak. What keeps the two adjacent is that their neighbours wait for both.
    for position in 0..editor.dag[first].successors.len() {
        let edge = editor.dag[first].successors[position];
        if is_binding(&edge) && edge.node != editor.dag.exit() {
            editor.try_order(second, edge.node, DepKind::Artificial);
        }
    }
    for position in 0..editor.dag[second].predecessors.len() {
        let edge = editor.dag[second].predecessors[position];
        if is_binding(&edge) {
            editor.try_order(edge.node, first, DepKind::Artificial);
        }
    }
    true
}

/// Fusion ignores weak edges, and those that LLVM calls hazards: anti and output dependences.
fn is_binding(edge: &SDep) -> bool {
    !edge.reason.is_weak() && !matches!(edge.reason, DepKind::Anti | DepKind::Output)
}
