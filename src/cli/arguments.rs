//! The flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::analysis_flags::AnalysisFlags;
use super::format;
use super::output::Output;
use crate::compile::{Input, Opening, Options};
use crate::compiler::TIME_LIMIT;
use crate::diagnostic::Result;
use crate::iglp::{Solver, Strategy};
use crate::reuse::Policy;

#[derive(Args, Clone, Debug)]
pub struct OpeningFlags {
    /// A built-in target or a target file [default: the input's own]
    #[arg(short, long)]
    pub target: Option<String>,
    /// Override one figure of the target, such as compiler.timings.vmem.latency=300
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub overrides: Vec<(String, String)>,
    /// An llc, a clang, or a Python that has Triton [default: llc-22, else the first that reads the input]
    #[arg(long, value_name = "PROGRAM")]
    pub compiler: Option<PathBuf>,
    /// The same as --compiler
    #[arg(long, value_name = "PROGRAM", conflicts_with = "compiler")]
    pub llc: Option<PathBuf>,
    /// The release of LLVM to predict, from 20 to 24, or a profile file [default: the compiler's, else 22]
    #[arg(long, value_name = "N")]
    pub llvm: Option<String>,
    /// Stop a run of the compiler after this long
    #[arg(long, alias = "llc-timeout", value_name = "SECONDS", default_value_t = TIME_LIMIT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub compiler_timeout: u64,
    /// A flag for LLVM, which the model follows too, such as --mllvm=-enable-post-misched=0
    #[arg(long = "mllvm", value_name = "FLAG", allow_hyphen_values = true)]
    pub llvm_flags: Vec<String>,
    /// A flag for clang, where the input is source, such as --cflag=-Iinclude
    #[arg(long = "cflag", value_name = "FLAG", allow_hyphen_values = true)]
    pub clang_flags: Vec<String>,
    /// The LDS that the launch adds to each workgroup [default: from Triton's metadata, else none]
    #[arg(long, value_name = "N")]
    pub lds_bytes: Option<u32>,
    /// The waves of each workgroup of the launch [default: from the kernel]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub workgroup_waves: Option<u32>,
    /// The run's mean time from a load's issue to its arrival [default: the target's, with a range round it]
    #[arg(long, value_name = "CLOCKS")]
    pub memory_latency: Option<u32>,
    /// How many times as long LDS accesses take for bank conflicts: 2 if all are two-way [default: 1]
    #[arg(long, value_name = "FACTOR")]
    pub lds_conflicts: Option<f64>,
    /// Take the latency, conflicts and waves from the folder or CSV that `rocprofv3 --att` wrote
    #[arg(long, value_name = "TRACE")]
    pub calibrate_from: Option<PathBuf>,
    /// A function to look at: a mangled name, a demangled one such as 'gemm<3>', or a unique part of either
    #[arg(long = "function", value_name = "NAME")]
    pub functions: Vec<String>,
    /// The loop to look at: its number in the report, a block of it, or FILE:LINE [default: the hottest]
    #[arg(long = "loop", value_name = "LOOP")]
    pub hot_loop: Option<String>,
    /// Refuse an opcode or a mnemonic that no rule of the target knows
    #[arg(long)]
    pub strict: bool,
}

impl From<OpeningFlags> for Opening {
    fn from(flags: OpeningFlags) -> Self {
        Self {
            target: flags.target,
            overrides: flags.overrides,
            compiler: flags.compiler.or(flags.llc),
            llvm: flags.llvm,
            compiler_timeout: Some(Duration::from_secs(flags.compiler_timeout)),
            llvm_flags: flags.llvm_flags,
            clang_flags: flags.clang_flags,
            functions: flags.functions,
            hot_loop: flags.hot_loop,
            lds_bytes: flags.lds_bytes,
            workgroup_waves: flags.workgroup_waves,
            memory_latency: flags.memory_latency,
            lds_conflicts: flags.lds_conflicts,
            calibrate_from: flags.calibrate_from,
            strict: flags.strict,
            ..Self::default()
        }
    }
}

#[derive(Args, Clone, Debug)]
pub struct OutputFlags {
    /// Where to write the result [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl OutputFlags {
    pub fn open(&self) -> Result<Output> {
        Output::open(self.output.as_deref())
    }

    pub fn format<F: ValueEnum>(&self, asked: Option<F>, usual: F) -> Result<F> {
        format::choose(asked, self.output.as_deref(), usual, "--format")
    }
}

#[derive(Args, Clone, Debug)]
pub struct StrategyFlags {
    /// Replace the hot loop's directives: none, 0 to 3, a built-in strategy or a strategy file
    #[arg(long)]
    pub strategy: Option<String>,
    /// Replace them with groups written in one line, such as '8*(ds_read:2 mfma:1)'
    #[arg(long, conflicts_with = "strategy")]
    pub pipeline: Option<String>,
}

impl StrategyFlags {
    pub fn load(&self) -> Result<Option<Strategy>> {
        let named = self.strategy.as_deref().map(Strategy::load);
        named.or_else(|| self.pipeline.as_deref().map(Strategy::parse_line)).transpose()
    }

    /// What the strategy may be read from.
    pub fn file(&self) -> Option<PathBuf> {
        self.strategy.as_ref().map(PathBuf::from)
    }
}

#[derive(Args, Clone, Debug)]
pub struct SchedulingFlags {
    #[command(flatten)]
    pub strategy: StrategyFlags,
    /// How instructions are assigned to groups
    #[arg(long, value_parser = solver(), ignore_case = true, default_value = "greedy")]
    pub solver: Solver,
    /// When an analysis is used again [default: cached; static where a command speaks of llc]
    #[arg(long, value_enum, ignore_case = true, value_name = "POLICY")]
    pub reuse: Option<Policy>,
    /// Replay every phase with the independent checker, and check the final code for unsafe uses
    #[arg(long)]
    pub verify: bool,
    #[command(flatten)]
    pub analyses: AnalysisFlags,
}

impl SchedulingFlags {
    /// The input's target and compiler, and what these flags are read from. No output may replace these.
    pub fn files_with(&self, input: &Input) -> Result<Vec<PathBuf>> {
        Ok(input.supporting_files()?.into_iter().chain(self.strategy.file()).collect())
    }

    pub fn options(&self, usual_reuse: Policy) -> Result<Options> {
        let strategy = self.strategy.load()?;
        let reuse = self.reuse.unwrap_or(usual_reuse);
        Ok(Options {
            reuse,
            solver: self.solver,
            strategy,
            verify: self.verify,
            // No compiler has any other policy than LLVM's.
            model_only: self.reuse.is_some_and(|policy| policy != Policy::Static),
            analyses: self.analyses.choices()?,
            ..Options::default()
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum TextJsonOrHtml {
    Text,
    Json,
    Html,
}

pub fn solver() -> impl TypedValueParser<Value = Solver> {
    let values = Solver::ALL.iter().map(|solver| PossibleValue::new(solver.name()).help(solver.description()));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Solver>())
}

pub fn key_and_value(text: &str) -> std::result::Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

pub fn waves() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=i64::from(crate::sim::MAX_WAVES))
}
