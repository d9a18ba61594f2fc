//! `schedlab gen`.

use std::path::Path;

use clap::{Args, Subcommand, ValueEnum};

use super::arguments::{OpeningFlags, OutputFlags, SchedulingFlags, key_and_value};
use super::output::{Output, complain};
use super::status::Status;
use crate::analysis::KernelAnalysis;
use crate::compile::{Input, Opening, Options};
use crate::compiler::Scheduler;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::lab;
use crate::report::{DependenceGraphs, dependence_graphs, word};
use crate::reuse::Policy;
use crate::workload::{self, Attention, Gemm, Generator, Random, Workload};

/// Generate a workload, or write one as YAML, LLVM IR, MIR or a dependence graph
#[derive(Subcommand)]
#[command(defer = true)]
#[command(after_help = "Examples:\n  schedlab gen gemm --layout km_kn_mn --k-step 64 --iglp 1 -o deep.yaml\n  \
schedlab gen from km_kn_mn --format dot")]
pub enum Generate {
    /// A software-pipelined block GEMM
    #[command(after_help = "Example:\n  schedlab gen gemm --layout km_nk_mn --k-step 64 --iglp 1 -o deep.yaml")]
    Gemm(Generated<Gemm>),
    /// The inner loop of fused attention
    #[command(after_help = "Example:\n  schedlab gen attention --keys 128 --head 128 --iglp 2")]
    Attention(Generated<Attention>),
    /// A seeded graph of layers
    #[command(after_help = "Example:\n  schedlab gen random --seed 7 --size 500 --groups 20")]
    Random(Generated<Random>),
    /// A module that shows how the work of one analysis grows
    #[command(after_help = "Example:\n  schedlab gen large dependence --size 200 | schedlab analyze -")]
    Large {
        /// The analysis to give work to
        #[arg(value_enum, ignore_case = true)]
        analysis: KernelAnalysis,
        /// The number of calls, kernels, stores or addresses
        #[arg(long, value_name = "N", default_value_t = 100)]
        size: u32,
        #[command(flatten)]
        writing: GenOutputFlags,
    },
    /// An existing workload; for a graph or with --strategy, any input
    #[command(after_help = "Example:\n  schedlab gen from km_kn_mn --param unroll=2 --format dot")]
    From {
        /// A built-in workload or a file; - for standard input
        input: String,
        /// Change one parameter of its generators, such as k_step=64
        #[arg(long = "param", value_name = "NAME=VALUE", value_parser = key_and_value)]
        parameters: Vec<(String, String)>,
        #[command(flatten)]
        writing: GenOutputFlags,
    },
    /// The names of the built-in workloads
    #[command(after_help = "Example:\n  schedlab gen list")]
    List,
}

#[derive(Args)]
pub struct Generated<T: Args> {
    #[command(flatten)]
    parameters: T,
    /// The function's name [default: the layout, or the generator's name]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    writing: GenOutputFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct GenOutputFlags {
    /// What to write [default: by the extension of -o, else yaml]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<GenFormat>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    opening: OpeningFlags,
    /// The scheduler whose graph is written
    #[arg(long, value_enum, ignore_case = true, default_value = "pre-ra", help_heading = "Graphs")]
    phase: Scheduler,
    #[command(flatten, next_help_heading = "Graphs")]
    scheduling: SchedulingFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum GenFormat {
    /// A workload file with the generator's parameters
    Yaml,
    /// A workload file with every statement written out
    Statements,
    /// LLVM IR for an AMD GPU
    LlvmIr,
    /// The lowered instructions as MIR, from which llc builds the same graph
    Mir,
    /// The hot loop's dependence graph, for Graphviz
    Dot,
    /// The same graph as JSON
    Json,
}

impl Generate {
    pub fn execute(self) -> Result<Status> {
        match self {
            Self::Gemm(gemm) => {
                let layout = word(gemm.parameters.layout);
                gemm.write(&layout, Generator::Gemm)
            }
            Self::Attention(attention) => attention.write("attention", Generator::Attention),
            Self::Random(random) => random.write("random", Generator::Random),
            Self::Large { analysis, size, writing } => writing.write_new(workload::large_module(analysis, size, None)?),
            Self::From { input, parameters, writing } => {
                writing.write(&parameters, |opening| Input::open(&input, opening))
            }
            Self::List => {
                Output::Standard.write(&workload::builtin_names().flat_map(|name| [name, "\n"]).collect::<String>())
            }
        }
        .map(|()| Status::Done)
    }
}

impl<T: Args> Generated<T> {
    fn write(self, usual_name: &str, generator: fn(T) -> Generator) -> Result<()> {
        let name = self.name.unwrap_or_else(|| usual_name.to_owned());
        self.writing.write_new(Generator::file([(name, generator(self.parameters))], None)?)
    }
}

impl GenOutputFlags {
    fn write_new(self, source: Source) -> Result<()> {
        self.write(&[], |opening| Input::of_workload(workload::parse(&source)?, opening))
    }

