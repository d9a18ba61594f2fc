//! Asks the real compiler: two runs that differ only in what a finding blames.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::blame::{iglp_opts, opcodes};
use super::options::ReproducerFormat;
use super::result::{CarriedStateReport, CompilerConfirmation, CompilerVerdict, StaleRead, StaleReadKind};
use super::test_case::TestCase;
use crate::compile::{self, Options};
use crate::compiler::{Compiler, Ir, Scheduler, Stop};
use crate::correspondence::Correspondence;
use crate::diagnostic::{Diagnostic, ErrorKind, Result, Source};
use crate::lab::reduce::{IglpEdit, IrText, MirText, WRITER_MARK};
use crate::program::Function;
use crate::progress::{self, Progress};
use crate::reuse::{Phase, Policy};
use crate::target::Target;
use crate::{asm, mir};

/// The user's compiler, with a module that it can read.
pub struct Confirmer<'a> {
    pub case: TestCase,
    pub compiler: &'a Compiler,
    pub target: &'a Target,
}

/// A finding put to the compiler.
pub struct CompilerTrial {
    pub verdict: CompilerVerdict,
    /// The module, with the directives that the control run goes without marked.
    pub text: String,
    pub compared: TrialOutput,
}

/// What the two runs of a trial are compared by.
#[derive(Clone, Copy)]
pub enum TrialOutput {
    /// The function's assembly, with the other functions' directives and without.
    Assembly,
    /// One block after a scheduler, with the other regions' directives and without.
    Block(Scheduler, BlockComparison),
    /// The function's assembly, from two processes and from one.
    ResumedAssembly(ComparedCode),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ComparedCode {
    Whole,
    /// The first block of each innermost loop.
    InnerLoopHeaders,
}

/// The block of the one `iglp_opt` that a control run has left.
#[derive(Clone, Copy)]
pub struct BlockComparison {
    /// Its number in the run that has all directives, and in the control.
    pub full: u32,
    pub control: u32,
    differs: bool,
}

impl<'a> Confirmer<'a> {
    pub fn new(case: &TestCase, compiler: &'a Compiler, target: &'a Target) -> Result<Self> {
        Ok(Self { case: case.for_compiler()?.with_compiler(Some(compiler)), compiler, target })
    }

    /// Gives each finding its verdict, and looks for affected functions that the model missed.
    pub fn confirm(&self, report: &mut CarriedStateReport, progress: &dyn Progress) -> Result<()> {
        let carriers = report.functions.iter().filter(|effect| effect.carries_state);
        let carriers: Vec<&String> = carriers.map(|effect| &effect.name).collect();
        progress.begin("asking the compiler", Some((carriers.len() + report.findings.len()) as u64));
        let whole = Mnemonics::read(&self.compile(&self.case.text, Stop::Assembly)?, self.target)?;
        let if_affected = |name: &String| {
            progress::check(progress)?;
            let alone = self.final_mnemonics(&self.keeping_only(name))?;
            progress.advance(1);
            Ok((whole.of(name)? != alone.of(name)?).then(|| name.clone()))
        };
        let affected: Vec<Result<_>> = carriers.into_par_iter().map(if_affected).collect();
        let affected: Vec<String> = affected.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        let judge = |finding: &mut StaleRead| {
            progress::check(progress)?;
            finding.verdict = if finding.between_functions {
                Some(verdict(affected.contains(&finding.function), || Ok(false))?)
            } else {
                self.trial(finding)?.map(|trial| trial.verdict)
            };
            progress.advance(1);
            Ok(())
        };
        let judged: Vec<Result<()>> = report.findings.par_iter_mut().map(judge).collect();
        let version = self.compiler.version.clone();
        report.confirmation = Some(CompilerConfirmation { compiler: self.compiler.name(), version, affected });
        judged.into_iter().collect()
    }

    /// Whether the compiler shows a finding, which a difference between two of our own policies is not.
    pub fn shows(&self, finding: &StaleRead) -> Result<bool> {
        Ok(self.trial(finding)?.is_some_and(|trial| trial.verdict == CompilerVerdict::Confirmed))
    }

