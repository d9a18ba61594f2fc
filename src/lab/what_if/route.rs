//! Whether the user's compiler can be asked for a what-if, and the IR and flags that ask it.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::ir_edits::{RegionDirectives, WhatIfEditor};
use super::request::WhatIf;
use super::written::WrittenStrategy;
use crate::compile::{self, Compiled, Input, OTHER_RELEASE, Options, Unit};
use crate::compiler::CompilerKind;
use crate::dag;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::iglp::{Solver, Strategy};
use crate::ir::IrModule;
use crate::lab::ir_map::{IrMap, Traced};
use crate::program::{Directive, Function, InstId, NO_REGISTER_LIMIT};
use crate::reuse::{Policy, Store};
use crate::sched::STRATEGY_ATTRIBUTE;
use crate::target::{Family, Picker};

/// Who answers a what-if.
pub enum WhatIfRoute {
    /// It comes to the input as written.
    AsWritten,
    /// The compiler has been given edited IR or further flags.
    Recompiled(Box<Input>),
    /// The model, with the reason where the input has a compiler.
    Model(Option<&'static str>),
}

/// Asks one input's compiler for what-ifs.
pub struct WhatIfRouter<'a> {
    input: &'a Input,
    /// The functions to change, as written.
    units: Vec<&'a Unit>,
    options: &'a Options,
    /// As [`WhatIfEditor`] has it.
    pub keeps_lines: bool,
    /// The input's IR as text, which bitcode has only once the compiler has printed it.
    source: OnceLock<Result<Source>>,
    ir_maps: OnceLock<Result<FxHashMap<String, IrMap>>>,
}

/// The directives that each function's hot loop is to have, in the order of the router's units.
type WantedDirectives = Vec<Vec<Directive>>;

impl<'a> WhatIfRouter<'a> {
    pub fn new(input: &'a Input, units: impl IntoIterator<Item = &'a Unit>, options: &'a Options) -> Self {
        Self {
            input,
            units: units.into_iter().filter(|unit| !unit.is_context).collect(),
            options,
            keeps_lines: true,
            source: OnceLock::new(),
            ir_maps: OnceLock::new(),
        }
    }

    /// Fails if the compiler does, on IR that asks for the what-if.
    pub fn route(&self, what_if: &WhatIf) -> Result<WhatIfRoute> {
        let mut written = Vec::new();
        let mut route = self.route_writing(what_if, &mut written)?;
        if let WhatIfRoute::Recompiled(recompiled) = &mut route {
            recompiled.warnings.extend(written.into_iter().flat_map(|written| written.losses));
        }
        Ok(route)
    }

    /// The same, but the caller gets the strategy as it was written for each unit, and reports on it.
    pub fn route_writing(&self, what_if: &WhatIf, written: &mut Vec<WrittenStrategy>) -> Result<WhatIfRoute> {
        if what_if.is_as_written() {
            return Ok(WhatIfRoute::AsWritten);
        }
        let Some(ir) = self.input.ir() else { return Ok(WhatIfRoute::Model(None)) };
        let model = |reason| Ok(WhatIfRoute::Model(Some(reason)));
        if let Some(reason) = self.obstacle(what_if) {
            return model(reason);
        }
        let mut wanted = None;
        if let Some(strategy) = &what_if.strategy {
            // The model meets the same limit again, and reports it for the function that it is about.
            let Ok(all) = self.written(strategy, what_if.solver) else { return model("it is past a limit") };
            *written = all;
            let directives: WantedDirectives = written.iter().map(|written| written.directives.clone()).collect();
            wanted = Some(directives).filter(|wanted| !self.has_already(wanted));
        }
        let flags = self.flags(what_if);
        if wanted.is_none() && flags.is_empty() && !what_if.sets_attributes() {
            return Ok(WhatIfRoute::AsWritten);
        }
        let mut opening = self.input.opening.clone();
        opening.llvm_flags.extend(flags);
        if wanted.is_none() && !what_if.sets_attributes() {
            return Ok(WhatIfRoute::Recompiled(self.input.reopened(&opening)?.into()));
        }
        let source = self.source.get_or_init(|| ir.text_or_printed(&self.input.target));
        let source = source.as_ref().map_err(Diagnostic::clone)?;

        let module = IrModule::parse(&source.text);
        let mut editor = WhatIfEditor::new(&module);
        editor.keeps_lines = self.keeps_lines;
        for (position, unit) in self.units.iter().enumerate() {
            if let Some(wanted) = &wanted
                && !self.replace_directives(&mut editor, source, &unit.function, &wanted[position])?
            {
                return model("the hot loop was not found in the IR");
            }
            // The model gives a refusal in the row of the function that it is about.
            let Ok(attributes) = what_if.occupancy_attributes(&self.input.target, &unit.function) else {
                return model("another function cannot have this occupancy");
            };
            let Ok(scheduler) = what_if.scheduler_for(&self.input.target, &unit.function) else {
                return model("another function cannot have this scheduler");
            };
            if let (Some(scheduler), Some(definition)) = (scheduler, module.function(&unit.function.name)) {
                editor.set_attribute(definition, STRATEGY_ATTRIBUTE, scheduler);
            }
            if let (Some(attributes), Some(definition)) = (attributes, module.function(&unit.function.name)) {
                let [_, register_limits @ ..] = attributes.dropped;
                for name in
                    register_limits.into_iter().filter(|&name| unit.function.attributes.named.contains_key(name))
                {
                    editor.set_attribute(definition, name, NO_REGISTER_LIMIT);
                }
                if let Some((name, value)) = attributes.set {
                    editor.set_attribute(definition, name, &value);
                }
            }
        }
        let recompiled = self.input.recompile(&Source::new(source.name.clone(), &editor.finish()), &opening)?;
        match wanted {
            Some(wanted) if !self.has_arrived(&recompiled, &wanted)? => {
                model("the directives did not reach the hot loop")
            }
            _ => Ok(WhatIfRoute::Recompiled(recompiled.into())),
        }
    }

