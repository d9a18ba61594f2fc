//! Cuts a test case down by delta debugging, for as long as it has a finding of the same kind.

use super::confirm::Confirmer;
use super::options::ReproducerFormat;
use super::releases;
use super::result::{CompilerVerdict, Reproducer, ReproducerSize, StaleRead, StaleReadKind};
use super::run_lines::with_run_lines;
use super::sequence::{ChosenFunctions, FunctionSequence};
use super::test_case::TestCase;
use crate::compile::Options;
use crate::compiler::Compiler;
use crate::diagnostic::{Diagnostic, Result};
use crate::lab::reduce::{Reducible, Shrinkable, shrink};
use crate::progress::Progress;
use crate::target::Target;

/// What a test case must keep; `llvm-reduce` has the same term.
#[derive(Clone, Copy)]
pub struct InterestingnessTest<'a> {
    pub kinds: &'a [StaleReadKind],
    /// One of them must have the finding.
    pub functions: ChosenFunctions<'a>,
    pub options: &'a Options,
    pub target: &'a Target,
    /// If present, it must confirm what the model finds.
    pub compiler: Option<&'a Compiler>,
    /// Each of these must too.
    pub others: &'a [Compiler],
}

impl InterestingnessTest<'_> {
    /// The first finding that holds.
    fn finding(&self, case: &TestCase) -> Result<Option<StaleRead>> {
        let inputs = [case.open()?];
        let sequence = FunctionSequence::new(&inputs, self.options)?;
        let (_, findings) = sequence.examine(self.functions, self.kinds, &(), &mut Vec::new())?;
        for finding in findings {
            let trial = self.compiler.map(|compiler| Confirmer::new(case, compiler, self.target)?.trial(&finding));
            let verdict = trial.transpose()?.flatten().map(|trial| trial.verdict);
            if verdict.is_none_or(|verdict| verdict == CompilerVerdict::Confirmed)
                && self.others_showing(case, &finding)?.len() == self.others.len()
            {
                return Ok(Some(StaleRead { verdict, ..finding }));
            }
        }
        Ok(None)
    }

    /// Those of the other compilers that show a finding. One that fails on the case does not.
    fn others_showing(&self, case: &TestCase, finding: &StaleRead) -> Result<Vec<Compiler>> {
        let mut showing = Vec::new();
        for compiler in self.others {
            let verdict = releases::asked(case, compiler, self.target, std::slice::from_ref(finding))?;
            showing.extend(verdict.stale_in.is_some_and(|found| !found.is_empty()).then(|| compiler.clone()));
        }
        Ok(showing)
    }

    /// As [`Self::finding`], for a text of our own making. If that is invalid or needs too many registers, it has no finding;
    /// a failure that is not the text's stays an error.
    pub fn finding_if_valid(&self, case: &TestCase) -> Result<Option<StaleRead>> {
        match self.finding(case) {
            Err(error) if !error.kind().is_environmental() => Ok(None),
            result => result,
        }
    }

    /// Shrinks the case if there is a budget of tries.
    pub fn reproducer(&self, case: &TestCase, budget: Option<usize>, progress: &dyn Progress) -> Result<Reproducer> {
        let finding = Self { others: &[], ..*self }.finding(case)?.ok_or_else(|| {
            Diagnostic::new("the compiler does not show this finding, so there is nothing to reproduce")
                .help("it selects its own instructions for a workload; `--search` looks for one that it does show")
        })?;
        let kinds = [finding.kind];
        let others = self.others_showing(case, &finding)?;
        let test = InterestingnessTest { kinds: &kinds, others: &others, ..*self };
        let mut shrinker = Shrinker { test, case: case.clone(), finding };
        let ending = budget.map(|budget| shrink(&mut shrinker, budget, progress)).transpose()?;
        let (stop, tries) = (ending.map(|(stop, _)| stop), ending.map_or(0, |(_, tries)| tries));
        let Shrinker { case: shrunk, finding, .. } = shrinker;
        let mut text = shrunk.text.clone();
        let confirming = self.compiler.filter(|_| finding.verdict.is_some()).into_iter().chain(&others);
        let confirmed_on: Vec<String> = confirming.map(Compiler::name).collect();
        if let Some(compiler) = self.compiler.filter(|_| shrunk.format != ReproducerFormat::Workload) {
            let confirmer = Confirmer::new(&shrunk, compiler, self.target)?;
            if let Some(trial) = confirmer.trial(&finding)? {
                text = with_run_lines(&confirmer, &trial, &finding.function, &confirmed_on)?;
            }
        }
        Ok(Reproducer { finding, confirmed_on, before: size(case)?, after: size(&shrunk)?, tries, stop, text })
    }
}

struct Shrinker<'a> {
    test: InterestingnessTest<'a>,
    case: TestCase,
    finding: StaleRead,
}

impl Shrinkable for Shrinker<'_> {
    fn reducible(&self) -> Result<Box<dyn Reducible + '_>> {
        self.case.reducible()
    }

    fn adopt(&mut self, text: String) -> Result<bool> {
        let smaller = self.case.with_text(text);
        let Some(finding) = self.test.finding_if_valid(&smaller)? else { return Ok(false) };
        self.case = smaller;
        self.finding = finding;
        Ok(true)
    }
}

fn size(case: &TestCase) -> Result<ReproducerSize> {
    let text = case.reducible()?;
    Ok(ReproducerSize { functions: text.function_count(), instructions: text.instruction_count() })
}
