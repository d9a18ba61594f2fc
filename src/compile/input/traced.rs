//! A thread trace as the input, or as the source of a run's conditions.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::traced_code::TracedCode;
use super::{Content, Input, Opening};
use crate::compile::Unit;
use crate::diagnostic::{Diagnostic, Result};
use crate::program::{Budget, Function, InstId, short_name};
use crate::target::{Family, Target};
use crate::thread_trace::ThreadTrace;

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
    /// Why the calibration may be wrong.
    pub doubts: Vec<Diagnostic>,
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
        if self.target.family != Family::Amdgpu {
            return Err(Diagnostic::new(format!(
                "a thread trace is of an AMD GPU, and says nothing of {}",
                self.target.name
            )));
        }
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
        } else if trace.processor.is_none() {
            let message =
                format!("`{}` names no processor, and is taken to be of {}", calibration.trace, self.target.name);
            self.warnings.push(Diagnostic::new(message).help("keep `…agent_info.csv` beside it").warning());
        }
        self.warnings.extend(traced.measured.expect("a trace has been measured").doubts);
        self.paths.extend(traced.paths);
        self.opening.calibration = Some(calibration);
        Ok(self)
    }

    /// The waves of a traced workgroup, for a kernel that states no size of its own.
    pub(super) fn traced_workgroup(&self, unit: &Unit, warnings: &mut Vec<Diagnostic>) -> Option<u32> {
        let traced = self.calibration()?.workgroup_waves?;
        let occupancy = &self.target.occupancy;
        let threads = Budget::most_threads(&self.target, &unit.function.attributes);
        if threads == occupancy.default_group_size {
            return Some(traced);
        }
        let stated = threads.div_ceil(occupancy.wave_size);
        if stated != traced && !unit.is_context {
            let name = short_name(&unit.function.name);
            let message = format!("`{name}` keeps its workgroups of {stated} waves, though the trace's have {traced}");
            warnings.push(Diagnostic::new(message).help("--workgroup-waves sets another size").warning());
        }
        None
    }

    fn read_trace(path: &Path, trace: &ThreadTrace, opening: &Opening) -> Result<Self> {
        let name = path.display().to_string();
        let disassembly = trace.disassembly(&name);
        let mut input = Self::of_assembly_for(&disassembly.source, trace.processor.clone(), opening)?;
        let Content::Assembly(module) = &mut input.content else { unreachable!("it was read as assembly") };
        let code = TracedCode { trace, disassembly: &disassembly };
        module
            .program
            .functions
            .iter_mut()
            .for_each(|function| code.weigh_blocks(function, opening.hot_loop.is_some()));

        let functions = &input.module_functions();
        let wanted = functions.iter().zip(input.wanted(functions)?).filter(|&(_, is_wanted)| is_wanted);
        let busiest = wanted
            .map(|(function, _)| function)
            .max_by_key(|function| code.clocks_in(function, function.blocks.keys()));
        let mut function = busiest.ok_or_else(|| Diagnostic::new(format!("`{name}` holds no function")))?.clone();
        if let Some(wanted) = &opening.hot_loop {
            function.choose_loop(wanted, &|instruction| instruction.source_line())?;
        }
        // The conditions are this kernel's alone.
        if functions.len() > 1 {
            input.opening.functions = vec![function.name.clone()];
        }
        let (measured, calibration) = code.calibrate(name, &input.target, &mut function, opening);
        input.warnings.extend(measured.doubts.iter().cloned());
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
