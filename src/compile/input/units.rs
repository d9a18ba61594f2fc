//! From an input to the functions that enter the passes, each with the compiler's own versions and its hot loop.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::assembly::final_codes;
use super::outputs::{CompiledIr, LATER_STOPS};
use super::{Content, Input};
use crate::analysis;
use crate::compile::{FinalCode, Options, Unit, caveats, limits};
use crate::compiler::{CompilerKind, Scheduler, Stop};
use crate::correspondence::agree_on_hot_loop;
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::iglp::carries_state;
use crate::lower::lower;
use crate::program::{Function, Instruction, Launch, Program, RunConditions, select_functions, short_name};
use crate::reuse::{Policy, Store};
use crate::target::Family;
use crate::threads;

impl Input {
    /// All its functions, for the model alone. A workload is analysed and lowered first.
    pub(crate) fn program(
        &self,
        options: &Options,
        store: &mut Store,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Program> {
        let units = self.all_units(&Options { model_only: true, ..options.clone() }, store, warnings)?;
        Ok(Program { functions: units.into_iter().map(|unit| unit.function).collect() })
    }

    /// The functions that a run compiles: those that the user wants, and those that may leave state for them.
    pub(crate) fn units(
        &self,
        options: &Options,
        store: &mut Store,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Unit>> {
        let mut units = self.all_units(options, store, warnings)?;
        units.truncate(units.iter().rposition(|unit| !unit.is_context).map_or(0, |last| last + 1));
        let may_leave_state = |function: &Function| {
            options.reuse == Policy::Static && (carries_state(function) || options.strategy.is_some())
        };
        units.retain(|unit| !unit.is_context || may_leave_state(&unit.function));
        Ok(units)
    }

    /// For each of the input's functions, whether the user wants to see it.
    pub(crate) fn wanted(&self, functions: &[Function]) -> Result<Vec<bool>> {
        let functions: Vec<&str> = functions.iter().map(|function| function.name.as_str()).collect();
        let mut is_wanted = vec![self.opening.functions.is_empty(); functions.len()];
        for name in &self.opening.functions {
            for position in select_functions(&functions, name)? {
                is_wanted[position] = true;
            }
        }
        Ok(is_wanted)
    }

    pub(crate) fn launch(&self) -> Launch {
        Launch { lds_bytes: self.opening.lds_bytes, workgroup_waves: self.opening.workgroup_waves }
    }

    /// Whether these options ask for the very code that the input's compiler makes of it.
    pub(crate) fn is_as_written(&self, options: &Options) -> bool {
        let is_same_request = options.strategy.is_none() && self.solver_for(options) == self.solver;
        is_same_request && !options.model_only && options.reuse != Policy::None && self.unmatched_override.is_none()
    }

    fn all_units(&self, options: &Options, store: &mut Store, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Unit>> {
        let program = match &self.content {
            Content::Workload(workload) => {
                let mut module = workload.module.clone();
                let results = analysis::run(&mut module, &self.target, &options.analyses, store);
                warnings.extend(results.warnings().map(|text| Diagnostic::new(text).warning()));
                let program = lower(&module, &self.target)?;
                warnings.extend(program.functions.iter().flat_map(|function| caveats::of(&self.target, function)));
                program
            }
            Content::Mir(module) => module.program.clone(),
            Content::Graph(module) => module.program.clone(),
            Content::Ir(compiled) => compiled.module.program.clone(),
            Content::Assembly(module) => {
                self.refuse_scheduling(options)?;
                module.program.clone()
            }
        };
        let wanted = self.wanted(&program.functions)?;
        let shown = program.functions.iter().zip(&wanted).filter(|&(_, &is_wanted)| is_wanted);
        limits::check_total(shown.map(|(function, _)| function), options)?;
        let unit = |(function, is_wanted): (Function, bool)| Unit { is_context: !is_wanted, ..Unit::from(function) };
        let mut units: Vec<Unit> = program.functions.into_iter().zip(wanted).map(unit).collect();

        if let Content::Assembly(module) = &self.content {
            for (unit, code) in units.iter_mut().zip(final_codes(module)) {
                unit.final_code = Some(code);
                unit.is_final = true;
            }
        }
        // ptxas schedules and allocates PTX, so llc's output says nothing of the code that runs.
        let compiled = self.ir().filter(|_| self.target.family != Family::Nvptx);
        let is_as_written = self.is_as_written(options);
        if let Some(compiled) = compiled {
            // The model's own run still takes the names of its blocks, and its hot loop, from the assembly.
            let stops = if is_as_written { &LATER_STOPS[..] } else { &[Stop::Assembly] };
            match self.add_versions(compiled, stops, &mut units, warnings) {
                Ok(()) => {}
                Err(error) if self.opening.strict || !can_stand_in(compiled, &error, is_as_written) => {
                    return Err(error);
                }
                Err(error) => warnings.push(error.with_model_standing_in()),
            }
        }
        self.choose_loops(&mut units)?;

        let conditions = self.run_conditions(warnings)?;
        let has_kernel = units.iter().any(|unit| unit.function.attributes.is_kernel);
        for unit in &mut units {
            if compiled.is_some() && !is_as_written {
                unit.final_code = None;
            }
            if let Some(code) = unit.final_code.as_ref().filter(|_| unit.is_final) {
                unit.function.clone_from(&code.function);
            }
            if unit.function.attributes.is_kernel || !has_kernel {
                unit.launch = self.launch();
                if unit.launch.workgroup_waves.is_none() {
                    unit.launch.workgroup_waves = self.traced_workgroup(unit, warnings);
                }
            }
            let conditions = RunConditions { workgroup_waves: unit.launch.workgroup_waves, ..conditions };
            for version in unit.versions_mut() {
                version.attributes.conditions = conditions;
            }
        }
        let mut shown = units.iter().filter(|unit| !unit.is_context);
        if let Some(lanes) = shown.find_map(|unit| unit.launch.assumed_lanes(&self.target, &unit.function.attributes)) {
            let message = format!("occupancy is for workgroups of {lanes} threads, since no smaller size is stated");
            warnings.push(Diagnostic::new(message).help("give the launch's size with --workgroup-waves").warning());
        }
        Ok(units)
    }

    fn refuse_scheduling(&self, options: &Options) -> Result<()> {
        if options.strategy.is_none() {
            return Ok(());
        }
        let message = format!("`{}` is final code, which no strategy can reorder", self.name);
        Err(Diagnostic::new(message).help("give the source, the IR or the MIR that it was compiled from"))
    }

    /// Adds the versions at all of `stops`, or at none.
    fn add_versions(
        &self,
        compiled: &CompiledIr,
        stops: &[Stop],
        units: &mut [Unit],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        threads::start()?;
        let outputs: Vec<_> =
            stops.par_iter().with_max_len(1).map(|&stop| compiled.output(&self.target, stop)).collect();
        // The last stop has been through every pass, so it has all that the compiler has to say.
        let last = outputs.last().expect("there is a stop").clone()?;
        warnings.extend(last.warning.iter().filter(|&warning| !self.warnings.contains(warning)).cloned());

        let mut versions = Vec::new();
        for &stop in stops.iter().filter(|&&stop| stop != Stop::Assembly) {
            let functions = compiled.program_at(&self.target, stop)?.functions.into_iter();
            let by_name: FxHashMap<String, Function> = functions.map(|found| (found.name.clone(), found)).collect();
            versions.push((stop, by_name));
        }
        let assembly = self.own_assembly(compiled)?;
        warnings.extend(assembly.warnings.iter().cloned());
        for unknown in self.opening.admit_unknown(&assembly.unknown_opcodes)? {
            // Those of inline assembly were reported on opening.
            if warnings.iter().all(|known| known.to_string() != unknown.to_string()) {
                warnings.push(unknown);
            }
        }
        let by_name = |code: FinalCode| (code.function.name.clone(), code);
        let mut codes: FxHashMap<String, FinalCode> = final_codes(&assembly).into_iter().map(by_name).collect();
        for unit in units {
            unit.final_code = codes.remove(&unit.function.name);
            let has_code =
                |function: &Function| function.blocks.keys().any(|block| function.emitted(block).next().is_some());
            if unit.final_code.is_none() && !unit.is_context && has_code(&unit.function) {
                let message = format!("`{}` is not found in the compiler's assembly", short_name(&unit.function.name));
                warnings.push(Diagnostic::new(message).help("its final code is the model's prediction").warning());
            }
            // A function without virtual registers is taken as allocated, and skips the passes of these versions.
            if unit.function.allocated {
                continue;
            }
            for (stop, by_name) in &mut versions {
                let version = by_name.remove(&unit.function.name);
                match stop {
                    Stop::After(Scheduler::PreRa) => unit.scheduled = version,
                    Stop::Before(Scheduler::PostRa) => unit.allocated = version,
                    Stop::After(Scheduler::PostRa) => unit.reordered = version,
                    Stop::Before(Scheduler::PreRa) | Stop::Assembly => unreachable!("no later stop that gives MIR"),
                }
            }
        }
        Ok(())
    }

    /// Gives all versions of each function one hot loop. The user's choice must suit one function at least.
    fn choose_loops(&self, units: &mut [Unit]) -> Result<()> {
        units.iter_mut().for_each(|unit| agree_on_hot_loop(&mut unit.versions_mut()));
        let Some(wanted) = &self.opening.hot_loop else { return Ok(()) };
        let candidates: Vec<&mut Unit> = units.iter_mut().filter(|unit| !unit.is_context).collect();
        let lines = |instruction: &Instruction| self.source_line(instruction);
        let mut refusals = Vec::new();
        let count = candidates.len();
        for unit in candidates {
            let mut versions = unit.versions_mut();
            let last = versions.last_mut().expect("a unit has a function");
            match last.choose_loop(wanted, &lines) {
                Ok(()) => agree_on_hot_loop(&mut versions),
                Err(refusal) => refusals.push(refusal),
            }
        }
        if refusals.len() < count {
            return Ok(());
        }
        // A refusal that lists loops says more than one of a function that has none.
        refusals.sort_by_key(|refusal| refusal.advice().is_none());
        refusals.into_iter().next().map_or(Ok(()), Err)
    }
}

/// Whether the model goes on where the compiler has failed. It does after a crash, which it may explain, but a kernel
/// that the compiler rejects has no code to predict.
fn can_stand_in(compiled: &CompiledIr, error: &Diagnostic, is_as_written: bool) -> bool {
    match error.kind() {
        ErrorKind::Cancelled | ErrorKind::Io => false,
        // A run of the model loses only the names of its blocks.
        _ if !is_as_written => true,
        // Triton's code generator refuses most flags.
        ErrorKind::Compiler | ErrorKind::Unreadable => {
            compiled.compiler.kind == CompilerKind::Triton && !compiled.compiler.flags.is_empty()
        }
        _ => true,
    }
}
