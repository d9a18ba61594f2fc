//! `iglp_opt(2)`: attention's FMA, exp, convert and MFMA as a software pipeline.
//! Models `MFMAExpInterleaveOpt` (AMDGPUIGroupLP.cpp).
//!
//! A *round* is the four exps that one MFMA needs. While one round's MFMAs run, the next round is converted, the one
//! after that exponentiated, and the one after that scaled by FMAs:
//!
//! ```text
//! prologue   fma 0   fma 1   exp 0   4 x (cvt 0, fma 2, exp 1)   the exp that rescales
//! round n    mfma n, among 4 x (cvt n+1, fma n+3, exp n+2)
//! epilogue   the MFMAs of the last two rounds
//! ```

use std::cell::Cell;

use cranelift_entity::EntityRef;

use super::context::{StrategyBasis, StrategyContext};
use super::exp_counts::{ExpAnalysis, ExpShape, failure};
use crate::dag::NodeId;
use crate::iglp::builder::{GroupDirection, StrategyGroups};
use crate::iglp::mask::SchedGroupMask;
use crate::iglp::options::SchedulingPhase;
use crate::iglp::region::IglpRegion;
use crate::iglp::rule::{InstructionRule, MemberRelation, NthInChain};

const ANALYSIS: &str = "iglp-exp-interleave";
const ROUND: usize = ExpShape::EXPS_PER_MFMA;
/// Where LDS reads have groups, one follows the first of each run of this many MFMAs.
const MFMAS_PER_READ_GROUP: usize = 4;

pub fn add_groups(groups: &mut StrategyGroups<'_, '_>, context: StrategyContext<'_>) -> StrategyBasis {
    let StrategyContext { region, site, phase, .. } = context;
    let is_post_ra = phase == SchedulingPhase::PostRa;
    // The seeds and the first read are places in the present order, so re-entry cannot reuse them.
    let recalled = if is_post_ra { context.store.recall(ANALYSIS, site) } else { None };
    let mut seeds = Vec::new();
    let carried = recalled.unwrap_or_else(|| {
        let analysis = ExpAnalysis::new(region, context.reach);
        if !is_post_ra {
            seeds = analysis.seeds;
        }
        context.store.publish(ANALYSIS, site, analysis.counts, analysis.work, &[])
    });
    // Only before allocation does LLVM see that the analysis failed. Afterwards it goes by whatever counts it has.
    if !is_post_ra && let Some(failed) = failure(&carried.own) {
        return StrategyBasis { counts: carried.own, failed: Some(failed), stale: false };
    }
    groups.set_direction(GroupDirection::TopDown);
    let shape = ExpShape::new(&carried.used, phase);
    if let Ok(shape) = shape {
        ExpPipeline::new(region, shape, &seeds).lay_out(groups);
    }
    let own_shape = ExpShape::new(&carried.own, phase);
    let stale = shape.as_ref().ok() != own_shape.as_ref().ok();
    // If the region's own counts fail too, theirs is the reason that its author can act on.
    let failed = shape.err().map(|failed| own_shape.err().unwrap_or(failed));
    StrategyBasis { failed, ..context.conclude(ANALYSIS, carried, stale) }
}

struct ExpPipeline<'a> {
    region: &'a IglpRegion<'a>,
    shape: ExpShape,
    /// Empty after allocation, when LLVM counts MFMAs in region order instead.
    seeds: &'a [NodeId],
    after_first_exp: Vec<NodeId>,
    is_fma: InstructionRule,
    is_convert: InstructionRule,
    /// Present if LDS reads have groups.
    is_operand_read: Option<InstructionRule>,
    feeds_mfma: InstructionRule,
    is_plain_exp: InstructionRule,
    is_rescaling_exp: InstructionRule,
    /// For each exp so far, the position of its group.
    exp_groups: Vec<usize>,
}

impl<'a> ExpPipeline<'a> {
    fn new(region: &'a IglpRegion<'a>, shape: ExpShape, seeds: &'a [NodeId]) -> Self {
        use InstructionRule::{Among, Precedes};

        let profile = &region.profile.exp_interleave;
        let has_many_readers = |node| region.readers(node).count() >= profile.rescaling_readers;
        let rescales =
            |node| has_many_readers(node) || (shape.indirect_convert && region.successors(node).any(has_many_readers));
        // With stale counts, the region may have no exp at all.
        let from_first_exp = region.dag.ids().skip_while(|&node| !region.is(node, SchedGroupMask::TRANS));
        Self {
            region,
            shape,
            seeds,
            after_first_exp: from_first_exp.skip(1).collect(),
            is_fma: Among(region.named(&profile.fmas)),
            is_convert: Among(region.named(&profile.converts)),
            is_operand_read: shape.first_read.map(|first| Among(region.select(|node| node.index() >= first))),
            feeds_mfma: Precedes(region.set_of(region.all(SchedGroupMask::MFMA))),
            is_plain_exp: Among(region.select(|node| !rescales(node))),
            is_rescaling_exp: Among(region.select(rescales)),
            exp_groups: Vec::new(),
        }
    }

