//! How one release of LLVM schedules, as data from `profiles/`.
//!
//! A target describes a processor, and says which heuristics and mutations its backend uses. A
//! profile says which of those the release has, and which quirks come with them.

mod load;
mod strategies;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::strategies::IglpStrategy;

/// The release that is modelled where nothing names another.
pub const USUAL_RELEASE: u32 = 22;

/// The behaviour of one release of LLVM.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The format's version.
    version: u64,
    /// LLVM's major version.
    pub release: u32,
    pub scheduler: SchedulerProfile,
    pub iglp: IglpProfile,
    /// Built-in targets that the release lacks, or has only the beginnings of.
    #[serde(default)]
    pub unknown_processors: Vec<String>,
    /// Changes to built-in target files, by name, such as `scheduling/amdgpu` or `gfx950`: rules, mutations, stages
    /// and latencies, written as in a target file.
    #[serde(default)]
    pub targets: Map<String, Value>,
    /// The user's files that it is made of, each before the one that it extends, with what each says.
    #[serde(skip)]
    files: Vec<(PathBuf, Value)>,
    /// The built-in release that those extend.
    #[serde(skip)]
    base: Option<u32>,
}

/// What the release has of GCNSchedStrategy.cpp and the mutations. Each applies only where the target asks for it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SchedulerProfile {
    /// Whether the pending queue competes with the available one, as in `GCNSchedStrategy::tryPendingCandidate`.
    pub pending_candidates: bool,
    /// It does so only while the two queues hold no more than this: `-amdgpu-scheduler-pending-queue-limit`.
    pub pending_queue_limit: usize,
    /// The size of a cluster of accesses, where the function names none: `DefaultMemoryClusterDWordsLimit`.
    pub cluster_dwords: u32,
    /// Above so many thousand accesses times instructions, clustering skips reachability: `-fast-cluster-threshold`.
    pub fast_cluster_threshold: usize,
    /// The most steps through which a pointer is followed back to its object: `MaxLookupSearchDepth`.
    pub lookup_depth: u8,
    /// What the mutation of AMDGPUBarrierLatency.cpp puts between a load and a fence.
    pub fence_latency: FenceLatency,
    /// Whether a packed instruction waits only for the half of an operand that its `op_sel` names:
    /// `GCNSubtarget::getRealSchedDependency`.
    pub packed_reads_by_half: bool,
    /// Whether a debug instruction in a bundle counts as a cycle, as the other members do.
    pub debug_in_bundle_counts: bool,
    /// Whether dual issue spares a pair that would make one load wait for another: `loadsMayOverlap`.
    pub dual_issue_keeps_loads_apart: bool,
    /// Whether two halves are checked in their X and Y places, where a mask may share a port: `tryMatchVOPDPair`.
    pub dual_issue_checks_places: bool,
    /// Whether `access_limit` counts all accesses since it was last reached, and then puts all behind a barrier. If
    /// not, it counts those that are tracked, and puts half of them there.
    pub access_limit_clears_all: bool,
    /// Whether any member of a cluster continues it. If not, only the one at the far end of the last cluster edge.
    pub clusters_as_sets: bool,
    /// Whether the stages find the regions that limit occupancy from their pressure. If not, they go by a mark that
    /// each attempt sets and each lost wave clears, `RegionsWithMinOcc`, and the `unclustered` stage aims at one more
    /// wave even if it takes no region.
    pub limiting_regions_by_pressure: bool,
    /// How the `rematerialize` stage chooses.
    pub remat: RematChoice,
    /// Whether `in-order` sees no spilling while the two vector files together have room.
    pub remat_combines_files: bool,
    /// Whether the hazard recognizer learns of an instruction after the stall before it. If not, that stall counts
    /// towards the wait states behind it.
    pub stalls_precede_hazards: bool,
    /// Whether registers that may live in either vector file have a peak of their own, which adds to that of the others.
    pub either_file_peaks_apart: bool,
    /// Whether a workgroup's size and LDS bound the waves that a function may aim at: `getEffectiveWavesPerEU`.
    pub groups_limit_waves: bool,
    /// Whether `amdgpu-agpr-alloc` divides the two vector files. If not, a kernel that has accumulators gives them half.
    pub accumulators_by_attribute: bool,
    /// Whether `GCNPostScheduleDAGMILive::schedule` leaves the other mutations off after a region with groups.
    pub post_ra_exclusion_persists: bool,
}

