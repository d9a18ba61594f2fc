//! Compiles a function after an edit: with the user's compiler, or without one by the model.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::change::{Edit, switch_off};
use super::hot_path::HotPath;
use super::ir_edits;
use crate::compile::{self, Compiled, FinalCode, Input, Options, Unit};
use crate::compiler::Scheduler;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::ir::IrModule;
use crate::lab::hand_written::has_hand_written_code;
use crate::lab::ir_map::{IrMap, Traced};
use crate::lab::safety_record::why_unsafe;
use crate::program::Function;
use crate::reuse::{Phase, Store};
use crate::sched::STRATEGY_ATTRIBUTE;
use crate::sim;
use crate::target::Picker;

/// One function after an edit.
pub struct Version {
    pub code: Function,
    pub occupancy: u32,
    pub waves: u32,
    pub cycles: f64,
    pub is_by_compiler: bool,
    /// The other functions under diagnosis, where the edit is a flag and so reaches them too.
    pub others: Vec<FinalCode>,
}

pub struct Recompiler<'a> {
    input: &'a Input,
    options: Options,
    /// All that are under diagnosis.
    pub functions: &'a [Compiled],
    source: OnceLock<Result<Source>>,
    ir_maps: OnceLock<Result<FxHashMap<String, IrMap>>>,
}

impl<'a> Recompiler<'a> {
    pub fn new(input: &'a Input, options: &Options, functions: &'a [Compiled]) -> Self {
        let options = Options { graphs: false, trace: false, timeline: false, verify: false, ..options.clone() };
        Self { input, options, functions, source: OnceLock::new(), ir_maps: OnceLock::new() }
    }

    /// Absent where neither can be asked for this edit. Fails if the changed kernel does not compile.
    pub fn compile(&self, hot: &HotPath<'_>, edit: &Edit) -> Result<Option<Version>> {
        if self.input.is_assembly() {
            return Ok(None);
        }
        if !hot.compiled.is_by_compiler {
            return self.predict(hot, Some(edit));
        }
        let Some((source, flags)) = self.request(hot, edit)? else { return Ok(None) };
        let originals: Vec<&Function> = self.functions.iter().map(|compiled| compiled.after(Phase::Waits)).collect();
        let mut codes = self.input.final_codes_with(&source, &flags, &originals)?;
        let Some(position) = codes.iter().position(|code| code.function.name == hot.code.name) else {
            return Err(Diagnostic::new("the function is not in the compiler's assembly"));
        };
        let FinalCode { function, occupancy, .. } = codes.remove(position);
        let occupancy = hot.compiled.launch.occupancy(hot.target, &function.attributes, occupancy)?;
        let others = if flags.is_empty() { Vec::new() } else { codes };
        Ok(Some(Version { is_by_compiler: true, others, ..Version::of(hot, function, occupancy) }))
    }

    /// The model's code, after an edit or as it is.
    pub fn predict(&self, hot: &HotPath<'_>, edit: Option<&Edit>) -> Result<Option<Version>> {
        let (mut target, mut function) = (hot.target.clone(), hot.compiled.input.clone());
        let scheduling = &mut target.compiler.scheduling;
        match edit {
            None => {}
            Some(Edit::SchedulerOff(Scheduler::PostRa)) => scheduling.post_ra.picker = Picker::Off,
            Some(_) if function.allocated => return Ok(None),
            Some(Edit::SchedulerOff(Scheduler::PreRa)) => scheduling.pre_ra.picker = Picker::Off,
            Some(Edit::Attributes(all)) => {
                for (key, value) in all {
                    // The form of a matrix instruction has been selected already.
                    let is_too_late = *key == target.occupancy.attributes.accumulators;
                    if is_too_late || key == STRATEGY_ATTRIBUTE && !scheduling.strategies.contains_key(value) {
                        return Ok(None);
                    }
                    function.attributes.named.insert(key.clone(), value.clone());
                }
                function.attributes.occupancy = None;
            }
            Some(_) => return Ok(None),
        }
        let unit = Unit { launch: hot.compiled.launch, ..Unit::from(function) };
        let compiled = compile::function(&target, unit, &self.options, &mut Store::new(self.options.reuse))?;
        Ok(Some(Version::of(hot, compiled.after(Phase::Waits).clone(), compiled.occupancy)))
    }

    /// Why the edit may break a kernel with hand-written waits. Final code alone does not show that, so this takes a
    /// whole run of the compiler.
    pub fn why_unsafe(&self, hot: &HotPath<'_>, edit: &Edit) -> Result<Option<String>> {
        if !hot.compiled.is_by_compiler || !has_hand_written_code(&hot.compiled.input) {
            return Ok(None);
        }
        let (source, flags) = self.request(hot, edit)?.expect("the edit has been compiled once");
        let mut opening = self.input.opening.clone();
        opening.llvm_flags.extend(flags);
        let outcome = compile::run(&self.input.recompile(&source, &opening)?, &self.options)?;
        let mut pairs = self.functions.iter().zip(&outcome.functions);
        Ok(pairs.find_map(|(as_written, changed)| why_unsafe(hot.target, as_written, changed)))
    }

    /// The IR and the further flags that ask the compiler for an edit.
    fn request(&self, hot: &HotPath<'_>, edit: &Edit) -> Result<Option<(Source, Vec<String>)>> {
        let source = self.source()?;
        let flag = match edit {
            Edit::Flag(flag) => flag,
            Edit::SchedulerOff(scheduler) => switch_off(*scheduler),
            _ => {
                let map = if edit.needs_map() { self.ir_map(&hot.code.name)? } else { None };
                let edited = ir_edits::apply(&IrModule::parse(&source.text), &hot.code.name, edit, map);
                return Ok(edited.map(|text| (Source::new(source.name.clone(), &text), Vec::new())));
            }
        };
        Ok(Some((source.clone(), vec![flag.to_owned()])))
    }

    fn source(&self) -> Result<&Source> {
        let ir = self.input.ir().expect("only IR is compiled again");
        self.source.get_or_init(|| ir.text_or_printed(&self.input.target)).as_ref().map_err(Diagnostic::clone)
    }

    pub fn ir_map(&self, function: &str) -> Result<Option<&IrMap>> {
        let maps = self.ir_maps.get_or_init(|| {
            let compiler = self.input.compiler().expect("IR has a compiler");
            let functions: Vec<&Function> = self.functions.iter().map(|compiled| &compiled.input).collect();
            IrMap::of(compiler, self.source()?, &self.input.target, &functions, Traced::InPlace)
        });
        Ok(maps.as_ref().map_err(Diagnostic::clone)?.get(function))
    }
}

impl Version {
    fn of(hot: &HotPath<'_>, code: Function, occupancy: u32) -> Self {
        let waves = sim::waves_within(hot.target, &code, hot.asked_waves, occupancy);
        let cycles = sim::cycles(hot.target, &code, waves);
        Self { code, occupancy, waves, cycles, is_by_compiler: false, others: Vec::new() }
    }
}
