//! What `run` reports, on one screen.

use super::run::{FunctionReport, PhaseReport, Report};
use super::{letters, word};
use crate::compile::Allocator;
use crate::regalloc::Spills;
use crate::reuse::{Phase, Policy, Tally};

/// The columns that an order may take, and the lines that it gets unless shown whole.
const WIDTH: usize = 100;
const LINES: usize = 2;
const MAIN_STALLS: usize = 4;

impl std::fmt::Display for Report {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.text(false))
    }
}

impl Report {
    pub(crate) fn text(&self, whole: bool) -> String {
        let mut lines = Vec::new();
        for function in &self.functions {
            lines.push(format!("{} on {}: {}", function.name, self.target, scope(function)));
            function.phases.iter().for_each(|phase| order(&mut lines, phase, whole));
            let used: String = function.phases.iter().map(|phase| phase.order.as_str()).collect();
            lines.extend([row("", &letters::legend(&used)), String::new()]);
            lines.extend(groups(function));
            lines.push(row("registers", &self.registers(function)));
            lines.extend(cycles(function));
            lines.push(String::new());
        }
        lines.extend(reuse_table(self.policy, &self.reuse));
        lines.extend(self.verified.then(|| "\nThe checker accepts every phase.".to_owned()));
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
    }

    fn registers(&self, function: &FunctionReport) -> String {
        let usage = function.registers;
        let files = [(usage.vector, "vector"), (usage.accumulator, "accumulator"), (usage.scalar, "scalar")];
        let used: Vec<String> =
            files.iter().filter(|file| file.0 > 0).map(|(count, name)| format!("{count} {name}")).collect();
        let allocator = match function.allocator {
            Allocator::Schedlab => "schedlab's allocator".to_owned(),
            Allocator::Llc => format!("allocated by llc {}", self.llc.as_deref().unwrap_or_default()),
            Allocator::Input => "as allocated in the input".to_owned(),
        };
        let used = if used.is_empty() { "none".to_owned() } else { used.join(", ") };
        let Spills { stores, reloads, hot_stores, hot_reloads, .. } = function.spills;
        let spills = match stores + reloads {
            0 => "no spills".to_owned(),
            _ => format!("{stores} spills and {reloads} reloads, {} in the loop", hot_stores + hot_reloads),
        };
        format!("{used}; {spills}; occupancy {} ({allocator})", function.occupancy)
    }
}

pub fn reuse_table(policy: Policy, tallies: &[Tally]) -> Vec<String> {
    let title = format!("analyses ({})", word(policy));
    let width = tallies.iter().map(|tally| tally.analysis.len() + 2).fold(title.len(), usize::max);
    let line = |tally: &Tally| {
        let stale = if tally.stale > 0 { format!("  {} stale", tally.stale) } else { String::new() };
        let (name, phase) = (format!("  {}", tally.analysis), phase_name(tally.phase));
        format!("{name:width$}  {phase:<10} {:>8} {:>7} {:>11}{stale}", tally.computed, tally.reused, tally.work_saved)
    };
    let heading = format!("{title:width$}  {:<10} {:>8} {:>7} {:>11}", "phase", "computed", "reused", "work saved");
    (!tallies.is_empty()).then_some(heading).into_iter().chain(tallies.iter().map(line)).collect()
}

pub fn phase_name(phase: Phase) -> &'static str {
    match phase {
        Phase::Kernel => "kernel",
        Phase::PreRa => "pre-RA",
        Phase::Reentry => "re-entry",
        Phase::Allocation => "allocation",
        Phase::PostRa => "post-RA",
        Phase::Waits => "waits",
    }
}

fn row(label: &str, text: &str) -> String {
    format!("  {label:<11} {text}")
}

fn scope(function: &FunctionReport) -> String {
    let estimate = &function.estimate;
    let blocks = match estimate.blocks[..] {
        [first, _, _, _, .., last] => format!("bb.{first} to bb.{last}"),
        _ => estimate.blocks.iter().map(|number| format!("bb.{number}")).collect::<Vec<_>>().join(" "),
    };
    format!(
        "{} {blocks}, {} instructions",
        if estimate.is_loop { "hot loop" } else { "no loop, so" },
        estimate.instructions
    )
}

fn order(lines: &mut Vec<String>, phase: &PhaseReport, whole: bool) {
    let mut pieces = vec![String::new()];
    let abridged = letters::abridge(&phase.order);
    for run in abridged.as_bytes().chunk_by(|_, next| next.is_ascii_digit()) {
        if pieces.last().is_some_and(|piece| piece.len() + run.len() > WIDTH) {
            pieces.push(String::new());
        }
        pieces.last_mut().into_iter().for_each(|piece| piece.extend(run.iter().copied().map(char::from)));
    }
    if !whole && pieces.len() > LINES {
        pieces.truncate(LINES);
        pieces[LINES - 1] += " …";
    }
    lines.extend(
        pieces.iter().enumerate().map(|(line, piece)| row(if line == 0 { phase_name(phase.phase) } else { "" }, piece)),
    );
}

fn groups(function: &FunctionReport) -> Vec<String> {
    let describe = |phase: &PhaseReport| {
        let mut facts = Vec::new();
        if let Some(groups) = phase.groups {
            facts.push(format!("{} asked for, {} filled", groups.asked, groups.filled));
            facts.extend((groups.conflicts > 0).then(|| format!("{} members out of order", groups.conflicts)));
        }
        facts.extend((phase.reverted > 0).then(|| format!("{} of {} orders reverted", phase.reverted, phase.attempts)));
        facts.extend((phase.sunk > 0).then(|| format!("{} definitions moved to their use", phase.sunk)));
        (!facts.is_empty()).then(|| format!("{}: {}", phase_name(phase.phase), facts.join(", ")))
    };
    let mut facts: Vec<String> = function.phases.iter().filter_map(describe).collect();
    if function.phases.iter().all(|phase| phase.groups.is_none()) {
        facts.insert(0, "none".to_owned());
    }
    facts.iter().enumerate().map(|(line, text)| row(if line == 0 { "groups" } else { "" }, text)).collect()
}

fn cycles(function: &FunctionReport) -> Vec<String> {
    let estimate = &function.estimate;
    let (scope, waves) = (if estimate.is_loop { "per iteration" } else { "in all" }, estimate.waves);
    let waves = if waves == 1 { String::new() } else { format!(" with {waves} waves") };
    let ratio = if estimate.bound() > 0.0 {
        format!(", {:.2} times the lower bound", estimate.cycles / estimate.bound())
    } else {
        String::new()
    };
    let (unit, resource, recurrence) = (&estimate.binding_unit, estimate.resource_bound, estimate.recurrence_bound);
    let stalls: Vec<String> = estimate
        .stalls
        .iter()
        .take(MAIN_STALLS)
        .map(|stall| format!("{:.0} {}", stall.cycles, stall.describe()))
        .collect();
    vec![
        row("cycles", &format!("{:.0} {scope}{waves} (estimate){ratio}", estimate.cycles)),
        row("bounds", &format!("{resource:.0} by {unit}, {recurrence:.0} by dependences")),
        row("stalls", &if stalls.is_empty() { "none".to_owned() } else { stalls.join(", ") }),
        row("model", &estimate.note),
    ]
}
