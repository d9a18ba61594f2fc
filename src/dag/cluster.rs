//! Keeps accesses to neighbouring addresses together.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Editor, NodeId, Reason};
use crate::alias::{self, Address};
use crate::program::{Function, InstId, Operand, Register};
use crate::target::{FileKind, Target, Traits};

/// The size of a cluster where the function names none.
const DEFAULT_DWORDS: u32 = 8;
/// Above this product of accesses and instructions LLVM no longer asks which accesses depend on each other.
const HASTY_PRODUCT: usize = 1_001_000;

struct Member {
    node: NodeId,
    id: InstId,
    address: Address,
    /// Once it has joined an earlier member: the accesses and the bytes up to and including it.
    joined: Option<(u32, u32)>,
    cluster: Option<u32>,
}

/// Clusters the accesses that have `kind`, which is [`Traits::LOAD`] or [`Traits::STORE`].
pub fn cluster_accesses(editor: &mut Editor<'_>, target: &Target, function: &Function, kind: Traits) {
    let accesses = editor.dag.instructions().filter(|&(_, id)| function[id].is(kind));
    let mut members: Vec<Member> = accesses
        .filter_map(|(node, id)| {
            Some(Member { node, id, address: alias::address(target, function, id)?, joined: None, cluster: None })
        })
        .collect();
    let is_hasty = members.len() * editor.dag.size() >= HASTY_PRODUCT;
    let groups: Vec<Option<NodeId>> =
        editor.dag.ids().map(|node| is_hasty.then(|| ordered_after(editor, function, node, kind)).flatten()).collect();
    members.sort_by_cached_key(|member| {
        let bases: SmallVec<[_; 3]> = member.address.bases.iter().map(|base| sort_key(target, base)).collect();
        (groups[member.node.index()], bases, member.address.offset, member.node)
    });
    for group in members.chunk_by_mut(|a, b| groups[a.node.index()] == groups[b.node.index()]) {
        for position in 1..group.len() {
            let (earlier, later) = group.split_at_mut(position);
            let first = &mut earlier[position - 1];
            let next = later.iter_mut().find(|next| {
                next.joined.is_none()
                    && (is_hasty || !editor.reaches(first.node, next.node) && !editor.reaches(next.node, first.node))
            });
            if let Some(next) = next {
                join(editor, function, kind, first, next);
            }
        }
    }
}

fn join(editor: &mut Editor<'_>, function: &Function, kind: Traits, first: &mut Member, next: &mut Member) {
    let (count, bytes) = first.joined.unwrap_or((1, first.address.bytes));
    let (count, bytes) = (count + 1, bytes.saturating_add(next.address.bytes));
    let dwords = (bytes / count).div_ceil(4) * count;
    let (upper, lower) = (first.node.min(next.node), first.node.max(next.node));
    let fits = dwords <= function.attributes.cluster_dwords.unwrap_or(DEFAULT_DWORDS)
        && alias::share_base(function, (first.id, &first.address), (next.id, &next.address));
    if !fits || !editor.try_order(upper, lower, Reason::Cluster) {
        return;
    }
    // Nothing that uses one load, or that one store needs, may come between the two.
    if kind == Traits::LOAD {
        for position in 0..editor.dag[upper].successors.len() {
            editor.try_order(lower, editor.dag[upper].successors[position].node, Reason::Artificial);
        }
    } else {
        for position in 0..editor.dag[lower].predecessors.len() {
            editor.try_order(editor.dag[lower].predecessors[position].node, upper, Reason::Artificial);
        }
    }
    let cluster = *first.cluster.get_or_insert_with(|| editor.dag.new_cluster());
    (next.joined, next.cluster) = (Some((count, bytes)), Some(cluster));
    editor.dag[upper].cluster = Some(cluster);
    editor.dag[lower].cluster = Some(cluster);
}

/// In haste, accesses that wait for the same instruction are taken to be independent of each other.
fn ordered_after(editor: &Editor<'_>, function: &Function, node: NodeId, kind: Traits) -> Option<NodeId> {
    let stores = |node: NodeId| editor.dag[node].instruction.is_some_and(|id| function[id].is(Traits::STORE));
    let orders = editor.dag[node].predecessors.iter().filter(|edge| edge.reason != Reason::Data);
    let mut real = orders.filter(|edge| !edge.reason.is_artificial()).map(|edge| edge.node);
    real.find(|&earlier| kind == Traits::LOAD || stores(earlier))
}

/// LLVM's numbering: single physical registers, tuples, virtual registers, immediates, stack slots.
fn sort_key(target: &Target, base: &Operand) -> (u8, u8, i64) {
    match *base {
        Operand::Register(operand) => match operand.register {
            Register::Physical(register) => {
                let file = target.registers.file_of(register).map(|file| &target.registers.files[usize::from(file.0)]);
                let is_vector = file.is_some_and(|file| file.kind != FileKind::Scalar);
                let number = i64::from(register.halves) << 16 | i64::from(register.first);
                (u8::from(register.halves > 2), u8::from(is_vector), number)
            }
            Register::Virtual(register) => (2, 0, register.index() as i64),
        },
        Operand::FrameIndex(slot) => (4, 0, slot.into()),
        _ => (3, 0, 0),
    }
}
