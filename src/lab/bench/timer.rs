//! Times the steps of a compile one by one. Each works on a copy that is made before its clock starts.

use std::hint::black_box;
use std::rc::Rc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use crate::compile::{self, Compiled, Driver, Input, Opening, Options, Pass, PassObserver, PassState};
use crate::diagnostic::Result;
use crate::lower::lower;
use crate::reuse::{Phase, Store};
use crate::sched::Attempt;
use crate::{analysis, sim};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimedStep {
    Analyses,
    Lowering,
    Pass(Pass),
    Simulation,
}

impl TimedStep {
    pub fn name(self) -> &'static str {
        match self {
            Self::Analyses => "analyses",
            Self::Lowering => "lowering",
            Self::Pass(Pass::PreRa) => "pre-RA",
            Self::Pass(Pass::Allocation) => "allocation",
            Self::Pass(Pass::PostRa) => "post-RA",
            Self::Pass(Pass::Waits) => "waits",
            Self::Simulation => "simulation",
        }
    }

    fn works_on_kernel(self) -> bool {
        matches!(self, Self::Analyses | Self::Lowering)
    }
}

pub struct StepTimer {
    input: Rc<Input>,
    options: Options,
    /// One whole compile, whose results stand in for the steps that are not timed.
    compiled: Vec<Compiled>,
}

/// One pass over all functions, as a new compiler process would make it.
pub struct TimedRun {
    /// For each step that was asked for, in that order.
    pub times: IndexMap<&'static str, Duration>,
    pub store: Store,
    pub attempts: Vec<Attempt>,
    /// Those of the kernel analyses.
    pub counters: IndexMap<&'static str, u64>,
}

impl StepTimer {
    /// Makes ready to time any of these steps.
    pub fn new(input: Rc<Input>, options: Options, steps: &[TimedStep]) -> Result<Self> {
        let options = Options { solver: input.solver_for(&options), ..options };
        let needs_program = !steps.iter().all(|step| step.works_on_kernel());
        let compiled = if needs_program { compile::run(&input, &options)?.functions } else { Vec::new() };
        Ok(Self { input, options, compiled })
    }

    pub fn run(&self, steps: &[TimedStep]) -> Result<TimedRun> {
        let target = &self.input.target;
        let mut clock = StepClock { times: steps.iter().map(|step| (step.name(), Duration::ZERO)).collect() };
        let mut store = Store::new(self.options.reuse);
        let mut attempts = Vec::new();
        let mut counters = IndexMap::new();
        if let Some(workload) = self.input.workload()
            && steps.iter().any(|step| step.works_on_kernel())
        {
            let mut module = workload.module.clone();
            let analyse = || analysis::run(&mut module, target, &self.options.analyses, &mut store);
            counters = clock.time(TimedStep::Analyses, analyse).counters;
            if clock.wants(TimedStep::Lowering) {
                clock.time(TimedStep::Lowering, || lower(&module, target))?;
            }
        }
        for compiled in &self.compiled {
            let mut state = PassState::from(compiled.input.clone());
            let mut observer = PassClock { clock: &mut clock, compiled, start: Instant::now() };
            Driver { target, options: &self.options }.run(Pass::ALL, &mut state, &mut store, &mut observer)?;
            if clock.wants(TimedStep::Simulation) {
                let settings = sim::SimulationSettings::default();
                clock.time(TimedStep::Simulation, || sim::simulate(target, &state.function, &settings));
            }
            attempts.append(&mut state.attempts);
        }
        Ok(TimedRun { times: clock.times, store, attempts, counters })
    }
}

/// Sums the times of the steps that were asked for.
struct StepClock {
    times: IndexMap<&'static str, Duration>,
}

impl StepClock {
    fn wants(&self, step: TimedStep) -> bool {
        self.times.contains_key(step.name())
    }

    fn add(&mut self, step: TimedStep, time: Duration) {
        if let Some(sum) = self.times.get_mut(step.name()) {
            *sum += time;
        }
    }

    fn time<T>(&mut self, step: TimedStep, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = black_box(work());
        self.add(step, start.elapsed());
        result
    }
}

/// Times the passes that were asked for, and supplies the results of the others.
struct PassClock<'a> {
    clock: &'a mut StepClock,
    compiled: &'a Compiled,
    start: Instant,
}

impl PassObserver for PassClock<'_> {
    fn stand_in(&mut self, pass: Pass, state: &mut PassState) -> Result<bool> {
        if self.clock.wants(TimedStep::Pass(pass)) {
            self.start = Instant::now();
            return Ok(false);
        }
        let last_phase = match pass {
            Pass::PreRa => Phase::Reentry,
            Pass::Allocation => Phase::Allocation,
            Pass::PostRa => Phase::PostRa,
            Pass::Waits => Phase::Waits,
        };
        state.function = self.compiled.after(last_phase).clone();
        Ok(true)
    }

    fn after(&mut self, pass: Pass, _: &mut PassState) -> Result<()> {
        self.clock.add(TimedStep::Pass(pass), self.start.elapsed());
        Ok(())
    }
}

/// For the crate's own benchmark: each phase's name, with a function that runs it once on a workload and times it.
pub fn phase_timers(workload: &str) -> std::result::Result<Vec<(&'static str, impl Fn() -> Duration + use<>)>, String> {
    let mut steps = vec![TimedStep::Analyses, TimedStep::Lowering];
    steps.extend(Pass::IN_ORDER.map(TimedStep::Pass));
    steps.push(TimedStep::Simulation);
    let input = Input::from_text("workload.yaml", workload, &Opening::default());
    let timer = input.and_then(|input| StepTimer::new(Rc::new(input), Options::default(), &steps));
    let timer = Rc::new(timer.map_err(|error| error.to_string())?);
    // A step that fails does so here, and not in a timer.
    timer.run(&steps).map_err(|error| error.to_string())?;
    let timer_of = |step: TimedStep| {
        let timer = Rc::clone(&timer);
        (step.name(), move || timer.run(&[step]).expect("each step has run once already").times[0])
    };
    Ok(steps.into_iter().map(timer_of).collect())
}
