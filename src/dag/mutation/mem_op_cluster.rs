//! Keeps accesses to neighbouring addresses together.

use smallvec::SmallVec;

use crate::alias::{self, MachineAddress};
use crate::dag::{Dag, DagEditor, DepKind, NodeId};
use crate::profile::SchedulerProfile;
use crate::program::{Function, InstId, Operand, Register, VirtualId};
use crate::target::{FileKind, Target, Traits};

/// Models `BaseMemOpClusterMutation::MemOpInfo` (MachineScheduler.cpp).
struct MemOp {
    node: NodeId,
    id: InstId,
    address: MachineAddress,
    /// Only accesses with the same value here may cluster.
    group: Option<NodeId>,
    /// Its cluster up to and including itself, once it has joined an earlier access.
    joined: Option<ClusterSoFar>,
}

#[derive(Clone, Copy)]
struct ClusterSoFar {
    id: u32,
    accesses: u32,
    bytes: u32,
}

/// Orders base operands as LLVM's numbers for operand kinds and registers do. Only the order among
/// accesses with different bases depends on it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum BaseKey {
    Physical { is_tuple: bool, is_vector: bool, halves: u16, first: u16 },
    Virtual(VirtualId),
    Immediate,
    FrameIndex(i32),
}

/// Clusters the accesses that have `kind`, which is [`Traits::LOAD`] or [`Traits::STORE`]. In order of address,
/// each offers its cluster to the next access that is free and independent of it, and to no other.
///
/// Models `BaseMemOpClusterMutation` (MachineScheduler.cpp).
pub fn cluster_mem_ops(
    editor: &mut DagEditor<'_>,
    target: &Target,
    profile: &SchedulerProfile,
    function: &Function,
    kind: Traits,
) {
    let max_dwords = function.attributes.cluster_dwords.unwrap_or(profile.cluster_dwords);
    let mut mem_ops = Vec::new();
    for (node, id) in editor.dag.instructions().filter(|&(_, id)| function[id].is(kind)) {
        if let Some(address) = alias::address(target, function, id) {
            mem_ops.push(MemOp { node, id, address, group: None, joined: None });
        }
    }
    // In a large region, LLVM no longer asks which accesses depend on each other.
    let is_fast = mem_ops.len() * editor.dag.size() / 1000 > profile.fast_cluster_threshold;
    if is_fast {
        for mem_op in &mut mem_ops {
            mem_op.group = chain_predecessor(editor.dag, function, mem_op.node, kind);
        }
    }
    mem_ops.sort_by_cached_key(|mem_op| {
        let bases: SmallVec<[_; 3]> = mem_op.address.bases.iter().map(|base| BaseKey::of(target, base)).collect();
        (mem_op.group, bases, mem_op.address.offset, mem_op.node)
    });
    for mut rest in mem_ops.chunk_by_mut(|a, b| a.group == b.group) {
        while let [first, later @ ..] = rest {
            let mut free = later.iter_mut().filter(|next| next.joined.is_none());
            if let Some(next) = free.find(|next| is_fast || editor.are_unordered(first.node, next.node)) {
                next.joined = join(editor, target, function, kind, max_dwords, first, next);
            }
            rest = later;
        }
    }
}

/// Adds `next` to the cluster that ends in `first`, if they share a base and it does not grow too large.
///
/// Models `SIInstrInfo::shouldClusterMemOps` (SIInstrInfo.cpp), and the edges that follow from it.
fn join(
    editor: &mut DagEditor<'_>,
    target: &Target,
    function: &Function,
    kind: Traits,
    max_dwords: u32,
    first: &MemOp,
    next: &MemOp,
) -> Option<ClusterSoFar> {
    let accesses = first.joined.map_or(1, |cluster| cluster.accesses) + 1;
    let bytes = first.joined.map_or(first.address.bytes, |cluster| cluster.bytes).saturating_add(next.address.bytes);
    // The mean access is rounded up to whole registers, so narrow loads count as much as dwords.
    let dwords = (bytes / accesses).div_ceil(4) * accesses;
    if dwords > max_dwords || !alias::share_base(target, function, (first.id, &first.address), (next.id, &next.address))
    {
        return None;
    }
    // The pair keeps the order of the code, whatever the order of the addresses.
    let (upper, lower) = (first.node.min(next.node), first.node.max(next.node));
    if !editor.try_order(upper, lower, DepKind::Cluster) {
        return None;
    }
    // Nothing that uses one load, or that one store needs, may come between the two.
    if kind == Traits::LOAD {
        for position in 0..editor.dag[upper].successors.len() {
            editor.try_order(lower, editor.dag[upper].successors[position].node, DepKind::Artificial);
        }
    } else {
        for position in 0..editor.dag[lower].predecessors.len() {
            editor.try_order(editor.dag[lower].predecessors[position].node, upper, DepKind::Artificial);
        }
    }
    let id = first.joined.map_or_else(|| editor.dag.new_cluster(), |cluster| cluster.id);
    editor.dag[upper].cluster = Some(id);
    editor.dag[lower].cluster = Some(id);
    Some(ClusterSoFar { id, accesses, bytes })
}

/// In fast clustering, accesses that wait for the same instruction are taken to be independent of each other.
///
/// Models `BaseMemOpClusterMutation::groupMemOps` (MachineScheduler.cpp).
fn chain_predecessor(dag: &Dag, function: &Function, node: NodeId, kind: Traits) -> Option<NodeId> {
    let chains =
        dag[node].predecessors.iter().filter(|edge| edge.reason != DepKind::Data && !edge.reason.is_artificial());
    // Stores may cluster across a load, so only another store parts them.
    let parts = |&earlier: &NodeId| kind == Traits::LOAD || function[dag.instruction(earlier)].is(Traits::STORE);
    chains.map(|edge| edge.node).find(parts)
}

impl BaseKey {
    fn of(target: &Target, base: &Operand) -> Self {
        match *base {
            Operand::Register(operand) => match operand.register {
                Register::Physical(register) => {
                    let file = target.registers.file_of(register).map(|file| target.registers.file(file));
                    Self::Physical {
                        is_tuple: register.halves > 2,
                        is_vector: file.is_some_and(|file| file.kind != FileKind::Scalar),
                        halves: register.halves,
                        first: register.first,
                    }
                }
                Register::Virtual(register) => Self::Virtual(register),
            },
            Operand::FrameIndex(slot) => Self::FrameIndex(slot),
            _ => Self::Immediate,
        }
    }
}
