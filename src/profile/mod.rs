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
    /// Whether there is the mutation of AMDGPUBarrierLatency.cpp.
    pub barrier_latency: bool,
    /// Whether `GCNPostScheduleDAGMILive::schedule` leaves the other mutations off after a region with groups.
    pub post_ra_exclusion_persists: bool,
}

/// The release's AMDGPUIGroupLP.cpp.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IglpProfile {
    /// Those that `iglp_opt` can name.
    pub strategies: Vec<IglpStrategy>,
    /// Whether a mask with an ALU bit turns down an ALU instruction that loads or stores, whatever its other bits.
    pub alu_masks_reject_memory: bool,
    /// Whether a `sched_group_barrier` adds itself to its group's unsigned size, so that -1 wraps to no room.
    pub size_counts_barrier: bool,
    /// `DenseMap`'s hash of a sync id, which decides the order in which pipelines are solved.
    pub sync_id_hash_multiplier: u32,
    /// Whether, within the unclustered stage, a strategy's top-down direction also holds for later regions.
    pub direction_persists: bool,
    /// Whether the greedy cost, which bounds the exact search, counts the last group tried and not the one chosen.
    pub greedy_cost_is_last_tried: bool,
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
