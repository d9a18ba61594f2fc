//! `iglp_opt(1)`: a GEMM loop for one wave per SIMD. Models `MFMASmallGemmSingleWaveOpt` (AMDGPUIGroupLP.cpp).

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{StrategyBasis, StrategyContext, count, counts};
use crate::dag::NodeId;
use crate::iglp::builder::{GroupDirection, StrategyGroups};
use crate::iglp::mask::SchedGroupMask;
use crate::iglp::options::SchedulingPhase;
use crate::iglp::region::IglpRegion;
use crate::iglp::rule::{InstructionRule, MemberRelation};
use crate::reuse::Counts;
use crate::target::Traits;

const ANALYSIS: &str = "iglp-single-wave-gemm";
const WRITES: &str = "ds_writes";
const PERMUTED: &str = "ds_writes_with_permute";
const PAIRED: &str = "ds_writes_sharing_loads";
/// The LDS reads that go first, for as many matrix instructions.
const FIRST_READS: usize = 4;
/// A group of loads moves no more than the widest single load.
const LOAD_BITS: u32 = 128;

/// The LDS writes that shape the groups. Models the statics `DSWCount`, `DSWWithPermCount` and
/// `DSWWithSharedVMEMCount`. Where they come from several regions, a part may exceed the whole.
#[derive(Clone, Copy, PartialEq, Eq)]
struct DsWriteCounts {
    all: usize,
    /// Those that a permute feeds.
    permuted: usize,
    /// Those of the permuted ones that share their loads with another.
    paired: usize,
}

impl DsWriteCounts {
    fn new(counts: &Counts) -> Self {
        Self { all: count(counts, WRITES), permuted: count(counts, PERMUTED), paired: count(counts, PAIRED) }
    }
}

pub fn add_groups(groups: &mut StrategyGroups<'_, '_>, context: StrategyContext<'_>) -> StrategyBasis {
    let StrategyContext { region, site, phase, .. } = context;
    let recalled = if phase == SchedulingPhase::Initial { None } else { context.store.recall(ANALYSIS, site) };
    let carried = recalled.unwrap_or_else(|| {
        let (found, work) = analyse(region);
        let summed: &[&str] = if region.profile.single_wave_gemm.counts_accumulate { &[WRITES, PAIRED] } else { &[] };
        context.store.publish(ANALYSIS, site, found, work, summed)
    });
    let writes = DsWriteCounts::new(&carried.used);
    lay_out(groups, region, writes);
    let stale = writes != DsWriteCounts::new(&carried.own);
    context.conclude(ANALYSIS, carried, stale)
}

/// The counts, and the work that they took: the number of nodes and edges visited.
fn analyse(region: &IglpRegion<'_>) -> (Counts, u64) {
    // An LDS atomic both reads and writes, and counts as a read.
    let writes: Vec<NodeId> =
        region.all(SchedGroupMask::DS_WRITE).filter(|&node| !region.is(node, SchedGroupMask::DS_READ)).collect();
    let mut work = region.dag.size();
    let mut permuted = 0;
    let mut pairing = WritePairing::default();
    let takes_flat = region.profile.single_wave_gemm.pairs_by_flat_loads;
    let is_load = |&node: &NodeId| {
        region.is(node, SchedGroupMask::VMEM_READ) && (takes_flat || !region.instruction(node).is(Traits::FLAT))
    };
    for &write in &writes {
        work += region.predecessors(write).count();
        let permutes = region.predecessors(write).filter(|&node| region.is_permute(node));
        permuted += usize::from(permutes.clone().next().is_some());
        // A load follows a permute because it refills the permute's input for the next iteration.
        let successors = permutes.flat_map(|permute| {
            work += region.successors(permute).count();
            region.successors(permute)
        });
        pairing.add(write, successors.filter(is_load));
    }
    (counts([(WRITES, writes.len()), (PERMUTED, permuted), (PAIRED, pairing.paired.len())]), work as u64)
}

/// Pairs the LDS writes that store parts of the same global loads. Writes are taken in region order.
///
/// A load is *available* while the write that owns it has no partner.
/// - A write whose loads are all available pairs with the owner of the last one.
/// - Otherwise its first load that is not available decides. If that has no owner, the write becomes the owner of it
///   and of all its later loads. If its owner has a partner, the write gets nothing.
#[derive(Default)]
struct WritePairing {
    /// From load to write.
    owners: FxHashMap<NodeId, NodeId>,
    paired: FxHashSet<NodeId>,
}

