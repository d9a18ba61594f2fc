//! Follows each piece of advice before it is given: with the input's compiler where it has one, else with the model.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::advice::{Advice, Change, Trial};
use super::finding::{DirectiveFinding, TriedAdvice};
use super::judge::{Verdict, Version, judge};
use super::region::ExplainedRegion;
use super::wording::counted;
use crate::compile::{self, Compiled, Input, Options, Outcome, Unit};
use crate::diagnostic::{Diagnostic, ErrorKind, Result, Source};
use crate::iglp::Solver;
use crate::ir::IrModule;
use crate::lab::ir_map::{IrMap, Traced};
use crate::lab::what_if::{RegionDirectives, WhatIf, WhatIfEditor, WhatIfRoute, WhatIfRouter};
use crate::program::Function;
use crate::progress::{self, Progress};
use crate::reuse::Store;

/// Each trial compiles the whole module, so only so many of the most costly findings get theirs.
const MOST_FINDINGS: usize = 8;

pub struct Trials<'a> {
    input: &'a Input,
    options: Options,
    outcome: &'a Outcome,
    regions: &'a [ExplainedRegion],
    /// Empty unless the input is IR as text.
    ir_maps: FxHashMap<String, IrMap>,
}

impl<'a> Trials<'a> {
    pub fn new(
        input: &'a Input,
        options: &Options,
        outcome: &'a Outcome,
        regions: &'a [ExplainedRegion],
        ir_maps: FxHashMap<String, IrMap>,
    ) -> Self {
        Self { input, options: Options { trace: false, timeline: false, ..options.clone() }, outcome, regions, ir_maps }
    }

    /// `findings` are ranked already. A compile that fails leaves its advice untried, and gives a warning.
    pub fn run(&self, findings: &mut [DirectiveFinding], progress: &dyn Progress) -> Result<Vec<Diagnostic>> {
        let has_trial = |finding: &&mut DirectiveFinding| {
            finding.is_failure() && finding.advice.iter().any(|advice| advice.trial.is_some())
        };
        let chosen: Vec<&mut DirectiveFinding> = findings.iter_mut().filter(has_trial).take(MOST_FINDINGS).collect();
        if chosen.is_empty() {
            return Ok(Vec::new());
        }
        crate::threads::start()?;
        progress.begin("trying advice", Some(chosen.len() as u64));
        let try_one = |finding| self.try_until_one_helps(finding, progress).inspect(|()| progress.advance(1));
        let results: Vec<Result<()>> = chosen.into_par_iter().map(try_one).collect();
        let mut warnings = Vec::new();
        for error in results.into_iter().filter_map(Result::err) {
            if error.kind() == ErrorKind::Cancelled {
                return Err(error);
            }
            warnings.push(Diagnostic::new(format!("a piece of advice could not be tried: {error}")).warning());
        }
        Ok(warnings)
    }

    /// Takes what does not help out of the finding's advice, and puts what does first.
    fn try_until_one_helps(&self, finding: &mut DirectiveFinding, progress: &dyn Progress) -> Result<()> {
        while let Some((position, trial)) =
            finding.advice.iter().enumerate().find_map(|(position, advice)| Some((position, advice.trial.as_ref()?)))
        {
            progress::check(progress)?;
            let Some(Verdict { tried, is_order_worse }) = self.verdict(finding, trial)? else { return Ok(()) };
            let advice = finding.advice.remove(position);
            if tried.objection.is_none() {
                finding.advice.insert(0, advice);
                if tried.group_tally.unmet() > 0 {
                    let unmet = counted(tried.group_tally.unmet(), "group");
                    finding.notes.push(format!("the help alone leaves {unmet} unmet, so explain the result again"));
                }
                finding.tried = Some(tried);
                return Ok(());
            }
            // The words "that pipeline" would have nothing to point at.
            let change = advice.pipeline.map_or(tried.change, |pipeline| format!("the pipeline '{pipeline}'"));
            finding.rejected.push(TriedAdvice { change, ..tried });
            finding.advice.extend(advice.equivalent.filter(|_| !is_order_worse).map(Advice::untried));
        }
        Ok(())
    }

