//! The order of the experiment's steps.

use std::path::PathBuf;

use super::confirm::Confirmer;
use super::options::{ReentryOptions, ReproducerFormat};
use super::orders::try_orders;
use super::releases;
use super::result::{CarriedStateReport, SeedSearch, StaleReadKind};
use super::search::first_with_finding;
use super::sequence::{ChosenFunctions, FunctionSequence};
use super::shrink::InterestingnessTest;
use super::test_case::TestCase;
use crate::compile::{Input, Opening, Options};
use crate::compiler::Compiler;
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::Solver;
use crate::program::select_functions;
use crate::progress::Progress;
use crate::sim::MAX_WAVES;

const DEFAULT_CUTS: usize = 5000;
/// All orders of seven functions.
pub const MAX_ORDERS: usize = 5040;

/// Finds code that depends on the counts which `iglp_opt(1)` and `iglp_opt(2)` carry from one region or function to
/// the next, as `schedlab reentry` does. The inputs are taken in turn, as one compiler process would take them.
///
/// ```
/// use schedlab::carried_state::{ReentryOptions, StaleReadKind};
/// use schedlab::{Input, Opening};
///
/// let input = Input::open("reentry/leaked-counts", &Opening::default())?;
/// let report = schedlab::reentry(&[input], &ReentryOptions::default(), &())?;
///
/// assert_eq!(report.affected, ["second"]);
/// let finding = &report.findings[0];
/// assert_eq!(finding.kind, StaleReadKind::LeakedCounts);
/// assert_eq!(finding.writer.as_ref().unwrap().function, "first");
/// assert!(finding.differing_counts().contains(&("ds_writes", 8, 4)));
/// # Ok::<(), schedlab::Diagnostic>(())
/// ```
///
/// # Errors
///
/// If there is no input, the inputs have different targets, one cannot be compiled, or `progress` cancels the call.
/// Confirming and reproducing also need one module, or else only workloads.
pub fn reentry(inputs: &[Input], options: &ReentryOptions, progress: &dyn Progress) -> Result<CarriedStateReport> {
    crate::threads::start()?;
    run(inputs, None, options, progress)
}

/// Generates workloads for the target of `opening` until one has a finding, and reports on the last that it tried,
/// as `schedlab reentry --search` does. One with a finding gets a reproducer.
///
/// # Errors
///
/// If the target cannot be loaded, a compiler is needed and missing, or `progress` cancels the call.
pub fn search(opening: &Opening, options: &ReentryOptions, progress: &dyn Progress) -> Result<CarriedStateReport> {
    crate::threads::start()?;
    if !options.functions.is_empty() || !opening.functions.is_empty() {
        return Err(Diagnostic::new("a search makes its own functions, so none can be chosen"));
    }
    let target = super::search::generate(options.seed, opening)?.open()?.target;
    let needs_compiler = options.confirm || options.reproducer_format == Some(ReproducerFormat::Ir);
    let compiler = needs_compiler.then(|| find_compiler(None, opening, &options.run)).transpose()?;
    let test = InterestingnessTest {
        kinds: &options.kinds,
        functions: ChosenFunctions::ALL,
        options: &options.run,
        target: &target,
        compiler: compiler.as_ref(),
        others: &[],
    };
    let (search, case) = first_with_finding(&test, opening, options, progress)?;
    let name = format!("seed {}", options.seed.wrapping_add(search.tried as u64 - 1));
    run(&[Input { name, ..case.open()? }], Some(search), options, progress)
}

