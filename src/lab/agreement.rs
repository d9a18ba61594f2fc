//! Whether the predicted order of each block is the one that the user's compiler gives it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::compile::{self, Input, Options};
use crate::compiler::{Compiler, Scheduler, Stop};
use crate::correspondence::{copy_labels, first_difference, restore_registers};
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::iglp::Strategy;
use crate::lab::allocation::{AllocationAgreement, allocation_agreement};
use crate::lab::apply::write_in;
use crate::mir;
use crate::program::{BlockId, Function, Program};
use crate::reuse::{Phase, Policy, Store};
use crate::target::{Family, Target};

/// A prediction held against a compiler.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Agreement {
    /// The version of its LLVM.
    pub llc: String,
    /// Its name, such as `clang 23.1.3`.
    pub compiler: String,
    /// Whether every block has the predicted order.
    pub holds: bool,
    /// The blocks that the compiler or the prediction reorders.
    pub blocks: Vec<BlockAgreement>,
}

/// One block after one scheduler.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BlockAgreement {
    /// The function's name.
    pub function: String,
    /// `pre-ra` includes re-entry.
    pub phase: Phase,
    /// The `N` of `bb.N`.
    pub block: u32,
    /// The block's label in the compiler's assembly, else `bb.N`.
    pub block_name: String,
    /// Its instructions that emit code.
    pub instructions: usize,
    /// Absent where the prediction holds.
    pub difference: Option<Difference>,
}

/// The first place where two orders part.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Difference {
    /// From 0.
    pub position: usize,
    /// What the compiler has there.
    pub llc: Option<String>,
    /// What was predicted there.
    pub predicted: Option<String>,
}

/// An input in the form that a compiler can be held to.
pub struct OrderTrial {
    /// IR or MIR.
    pub input: Input,
    /// Absent for IR, which has its own compiler.
    llc: Option<Compiler>,
    /// Whether llc also allocates the MIR, so that the post-RA scheduler is checked too.
    is_whole: bool,
}

impl OrderTrial {
    /// A workload becomes MIR or, for a compiler that reads none, IR. A strategy is written in as directives.
    pub fn new(mut input: Input, strategy: Option<&Strategy>) -> Result<Self> {
        refuse_unscheduled(&input)?;
        let options = Options::default();
        let is_whole = input.workload().is_some();
        let mut llc = None;
        if input.ir().is_none() {
            // The prediction is for the compiler that will check it.
            let compiler = input.opening.find_compiler()?;
            input = input.reopened(&input.opening.for_compiler(&compiler))?;
            if is_whole && !compiler.can_read_mir() {
                input = input.as_ir(Some(&compiler))?;
            } else {
                input = if is_whole { input.as_mir(&options.analyses)? } else { input };
                input.warnings.extend(compiler.version_warning(&input.target.profile));
                llc = Some(compiler);
            }
        }
        if let Some(strategy) = strategy {
            input = write_in(&input, strategy, &options)?.input;
        }
        Ok(Self { input, llc, is_whole })
    }

    pub fn agreement(&self) -> Result<Agreement> {
        let mut found = agreement(&self.input, self.llc.as_ref())?;
        if let Some(llc) = self.llc.as_ref().filter(|_| self.is_whole) {
            found.blocks.extend(agreement(&allocated(&self.input, llc)?, Some(llc))?.blocks);
            found.holds = found.blocks.iter().all(|block| block.difference.is_none());
        }
        Ok(found)
    }

    /// Holds the model's allocator to the compiler's, in the place of the schedulers.
    pub fn allocation(&self) -> Result<AllocationAgreement> {
        let input = &self.input;
        if let Some(ir) = input.ir() {
            let actual = ir.program_at(&input.target, Stop::Before(Scheduler::PostRa))?;
            return allocation_agreement(input, ir.compiler.name(), &actual);
        }
        if input.module().is_some_and(|module| module.program.functions.iter().all(|function| function.allocated)) {
            let help = "give IR, a workload, or MIR from `llc -stop-before=machine-scheduler`";
            return Err(Diagnostic::new(format!("`{}` has been allocated already", input.name)).help(help));
        }
        let llc = self.llc.as_ref().expect("MIR is given an llc");
        let actual = allocated(input, llc)?;
        allocation_agreement(input, llc.name(), &actual.module().expect("llc gives MIR").program)
    }
}

/// MIR from before the pre-RA scheduler, as llc brings it to the post-RA one.
pub fn allocated(mir: &Input, llc: &Compiler) -> Result<Input> {
    let printed = llc.resume(mir.source(), &mir.target, Scheduler::PreRa, Stop::Before(Scheduler::PostRa))?;
    Input::of_mir(&printed, &mir.opening)
}

