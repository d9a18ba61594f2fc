//! Cuts a failing input down, for as long as it shows the same kind of fault.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::listing::Listing;
use super::statements::Statements;
use super::trial::Bench;
use super::{Case, Finding, Form, Kind, Verdict};
use crate::compile::Options;
use crate::diagnostic::{Diagnostic, Result};
use crate::llc::Llc;
use crate::target::Target;

/// An input that shows a fault.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Reproducer {
    /// The fault, as this input shows it.
    pub finding: Finding,
    /// The size of what it was made from.
    pub before: Size,
    /// Its own.
    pub after: Size,
    /// How many cuts were tried.
    pub tries: usize,
    /// Why no more were. Absent without `--shrink`.
    pub stop: Option<Stop>,
    /// A workload, IR or MIR. If llc confirmed the last two, they start with RUN lines.
    pub text: String,
}

/// How large an input is.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Size {
    /// Its functions.
    pub functions: usize,
    /// Their instructions or, in a workload, statements.
    pub instructions: usize,
}

/// Why shrinking ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stop {
    /// The fault goes with any one more function or instruction.
    Minimal,
    /// The tries ran out.
    Budget,
}

/// What makes an input a failing one.
#[derive(Clone, Copy)]
pub struct Oracle<'a> {
    pub kinds: &'a [Kind],
    pub options: &'a Options,
    pub target: &'a Target,
    /// If present, it must confirm what the model finds.
    pub llc: Option<&'a Llc>,
}

#[derive(Clone, Copy)]
enum Level {
    Functions,
    Instructions,
}

impl Oracle<'_> {
    /// The first finding that holds.
    pub(super) fn fault(&self, case: &Case) -> Result<Option<Finding>> {
        for finding in case.findings(self.options, self.kinds)? {
            let trial = self.llc.map(|llc| Bench::new(case, llc, self.target)?.trial(&finding)).transpose()?;
            let llc = trial.flatten().map(|trial| trial.verdict);
            if llc.is_none_or(|verdict| verdict == Verdict::Confirmed) {
                return Ok(Some(Finding { llc, ..finding }));
            }
        }
        Ok(None)
    }

    /// Shrinks the case if there is a budget of tries. `progress` hears of each try, with the size so far.
    pub fn reproducer(&self, case: &Case, budget: Option<usize>, progress: &dyn Fn(Size)) -> Result<Reproducer> {
        let finding = self.fault(case)?.ok_or_else(|| {
            Diagnostic::new("llc does not show this fault, so there is nothing to reproduce")
                .help("llc selects its own instructions for a workload; `--search` looks for one that it does show")
        })?;
        let (before, kinds) = (case.size()?, [finding.kind]);
        let mut shrinker =
            Shrinker { oracle: Oracle { kinds: &kinds, ..*self }, case: case.clone(), finding, tries: 0 };
        let stop = budget.map(|budget| shrinker.run(budget, progress)).transpose()?;
        let Shrinker { case, finding, tries, .. } = shrinker;
        let mut text = case.text.clone();
        if let Some(llc) = self.llc.filter(|_| case.form != Form::Workload) {
            let bench = Bench::new(&case, llc, self.target)?;
            text = bench.trial(&finding)?.map_or(Ok(text), |trial| bench.with_run_lines(&trial, &finding))?;
        }
        Ok(Reproducer { finding, before, after: case.size()?, tries, stop, text })
    }
}

struct Shrinker<'a> {
    oracle: Oracle<'a>,
    case: Case,
    finding: Finding,
    tries: usize,
}

impl Shrinker<'_> {
    /// Tries to cut halves, then quarters and so on, and then single pieces until none can go.
    fn run(&mut self, budget: usize, progress: &dyn Fn(Size)) -> Result<Stop> {
        let mut is_first_round = true;
        loop {
            let mut has_shrunk = false;
            for level in [Level::Functions, Level::Instructions] {
                let widest = if is_first_round { self.case.count(level)?.div_ceil(2).max(1) } else { 1 };
                for width in std::iter::successors(Some(widest), |&width| (width > 1).then(|| width.div_ceil(2))) {
                    // From the end, so that a cut leaves the positions that are still to try as they were.
                    let mut end = self.case.count(level)?;
                    while end > 0 {
                        if self.tries == budget {
                            return Ok(Stop::Budget);
                        }
                        let start = end.saturating_sub(width);
                        has_shrunk |= self.try_cut(level, start..end)?;
                        progress(self.case.size()?);
                        end = start.min(self.case.count(level)?);
                    }
                }
            }
            if !has_shrunk {
                return Ok(Stop::Minimal);
            }
            is_first_round = false;
        }
    }

    fn try_cut(&mut self, level: Level, cut: Range<usize>) -> Result<bool> {
        self.tries += 1;
        let smaller = self.case.without(level, cut)?;
        // What no longer compiles shows nothing.
        let Ok(Some(finding)) = self.oracle.fault(&smaller) else { return Ok(false) };
        (self.case, self.finding) = (smaller, finding);
        Ok(true)
    }
}

impl Case {
    fn size(&self) -> Result<Size> {
        let instructions = match self.form {
            Form::Workload => self.count(Level::Instructions)?,
            form => Listing::new(form, &self.text).instruction_count(),
        };
        Ok(Size { functions: self.count(Level::Functions)?, instructions })
    }

    /// The pieces that a cut can take.
    fn count(&self, level: Level) -> Result<usize> {
        Ok(match (self.form, level) {
            (Form::Workload, Level::Functions) => Statements::read(&self.text)?.function_count(),
            (Form::Workload, Level::Instructions) => Statements::read(&self.text)?.statement_count(),
            (form, Level::Functions) => Listing::new(form, &self.text).function_count(),
            (form, Level::Instructions) => Listing::new(form, &self.text).piece_count(),
        })
    }

    fn without(&self, level: Level, cut: Range<usize>) -> Result<Self> {
        if self.form == Form::Workload {
            let mut file = Statements::read(&self.text)?;
            match level {
                Level::Functions => file.cut_functions(cut),
                Level::Instructions => file.cut_statements(cut),
            }
            return Ok(self.with(file.text()?));
        }
        let listing = Listing::new(self.form, &self.text);
        let text = match level {
            Level::Functions => listing.without_functions(cut),
            Level::Instructions => listing.without_pieces(cut),
        };
        Ok(self.with(Listing::new(self.form, &text).tidy()))
    }
}
