//! What a choice comes to, by prediction or through llc, and which of two is better.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::choice::Choice;
use super::frame::Frame;
use super::survey::Workshop;
use super::{Request, Watcher};
use crate::compile::{self, Compiled, Forecast, Options, Unit};
use crate::diagnostic::Result;
use crate::llc::Scheduler;
use crate::reuse::Store;
use crate::target::Target;

/// How a prediction is marked down for a lost wave, for new spills, and for each of their bytes.
/// It is not ruled out, since llc's allocator may do better than ours.
const LOST_WAVE: f64 = 0.25;
const SPILLING: f64 = 0.1;
const SPILLED_BYTE: f64 = 0.002;

/// What a result may not fall below.
#[derive(Clone, Copy, Debug)]
pub struct Floor {
    pub occupancy: u32,
    spilled: u64,
}

impl Floor {
    pub fn new(before: &Compiled, request: &Request) -> Self {
        Self {
            occupancy: request.min_occupancy.map_or(before.occupancy, |least| least.min(before.occupancy)),
            spilled: if request.allow_spills { u64::MAX } else { before.spills.bytes },
        }
    }

    pub fn admits(self, compiled: &Compiled) -> bool {
        compiled.occupancy >= self.occupancy && compiled.spills.bytes <= self.spilled
    }

    /// The cycles, raised where the floor is missed.
    pub fn cost(self, forecast: Forecast) -> f64 {
        let bytes = forecast.spills.bytes.saturating_sub(self.spilled);
        let spills = if bytes > 0 { SPILLING + SPILLED_BYTE * bytes as f64 } else { 0.0 };
        let waves = LOST_WAVE * f64::from(self.occupancy.saturating_sub(forecast.occupancy));
        forecast.cycles * (1.0 + waves + spills)
    }
}

pub struct Judge<'a> {
    pub target: &'a Target,
    pub options: &'a Options,
    pub frames: &'a [Frame],
    pub workshop: Option<&'a Workshop<'a>>,
    /// As the earlier functions left it.
    pub store: &'a Store,
    pub floor: Floor,
    pub watcher: &'a dyn Watcher,
    pub predictions: AtomicU64,
    pub compiles: AtomicU64,
}

impl Judge<'_> {
    /// With our allocation. Absent where that runs out of registers.
    pub fn cost(&self, choice: &Choice) -> Option<f64> {
        self.predictions.fetch_add(1, Ordering::Relaxed);
        let function = self.frames[choice.frame].filled(&choice.pipelines);
        let mut store = self.store.fork(&function.name);
        Some(self.floor.cost(compile::forecast(self.target, function, self.options, &mut store).ok()?))
    }

    /// The same, with every phase on record.
    pub fn predict(&self, choice: &Choice) -> Result<Compiled> {
        self.run(self.frames[choice.frame].filled(&choice.pipelines).into())
    }

    /// Absent where a choice does not compile.
    pub fn confirm_all(&self, choices: &[Choice]) -> Vec<Option<Compiled>> {
        self.watcher.begin("compiling", choices.len() as u64);
        let results = choices.par_iter().with_max_len(1).map(|choice| self.confirm(choice).ok());
        results.inspect(|_| self.watcher.advance()).collect()
    }

    /// With llc's allocation, where there is an llc. All that follows allocation is predicted from it.
    fn confirm(&self, choice: &Choice) -> Result<Compiled> {
        let Some(workshop) = self.workshop else { return self.predict(choice) };
        let frame = &self.frames[choice.frame];
        self.compiles.fetch_add(1, Ordering::Relaxed);
        let allocated = workshop.compile(&frame.function.name, frame.edits(&choice.pipelines), Scheduler::PostRa)?;
        self.run(Unit { allocated: Some(allocated), ..Unit::from(frame.filled(&choice.pipelines)) })
    }

    fn run(&self, unit: Unit) -> Result<Compiled> {
        let mut store = self.store.fork(&unit.function.name);
        compile::function(self.target, unit, self.options, &mut store)
    }
}
