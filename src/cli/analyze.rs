//! `schedlab analyze`, and the flags that choose analyses.

use std::path::PathBuf;

use clap::Args;

use super::Status;
use super::arguments::{OpeningFlags, TextOrJson};
use super::output::Output;
use crate::analysis::{self, AnalysisChoices, AnalysisVariant, KernelAnalysis};
use crate::compile::{Content, Input, Opening};
use crate::diagnostic::{Diagnostic, Result};
use crate::report::AnalysisReport;
use crate::reuse::{Policy, Store};

#[derive(Args, Clone, Debug)]
pub struct AnalysisFlags {
    #[arg(long = "variant", value_name = "NAME", value_delimiter = ',', help = variant_help())]
    variants: Vec<String>,
    /// Switch off a workload's inlining, interference, dependence or strength-reduction
    #[arg(long, value_name = "ANALYSIS", value_delimiter = ',')]
    without: Vec<String>,
}

fn variant_help() -> String {
    let listed = KernelAnalysis::ALL.map(|analysis| {
        format!(
            "{}: {}",
            analysis.name(),
            analysis.variants().map(AnalysisVariant::name).collect::<Vec<_>>().join(", ")
        )
    });
    format!("How to analyse a workload; each first is LLVM 22's, and the default\n{}", listed.join("\n"))
}

impl AnalysisFlags {
    pub fn choices(&self) -> Result<AnalysisChoices> {
        let off = self.without.iter().map(|name| name.parse()).collect::<Result<Vec<KernelAnalysis>>>()?;
        let chosen = self.variants.iter().map(|name| name.parse()).collect::<Result<Vec<AnalysisVariant>>>()?;
        let choices = chosen.iter().copied().fold(AnalysisChoices::default(), AnalysisChoices::with);
        let choices = off.into_iter().fold(choices, AnalysisChoices::without);
        match chosen.into_iter().find(|variant| !choices.variants().contains(variant)) {
            None => Ok(choices),
            Some(lost) => Err(Diagnostic::new(format!(
                "`{}` is a variant of {}, which is switched off or given another variant too",
                lost.name(),
                lost.analysis().name()
            ))),
        }
    }
}

/// Show what the four analyses before the scheduler find in a workload, and count their work
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab analyze analyses/strength-reduction --variant indexed")]
pub struct Analyze {
    /// A built-in workload or a workload file; - for standard input
    workload: String,
    #[command(flatten)]
    analyses: AnalysisFlags,
    /// With none, no variant keeps anything
    #[arg(long, value_enum, ignore_case = true, value_name = "POLICY", default_value = "cached")]
    reuse: Policy,
    /// Exit with 1 if a stale result was reused
    #[arg(long)]
    check: bool,
    /// Show long tables whole
    #[arg(long)]
    full: bool,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TextOrJson,
    /// Where to write the report [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    opening: OpeningFlags,
}

impl Analyze {
    pub fn execute(self) -> Result<Status> {
        let (output, choices) = (Output::open(self.output.as_deref())?, self.analyses.choices()?);
        let Input { name, target, content, .. } = Input::open(&self.workload, &Opening::from(self.opening))?;
        let Content::Workload(mut workload) = content else {
            return Err(Diagnostic::new(format!("`{name}` is not a workload"))
                .help("MIR and LLVM IR are past these analyses when schedlab sees them; `run` takes both"));
        };
        let mut store = Store::new(self.reuse);
        let results = analysis::run(&mut workload.module, &target, &choices, &mut store);
        let status = if self.check && !results.stale.is_empty() { Status::Found } else { Status::Done };
        let report = AnalysisReport::new(&name, &target.name, results, &store);
        match self.format {
            TextOrJson::Text => output.write(&report.text(self.full))?,
            TextOrJson::Json => output.write_json(&report)?,
        }
        Ok(status)
    }
}
