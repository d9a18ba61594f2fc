//! What the search minimises: predicted cycles, raised for each requirement that is missed.
//!
//! A prediction rules nothing out, since the compiler's allocator may do better than ours. For the same reason a
//! candidate is held to the prediction of the input, and not to the input's real figures.

use super::SearchStart;
use crate::compile::Forecast;
use crate::lab::tune::runs::OtherRun;
use crate::program::{Function, RunConditions};
use crate::sim;
use crate::target::Target;

// The shares by which cycles rise for a lost wave, for new spills, and for each of their bytes.
const LOST_WAVE_PENALTY: f64 = 1.0;
const SPILL_PENALTY: f64 = 0.1;
const SPILLED_BYTE_PENALTY: f64 = 0.002;
// The same where another run is too slow, and for each share by which it is.
const SLOWER_RUN_PENALTY: f64 = 0.1;
const EXCESS_PENALTY: f64 = 2.0;

/// How a loop's cycles are found.
pub type Simulation = fn(&Target, &Function, u32, &RunConditions) -> f64;

pub struct CostModel<'a> {
    start: &'a SearchStart<'a>,
    simulation: Simulation,
    /// The predicted waves that stand for the input's real ones.
    occupancy: u32,
    max_spilled_bytes: u64,
    /// Each with its most cycles.
    other_runs: Vec<(OtherRun, f64)>,
}

impl<'a> CostModel<'a> {
    /// For candidates that are cut down as `input` is, and simulated briefly.
    pub fn rough(start: &'a SearchStart<'a>, input: &Forecast) -> Self {
        Self::new(start, input, sim::rough_cycles)
    }

    pub fn exact(start: &'a SearchStart<'a>, input: &Forecast) -> Self {
        Self::new(start, input, sim::cycles_under)
    }

    fn new(start: &'a SearchStart<'a>, input: &Forecast, simulation: Simulation) -> Self {
        let mut model = Self {
            start,
            simulation,
            occupancy: input.occupancy.min(start.evaluation.occupancy),
            max_spilled_bytes: start.requirements.max_spilled_bytes.max(input.spills.bytes),
            other_runs: Vec::new(),
        };
        model.other_runs = start.watched_runs().map(|run| (run, run.limit(model.cycles_in(run, input)))).collect();
        model
    }

    /// In the run that is tuned for.
    pub fn cost(&self, forecast: &Forecast) -> f64 {
        let code = &forecast.code;
        let cycles = (self.simulation)(self.target(), code, self.waves(forecast), &code.attributes.conditions);
        cycles * (1.0 + self.penalty_for_registers(forecast))
    }

    /// The share by which spills and lost waves have raised that cost.
    pub fn penalty_for_registers(&self, forecast: &Forecast) -> f64 {
        let bytes = forecast.spills.bytes.saturating_sub(self.max_spilled_bytes);
        let spills = if bytes > 0 { SPILL_PENALTY + SPILLED_BYTE_PENALTY * bytes as f64 } else { 0.0 };
        let lost_waves = self.start.requirements.min_occupancy.saturating_sub(self.real_occupancy(forecast));
        LOST_WAVE_PENALTY * f64::from(lost_waves) + spills
    }

    /// The share by which that cost rises for the other runs.
    pub fn penalty_for_other_runs(&self, forecast: &Forecast) -> f64 {
        let excess = |&(run, limit): &(OtherRun, f64)| (self.cycles_in(run, forecast) / limit - 1.0).max(0.0);
        let excess: f64 = self.other_runs.iter().map(excess).sum();
        if excess > 0.0 { SLOWER_RUN_PENALTY + EXCESS_PENALTY * excess } else { 0.0 }
    }

    fn cycles_in(&self, run: OtherRun, forecast: &Forecast) -> f64 {
        let (waves, conditions) = run.settings(&forecast.code, self.waves(forecast));
        (self.simulation)(self.target(), &forecast.code, waves, &conditions)
    }

    /// A further wave is left for the compiler to show, since the code around the loop may not allow it.
    fn real_occupancy(&self, forecast: &Forecast) -> u32 {
        if forecast.occupancy >= self.occupancy { self.start.evaluation.occupancy } else { forecast.occupancy }
    }

    fn waves(&self, forecast: &Forecast) -> u32 {
        self.start.predictor.options.waves_at(self.real_occupancy(forecast))
    }

    fn target(&self) -> &Target {
        self.start.predictor.target
    }
}
