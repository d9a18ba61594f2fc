//! Finds the registers that are read or overwritten while their load is in flight.
//!
//! The pass that inserts waits keeps a scoreboard of all loads at once. Here each load is followed by itself, down
//! every path, until a wait covers it. The argument is the hardware's: while an in-order load is in flight, so is
//! every younger operation of its kind. So `N` of those behind it keep the counter above `N`, and a wait for `N`
//! cannot end before the load has.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::fault::{FaultKind, SafetyFault};
use crate::hazard::{Counters, Kinds, WaitEvent, Waitcnt, is_vector};
use crate::program::{BlockId, Function, InstId, Instruction, OperandFlags, RegisterOperand};
use crate::target::{Class, PhysicalRegister, Role, Target, Traits};

pub fn faults(target: &Target, function: &Function, kinds: &SecondaryMap<InstId, Kinds>) -> Vec<SafetyFault> {
    let counters = Counters::new(target);
    let code = WaitedCode::new(target, function, &counters, kinds);
    let mut faults = Vec::new();
    for block in function.blocks.keys() {
        for (position, step) in code.blocks[block].iter().enumerate() {
            // The counters of image instructions are not modelled.
            if function[step.id].is(Traits::IMAGE) {
                continue;
            }
            let results = function[step.id].definitions().filter(|operand| !operand.is(OperandFlags::IMPLICIT));
            for register in results.filter_map(|operand| operand.as_physical()) {
                // Such as `null`, which a load may name to discard its result.
                if target.registers.is_constant(register) {
                    continue;
                }
                for event in counters.events().filter(|event| step.kinds.meets(event.kind)) {
                    let rules = &target.hazards.counters[event.counter];
                    let load = LoadInFlight {
                        id: step.id,
                        register,
                        event,
                        is_in_order: event.in_order && !(rules.shared_out_of_order && step.is_shared),
                        counts_shared: !rules.shared_out_of_order,
                        overwritten_by: Kinds::named(&target.hazards, &rules.overwritten_by),
                        capacity: counters.loosest(event.counter) + 1,
                    };
                    code.follow(&load, block, position + 1, &mut faults);
                }
            }
        }
    }
    faults
}

/// One result of a load, on one of the counters that count it.
struct LoadInFlight {
    id: InstId,
    register: PhysicalRegister,
    event: WaitEvent,
    /// Otherwise only a wait for zero covers it.
    is_in_order: bool,
    /// Whether a younger operation that counts on several counters stays behind it.
    counts_shared: bool,
    overwritten_by: Kinds,
    /// The greatest value of the counter. The wave stalls rather than exceed it, which is as good as a wait.
    capacity: u32,
}

/// An instruction that emits code, with what it does to the counters.
#[derive(Clone)]
struct CountedInstruction {
    id: InstId,
    kinds: Kinds,
    waits: Waitcnt,
    /// Whether it counts on several counters, as a flat access does.
    is_shared: bool,
}

struct WaitedCode<'a> {
    target: &'a Target,
    function: &'a Function,
    counters: &'a Counters,
    blocks: SecondaryMap<BlockId, Vec<CountedInstruction>>,
}

impl<'a> WaitedCode<'a> {
    fn new(
        target: &'a Target,
        function: &'a Function,
        counters: &'a Counters,
        kinds: &SecondaryMap<InstId, Kinds>,
    ) -> Self {
        let idle = Kinds::named(&target.hazards, &target.hazards.idle);
        let describe = |id: InstId| {
            let instruction = &function[id];
            let mut waits = Waitcnt::default();
            // A callee begins by draining the counters.
            if kinds[id].meets(idle) || instruction.is(Traits::CALL) {
                (0..counters.names().len()).for_each(|counter| waits.tighten(counter, 0));
            } else if instruction.class() == Class::Wait
                && let Some((asked, _)) = counters.read_wait(instruction)
            {
                waits = asked;
            }
            let is_shared = counters.events().filter(|event| kinds[id].meets(event.kind)).count() > 1;
            CountedInstruction { id, kinds: kinds[id], waits, is_shared }
        };
        let mut blocks = SecondaryMap::new();
        for block in function.blocks.keys() {
            blocks[block] = function.emitted(block).map(describe).collect();
        }
        Self { target, function, counters, blocks }
    }