    /// Absent where the change cannot be made.
    fn verdict(&self, finding: &DirectiveFinding, trial: &Trial) -> Result<Option<Verdict>> {
        let compiled = self.outcome.functions.iter().find(|compiled| compiled.name() == finding.function);
        let compiled = compiled.expect("a finding is of one of the outcome's functions");
        let before = Version { input: self.input, options: &self.options, functions: &self.outcome.functions };
        let what_if = WhatIf {
            solver: if trial.change == Change::ExactSolver { Solver::Exact } else { self.options.solver },
            post_ra: trial.change != Change::NoPostRa,
            ..WhatIf::default()
        };
        let options = &Options { solver: what_if.solver, ..self.options.clone() };
        if !compiled.is_by_compiler {
            let Some(functions) = self.predict(compiled, &trial.change, what_if)? else { return Ok(None) };
            return Ok(judge(
                finding,
                &trial.name,
                self.regions,
                before,
                Version { options, functions: &functions, ..before },
            ));
        }
        let Some(input) = self.recompile(&compiled.input, &trial.change, &what_if)? else { return Ok(None) };
        let outcome = compile::run(&input, options)?;
        if let Some(failure) = outcome.warnings.iter().find(|warning| warning.has_model_standing_in()) {
            return Err(failure.clone());
        }
        Ok(judge(
            finding,
            &trial.name,
            self.regions,
            before,
            Version { input: &input, options, functions: &outcome.functions },
        ))
    }

    fn predict(&self, changed: &Compiled, change: &Change, what_if: WhatIf) -> Result<Option<Vec<Compiled>>> {
        // The outcome's functions have a strategy's directives already. A file's groups come from the options alone.
        let strategy = self.options.strategy.clone().filter(|strategy| strategy.directives().is_none());
        if strategy.is_some() && matches!(change, Change::Directives { .. }) {
            return Ok(None);
        }
        let options = Options { model_only: true, ..self.options.clone() };
        let mut units = self.input.units(&options, &mut Store::new(options.reuse), &mut Vec::new())?;
        for unit in &mut units {
            if let Some(compiled) = self.outcome.functions.iter().find(|known| known.name() == unit.function.name) {
                unit.function.clone_from(&compiled.input);
            }
            if unit.function.name == changed.name() {
                change.apply(&self.input.target, &mut unit.function);
            }
        }
        WhatIf { strategy, ..what_if }
            .predict(self.input, &units, &options)
            .into_iter()
            .collect::<Result<_>>()
            .map(Some)
    }

    /// Absent where the compiler cannot be asked for it.
    fn recompile(&self, function: &Function, change: &Change, what_if: &WhatIf) -> Result<Option<Input>> {
        if matches!(change, Change::ExactSolver | Change::NoPostRa) {
            let units: Vec<Unit> =
                self.outcome.functions.iter().map(|compiled| compiled.input.clone().into()).collect();
            let route = WhatIfRouter::new(self.input, &units, &self.options).route(what_if)?;
            return Ok(if let WhatIfRoute::Recompiled(recompiled) = route { Some(*recompiled) } else { None });
        }
        let Some(ir) = self.input.ir() else { return Ok(None) };
        let source = ir.text_or_printed(&self.input.target)?;
        let of_bitcode;
        let maps = if ir.text.is_some() {
            &self.ir_maps
        } else {
            of_bitcode = IrMap::of(&ir.compiler, &source, &self.input.target, &[function], Traced::InPlace)?;
            &of_bitcode
        };
        let Some(text) = maps.get(&function.name).and_then(|map| edited(&source.text, function, map, change)) else {
            return Ok(None);
        };
        self.input.recompile(&Source::new(source.name.clone(), &text), &self.input.opening).map(Some)
    }
}

/// Absent if the IR lacks a place that the change names.
fn edited(ir: &str, function: &Function, map: &IrMap, change: &Change) -> Option<String> {
    let module = IrModule::parse(ir);
    let definition = module.function(&function.name)?;
    let mut editor = WhatIfEditor::new(&module);
    match change {
        Change::Directives { rewritten, appended } => {
            let body = definition.body();
            for &(id, new) in rewritten {
                editor.rewrite_directive(function, map, &body, id, new)?;
            }
            for (region, directives) in appended {
                editor.append_directives(
                    map,
                    &body,
                    &RegionDirectives { function, region: region.clone(), directives },
                )?;
            }
        }
        Change::Attributes(attributes) => {
            attributes.iter().for_each(|(name, value)| editor.set_attribute(definition, name, value))
        }
        Change::ExactSolver | Change::NoPostRa => {}
    }
    Some(editor.finish())
}
