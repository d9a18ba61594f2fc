//! What `tune` reports.

use schemars::JsonSchema;
use serde::Serialize;

use super::letters;
use super::tuned_source::{self, old_directives, place};
use crate::compile::{Conditions, Input};
use crate::diagnostic::Diagnostic;
use crate::iglp::PipelineSpec;
use crate::lab::tune::{Evaluation, FunctionTuning, Objection, Trial, TuneOptions, TuneStop, Tuning};
use crate::program::{Usage, short_names};
use crate::regalloc::Spills;
use crate::sim::{SimulationStop, Stall};

const MAIN_STALLS: usize = 4;
/// The simulator's mean error against thread traces.
const MODEL_ERROR: f64 = 0.05;

/// What a search has found, and the new directives in each form that can be kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TuneOutput {
    /// Serialised, it is what `schedlab tune --format json` prints.
    pub report: TuneReport,
    /// The input's IR with only its directives changed. Absent unless the input is source or IR for an AMD GPU.
    pub ir: Option<String>,
    /// Lines to paste into HIP C++.
    pub hip: String,
    /// A strategy file for the first function, none if nothing beats the input, or why the winner has no such form.
    pub strategy_file: Result<Option<String>, Diagnostic>,
    /// The input's own, and one for each way in which a candidate failed to compile.
    pub warnings: Vec<Diagnostic>,
}

/// The result of a search. Every cycle figure is a model's estimate.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TuneReport {
    /// The input's name.
    pub input: String,
    /// The target's name.
    pub target: String,
    /// The compiler whose assembly every figure is of, such as `llc 22.1.8`. Absent where they are of predicted code.
    pub compiler: Option<String>,
    /// The version of that compiler's LLVM.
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
pub enum TuneWinner {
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
    /// Its mangled name.
    pub name: String,
    /// Whether the cycles are those of one iteration of a loop.
    pub is_loop: bool,
    /// The waves that shared the simulated SIMD.
    pub waves: u32,
    /// The memory latency and the bank conflicts that the cycles are for.
    pub conditions: Conditions,
    /// Where its directives come from.
    pub winner: TuneWinner,
    /// As written.
    pub before: TuneFigures,
    /// With the winner's directives.
    pub after: TuneFigures,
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
    /// Why the same edit of the source might give other code than the IR that was tried.
    pub source_caveats: Vec<String>,
    /// Why the search ended.
    pub stop: TuneStop,
    /// How many candidates were predicted.
    pub candidates: u64,
    /// How many went through the compiler.
    pub compiles: u64,
    /// For each of the search's finalists that the safety checks ruled out, what they found.
    pub unsafe_finalists: Vec<String>,
    /// For each finalist that did not compile, the error.
    pub failed_finalists: Vec<String>,
}

/// One version of a function.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TuneFigures {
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
    /// Why the simulation ended.
    pub stop: SimulationStop,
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
    pub figures: Option<TuneFigures>,
    /// Whether it is as safe as the input, and its occupancy and spills are allowed.
    pub admitted: bool,
    /// Why it is not admitted, or the error where it does not compile.
    pub reason: Option<String>,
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

impl TuneOutput {
    pub(crate) fn new(input: &Input, options: &TuneOptions, tuning: Tuning) -> Self {
        let compiler = input.compiler().filter(|_| tuning.ir.is_some());
        let report = TuneReport {
            input: input.name.clone(),
            target: input.target.name.clone(),
            compiler: compiler.map(|compiler| compiler.name()),
            llc: compiler.map(|compiler| compiler.version.clone()),
            seed: options.seed,
            budget: options.budget,
            interrupted: tuning.was_interrupted,
            functions: tuning.functions.iter().map(|function| TunedFunction::new(input, function)).collect(),
        };
        Self {
            report,
            hip: tuned_source::hip(&tuning),
            strategy_file: tuned_source::strategy(&tuning),
            ir: tuning.ir,
            warnings: tuning.warnings,
        }
    }
}

