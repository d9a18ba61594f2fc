//! What `iglp_opt(2)` measures: how exps feed matrix instructions through converts and packs.

use cranelift_entity::EntityRef;

use super::{count, counts};
use crate::dag::{NodeId, Reachability};
use crate::iglp::view::View;
use crate::iglp::{Precondition, SchedGroupMask, SchedulingPhase};
use crate::reuse::Counts;

pub const CONVERTS: &[&str] = &["V_CVT_F16_F32_e32", "V_CVT_I32_F32_e32"];
pub const ADDS: &[&str] = &["V_ADD_F32_e32"];
const PACKS: &[&str] = &["V_PACK_B32_F16_e64"];
/// An exp with this many edges out is taken for the one that rescales every accumulator.
const RESCALING_EDGES: usize = 7;

const SEEN_EXPS: &str = "exps_seen";
const SEEN_MFMAS: &str = "mfmas_seen";
const SEEN_PACKS: &str = "packs_seen";
const ADD_COUNT: &str = "adds";
const EXPS: &str = "exps_feeding_mfmas";
const MFMAS: &str = "mfmas_fed_by_exps";
const CHAINS: &str = "mfma_chains";
const HAS_CONVERT: &str = "has_convert";
const INDIRECT: &str = "convert_is_indirect";
const FIRST_READ: &str = "first_ds_read";
const MFMAS_PER_EXP: &str = "mfmas_per_exp";
const EXPS_PER_MFMA: &str = "exps_per_mfma";

/// The counts up to the first test that failed.
#[derive(Default)]
pub struct Analysis {
    pub counts: Counts,
    /// The first matrix instruction of each chain.
    pub seeds: Vec<NodeId>,
    /// Nodes visited and pairs of nodes tested.
    pub work: u64,
}

impl Analysis {
    pub fn new(view: &View<'_>, reach: &Reachability) -> Self {
        let mut analysis = Self::default();
        analysis.measure(view, reach);
        analysis
    }

    fn measure(&mut self, view: &View<'_>, reach: &Reachability) -> Option<()> {
        let is_matrix = |&node: &NodeId| view.is(node, SchedGroupMask::MFMA);
        let is_pack = |&node: &NodeId| view.is_permute(node) || view.is_named(node, PACKS);
        let is_convert = |&node: &NodeId| view.is_named(node, CONVERTS);
        let exps: Vec<_> =
            view.all(SchedGroupMask::TRANS).filter(|&exp| view.successors(exp).count() < RESCALING_EDGES).collect();
        let mfmas: Vec<_> = view.all(SchedGroupMask::MFMA).collect();
        let packs: Vec<_> = view.dag.ids().filter(is_pack).collect();
        let adds = view.dag.ids().filter(|&node| view.is_named(node, ADDS)).count();
        self.note([(ADD_COUNT, adds), (SEEN_EXPS, exps.len()), (SEEN_MFMAS, mfmas.len()), (SEEN_PACKS, packs.len())]);
        self.work = view.dag.size() as u64;
        exps.first().and(mfmas.first()).and(packs.first())?;

        self.work += (exps.len() * mfmas.len()) as u64;
        let first_fed = |&exp: &NodeId| Some((exp, *mfmas.iter().find(|&&mfma| reach.reaches(exp, mfma))?));
        let feeds: Vec<_> = exps.iter().filter_map(first_fed).collect();
        self.note([(EXPS, feeds.len())]);
        let &(first_exp, first_mfma) = feeds.first()?;

        // LLVM lists an MFMA once for each exp that reaches it first, and counts the repeats.
        let mut fed: Vec<_> = feeds.iter().map(|&(_, mfma)| mfma).collect();
        let (listed, exp_set) = (view.set_of(fed.iter().copied()), view.set_of(exps.iter().copied()));
        let is_fed = |mfma: NodeId| !reach.ancestors(mfma).is_disjoint(&exp_set);
        fed.extend(mfmas.iter().filter(|&&mfma| !listed.contains(mfma.index()) && is_fed(mfma)));
        let convert = view.dag.ids().filter(is_convert).find(|&convert| reach.reaches(first_exp, convert));
        let has_convert = convert.is_some_and(|convert| fed.iter().any(|&mfma| reach.reaches(convert, mfma)));
        let indirect = !view.successors(first_exp).any(|next| is_convert(&next));
        for &mfma in &fed {
            if !self.seeds.contains(&mfma) && !view.predecessors(mfma).any(|source| is_matrix(&source)) {
                self.seeds.push(mfma);
            }
        }
        self.note([(MFMAS, fed.len()), (HAS_CONVERT, has_convert.into()), (INDIRECT, indirect.into())]);
        self.note([(CHAINS, self.seeds.len())]);

        let reads = view.predecessors(*self.seeds.first()?).filter(|&source| view.is(source, SchedGroupMask::DS_READ));
        if let Some(read) = reads.last() {
            self.note([(FIRST_READ, read.index())]);
        }
        let operands = view.predecessors(first_mfma).filter(is_pack);
        let pack = operands.clone().next()?;
        let packs_per_exp = packs.iter().filter(|&&pack| reach.reaches(first_exp, pack)).count();
        self.note([
            (MFMAS_PER_EXP, view.successors(pack).filter(is_matrix).count() * packs_per_exp),
            (EXPS_PER_MFMA, reach.ancestors(pack).intersection_count(&exp_set) * operands.count()),
        ]);
        Some(())
    }

    fn note<const N: usize>(&mut self, named: [(&str, usize); N]) {
        self.counts.extend(counts(named));
    }
}

/// The test at which the analysis that gave these counts stopped, if it did.
pub fn failure(counts: &Counts) -> Option<Precondition> {
    let number = |name| count(counts, name);
    let (needs, found) = if counts.contains_key(MFMAS_PER_EXP) {
        return None;
    } else if counts.is_empty() {
        ("the counts from before register allocation", "none".to_owned())
    } else if !counts.contains_key(EXPS) {
        let (exps, mfmas, packs) = (number(SEEN_EXPS), number(SEEN_MFMAS), number(SEEN_PACKS));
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
pub struct Shape {
    /// 2 in the small kind of kernel, 4 in the large.
    pub mfmas_per_exp: usize,
    pub exps: usize,
    pub mfmas: usize,
    pub indirect_convert: bool,
    pub uses_fma: bool,
    pub uses_convert: bool,
    pub adds_per_mfma: Option<usize>,
    pub first_read: Option<usize>,
}

impl Shape {
    pub const EXPS_PER_MFMA: usize = 4;

    pub fn new(counts: &Counts, entry: SchedulingPhase) -> Result<Self, Precondition> {
        let number = |name| count(counts, name);
        let (exps, mfmas_per_exp, exps_per_mfma) = (number(EXPS), number(MFMAS_PER_EXP), number(EXPS_PER_MFMA));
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
        let is_pre_ra = entry != SchedulingPhase::PostRa;
        Ok(Self {
            mfmas_per_exp,
            exps,
            mfmas: number(MFMAS),
            indirect_convert: number(INDIRECT) != 0,
            uses_fma: is_small || is_pre_ra,
            uses_convert: number(HAS_CONVERT) != 0 && (is_small || is_pre_ra),
            adds_per_mfma: is_small.then(|| (number(ADD_COUNT) / number(MFMAS).max(1)).max(1)),
            first_read: (!is_small && is_pre_ra && counts.contains_key(FIRST_READ)).then(|| number(FIRST_READ)),
        })
    }
}
