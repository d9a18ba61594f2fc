//! `schedlab schedule`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::arguments::{OpeningFlags, OutputFlags, SchedulingFlags};
use super::output::{complain, note};
use super::status::Status;
use crate::compile::{self, Content, Input, Opening, Options};
use crate::compiler::Scheduler;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::program::Program;
use crate::reuse::{Policy, Store};
use crate::{mir, report, yaml};

/// Reorder MIR, a workload or a graph with one scheduler, and write it back
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab schedule kernel.mir --phase pre-ra --reuse static -o scheduled.mir")]
pub struct Schedule {
    /// MIR from `llc -stop-before=machine-scheduler` or `-stop-before=postmisched`, a workload, or graphs; - for standard input
    input: String,
    /// The scheduler to run
    #[arg(long, value_enum, ignore_case = true, default_value = "pre-ra")]
    phase: Scheduler,
    /// With post-ra: the same module before allocation, whose scheduling leaves the state that one whole compile has
    #[arg(long, value_name = "PRE.mir")]
    carry_from: Option<PathBuf>,
    /// Print each pick, its rivals and the rule that decided to standard error
    #[arg(long)]
    trace: bool,
    /// The form of the result, whatever the extension of -o
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<ScheduleFormat>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten)]
    scheduling: SchedulingFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ScheduleFormat {
    Mir,
    /// For graphs: the same file, with the nodes in their new order
    Json,
    /// The same as YAML, which MIR is too
    Yaml,
}

impl Schedule {
    pub fn execute(self) -> Result<Status> {
        if self.carry_from.is_some() && self.phase == Scheduler::PreRa {
            return Err(Diagnostic::new("--carry-from goes with `--phase post-ra`"));
        }
        let output = self.output.open()?;
        let options = Options { trace: self.trace, ..self.scheduling.options(Policy::Cached)? };
        let mut input = Input::open(&self.input, &Opening::from(self.opening))?;
        // MIR may be scheduled in place.
        output.spare(self.scheduling.files_with(&input)?.iter().chain(&self.carry_from))?;
        let usual = if input.graph().is_some() { ScheduleFormat::Json } else { ScheduleFormat::Mir };
        let format = self.output.format(self.format, usual)?;
        if ![usual, ScheduleFormat::Yaml].contains(&format) {
            return Err(Diagnostic::new("graphs are written back as JSON or YAML, and all else as MIR"));
        }
        if input.workload().is_some() {
            output.spare(&input.paths)?;
            input = input.as_mir(&options.analyses)?;
        }
        complain(&input.warnings);
        // Choosing a loop takes a copy of every function, which the usual run is spared.
        let mut program = match &mut input.content {
            Content::Mir(module) if input.opening.hot_loop.is_none() => std::mem::take(&mut module.program),
            Content::Mir(_) | Content::Graph(_) => {
                input.program(&options, &mut Store::new(options.reuse), &mut Vec::new())?
            }
            _ => {
                let help = "`run` takes LLVM IR; `llc -stop-before=machine-scheduler` makes MIR";
                return Err(Diagnostic::new(format!("`{}` is not MIR, a workload or a graph", input.name)).help(help));
            }
        };
        let wanted = input.wanted(&program.functions)?;
        let others = wanted.iter().zip(0..).filter(|&(&is_wanted, _)| !is_wanted);
        let others: Vec<_> = others.map(|(_, position)| (position, program.functions[position].clone())).collect();
        let earlier = match self.carry_from {
            Some(path) => mir::parse(&Source::read(path)?, &input.target)?.program,
            None => Program::default(),
        };
        let mut attempts = compile::replay(&input.target, &mut program, self.phase, earlier, &options)?;
        // The others were scheduled only for the state that they leave.
        for (position, as_written) in others {
            program.functions[position] = as_written;
            attempts[position].clear();
        }
        match input.graph() {
            Some(graphs) if format == ScheduleFormat::Yaml => {
                output.write(&yaml::text(&graphs.reordered(&program))?)?
            }
            Some(graphs) => output.write_json(&graphs.reordered(&program))?,
            None => output.write_pieces(&input.module().expect("the input is MIR by now").pieces(&program))?,
        }
        for (function, attempts) in program.functions.iter().zip(&attempts).filter(|_| self.trace) {
            attempts.iter().for_each(|attempt| note(&report::trace(&input, function, attempt)));
        }
        // The process ends here, and freeing instruction by instruction would only delay that.
        std::mem::forget((input, program, attempts));
        Ok(Status::Done)
    }
}
