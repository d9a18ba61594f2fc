//! What reuse is worth: in time, and in exact counts of work.

mod result;
mod sampling;
mod statistics;
mod subject;
#[cfg(test)]
mod tests;
mod timer;

use std::rc::Rc;

use indexmap::IndexMap;
use ndarray::{Array3, ArrayView2, Axis};

pub use self::result::{BenchCase, BenchContender, Benchmark, PartTiming};
pub use self::sampling::SamplingMethod;
use self::statistics::TimeSamples;
pub use self::subject::BenchSubject;
pub use self::timer::phase_timers;
use self::timer::{StepTimer, TimedRun, TimedStep};
use crate::compile::Input;
use crate::diagnostic::Result;
use crate::program::InstId;
use crate::progress::{self, Progress};
use crate::reuse::{self, Phase};
use crate::sched::{Attempt, phase_of};

/// Runs on one thread. Without a method it only counts.
pub fn bench(
    cases: &[(Rc<Input>, &BenchSubject)],
    method: Option<SamplingMethod>,
    progress: &dyn Progress,
) -> Result<Benchmark> {
    // A faulty input is found before any time is spent on the others.
    let mut timers = Vec::new();
    for (input, subject) in cases {
        progress::check(progress)?;
        timers.push(prepare(input, subject)?);
    }
    if let Some(method) = method {
        let contenders: usize = timers.iter().map(Vec::len).sum();
        progress.begin("samples", Some(((method.warm_up + method.runs) * contenders) as u64));
    }
    let mut measured = Vec::new();
    for ((input, subject), timers) in cases.iter().zip(&timers) {
        let contenders = measure(subject, timers, method, progress)?;
        measured.push(BenchCase { workload: input.name.clone(), target: input.target.name.clone(), contenders });
    }
    Ok(Benchmark { method, optimised_build: !cfg!(debug_assertions), cases: measured })
}

/// Each contender's name and timer.
fn prepare(input: &Rc<Input>, subject: &BenchSubject) -> Result<Vec<(String, StepTimer)>> {
    subject.check(input)?;
    let timer = |(name, options)| Ok((name, StepTimer::new(Rc::clone(input), options, subject.steps())?));
    subject.contenders().into_iter().map(timer).collect()
}

fn measure(
    subject: &BenchSubject,
    timers: &[(String, StepTimer)],
    method: Option<SamplingMethod>,
    progress: &dyn Progress,
) -> Result<Vec<BenchContender>> {
    let steps = subject.steps();
    let runs = timers.iter().map(|(_, timer)| timer.run(steps)).collect::<Result<Vec<_>>>()?;
    let mut contenders = Vec::new();
    for ((name, _), run) in timers.iter().zip(&runs) {
        let (counts, same_orders) = match subject {
            BenchSubject::Policies(_) => (scheduling_counts(run), Some(orders(run).eq(orders(&runs[0])))),
            BenchSubject::Variants(_) => (analysis_counts(run), None),
        };
        contenders.push(BenchContender { name: name.clone(), repeats: None, timings: Vec::new(), counts, same_orders });
    }
    if let Some(method) = method {
        let time_once = |contender: usize| Ok(timers[contender].1.run(steps)?.times.into_values().collect());
        let (repeats, samples) = sampling::sample(method, timers.len(), steps.len(), time_once, progress)?;
        for (position, contender) in contenders.iter_mut().enumerate() {
            contender.repeats = Some(repeats[position]);
            contender.timings = timings(steps, &samples, position);
        }
    }
    Ok(contenders)
}

fn orders(run: &TimedRun) -> impl Iterator<Item = &[InstId]> {
    run.attempts.iter().map(Attempt::kept)
}

/// One for each step and, if there are several, one for their sum. `samples` is by contender, step and run.
fn timings(steps: &[TimedStep], samples: &Array3<f64>, contender: usize) -> Vec<PartTiming> {
    let mut timings = Vec::new();
    for (step, by_contender) in steps.iter().zip(samples.axis_iter(Axis(1))) {
        timings.push(timing(step.name(), by_contender, contender));
    }
    if steps.len() > 1 {
        timings.push(timing("total", samples.sum_axis(Axis(1)).view(), contender));
    }
    timings
}

fn timing(part: &str, by_contender: ArrayView2<'_, f64>, contender: usize) -> PartTiming {
    let microseconds = TimeSamples::new(by_contender.row(contender));
    let reference = TimeSamples::new(by_contender.row(0));
    let mut timing = PartTiming { part: part.to_owned(), microseconds, percent: None, welch: None };
    // A part that the input skips takes no time, and has no ratio.
    if contender > 0 && reference.mean > 0.0 {
        timing.percent = Some(100.0 * (timing.microseconds.mean / reference.mean - 1.0));
        timing.welch = timing.microseconds.against(&reference);
    }
    timing
}

/// An entry is one attempt at a region that has directives.
fn scheduling_counts(run: &TimedRun) -> IndexMap<String, u64> {
    let mut counts = IndexMap::new();
    for (phase, name) in
        [(Phase::PreRa, "pre-RA entries"), (Phase::Reentry, "re-entries"), (Phase::PostRa, "post-RA entries")]
    {
        let is_entry = |attempt: &&Attempt| attempt.placement.is_some() && phase_of(attempt.stage) == phase;
        counts.insert(name.to_owned(), run.attempts.iter().filter(is_entry).count() as u64);
    }
    for tally in reuse::summary(&run.store.events) {
        for (what, count) in [("computed", tally.computed), ("reused", tally.reused), ("work", tally.work_done)] {
            *counts.entry(format!("{} {what}", tally.analysis)).or_default() += count;
        }
    }
    counts
}

fn analysis_counts(run: &TimedRun) -> IndexMap<String, u64> {
    run.counters.iter().map(|(&name, &count)| (name.to_owned(), count)).collect()
}
