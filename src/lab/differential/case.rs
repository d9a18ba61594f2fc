//! One test case: holding it against the compiler, cutting it, and writing it out for LLVM's `lit`.

use super::{CaseFault, FaultKind, generate};
use crate::compile::{Input, Opening};
use crate::compiler::{Compiler, Scheduler, Stop, shell_word};
use crate::diagnostic::{ErrorKind, Result, Source};
use crate::lab::agreement::{Agreement, agreement, allocated};
use crate::lab::reduce::{IrText, MirText, Reducible, Shrinkable, without_stale_lines};
use crate::reuse::Phase;
use crate::target::{Family, Target};
use crate::workload;

const CASE_NAME: &str = "case";
/// Each try that hangs takes the compiler's whole time limit, so shrinking ends after so many.
const MOST_HANGS: usize = 8;

/// The number of reordered blocks, if all have the predicted order.
pub type Verdict = std::result::Result<usize, CaseFault>;

pub struct CaseChecker {
    pub compiler: Compiler,
    opening: Opening,
    target: Target,
    /// llc with its flags, as a RUN line starts.
    command: String,
}

impl CaseChecker {
    /// For cases with the target and the profile of `like`.
    pub fn new(like: &Input, compiler: Compiler) -> Result<Self> {
        let mut command = format!("llc {} -mcpu={}", compiler.optimisation, shell_word(&like.target.name)?);
        for flag in &compiler.flags {
            command += &format!(" {}", shell_word(flag)?);
        }
        let opening = Opening { target: Some(like.target_reference.clone()), ..like.opening.clone() };
        Ok(Self { compiler, opening, target: like.target.clone(), command })
    }

    pub fn workload(&self, seed: u64) -> Result<Source> {
        generate::workload(seed, self.target.family == Family::Amdgpu)
    }

    /// As MIR or, for a compiler that reads none, as IR.
    pub fn case_of(&self, workload: &Source) -> Result<String> {
        let module = workload::parse(workload)?.module;
        if self.compiler.can_read_mir() {
            // Both sides read the same MIR, so it does not matter where that differs from the workload.
            workload::to_mir(&module, &self.target, &mut Vec::new())
        } else {
            workload::to_llvm_ir(&module, &self.target)
        }
    }

    /// Fails where schedlab does, and not the compiler.
    pub fn check(&self, text: &str) -> Result<Verdict> {
        let source = Source::new(CASE_NAME, text);
        if !self.compiler.can_read_mir() {
            let input = Input::of_ir_by(&self.compiler, &source, &self.opening);
            return verdict(input.and_then(|input| agreement(&input, None)), None);
        }
        let input = Input::of_mir(&source, &self.opening)?;
        let before = match verdict(agreement(&input, Some(&self.compiler)), Some(Phase::PreRa))? {
            Ok(blocks) => blocks,
            fault => return Ok(fault),
        };
        let allocated = match allocated(&input, &self.compiler) {
            Ok(allocated) => allocated,
            Err(error) => return verdict(Err(error), Some(Phase::Allocation)),
        };
        Ok(verdict(agreement(&allocated, Some(&self.compiler)), Some(Phase::PostRa))?.map(|after| before + after))
    }
}

fn verdict(checked: Result<Agreement>, phase: Option<Phase>) -> Result<Verdict> {
    let blocks = match checked {
        Ok(agreement) => agreement.blocks,
        Err(error) => {
            let kind = match error.kind() {
                ErrorKind::Crash => FaultKind::Crash,
                ErrorKind::Timeout => FaultKind::Hang,
                ErrorKind::Compiler | ErrorKind::Unreadable => FaultKind::Refusal,
                _ => return Err(error),
            };
            return Ok(Err(CaseFault { kind, phase, message: error.to_string() }));
        }
    };
    let Some((block, difference)) = blocks.iter().find_map(|block| Some((block, block.difference.as_ref()?))) else {
        return Ok(Ok(blocks.len()));
    };
    let message = format!(
        "{} differs after {} instructions\ncompiler   {}\npredicted  {}",
        block.block_name,
        difference.position,
        difference.llc.as_deref().unwrap_or("nothing"),
        difference.predicted.as_deref().unwrap_or("nothing")
    );
    Ok(Err(CaseFault { kind: FaultKind::Disagreement, phase: Some(block.phase), message }))
}