impl TuneReport {
    /// What `schedlab tune` prints.
    pub fn text(&self) -> String {
        let names = short_names(self.functions.iter().map(|function| function.name.as_str()));
        let mut text = String::new();
        for (function, name) in self.functions.iter().zip(names) {
            text += &function.text(&name, &self.target);
            text += "\n";
        }
        let Self { budget, seed, .. } = self;
        text += &if self.interrupted {
            format!("The search was interrupted within its budget of {budget}, with seed {seed}. ")
        } else {
            format!("The search had a budget of {budget}, with seed {seed}. ")
        };
        text += "Cycles are a model's estimates: measure the kernel.\n";
        text + &match &self.compiler {
            Some(compiler) => format!("Each row is of the assembly that {compiler} made.\n"),
            None => "No row went through a compiler, whose code may differ from schedlab's.\n".to_owned(),
        }
    }
}

impl TunedFunction {
    fn new(input: &Input, tuning: &FunctionTuning) -> Self {
        let after = tuning.best.as_ref().map_or(&tuning.before, |best| &best.evaluation);
        let estimate = &after.estimate;
        let mut directives = Vec::new();
        for (slot, pipeline) in tuning.best.iter().flat_map(|best| best.filled_slots()) {
            directives.push(PlacedDirectives {
                place: place(slot),
                line: slot.place.as_ref().map(|place| place.line),
                pipeline: pipeline.to_string(),
                ends_region: slot.ends_region,
            });
        }
        let mut unsafe_finalists = Vec::new();
        let mut failed_finalists = Vec::new();
        for trial in &tuning.finalists {
            match trial {
                Trial::RuledOut(_, Objection::Unsafe(reason)) => unsafe_finalists.push(reason.clone()),
                Trial::Failed(error) => failed_finalists.push(error.to_string()),
                Trial::Admitted(_) | Trial::RuledOut(..) => {}
            }
        }
        let is_by_unit = estimate.resource_bound >= estimate.recurrence_bound;
        Self {
            name: after.code.name.clone(),
            is_loop: estimate.is_loop,
            waves: estimate.waves,
            conditions: input.conditions(estimate),
            winner: match &tuning.best {
                None => TuneWinner::Input,
                Some(best) if best.is_stock => TuneWinner::Stock,
                Some(_) => TuneWinner::Search,
            },
            before: TuneFigures::new(&tuning.before),
            after: TuneFigures::new(after),
            stock: tuning.stock.iter().map(|(pipeline, trial)| StockChoice::new(pipeline, trial)).collect(),
            bound: estimate.bound(),
            bound_by: if is_by_unit { estimate.binding_unit.clone() } else { "dependences".to_owned() },
            old_directives: tuning.best.as_ref().map_or("keep all", |best| old_directives(best.kept)).to_owned(),
            directives,
            source_caveats: tuning.best.iter().flat_map(|best| best.source_caveats.clone()).collect(),
            stop: tuning.stop,
            candidates: tuning.predictions,
            compiles: tuning.compiles,
            unsafe_finalists,
            failed_finalists,
        }
    }

