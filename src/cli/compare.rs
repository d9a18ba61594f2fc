//! `schedlab compare`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use indexmap::IndexSet;

use super::analyze::AnalysisFlags;
use super::arguments::{OpeningFlags, key_and_value, solver, waves};
use super::output::{Output, complain};
use super::{Status, progress};
use crate::compile::{Input, Opening, Options};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::{Solver, Strategy};
use crate::lab::{self, Axis, Contest};
use crate::report::html;
use crate::reuse::Policy;
use crate::sim::MAX_WAVES;
use crate::target::Target;

const AS_WRITTEN: &str = "as-written";

/// Rank strategies, solvers and targets by estimated cycles, against no directives
#[derive(Args)]
#[command(after_help = "Examples:\n  schedlab compare km_kn_mn\n  \
schedlab compare km_kn_mn --strategy 0,1 --sweep k_step=16,32,64 --format csv")]
#[command(mut_arg("target", |target| target.help("Targets, with commas between them, or all [default: the input's own]")))]
pub struct Compare {
    /// A built-in workload, a workload file, MIR, a Triton MIR dump or LLVM IR; - for standard input
    input: String,
    /// 0 to 3, built-in strategies or strategy files, besides none and as-written [default: every built-in one]
    #[arg(long = "strategy", value_name = "LIST", value_delimiter = ',')]
    strategies: Vec<String>,
    /// Groups written in one line, such as '8*(ds_read:2 mfma:1)'; may be repeated
    #[arg(long = "pipeline", value_name = "GROUPS")]
    pipelines: Vec<String>,
    /// How instructions are assigned to groups
    #[arg(long = "solver", value_name = "LIST", value_parser = solver(), ignore_case = true, value_delimiter = ',')]
    #[arg(default_value = "greedy")]
    solvers: Vec<Solver>,
    /// Whether the scheduler runs after register allocation
    #[arg(long, value_name = "LIST", value_enum, ignore_case = true, value_delimiter = ',', default_value = "on")]
    post_ra: Vec<Switch>,
    /// Also compile for these numbers of waves per SIMD
    #[arg(long = "occupancy", value_name = "LIST", value_delimiter = ',', value_parser = waves())]
    occupancies: Vec<u32>,
    /// Simulate so many waves, or as many as fit if that is fewer [default: 1; with --occupancy, all that fit]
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
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// Where to write the report [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten)]
    analyses: AnalysisFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Switch {
    On,
    Off,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Csv,
    Json,
    Html,
}

impl Compare {
    pub fn execute(self) -> Result<Status> {
        let (output, contest) = (Output::open(self.output.as_deref())?, self.contest()?);
        let opening = Opening { target: contest.targets.first().cloned(), ..self.opening.into() };
        let input = Input::open(&self.input, &opening)?;
        let (comparison, warnings) = lab::compare(&input, &opening, &contest, &progress::bar("rows"))?;
        complain(&warnings);
        match self.format {
            Format::Text => output.write(&comparison.text(self.full))?,
            Format::Csv => output.write(&comparison.csv()?)?,
            Format::Json => output.write_json(&comparison)?,
            Format::Html => output.write(&html::compare(&comparison)?)?,
        }
        Ok(Status::Done)
    }

    fn contest(&self) -> Result<Contest> {
        let targets = match self.opening.target.as_deref().map(str::trim) {
            Some(all) if all.eq_ignore_ascii_case("all") => Target::built_in_names().map(Into::into).collect(),
            list => list.into_iter().flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect(),
        };
        let waves = self.waves.unwrap_or(if self.occupancies.is_empty() { 1 } else { MAX_WAVES });
        let analyses = self.analyses.choices()?;
        Ok(Contest {
            targets,
            strategies: self.strategies()?,
            solvers: self.solvers.clone(),
            post_ra: self.post_ra.iter().map(|&switch| switch == Switch::On).collect(),
            occupancies: self.occupancies.clone(),
            axes: self.sweeps.iter().map(|(key, values)| Axis::new(key, values)).collect::<Result<_>>()?,
            functions: self.opening.functions.clone(),
            optimal: self.optimal.then_some(self.budget),
            options: Options { reuse: self.reuse, waves, verify: self.verify, analyses, ..Options::default() },
        })
    }

    fn strategies(&self) -> Result<Vec<Option<Strategy>>> {
        let mut names: IndexSet<&str> = self.strategies.iter().map(|name| name.trim()).collect();
        if names.is_empty() && self.pipelines.is_empty() {
            names = Strategy::built_in_names().collect();
        }
        names.retain(|name| !name.replace('_', "-").eq_ignore_ascii_case(AS_WRITTEN));
        let named = ["none"].into_iter().chain(names).map(Strategy::load);
        let mut strategies =
            named.chain(self.pipelines.iter().map(|line| Strategy::parse_line(line))).collect::<Result<Vec<_>>>()?;
        let mut from_files = IndexSet::new();
        let is_repeated = |it: &&Strategy| it.directives().is_none() && !from_files.insert(it.name().to_owned());
        if let Some(twice) = strategies.iter().find(is_repeated) {
            let error = Diagnostic::new(format!("two strategies have the name `{}`", twice.name()));
            return Err(error.help("rows go by that name: change the `name` in one of the files"));
        }
        let none = strategies.remove(0);
        Ok([Some(none), None].into_iter().chain(strategies.into_iter().map(Some)).collect())
    }
}