impl CaseFault {
    /// A cut can make the case invalid, and llc aborts on that too. So its first words must stay the same.
    fn is_like(&self, other: &Self) -> bool {
        let words = |fault: &Self| -> Option<String> {
            let line = fault.message.lines().skip(1).find(|line| line.contains(char::is_alphabetic))?;
            Some(line.chars().filter(char::is_ascii_alphabetic).collect())
        };
        let is_same_cause = self.kind == FaultKind::Disagreement || words(self) == words(other);
        (self.kind, self.phase) == (other.kind, other.phase) && is_same_cause
    }
}

pub struct ShrinkingCase<'a> {
    pub checker: &'a CaseChecker,
    pub text: String,
    pub fault: CaseFault,
    pub tries: usize,
    /// Of those tries.
    pub hangs: usize,
}

impl Shrinkable for ShrinkingCase<'_> {
    fn reducible(&self) -> Result<Box<dyn Reducible + '_>> {
        let is_mir = self.checker.compiler.can_read_mir();
        Ok(if is_mir { Box::new(MirText::read(&self.text)) } else { Box::new(IrText::read(&self.text)) })
    }

    fn adopt(&mut self, text: String) -> Result<bool> {
        let verdict = self.checker.check(&text);
        self.tries += 1;
        self.hangs += usize::from(matches!(&verdict, Ok(Err(fault)) if fault.kind == FaultKind::Hang));
        match verdict {
            Ok(Err(fault)) if fault.is_like(&self.fault) => {
                self.text = text;
                self.fault = fault;
                Ok(true)
            }
            Err(error) if error.kind().is_environmental() => Err(error),
            // The cut has mended the case, or has made it one that cannot be read.
            _ => Ok(false),
        }
    }

    fn is_too_slow(&self) -> bool {
        self.hangs >= MOST_HANGS
    }
}

impl ShrinkingCase<'_> {
    pub fn instruction_count(&self) -> Result<usize> {
        Ok(self.reducible()?.instruction_count())
    }

    /// The input of the step that went wrong, under the command for that step.
    pub fn with_run_lines(&self) -> Result<String> {
        let CaseChecker { compiler, opening, target, command } = self.checker;
        let is_mir = compiler.can_read_mir();
        let mut text = self.text.clone();
        let stop = |stop: Stop| stop.flag(Some(target)).expect("a stop at a scheduler has a flag");
        let flags = match (is_mir, self.fault.phase) {
            (true, Some(Phase::PreRa)) => Scheduler::PreRa.replay_flag(target),
            (true, Some(Phase::PostRa)) => {
                let input = Input::of_mir(&Source::new(CASE_NAME, &text), opening)?;
                text = crate::compiler::readable(&allocated(&input, compiler)?.source().text);
                Scheduler::PostRa.replay_flag(target)
            }
            (true, _) => format!("-start-before={} {}", Scheduler::PreRa.pass(), stop(Stop::Before(Scheduler::PostRa))),
            (false, Some(Phase::PreRa)) => stop(Stop::After(Scheduler::PreRa)),
            (false, Some(_)) => stop(Stop::After(Scheduler::PostRa)),
            (false, None) => "-verify-machineinstrs".to_owned(),
        };
        let run_line = format!("RUN: {command} {flags} -o - %s");
        let found = format!("Found with {}:", compiler.name());
        let lines = [run_line.as_str(), "", found.as_str()].into_iter().chain(self.fault.message.lines());
        let sign = if is_mir { '#' } else { ';' };
        let heading: String = lines.map(|line| format!("{sign} {line}").trim_end().to_owned() + "\n").collect();
        Ok(format!("{heading}\n{}", without_stale_lines(&text).trim_start()))
    }
}
