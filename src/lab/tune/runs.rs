//! The further runs in which a result may not be slower than the input.

use super::admission::Evaluation;
use crate::correspondence::carry_hot_loop;
use crate::program::{Function, RunConditions};
use crate::sim;
use crate::target::Target;

/// As many as `compare` has.
const LATENCY_POINTS: u32 = 4;
/// A run that finds no period has a mean that may be this many times too high.
const SIMULATION_NOISE: f64 = 1.02;

/// How a run differs from the one that is tuned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherRun {
    /// In clocks.
    MemoryLatency(u32),
    /// Those that it takes for `s_setprio` to matter.
    Waves(u32),
    /// Another of the function's loops that matter, by its position among them.
    Loop(usize),
}

impl OtherRun {
    /// The most cycles that count as no slower than `before`.
    pub(super) fn limit(self, before: f64) -> f64 {
        match self {
            Self::MemoryLatency(_) | Self::Waves(_) => before * SIMULATION_NOISE,
            // Its code has no reason to change at all.
            Self::Loop(_) => before,
        }
    }

    /// The waves and conditions for code that the tuned run has with `waves`.
    pub(super) fn settings(self, code: &Function, waves: u32) -> (u32, RunConditions) {
        let conditions = code.attributes.conditions;
        match self {
            Self::MemoryLatency(clocks) => (waves, RunConditions { memory_latency: Some(clocks), ..conditions }),
            Self::Waves(waves) => (waves, conditions),
            Self::Loop(_) => (waves, conditions),
        }
    }
}

pub struct OtherRuns<'a> {
    runs: Vec<OtherRun>,
    loops: &'a [Function],
}

impl<'a> OtherRuns<'a> {
    /// `loops` has the function once for each loop that matters. `before` is of the one at `position`.
    pub fn new(target: &Target, before: &Evaluation, loops: &'a [Function], position: usize) -> Self {
        let latencies = sim::latency_points(target, &before.code, &before.estimate, LATENCY_POINTS);
        let mut runs: Vec<OtherRun> = latencies.into_iter().map(OtherRun::MemoryLatency).collect();
        let waves = sim::fewest_waves(target, &before.code).min(before.occupancy);
        if waves > before.estimate.waves {
            runs.push(OtherRun::Waves(waves));
        }
        runs.extend((0..loops.len()).filter(|&other| other != position).map(OtherRun::Loop));
        Self { runs, loops }
    }

    /// The runs that another version has been measured in.
    pub fn like(evaluation: &Evaluation, loops: &'a [Function]) -> Self {
        Self { runs: evaluation.other_runs.iter().map(|&(run, _)| run).collect(), loops }
    }

    pub fn measure(&self, target: &Target, evaluation: &mut Evaluation) {
        let cycles = |run: OtherRun| {
            let (waves, conditions) = run.settings(&evaluation.code, evaluation.estimate.waves);
            let OtherRun::Loop(position) = run else {
                return sim::cycles_under(target, &evaluation.code, waves, &conditions);
            };
            let mut code = evaluation.code.clone();
            carry_hot_loop(&self.loops[position], &mut code);
            sim::cycles_under(target, &code, waves, &conditions)
        };
        evaluation.other_runs = self.runs.iter().map(|&run| (run, cycles(run))).collect();
    }
}
