//! Random DAGs as a differential test of the model against a compiler, for `check-llc --search`.

mod case;
mod generate;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use self::case::{CaseChecker, ShrinkingCase};
use super::agreement::refuse_unscheduled;
use super::reduce::{MirText, ShrinkStop, Shrinkable, shrink};
use crate::compile::{Input, Opening};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::progress::Progress;
use crate::reuse::Phase;
use crate::workload;

pub struct SearchOptions {
    pub first_seed: u64,
    pub seeds: u32,
    /// The most tries in shrinking the first finding.
    pub budget: usize,
}

/// What a search over seeds has found.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DifferentialSearch {
    /// Its name, such as `llc 22.1.8`.
    pub compiler: String,
    pub target: String,
    pub first_seed: u64,
    /// How many were tried.
    pub seeds: u32,
    /// The reordered blocks of the seeds that hold, counted for each scheduler.
    pub blocks: usize,
    /// Whether no seed has a finding or an error.
    pub holds: bool,
    pub findings: Vec<SeedFinding>,
    /// Of the first finding.
    pub reproducer: Option<ShrunkFinding>,
    /// Where schedlab itself failed, in checking a seed or in shrinking its finding.
    pub errors: Vec<SeedError>,
    /// Whether it was cancelled, so that seeds or tries may be left out.
    pub was_interrupted: bool,
}

/// A failure that says nothing of the compiler.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SeedError {
    pub seed: u64,
    pub message: String,
}

/// A seed on which the compiler does not give the predicted order.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SeedFinding {
    pub seed: u64,
    #[serde(flatten)]
    pub fault: CaseFault,
    /// The text of its workload.
    pub workload: String,
}

/// What went wrong with one case.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CaseFault {
    pub kind: FaultKind,
    /// `allocation` stands for all of llc's passes up to the post-RA scheduler. Absent where a whole compile failed.
    pub phase: Option<Phase>,
    /// The first difference, or the compiler's own words.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FaultKind {
    /// The compiler's order is not the predicted one.
    Disagreement,
    Crash,
    /// The compiler ran past its time limit.
    Hang,
    /// The compiler reported an error.
    Refusal,
}

/// A finding, cut down.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ShrunkFinding {
    pub seed: u64,
    pub instructions_before: usize,
    pub instructions_after: usize,
    pub tries: usize,
    pub stop: ShrinkStop,
    /// MIR with a RUN line; IR, for a compiler that reads no MIR.
    pub text: String,
}

/// A search that is ready to start.
pub struct Searcher {
    checker: CaseChecker,
    pub warnings: Vec<Diagnostic>,
    /// The first seed's workload, which has the target and the profile of all.
    pub first: Input,
}

impl Searcher {
    pub fn new(opening: &Opening) -> Result<Self> {
        let compiler = opening.find_compiler()?;
        let opening = opening.for_compiler(&compiler);
        let first = Input::of_workload(workload::parse(&generate::workload(0, false)?)?, &opening)?;
        refuse_unscheduled(&first)?;
        let warnings = first.warnings.iter().cloned().chain(compiler.version_warning(&first.target.profile)).collect();
        Ok(Self { checker: CaseChecker::new(&first, compiler)?, warnings, first })
    }

    /// Whether the cases, and so the reproducer, are MIR.
    pub fn is_of_mir(&self) -> bool {
        self.checker.compiler.can_read_mir()
    }

    /// A cancelled search gives what it has found so far.
    pub fn search(&self, options: &SearchOptions, progress: &dyn Progress) -> Result<DifferentialSearch> {
        crate::threads::start()?;
        progress.begin("searching", Some(options.seeds.into()));
        let try_seed = |offset: u32| {
            let tried = self.try_seed(options.first_seed.wrapping_add(offset.into()));
            progress.advance(1);
            (offset, tried)
        };
        // The threads take seeds in order, so that those of a cancelled search have no gaps.
        let offsets = (0..options.seeds).take_while(|_| !progress.is_cancelled());
        let mut verdicts: Vec<_> = offsets.par_bridge().map(try_seed).collect();
        verdicts.sort_by_key(|&(offset, _)| offset);

        let seeds = verdicts.len() as u32;
        let (mut blocks, mut findings, mut errors) = (0, Vec::new(), Vec::new());
        for (offset, verdict) in verdicts {
            match verdict {
                Ok(Ok(count)) => blocks += count,
                Ok(Err(finding)) => findings.push(finding),
                Err(error) => errors.push(SeedError::new(options.first_seed.wrapping_add(offset.into()), &error)),
            }
        }
        let holds = findings.is_empty() && errors.is_empty();
        let mut reproducer = None;
        if let Some(first) = findings.first() {
            match self.reproducer(first, options.budget, progress, &mut errors) {
                Ok(shrunk) => reproducer = Some(shrunk),
                Err(error) => errors.push(SeedError::new(first.seed, &error)),
            }
        }
        Ok(DifferentialSearch {
            compiler: self.checker.compiler.name(),
            target: self.first.target.name.clone(),
            first_seed: options.first_seed,
            seeds,
            blocks,
            holds,
            findings,
            reproducer,
            errors,
            was_interrupted: progress.is_cancelled(),
        })
    }

    /// Gives the number of reordered blocks, or the finding.
    fn try_seed(&self, seed: u64) -> Result<std::result::Result<usize, SeedFinding>> {
        let workload = self.checker.workload(seed)?;
        let verdict = self.checker.check(&self.checker.case_of(&workload)?)?;
        Ok(verdict.map_err(|fault| SeedFinding { seed, fault, workload: workload.text.to_string() }))
    }

    /// Whatever ends the shrinking, the smallest case so far is kept.
    fn reproducer(
        &self,
        finding: &SeedFinding,
        budget: usize,
        progress: &dyn Progress,
        errors: &mut Vec<SeedError>,
    ) -> Result<ShrunkFinding> {
        let checker = &self.checker;
        let text = checker.case_of(&checker.workload(finding.seed)?)?;
        let mut case = ShrinkingCase { checker, text, fault: finding.fault.clone(), tries: 0, hangs: 0 };
        let instructions_before = case.instruction_count()?;
        let stop = match shrink(&mut case, budget, progress) {
            Ok((stop, _)) => stop,
            Err(error) => {
                errors.extend((error.kind() != ErrorKind::Cancelled).then(|| SeedError::new(finding.seed, &error)));
                ShrinkStop::Interrupted
            }
        };
        let tries = case.tries;
        if self.is_of_mir() && tries > 0 && stop != ShrinkStop::Interrupted {
            case.adopt(MirText::read(&case.text).without_unused_registers())?;
        }
        Ok(ShrunkFinding {
            seed: finding.seed,
            instructions_before,
            instructions_after: case.instruction_count()?,
            tries,
            stop,
            text: case.with_run_lines()?,
        })
    }
}

impl SeedError {
    fn new(seed: u64, error: &Diagnostic) -> Self {
        Self { seed, message: error.to_string() }
    }
}
