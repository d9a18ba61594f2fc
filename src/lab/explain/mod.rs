//! Whether each directive was obeyed and, if not, the root cause.
//!
//! Whether a group is met is settled by [`crate::compile::GroupStatus`]; this module says why not. It tries the
//! causes on each region in the order of [`Cause`]. A cause takes the groups that it accounts for out of the
//! request, so that what follows from it is not reported again.

mod advice;
mod assignment;
mod candidates;
mod code_motion;
mod context;
mod copies;
mod dependence;
mod dependence_path;
mod feasibility;
mod finding;
mod front_end_motion;
mod iglp_opt;
mod judge;
mod pipeline_request;
mod post_ra;
mod region;
mod reverted;
mod sched_barrier;
mod shortage;
mod trial;
mod wording;

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use self::context::{FunctionContext, RegionContext};
pub use self::finding::{Cause, CitedInstruction, DirectiveFinding, TriedAdvice};
pub use self::region::ExplainedRegion;
use self::trial::Trials;
pub use self::wording::{counted, spell_directive};
use crate::compile::{self, Compiled, Input, Options, Outcome};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::lab::Severity;
use crate::lab::ir_map::{IrMap, Traced};
use crate::lab::what_if::{self, WhatIf, WhatIfRoute, WhatIfRouter};
use crate::program::{Function, short_names};
use crate::progress::{self, Progress};
use crate::reuse::{Policy, Store, Use};

/// How to explain an input. The default is what `schedlab explain` does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExplainOptions {
    /// The run to explain. Its reuse policy is [`Policy::Static`] by default, as in LLVM.
    pub run: Options,
    /// Whether advice is tried before it is given: by the input's compiler where it has one, else by the model.
    pub try_advice: bool,
    /// The causes whose findings are only notes.
    pub allow: Vec<Cause>,
}

impl Default for ExplainOptions {
    fn default() -> Self {
        Self { run: Options { reuse: Policy::Static, ..Options::default() }, try_advice: true, allow: Vec::new() }
    }
}

pub struct Explanation {
    /// What the compiler was given instead of the input, where the options change its directives or its solver.
    recompiled: Option<Box<Input>>,
    /// The run that is explained. Its attempts have their DAGs.
    pub outcome: Outcome,
    /// In the input's order.
    pub regions: Vec<ExplainedRegion>,
    /// Root causes only: the gravest first, and of those the most costly.
    pub findings: Vec<DirectiveFinding>,
    /// A failure of the compiler, because of which there may be more findings. It is among the warnings too.
    pub failure: Option<Diagnostic>,
}

impl Explanation {
    /// The input that the outcome is of, given the one that was explained.
    pub fn input<'a>(&'a self, explained: &'a Input) -> &'a Input {
        self.recompiled.as_deref().unwrap_or(explained)
    }
}

pub fn explain(input: &Input, options: &ExplainOptions, progress: &dyn Progress) -> Result<Explanation> {
    what_if::refuse_final_code(input, "explain")?;
    progress::check(progress)?;
    let mut run_options = Options { graphs: true, ..options.run.clone() };
    let route = route(input, &options.run)?;
    if !matches!(route, WhatIfRoute::Model(_)) {
        run_options.strategy = None;
    }
    let recompiled = if let WhatIfRoute::Recompiled(recompiled) = route { Some(recompiled) } else { None };
    let input = recompiled.as_deref().unwrap_or(input);
    run_options.solver = input.solver_for(&run_options);

    let mut outcome = compile::run_watched(input, &run_options, progress)?;
    let mut failure = outcome.warnings.iter().find(|warning| warning.has_model_standing_in()).cloned();
    let ir_maps = match ir_maps(input, &outcome) {
        Err(error) if error.kind() != ErrorKind::Cancelled => {
            let warning = Diagnostic::new(format!("machine instructions cannot be traced to the IR: {error}"));
            let warning = warning.help("`moved-before-scheduler` is not checked").warning();
            outcome.warnings.push(failure.insert(warning).clone());
            FxHashMap::default()
        }
        result => result?,
    };
    let is_stale = outcome.store.events.iter().any(|event| matches!(event.kind, Use::Stale(_)));
    let own_counts = Options { reuse: Policy::Cached, graphs: false, ..run_options.clone() };
    let with_own_counts = is_stale.then(|| compile::run_watched(input, &own_counts, progress)).transpose()?;

    let names = short_names(outcome.functions.iter().map(Compiled::name));
    let mut regions = Vec::new();
    let mut findings = Vec::new();
    progress.begin("explaining", Some(names.len() as u64));
    for (position, compiled) in outcome.functions.iter().enumerate() {
        progress::check(progress)?;
        if has_directives(&compiled.input) {
            let context = FunctionContext {
                with_own_counts: with_own_counts.as_ref().map(|outcome| &outcome.functions[position]),
                ir_map: ir_maps.get(compiled.name()),
                ..FunctionContext::new(input, &run_options, &outcome.store, compiled, &names[position])
            };
            findings.extend(copies::fold(&context, explain_function(&context, position, &mut regions)));
        }
        progress.advance(1);
    }
    for finding in findings.iter_mut().filter(|found| found.is_failure() && options.allow.contains(&found.cause)) {
        finding.severity = Severity::Note;
        finding.notes.push(format!("{} is allowed, so this is only a note", finding.cause));
    }
    findings.sort_by_key(|found| Reverse((found.severity, found.loop_depth, found.affected)));
    if options.try_advice {
        let warnings = Trials::new(input, &run_options, &outcome, &regions, ir_maps).run(&mut findings, progress)?;
        outcome.warnings.extend(warnings);
    }
    findings.iter_mut().for_each(advice::give);
    Ok(Explanation { recompiled, outcome, regions, findings, failure })
}