    fn write(self, parameters: &[(String, String)], open: impl FnOnce(&Opening) -> Result<Input>) -> Result<()> {
        let format = self.output.format(self.format, GenFormat::Yaml)?;
        let is_graph = matches!(format, GenFormat::Dot | GenFormat::Json);
        let options = self.scheduling.options(Policy::Cached)?;
        let is_code = matches!(format, GenFormat::LlvmIr | GenFormat::Mir);
        let takes_strategy = is_graph || is_code && options.strategy.is_some();
        if !takes_strategy && (options.strategy.is_some() || !self.opening.functions.is_empty()) {
            return Err(Diagnostic::new("--strategy, --pipeline and --function apply only to a graph, IR or MIR")
                .help("add --format dot or --format json; or llvm-ir or mir, with a strategy"));
        }
        if !is_graph && self.phase != Scheduler::PreRa {
            return Err(Diagnostic::new("--phase applies only to a graph").help("add --format dot or --format json"));
        }
        let output = self.output.open()?;
        let opening = Opening::from(self.opening.clone());
        let mut input = open(&opening)?;
        output.spare(self.scheduling.files_with(&input)?)?;
        // A workload may be written over itself.
        if !matches!(format, GenFormat::Yaml | GenFormat::Statements) {
            output.spare(&input.paths)?;
        }
        if !parameters.is_empty() {
            input = Input::of_workload(workload_of(&input)?.with_parameters(parameters)?, &opening)?;
        }
        let target = opening.target.clone().or_else(|| workload_of(&input).ok()?.target.clone()).map(anchored);
        if let Some(strategy) = options.strategy.as_ref().filter(|_| is_code) {
            let applied = lab::apply(&super::apply::in_form(input, format == GenFormat::LlvmIr)?, strategy, &options)?;
            complain(&applied.input.warnings);
            return output.write(&applied.text()?);
        }
        match format {
            GenFormat::Yaml => output.write(&workload_of(&input)?.text_with_parameters(parameters, target.as_deref())?),
            GenFormat::Statements => output.write(&workload::to_yaml(&workload_of(&input)?.module, target.as_deref())?),
            GenFormat::LlvmIr => output.write(&workload::to_llvm_ir(&workload_of(&input)?.module, &input.target)?),
            GenFormat::Mir => {
                workload_of(&input)?;
                let mir = input.as_mir(&options.analyses)?;
                complain(&mir.warnings);
                output.write(&mir.source().text)
            }
            GenFormat::Dot => output.write_text(&self.graphs(&input, &options)?.dot()),
            GenFormat::Json => output.write_json(&self.graphs(&input, &options)?),
        }
    }

    fn graphs(&self, input: &Input, options: &Options) -> Result<DependenceGraphs> {
        let phase = self.phase.phase();
        let graphs = dependence_graphs(input, options, phase)?;
        complain(&graphs.warnings);
        Ok(graphs)
    }
}

fn workload_of(input: &Input) -> Result<&Workload> {
    input.workload().ok_or_else(|| {
        Diagnostic::new(format!("`{}` is not a workload", input.name))
            .help("of any other input, only the graph can be written: use --format dot or --format json")
    })
}

/// A workload names a target file from its own folder, and the new workload may be put anywhere.
fn anchored(target: String) -> String {
    let path = Path::new(&target).extension().and_then(|_| std::path::absolute(&target).ok());
    path.map_or(target, |path| path.display().to_string())
}
