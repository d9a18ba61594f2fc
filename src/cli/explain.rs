//! `schedlab explain`.

use clap::Args;

use super::arguments::{OpeningFlags, OutputFlags, SchedulingFlags, TextJsonOrHtml};
use super::output::complain;
use super::progress::Bar;
use super::status::Status;
use crate::compile::{Input, Opening};
use crate::diagnostic::Result;
use crate::lab::{self, ExplainOptions};
use crate::report::{ExplainReport, html};
use crate::reuse::Policy;

/// Say whether the compiler obeys a kernel's scheduling directives, and why not
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab explain samples/may-alias.ll")]
pub struct Explain {
    /// Source, LLVM IR, MIR, a Triton folder or a workload; - for standard input
    input: String,
    /// Exit with 1 if there is a finding
    #[arg(long)]
    check: bool,
    /// Do not compile a suggested pipeline or flag to see what it does
    #[arg(long)]
    no_trial: bool,
    /// Show long orders whole
    #[arg(long)]
    full: bool,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TextJsonOrHtml,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten)]
    scheduling: SchedulingFlags,
}

impl Explain {
    pub fn execute(self) -> Result<Status> {
        let output = self.output.open()?;
        let options = self.scheduling.options(Policy::Static)?;
        let options = if self.format == TextJsonOrHtml::Html { html::recording(options) } else { options };
        let input = Input::open(&self.input, &Opening::from(self.opening))?;
        let options = ExplainOptions { run: options, try_advice: !self.no_trial };
        let explanation = lab::explain(&input, &options, &Bar::new())?;
        complain(&explanation.outcome.warnings);
        let report = ExplainReport::new(&input, &explanation);
        match self.format {
            TextJsonOrHtml::Text => output.write(&report.text(self.full))?,
            TextJsonOrHtml::Json => output.write_json(&report)?,
            TextJsonOrHtml::Html => output.write(&html::explain(&input, &options.run, &explanation)?)?,
        }
        Ok(if self.check && !report.findings.is_empty() { Status::Found } else { Status::Done })
    }
}
