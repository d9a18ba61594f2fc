//! The passes that one function gets: the target's own, unless its attributes or LLVM's flags name others.

use std::borrow::Cow;

use crate::program::Function;
use crate::target::{DagMutation, Picker, SchedDirection, SchedPass, Scheduling};

pub const STRATEGY_ATTRIBUTE: &str = "amdgpu-sched-strategy";

/// As LLVM's flags and attributes spell them.
pub const DIRECTIONS: [(&str, SchedDirection); 3] = [
    ("topdown", SchedDirection::TopDown),
    ("bottomup", SchedDirection::BottomUp),
    ("bidirectional", SchedDirection::Both),
];

/// A function's attribute prevails over the flag.
pub fn strategy_name<'a>(scheduling: &'a Scheduling, function: &'a Function) -> Option<&'a String> {
    function.attributes.named.get(STRATEGY_ATTRIBUTE).or(scheduling.strategy.as_ref())
}

/// The pass of the strategy that replaces the usual stages, if one does. LLVM ignores a name that it does not know.
///
/// Models `GCNTargetMachine::createMachineScheduler` (AMDGPUTargetMachine.cpp).
pub fn strategy_pass(scheduling: &Scheduling, function: &Function) -> Option<SchedPass> {
    let usual = &scheduling.pre_ra;
    let name = strategy_name(scheduling, function)?;
    let strategy = scheduling.strategies.get(name).filter(|_| usual.picker != Picker::Off)?;
    let mutations: Vec<_> = strategy.mutations.iter().copied().filter(|own| usual.mutations.contains(own)).collect();
    Some(SchedPass {
        picker: strategy.picker,
        rules: strategy.rules.clone(),
        directives_exclude_mutations: usual.directives_exclude_mutations && mutations.contains(&DagMutation::Iglp),
        mutations,
        ..usual.clone()
    })
}

/// Models `GCNSubtarget::overridePostRASchedPolicy` (GCNSubtarget.cpp).
pub fn post_ra_pass<'a>(scheduling: &'a Scheduling, function: &Function) -> Cow<'a, SchedPass> {
    let asked = scheduling.post_ra_direction_attribute.as_ref().and_then(|name| function.attributes.named.get(name));
    match DIRECTIONS.iter().find(|(name, _)| asked.is_some_and(|asked| asked == name)) {
        Some(&(_, direction)) => Cow::Owned(SchedPass { direction, ..scheduling.post_ra.clone() }),
        None => Cow::Borrowed(&scheduling.post_ra),
    }
}
