//! `schedlab explain`.

use std::path::PathBuf;

use clap::Args;

use super::Status;
use super::arguments::{OpeningFlags, SchedulingFlags, TextJsonOrHtml};
use super::output::{Output, complain};
use crate::compile::{Input, Opening};
use crate::diagnostic::Result;
use crate::lab;
use crate::report::{ExplainReport, html};
use crate::reuse::Policy;

/// Say whether llc obeys a kernel's scheduling directives, and why not
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab explain samples/may-alias.ll")]
pub struct Explain {
    /// LLVM IR, MIR, a Triton MIR dump, a workload file or a built-in workload; - for standard input
    input: String,
    /// Exit with 1 if there is a finding
    #[arg(long)]
    check: bool,
    /// Show long orders whole
    #[arg(long)]
    full: bool,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TextJsonOrHtml,
    /// Where to write the report [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten)]
    scheduling: SchedulingFlags,
}

impl Explain {
    pub fn execute(self) -> Result<Status> {
        let output = Output::open(self.output.as_deref())?;
        let options = self.scheduling.options(Policy::Static)?;
        let options = if self.format == TextJsonOrHtml::Html { html::recording(options) } else { options };
        let input = Input::open(&self.input, &Opening::from(self.opening))?;
        let explanation = lab::explain(&input, &options)?;
        complain(&explanation.outcome.warnings);
        let report = ExplainReport::new(&input, &options, &explanation);
        match self.format {
            TextJsonOrHtml::Text => output.write(&report.text(self.full))?,
            TextJsonOrHtml::Json => output.write_json(&report)?,
            TextJsonOrHtml::Html => output.write(&html::explain(&input, &options, &explanation)?)?,
        }
        Ok(if self.check && !report.findings.is_empty() { Status::Found } else { Status::Done })
    }
}
