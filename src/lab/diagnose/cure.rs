//! Compiles the changes of a finding, and keeps the best that cures it.

use rayon::prelude::*;

use super::change::{Change, Edit};
use super::draft::Draft;
use super::finding::{Cure, Finding, FindingCause, RejectedChange};
use super::hot_path::{self, HotPath};
use super::recompile::{Recompiler, Version};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::hazard::Counters;
use crate::lab::Severity;
use crate::program::{Function, short_name};
use crate::progress::{self, Progress};
use crate::reuse::Phase;
use crate::safety::{self, first_new};
use crate::sim::{self, SimulationSettings};
use crate::target::{Class, Traits};

/// Cycles that differ by less are alike.
const TOLERANCE: f64 = 1.03;

pub fn try_changes(
    hot: &HotPath<'_>,
    recompiler: &Recompiler<'_>,
    draft: Draft,
    progress: &dyn Progress,
) -> Result<Finding> {
    let Draft { mut finding, changes } = draft;
    // Two threads must not both wait for the one map.
    if hot.compiled.is_by_compiler && hot.input.ir().is_some() && changes.iter().any(|it| it.edit.needs_map()) {
        recompiler.ir_map(&hot.code.name).map(drop).or_else(|error| failure(error).map(drop))?;
    }
    let compile = |change: &Change| {
        progress::check(progress)?;
        let version = recompiler.compile(hot, &change.edit);
        progress.advance(1);
        version
    };
    let versions: Vec<Result<Option<Version>>> = changes.par_iter().map(compile).collect();

    let mut cures = Vec::new();
    let mut untried = Vec::new();
    for (change, version) in changes.iter().zip(versions) {
        match version {
            Ok(None) => untried.push(change),
            Ok(Some(version)) => match shortcoming(hot, recompiler, &finding, &change.edit, &version) {
                None => cures.push((change, version)),
                Some(reason) => finding.reject(change, reason),
            },
            Err(error) => finding.reject(change, failure(error)?),
        }
    }
    while let Some(fewest) = cures.iter().map(|(_, version)| version.cycles).reduce(f64::min) {
        let first = cures.iter().position(|(_, version)| version.cycles <= fewest * TOLERANCE);
        let (change, version) = cures.remove(first.expect("the fastest is among them"));
        match recompiler.why_unsafe(hot, &change.edit) {
            Ok(None) => {
                finding.accept(hot, recompiler, change, &version);
                let unknown = untried.first().filter(|_| !version.is_by_compiler);
                finding.notes.extend(unknown.map(|other| format!("only a compiler can try this: {}", other.words)));
                return Ok(finding);
            }
            Ok(Some(reason)) => finding.reject(change, format!("unsafe: {reason}")),
            Err(error) => finding.reject(change, failure(error)?),
        }
    }
    finding.suggest(untried.first().copied());
    Ok(finding)
}

/// A changed kernel that does not compile is no cure. Any other error ends the diagnosis.
fn failure(error: Diagnostic) -> Result<String> {
    if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Io) {
        return Err(error);
    }
    Ok(format!("it does not compile: {}", error.to_string().lines().take(2).collect::<Vec<_>>().join(" ")))
}

/// Why a version is no cure, in words.
fn shortcoming(
    hot: &HotPath<'_>,
    recompiler: &Recompiler<'_>,
    finding: &Finding,
    edit: &Edit,
    version: &Version,
) -> Option<String> {
    let others = namesakes(recompiler, version);
    for (before, after) in [(hot.code, &version.code)].into_iter().chain(others) {
        if let Some(fault) = first_new(&safety::check(hot.target, before), &safety::check(hot.target, after)) {
            return Some(format!("unsafe: {fault}"));
        }
    }
    if finding.cause.severity() == Severity::Error {
        let faults = safety::check(hot.target, &version.code);
        let left = faults.iter().find(|fault| fault.cause() == finding.cause.name());
        return left.map(|fault| format!("still {fault}"));
    }
    if matches!(edit, Edit::SeparateTransfers { .. }) && !awaits_transfers(hot, &version.code) {
        return Some("unsafe: no wait would be left for the transfers".to_owned());
    }
    let spills = hot_path::spills(&version.code).len();
    let lost_waves = finding.cost.map_or(0, |cost| cost.waves);
    let is_cured = if finding.cause == FindingCause::SchedulerPressure && lost_waves > 0 {
        version.occupancy >= hot.compiled.occupancy + lost_waves && spills <= hot_path::spills(hot.code).len()
    } else {
        version.cycles * TOLERANCE < hot.cycles()
    };
    let spills = if spills > 0 { format!(", {spills} spills and reloads") } else { String::new() };
    (!is_cured).then(|| format!("{:.0} cycles, occupancy {}{spills}", version.cycles, version.occupancy))
}

