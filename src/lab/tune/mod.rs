//! Searches for the directives that give each hot loop its fewest cycles.
//!
//! A planner finds good orders, groups spell them out, the predicted compiler judges and improves
//! the groups, and llc has the last word on the best few.

mod choice;
mod edit;
mod frame;
mod judge;
mod listing;
mod plan;
mod search;
mod survey;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::choice::Choice;
pub use self::choice::{Group, Pipeline};
use self::frame::Frame;
pub use self::frame::{Anchor, Kept, Slot};
use self::judge::{Floor, Judge};
use self::listing::{Edits, Listing};
use self::search::BasisFinder;
use self::survey::Workshop;
use crate::compile::{self, Compiled, Content, Input, Options, Unit};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::llc::{Llc, Scheduler};
use crate::reuse::{Phase, Store};
use crate::target::Family;

pub const USUAL_BUDGET: u32 = 100;
/// The operands that `iglp_opt` takes.
const STRATEGIES: Range<i64> = 0..4;
/// llc's work, counted in pairs of group members: for each unit of budget, and for each instruction that it compiles.
const LLC_WORK: u64 = 2000;
const PAIRS_PER_INSTRUCTION: u64 = 6;
/// How many finalists go through llc.
const FINALISTS: Range<usize> = 2..8;

#[derive(Clone, Debug)]
pub struct Request {
    /// The work for each function. It is a count, so the result does not depend on the machine.
    pub budget: u32,
    pub seed: u64,
    /// The fewest waves that a result may have; by default, as many as the input has.
    pub min_occupancy: Option<u32>,
    pub allow_spills: bool,
    /// The one function to tune.
    pub function: Option<String>,
    /// Whether the result has room for only one function.
    pub is_for_one: bool,
}

/// Follows a search, and may cut it short.
pub trait Watcher: Sync {
    fn begin(&self, step: &str, length: u64);
    fn advance(&self);
    fn is_interrupted(&self) -> bool;
}

pub struct Tuning {
    pub functions: Vec<Tuned>,
    /// The input with the new directives, if it is the text of IR for a target that has them.
    pub ir: Option<String>,
    pub was_interrupted: bool,
    pub warnings: Vec<Diagnostic>,
}

pub struct Tuned {
    pub before: Compiled,
    /// What an author can have without a search, apart from the input itself.
    pub stock: Vec<Entry>,
    /// Absent where nothing beats the input.
    pub winner: Option<Winner>,
    pub predictions: u64,
    pub compiles: u64,
}

pub struct Entry {
    pub pipeline: Pipeline,
    /// Absent where llc or the allocator fails on it.
    pub compiled: Option<Compiled>,
    /// Whether it keeps the occupancy and adds no spills, as far as that is asked.
    pub is_admitted: bool,
}

pub struct Winner {
    pub compiled: Compiled,
    pub is_stock: bool,
    pub kept: Kept,
    pub slots: Vec<(Slot, Pipeline)>,
}

pub fn tune(input: &Input, options: &Options, request: &Request, watcher: &dyn Watcher) -> Result<Tuning> {
    let (mut store, mut warnings) = (Store::new(options.reuse), input.warnings.clone());
    let open = |(llc, text)| Workshop {
        llc,
        target: &input.target,
        listing: Listing::new(text),
        settled: Edits::default(),
        watcher,
    };
    let mut workshop = editable(input)?.map(open);
    let functions = input.program(options, &mut store, &mut warnings)?.functions;
    let names = || functions.iter().map(|function| function.name.as_str());
    if let Some(name) = request.function.as_deref().filter(|&name| names().all(|known| known != name)) {
        return Err(Diagnostic::unknown("function", name, names()));
    }
    if request.is_for_one && request.function.is_none() && functions.len() > 1 {
        let message = format!("a strategy file serves one function, and `{}` has {}", input.name, functions.len());
        return Err(Diagnostic::new(message).help("choose one with --function"));
    }
    let mut all = Vec::new();
    for function in functions.into_iter().take_while(|_| !watcher.is_interrupted()) {
        let is_wanted = request.function.as_ref().is_none_or(|name| *name == function.name);
        let compile = |workshop: &Workshop| workshop.compile(&function.name, Edits::default(), Scheduler::PostRa);
        let allocated = workshop.as_ref().filter(|_| is_wanted).map(compile).transpose()?;
        let mut unit = Unit { allocated, ..Unit::from(function) };
        if is_wanted {
            let before = compile::function(&input.target, unit.clone(), options, &mut store.fork(&unit.function.name))?;
            let session = Session { input, options, request, watcher, workshop: workshop.as_ref(), store: &store };
            let (tuned, edits) = session.tune(before)?;
            workshop.iter_mut().for_each(|workshop| workshop.settled = edits.clone().and(&workshop.settled));
            if let Some(Winner { compiled, .. }) = &tuned.winner {
                unit = Unit {
                    function: compiled.input.clone(),
                    allocated: Some(compiled.after(Phase::Allocation).clone()),
                    ..Unit::default()
                };
            }
            all.push(tuned);
        }
        // The next function finds the counts that this one leaves in llc.
        compile::function(&input.target, unit, options, &mut store)?;
    }
    let ir = workshop.map(|workshop| workshop.listing.edited(&workshop.settled).text.to_string());
    Ok(Tuning { functions: all, ir, was_interrupted: watcher.is_interrupted(), warnings })
}

/// Whether [`Tuning::ir`] will be there.
pub fn writes_ir(input: &Input) -> Result<bool> {
    Ok(editable(input)?.is_some())
}

