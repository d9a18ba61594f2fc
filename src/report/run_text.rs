//! What `run` reports, as text.

use std::fmt;

use super::compare::change;
use super::diagnose::headline;
use super::letters;
use super::listing::listing_lines;
use super::loops::LoopReport;
use super::measured::TraceComparison;
use super::reuse::reuse_table;
use super::run::{FunctionReport, Report, Throughput};
use super::table::{Cell, Table, one_line};
use super::words::{labelled, list_or_none, percent, phase_name, plural, source_text};
use crate::compile::Allocator;
use crate::program::{LoopChoice, Usage};
use crate::regalloc::Spills;
use crate::reuse::Phase;
use crate::sim::SimulationStop;

/// The columns that a letter string may take.
const WIDTH: usize = 100;
const MAIN_STALLS: usize = 4;
// The rest are limits that `--full` lifts.
const MAX_LETTER_LINES: usize = 2;
/// Nobody reads a longer loop in letters.
const MAX_LETTERS: usize = 1000;
const MAX_LOOPS: usize = 12;
/// A module with more gets one row for each kernel.
const MAX_FUNCTIONS: usize = 3;

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text(false))
    }
}

impl Report {
    /// With `full`, nothing is cut short.
    pub(crate) fn text(&self, full: bool) -> String {
        let has_listing = self.functions.iter().any(|function| function.listing.is_some());
        let mut lines = Vec::new();
        if full || has_listing || self.functions.len() <= MAX_FUNCTIONS {
            for function in &self.functions {
                lines.extend(FunctionSection { report: self, function, full }.lines());
                lines.push(String::new());
            }
        } else {
            lines.extend(self.kernel_table());
            lines.push(String::new());
        }
        lines.extend(reuse_table(self.policy, &self.reuse));
        if self.verified {
            lines.push("\nThe checker accepts every phase.".to_owned());
        }
        if let Some(finding) = &self.top_finding {
            let name = if self.functions.len() > 1 { format!(", in {}", finding.short_name) } else { String::new() };
            lines.extend([String::new(), one_line(&(headline(finding) + &name))]);
            lines.push("`schedlab diagnose` has the instructions and the cost, and tries cures.".to_owned());
        }
        let text: String = lines.iter().map(|line| format!("{}\n", line.trim_end())).collect();
        format!("{}\n", text.trim_end())
    }

    fn kernel_table(&self) -> Vec<String> {
        let has_kernels = self.functions.iter().any(|function| function.is_kernel);
        let shown: Vec<_> = self.functions.iter().filter(|function| function.is_kernel || !has_kernels).collect();
        let noun = if has_kernels { "kernel" } else { "function" };
        let table: Table = shown.iter().map(|function| kernel_row(noun, function)).collect();
        let compiler = self.compiler.as_ref().map(|name| format!(", through {name}")).unwrap_or_default();
        let mut lines = vec![format!("{} on {}{compiler}", plural(shown.len(), noun), self.target)];
        lines.extend(table.text().lines().map(str::to_owned));
        lines.push(String::new());
        lines.push("  Cycles are estimates, per iteration of the hot loop or, without one, in all.".to_owned());
        if shown.len() < self.functions.len() {
            let others = plural(self.functions.len() - shown.len(), "function");
            lines.push(format!("  Not shown: {others} that cannot be launched."));
        }
        lines.push("  --function NAME gives the report of one function, and --full that of each.".to_owned());
        lines
    }
}

fn kernel_row<'a>(noun: &'a str, function: &FunctionReport) -> Vec<(&'a str, Cell)> {
    let hot = function.hot_loop();
    let above_zero = |count: u32| Cell::maybe((count > 0).then_some(count));
    let mut notes = Vec::new();
    if hot.is_some_and(|hot| hot.chosen == Some(LoopChoice::Guess)) {
        notes.push("the loop is a guess".to_owned());
    }
    if function.group_tally.unmet() > 0 {
        notes.push(format!("{} unmet", plural(function.group_tally.unmet(), "group")));
    }
    if [function.estimate.stop, function.at_occupancy.stop].contains(&SimulationStop::Budget) {
        notes.push("no period found".to_owned());
    }
    if !function.mispredicted.is_empty() {
        notes.push("the model's order differs".to_owned());
    }
    vec![
        (noun, Cell::text(&function.short_name)),
        ("hot loop", Cell::text(hot.map_or("none", |hot| &hot.block_name))),
        ("source", Cell::text(source_text(hot.and_then(|hot| hot.source.as_ref())))),
        ("instructions", Cell::figure(function.estimate.instructions)),
        ("vector", Cell::figure(function.registers.vector)),
        ("accumulator", above_zero(function.registers.accumulator)),
        ("spills", above_zero(function.spills.stores)),
        ("occupancy", Cell::figure(function.occupancy)),
        ("cycles", Cell::figure(format!("{:.0}", function.cycles))),
        ("at occupancy", Cell::figure(format!("{:.0}", function.at_occupancy.cycles))),
        ("matrix", Cell::maybe(function.at_occupancy.matrix_use.map(percent))),
        ("notes", Cell::text(notes.join("; "))),
    ]
}

