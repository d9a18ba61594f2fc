//! `schedlab check-llc`.

use clap::Args;

use super::arguments::{OpeningFlags, TextOrJson};
use super::output::{Output, complain};
use super::status::Status;
use crate::compile::{Content, Input, Opening};
use crate::diagnostic::Result;
use crate::{lab, report};

/// Run llc, and say block by block whether the prediction holds
#[derive(Args)]
#[command(after_help = "Example:\n  schedlab check-llc kernel.ll --check")]
pub struct CheckLlc {
    /// LLVM IR, for both schedulers in one whole compile, or MIR, for the one that it enters; - for standard input
    input: String,
    /// Exit with 1 if any block differs
    #[arg(long)]
    check: bool,
    /// The form of the report
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    opening: OpeningFlags,
}

impl CheckLlc {
    pub fn execute(self) -> Result<Status> {
        let opening = Opening::from(self.opening);
        let mut input = Input::open(&self.input, &opening)?;
        // MIR is predicted for the llc that will check it.
        let llc = matches!(input.content, Content::Mir(_)).then(|| opening.find_compiler());
        if let Some(Ok(llc)) = &llc {
            input = input.reopened(&opening.for_compiler(llc))?;
            input.warnings.extend(llc.version_warning(&input.target.profile));
        }
        complain(&input.warnings);
        let agreement = lab::agreement(&input, || llc.expect("only MIR asks for an llc"))?;
        match self.format {
            TextOrJson::Text => Output::Standard.write_text(&report::agreement(&agreement))?,
            TextOrJson::Json => Output::Standard.write_json(&agreement)?,
        }
        Ok(if self.check && !agreement.holds { Status::Found } else { Status::Done })
    }
}