fn editable(input: &Input) -> Result<Option<(&Llc, &Source)>> {
    match &input.content {
        Content::Ir(compiled) if input.target.family == Family::Amdgpu => {
            let text = compiled.text.as_ref().ok_or_else(|| {
                Diagnostic::new(format!("`{}` is bitcode, and `tune` edits the text of IR", input.name))
                    .help("convert it with `llvm-dis`")
            })?;
            Ok(Some((&compiled.compiler, text)))
        }
        _ => Ok(None),
    }
}

/// The work on one function.
struct Session<'a> {
    input: &'a Input,
    options: &'a Options,
    request: &'a Request,
    watcher: &'a dyn Watcher,
    workshop: Option<&'a Workshop<'a>>,
    store: &'a Store,
}

impl Session<'_> {
    fn tune(&self, before: Compiled) -> Result<(Tuned, Edits)> {
        let Self { input, options, request, watcher, workshop, store } = *self;
        let frames = self.frames(&before)?;
        let (floor, predictions, compiles) = (Floor::new(&before, request), 0.into(), 0.into());
        let judge = Judge {
            target: &input.target,
            options,
            frames: &frames,
            workshop,
            store,
            floor,
            watcher,
            predictions,
            compiles,
        };
        let pipelines = [Pipeline::default()].into_iter().chain(STRATEGIES.map(Pipeline::Strategy));
        let stock =
            pipelines.filter(|_| !frames.is_empty()).map(|pipeline| Choice { frame: 0, pipelines: vec![pipeline] });
        let mut choices: Vec<Choice> = stock.collect();
        let stocked = choices.len();
        let mut results = judge.confirm_all(&choices);
        if request.budget > 0 && !watcher.is_interrupted() {
            let known = best(&before, floor, &results).map_or(&before, |(_, compiled)| compiled);
            choices.extend(self.finalists(&judge, known));
            results.extend(judge.confirm_all(&choices[stocked..]));
        }
        let best = best(&before, floor, &results);
        let edits = best.map(|(at, _)| frames[choices[at].frame].edits(&choices[at].pipelines)).unwrap_or_default();
        let winner = best.map(|(at, compiled)| {
            let frame = &frames[choices[at].frame];
            let slots = frame.slots.iter().copied().zip(choices[at].pipelines.iter().cloned()).collect();
            Winner { compiled: compiled.clone(), is_stock: at < stocked, kept: frame.kept, slots }
        });
        let entry = |(mut choice, compiled): (Choice, Option<Compiled>)| Entry {
            pipeline: choice.pipelines.remove(0),
            is_admitted: compiled.as_ref().is_some_and(|compiled| floor.admits(compiled)),
            compiled,
        };
        let stock = choices.into_iter().zip(results).take(stocked).map(entry).collect();
        let (predictions, compiles) = (judge.predictions.into_inner(), judge.compiles.into_inner());
        Ok((Tuned { before, stock, winner, predictions, compiles }, edits))
    }

    /// The one for `iglp_opt` comes first.
    fn frames(&self, before: &Compiled) -> Result<Vec<Frame>> {
        let installed = |anchor| Frame::installed(&self.input.target, before.input.clone(), anchor);
        if let Some(workshop) = self.workshop {
            return workshop.frames(before.name());
        }
        let frames = [Anchor::FirstMatrix, Anchor::BlockEnd].into_iter().map(installed).collect::<Result<Vec<_>>>()?;
        // A strategy file replaces the loop's directives, so it cannot keep a barrier.
        let loses_barriers =
            |frame: &Frame| frame::count_barriers(&frame.function) < frame::count_barriers(&before.input);
        if frame::needs_its_barriers(&before.input) && frames.iter().any(loses_barriers) {
            return Ok(Vec::new());
        }
        Ok(frames)
    }

    /// As many of the search's best as llc's share of the budget pays for.
    fn finalists(&self, judge: &Judge<'_>, known: &Compiled) -> Vec<Choice> {
        let lineages = Search::new(judge, self.request).run(known.after(Phase::PostRa));
        let mut left = if self.watcher.is_interrupted() { 0 } else { u64::from(self.request.budget) * LLC_WORK };
        let (mut finalists, mut costs) = (Vec::<Choice>::new(), Vec::<f64>::new());
        for lineage in lineages {
            let choice = lineage.choice;
            let work = choice.pairs() + PAIRS_PER_INSTRUCTION * known.input.instructions.len() as u64;
            let is_afforded = finalists.len() < FINALISTS.start || finalists.len() < FINALISTS.end && work <= left;
            // A third with the same prediction most likely has the same order.
            let is_echo = costs.iter().filter(|&cost| lineage.cost - cost < 1.0).count() > 1;
            if is_afforded && !is_echo && !finalists.contains(&choice) {
                costs.push(lineage.cost);
                left = left.saturating_sub(work);
                finalists.push(choice);
            }
        }
        finalists
    }
}

/// The first of the fastest results that keep to the floor, if it beats the input.
fn best<'a>(before: &Compiled, floor: Floor, results: &'a [Option<Compiled>]) -> Option<(usize, &'a Compiled)> {
    let gains = |compiled: &&Compiled| floor.admits(compiled) && compiled.estimate.cycles < before.estimate.cycles;
    let admitted = results.iter().enumerate().filter_map(|(at, result)| Some((at, result.as_ref().filter(gains)?)));
    admitted.min_by(|a, b| a.1.estimate.cycles.total_cmp(&b.1.estimate.cycles))
}
