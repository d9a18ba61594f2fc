//! What reuse is worth: in time, and in exact counts of work.

mod sampling;
mod statistics;
mod stopwatch;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use indexmap::IndexMap;
use ndarray::{Array2, Array3, Axis};
use schemars::JsonSchema;
use serde::Serialize;

pub use sampling::Method;
use statistics::{Samples, Welch};
pub use stopwatch::phase_timers;
use stopwatch::{Lap, Step, Stopwatch};

use super::Progress;
use crate::analysis::{Choices, Variant};
use crate::compile::{Content, Input, Opening, Options};
use crate::diagnostic::{Diagnostic, Result};
use crate::program::InstId;
use crate::reuse::{self, Phase, Policy};
use crate::sched::{Attempt, phase_of};
use crate::workload;

const LAYOUTS: [&str; 4] = ["km_kn_mn", "km_nk_mn", "mk_kn_mn", "mk_nk_mn"];
/// Two waves on each SIMD leave this tile so few registers that the pre-RA scheduler takes its loop again.
const LARGE_TILE: [(&str, &str); 2] = [("tile", "256x256"), ("waves", "8")];

/// What is timed against what. The first is the reference.
#[derive(Clone, Debug)]
pub enum Field {
    /// Times the two schedulers.
    Policies(Vec<Policy>),
    /// Times one kernel analysis.
    Variants(Vec<Variant>),
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Benchmark {
    /// Absent where nothing was timed.
    pub method: Option<Method>,
    /// If not, the times say little.
    pub optimised_build: bool,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Case {
    pub workload: String,
    pub target: String,
    /// The first is the reference.
    pub contenders: Vec<Measured>,
}

/// One policy or variant on one workload.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Measured {
    pub name: String,
    /// How often each sample repeats its work.
    pub repeats: Option<u32>,
    pub timings: Vec<Timing>,
    /// Exact, and the same on every machine.
    #[schemars(with = "std::collections::BTreeMap<String, u64>")]
    pub counts: IndexMap<String, u64>,
    /// For a policy, whether it leaves the reference's orders. If not, more than reuse tells their times apart.
    pub same_orders: Option<bool>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Timing {
    /// `pre-RA`, `post-RA`, their `total`, or `analyses`.
    pub part: String,
    #[serde(flatten)]
    pub microseconds: Samples,
    /// How much longer than the reference it takes.
    pub percent: Option<f64>,
    pub welch: Option<Welch>,
}

impl Field {
    /// The four GEMM layouts at two sizes or, for variants, a module of `size` that gives their analysis work.
    pub fn usual_inputs(&self, opening: &Opening, size: u32) -> Result<Vec<Input>> {
        let named = |name: String, workload| Ok(Input { name, ..Input::of_workload(workload, opening)? });
        if let Self::Variants(variants) = self {
            let large = |variant: &Variant| {
                let source = workload::large_module(variant.analysis(), size, None)?;
                named(format!("large {} {size}", variant.analysis().name()), workload::parse(&source)?)
            };
            return variants.iter().take(1).map(large).collect();
        }
        let enlarged = |name| {
            let tile = LARGE_TILE.map(|(key, value)| (key.to_owned(), value.to_owned()));
            named(format!("{name} large"), workload::load(name)?.with_parameters(&tile)?)
        };
        LAYOUTS.into_iter().map(|name| Input::open(name, opening)).chain(LAYOUTS.into_iter().map(enlarged)).collect()
    }

    fn steps(&self) -> &'static [Step] {
        match self {
            Self::Policies(_) => &[Step::PreRa, Step::PostRa],
            Self::Variants(_) => &[Step::Analyses],
        }
    }

    fn contenders(&self) -> Vec<(String, Options)> {
        let policy = |&reuse: &Policy| (format!("{reuse:?}").to_lowercase(), Options { reuse, ..Options::default() });
        let variant =
            |&it: &Variant| (it.name().to_owned(), Options { analyses: Choices::only(it), ..Options::default() });
        match self {
            Self::Policies(policies) => policies.iter().map(policy).collect(),
            Self::Variants(variants) => variants.iter().map(variant).collect(),
        }
    }
}

/// Runs on one thread. Without a method it only counts.
pub fn bench(cases: &[(Rc<Input>, &Field)], method: Option<Method>, progress: &impl Progress) -> Result<Benchmark> {
    // A faulty input is found before any time is spent on the others.
    let ready = cases.iter().map(|(input, field)| prepare(input, field)).collect::<Result<Vec<_>>>()?;
    let contenders: usize = ready.iter().map(Vec::len).sum();
    progress.begin(method.map_or(0, |method| (method.warm_up + method.runs) * contenders) as u64);
    let measure = |((input, field), contenders): (&(Rc<Input>, &Field), Vec<_>)| Case {
        workload: input.name.clone(),
        target: input.target.name.clone(),
        contenders: measure(field.steps(), contenders, method, progress),
    };
    let cases = cases.iter().zip(ready).map(measure).collect();
    Ok(Benchmark { method, optimised_build: !cfg!(debug_assertions), cases })
}

fn prepare(input: &Rc<Input>, field: &Field) -> Result<Vec<(String, Stopwatch)>> {
    if matches!(field, Field::Variants(_)) && !matches!(input.content, Content::Workload(_)) {
        let error = Diagnostic::new(format!("`{}` is not a workload", input.name));
        return Err(error.help("MIR and LLVM IR are past the analyses that have variants; `--reuse` takes both"));
    }
    let ready = |(name, options)| Ok((name, Stopwatch::new(Rc::clone(input), options, field.steps())?));
    field.contenders().into_iter().map(ready).collect()
}

fn measure(
    steps: &[Step],
    contenders: Vec<(String, Stopwatch)>,
    method: Option<Method>,
    progress: &impl Progress,
) -> Vec<Measured> {
    let lap = |contender: usize| contenders[contender].1.lap(steps);
    let laps: Vec<Lap> = (0..contenders.len()).map(lap).collect();
    let shape = (contenders.len(), steps.len());
    let sampled = method.map(|method| sampling::sample(method, shape, |contender| lap(contender).times, progress));
    let schedules = steps.contains(&Step::PreRa);
    let measured = |(position, (name, _)): (usize, (String, Stopwatch))| Measured {
        name,
        repeats: sampled.as_ref().map(|(repeats, _)| repeats[position]),
        timings: sampled.iter().flat_map(|(_, samples)| timings(steps, samples, position)).collect(),
        counts: if schedules { scheduling_counts(&laps[position]) } else { analysis_counts(&laps[position]) },
        same_orders: schedules.then(|| orders(&laps[position]).eq(orders(&laps[0]))),
    };
    contenders.into_iter().enumerate().map(measured).collect()
}

fn orders(lap: &Lap) -> impl Iterator<Item = &[InstId]> {
    lap.attempts.iter().map(Attempt::kept)
}

fn timings(steps: &[Step], samples: &Array3<f64>, contender: usize) -> Vec<Timing> {
    let parts =
        steps.iter().enumerate().map(|(part, step)| (step.name(), samples.index_axis(Axis(1), part).to_owned()));
    let total = (steps.len() > 1).then(|| ("total", samples.sum_axis(Axis(1))));
    let timing = |(part, by_contender): (&str, Array2<f64>)| {
        let own = Samples::new(by_contender.row(contender))?;
        let reference = Samples::new(by_contender.row(0)).filter(|reference| contender > 0 && reference.mean > 0.0);
        Some(Timing {
            part: part.to_owned(),
            percent: reference.as_ref().map(|reference| 100.0 * (own.mean / reference.mean - 1.0)),
            welch: reference.and_then(|reference| own.against(&reference)),
            microseconds: own,
        })
    };
    parts.chain(total).filter_map(timing).collect()
}

/// An entry is one attempt at a region that has directives.
fn scheduling_counts(lap: &Lap) -> IndexMap<String, u64> {
    let mut counts = IndexMap::new();
    for (phase, name) in
        [(Phase::PreRa, "pre-RA entries"), (Phase::Reentry, "re-entries"), (Phase::PostRa, "post-RA entries")]
    {
        let entries = lap.attempts.iter().filter(|it| it.placement.is_some() && phase_of(it.stage) == phase);
        counts.insert(name.to_owned(), entries.count() as u64);
    }
    for tally in reuse::summary(&lap.store.events) {
        for (what, count) in [("computed", tally.computed), ("reused", tally.reused), ("work", tally.work_done)] {
            *counts.entry(format!("{} {what}", tally.analysis)).or_default() += count;
        }
    }
    counts
}

fn analysis_counts(lap: &Lap) -> IndexMap<String, u64> {
    lap.counters.iter().map(|(&name, &count)| (name.to_owned(), count)).collect()
}
