//! `schedlab tune`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

use super::Status;
use super::analyze::AnalysisFlags;
use super::arguments::{OpeningFlags, TextOrJson, waves};
use super::output::{Output, complain, note};
use crate::compile::{Input, Opening, Options};
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::tune::{self, Request, USUAL_BUDGET, Watcher};
use crate::report::{TuneReport, tuned_source};
use crate::reuse::Policy;

const LARGEST_BUDGET: i64 = 1_000_000;
/// What a shell reports for a process that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// Search for the directives that give each hot loop its fewest cycles
#[derive(Args)]
#[command(after_help = "Examples:\n  schedlab tune kernel.ll -o tuned.ll\n  schedlab tune km_kn_mn --emit hip\n\n\
Ctrl-C ends the search and writes the best so far; a second one quits.")]
pub struct Tune {
    /// LLVM IR, a built-in workload, a workload file, MIR or a Triton MIR dump; - for standard input
    input: String,
    /// Where to write the result [default: nowhere, or standard output with --emit]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The form of the result [default: by the output's extension, else ir for IR and strategy for the rest]
    #[arg(long, value_enum, ignore_case = true)]
    emit: Option<Emit>,
    /// The work for each function; the default takes a few seconds, and 0 tries only the stock choices
    #[arg(long, value_name = "N", default_value_t = USUAL_BUDGET)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=LARGEST_BUDGET))]
    budget: u32,
    /// The seed of the search
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Accept a result with as few waves per SIMD as this [default: as many as the input has]
    #[arg(long, value_name = "WAVES", value_parser = waves())]
    min_occupancy: Option<u32>,
    /// Accept a result that spills more than the input does
    #[arg(long)]
    allow_spills: bool,
    /// The waves that share the simulated SIMD
    #[arg(long, default_value_t = 1, value_parser = waves())]
    waves: u32,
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
enum Emit {
    /// The input's IR, with only its directives changed
    Ir,
    /// Lines to paste into HIP C++
    Hip,
    /// A file for --strategy
    Strategy,
}

impl Emit {
    fn for_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "ll" | "llir" => Some(Self::Ir),
            "hip" | "cpp" | "cc" | "cu" | "h" | "hpp" | "inc" => Some(Self::Hip),
            "yaml" | "yml" => Some(Self::Strategy),
            _ => None,
        }
    }
}

impl Tune {
    pub fn execute(self) -> Result<Status> {
        let is_wanted = self.output.is_some() || self.emit.is_some();
        let output = is_wanted.then(|| Output::open(self.output.as_deref())).transpose()?;
        let analyses = self.analyses.choices()?;
        let options = Options { reuse: self.reuse, waves: self.waves, analyses, ..Options::default() };
        let input = Input::open(&self.input, &Opening::from(self.opening))?;
        let writes_ir = tune::writes_ir(&input)?;
        let emit = self.emit.or_else(|| Emit::for_path(self.output.as_deref()?));
        let emit = emit.unwrap_or(if writes_ir { Emit::Ir } else { Emit::Strategy });
        if emit == Emit::Ir && !writes_ir {
            let message =
                format!("`{}` is not LLVM IR for an AMD GPU, so there is no IR to put directives in", input.name);
            return Err(Diagnostic::new(message).help("use `--emit strategy` or `--emit hip`"));
        }
        let Self { budget, seed, min_occupancy, allow_spills, .. } = self;
        let function = input.opening.functions.first().cloned(); // ALIAS
        let is_for_one = is_wanted && emit == Emit::Strategy;
        let request = Request { budget, seed, min_occupancy, allow_spills, function, is_for_one };
        let tuning = tune::tune(&input, &options, &request, &Progress::new())?;
        complain(&tuning.warnings);
        let report = TuneReport::new(&input, &request, &tuning);
        let report =
            if self.format == TextOrJson::Json { format!("{:#}\n", serde_json::json!(report)) } else { report.text() };
        if matches!(output, Some(Output::Standard)) {
            note(&report)
        } else {
            Output::Standard.write(&report)?
        }
        let result = output.zip(Some(match emit {
            Emit::Ir => Ok(tuning.ir.unwrap_or_default()),
            Emit::Hip => Ok(tuned_source::hip(&tuning)),
            Emit::Strategy => tuned_source::strategy(&tuning),
        }));
        match result {
            Some((output, Ok(text))) => output.write(&text)?,
            Some((_, Err(reason))) => complain([&reason.warning()]),
            None => {}
        }
        Ok(Status::Done)
    }
}

/// A bar on standard error, if that is a terminal, and the state of Ctrl-C.
struct Progress {
    bar: ProgressBar,
    interrupted: Arc<AtomicBool>,
}

impl Progress {
    fn new() -> Self {
        let interrupted = Arc::new(AtomicBool::new(false));
        let flag = interrupted.clone();
        // Without a handler, Ctrl-C ends the process as usual.
        let _ = ctrlc::set_handler(move || {
            if flag.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED);
            }
        });
        let style = ProgressStyle::with_template("{msg:12} {wide_bar} {pos}/{len}");
        let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar: bar.with_finish(indicatif::ProgressFinish::AndClear), interrupted }
    }
}

impl Watcher for Progress {
    fn begin(&self, step: &str, length: u64) {
        self.bar.set_length(length);
        self.bar.set_position(0);
        self.bar.set_message(step.to_owned());
    }

    fn advance(&self) {
        self.bar.inc(1);
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}