fn run(
    inputs: &[Input],
    search: Option<SeedSearch>,
    options: &ReentryOptions,
    progress: &dyn Progress,
) -> Result<CarriedStateReport> {
    let waves = options.run.waves;
    if !(1..=MAX_WAVES).contains(&waves) {
        return Err(Diagnostic::new(format!("from 1 to {MAX_WAVES} waves can be simulated, not {waves}")));
    }
    if let Some(limit) = options.orders.filter(|limit| !(1..=MAX_ORDERS).contains(limit)) {
        return Err(Diagnostic::new(format!("from 1 to {MAX_ORDERS} orders can be tried, not {limit}")));
    }
    let sequence = FunctionSequence::new(inputs, &options.run)?;
    let first = &inputs[0];
    let mut only = Vec::new();
    for wanted in options.functions.iter().chain(inputs.iter().flat_map(|input| &input.opening.functions)) {
        let names: Vec<&str> = sequence.functions.iter().map(|function| function.name.as_str()).collect();
        let positions = select_functions(&names, wanted)?;
        only.extend(positions.into_iter().map(|position| sequence.functions[position].name.as_str()));
    }
    let only = ChosenFunctions(&only);
    let mut warnings = sequence.warnings.clone();
    let (functions, reads) = sequence.examine(only, StaleReadKind::ALL, progress, &mut warnings)?;
    let mut affected: Vec<String> =
        reads.iter().filter(|read| read.between_functions).map(|read| read.function.clone()).collect();
    affected.dedup();
    let (findings, notes) = reads.into_iter().partition(|read| options.kinds.contains(&read.kind));
    let mut report = CarriedStateReport {
        inputs: inputs.iter().map(|input| input.name.clone()).collect(),
        target: sequence.target.name.clone(),
        policy: options.run.reuse,
        affected,
        functions,
        findings,
        notes,
        orders: options.orders.map(|limit| try_orders(&sequence, only, limit, options, progress)).transpose()?,
        confirmation: None,
        releases: Vec::new(),
        search,
        reproducer: None,
        warnings,
    };

    let find_compiler = || find_compiler(first.compiler(), &first.opening, &options.run);
    if options.confirm {
        let compiler = find_compiler()?;
        // An input that came through the compiler, or was opened with it, has this warning already.
        let warning = compiler.version_warning(&first.target.profile);
        report
            .warnings
            .extend(warning.filter(|warning| !first.warnings.contains(warning) && first.compiler().is_none()));
        Confirmer::new(&TestCase::new(inputs)?, &compiler, sequence.target)?.confirm(&mut report, progress)?;
    }

    if options.releases {
        report.releases = releases::predicted(inputs, only, options, progress)?;
    }
    let other = |program: &PathBuf| {
        let opening = Opening { compiler: Some(program.clone()), ..first.opening.clone() };
        self::find_compiler(None, &opening, &options.run)
    };
    let others: Vec<Compiler> = options.other_compilers.iter().map(other).collect::<Result<_>>()?;
    for compiler in &others {
        report.releases.push(releases::asked(&TestCase::new(inputs)?, compiler, sequence.target, &report.findings)?);
    }

    let has_finding = search.map_or(!report.findings.is_empty(), |search| search.found.is_some());
    let wants_reproducer = options.shrink || options.reproducer;
    if has_finding && (wants_reproducer || search.is_some()) {
        let case = TestCase::new(inputs)?.in_format(options.reproducer_format)?;
        let compiler = (options.confirm || case.format == ReproducerFormat::Ir).then(find_compiler).transpose()?;
        let test = InterestingnessTest {
            kinds: &options.kinds,
            functions: only,
            options: &options.run,
            target: sequence.target,
            compiler: compiler.as_ref(),
            others: &others,
        };
        let budget = options.shrink.then(|| options.budget.unwrap_or(DEFAULT_CUTS));
        report.reproducer = Some(test.reproducer(&case.with_compiler(compiler.as_ref()), budget, progress)?);
    } else if wants_reproducer {
        let mut warning = Diagnostic::new("there is no finding, so there is no reproducer").warning();
        if let Some(note) = report.notes.first() {
            warning = warning.help(format!("`--kind {}` makes a note a finding", note.kind.name()));
        }
        report.warnings.push(warning);
    }
    Ok(report)
}

/// The input's own compiler, else the one that it was opened with, else the usual llc.
fn find_compiler(own: Option<&Compiler>, opening: &Opening, options: &Options) -> Result<Compiler> {
    if options.strategy.is_some() || options.solver != Solver::Greedy {
        let message = "the compiler is run on the input as it is written, without --strategy, --pipeline or --solver";
        return Err(Diagnostic::new(message).help("put the directives in the input"));
    }
    own.cloned().map_or_else(|| opening.find_compiler(), Ok)
}
