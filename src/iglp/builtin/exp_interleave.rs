//! `iglp_opt(2)`: attention's FMA, exp, convert and MFMA as a software pipeline.
//!
//! A *round* is the four exps behind one pack. While one round's MFMAs run, the next is converted,
//! the one after that exponentiated, and the one after that scaled.

use cranelift_entity::EntityRef;

use super::exp_counts::{ADDS, Analysis, CONVERTS, Shape, failure};
use super::{Basis, Context};
use crate::dag::NodeId;
use crate::iglp::plan::Builder;
use crate::iglp::rule::{ChainLink, Relation, Rule};
use crate::iglp::view::View;
use crate::iglp::{SchedGroupMask, SchedulingPhase};

const ANALYSIS: &str = "iglp-exp-interleave";
const FMAS: &[&str] = &["V_FMA_F32_e64", "V_PK_FMA_F32"];
/// An exp with this many readers rescales the accumulators, and has a group of its own.
const RESCALING_READERS: usize = 8;
const ROUND: usize = Shape::EXPS_PER_MFMA;

pub fn plan(groups: &mut Builder<'_, '_>, context: &mut Context<'_>) -> Basis {
    let Context { view, site, entry, .. } = *context;
    // The seeds and the first read are places in the present order, so re-entry cannot reuse them.
    let recalled = if entry == SchedulingPhase::PostRa { context.store.recall(ANALYSIS, site) } else { None };
    let (reading, seeds) = recalled.map(|reading| (reading, Vec::new())).unwrap_or_else(|| {
        let Analysis { counts, seeds, work } = Analysis::new(view, context.reach);
        (context.store.publish(ANALYSIS, site, counts, work, &[]), seeds)
    });
    if let Some(failed) = failure(&reading.own).filter(|_| entry != SchedulingPhase::PostRa) {
        return Basis { counts: reading.own, failed: Some(failed), stale: false };
    }
    groups.run_in_order_made(true);
    let (shape, own) = (Shape::new(&reading.used, entry), Shape::new(&reading.own, entry));
    if let Ok(shape) = shape {
        let seeds = if entry == SchedulingPhase::PostRa { &[][..] } else { &seeds };
        Layout::new(view, shape, seeds).add_groups(groups);
    }
    let stale = shape.as_ref().ok() != own.as_ref().ok();
    let failed = shape.err().map(|failed| own.err().unwrap_or(failed));
    Basis { failed, ..context.basis(ANALYSIS, reading, stale) }
}

struct Layout<'a> {
    view: &'a View<'a>,
    shape: Shape,
    /// Empty after allocation, when LLVM counts MFMAs in region order instead.
    seeds: &'a [NodeId],
    after_first_exp: Vec<NodeId>,
    is_fma: Rule,
    is_convert: Rule,
    feeds_matrix: Rule,
    is_plain_exp: Rule,
    is_rescaling_exp: Rule,
}

impl<'a> Layout<'a> {
    fn new(view: &'a View<'a>, shape: Shape, seeds: &'a [NodeId]) -> Self {
        let first_exp = view.all(SchedGroupMask::TRANS).next().unwrap_or(view.dag.exit());
        let is_busy = |node| view.readers(node).count() >= RESCALING_READERS;
        let rescales = |node| is_busy(node) || (shape.indirect_convert && view.successors(node).any(is_busy));
        Self {
            view,
            shape,
            seeds,
            after_first_exp: view.dag.ids().skip(first_exp.index() + 1).collect(),
            is_fma: Rule::Among(view.select(|node| view.is_named(node, FMAS))),
            is_convert: Rule::Among(view.select(|node| view.is_named(node, CONVERTS))),
            feeds_matrix: Rule::Precedes(view.set_of(view.all(SchedGroupMask::MFMA))),
            is_plain_exp: Rule::Among(view.select(|node| !rescales(node))),
            is_rescaling_exp: Rule::Among(view.select(rescales)),
        }
    }