    /// Adds the first instruction on each path from `start` that touches the load's register too early.
    fn follow(&self, load: &LoadInFlight, block: BlockId, start: usize, faults: &mut Vec<SafetyFault>) {
        // Fewer younger operations are the worse case, so a block is entered again only with fewer.
        let mut fewest = FxHashMap::<BlockId, u32>::default();
        let mut paths = vec![(block, start, 0)];
        while let Some((block, start, younger)) = paths.pop() {
            let Some(younger) = self.cross(load, &self.blocks[block][start..], younger, faults) else { continue };
            for &successor in &self.function.blocks[block].successors {
                if fewest.get(&successor).is_none_or(|&known| younger < known) {
                    fewest.insert(successor, younger);
                    paths.push((successor, 0, younger));
                }
            }
        }
    }

    /// The younger operations at the end of `code`, if the load is still in flight there and has met no fault.
    fn cross(
        &self,
        load: &LoadInFlight,
        code: &[CountedInstruction],
        mut younger: u32,
        faults: &mut Vec<SafetyFault>,
    ) -> Option<u32> {
        for step in code {
            if step.waits.get(load.event.counter).is_some_and(|allowed| allowed <= younger) {
                return None;
            }
            if let Some(fault) = self.conflict(load, step) {
                faults.push(fault);
                return None;
            }
            if load.is_in_order && step.kinds.meets(load.event.kind) && (load.counts_shared || !step.is_shared) {
                younger += 1;
                if younger >= load.capacity {
                    return None;
                }
            }
        }
        Some(younger)
    }

    fn conflict(&self, load: &LoadInFlight, step: &CountedInstruction) -> Option<SafetyFault> {
        let instruction = &self.function[step.id];
        if step.kinds.meets(load.event.kind) && merges_into(instruction, load.register) {
            return None;
        }
        let mut conflict = None;
        for operand in instruction.registers() {
            let Some(register) = operand.as_physical().filter(|found| found.overlaps(load.register)) else { continue };
            // An implicit vector register only tracks liveness.
            if operand.is(OperandFlags::IMPLICIT) && is_vector(self.target, register) {
                continue;
            }
            let counter = || self.counters.names()[load.event.counter].clone();
            if operand.is_read() {
                conflict = Some((FaultKind::ReadInFlight { counter: counter() }, register));
                break;
            }
            if operand.is_definition() && !self.arrives_later(load, step, instruction) {
                conflict = Some((FaultKind::OverwrittenInFlight { counter: counter() }, register));
            }
        }
        let (kind, register) = conflict?;
        let first = register.first.max(load.register.first);
        Some(SafetyFault::new(
            self.target,
            self.function,
            kind,
            [load.id, step.id],
            PhysicalRegister { first, halves: 1 },
        ))
    }

    /// Whether an instruction's own result is sure to be written after the load's.
    fn arrives_later(&self, load: &LoadInFlight, step: &CountedInstruction, instruction: &Instruction) -> bool {
        // LLVM waits between two LDS reads into one register, but LDS returns its results in order.
        let are_both_lds = instruction.is(Traits::DS) && self.function[load.id].is(Traits::DS);
        are_both_lds || step.kinds.meets(load.overwritten_by)
    }
}

/// Whether it loads one half of `register`. It names the register as a source too, but only to keep the other half.
fn merges_into(instruction: &Instruction, register: PhysicalRegister) -> bool {
    let is_named = |operand: &RegisterOperand| operand.as_physical() == Some(register);
    let address = instruction.operand(Role::Address).and_then(|address| address.register()?.as_physical());
    let is_tied = instruction.definitions().any(is_named)
        && instruction.registers().any(|source| source.is_read() && is_named(source));
    is_tied && !instruction.is(Traits::STORE) && address.is_some_and(|address| !address.overlaps(register))
}