    fn text(&self, name: &str, target: &str) -> String {
        let scope = if self.is_loop { "for an iteration of the hot loop" } else { "in all, as it has no loop" };
        let mut lines = vec![
            format!("{name} on {target}: estimated cycles {scope}"),
            row("", "cycles  waves  registers  spilled bytes"),
            row("as written", &self.before.columns()),
        ];
        lines.extend(self.stock.iter().map(|choice| row(&choice.name, &choice.columns())));
        if self.winner == TuneWinner::Search {
            lines.push(row("tuned", &self.after.columns()));
        }
        lines.push(row("bound", &format!("{:6.0}  by {}", self.bound, self.bound_by)));
        lines.push(String::new());
        lines.push(row("result", &self.summary()));
        if self.winner != TuneWinner::Input && self.after.cycles > (1.0 - MODEL_ERROR) * self.before.cycles {
            lines.push(row("", "the gain is within the model's error, so it may not show on a GPU"));
        }
        let stalls = self.after.stalls.iter().take(MAIN_STALLS);
        let stalls: Vec<String> = stalls.map(|stall| format!("{:.0} {}", stall.cycles, stall.describe())).collect();
        if !stalls.is_empty() {
            lines.push(row("stalls left", &stalls.join(", ")));
        }
        let waves = format!("{} wave{} on a SIMD", self.waves, if self.waves == 1 { "" } else { "s" });
        let conditions = Some(self.conditions.to_string()).filter(|conditions| !conditions.is_empty());
        lines.push(row("run", &[waves].into_iter().chain(conditions).collect::<Vec<_>>().join(", ")));
        for placed in &self.directives {
            let boundary = if placed.ends_region { ", then sched_barrier(0)" } else { "" };
            lines.push(row("directives", &format!("{}{boundary}:", placed.place)));
            lines.push(row("", &placed.pipeline));
        }
        if self.winner != TuneWinner::Input {
            lines.push(row("old ones", &self.old_directives));
        }
        lines.extend(self.source_caveats.iter().map(|caveat| row("in source", caveat)));
        if [self.before.stop, self.after.stop].contains(&SimulationStop::Budget) {
            lines.push(row("cycles", "are a mean, as the simulator found no period"));
        }
        let stop = match self.stop {
            TuneStop::Budget => "the budget is spent",
            TuneStop::Interrupted => "interrupted",
            TuneStop::NothingToOrder => "the loop has no region that new directives may order",
        };
        let Self { candidates, compiles, .. } = self;
        lines.push(row(
            "tried",
            &format!("{candidates} candidates by prediction, {compiles} through the compiler; {stop}"),
        ));
        if let Some(first) = self.unsafe_finalists.first() {
            lines.push(row(
                "unsafe",
                &format!("{} of the finalists, the first as {first}", self.unsafe_finalists.len()),
            ));
        }
        if !self.failed_finalists.is_empty() {
            lines.push(row("failed", &format!("{} of the finalists did not compile", self.failed_finalists.len())));
        }
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
    }

    fn summary(&self) -> String {
        let cycles = self.after.cycles;
        let admitted = self.stock.iter().filter(|choice| choice.admitted).flat_map(|choice| &choice.figures);
        let stock = admitted.map(|figures| figures.cycles).fold(self.before.cycles, f64::min);
        let gain = format!("{:.2} of the cycles as written", cycles / self.before.cycles);
        let gap =
            if self.bound > 0.0 { format!(", {:.2} times the bound", cycles / self.bound) } else { String::new() };
        match self.winner {
            TuneWinner::Input => format!("nothing better was found, so it stays as written{gap}"),
            TuneWinner::Stock => format!("nothing better than a stock choice was found: {gain}{gap}"),
            TuneWinner::Search => format!("{gain}, {:.2} of the best stock choice{gap}", cycles / stock),
        }
    }
}

impl StockChoice {
    fn new(pipeline: &PipelineSpec, trial: &Trial) -> Self {
        let reason = match trial {
            Trial::Admitted(_) => None,
            Trial::RuledOut(_, objection) => Some(objection.to_string()),
            Trial::Failed(error) => Some(error.to_string()),
        };
        Self {
            name: if pipeline.is_empty() { "no groups".to_owned() } else { pipeline.to_string() },
            figures: trial.evaluation().map(TuneFigures::new),
            admitted: reason.is_none(),
            reason,
        }
    }

    fn columns(&self) -> String {
        match (&self.figures, &self.reason) {
            // The error has many lines, and is among the warnings.
            (None, _) => "does not compile".to_owned(),
            (Some(figures), Some(reason)) => format!("{}  ruled out, {reason}", figures.columns()),
            (Some(figures), None) => figures.columns(),
        }
    }
}

impl TuneFigures {
    fn new(evaluation: &Evaluation) -> Self {
        Self {
            cycles: evaluation.estimate.cycles,
            occupancy: evaluation.occupancy,
            registers: evaluation.usage,
            spills: evaluation.spills,
            stalls: evaluation.estimate.stalls.clone(),
            stop: evaluation.estimate.stop,
            order: letters::of_blocks(&evaluation.code, &evaluation.code.hot_blocks()),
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
