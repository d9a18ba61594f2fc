//! `schedlab explain`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::Status;
use super::arguments::{OpeningFlags, SchedulingFlags};
use super::output::{Output, complain};
use crate::compile::{Input, Opening};
use crate::diagnostic::Result;
use crate::lab;
use crate::report::ExplainReport;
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
    format: Format,
    /// Where to write the report [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten)]
    scheduling: SchedulingFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Explain {
    pub fn execute(self) -> Result<Status> {
        let output = Output::open(self.output.as_deref())?;
        let options = self.scheduling.options(Policy::Static)?;
        let input = Input::open(&self.input, &Opening::from(self.opening))?;
        let explanation = lab::explain(&input, &options)?;
        complain(&explanation.outcome.warnings);
        let report = ExplainReport::new(&input, &options, &explanation);
        match self.format {
            Format::Text => output.write(&report.text(self.full))?,
            Format::Json => output.write_json(&report)?,
        }
        Ok(if self.check && !report.findings.is_empty() { Status::Found } else { Status::Done })
    }
}
