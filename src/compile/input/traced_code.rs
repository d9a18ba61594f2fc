//! A trace's measurements, laid over its code: the path that the waves took, and the conditions that it shows.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Opening;
use super::traced::{Calibration, MeasuredLoop};
use crate::diagnostic::Diagnostic;
use crate::program::{BlockId, Function, InstId, LoopChoice, RunConditions};
use crate::sim::calibrate::{self, MeasuredLatency};
use crate::sim::{self, MAX_WAVES, SimulationSettings};
use crate::target::{MAX_MEMORY_LATENCY, Target};
use crate::thread_trace::{Disassembly, ThreadTrace};

/// A loop that takes less of its kernel's time, as a wait for a lock does, says little of the run.
const LEAST_LOOP_SHARE: f64 = 0.1;
/// How far the path that is simulated may be from the mean iteration before that draws a warning.
const PATH_TOLERANCE: f64 = 0.1;

/// A trace's code with the trace that it is of.
pub struct TracedCode<'a> {
    pub trace: &'a ThreadTrace,
    pub disassembly: &'a Disassembly,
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

    pub fn clocks_in(&self, function: &Function, blocks: impl Iterator<Item = BlockId>) -> u64 {
        let rows = self.positions(function, blocks).into_iter().map(|(_, position)| &self.trace.code[position]);
        rows.fold(0, |sum, row| sum.saturating_add(row.clocks()))
    }

    fn hits(&self, function: &Function, block: BlockId) -> u64 {
        let first = function.members(block).find_map(|id| self.position(function, id));
        first.map_or(0, |position| self.trace.code[position].hits)
    }

    /// Makes the hot loop the one in which the waves spent most time, and its path the one that most iterations took.
    /// If even that loop took little time and the user names none, the kernel is taken as a whole, without its loops.
    pub fn weigh_blocks(&self, function: &mut Function, is_loop_named: bool) {
        let hits: Vec<u64> = function.blocks.keys().map(|block| self.hits(function, block)).collect();
        for block in function.blocks.values_mut() {
            // Code that no wave ran has no loop to offer.
            block.successors.retain(|successor| hits[successor.index()] > 0);
        }
        let loops = function.loops();
        for (id, block) in &mut function.blocks {
            let start = loops.innermost(id).map_or(0, |inner| loops.header(inner).index());
            let is_usual = hits[id.index()] >= hits[start].div_ceil(2);
            block.likelihood = Some(if is_usual { 1.0 } else { 0.0 });
        }
        let own_clocks =
            |id| self.clocks_in(function, loops.blocks(id).filter(|&block| loops.innermost(block) == Some(id)));
        let Some(hottest) = loops.ids().max_by_key(|&id| own_clocks(id)) else { return };
        let whole = self.clocks_in(function, function.blocks.keys());
        if is_loop_named || self.clocks_in(function, loops.blocks(hottest)) as f64 >= LEAST_LOOP_SHARE * whole as f64 {
            return function.pin_loop(loops.header(hottest), LoopChoice::Traced);
        }
        for header in loops.ids().map(|id| loops.header(id)) {
            for latch in loops.latches(header) {
                function.blocks[latch].successors.retain(|&successor| successor != header);
            }
        }
    }

    /// By the totals: an iteration's mean clocks, and those of the path that is simulated.
    fn mean_and_path_clocks(&self, function: &Function, path: &[usize]) -> Option<[f64; 2]> {
        let loops = function.loops();
        let all = match loops.hottest(function) {
            Some(hot) => self.clocks_in(function, loops.blocks(hot)),
            None => self.clocks_in(function, function.blocks.keys()),
        };
        let iterations = Some(self.trace.code[*path.first()?].hits).filter(|&hits| hits > 0)?;
        let rows = path.iter().map(|&position| &self.trace.code[position]).filter(|row| row.hits > 0);
        let along_path = rows.map(|row| row.clocks() as f64 / row.hits.min(iterations) as f64).sum();
        Some([all as f64 / iterations as f64, along_path])
    }

    fn doubts(&self, function: &Function, path: &[usize], calibration: &Calibration) -> Vec<Diagnostic> {
        let trace = &calibration.trace;
        let mut doubts = Vec::new();
        if calibration.waves.is_none() {
            let message = format!("`{trace}` does not say how many waves shared a SIMD");
            doubts
                .push(Diagnostic::new(message).help("give --waves, or keep the `ui_output_…` folder beside the table"));
        }
        if self.trace.is_cut_off() {
            doubts.push(Diagnostic::new(format!(
                "`{trace}` ends in the middle of a kernel, so it may have been cut off"
            )));
        }
        if let Some([mean, along_path]) = self.mean_and_path_clocks(function, path)
            && (along_path - mean).abs() > PATH_TOLERANCE * mean
        {
            let message = format!(
                "the waves of `{trace}` took several paths: the usual one takes {along_path:.0} clocks, and all \
                 {mean:.0} in the mean"
            );
            doubts.push(Diagnostic::new(message).help("all figures are of the usual path"));
        }
        doubts.into_iter().map(Diagnostic::warning).collect()
    }

    pub fn calibrate(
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
            let row = &self.trace.code[position];
            // An instruction of an inner loop has the time of all its turns.
            let turns = (row.hits as f64 / self.trace.code[body[0]].hits.max(1) as f64).max(1.0);
            Some((id, (row.address, measurement.clocks[position]? * turns)))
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
        let doubts = self.doubts(function, &body, &calibration);
        (MeasuredLoop { function: function.name.clone(), instructions, doubts }, calibration)
    }
}
