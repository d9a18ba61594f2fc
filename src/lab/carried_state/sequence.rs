//! Functions that one compiler process takes in turn, each held against its compile alone.

use rayon::prelude::*;

use super::blame::{ProcessRun, Suspect, strategy};
use super::result::{FunctionEffect, StaleRead, StaleReadKind};
use crate::compile::{self, Input, Options, Unit};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::carries_state;
use crate::program::Function;
use crate::progress::{self, Progress};
use crate::reuse::{Phase, Policy, Store};
use crate::target::Target;

/// The symbols of the functions to report on. None stands for all.
#[derive(Clone, Copy)]
pub struct ChosenFunctions<'a>(pub &'a [&'a str]);

impl ChosenFunctions<'_> {
    pub const ALL: Self = Self(&[]);

    pub fn includes(self, symbol: &str) -> bool {
        self.0.is_empty() || self.0.contains(&symbol)
    }
}

pub struct FunctionSequence<'a> {
    pub target: &'a Target,
    options: Options,
    /// No two have one name.
    pub functions: Vec<Function>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> FunctionSequence<'a> {
    /// The functions of all inputs. They go through our allocator, because the compiler's allocation already depends
    /// on the other functions in the module.
    pub fn new(inputs: &'a [Input], options: &Options) -> Result<Self> {
        let first = inputs.first().ok_or_else(|| Diagnostic::new("there is no input"))?;
        let target = &first.target;
        let solver = first.solver_for(options);
        let mut sequence = Self {
            target,
            options: Options { solver, ..options.clone() },
            functions: Vec::new(),
            warnings: Vec::new(),
        };
        // Each function is compiled in its module, with its own counts, and alone.
        let counted = Options { copies: 3, ..options.clone() };
        let mut names = DistinctNames::default();
        for input in inputs {
            if input.is_assembly() {
                let message = format!("`{}` is assembly, which has no directives left", input.name);
                return Err(Diagnostic::new(message).help("give the source, the IR, or MIR from before allocation"));
            }
            if input.target.name != target.name {
                let message = format!(
                    "`{}` is for {}, but the first input is for {}",
                    input.name, input.target.name, target.name
                );
                return Err(Diagnostic::new(message).help("one compile has one target; choose it with --target"));
            }
            sequence.warnings.extend(input.warnings.iter().cloned());
            for function in input.program(&counted, &mut Store::new(options.reuse), &mut sequence.warnings)?.functions {
                if function.allocated && carries_state(&function) {
                    let message = format!("`{}` is allocated already, so its counts were never taken", function.name);
                    return Err(Diagnostic::new(message).help("give IR, or MIR from `-stop-before=machine-scheduler`"));
                }
                sequence.functions.push(Function { name: names.claim(&function.name), ..function });
            }
        }
        Ok(sequence)
    }

    /// The effect on each chosen function, and its stale reads of these kinds.
    pub fn examine(
        &self,
        only: ChosenFunctions,
        kinds: &[StaleReadKind],
        progress: &dyn Progress,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(Vec<FunctionEffect>, Vec<StaleRead>)> {
        let is_chosen = |&position: &usize| only.includes(&self.functions[position].name);
        let chosen: Vec<usize> = (0..self.functions.len()).filter(is_chosen).collect();
        progress.begin("compiling each function alone", Some(chosen.len() as u64));
        let together = self.run(&self.functions, self.options.reuse)?;
        for &position in &chosen {
            together.functions[position].add_warnings_to(warnings);
        }
        let examine = |position| {
            progress::check(progress)?;
            self.examine_one(&together, position, kinds).inspect(|_| progress.advance(1))
        };
        // Collected in order, so that the error is the first function's on any number of threads.
        let results: Vec<Result<_>> = chosen.into_par_iter().map(examine).collect();
        let (effects, reads): (_, Vec<Vec<StaleRead>>) = results.into_iter().collect::<Result<_>>()?;
        Ok((effects, reads.into_iter().flatten().filter(|read| kinds.contains(&read.kind)).collect()))
    }

    /// Makes only the compiles that can show one of `kinds`.
    fn examine_one(
        &self,
        together: &ProcessRun,
        position: usize,
        kinds: &[StaleReadKind],
    ) -> Result<(FunctionEffect, Vec<StaleRead>)> {
        let function = &self.functions[position];
        let compiled = &together.functions[position];
        let policy = self.options.reuse;
        let mut effect = FunctionEffect {
            name: function.name.clone(),
            // A strategy of the options is in the compiled input, and not yet in `function`.
            carries_state: carries_state(&compiled.input),
            read_stale: compiled.attempts.iter().filter_map(strategy).any(|strategy| strategy.stale),
            cycles_alone: compiled.estimate.cycles,
            cycles: compiled.estimate.cycles,
        };
        if !effect.carries_state {
            return Ok((effect, Vec::new()));
        }
        let alone = if self.functions.len() == 1 { together.clone() } else { self.run([function], policy)? };
        effect.cycles_alone = alone.functions[0].estimate.cycles;
        let alone_under = |other| if other == policy { Ok(alone.clone()) } else { self.run([function], other) };
        let cached = alone_under(Policy::Cached)?;
        let mut reads = Suspect::AfterOthers.stale_reads(self.target, &alone, together, position);
        if policy == Policy::Static {
            reads.extend(Suspect::SharedByRegions.stale_reads(self.target, &cached, &alone, 0));
        }
        if policy == Policy::Static && kinds.contains(&StaleReadKind::LostOnResume) {
            let resumed = self.run([alone.functions[0].after(Phase::Allocation)], policy)?;
            reads.extend(Suspect::Resumed.stale_reads(self.target, &alone, &resumed, 0));
        }
        if kinds.contains(&StaleReadKind::Recomputed) {
            reads.extend(Suspect::Recomputed.stale_reads(self.target, &cached, &alone_under(Policy::None)?, 0));
        }
        Ok((effect, reads))
    }

    /// One compiler process.
    pub fn run<'f>(&self, functions: impl IntoIterator<Item = &'f Function>, reuse: Policy) -> Result<ProcessRun> {
        let units: Vec<Unit> = functions.into_iter().cloned().map(Unit::from).collect();
        let mut options = Options { reuse, ..self.options.clone() };
        // What is resumed after allocation has the strategy in it already.
        if units.iter().all(|unit| unit.function.allocated) {
            options.strategy = None;
        }
        let mut store = Store::new(reuse);
        let functions = compile::functions(self.target, units, &options, &mut store)?;
        Ok(ProcessRun { functions: functions.into_iter().map(Into::into).collect(), events: store.events })
    }
}

/// Gives each function of several inputs a name of its own.
#[derive(Default)]
pub struct DistinctNames(rustc_hash::FxHashSet<String>);

impl DistinctNames {
    /// The name itself or, if it is taken, the name and the first free number from 2.
    pub fn claim(&mut self, name: &str) -> String {
        let mut free = name.to_owned();
        let mut number = 1;
        while !self.0.insert(free.clone()) {
            number += 1;
            free = format!("{name}_{number}");
        }
        free
    }
}
