//! What `tune` reports.

use schemars::JsonSchema;
use serde::Serialize;

use super::letters;
use super::tuned_source::{fences, place};
use crate::compile::{Compiled, Input};
use crate::lab::tune::{Entry, Request, Tuned, Tuning};
use crate::program::Usage;
use crate::regalloc::Spills;
use crate::reuse::Phase;
use crate::sim::Stall;

const MAIN_STALLS: usize = 4;

/// The result of a search. Every cycle figure is a model's estimate.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TuneReport {
    /// The input's name.
    pub input: String,
    /// The target's name.
    pub target: String,
    /// The version of the llc that allocated the registers of every entry, if one did.
    pub llc: Option<String>,
    /// The seed of the search.
    pub seed: u64,
    /// The work that it was given for each function.
    pub budget: u32,
    /// Whether it was stopped before it had spent that.
    pub interrupted: bool,
    /// In the input's order.
    pub functions: Vec<TunedFunction>,
}

/// Where a function's directives come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Winner {
    /// Nothing beats those that it had.
    Input,
    /// An `iglp_opt`, or no groups at all.
    Stock,
    /// The search.
    Search,
}

/// The result for one function.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TunedFunction {
    /// Its name.
    pub name: String,
    /// Whether the cycles are those of one iteration of a loop.
    pub is_loop: bool,
    /// Where its directives come from.
    pub winner: Winner,
    /// As written.
    pub before: Figures,
    /// With the winner's directives.
    pub after: Figures,
    /// Without groups, and under each `iglp_opt`.
    pub stock: Vec<StockChoice>,
    /// No order of the instructions takes fewer cycles.
    pub bound: f64,
    /// The unit that sets the bound, or `dependences`.
    pub bound_by: String,
    /// What becomes of the directives that it had.
    pub old_directives: String,
    /// The new ones.
    pub directives: Vec<PlacedDirectives>,
    /// How many candidates went through the predicted compiler.
    pub candidates: u64,
    /// How many went through llc.
    pub compiles: u64,
}

/// One version of a function.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Figures {
    /// Estimated.
    pub cycles: f64,
    /// Waves per SIMD.
    pub occupancy: u32,
    /// The registers that it names.
    pub registers: Usage,
    /// Its spills.
    pub spills: Spills,
    /// The lost cycles by cause, largest first.
    pub stalls: Vec<Stall>,
    /// The hot loop's final order, with one letter for each instruction's class.
    pub order: String,
}

/// What an author can have without a search.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StockChoice {
    /// `no groups`, or an `iglp_opt`.
    pub name: String,
    /// Absent where it does not compile.
    pub figures: Option<Figures>,
    /// Whether its occupancy and spills are allowed.
    pub admitted: bool,
}

/// The directives for one place.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PlacedDirectives {
    /// Where they go, in words.
    pub place: String,
    /// The line of the input's IR above which they go, from 1.
    pub line: Option<usize>,
    /// An `iglp_opt`, or groups in the form that `--pipeline` reads.
    pub pipeline: String,
    /// Whether a new `sched_barrier(0)` follows them.
    pub ends_region: bool,
}

impl TuneReport {
    pub(crate) fn new(input: &Input, request: &Request, tuning: &Tuning) -> Self {
        Self {
            input: input.name.clone(),
            target: input.target.name.clone(),
            llc: input.llc().filter(|_| tuning.ir.is_some()).map(|llc| llc.version.clone()),
            seed: request.seed,
            budget: request.budget,
            interrupted: tuning.was_interrupted,
            functions: tuning.functions.iter().map(TunedFunction::new).collect(),
        }
    }

    pub(crate) fn text(&self) -> String {
        let mut text: String = self.functions.iter().map(|function| function.text(&self.target) + "\n").collect();
        let stop = if self.interrupted { "was interrupted within" } else { "spent" };
        text += &format!("The search {stop} its budget of {}, with seed {}. ", self.budget, self.seed);
        text += "Cycles are a model's estimates: measure the kernel.\n";
        text + &match &self.llc {
            Some(version) => format!("Each row has the registers that llc {version} gave it.\n"),
            None => "No row went through llc, whose allocation may differ from schedlab's.\n".to_owned(),
        }
    }
}

