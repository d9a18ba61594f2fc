//! Why a kernel is wrong or its hot loop slow, and which change cures it.
//!
//! Each cause is looked for in final code, and priced by simulating that code without it. The earlier phases then tell
//! who did it, and each change that might cure it is compiled, checked for safety and costed.

mod accumulator_moves;
mod change;
mod cure;
mod dma_alias;
mod draft;
mod exposed_load;
mod faults;
mod finding;
mod hot_path;
mod ir_edits;
mod recompile;
mod register_cap;
mod scheduler_pressure;
mod serial_loads;
mod spills;
mod stalled_waits;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::Serialize;

pub(super) use self::accumulator_moves::is_accumulator_move;
use self::change::Dialect;
use self::draft::Draft;
pub use self::finding::{Cost, Culprit, Cure, Finding, FindingCause, FindingInstruction, RejectedChange};
use self::hot_path::HotPath;
use self::recompile::Recompiler;
use self::stalled_waits::StalledWaits;
use crate::compile::{self, Compiled, Conditions, Input, Options, Outcome};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::lab::Severity;
use crate::program::{SourceLine, short_names};
use crate::progress::{self, Progress};
use crate::reuse::Policy;
use crate::target::Family;

/// Each change compiles the whole module, so only the findings that rank highest have theirs tried.
const MOST_TRIED_FINDINGS: usize = 8;

/// How to diagnose. The default is what `schedlab diagnose` does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DiagnoseOptions {
    /// The waves on the simulated SIMD, from 1 to 32. By default a trace's, else each version's own occupancy.
    pub waves: Option<u32>,
    /// Whether changes are compiled to find a cure.
    pub try_cures: bool,
    /// The findings of these causes are errors.
    pub deny: Vec<FindingCause>,
    /// The findings of these causes are notes.
    pub allow: Vec<FindingCause>,
}

impl Default for DiagnoseOptions {
    fn default() -> Self {
        Self { waves: None, try_cures: true, deny: Vec::new(), allow: Vec::new() }
    }
}

impl DiagnoseOptions {
    fn severity(&self, finding: &Finding) -> Severity {
        if self.allow.contains(&finding.cause) {
            Severity::Note
        } else if self.deny.contains(&finding.cause) {
            Severity::Error
        } else {
            finding.severity
        }
    }
}

/// The result of a diagnosis. Every cycle figure is a model's estimate.
///
/// It displays as the text of `schedlab diagnose`, and serialises as that command's JSON.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The input's name.
    pub input: String,
    /// The target's name.
    pub target: String,
    /// What compiled the input, if it was IR or source.
    pub compiler: Option<String>,
    /// In the input's order.
    pub functions: Vec<DiagnosedFunction>,
    /// What makes a kernel wrong comes first, and the rest by cost. A function has at most one of each cause.
    pub findings: Vec<Finding>,
    /// What a user should know before trusting the findings.
    pub warnings: Vec<String>,
}

/// A function as it is.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DiagnosedFunction {
    /// Its symbol, which for C++ is mangled.
    pub name: String,
    /// Demangled and shortened.
    pub short_name: String,
    /// Of one iteration of the hot loop, else of the function, with `waves` on the SIMD.
    pub cycles: f64,
    /// The waves that were simulated.
    pub waves: u32,
    /// The waves that fit on a SIMD.
    pub occupancy: u32,
    /// The memory latency and the bank conflicts that its figures are for.
    pub conditions: Conditions,
    /// Whether the safety check has read all the code that will run.
    pub is_checked: bool,
}

/// Gives the warnings whole, too.
pub fn diagnose(
    input: &Input,
    options: &DiagnoseOptions,
    progress: &dyn Progress,
) -> Result<(Diagnosis, Vec<Diagnostic>)> {
    if input.target.family == Family::Nvptx {
        let message = "ptxas schedules and allocates PTX, so the code that runs is not known";
        return Err(Diagnostic::new(message).help("`diagnose` is for AMDGPU and SystemZ; `run` gives the bounds"));
    }
    if let Some(cause) = options.deny.iter().find(|cause| options.allow.contains(cause)) {
        return Err(Diagnostic::new(format!("`{cause}` is both denied and allowed")));
    }
    let waves = input.waves(options.waves);
    let run = Options { reuse: Policy::Static, waves: waves.unwrap_or(1), ..Options::default() };
    let outcome = compile::run_watched(input, &run, progress)?;
    // The findings say the same, and more.
    let mut warnings: Vec<_> = outcome.warnings.into_iter().filter(|it| it.kind() != ErrorKind::Unsafe).collect();
    let recompiler = Recompiler::new(input, &run, &outcome.functions);
    let paths = hot_paths(input, &outcome.functions, waves);
    let drafts = ranked_drafts(&paths, &recompiler, &mut warnings, progress)?;

    let tried = if options.try_cures { drafts.len().min(MOST_TRIED_FINDINGS) } else { 0 };
    let changes: usize = drafts[..tried].iter().map(|(_, draft)| draft.changes.len()).sum();
    crate::threads::start()?;
    progress.begin("trying cures", Some(changes as u64));
    let names = short_names(outcome.functions.iter().map(Compiled::name));
    let mut findings = Vec::new();
    for (rank, (position, mut draft)) in drafts.into_iter().enumerate() {
        let hot = &paths[position];
        draft.finding.short_name.clone_from(&names[position]);
        add_ir_lines(hot, &recompiler, &mut draft.finding, &mut warnings);
        if rank < tried {
            findings.push(cure::try_changes(hot, &recompiler, draft, progress)?);
        } else {
            draft.finding.suggest(draft.changes.first());
            findings.push(draft.finding);
        }
    }
    findings.iter_mut().for_each(|finding| finding.severity = options.severity(finding));
    if options.try_cures && findings.len() > tried {
        let message = format!("cures were tried for the first {tried} of {} findings", findings.len());
        warnings.push(Diagnostic::new(message).help("name one function with --function").warning());
    }
    let diagnosis = Diagnosis {
        input: input.name.clone(),
        target: input.target.name.clone(),
        compiler: input.compiler().map(|compiler| compiler.name()),
        functions: paths.iter().zip(names).map(|(hot, name)| DiagnosedFunction::new(hot, name)).collect(),
        findings,
        warnings: warnings.iter().map(ToString::to_string).collect(),
    };
    Ok((diagnosis, warnings))
}

