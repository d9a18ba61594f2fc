//! `schedlab reentry`.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::RangedU64ValueParser;
use indicatif::ProgressBar;

use super::Status;
use super::arguments::{OpeningFlags, SchedulingFlags, TextJsonOrHtml, waves};
use super::output::{Output, complain};
use crate::compile::{Input, Opening, Options, USUAL_TARGET};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::Solver;
use crate::lab::reentry::{self, Bench, Case, Company, Form, Kind, Oracle, Search, Study};
use crate::llc::Llc;
use crate::report::{html, word};
use crate::reuse::Policy;
use crate::target::Target;

/// Stands for the program where `--llc` names none.
const ANY_LLC: &str = "auto";
const SEARCH_TRIES: usize = 200;
const SHRINK_TRIES: usize = 5000;

/// Find code that depends on what the scheduler compiled before it
#[derive(Args)]
#[command(after_help = "Examples:\n  schedlab reentry km_kn_mn mk_nk_mn\n  \
schedlab reentry module.ll --shrink --reproducer bug.ll\n  schedlab reentry --search --kind two-regions --shrink")]
#[command(mut_arg("llc", |llc| llc.num_args(0..=1).require_equals(true).default_missing_value(ANY_LLC)
    .help("Confirm each finding on the real compiler [default: llc-22, else llc]")))]
pub struct Reentry {
    /// Workloads, MIR from before allocation, or LLVM IR, in the order that one process would compile them
    #[arg(value_name = "INPUT", required_unless_present = "search")]
    inputs: Vec<String>,
    /// The kinds of difference that count as findings [default: the first four]
    #[arg(long = "kind", value_name = "KIND", value_enum, ignore_case = true, value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// Exit with status 1 if there is a finding
    #[arg(long)]
    check: bool,
    /// Also try the functions in other orders, at most N of them [default: 24]
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "24")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=5040))]
    orders: Option<usize>,
    /// Generate workloads until one has a finding
    #[arg(long, conflicts_with = "inputs")]
    search: bool,
    /// Cut the input down to the fewest functions and instructions that still have its first finding
    #[arg(long)]
    shrink: bool,
    /// Write the failing input here. A name that ends in .ll gives IR with RUN lines, confirmed by llc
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

impl Reentry {
    pub fn execute(self) -> Result<Status> {
        if let Some(path) = self.output.as_deref().filter(|&path| form_of(path).is_some()) {
            let help = format!("to write the failing input, use `--reproducer {}`", path.display());
            return Err(Diagnostic::new("-o takes the report").help(help));
        }
        let output = Output::open(self.output.as_deref())?;
        let file = self.reproducer.as_deref().map(|path| Output::open(Some(path))).transpose()?;
        let options = Options { waves: self.waves, ..self.scheduling.options(Policy::Static)? };
        let study = self.study(&options)?;
        let is_saved = file.is_some();
        file.zip(study.reproducer.as_ref()).map(|(file, reproducer)| file.write(&reproducer.text)).transpose()?;
        match self.format {
            TextJsonOrHtml::Text => output.write(&study.text(!is_saved))?,
            TextJsonOrHtml::Json => output.write_json(&study)?,
            TextJsonOrHtml::Html => output.write(&html::reentry(&study)?)?,
        }
        Ok(if self.check && study.has_fault() { Status::Found } else { Status::Done })
    }

