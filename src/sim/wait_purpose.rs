//! What each wait on the hot path waits for, and which instruction it does so for.

use std::collections::VecDeque;

use super::trace::{StepAction, Trace};
use crate::program::{Function, InstId, Instruction, OperandFlags};
use crate::target::{Target, Traits};

/// How many instructions behind a wait are searched for the one that needs it.
const LOOKAHEAD: usize = 256;
/// No counter holds more operations than this, so none that a wait covers is more iterations old.
const MOST_ITERATIONS: u32 = 64;

pub struct WaitPurpose {
    pub wait: InstId,
    /// For each counter that has something to wait for in a steady iteration.
    pub awaited: Vec<AwaitedOperation>,
    pub needed_by: Option<InstId>,
}

/// The youngest operation that a wait covers, and no earlier wait has.
pub struct AwaitedOperation {
    pub instruction: InstId,
    pub counter: String,
    /// How many iterations before the wait's own it issues.
    pub iterations_back: u32,
    /// How many older ones the wait covers with it.
    pub older: usize,
}

/// `function` is final code.
pub fn wait_purposes(target: &Target, function: &Function) -> Vec<WaitPurpose> {
    let trace = Trace::new(target, function, &function.attributes.conditions);
    let waits = trace.steps.iter().filter_map(|step| match &step.action {
        StepAction::Wait(limits) => Some(limits),
        _ => None,
    });
    let mut is_awaited = vec![false; trace.counters.names().len()];
    let mut loosest = 0;
    for &(counter, allowed) in waits.flatten() {
        is_awaited[counter as usize] = true;
        loosest = loosest.max(allowed);
    }
    // The earlier iterations only fill the counters.
    let last = if trace.repeats { 1 + loosest.min(MOST_ITERATIONS) } else { 0 };
    let mut counted = vec![VecDeque::new(); is_awaited.len()];
    let mut purposes = Vec::new();
    for iteration in 0..=last {
        for (position, step) in trace.steps.iter().enumerate() {
            for counter in step.counters.iter().map(|&counter| usize::from(counter)).filter(|&it| is_awaited[it]) {
                counted[counter].push_back((step.instruction, iteration));
            }
            let StepAction::Wait(limits) = &step.action else { continue };
            let (mut awaited, mut covered) = (Vec::new(), Vec::new());
            for &(counter, allowed) in limits {
                let queue = &mut counted[counter as usize];
                let done: Vec<(InstId, u32)> = queue.drain(..queue.len().saturating_sub(allowed as usize)).collect();
                let Some(&(instruction, issued)) = done.last().filter(|_| iteration == last) else { continue };
                let counter = trace.counters.names()[counter as usize].clone();
                awaited.push(AwaitedOperation {
                    instruction,
                    counter,
                    iterations_back: iteration - issued,
                    older: done.len() - 1,
                });
                covered.extend(done.iter().map(|&(id, _)| &function[id]));
            }
            if iteration == last {
                purposes.push(WaitPurpose {
                    wait: step.instruction,
                    awaited,
                    needed_by: needed_by(&trace, function, position, &covered),
                });
            }
        }
    }
    purposes
}

/// The first instruction behind a wait that touches a result of the covered operations, that is a barrier, or that
/// accesses memory which they may have written.
fn needed_by(trace: &Trace, function: &Function, wait: usize, covered: &[&Instruction]) -> Option<InstId> {
    if covered.is_empty() {
        return None;
    }
    let definitions = covered.iter().flat_map(|operation| operation.definitions());
    let results: Vec<_> =
        definitions.filter(|it| !it.is(OperandFlags::IMPLICIT)).filter_map(|it| it.as_physical()).collect();
    let wrapped = if trace.repeats { &trace.steps[..wait] } else { &[] };
    let mut behind = trace.steps[wait + 1..].iter().chain(wrapped).take(LOOKAHEAD);
    let found = behind.find(|step| {
        let instruction = &function[step.instruction];
        let mut registers = instruction.registers().filter_map(|operand| operand.as_physical());
        matches!(step.action, StepAction::Barrier)
            || registers.any(|register| results.iter().any(|result| result.overlaps(register)))
            || results.is_empty() && instruction.is(Traits::LOAD | Traits::STORE)
    });
    found.map(|step| step.instruction)
}
