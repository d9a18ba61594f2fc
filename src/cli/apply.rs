//! `schedlab apply`.

use clap::{ArgGroup, Args, ValueEnum};

use super::arguments::{OpeningFlags, OutputFlags, StrategyFlags};
use super::output::complain;
use super::status::Status;
use crate::compile::{Content, Input, Opening, Options};
use crate::diagnostic::{Diagnostic, Result};
use crate::lab;
use crate::report::AppliedStrategy;

/// Write a strategy into a kernel, as directives that ask the compiler for its order
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab apply kernel.ll --strategy ck-gemm -o applied.ll")]
#[command(group(ArgGroup::new("what").args(["strategy", "pipeline"]).required(true)))]
pub struct Apply {
    /// Source, LLVM IR, MIR, a Triton folder or a workload; - for standard input
    input: String,
    #[command(flatten)]
    strategy: StrategyFlags,
    /// What to write [default: by the extension of -o, else hip for source, llvm-ir for IR, and mir for the rest]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<ApplyFormat>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    opening: OpeningFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ApplyFormat {
    /// The IR, with the directives in the place of the hot loop's own
    #[value(alias = "ir")]
    LlvmIr,
    /// The same for MIR, or a workload as MIR
    Mir,
    /// Lines to paste into HIP C++
    Hip,
}

impl Apply {
    pub fn execute(self) -> Result<Status> {
        let output = self.output.open()?;
        let strategy = self.strategy.load()?.expect("one of the flags is required");
        let mut input = Input::open(&self.input, &Opening::from(self.opening))?;
        output.spare(input.files()?.into_iter().chain(self.strategy.file()))?;
        let usual = match input.ir() {
            Some(_) if input.is_source() => ApplyFormat::Hip,
            Some(_) => ApplyFormat::LlvmIr,
            None => ApplyFormat::Mir,
        };
        let format = self.output.format(self.format, usual)?;
        if format != ApplyFormat::Hip {
            input = in_form(input, format == ApplyFormat::LlvmIr)?;
        }
        let applied = AppliedStrategy::new(&lab::apply(&input, &strategy, &Options::default())?)?;
        complain(&applied.warnings);
        output.write(if format == ApplyFormat::Hip { &applied.hip } else { &applied.code })?;
        Ok(Status::Done)
    }
}

/// The input from which a strategy gives IR or, if not `as_ir`, MIR.
pub fn in_form(input: Input, as_ir: bool) -> Result<Input> {
    match input.content {
        Content::Workload(_) if as_ir => input.as_ir(None),
        Content::Mir(_) if as_ir => {
            Err(Diagnostic::new(format!("`{}` is MIR, so it gives no IR", input.name)).help("use --format mir"))
        }
        Content::Ir(_) if !as_ir => Err(Diagnostic::new(format!("`{}` is not MIR or a workload", input.name))
            .help("use --format llvm-ir, from which `llc -stop-before=machine-scheduler` makes MIR")),
        _ => Ok(input),
    }
}
