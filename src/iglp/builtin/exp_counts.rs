//! What `iglp_opt(2)` measures: how exps feed matrix instructions through converts and packs.
//!
//! Models `MFMAExpInterleaveOpt::analyzeDAG` (AMDGPUIGroupLP.cpp). The first exp that reaches an MFMA is taken as a
//! sample, and all others are assumed to be like it. A count is absent where what it describes does not exist. That
//! matters, because LLVM's statics then keep what an earlier region wrote.

use cranelift_entity::EntityRef;
use indexmap::IndexSet;

use super::context::{count, counts};
use crate::dag::{NodeBitSet, NodeId, Reachability};
use crate::iglp::mask::SchedGroupMask;
use crate::iglp::options::SchedulingPhase;
use crate::iglp::record::Precondition;
use crate::iglp::region::{IglpRegion, NodeSet};
use crate::reuse::Counts;

const SEEN_EXPS: &str = "exps_seen";
const SEEN_MFMAS: &str = "mfmas_seen";
const SEEN_PACKS: &str = "packs_seen";
/// `AddPipeCount`.
const ADDS: &str = "adds";
/// `TransPipeCount`.
const EXPS: &str = "exps_feeding_mfmas";
/// `MFMAPipeCount`.
const MFMAS: &str = "mfmas_fed_by_exps";
/// `MFMAChains`.
const CHAINS: &str = "mfma_chains";
/// `HasCvt`.
const HAS_CONVERT: &str = "has_convert";
/// `HasChainBetweenCvt`.
const INDIRECT: &str = "convert_is_indirect";
/// `FirstPipeDSR`.
const FIRST_READ: &str = "first_ds_read";
/// `MFMAEnablement`.
const MFMAS_PER_EXP: &str = "mfmas_per_exp";
/// `ExpRequirement`.
const EXPS_PER_MFMA: &str = "exps_per_mfma";

pub struct ExpAnalysis {
    pub counts: Counts,
    /// The first matrix instruction of each chain: `MFMAChainSeeds`.
    pub seeds: Vec<NodeId>,
    /// Nodes visited and pairs of nodes tested.
    pub work: u64,
}

impl ExpAnalysis {
    pub fn new(region: &IglpRegion<'_>, reach: &Reachability) -> Self {
        let nodes = ExpNodes::new(region, reach);
        let [exps, mfmas, packs] = [&nodes.exps, &nodes.mfmas, &nodes.packs].map(|set| set.count());
        let adds = region.named(&region.profile.exp_interleave.adds).count();
        let mut analysis = Self {
            counts: counts([(ADDS, adds), (SEEN_EXPS, exps), (SEEN_MFMAS, mfmas), (SEEN_PACKS, packs)]),
            seeds: Vec::new(),
            work: region.dag.size() as u64,
        };
        if exps > 0 && mfmas > 0 && packs > 0 {
            analysis.work += (exps * mfmas) as u64;
            analysis.measure(&nodes);
        }
        analysis
    }

    fn measure(&mut self, nodes: &ExpNodes<'_>) {
        let feeds = nodes.feeds();
        self.counts.extend(counts([(EXPS, feeds.len())]));
        let Some(&(sample_exp, sample_mfma)) = feeds.first() else { return };

        // First the MFMAs that are some exp's first, in the order of those exps. That order numbers the chains.
        let mut fed: IndexSet<NodeId> = feeds.iter().map(|&(_, mfma)| mfma).collect();
        let repeats = feeds.len() - fed.len();
        fed.extend(members(&nodes.mfmas).filter(|&mfma| !nodes.reach.ancestors(mfma).is_disjoint(&nodes.exps)));
        self.seeds = fed.iter().copied().filter(|&mfma| nodes.starts_chain(mfma)).collect();
        self.counts.extend(counts([
            // LLVM counts an MFMA once for each exp whose first it is.
            (MFMAS, fed.len() + repeats),
            (CHAINS, self.seeds.len()),
            (HAS_CONVERT, nodes.is_converted(sample_exp).into()),
            (INDIRECT, (!nodes.is_converted_directly(sample_exp)).into()),
        ]));

        if let Some(&seed) = self.seeds.first() {
            self.counts.extend(counts(nodes.operand_read(seed).map(|read| (FIRST_READ, read.index()))));
            self.counts.extend(nodes.fan(sample_exp, sample_mfma));
        }
    }
}

/// The region's nodes by the part that they play.
struct ExpNodes<'a> {
    region: &'a IglpRegion<'a>,
    reach: &'a Reachability,
    /// Without the one that rescales the accumulators, which is known by its many edges.
    exps: NodeSet,
    converts: NodeSet,
    packs: NodeSet,
    mfmas: NodeSet,
}

impl<'a> ExpNodes<'a> {
    fn new(region: &'a IglpRegion<'a>, reach: &'a Reachability) -> Self {
        let profile = &region.profile.exp_interleave;
        let is_plain = |&exp: &NodeId| region.successors(exp).count() < profile.rescaling_successors;
        let named_packs = region.named(&profile.packs);
        Self {
            region,
            reach,
            exps: region.set_of(region.all(SchedGroupMask::TRANS).filter(is_plain)),
            converts: region.named(&profile.converts),
            packs: region.select(|node| region.is_permute(node) || named_packs.contains(node.index())),
            mfmas: region.set_of(region.all(SchedGroupMask::MFMA)),
        }
    }

    /// The first of `set`, in region order, that `node` reaches.
    fn first_reached(&self, node: NodeId, set: &NodeBitSet) -> Option<NodeId> {
        members(set).find(|&member| self.reach.reaches(node, member))
    }