    /// Nothing for a difference between two of our own policies, which no compiler has.
    pub fn trial(&self, finding: &StaleRead) -> Result<Option<CompilerTrial>> {
        match finding.kind {
            StaleReadKind::Recomputed => Ok(None),
            StaleReadKind::LostOnResume => self.across_resume(&finding.function).map(Some),
            _ if finding.between_functions => self.among_functions(&finding.function).map(Some),
            _ => self.among_regions(finding).map(Some),
        }
    }

    fn across_resume(&self, name: &str) -> Result<CompilerTrial> {
        let text = self.keeping_only(name);
        let judge = |code: ComparedCode| {
            let differs = |text: &str| {
                let stopped = self.compile(text, Stop::Before(Scheduler::PostRa))?;
                let resumed = self.compiler.resume(&stopped, self.target, Scheduler::PostRa, Stop::Assembly)?;
                let whole = self.compile(text, Stop::Assembly)?;
                let [resumed, whole] =
                    [resumed, whole].map(|assembly| Mnemonics::of_code(&assembly, self.target, code));
                Ok(resumed?.of(name)? != whole?.of(name)?)
            };
            // MIR does not hold all of a function's state, so resuming may change code that has no directive at all.
            verdict(differs(&text)?, || differs(&self.edit(|_, _| IglpEdit::Remove)))
        };
        let mut code = ComparedCode::Whole;
        let mut verdict = judge(code)?;
        // A resumed llc has fewer alias analyses, which may show only outside the loops.
        if verdict == CompilerVerdict::Inconclusive
            && judge(ComparedCode::InnerLoopHeaders)? == CompilerVerdict::Confirmed
        {
            (code, verdict) = (ComparedCode::InnerLoopHeaders, CompilerVerdict::Confirmed);
        }
        Ok(CompilerTrial { verdict, text, compared: TrialOutput::ResumedAssembly(code) })
    }

    fn among_functions(&self, name: &str) -> Result<CompilerTrial> {
        let text = self.edit(|function, _| if function == name { IglpEdit::Keep } else { IglpEdit::Mark });
        let differs =
            self.final_mnemonics(&text)?.of(name)? != self.final_mnemonics(&without_marked(&text))?.of(name)?;
        Ok(CompilerTrial { verdict: verdict(differs, || Ok(false))?, text, compared: TrialOutput::Assembly })
    }

    fn among_regions(&self, finding: &StaleRead) -> Result<CompilerTrial> {
        let name = finding.function.as_str();
        let text = self.edit(|function, ordinal| match function == name {
            true if ordinal == finding.evidence.ordinal => IglpEdit::Keep,
            true => IglpEdit::Mark,
            false => IglpEdit::Remove,
        });
        let control = without_marked(&text);
        let (scheduler, phase) = match finding.phase {
            Phase::PostRa => (Scheduler::PostRa, Phase::PostRa),
            _ => (Scheduler::PreRa, Phase::Reentry),
        };
        let by_compiler = |text: &str| {
            let functions = mir::parse(&self.compile(text, Stop::After(scheduler))?, self.target)?.program.functions;
            functions.into_iter().find(|function| function.name == name).ok_or_else(|| missing(name))
        };
        let Some(block) = compare_blocks(&by_compiler(&text)?, &by_compiler(&control)?) else {
            // The compiler has dropped the directive, so there is no block to compare.
            return Ok(CompilerTrial { verdict: CompilerVerdict::NotShown, text, compared: TrialOutput::Assembly });
        };
        // A region without its directive takes other registers, which may change its neighbours too.
        let with_right_counts = |text: &str| {
            let options = Options { reuse: Policy::Cached, model_only: true, ..Options::default() };
            let outcome = compile::run(&self.case.with_text(text.to_owned()).open()?, &options)?;
            let compiled = outcome.functions.iter().find(|compiled| compiled.name() == name);
            compiled.map(|compiled| compiled.after(phase).clone()).ok_or_else(|| missing(name))
        };
        let would_anyway = || {
            let block = compare_blocks(&with_right_counts(&text)?, &with_right_counts(&control)?);
            Ok(block.is_none_or(|block| block.differs))
        };
        let verdict = verdict(block.differs, would_anyway)?;
        Ok(CompilerTrial { verdict, text, compared: TrialOutput::Block(scheduler, block) })
    }