    /// Why no IR and no flag can ask the compiler for it.
    fn obstacle(&self, what_if: &WhatIf) -> Option<&'static str> {
        let is_triton = self.input.compiler().is_some_and(|compiler| compiler.kind == CompilerKind::Triton);
        let needs_iglp = what_if.solver == Solver::Exact || what_if.strategy.is_some() && !what_if.removes_directives();
        if let Some(reason) = beyond_compiler(self.input) {
            Some(reason)
        } else if needs_iglp && self.input.target.family != Family::Amdgpu {
            Some("LLVM has IGLP for AMDGPU alone")
        } else if !what_if.post_ra && is_triton {
            Some("Triton cannot switch a pass off")
        } else if what_if.solver == Solver::Exact
            && self.predict(what_if).iter().flatten().any(Compiled::is_solver_out_of_budget)
        {
            // LLVM's exact solver has no budget, and takes longer for each step than the model's.
            Some("LLVM's exact solver might never end")
        } else {
            None
        }
    }

    fn flags(&self, what_if: &WhatIf) -> Vec<String> {
        let mut flags = Vec::new();
        if what_if.solver == Solver::Exact && self.input.solver != Solver::Exact {
            flags.push("-amdgpu-igrouplp-exact-solver".to_owned());
        }
        if !what_if.post_ra && self.input.target.compiler.scheduling.post_ra.picker != Picker::Off {
            flags.push("-enable-post-misched=0".to_owned());
        }
        flags
    }

    fn predict(&self, what_if: &WhatIf) -> Vec<Result<Compiled>> {
        what_if.predict(self.input, self.units.iter().copied(), self.options)
    }

    /// What asks the compiler for a strategy in each of the router's units.
    fn written(&self, strategy: &Strategy, solver: Solver) -> Result<Vec<WrittenStrategy>> {
        let options = Options { solver, ..self.options.clone() };
        let write = |unit: &&Unit| WrittenStrategy::new(&self.input.target, &unit.function, strategy, &options);
        self.units.iter().map(write).collect()
    }

    /// A strategy also moves directives and drops barriers, so only a loop without any is surely unchanged.
    fn has_already(&self, wanted: &WantedDirectives) -> bool {
        wanted.iter().all(Vec::is_empty) && self.units.iter().all(|unit| hot_directives(&unit.function).is_empty())
    }

    /// Whether the IR has the places to do it.
    fn replace_directives(
        &self,
        editor: &mut WhatIfEditor<'_>,
        source: &Source,
        function: &Function,
        directives: &[Directive],
    ) -> Result<bool> {
        let Some(map) = self.ir_maps(source)?.get(&function.name) else { return Ok(false) };
        // The model chooses the region, so that both ask the same of the same code.
        let target = &self.input.target;
        let mut installed = function.clone();
        compile::install(target, &mut installed, Some(&Strategy::of_directives(directives)))?;
        let first = hot_directives(&installed).first().copied();
        let mut regions = installed.hot_blocks().into_iter().flat_map(|block| dag::regions(target, &installed, block));
        let region = regions.find(|region| first.is_some_and(|id| region.instructions(&installed).contains(&id)));
        let placed = region.map(|region| RegionDirectives { function: &installed, region, directives });
        Ok(editor.replace_directives(function, map, &hot_directives(function), placed.as_ref()).is_some())
    }

    fn ir_maps(&self, source: &Source) -> Result<&FxHashMap<String, IrMap>> {
        let maps = self.ir_maps.get_or_init(|| {
            let compiler = self.input.compiler().expect("IR has a compiler");
            let functions: Vec<&Function> = self.units.iter().map(|unit| &unit.function).collect();
            IrMap::of(compiler, source, &self.input.target, &functions, Traced::InPlace)
        });
        maps.as_ref().map_err(Diagnostic::clone)
    }

    /// Whether each hot loop of the recompiled input has the wanted directives, and no others.
    fn has_arrived(&self, recompiled: &Input, wanted: &WantedDirectives) -> Result<bool> {
        let options = Options { strategy: None, ..self.options.clone() };
        let units = recompiled.units(&options, &mut Store::new(Policy::None), &mut Vec::new())?;
        for (original, wanted) in self.units.iter().zip(wanted) {
            let Some(unit) = units.iter().find(|unit| unit.function.name == original.function.name) else {
                return Ok(false);
            };
            let found = hot_directives(&unit.function).into_iter().filter_map(|id| unit.function[id].directive());
            // A function with nothing to schedule gets no directives, from the model either.
            let is_empty = |function: &Function| {
                function
                    .hot_blocks()
                    .into_iter()
                    .all(|block| dag::regions(&self.input.target, function, block).is_empty())
            };
            if !found.eq(wanted.iter().copied()) && !is_empty(&original.function) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Why not even the input as written has its compiler's code.
pub fn beyond_compiler(input: &Input) -> Option<&'static str> {
    if input.unmatched_override.as_deref() == Some(OTHER_RELEASE) {
        Some("the compiler is of another release")
    } else if input.unmatched_override.is_some() {
        Some("no flag of LLVM matches the changed target")
    } else if input.target.family == Family::Nvptx {
        Some("ptxas schedules PTX, not LLVM")
    } else {
        None
    }
}

fn hot_directives(function: &Function) -> Vec<InstId> {
    let code = function.hot_blocks().into_iter().flat_map(|block| function.members(block));
    code.filter(|&id| function[id].directive().is_some()).collect()
}
