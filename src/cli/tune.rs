//! `schedlab tune`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::analysis_flags::AnalysisFlags;
use super::arguments::{OpeningFlags, TextOrJson, waves};
use super::format;
use super::output::{Output, complain, json, note};
use super::progress::InterruptibleBar;
use super::status::Status;
use crate::compile::{Input, Opening};
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::tune::{self, TuneForm, TuneOptions};
use crate::report::TuneOutput;
use crate::reuse::Policy;

const LARGEST_BUDGET: i64 = 1_000_000;

/// Search for the directives that give each loop that matters its fewest cycles
#[derive(Args)]
#[command(
    after_help = "Examples:\n  schedlab tune kernel.ll -o tuned.ll\n  schedlab tune kernel.hip --target gfx942 -o tuned.patch\n  \
schedlab tune km_kn_mn --emit hip\n\n\
Ctrl-C ends the search and writes the best so far; a second one quits."
)]
pub struct Tune {
    /// Source, LLVM IR, MIR, or a built-in workload or workload file; - for standard input
    input: String,
    /// Where to write the result [default: nowhere, or standard output with --emit]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The form of the result [default: by the output's extension, else ir for IR and source, and strategy for the rest]
    #[arg(long, value_enum, ignore_case = true)]
    emit: Option<ResultForm>,
    /// The work for each loop; the default takes a few seconds, and 0 tries only the stock choices
    #[arg(long, value_name = "N", default_value_t = TuneOptions::default().budget)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=LARGEST_BUDGET))]
    budget: u32,
    /// What to search beside the directives
    #[arg(long, value_enum, ignore_case = true, value_name = "WHAT", value_delimiter = ',')]
    also: Vec<AlsoSearched>,
    /// The seed of the search
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Accept a result with as few waves per SIMD as this [default: as many as the input has]
    #[arg(long, value_name = "WAVES", value_parser = waves())]
    min_occupancy: Option<u32>,
    /// Accept a result that spills more than the input does
    #[arg(long)]
    allow_spills: bool,
    /// The waves that share the simulated SIMD [default: a trace's, else each version's occupancy]
    #[arg(long, value_parser = waves())]
    waves: Option<u32>,
    /// When an analysis is used again
    #[arg(long, value_enum, ignore_case = true, value_name = "POLICY", default_value = "static")]
    reuse: Policy,
    /// The form of the report, which goes to standard error if the result takes standard output
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    opening: OpeningFlags,
    #[command(flatten)]
    analyses: AnalysisFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ResultForm {
    /// The input's IR, with only its directives changed
    Ir,
    /// Lines to paste into HIP C++
    Hip,
    /// Lines to paste into a FlyDSL kernel
    Flydsl,
    /// A unified diff of the source, confirmed by compiling the patched source
    Patch,
    /// A file for --strategy
    Strategy,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum AlsoSearched {
    /// The function's accumulator registers, waves and scheduler
    Attributes,
}

impl Tune {
    pub fn execute(self) -> Result<Status> {
        let is_wanted = self.output.is_some() || self.emit.is_some();
        let output = is_wanted.then(|| Output::open(self.output.as_deref())).transpose()?;
        let analyses = self.analyses.choices()?;
        let input = Input::open(&self.input, &Opening::from(self.opening))?;
        let emit = choose_form(&input, self.emit, self.output.as_deref())?;
        if let Some(output) = &output {
            output.spare(input.supporting_files()?)?;
            // IR may be tuned in place, as nothing but its directives changes.
            let is_in_place = emit == ResultForm::Ir && input.ir().is_some() && !input.is_source();
            output.spare(input.paths.iter().skip(is_in_place.into()))?;
        }
        let Self { budget, seed, min_occupancy, allow_spills, reuse, .. } = self;
        let options = TuneOptions {
            budget,
            seed,
            min_occupancy,
            allow_spills,
            waves: self.waves.unwrap_or(TuneOptions::default().waves),
            reuse,
            also_attributes: self.also.contains(&AlsoSearched::Attributes),
            form: match emit {
                ResultForm::Ir | ResultForm::Strategy => TuneForm::Ir,
                ResultForm::Hip | ResultForm::Flydsl => TuneForm::Lines,
                ResultForm::Patch => TuneForm::Patch,
            },
            analyses,
            is_for_strategy_file: is_wanted && emit == ResultForm::Strategy,
            ..TuneOptions::default()
        };
        let tuning = tune::tune(&input, &options, &InterruptibleBar::new("compiling the best so far"))?;
        let TuneOutput { report, ir, hip, flydsl, patch, strategy_file, warnings, .. } =
            TuneOutput::new(&input, &options, tuning);
        complain(&warnings);
        let report = match self.format {
            TextOrJson::Json => json(&report)?,
            TextOrJson::Text => report.text(),
        };
        if matches!(output, Some(Output::Standard)) {
            note(&report);
        } else {
            Output::Standard.write_text(&report)?;
        }
        if let Some(output) = output {
            match emit {
                ResultForm::Ir => output.write(&ir.expect("`choose_form` allows IR only where there is some"))?,
                ResultForm::Hip => output.write_text(&hip)?,
                ResultForm::Flydsl => output.write_text(&flydsl)?,
                ResultForm::Patch => write_if_any(output, patch?, "patch")?,
                ResultForm::Strategy => write_if_any(output, strategy_file?, "strategy file")?,
            }
        }
        Ok(Status::Done)
    }
}

fn write_if_any(output: Output, text: Option<String>, what: &str) -> Result<()> {
    if let Some(text) = text {
        return output.write(&text);
    }
    let message = format!("no {what} is written, and any old one stays: nothing beats the input's own directives");
    complain([&Diagnostic::new(message).help("a larger --budget or another --seed may find more").warning()]);
    Ok(())
}

/// Refuses, before the search, a form that cannot be written.
fn choose_form(input: &Input, asked: Option<ResultForm>, output: Option<&Path>) -> Result<ResultForm> {
    let name = &input.name;
    let writes_ir = tune::writes_ir(input)?;
    let usual = if writes_ir { ResultForm::Ir } else { ResultForm::Strategy };
    let emit = format::choose(asked, output, usual, "--emit")?;
    if emit == ResultForm::Ir && !writes_ir {
        let message = format!("`{name}` is not source or IR for an AMD GPU, so there is no IR to put directives in");
        return Err(Diagnostic::new(message).help("use `--emit strategy` or `--emit hip`"));
    }
    Ok(emit)
}