impl TunedFunction {
    fn new(tuned: &Tuned) -> Self {
        let after = tuned.winner.as_ref().map_or(&tuned.before, |winner| &winner.compiled);
        let estimate = &after.estimate;
        let stock = |entry: &Entry| StockChoice {
            name: if entry.pipeline.is_empty() { "no groups".to_owned() } else { entry.pipeline.to_string() },
            figures: entry.compiled.as_ref().map(Figures::new),
            admitted: entry.is_admitted,
        };
        let slots = tuned.winner.iter().flat_map(|winner| &winner.slots);
        let placed = slots.filter(|(slot, pipeline)| slot.cuts || !pipeline.is_empty()).map(|(slot, pipeline)| {
            let line = slot.line.map(|line| line + 1);
            PlacedDirectives { place: place(slot), line, pipeline: pipeline.to_string(), ends_region: slot.cuts }
        });
        let is_by_unit = estimate.resource_bound >= estimate.recurrence_bound;
        Self {
            name: after.name().to_owned(),
            is_loop: estimate.is_loop,
            winner: match &tuned.winner {
                None => Winner::Input,
                Some(winner) if winner.is_stock => Winner::Stock,
                Some(_) => Winner::Search,
            },
            before: Figures::new(&tuned.before),
            after: Figures::new(after),
            stock: tuned.stock.iter().map(stock).collect(),
            bound: estimate.bound(),
            bound_by: if is_by_unit { estimate.binding_unit.clone() } else { "dependences".to_owned() },
            old_directives: tuned.winner.as_ref().map_or("keep all", |winner| fences(winner.kept)).to_owned(),
            directives: placed.collect(),
            candidates: tuned.predictions,
            compiles: tuned.compiles,
        }
    }

    fn text(&self, target: &str) -> String {
        let scope = if self.is_loop { "for an iteration of the hot loop" } else { "in all, as it has no loop" };
        let mut lines = vec![
            format!("{} on {target}: estimated cycles {scope}", self.name),
            row("", "cycles  waves  registers  spilled bytes"),
            row("as written", &self.before.columns()),
        ];
        for StockChoice { name, figures, admitted } in &self.stock {
            let remark = if *admitted { "" } else { "  ruled out" };
            lines.push(row(
                name,
                &figures.as_ref().map_or("does not compile".to_owned(), |found| found.columns() + remark),
            ));
        }
        lines.extend((self.winner == Winner::Search).then(|| row("tuned", &self.after.columns())));
        lines.extend([row("bound", &format!("{:6.0}  by {}", self.bound, self.bound_by)), String::new()]);
        lines.push(row("result", &self.verdict()));
        let stalls = self.after.stalls.iter().take(MAIN_STALLS);
        let stalls: Vec<String> = stalls.map(|stall| format!("{:.0} {}", stall.cycles, stall.describe())).collect();
        lines.extend((!stalls.is_empty()).then(|| row("stalls left", &stalls.join(", "))));
        for placed in &self.directives {
            let cut = if placed.ends_region { ", then sched_barrier(0)" } else { "" };
            lines.extend([row("directives", &format!("{}{cut}:", placed.place)), row("", &placed.pipeline)]);
        }
        lines.extend((self.winner != Winner::Input).then(|| row("old ones", &self.old_directives)));
        lines.push(row(
            "tried",
            &format!("{} candidates by prediction, {} through llc", self.candidates, self.compiles),
        ));
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
    }

    fn verdict(&self) -> String {
        let cycles = self.after.cycles;
        let admitted = self.stock.iter().filter(|choice| choice.admitted).flat_map(|choice| &choice.figures);
        let stock = admitted.map(|figures| figures.cycles).fold(self.before.cycles, f64::min);
        let gain = format!("{:.2} of the cycles as written", cycles / self.before.cycles);
        let gap =
            if self.bound > 0.0 { format!(", {:.2} times the bound", cycles / self.bound) } else { String::new() };
        match self.winner {
            Winner::Input => format!("nothing better was found, so it stays as written{gap}"),
            Winner::Stock => format!("nothing better than a stock choice was found: {gain}{gap}"),
            Winner::Search => format!("{gain}, {:.2} of the best stock choice{gap}", cycles / stock),
        }
    }
}

impl Figures {
    fn new(compiled: &Compiled) -> Self {
        let finished = compiled.after(Phase::Waits);
        Self {
            cycles: compiled.estimate.cycles,
            occupancy: compiled.occupancy,
            registers: compiled.usage,
            spills: compiled.spills,
            stalls: compiled.estimate.stalls.clone(),
            order: letters::of_blocks(finished, &finished.hot_blocks()),
        }
    }

    fn columns(&self) -> String {
        let registers = self.registers.vector + self.registers.accumulator;
        format!("{:6.0}  {:5}  {registers:9}  {:13}", self.cycles, self.occupancy, self.spills.bytes)
    }
}

fn row(label: &str, text: &str) -> String {
    format!("  {label:<12} {text}")
}
