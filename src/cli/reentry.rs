//! `schedlab reentry`.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, RangedU64ValueParser, TypedValueParser};

use super::arguments::{OpeningFlags, OutputFlags, SchedulingFlags, TextJsonOrHtml, waves};
use super::output::{Output, complain};
use super::progress::Bar;
use super::status::Status;
use crate::compile::{Input, Opening, Options};
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::carried_state::{
    self, CarriedStateReport, MAX_ORDERS, ReentryOptions, ReproducerFormat, StaleReadKind,
};
use crate::report::html;
use crate::reuse::Policy;
use crate::target::Target;

/// Stands for the program where `--llc` names none.
const ANY_COMPILER: &str = "auto";

/// Find code that depends on the state which IGLP carries from one region or function to the next
#[derive(Args)]
#[command(after_help = "Examples:\n  schedlab reentry km_kn_mn mk_nk_mn\n  \
schedlab reentry module.ll --shrink --reproducer bug.ll\n  schedlab reentry --search --kind two-regions --shrink")]
#[command(mut_arg("compiler", |compiler| compiler
    .help("Confirm each finding on this llc, clang, or Python that has Triton")))]
#[command(mut_arg("llc", |llc| llc.num_args(0..=1).require_equals(true).default_missing_value(ANY_COMPILER)
    .help("The same as --compiler; alone, it takes the usual compiler")))]
pub struct Reentry {
    /// Workloads, MIR from before allocation, LLVM IR or source, in the order that one process would compile them
    #[arg(value_name = "INPUT", required_unless_present = "search")]
    inputs: Vec<String>,
    /// The kinds of difference that count as findings [default: the first four]
    #[arg(long = "kind", value_name = "KIND", value_parser = kind(), ignore_case = true, value_delimiter = ',')]
    kinds: Vec<StaleReadKind>,
    /// Exit with status 1 if there is a finding
    #[arg(long)]
    check: bool,
    /// Also try the functions in other orders, at most N of them [default: 24]
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "24")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_ORDERS as u64))]
    orders: Option<usize>,
    /// Generate workloads until one has a finding
    #[arg(long, conflicts_with = "inputs")]
    search: bool,
    /// Cut the input down to the fewest functions and instructions that still have its first finding
    #[arg(long)]
    shrink: bool,
    /// Also say, for each release of LLVM, whether the model finds stale counts
    #[arg(long)]
    releases: bool,
    /// Put the findings to this compiler too, and keep a reproducer failing on it; may repeat
    #[arg(long = "also-compiler", value_name = "PROGRAM")]
    other_compilers: Vec<PathBuf>,
    /// Write the failing input here. A name that ends in .ll gives IR with RUN lines, confirmed by the compiler
    #[arg(long, value_name = "FILE")]
    reproducer: Option<PathBuf>,
    /// The first seed of --search, and that of a sample of --orders
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The most workloads that --search tries, and cuts that --shrink does [default: 200 and 5000]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    budget: Option<usize>,
    /// The waves that share the simulated SIMD
    #[arg(long, default_value_t = 1, value_parser = waves())]
    waves: u32,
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

fn kind() -> impl TypedValueParser<Value = StaleReadKind> {
    let value = |kind: &StaleReadKind| PossibleValue::new(kind.name()).help(format!("A region {}", kind.meaning()));
    PossibleValuesParser::new(StaleReadKind::ALL.iter().map(value)).map(|name| {
        let found = StaleReadKind::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(&name));
        *found.expect("the parser accepts only the listed names")
    })
}

impl Reentry {
    pub fn execute(self) -> Result<Status> {
        self.refuse_misplaced_names()?;
        let format = self.output.format(self.format, TextJsonOrHtml::Text)?;
        let output = self.output.open()?;
        let file = self.reproducer.as_deref().map(|path| Output::open(Some(path))).transpose()?;
        if file.as_ref().is_some_and(|file| file.is_same_file(&output)) {
            return Err(Diagnostic::new("-o and --reproducer name the same file"));
        }
        let report = self.report(&Vec::from_iter(file.iter().chain([&output])))?;
        complain(&report.warnings);
        if let (Some(file), Some(reproducer)) = (file, &report.reproducer) {
            file.write(&reproducer.text)?;
        }
        match format {
            TextJsonOrHtml::Text => output.write_text(&report.text(self.reproducer.is_none()))?,
            TextJsonOrHtml::Json => output.write_json(&report)?,
            TextJsonOrHtml::Html => output.write(&html::reentry(&report)?)?,
        }
        Ok(if self.check && report.has_fault() { Status::Found } else { Status::Done })
    }

    fn refuse_misplaced_names(&self) -> Result<()> {
        let is_for_reproducer = |&path: &&Path| self.format.is_none() && ReproducerFormat::of_path(path).is_some();
        if let Some(path) = self.output.output.as_deref().filter(is_for_reproducer) {
            let help = format!("to write the failing input, use `--reproducer {}`", path.display());
            return Err(Diagnostic::new("-o takes the report").help(help));
        }
        // `--llc` may stand alone, so a program after a blank is taken for an input.
        let is_llc = |name: &&String| {
            let suffix = Path::new(name).file_name().and_then(|name| name.to_str()?.strip_prefix("llc"));
            suffix.is_some_and(|suffix| suffix.chars().all(|letter| letter == '-' || letter.is_ascii_digit()))
        };
        match self.inputs.iter().find(is_llc) {
            Some(llc) => Err(Diagnostic::new(format!("`{llc}` is not an input")).help(format!("write `--llc={llc}`"))),
            None => Ok(()),
        }
    }

    fn report(&self, outputs: &[&Output]) -> Result<CarriedStateReport> {
        let mut opening = Opening::from(self.opening.clone());
        let options = ReentryOptions {
            run: Options { waves: self.waves, ..self.scheduling.options(Policy::Static)? },
            kinds: if self.kinds.is_empty() { StaleReadKind::OF_ONE_COMPILE.to_vec() } else { self.kinds.clone() },
            // A function is in one of the inputs, and need not be in each.
            functions: std::mem::take(&mut opening.functions),
            orders: self.orders,
            seed: self.seed,
            confirm: opening.compiler.is_some(),
            other_compilers: self.other_compilers.clone(),
            releases: self.releases,
            reproducer: self.reproducer.is_some(),
            reproducer_format: self.reproducer.as_deref().and_then(ReproducerFormat::of_path),
            shrink: self.shrink,
            budget: self.budget,
        };
        opening.compiler.take_if(|program| program == Path::new(ANY_COMPILER));
        let inputs: Vec<Input> = self.inputs.iter().map(|name| Input::open(name, &opening)).collect::<Result<_>>()?;
        let mut read = opening.target.as_deref().map(Target::files).transpose()?.unwrap_or_default();
        read.extend(self.other_compilers.iter().cloned());
        read.extend(self.scheduling.strategy.file());
        for input in &inputs {
            read.extend(input.files()?);
        }
        outputs.iter().try_for_each(|output| output.spare(&read))?;
        if self.search {
            return carried_state::search(&opening, &options, &Bar::new());
        }
        carried_state::reentry(&inputs, &options, &Bar::new())
    }
}
