//! A strategy as the directives that ask a compiler for its order, and what is lost on the way.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffOp};

use crate::compile::{self, Options};
use crate::compiler::Scheduler;
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::{FilledPipeline, IglpRecord, SchedGroupMask, Strategy};
use crate::program::{Directive, Function, InstId, Program, short_name};
use crate::reuse::Counts;
use crate::target::Target;

/// A strategy for one function's hot loop.
#[derive(Clone, Default)]
pub struct WrittenStrategy {
    pub directives: Vec<Directive>,
    /// Where the model gives the directives another order than the strategy.
    pub losses: Vec<Diagnostic>,
    /// That the strategy does not apply, or that rules are left out to no effect.
    pub notes: Vec<Diagnostic>,
}

impl WrittenStrategy {
    /// The groups of a strategy file are sized by the model, on this function.
    pub fn new(target: &Target, function: &Function, strategy: &Strategy, options: &Options) -> Result<Self> {
        if let Some(directives) = strategy.directives() {
            return Ok(Self { directives: directives.to_vec(), ..Self::default() });
        }
        let writer = StrategyWriter { target, function, strategy, options };
        let Some((order, record)) = writer.schedule(strategy)? else { return Ok(Self::default()) };
        let used = record.strategy.as_ref().expect("a strategy file stands as an `iglp_opt`");
        if let Some(failed) = &used.failed {
            let message =
                format!("{} makes no groups: it needs {}, and found {}", writer.subject(), failed.needs, failed.found);
            return Ok(Self { notes: vec![Diagnostic::new(message).warning()], ..Self::default() });
        }
        writer.closest(&order, &record.pipelines, &used.counts)
    }

    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.losses.iter().chain(&self.notes).cloned()
    }
}

struct StrategyWriter<'a> {
    target: &'a Target,
    function: &'a Function,
    strategy: &'a Strategy,
    options: &'a Options,
}

