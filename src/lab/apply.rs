//! A strategy written into an input as directives, so that a compiler can follow it.

use crate::compile::{self, Input, Options};
use crate::diagnostic::{Diagnostic, ErrorKind, Result, Source};
use crate::iglp::Strategy;
use crate::lab::hand_written::has_hand_written_code;
use crate::lab::safety_record::why_unsafe;
use crate::lab::what_if::{self, WhatIf, WhatIfRoute, WhatIfRouter, WrittenStrategy};
use crate::program::{Directive, short_name};
use crate::reuse::{Policy, Store};
use crate::target::Family;

/// An input with a strategy's directives in the place of its own.
pub struct Application {
    /// IR or MIR. Its warnings say what directives cannot express.
    pub input: Input,
    /// Each chosen function's name, and the directives that its hot loop has now.
    pub functions: Vec<(String, Vec<Directive>)>,
}

/// As [`write_in`], with a warning for each function that is less safe than before, since its `sched_barrier`s go too.
pub fn apply(input: &Input, strategy: &Strategy, options: &Options) -> Result<Application> {
    let mut applied = write_in(input, strategy, options)?;
    let mut functions = input.module().into_iter().flat_map(|module| &module.program.functions);
    if !functions.any(has_hand_written_code) {
        return Ok(applied);
    }
    let options = Options { strategy: None, reuse: Policy::Static, ..options.clone() };
    let [before, after] = [compile::run(input, &options)?, compile::run(&applied.input, &options)?];
    for (before, after) in before.functions.iter().zip(&after.functions) {
        if let Some(reason) = why_unsafe(&input.target, before, after) {
            let message = format!("`{}` is unsafe under `{}`: {reason}", short_name(before.name()), strategy.name());
            let help =
                "a strategy removes the hot loop's sched_barriers; `tune` keeps those that hand-written code needs";
            applied.input.warnings.push(Diagnostic::new(message).of_kind(ErrorKind::Unsafe).help(help).warning());
        }
    }
    Ok(applied)
}

/// IR and source give IR, which their compiler has been seen to bring the directives through. The rest give MIR.
pub fn write_in(input: &Input, strategy: &Strategy, options: &Options) -> Result<Application> {
    what_if::refuse_final_code(input, "apply")?;
    if input.target.family != Family::Amdgpu {
        let message = format!("LLVM has IGLP for AMDGPU alone, so no directive reaches it on {}", input.target.name);
        return Err(Diagnostic::new(message).help("`run --strategy` gives the model's order"));
    }
    if input.workload().is_some() {
        return write_in(&input.as_mir(&options.analyses)?, strategy, options);
    }
    if input.ir().is_none() {
        return apply_to_mir(input, strategy, options);
    }
    apply_to_ir(input, strategy, options, false)?.map_err(|reason| {
        Diagnostic::new(format!("`{}` cannot be written into `{}`: {reason}", strategy.name(), input.name))
            .help("`run --strategy` gives the model's order")
    })
}

/// What to compile in the place of IR and a strategy, so that the figures are the compiler's. Absent if there is no
/// compiler to ask, or the options ask for the model.
pub fn for_compiler(input: &Input, options: &Options) -> Result<Option<(Input, Options)>> {
    let is_for_compiler = input.ir().is_some() && !options.model_only && options.reuse != Policy::None;
    let Some(strategy) = options.strategy.as_ref().filter(|_| is_for_compiler) else { return Ok(None) };
    let warning = match apply_to_ir(input, strategy, options, true) {
        Ok(Ok(applied)) => return Ok(Some((applied.input, Options { strategy: None, ..options.clone() }))),
        Ok(Err(reason)) => {
            Diagnostic::new(format!("the compiler is not asked for `{}`: {reason}", strategy.name())).warning()
        }
        Err(error) if matches!(error.kind(), ErrorKind::Crash | ErrorKind::Timeout) && !input.opening.strict => {
            error.with_model_standing_in()
        }
        Err(error) => return Err(error),
    };
    let mut unchanged = input.reopened(&input.opening)?;
    unchanged.warnings.push(warning);
    Ok(Some((unchanged, options.clone())))
}

/// The inner error is why the compiler cannot be asked.
fn apply_to_ir(
    input: &Input,
    strategy: &Strategy,
    options: &Options,
    keeps_lines: bool,
) -> Result<std::result::Result<Application, &'static str>> {
    let what_if = WhatIf { strategy: Some(strategy.clone()), solver: input.solver_for(options), ..WhatIf::default() };
    // Only the hot loop is needed of the input as written, which the compiler may not even get through.
    let as_written = Options { strategy: None, solver: input.solver, model_only: true, ..options.clone() };
    let units = input.units(&as_written, &mut Store::default(), &mut Vec::new())?;
    let mut router = WhatIfRouter::new(input, &units, &as_written);
    router.keeps_lines = keeps_lines;
    let mut written = Vec::new();
    let mut applied = match router.route_writing(&what_if, &mut written)? {
        WhatIfRoute::AsWritten => input.reopened(&input.opening)?,
        WhatIfRoute::Recompiled(recompiled) => *recompiled,
        WhatIfRoute::Model(reason) => return Ok(Err(reason.expect("IR has a compiler"))),
    };
    applied.warnings.retain(|warning| !input.warnings.contains(warning));
    applied.warnings.splice(0..0, input.warnings.iter().cloned());
    let names = units.iter().filter(|unit| !unit.is_context).map(|unit| unit.function.name.clone());
    Ok(Ok(Application::new(applied, names.zip(written))))
}

fn apply_to_mir(input: &Input, strategy: &Strategy, options: &Options) -> Result<Application> {
    let Some(module) = input.module() else {
        let message = format!("`{}` is a graph, which no compiler reads", input.name);
        return Err(Diagnostic::new(message).help("`run` and `schedule` take it with --strategy"));
    };
    let options = Options { strategy: None, solver: input.solver_for(options), ..options.clone() };
    let mut program = input.program(&options, &mut Store::default(), &mut Vec::new())?;
    let wanted = input.wanted(&program.functions)?;
    let mut written = Vec::new();
    for (function, _) in program.functions.iter_mut().zip(wanted).filter(|&(_, is_wanted)| is_wanted) {
        let own = WrittenStrategy::new(&input.target, function, strategy, &options)?;
        compile::install(&input.target, function, Some(&Strategy::of_directives(&own.directives)))?;
        written.push((function.name.clone(), own));
    }
    let applied = Input::of_mir(&Source::new(input.name.clone(), &module.write(&program)), &input.opening)?;
    Ok(Application::new(Input { warnings: input.warnings.clone(), ..applied }, written))
}

impl Application {
    fn new(mut input: Input, written: impl IntoIterator<Item = (String, WrittenStrategy)>) -> Self {
        let mut functions = Vec::new();
        for (name, written) in written {
            input.warnings.extend(written.warnings());
            functions.push((name, written.directives));
        }
        Self { input, functions }
    }

    /// The IR or the MIR.
    pub fn text(&self) -> Result<String> {
        let source = match self.input.ir() {
            Some(ir) => ir.text_or_printed(&self.input.target)?,
            None => self.input.source().clone(),
        };
        Ok(source.text.to_string())
    }
}
