//! `schedlab explain`.

use clap::Args;

use super::arguments::{OpeningFlags, OutputFlags, SchedulingFlags, TextJsonOrHtml};
use super::output::complain;
use super::progress::Bar;
use super::status::Status;
use crate::compile::{Input, Opening};
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::{self, Cause, DirectiveFinding, ExplainOptions};
use crate::report::{ExplainReport, html};
use crate::reuse::Policy;

/// Say whether the compiler obeys a kernel's scheduling directives, and why not
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab explain samples/may-alias.ll")]
pub struct Explain {
    /// Source, LLVM IR, MIR, a Triton folder or a workload; - for standard input
    input: String,
    /// Exit with 1 if there is a warning or an error among the findings
    #[arg(long)]
    check: bool,
    /// Make the findings of these causes notes, which pass --check
    #[arg(
        long,
        value_name = "CAUSE",
        value_enum,
        value_delimiter = ',',
        ignore_case = true,
        hide_possible_values = true
    )]
    allow: Vec<Cause>,
    /// Give advice without trying it first
    #[arg(long)]
    no_trial: bool,
    /// Show long orders whole
    #[arg(long)]
    full: bool,
    /// The form of the report [default: by the extension of -o, else text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<TextJsonOrHtml>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten)]
    scheduling: SchedulingFlags,
}

impl Explain {
    pub fn execute(self) -> Result<Status> {
        let format = self.output.format(self.format, TextJsonOrHtml::Text)?;
        let output = self.output.open()?;
        let options = self.scheduling.options(Policy::Static)?;
        let options = if format == TextJsonOrHtml::Html { html::recording(options) } else { options };
        let input = Input::open(&self.input, &Opening::from(self.opening))?;
        output.spare(input.paths.iter().chain(&self.scheduling.files_with(&input)?))?;
        let options = ExplainOptions { run: options, try_advice: !self.no_trial, allow: self.allow };
        let explanation = lab::explain(&input, &options, &Bar::new())?;
        complain(&explanation.outcome.warnings);
        let has_failure = explanation.findings.iter().any(DirectiveFinding::is_failure);
        if self.check && !has_failure && explanation.failure.is_some() {
            return Err(Diagnostic::new("the compiler failed, as the warning says, so the check is not complete"));
        }
        let report = ExplainReport::new(&input, &explanation);
        match format {
            TextJsonOrHtml::Text => output.write_text(&report.text(self.full))?,
            TextJsonOrHtml::Json => output.write_json(&report)?,
            TextJsonOrHtml::Html => output.write(&html::explain(&input, &options.run, &explanation)?)?,
        }
        Ok(if self.check && has_failure { Status::Found } else { Status::Done })
    }
}
