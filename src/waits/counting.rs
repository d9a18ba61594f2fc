//! Finds the counter waits: walks each block with a scoreboard per counter, until nothing changes.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::flow::BlockOrder;
use super::hoisting;
use super::scoreboard::{PendingScores, ScoreSlot, Scoreboard, slots_of};
use super::sites::{WaitSite, WaitSites};
use super::transfers::LdsDmaSlots;
use crate::hazard::{Counters, Kinds, WaitEvent, Waitcnt, is_vector};
use crate::program::{AccessFlags, Base, BlockId, Function, InstId, Instruction, OperandFlags};
use crate::target::{CounterRules, Target, Traits};

/// Tightens the wait of every site until no path needs more. Models `SIInsertWaitcnts::run` (SIInsertWaitcnts.cpp).
pub fn run(target: &Target, counters: &Counters, function: &Function, sites: &mut WaitSites) {
    let flow = BlockOrder::new(function);
    let mut pass = WaitcntPass::new(target, counters, function, sites);
    let mut entries: SecondaryMap<BlockId, Vec<PendingScores>> =
        SecondaryMap::with_default(vec![PendingScores::default(); pass.counters.len()]);
    if let Some(&entry) = flow.order.first().filter(|_| !function.attributes.is_kernel) {
        // A caller does not wait for its arguments, so the callee drains the counters first.
        pass.cross_call();
        entries[entry] = pass.leave();
        let awaited = pass.counters.iter().enumerate().filter(|(_, state)| !state.rules.outlives_calls);
        awaited.for_each(|(counter, _)| sites[entry][0].wait.tighten(counter, 0));
    }
    let mut visited = EntitySet::new();
    let mut stale: BTreeSet<usize> = (0..flow.order.len()).collect();
    let mut next = 0;
    // Sweeps the whole order before it returns to a loop's header.
    while let Some(&rank) = stale.range(next..).next().or(stale.first()) {
        stale.remove(&rank);
        next = rank + 1;
        let block = flow.order[rank];
        let following_loop = if visited.insert(block) { flow.loop_after(function, block) } else { None };
        pass.walk(block, &entries[block], following_loop, sites);
        let exit = pass.leave();
        for &successor in &function.blocks[block].successors {
            let mut changed = false;
            for (entry, exit) in entries[successor].iter_mut().zip(&exit) {
                changed |= entry.merge(exit);
            }
            if changed {
                stale.extend(flow.rank[successor]);
            }
        }
    }
}

/// One counter: its rules and its state.
struct CounterState<'a> {
    rules: &'a CounterRules,
    board: Scoreboard,
    loosest: u32,
    /// Its events, and those of them that finish in any order, one bit each.
    events: u64,
    unordered_events: u64,
    overwritten_by: Kinds,
    drained_before: Kinds,
}

impl CounterState<'_> {
    /// Models `WaitcntBrackets::counterOutOfOrder`.
    fn is_in_order(&self) -> bool {
        self.board.events().count_ones() <= 1 && self.board.events() & self.unordered_events == 0
    }
}

struct WaitcntPass<'a> {
    target: &'a Target,
    function: &'a Function,
    /// Each with its bit.
    events: Vec<(WaitEvent, u64)>,
    counters: Vec<CounterState<'a>>,
    /// Written by an operation that counts on several counters.
    shared: ScoreSlot,
    transfers: LdsDmaSlots,
    /// What scalar loads have read, each with its counter. They are not ordered with stores. Models `SLoadAddresses`.
    scalar_reads: Vec<(Base, usize)>,
}