    fn lay_out(mut self, groups: &mut StrategyGroups<'_, '_>) {
        let Self { region, shape, .. } = self;
        let mfmas = region.set_of(region.all(SchedGroupMask::MFMA));
        groups.watch(mfmas.clone(), mfmas);
        let is_after_first_exp = InstructionRule::Among(region.set_of(self.after_first_exp.iter().copied()));
        let is_add = InstructionRule::Among(region.named(&region.profile.exp_interleave.adds));

        self.add_fmas(groups, ROUND, 0);
        self.add_fmas(groups, ROUND, 1);
        self.add_reads(groups);
        self.add_exps(groups, ROUND);
        for _ in 0..ROUND {
            self.advance(groups);
        }
        groups.add(SchedGroupMask::TRANS, 1, [self.feeds_mfma.clone(), self.is_rescaling_exp.clone()]);

        // The steady state lasts while there are both exps to start, and MFMAs beyond those of the epilogue.
        let exps_between_mfmas = ROUND / shape.mfmas_per_exp;
        let epilogue = 2 * shape.mfmas_per_exp;
        let steady = ((shape.exps - 2 * ROUND) / exps_between_mfmas).min(shape.mfmas.saturating_sub(epilogue));
        for number in 0..steady {
            let rule = self.nth_mfma(number).map_or_else(|| is_after_first_exp.clone(), InstructionRule::Is);
            groups.add(SchedGroupMask::MFMA, 1, [rule]);
            if let Some(adds) = shape.adds_per_mfma {
                groups.add(SchedGroupMask::VALU, adds, [is_add.clone()]);
            }
            if number % MFMAS_PER_READ_GROUP == 0 {
                self.add_reads(groups);
            }
            for _ in 0..exps_between_mfmas {
                self.advance(groups);
            }
        }
        groups.add(SchedGroupMask::MFMA, epilogue, [is_after_first_exp]);
    }

    /// Moves the pipeline on by one exp: the convert of the exp a round back, an FMA a round ahead, and the exp itself.
    fn advance(&mut self, groups: &mut StrategyGroups<'_, '_>) {
        let exp = self.exp_groups.len();
        if self.shape.uses_convert {
            let distance = groups.count() - self.exp_groups[exp - ROUND];
            let relation =
                if self.shape.indirect_convert { MemberRelation::Descendant } else { MemberRelation::Reader };
            let converts_it = InstructionRule::Related(-(distance as i64), relation);
            groups.add(SchedGroupMask::VALU, 1, [self.is_convert.clone(), converts_it]);
        }
        self.add_fmas(groups, 1, exp / ROUND + 1);
        self.add_exps(groups, 1);
    }

    fn add_fmas(&self, groups: &mut StrategyGroups<'_, '_>, size: usize, round: usize) {
        if self.shape.uses_fma {
            groups.add(SchedGroupMask::VALU, size, [self.enables(round), self.is_fma.clone()]);
        }
    }

    /// A group for the next `size` exps.
    fn add_exps(&mut self, groups: &mut StrategyGroups<'_, '_>, size: usize) {
        let round = self.exp_groups.len() / ROUND;
        self.exp_groups.extend(std::iter::repeat_n(groups.count(), size));
        let rules = [self.enables(round), self.feeds_mfma.clone(), self.is_plain_exp.clone()];
        groups.add(SchedGroupMask::TRANS, size, rules);
    }

    fn add_reads(&self, groups: &mut StrategyGroups<'_, '_>) {
        if let Some(rule) = &self.is_operand_read {
            groups.add(SchedGroupMask::DS_READ, 2, [rule.clone()]);
        }
    }

    /// The MFMA of this number, where the chains take turns. Nothing if the chains are not known.
    fn nth_mfma(&self, number: usize) -> Option<NthInChain> {
        let steps = number.checked_div(self.seeds.len())?;
        Some(NthInChain { seed: self.seeds[number % self.seeds.len()], steps, found: Cell::new(None) })
    }

    /// The rule that a candidate leads to the first MFMA of a round.
    fn enables(&self, round: usize) -> InstructionRule {
        let number = round * self.shape.mfmas_per_exp;
        if let Some(mfma) = self.nth_mfma(number) {
            return InstructionRule::Enables(mfma);
        }
        let mut mfmas = self.after_first_exp.iter().filter(|&&node| self.region.is(node, SchedGroupMask::MFMA));
        InstructionRule::Precedes(self.region.set_of(mfmas.nth(number).copied()))
    }
}