    fn add_groups(&self, groups: &mut Builder<'_, '_>) {
        let Self { view, shape, .. } = *self;
        let matrix = view.set_of(view.all(SchedGroupMask::MFMA));
        groups.watch(matrix.clone(), matrix);
        let is_late = Rule::Among(view.set_of(self.after_first_exp.iter().copied()));
        let is_add = Rule::Among(view.select(|node| view.is_named(node, ADDS)));
        let is_operand_read = shape.first_read.map(|first| Rule::Among(view.select(|node| node.index() >= first)));
        let add_reads = |groups: &mut Builder<'_, '_>| {
            is_operand_read.iter().for_each(|rule| groups.add(SchedGroupMask::DS_READ, 2, [rule.clone()]));
        };
        // The groups of one exp: its convert, the FMA two rounds on, the exp one round on.
        let stride = 2 + usize::from(shape.uses_fma);

        self.add_fmas(groups, ROUND, 0);
        self.add_fmas(groups, ROUND, 1);
        add_reads(groups);
        self.add_exps(groups, ROUND, 0);
        for exp in 0..ROUND {
            self.add_convert(groups, 1 + stride * exp);
            self.add_fmas(groups, 1, 2);
            self.add_exps(groups, 1, 1);
        }
        groups.add(SchedGroupMask::TRANS, 1, [self.feeds_matrix.clone(), self.is_rescaling_exp.clone()]);

        let exps_per_step = ROUND / shape.mfmas_per_exp;
        let groups_per_mfma = 1 + usize::from(shape.adds_per_mfma.is_some());
        let steps_per_round = ROUND / exps_per_step;
        let last_mfmas = 2 * shape.mfmas_per_exp;
        let steps = ((shape.exps - 2 * ROUND) / exps_per_step).min(shape.mfmas.saturating_sub(last_mfmas));
        for step in 0..steps {
            groups.add(SchedGroupMask::MFMA, 1, [self.link(step).map_or_else(|| is_late.clone(), Rule::Is)]);
            if let Some(adds) = shape.adds_per_mfma {
                groups.add(SchedGroupMask::VALU, adds, [is_add.clone()]);
            }
            if step % 4 == 0 {
                add_reads(groups);
            }
            for exp in step * exps_per_step..(step + 1) * exps_per_step {
                // LLVM's reckoning of how far back the exp lies that this convert is to take.
                let mfma_groups = groups_per_mfma * (step + 1).min(steps_per_round);
                let read_groups = (step / 4 + 1).min(groups_per_mfma * steps_per_round / 4);
                let read_groups = if is_operand_read.is_some() { read_groups } else { 0 };
                self.add_convert(
                    groups,
                    1 + stride * (ROUND - 1) + mfma_groups + read_groups + usize::from(exp < ROUND),
                );
                self.add_fmas(groups, 1, exp / ROUND + 3);
                self.add_exps(groups, 1, exp / ROUND + 2);
            }
        }
        groups.add(SchedGroupMask::MFMA, last_mfmas, [is_late]);
    }

    fn add_fmas(&self, groups: &mut Builder<'_, '_>, size: usize, round: usize) {
        if self.shape.uses_fma {
            groups.add(SchedGroupMask::VALU, size, [self.enables(round), self.is_fma.clone()]);
        }
    }

    fn add_exps(&self, groups: &mut Builder<'_, '_>, size: usize, round: usize) {
        groups.add(
            SchedGroupMask::TRANS,
            size,
            [self.enables(round), self.feeds_matrix.clone(), self.is_plain_exp.clone()],
        );
    }

    fn add_convert(&self, groups: &mut Builder<'_, '_>, distance: usize) {
        if self.shape.uses_convert {
            let relation = if self.shape.indirect_convert { Relation::Descendant } else { Relation::Reader };
            groups.add(SchedGroupMask::VALU, 1, [self.is_convert.clone(), Rule::Related(-(distance as i64), relation)]);
        }
    }

    /// The MFMA of this number, where the chains take turns.
    fn link(&self, number: usize) -> Option<ChainLink> {
        let steps = number.checked_div(self.seeds.len())?;
        Some(ChainLink::new(self.seeds[number % self.seeds.len()], steps))
    }

    /// The candidate leads to the first MFMA of a round.
    fn enables(&self, round: usize) -> Rule {
        let number = round * self.shape.mfmas_per_exp;
        self.link(number).map(Rule::Enables).unwrap_or_else(|| {
            let mut mfmas =
                self.after_first_exp.iter().copied().filter(|&node| self.view.is(node, SchedGroupMask::MFMA));
            Rule::Precedes(self.view.set_of(mfmas.nth(number)))
        })
    }
}
