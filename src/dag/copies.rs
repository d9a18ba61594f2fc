//! Weak edges that let the two registers of a copy become one.
//!
//! One register lives only within the region; the other has a gap there. If all uses of the first
//! fall into that gap, the allocator can give both the same register and drop the copy.

use rustc_hash::FxHashMap;

use super::{Dag, Edge, Editor, NodeId, Reason};
use crate::program::{Function, Register, VirtualId};
use crate::target::Class;

/// Where a register is read and written in the region, in order.
#[derive(Default)]
struct Lifetime {
    reads: Vec<NodeId>,
    writes: Vec<NodeId>,
}

/// `is_local` says whether a register's whole life lies within the region.
pub fn constrain_copies(editor: &mut Editor<'_>, function: &Function, is_local: impl Fn(VirtualId) -> bool) {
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
    let lifetimes = lifetimes(editor.dag, function);
    for (destination, source) in copies {
        let sides = [(source, destination), (destination, source)];
        if let Some((local, global)) = sides.into_iter().find(|&(local, _)| is_local(local))
            && let Some(edges) = wishes(editor.dag, (local, &lifetimes[&local]), (global, &lifetimes[&global]))
            && edges.iter().all(|&(from, to)| !editor.reaches(to, from))
        {
            for (from, to) in edges {
                editor.try_order(from, to, Reason::Copy);
            }
        }
    }
}

fn lifetimes(dag: &Dag, function: &Function) -> FxHashMap<VirtualId, Lifetime> {
    let mut lifetimes = FxHashMap::<VirtualId, Lifetime>::default();
    for (node, id) in dag.instructions() {
        for operand in function[id].reads().chain(function[id].definitions()) {
            if let Some(register) = operand.as_virtual() {
                let lifetime = lifetimes.entry(register).or_default();
                if operand.is_definition() { &mut lifetime.writes } else { &mut lifetime.reads }.push(node);
            }
        }
    }
    lifetimes
}

fn wishes(dag: &Dag, local: (VirtualId, &Lifetime), global: (VirtualId, &Lifetime)) -> Option<Vec<(NodeId, NodeId)>> {
    let (&born, &last_written) = local.1.writes.first().zip(local.1.writes.last())?;
    let refilled = *global.1.writes.iter().find(|&&write| write > born)?;
    let has_no_gap = global.1.reads.contains(&refilled) || global.1.writes.contains(&born);
    if has_no_gap {
        return None;
    }
    let through = |reason: Reason, register: VirtualId| {
        move |edge: &&Edge| edge.reason == reason && edge.register == Some(Register::Virtual(register))
    };
    let local_uses = dag[last_written].successors.iter().filter(through(Reason::Data, local.0));
    let global_uses = dag[refilled].predecessors.iter().filter(through(Reason::Anti, global.0));
    let edges = local_uses.map(|edge| (edge.node, refilled)).chain(global_uses.map(|edge| (edge.node, born)));
    Some(edges.filter(|(from, to)| from != to).collect())
}
