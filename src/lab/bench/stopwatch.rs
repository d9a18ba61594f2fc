//! Times the steps of a compile one by one. Each works on a copy that is made before its clock starts.

use std::hint::black_box;
use std::rc::Rc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use crate::compile::{self, Compiled, Content, Input, Opening, Options};
use crate::diagnostic::{Result, Source};
use crate::liveness::Liveness;
use crate::lower::lower;
use crate::reuse::{Memo, Phase, Store};
use crate::sched::{self, Attempt, PreRaScheduler};
use crate::{analysis, regalloc, sim, waits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Analyses,
    Lowering,
    /// With re-entry.
    PreRa,
    Allocation,
    PostRa,
    Waits,
    Simulation,
}

impl Step {
    const ALL: [Self; 7] =
        [Self::Analyses, Self::Lowering, Self::PreRa, Self::Allocation, Self::PostRa, Self::Waits, Self::Simulation];

    pub fn name(self) -> &'static str {
        ["analyses", "lowering", "pre-RA", "allocation", "post-RA", "waits", "simulation"][self as usize]
    }
}

pub struct Stopwatch {
    input: Rc<Input>,
    options: Options,
    /// What one whole compile handed to each step.
    compiled: Vec<Compiled>,
}

/// One pass over all functions, as a new compiler process would make it.
pub struct Lap {
    /// For each step that was asked for.
    pub times: Vec<Duration>,
    pub store: Store,
    pub attempts: Vec<Attempt>,
    /// Those of the kernel analyses.
    pub counters: IndexMap<&'static str, u64>,
}

impl Stopwatch {
    /// Makes ready to time any of these steps.
    pub fn new(input: Rc<Input>, options: Options, steps: &[Step]) -> Result<Self> {
        let needs_program = steps.iter().any(|&step| step >= Step::PreRa);
        let compiled = if needs_program { compile::run(&input, &options)?.functions } else { Vec::new() };
        Ok(Self { input, options, compiled })
    }

    pub fn lap(&self, steps: &[Step]) -> Lap {
        let (times, store) = (vec![Duration::ZERO; steps.len()], Store::new(self.options.reuse));
        let mut lap = Lap { times, store, attempts: Vec::new(), counters: IndexMap::new() };
        for (position, &step) in steps.iter().enumerate().filter(|&(_, &step)| step < Step::PreRa) {
            lap.times[position] = self.on_kernel(step, &mut lap);
        }
        for compiled in &self.compiled {
            for (position, &step) in steps.iter().enumerate() {
                let time = self.on_function(step, compiled, &mut lap);
                lap.times[position] += time;
            }
        }
        lap
    }

    fn on_kernel(&self, step: Step, lap: &mut Lap) -> Duration {
        let Content::Workload(workload) = &self.input.content else { return Duration::ZERO };
        let (target, mut module) = (&self.input.target, workload.module.clone());
        let (results, time) = timed(|| analysis::run(&mut module, target, &self.options.analyses, &mut lap.store));
        lap.counters = results.counters;
        if step == Step::Lowering { timed(|| lower(&module, target)).1 } else { time }
    }

    fn on_function(&self, step: Step, compiled: &Compiled, lap: &mut Lap) -> Duration {
        let (target, settings, store) = (&self.input.target, self.options.scheduling(), &mut lap.store);
        let (attempts, time) = match step {
            Step::Analyses | Step::Lowering => return Duration::ZERO,
            Step::PreRa | Step::Allocation if compiled.input.allocated => return Duration::ZERO,
            Step::PreRa => {
                let (mut function, mut liveness) = (compiled.input.clone(), Memo::default());
                timed(|| {
                    let mut stages = PreRaScheduler::begin(target, &mut function, &settings, &mut liveness, store);
                    stages.reenter();
                    stages.finish().attempts
                })
            }
            Step::Allocation => {
                let function = compiled.after(Phase::Reentry);
                let liveness = Liveness::new(function);
                return timed(|| regalloc::allocate(target, function, &liveness)).1;
            }
            Step::PostRa => {
                let mut function = compiled.after(Phase::Allocation).clone();
                timed(|| sched::post_ra(target, &mut function, &settings, store))
            }
            Step::Waits => {
                let mut function = compiled.after(Phase::PostRa).clone();
                return timed(|| waits::insert(target, black_box(&mut function))).1;
            }
            Step::Simulation => {
                return timed(|| {
                    sim::simulate(target, compiled.after(Phase::Waits), &sim::SimulationSettings::default())
                })
                .1;
            }
        };
        lap.attempts.extend(attempts);
        time
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed())
}

/// For the crate's own benchmark: each phase's name, with a function that runs it once on a workload and times it.
pub fn phase_timers(workload: &str) -> std::result::Result<Vec<(&'static str, impl Fn() -> Duration + use<>)>, String> {
    let input = Input::of_source(Source::new("workload.yaml", workload), &Opening::default());
    let stopwatch = input.and_then(|input| Stopwatch::new(Rc::new(input), Options::default(), &Step::ALL));
    let stopwatch = Rc::new(stopwatch.map_err(|error| error.to_string())?);
    let timer = |step: Step| {
        let stopwatch = Rc::clone(&stopwatch);
        (step.name(), move || stopwatch.lap(&[step]).times.iter().sum::<Duration>())
    };
    Ok(Step::ALL.map(timer).into())
}