/// Each other function that a flag has reached, before and after.
fn namesakes<'a>(
    recompiler: &Recompiler<'a>,
    version: &'a Version,
) -> impl Iterator<Item = (&'a Function, &'a Function)> {
    recompiler.functions.iter().filter_map(|before| {
        let after = version.others.iter().find(|code| code.function.name == before.name())?;
        Some((before.after(Phase::Waits), &after.function))
    })
}

/// Whether the loop still waits on the counter of its transfers.
fn awaits_transfers(hot: &HotPath<'_>, code: &Function) -> bool {
    let counters = Counters::new(hot.target);
    let instructions = || hot_path::instructions(code).map(|id| &code[id]);
    let waits = instructions().filter(|instruction| instruction.class() == Class::Wait);
    let awaited: Vec<usize> = waits.flat_map(|wait| counters.awaited(wait)).map(|(counter, _)| counter).collect();
    let mut transfers = instructions().filter(|instruction| instruction.is(Traits::LDS_DMA));
    transfers.all(|transfer| counters.incremented(transfer).iter().any(|(counter, _)| awaited.contains(counter)))
}

impl Finding {
    fn reject(&mut self, change: &Change, reason: String) {
        self.rejected.push(RejectedChange { change: change.words.clone(), reason });
    }

    /// A change that could not be tried says more than general advice does.
    pub(super) fn suggest(&mut self, change: Option<&Change>) {
        if let Some(Change { words, condition, .. }) = change {
            let condition = condition.as_ref().map(|condition| format!(", if {condition}")).unwrap_or_default();
            self.help = format!("{words}{condition}; or {}", self.help);
        }
    }

    fn accept(&mut self, hot: &HotPath<'_>, recompiler: &Recompiler<'_>, change: &Change, version: &Version) {
        let is_slower = version.cycles > hot.cycles();
        self.help = if is_slower && self.severity < Severity::Error {
            format!("leave it, unless code outside this {} needs the waves: regaining them is slower", hot.noun())
        } else {
            change.words.clone()
        };
        if !is_slower {
            self.notes.extend(slower_at_other_latency(hot, version));
        }
        for (before, after) in namesakes(recompiler, version) {
            let [old, new] =
                [before, after].map(|code| sim::cycles(hot.target, code, sim::fewest_waves(hot.target, code)));
            if new > old * TOLERANCE {
                let name = short_name(&before.name);
                self.notes.push(format!(
                    "the flag also slows `{name}`, from {old:.0} to {new:.0} cycles: compile them apart"
                ));
            }
        }
        self.cure = Some(Cure {
            change: change.words.clone(),
            condition: change.condition.clone(),
            cycles: version.cycles,
            waves: version.waves,
            occupancy: version.occupancy,
            spills: hot_path::spills(&version.code).len() as u32,
            is_slower,
            is_by_compiler: version.is_by_compiler,
        });
    }
}

/// Where the run's memory latency is not known, a gain should hold at both ends of its range.
fn slower_at_other_latency(hot: &HotPath<'_>, version: &Version) -> Option<String> {
    let range = |code: &Function, waves: u32| {
        let estimate = sim::simulate(hot.target, code, &SimulationSettings { waves, timeline: false });
        sim::over_latency_range(hot.target, code, &estimate, 2)
    };
    let mut ends = range(hot.code, hot.waves()).into_iter().zip(range(&version.code, version.waves));
    let (before, after) = ends.find(|(before, after)| after.cycles > before.cycles * TOLERANCE)?;
    Some(format!(
        "at a memory latency of {} clocks the change is slower, with {:.0} cycles against {:.0}",
        before.memory_latency, after.cycles, before.cycles
    ))
}