impl StrategyWriter<'_> {
    fn subject(&self) -> String {
        format!("`{}` in `{}`", self.strategy.name(), short_name(&self.function.name))
    }

    /// The first order that the model gives the region in which a strategy is installed, and how its groups are filled.
    fn schedule(&self, strategy: &Strategy) -> Result<Option<(Vec<InstId>, IglpRecord)>> {
        let options = Options { strategy: Some(strategy.clone()), verify: false, ..self.options.clone() };
        let scheduler = if self.function.allocated { Scheduler::PostRa } else { Scheduler::PreRa };
        let mut program = Program { functions: vec![self.function.clone()] };
        let attempts = compile::replay(self.target, &mut program, scheduler, Program::default(), &options)?;
        let is_old = |id: &InstId| self.function.instructions.is_valid(*id);
        let attempt = attempts.into_iter().flatten().find(|attempt| !attempt.before.iter().all(is_old));
        Ok(attempt.and_then(|attempt| Some((attempt.after.into_iter().filter(is_old).collect(), attempt.placement?))))
    }

    /// Written groups are solved from the bottom and without rules, so the same groups need not give the same order.
    fn closest(&self, wanted: &[InstId], pipelines: &[FilledPipeline], counts: &Counts) -> Result<WrittenStrategy> {
        let masks: SchedGroupMask = pipelines.iter().flat_map(|found| &found.groups).map(|group| group.mask).collect();
        let classes = |order: &[InstId]| -> Vec<u32> {
            self.matching(order, masks).map(|id| SchedGroupMask::of_bundle(self.function, id).bits()).collect()
        };
        let wanted_classes = classes(wanted);
        let as_filled: Vec<Directive> = pipelines.iter().flat_map(filled_groups).collect();
        let as_ordered: Vec<Directive> = pipelines.iter().flat_map(|found| self.runs(found, wanted)).collect();
        if as_filled.is_empty() {
            return Ok(WrittenStrategy::default());
        }

        let mut best: Option<(usize, Vec<Directive>, Vec<InstId>)> = None;
        for directives in [as_filled, as_ordered].into_iter().filter(|list| list.len() <= Directive::MAX_GROUPS) {
            let scheduled = self.schedule(&Strategy::of_directives(&directives))?;
            let (order, _) = scheduled.expect("the region that took the strategy takes its directives");
            let moved = moved_count(&wanted_classes, &classes(&order));
            if best.as_ref().is_none_or(|&(fewest, ..)| moved < fewest) {
                best = Some((moved, directives, order));
            }
            if moved == 0 {
                break;
            }
        }
        let Some((moved, directives, order)) = best else {
            let limit = Directive::MAX_GROUPS;
            return Err(Diagnostic::limit(format!("{} has more groups than the limit of {limit}", self.subject())));
        };
        let mut written = WrittenStrategy { directives, ..WrittenStrategy::default() };
        if moved > 0 {
            let (subject, all) = (self.subject(), wanted_classes.len());
            let message =
                format!("the directives for {subject} put {moved} of {all} instructions elsewhere than it does");
            let help = "this is the model's comparison; `explain` shows how the written groups are filled";
            written.losses.push(Diagnostic::new(message).help(help).warning());
        }
        self.judge_rules(pipelines, counts, [wanted, &order], &mut written);
        Ok(written)
    }

    fn matching(&self, order: &[InstId], mask: SchedGroupMask) -> impl Iterator<Item = InstId> {
        order.iter().copied().filter(move |&id| mask.can_add(self.target, self.function, id))
    }

    /// A group for each run of like instructions in `order`, of all that the pipeline has a mask for.
    fn runs(&self, pipeline: &FilledPipeline, order: &[InstId]) -> Vec<Directive> {
        let mut masks: Vec<SchedGroupMask> = pipeline.groups.iter().map(|group| group.mask).collect();
        masks.sort_by_key(|mask| (mask.bits().count_ones(), mask.bits()));
        masks.dedup();
        let mask_of = |&id: &InstId| masks.iter().find(|mask| mask.can_add(self.target, self.function, id));
        let taken: Vec<&SchedGroupMask> = order.iter().filter_map(mask_of).collect();
        taken.chunk_by(|one, next| one == next).map(|run| group(*run[0], run.len(), pipeline.sync)).collect()
    }

    /// Says for each kind of group with rules whether its places go to the instructions that the rules chose.
    fn judge_rules(
        &self,
        pipelines: &[FilledPipeline],
        counts: &Counts,
        [wanted, found]: [&[InstId]; 2],
        written: &mut WrittenStrategy,
    ) {
        let mut chosen = IndexMap::<(SchedGroupMask, String), FxHashSet<InstId>>::new();
        for pipeline in pipelines {
            let rules = self.strategy.rules_by_group(pipeline.sync, counts);
            assert_eq!(rules.len(), pipeline.groups.len(), "a record has every group that the file made");
            for (group, rules) in pipeline.groups.iter().zip(rules).filter(|(_, rules)| !rules.is_empty()) {
                chosen.entry((group.mask, rules.join("` and `"))).or_default().extend(&group.members);
            }
        }
        for ((mask, rules), members) in chosen.into_iter().filter(|(_, members)| !members.is_empty()) {
            let places = self.matching(wanted, mask).zip(self.matching(found, mask));
            let lost = places.filter(|(wanted, found)| members.contains(wanted) && !members.contains(found)).count();
            let message = format!("directives cannot state `{rules}` for the {mask} groups of {}", self.subject());
            let all = members.len();
            if lost == 0 {
                let help = format!("by the model, their {all} places go to the same instructions here");
                written.notes.push(Diagnostic::new(message).help(help).warning());
            } else {
                let help = format!("by the model, {lost} of their {all} places go to other instructions");
                written.losses.push(Diagnostic::new(message).help(help).warning());
            }
        }
    }
}

fn filled_groups(pipeline: &FilledPipeline) -> impl Iterator<Item = Directive> {
    let filled = pipeline.groups.iter().filter(|found| !found.members.is_empty());
    filled.map(|found| group(found.mask, found.members.len(), pipeline.sync))
}

fn group(mask: SchedGroupMask, size: usize, sync: i32) -> Directive {
    Directive::Group { mask: mask.bits(), size: i32::try_from(size).expect("a group's members fit in a region"), sync }
}

/// The fewest items that have to move for one order to become the other.
fn moved_count(one: &[u32], other: &[u32]) -> usize {
    let kept = similar::capture_diff_slices(Algorithm::Myers, one, other).into_iter().map(|step| match step {
        DiffOp::Equal { len, .. } => len,
        _ => 0,
    });
    one.len() - kept.sum::<usize>()
}
