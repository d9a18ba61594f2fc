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
use crate::diagnostic::{Diagnostic, Result};
use crate::progress::{self, Progress};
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
    /// Whether no seed has a finding.
    pub holds: bool,
    pub findings: Vec<SeedFinding>,
    /// Of the first finding.
    pub reproducer: Option<ShrunkFinding>,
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

    pub fn search(&self, options: &SearchOptions, progress: &dyn Progress) -> Result<DifferentialSearch> {
        crate::threads::start()?;
        let checker = &self.checker;
        progress.begin("searching", Some(options.seeds.into()));
        let try_seed = |offset: u32| {
            progress::check(progress)?;
            let seed = options.first_seed.wrapping_add(offset.into());
            let verdict = checker.check(&checker.case_of(&checker.workload(seed)?)?)?;
            progress.advance(1);
            Ok((seed, verdict))
        };
        let verdicts: Vec<_> = (0..options.seeds).into_par_iter().map(try_seed).collect::<Result<_>>()?;

        let mut blocks = 0;
        let mut findings = Vec::new();
        for (seed, verdict) in verdicts {
            match verdict {
                Ok(count) => blocks += count,
                Err(fault) => {
                    findings.push(SeedFinding { seed, fault, workload: checker.workload(seed)?.text.to_string() })
                }
            }
        }
        let reproducer = findings.first().map(|first| self.reproducer(first, options.budget, progress)).transpose()?;
        Ok(DifferentialSearch {
            compiler: checker.compiler.name(),
            target: self.first.target.name.clone(),
            first_seed: options.first_seed,
            seeds: options.seeds,
            blocks,
            holds: findings.is_empty(),
            findings,
            reproducer,
        })
    }

    fn reproducer(&self, finding: &SeedFinding, budget: usize, progress: &dyn Progress) -> Result<ShrunkFinding> {
        let checker = &self.checker;
        let text = checker.case_of(&checker.workload(finding.seed)?)?;
        let mut case = ShrinkingCase { checker, text, fault: finding.fault.clone() };
        let instructions_before = case.instruction_count()?;
        let (stop, tries) = shrink(&mut case, budget, progress)?;
        if self.is_of_mir() {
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
