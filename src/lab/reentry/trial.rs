//! Asks the real compiler: two runs of llc that differ only in what a finding blames.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::finding::{opcodes, strategies};
use super::listing::Listing;
use super::{Case, Finding, Form, Kind, Study};
use crate::compile::{self, Options};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::llc::{Ir, Llc, Scheduler, Stop};
use crate::mir;
use crate::program::Function;
use crate::reuse::Phase;
use crate::target::Target;

/// Ends the line of each directive that the second run goes without.
const MARK: &str = "; WRITER";

/// What llc makes of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// Its two runs give different opcodes.
    Confirmed,
    /// They give the same.
    NotShown,
    /// They differ, but would even if the counts were right.
    Inconclusive,
}

/// What llc makes of the functions.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Confirmation {
    /// The version of that llc.
    pub version: String,
    /// The functions whose opcodes change when the others lose their `iglp_opt`s.
    pub affected: Vec<String>,
}

/// The user's llc, with a module that it can read.
pub struct Bench<'a> {
    case: Case,
    llc: &'a Llc,
    target: &'a Target,
}

/// A finding put to llc.
pub struct Trial {
    pub verdict: Verdict,
    /// The module, with the directives that the second run goes without marked.
    text: String,
    shape: Shape,
}

enum Shape {
    /// The function's assembly, with the other functions' directives and without.
    Company,
    /// One block after a scheduler, with the other regions' directives and without.
    Regions(Scheduler, u32),
    /// The function's assembly, from two processes and from one.
    Resumed,
}

impl<'a> Bench<'a> {
    pub fn new(case: &Case, llc: &'a Llc, target: &'a Target) -> Result<Self> {
        Ok(Self { case: case.for_llc()?, llc, target })
    }

    /// Gives each finding its verdict, and looks for affected functions that the model missed.
    pub fn confirm(&self, study: &mut Study) -> Result<()> {
        let whole = self.compile(&self.case.text, Stop::Assembly)?;
        let is_affected = |name: &String| {
            let alone = self.compile(&self.edit(|function, _| (function == name).then_some("")), Stop::Assembly)?;
            Ok((mnemonics(&whole, name)? != mnemonics(&alone, name)?).then(|| name.clone()))
        };
        let carriers = study.functions.iter().filter(|member| member.carries_state).map(|member| &member.name);
        let affected: Vec<Result<_>> = carriers.collect::<Vec<_>>().into_par_iter().map(is_affected).collect();
        let affected: Vec<String> = affected.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        let judge = |finding: &mut Finding| {
            finding.llc = match finding.between_functions {
                true => Some(verdict(affected.contains(&finding.function), || Ok(false))?),
                false => self.trial(finding)?.map(|trial| trial.verdict),
            };
            Ok(())
        };
        let judged: Vec<Result<()>> = study.findings.par_iter_mut().map(judge).collect();
        study.llc = Some(Confirmation { version: self.llc.version.clone(), affected });
        judged.into_iter().collect()
    }

    /// Nothing for a difference that is not llc's.
    pub fn trial(&self, finding: &Finding) -> Result<Option<Trial>> {
        let name = finding.function.as_str();
        let code = |text: &str| mnemonics(&self.compile(text, Stop::Assembly)?, name);
        let (text, shape, verdict) = match finding.kind {
            Kind::Recomputed => return Ok(None),
            Kind::LostOnResume => {
                let differs = |text: &str| {
                    let stopped = self.compile(text, Stop::Before(Scheduler::PostRa))?;
                    let resumed = self.llc.resume(&stopped, self.target, Scheduler::PostRa, Stop::Assembly)?;
                    Ok(mnemonics(&resumed, name)? != code(text)?)
                };
                let text = self.edit(|function, _| (function == name).then_some(""));
                let verdict = verdict(differs(&text)?, || differs(&self.edit(|_, _| None)))?;
                (text, Shape::Resumed, verdict)
            }
            _ if finding.between_functions => {
                let text = self.edit(|function, _| Some(if function == name { "" } else { MARK }));
                let verdict = verdict(code(&text)? != code(&control(&text))?, || Ok(false))?;
                (text, Shape::Company, verdict)
            }
            _ => return self.among_regions(finding).map(Some),
        };
        Ok(Some(Trial { verdict, text, shape }))
    }

    fn among_regions(&self, finding: &Finding) -> Result<Trial> {
        let name = finding.function.as_str();
        let mark = |ordinal| if ordinal == finding.ordinal { "" } else { MARK };
        let text = self.edit(|function, ordinal| (function == name).then(|| mark(ordinal)));
        let (scheduler, phase) = match finding.phase {
            Phase::PostRa => (Scheduler::PostRa, Phase::PostRa),
            _ => (Scheduler::PreRa, Phase::Reentry),
        };
        let by_llc = |text: &str| {
            let functions = mir::parse(&self.compile(text, Stop::After(scheduler))?, self.target)?.program.functions;
            functions.into_iter().find(|function| function.name == name).ok_or_else(|| missing(name))
        };
        // A region without its directive takes other registers, which may change its neighbours too.
        let with_right_counts = |text: &str| {
            let outcome = compile::run(&self.case.with(text.to_owned()).open()?, &Options::default())?;
            let compiled = outcome.functions.iter().find(|compiled| compiled.name() == name);
            compiled.map(|compiled| compiled.after(phase).clone()).ok_or_else(|| missing(name))
        };
        let control = control(&text);
        let (block, differs) = compare_blocks(&by_llc(&text)?, &by_llc(&control)?).unwrap_or_default();
        let anyway = || {
            Ok(compare_blocks(&with_right_counts(&text)?, &with_right_counts(&control)?).is_none_or(|found| found.1))
        };
        Ok(Trial { verdict: verdict(differs, anyway)?, text, shape: Shape::Regions(scheduler, block) })
    }

