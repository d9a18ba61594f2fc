//! Which heuristics, mutations and stages a target's schedulers use.

use std::num::NonZeroU8;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Pattern;

/// How a target is scheduled.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Scheduling {
    /// The scheduler before register allocation.
    pub pre_ra: SchedPass,
    /// The scheduler after register allocation.
    pub post_ra: SchedPass,
    /// What `amdgpu-sched-strategy` can put in the place of `pre_ra` and `reentry`, by name.
    pub strategies: IndexMap<String, SchedStrategy>,
    /// The one for a function without that attribute: `-amdgpu-sched-strategy`.
    pub strategy: Option<String>,
    /// The function attribute that may choose another direction after allocation.
    pub post_ra_direction_attribute: Option<String>,
    /// The stages that may take a region again before allocation, in order.
    pub reentry: Vec<SchedStage>,
    /// How register pressure steers the scheduler before allocation.
    pub pressure: PressureModel,
    /// An instruction that writes one of these registers ends a region.
    pub boundary_registers: Vec<String>,
    /// Registers that stand for a wait counter. A dependence through one takes a cycle, unless a wait awaits a transfer.
    pub counter_registers: Vec<String>,
    /// Whether parts of a virtual register have dependences and live ranges of their own: `ShouldTrackLaneMasks`.
    pub track_lanes: bool,
    /// The available queue holds no more than this, and the others are pending: `-misched-limit`.
    pub ready_limit: usize,
    /// At this many tracked accesses, the later half is put behind the barrier chain: `-dag-maps-huge-region`.
    pub access_limit: usize,
    /// The figures of the `fence_latency` mutation.
    pub fences: Fences,
    /// The figures of the `decoder_groups` picker.
    pub decoder: DecoderModel,
    /// The opcodes of the `pair_dual_issue` mutation.
    pub dual_issue: DualIssue,
    /// Instructions whose result depends on which lanes are active, and so are never rematerialised.
    pub lane_dependent: Pattern,
    /// Function attributes, each with the values that make llc use another scheduler than this one.
    pub unmodelled: IndexMap<String, Vec<String>>,
}

/// One list scheduler.
///
/// Models a `MachineSchedStrategy` with its `MachineSchedPolicy` (MachineScheduler.h).
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Pass")]
pub struct SchedPass {
    /// What picks the next instruction.
    pub picker: Picker,
    /// The end, or ends, from which the order grows.
    pub direction: SchedDirection,
    /// The first of these that tells two ready instructions apart decides between them.
    pub rules: Vec<CandReason>,
    /// If not empty, pending instructions compete too, by these rules alone: `tryPendingCandidate`.
    pub pending_rules: Vec<CandReason>,
    /// Applied to each DAG, in order.
    pub mutations: Vec<DagMutation>,
    /// Whether `iglp_opt` or `sched_group_barrier` in a region switches the other mutations off.
    pub directives_exclude_mutations: bool,
    /// Whether they then stay off for the rest of the function, as after allocation in LLVM 22.
    pub exclusion_persists: bool,
}

/// Another scheduler before allocation. It takes each region once, and has the rest of its settings from `pre_ra`.
///
/// Models a case of `GCNTargetMachine::createMachineScheduler` (AMDGPUTargetMachine.cpp).
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SchedStrategy {
    /// What picks the next instruction.
    pub picker: Picker,
    /// As a pass has them.
    pub rules: Vec<CandReason>,
    /// In order. Only those that `pre_ra` has too are applied.
    pub mutations: Vec<DagMutation>,
}

/// What picks the next instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Picker {
    /// The pass's `rules`.
    #[default]
    Rules,
    /// The cost of breaking a decoder group, as on SystemZ after allocation.
    DecoderGroups,
    /// The critical path, then Sethi-Ullman numbers, from the bottom: `GCNILPScheduler`. Only for a strategy.
    Ilp,
    /// Nothing: the pass is skipped.
    Off,
}

/// The end, or ends, from which an order grows.
///
/// Models `MISched::Direction` (MachineScheduler.h).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Direction")]
pub enum SchedDirection {
    /// From the first instruction on.
    #[default]
    TopDown,
    /// From the last instruction back.
    BottomUp,
    /// From whichever end has the better candidate.
    Both,
}

/// A reason to prefer one ready instruction to another.
///
/// Models `GenericSchedulerBase::CandReason` (MachineScheduler.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Rule")]
pub enum CandReason {
    /// Keep copies next to the physical register that they serve: `PhysReg`.
    PhysicalRegister,
    /// Stay within the registers that exist: `RegExcess`.
    ExcessPressure,
    /// Stay within the registers that keep the occupancy, or below the worst pressure so far: `RegCritical`.
    CriticalPressure,
    /// Shorten the longest path, in a loop whose iterations cannot overlap enough to hide it:
    /// `IsAcyclicLatencyLimited`.
    LoopLatency,
    /// Wait less for operands: `Stall`.
    Stall,
    /// Continue the cluster that was just begun: `Cluster`.
    Cluster,
    /// Break fewer weak edges: `Weak`.
    WeakEdges,
    /// Stay below the pressure of the original order: `RegMax`.
    RegionPressure,
    /// Spare the unit that limits this zone: `ResourceReduce`.
    CriticalUnit,
    /// Use the unit that limits the rest of the region: `ResourceDemand`.
    DemandedUnit,
    /// Shorten the longest path, if it limits the region: `tryLatency`.
    Latency,
    /// Shorten the longest path, whether or not it limits the region.
    AnyLatency,
    /// Put a load above what has under a tenth of its latency.
    LongLoad,
    /// Waste fewer decoder slots. Only the `decoder_groups` picker knows this rule.
    DecoderGroup,
    /// Keep the original order: `NodeOrder`.
    Order,
}

