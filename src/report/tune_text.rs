//! What `tune` prints.

use super::tune::{TuneReport, TuneWinner, TunedFunction};
use super::tune_versions::{RuledOutVersion, StockChoice, TuneFigures};
use super::tuned_source::line_ranges;
use crate::lab::tune::TuneStop;
use crate::program::short_names;
use crate::sim::SimulationStop;

const MAIN_STALLS: usize = 4;
const LABEL_WIDTH: usize = 12;

impl TuneReport {
    /// What `schedlab tune` prints.
    pub fn text(&self) -> String {
        let names = short_names(self.functions.iter().map(|function| function.name.as_str()));
        let mut text = String::new();
        for (function, name) in self.functions.iter().zip(names) {
            text += &function.text(&name, &self.target, "the hot loop");
            text += "\n";
            for other in &function.other_loops {
                text += &other.text(&name, &self.target, "a further loop");
                text += "\n";
            }
        }
        let Self { budget, seed, .. } = self;
        text += &if self.interrupted {
            format!("The search was interrupted within its budget of {budget}, with seed {seed}. ")
        } else {
            format!("The search had a budget of {budget}, with seed {seed}. ")
        };
        text += "Cycles are a model's estimates: measure the kernel.\n";
        let loops = self.functions.iter().flat_map(|function| [function].into_iter().chain(&function.other_loops));
        let has_skipped = loops.flat_map(|tuned| &tuned.stock).any(|choice| choice.was_skipped);
        text + &match &self.compiler {
            Some(compiler) if has_skipped => {
                format!("Each row that is not predicted is of the assembly that {compiler} made.\n")
            }
            Some(compiler) => format!("Each row is of the assembly that {compiler} made.\n"),
            None => "No row went through a compiler, whose code may differ from schedlab's.\n".to_owned(),
        }
    }
}

impl TunedFunction {
    fn text(&self, name: &str, target: &str, which: &str) -> String {
        let scope = match &self.loop_name {
            Some(label) => format!("for an iteration of {which}, {label}"),
            None => "in all, as it has no loop".to_owned(),
        };
        let mut lines = vec![format!("{name} on {target}: estimated cycles {scope}")];
        lines.extend(self.table());
        lines.push(String::new());
        lines.extend(self.result());
        lines.extend(self.changes());
        lines.extend(self.effort());
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
    }

    fn table(&self) -> Vec<String> {
        let mut lines =
            vec![row("", "cycles  waves  registers  spilled bytes"), row("as written", &self.before.columns())];
        lines.extend(self.stock.iter().map(|choice| match choice.name.len() > LABEL_WIDTH {
            true => row("stock", &choice.columns(&choice.name)),
            false => row(&choice.name, &choice.columns("")),
        }));
        lines.extend(self.attribute_choices.iter().map(|choice| row("attributes", &choice.columns(&choice.name))));
        if self.winner == TuneWinner::Search {
            lines.push(row("tuned", &self.after.columns()));
        }
        lines.extend(self.patched_cycles.map(|cycles| row("patched", &format!("{cycles:6.0}"))));
        lines.push(row("bound", &format!("{:6.0}  by {}", self.bound, self.bound_by)));
        lines
    }

    fn result(&self) -> Vec<String> {
        let mut lines = vec![row("result", &self.summary())];
        if self.is_within_error {
            lines.push(row("", "the gain is within the model's error, so it may not show on a GPU"));
        }
        lines
            .extend(self.unmet.iter().map(|unmet| row("", &format!("the compiler does not obey it in full: {unmet}"))));
        if self.winner != TuneWinner::Input && !self.latency_range.is_empty() {
            let points = self.latency_range.iter();
            let shares: Vec<String> =
                points.map(|point| format!("{:.2} at {}", point.after / point.before, point.memory_latency)).collect();
            lines.push(row("by latency", &format!("{} clocks", shares.join(", "))));
        }
        for RuledOutVersion { cycles, reason, help } in &self.ruled_out {
            let help = help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
            lines.push(row("ruled out", &format!("a version with {cycles:.0} cycles: {reason}{help}")));
        }
        let stalls = self.after.stalls.iter().take(MAIN_STALLS);
        let stalls: Vec<String> = stalls.map(|stall| format!("{:.0} {}", stall.cycles, stall.describe())).collect();
        if !stalls.is_empty() {
            lines.push(row("stalls left", &stalls.join(", ")));
        }
        let waves = format!("{} wave{} on a SIMD", self.waves, if self.waves == 1 { "" } else { "s" });
        let conditions = Some(self.conditions.to_string()).filter(|conditions| !conditions.is_empty());
        lines.push(row("run", &[waves].into_iter().chain(conditions).collect::<Vec<_>>().join(", ")));
        lines
    }

