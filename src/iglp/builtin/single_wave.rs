//! `iglp_opt(1)`: a GEMM loop for one wave per SIMD.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{Basis, Context, count, counts};
use crate::dag::NodeId;
use crate::iglp::plan::Builder;
use crate::iglp::rule::{Relation, Rule};
use crate::iglp::view::View;
use crate::iglp::{SchedGroupMask, SchedulingPhase};
use crate::reuse::Counts;

const ANALYSIS: &str = "iglp-single-wave-gemm";
const WRITES: &str = "ds_writes";
const PERMUTED: &str = "ds_writes_with_permute";
const SHARING: &str = "ds_writes_sharing_loads";

pub fn plan(groups: &mut Builder<'_, '_>, context: &mut Context<'_>) -> Basis {
    let Context { view, site, .. } = *context;
    let recalled = if context.entry == SchedulingPhase::Initial { None } else { context.store.recall(ANALYSIS, site) };
    let reading = recalled.unwrap_or_else(|| {
        let (found, work) = analyse(view);
        context.store.publish(ANALYSIS, site, found, work, &[WRITES, SHARING])
    });
    let shape = |counts: &Counts| [WRITES, PERMUTED, SHARING].map(|name| count(counts, name));
    add_groups(groups, view, shape(&reading.used));
    let stale = shape(&reading.used) != shape(&reading.own);
    context.basis(ANALYSIS, reading, stale)
}

/// The work is the number of nodes and edges visited.
fn analyse(view: &View<'_>) -> (Counts, u64) {
    let writes: Vec<NodeId> =
        view.all(SchedGroupMask::DS_WRITE).filter(|&node| !view.is(node, SchedGroupMask::DS_READ)).collect();
    let permutes = |write: NodeId| view.predecessors(write).filter(|&node| view.is_permute(node));
    let permuted: Vec<NodeId> = writes.iter().copied().filter(|&write| permutes(write).next().is_some()).collect();
    let mut work = view.dag.size() + writes.iter().map(|&write| view.predecessors(write).count()).sum::<usize>();

    // A load follows a permute because it refills the permute's input for the next iteration. Two
    // writes pair up if all the loads behind the second are already behind another.
    let mut owners = FxHashMap::default();
    let mut paired: Vec<NodeId> = Vec::new();
    for &write in &permuted {
        let mut partner = None;
        let mut has_own_load = false;
        for permute in permutes(write) {
            if partner.is_some_and(|partner| paired.contains(&partner)) {
                break;
            }
            work += view.successors(permute).count();
            for load in view.successors(permute).filter(|&node| view.is(node, SchedGroupMask::VMEM_READ)) {
                match owners.get(&load).filter(|_| !has_own_load) {
                    Some(&owner) => {
                        partner = Some(owner);
                        if paired.contains(&owner) {
                            has_own_load = true;
                            break;
                        }
                    }
                    None => {
                        has_own_load = true;
                        owners.insert(load, write);
                    }
                }
            }
        }
        if let Some(partner) = partner.filter(|_| !has_own_load) {
            paired.extend([partner, write]);
        }
    }
    (counts([(WRITES, writes.len()), (PERMUTED, permuted.len()), (SHARING, paired.len())]), work as u64)
}

#[derive(Clone, Copy)]
enum Step {
    Matrix,
    Read,
    Permutes,
    PermutedWrite,
    Write,
    Loads,
    /// The loads that refill the permutes of the write this many groups back.
    LoadsBehind(i64),
}

fn add_groups(groups: &mut Builder<'_, '_>, view: &View<'_>, [writes, permuted, sharing]: [usize; 3]) {
    use Step::*;

    groups.run_in_order_made(true);
    groups.watch(view.select(|node| view.is_permute(node)), view.matching(SchedGroupMask::DS_WRITE));
    if permuted > 0 {
        for _ in view.all(SchedGroupMask::MFMA) {
            groups.add(SchedGroupMask::MFMA, 1, []);
            groups.add(SchedGroupMask::VALU, 2, []);
        }
    }

    groups.sync = 1;
    groups.add(SchedGroupMask::DS_READ, 4, [Rule::Precedes(view.set_of(view.all(SchedGroupMask::MFMA).take(4)))]);
    let shared_write = [Permutes, PermutedWrite, Matrix];
    let phases: [(usize, &[Step]); 5] = [
        (1, &[Matrix]),
        (view.all(SchedGroupMask::DS_READ).count().saturating_sub(4), &[Read, Matrix]),
        (permuted.saturating_sub(sharing), &[Permutes, PermutedWrite, LoadsBehind(1), Matrix, LoadsBehind(3), Matrix]),
        (writes.saturating_sub(permuted), &[Write, Loads, Matrix]),
        (sharing, &[&shared_write[..], &shared_write, &[LoadsBehind(2), Matrix, LoadsBehind(4), Matrix]].concat()),
    ];
    for step in phases.into_iter().flat_map(|(times, steps)| std::iter::repeat_n(steps, times).flatten()) {
        let one_load_wide = Rule::WithinBits(128);
        match *step {
            Matrix => groups.add(SchedGroupMask::MFMA, 1, []),
            Read => groups.add(SchedGroupMask::DS_READ, 1, []),
            Permutes => groups.add(SchedGroupMask::VALU, 4, [Rule::PermutesFor(RefCell::default())]),
            PermutedWrite => groups.add(SchedGroupMask::DS_WRITE, 1, [Rule::Related(-1, Relation::Successor)]),
            Write => groups.add(SchedGroupMask::DS_WRITE, 1, []),
            Loads => groups.add(SchedGroupMask::VMEM_READ, 4, [one_load_wide]),
            LoadsBehind(distance) => {
                groups.add(
                    SchedGroupMask::VMEM_READ,
                    4,
                    [Rule::AfterPermutesOf(-distance, RefCell::default()), one_load_wide],
                );
            }
        }
    }
}