impl<'a> WaitcntPass<'a> {
    fn new(target: &'a Target, counters: &Counters, function: &'a Function, sites: &WaitSites) -> Self {
        let hazards = &target.hazards;
        let events: Vec<_> = counters.events().zip((0..u64::BITS).map(|position| 1 << position)).collect();
        let shared = target.registers.unit_count().div_ceil(2);
        let transfers =
            LdsDmaSlots::new(function, sites.values().flatten().filter_map(|site| site.instruction), shared + 1);
        let state = |(counter, rules): (usize, &'a CounterRules)| {
            let own = || events.iter().filter(move |(event, _)| event.counter == counter);
            CounterState {
                rules,
                board: Scoreboard::new(transfers.end()),
                loosest: counters.loosest(counter),
                events: own().map(|(_, bit)| bit).sum(),
                unordered_events: own().filter(|(event, _)| !event.in_order).map(|(_, bit)| bit).sum(),
                overwritten_by: Kinds::named(hazards, &rules.overwritten_by),
                drained_before: Kinds::named(hazards, &rules.drained_before),
            }
        };
        let counters = hazards.counters.values().enumerate().map(state).collect();
        Self { target, function, events, counters, shared, transfers, scalar_reads: Vec::new() }
    }

    fn leave(&self) -> Vec<PendingScores> {
        self.counters.iter().map(|state| state.board.leave()).collect()
    }

    /// Models `SIInsertWaitcnts::insertWaitcntInBlock`.
    fn walk(
        &mut self,
        block: BlockId,
        entry: &[PendingScores],
        mut following_loop: Option<Vec<BlockId>>,
        sites: &mut WaitSites,
    ) {
        self.counters.iter_mut().zip(entry).for_each(|(state, scores)| state.board.enter(scores));
        let function = self.function;
        for position in 0..sites[block].len() {
            let instruction = sites[block][position].instruction.map(|id| &function[id]);
            let ends_block = instruction.is_none_or(|found| found.is(Traits::TERMINATOR));
            if let Some(body) = following_loop.take_if(|_| ends_block) {
                let hoisted = self.hoisted(&body, sites);
                sites[block][position].soft.merge(hoisted);
            }
            let site = &mut sites[block][position];
            self.resolve_soft_waits(site);
            if let Some(id) = site.instruction {
                self.wait_for_operands(id, site);
            }
            self.apply(site.wait);
            if let Some(instruction) = instruction {
                self.issue(instruction, site.kinds);
            }
        }
    }

    /// What to wait for in the preheader of the loop with these blocks.
    fn hoisted(&self, body: &[BlockId], sites: &WaitSites) -> Waitcnt {
        let mut limits = Waitcnt::default();
        for (counter, CounterState { rules, board, .. }) in self.counters.iter().enumerate() {
            let code = body.iter().flat_map(|&block| &sites[block]);
            // A result that counts on several counters is put down to the first.
            let is_unfinished = |register| {
                self.counters.iter().position(|state| state.board.age(slots_of(register)).is_some()) == Some(counter)
            };
            if let Some(rule) = rules.hoisting.as_ref().filter(|_| board.unfinished() > 0)
                && hoisting::should_flush(self.target, rule, self.function, is_unfinished, code)
            {
                limits.tighten(counter, 0);
            }
        }
        limits
    }

    /// As in LLVM, a request that is idle on the first visit is gone before a back edge is seen.
    fn resolve_soft_waits(&self, site: &mut WaitSite) {
        for (counter, allowed) in std::mem::take(&mut site.soft).iter() {
            if self.counters[counter].board.unfinished() > allowed.into() {
                site.wait.tighten(counter, allowed);
            }
        }
        if std::mem::take(&mut site.awaits_transfers) {
            self.await_slots(only(self.transfers.any), &mut site.wait);
        }
    }

