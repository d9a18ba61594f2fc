//! `schedlab bench`.

use std::rc::Rc;

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum, value_parser};

use super::arguments::{OpeningFlags, OutputFlags};
use super::output::complain;
use super::progress::Bar;
use super::status::Status;
use crate::analysis::{AnalysisVariant, KernelAnalysis};
use crate::compile::{Input, Opening};
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::{self, BenchSubject, SamplingMethod};
use crate::reuse::Policy;

/// Time the schedulers under each reuse policy, or the variants of a kernel analysis, and count their work
#[derive(Args)]
#[command(after_help = "Examples:\n  schedlab bench --format markdown\n  schedlab bench --variant dependence")]
pub struct Bench {
    /// Workloads, MIR, LLVM IR or source [default: the four GEMM layouts at two sizes; for variants, a large module]
    inputs: Vec<String>,
    /// The policies to time; the first is the reference
    #[arg(long, value_name = "LIST", value_enum, ignore_case = true, value_delimiter = ',')]
    #[arg(default_value = "static,none,cached")]
    reuse: Vec<Policy>,
    /// Time these variants instead, each against LLVM 22's. An analysis's name stands for all of its own
    #[arg(long = "variant", value_name = "LIST", value_delimiter = ',', conflicts_with = "reuse")]
    variants: Vec<String>,
    /// The calls, kernels, stores or addresses of the large module
    #[arg(long, value_name = "N", default_value_t = 200, requires = "variants", conflicts_with = "inputs")]
    size: u32,
    /// The samples of each policy or variant
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = at_least(2))]
    runs: usize,
    /// The samples before those, which are thrown away
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = at_least(1))]
    warm_up: usize,
    /// A sample repeats its work until it has taken so many milliseconds
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = value_parser!(u32).range(..=60_000))]
    sample_ms: u32,
    /// Time nothing, so that the output is the same on every machine
    #[arg(long, conflicts_with_all = ["runs", "warm_up", "sample_ms"])]
    counts_only: bool,
    /// The form of the report [default: by the extension of -o, else text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<BenchFormat>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    opening: OpeningFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum BenchFormat {
    Text,
    Markdown,
    Csv,
    Json,
}

fn at_least(fewest: u64) -> RangedU64ValueParser<usize> {
    (fewest..=10_000).into()
}

impl Bench {
    pub fn execute(self) -> Result<Status> {
        let format = self.output.format(self.format, BenchFormat::Text)?;
        let output = self.output.open()?;
        let subjects = self.subjects()?;
        let opening = Opening::from(self.opening);
        let named = self.inputs.iter().map(|name| Input::open(name, &opening).map(Rc::new));
        let named = named.collect::<Result<Vec<_>>>()?;
        complain(named.iter().flat_map(|input| &input.warnings));
        let mut cases = Vec::new();
        for subject in &subjects {
            let inputs = if named.is_empty() {
                subject.default_inputs(&opening, self.size)?.into_iter().map(Rc::new).collect()
            } else {
                named.clone()
            };
            cases.extend(inputs.into_iter().map(|input| (input, subject)));
        }
        for (input, _) in &cases {
            output.spare(input.files()?)?;
        }
        let method = SamplingMethod { runs: self.runs, warm_up: self.warm_up, sample_milliseconds: self.sample_ms };
        let benchmark = lab::bench(&cases, (!self.counts_only).then_some(method), &Bar::new())?;
        match format {
            BenchFormat::Text => output.write_text(&benchmark.text())?,
            BenchFormat::Markdown => output.write_text(&benchmark.markdown())?,
            BenchFormat::Csv => output.write_text(&benchmark.csv()?)?,
            BenchFormat::Json => output.write_json(&benchmark)?,
        }
        Ok(Status::Done)
    }

    /// The policies, or one subject for each analysis that is named or has a variant named.
    fn subjects(&self) -> Result<Vec<BenchSubject>> {
        if self.variants.is_empty() {
            return Ok(vec![BenchSubject::Policies(self.reuse.clone())]);
        }
        let mut chosen = Vec::new();
        for name in &self.variants {
            match (name.parse::<KernelAnalysis>(), name.parse::<AnalysisVariant>()) {
                (Ok(analysis), _) => chosen.extend(analysis.variants()),
                (_, Ok(variant)) => chosen.push(variant),
                _ => {
                    let names = AnalysisVariant::all()
                        .map(AnalysisVariant::name)
                        .chain(KernelAnalysis::ALL.map(KernelAnalysis::name));
                    return Err(Diagnostic::unknown("variant", name, names));
                }
            }
        }
        let is_named = |analysis: &KernelAnalysis| chosen.iter().any(|variant| variant.analysis() == *analysis);
        let subject = |analysis: KernelAnalysis| {
            let others = analysis.variants().skip(1).filter(|variant| chosen.contains(variant));
            BenchSubject::Variants(analysis.variants().take(1).chain(others).collect())
        };
        Ok(KernelAnalysis::ALL.into_iter().filter(is_named).map(subject).collect())
    }
}
