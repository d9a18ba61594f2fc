//! `schedlab compare`.

use clap::{Args, ValueEnum};
use indexmap::{IndexMap, IndexSet};

use super::analysis_flags::AnalysisFlags;
use super::arguments::{OpeningFlags, OutputFlags, key_and_value, solver, waves};
use super::output::complain;
use super::progress::Bar;
use super::status::Status;
use crate::compile::{Input, Opening, Options, suite_members};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::iglp::{Solver, Strategy};
use crate::lab::{self, CompareOptions, SuiteResults, SweepAxis};
use crate::profile::Profile;
use crate::report::html;
use crate::reuse::Policy;
use crate::target::Target;

const MAX_INPUTS: usize = 1000;
const AS_WRITTEN: &str = "as-written";
const RELEASES: &str = "Releases of LLVM or profile files, with commas between them [default: the compiler's, else 22]";

/// Rank strategies, solvers and targets by estimated cycles, against no directives
#[derive(Args)]
#[command(after_help = "Examples:\n  schedlab compare km_kn_mn\n  schedlab compare suite --strategy 1,ck-gemm\n  \
schedlab compare km_kn_mn --strategy 0,1 --sweep k_step=16,32,64 --format csv")]
#[command(mut_arg("target", |target| target.help("Targets, with commas between them, or all [default: the input's own]")))]
#[command(mut_arg("llvm", |llvm| llvm.value_name("LIST").help(RELEASES)))]
pub struct Compare {
    /// Source, IR, MIR, Triton folders, workloads or graphs; a folder of these; suite for the built-in one; - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<String>,
    /// 0 to 3, built-in strategies or strategy files, besides none and as-written [default: every built-in one]
    #[arg(long = "strategy", value_name = "LIST", value_delimiter = ',', value_parser = trimmed)]
    strategies: Vec<String>,
    /// Groups written in one line, such as '8*(ds_read:2 mfma:1)'; may be repeated
    #[arg(long = "pipeline", value_name = "GROUPS")]
    pipelines: Vec<String>,
    /// How instructions are assigned to groups
    #[arg(long = "solver", value_name = "LIST", value_parser = solver(), ignore_case = true, value_delimiter = ',')]
    #[arg(default_value = "greedy")]
    solvers: Vec<Solver>,
    /// Also compile with these pre-RA schedulers: max-ilp, max-memory-clause, iterative-ilp, max-occupancy
    #[arg(long = "scheduler", value_name = "LIST", value_delimiter = ',')]
    schedulers: Vec<String>,
    /// Whether the scheduler runs after register allocation
    #[arg(long, value_name = "LIST", value_enum, ignore_case = true, value_delimiter = ',', default_value = "on")]
    post_ra: Vec<OnOff>,
    /// Also compile for these numbers of waves per SIMD
    #[arg(long = "occupancy", value_name = "LIST", value_delimiter = ',', value_parser = waves())]
    occupancies: Vec<u32>,
    /// Simulate so many waves, or as many as fit if that is fewer [default: a trace's, else 1; with --occupancy, all that fit]
    #[arg(long, value_name = "N", value_parser = waves())]
    waves: Option<u32>,
    /// Vary a workload's parameter or a target's figure over a list, LOW..HIGH or LOW..HIGH:STEP; repeat for a grid
    #[arg(long = "sweep", value_name = "KEY=VALUES", value_parser = key_and_value)]
    sweeps: Vec<(String, String)>,
    /// Search for the best order of each small region of the hot loop
    #[arg(long)]
    optimal: bool,
    /// The steps that this search may take in each region
    #[arg(long, value_name = "STEPS", requires = "optimal", default_value_t = 1_000_000)]
    budget: u64,
    /// When an analysis is used again
    #[arg(long, value_enum, ignore_case = true, value_name = "POLICY", default_value = "cached")]
    reuse: Policy,
    /// Replay every phase of every row with the independent checker
    #[arg(long)]
    verify: bool,
    /// Show a whole table for each point of a sweep
    #[arg(long)]
    full: bool,
    /// The form of the report [default: by the extension of -o, else text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<CompareFormat>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten)]
    analyses: AnalysisFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum OnOff {
    On,
    Off,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum CompareFormat {
    Text,
    Csv,
    Json,
    Html,
}

impl Compare {
    pub fn execute(self) -> Result<Status> {
        let format = self.output.format(self.format, CompareFormat::Text)?;
        let output = self.output.open()?;
        let options = self.options()?;
        let inputs = self.members()?;
        output.spare(inputs.keys())?;
        output.spare(&self.strategies)?;
        // A target that cannot be read fails in its own rows.
        output.spare(
            options.targets.iter().flat_map(|target| Target::files(target).unwrap_or_else(|_| vec![target.into()])),
        )?;
        for release in &options.releases {
            output.spare(Profile::load(release)?.files())?;
        }
        let mut results = SuiteResults::default();
        let mut warnings = IndexMap::new();
        for (name, &is_named) in &inputs {
            let input = match open(name, self.opening.clone().into(), &options.targets) {
                Ok(input) => input,
                Err(error) if is_named => return Err(error),
                Err(error) => {
                    results.add(name, Err(error))?;
                    continue;
                }
            };
            output.spare(input.files()?)?;
            let options = options.clone().with_waves(&input, self.waves);
            let compared = lab::compare(&input, &options, &Bar::new()).map(|(comparison, own)| {
                warnings.extend(own.into_iter().map(|warning| (warning.to_string(), warning)));
                comparison
            });
            results.add(&input.name, compared)?;
        }
        let comparison = results.finish()?;
        complain(warnings.values());
        match format {
            CompareFormat::Text => output.write_text(&comparison.text(self.full))?,
            CompareFormat::Csv => output.write_text(&comparison.csv()?)?,
            CompareFormat::Json => output.write_json(&comparison)?,
            CompareFormat::Html => output.write(&html::compare(&comparison)?)?,
        }
        Ok(Status::Done)
    }

    /// Each input once, and whether the user named it, so that it is a mistake if it cannot be opened.
    fn members(&self) -> Result<IndexMap<String, bool>> {
        let mut inputs = IndexMap::new();
        for name in &self.inputs {
            match suite_members(name)? {
                Some(members) => members.into_iter().for_each(|member| _ = inputs.entry(member).or_insert(false)),
                None => _ = inputs.insert(name.clone(), true),
            }
        }
        if inputs.len() > MAX_INPUTS {
            return Err(Diagnostic::limit(format!(
                "a comparison has at most {MAX_INPUTS} inputs, not {}",
                inputs.len()
            )));
        }
        Ok(inputs)
    }

    fn options(&self) -> Result<CompareOptions> {
        let targets = match self.opening.target.as_deref().map(str::trim) {
            Some(all) if all.eq_ignore_ascii_case("all") => Target::built_in_names().map(Into::into).collect(),
            list => list.into_iter().flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect(),
        };
        let analyses = self.analyses.choices()?;
        Ok(CompareOptions {
            targets,
            releases: self
                .opening
                .llvm
                .iter()
                .flat_map(|list| list.split(','))
                .map(|name| name.trim().into())
                .collect(),
            schedulers: self.schedulers.iter().map(|name| name.trim().to_ascii_lowercase().replace('_', "-")).collect(),
            strategies: self.strategies()?,
            solvers: self.solvers.clone(),
            post_ra: self.post_ra.iter().map(|&switch| switch == OnOff::On).collect(),
            occupancies: self.occupancies.clone(),
            axes: self.sweeps.iter().map(|(key, values)| SweepAxis::new(key, values)).collect::<Result<_>>()?,
            optimal: self.optimal.then_some(self.budget),
            run: Options { reuse: self.reuse, verify: self.verify, analyses, ..Options::default() },
        })
    }

    /// Absent if none is named, which asks for every built-in one.
    fn strategies(&self) -> Result<Option<Vec<Strategy>>> {
        if self.strategies.is_empty() && self.pipelines.is_empty() {
            return Ok(None);
        }
        let mut names: IndexSet<&str> = self.strategies.iter().map(String::as_str).collect();
        // That row is always there.
        names.retain(|name| !name.replace('_', "-").eq_ignore_ascii_case(AS_WRITTEN));
        let pipelines = self.pipelines.iter().map(|line| Strategy::parse_line(line));
        names.into_iter().map(Strategy::load).chain(pipelines).collect::<Result<_>>().map(Some)
    }
}

fn trimmed(name: &str) -> std::result::Result<String, std::convert::Infallible> {
    Ok(name.trim().to_owned())
}

/// Opens the input on the first target. IR that names another is refused, as in `run`, unless several are compared:
/// then it is opened on its own, and each of the others is a what-if.
fn open(name: &str, opening: Opening, targets: &[String]) -> Result<Input> {
    // Each of several releases is a what-if too.
    let opening = Opening { llvm: opening.llvm.filter(|list| !list.contains(',')), ..opening };
    match Input::open(name, &Opening { target: targets.first().cloned(), ..opening.clone() }) {
        Err(error) if targets.len() > 1 && error.kind() == ErrorKind::Input => {
            Input::open(name, &Opening { target: None, ..opening }).map_err(|_| error)
        }
        result => result,
    }
}
