//! A traced loop's measured clocks beside the model's.

use schemars::JsonSchema;
use serde::Serialize;

use super::table::{Cell, Table};
use super::words::source_text;
use crate::asm;
use crate::compile::{Compiled, Input};
use crate::program::SourceLine;
use crate::reuse::Phase;
use crate::sim::{self, InstructionTime, Stall};

/// How many instructions the text shows without `--full`.
const MAX_ROWS: usize = 12;

/// One iteration of one wave, as a thread trace measured it and as the model has it. All times are in clocks.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TraceComparison {
    /// The waves that the model ran on each SIMD.
    pub waves: u32,
    /// The sum over the instructions.
    pub measured: f64,
    /// The same, estimated.
    pub modelled: f64,
    /// The largest differences first.
    pub instructions: Vec<ComparedInstruction>,
}

/// The mean clocks from the issue before an instruction to its own. A wait, a nop and a barrier issue when they end.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ComparedInstruction {
    /// Its place in the iteration, from 0.
    pub position: usize,
    /// Its address in the code object.
    pub address: u64,
    /// In assembly.
    pub text: String,
    /// In the trace.
    pub measured: f64,
    /// In the model.
    pub modelled: f64,
    /// The greatest cause of the time that it loses in the model. Like every stall, it counts cycles, not clocks.
    pub stall: Option<Stall>,
    /// The line of the kernel that it was compiled from.
    pub source: Option<SourceLine>,
}

impl TraceComparison {
    /// Absent unless the input is a trace, and this its measured function.
    pub(super) fn new(input: &Input, compiled: &Compiled) -> Option<Self> {
        let measured = input.measured.as_ref().filter(|measured| measured.function == compiled.name())?;
        let function = compiled.after(Phase::Waits);
        let Compiled { estimate, .. } = compiled;
        let waves = input.calibration()?.waves.unwrap_or(estimate.waves);
        let compare = |(position, time): (usize, InstructionTime)| {
            let &(address, clocks) = measured.instructions.get(&time.instruction)?;
            Some(ComparedInstruction {
                position,
                address,
                text: asm::print(&input.target, function, time.instruction),
                measured: clocks,
                modelled: time.cycles * f64::from(estimate.clocks_per_cycle),
                stall: time.stall,
                source: function[time.instruction].source_line(),
            })
        };
        let times = sim::instruction_times(&input.target, function, waves, &function.attributes.conditions);
        let mut instructions: Vec<ComparedInstruction> = times.into_iter().enumerate().filter_map(compare).collect();
        let sum = |clocks: fn(&ComparedInstruction) -> f64| {
            instructions.iter().map(clocks).fold(0.0, |sum, clocks| sum + clocks)
        };
        let (measured, modelled) = (sum(|row| row.measured), sum(|row| row.modelled));
        instructions.sort_by(|one, other| other.difference().abs().total_cmp(&one.difference().abs()));
        Some(Self { waves, measured, modelled, instructions })
    }

    pub(super) fn table_lines(&self, full: bool) -> Vec<String> {
        let shown = if full { self.instructions.len() } else { MAX_ROWS };
        let row = |row: &ComparedInstruction| {
            vec![
                ("address", Cell::figure(format!("{:#x}", row.address))),
                ("measured", Cell::figure(format!("{:.0}", row.measured))),
                ("model", Cell::figure(format!("{:.0}", row.modelled))),
                ("difference", Cell::figure(format!("{:+}", row.difference().round() as i64))),
                ("instruction", Cell::text(&row.text)),
                ("the model's cause", Cell::text(row.stall.as_ref().map(Stall::describe).unwrap_or_default())),
                ("source", Cell::text(source_text(row.source.as_ref()))),
            ]
        };
        let table: Table = self.instructions.iter().take(shown).map(row).collect();
        let mut lines: Vec<String> = table.text().lines().map(str::to_owned).collect();
        if shown < self.instructions.len() {
            lines.push(format!(
                "  and {} with smaller differences, which --full lists",
                self.instructions.len() - shown
            ));
        }
        lines
    }
}

impl ComparedInstruction {
    fn difference(&self) -> f64 {
        self.modelled - self.measured
    }
}