/// The finding that a diagnosis of these functions would rank first, with no cure tried.
pub fn top_finding(
    input: &Input,
    options: &Options,
    outcome: &mut Outcome,
    progress: &dyn Progress,
) -> Result<Option<Finding>> {
    let Outcome { functions, warnings, .. } = outcome;
    if input.target.family == Family::Nvptx {
        return Ok(None);
    }
    // One wave is only the default of a run, and most stalls of one wave are hidden by the others.
    let paths = hot_paths(input, functions, input.waves(Some(options.waves).filter(|&waves| waves > 1)));
    let drafts = ranked_drafts(&paths, &Recompiler::new(input, options, functions), warnings, progress)?;
    Ok(drafts.into_iter().find(|(_, draft)| draft.finding.severity > Severity::Note).map(|(_, mut draft)| {
        draft.finding.suggest(draft.changes.first());
        draft.finding
    }))
}

fn hot_paths<'a>(input: &'a Input, functions: &'a [Compiled], waves: Option<u32>) -> Vec<HotPath<'a>> {
    let dialect = Dialect::of(input);
    functions.iter().map(|compiled| HotPath::new(input, dialect, compiled, waves)).collect()
}

/// Each with the position of its function.
fn ranked_drafts(
    paths: &[HotPath<'_>],
    recompiler: &Recompiler<'_>,
    warnings: &mut Vec<Diagnostic>,
    progress: &dyn Progress,
) -> Result<Vec<(usize, Draft)>> {
    let mut drafts = Vec::new();
    for (position, hot) in paths.iter().enumerate() {
        progress::check(progress)?;
        let mut found = faults::find(hot);
        let waits = StalledWaits::new(hot);
        found.extend(dma_alias::find(hot, &waits));
        found.extend(exposed_load::find(hot, &waits));
        found.extend(accumulator_moves::find(hot));
        found.extend(spills::find(hot));
        match scheduler_pressure::find(hot, recompiler) {
            Ok(draft) => found.extend(draft),
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            Err(error) => {
                let message = format!("the input's own order could not be compiled, to set it against: {error}");
                warnings.push(Diagnostic::new(message).warning());
            }
        }
        drafts.extend(found.into_iter().map(|draft| (position, draft)));
    }
    drafts.sort_by(|(_, first), (_, second)| by_rank(first, second));
    Ok(drafts)
}

fn by_rank(first: &Draft, second: &Draft) -> Ordering {
    second.finding.severity.cmp(&first.finding.severity).then(second.share().total_cmp(&first.share()))
}

/// Without debug information, the user's own IR has the lines to look at.
fn add_ir_lines(hot: &HotPath<'_>, recompiler: &Recompiler<'_>, finding: &mut Finding, warnings: &mut Vec<Diagnostic>) {
    let is_own_text = hot.input.ir().is_some_and(|ir| ir.text.is_some()) && !hot.input.is_source();
    if !is_own_text || finding.instructions.iter().any(|cited| cited.source.is_some()) {
        return;
    }
    match recompiler.ir_map(&finding.function) {
        Ok(map) => {
            for cited in &mut finding.instructions {
                let line = map.and_then(|map| map.line(hot.selected(cited.id)?));
                cited.source = line.map(|line| SourceLine { file: hot.input.name.clone(), line });
            }
        }
        Err(error) => warnings.push(Diagnostic::new(format!("no lines of the IR could be found: {error}")).warning()),
    }
}

impl DiagnosedFunction {
    fn new(hot: &HotPath<'_>, short_name: String) -> Self {
        let compiled = hot.compiled;
        Self {
            name: compiled.name().to_owned(),
            short_name,
            cycles: hot.cycles(),
            waves: hot.waves(),
            occupancy: compiled.occupancy,
            conditions: hot.input.conditions(&compiled.estimate),
            is_checked: hot.input.is_checked(compiled),
        }
    }
}
