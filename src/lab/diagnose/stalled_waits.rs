//! The waits at which a lone wave stalls in one iteration, each with the operations that it waits for.

use std::cell::OnceCell;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::hot_path::HotPath;
use crate::hazard::Counters;
use crate::program::{InstId, Instruction, OperandFlags};
use crate::sim::{self, StallCause};
use crate::target::Class;

/// A wait sees operations of the iteration before it, which a wait in the one before that may have left.
const ITERATIONS: usize = 3;

/// An instruction is known by its position in `path`.
pub struct StalledWaits {
    /// What issues in one iteration, in order.
    pub path: Vec<InstId>,
    pub waits: Vec<StalledWait>,
    /// For each load, the first wait after it in the same iteration that covers it.
    pub covered_at: Vec<Option<usize>>,
    pub counters: Counters,
    is_loop: bool,
    producers: OnceCell<Vec<Vec<usize>>>,
}

pub struct StalledWait {
    pub position: usize,
    pub counter: usize,
    /// The operations that it lets stay unfinished.
    pub allowed: u32,
    /// In cycles.
    pub stall: f64,
    /// Those that no earlier wait has covered, oldest first. There is one at least.
    pub awaited: Vec<Operation>,
    /// The instruction that it stands above.
    pub user: usize,
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub position: usize,
    pub is_of_this_iteration: bool,
}

impl StalledWaits {
    pub fn new(hot: &HotPath<'_>) -> Self {
        let (target, code, estimate) = (hot.target, hot.code, &hot.compiled.estimate);
        let counters = Counters::new(target);
        let has_waits = super::hot_path::instructions(code).any(|id| code[id].class() == Class::Wait);
        let times = if has_waits {
            sim::instruction_times(target, code, sim::fewest_waves(target, code), &code.attributes.conditions)
        } else {
            Vec::new()
        };
        let path: Vec<InstId> = times.iter().map(|time| time.instruction).collect();
        let mut found = Self {
            covered_at: vec![None; path.len()],
            path,
            waits: Vec::new(),
            counters,
            is_loop: estimate.is_loop,
            producers: OnceCell::new(),
        };

        let iterations = if found.is_loop { ITERATIONS } else { 1 };
        let mut pending: Vec<VecDeque<(usize, usize)>> = vec![VecDeque::new(); found.counters.names().len()];
        for iteration in 0..iterations {
            for (position, time) in times.iter().enumerate() {
                let instruction = &code[time.instruction];
                if matches!(instruction.class(), Class::Matrix | Class::Valu | Class::Trans) {
                    continue;
                }
                for (counter, _) in found.counters.incremented(instruction) {
                    pending[counter].push_back((iteration, position));
                }
                for (counter, allowed) in found.counters.awaited(instruction) {
                    let covered = pending[counter].len().saturating_sub(allowed as usize);
                    let operation =
                        |(issued, position)| Operation { position, is_of_this_iteration: issued == iteration };
                    let awaited: Vec<Operation> = pending[counter].drain(..covered).map(operation).collect();
                    if iteration + 1 < iterations {
                        continue;
                    }
                    for operation in awaited.iter().filter(|operation| operation.is_of_this_iteration) {
                        found.covered_at[operation.position] = Some(position);
                    }
                    let name = &found.counters.names()[counter];
                    let stall = time.stall.as_ref();
                    let stall =
                        stall.filter(|it| it.cause == StallCause::Counter && it.resource.as_ref() == Some(name));
                    let user = found.after(position).find(|&next| code[found.path[next]].class() != Class::Wait);
                    if let Some((stall, user)) = stall.zip(user).filter(|_| !awaited.is_empty()) {
                        found.waits.push(StalledWait {
                            position,
                            counter,
                            allowed,
                            stall: stall.cycles,
                            awaited,
                            user,
                        });
                    }
                }
            }
        }
        found
    }

    /// The positions that follow one, round the loop.
    pub fn after(&self, position: usize) -> impl Iterator<Item = usize> + use<> {
        (position + 1..self.path.len()).chain(0..if self.is_loop { position } else { 0 })
    }

    /// Those that precede it, nearest first.
    pub fn before(&self, position: usize) -> impl Iterator<Item = usize> + use<> {
        (0..position).rev().chain((position + 1..if self.is_loop { self.path.len() } else { 0 }).rev())
    }

    /// For each instruction, those whose results it reads. One that is not above it is of the iteration before.
    pub fn producers(&self, hot: &HotPath<'_>) -> &[Vec<usize>] {
        self.producers.get_or_init(|| {
            let positions: FxHashMap<InstId, usize> = self.path.iter().copied().zip(0..).collect();
            let mut producers = vec![Vec::new(); self.path.len()];
            for (producer, reader) in sim::flow(hot.target, hot.code) {
                producers[positions[&reader]].push(positions[&producer]);
            }
            producers
        })
    }

    /// Such as `vmcnt(0)`.
    pub fn spell(&self, counter: usize, allowed: u32) -> String {
        format!("{}({allowed})", self.counters.names()[counter])
    }

    /// The operations that a wait covers and whose results the instruction below it needs.
    pub fn needed(&self, hot: &HotPath<'_>, wait: &StalledWait) -> Vec<Operation> {
        let user = &hot.code[self.path[wait.user]];
        wait.awaited.iter().copied().filter(|load| touches(user, &hot.code[self.path[load.position]])).collect()
    }
}

impl StalledWait {
    /// The operation that it ends with.
    pub fn youngest(&self) -> Operation {
        *self.awaited.last().expect("a stalled wait covers an operation")
    }
}

/// Whether an instruction reads or overwrites what a load brings.
pub fn touches(user: &Instruction, load: &Instruction) -> bool {
    let results = load.definitions().filter(|result| !result.is(OperandFlags::IMPLICIT));
    let named = || user.registers().filter_map(|operand| operand.as_physical());
    results.filter_map(|result| result.as_physical()).any(|result| named().any(|register| register.overlaps(result)))
}
