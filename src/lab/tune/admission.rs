//! One version of a function as final code, and whether it may take the input's place.

use std::fmt;

use super::options::TuneOptions;
use crate::compile::{Compiled, Forecast};
use crate::lab::safety_record::SafetyRecord;
use crate::program::{Function, Usage};
use crate::regalloc::Spills;
use crate::reuse::Phase;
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
            safety: SafetyRecord::of(target, compiled),
        }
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
