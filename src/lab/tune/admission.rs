//! One version of a function as final code, and whether it may take the input's place.

use std::fmt;

use super::attributes::{AttributeKind, AttributeSetting};
use super::options::TuneOptions;
use super::runs::OtherRun;
use crate::compile::Compiled;
use crate::lab::safety_record::SafetyRecord;
use crate::program::{Function, Usage};
use crate::regalloc::Spills;
use crate::reuse::Phase;
use crate::sim::Estimate;
use crate::target::Target;

#[derive(Clone, Debug)]
pub struct Evaluation {
    /// With its waits and nops.
    pub code: Function,
    pub usage: Usage,
    pub spills: Spills,
    pub occupancy: u32,
    pub estimate: Estimate,
    pub safety: SafetyRecord,
    /// Its cycles in each. Empty until it is measured there.
    pub other_runs: Vec<(OtherRun, f64)>,
    /// Whether it was compiled without the other kernels, or its accesses are still to be checked.
    pub is_provisional: bool,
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
            other_runs: Vec::new(),
            is_provisional: false,
        }
    }
}

/// Why a candidate may not take the input's place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    Unsafe(String),
    LostOccupancy,
    NewSpills,
    Slower(OtherRun),
    /// It deletes barriers between the phases of a ping-pong kernel for no clear gain.
    LostPhases,
    /// The compiler does not obey it, as this says.
    Unmet(String),
    /// It was not compiled, as that would take long. Its evaluation is a prediction.
    PredictedSlower,
}

impl fmt::Display for Objection {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unsafe(reason) => write!(formatter, "unsafe: {reason}"),
            Self::LostOccupancy => formatter.write_str("fewer waves"),
            Self::NewSpills => formatter.write_str("more spills"),
            Self::Slower(OtherRun::MemoryLatency(clocks)) => {
                write!(formatter, "slower at a latency of {clocks} clocks")
            }
            Self::Slower(OtherRun::Waves(waves)) => write!(formatter, "slower with {waves} waves"),
            Self::Slower(OtherRun::Loop(_)) => formatter.write_str("another loop is slower"),
            Self::LostPhases => formatter.write_str("too small a gain to give up the loop's phases for"),
            Self::Unmet(reason) => write!(formatter, "not obeyed: {reason}"),
            Self::PredictedSlower => formatter.write_str("predicted to be too slow to be worth its long compile"),
        }
    }
}

/// What a result has to keep of the input.
#[derive(Clone, Copy)]
pub struct Requirements<'a> {
    pub before: &'a Evaluation,
    pub min_occupancy: u32,
    pub max_spilled_bytes: u64,
}

impl<'a> Requirements<'a> {
    pub fn new(before: &'a Evaluation, options: &TuneOptions) -> Self {
        Self {
            before,
            min_occupancy: options.min_occupancy.map_or(before.occupancy, |least| least.min(before.occupancy)),
            max_spilled_bytes: if options.allow_spills { u64::MAX } else { before.spills.bytes },
        }
    }

    /// A version that asks for fewer waves may have them.
    pub fn with(mut self, attributes: &[AttributeSetting]) -> Self {
        for setting in attributes {
            if let AttributeKind::Waves(waves) = setting.kind {
                self.min_occupancy = self.min_occupancy.min(waves);
            }
        }
        self
    }

    pub fn objection(&self, candidate: &Evaluation) -> Option<Objection> {
        self.objection_given(&self.before.safety, candidate)
    }

    /// The same, with only a part of the input's record of `safety`.
    pub fn objection_given(&self, safety: &SafetyRecord, candidate: &Evaluation) -> Option<Objection> {
        if let Some(reason) = safety.regression_in(&candidate.safety) {
            return Some(Objection::Unsafe(reason));
        }
        if candidate.occupancy < self.min_occupancy {
            return Some(Objection::LostOccupancy);
        }
        if candidate.spills.bytes > self.max_spilled_bytes {
            return Some(Objection::NewSpills);
        }
        let mut runs = self.before.other_runs.iter().zip(&candidate.other_runs);
        runs.find(|((run, before), (_, after))| *after > run.limit(*before))
            .map(|(&(run, _), _)| Objection::Slower(run))
    }
}
