//! One version of a function as final code, and whether it may take the input's place.

use std::collections::BTreeMap;
use std::fmt;

use super::options::TuneOptions;
use crate::asm;
use crate::compile::{Compiled, Forecast};
use crate::program::{Function, Usage};
use crate::regalloc::Spills;
use crate::reuse::Phase;
use crate::safety::{self, AccessOrder, SafetyFault};
use crate::sim::Estimate;
use crate::target::Target;

// The shares by which predicted cycles rise for a lost wave, for new spills, for each of their bytes, and for a new
// fault. A prediction rules nothing out, since the compiler's allocator may do better than ours.
const LOST_WAVE_PENALTY: f64 = 0.25;
const SPILL_PENALTY: f64 = 0.1;
const SPILLED_BYTE_PENALTY: f64 = 0.002;
const FAULT_PENALTY: f64 = 10.0;

#[derive(Clone, Debug)]
pub struct Evaluation {
    /// With its waits and nops.
    pub code: Function,
    pub usage: Usage,
    pub spills: Spills,
    pub occupancy: u32,
    pub estimate: Estimate,
    pub safety: SafetyRecord,
}

impl Evaluation {
    /// Of our own phases' code.
    pub(super) fn predicted(target: &Target, compiled: &Compiled) -> Self {
        Self {
            code: compiled.after(Phase::Waits).clone(),
            usage: compiled.usage,
            spills: compiled.spills,
            occupancy: compiled.occupancy,
            estimate: compiled.estimate.clone(),
            safety: SafetyRecord::predicted(target, compiled),
        }
    }
}

/// What the safety checks find, by function. One function's directives can change another's order, through the
/// counts that `iglp_opt` leaves in LLVM's statics.
#[derive(Clone, Debug, Default)]
pub struct SafetyRecord {
    faults: BTreeMap<String, Vec<SafetyFault>>,
    accesses: BTreeMap<String, AccessOrder>,
}

impl SafetyRecord {
    pub(super) fn predicted(target: &Target, compiled: &Compiled) -> Self {
        let mut record = Self::default();
        record.add_faults(target, compiled.after(Phase::Waits));
        record.add_accesses(target, compiled.after(Phase::PostRa).clone());
        record
    }

    pub(super) fn add_faults(&mut self, target: &Target, final_code: &Function) {
        self.faults.insert(final_code.name.clone(), safety::check(target, final_code));
    }

    /// Takes a function as the post-RA scheduler leaves it, where every wait is still the author's.
    pub(super) fn add_accesses(&mut self, target: &Target, mut scheduled: Function) {
        // What cannot be read has drawn its warning as the input was opened.
        asm::expand_inline(&mut scheduled, target);
        let order = AccessOrder::new(target, &scheduled);
        if !order.is_empty() {
            self.accesses.insert(scheduled.name, order);
        }
    }

    pub(super) fn has_accesses(&self) -> bool {
        !self.accesses.is_empty()
    }

    pub fn faults_of(&self, function: &str) -> &[SafetyFault] {
        self.faults.get(function).map_or(&[], Vec::as_slice)
    }

    /// The first thing that makes `other` less safe than this, in words.
    pub(super) fn regression_in(&self, other: &Self) -> Option<String> {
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

/// Why a candidate may not take the input's place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    Unsafe(String),
    LostOccupancy,
    NewSpills,
}

impl fmt::Display for Objection {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unsafe(reason) => write!(formatter, "unsafe: {reason}"),
            Self::LostOccupancy => formatter.write_str("fewer waves"),
            Self::NewSpills => formatter.write_str("more spills"),
        }
    }
}

/// What a result has to keep of the input.
pub struct Requirements<'a> {
    pub min_occupancy: u32,
    max_spilled_bytes: u64,
    pub safety: &'a SafetyRecord,
}

impl<'a> Requirements<'a> {
    pub fn new(before: &'a Evaluation, options: &TuneOptions) -> Self {
        Self {
            min_occupancy: options.min_occupancy.map_or(before.occupancy, |least| least.min(before.occupancy)),
            max_spilled_bytes: if options.allow_spills { u64::MAX } else { before.spills.bytes },
            safety: &before.safety,
        }
    }

    pub fn objection(&self, candidate: &Evaluation) -> Option<Objection> {
        if let Some(reason) = self.safety.regression_in(&candidate.safety) {
            Some(Objection::Unsafe(reason))
        } else if candidate.occupancy < self.min_occupancy {
            Some(Objection::LostOccupancy)
        } else if candidate.spills.bytes > self.max_spilled_bytes {
            Some(Objection::NewSpills)
        } else {
            None
        }
    }

    /// What the search minimises: the predicted cycles, raised for each requirement that is missed.
    pub fn cost(&self, forecast: Forecast, looks_unsafe: bool) -> f64 {
        let bytes = forecast.spills.bytes.saturating_sub(self.max_spilled_bytes);
        let spills = if bytes > 0 { SPILL_PENALTY + SPILLED_BYTE_PENALTY * bytes as f64 } else { 0.0 };
        let waves = LOST_WAVE_PENALTY * f64::from(self.min_occupancy.saturating_sub(forecast.occupancy));
        let faults = if looks_unsafe { FAULT_PENALTY } else { 0.0 };
        forecast.cycles * (1.0 + waves + spills + faults)
    }
}