pub fn refuse_unscheduled(input: &Input) -> Result<()> {
    if input.target.family == Family::Nvptx {
        return Err(Diagnostic::new("llc does not schedule PTX, so there is no order to check"));
    }
    if input.is_assembly() {
        let help = "give the source, the IR or the MIR that it was compiled from";
        return Err(Diagnostic::new(format!("`{}` is scheduled already", input.name)).help(help));
    }
    if input.graph().is_some() {
        let help = "give the workload, the IR or the MIR that it is the graph of";
        return Err(Diagnostic::new("llc cannot read a graph").help(help));
    }
    Ok(())
}

/// Runs the compiler on IR as one whole compile, or one scheduler of `llc` on MIR.
pub fn agreement(input: &Input, llc: Option<&Compiler>) -> Result<Agreement> {
    let target = &input.target;
    let options = Options { reuse: Policy::Static, solver: input.solver, ..Options::default() };
    // A failure to compile would be a warning here, and comes again below as an error.
    let given = input.program(&options, &mut Store::default(), &mut Vec::new())?;
    let check = OrderCheck { target, options: &options, wanted: input.wanted(&given.functions)? };
    let (compiler, blocks) = match input.ir() {
        Some(ir) => {
            let at = |stop: Stop| ir.program_at(target, stop);
            let mut allocated = at(Stop::Before(Scheduler::PostRa))?;
            for (function, named) in allocated.functions.iter_mut().zip(&given.functions) {
                copy_labels(named, function);
            }
            let mut blocks =
                check.blocks(Scheduler::PreRa, &given, Program::default(), &at(Stop::After(Scheduler::PreRa))?)?;
            blocks.extend(check.blocks(Scheduler::PostRa, &allocated, given, &at(Stop::After(Scheduler::PostRa))?)?);
            (ir.compiler.clone(), blocks)
        }
        None => {
            let llc = llc.expect("MIR is given an llc").clone();
            let is_allocated = given.functions.iter().all(|function| function.allocated);
            let scheduler = if is_allocated { Scheduler::PostRa } else { Scheduler::PreRa };
            let mut actual = mir::parse(&llc.replay(input.source(), target, scheduler)?, target)?.program;
            given
                .functions
                .iter()
                .zip(&mut actual.functions)
                .for_each(|(given, later)| restore_registers(given, later));
            (llc, check.blocks(scheduler, &given, Program::default(), &actual)?)
        }
    };
    let holds = blocks.iter().all(|block| block.difference.is_none());
    Ok(Agreement { compiler: compiler.name(), llc: compiler.version, holds, blocks })
}

struct OrderCheck<'a> {
    target: &'a Target,
    options: &'a Options,
    /// For each function, whether it is reported. All are scheduled, since each may leave state for the next.
    wanted: Vec<bool>,
}

impl OrderCheck<'_> {
    fn blocks(
        &self,
        scheduler: Scheduler,
        given: &Program,
        earlier: Program,
        actual: &Program,
    ) -> Result<Vec<BlockAgreement>> {
        let mut predicted = given.clone();
        compile::replay(self.target, &mut predicted, scheduler, earlier, self.options)?;
        let phase = scheduler.phase();
        let mut blocks = Vec::new();
        for (position, (given, predicted)) in given.functions.iter().zip(&predicted.functions).enumerate() {
            if self.wanted.get(position) == Some(&false) {
                continue;
            }
            let is_whole = |actual: &&Function| actual.name == given.name && actual.blocks.len() == given.blocks.len();
            let Some(actual) = actual.functions.get(position).filter(is_whole) else {
                let message = format!("the compiler's output lacks `{}`, or has other blocks for it", given.name);
                return Err(Diagnostic::new(message).of_kind(ErrorKind::Compiler));
            };
            for block in given.blocks.keys() {
                let difference = self.difference(predicted, actual, block);
                if difference.is_some() || given.emitted(block).ne(predicted.emitted(block)) {
                    blocks.push(BlockAgreement {
                        function: given.name.clone(),
                        phase,
                        block: given.blocks[block].number,
                        block_name: given.blocks[block].name(),
                        instructions: actual.emitted(block).count(),
                        difference,
                    });
                }
            }
        }
        Ok(blocks)
    }

    fn difference(&self, predicted: &Function, actual: &Function, block: BlockId) -> Option<Difference> {
        let position = first_difference(predicted, actual, block)?;
        let text = |function: &Function| {
            Some(crate::program::display(self.target, function, function.emitted(block).nth(position)?))
        };
        Some(Difference { position, llc: text(actual), predicted: text(predicted) })
    }
}