impl WritePairing {
    fn add(&mut self, write: NodeId, loads: impl Iterator<Item = NodeId>) {
        let mut loads = loads.peekable();
        let mut last_available = None;
        while let Some(load) = loads.next_if(|load| self.is_available(load)) {
            last_available = Some(load);
        }
        match (loads.peek(), last_available) {
            (None, Some(last)) => self.paired.extend([self.owners[&last], write]),
            (Some(load), _) if !self.owners.contains_key(load) => self.owners.extend(loads.map(|load| (load, write))),
            _ => {}
        }
    }

    fn is_available(&self, load: &NodeId) -> bool {
        self.owners.get(load).is_some_and(|owner| !self.paired.contains(owner))
    }
}

/// The kinds of group in the main pipeline.
#[derive(Clone, Copy)]
enum GemmGroup {
    Mfma,
    Read,
    Permutes,
    /// The write that the permutes just before it feed.
    PermutedWrite,
    Write,
    Loads,
    /// The loads that refill the permutes of the write this many groups back.
    Refills(i64),
}

fn lay_out(groups: &mut StrategyGroups<'_, '_>, region: &IglpRegion<'_>, writes: DsWriteCounts) {
    use GemmGroup::*;

    groups.set_direction(GroupDirection::TopDown);
    groups.watch(region.select(|node| region.is_permute(node)), region.matching(SchedGroupMask::DS_WRITE));
    // With permutes there is enough vector arithmetic for a pipeline of its own between the matrix instructions.
    if writes.permuted > 0 {
        for _ in region.all(SchedGroupMask::MFMA) {
            groups.add(SchedGroupMask::MFMA, 1, []);
            groups.add(SchedGroupMask::VALU, 2, []);
        }
    }

    groups.sync = 1;
    let first_mfmas = region.set_of(region.all(SchedGroupMask::MFMA).take(FIRST_READS));
    groups.add(SchedGroupMask::DS_READ, FIRST_READS, [InstructionRule::Precedes(first_mfmas)]);
    let reads = region.all(SchedGroupMask::DS_READ).count();
    let sections: [(usize, &[GemmGroup]); 5] = [
        (1, &[Mfma]),
        (reads.saturating_sub(FIRST_READS), &[Read, Mfma]),
        (writes.permuted.saturating_sub(writes.paired), &[Permutes, PermutedWrite, Refills(1), Mfma, Refills(3), Mfma]),
        (writes.all.saturating_sub(writes.permuted), &[Write, Loads, Mfma]),
        // A whole pair's groups for each write of a pair: twice as many as can be filled.
        (
            writes.paired,
            &[Permutes, PermutedWrite, Mfma, Permutes, PermutedWrite, Mfma, Refills(2), Mfma, Refills(4), Mfma],
        ),
    ];
    for (times, section) in sections {
        for kind in std::iter::repeat_n(section, times).flatten() {
            kind.add_to(groups);
        }
    }
}

impl GemmGroup {
    fn add_to(self, groups: &mut StrategyGroups<'_, '_>) {
        use InstructionRule::{AfterPermutesOf, PermutesFor, Related, WithinBits};

        match self {
            Self::Mfma => groups.add(SchedGroupMask::MFMA, 1, []),
            Self::Read => groups.add(SchedGroupMask::DS_READ, 1, []),
            Self::Permutes => groups.add(SchedGroupMask::VALU, 4, [PermutesFor(RefCell::default())]),
            Self::PermutedWrite => groups.add(SchedGroupMask::DS_WRITE, 1, [Related(-1, MemberRelation::Successor)]),
            Self::Write => groups.add(SchedGroupMask::DS_WRITE, 1, []),
            Self::Loads => groups.add(SchedGroupMask::VMEM_READ, 4, [WithinBits(LOAD_BITS)]),
            Self::Refills(distance) => {
                let rules = [AfterPermutesOf(-distance, RefCell::default()), WithinBits(LOAD_BITS)];
                groups.add(SchedGroupMask::VMEM_READ, 4, rules);
            }
        }
    }
}
