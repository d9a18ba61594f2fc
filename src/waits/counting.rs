//! Finds the counter waits: walks each block with a scoreboard per counter, until nothing changes.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::flow::Flow;
use super::hoisting;
use super::scoreboard::{Scoreboard, Slot, Unfinished, slots_of};
use super::sites::{Site, Sites};
use super::transfers::Transfers;
use crate::hazard::{Counters, Event, Kinds, Limits};
use crate::program::{AccessFlags, Base, BlockId, Function, InstId, Instruction, OperandFlags};
use crate::target::{Counter, FileKind, Target, Traits};

/// Tightens the wait of every site until no path needs more.
pub fn settle(target: &Target, counters: &Counters, function: &Function, sites: &mut Sites) {
    let flow = Flow::new(function);
    let mut walker = Walker::new(target, counters, function, sites);
    let mut entries: SecondaryMap<BlockId, Vec<Unfinished>> =
        SecondaryMap::with_default(vec![Unfinished::default(); walker.tracks.len()]);
    if let Some(&entry) = flow.order.first().filter(|_| !function.attributes.is_kernel) {
        walker.cross_call();
        entries[entry] = walker.leave();
        let awaited = walker.tracks.iter().enumerate().filter(|(_, track)| !track.rules.outlives_calls);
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
        walker.walk(block, &entries[block], following_loop, sites);
        let exit = walker.leave();
        for &successor in &function.blocks[block].successors {
            let merges = entries[successor].iter_mut().zip(&exit).map(|(entry, exit)| entry.merge(exit));
            if merges.filter(|&changed| changed).count() > 0 {
                stale.extend(flow.rank[successor]);
            }
        }
    }
}

/// One counter: its rules and its state.
struct Track<'a> {
    rules: &'a Counter,
    board: Scoreboard,
    loosest: u32,
    /// Its events, and those of them that finish in any order, one bit each.
    events: u64,
    unordered_events: u64,
    overwritten_by: Kinds,
    drained_before: Kinds,
}

impl Track<'_> {
    fn is_in_order(&self) -> bool {
        self.board.events().count_ones() <= 1 && self.board.events() & self.unordered_events == 0
    }
}

struct Walker<'a> {
    target: &'a Target,
    function: &'a Function,
    /// Each with its bit.
    events: Vec<(Event, u64)>,
    tracks: Vec<Track<'a>>,
    /// Written by an operation that counts on several counters.
    shared: Slot,
    transfers: Transfers,
    /// What scalar loads have read, each with its counter. They are not ordered with stores.
    scalar_reads: Vec<(Base, usize)>,
}

impl<'a> Walker<'a> {
    fn new(target: &'a Target, counters: &Counters, function: &'a Function, sites: &Sites) -> Self {
        let hazards = &target.hazards;
        let events: Vec<_> = counters.events().zip((0..u64::BITS).map(|position| 1 << position)).collect();
        let shared = target.registers.unit_count().div_ceil(2);
        let transfers =
            Transfers::new(function, sites.values().flatten().filter_map(|site| site.instruction), shared + 1);
        let track = |(counter, rules): (usize, &'a Counter)| {
            let own = || events.iter().filter(move |(event, _)| event.counter == counter);
            Track {
                rules,
                board: Scoreboard::new(transfers.end()),
                loosest: counters.loosest(counter),
                events: own().map(|(_, bit)| bit).sum(),
                unordered_events: own().filter(|(event, _)| !event.in_order).map(|(_, bit)| bit).sum(),
                overwritten_by: Kinds::named(hazards, &rules.overwritten_by),
                drained_before: Kinds::named(hazards, &rules.drained_before),
            }
        };
        let tracks = hazards.counters.values().take(counters.names().len()).enumerate().map(track).collect();
        Self { target, function, events, tracks, shared, transfers, scalar_reads: Vec::new() }
    }

    fn leave(&self) -> Vec<Unfinished> {
        self.tracks.iter().map(|track| track.board.leave()).collect()
    }

    fn walk(
        &mut self,
        block: BlockId,
        entry: &[Unfinished],
        mut following_loop: Option<Vec<BlockId>>,
        sites: &mut Sites,
    ) {
        self.tracks.iter_mut().zip(entry).for_each(|(track, state)| track.board.enter(state));
        let function = self.function;
        for position in 0..sites[block].len() {
            let instruction = sites[block][position].instruction.map(|id| &function[id]);
            if let Some(body) = following_loop.take_if(|_| instruction.is_none_or(|found| found.is(Traits::TERMINATOR)))
            {
                let hoisted = self.hoisted(&body, sites);
                sites[block][position].soft.merge(hoisted);
            }
            let site = &mut sites[block][position];
            self.grant_requests(site);
            if let Some(id) = site.instruction {
                self.protect(id, site);
            }
            self.apply(site.wait);
            if let Some(instruction) = instruction {
                self.issue(instruction, site.kinds);
            }
        }
    }