    /// Tightens the site's wait so that the instruction meets no unfinished operation.
    /// Models `SIInsertWaitcnts::generateWaitcntInstBefore`.
    fn wait_for_operands(&mut self, id: InstId, site: &mut WaitSite) {
        let instruction = &self.function[id];
        let is_call = instruction.is(Traits::CALL);
        let is_access = instruction.is(Traits::LOAD | Traits::STORE);
        for (counter, state) in self.counters.iter().enumerate().filter(|(_, state)| state.board.unfinished() > 0) {
            if site.kinds.meets(state.drained_before) {
                site.wait.tighten(counter, 0);
            }
            for operand in instruction.registers() {
                let Some(register) = operand.as_physical() else { continue };
                let Some(age) = state.board.age(slots_of(register)) else { continue };
                // A callee waits for its own arguments, and an access's implicit vectors only state liveness.
                let is_untouched =
                    operand.is(OperandFlags::IMPLICIT) && (is_call || is_access && is_vector(self.target, register));
                let overwrites_in_order = operand.is_definition() && site.kinds.meets(state.overwritten_by);
                if !is_untouched && !overwrites_in_order {
                    site.wait.tighten(counter, self.allowance(state, age));
                }
            }
        }
        self.transfers.needed_by(self.target, self.function, id, |slot| self.await_slots(only(slot), &mut site.wait));
        if instruction.is(Traits::ASYNC_WAIT) {
            self.await_slots(self.transfers.awaited_marks(instruction), &mut site.wait);
        }
        // A store could overtake a scalar load of the same address.
        for access in instruction.accesses.iter().filter(|access| access.flags.contains(AccessFlags::STORE)) {
            if let Some(position) = self.scalar_reads.iter().position(|&(base, _)| base == access.base) {
                let (_, counter) = self.scalar_reads.swap_remove(position);
                if self.counters[counter].board.unfinished() > 0 {
                    site.wait.tighten(counter, 0);
                }
            }
        }
    }

    fn await_slots(&self, slots: Range<ScoreSlot>, wait: &mut Waitcnt) {
        for (counter, state) in self.counters.iter().enumerate() {
            if let Some(age) = state.board.age(slots.clone()) {
                wait.tighten(counter, self.allowance(state, age));
            }
        }
    }

    /// How many operations may stay unfinished if the one of this age is to finish.
    /// Models `WaitcntBrackets::determineWaitForScore`.
    fn allowance(&self, state: &CounterState, age: u64) -> u32 {
        let is_shared = || self.counters.iter().any(|state| state.board.age(only(self.shared)).is_some());
        let is_predictable = state.is_in_order() && !(state.rules.shared_out_of_order && is_shared());
        if is_predictable { u32::try_from(age).unwrap_or(u32::MAX).min(state.loosest) } else { 0 }
    }

    /// Models `WaitcntBrackets::applyWaitcnt`.
    fn apply(&mut self, wait: Waitcnt) {
        for (counter, state) in self.counters.iter_mut().enumerate() {
            if let Some(allowed) = wait.get(counter).filter(|&allowed| allowed == 0 || state.is_in_order()) {
                state.board.finish(allowed.into());
            }
        }
    }

    /// Models `SIInsertWaitcnts::updateEventWaitcntAfter`.
    fn issue(&mut self, instruction: &Instruction, kinds: Kinds) {
        if instruction.is(Traits::CALL) {
            return self.cross_call();
        }
        if instruction.is(Traits::ASYNC_MARK) {
            return self.counters.iter_mut().for_each(|state| state.board.shift(self.transfers.marks.clone()));
        }
        let events = || self.events.iter().filter(|(event, _)| kinds.meets(event.kind));
        for (position, &(WaitEvent { counter, .. }, bit)) in events().enumerate() {
            let board = &mut self.counters[counter].board;
            board.issue(bit, 1);
            let results = instruction.definitions().filter(|operand| !operand.is(OperandFlags::IMPLICIT));
            results.filter_map(|operand| operand.as_physical()).for_each(|register| board.writes(slots_of(register)));
            if position == 0 {
                self.transfers.written_by(instruction).for_each(|slot| board.writes(only(slot)));
            }
            if events().count() > 1 && !instruction.is(Traits::LDS_DMA) {
                board.writes(only(self.shared));
            }
            for access in instruction.accesses.iter().filter(|_| instruction.is(Traits::SMEM)) {
                if !access.flags.contains(AccessFlags::INVARIANT)
                    && !self.scalar_reads.contains(&(access.base, counter))
                {
                    self.scalar_reads.push((access.base, counter));
                }
            }
        }
    }

    /// The state after the other side of a call has drained what the calling convention says.
    fn cross_call(&mut self) {
        for state in &mut self.counters {
            if state.rules.outlives_calls {
                // Nothing is known of it, so it may be as full as it can be.
                state.board.issue(state.events, u64::from(state.loosest) + 1);
            } else {
                state.board.finish(0);
            }
        }
    }
}

fn only(slot: ScoreSlot) -> Range<ScoreSlot> {
    slot..slot + 1
}
