//! Moves between the vector and the accumulator registers.

use super::draft::Draft;
use super::finding::{Culprit, FindingCause};
use super::hot_path::{self, HotPath};
use crate::program::{Budget, InstId, Instruction, OperandFlags, RegisterOperand};
use crate::sim::Relaxation;
use crate::target::{Class, FileKind, Target, Traits};

pub fn find(hot: &HotPath<'_>) -> Option<Draft> {
    if hot.compiled.usage.accumulator == 0 {
        return None;
    }
    let (code, target, dialect) = (hot.code, hot.target, hot.dialect);
    let path: Vec<InstId> = hot_path::instructions(code).collect();
    let moves: Vec<InstId> = path.iter().copied().filter(|&id| is_accumulator_move(target, &code[id])).collect();
    // Without a loop, the results have to be fetched once anyway.
    if moves.is_empty() || !hot.compiled.estimate.is_loop {
        return None;
    }
    let cost = hot.saving(&Relaxation { omitted: moves.iter().copied().collect(), ..Relaxation::default() })?;

    let title = format!("{} of the loop's {} instructions are moves of accumulators", moves.len(), path.len());
    let mut draft = Draft::new(hot, FindingCause::AccumulatorMoves, title).cost(cost);
    let direction = |id: InstId| {
        let is_from = code[id].reads().any(|source| is_accumulator(target, source));
        match (is_from, code[id].definitions().any(|result| is_accumulator(target, result))) {
            (true, true) => "between",
            (true, false) => "out of",
            (false, _) => "into",
        }
    };
    for kind in ["out of", "into", "between"] {
        let ids: Vec<InstId> = moves.iter().copied().filter(|&id| direction(id) == kind).collect();
        if let Some(&first) = ids.first() {
            draft = draft.cite(hot, first, format!("the first of {} {kind} AGPRs", ids.len()));
        }
    }

    let budget = Budget::new(target, &hot.compiled.input.attributes);
    let is_by_hand = code.instructions.values().any(|instruction| {
        instruction.is_inline_asm() && instruction.registers().any(|operand| is_accumulator(target, operand))
    });
    const FEWER_TOUCHES: &str = "touch the accumulators less often with vector instructions";
    if !budget.unified {
        return Some(draft.blame(Culprit::Source, "on this processor MFMAs write only AGPRs").help(FEWER_TOUCHES));
    }
    if is_by_hand {
        let help = "give the inline assembly `v` constraints in place of `a`";
        return Some(draft.blame(Culprit::Source, "inline assembly asks for AGPRs").help(help));
    }
    // A callee may need AGPRs, and then the attribute would be a false promise.
    let has_calls = code.instructions.values().any(|instruction| instruction.is(Traits::CALL));
    let none = dialect.attribute(&target.occupancy.attributes.accumulators, "0").filter(|_| !has_calls);
    // Up to LLVM 21, a function that cannot have more registers than there are VGPRs gets the VGPR form.
    let two_waves = dialect.waves(target, 2).filter(|_| budget.max_vector > budget.architected_vector);
    let draft = if budget.vector_total(hot.compiled.usage) > budget.architected_vector {
        let reason =
            format!("it keeps more than the {} VGPRs, so some values live in AGPRs", budget.architected_vector);
        draft.blame(Culprit::RegisterAllocator, reason).help("use a smaller tile for each wave")
    } else if moves.iter().all(|&id| direction(id) == "between") {
        let reason = "the allocator gave a result other registers than the next iteration expects";
        draft.blame(Culprit::RegisterAllocator, reason).help("let each MFMA accumulate in place")
    } else {
        let reason = "instruction selection puts MFMA results in AGPRs, which vector instructions cannot reach";
        draft.blame(Culprit::InstructionSelection, reason).help(FEWER_TOUCHES)
    };
    Some(draft.try_changes([none, dialect.flag("-amdgpu-mfma-vgpr-form"), two_waves]))
}

/// No other vector instruction can name an accumulator.
pub fn is_accumulator_move(target: &Target, instruction: &Instruction) -> bool {
    let has_source = instruction.reads().any(|operand| !operand.is(OperandFlags::IMPLICIT));
    instruction.class() == Class::Valu
        && has_source
        && instruction.registers().any(|operand| !operand.is(OperandFlags::IMPLICIT) && is_accumulator(target, operand))
}

fn is_accumulator(target: &Target, operand: &RegisterOperand) -> bool {
    let file = operand.as_physical().and_then(|register| target.registers.file_of(register));
    file.is_some_and(|file| target.registers.file(file).kind == FileKind::Accumulator)
}
