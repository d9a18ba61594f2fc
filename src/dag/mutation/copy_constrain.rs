//! Weak edges that let the two registers of a copy become one.
//!
//! One register, the local one, lives only within the region; the global one has a hole in its live range there.
//! If the local range falls into that hole, the allocator can give both the same register and drop the copy.

use rustc_hash::FxHashMap;

use crate::dag::{Dag, DagEditor, DepKind, NodeId, SDep};
use crate::program::{Function, Register, VirtualId};
use crate::target::Class;

/// Where the region reads and writes one register, ascending.
#[derive(Default)]
struct UsesAndDefs {
    uses: Vec<NodeId>,
    defs: Vec<NodeId>,
}

type ByRegister = FxHashMap<VirtualId, UsesAndDefs>;

/// `is_local` says whether a register's whole live range lies within the region.
///
/// Models `CopyConstrain` (MachineScheduler.cpp).
pub fn constrain_copies(editor: &mut DagEditor<'_>, function: &Function, is_local: impl Fn(VirtualId) -> bool) {
    let copies: Vec<(VirtualId, VirtualId)> = editor
        .dag
        .instructions()
        .map(|(_, id)| &function[id])
        .filter(|copy| copy.class() == Class::Copy)
        .filter_map(|copy| Some((copy.definitions().next()?.as_virtual()?, copy.reads().next()?.as_virtual()?)))
        .collect();
    if copies.is_empty() {
        return;
    }
    let registers = uses_and_defs(editor.dag, function);
    for (destination, source) in copies {
        // Where both are local, the destination plays the global one.
        let (local, global) = if is_local(source) {
            (source, destination)
        } else if is_local(destination) {
            (destination, source)
        } else {
            continue;
        };
        let Some(edges) = edges_for_hole(editor.dag, &registers, local, global) else { continue };
        // Some of the edges without the others would spare nothing.
        if edges.iter().all(|&(from, to)| !editor.reaches(to, from)) {
            for (from, to) in edges {
                editor.try_order(from, to, DepKind::Copy);
            }
        }
    }
}

fn uses_and_defs(dag: &Dag, function: &Function) -> ByRegister {
    let mut registers = ByRegister::default();
    for (node, id) in dag.instructions() {
        for register in function[id].reads().filter_map(|operand| operand.as_virtual()) {
            registers.entry(register).or_default().uses.push(node);
        }
        for register in function[id].definitions().filter_map(|operand| operand.as_virtual()) {
            registers.entry(register).or_default().defs.push(node);
        }
    }
    registers
}

/// The edges that keep the global register dead for as long as the local one lives; nothing if it has no hole.
///
/// Models `CopyConstrain::constrainLocalCopy` (MachineScheduler.cpp).
fn edges_for_hole(
    dag: &Dag,
    registers: &ByRegister,
    local: VirtualId,
    global: VirtualId,
) -> Option<Vec<(NodeId, NodeId)>> {
    let first_local_def = *registers[&local].defs.first()?;
    let last_local_def = *registers[&local].defs.last()?;
    let UsesAndDefs { uses: global_uses, defs: global_defs } = &registers[&global];
    let hole_end = *global_defs.iter().find(|&&def| def > first_local_def)?;
    // A two-address def continues the old value, and an instruction that writes both leaves no room between them.
    if global_uses.contains(&hole_end) || global_defs.contains(&first_local_def) {
        return None;
    }
    let through = |kind: DepKind, register: VirtualId| {
        move |edge: &&SDep| edge.reason == kind && edge.register == Some(Register::Virtual(register))
    };
    // The local value's uses go before the hole ends, and those of the old global value before it begins.
    let local_uses = dag[last_local_def].successors.iter().filter(through(DepKind::Data, local));
    let old_uses = dag[hole_end].predecessors.iter().filter(through(DepKind::Anti, global));
    let edges = local_uses.map(|edge| (edge.node, hole_end)).chain(old_uses.map(|edge| (edge.node, first_local_def)));
    Some(edges.filter(|(from, to)| from != to).collect())
}
