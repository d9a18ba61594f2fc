//! A thread trace as the input, or as the source of a run's conditions.

use std::path::Path;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Content, Input, Opening};
use crate::diagnostic::{Diagnostic, Result};
use crate::program::{BlockId, Function, InstId, LoopChoice, RunConditions};
use crate::sim::calibrate::{self, MeasuredLatency};
use crate::sim::{self, MAX_WAVES, SimulationSettings};
use crate::target::{MAX_MEMORY_LATENCY, Target};
use crate::thread_trace::{Disassembly, ThreadTrace};

/// What a thread trace says of its run.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Calibration {
    /// The trace's path.
    pub trace: String,
    /// The iterations of its hot loop that these figures are of.
    pub iterations: u64,
    /// The share of its kernel's traced time that the loop's instructions took, from 0 to 1.
    pub share_of_time: f64,
    /// The waves on a SIMD in most iterations. A CSV alone does not say.
    pub waves: Option<u32>,
    /// The waves that left a barrier together.
    pub workgroup_waves: Option<u32>,
    /// The mean clocks from a load's issue to the end of the wait for it. Where no wave waited, the target's figure
    /// or, if that is less, the shortest time that a load was given.
    pub memory_latency: Option<u32>,
    /// Whether no wave waited for memory, so that the latency may be lower.
    pub is_latency_hidden: bool,
    /// The factor for bank conflicts under which the model's LDS is nearest to the trace's.
    pub lds_conflicts: Option<f64>,
}

/// What was measured of the hot loop of an input that is a trace.
pub struct MeasuredLoop {
    pub function: String,
    /// Each instruction's address, and the mean clocks from the issue before it to its own.
    pub instructions: FxHashMap<InstId, (u64, f64)>,
}

/// A trace's code with the trace that it is of.
struct TracedCode<'a> {
    trace: &'a ThreadTrace,
    disassembly: &'a Disassembly,
}

impl Input {
    /// What the input's trace, or the one that it was calibrated from, says of its run.
    ///
    /// The input takes the latency and the conflicts by itself. The waves belong to the options of each call.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.opening.calibration.as_deref()
    }

    pub(super) fn of_trace(path: &Path, opening: &Opening) -> Result<Self> {
        if opening.calibrate_from.is_some() {
            return Err(Diagnostic::new(
                "a thread trace has its own conditions, so it cannot be calibrated from another",
            ));
        }
        Self::read_trace(path, &ThreadTrace::read(path)?, opening)
    }

    /// Takes the conditions that the user has not given from the trace that they name, if any.
    pub(super) fn calibrated(mut self) -> Result<Self> {
        let Some(path) = self.opening.calibrate_from.take() else { return Ok(self) };
        let trace = ThreadTrace::read(&path)?;
        let is_own_target = match &trace.processor {
            Some(processor) => Target::processors(&self.target_reference)?.contains(processor),
            None => true,
        };
        let mut opening = Opening { workgroup_waves: self.opening.workgroup_waves, ..Opening::default() };
        if is_own_target {
            opening.target = Some(self.target_reference.clone());
            opening.overrides.clone_from(&self.opening.overrides);
            opening.llvm = Some(self.target.profile.reference());
        }
        let traced = Self::read_trace(&path, &trace, &opening)?;
        let calibration = traced.opening.calibration.expect("a trace has been calibrated");
        if !is_own_target {
            let message =
                format!("`{}` was traced on {}, not on {}", calibration.trace, traced.target.name, self.target.name);
            self.warnings.push(Diagnostic::new(message).warning());
        }
        self.warnings.extend(unknown_waves(&calibration));
        self.paths.extend(traced.paths);
        self.opening.workgroup_waves = self.opening.workgroup_waves.or(calibration.workgroup_waves);
        self.opening.calibration = Some(calibration);
        Ok(self)
    }

    fn read_trace(path: &Path, trace: &ThreadTrace, opening: &Opening) -> Result<Self> {
        let name = path.display().to_string();
        let disassembly = trace.disassembly(&name);
        let mut input = Self::of_assembly_for(&disassembly.source, trace.processor.clone(), opening)?;
        let Content::Assembly(module) = &mut input.content else { unreachable!("it was read as assembly") };
        let code = TracedCode { trace, disassembly: &disassembly };
        module.program.functions.iter_mut().for_each(|function| code.weigh_blocks(function));

        let functions = &input.module_functions();
        let wanted = functions.iter().zip(input.wanted(functions)?).filter(|&(_, is_wanted)| is_wanted);
        let busiest = wanted
            .map(|(function, _)| function)
            .max_by_key(|function| code.clocks_in(function, function.blocks.keys()));
        let mut function = busiest.ok_or_else(|| Diagnostic::new(format!("`{name}` holds no function")))?.clone();
        if let Some(wanted) = &opening.hot_loop {
            function.choose_loop(wanted, &|instruction| instruction.source_line())?;
        }
        let (measured, calibration) = code.calibrate(name, &input.target, &mut function, opening);
        input.warnings.extend(unknown_waves(&calibration));
        input.paths.clone_from(&trace.paths);
        input.measured = Some(measured);
        input.opening.workgroup_waves = opening.workgroup_waves.or(calibration.workgroup_waves);
        input.opening.calibration = Some(Arc::new(calibration));
        Ok(input)
    }

    fn module_functions(&self) -> &[Function] {
        let Content::Assembly(module) = &self.content else { unreachable!("a trace is read as assembly") };
        &module.program.functions
    }
}