    fn study(&self, options: &Options) -> Result<Study> {
        let mut opening = Opening::from(self.opening.clone());
        opening.compiler.take_if(|program| program == Path::new(ANY_LLC));
        let kinds = if self.kinds.is_empty() { &Kind::OF_ONE_COMPILE[..] } else { &self.kinds };
        let (inputs, search) = self.inputs(&opening, kinds, options)?;
        let mut warnings = Vec::new();
        let company = Company::new(&inputs, options, &mut warnings)?;
        complain(&warnings);
        let mut study = Study { search, ..company.study(kinds)? };
        study.orders = self.orders.map(|limit| company.orders(&study, limit, self.seed)).transpose()?;
        if self.opening.llc.is_some() {
            let llc = find_llc(&opening, options)?;
            complain(llc.version_warning().as_ref().filter(|_| inputs[0].llc().is_none()));
            Bench::new(&Case::new(&inputs, &opening)?, &llc, &inputs[0].target)?.confirm(&mut study)?;
        }
        let has_failed = search.map_or(!study.findings.is_empty(), |search| search.found.is_some());
        if has_failed && (self.search || self.shrink || self.reproducer.is_some()) {
            let case = self.in_chosen_form(Case::new(&inputs, &opening)?)?;
            let llc = (self.opening.llc.is_some() || case.form == Form::Ir).then(|| find_llc(&opening, options));
            let llc = llc.transpose()?;
            let oracle = Oracle { kinds, options, target: &inputs[0].target, llc: llc.as_ref() };
            let (budget, bar) = (self.shrink.then(|| self.budget.unwrap_or(SHRINK_TRIES)), ProgressBar::new_spinner());
            let progress = |left: usize| bar.set_message(format!("shrinking: {left} instructions left"));
            study.reproducer = Some(oracle.reproducer(&case, budget, &|size| progress(size.instructions))?);
        } else if self.shrink || self.reproducer.is_some() {
            let warning = Diagnostic::new("there is no finding, so there is no reproducer").warning();
            let help = study.notes.first().map(|note| format!("`--kind {}` makes a note a finding", word(note.kind)));
            complain([&help.into_iter().fold(warning, Diagnostic::help)]);
        }
        Ok(study)
    }

    /// Those that were named, or the one that a search ends on.
    fn inputs(&self, opening: &Opening, kinds: &[Kind], options: &Options) -> Result<(Vec<Input>, Option<Search>)> {
        if !self.search {
            let is_program = |name: &&String| {
                let stem = Path::new(name).file_name().and_then(|name| name.to_str()?.strip_prefix("llc"));
                stem.is_some_and(|rest| rest.chars().all(|letter| letter == '-' || letter.is_ascii_digit()))
            };
            if let Some(program) = self.inputs.iter().find(is_program) {
                return Err(
                    Diagnostic::new(format!("`{program}` is not an input")).help(format!("write `--llc={program}`"))
                );
            }
            return Ok((self.inputs.iter().map(|name| Input::open(name, opening)).collect::<Result<_>>()?, None));
        }
        let target = Target::load(opening.target.as_deref().unwrap_or(USUAL_TARGET), &opening.overrides)?;
        let as_ir = self.reproducer.as_deref().and_then(form_of) == Some(Form::Ir);
        let llc = (as_ir || self.opening.llc.is_some()).then(|| find_llc(opening, options)).transpose()?;
        let oracle = Oracle { kinds, options, target: &target, llc: llc.as_ref() };
        let budget = self.budget.unwrap_or(SEARCH_TRIES);
        let bar = ProgressBar::new(budget as u64);
        let (search, case) = reentry::search(&oracle, opening, (self.seed, budget), as_ir, &|| bar.inc(1))?;
        let name = format!("seed {}", self.seed.wrapping_add(search.tried as u64 - 1));
        Ok((vec![Input { name, ..case.open()? }], Some(search)))
    }

    fn in_chosen_form(&self, case: Case) -> Result<Case> {
        match (self.reproducer.as_deref().and_then(form_of), case.form) {
            (Some(Form::Ir), Form::Workload) => case.for_llc(),
            (Some(asked), given) if asked != given => {
                let message = format!("this input cannot be written as a `.{}` file", asked.extension());
                Err(Diagnostic::new(message).help(format!("give the reproducer the ending `.{}`", given.extension())))
            }
            _ => Ok(case),
        }
    }
}

fn form_of(path: &Path) -> Option<Form> {
    let extension = path.extension()?;
    [Form::Workload, Form::Ir, Form::Mir].into_iter().find(|form| extension.eq_ignore_ascii_case(form.extension()))
}

fn find_llc(opening: &Opening, options: &Options) -> Result<Llc> {
    if options.strategy.is_some() || options.solver != Solver::Greedy {
        let message = "llc is run on the input as it is written, without --strategy, --pipeline or --solver";
        return Err(Diagnostic::new(message).help("put the directives in the input"));
    }
    opening.find_llc()
}
