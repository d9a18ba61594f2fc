//! How near the model's register allocation is to the compiler's, in each hot loop.

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;

use crate::compile::{Driver, Input, Options, Pass, PassState};
use crate::correspondence::Correspondence;
use crate::diagnostic::{Diagnostic, ErrorKind, Result};
use crate::program::{Function, InstId, Instruction, Program, Register, RegisterOperand};
use crate::reuse::{Policy, Store};
use crate::target::{FileKind, Target, Traits};

/// The model's allocator held against a compiler's.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AllocationAgreement {
    /// Its name, such as `llc 22.1.8`.
    pub compiler: String,
    /// Whether every result of every hot loop has the compiler's register.
    pub holds: bool,
    pub functions: Vec<LoopAllocation>,
}

/// Of one function's hot loop or, without one, its main path.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LoopAllocation {
    pub function: String,
    /// The instructions that write a register, of those that both allocators have kept.
    pub results: usize,
    /// Those of them that write the same one in both.
    pub same_results: usize,
    /// The false dependences that both have.
    pub shared_false_dependences: usize,
    pub llc: AllocationFigures,
    pub predicted: AllocationFigures,
}

/// What one allocator has made.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AllocationFigures {
    /// Pairs of those instructions with an anti or output dependence that they did not have before allocation.
    pub false_dependences: usize,
    /// In the loop: the moves into, out of and within the accumulator file.
    pub accumulator_moves: usize,
    /// In the whole function: the stores of vector and accumulator registers to the stack.
    pub spills: usize,
}

/// `actual` is the input as the compiler hands it to the post-RA scheduler.
pub fn allocation_agreement(input: &Input, compiler: String, actual: &Program) -> Result<AllocationAgreement> {
    let options = Options { reuse: Policy::Static, solver: input.solver, ..Options::default() };
    let driver = Driver { target: &input.target, options: &options };
    let mut store = Store::new(options.reuse);
    let given = input.program(&options, &mut store, &mut Vec::new())?;
    let wanted = input.wanted(&given.functions)?;
    let mut functions = Vec::new();
    for (function, is_wanted) in given.functions.into_iter().zip(wanted) {
        let mut state = PassState::from(function);
        driver.run(Pass::PreRa..=Pass::PreRa, &mut state, &mut store, &mut ())?;
        if !is_wanted || state.function.allocated {
            continue;
        }
        let scheduled = state.function.clone();
        driver.run(Pass::Allocation..=Pass::Allocation, &mut state, &mut store, &mut ())?;
        let Some(actual) = actual.functions.iter().find(|found| found.name == scheduled.name) else {
            let message = format!("the compiler's output lacks `{}`", scheduled.name);
            return Err(Diagnostic::new(message).of_kind(ErrorKind::Compiler));
        };
        functions.push(compare(&input.target, &scheduled, &state.function, actual));
    }
    let holds = functions.iter().all(|found| found.same_results == found.results);
    Ok(AllocationAgreement { compiler, holds, functions })
}

fn compare(target: &Target, scheduled: &Function, predicted: &Function, actual: &Function) -> LoopAllocation {
    let ours = Correspondence::by_id(scheduled, predicted);
    let theirs = Correspondence::between(scheduled, actual);
    let hot = scheduled.hot_blocks().into_iter().flat_map(|block| scheduled.emitted(block));
    // A copy may vanish, or become several moves.
    let is_kept = |&id: &InstId| scheduled[id].as_copy().is_none() && ours.later(id).and(theirs.later(id)).is_some();
    let kept: FxHashSet<InstId> = hot.filter(is_kept).collect();

    let given = reuse_dependences(target, scheduled);
    let added = |function: &Function, origins: &Correspondence| -> FxHashSet<(InstId, InstId)> {
        let origin = |id| origins.earlier(id).filter(|origin| kept.contains(origin));
        let pairs =
            reuse_dependences(target, function).into_iter().filter_map(|(from, to)| origin(from).zip(origin(to)));
        pairs.filter(|pair| !given.contains(pair)).collect()
    };
    let [predicted_pairs, actual_pairs] = [added(predicted, &ours), added(actual, &theirs)];

    let result = |function: &Function, id: Option<InstId>| {
        let register =
            function[id?].operands.first()?.register().filter(|first| first.is_definition())?.as_physical()?;
        target.registers.file_of(register).map(|_| register)
    };
    let both = |&id: &InstId| result(predicted, ours.later(id)).zip(result(actual, theirs.later(id)));
    let results: Vec<_> = kept.iter().filter_map(both).collect();
    LoopAllocation {
        function: scheduled.name.clone(),
        results: results.len(),
        same_results: results.iter().filter(|(one, other)| one == other).count(),
        shared_false_dependences: predicted_pairs.intersection(&actual_pairs).count(),
        llc: figures(target, actual, actual_pairs.len()),
        predicted: figures(target, predicted, predicted_pairs.len()),
    }
}

/// Within each block: every write with the reads of the value that it replaces or, if there are none, with its write.
fn reuse_dependences(target: &Target, function: &Function) -> FxHashSet<(InstId, InstId)> {
    // A register half, as a virtual register and a lane, or else as a unit.
    let halves = |operand: &RegisterOperand| -> Vec<_> {
        match operand.register {
            Register::Virtual(id) => {
                (0..64).filter(|lane| operand.lanes >> lane & 1 == 1).map(|lane| (Some(id), lane)).collect()
            }
            Register::Physical(register) if target.registers.file_of(register).is_some() => {
                register.units().map(|unit| (None, unit)).collect()
            }
            Register::Physical(_) => Vec::new(),
        }
    };
    let mut pairs = FxHashSet::default();
    for block in function.blocks.keys() {
        let mut last = FxHashMap::<_, (Option<InstId>, Vec<InstId>)>::default();
        for id in function.emitted(block) {
            for half in function[id].reads().flat_map(halves) {
                last.entry(half).or_default().1.push(id);
            }
            for half in function[id].definitions().flat_map(halves) {
                let Some((writer, readers)) = last.insert(half, (Some(id), Vec::new())) else { continue };
                let earlier = readers.iter().copied().chain(writer.filter(|_| readers.is_empty()));
                pairs.extend(earlier.filter(|&earlier| earlier != id).map(|earlier| (earlier, id)));
            }
        }
    }
    pairs
}

fn figures(target: &Target, function: &Function, false_dependences: usize) -> AllocationFigures {
    let registers = &target.registers;
    let names = |instruction: &Instruction, kind: FileKind| {
        let mut files = instruction.registers().filter_map(|operand| registers.file_of(operand.as_physical()?));
        files.any(|file| registers.file(file).kind == kind)
    };
    let is_move = |instruction: &Instruction| {
        target.allocation.files.values().any(|rules| rules.moves.contains_key(&instruction.opcode.name))
    };
    let hot = function.hot_blocks().into_iter().flat_map(|block| function.emitted(block)).map(|id| &function[id]);
    let all = function.blocks.keys().flat_map(|block| function.emitted(block)).map(|id| &function[id]);
    let is_vector_spill = |found: &&Instruction| {
        found.is_spill()
            && found.is(Traits::STORE)
            && (names(found, FileKind::Vector) || names(found, FileKind::Accumulator))
    };
    AllocationFigures {
        false_dependences,
        accumulator_moves: hot.filter(|found| is_move(found) && names(found, FileKind::Accumulator)).count(),
        spills: all.filter(is_vector_spill).count(),
    }
}
