//! The scheduler after register allocation.

use super::attempt::{Attempt, SchedOptions};
use super::decoder_groups;
use super::passes::post_ra_pass;
use super::region::{RegionPolicy, SchedContext};
use crate::dag::regions_in_visiting_order;
use crate::hazard::HazardRecognizer;
use crate::liveness::fix_kill_flags;
use crate::program::Function;
use crate::reuse::Store;
use crate::target::{Picker, Target};

/// Reorders an allocated function in place.
///
/// Models `PostMachineScheduler` (MachineScheduler.cpp).
pub fn post_ra(
    target: &Target,
    function: &mut Function,
    options: &SchedOptions<'_>,
    store: &mut Store,
) -> Vec<Attempt> {
    let pass = post_ra_pass(&target.compiler.scheduling, function);
    let context = SchedContext { target, options, store, pass };
    let attempts = match target.compiler.scheduling.post_ra.picker {
        Picker::Rules | Picker::Ilp => schedule_regions(context, function),
        Picker::DecoderGroups => decoder_groups::schedule_function(context, function),
        Picker::Off => Vec::new(),
    };
    for in_block in attempts.chunk_by(|a, b| a.block == b.block) {
        if in_block.iter().any(|attempt| attempt.before != attempt.after) {
            fix_kill_flags(&target.registers, function, in_block[0].block);
        }
    }
    attempts
}

/// Models `GCNPostScheduleDAGMILive::schedule` (GCNSchedStrategy.cpp), for each region.
fn schedule_regions(mut context: SchedContext<'_>, function: &mut Function) -> Vec<Attempt> {
    let pass = &context.target.compiler.scheduling.post_ra;
    // LLVM swaps the other mutations out for a region with groups, and back only when the function is done.
    let exclusion_persists = pass.exclusion_persists && context.target.profile.scheduler.post_ra_exclusion_persists;
    let mut recognizer = HazardRecognizer::new(context.target, function);
    let mut attempts = Vec::new();
    let mut is_iglp_only = false;
    for region in regions_in_visiting_order(context.target, function).iter().filter(|region| region.has_choice()) {
        let excludes = pass.directives_exclude_mutations && region.has_groups(function);
        is_iglp_only = excludes || (is_iglp_only && exclusion_persists);
        if let Some(recognizer) = &mut recognizer {
            recognizer.reset();
        }
        let scheduled = context.schedule(function, region, &RegionPolicy::post_ra(is_iglp_only), recognizer.as_mut());
        region.reorder(function, &scheduled.attempt.after);
        attempts.push(scheduled.into_attempt(context.options));
    }
    attempts
}