fn has_directives(function: &Function) -> bool {
    function.instructions.values().any(|instruction| instruction.directive().is_some())
}

/// Asks the compiler for the options' strategy and solver, where it can be asked.
fn route(input: &Input, options: &Options) -> Result<WhatIfRoute> {
    let what_if = WhatIf { strategy: options.strategy.clone(), solver: options.solver, ..WhatIf::default() };
    // Written out as groups, a strategy file would lose the findings that are about the file.
    let is_file = options.strategy.as_ref().is_some_and(|strategy| strategy.directives().is_none());
    if input.ir().is_none() || what_if.is_as_written() || is_file {
        return Ok(WhatIfRoute::Model(None));
    }
    let as_written = Options { strategy: None, solver: input.solver, ..options.clone() };
    let units = input.units(&as_written, &mut Store::new(options.reuse), &mut Vec::new())?;
    WhatIfRouter::new(input, &units, &as_written).route(&what_if)
}

/// Empty unless the input is IR as text.
fn ir_maps(input: &Input, outcome: &Outcome) -> Result<FxHashMap<String, IrMap>> {
    let functions: Vec<&Function> =
        outcome.functions.iter().map(|compiled| &compiled.input).filter(|function| has_directives(function)).collect();
    let source = input.ir().and_then(|ir| ir.text.as_ref()).filter(|_| !functions.is_empty());
    let (Some(compiler), Some(source)) = (input.compiler(), source) else { return Ok(FxHashMap::default()) };
    IrMap::of(compiler, source, &input.target, &functions, Traced::All)
}

fn explain_function(
    context: &FunctionContext<'_>,
    position: usize,
    regions: &mut Vec<ExplainedRegion>,
) -> Vec<DirectiveFinding> {
    let mut findings = Vec::new();
    let mut past_barriers = code_motion::past_barriers(context);
    let compiled = context.compiled;
    let target = &context.input.target;
    let is_one_loop = context.input.opening.hot_loop.is_some();
    if is_one_loop {
        let hot: Vec<u32> =
            compiled.input.hot_blocks().into_iter().map(|block| compiled.input.blocks[block].number).collect();
        past_barriers.retain(|moved| hot.contains(&moved.block));
    }
    let all = if is_one_loop { compiled.hot_groups(target) } else { compiled.groups(target) };
    for groups in &all.regions {
        let region = RegionContext::new(context, groups);
        let mut own = region::findings(&region);
        past_barriers.retain(|moved| !own.iter().any(|known| code_motion::is_same_motion(known, moved)));
        own.extend(past_barriers.extract_if(.., |moved| region.written.contains_key(&moved.instructions[0].id)));
        regions.push(ExplainedRegion::new(&region, position, &own));
        findings.extend(own);
    }
    // What is left is of `sched_barrier(0)`s, which lie between regions.
    findings.extend(past_barriers);
    findings
}