    /// Each exp that reaches an MFMA, with the first that it reaches.
    fn feeds(&self) -> Vec<(NodeId, NodeId)> {
        members(&self.exps).filter_map(|exp| Some((exp, self.first_reached(exp, &self.mfmas)?))).collect()
    }

    fn starts_chain(&self, mfma: NodeId) -> bool {
        !self.region.predecessors(mfma).any(|source| self.mfmas.contains(source.index()))
    }

    /// Whether the first convert that the exp reaches leads on to an MFMA.
    fn is_converted(&self, exp: NodeId) -> bool {
        let convert = self.first_reached(exp, &self.converts);
        convert.is_some_and(|convert| self.first_reached(convert, &self.mfmas).is_some())
    }

    fn is_converted_directly(&self, exp: NodeId) -> bool {
        self.region.successors(exp).any(|next| self.converts.contains(next.index()))
    }

    /// The LDS read on the MFMA's last edge from one.
    fn operand_read(&self, mfma: NodeId) -> Option<NodeId> {
        self.region.predecessors(mfma).filter(|&source| self.region.is(source, SchedGroupMask::DS_READ)).last()
    }

    /// How many MFMAs need the exp, and how many exps the MFMA needs. Both go by way of the MFMA's first pack, as if
    /// all packs were like it, so there is neither if no pack is its operand.
    fn fan(&self, exp: NodeId, mfma: NodeId) -> Counts {
        let operands: Vec<NodeId> =
            self.region.predecessors(mfma).filter(|source| self.packs.contains(source.index())).collect();
        let Some(&pack) = operands.first() else { return Counts::new() };
        let packs_per_exp = self.reach.descendants(exp).intersection_count(&self.packs);
        let mfmas_per_pack = self.region.successors(pack).filter(|next| self.mfmas.contains(next.index())).count();
        let exps_per_pack = self.reach.ancestors(pack).intersection_count(&self.exps);
        counts([(MFMAS_PER_EXP, packs_per_exp * mfmas_per_pack), (EXPS_PER_MFMA, operands.len() * exps_per_pack)])
    }
}

fn members(set: &NodeBitSet) -> impl Iterator<Item = NodeId> {
    set.iter().map(NodeId::new)
}

/// What the region that gave these counts lacks, if they are not complete.
pub fn failure(counts: &Counts) -> Option<Precondition> {
    if counts.contains_key(MFMAS_PER_EXP) {
        return None;
    }
    let number = |name| count(counts, name);
    let (needs, found) = if counts.is_empty() {
        ("the counts from before register allocation", "none".to_owned())
    } else if !counts.contains_key(EXPS) {
        let [exps, mfmas, packs] = [SEEN_EXPS, SEEN_MFMAS, SEEN_PACKS].map(number);
        let found = format!("{exps} exps, {mfmas} MFMAs and {packs} packs");
        ("an exp, an MFMA and a pack (V_PACK_B32_F16 or V_PERM_B32)", found)
    } else if number(EXPS) == 0 {
        ("an exp that feeds an MFMA", format!("none among {} exps", number(SEEN_EXPS)))
    } else if number(CHAINS) == 0 {
        ("an MFMA that an exp feeds and that starts a chain", "that each depends on another MFMA".to_owned())
    } else {
        ("a pack as an operand of the first MFMA that an exp feeds", "none".to_owned())
    };
    Some(Precondition { needs: needs.to_owned(), found })
}

/// All that the groups depend on, apart from the chains' seeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExpShape {
    /// 2 in the small kind of kernel, 4 in the large.
    pub mfmas_per_exp: usize,
    pub exps: usize,
    pub mfmas: usize,
    pub indirect_convert: bool,
    pub uses_fma: bool,
    pub uses_convert: bool,
    /// Present if adds have groups.
    pub adds_per_mfma: Option<usize>,
    /// Present if LDS reads have groups: the position of the first that may join one.
    pub first_read: Option<usize>,
}

impl ExpShape {
    pub const EXPS_PER_MFMA: usize = 4;

    /// Fails unless the counts are those of one of the two kinds of kernel that the strategy was written for.
    pub fn new(counts: &Counts, phase: SchedulingPhase) -> Result<Self, Precondition> {
        let number = |name| count(counts, name);
        let [exps, mfmas_per_exp, exps_per_mfma] = [EXPS, MFMAS_PER_EXP, EXPS_PER_MFMA].map(number);
        let is_small = match (exps, mfmas_per_exp, exps_per_mfma) {
            (32, 2, Self::EXPS_PER_MFMA) => true,
            (64, 4, Self::EXPS_PER_MFMA) => false,
            _ => {
                return Err(failure(counts).unwrap_or_else(|| Precondition {
                    needs: "32 exps that feed 2 MFMAs each, or 64 that feed 4 each, with 4 exps per MFMA".to_owned(),
                    found: format!("{exps} exps that feed {mfmas_per_exp} each, with {exps_per_mfma} per MFMA"),
                }));
            }
        };
        // After allocation, the large kind keeps only its exps and MFMAs in groups.
        let is_pre_ra = phase != SchedulingPhase::PostRa;
        let has_read_groups = !is_small && is_pre_ra && counts.contains_key(FIRST_READ);
        Ok(Self {
            mfmas_per_exp,
            exps,
            mfmas: number(MFMAS),
            indirect_convert: number(INDIRECT) != 0,
            uses_fma: is_small || is_pre_ra,
            uses_convert: number(HAS_CONVERT) != 0 && (is_small || is_pre_ra),
            adds_per_mfma: is_small.then(|| (number(ADDS) / number(MFMAS).max(1)).max(1)),
            first_read: has_read_groups.then(|| number(FIRST_READ)),
        })
    }
}
