//! Pairs the instructions of matched blocks.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::blocks::BlockMatches;
use super::signature::{Signature, keeps_registers};
use crate::program::{Function, InstId};
use crate::target::Class;

type Pairing = fn(&[Signature], &[Signature]) -> Vec<(InstId, InstId)>;

/// The positions at which one key occurs in each version.
#[derive(Default)]
struct Occurrences {
    earlier: Vec<usize>,
    later: Vec<usize>,
}

pub fn pair(earlier: &Function, later: &Function, blocks: &BlockMatches) -> Vec<(InstId, InstId)> {
    let with_registers = keeps_registers(earlier, later);
    let mut pairs = Vec::new();
    let mut paired_earlier = FxHashSet::default();
    let mut paired_later = FxHashSet::default();
    for found in &blocks.0 {
        let mut old = Signature::of_block(earlier, found.earlier, with_registers);
        let mut new = Signature::of_block(later, found.later, with_registers);
        let methods: &[Pairing] = if with_registers { &[by_registers, by_order] } else { &[by_order] };
        for method in methods {
            old.retain(|signature| !paired_earlier.contains(&signature.id));
            new.retain(|signature| !paired_later.contains(&signature.id));
            for (before, after) in method(&old, &new) {
                paired_earlier.insert(before);
                paired_later.insert(after);
                pairs.push((before, after));
            }
        }
    }
    pairs
}

fn occurrences(
    old: &[Signature],
    new: &[Signature],
    key: fn(&Signature) -> u64,
) -> IndexMap<(Class, u64), Occurrences> {
    let mut found = IndexMap::<_, Occurrences>::new();
    for (position, signature) in old.iter().enumerate() {
        found.entry((signature.class, key(signature))).or_default().earlier.push(position);
    }
    for (position, signature) in new.iter().enumerate() {
        found.entry((signature.class, key(signature))).or_default().later.push(position);
    }
    found
}

/// Across a scheduler. Instructions with the same operation and registers write the same register, so they
/// keep their order.
fn by_registers(old: &[Signature], new: &[Signature]) -> Vec<(InstId, InstId)> {
    let mut pairs = Vec::new();
    for ((class, _), found) in occurrences(old, new, |signature| signature.registers) {
        // Waits have no registers, and the compiler adds its own among them.
        if class != Class::Wait || found.earlier.len() == found.later.len() {
            pairs.extend(found.earlier.into_iter().zip(found.later).map(|(from, to)| (old[from].id, new[to].id)));
        }
    }
    pairs
}

/// Across allocation, which keeps the order. Where a stretch has as many of an operation afterwards as before,
/// those pair up in order, and cut the stretch into shorter ones.
fn by_order(old: &[Signature], new: &[Signature]) -> Vec<(InstId, InstId)> {
    let mut pairs = Vec::new();
    let mut stretches = vec![(old, new)];
    while let Some((old, new)) = stretches.pop() {
        let by_operation = anchors(old, new, |signature| signature.operation);
        let Some(anchors) = by_operation.or_else(|| anchors(old, new, |_| 0)) else { continue };
        let (mut old_start, mut new_start) = (0, 0);
        for (from, to) in anchors.earlier.into_iter().zip(anchors.later) {
            pairs.push((old[from].id, new[to].id));
            stretches.push((&old[old_start..from], &new[new_start..to]));
            (old_start, new_start) = (from + 1, to + 1);
        }
        stretches.push((&old[old_start..], &new[new_start..]));
    }
    pairs
}

/// The surest key that occurs equally often on both sides.
fn anchors(old: &[Signature], new: &[Signature], key: fn(&Signature) -> u64) -> Option<Occurrences> {
    let even = occurrences(old, new, key).into_iter().filter(|(_, found)| found.earlier.len() == found.later.len());
    // Allocation makes moves and spills, but no matrix instruction and no directive.
    let surest =
        even.max_by_key(|((class, _), found)| (matches!(class, Class::Matrix | Class::Directive), found.earlier.len()));
    surest.map(|(_, found)| found)
}
