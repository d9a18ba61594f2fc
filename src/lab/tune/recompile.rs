//! Puts the input's IR, with other directives, through the user's compiler.

use std::sync::{Mutex, MutexGuard};

use super::admission::Evaluation;
use super::listing::{DirectiveEdits, TunableIr};
use super::predict::Predictor;
use super::runs::OtherRuns;
use super::slots::{SlotLayout, SlottedFunction, marker};
use crate::compile::{FinalCode, Input};
use crate::compiler::{Ir, Scheduler, Stop};
use crate::correspondence::carry_hot_loop;
use crate::diagnostic::{Diagnostic, ErrorKind, Result, Source};
use crate::iglp::carries_state;
use crate::lab::hand_written::{has_hand_written_code, may_need_barriers};
use crate::lab::safety_record::SafetyRecord;
use crate::mir;
use crate::program::Function;
use crate::sim::{SimulationSettings, simulate};
use crate::target::Target;

pub struct IrRecompiler<'a> {
    pub input: &'a Input,
    pub ir: &'a TunableIr<'a>,
    /// The edits that have been chosen for earlier loops. Every compile has them.
    committed: DirectiveEdits,
    /// What the compiler has printed since the last commit, with all edits, so that nothing is compiled twice.
    outputs: Mutex<Vec<(DirectiveEdits, Stop, Source)>>,
}

impl<'a> IrRecompiler<'a> {
    pub fn new(input: &'a Input, ir: &'a TunableIr<'a>) -> Self {
        Self { input, ir, committed: DirectiveEdits::default(), outputs: Mutex::default() }
    }

    pub fn target(&self) -> &'a Target {
        &self.input.target
    }

    /// In any function of the module.
    pub fn has_hand_written_code(&self) -> bool {
        self.functions().iter().any(has_hand_written_code)
    }

    /// The same.
    pub fn may_need_barriers(&self) -> bool {
        self.functions().iter().any(may_need_barriers)
    }

    /// All of the module's, as written and as they reach the scheduler.
    pub fn functions(&self) -> &'a [Function] {
        &self.input.module().expect("IR has been compiled to MIR").program.functions
    }

    /// The edits that empty the kernels which have no bearing on one, if those are most of the module.
    ///
    /// Kernels act on each other through the functions that they call, and through the counts of `iglp_opt`.
    /// `carriers` are those that have such counts as tuned.
    pub fn isolation(&self, kernel: &str, carriers: &[String]) -> DirectiveEdits {
        if !self.ir.has_only_kernels() {
            return DirectiveEdits::default();
        }
        let is_needless =
            |other: &&Function| other.name != kernel && !carriers.contains(&other.name) && !carries_state(other);
        let size = |function: &Function| function.instructions.len();
        let needless = self.functions().iter().filter(is_needless);
        if 2 * needless.clone().map(size).sum::<usize>() <= self.functions().iter().map(size).sum() {
            return DirectiveEdits::default();
        }
        DirectiveEdits { emptied: needless.map(|other| other.name.clone()).collect(), ..DirectiveEdits::default() }
    }

    pub fn commit(&mut self, edits: &DirectiveEdits) {
        self.committed = self.committed.and(edits);
        self.outputs().retain(|(edits, ..)| *edits == self.committed);
    }

    pub fn committed_ir(&self) -> Source {
        self.ir.edited(&self.committed)
    }

    pub fn committed_assembly(&self) -> Result<String> {
        Ok(self.compile(&DirectiveEdits::default(), Stop::Assembly)?.text.to_string())
    }

    /// A function as the pre-RA scheduler is given it. `original` is any version of it, and gives the hot loop.
    pub fn given(&self, original: &Function, edits: &DirectiveEdits) -> Result<Function> {
        self.function_at(original, edits, Stop::Before(Scheduler::PreRa))
    }

    /// The same for the post-RA scheduler.
    pub fn allocated(&self, original: &Function, edits: &DirectiveEdits) -> Result<Function> {
        self.function_at(original, edits, Stop::Before(Scheduler::PostRa))
    }

    /// As the pre-RA scheduler is given it with the edits of `base`, and a marker in each slot.
    pub fn slotted(&self, original: &Function, base: &DirectiveEdits, layout: SlotLayout) -> Result<SlottedFunction> {
        let function = self.given(original, &base.and(&layout.edits(|slot| vec![marker(slot)])))?;
        Ok(SlottedFunction::new(self.target(), function, layout))
    }

    fn function_at(&self, original: &Function, edits: &DirectiveEdits, stop: Stop) -> Result<Function> {
        let found = self.mir_at(edits, stop)?.into_iter().find(|function| function.name == original.name);
        let mut function = found.ok_or_else(|| no_code_for(original))?;
        carry_hot_loop(original, &mut function);
        function.attributes.conditions = original.attributes.conditions;
        Ok(function)
    }

    /// The compiler's own assembly of a function, costed as `run` costs it.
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
        let mut safety = SafetyRecord::default();
        if with_accesses {
            for function in self.mir_at(edits, Stop::After(Scheduler::PostRa))? {
                safety.add_accesses(target, function);
            }
        }
        let checks_all = self.has_hand_written_code();
        let mut own = None;
        for code in self.input.final_codes_in(&self.compile(edits, Stop::Assembly)?, &[original])? {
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
        Ok(Evaluation {
            code,
            usage,
            spills,
            occupancy,
            estimate,
            safety,
            other_runs: Vec::new(),
            is_provisional: false,
        })
    }

    /// The same loop in the same runs, as the committed IR has it.
    pub fn evaluate_again(&self, earlier: &Evaluation, loops: &[Function], predictor: Predictor) -> Result<Evaluation> {
        let with_accesses = earlier.safety.has_accesses();
        let mut evaluation = self.evaluate(&earlier.code, &DirectiveEdits::default(), predictor, with_accesses)?;
        OtherRuns::like(earlier, loops).measure(self.target(), &mut evaluation);
        Ok(evaluation)
    }

    fn mir_at(&self, edits: &DirectiveEdits, stop: Stop) -> Result<Vec<Function>> {
        Ok(mir::parse(&self.compile(edits, stop)?, self.target())?.program.functions)
    }

    fn compile(&self, edits: &DirectiveEdits, stop: Stop) -> Result<Source> {
        let compiled = self.input.ir().expect("only IR is compiled again");
        let edits = self.committed.and(edits);
        if edits == DirectiveEdits::default() {
            return compiled.compile(self.target(), stop);
        }
        if let Some((.., output)) = self.outputs().iter().find(|known| known.0 == edits && known.1 == stop) {
            return Ok(output.clone());
        }
        let output = compiled.compiler.compile(Ir::Text(&self.ir.edited(&edits)), Some(self.target()), stop)?;
        self.outputs().push((edits, stop, output.clone()));
        Ok(output)
    }

    fn outputs(&self) -> MutexGuard<'_, Vec<(DirectiveEdits, Stop, Source)>> {
        self.outputs.lock().expect("nothing panics while it holds the lock")
    }
}

fn no_code_for(function: &Function) -> Diagnostic {
    Diagnostic::new(format!("the compiler gave no code for `{}`", function.name)).of_kind(ErrorKind::Compiler)
}
