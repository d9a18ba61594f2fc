//! Whether the predicted order of each block is the one that the user's llc gives it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::compile::{self, Content, Input, Options};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::llc::{Llc, Scheduler, Stop};
use crate::mir;
use crate::program::{Instruction, Operand, OperandFlags, Program, RegisterOperand};
use crate::reuse::{Phase, Policy};
use crate::target::{Family, Target};

/// A prediction held against llc.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Agreement {
    /// The version of that llc.
    pub llc: String,
    /// Whether every block has the predicted order.
    pub holds: bool,
    /// The blocks that llc or the prediction reorders.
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
    /// What llc has there.
    pub llc: Option<String>,
    /// What was predicted there.
    pub predicted: Option<String>,
}

/// Runs llc on IR as one whole compile, or one scheduler on MIR. `llc` is asked for only if the input has none.
pub fn agreement(input: &Input, llc: impl FnOnce() -> Result<Llc>) -> Result<Agreement> {
    let target = &input.target;
    if target.family == Family::Nvptx {
        return Err(Diagnostic::new("llc does not schedule PTX, so there is no order to check"));
    }
    let (llc, blocks) = match &input.content {
        Content::Workload(_) => {
            let help = "`gen --format llvm-ir` writes a workload as IR, which can be checked";
            return Err(Diagnostic::new("llc cannot read a workload").help(help));
        }
        Content::Mir(module) => {
            let (llc, program) = (llc()?, &module.program);
            let is_allocated = program.functions.iter().all(|function| function.allocated);
            let scheduler = if is_allocated { Scheduler::PostRa } else { Scheduler::PreRa };
            let actual = llc.replay(module.source(), target, scheduler)?;
            (llc.version, compare(target, scheduler, program, Program::default(), &actual)?)
        }
        Content::Ir(ir) => {
            let (early, late) = (&ir.module.program, &ir.allocated(target).as_ref().map_err(Clone::clone)?.program);
            let after = |scheduler: Scheduler| ir.compile(target, Stop::After(scheduler));
            let mut blocks = compare(target, Scheduler::PreRa, early, Program::default(), &after(Scheduler::PreRa)?)?;
            blocks.extend(compare(target, Scheduler::PostRa, late, early.clone(), &after(Scheduler::PostRa)?)?);
            (ir.llc.version.clone(), blocks)
        }
    };
    Ok(Agreement { llc, holds: blocks.iter().all(|block| block.difference.is_none()), blocks })
}

fn compare(
    target: &Target,
    scheduler: Scheduler,
    given: &Program,
    earlier: Program,
    actual: &Source,
) -> Result<Vec<BlockAgreement>> {
    let (mut predicted, actual) = (given.clone(), mir::parse(actual, target)?.program);
    compile::replay(
        target,
        &mut predicted,
        scheduler,
        earlier,
        &Options { reuse: Policy::Static, ..Options::default() },
    )?;
    let phase = if scheduler == Scheduler::PreRa { Phase::PreRa } else { Phase::PostRa };
    let mut blocks = Vec::new();
    for ((given, predicted), actual) in given.functions.iter().zip(&predicted.functions).zip(&actual.functions) {
        for block in given.blocks.keys().take(actual.blocks.len()) {
            let (ours, theirs) = (Vec::from_iter(predicted.emitted(block)), Vec::from_iter(actual.emitted(block)));
            let position = (0..ours.len().max(theirs.len())).find(|&position| {
                !ours.get(position).zip(theirs.get(position)).is_some_and(|(&a, &b)| is_same(&predicted[a], &actual[b]))
            });
            let difference = position.map(|position| Difference {
                position,
                llc: theirs.get(position).map(|&id| mir::display(target, actual, id)),
                predicted: ours.get(position).map(|&id| mir::display(target, predicted, id)),
            });
            if difference.is_some() || given.emitted(block).ne(ours.iter().copied()) {
                let (function, block) = (given.name.clone(), given.blocks[block].number);
                blocks.push(BlockAgreement { function, phase, block, instructions: theirs.len(), difference });
            }
        }
    }
    Ok(blocks)
}

/// Apart from the flags that scheduling rewrites, and the implicit operands that llc's parser does.
fn is_same(a: &Instruction, b: &Instruction) -> bool {
    let plain = |operand: &Operand| match *operand {
        Operand::Register(found) if found.is(OperandFlags::IMPLICIT) && found.as_physical().is_some() => None,
        Operand::Register(found) => Some(Operand::Register(RegisterOperand { flags: OperandFlags::empty(), ..found })),
        other => Some(other),
    };
    a.opcode.name == b.opcode.name && a.operands.iter().filter_map(plain).eq(b.operands.iter().filter_map(plain))
}