fn unknown_waves(calibration: &Calibration) -> Option<Diagnostic> {
    let message = format!("`{}` does not say how many waves shared a SIMD", calibration.trace);
    let help = "give --waves, or keep the `ui_output_…` folder beside the table";
    calibration.waves.is_none().then(|| Diagnostic::new(message).help(help).warning())
}

impl TracedCode<'_> {
    fn position(&self, function: &Function, id: InstId) -> Option<usize> {
        self.disassembly.position(function[id].origin?.line)
    }

    fn positions(&self, function: &Function, blocks: impl Iterator<Item = BlockId>) -> Vec<(InstId, usize)> {
        blocks
            .flat_map(|block| function.members(block))
            .filter_map(|id| Some((id, self.position(function, id)?)))
            .collect()
    }

    fn clocks_in(&self, function: &Function, blocks: impl Iterator<Item = BlockId>) -> u64 {
        let rows = self.positions(function, blocks).into_iter().map(|(_, position)| &self.trace.code[position]);
        rows.fold(0, |sum, row| sum.saturating_add(row.clocks()))
    }

    /// Makes the hot loop the one in which the waves spent most time, and its path the one that they took.
    fn weigh_blocks(&self, function: &mut Function) {
        let hits = |block: BlockId| {
            let first = function.members(block).find_map(|id| self.position(function, id));
            first.map_or(0, |position| self.trace.code[position].hits)
        };
        let hits: Vec<u64> = function.blocks.keys().map(hits).collect();
        let most = hits.iter().copied().fold(1, u64::max);
        for (block, &own) in function.blocks.values_mut().zip(&hits) {
            // Code that no wave ran has no loop to offer.
            block.successors.retain(|successor| hits[successor.index()] > 0);
            block.likelihood = Some(own as f32 / most as f32);
        }
        let loops = function.loops();
        let own_clocks =
            |id| self.clocks_in(function, loops.blocks(id).filter(|&block| loops.innermost(block) == Some(id)));
        if let Some(hottest) = loops.ids().max_by_key(|&id| own_clocks(id)) {
            function.pin_loop(loops.header(hottest), LoopChoice::Traced);
        }
    }

    fn calibrate(
        &self,
        name: String,
        target: &Target,
        function: &mut Function,
        opening: &Opening,
    ) -> (MeasuredLoop, Calibration) {
        let path = self.positions(function, function.hot_blocks().into_iter());
        let body: Vec<usize> = path.iter().map(|&(_, position)| position).collect();
        let header = body.first().copied().filter(|_| function.hot_loop().is_some());
        let measurement = self.trace.measure(header, &body);
        let measure = |&(id, position): &(InstId, usize)| {
            Some((id, (self.trace.code[position].address, measurement.clocks[position]?)))
        };
        let instructions: FxHashMap<InstId, (u64, f64)> = path.iter().filter_map(measure).collect();
        let clocks = |id: InstId| instructions.get(&id).map(|&(_, clocks)| clocks);

        let latency = calibrate::memory_latency(target, function, &clocks);
        let memory_latency = latency.map(|latency| match latency {
            MeasuredLatency::Mean(clocks) => clocks,
            MeasuredLatency::AtMost(clocks) => {
                let usual = sim::simulate(target, function, &SimulationSettings::default()).memory_latency;
                usual.map_or(clocks, |usual| clocks.min(usual.into()))
            }
        });
        let memory_latency = memory_latency.map(|clocks| (clocks.round() as u32).clamp(1, MAX_MEMORY_LATENCY));
        let waves = measurement.waves.map(|waves| waves.min(MAX_WAVES));
        let most_waves = target.occupancy.max_group_size.div_ceil(target.occupancy.wave_size);
        let workgroup_waves = self.trace.workgroup_waves().filter(|&waves| waves <= most_waves);
        let conditions = RunConditions {
            workgroup_waves: opening.workgroup_waves.or(workgroup_waves),
            memory_latency,
            lds_conflicts: None,
        };
        function.attributes.conditions = conditions;
        // Other waves take the LDS's time too, so without their number conflicts cannot be told from them.
        let lds_conflicts =
            waves.and_then(|waves| calibrate::lds_conflicts(target, function, waves, &conditions, &clocks));
        let whole = self.clocks_in(function, function.blocks.keys());
        let calibration = Calibration {
            trace: name,
            iterations: measurement.iterations,
            share_of_time: self.clocks_in(function, function.hot_blocks().into_iter()) as f64 / whole.max(1) as f64,
            waves,
            workgroup_waves,
            memory_latency,
            is_latency_hidden: matches!(latency, Some(MeasuredLatency::AtMost(_))),
            lds_conflicts,
        };
        (MeasuredLoop { function: function.name.clone(), instructions }, calibration)
    }
}