/// A change to the DAG before it is scheduled.
///
/// Models `ScheduleDAGMutation` (ScheduleDAGMutation.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Mutation")]
pub enum DagMutation {
    /// Keep loads from neighbouring addresses together: `LoadClusterMutation`.
    ClusterLoads,
    /// Keep stores to neighbouring addresses together: `StoreClusterMutation`.
    ClusterStores,
    /// The order that directives ask for: `IGroupLPDAGMutation`.
    Iglp,
    /// Keep a carry or mask next to its user: `MacroFusion`.
    FuseConditions,
    /// Keep together two instructions that can issue as one: `VOPDPairingMutation`.
    PairDualIssue,
    /// Make loads look slow to a fence, and a barrier's signal to its wait: `BarrierLatency`.
    FenceLatency,
    /// Order the users of a copy's two registers so that both can be one: `CopyConstrain`.
    ConstrainCopies,
}

/// One pass over a function's regions.
///
/// Models `GCNSchedStageID` (GCNSchedStrategy.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Stage")]
pub enum SchedStage {
    /// Every region, once, before allocation: `OccInitialScheduleStage`.
    Initial,
    /// Regions under high pressure, without clusters and with tighter limits: `UnclusteredHighRPStage`.
    Unclustered,
    /// Regions under high pressure, once the function has lost occupancy anyway: `ClusteredLowOccStage`.
    LowOccupancy,
    /// Regions that gain from rematerialising cheap defs at their one use: `PreRARematStage`.
    Rematerialize,
    /// Every region, once, after allocation.
    PostRa,
}

/// How register pressure steers the scheduler.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PressureModel {
    /// If present, limits follow from the occupancy, and an order that loses it is reverted.
    pub occupancy: Option<OccupancyMargins>,
    /// What is counted. A later set is the safer one to raise. Sets after the eighth are ignored.
    pub sets: Vec<PressureSet>,
    /// Smaller regions are scheduled without regard to pressure.
    pub smallest_region: usize,
    /// Whether candidates are judged by the lanes that are really live: `-amdgpu-use-amdgpu-trackers`.
    pub gcn_trackers: bool,
}

/// The constants of scheduling for occupancy.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OccupancyMargins {
    /// Registers taken off each limit: `ErrorMargin`.
    pub margin: u16,
    /// Further registers taken off in the `unclustered` stage: `HighRPSGPRBias` and `HighRPVGPRBias`.
    pub unclustered_margin: u16,
    /// Vector registers count as in excess only from this close to their limit: `MaxVGPRPressureInc`.
    pub vector_lookahead: u16,
    /// A memory-bound function may drop to this many waves: `getMinAllowedOccupancy`.
    pub memory_bound_waves: u16,
    /// Percentage points of stall by which the `unclustered` stage may make a region worse: `ScheduleMetricBias`.
    pub stall_allowance: u16,
    /// Spilled scalar registers that fit into one vector register.
    pub wave_size: u16,
}

/// Registers that are counted together.
///
/// Models a pressure set of `TargetRegisterInfo` (TargetRegisterInfo.h).
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PressureSet {
    /// Counts the registers of this file, but no class that may also live in another.
    pub file: String,
    /// If not empty, counts only the classes that share a rule with one of these, each with this weight.
    pub classes: IndexMap<String, u8>,
    /// If not empty, counts only these physical registers.
    pub physical: Pattern,
    /// Special registers that count too.
    pub also: Vec<String>,
    /// Counts each half of a register, rather than each register.
    pub by_halves: bool,
    /// Above this the set is in excess, unless limits follow from the occupancy.
    pub limit: u16,
}

/// What the compiler believes of a core that decodes in groups.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DecoderModel {
    /// The size of a group.
    pub group: GroupShape,
    /// A unit with more cycles of work than this before it is spared.
    pub backlog_limit: u16,
}

/// Latencies that exist only to keep instructions apart.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fences {
    /// From a load to a fence.
    pub load_latency: u16,
    /// From a barrier's signal to its wait.
    pub signal_latency: u16,
    /// Fences of these scopes add nothing.
    pub narrow_scopes: Vec<String>,
}

/// Pairs of vector instructions that can issue as one.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DualIssue {
    /// Opcodes that can be either half of a pair.
    pub either: Pattern,
    /// Opcodes that can be the second half only.
    pub second: Pattern,
    /// Opcodes with a literal that is never inline.
    pub with_literal: Pattern,
    /// Two of these may read from the same bank.
    pub shared_sources: Pattern,
    /// For the result and each source, the number of register banks; the halves need different ones.
    pub banks: Vec<u16>,
    /// Whether both halves may read one and the same register.
    pub same_sources: bool,
    /// A second encoding of pairs, VOPD3.
    pub long: Option<LongDualIssue>,
}

/// Pairs with a third source, a mask in any scalar register and negated sources, but no literal. Their opcodes need roles.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LongDualIssue {
    /// Opcodes that can be either half of a pair.
    pub either: Pattern,
    /// Opcodes that can be the first half only.
    pub first: Pattern,
    /// Opcodes that can be the second half only.
    pub second: Pattern,
    /// Opcodes that pair only where their third source is zero.
    pub without_third_source: Pattern,
    /// For the result and each source, the number of register banks.
    pub banks: Vec<u16>,
}

/// How many micro-ops are decoded together.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupShape {
    /// In an ordinary group.
    pub slots: NonZeroU8,
    /// In a group that holds an instruction with four register operands.
    pub slots_with_four_registers: NonZeroU8,
}

impl Default for GroupShape {
    fn default() -> Self {
        Self { slots: NonZeroU8::MIN, slots_with_four_registers: NonZeroU8::MIN }
    }
}

/// A target's further sets are not tracked.
pub const MAX_PRESSURE_SETS: usize = 8;
