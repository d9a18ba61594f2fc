//! What `bench` compares, and on which inputs.

use super::timer::TimedStep;
use crate::analysis::{AnalysisChoices, AnalysisVariant};
use crate::compile::{Input, Opening, Options, Pass};
use crate::diagnostic::{Diagnostic, Result};
use crate::reuse::Policy;
use crate::workload;

const LAYOUTS: [&str; 4] = ["km_kn_mn", "km_nk_mn", "mk_kn_mn", "mk_nk_mn"];
/// Two waves on each SIMD leave this tile so few registers that its loop re-enters the pre-RA scheduler.
const LARGE_TILE: [(&str, &str); 2] = [("tile", "256x256"), ("waves", "8")];

/// What is timed against what. The list is not empty, and its first is the reference.
#[derive(Clone, Debug)]
pub enum BenchSubject {
    /// Times the two schedulers.
    Policies(Vec<Policy>),
    /// Times one kernel analysis.
    Variants(Vec<AnalysisVariant>),
}

impl BenchSubject {
    /// The four GEMM layouts at two sizes or, for variants, a module of `size` that gives their analysis work.
    pub fn default_inputs(&self, opening: &Opening, size: u32) -> Result<Vec<Input>> {
        let named = |name: String, workload| -> Result<Input> {
            let mut input = Input::of_workload(workload, opening)?;
            input.name = name;
            Ok(input)
        };
        if let Self::Variants(variants) = self {
            let analysis = variants[0].analysis();
            let module = workload::parse(&workload::large_module(analysis, size, None)?)?;
            return Ok(vec![named(format!("large {} {size}", analysis.name()), module)?]);
        }
        let mut inputs = LAYOUTS.iter().map(|name| Input::open(name, opening)).collect::<Result<Vec<_>>>()?;
        let tile = LARGE_TILE.map(|(key, value)| (key.to_owned(), value.to_owned()));
        for name in LAYOUTS {
            inputs.push(named(format!("{name} large"), workload::load(name)?.with_parameters(&tile)?)?);
        }
        Ok(inputs)
    }

    /// Refuses an input that is past the steps which would be timed.
    pub(super) fn check(&self, input: &Input) -> Result<()> {
        match self {
            Self::Variants(_) if input.workload().is_none() => {
                Err(Diagnostic::new(format!("`{}` is not a workload", input.name))
                    .help("MIR and LLVM IR are past the analyses that have variants; `--reuse` takes both"))
            }
            Self::Policies(_) if input.is_assembly() => {
                Err(Diagnostic::new(format!("`{}` is final code, past both schedulers", input.name))
                    .help("give its source, LLVM IR or MIR"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn steps(&self) -> &'static [TimedStep] {
        match self {
            Self::Policies(_) => &[TimedStep::Pass(Pass::PreRa), TimedStep::Pass(Pass::PostRa)],
            Self::Variants(_) => &[TimedStep::Analyses],
        }
    }

    /// Each one's name, and the options that choose it.
    pub(super) fn contenders(&self) -> Vec<(String, Options)> {
        let policy = |&reuse: &Policy| (format!("{reuse:?}").to_lowercase(), Options { reuse, ..Options::default() });
        let variant = |&variant: &AnalysisVariant| {
            (variant.name().to_owned(), Options { analyses: AnalysisChoices::only(variant), ..Options::default() })
        };
        match self {
            Self::Policies(policies) => policies.iter().map(policy).collect(),
            Self::Variants(variants) => variants.iter().map(variant).collect(),
        }
    }
}