    fn changes(&self) -> Vec<String> {
        let attributes = self.attributes.iter();
        let mut lines: Vec<String> =
            attributes.map(|set| row("attribute", &format!("{:?}={:?}", set.key, set.value))).collect();
        for placed in &self.directives {
            let boundary = if placed.ends_region { ", then sched_barrier(0)" } else { "" };
            lines.push(row("directives", &format!("{}{boundary}:", placed.place)));
            lines.push(row("", &placed.pipeline));
        }
        if !self.old_lines.is_empty() {
            lines.push(row("old ones", &format!("delete {}", line_ranges(&self.old_lines))));
        } else if self.winner != TuneWinner::Input {
            lines.push(row("old ones", &self.old_directives));
        }
        lines.extend(self.source_caveats.iter().map(|caveat| row("in source", caveat)));
        lines
    }

    fn effort(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if [self.before.stop, self.after.stop].contains(&SimulationStop::Budget) {
            lines.push(row("cycles", "are a mean, as the simulator found no period"));
        }
        let stop = match self.stop {
            TuneStop::Budget => "the budget is spent",
            TuneStop::Interrupted => "interrupted",
            TuneStop::NearBound => "the matrix unit is too busy to leave the least gain",
            TuneStop::NothingToOrder => "the loop has no region that new directives may order",
        };
        let Self { orders, candidates, compiles, .. } = self;
        let tried = format!("{orders} orders, {candidates} candidates by prediction, {compiles} through the compiler");
        lines.push(row("tried", &format!("{tried}; {stop}")));
        if let Some(first) = self.unsafe_finalists.first() {
            lines.push(row(
                "unsafe",
                &format!("{} of the finalists, the first as {first}", self.unsafe_finalists.len()),
            ));
        }
        if !self.failed_finalists.is_empty() {
            lines.push(row("failed", &format!("{} of the finalists did not compile", self.failed_finalists.len())));
        }
        lines
    }

    fn summary(&self) -> String {
        let cycles = self.after.cycles;
        let admitted = self.stock.iter().filter(|choice| choice.admitted).flat_map(|choice| &choice.figures);
        let stock = admitted.map(|figures| figures.cycles).fold(self.before.cycles, f64::min);
        let mut gain = format!("{:.2} of the cycles as written", cycles / self.before.cycles);
        if self.winner != TuneWinner::Stock && !self.stock.is_empty() {
            gain += &format!(", {:.2} of the best stock choice", cycles / stock);
        }
        let gap =
            if self.bound > 0.0 { format!(", {:.2} times the bound", cycles / self.bound) } else { String::new() };
        match (self.winner, &self.stock_winner) {
            (TuneWinner::Input, _) => format!("nothing better was found, so it stays as written{gap}"),
            (TuneWinner::Stock, _) => format!("nothing better than a stock choice was found: {gain}{gap}"),
            (TuneWinner::Attributes, _) => format!("other attributes alone give {gain}{gap}"),
            (TuneWinner::Search, Some(name)) if self.deletes_barriers => {
                format!("the stock choice {name}, with sched_barriers deleted, gives {gain}{gap}")
            }
            (TuneWinner::Search, Some(name)) => format!("the stock choice {name}, in each region, gives {gain}{gap}"),
            (TuneWinner::Search, None) => format!("{gain}{gap}"),
        }
    }
}

impl StockChoice {
    fn columns(&self, label: &str) -> String {
        let (figures, remark) = match (&self.figures, &self.reason) {
            // The error has many lines, and is among the warnings.
            (None, _) => ("does not compile".to_owned(), String::new()),
            (Some(figures), Some(reason)) => (figures.columns(), format!("ruled out, {reason}")),
            (Some(figures), None) => (figures.columns(), String::new()),
        };
        [&figures, label, &remark].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("  ")
    }
}

impl TuneFigures {
    fn columns(&self) -> String {
        let registers = self.registers.vector + self.registers.accumulator;
        format!("{:6.0}  {:5}  {registers:9}  {:13}", self.cycles, self.occupancy, self.spills.bytes)
    }
}

fn row(label: &str, text: &str) -> String {
    format!("  {label:<LABEL_WIDTH$} {text}")
}
