//! `schedlab analyze`.

use clap::Args;

use super::analysis_flags::AnalysisFlags;
use super::arguments::{OpeningFlags, OutputFlags, TextOrJson};
use super::status::Status;
use crate::analysis;
use crate::compile::{Content, Input, Opening};
use crate::diagnostic::{Diagnostic, Result};
use crate::program::select_functions;
use crate::report::AnalysisReport;
use crate::reuse::{Policy, Store};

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
    /// The form of the report [default: by the extension of -o, else text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<TextOrJson>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    opening: OpeningFlags,
}

impl Analyze {
    pub fn execute(self) -> Result<Status> {
        let format = self.output.format(self.format, TextOrJson::Text)?;
        let output = self.output.open()?;
        let choices = self.analyses.choices()?;
        let input = Input::open(&self.workload, &Opening::from(self.opening))?;
        output.spare(input.files()?)?;
        let Input { name, target, content, opening, .. } = input;
        let Content::Workload(mut workload) = content else {
            return Err(Diagnostic::new(format!("`{name}` is not a workload"))
                .help("MIR and LLVM IR are past these analyses when schedlab sees them; `run` takes both"));
        };
        if opening.hot_loop.is_some() {
            return Err(Diagnostic::new("`analyze` looks at every loop, so --loop does not apply"));
        }
        let names: Vec<String> = workload.module.functions.values().map(|function| function.name.clone()).collect();
        let mut wanted = Vec::new();
        for name in &opening.functions {
            wanted.extend(select_functions(&names, name)?.into_iter().map(|position| names[position].as_str()));
        }
        let mut store = Store::new(self.reuse);
        let mut results = analysis::run(&mut workload.module, &target, &choices, &mut store);
        results.keep_functions(|name| wanted.is_empty() || wanted.contains(&name));
        let status = if self.check && !results.stale.is_empty() { Status::Found } else { Status::Done };
        let report = AnalysisReport::new(&name, &target.name, results, &store);
        match format {
            TextOrJson::Text => output.write_text(&report.text(self.full))?,
            TextOrJson::Json => output.write_json(&report)?,
        }
        Ok(status)
    }
}
