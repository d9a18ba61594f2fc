//! Puts the input's IR, with other directives, through the user's compiler.

use super::admission::Evaluation;
use super::listing::{DirectiveEdits, TunableIr};
use super::predict::Predictor;
use crate::compile::{FinalCode, Input};
use crate::compiler::{Ir, Scheduler, Stop};
use crate::correspondence::carry_hot_loop;
use crate::diagnostic::{Diagnostic, ErrorKind, Result, Source};
use crate::lab::hand_written::has_hand_written_code;
use crate::lab::safety_record::SafetyRecord;
use crate::mir;
use crate::program::Function;
use crate::sim::{SimulationSettings, simulate};
use crate::target::Target;

pub struct IrRecompiler<'a> {
    input: &'a Input,
    pub ir: TunableIr<'a>,
    /// The edits that have been chosen for earlier functions. Every compile has them.
    committed: DirectiveEdits,
}

impl<'a> IrRecompiler<'a> {
    pub fn new(input: &'a Input, text: &'a Source) -> Self {
        Self { input, ir: TunableIr::new(text), committed: DirectiveEdits::default() }
    }

    pub fn target(&self) -> &'a Target {
        &self.input.target
    }

    /// In any function of the module.
    pub fn has_hand_written_code(&self) -> bool {
        self.input.module().expect("IR has been compiled to MIR").program.functions.iter().any(has_hand_written_code)
    }

    pub fn commit(&mut self, edits: &DirectiveEdits) {
        self.committed = self.committed.and(edits);
    }

    pub fn committed_ir(&self) -> Source {
        self.ir.edited(&self.committed)
    }

    /// `original` as the compiler has it at `stop`, with the same hot loop.
    pub fn function_at(&self, original: &Function, edits: &DirectiveEdits, stop: Stop) -> Result<Function> {
        let text = self.ir.edited(&self.committed.and(edits));
        let found = self.mir_at(&text, stop)?.into_iter().find(|function| function.name == original.name);
        let mut function = found.ok_or_else(|| no_code_for(original))?;
        carry_hot_loop(original, &mut function);
        Ok(function)
    }

    pub fn allocated(&self, original: &Function) -> Result<Function> {
        self.function_at(original, &DirectiveEdits::default(), Stop::Before(Scheduler::PostRa))
    }

    /// The compiler's own assembly of a function, costed as `run` costs it. `original` is any version of that
    /// function, and gives the hot loop.
    ///
    /// Assembly does not tell a wait that the author wrote with a builtin from one of the compiler's, so
    /// `with_accesses` takes a second compile, which stops before the compiler adds any.
    pub fn evaluate(
        &self,
        original: &Function,
        edits: &DirectiveEdits,
        predictor: Predictor,
        with_accesses: bool,
    ) -> Result<Evaluation> {
        let target = self.target();
        let text = self.ir.edited(&self.committed.and(edits));
        let mut safety = SafetyRecord::default();
        if with_accesses {
            for function in self.mir_at(&text, Stop::After(Scheduler::PostRa))? {
                safety.add_accesses(target, function);
            }
        }
        let checks_all = self.has_hand_written_code();
        let mut own = None;
        for code in self.input.final_codes(&text, &[original])? {
            let is_own = code.function.name == original.name;
            if is_own || checks_all {
                safety.add_faults(target, &code.function);
            }
            if is_own {
                own = Some(code);
            }
        }
        let FinalCode { function: code, usage, spills, occupancy } = own.ok_or_else(|| no_code_for(original))?;
        let occupancy = predictor.launch.occupancy(target, &code.attributes, occupancy)?;
        let settings = SimulationSettings { waves: predictor.options.waves_at(occupancy), timeline: false };
        let estimate = simulate(target, &code, &settings);
        Ok(Evaluation { code, usage, spills, occupancy, estimate, safety })
    }

    fn mir_at(&self, text: &Source, stop: Stop) -> Result<Vec<Function>> {
        let compiler = self.input.compiler().expect("IR has a compiler");
        let printed = compiler.compile(Ir::Text(text), Some(self.target()), stop)?;
        Ok(mir::parse(&printed, self.target())?.program.functions)
    }
}

fn no_code_for(function: &Function) -> Diagnostic {
    Diagnostic::new(format!("the compiler gave no code for `{}`", function.name)).of_kind(ErrorKind::Compiler)
}
