//! The scheduler after register allocation.

use super::region::{Context, Plan};
use super::{Attempt, Settings, grouping};
use crate::dag::regions;
use crate::hazard::Recognizer;
use crate::iglp::Entry;
use crate::liveness::mark_kills;
use crate::program::Function;
use crate::reuse::Store;
use crate::target::{Picker, Stage, Target};

/// Reorders an allocated function in place.
pub fn post_ra(target: &Target, function: &mut Function, settings: &Settings<'_>, store: &mut Store) -> Vec<Attempt> {
    let attempts = match target.compiler.scheduling.post_ra.picker {
        Picker::Rules => by_rules(Context { target, settings, store }, function),
        Picker::DecoderGroups => grouping::schedule_function(Context { target, settings, store }, function),
        Picker::Off => Vec::new(),
    };
    for in_block in attempts.chunk_by(|a, b| a.block == b.block) {
        if in_block.iter().any(|attempt| attempt.before != attempt.after) {
            mark_kills(&target.registers, function, in_block[0].block);
        }
    }
    attempts
}

fn by_rules(mut context: Context<'_>, function: &mut Function) -> Vec<Attempt> {
    let pass = &context.target.compiler.scheduling.post_ra;
    let mut recognizer = Recognizer::new(context.target, function);
    let (mut attempts, mut is_exclusive) = (Vec::new(), false);
    for block in function.blocks.keys() {
        for region in regions(context.target, function, block).iter().rev().filter(|region| region.span.len() > 1) {
            is_exclusive &= pass.exclusion_persists && context.settings.profile.scheduler.post_ra_exclusion_persists;
            is_exclusive |= pass.directives_exclude_mutations && region.has_groups(function);
            recognizer.iter_mut().for_each(Recognizer::reset);
            let (stage, entry, recognizer) = (Stage::PostRa, Entry::PostRa, recognizer.as_mut());
            let plan = Plan { stage, entry, is_exclusive, mentions: None, limits: None, recognizer };
            let attempt = context.schedule(function, region, plan).finish(context.settings);
            region.reorder(function, &attempt.after);
            attempts.push(attempt);
        }
    }
    attempts
}
