//! `schedlab diagnose`.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::arguments::{OpeningFlags, OutputFlags, TextOrJson, waves};
use super::output::complain;
use super::progress::Bar;
use super::status::Status;
use crate::compile::{Input, Opening};
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::Severity;
use crate::lab::diagnose::{self, DiagnoseOptions, Diagnosis, FindingCause};

/// Say why a kernel is wrong or its hot loop slow, and which change cures it
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab diagnose samples/tile.hip -t gfx942 --cflag=-nogpuinc --cflag=-nogpulib")]
pub struct Diagnose {
    /// Source, IR, MIR, assembly, a code object, a folder of Triton's, a thread trace, or a workload; - for standard input
    input: String,
    /// The waves that share the simulated SIMD [default: a trace's, else each version's occupancy]
    #[arg(long, value_parser = waves())]
    waves: Option<u32>,
    /// Exit with 1 if there is an error
    #[arg(long)]
    check: bool,
    /// Make the findings of these causes errors, which fail --check
    #[arg(long, value_name = "CAUSE", value_parser = cause(), value_delimiter = ',', ignore_case = true)]
    deny: Vec<FindingCause>,
    /// Make the findings of these causes notes, which pass --check
    #[arg(long, value_name = "CAUSE", value_parser = cause(), value_delimiter = ',', ignore_case = true)]
    #[arg(hide_possible_values = true)]
    allow: Vec<FindingCause>,
    /// Do not compile any change to find a cure
    #[arg(long)]
    no_trial: bool,
    /// The form of the report [default: by the extension of -o, else text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<TextOrJson>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    opening: OpeningFlags,
}

fn cause() -> impl TypedValueParser<Value = FindingCause> {
    PossibleValuesParser::new(FindingCause::ALL.iter().map(|cause| cause.name())).map(|name| {
        let named = FindingCause::ALL.iter().find(|cause| cause.name().eq_ignore_ascii_case(&name));
        *named.expect("the parser takes only these names")
    })
}

impl Diagnose {
    pub fn execute(self) -> Result<Status> {
        let format = self.output.format(self.format, TextOrJson::Text)?;
        let output = self.output.open()?;
        let input = Input::open(&self.input, &Opening::from(self.opening))?;
        output.spare(input.files()?)?;
        let options =
            DiagnoseOptions { waves: self.waves, try_cures: !self.no_trial, deny: self.deny, allow: self.allow };
        let (diagnosis, warnings) = diagnose::diagnose(&input, &options, &Bar::new())?;
        complain(&warnings);
        match format {
            TextOrJson::Text => output.write_text(&diagnosis.to_string())?,
            TextOrJson::Json => output.write_json(&diagnosis)?,
        }
        if self.check { check(&diagnosis) } else { Ok(Status::Done) }
    }
}

fn check(diagnosis: &Diagnosis) -> Result<Status> {
    if diagnosis.findings.iter().any(|finding| finding.severity == Severity::Error) {
        return Ok(Status::Found);
    }
    match diagnosis.functions.iter().find(|function| !function.is_checked) {
        None => Ok(Status::Done),
        Some(function) => Err(Diagnostic::new(format!(
            "the code of `{}` is not all known, as a warning says, so the check is not complete",
            function.short_name
        ))),
    }
}