/// The forms of `PreRARematStage` (GCNSchedStrategy.cpp).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RematChoice {
    /// Vector constants with one use in another block, and only if that gains a wave.
    Constants,
    /// The first defs with one use in another region that end spilling or gain a wave.
    InOrder,
    /// The best of those by block frequency and effect, in rounds.
    Scored,
}

/// How slow a load looks to a fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FenceLatency {
    /// The release lacks the mutation.
    None,
    /// The target's `scheduling.fences.load_latency`.
    Fixed,
    /// The load's own latency.
    OfLoad,
}

/// The release's AMDGPUIGroupLP.cpp.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IglpProfile {
    /// Those that `iglp_opt` can name.
    pub strategies: Vec<IglpStrategy>,
    /// Whether a mask with an ALU bit turns down an ALU instruction that loads or stores, whatever its other bits.
    /// If not, it takes it.
    pub alu_masks_reject_memory: bool,
    /// Whether LDS DMA has the mask bit 0x800, and counts as `ds` as well as `vmem`.
    pub lds_dma_bit: bool,
    /// Whether inline assembly joins groups, by a guess from its operands.
    pub classifies_inline_asm: bool,
    /// Whether a `sched_group_barrier` adds itself to its group's unsigned size, so that -1 wraps to no room.
    pub size_counts_barrier: bool,
    /// `DenseMap`'s hash of a sync id, which decides the order in which pipelines are solved.
    pub sync_id_hash_multiplier: u32,
    /// Whether, within the unclustered stage, a strategy's top-down direction also holds for later regions.
    pub direction_persists: bool,
    /// Whether the greedy cost, which bounds the exact search, counts the last group tried and not the one chosen.
    pub greedy_cost_is_last_tried: bool,
    /// Whether the greedy solver's prices take in the order that all its choices so far imply. If not, only the first
    /// choice that implies any counts.
    pub greedy_links_every_choice: bool,
    /// Whether a group above the bound ends a branch of the exact search, before leaving the instruction out is tried.
    pub costly_group_ends_branch: bool,
    pub single_wave_gemm: SingleWaveProfile,
    pub exp_interleave: ExpInterleaveProfile,
}

/// The release's `MFMASmallGemmSingleWaveOpt`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SingleWaveProfile {
    /// Whether each region adds to the static counts of LDS writes, instead of replacing them.
    pub counts_accumulate: bool,
    /// Whether two writes can share a global or flat load, and not only a buffer load.
    pub pairs_by_flat_loads: bool,
}

/// The release's `MFMAExpInterleaveOpt`. It knows instructions by exact opcode, so another encoding is not one of them.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpInterleaveProfile {
    pub fmas: Vec<String>,
    pub converts: Vec<String>,
    /// Besides those that the target marks as `permute`.
    pub packs: Vec<String>,
    pub adds: Vec<String>,
    /// The analysis takes an exp with this many edges out for the one that rescales the accumulators.
    pub rescaling_successors: usize,
    /// The groups do so for an exp with this many readers.
    pub rescaling_readers: usize,
}

impl IglpProfile {
    /// The strategy that an `iglp_opt` with this operand names. Models `createIGLPStrategy` (AMDGPUIGroupLP.cpp).
    pub fn strategy(&self, id: i64) -> Option<IglpStrategy> {
        self.strategies.iter().copied().find(|strategy| strategy.id() == id)
    }
}
