//! `schedlab schedule`.

use std::path::PathBuf;

use clap::Args;

use super::Status;
use super::arguments::{OpeningFlags, SchedulingFlags};
use super::output::{Output, complain, note};
use crate::compile::{self, Content, Input, Opening, Options};
use crate::compiler::Scheduler;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::program::Program;
use crate::reuse::Policy;
use crate::{mir, report};

/// Reorder MIR with one scheduler, and write it back
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab schedule kernel.mir --phase pre-ra --reuse static -o scheduled.mir")]
pub struct Schedule {
    /// MIR from `llc -stop-before=machine-scheduler` or `-stop-before=postmisched`; - for standard input
    input: String,
    /// The scheduler to run
    #[arg(long, value_enum, ignore_case = true)]
    phase: Scheduler,
    /// With post-ra: the same module before allocation, whose scheduling leaves the state that one whole compile has
    #[arg(long, value_name = "PRE.mir")]
    carry_from: Option<PathBuf>,
    /// Print each pick, its rivals and the rule that decided to standard error
    #[arg(long)]
    trace: bool,
    /// Where to write the MIR [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten)]
    scheduling: SchedulingFlags,
}

impl Schedule {
    pub fn execute(self) -> Result<Status> {
        if self.carry_from.is_some() && self.phase == Scheduler::PreRa {
            return Err(Diagnostic::new("--carry-from goes with `--phase post-ra`"));
        }
        let output = Output::open(self.output.as_deref())?;
        let options = Options { trace: self.trace, ..self.scheduling.options(Policy::Cached)? };
        let mut input = Input::open(&self.input, &Opening::from(self.opening))?;
        complain(&input.warnings);
        let Content::Mir(module) = &mut input.content else {
            let help = "`run` takes workloads and LLVM IR; `llc -stop-before=machine-scheduler` makes MIR";
            return Err(Diagnostic::new(format!("`{}` is not MIR", input.name)).help(help));
        };
        let mut program = std::mem::take(&mut module.program);
        let earlier = match self.carry_from {
            Some(path) => mir::parse(&Source::read(path)?, &input.target)?.program,
            None => Program::default(),
        };
        let attempts = compile::replay(&input.target, &mut program, self.phase, earlier, &options)?;
        output.write(&module.write(&program))?;
        for (function, attempts) in program.functions.iter().zip(&attempts).filter(|_| self.trace) {
            attempts.iter().for_each(|attempt| note(&report::trace(&input, function, attempt)));
        }
        // The process ends here, and freeing instruction by instruction would only delay that.
        std::mem::forget((input, program, attempts));
        Ok(Status::Done)
    }
}
