//! The versions of a function that `tune` has taken to final code.

use std::collections::HashSet;
use std::mem;

use schemars::JsonSchema;
use serde::Serialize;

use super::letters;
use super::tuned_source::stock_name;
use crate::lab::tune::{Evaluation, Objection, OtherRun, Trial, Verdict};
use crate::program::Usage;
use crate::regalloc::Spills;
use crate::sim::{SimulationStop, Stall};

/// One version of a function.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TuneFigures {
    /// Estimated.
    pub cycles: f64,
    /// Waves per SIMD.
    pub occupancy: u32,
    /// The registers that it names.
    pub registers: Usage,
    /// Its spills.
    pub spills: Spills,
    /// The lost cycles by cause, largest first.
    pub stalls: Vec<Stall>,
    /// Why the simulation ended.
    pub stop: SimulationStop,
    /// The hot loop's final order, with one letter for each instruction's class.
    pub order: String,
}

/// What an author can have without a search.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StockChoice {
    /// `no groups`, an `iglp_opt`, or attributes as IR spells them.
    pub name: String,
    /// Absent where it does not compile.
    pub figures: Option<TuneFigures>,
    /// Whether it is as safe as the input, its occupancy and spills are allowed, and a gain holds in other runs.
    pub admitted: bool,
    /// Why it is not admitted, or the error where it does not compile.
    pub reason: Option<String>,
    /// Whether its figures are only predicted, as they are far from the best and the compiler would take long.
    pub was_skipped: bool,
}

/// A version that is faster than the winner, and may not take its place.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RuledOutVersion {
    /// Estimated, as the winner's are.
    pub cycles: f64,
    /// In words.
    pub reason: String,
    /// How to have it, if there is a way.
    pub help: Option<String>,
}

impl RuledOutVersion {
    pub(super) fn faster_than(winner: f64, trials: &[Trial]) -> Vec<Self> {
        let faster = trials.iter().filter_map(|trial| match &trial.verdict {
            Verdict::RuledOut(_, Objection::Unsafe(_) | Objection::PredictedSlower)
            | Verdict::Admitted(_)
            | Verdict::Failed(_) => None,
            Verdict::RuledOut(other, objection) => Some((other, objection)),
        });
        let mut faster: Vec<_> = faster.filter(|(other, _)| other.estimate.cycles < winner).collect();
        faster.sort_by(|one, other| one.0.estimate.cycles.total_cmp(&other.0.estimate.cycles));
        let mut reasons = HashSet::new();
        faster.retain(|(_, objection)| reasons.insert(mem::discriminant(*objection)));
        let help = |occupancy: u32, objection: &Objection| match objection {
            Objection::LostOccupancy => Some(format!("--min-occupancy {occupancy} allows that")),
            Objection::NewSpills => Some("--allow-spills allows that".to_owned()),
            Objection::Slower(OtherRun::MemoryLatency(_)) => {
                Some("if you know your run's, give --memory-latency or --calibrate-from".to_owned())
            }
            _ => None,
        };
        let version = |(other, objection): (&Evaluation, &Objection)| Self {
            cycles: other.estimate.cycles,
            reason: objection.to_string(),
            help: help(other.occupancy, objection),
        };
        faster.into_iter().map(version).collect()
    }
}

impl StockChoice {
    pub(super) fn new(trial: &Trial) -> Self {
        let Trial { proposal, verdict } = trial;
        let reason = match verdict {
            Verdict::Admitted(_) => None,
            Verdict::RuledOut(_, objection) => Some(objection.to_string()),
            Verdict::Failed(error) => Some(error.to_string()),
        };
        let attributes = proposal.attributes.iter().map(|setting| format!("{:?}={:?}", setting.key, setting.value));
        let name = attributes.chain(proposal.stock_pipeline().map(stock_name)).collect::<Vec<_>>().join(" ");
        let figures = verdict.evaluation().map(TuneFigures::new);
        Self { name, figures, admitted: reason.is_none(), reason, was_skipped: trial.was_skipped() }
    }
}

impl TuneFigures {
    pub(super) fn new(evaluation: &Evaluation) -> Self {
        Self {
            cycles: evaluation.estimate.cycles,
            occupancy: evaluation.occupancy,
            registers: evaluation.usage,
            spills: evaluation.spills,
            stalls: evaluation.estimate.stalls.clone(),
            stop: evaluation.estimate.stop,
            order: letters::of_blocks(&evaluation.code, &evaluation.code.hot_blocks()),
        }
    }
}