    /// The module without the other functions' `iglp_opt`s.
    fn keeping_only(&self, name: &str) -> String {
        self.edit(|function, _| if function == name { IglpEdit::Keep } else { IglpEdit::Remove })
    }

    fn edit(&self, edit: impl Fn(&str, usize) -> IglpEdit) -> String {
        match self.case.format {
            ReproducerFormat::Mir => MirText::read(&self.case.text).edit_iglp_opts(edit),
            _ => IrText::read(&self.case.text).edit_iglp_opts(edit),
        }
    }

    fn compile(&self, text: &str, stop: Stop) -> Result<Source> {
        let source = self.case.with_text(text.to_owned()).source();
        match self.case.format {
            ReproducerFormat::Mir => self.compiler.resume(&source, self.target, Scheduler::PreRa, stop),
            _ => self.compiler.compile(Ir::Text(&source), Some(self.target), stop),
        }
    }

    fn final_mnemonics(&self, text: &str) -> Result<Mnemonics> {
        Mnemonics::read(&self.compile(text, Stop::Assembly)?, self.target)
    }
}

fn verdict(differs: bool, would_anyway: impl FnOnce() -> Result<bool>) -> Result<CompilerVerdict> {
    if !differs {
        return Ok(CompilerVerdict::NotShown);
    }
    Ok(if would_anyway()? { CompilerVerdict::Inconclusive } else { CompilerVerdict::Confirmed })
}

/// What the RUN line's `grep -v` leaves.
fn without_marked(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.trim_end().ends_with(WRITER_MARK)).collect()
}

fn compare_blocks(full: &Function, control: &Function) -> Option<BlockComparison> {
    let (in_control, directive) = iglp_opts(control).next()?;
    let [full_flow, control_flow] =
        [full, control].map(|function| function.blocks.values().map(|block| &block.successors));
    // Two loops of one function may have the same contents, so position decides wherever the control flow is the same.
    let in_full = if full_flow.eq(control_flow) {
        in_control
    } else {
        let counterpart = Correspondence::between(control, full).later(directive)?;
        iglp_opts(full).find(|&(_, id)| id == counterpart)?.0
    };
    Some(BlockComparison {
        full: full.blocks[in_full].number,
        control: control.blocks[in_control].number,
        differs: opcodes(full, in_full).ne(opcodes(control, in_control)),
    })
}

/// The opcodes of each function in a module's assembly. Registers are left out, as the RUN lines leave them out.
struct Mnemonics(FxHashMap<String, Vec<String>>);

impl Mnemonics {
    fn read(assembly: &Source, target: &Target) -> Result<Self> {
        Self::of_code(assembly, target, ComparedCode::Whole)
    }

    fn of_code(assembly: &Source, target: &Target, compared: ComparedCode) -> Result<Self> {
        let of_function = |function: Function| {
            let loops = function.loops();
            let inner = loops.ids().filter(|&id| loops.ids().all(|other| loops.parent(other) != Some(id)));
            let blocks: Vec<_> = match compared {
                ComparedCode::Whole => function.blocks.keys().collect(),
                ComparedCode::InnerLoopHeaders => inner.map(|id| loops.header(id)).collect(),
            };
            let code = blocks.into_iter().flat_map(|block| function.emitted(block));
            let names = code.map(|id| function[id].opcode.name.clone()).collect();
            (function.name, names)
        };
        Ok(Self(asm::parse(assembly, target)?.program.functions.into_iter().map(of_function).collect()))
    }

    fn of(&self, function: &str) -> Result<&[String]> {
        self.0.get(function).map(Vec::as_slice).ok_or_else(|| missing(function))
    }
}

fn missing(function: &str) -> Diagnostic {
    Diagnostic::new(format!("the compiler's output has no function `{function}`")).of_kind(ErrorKind::Compiler)
}
