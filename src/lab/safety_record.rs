//! Whether other directives make a module less safe than it was as written.

use std::collections::BTreeMap;

use super::hand_written::{BarrierRole, barrier_role, has_hand_written_code, hot_barriers};
use crate::asm;
use crate::compile::Compiled;
use crate::program::Function;
use crate::reuse::Phase;
use crate::safety::{self, AccessOrder, SafetyFault};
use crate::target::Target;

/// What the safety checks find, by function. One function's directives can change another's order, through the
/// counts that `iglp_opt` leaves in LLVM's statics.
#[derive(Clone, Debug, Default)]
pub struct SafetyRecord {
    faults: BTreeMap<String, Vec<SafetyFault>>,
    accesses: BTreeMap<String, AccessOrder>,
}

impl SafetyRecord {
    pub fn of(target: &Target, compiled: &Compiled) -> Self {
        let mut record = Self::default();
        record.add_faults(target, compiled.after(Phase::Waits));
        record.add_accesses(target, compiled.after(Phase::PostRa).clone());
        record
    }

    pub fn add_faults(&mut self, target: &Target, final_code: &Function) {
        self.faults.insert(final_code.name.clone(), safety::check(target, final_code));
    }

    /// Takes a function as the post-RA scheduler leaves it, where every wait is still the author's.
    pub fn add_accesses(&mut self, target: &Target, mut scheduled: Function) {
        // What cannot be read has drawn its warning as the input was opened.
        asm::expand_inline(&mut scheduled, target);
        let order = AccessOrder::new(target, &scheduled);
        if !order.is_empty() {
            self.accesses.insert(scheduled.name, order);
        }
    }

    pub fn has_accesses(&self) -> bool {
        !self.accesses.is_empty()
    }

    pub fn with_accesses_of(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        let mut record = self.clone();
        record.accesses.retain(|function, _| is_kept(function));
        record
    }

    pub fn faults_of(&self, function: &str) -> &[SafetyFault] {
        self.faults.get(function).map_or(&[], Vec::as_slice)
    }

    /// The first thing that makes `other` less safe than this, in words.
    pub fn regression_in(&self, other: &Self) -> Option<String> {
        for (function, faults) in &other.faults {
            if let Some(fault) = safety::first_new(self.faults_of(function), faults) {
                return Some(fault.to_string());
            }
        }
        let nothing = AccessOrder::default();
        let mut orders = self.accesses.iter();
        orders.find_map(|(function, order)| order.change_in(other.accesses.get(function).unwrap_or(&nothing)))
    }
}

/// Why `changed` may not take the place of the function as written, in words.
pub fn why_unsafe(target: &Target, as_written: &Compiled, changed: &Compiled) -> Option<String> {
    // The compiler's own waits and nops follow any order. Only hand-written ones rely on the directives.
    if !has_hand_written_code(&as_written.input) {
        return None;
    }
    if let Some(reason) = SafetyRecord::of(target, as_written).regression_in(&SafetyRecord::of(target, changed)) {
        return Some(reason);
    }
    let is_unchecked = barrier_role(&as_written.input, as_written.after(Phase::Waits)) == BarrierRole::Unchecked;
    let drops_a_barrier = hot_barriers(&changed.input) < hot_barriers(&as_written.input);
    (is_unchecked && drops_a_barrier).then(|| "it drops sched_barriers that may guard what no check follows".to_owned())
}
