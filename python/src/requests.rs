//! Each call of the Python package, with its arguments, which are described there.

use std::path::PathBuf;

use schedlab::carried_state::{self, ReentryOptions, ReproducerFormat, StaleReadKind};
use schedlab::compare::{CompareOptions, SweepAxis};
use schedlab::diagnose::{DiagnoseOptions, FindingCause};
use schedlab::diff::DiffOptions;
use schedlab::explain::{Cause, ExplainOptions};
use schedlab::tune::{TuneForm, TuneOptions};
use schedlab::{Diagnostic, Opening, Options, Phase, Policy, Progress, Solver, Strategy, generate, html};
use serde::Deserialize;

use crate::input::{InputArguments, OpeningArguments, open_all};
use crate::output::Output;

type Result<T> = std::result::Result<T, Diagnostic>;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Run(Box<RunRequest>),
    Graphs(Box<GraphsRequest>),
    Explain(Box<ExplainRequest>),
    Diagnose(Box<DiagnoseRequest>),
    Diff(Box<DiffRequest>),
    Compare(Box<CompareRequest>),
    Tune(Box<TuneRequest>),
    Reentry(Box<ReentryRequest>),
    Generate(Box<GenerateRequest>),
}

impl Request {
    pub fn execute(self, base: &Opening, progress: &dyn Progress) -> Result<Output> {
        match self {
            Self::Run(request) => request.execute(base, progress),
            Self::Graphs(request) => request.execute(base),
            Self::Explain(request) => request.execute(base, progress),
            Self::Diagnose(request) => request.execute(base, progress),
            Self::Diff(request) => request.execute(base, progress),
            Self::Compare(request) => request.execute(base, progress),
            Self::Tune(request) => request.execute(base, progress),
            Self::Reentry(request) => request.execute(base, progress),
            Self::Generate(request) => request.execute(base),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SchedulingArguments {
    strategy: Option<String>,
    pipeline: Option<String>,
    solver: Solver,
    reuse: Option<Policy>,
    verify: bool,
}

impl SchedulingArguments {
    fn over(self, mut options: Options) -> Result<Options> {
        let named = self.strategy.as_deref().map(Strategy::load);
        options.strategy = named.or_else(|| self.pipeline.as_deref().map(Strategy::parse_line)).transpose()?;
        options.solver = self.solver;
        options.reuse = self.reuse.unwrap_or(options.reuse);
        // No compiler has any other policy than LLVM's.
        options.model_only = self.reuse.is_some_and(|policy| policy != Policy::Static);
        options.verify = self.verify;
        Ok(options)
    }
}

#[derive(Deserialize)]
pub struct RunRequest {
    input: InputArguments,
    scheduling: SchedulingArguments,
    waves: Option<u32>,
    listing: bool,
}

impl RunRequest {
    fn execute(self, base: &Opening, progress: &dyn Progress) -> Result<Output> {
        let input = self.input.open(base)?;
        let mut options = self.scheduling.over(Options::default())?.with_waves(&input, self.waves);
        options.listing = self.listing;
        let report = schedlab::run_with_progress(&input, &options, progress)?;
        let output = Output::of_report(&report, report.to_string(), &report.warnings);
        Ok(output.with_page(move |progress| html::run(&input, &options, progress)))
    }
}

#[derive(Deserialize)]
pub struct GraphsRequest {
    input: InputArguments,
    scheduling: SchedulingArguments,
    phase: Phase,
}

impl GraphsRequest {
    fn execute(self, base: &Opening) -> Result<Output> {
        let options = self.scheduling.over(Options::default())?;
        let graphs = schedlab::dependence_graphs(&self.input.open(base)?, &options, self.phase)?;
        Ok(Output::of_report(&graphs, graphs.dot(), &graphs.warnings))
    }
}

#[derive(Deserialize)]
pub struct ExplainRequest {
    input: InputArguments,
    scheduling: SchedulingArguments,
    try_advice: bool,
    allow: Vec<Cause>,
}

impl ExplainRequest {
    fn execute(self, base: &Opening, progress: &dyn Progress) -> Result<Output> {
        let mut options = ExplainOptions::default();
        options.run = self.scheduling.over(options.run)?;
        options.try_advice = self.try_advice;
        options.allow = self.allow;
        let input = self.input.open(base)?;
        let report = schedlab::explain(&input, &options, progress)?;
        let output = Output::of_report(&report, report.to_string(), &report.warnings);
        Ok(output.with_page(move |progress| html::explain(&input, &options, progress)))
    }
}

#[derive(Deserialize)]
pub struct DiagnoseRequest {
    input: InputArguments,
    waves: Option<u32>,
    try_cures: bool,
    deny: Vec<FindingCause>,
    allow: Vec<FindingCause>,
}

impl DiagnoseRequest {
    fn execute(self, base: &Opening, progress: &dyn Progress) -> Result<Output> {
        let mut options = DiagnoseOptions::default();
        options.waves = self.waves;
        options.try_cures = self.try_cures;
        options.deny = self.deny;
        options.allow = self.allow;
        let diagnosis = schedlab::diagnose(&self.input.open(base)?, &options, progress)?;
        Ok(Output::of_report(&diagnosis, diagnosis.to_string(), &diagnosis.warnings))
    }
}

#[derive(Deserialize)]
pub struct DiffRequest {
    old: InputArguments,
    new: InputArguments,
    waves: Option<u32>,
    tolerance: Option<f64>,
    work: Option<f64>,
}

impl DiffRequest {
    fn execute(self, base: &Opening, progress: &dyn Progress) -> Result<Output> {
        let mut options = DiffOptions::default();
        options.waves = self.waves;
        options.tolerance = self.tolerance.unwrap_or(options.tolerance);
        options.work = self.work;
        let report = schedlab::diff(&self.old.open(base)?, &self.new.open(base)?, &options, progress)?;
        let output = Output::of_report(&report, report.to_string(), &report.warnings);
        Ok(output.with_page(move |_| html::diff(&report)))
    }
}

#[derive(Deserialize)]
pub struct CompareRequest {
    inputs: Vec<InputArguments>,
    strategies: Vec<String>,
    pipelines: Vec<String>,
    targets: Vec<String>,
    releases: Vec<String>,
    schedulers: Vec<String>,
    solvers: Vec<Solver>,
    post_ra: Vec<bool>,
    occupancies: Vec<u32>,
    sweep: Vec<(String, String)>,
    optimal: Option<u64>,
    waves: Option<u32>,
    verify: bool,
}

impl CompareRequest {
    fn execute(self, base: &Opening, progress: &dyn Progress) -> Result<Output> {
        let named = self.strategies.iter().map(|name| Strategy::load(name));
        let written = self.pipelines.iter().map(|line| Strategy::parse_line(line));
        let strategies: Vec<Strategy> = named.chain(written).collect::<Result<_>>()?;
        let inputs = open_all(self.inputs, base)?;
        let mut options = CompareOptions::default();
        options.strategies = Some(strategies).filter(|strategies| !strategies.is_empty());
        options.targets = self.targets;
        options.releases = self.releases;
        options.schedulers = self.schedulers;
        options.solvers = self.solvers;
        options.post_ra = self.post_ra;
        options.occupancies = self.occupancies;
        options.axes = self.sweep.iter().map(|(key, values)| SweepAxis::new(key, values)).collect::<Result<_>>()?;
        options.optimal = self.optimal;
        options.run.verify = self.verify;
        if let Some(first) = inputs.first() {
            options = options.with_waves(first, self.waves);
        }
        let comparison = schedlab::compare_suite(&inputs, &options, progress)?;
        let output = Output::of_report(&comparison, comparison.to_string(), &comparison.warnings);
        Ok(output.with("csv", comparison.csv().map(Some)).with_page(move |_| html::compare(&comparison)))
    }
}

#[derive(Deserialize)]
pub struct TuneRequest {
    input: InputArguments,
    budget: Option<u32>,
    seed: u64,
    min_occupancy: Option<u32>,
    allow_spills: bool,
    also_attributes: bool,
    form: TuneForm,
    least_gain: f64,
    most_trials: Option<u32>,
    avoid_carried_state: bool,
    waves: Option<u32>,
}

impl TuneRequest {
    fn execute(self, base: &Opening, progress: &dyn Progress) -> Result<Output> {
        let mut options = TuneOptions::default();
        options.budget = self.budget.unwrap_or(options.budget);
        options.seed = self.seed;
        options.min_occupancy = self.min_occupancy;
        options.allow_spills = self.allow_spills;
        options.also_attributes = self.also_attributes;
        options.form = self.form;
        options.least_gain = self.least_gain;
        options.most_trials = self.most_trials;
        options.avoid_carried_state = self.avoid_carried_state;
        options.waves = self.waves.unwrap_or(options.waves);
        let tuned = schedlab::tune(&self.input.open(base)?, &options, progress)?;
        Ok(Output::of_report(&tuned.report, tuned.report.text(), &tuned.warnings)
            .with("ir", Ok(tuned.ir))
            .with("assembly", Ok(tuned.assembly))
            .with("patch", tuned.patch)
            .with("flydsl", Ok(Some(tuned.flydsl)))
            .with("hip", Ok(Some(tuned.hip)))
            .with("strategy", tuned.strategy_file))
    }
}

#[derive(Deserialize)]
pub struct ReentryRequest {
    /// Without any, workloads are generated until one has a finding.
    inputs: Vec<InputArguments>,
    /// For those.
    opening: OpeningArguments,
    scheduling: SchedulingArguments,
    kinds: Option<Vec<StaleReadKind>>,
    functions: Vec<String>,
    orders: Option<usize>,
    seed: u64,
    confirm: bool,
    other_compilers: Vec<PathBuf>,
    releases: bool,
    reproducer: Option<ReproducerFormat>,
    shrink: bool,
    budget: Option<usize>,
}

impl ReentryRequest {
    fn execute(self, base: &Opening, progress: &dyn Progress) -> Result<Output> {
        let mut options = ReentryOptions::default();
        options.run = self.scheduling.over(options.run)?;
        options.kinds = self.kinds.unwrap_or(options.kinds);
        options.functions = self.functions;
        options.orders = self.orders;
        options.seed = self.seed;
        options.confirm = self.confirm;
        options.other_compilers = self.other_compilers;
        options.releases = self.releases;
        options.reproducer = self.reproducer.is_some();
        options.reproducer_format = self.reproducer;
        options.shrink = self.shrink;
        options.budget = self.budget;
        let inputs = open_all(self.inputs, base)?;
        let report = if inputs.is_empty() {
            carried_state::search(&self.opening.over(base), &options, progress)?
        } else {
            schedlab::reentry(&inputs, &options, progress)?
        };
        let output = Output::of_report(&report, report.to_string(), &report.warnings);
        Ok(output.with_page(move |_| html::reentry(&report)))
    }
}

#[derive(Deserialize)]
pub struct GenerateRequest {
    input: InputArguments,
    format: WorkloadFormat,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum WorkloadFormat {
    Yaml,
    Statements,
    LlvmIr,
    Mir,
}

impl GenerateRequest {
    fn execute(self, base: &Opening) -> Result<Output> {
        let input = self.input.open(base)?;
        let text = match self.format {
            WorkloadFormat::Yaml => generate::yaml(&input),
            WorkloadFormat::Statements => generate::statements(&input),
            WorkloadFormat::LlvmIr => generate::llvm_ir(&input),
            WorkloadFormat::Mir => generate::mir(&input),
        }?;
        Ok(Output::default().with("text", Ok(Some(text))))
    }
}