    /// The module with a comment after each `iglp_opt`, or without that directive.
    fn edit(&self, comment: impl Fn(&str, usize) -> Option<&'static str>) -> String {
        Listing::new(self.case.form, &self.case.text).edit_strategies(|function, ordinal, line| {
            let line = line.trim_end_matches(MARK).trim_end();
            Some(format!("{line} {}", comment(function, ordinal)?).trim_end().to_owned())
        })
    }

    fn compile(&self, text: &str, stop: Stop) -> Result<Source> {
        let source = self.case.with(text.to_owned()).source();
        match self.case.form {
            Form::Mir => self.llc.resume(&source, self.target, Scheduler::PreRa, stop),
            _ => self.llc.compile(Ir::Text(&source), Some(self.target), stop),
        }
    }

    /// The trial's module under RUN lines that repeat it. They fail for as long as llc has the fault.
    pub fn with_run_lines(&self, trial: &Trial, finding: &Finding) -> Result<String> {
        let (function, Target { name: processor, triple, .. }) = (&finding.function, self.target);
        let is_plain =
            |word: &&String| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter));
        if let Some(odd) = [function, processor, triple].into_iter().find(|word| !is_plain(word)) {
            let help = "give it a name of letters, digits, `_`, `.` and `-`";
            return Err(Diagnostic::new(format!("`{odd}` cannot stand in a RUN line")).help(help));
        }
        let triple = if trial.text.contains("target triple") { String::new() } else { format!(" -mtriple={triple}") };
        let (llc, pattern) = (format!("llc -O3{triple} -mcpu={processor}"), function.replace('.', "\\."));
        let is_mir = self.case.form == Form::Mir;
        let resumed = |scheduler: Scheduler| format!("{llc} -x mir -start-before={}", scheduler.pass());
        let start = if is_mir { resumed(Scheduler::PreRa) } else { llc.clone() };
        let assembly = format!("sed -n '/^{pattern}:/,/^\\.Lfunc_end/p' | grep -oE '^[[:space:]][a-z][a-z0-9_]*'");
        let unmarked = format!("grep -v '{MARK}$' %s");
        let (claim, stale, right) = match trial.shape {
            Shape::Company => (
                format!("The code of @{function} should not depend on the marked directives of other functions."),
                format!("{start} < %s | {assembly}"),
                format!("{unmarked} | {start} | {assembly}"),
            ),
            Shape::Regions(scheduler, block) => {
                let (stop, _) = Stop::After(scheduler).flag_and_place(Some(self.target));
                let start = format!("{start} {}", stop.unwrap_or_default());
                let code = format!(
                    "sed -n '/^name: *{pattern}$/,/^\\.\\.\\./p' | sed -n '/^  bb\\.{block}[ .:]/,/^  bb\\./p' \
                     | grep -oE ' [A-Z][A-Z0-9]*_[A-Za-z0-9_]*'"
                );
                (
                    format!("The order of bb.{block} in @{function} should not depend on the marked directives."),
                    format!("{start} < %s | {code}"),
                    format!("{unmarked} | {start} | {code}"),
                )
            }
            Shape::Resumed => (
                format!("The code of @{function} should be the same when the compile is stopped and resumed."),
                format!(
                    "{start} -stop-before={} < %s | {} | {assembly}",
                    Scheduler::PostRa.pass(),
                    resumed(Scheduler::PostRa)
                ),
                format!("{start} < %s | {assembly}"),
            ),
        };
        let lines = [
            format!("RUN: {right} > %t.right"),
            format!("RUN: {stale} > %t.stale"),
            "RUN: diff %t.right %t.stale".to_owned(),
            String::new(),
            claim,
            format!("This test fails with llc {}, which keeps IGLP's counts in statics.", self.llc.version),
        ];
        let comment = |line: String| format!("{} {line}", if is_mir { '#' } else { ';' }).trim_end().to_owned() + "\n";
        Ok(lines.map(comment).concat() + "\n" + &trial.text)
    }
}

fn verdict(differs: bool, would_anyway: impl FnOnce() -> Result<bool>) -> Result<Verdict> {
    Ok(match differs {
        false => Verdict::NotShown,
        true if would_anyway()? => Verdict::Inconclusive,
        true => Verdict::Confirmed,
    })
}

fn control(marked: &str) -> String {
    marked.split_inclusive('\n').filter(|line| !line.trim_end().ends_with(MARK)).collect()
}

/// The number of the block with the one directive that `control` has left, and whether `full` orders it otherwise.
fn compare_blocks(full: &Function, control: &Function) -> Option<(u32, bool)> {
    let (block, _) = strategies(control).next()?;
    Some((full.blocks.get(block)?.number, opcodes(full, block).ne(opcodes(control, block))))
}

fn mnemonics(assembly: &Source, function: &str) -> Result<Vec<String>> {
    let is_label = |line: &str| line.split_once(':').is_some_and(|(label, _)| label.trim_matches('"') == function);
    let mut lines = assembly.text.lines().skip_while(|line| !is_label(line));
    lines.next().ok_or_else(|| missing(function))?;
    let code = lines.take_while(|line| !line.starts_with(".Lfunc_end")).filter_map(|line| line.strip_prefix('\t'));
    let code = code.filter(|line| line.starts_with(|first: char| first.is_ascii_lowercase()));
    Ok(code.filter_map(|line| line.split_whitespace().next()).map(str::to_owned).collect())
}

fn missing(function: &str) -> Diagnostic {
    Diagnostic::new(format!("llc's output has no function `{function}`"))
}
