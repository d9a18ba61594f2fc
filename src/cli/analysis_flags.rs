//! The flags that choose the analyses of a workload.

use clap::Args;

use crate::analysis::{AnalysisChoices, AnalysisVariant, KernelAnalysis};
use crate::diagnostic::{Diagnostic, Result};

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