/// The report of one function.
struct FunctionSection<'a> {
    report: &'a Report,
    function: &'a FunctionReport,
    full: bool,
}

impl FunctionSection<'_> {
    fn lines(&self) -> Vec<String> {
        let estimate = &self.function.estimate;
        let mut lines = vec![self.heading()];
        lines.extend(labelled("compiler", self.compiler()));
        lines.extend(labelled("loops", self.loops()));
        lines.extend(self.orders());
        lines.push(String::new());
        lines.extend(labelled("groups", self.groups()));
        lines.extend(labelled("registers", [self.registers()]));
        lines.extend(labelled("cycles", self.cycles()));
        let by_unit = format!("{:.0} by {}", estimate.resource_bound, estimate.binding_unit);
        lines.extend(labelled("bounds", [format!("{by_unit}, {:.0} by dependences", estimate.recurrence_bound)]));
        let stalls = estimate.stalls.iter().take(MAIN_STALLS).map(|stall| format!("{:.0} {stall}", stall.cycles));
        lines.extend(labelled("stalls", [list_or_none(stalls.collect())]));
        lines.extend(labelled("run", self.conditions()));
        lines.extend(labelled("model", [estimate.note.clone()]));
        if let Some(trace) = &self.function.trace {
            lines.extend(labelled("trace", self.trace_summary(trace)));
            lines.push(String::new());
            lines.extend(trace.table_lines(self.full));
        }
        if let Some(listing) = &self.function.listing {
            lines.push(String::new());
            lines.extend(listing_lines(listing, estimate.clocks_per_cycle));
        }
        lines
    }

    fn heading(&self) -> String {
        let function = self.function;
        let blocks = match &function.block_names[..] {
            [first, _, _, _, .., last] => format!("{first} to {last}"),
            names => names.join(" "),
        };
        let scope = match function.hot_loop() {
            Some(LoopReport { source: Some(source), .. }) => {
                format!("hot loop {blocks} at {}", source_text(Some(source)))
            }
            Some(_) => format!("hot loop {blocks}"),
            None => format!("no loop, so {blocks}"),
        };
        let size = plural(function.estimate.instructions, "instruction");
        one_line(&format!("{} on {}: {scope}, {size}", function.short_name, self.report.target))
    }

    fn compiler(&self) -> Vec<String> {
        let Some(name) = &self.report.compiler else { return Vec::new() };
        if !self.function.is_by_compiler {
            return vec![format!("{name} selected the instructions; their order and registers are the model's")];
        }
        let mispredicted = &self.function.mispredicted;
        let Some(first) = mispredicted.iter().find(|found| found.is_hot).or(mispredicted.first()) else {
            return vec![name.clone()];
        };
        let others =
            if mispredicted.len() > 1 { format!(" and {} more", mispredicted.len() - 1) } else { String::new() };
        let outside = if first.is_hot { "" } else { ", outside the hot loop" };
        let place = format!("{} ({}){others}{outside}", one_line(&first.block), phase_name(first.phase));
        vec![name.clone(), format!("the model's order differs in {place}; this report has the compiler's")]
    }

    /// A lone loop is in the heading.
    fn loops(&self) -> Vec<String> {
        let loops = &self.function.loops;
        let Some(hot) = self.function.hot_loop().filter(|_| loops.len() > 1) else { return Vec::new() };
        let is_shown = |found: &&LoopReport| self.full || found.number <= MAX_LOOPS || found.chosen.is_some();
        let shown: Vec<&LoopReport> = loops.iter().filter(is_shown).collect();
        let table: Table = shown.iter().copied().map(loop_row).collect();
        let mut lines: Vec<String> = table.text().lines().map(|line| line.replacen("  ", "", 1)).collect();
        if shown.len() < loops.len() {
            lines.push(format!("and {} more, which --full lists", loops.len() - shown.len()));
        }
        let reason = match hot.chosen.expect("the hot loop is the chosen one") {
            LoopChoice::Requested => "was asked for",
            LoopChoice::OnlyLoop => "is the only one before the compiler's last passes",
            LoopChoice::OnlyMatrixLoop => "is the only one with matrix instructions",
            LoopChoice::Frequency => "does the most work, by trip counts and branch weights",
            LoopChoice::Guess => "is a guess, as trip counts are not known; --loop picks another",
            LoopChoice::Traced => "took more of the traced time than any other",
        };
        lines.push(format!("loop {} {reason}", hot.number));
        lines
    }

    fn orders(&self) -> Vec<String> {
        let phases = &self.function.phases;
        let Some(last) = phases.last() else { return Vec::new() };
        if !self.full && last.order.len() > MAX_LETTERS {
            let mut lines = wrapped(letters::counts(&last.order).split_inclusive(", "));
            lines.push("too long for letters: --listing prints the loop, and --full the letters".to_owned());
            return labelled("order", lines);
        }
        let mut lines = Vec::new();
        for phase in phases {
            let abridged = letters::abridge(&phase.order);
            // A count stays on the line of its letter.
            let runs = abridged.as_bytes().chunk_by(|_, next| next.is_ascii_digit());
            let mut pieces = wrapped(runs.map(|run| str::from_utf8(run).expect("letters are ASCII")));
            if !self.full && pieces.len() > MAX_LETTER_LINES {
                pieces.truncate(MAX_LETTER_LINES);
                pieces[MAX_LETTER_LINES - 1] += " …";
            }
            let is_assembly = phase.phase == Phase::Waits && (self.function.is_by_compiler || phases.len() == 1);
            lines.extend(labelled(if is_assembly { "assembly" } else { phase_name(phase.phase) }, pieces));
        }
        let used: String = phases.iter().map(|phase| phase.order.as_str()).collect();
        lines.extend(labelled("", wrapped(letters::legend(&used).split_inclusive(", "))));
        lines
    }

    fn groups(&self) -> Vec<String> {
        let FunctionReport { phases, group_tally, .. } = self.function;
        // Assembly has no directives, and no scheduler has seen it here.
        if phases.len() == 1 {
            return Vec::new();
        }
        let mut lines = vec![if group_tally.asked == 0 { "none".to_owned() } else { group_tally.to_string() }];
        for phase in phases {
            let mut facts = Vec::new();
            if phase.reverted > 0 {
                facts.push(format!("{} of {} orders reverted", phase.reverted, phase.attempts));
            }
            if phase.sunk > 0 {
                let back = if phase.is_rolled_back { ", and moved back as that gained no wave" } else { "" };
                facts.push(format!("{} sunk to the point of use{back}", plural(phase.sunk, "definition")));
            }
            if !facts.is_empty() {
                lines.push(format!("{}: {}", phase_name(phase.phase), facts.join(", ")));
            }
        }
        lines
    }

    fn registers(&self) -> String {
        let function = self.function;
        let Usage { vector, accumulator, scalar } = function.registers;
        let files = [(vector, "vector"), (accumulator, "accumulator"), (scalar, "scalar")];
        let used = files.iter().filter(|(count, _)| *count > 0).map(|(count, name)| format!("{count} {name}"));
        let Spills { stores, reloads, hot_stores, hot_reloads, .. } = function.spills;
        let spills = match stores + reloads {
            0 => "no spills".to_owned(),
            _ => format!("{stores} spills and {reloads} reloads, {} in the loop", hot_stores + hot_reloads),
        };
        let lds = if function.lds_bytes > 0 { format!("{} bytes of LDS; ", function.lds_bytes) } else { String::new() };
        let allocator = match function.allocator {
            Allocator::Schedlab => " (schedlab's allocator)",
            Allocator::Llc => "",
            Allocator::Input => " (as allocated in the input)",
        };
        format!("{}; {spills}; {lds}occupancy {}{allocator}", list_or_none(used.collect()), function.occupancy)
    }

    /// With the waves that were asked for, then with one and at the occupancy where those are other counts.
    fn cycles(&self) -> Vec<String> {
        let FunctionReport { estimate, one_wave, at_occupancy, .. } = self.function;
        let waves = |figures: &Throughput| plural(figures.waves as usize, "wave");
        let remarks = |figures: &Throughput| {
            let matrix = figures.matrix_use.map(|share| format!("; matrix unit {} busy", percent(share)));
            let mean = if figures.stop == SimulationStop::Budget { "; a mean, as no period was found" } else { "" };
            matrix.unwrap_or_default() + mean
        };
        let asked = Throughput::of(estimate);
        let scope = if estimate.is_loop { "per iteration" } else { "in all" };
        let mut first = format!("{:.0} {scope} with {} (estimate)", asked.cycles, waves(&asked));
        if estimate.bound() > 0.0 {
            first += &format!(", {:.2} times the lower bound", asked.cycles / estimate.bound());
        }
        let mut lines = vec![first + &remarks(&asked)];
        if one_wave.waves != asked.waves && one_wave.waves != at_occupancy.waves {
            lines.push(format!("{:.0} with 1 wave{}", one_wave.cycles, remarks(one_wave)));
        }
        if at_occupancy.waves != asked.waves {
            let cycles = at_occupancy.cycles;
            lines.push(format!("{cycles:.0} with {}, its occupancy{}", waves(at_occupancy), remarks(at_occupancy)));
        }
        lines
    }

    fn conditions(&self) -> Vec<String> {
        let FunctionReport { conditions, latency_range, estimate, at_occupancy, .. } = self.function;
        let mut lines = vec![conditions.to_string()];
        if let Some([hits, loaded]) = latency_range {
            lines.push(format!(
                "{:.0} cycles if loads hit the cache ({} clocks), {:.0} if the memory is loaded ({})",
                hits.cycles, hits.memory_latency, loaded.cycles, loaded.memory_latency
            ));
        }
        if self.report.calibration.as_ref().is_some_and(|traced| traced.is_latency_hidden) {
            lines.push("no traced wave waited for memory, so the latency may be lower".to_owned());
        }
        if estimate.is_ping_pong {
            lines.push("ping-pong: the halves of each workgroup run a barrier apart".to_owned());
        } else if self.function.is_ping_pong {
            let waves = plural(at_occupancy.waves as usize, "wave");
            lines.push(format!("ping-pong: go by the cycles with {waves}, since fewer leave out one of its halves"));
        }
        lines.retain(|line| !line.is_empty());
        lines
    }

    fn trace_summary(&self, trace: &TraceComparison) -> Vec<String> {
        let TraceComparison { waves, measured, modelled, .. } = *trace;
        let calibration = self.report.calibration.as_ref().expect("a trace has been calibrated");
        let (scope, noun) =
            if self.function.estimate.is_loop { ("an iteration", "iteration") } else { ("a wave", "wave") };
        let error = if measured > 0.0 { format!(" ({})", change(modelled / measured)) } else { String::new() };
        vec![
            format!("{scope} takes {measured:.0} clocks in the trace, and {modelled:.0} in the model{error}"),
            format!(
                "means of {}, with {} on a SIMD; {} of the traced time is spent here",
                plural(calibration.iterations as usize, noun),
                plural(waves as usize, "wave"),
                percent(calibration.share_of_time)
            ),
        ]
    }
}

fn loop_row(found: &LoopReport) -> Vec<(&'static str, Cell)> {
    let mark = if found.chosen.is_some() { "* " } else { "" };
    let indent = "  ".repeat((found.depth as usize - 1).min(MAX_LOOPS));
    vec![
        ("", Cell::figure(format!("{mark}{}", found.number))),
        ("header", Cell::text(format!("{indent}{}", found.block_name))),
        ("source", Cell::text(source_text(found.source.as_ref()))),
        ("instructions", Cell::figure(found.instructions)),
        ("matrix", Cell::maybe((found.matrix_instructions > 0).then_some(found.matrix_instructions))),
        ("trips", Cell::text(found.trips.map_or("unknown".to_owned(), |trips| trips.to_string()))),
    ]
}

/// At least one line. No piece is split.
fn wrapped<'a>(pieces: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for piece in pieces {
        if line.len() + piece.len() > WIDTH {
            lines.push(std::mem::take(&mut line));
        }
        line += piece;
    }
    lines.push(line);
    lines
}