    fn hoisted(&self, body: &[BlockId], sites: &Sites) -> Limits {
        let mut limits = Limits::default();
        for (counter, Track { rules, board, .. }) in self.tracks.iter().enumerate() {
            let code = body.iter().flat_map(|&block| &sites[block]);
            // A result that counts on several counters is put down to the first.
            let is_unfinished = |register| {
                self.tracks.iter().position(|track| track.board.age(slots_of(register)).is_some()) == Some(counter)
            };
            if let Some(rule) = rules.hoisting.as_ref().filter(|_| board.unfinished() > 0)
                && hoisting::pays(self.target, rule, self.function, is_unfinished, code)
            {
                limits.tighten(counter, 0);
            }
        }
        limits
    }

    /// As in LLVM, a request that is idle on the first visit is gone before a back edge is seen.
    fn grant_requests(&self, site: &mut Site) {
        for (counter, allowed) in std::mem::take(&mut site.soft).iter() {
            if self.tracks.get(counter).is_some_and(|track| track.board.unfinished() > allowed.into()) {
                site.wait.tighten(counter, allowed);
            }
        }
        if std::mem::take(&mut site.awaits_transfers) {
            self.await_slot(self.transfers.any, &mut site.wait);
        }
    }

    /// Tightens the site's wait so that the instruction meets no unfinished operation.
    fn protect(&mut self, id: InstId, site: &mut Site) {
        let instruction = &self.function[id];
        let is_call = instruction.is(Traits::CALL);
        let is_access = instruction.is(Traits::LOAD | Traits::STORE);
        for (counter, track) in self.tracks.iter().enumerate().filter(|(_, track)| track.board.unfinished() > 0) {
            if site.kinds.meets(track.drained_before) {
                site.wait.tighten(counter, 0);
            }
            for operand in instruction.registers() {
                let Some(register) = operand.as_physical() else { continue };
                let Some(age) = track.board.age(slots_of(register)) else { continue };
                // A callee waits for its own arguments, and an access's implicit vectors only track liveness.
                let is_vector = || {
                    let file = self.target.registers.file_of(register);
                    file.is_some_and(|file| self.target.registers.files[usize::from(file.0)].kind != FileKind::Scalar)
                };
                let is_untouched = operand.is(OperandFlags::IMPLICIT) && (is_call || is_access && is_vector());
                let overwrites_in_order = operand.is_definition() && site.kinds.meets(track.overwritten_by);
                if !is_untouched && !overwrites_in_order {
                    site.wait.tighten(counter, self.allowance(track, age));
                }
            }
        }
        self.transfers.needed_by(self.target, self.function, id, |slot| self.await_slot(slot, &mut site.wait));
        for access in instruction.accesses.iter().filter(|access| access.flags.contains(AccessFlags::STORE)) {
            if let Some(position) = self.scalar_reads.iter().position(|&(base, _)| base == access.base) {
                let (_, counter) = self.scalar_reads.swap_remove(position);
                if self.tracks[counter].board.unfinished() > 0 {
                    site.wait.tighten(counter, 0);
                }
            }
        }
    }

    fn await_slot(&self, slot: Slot, wait: &mut Limits) {
        for (counter, track) in self.tracks.iter().enumerate() {
            if let Some(age) = track.board.age(only(slot)) {
                wait.tighten(counter, self.allowance(track, age));
            }
        }
    }

    /// How many operations may stay unfinished if the one of this age is to finish.
    fn allowance(&self, track: &Track, age: u64) -> u32 {
        let is_shared = || self.tracks.iter().any(|track| track.board.age(only(self.shared)).is_some());
        let is_predictable = track.is_in_order() && !(track.rules.shared_out_of_order && is_shared());
        if is_predictable { u32::try_from(age).unwrap_or(u32::MAX).min(track.loosest) } else { 0 }
    }

    fn apply(&mut self, wait: Limits) {
        for (counter, track) in self.tracks.iter_mut().enumerate() {
            if let Some(allowed) = wait.get(counter).filter(|&allowed| allowed == 0 || track.is_in_order()) {
                track.board.finish(allowed.into());
            }
        }
    }

    fn issue(&mut self, instruction: &Instruction, kinds: Kinds) {
        if instruction.is(Traits::CALL) {
            return self.cross_call();
        }
        let events = || self.events.iter().filter(|(event, _)| kinds.meets(event.kind));
        for (position, &(Event { counter, .. }, bit)) in events().enumerate() {
            let board = &mut self.tracks[counter].board;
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

    /// The state after the other side of a call has kept its promises.
    fn cross_call(&mut self) {
        for track in &mut self.tracks {
            match track.rules.outlives_calls {
                true => track.board.issue(track.events, u64::from(track.loosest) + 1),
                false => track.board.finish(0),
            }
        }
    }
}

fn only(slot: Slot) -> Range<Slot> {
    slot..slot + 1
}
